"""bfloat16, and the types of inputs and outputs."""

import ml_dtypes
import numpy as np
import onnx
import pytest

from harness import FLOAT, HALF, cli_error, count_casts, f32, normal, output_types, parse

BRAIN = onnx.TensorProto.BFLOAT16
TWO_ENDS = "g (float[2] a, float[2] b) => (float[2] y, float[2] z) { y = Add(a, b)\n s = Mul(a, a)\n z = Neg(s) }"


def end_types(model):
    return [end.type.tensor_type.elem_type for end in (*model.graph.input, *model.graph.output)]


def test_bf16_weights_are_rounded_like_ml_dtypes(workspace):
    weight = normal(64, 64) * f32(10) ** f32(np.arange(-32, 32))
    model = parse("g (float[1,64] x) => (float[1,64] y) { y = MatMul(x, w) }", w=weight)
    (narrowed,) = workspace(model).convert("--to=bf16", loads=False).graph.initializer
    assert narrowed.raw_data == weight.astype(ml_dtypes.bfloat16).tobytes()


def test_bf16_holds_what_overflows_fp16(workspace):
    space = workspace(parse("g (float[2] x) => (float[2] y) { [square] y = Mul(x, x) }")).profile({"x": f32([1e3, 1])})
    assert space.blocked() == {"square"}
    assert space.risks()["square"]["headroom"] == pytest.approx(0.065504)
    assert space.blocked("--to=bf16") == set()


@pytest.mark.parametrize(
    ("more", "opset", "conv"), [("y = Relu(c)", 22, BRAIN), ("y = ReduceMax<axes=[0]>(c)", 17, FLOAT)]
)
def test_the_opset_is_raised_for_bf16_only_if_that_is_safe(workspace, more, opset, conv):
    model = parse(
        f"g (float[1,1,2,2] x) => (float[1,1,2,2] y) {{ [conv] c = Conv(x, w)\n {more} }}", w=normal(1, 1, 1, 1)
    )
    converted = workspace(model).convert("--to=bf16", "--ignore-kernels", loads=False)
    assert (converted.opset_import[0].version, output_types(converted)["conv"]) == (opset, conv)


def test_ends_are_converted_one_by_one(workspace):
    space = workspace(parse(TWO_ENDS))
    assert end_types(space.convert("--convert-io=b", "--convert-io=z")) == [FLOAT, HALF, FLOAT, HALF]
    assert end_types(space.convert("--io=convert", "--keep-io=a")) == [FLOAT, HALF, HALF, HALF]
    assert "no input or output" in cli_error("convert", space.source, "--keep-io=s", "-o", space.target)


def test_a_half_model_gets_float32_ends_with_one_cast_each(workspace):
    half = workspace(parse(TWO_ENDS)).convert("--io=convert")
    wrapped = workspace(half).convert("--to=fp32", "--io=convert")
    assert (end_types(wrapped), count_casts(wrapped)) == ([FLOAT] * 4, 4)
