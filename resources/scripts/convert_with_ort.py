"""Convert an ONNX model to float16 with ONNX Runtime's converter and a block list from Halfscope.

usage: python THIS_FILE [--input MODEL] [--output NEW_FILE]

Needs onnx and onnxruntime, and more memory than the model takes on disk.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnxruntime.transformers import float16

# Settings.
source_path = "model.onnx"
keep_io_types = True
node_block_list: list[str] = []
output_block_list: list[str] = []
op_block_list: list[str] = []
# End of settings.

LARGEST_SINGLE_FILE = 2**30


def _bodies(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for body in _bodies(node):
            yield from _graphs(body)


def _nodes(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return [node for graph in _graphs(model.graph) for node in graph.node]


def _name_blocked_nodes(model: onnx.ModelProto, ops: set[str]) -> set[str]:
    """The converter knows nodes only by name, so each gets one of its own."""
    names, outputs = set(node_block_list), set(output_block_list)
    blocked, seen = set(), set()
    for index, node in enumerate(_nodes(model)):
        is_blocked = node.name in names or node.op_type in ops or not outputs.isdisjoint(node.output)
        if not node.name or node.name in seen:
            node.name = f"{node.name or node.op_type}_node{index}"
        seen.add(node.name)
        if is_blocked:
            blocked.add(node.name)
    return blocked


def _copy_constants(model: onnx.ModelProto, blocked: set[str]) -> None:
    """The converter narrows and clamps a constant that a blocked node reads, unless the node has it to itself."""
    for graph in _graphs(model.graph):
        inputs = {value.name for value in graph.input}
        constants = {tensor.name: tensor for tensor in graph.initializer if tensor.name not in inputs}
        for node in graph.node:
            if node.op_type == "Constant" and node.attribute[0].name.startswith("value_float"):
                value = onnx.helper.get_attribute_value(node.attribute.pop())
                dims, values = ([len(value)], value) if isinstance(value, list) else ([], [value])
                tensor = onnx.helper.make_tensor("", onnx.TensorProto.FLOAT, dims, values)
                node.attribute.append(onnx.helper.make_attribute("value", tensor))
            if node.op_type == "Constant" and node.attribute[0].HasField("t"):
                constants[node.output[0]] = node.attribute[0].t
        copies: dict[str, onnx.TensorProto] = {}
        for node in (node for inner in _graphs(graph) for node in inner.node):
            for slot, name in enumerate(node.input):
                is_scales = node.op_type == "Resize" and slot == min(2, len(node.input) - 1)
                is_float32 = name in constants and constants[name].data_type == onnx.TensorProto.FLOAT
                if is_float32 and (is_scales or node.name in blocked):
                    if name not in copies:
                        copies[name] = graph.initializer.add()
                        copies[name].CopyFrom(constants[name])
                        copies[name].name = f"{name}_kept_fp32"
                    node.input[slot] = copies[name].name


def _arrange(graph: onnx.GraphProto, casts: dict[str, onnx.NodeProto], defined: set[str]) -> None:
    """Puts each of the converter's Casts, once, where it is first needed."""
    ordered: list[onnx.NodeProto] = []

    def provide(name: str) -> None:
        if name in casts and name not in defined:
            provide(casts[name].input[0])
            defined.add(name)
            ordered.append(casts[name])

    for node in graph.node:
        for name in node.input:
            provide(name)
        for body in _bodies(node):
            _arrange(body, casts, set(defined))
        ordered.append(node)
    for output in graph.output:
        provide(output.name)
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in ordered]
    del graph.node[:]
    graph.node.extend(copies)


def _repair(model: onnx.ModelProto, original_nodes: int) -> None:
    """The converter repeats Casts, appends them all to the main graph, and rounds between blocked nodes."""
    casts = {}
    while len(model.graph.node) > original_nodes:
        cast = model.graph.node.pop()
        casts[cast.output[0]] = cast
    narrowed_from = {name: c.input[0] for name, c in casts.items() if c.attribute[0].i == onnx.TensorProto.FLOAT16}
    outputs = {output.name for output in model.graph.output}
    shortcuts = {}
    for name, cast in casts.items():
        if cast.input[0] in narrowed_from and name in outputs:
            cast.input[0] = narrowed_from[cast.input[0]]
        elif cast.input[0] in narrowed_from:
            shortcuts[name] = narrowed_from[cast.input[0]]
    for node in _nodes(model):
        node.input[:] = [shortcuts.get(name, name) for name in node.input]
    _arrange(model.graph, casts, set())


def _drop_unused(model: onnx.ModelProto) -> None:
    used = {name for node in _nodes(model) for name in node.input}
    for graph in _graphs(model.graph):
        used.update(value.name for value in (*graph.input, *graph.output))
        del graph.value_info[:]
        for index in reversed(range(len(graph.initializer))):
            if graph.initializer[index].name not in used:
                del graph.initializer[index]


def convert(source: Path, target: Path) -> None:
    """Write the float16 form of the model at `source` to `target`, which must not exist, and check it."""
    data = target.with_name(target.name + ".data")
    for path in (target, data):
        if path.exists() or path.is_symlink():
            raise FileExistsError(f"{path} exists; remove it, or choose another name with --output")
    # Inference comes before the weights are loaded, since it cannot take a model past 2 GB.
    model = onnx.shape_inference.infer_shapes(onnx.load(source, load_external_data=False))
    onnx.load_external_data_for_model(model, str(source.parent))

    # The converter cannot enter functions, so their calls stay float32.
    ops = {*float16.DEFAULT_OP_BLOCK_LIST, *op_block_list, *(function.name for function in model.functions)}
    blocked = _name_blocked_nodes(model, ops)
    _copy_constants(model, blocked)
    original_nodes = len(model.graph.node)
    model = float16.convert_float_to_float16(
        model,
        keep_io_types=keep_io_types,
        disable_shape_infer=True,
        op_block_list=sorted(ops),
        node_block_list=sorted(blocked),
    )
    _repair(model, original_nodes)
    _drop_unused(model)

    size = sum(len(tensor.raw_data) for graph in _graphs(model.graph) for tensor in graph.initializer)
    onnx.save(model, target, save_as_external_data=size > LARGEST_SINGLE_FILE, location=data.name)
    onnx.checker.check_model(target, full_check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", type=Path, default=Path(source_path))
    parser.add_argument("--output", type=Path, help="default: NAME_fp16.onnx in the working directory")
    arguments = parser.parse_args()
    target = arguments.output or Path(f"{arguments.input.stem}_fp16.onnx")
    try:
        convert(arguments.input, target)
    except OSError as error:
        sys.exit(str(error))
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        sys.exit(f"ONNX Runtime's converter could not make a valid model; use 'halfscope-cli convert'.\n{error}")
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
