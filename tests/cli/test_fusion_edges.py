"""Graphs on which a careless fusion or fold would change the result, and old opsets."""

import os
import subprocess

import numpy as np
import onnx
import pytest

from fusion_cases import CASES
from harness import BIN, HALF, cli, cli_error, cli_json, f32, i64, normal, parse, run_plainly

ATTENTION = """(float[{}] q, float[{}] k, float[{}] v) => (float[?,?,?,?] y) {{
    s = MatMul(q, k)\n a = Reshape(s, there)\n b = Add(a, bias)\n c = Reshape(b, back)
    p = Softmax(c)\n y = MatMul(p, v) }}"""


def attention(batch, there, bias, back):
    shapes = {"q": (batch, 3, 4, 5), "k": (batch, 3, 5, 4), "v": (batch, 3, 4, 5)}
    text = ATTENTION.format(*(",".join(map(str, shape)) for shape in shapes.values()))
    weights = {"there": i64(there), "back": i64(back), "bias": normal(*bias)}
    return text, weights, {name: normal(*shape, seed=ord(name)) for name, shape in shapes.items()}


def scaled_by(number):
    return f"(float[2] x) => (float[2] y) {{ t = {number}\n c = Cast<to=1>(t)\n y = Mul(x, c) }}"


X = {"x": normal(2)}
EDGES = {
    "a mask for each window": attention(8, [2, 4, 3, 4, 4], [1, 4, 1, 4, 4], [-1, 3, 4, 4]),
    "regrouped scores": attention(8, [3, 8, 4, 4], [3, 1, 4, 4], [-1, 3, 4, 4]),
    "a bias that widens the batch": attention(1, [1, 3, 4, 4], [2, 1, 4, 4], [-1, 3, 4, 4]),
    "a default that is replaced": (
        scaled_by("Add(a, b)").replace("x)", "x, int64 a)", 1),
        {"a": i64(3), "b": i64(1)},
        X | {"a": i64(9)},
    ),
    "a sum that wraps around": (scaled_by("Add(a, b)"), {"a": np.uint8(200), "b": np.uint8(100)}, X),
    "a Cast that wraps around": (scaled_by("Cast<to=6>(a)"), {"a": i64(2**32 + 5)}, X),
    "a difference of huge integers": (scaled_by("Sub(a, b)"), {"a": i64(2**60 + 3), "b": i64(2**60 + 1)}, X),
    "huge integers that differ": (
        "(int64[1] x) => (int64[1] y) { p = Add(x, a)\n q = Add(x, b)\n y = Sub(p, q) }",
        {"a": i64(2**60 + 3), "b": i64(2**60 + 1)},
        {"x": i64([1])},
    ),
    "a difference of sizes that is -1": (
        scaled_by("Shape(x)\n d = Sub(t, three)\n e = Equal(d, less)").replace("[2]", "[n]").replace("1>(t)", "1>(e)"),
        {"three": i64(3), "less": i64(-1)},
        X,
    ),
    "sizes that broadcast": (
        """(float[m] x, float[n] z) => (float[?] y) {
            a = Add(x, z)\n s = Shape(a)\n e = Expand(x, s)\n y = Relu(e) }""",
        {},
        {"x": f32([1]), "z": normal(3)},
    ),
    "a slice that is cut short": (
        """(float[m] x, float[n] z) => (float[n] y) {
            t = Shape(z)\n a = Slice(x, at0, t, at0)\n s = Shape(a)\n d = Sub(t, s)
            c = Cast<to=1>(d)\n y = Add(z, c) }""",
        {"at0": i64([0])},
        X | {"z": normal(5)},
    ),
    "an empty cache": (
        """(float[b,past_length,6] x) => (float[?,?,?] y) {
            s = Shape<end=2>(x)\n m = Mul(s, factors)\n t = Concat<axis=0>(m, three)
            r = Reshape(x, t)\n y = Relu(r) }""",
        {"factors": i64([2, 1]), "three": i64([3])},
        {"x": normal(2, 0, 6)},
    ),
    "a carried value that grows": (
        """(float[2] x) => (float[?] y) { y = Loop(turns, yes, x) <
            body = b (int64 i, bool c, float[2] z) => (bool d, float[?] o) {
                d = Identity(c)\n s = Shape(z)\n k = Cast<to=1>(s)\n a = Mul(z, k)\n o = Concat<axis=0>(a, a) }> }""",
        {"turns": i64(2), "yes": np.array(True)},
        X,
    ),
}


def fused_on_cpu(space, feed):
    converted = space.convert("--to=fp32", "--fuse=all", "--target=cpu")
    for wanted, found in zip(run_plainly(space.source, feed), run_plainly(space.target, feed), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5, strict=True)
    return [node.op_type for node in converted.graph.node]


@pytest.mark.parametrize("name", EDGES)
def test_the_result_is_kept(workspace, name):
    text, weights, feed = EDGES[name]
    fused_on_cpu(workspace(parse("g " + text, **weights)), feed)


@pytest.mark.parametrize(("axis", "is_raised"), [(3, True), (2, False)])
def test_opset_11_is_raised_for_a_layer_norm_if_that_is_safe(workspace, axis, is_raised):
    case = CASES["layer norm"]
    model = case.model(
        case.body.replace("y =", "z =")
        + f"""; w = Unsqueeze<axes=[1]>(z); sm = Softmax<axis={axis}>(w); sq = Squeeze<axes=[1]>(sm);
        left, right = Split<axis=2, split=[3,5]>(sq); dr = Dropout<ratio=0.5>(left);
        total = ReduceSum<axes=[2]>(right); y = Add(dr, total)"""
    )
    model.opset_import[0].version = 11
    assert ("LayerNormalization" in fused_on_cpu(workspace(model), {"x": normal(2, 3, 8)})) == is_raised


def test_weights_that_ir_3_lists_as_inputs_are_fused_and_narrowed(workspace):
    text = "g (float[1,40] x, float[8,40] w) => (float[1,8] y) { t = Transpose(w)\n y = MatMul(x, t) }"
    model = parse(text, opset=11, w=normal(8, 40))
    model.ir_version = 3
    graph = workspace(model).convert("--fuse=all").graph
    assert [value.name for value in graph.input] == ["x"]
    assert [(list(weight.dims), weight.data_type) for weight in graph.initializer] == [([40, 8], HALF)]


def test_allowing_one_member_does_not_allow_anothers_overflow(workspace):
    case = CASES["layer norm"]
    feed = {"x": normal(2, 3, 8, scale=2e5)}
    space = workspace(case.model(case.body.replace("m = Mul", "[gain] m = Mul"))).profile(feed)
    cli("verify", space.source, *space.profile_flags, *space.inputs(feed), "--fuse=all", "--allow-node=gain")


def test_the_command_script_equals_a_fused_export(workspace):
    space = workspace(CASES["layer norm"].model()).profile({"x": normal(2, 3, 8, scale=500)})
    assert space.blocked()
    cli("script", space.source, *space.profile_flags, "--fuse=all", "--format=command", "-o", space.folder / "run.sh")
    subprocess.run(["sh", "run.sh"], cwd=space.folder, env={"PATH": f"{BIN}:{os.defpath}"}, check=True)
    assert onnx.load(space.folder / "model_fp16.onnx").graph == space.convert("--fuse=all").graph


def test_a_pin_may_name_a_fused_node_but_must_name_something(workspace):
    source = workspace(CASES["layer norm"].model()).source
    nodes = cli_json("place", source, "--fuse=all", "--cpu-op=LayerNormalization")["nodes"]
    assert [node["device"] for node in nodes if node["op"] == "LayerNormalization"] == ["cpu"]
    assert "matches no node" in cli_error("place", source, "--fuse=all", "--cpu-node=nothing")


def test_attention_is_found_through_a_fold_of_its_weights(workspace):
    text = """g (float[6,4,5] q, float[6,5,4] k, float[6,4,5] v) => (float[6,4,5] y) {
        s = MatMul(q, k)\n a = Reshape(s, heads)\n p = Softmax(a)\n f = Reshape(p, flat)\n y = MatMul(f, v) }"""
    space = workspace(parse(text, heads=i64([2, 3, 4, 4]), flat=i64([6, 4, 4])))
    feed = {"q": normal(6, 4, 5), "k": normal(6, 5, 4), "v": normal(6, 4, 5, seed=1)}
    assert "MultiHeadAttention" in fused_on_cpu(space, feed)


def test_an_inherited_block_names_its_cause(workspace):
    space = workspace(CASES["attention with a padding mask"].model())
    (fused,) = (node for node in space.risks("--fuse=attention").values() if node["op"] == "MultiHeadAttention")
    assert fused["blocked"]
    assert "rule" not in fused["reason"]
    assert "attention mask" in fused["reason"]
