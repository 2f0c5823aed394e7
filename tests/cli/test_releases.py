"""What depends on the release of ONNX Runtime, and on its default optimizations."""

import numpy as np
import pytest

from fusion_cases import CASES, RMS
from harness import cli, cli_json, f32, normal, parse

NORMS = {
    "one node": "[norm] y = LayerNormalization(s, gain, shift)",
    "behind an Identity": "i = Identity(s); [norm] y = LayerNormalization(i, gain, shift)",
    "spelled out": "u = ReduceMean<axes=[-1]>(s); [norm] d = Sub(s, u); "
    + RMS
    + "n = Div(d, r); m = Mul(n, gain); y = Add(m, shift)",
}
# The mean square is over 70,000, though no tensor overflows.
OFFSET = {"x": normal(1, 4, 8, scale=60) + 270, "skip": normal(1, 4, 8, seed=1)}


def skip_and(norm):
    body = f"[add] s = Add(x, skip); {norm}".replace(";", "\n")
    weights = {"gain": normal(8), "shift": normal(8, seed=1), "two": f32(2), "eps": f32(1e-5)}
    text = f"g (float[b,t,8] x, float[b,t,8] skip) => (float[b,t,8] y) {{ {body} }}"
    return parse(text, **{name: array for name, array in weights.items() if name in text})


@pytest.mark.parametrize("norm", NORMS)
def test_what_an_old_optimizer_would_sum_in_half_is_blocked_and_is_seen_by_verify(workspace, norm):
    space = workspace(skip_and(NORMS[norm])).profile(OFFSET)
    assert space.blocked() == set()
    assert space.blocked("--release=1.26") == {"add", "norm"}
    verify = ["verify", space.source, space.target, "--inputs", space.folder]

    space.convert("--release=1.26")
    assert space.report["release"] == "1.26"
    cli(*verify)
    space.convert("--release=1.26", "--allow-op=Add", "--allow-node=norm")
    assert cli_json(*verify, code=3)["first_nonfinite"] == "norm"
    space.convert()
    assert cli_json(*verify)["release"] == "1.32"
    cli(*verify, "--release=1.26", code=3)


def test_one_large_channel_in_a_wide_row_needs_no_block(workspace):
    model = parse(
        "g (float[1,4,512] x, float[1,4,512] k) => (float[1,4,512] y) { s = Add(x, k)\n y = LayerNormalization(s, g) }",
        g=normal(512),
    )
    x = normal(1, 4, 512)
    x[..., 0] = 1000
    assert workspace(model).profile({"x": x, "k": np.zeros_like(x)}).blocked("--release=1.26") == set()


def test_a_sum_that_others_read_is_not_fused_and_needs_no_block(workspace):
    space = workspace(skip_and("n = LayerNormalization(s, gain, shift); y = Add(n, s)")).profile(OFFSET)
    assert space.blocked("--release=1.26") == set()


def test_skip_norms_stay_unfused_where_their_sum_in_half_would_overflow(workspace):
    space = workspace(CASES["skip and RMS norm"].model()).profile({"x": normal(1, 4, 8, scale=400)})
    assert space.blocked("--fuse=all") == set()
    older = ["--fuse=all", "--release=1.26"]
    assert "SkipSimplifiedLayerNormalization" not in {node["op"] for node in space.risks(*older).values()}
    assert "sum of squares" in str(cli_json("fusions", space.source, *space.profile_flags, *older)["near_misses"])
    cli("verify", space.source, *space.profile_flags, *older, "--inputs", space.folder)
    cli("convert", space.source, *older, "-o", space.target)
    cli("verify", space.source, space.target, "--inputs", space.folder, code=3)


def test_verify_also_runs_the_model_with_the_default_optimizations(workspace):
    space = workspace(skip_and(NORMS["one node"]))
    report = cli_json("verify", space.source, "--to=fp16")
    assert report["optimized"]
    assert report["optimized_max_error"] < 0.01
    report = cli_json("verify", space.source, "--to=bf16", "--ignore-kernels")
    assert not report["optimized"]
    assert any("default optimizations" in warning for warning in report["warnings"])
