"""A fusion is applied only where it pays, and a plan that is slower than float32 says why."""

import numpy as np
import pytest

import skeletons
from cuda_stand_ins import Provider
from fusion_cases import CASES, CONV, IMAGE, Case, matrices, vectors
from harness import cli, cli_json, i64, normal, parse, run_plainly


def ops_after(space, *flags):
    nodes = cli_json("place", space.source, *space.profile_flags, "--fuse=all", *flags)["nodes"]
    return [node["op"] for node in nodes]


@pytest.mark.parametrize(("between", "pays"), [("Relu(c)", True), ("Softmax<axis=2>(c)", False)])
def test_the_channels_go_last_only_if_the_transposes_cancel(workspace, between, pays):
    body = f"c = Conv(x, kernel); r = {between}; y = Conv(r, kernel)"
    ops = ops_after(workspace(Case("", "", body, IMAGE, CONV, rank=4).model()))
    assert (ops.count("NhwcConv"), ops.count("Transpose")) == ((2, 2) if pays else (0, 0))


@pytest.mark.parametrize(("release", "pays"), [("1.32", True), ("1.26", False)])
def test_a_skip_norm_is_not_fused_if_that_forces_float32(workspace, release, pays):
    space = workspace(CASES["skip and RMS norm"].model()).profile({"x": normal(1, 4, 8, scale=400)})
    assert ("SkipSimplifiedLayerNormalization" in ops_after(space, "--release", release)) == pays
    assert space.blocked("--fuse=all", "--release", release) == set()


def test_a_plan_that_is_slower_than_float32_names_the_cause(workspace, tmp_path):
    space = workspace(skeletons.load("tiny_bert", tmp_path))
    space.convert("--fuse=all")
    assert "slower" not in str(space.report["warnings"])
    space.convert("--fuse=all", "--block-op=MatMul")
    assert "Casts around the" in str(space.report["warnings"])

    ends = range(20)
    inputs, outputs = (", ".join(f"float[4] {name}{index}" for index in ends) for name in "xy")
    space = workspace(parse(f"g ({inputs}) => ({outputs}) {{ {' '.join(f'y{i} = Tanh(x{i})' for i in ends)} }}"))
    space.convert()
    assert "40 Casts to keep the inputs and outputs" in str(space.report["warnings"])
    space.convert("--io=convert")
    assert "slower" not in str(space.report["warnings"])


@pytest.mark.parametrize("release", ["1.32", "1.26"])
@pytest.mark.parametrize("first", [0, 2])
@pytest.mark.parametrize("segments", ["a = Identity(w)", "g = Gather(kinds, kind); a = Add(w, g)"])
def test_embeddings_keep_their_positions_and_refuse_too_many_tokens(workspace, release, first, segments):
    body = f"""z = Shape(ids); n = Gather(z, at1); at = Slice(counted, at0, n, at1);
        w = Gather(words, ids); {segments};
        c = Gather(places, at); s = Add(c, a); y = LayerNormalization(s, gain, shift)"""
    weights = vectors("gain", "shift") | matrices("words", "places", "kinds") | {"at0": i64([0]), "at1": i64([1])}
    inputs = "int64[b,s] ids, int64[b,s] kind"
    space = workspace(Case("", "", body, inputs, weights | {"counted": i64([range(first, 8)])}).model())
    space.convert("--to=fp32", "--fuse=all", "--release", release)
    feed = {"ids": i64([[3, 1, 4, 1, 5], [2, 7, 1, 0, -1]]), "kind": i64([[0, 0, 1, 1, -2], [1, 0, 1, 0, 7]])}
    np.testing.assert_allclose(run_plainly(space.target, feed)[0], run_plainly(space.source, feed)[0], atol=1e-5)
    cli("convert", space.source, "--fuse=all", "--release", release, "-o", space.target)
    with Provider(release=release) as provider:
        provider.load(space.target)
        assert not provider.run({"b": 1, "s": 6}).error
        assert provider.run({"b": 1, "s": 9}).error
