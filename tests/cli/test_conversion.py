"""Graphs that trip converters. Each export must load, keep its interface, and be right in true float16."""

from dataclasses import dataclass, field

import numpy as np
import onnx
import pytest

import skeletons
from harness import FLOAT, HALF, count_casts, f32, i64, normal, output_types, parse, run_plainly, true_half_error

X = normal(3, 6)
LOWEST = np.finfo(np.float32).min


@dataclass
class Case:
    """`body` follows `h = MatMul(x, w)`, a node named mm that must become float16 unless `full` lists it."""

    body: str
    constants: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    outputs: str = "float[3,6] y"
    flags: tuple = ()
    half: tuple = ()
    full: tuple = ()
    casts: int | None = None
    functions: str = ""
    needs_profile: bool = False

    def feed(self):
        return {"x": X} | self.inputs

    def model(self):
        types = {"float32": "float", "int64": "int64", "bool": "bool"}
        inputs = ", ".join(f"{types[a.dtype.name]}{list(a.shape) or ''} {name}" for name, a in self.feed().items())
        text = f"g ({inputs}) => ({self.outputs}) {{ [mm] h = MatMul(x, w)\n {self.body} }}\n{self.functions}"
        return parse(text.replace(";", "\n"), w=normal(6, 6, scale=0.4), **self.constants)


CASES = {
    "one Cast serves all consumers": Case(
        "[a] a = Tanh(h); [b] b = Exp(h); [c] c = Mul(a, h); [d] d = Mul(a, c); y = Sum(b, c, d)",
        flags=("--block-node=a", "--block-node=b"), full=("a", "b"), half=("c", "d"), casts=5,
    ),
    "no Cast between blocked nodes": Case(
        "[up] big = Mul(h, k); [down] y = Div(big, k)", {"k": f32(60000)},
        full=("up", "down"), casts=2, needs_profile=True
    ),
    "no rounding between blocked nodes through a Transpose": Case(
        "[a] a = Exp(h); [t] t = Transpose(a); [u] u = Transpose(t); [b] y = Log(u)",
        flags=("--block-op=Exp", "--block-op=Log"), full=("a", "t", "u", "b"), casts=2,
    ),
    "Resize keeps its scales, even computed ones": Case(
        '[ratio] s = Div(ones, by); [resize] y = Resize<mode="nearest">(h, "", s)',
        {"ones": f32([1, 1]), "by": f32([3, 1])}, outputs="float[1,6] y", half=("resize",), full=("ratio",),
    ),
    "types that an attribute implies": Case(
        "s = Shape(h); [zeros] z = ConstantOfShape(s); c = Constant<value_floats=[2.0]>(); e = EyeLike<dtype=1>(h);"
        "[sum] y = Sum(h, z, c, e)", half=("zeros", "sum"),
    ),
    "an integer Cast feeds both precisions": Case(
        "[widen] f = Cast<to=1>(n); [scale] y = Mul(h, f); [less] z = Sub(f, base)",
        {"base": f32(5000)}, {"n": i64([5001, 5003, 5005, 5007, 5009, 5011])}, "float[3,6] y, float[6] z",
        ("--block-node=less",), half=("scale",), full=("widen", "less"),
    ),
    "Casts that do nothing go, and those that truncate stay": Case(
        "same = Cast<to=1>(h); n = Cast<to=7>(x); f = Cast<to=1>(n); [add] y = Add(same, f)", half=("add",), casts=4
    ),
    "an output is also consumed, or is a Cast of an input": Case(
        "[act] y = Relu(h); copy = Cast<to=1>(x)", outputs="float[3,6] h, float[3,6] y, float[3,6] copy", half=("act",)
    ),
    "a weight is an output": Case("y = Relu(h)", outputs="float[3,6] y, float[6,6] w"),
    "branches capture a value and a weight": Case(
        """y = If(c) < then_branch = t () => (float[3,6] r) { [inner] r = MatMul(h, w) },
                       else_branch = e () => (float[3,6] r) { [other] r = Tanh(h) } >""",
        inputs={"c": np.array(True)}, flags=("--block-node=other",), half=("inner",), full=("other",),
    ),
    "a carried value overflows": Case(
        """[loop] g = Loop(n, go, h) < body = b (int64 i, bool on, float[3,6] v) => (bool on2, float[3,6] v2) {
               on2 = Identity(on); [grow] v2 = Mul(v, k) } >; [shrink] y = Div(g, k)""",
        {"n": i64(3), "go": np.array(True), "k": f32(90)}, full=("loop", "grow", "shrink"), needs_profile=True,
    ),
    "a sequence in float16": Case(
        "s = SplitToSequence(h); [pick] r = SequenceAt(s, i); y = Add(h, r)", {"i": i64(1)}, half=("pick",), casts=2
    ),
    "a sequence with a blocked handler": Case(
        "s = SequenceConstruct(h, x); t = SequenceInsert(s, h); [pick] y = SequenceAt(t, i)",
        {"i": i64(1)}, flags=("--block-node=pick",), full=("pick",),
    ),
    "a function called in both precisions": Case(
        "[first] a = local.Scale<by=3.0>(h); [second] y = local.Scale<by=0.5>(a)",
        functions='<domain: "local", opset_import: ["": 17]> Scale <by> (v) => (r) {'
        " k = Constant<value_float: float = @by>(); r = Mul(v, k) }",
        flags=("--block-node=second",), half=("first/Mul",), full=("second/Mul",),
    ),
    "a fully masked row": Case(
        "s = Sub(h, k); m = Mul(hide, lowest); [add] t = Add(s, m); p = Softmax(t);"
        "keep = Sub(one, hide); y = Mul(p, keep)",
        {"k": f32(17), "one": f32(1), "lowest": f32(LOWEST)}, {"hide": f32([[0], [0], [1]])}, full=("add",),
    ),
    "an epsilon that would vanish": Case(
        "n = ReduceL2<axes=[1]>(h); [guard] d = Max(n, eps); [div] y = Div(h, d)",
        {"eps": f32(1e-12)}, {"x": X * f32([[1], [0], [1]])}, full=("guard", "div"),
    ),
    "an ordinary epsilon": Case(
        "a = Abs(h); [guard] d = Add(a, eps); y = Sqrt(d)", {"eps": f32(1e-6)}, half=("guard",)
    ),
    "a large constant that fits": Case("[scale] y = Div(h, k)", {"k": f32(20000)}, {"x": X * 1000}, half=("scale",)),
    "a constant that does not fit": Case(
        "u = Identity(k); [scale] y = Div(h, u)", {"k": f32(1e6)}, {"x": X * 1000}, full=("scale",)
    ),
    "a sum inside ReduceMean": Case(
        "a = Abs(h); [mean] y = ReduceMean(a)", inputs={"x": X * 6000}, outputs="float[1,1] y",
        full=("mean",), needs_profile=True
    ),
    "positions become phases": Case(
        "p = Cast<to=1>(at); [angle] a = Mul(p, f); [wave] s = Cos(a); [turn] y = Mul(h, s)",
        {"f": f32(0.5 ** np.arange(6))}, {"at": i64([[3], [2049], [7001]])}, full=("angle", "wave"), half=("turn",),
    ),
    "ids are carried in floats": Case(
        "[move] m = Identity(ids); n = Cast<to=7>(m); y = Relu(h)",
        inputs={"ids": f32([2049, 4099])}, outputs="float[3,6] y, int64[2] n", full=("move",), needs_profile=True,
    ),
    "a bound that would round to one": Case(
        'p = Sigmoid(h); [bound] q = Clip(p, "", top); [rest] r = Sub(one, q); y = Log(r)',
        {"top": f32(0.99999), "one": f32(1)}, {"x": X * f32([[0.1], [1e3], [0.1]])}, full=("bound", "rest"),
    ),
    "an integer constant that does not fit": Case(
        "k = Cast<to=1>(n); [scale] y = Div(h, k)", {"n": i64(100000)}, {"x": X * 1000}, full=("scale",)
    ),
    "operators that take float16 and then fail": Case(
        '[norm] n = MeanVarianceNormalization<axes=[1]>(h); [scatter] y = ScatterElements<reduction="add">(n, i, x)',
        {"i": np.zeros((3, 6), np.int64)}, full=("norm", "scatter"),
    ),
    "a size passes through floats": Case(
        "f = Cast<to=1>(size); [third] t = Div(f, k); r = Floor(t); n = Cast<to=7>(r); y = Relu(h)",
        {"k": f32(3)}, {"size": i64([9005])}, "float[3,6] y, int64[1] n", full=("third",),
    ),
}  # fmt: skip


def interface(model):
    return [value.SerializeToString() for value in (*model.graph.input, *model.graph.output)]


def blocks_all(space):
    return space.convert("--block-regex=.").SerializeToString()


@pytest.mark.parametrize(
    ("name", "profiled"),
    [
        (name, profiled)
        for name, case in CASES.items()
        for profiled in (True, False)
        if profiled or not case.needs_profile
    ],
)
def test_the_export_is_right(workspace, name, profiled):
    case = CASES[name]
    space = workspace(case.model())
    converted = (space.profile(case.feed()) if profiled else space).convert(*case.flags)
    assert interface(converted) == interface(case.model())
    types = output_types(converted)
    wanted = dict.fromkeys(("mm", *case.half), HALF) | dict.fromkeys(case.full, FLOAT)
    assert {node: types[node] for node in wanted} == wanted
    assert case.casts in (None, count_casts(converted))
    assert true_half_error(space.source, converted, case.feed()) < 0.02


@pytest.mark.parametrize("name", CASES)
def test_blocking_every_node_changes_no_bit(workspace, name):
    space, feed = workspace(CASES[name].model()), CASES[name].feed()
    for wanted, found in zip(run_plainly(space.source, feed), run_plainly(blocks_all(space), feed)):
        assert wanted.tobytes() == found.tobytes()


EXACT_ENDS = {
    "an integer Cast feeds both precisions": ["z"],
    "Casts that do nothing go, and those that truncate stay": ["x"],
    "ids are carried in floats": ["ids"],
}


@pytest.mark.parametrize("name", CASES)
def test_inputs_and_outputs_become_half_on_request(workspace, name):
    space = workspace(CASES[name].model())
    converted = space.convert("--io=convert", *CASES[name].flags)
    ends = [*converted.graph.input, *converted.graph.output]
    source = CASES[name].model().graph
    assert [value.name for value in ends] == [value.name for value in (*source.input, *source.output)]
    kept = [value.name for value in ends if value.type.tensor_type.elem_type == FLOAT]
    assert kept == EXACT_ENDS.get(name, [])
    assert all(f"'{end}' stays float32" in str(space.report["warnings"]) for end in kept)


@pytest.mark.parametrize("name", CASES)
def test_unsorted_unnamed_nodes_convert_and_convert_again(workspace, name):
    model = CASES[name].model()
    model.graph.node.reverse()
    for node in model.graph.node:
        node.name = ""
    once = workspace(model).convert()
    assert count_casts(workspace(once).convert()) <= count_casts(once)


def test_a_blocked_node_sees_the_original_bits_of_a_shared_weight(workspace):
    case = Case("y = Relu(h); v = Identity(w); [exact] z = Neg(v)", outputs="float[3,6] y, float[6,6] z")
    space = workspace(case.model())
    converted = space.convert("--block-node=exact")
    assert output_types(converted)["mm"] == HALF
    assert run_plainly(space.target, {"x": X})[1].tobytes() == run_plainly(space.source, {"x": X})[1].tobytes()


def test_an_overridable_weight_stays_so(workspace):
    model = Case("y = Relu(h)").model()
    model.graph.input.append(onnx.helper.make_tensor_value_info("w", FLOAT, [6, 6]))
    space = workspace(model)
    assert true_half_error(space.source, space.convert(), {"x": X, "w": normal(6, 6, seed=5)}) < 0.01


def test_weights_that_old_models_list_as_inputs_are_converted(workspace):
    model = parse("g (float[3,6] x, float[6,6] w) => (float[3,6] y) { y = MatMul(x, w) }", opset=8, w=normal(6, 6))
    model.ir_version = 3
    assert workspace(model).convert().graph.initializer[0].data_type == HALF


def test_a_body_may_reuse_the_name_of_a_later_tensor(workspace):
    case = Case(
        """y = If(c) < then_branch = a () => (float[3,6] r) { t = Relu(h); r = Neg(t) },
                       else_branch = b () => (float[3,6] r) { r = Neg(h) } >; t = Tanh(y)""",
        inputs={"c": np.array(True)},
        outputs="float[3,6] y, float[3,6] t",
    )
    space = workspace(case.model())
    assert true_half_error(space.source, space.convert(), case.feed()) < 0.01


def test_stale_declarations_are_dropped(workspace):
    model = Case("a = Relu(h); y = Tanh(a)").model()
    declare = onnx.helper.make_tensor_value_info
    model.graph.value_info.extend([declare("gone", FLOAT, [1]), declare("h", FLOAT, [9]), declare("a", FLOAT, [3, 6])])
    assert list(workspace(model).convert().graph.value_info) == [declare("a", HALF, [3, 6])]


def test_an_operator_with_no_schema_stays_float32(workspace):
    space = workspace(Case("g = local.Mystery(h); [add] y = Add(g, h)").model())
    converted = space.convert(loads=False)
    makers = {node.output[0]: node for node in converted.graph.node}
    cast = makers[makers["g"].input[0]]
    assert (cast.op_type, cast.attribute[0].i) == ("Cast", FLOAT)
    assert "no known schema" in space.report["warnings"][0]


def test_the_runtimes_own_operators_convert_by_their_schemas(workspace):
    space = workspace(Case("[gelu] g = com.microsoft.Gelu(h); [add] y = Add(g, h)").model())
    assert count_casts(space.convert()) == 2
    np.testing.assert_allclose(
        run_plainly(space.target, {"x": X})[0], run_plainly(space.source, {"x": X})[0], atol=0.02
    )


@pytest.mark.parametrize("name", ["tiny_unet", "tiny_unet_dynamo", "tiny_bert"])
def test_models_from_real_exporters_convert(workspace, tmp_path, name):
    space = workspace(skeletons.load(name, tmp_path)).profile()
    space.convert()
    assert space.report["half_nodes"] > 3 * space.report["full_nodes"]
