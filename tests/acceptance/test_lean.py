"""With --fuse all --rescale, trained models become lean graphs that are nearly all half, and keep their results."""

import math
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import peer_optimizer
import skeletons
from harness import HALF, cli, cli_json, count_casts, i64, normal, relative_error, run_plainly
from rounded_session import rounded_session

LEAN = ["--fuse=all", "--rescale"]
# ONNX Runtime's optimizer writes T5's position bias as one operator that only CUDA runs. Ours takes this many more.
POSITION_NODES = 4


def sentences_for(source, folder):
    """The samples to profile, and those to judge, with the inputs that the model takes."""
    script = Path(__file__).with_name("tokenize_sentences.py")
    subprocess.run([os.environ["HALFSCOPE_EXPORTER"], script, source.parent, folder / "tokens"], check=True)
    names = {port["name"] for port in cli_json("info", source)["inputs"]}
    return [
        [{name: array for name, array in np.load(path).items() if name in names} for path in sorted(part.iterdir())]
        for part in (folder / "tokens" / "profiled", folder / "tokens" / "judged")
    ]


def convert(source, feeds, folder, *flags):
    (folder / "samples").mkdir()
    for index, feed in enumerate(feeds):
        np.savez(folder / "samples" / f"{index}.npz", **feed)
    cli("profile", source, "--inputs", folder / "samples", "-o", profile := folder / "profile")
    report = cli_json("convert", source, "--profile", profile, *LEAN, *flags, "-o", target := folder / "half.onnx")
    assert "slower than float32" not in str(report["warnings"])
    return target


def count_nodes(model):
    return sum(node.op_type != "Constant" for node in model.graph.node)


def measure(target, error):
    """The nodes besides Constants, the Casts, and the share of the weights that is half."""
    model = onnx.load(target, load_external_data=False)
    floats = [weight for weight in model.graph.initializer if weight.data_type in (HALF, onnx.TensorProto.FLOAT)]
    halves = sum(math.prod(weight.dims) for weight in floats if weight.data_type == HALF)
    share = halves / sum(math.prod(weight.dims) for weight in floats)
    print(f"\n{count_nodes(model)} nodes, {count_casts(model)} Casts, {share:.3%} half, error {error:.4f}")
    return count_nodes(model), count_casts(model), share


@pytest.mark.parametrize(
    ("name", "file", "kind"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", "model.onnx", "bert"),
        ("google-bert/bert-base-uncased", "model.onnx", "bert"),
        ("google/flan-t5-small", "encoder_model.onnx", "t5"),
        ("google/flan-t5-base", "encoder_model.onnx", "t5"),
    ],
)
def test_an_encoder_is_about_as_lean_as_the_peers(exported, tmp_path, name, file, kind):
    source = exported(name) / file
    profiled, judged = sentences_for(source, tmp_path)
    target = convert(source, profiled, tmp_path)
    half = rounded_session(target)
    error = max(relative_error(run_plainly(source, feed)[0], half.run(None, feed)[0]) for feed in judged)
    nodes, casts, share = measure(target, error)
    peer = peer_optimizer.optimize(onnx.load(source), kind)
    peer.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    print(f"{name}: the peer leaves {count_nodes(peer.model)} nodes and {count_casts(peer.model)} Casts")
    assert nodes <= count_nodes(peer.model) + (POSITION_NODES if kind == "t5" else 0)
    assert (casts <= 8, share >= 0.999, error <= 0.01) == (True, True, True)


def first_step(feed, ports):
    """The same prompts, padded on the left and with an empty cache."""
    order = np.argsort(feed["attention_mask"], axis=1, kind="stable")
    step = {name: np.take_along_axis(array, order, 1) for name, array in feed.items()}
    step["position_ids"] = np.maximum(step["attention_mask"].cumsum(1) - 1, 0)
    caches = {port["name"]: port["shape"] for port in ports if port["name"].startswith("past")}
    return step | {name: np.zeros((len(order), shape[1], 0, shape[3]), np.float32) for name, shape in caches.items()}


def generate(run, step, count):
    """Yields the inputs and the logits of each greedy step."""
    for _ in range(count):
        logits, *caches = run(step)
        yield step, logits
        step = dict(zip((name for name in step if name.startswith("past")), caches, strict=True)) | {
            "input_ids": logits[:, -1:].argmax(-1),
            "attention_mask": np.pad(step["attention_mask"], ((0, 0), (0, 1)), constant_values=1),
            "position_ids": step["position_ids"][:, -1:] + i64(1),
        }


def is_tied(logits):
    """Whether the best two of each row are so close that rounding both to float16 can decide between them."""
    second, best = np.sort(logits)[:, -2:].T
    return best - second <= 2 * np.abs(np.spacing(best.astype(np.float16)))


@pytest.mark.parametrize(
    ("name", "most_nodes"), [("HuggingFaceTB/SmolLM2-135M-Instruct", 680), ("distilbert/distilgpt2", 300)]
)
def test_a_decoder_is_lean_and_generates_the_same_with_left_padding(exported, tmp_path, name, most_nodes):
    source = exported(name) / "model.onnx"
    ports = cli_json("info", source)["inputs"]
    profiled, judged = ([first_step(feed, ports) for feed in part] for part in sentences_for(source, tmp_path))
    full = onnxruntime.InferenceSession(source)
    steps = [step for start in profiled for step, _ in generate(lambda feed: full.run(None, feed), start, 2)]
    target = convert(source, steps, tmp_path, "--io=convert")
    half = rounded_session(target)
    error = 0
    for start in judged:
        both = (generate(lambda feed, each=each: each.run(None, feed), start, 8) for each in (full, half))
        for (step, wanted), (_, found) in zip(*both, strict=True):
            real = step["attention_mask"][:, -wanted.shape[1] :] == 1
            assert np.isfinite(found).all()
            error = max(error, relative_error(wanted[real], found[real]))
            differs = found[:, -1].argmax(-1) != wanted[:, -1].argmax(-1)
            if differs.any():
                assert is_tied(wanted[differs, -1]).all()
                print("\nthe texts part at a tie")
                break
    nodes, casts, _ = measure(target, error)
    assert (nodes <= most_nodes, casts <= 12, error <= 0.03) == (True, True, True)


def test_a_vae_that_is_driven_past_the_limit_becomes_half(tmp_path):
    model = skeletons.load("vae_decoder", tmp_path)
    for weight in model.graph.initializer:
        if "conv_in" in weight.name or "conv2" in weight.name:
            weight.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight) * 3e4, weight.name))
    onnx.save(model, source := tmp_path / "driven.onnx")
    *profiled, judged = ({model.graph.input[0].name: normal(1, 4, 8, 8, seed=seed)} for seed in range(3))
    target = convert(source, profiled, tmp_path, "--target=cpu")
    ranges = cli_json("ranges", source, "--profile", tmp_path / "profile")["tensors"]
    assert max(tensor["max"] or 0 for tensor in ranges.values()) > 65504
    error = relative_error(run_plainly(source, judged)[0], rounded_session(target).run(None, judged)[0])
    assert (measure(target, error)[2] >= 0.99, error <= 0.015) == (True, True)
