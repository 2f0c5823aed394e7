"""The scripts for ONNX Runtime's converter and for onnxconverter-common, run for real."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from harness import FLOAT, HALF, Workspace, bits, cli, f32, normal, output_types, parse, run_plainly, true_half_error
from random_graphs import random_case
from test_conversion import CASES
from test_small_values import two_norms

HOSTILE = [
    '"]\nimport os; os.abort() #',
    "back\\slash'{x}\nfrom convert_common import",
    "größe ✓\t",
    "# End of settings.",
]
MATMUL = "g (float[3,16] x) => (float[3,16] y) { [mm] y = MatMul(x, w) }"
WEIGHT = normal(16, 16)


class Script:
    def __init__(self, converter):
        self.converter = converter

    def write(self, space, *flags):
        path = space.folder / "convert.py"
        cli("script", space.source, *space.profile_flags, *flags, f"--format={self.converter}", "-o", path)
        return path

    def run(self, space, *flags, arguments=()):
        command = [sys.executable, self.write(space, *flags), *arguments]
        return subprocess.run(command, cwd=space.folder, capture_output=True, text=True, check=False)

    def load(self, space, *flags, **changes):
        """The script's `convert`, with some of its globals changed."""
        convert = runpy.run_path(self.write(space, *flags))["convert"]
        convert.__globals__.update(changes)
        return convert

    def convert(self, space, *flags, **changes):
        self.load(space, *flags, **changes)(space.source, space.target)
        onnx.checker.check_model(space.target, full_check=True)
        onnxruntime.InferenceSession(space.target)
        return onnx.load(space.target)


@pytest.fixture(params=["ort", "occ"])
def script(request):
    return Script(request.param)


def files(folder):
    return sorted(path.name for path in folder.iterdir())


def element_types(values):
    return {value.name: value.type.tensor_type.elem_type for value in values}


@pytest.mark.parametrize("names", [HOSTILE, [""] * 4, ["same"] * 4], ids=["hostile", "unnamed", "duplicate"])
def test_the_script_blocks_the_right_nodes_whatever_their_names(script, tmp_path, names):
    text = """g (float[3,6] x) => (float[3,6] y) { [mm] h = MatMul(x, w)
        a = Mul(h, k)\n b = Mul(h, k)\n c = Add(a, b)\n y = Div(c, k) }"""
    model = parse(text, w=normal(6, 6), k=f32(1e6))
    reference = model.SerializeToString()
    for node, name in zip(model.graph.node[1:], names):
        node.name = name
    feed = {"x": normal(3, 6)}
    space = Workspace(tmp_path / 'a "quoted" földer', model).profile(feed)
    done = script.run(space)
    assert (done.returncode, done.stderr) == (0, "")
    onnxruntime.InferenceSession(space.folder / "model_fp16.onnx")
    converted = onnx.load(space.folder / "model_fp16.onnx")
    assert output_types(converted)["mm"] == HALF
    assert true_half_error(reference, converted, feed) < 0.01


def test_the_script_rescues_the_sample(script, tmp_path):
    cli("sample", "-o", tmp_path / "sample.onnx")
    space = Workspace(tmp_path / "work", onnx.load(tmp_path / "sample.onnx"), save_as_external_data=True).profile()
    converted = script.convert(space, "--block-op=Softmax")
    assert output_types(converted)["/mid_block/attention/Softmax"] == FLOAT
    assert true_half_error(space.source, converted, {"sample": normal(1, 4, 32, 32), "timestep": f32([701])}) < 0.02


@pytest.mark.parametrize("name", CASES)
def test_graphs_that_trip_converters(script, workspace, name):
    case = CASES[name]
    space = workspace(case.model()).profile(case.feed())
    converted = script.convert(space, *case.flags)
    assert output_types(converted)["mm"] == (FLOAT if "mm" in case.full else HALF)
    assert true_half_error(space.source, converted, case.feed()) < 0.01


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs_load_and_lose_no_bit_when_all_is_blocked(script, workspace, seed):
    model, feed, flags = random_case(seed)
    for io in ("keep", "convert"):
        converted = script.convert(workspace(model), f"--io={io}", *flags)
        assert io == "convert" or converted.graph.output == model.graph.output
    space = workspace(model)
    script.convert(space, "--block-regex=.")
    assert bits(run_plainly(space.target, feed)) == bits(run_plainly(space.source, feed))


@pytest.mark.parametrize(("opset", "square"), [(11, FLOAT), (14, HALF)])
def test_spelled_out_norms_load_with_the_runtimes_optimizer_on(script, workspace, opset, square):
    assert output_types(script.convert(workspace(two_norms(opset))))["square0"] == square


def test_constants_that_fit_are_only_rounded(script, workspace):
    values = f32([20000, -65504, 2.0**-24, 1 / 3])
    converted = script.convert(workspace(parse("g (float[4] x) => (float[4] y) { y = Mul(x, k) }", k=values)))
    assert [tensor.raw_data for tensor in converted.graph.initializer] == [values.astype(np.float16).tobytes()]


def test_clamping_is_reported(script, workspace, capsys):
    space = workspace(parse("g (float[1] x) => (float[1] y) { [scale] y = Mul(x, k) }", k=f32([1e6])))
    script.convert(space, "--allow-node=scale")
    assert "'k' reaches 1e+06" in capsys.readouterr().err


def test_inputs_and_outputs_are_kept_by_name(script, workspace):
    model = parse("g (float[2] a, float[2] b) => (float[2] y, float[2] z) { y = Add(a, b)\n z = Relu(y) }")
    graph = script.convert(workspace(model), keep_io_types=["b", "y"]).graph
    assert element_types([*graph.input, *graph.output]) == {"a": HALF, "b": FLOAT, "y": FLOAT, "z": HALF}


def test_the_runtimes_own_operators_convert_with_no_declared_types(script, workspace):
    text = """g (int32[1,3] ids) => (float[1,3,8] y) {
        e, count = com.microsoft.EmbedLayerNormalization(ids, "", table, table, "", gain, gain)
        n, "", "", s = com.microsoft.SkipLayerNormalization(e, e, gain)
        a = com.microsoft.FastGelu(s)\n b = Add(a, n)\n [last] y = Relu(b) }"""
    space = workspace(parse(text, table=normal(8, 8), gain=normal(8)))
    converted = script.convert(space, node_block_list=[], output_block_list=[])
    assert [node.op_type for node in converted.graph.node].count("Cast") == 1
    assert {tensor.data_type for tensor in converted.graph.initializer} == {HALF}


def test_a_custom_operator_stays_float32_between_half_nodes(script, workspace, capsys):
    text = """g (float[2] x) => (float[2] y) <float[2] b> {
        [before] a = Relu(x)\n b = local.Unknown(a)\n c = Relu(b)\n [after] y = Relu(c) }"""
    space = workspace(parse(text))
    script.load(space, node_block_list=[], output_block_list=[])(space.source, space.target)
    assert "the source fails alike" in capsys.readouterr().err
    ops = [node.op_type for node in onnx.load(space.target).graph.node]
    assert ops == ["Cast", "Relu", "Cast", "Unknown", "Cast", "Relu", "Relu", "Cast"]


def test_a_large_result_gets_a_data_file(script, workspace):
    space = workspace(parse(MATMUL.replace("16", "32"), w=normal(32, 32)))
    converted = script.convert(space, LARGEST_SINGLE_FILE=100)
    assert (space.folder / "half.onnx.data").stat().st_size == 32 * 32 * 2
    assert true_half_error(space.source, converted, {"x": normal(3, 32)}) < 0.01


@pytest.mark.parametrize("store", ["blobs", "elsewhere"])
def test_links_are_followed_only_into_the_hugging_face_cache(script, tmp_path, store):
    model = parse(MATMUL, w=WEIGHT)
    space = Workspace(tmp_path / "snapshots/abc/unet", model, save_as_external_data=True, location="weights")
    convert = script.load(space)
    (tmp_path / store).mkdir()
    for name in ("model.onnx", "weights"):
        (space.folder / name).rename(tmp_path / store / f"hash-of-{name}")
        (space.folder / name).symlink_to(Path("../../..", store, f"hash-of-{name}"))
    if store == "blobs":
        convert(space.source, space.target)
        assert onnx.load(space.target).graph.initializer[0].raw_data == WEIGHT.astype(np.float16).tobytes()
    else:
        with pytest.raises(Exception, match="outside the model's folder"):
            convert(space.source, space.target)


def test_an_invalid_result_leaves_no_file(script, workspace):
    space = workspace(parse(MATMUL, w=WEIGHT))

    def faulty_converter(model, _blocked):
        model.graph.node[0].op_type = "Relu"

    convert = script.load(space, _narrow=faulty_converter, LARGEST_SINGLE_FILE=100)
    with pytest.raises(Exception, match="not a valid model"):
        convert(space.source, space.target)
    assert files(space.folder) == ["convert.py", "model.onnx"]


def test_a_damaged_source_is_a_plain_error(script, workspace):
    space = workspace(parse(MATMUL, w=WEIGHT))
    done = script.run(space, arguments=["--input", "convert.py"])
    assert done.returncode == 1
    assert done.stderr.startswith("error: convert.py ")
    assert files(space.folder) == ["convert.py", "model.onnx"]


def test_the_script_overwrites_nothing(script, workspace):
    space = workspace(parse(MATMUL, w=WEIGHT))
    space.target.write_text("earlier work")
    assert "exists" in script.run(space, arguments=["--output", space.target]).stderr
    assert space.target.read_text() == "earlier work"


def test_an_idle_cast_between_blocked_nodes_does_not_narrow(script, workspace):
    text = "g (float[2] x) => (float[2] y) { [up] a = Mul(x, k)\n [idle] c = Cast<to=1>(a)\n [down] y = Div(c, k) }"
    feed = {"x": f32([100, 1])}
    space = workspace(parse(text, k=f32(1000))).profile(feed)
    assert true_half_error(space.source, script.convert(space), feed) < 0.001
