"""A judge that does not depend on Halfscope, and that runs ONNX Runtime's own operators too.

It runs a float16 export in float32 on the CPU, and rounds each half tensor as it is made. It takes the main graph only,
and sums inside a kernel stay float32.
"""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from harness import FLOAT, HALF


def plain_session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def half_tensors(model):
    graph, declared = model.graph, [value.name for value in model.graph.output]
    inner = [name for node in graph.node for name in node.output if name and name not in declared]
    graph.output.extend(map(helper.make_empty_tensor_value_info, inner))
    names = {output.name for output in plain_session(model).get_outputs() if output.type == "tensor(float16)"}
    del graph.output[len(declared) :]
    return names


def rounded_session(path):
    """Its inputs and outputs are float32, whatever the export declares."""
    model = onnx.load(path)
    graph, rounded = model.graph, half_tensors(model)
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in (*graph.initializer, *(attribute.t for attribute in attributes if attribute.HasField("t"))):
        if tensor.data_type == HALF:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name))
    for attribute in attributes:
        if attribute.name in ("to", "dtype") and attribute.i == HALF:
            attribute.i = FLOAT
    for value in (*graph.input, *graph.output):
        if value.type.tensor_type.elem_type == HALF:
            value.type.tensor_type.elem_type = FLOAT

    nodes = []
    for source in graph.node:
        nodes.append(node := onnx.NodeProto.FromString(source.SerializeToString()))
        for slot, name in enumerate(source.output):
            if name in rounded:
                node.output[slot] = f"{name}@wide"
                nodes.append(helper.make_node("Cast", [f"{name}@wide"], [f"{name}@half"], to=HALF))
                nodes.append(helper.make_node("Cast", [f"{name}@half"], [name], to=FLOAT))
    del graph.node[:], graph.value_info[:]
    graph.node.extend(nodes)
    return plain_session(model)
