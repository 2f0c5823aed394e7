"""Seeded graphs near each fusion rule's pattern: other axes, ranks, broadcasts, types, open sizes and readers."""

import copy
import random

import numpy as np
import onnx
from onnx import helper, numpy_helper

from fusion_cases import CASES
from harness import FLOAT

SYMBOLS = ["b", "s", "t", "h", "w", "other", "None", ""]


def _fresh(model):
    return f"m{len(model.graph.node)}_{len(model.graph.initializer)}_{len(model.graph.input)}"


def _add_constant(model, array):
    model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), _fresh(model) + "c"))
    return model.graph.initializer[-1].name


def _any_operand(model, rng):
    """The place of a node, and one of its input slots."""
    place = rng.randrange(len(model.graph.node))
    return place, rng.choice([slot for slot, name in enumerate(model.graph.node[place].input) if name])


def change_input_size(model, rng):
    dim = rng.choice(rng.choice(model.graph.input).type.tensor_type.shape.dim)
    if rng.random() < 0.4:
        dim.dim_value = rng.choice([1, 1, 2, 3, 4, 8])
    else:
        dim.dim_param = rng.choice(SYMBOLS)


def change_input_rank(model, rng):
    dims = rng.choice(model.graph.input).type.tensor_type.shape.dim
    if rng.random() < 0.5:
        del dims[0]
    else:
        dims.insert(0, onnx.TensorShapeProto.Dimension(dim_value=rng.choice([1, 2])))


def make_sizes_alike(model, rng):
    """A square tensor hides a wrong axis from every check of shapes."""
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param and rng.random() < 0.8:
                dim.dim_value = 8


def reshape_constant(model, rng):
    tensor = rng.choice(model.graph.initializer)
    array = numpy_helper.to_array(tensor)
    ones = (1,) * rng.randint(1, 5)
    array = rng.choice(
        [
            array.reshape(ones + array.shape),
            array.reshape(array.shape + ones[:2]),
            array.reshape(-1),
            array.reshape(-1)[:1],
            np.stack([array, ~array if array.dtype == bool else -array]).reshape(2, *ones[1:], *array.shape),
        ]
    )
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def change_constant(model, rng):
    tensor = rng.choice(model.graph.initializer)
    array = numpy_helper.to_array(tensor).copy()
    choices = [-1, 0, 1, 2, 4, -2] if array.dtype.kind == "i" else [0.0, -0.0, 1, 2, -1, 0.25]
    array.flat[rng.randrange(array.size)] = rng.choice(choices)
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def feed_constant(model, rng):
    fed = {value.name for value in model.graph.input}
    tensor = rng.choice([each for each in model.graph.initializer if each.data_type == FLOAT and each.name not in fed])
    model.graph.input.append(helper.make_tensor_value_info(tensor.name, FLOAT, tensor.dims))
    if rng.random() < 0.5:
        model.graph.initializer.remove(tensor)


def change_attribute(model, rng):
    def options(node):
        defined = onnx.defs.get_schema(node.op_type, model.opset_import[0].version).attributes
        return [(node, name) for name in sorted(defined) if name in ("axis", "axes", "perm", "keepdims", "allowzero")]

    node, name = rng.choice([option for node in model.graph.node for option in options(node)])
    old = next((attribute for attribute in node.attribute if attribute.name == name), None)
    if name == "perm":
        value = rng.sample(list(old.ints), len(old.ints))
    elif name == "axes":
        value = rng.sample(range(-3, 3), rng.choice([1, 1, 2]))
    else:
        value = rng.randint(-3, 3) if name == "axis" else rng.randint(0, 1)
    if old:
        node.attribute.remove(old)
    node.attribute.append(helper.make_attribute(name, value))


def swap_operands(model, rng):
    node = rng.choice([node for node in model.graph.node if len(node.input) > 1])
    node.input[-1], node.input[-2] = node.input[-2], node.input[-1]


def rewire(model, rng):
    place, slot = _any_operand(model, rng)
    earlier = [name for node in model.graph.node[:place] for name in node.output]
    model.graph.node[place].input[slot] = rng.choice([*earlier[-6:], model.graph.input[0].name])


def read_another_input(model, rng):
    """One reader gets an input of its own, whose sizes may broadcast against those of the first."""
    twin = copy.deepcopy(rng.choice(model.graph.input))
    readers = [(node, slot) for node in model.graph.node for slot, name in enumerate(node.input) if name == twin.name]
    node, slot = rng.choice(readers)
    twin.name = node.input[slot] = _fresh(model)
    rng.choice(twin.type.tensor_type.shape.dim).dim_param = rng.choice(SYMBOLS)
    model.graph.input.append(twin)


def insert_node(model, rng):
    place, slot = _any_operand(model, rng)
    name, node = _fresh(model), model.graph.node[place]
    op, constant, attributes = rng.choice(
        [
            ("Identity", None, {}),
            ("Neg", None, {}),
            ("Cast", None, {"to": FLOAT}),
            ("Unsqueeze", [rng.randint(-3, 2)], {}),
            ("Squeeze", [rng.randint(-3, 2)], {}),
            ("Expand", [rng.choice([1, 2])] + [1] * rng.randint(1, 4), {}),
            ("Reshape", rng.choice([[0, 0, -1], [-1, 0, 0], [0, -1, 8], [0, 0, 0, -1], [1, 0, -1, 8]]), {}),
            ("Transpose", None, {"perm": rng.choice([[0, 2, 1], [1, 0, 2], [0, 1, 3, 2], [0, 2, 1, 3], [1, 0, 2, 3]])}),
            ("Mul", np.full((1,) * rng.randint(0, 5), rng.choice([1, 0.5, -1]), np.float32), {}),
            ("ReduceMax", None, {"axes": [rng.randint(0, 2)]}),
        ]
    )
    inputs = [node.input[slot]] + ([] if constant is None else [_add_constant(model, constant)])
    node.input[slot] = name
    model.graph.node.insert(place, helper.make_node(op, inputs, [name], **attributes))


def add_reader(model, rng):
    name = rng.choice(rng.choice(model.graph.node).output)
    if op := rng.choice([None, "Shape", "Neg"]):
        model.graph.node.append(helper.make_node(op, [name], [name := _fresh(model)]))
    if op == "Shape":  # An output is never folded.
        model.graph.node.append(helper.make_node("Neg", [name], [name := _fresh(model)]))
    if name not in [output.name for output in model.graph.output]:
        model.graph.output.add(name=name)


def use_float64(model, _rng):
    for tensor in model.graph.initializer:
        if tensor.data_type == FLOAT:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(float), tensor.name))
    for value in model.graph.input:
        if value.type.tensor_type.elem_type == FLOAT:
            value.type.tensor_type.elem_type = onnx.TensorProto.DOUBLE


def change_opset(model, rng):
    model.opset_import[0].version = rng.choice([7, 9, 10, 11, 12, 13, 21, 23])


def move_into_branch(model, rng):
    """The last nodes go into an If, which has a constant that is named like an input of the model."""
    start = rng.randrange(len(model.graph.node))
    nodes, name = list(model.graph.node[start:]), _fresh(model)
    for node in nodes:
        node.output[:] = [name if each == "y" else each for each in node.output]
    branch = helper.make_graph(nodes, "branch", [], [onnx.ValueInfoProto(name=name)])
    if not any("x" in node.input for node in nodes):
        branch.initializer.append(numpy_helper.from_array(np.float32(7), "x"))
    del model.graph.node[start:]
    condition = _add_constant(model, True)
    model.graph.node.append(helper.make_node("If", [condition], ["y"], then_branch=branch, else_branch=branch))


MUTATIONS = [change_input_size, reshape_constant, change_attribute, insert_node, read_another_input] * 2 + [
    change_input_rank,
    make_sizes_alike,
    change_constant,
    feed_constant,
    swap_operands,
    rewire,
    add_reader,
    use_float64,
    change_opset,
    move_into_branch,
]


def mutated_pattern(seed):
    """A model, which need not run, and the targets that fuse its pattern."""
    rng = random.Random(seed)
    case = rng.choice(list(CASES.values()))
    model = case.model()
    model.graph.output[0].ClearField("type")
    for mutate in rng.choices(MUTATIONS, k=rng.choice([1, 1, 2, 2, 3, 4])):
        changed = copy.deepcopy(model)
        try:
            mutate(changed, rng)
        except (IndexError, AttributeError, onnx.defs.SchemaError):  # The graph has nothing that it applies to.
            continue
        model = changed
    return model, case.targets + ("onnx",) * bool(case.standard)
