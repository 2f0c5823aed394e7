"""The script for ONNX Runtime's converter, run for real."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from harness import FLOAT, HALF, Workspace, cli, f32, normal, output_types, parse, true_half_error

HOSTILE = ['"]\nimport os; os.abort() #', "back\\slash'{x}", "größe ✓\t", "# End of settings."]


def run_script(space, *flags):
    script = space.folder / "convert.py"
    cli("script", space.source, *space.profile_flags, *flags, "--format=ort", "-o", script)
    return subprocess.run([sys.executable, script], cwd=space.folder, capture_output=True, text=True, check=False)


def converted_by_script(space, *flags):
    done = run_script(space, *flags)
    assert done.returncode == 0, done.stderr
    onnxruntime.InferenceSession(space.folder / "model_fp16.onnx")
    return onnx.load(space.folder / "model_fp16.onnx")


@pytest.mark.parametrize("names", [HOSTILE, [""] * 4, ["same"] * 4], ids=["hostile", "unnamed", "duplicate"])
def test_the_script_blocks_the_right_nodes_whatever_their_names(tmp_path, names):
    text = """g (float[3,6] x) => (float[3,6] y) { [mm] h = MatMul(x, w)
        a = Mul(h, k)\n b = Mul(h, k)\n c = Add(a, b)\n y = Div(c, k) }"""
    model = parse(text, w=normal(6, 6), k=f32(1e6))
    reference = model.SerializeToString()
    for node, name in zip(model.graph.node[1:], names):
        node.name = name
    feed = {"x": normal(3, 6)}
    converted = converted_by_script(Workspace(tmp_path / 'a "quoted" földer', model).profile(feed))
    assert output_types(converted)["mm"] == HALF
    assert true_half_error(reference, converted, feed) < 0.01


def test_the_script_rescues_the_sample(tmp_path):
    cli("sample", "-o", tmp_path / "sample.onnx")
    space = Workspace(tmp_path / "work", onnx.load(tmp_path / "sample.onnx"), save_as_external_data=True).profile()
    converted = converted_by_script(space, "--block-op=Softmax")
    assert output_types(converted)["/mid_block/attention/Softmax"] == FLOAT
    error = true_half_error(space.source, converted, {"sample": normal(1, 4, 32, 32), "timestep": f32([701])})
    assert np.isfinite(error)
    assert error < 0.02


def test_the_script_overwrites_nothing(workspace):
    space = workspace(parse("g (float[2] x) => (float[2] y) { y = Relu(x) }"))
    (space.folder / "model_fp16.onnx").write_text("earlier work")
    assert "exists" in run_script(space).stderr
    assert (space.folder / "model_fp16.onnx").read_text() == "earlier work"
