"""`compare`: what differs between two models, and where their values part."""

import copy
import itertools
import random

import numpy as np
import onnx
import pytest

import skeletons
from harness import HALF, cli, cli_error, cli_json, count_casts, f32, graphs, nodes_of, normal, parse


@pytest.fixture
def compare(tmp_path):
    def run(first, second, *flags, **options):
        onnx.save(first, tmp_path / "a.onnx")
        onnx.save(second, tmp_path / "b.onnx")
        return cli_json("compare", tmp_path / "a.onnx", tmp_path / "b.onnx", *flags, **options)

    return run


def changes(report):
    return {(node["a"] or node["b"], node["change"]) for node in report["nodes"] if node["change"] != "same"}


def stack(count=4, skipped=None):
    """Like layers, each with two like branches, and then an If."""
    lines, weights, last = [], {}, "x"
    for n in (n for n in range(count) if n != skipped):
        weights |= {f"{side}{n}": normal(8, 8, scale=0.3, seed=2 * n + (side == "u")) for side in "gu"}
        lines.append(f"""
            ["/layers.{n}/gate"] a{n} = MatMul({last}, g{n})  ["/layers.{n}/up"] b{n} = MatMul({last}, u{n})
            ["/layers.{n}/sub"] c{n} = Sub(a{n}, b{n})  ["/layers.{n}/act"] d{n} = LeakyRelu <alpha = 0.2> (c{n})
            ["/layers.{n}/add"] e{n} = Add(d{n}, {last})""")
        last = f"e{n}"
    return parse(
        f"""g (float[n,8] x, bool flag) => (float[n,8] y, float[n,8] z) {{ {"".join(lines)}
            [branch] y = If(flag) <
                then_branch = t () => (float[n,8] p) {{
                    [two] k = Constant <value = float {{2}}> () [mul] p = Mul({last}, k) }},
                else_branch = e () => (float[n,8] q) {{ [neg] q = Neg({last}) }}>
            [soft] z = Softmax({last}) }}""",
        **weights,
    )


def disguised(model, seed=0):
    """The same model with no node names, other names for its inner tensors, and its nodes in another order."""
    model = copy.deepcopy(model)
    draw = random.Random(seed)
    kept = {value.name for value in (*model.graph.input, *model.graph.output)} | {""}
    names = {}

    def rename(name):
        return name if name in kept else names.setdefault(name, f"t{draw.getrandbits(60)}")

    for graph in list(graphs(model.graph)):
        for node in graph.node:
            node.name = ""
            node.input[:], node.output[:] = list(map(rename, node.input)), list(map(rename, node.output))
        for named in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
            named.name = rename(named.name)
        graph.node.sort(key=lambda _: draw.random())
    return model


def node(model, name):
    return next(each for each in nodes_of(model) if each.name == name)


def set_weight(model, name, change):
    tensor = next(each for each in model.graph.initializer if each.name == name)
    tensor.CopyFrom(onnx.numpy_helper.from_array(change(onnx.numpy_helper.to_array(tensor).copy()), name))


def nudge_last(array):
    array.flat[-1] = np.nextafter(array.flat[-1], np.float32(9))
    return array


def swap_branches(model):
    first, second = node(model, "branch").attribute
    first.name, second.name = second.name, first.name


def swap_output_sources(model):
    node(model, "branch").output[0], node(model, "soft").output[0] = "z", "y"


EDITS = {
    "operator": lambda m: setattr(node(m, "/layers.1/sub"), "op_type", "Div"),
    "attribute": lambda m: setattr(node(m, "/layers.2/act").attribute[0], "f", 0.3),
    "attribute left out": lambda m: node(m, "/layers.2/act").ClearField("attribute"),
    "operands": lambda m: node(m, "/layers.1/sub").input.reverse(),
    "wiring": lambda m: node(m, "/layers.3/add").input.__setitem__(1, "e0"),
    "another weight": lambda m: node(m, "/layers.3/up").input.__setitem__(1, "u0"),
    "last bit of a weight": lambda m: set_weight(m, "u2", nudge_last),
    "weight's shape": lambda m: set_weight(m, "u2", lambda array: array[None]),
    "unused weight": lambda m: m.graph.initializer.append(onnx.numpy_helper.from_array(f32([1]), "spare")),
    "constant in a body": lambda m: node(m, "two").attribute[0].t.float_data.__setitem__(0, 4),
    "what a body reads": lambda m: node(m, "neg").input.__setitem__(0, "x"),
    "branches": swap_branches,
    "sources of outputs": swap_output_sources,
    "order of outputs": lambda m: m.graph.output.reverse(),
    "output dropped": lambda m: m.graph.output.pop(),
    "input's shape": lambda m: setattr(m.graph.input[0].type.tensor_type.shape.dim[0], "dim_value", 3),
    "opset": lambda m: setattr(m.opset_import[0], "version", 18),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_goes_unseen_whatever_the_names(compare, edit):
    edited = stack()
    EDITS[edit](edited)
    for second in (edited, disguised(edited)):
        report = compare(stack(), second, "--require-same", code=3)
        assert report["same"] is False
        assert len(changes(report)) <= 8
        assert report["groups"]


def test_says_just_what_changed(compare):
    edited = stack()
    for edit in ("operator", "attribute", "constant in a body"):
        EDITS[edit](edited)
    for second in (edited, disguised(edited)):
        found = {
            each["a"]: [(d["what"], d["text"]) for d in each["details"]] for each in compare(stack(), second)["nodes"]
        }
        assert {name: details for name, details in found.items() if details} == {
            "/layers.1/sub": [("operator", "Sub → Div")],
            "/layers.2/act": [("attribute alpha", "0.2 → 0.3")],
            "branch/then_branch/two": [("its values", "2 → 4")],
            "branch/then_branch/mul": [("input 1 values", "2 → 4")],
        }


@pytest.mark.parametrize("seed", range(3))
def test_names_order_and_defaults_make_no_difference(compare, seed):
    second = stack()
    node(second, "soft").attribute.append(onnx.helper.make_attribute("axis", -1))
    report = compare(stack(), disguised(second, seed), "--require-same")
    assert (report["same"], report["renamed_nodes"]) == (True, len(nodes_of(second)))


def test_a_removed_layer_is_found_although_the_numbers_shift(compare):
    first, second = stack(6), stack(6, skipped=2)
    for model in (first, second):
        for number, each in enumerate(model.graph.node):
            each.name = f"node_{number}"
    report = compare(first, second)
    assert {name for name, change in changes(report) if change == "removed"} == {f"node_{n}" for n in range(10, 15)}
    assert report["counts"] == {"removed": 5, "changed": 3, "added": 0, "retyped": 0, "rescaled": 0}


def test_an_export_is_retyped_and_gains_casts(workspace):
    work = workspace(stack())
    converted = work.convert("--block-op", "Sub")
    report = cli_json("compare", work.source, work.target)
    assert {each["op"] for each in report["nodes"] if each["change"] == "added"} == {"Cast"}
    assert report["counts"]["added"] == count_casts(converted)
    assert report["counts"]["changed"] == report["counts"]["removed"] == 0
    assert {each["change"] for each in report["nodes"] if each["op"] == "Sub"} == {"same"}
    halves = {tensor.name for tensor in converted.graph.initializer if tensor.data_type == HALF}
    assert {each["a"] for each in report["weights"] if each["change"] == "retyped"} == halves
    assert len(cli("compare", work.source, work.target).stdout.splitlines()) < 12


def test_a_rescaled_export_is_rescaled_and_keeps_its_values(workspace):
    text = "g (float[2,8] x) => (float[2,8] y) { [in] a = MatMul(x, w) [norm] y = LayerNormalization(a, gain) }"
    work = workspace(parse(text, w=normal(8, 8, scale=300), gain=normal(8))).profile({"x": normal(2, 8, scale=300)})
    work.convert("--rescale")
    factor = 2 ** work.report["rescaled"][0]["exponent"]
    report = cli_json("compare", work.source, work.target, "--inputs", work.folder / "000.npz")
    assert {("in", "rescaled"), ("norm", "rescaled")} <= changes(report)
    weight = next(each for each in report["weights"] if each["a"] == "w")
    assert {"change": "rescaled", "what": "values", "text": f"÷ {factor}"} in weight["details"]
    assert max(each["error"] for each in report["values"]["nodes"]) < 0.01


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_tells_a_scaled_weight_from_a_changed_one_in_any_window(compare, kind):
    weight = normal(300, 300)
    weight[:100] = 0

    def verdict(other):
        first, second = (
            parse("g () => (int64[2] y) { y = Shape(w) }", w=each) for each in (weight, other.astype(kind))
        )
        return [
            (d["change"], d["text"]) for d in compare(first, second)["weights"][0]["details"] if d["what"] != "type"
        ]

    assert verdict(weight) == []
    assert verdict(weight / 64) == [("rescaled", "÷ 64")]
    for row, base in itertools.product((0, 150, 299), (weight, weight / 64)):
        other = base.copy()
        other[row, 7] += 8
        assert [change for change, _ in verdict(other)] == ["changed"]


def test_weights_that_are_missing_are_never_called_the_same(tmp_path):
    model = skeletons.FOLDER / "sdxl_unet.onnx"
    onnx.save(disguised(onnx.load(model, load_external_data=False)), tmp_path / "b.onnx")
    report = cli_json("compare", model, tmp_path / "b.onnx", "--require-same", code=3)
    assert report["same"] is None
    assert {each["change"] for each in report["nodes"]} == {"same", "not compared"}
    assert "weights" in report["not_compared"][0]
    assert "data file" in cli_error("compare", model, model, "--run")


def test_finds_where_values_part_whatever_the_names(compare, tmp_path):
    edited = stack()
    set_weight(edited, "u2", lambda array: array * 1.5)
    edited = disguised(edited)
    edited.graph.output.pop()
    np.savez(tmp_path / "sample.npz", x=normal(3, 8), flag=np.array(True))
    values = compare(stack(), edited, "--inputs", tmp_path / "sample.npz")["values"]
    assert values["part_at"]["a"] == values["growing"][0]["a"] == "/layers.2/up"
    assert values["part_at"]["error"] == pytest.approx(0.5, rel=1e-4)
    assert not values["random_inputs"]

    values = compare(stack(), disguised(stack()), "--run")["values"]
    assert (values["part_at"], values["max_error"], values["random_inputs"]) == (None, 0, True)


def test_values_part_inside_a_body_and_at_swapped_outputs(compare, tmp_path):
    np.savez(tmp_path / "sample.npz", x=normal(3, 8), flag=np.array(False))
    edited = stack()
    node(edited, "neg").op_type = "Abs"
    assert (
        compare(stack(), edited, "--inputs", tmp_path / "sample.npz")["values"]["part_at"]["a"]
        == "branch/else_branch/neg"
    )
    edited = stack()
    swap_output_sources(edited)
    assert compare(stack(), edited, "--inputs", tmp_path / "sample.npz")["values"]["max_error"] > 0.5


def test_a_difference_that_reaches_no_output_is_not_where_values_part(compare):
    text = """g (float[4,4] x) => (float[4,4] y) {{
        [turn] a = Transpose <perm = {0}> (x) [back] b = Transpose <perm = {0}> (a) [last] y = {1}(b) }}"""
    first = parse(text.format([1, 0], "Relu"))
    values = compare(first, parse(text.format([0, 1], "Relu")), "--run")["values"]
    assert values["part_at"] is None
    assert "first at turn" in values["summary"]
    assert compare(first, parse(text.format([0, 1], "Abs")), "--run")["values"]["part_at"]["a"] == "last"


def test_names_the_node_that_overflows(workspace):
    work = workspace(parse("g (float[4] x) => (float[4] y) { [big] a = Mul(x, x) [root] y = Sqrt(a) }"))
    work.convert()
    values = cli_json("compare", work.source, work.target, *work.inputs({"x": f32([1, 2, 3, 400])}))["values"]
    assert (values["part_at"]["a"], values["first_nonfinite_id"]) == ("big", "big")


def test_needs_two_models():
    assert "two models" in cli_error("compare", "a.onnx", code=2)
    assert "a.onnx" in cli_error("compare", "a.onnx", "b.onnx")
