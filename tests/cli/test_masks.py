"""Masked attention in half precision: hidden keys stay hidden, and a wholly masked row stays finite."""

import numpy as np
import onnx
import pytest

from cuda_sweep import LENGTHS, Sweeper, export
from fusion_cases import CASES, HEAD_WEIGHTS, HEADS, MIX, Case
from harness import cli, cli_json, f32, i64, normal, run_plainly

PADDED = CASES["attention with a padding mask"]
KEEP = np.array([[1, 1, 0, 0, 1], [0, 0, 0, 1, 1]], bool).reshape(2, 1, 1, 5)


def feed_with(keep, scale=1):
    return {"x": normal(2, 5, 8, scale=scale), "c": normal(2, 5, 8, scale=scale, seed=1), "keep": keep}


def blocked_ops(space, *flags):
    return {node["op"] for node in space.risks(*flags).values() if node["blocked"]}


@pytest.mark.parametrize("target", ["cuda", "cpu", "onnx"])
def test_a_padded_attention_runs_in_half(workspace, target):
    space = workspace(PADDED.model()).profile(feed_with(KEEP))
    flags = ["--fuse=all", "--target", target, "--raise-opset"]
    assert not blocked_ops(space, *flags) & {"Attention", "MultiHeadAttention"}
    space.convert(*flags)
    cli("verify", space.source, space.target, *space.inputs(feed_with(KEEP[::-1])), "--max-error=0.005")


def test_a_wholly_masked_row_stays_finite(workspace):
    space = workspace(PADDED.model()).profile(feed_with(KEEP))
    space.convert("--fuse=all")
    inputs = space.inputs(feed_with(np.zeros_like(KEEP)))
    report = cli_json("verify", space.source, space.target, *inputs, code=(0, 3))
    assert report["first_nonfinite"] is None
    assert report["max_error"] is not None


def test_a_padded_attention_runs_in_bfloat16(workspace):
    space = workspace(PADDED.model()).profile(feed_with(KEEP))
    flags = ["--fuse=all", "--to=bf16"]
    assert not blocked_ops(space, *flags) & {"Attention", "MultiHeadAttention"}
    cli("verify", space.source, *space.profile_flags, *flags, *space.inputs(feed_with(KEEP[::-1])), "--max-error=0.03")


def test_no_score_outweighs_the_floor_of_bfloat16(workspace):
    space = workspace(PADDED.model())
    feed = feed_with(np.array([[1, 0, 0, 0, 0], [0, 0, 0, 1, 0]], bool).reshape(KEEP.shape), scale=1e6)
    cli("verify", space.source, "--fuse=all", "--to=bf16", *space.inputs(feed), "--max-error=0.03")


def test_float32_keeps_its_mask(workspace):
    model = workspace(PADDED.model()).convert("--fuse=all", "--to=fp32")
    numbers = [onnx.numpy_helper.to_array(weight).astype(np.float64).min() for weight in model.graph.initializer]
    assert min(numbers) < -1e38
    assert "Max" not in {node.op_type for node in model.graph.node}


def test_scores_that_could_outweigh_the_floor_keep_their_mask(workspace):
    feed = feed_with(KEEP, scale=130)
    space = workspace(PADDED.model()).profile(feed)
    assert "MultiHeadAttention" in blocked_ops(space, "--fuse=all")
    assert "Max" not in {node.op_type for node in space.convert("--fuse=all").graph.node}
    cli("verify", space.source, space.target, *space.inputs(feed))


def padded_by(mask, name="attention_mask"):
    body = HEADS.format("x") + f"s = MatMul(qh, kt); u = Unsqueeze({name}, inner); {mask}; p = Softmax(a); " + MIX
    weights = HEAD_WEIGHTS | {"inner": i64([1, 2]), "rows": i64([1, 3]), "none": i64(0), "bert": f32(-10000)}
    return Case("", "", body, f"float[b,s,8] x, int64[b,s] {name}", weights)


INVERTED = "f = Cast<to=1>(u); n = Sub(one, f); "
PADDINGS = {
    "a product": (padded_by(INVERTED + "m = Mul(n, lowest); a = Add(s, m)"), True),
    "the first BERT's": (padded_by(INVERTED + "m = Mul(n, bert); a = Add(m, s)"), True),
    "a filled mask": (padded_by(INVERTED + "c = Cast<to=9>(n); m = Where(c, lowest, n); a = Add(s, m)"), True),
    "filled scores": (padded_by("e = Equal(u, none); a = Where(e, lowest, s)"), True),
    "one that hides the ones": (padded_by("f = Cast<to=1>(u); m = Mul(f, lowest); a = Add(s, m)"), False),
    "a mild bias": (padded_by(INVERTED + "m = Neg(n); a = Add(s, m)"), False),
    "one that hides queries": (
        padded_by("r = Unsqueeze(attention_mask, rows); e = Equal(r, none); m = Where(e, one, zero); a = Add(s, m)"),
        False,
    ),
    "ids, which need not be 0 or 1": (padded_by(INVERTED + "m = Mul(n, bert); a = Add(s, m)", "ids"), False),
}


@pytest.mark.parametrize("name", PADDINGS)
def test_padding_is_handed_to_the_kernel_as_integers(workspace, name):
    case, is_padding = PADDINGS[name]
    space = workspace(case.model())
    (node,) = (node for node in space.convert("--to=fp32", "--fuse=all").graph.node if node.op_type == "Attention")
    assert bool(node.input[3]) == is_padding
    feed = {"x": normal(2, 5, 8), case.inputs.split()[-1]: i64(KEEP.reshape(2, 5))}
    np.testing.assert_allclose(run_plainly(space.target, feed)[0], run_plainly(space.source, feed)[0], atol=1e-5)


def test_padded_attention_runs_on_cuda_at_all_lengths(workspace):
    sizes = [{"b": 2, "s": s, "t": t} for s, t in (*LENGTHS, (1, 12000))]
    with Sweeper() as sweeper:
        for case in (PADDINGS["a product"][0], CASES["attention with padding and a bias"]):
            space = workspace(case.model())
            assert sweeper.failures(export(space.source, space.target, "fp16"), sizes) == []
            assert sweeper.failures(export(space.source, space.target, "bf16"), sizes, [(86, "all"), (90, "off")]) == []
