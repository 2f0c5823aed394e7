"""Halfscope rescues a trained model. Run with ./dev acceptance.

The judge is onnx's reference evaluator, which really computes in float16.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

from harness import cli_json


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("t5")
    subprocess.run([os.environ["HALFSCOPE_EXPORTER"], Path(__file__).with_name("export_t5.py"), path], check=True)
    cli_json("profile", path / "encoder.onnx", "--inputs", path / "profiled", "-o", path / "encoder.profile")
    yield path
    for model in path.glob("*.onnx*"):
        model.unlink()


def cosines(folder, converted):
    """For each unseen sentence, the similarity of its tokens' states to float32's. NaN if they are not finite."""
    onnx.checker.check_model(converted, full_check=True)
    original = onnxruntime.InferenceSession(folder / "encoder.onnx")
    evaluator = ReferenceEvaluator(onnx.load(converted))
    for path in sorted((folder / "judged").iterdir()):
        feed = dict(np.load(path))
        with np.errstate(all="ignore"):
            for wanted, got, mask in zip(
                original.run(None, feed)[0], evaluator.run(None, feed)[0], feed["attention_mask"], strict=True
            ):
                first, second = (states[mask == 1].astype(float).ravel() for states in (wanted, got))
                cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second))
                yield float(cosine) if np.isfinite(got).all() else float("nan")


def convert(folder, name, *flags):
    report = cli_json("convert", folder / "encoder.onnx", *flags, "-o", folder / name)
    results = list(cosines(folder, folder / name))
    print(f"\n{name}: {report['half_nodes']} nodes in float16, {report['full_nodes']} in float32; cosines {results}")
    return results


def test_converting_every_node_breaks_the_encoder(folder):
    assert not any(cosine >= 0.9 for cosine in convert(folder, "naive.onnx", "--allow-regex=."))


def test_the_profiled_export_matches_float32(folder):
    assert all(cosine >= 0.999 for cosine in convert(folder, "half.onnx", "--profile", folder / "encoder.profile"))


def test_the_script_for_onnx_runtimes_converter_rescues_it_too(folder):
    script, converted = folder / "convert.py", folder / "scripted.onnx"
    cli_json("script", folder / "encoder.onnx", "--profile", folder / "encoder.profile", "--format=ort", "-o", script)
    subprocess.run([sys.executable, script, "--output", converted], check=True)
    onnxruntime.InferenceSession(converted)
    results = list(cosines(folder, converted))
    share = converted.stat().st_size / (folder / "encoder.onnx").stat().st_size
    print(f"\n{converted.name}: {share:.0%} of the source's size; cosines {results}")
    assert share < 0.75
    assert all(cosine >= 0.999 for cosine in results)


def test_tuning_meets_a_limit_that_the_risks_alone_miss(folder):
    source, blocks, inputs = folder / "encoder.onnx", folder / "tuned.json", ["--inputs", folder / "profiled"]
    plain = cli_json("verify", source, "--profile", folder / "encoder.profile", *inputs)["max_error"]
    tuned = cli_json(
        "tune", source, "--profile", folder / "encoder.profile", *inputs, f"--max-error={plain / 2}", "-o", blocks
    )
    first = tuned["trials"][0]
    print(f"\nrisks alone: error {plain:.2g}, {first['full_share']:.1%} of the compute in float32")
    print(f"tuned in {len(tuned['trials'])} trials: error {tuned['max_error']:.2g}, {tuned['full_share']:.1%}")
    assert tuned["max_error"] <= plain / 2
    assert all(cosine >= 0.999 for cosine in convert(folder, "tuned.onnx", "--block-list", blocks))


def test_every_attention_is_fused_and_the_outputs_match(folder):
    source, fused = folder / "encoder.onnx", folder / "fused.onnx"
    cli_json("convert", source, "--to=fp32", "--fuse=all", "--target=cpu", "-o", fused)
    ops = cli_json("info", fused)["ops"]
    assert ops["Attention"] == 12
    assert "Softmax" not in ops
    sessions = [onnxruntime.InferenceSession(path) for path in (source, fused)]
    for path in (folder / "judged").iterdir():
        wanted, found = (session.run(None, dict(np.load(path)))[0] for session in sessions)
        assert np.abs(found - wanted).max() <= 1e-4 * np.abs(wanted).max()
