"""A decoder's cache and shared heads go inside its attention, which stays exact for any mask."""

import numpy as np
import onnx
import pytest

from attention_models import llama_layer
from cuda_stand_ins import CARDS
from cuda_sweep import LENGTHS, Sweeper, export
from harness import HALF, cli, cli_json, normal, run_plainly


def feed_with(new, past, key_heads=2, padding=3):
    """The second item is padded on the left, so its first rows may be wholly masked."""
    keep = np.tile(np.tri(new, past + new, past, dtype=bool), (2, 1, 1, 1))
    keep[1, ..., :padding] = False
    caches = {f"past_{part}": normal(2, key_heads, past, 16, seed=ord(part)) for part in "kv"}
    return {"x": normal(2, new, 16), "keep": keep} | caches


def attention_in(path):
    (node,) = (node for node in onnx.load(path).graph.node if node.op_type.endswith("Attention"))
    return node


def assert_same(space, feed):
    for wanted, found in zip(run_plainly(space.source, feed), run_plainly(space.target, feed), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5, strict=True)


@pytest.mark.parametrize("key_heads", [1, 2, 4])
@pytest.mark.parametrize("target", ["cuda", "cpu", "onnx"])
def test_the_attention_makes_the_cache_and_changes_no_result(workspace, target, key_heads):
    space = workspace(llama_layer(key_heads=key_heads))
    space.convert("--to=fp32", "--fuse=all", "--target", target, "--raise-opset")
    assert attention_in(space.target).output[1:] == ["all_k", "all_v"]
    for new, past in ((5, 0), (1, 7), (4, 2)):
        assert_same(space, feed_with(new, past, key_heads))


def test_a_cache_that_is_read_before_the_attention_stays_outside(workspace):
    space = workspace(llama_layer(cache_reader="gain = ReduceMax<keepdims=0>(all_k)"))
    space.convert("--to=fp32", "--fuse=all")
    assert len(attention_in(space.target).output) == 1
    assert_same(space, feed_with(4, 2))


def test_in_half_the_cache_is_half_and_only_wholly_masked_rows_differ(workspace):
    space = workspace(llama_layer()).profile(feed_with(4, 5))
    graph = space.convert("--fuse=all", "--io=convert").graph
    assert {end.type.tensor_type.elem_type for end in (*graph.input[2:], *graph.output)} == {HALF}
    assert not {"IsNaN", "Transpose"} & {node.op_type for node in graph.node}
    cli("verify", space.source, space.target, *space.inputs(feed_with(3, 6)), "--max-error=0.005")

    feed = feed_with(5, 0)
    narrowed = {name: array.astype(np.float16) if array.dtype.kind == "f" else array for name, array in feed.items()}
    wanted, found = run_plainly(space.source, feed)[0], run_plainly(space.target, narrowed)[0]
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[:, 3:], wanted[:, 3:], atol=0.02)


def test_an_older_release_keeps_the_cache_outside_and_says_why(workspace):
    space = workspace(llama_layer())
    assert "1.26 cannot run it" in str(cli_json("fusions", space.source, "--release=1.26")["near_misses"])
    assert attention_in(export(space.source, space.target, "fp16", "--release=1.26")).op_type == "MultiHeadAttention"


@pytest.mark.parametrize(("heads", "key_heads", "size"), [(9, 3, 64), (4, 4, 20), (32, 8, 128), (8, 1, 256), (2, 1, 4)])
def test_it_runs_on_cuda_at_all_lengths(workspace, heads, key_heads, size):
    space = workspace(llama_layer(heads, key_heads, size))
    sizes = [{"b": 2, "s": s, "past": max(t - s, 0), "total": max(s, t)} for s, t in LENGTHS[:-1]]
    with Sweeper() as sweeper:
        for precision in ("fp32", "fp16", "bf16"):
            assert len(attention_in(export(space.source, space.target, precision)).output) == 3
            setups = [(card, "all") for card in CARDS if precision != "bf16" or card >= 80]
            assert sweeper.failures(space.target, sizes, setups) == []


@pytest.mark.parametrize("size", [3, 6])
def test_heads_that_cuda_would_cut_short_keep_their_cache_outside(workspace, size):
    space = workspace(llama_layer(2, 1, size))
    assert "a multiple of 4 channels" in str(cli_json("fusions", space.source)["near_misses"])
    assert attention_in(export(space.source, space.target, "fp16")).op_type == "MultiHeadAttention"
