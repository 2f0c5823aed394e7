"""Masked attention in float16: hidden keys stay hidden, and a wholly masked row stays finite."""

import numpy as np
import onnx
import pytest

from fusion_cases import CASES
from harness import cli, cli_json, normal

PADDED = CASES["attention with a padding mask"]
KEEP = np.array([[1, 1, 0, 0, 1], [0, 0, 0, 1, 1]], bool).reshape(2, 1, 1, 5)


def feed_with(keep, scale=1):
    return {"x": normal(2, 5, 8, scale=scale), "keep": keep}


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


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_only_float16_bounds_a_mask(workspace, precision):
    model = workspace(PADDED.model()).convert("--fuse=all", "--to", precision)
    numbers = [onnx.numpy_helper.to_array(weight).astype(np.float64).min() for weight in model.graph.initializer]
    assert min(numbers) < -1e38
    assert "Max" not in {node.op_type for node in model.graph.node}


def test_scores_that_could_outweigh_the_floor_keep_their_mask(workspace):
    feed = feed_with(KEEP, scale=130)
    space = workspace(PADDED.model()).profile(feed)
    assert "MultiHeadAttention" in blocked_ops(space, "--fuse=all")
    assert "Max" not in {node.op_type for node in space.convert("--fuse=all").graph.node}
    cli("verify", space.source, space.target, *space.inputs(feed))
