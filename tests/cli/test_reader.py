"""However a model is stored, it reads the same; what cannot be read is named."""

import os
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import skeletons
from harness import BIN, cli, cli_error, cli_json, normal, parse

WEIGHTS = {"w": normal(64, 64, scale=0.1), "b": normal(64)}
GRAPH = "g (float[n,64] x) => (float[n,64] y) { [mm] h = MatMul(x, w)\n [add] y = Add(h, b) }"
EXTERNAL = {"save_as_external_data": True, "size_threshold": 0, "location": "weights.bin"}


def model():
    return parse(GRAPH, **WEIGHTS)


def assert_holds_the_weights(converted):
    found = {tensor.name: numpy_helper.to_array(tensor) for tensor in converted.graph.initializer}
    for name, array in WEIGHTS.items():
        assert found[name].tobytes() == array.astype(np.float16).tobytes()


def relocate(space, location):
    edited = onnx.load(space.source, load_external_data=False)
    for tensor in edited.graph.initializer:
        tensor.external_data[0].value = location
    space.source.write_bytes(edited.SerializeToString())


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


@pytest.mark.parametrize("name", ["tiny_unet", "tiny_unet_dynamo", "tiny_bert"])
def test_info_agrees_with_onnx(name, tmp_path):
    graph = skeletons.load(name, tmp_path).graph
    info = cli_json("info", tmp_path / f"{name}.onnx")
    ops = [node.op_type for node in graph.node]
    tensors = [*graph.initializer, *(a.t for node in graph.node for a in node.attribute if a.HasField("t"))]
    assert info["nodes"] == len(ops)
    assert info["ops"] == {op: ops.count(op) for op in set(ops)}
    assert info["weight_bytes"] == sum(numpy_helper.to_array(tensor).nbytes for tensor in tensors)
    assert [(port["name"], port["shape"]) for port in info["inputs"]] == [
        (value.name, [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim])
        for value in graph.input
    ]


@pytest.mark.parametrize(
    "options", [{}, EXTERNAL, {"save_as_external_data": True, "size_threshold": 0, "all_tensors_to_one_file": False}]
)
def test_inline_and_external_weights_read_alike(workspace, options):
    space = workspace(model(), **options).profile({"x": normal(2, 64)})
    assert space.ranges()["w"]["max"] == WEIGHTS["w"].max()
    assert_holds_the_weights(space.convert())


@pytest.mark.parametrize("form", ["packed", "unpacked", "in two pieces"])
def test_typed_float_fields_read_like_raw_data(workspace, form):
    raw = WEIGHTS["w"].tobytes()
    data = {
        "packed": field(4, raw),
        "unpacked": b"".join(b"\x25" + raw[at : at + 4] for at in range(0, len(raw), 4)),
        "in two pieces": field(4, raw[:400]) + field(4, raw[400:]),
    }[form]
    space = workspace(parse(GRAPH, b=WEIGHTS["b"]))
    tensor = TensorProto(name="w", dims=[64, 64], data_type=TensorProto.FLOAT).SerializeToString() + data
    space.source.write_bytes(space.source.read_bytes() + field(7, field(5, tensor)))
    assert space.profile({"x": normal(2, 64)}).ranges()["w"]["min"] == WEIGHTS["w"].min()
    assert_holds_the_weights(space.convert())


@pytest.mark.parametrize("count", [6, 6000])
def test_every_element_type_survives_in_typed_fields(workspace, count):
    source = model()
    for element in set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED}:
        values = [b"text"] * count if element == TensorProto.STRING else [1, 1, 0] * (count // 3)
        if element in (TensorProto.INT8, TensorProto.INT16, TensorProto.INT32, TensorProto.INT64):
            values[0] = -100
        source.graph.initializer.append(helper.make_tensor(f"t{element}", element, [count], values))
    found = {tensor.name: tensor for tensor in workspace(source).convert(loads=False).graph.initializer}
    for tensor in source.graph.initializer[2:]:
        assert found[tensor.name].data_type == tensor.data_type
        np.testing.assert_array_equal(numpy_helper.to_array(found[tensor.name]), numpy_helper.to_array(tensor))


def test_a_tensor_in_an_attribute_may_be_external(workspace):
    source = parse(GRAPH, b=WEIGHTS["b"])
    source.graph.node.insert(0, helper.make_node("Constant", [], ["w"], value=numpy_helper.from_array(WEIGHTS["w"])))
    space = workspace(source, convert_attribute=True, **EXTERNAL).profile({"x": normal(1, 64)})
    constant = next(node for node in space.convert().graph.node if node.op_type == "Constant")
    assert constant.attribute[0].t.raw_data == WEIGHTS["w"].astype(np.float16).tobytes()


@pytest.mark.parametrize("blobs", ["blobs", "blobs/ab"])
def test_the_hugging_face_cache_opens(workspace, blobs):
    space = workspace(model(), **EXTERNAL)
    snapshot = space.folder / "snapshots" / "main" / "unet"
    snapshot.mkdir(parents=True)
    (space.folder / blobs).mkdir(parents=True)
    for name, blob in (("model.onnx", "blobs/111"), ("weights.bin", f"{blobs}/222")):
        (space.folder / name).rename(space.folder / blob)
        (snapshot / name).symlink_to(f"../../../{blob}")
    space.source = snapshot / "model.onnx"
    assert_holds_the_weights(space.profile({"x": normal(2, 64)}).convert())


@pytest.mark.parametrize("way", ["absolute", "parent", "link"])
def test_data_outside_the_folder_is_refused(workspace, tmp_path, way):
    space = workspace(model(), **EXTERNAL)
    outside = shutil.copy(space.folder / "weights.bin", tmp_path / "outside.bin")
    (space.folder / "link.bin").symlink_to(outside)
    relocate(space, {"absolute": str(outside), "parent": "sub/../../outside.bin", "link": "link.bin"}[way])
    assert "outside the model's folder" in cli_error("convert", space.source, "-o", space.target)


@pytest.mark.parametrize(
    ("damage", "cause"), [(os.remove, "is missing"), (lambda path: os.truncate(path, 99), "cut short")]
)
def test_a_model_without_its_data_opens_but_does_not_convert(workspace, damage, cause):
    space = workspace(model(), **EXTERNAL)
    damage(space.folder / "weights.bin")
    for command in ("info", "risks"):
        assert cause in cli(command, space.source).stderr
    for command in ("convert", "profile"):
        message = cli_error(command, space.source, "-o", space.target)
        assert cause in message
        assert "weights.bin" in message
    assert not space.target.exists()


def test_a_damaged_model_never_crashes_the_converter(tmp_path):
    source = skeletons.load("tiny_bert", tmp_path)
    del source.graph.node[120:], source.graph.initializer[:]
    original, generator = source.SerializeToString(), np.random.default_rng(0)
    for _ in range(60):
        damaged = bytearray(original)
        damaged[generator.integers(len(damaged))] = generator.integers(128)
        (tmp_path / "model.onnx").write_bytes(damaged)
        command = [BIN / "halfscope-cli", "risks", tmp_path / "model.onnx"]
        assert subprocess.run(command, capture_output=True, check=False).returncode in (0, 1)


def test_a_function_that_calls_itself_is_refused(workspace):
    text = """g (float[2] x) => (float[2] y) { y = local.Again(x) }
        <domain: "local", opset_import: ["local": 1]> Again (v) => (r) { r = local.Again(v) }"""
    assert "calls itself" in cli_error("risks", workspace(parse(text)).source)


def test_a_newer_opset_opens_with_a_notice(workspace):
    assert "opset 99 is newer" in cli("risks", workspace(parse(GRAPH, opset=99, **WEIGHTS)).source).stderr


def test_unknown_fields_survive_export(workspace):
    source = model()
    for label, message in {
        b"in model": source,
        b"in node": source.graph.node[0],
        b"in weight": source.graph.initializer[0],
    }.items():
        message.MergeFromString(field(999, label))
    space = workspace(source)
    converted = space.convert()
    assert b"in model" in converted.SerializeToString()
    assert b"in node" in next(node for node in converted.graph.node if node.name == "mm").SerializeToString()
    assert b"in weight" in converted.graph.initializer[0].SerializeToString()
