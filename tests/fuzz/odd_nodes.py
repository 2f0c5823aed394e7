"""Models of one node, for every revision of every operator, whose types fit but whose numbers are drawn at random."""

import random

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

NUMBERS = [0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2, 4, 7, -9]
SIZES = [0, 1, 1, 2, 2, 4, 4, "n"]
TYPES = {f"tensor({name.lower()})": number for name, number in onnx.TensorProto.DataType.items()}


def add_input(graph, parameter, rank, draw):
    name = f"i{len(graph.input) + len(graph.initializer)}"
    kinds = [kind for kind in ("tensor(float)", "tensor(int64)", *TYPES) if kind in parameter.types]
    if not kinds:
        graph.input.append(helper.make_tensor_sequence_value_info(name, onnx.TensorProto.FLOAT, [2]))
    elif draw.random() < {"tensor(float)": 0.15, "tensor(int64)": 0.7}.get(kinds[0], 0):
        shape = draw.choice([[], [0], [1], [2], [rank], [2 * rank]])
        numbers = np.reshape(draw.choices(NUMBERS, k=int(np.prod(shape))), shape)
        dtype = helper.tensor_dtype_to_np_dtype(TYPES[kinds[0]])
        graph.initializer.append(numpy_helper.from_array(numbers.astype(dtype), name))
    else:
        shape = draw.choices(SIZES, k=rank if draw.random() < 0.6 else draw.randrange(6))
        graph.input.append(helper.make_tensor_value_info(name, TYPES[kinds[0]], shape))
    return name


def attribute_value(attribute, rank, draw):
    length = draw.choice([0, 1, 2, rank, max(rank - 2, 0), 2 * max(rank - 2, 0)])
    ends = [helper.make_tensor_value_info(f"b{index}", onnx.TensorProto.FLOAT, [2]) for index in range(length)]
    return {
        AttributeProto.INT: draw.choice(NUMBERS),
        AttributeProto.FLOAT: float(draw.choice(NUMBERS)),
        AttributeProto.INTS: draw.choices(NUMBERS, k=length),
        AttributeProto.FLOATS: [1.0] * length,
        AttributeProto.STRING: draw.choice([attribute.default_value.s, b"SAME_UPPER", b"ij,jk->ik"]),
        AttributeProto.STRINGS: [b"a"] * length,
        AttributeProto.TENSOR: numpy_helper.from_array(np.ones(length, np.float32)),
        AttributeProto.GRAPH: helper.make_graph([], "body", ends, ends[1:]),
    }.get(int(attribute.type))


def odd_model(schema, draw):
    graph, rank = onnx.GraphProto(name="g"), draw.randrange(6)
    node = graph.node.add(op_type=schema.name, domain=schema.domain)
    for parameter in schema.inputs:
        is_omitted = parameter.option.name == "Optional" and draw.random() < 0.4
        node.input.append("" if is_omitted else add_input(graph, parameter, rank, draw))
    for index in range(draw.randint(schema.min_output, min(schema.max_output, 4))):
        node.output.append(graph.output.add(name=f"o{index}").name)
    for name, attribute in schema.attributes.items():
        value = attribute_value(attribute, rank, draw)
        if value is not None and (attribute.required or draw.random() < 0.5):
            node.attribute.append(helper.make_attribute(name, value, attr_type=int(attribute.type)))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(schema.domain, schema.since_version)])


def odd_models(count_each):
    draw = random.Random(1)
    return [odd_model(schema, draw) for schema in onnx.defs.get_all_schemas_with_history() for _ in range(count_each)]
