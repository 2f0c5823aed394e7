"""Fusions, judged by ONNX Runtime's own kernels where the CPU has them, and else by our expansions."""

from collections import Counter

import numpy as np
import onnx
import pytest

import cuda_stand_ins
import peer_optimizer
import skeletons
from fusion_cases import CASES, HEAD_WEIGHTS, HEADS, MIX, PLAIN, feed_for
from harness import FLOAT, HALF, cli, cli_error, cli_json, f32, feeds_for, nodes_of, normal, parse, run_plainly
from random_graphs import random_case

SIZES = [{"b": 1, "s": 5, "t": 3, "h": 4, "w": 6}, {"b": 3, "s": 2, "t": 7, "h": 5, "w": 3}]


def fuse(space, target, *flags):
    cli("convert", space.source, "--to=fp32", "--fuse=all", "--target", target, *flags, "-o", space.target)
    fused = onnx.load(space.target)
    if "SimplifiedLayerNormalization" not in ops_of(fused):  # It is the runtime's own, though in ONNX's domain.
        onnx.checker.check_model(fused, full_check=True)
    return fused


def ops_of(model):
    return Counter(node.op_type for node in nodes_of(model))


def assert_parity(space, target, feeds):
    if target == "cuda":
        assert cuda_stand_ins.record_placement(space.target)["cuda"]
        cli("verify", space.source, space.target, *space.inputs(*feeds), "--max-error=1e-4")
        return
    for feed in feeds:
        for wanted, found in zip(run_plainly(space.source, feed), run_plainly(space.target, feed), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-4 * np.nanmax(np.abs(wanted)))


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, target) for name, case in CASES.items() for target in case.targets + ("onnx",) * bool(case.standard)],
)
def test_each_rule_keeps_the_result(workspace, name, target):
    case = CASES[name]
    space = workspace(case.model())
    matches = cli_json("fusions", space.source, "--target", target, "--raise-opset")["matches"]
    assert (case.rule, case.standard if target == "onnx" else case.op) in [
        (match["rule"], match["op"]) for match in matches
    ]
    fused = fuse(space, target, "--raise-opset")
    assert target != "onnx" or {node.domain for node in fused.graph.node} == {""}
    assert_parity(space, target, [feed_for(case.model(), sizes) for sizes in SIZES])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.miss])
def test_each_near_miss_has_its_reason(workspace, name):
    case = CASES[name]
    old, new, reason = case.miss
    model = case.model(case.body.replace(old, new))
    space = workspace(model)
    misses = cli_json("fusions", space.source, "--target", case.targets[0])["near_misses"]
    assert any(miss["rule"] == case.rule and reason in miss["reason"] for miss in misses), misses
    fuse(space, case.targets[0])
    assert_parity(space, case.targets[0], [feed_for(model, SIZES[1])])


@pytest.mark.parametrize(
    "body",
    [
        "a = Cast<to=7>(x); c = Cast<to=1>(a); y = Mul(c, two)",
        "s = Shape(x); d = Gather(s, at1); f = Cast<to=1>(d); y = Div(x, f)",
        "s = Shape(x); d = Gather(s, swapped); y = Reshape(x, d)",
        "a = Transpose<perm=[1,0,2]>(x); y = Transpose<perm=[0,2,1]>(a)",
        "a = Mul(x, two); c = Mul(x, three); y = Max(a, c)",
    ],
)
def test_the_clean_up_leaves_what_only_looks_idle(workspace, body):
    case = CASES["a scale from a known size"]
    model = parse(
        f"g ({case.inputs}) => (float[?,?,?] y) {{ {body.replace(';', chr(10))} }}",
        two=f32(2),
        three=f32(3),
        at1=np.array([1]),
        swapped=np.array([1, 0, 2]),
    )
    space = workspace(model)
    fuse(space, "cpu")
    assert_parity(space, "cpu", [feed_for(model, sizes) for sizes in SIZES])


@pytest.mark.parametrize(("op", "kernel"), [("Conv", (6, 2, 3)), ("ConvTranspose", (4, 3, 3))])
def test_a_kernel_shows_the_channels_where_the_rank_is_lost(workspace, op, kernel):
    body = CASES["instance norm"].body.replace(";", "\n")
    text = f"""g (float[b,1,4,s] wide, int64[n] axes) => (float[?,?,?] y) {{
        lost = Squeeze(wide, axes) x = {op}<group=2>(lost, kernel) {body} }}"""
    space = workspace(parse(text, kernel=normal(*kernel), two=f32(2), eps=f32(1e-5)))
    assert "InstanceNormalization" in {node.op_type for node in space.convert("--to=fp32", "--fuse=all").graph.node}
    feed = {"wide": normal(2, 1, 4, 9), "axes": np.array([1])}
    np.testing.assert_allclose(run_plainly(space.target, feed)[0], run_plainly(space.source, feed)[0], atol=1e-5)


def test_projections_that_others_read_are_not_packed(workspace):
    body = (HEADS.format("x") + PLAIN + MIX).replace(";", "\n")
    model = parse(f"g (float[b,s,8] x) => (float[b,s,8] y, float[b,s,8] v) {{ {body} }}", **HEAD_WEIGHTS, half=f32(0.5))
    assert [match["rule"] for match in cli_json("fusions", workspace(model).source)["matches"]] == ["attention"]


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_survive_all_rules(workspace, seed):
    model, feed, _ = random_case(seed)
    space = workspace(model)
    fuse(space, "cpu")
    cli("verify", space.source, space.target, *space.inputs(feed), "--max-error=0.002")


@pytest.mark.parametrize("target", ["cpu", "cuda", "onnx"])
@pytest.mark.parametrize("name", ["tiny_unet", "tiny_unet_dynamo", "tiny_bert"])
def test_every_attention_of_a_real_graph_is_fused_and_keeps_its_open_sizes(workspace, tmp_path, name, target):
    model = skeletons.load(name, tmp_path)
    space = workspace(model)
    ops = ops_of(fuse(space, target, "--raise-opset"))
    assert (ops["Softmax"], ops["MultiHeadAttention"] + ops["Attention"]) == (0, ops_of(model)["Softmax"])
    assert_parity(space, target, [*feeds_for(model, 1), *feeds_for(model, 1, size=16, batch=2)])


def test_our_expansions_run_what_the_runtimes_own_optimizer_fuses(workspace, tmp_path):
    model = skeletons.load("tiny_unet", tmp_path)
    space = workspace(model)
    peer = peer_optimizer.optimize(model, "unet")
    peer.save_model_to_file(str(space.target))
    assert {"NhwcConv", "GroupNorm", "SkipGroupNorm", "BiasSplitGelu", "BiasAdd", "MultiHeadAttention"} <= set(
        ops_of(peer.model)
    )
    inputs = space.inputs(*feeds_for(onnx.load(space.source), 1))
    cli("verify", space.source, space.target, *inputs, "--max-error=1e-4")
    assert cli_json("profile", space.target, *inputs, "-o", tmp_path / "fused.profile")["samples"] == 1


def test_sd15_has_all_its_fusions():
    ops = Counter(match["op"] for match in cli_json("fusions", skeletons.FOLDER / "sd15_unet.onnx")["matches"])
    assert (ops["MultiHeadAttention"], ops["GroupNorm"] + ops["SkipGroupNorm"], ops["BiasSplitGelu"]) == (32, 61, 16)
    assert len(cli_json("place", skeletons.FOLDER / "sd15_unet.onnx", "--fuse=all")["nodes"]) <= 1240


def test_fusing_rids_sdxl_of_its_copies():
    report = cli_json("place", skeletons.FOLDER / "sdxl_unet.onnx", "--fuse=all", "--require-cuda")
    assert len(report["copies"]) <= 2


def gain_type(model):
    return next(weight.data_type for weight in model.graph.initializer if weight.name.startswith("gain"))


def test_a_norm_that_sums_in_float32_needs_no_block_but_inherits_the_users(workspace):
    space = workspace(CASES["RMS norm"].model()).profile({"x": normal(1, 4, 8, scale=400)})
    assert len(space.blocked()) >= 3
    assert space.blocked("--fuse=rms-norm") == set()
    rules = cli_json("fusions", space.source, *space.profile_flags)["rules"]
    assert [rule["frees"] for rule in rules if rule["name"] == "rms-norm"] == [len(space.blocked())]
    for flags, wanted in (
        ([], HALF),
        (["--block-op=Sqrt"], FLOAT),
        (["--block-op=SimplifiedLayerNormalization"], FLOAT),
    ):
        cli("convert", space.source, *space.profile_flags, "--fuse=all", *flags, "-o", space.target)
        assert gain_type(onnx.load(space.target)) == wanted


def test_scores_that_overflow_block_the_fused_attention(workspace):
    space = workspace(CASES["packed self-attention"].model()).profile({"x": normal(1, 4, 8, scale=400)})
    assert "MultiHeadAttention" in {node["op"] for node in space.risks("--fuse=all").values() if node["blocked"]}
    cli("verify", space.source, *space.profile_flags, "--fuse=all", *space.inputs({"x": normal(1, 4, 8, scale=400)}))


def test_single_matches_are_switched(workspace, tmp_path):
    space = workspace(skeletons.load("tiny_bert", tmp_path))
    matches = cli_json("fusions", space.source, "--target=cpu", "--fuse=attention")["matches"]
    ids = [match["id"] for match in matches if match["rule"] == "attention"]
    assert ops_of(fuse(space, "cpu", "--skip-match", ids[0]))["Softmax"] == 1
    only = ops_of(fuse(space, "cpu", "--only-match", ids[1]))
    assert (only["MultiHeadAttention"] + only["Attention"], only["BiasGelu"]) == (1, 0)
    assert "Did you mean 'attention'" in cli_error("fusions", space.source, "--fuse=atention", code=2)


def test_the_opset_is_raised_only_when_asked(workspace):
    report = cli_json("fusions", workspace(CASES["Gelu"].model()).source, "--target=onnx")
    assert "it takes opset 20" in report["near_misses"][0]["reason"]
