"""What the converter scripts share.

An exported script is one file: Halfscope replaces the line of its template that imports this module by all that follows
the marker below.
"""

from __future__ import annotations

# Shared part.
import argparse
import functools
import heapq
import itertools
import sys
import tempfile
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_core

FLOAT, HALF = int(onnx.TensorProto.FLOAT), int(onnx.TensorProto.FLOAT16)
UNKNOWN, CONTAINER = 0, -1
LARGEST_HALF = 65504.0
LARGEST_SINGLE_FILE = 2**30
SMALLEST_EXTERNAL_TENSOR = 1024

# Only their first input may be half: rounding changes Resize's sizes, and the norms' kernels want float32.
OPS_WITH_FLOAT32_PARAMETERS = ("Resize", "Upsample", "GroupNorm", "SkipGroupNorm")
OPS_THAT_TAKE_ANY_TYPE = ("Cast", "Shape", "Size")


class ConversionError(Exception):
    """The model cannot be converted this way. Nothing was written."""


class Settings(NamedTuple):
    keep_io_types: bool | Sequence[str]
    nodes: Sequence[str]
    outputs: Sequence[str]
    ops: Sequence[str]


class _Slot(NamedTuple):
    """An input or output in a schema."""

    variable: str
    types: frozenset[str]


def _bodies(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for body in _bodies(node):
            yield from _graphs(body)


def _nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    return [node for inner in _graphs(graph) for node in inner.node]


def _tensors(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.TensorProto]:
    for node in nodes:
        for attribute in node.attribute:
            yield from [attribute.t] if attribute.HasField("t") else attribute.tensors
        for body in _bodies(node):
            yield from itertools.chain(body.initializer, _tensors(body.node))


def _all_tensors(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    nodes = itertools.chain(model.graph.node, *(function.node for function in model.functions))
    return [*model.graph.initializer, *_tensors(nodes)]


def _defined(graph: onnx.GraphProto) -> list[str]:
    names = [value.name for value in graph.input] + [tensor.name for tensor in graph.initializer]
    return [name for name in dict.fromkeys(names + [name for node in graph.node for name in node.output]) if name]


def _set_nodes(graph: onnx.GraphProto, nodes: Iterable[onnx.NodeProto]) -> None:
    nodes = list(nodes)
    del graph.node[:]
    graph.node.extend(nodes)


class _Names:
    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)

    def fresh(self, wish: str) -> str:
        wishes = itertools.chain([wish], (f"{wish}_{number}" for number in itertools.count(len(self.taken))))
        name = next(name for name in wishes if name not in self.taken)
        self.taken.add(name)
        return name


def _sort(graph: onnx.GraphProto) -> set[str]:
    """Puts each node after those that it reads, and returns the names read from outer graphs."""
    reads = [set(node.input).union(*map(_sort, _bodies(node))) for node in graph.node]
    producers = {name: index for index, node in enumerate(graph.node) for name in node.output if name}
    awaited = [{producers[name] for name in names if name in producers} for names in reads]
    readers: list[list[int]] = [[] for _ in reads]
    for index, sources in enumerate(awaited):
        for source in sources:
            readers[source].append(index)
    ready, order = [index for index, sources in enumerate(awaited) if not sources], []
    while ready:
        order.append(heapq.heappop(ready))
        for reader in readers[order[-1]]:
            awaited[reader].remove(order[-1])
            if not awaited[reader]:
                heapq.heappush(ready, reader)
    if len(order) < len(reads):
        raise ConversionError(f"the graph {graph.name!r} has a cycle")
    if order != sorted(order):
        _set_nodes(graph, (graph.node[index] for index in order))
    return {output.name for output in graph.output}.union(*reads).difference(_defined(graph))


def _name_blocked_nodes(model: onnx.ModelProto, settings: Settings, node_names: _Names) -> set[str]:
    """The converter knows nodes only by name, so each gets one of its own."""
    names, outputs, ops = set(settings.nodes), set(settings.outputs), set(settings.ops)
    if missing := names - node_names.taken:
        print(f"warning: the model lacks {len(missing)} blocked nodes, such as {min(missing)!r}", file=sys.stderr)
    blocked, seen = set(), set()
    for node in _nodes(model.graph):
        is_blocked = node.name in names or node.op_type in ops or not outputs.isdisjoint(node.output)
        if not node.name or node.name in seen:
            node.name = node_names.fresh(node.name or node.op_type)
        seen.add(node.name)
        if is_blocked:
            blocked.add(node.name)
    return blocked


def _separate_names(graph: onnx.GraphProto, outer: dict[str, str], seen: set[str], names: _Names) -> None:
    """Sibling bodies may reuse a tensor's name, which the converter cannot tell apart."""
    renamed = {**outer, **{name: names.fresh(name) for name in _defined(graph) if name in seen}}
    seen.update(_defined(graph))
    for value in (*graph.input, *graph.output, *graph.value_info):
        value.name = renamed.get(value.name, value.name)
    for tensor in graph.initializer:
        tensor.name = renamed.get(tensor.name, tensor.name)
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.output[:] = [renamed.get(name, name) for name in node.output]
        for body in _bodies(node):
            _separate_names(body, renamed, seen, names)


def _spell_out_constants(graph: onnx.GraphProto) -> None:
    """Float32 Constants become weights, so that one rule keeps them exact for blocked readers."""
    others = []
    for node in graph.node:
        for body in _bodies(node):
            _spell_out_constants(body)
        if node.op_type == "ConstantOfShape" and not node.attribute:
            node.attribute.append(onnx.helper.make_attribute("value", onnx.numpy_helper.from_array(np.zeros(1, "f"))))
        value = node.attribute[0] if node.op_type == "Constant" and node.domain in ("", "ai.onnx") else None
        if value and value.name.startswith("value_float"):
            array = np.array(onnx.helper.get_attribute_value(value), np.float32)
            graph.initializer.append(onnx.numpy_helper.from_array(array, node.output[0]))
        elif value and value.t.data_type == FLOAT:
            graph.initializer.append(value.t)
            graph.initializer[-1].name = node.output[0]
        else:
            others.append(node)
    _set_nodes(graph, others)


class _Schemas:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.versions = {entry.domain.replace("ai.onnx", "", 1): entry.version for entry in model.opset_import}
        self.functions = {(function.domain, function.name) for function in model.functions}
        of_runtime = sorted(getattr(runtime_core, "get_all_operator_schema", list)(), key=lambda s: s.since_version)
        self.of_runtime = {(schema.domain, schema.name): schema for schema in of_runtime}
        self._slots = functools.cache(self._look_up)

    def is_inferred(self, node: onnx.NodeProto) -> bool:
        return (node.domain, node.op_type) in self.functions or onnx.defs.has(node.op_type, node.domain)

    def slots(self, node: onnx.NodeProto) -> tuple[list[_Slot], list[_Slot]] | None:
        """One for each of the node's inputs and outputs. A call has none: the converter cannot enter functions."""
        formal = self._slots(node.domain, node.op_type)
        if not formal:
            return None
        # The last slot may be variadic.
        inputs, outputs = ((slots + slots[-1:] * len(names))[: len(names)] for slots, names in zip(formal, _ends(node)))
        return (inputs, outputs) if (len(inputs), len(outputs)) == (len(node.input), len(node.output)) else None

    def _look_up(self, domain: str, op: str) -> list[list[_Slot]]:
        if (domain, op) in self.functions:
            return []
        try:
            schema = onnx.defs.get_schema(op, self.versions.get(domain.replace("ai.onnx", "", 1), 1), domain)
        except onnx.defs.SchemaError:
            other = self.of_runtime.get((domain, op))
            sides = (other.inputs, other.outputs) if other else ()
            return [[_Slot(slot.typeStr, frozenset(slot.types)) for slot in side] for side in sides]
        return [[_Slot(s.type_str, frozenset(s.types)) for s in side] for side in (schema.inputs, schema.outputs)]


def _ends(node: onnx.NodeProto) -> tuple[Sequence[str], Sequence[str]]:
    return node.input, node.output


def _type_of(value: onnx.ValueInfoProto) -> int:
    return value.type.tensor_type.elem_type if value.type.WhichOneof("value") in ("tensor_type", None) else CONTAINER


def _stand_ins(node: onnx.NodeProto, schemas: _Schemas, declared: dict[str, int]) -> Iterator[onnx.NodeProto]:
    """Standard nodes that make the same types as an operator that onnx does not know."""
    inputs, outputs = schemas.slots(node) or ([], [])
    sources = {slot.variable: name for slot, name in zip(inputs, node.input) if name}
    for name, slot in itertools.zip_longest(node.output, outputs):
        element = declared.get(name, UNKNOWN)
        if slot and len(slot.types) == 1:
            element = dict(onnx.TensorProto.DataType.items()).get(min(slot.types)[len("tensor(") : -1].upper(), element)
        if name and slot and slot.variable in sources:
            yield onnx.helper.make_node("Identity", [sources[slot.variable]], [name])
        elif name and element > 0:
            yield onnx.helper.make_node("Cast", [""], [name], to=element)


def _infer_types(model: onnx.ModelProto, schemas: _Schemas) -> dict[str, int]:
    """Works on a copy with no weights or shapes: inference stops at 2 GB, and declarations may be stale."""
    outline = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import, functions=model.functions)
    outline.graph.node.extend(model.graph.node)
    outline.graph.input.extend(model.graph.input)
    weights = {tensor.name: tensor.data_type for graph in _graphs(model.graph) for tensor in graph.initializer}
    inputs = {value.name for value in model.graph.input}
    typed = onnx.helper.make_tensor_value_info
    outline.graph.input.extend(
        typed(t.name, t.data_type, None) for t in model.graph.initializer if t.name not in inputs
    )
    declared = {v.name: _type_of(v) for graph in _graphs(model.graph) for v in (*graph.value_info, *graph.output)}

    for graph in reversed(list(_graphs(outline.graph))):
        del graph.value_info[:]
        for value in (*graph.input, *graph.output):
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
        groups = [[node] if schemas.is_inferred(node) else _stand_ins(node, schemas, declared) for node in graph.node]
        _set_nodes(graph, itertools.chain(*groups))
    inferred = onnx.shape_inference.infer_shapes(outline).graph
    found = (value for graph in _graphs(inferred) for value in (*graph.input, *graph.value_info, *graph.output))
    return {**declared, **{value.name: _type_of(value) for value in found if _type_of(value)}, **weights}


class _Plan:
    """Which type each node reads and makes, decided before the converter touches the model."""

    def __init__(self, model: onnx.ModelProto, settings: Settings) -> None:
        graph = model.graph
        self.node_names = _Names(node.name for node in _nodes(graph))
        self.names = _Names(name for inner in _graphs(graph) for name in _defined(inner))
        self.blocked = _name_blocked_nodes(model, settings, self.node_names)
        _sort(graph)
        _separate_names(graph, {}, set(), self.names)
        _spell_out_constants(graph)
        self.schemas = _Schemas(model)
        self.types = _infer_types(model, self.schemas)

        self.averaged = {node.input[0] for node in _nodes(graph) if node.op_type == "ReduceMean" and node.input}
        self.reads: dict[str, list[tuple[str, int]]] = {}
        self.makes: dict[str, list[tuple[str, int]]] = {}
        for node in _nodes(graph):
            self._decide(node)
        keep = settings.keep_io_types
        ends = [value.name for value in (*graph.input, *graph.output)]
        if not isinstance(keep, bool) and (strangers := set(keep) - set(ends)):
            raise ConversionError(f"keep_io_types names {min(strangers)!r}, which is no input or output of the model")
        self.interface = {n: self.type(n, not (keep if isinstance(keep, bool) else n in keep)) for n in ends}

        wanted = [*self.interface.items(), *itertools.chain(*self.reads.values())]
        for owner in _nodes(graph):
            if owner.name in self.blocked:
                wanted += [(output.name, FLOAT) for body in _bodies(owner) for output in body.output]
        self.read_exactly = {name for name, element in wanted if element == FLOAT}

    def type(self, name: str, is_half: bool) -> int:
        element = self.types.get(name, UNKNOWN)
        return HALF if element == FLOAT and is_half else element

    def _decide(self, node: onnx.NodeProto) -> None:
        slots = self.schemas.slots(node)
        if not slots or not self._can_be_half(node, *slots):
            self.blocked.add(node.name)
        if not slots or node.name in self.blocked:
            self.reads[node.name], self.makes[node.name] = (
                [(name, self.type(name, False)) for name in names] for names in _ends(node)
            )
            return
        self.reads[node.name], self.makes[node.name] = (
            [(name, self.type(name, "tensor(float16)" in slot.types)) for name, slot in zip(names, side)]
            for names, side in zip(_ends(node), slots)
        )
        if node.op_type in OPS_WITH_FLOAT32_PARAMETERS or self._is_square_of_norm(node):
            for index, slot in enumerate(slots[0]):
                if slot.variable != slots[0][0].variable:
                    self.reads[node.name][index] = (node.input[index], self.type(node.input[index], False))
        if node.op_type in OPS_THAT_TAKE_ANY_TYPE:
            self.reads[node.name] = [(name, UNKNOWN) for name in node.input]
        for attribute in _type_attributes(node):
            if attribute.i == FLOAT and any(element == HALF for _, element in self.makes[node.name]):
                attribute.i = HALF

    def _is_square_of_norm(self, node: onnx.NodeProto) -> bool:
        """With a half exponent, the runtime's CPU optimizer breaks the norm and then fails to load the model."""
        return node.op_type == "Pow" and not self.averaged.isdisjoint(node.output)

    def _can_be_half(self, node: onnx.NodeProto, inputs: list[_Slot], outputs: list[_Slot]) -> bool:
        if self._is_square_of_norm(node) and len({slot.variable for slot in inputs}) == 1:
            return False  # Before opset 12, the exponent has the type of the base.
        # Cast takes no sequence, and what has no known type must stay as it is.
        if any(self.type(name, False) in (UNKNOWN, CONTAINER) for name in (*node.input, *node.output) if name):
            return False
        if any(_bodies(node)):
            return all(self.type(v.name, False) > 0 for body in _bodies(node) for v in (*body.input, *body.output))
        # Each output that turns half needs a cause: an input of its type, or an attribute.
        causes = {slot.variable for slot, name in zip(inputs, node.input) if name}
        has_attribute = node.op_type == "ConstantOfShape" or any(a.i == FLOAT for a in _type_attributes(node))
        floats = [slot for slot, name in zip(outputs, node.output) if self.type(name, False) == FLOAT]
        halves = [slot for slot in floats if "tensor(float16)" in slot.types]
        return (bool(halves) or not floats) and (has_attribute or all(slot.variable in causes for slot in halves))


def _type_attributes(node: onnx.NodeProto) -> list[onnx.AttributeProto]:
    return [attribute for attribute in node.attribute if attribute.name in ("to", "dtype", "output_dtype")]


class _Repair:
    """Replaces the converter's Casts: it repeats them, misplaces them, and rounds between blocked nodes."""

    def __init__(self, model: onnx.ModelProto, plan: _Plan, folder: _WeightFolder) -> None:
        self.plan, self.folder, self.main = plan, folder, model.graph
        weights = [tensor for graph in _graphs(model.graph) for tensor in graph.initializer]
        self.originals = {t.name: _copy(t) for t in weights if t.data_type == FLOAT and t.name in plan.read_exactly}
        self.declared = {v.name: v.SerializeToString() for graph in _graphs(model.graph) for v in graph.value_info}
        self.public = {value.name: plan.interface[value.name] for value in model.graph.output}
        self.ends = [
            (v, v.SerializeToString()) for graph in _graphs(model.graph) for v in (*graph.input, *graph.output)
        ]
        self.node_counts = [(graph, len(graph.node)) for graph in _graphs(model.graph)]
        for graph in _graphs(model.graph):
            del graph.value_info[:]  # The converter's time grows with these times the blocked nodes.

    def run(self) -> None:
        for graph, count in self.node_counts:
            del graph.node[count:]
            del graph.value_info[:]
        for value, original in self.ends:
            value.ParseFromString(original)
        self._wire(self.main, ChainMap(), None)
        used = {name for node in _nodes(self.main) for name in node.input}
        for graph in _graphs(self.main):
            used.update(value.name for value in (*graph.input, *graph.output))
            for index in reversed(range(len(graph.initializer))):
                if graph.initializer[index].name not in used:
                    del graph.initializer[index]

    def _name_for(self, name: str, element: int) -> str:
        """An output of the model keeps its name for the type that it is declared with."""
        return name if self.public.get(name, element) == element else self._new_name(name, element)

    def _new_name(self, name: str, element: int) -> str:
        return self.plan.names.fresh(f"{name}_{'fp16' if element == HALF else 'fp32'}")

    def _wire(self, graph: onnx.GraphProto, forms: ChainMap[str, dict[int, str]], is_half_body: bool | None) -> None:
        """`forms` has the name of each tensor in each type that it exists in so far."""
        plan, nodes = self.plan, []

        def add_node(op: str, source: str, target: str, element: int) -> str:
            name = plan.node_names.fresh(f"{target}_{op.lower()}")
            nodes.append(onnx.helper.make_node(op, [source], [target], name, to=element if op == "Cast" else None))
            return target

        def provide(name: str, element: int, target: str = "") -> str:
            known = forms.get(name, {UNKNOWN: name})
            first = next(iter(known.values()))
            if element in (FLOAT, HALF) and element not in known:
                known = forms[name] = {**known, element: target or self._new_name(name, element)}
                add_node("Cast", first, known[element], element)
            return known.get(element, first)

        for value in graph.input:
            element = plan.interface[value.name] if is_half_body is None else plan.type(value.name, is_half_body)
            forms[value.name] = {_declare(value, element): value.name}
        self._restore_weights(graph, forms)

        for node in graph.node:
            node.input[:] = [name and provide(name, element) for name, element in plan.reads[node.name]]
            for body in _bodies(node):
                self._wire(body, forms.new_child(), node.name not in plan.blocked)
            if node.op_type == "Cast" and node.name not in plan.blocked:
                (source, _), (name, element) = *plan.reads[node.name], *plan.makes[node.name]
                if element == HALF and HALF in forms.get(source, ()) and name not in self.public:
                    forms[name] = {HALF: forms[source][HALF]}
                    continue
            node.output[:] = [name and self._name_for(name, element) for name, element in plan.makes[node.name]]
            nodes.append(node)
            for (name, element), made in zip(plan.makes[node.name], node.output):
                forms[name] = {element: made}
                if name in self.public:
                    provide(name, self.public[name], name)
                if name in self.declared and not plan.schemas.is_inferred(node) and made not in self.public:
                    value = graph.value_info.add()
                    value.ParseFromString(self.declared[name])
                    value.name = made
                    _declare(value, element)

        made_here = {name for node in nodes for name in node.output}
        for value in graph.output:
            element = plan.interface[value.name] if is_half_body is None else plan.type(value.name, is_half_body)
            count = len(nodes)
            name = provide(value.name, _declare(value, element), value.name if is_half_body is None else "")
            if is_half_body is not None:  # A body must make each of its outputs itself, and once.
                if name not in made_here and len(nodes) == count:
                    name = add_node("Identity", name, plan.names.fresh(name), element)
                made_here.discard(name)
                value.name = name
        _set_nodes(graph, nodes)

    def _restore_weights(self, graph: onnx.GraphProto, forms: ChainMap[str, dict[int, str]]) -> None:
        """The converter narrows and clamps weights that blocked nodes read too."""
        inputs = {value.name for value in graph.input}
        for tensor in list(graph.initializer):
            name, original = tensor.name, self.originals.get(tensor.name)
            if name in inputs:
                if original and FLOAT in forms[name] and tensor.data_type != FLOAT:
                    tensor.CopyFrom(self.folder.load(original))
                elif HALF in forms[name] and tensor.data_type == FLOAT:
                    tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("e"), name))
                continue
            tensor.name = self._name_for(name, tensor.data_type)
            forms[name] = {tensor.data_type: tensor.name}
            if original and tensor.data_type != FLOAT:
                original.name = name if self.public.get(name) == FLOAT else self._new_name(name, FLOAT)
                graph.initializer.append(self.folder.load(original))
                forms[name] = {FLOAT: original.name, **forms[name]}


def _copy(tensor: onnx.TensorProto) -> onnx.TensorProto:
    copy = onnx.TensorProto()
    copy.CopyFrom(tensor)
    return copy


def _declare(value: onnx.ValueInfoProto, element: int) -> int:
    if _type_of(value) == FLOAT and element == HALF:
        value.type.tensor_type.elem_type = HALF
    return element


class _WeightFolder:
    """Reads external data. onnx's own reader refuses the links that the Hugging Face cache is made of."""

    def __init__(self, source: Path) -> None:
        self.folder = source.parent.resolve()
        repositories = [parent.parent for parent in self.folder.parents if parent.name == "snapshots"]
        self.allowed = {self.folder, *((repository / "blobs").resolve() for repository in repositories)}

    def load(self, tensor: onnx.TensorProto) -> onnx.TensorProto:
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            return tensor
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = Path(entries.get("location", ""))
        path = (self.folder / location).resolve()
        if location.is_absolute() or ".." in location.parts or self.allowed.isdisjoint(path.parents):
            raise ConversionError(f"the data of {tensor.name!r} is outside the model's folder: {location}")
        bounds = entries.get("offset", "0"), entries.get("length", "0")
        if not all(map(str.isdecimal, bounds)) or sum(map(int, bounds)) > path.stat().st_size:
            raise ConversionError(f"the data of {tensor.name!r} is not within {location}")
        with path.open("rb") as file:
            file.seek(int(bounds[0]))
            tensor.raw_data = file.read(int(entries.get("length", -1)))
        tensor.ClearField("data_location")
        del tensor.external_data[:]
        return tensor


def _warn_of_clamping(model: onnx.ModelProto, plan: _Plan) -> None:
    read_as_half = {name for reads in plan.reads.values() for name, element in reads if element == HALF}
    for graph in _graphs(model.graph):
        for tensor in graph.initializer:
            if tensor.data_type == FLOAT and tensor.name in read_as_half:
                sizes = np.abs(onnx.numpy_helper.to_array(tensor))
                if (peak := sizes.max(initial=0, where=np.isfinite(sizes))) > LARGEST_HALF:
                    print(f"warning: {tensor.name!r} reaches {peak:.3g}, which float16 cannot hold", file=sys.stderr)


def _save(model: onnx.ModelProto, path: Path, data: Path) -> None:
    sizes = [(tensor, len(tensor.raw_data)) for tensor in _all_tensors(model)]
    if sum(size for _, size in sizes) > LARGEST_SINGLE_FILE:
        with data.open("wb") as file:
            for tensor, size in sizes:
                if size >= SMALLEST_EXTERNAL_TENSOR:
                    file.write(bytes(-file.tell() % 64))  # Aligned weights can be mapped into memory.
                    onnx.external_data_helper.set_external_data(tensor, data.name, file.tell(), size)
                    file.write(tensor.raw_data)
                    tensor.ClearField("raw_data")
    path.write_bytes(model.SerializeToString())


def _runtime_complaint(path: Path) -> str:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.add_session_config_entry("session.disable_prepacking", "1")
    try:
        onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except runtime_core.NotImplemented:
        return ""  # The model is sound, and another provider may have the kernel.
    except Exception as error:  # The runtime's errors have no common base.
        return str(error)
    return ""


def _checker_complaint(path: Path) -> str:
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error)
    return ""


def _check(source: Path, result: Path, complaint_about: Callable[[Path], str]) -> None:
    def gist(path: Path) -> str:
        return complaint_about(path).replace(str(path), "the model").partition("\n")[0]

    if complaint := gist(result):
        # A custom operator, or a model newer than the runtime, is no fault of the conversion.
        if complaint != gist(source):
            raise ConversionError(f"the result is not a valid model; try 'halfscope-cli convert'.\n{complaint}")
        print(f"warning: the result is not fully checked, since the source fails alike: {complaint}", file=sys.stderr)


def _convert(
    source: Path, settings: Settings, converter: Callable[[onnx.ModelProto, list[str]], None]
) -> onnx.ModelProto:
    model = onnx.ModelProto()
    model.ParseFromString(source.read_bytes())
    if not model.graph.output:
        raise ConversionError(f"{source} is not an ONNX model")
    if model.ir_version < 4:  # Until then every weight had to be listed as an input.
        weights = {tensor.name for tensor in model.graph.initializer}
        for index in reversed(range(len(model.graph.input))):
            if model.graph.input[index].name in weights:
                del model.graph.input[index]
        model.ir_version = 4
    folder = _WeightFolder(source)
    plan = _Plan(model, settings)
    repair = _Repair(model, plan, folder)
    for tensor in _all_tensors(model):
        folder.load(tensor)
    _warn_of_clamping(model, plan)
    # The converter would not enter the bodies of a blocked node.
    converter(
        model, [node.name for node in _nodes(model.graph) if node.name in plan.blocked and not any(_bodies(node))]
    )
    repair.run()
    return model


def convert_with(
    converter: Callable[[onnx.ModelProto, list[str]], None], settings: Settings, source: Path, target: Path
) -> None:
    """Run `converter`, which narrows a model in place except for the named nodes; then repair, check and save."""
    data = target.with_name(target.name + ".data")
    for path in (target, data):
        if path.exists() or path.is_symlink():
            raise FileExistsError(f"{path} exists; remove it, or choose another name with --output")
    with tempfile.TemporaryDirectory(prefix=".converting-", dir=target.parent) as folder:
        staged, staged_data = Path(folder, target.name), Path(folder, data.name)
        try:
            model = _convert(source, settings, converter)
            _save(model, staged, staged_data)
        except (OSError, ConversionError):
            raise
        except Exception as error:  # The converter checks little, and fails in many ways.
            raise ConversionError(f"{source} cannot be converted; try 'halfscope-cli convert'.\n{error!r}") from error
        # The runtime adds operators to the standard domain, which onnx's checker refuses.
        is_foreign = any(not node.domain and not onnx.defs.has(node.op_type) for node in _nodes(model.graph))
        del model
        _check(source, staged, _runtime_complaint)
        if not is_foreign:
            _check(source, staged, _checker_complaint)
        if staged_data.exists():
            staged_data.rename(data)
        staged.rename(target)


def run_command(convert: Callable[[Path, Path], None], default_source: str, description: str | None) -> None:
    """Call `convert` with the paths on the command line."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--input", type=Path, default=Path(default_source))
    parser.add_argument("--output", type=Path, help="default: NAME_fp16.onnx in the working directory")
    arguments = parser.parse_args()
    target = arguments.output or Path(f"{arguments.input.stem}_fp16.onnx")
    try:
        convert(arguments.input, target)
    except (OSError, ConversionError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {target}")
