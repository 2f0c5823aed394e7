"""Run the command line of AutoCast, and keep in float32 also the nodes that it makes of a kept node.

AutoCast raises the opset and rewrites the graph before it matches names. That puts a Flatten before an old Softmax, and
one LayerNormalization in place of a spelled-out norm. Their names are new, so they are found by their tensors.
"""

# No apostrophes in this file: it stands between single quotes in a shell script.
from __future__ import annotations

import argparse
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from unittest import mock

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime otherwise reports to its makers as it is imported.

import onnx
from modelopt.onnx.autocast import __main__ as command
from modelopt.onnx.autocast import convert


def with_bodies(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    yield node
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from with_bodies(inner)


def reached(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def successors(source: onnx.GraphProto, kept_tensors: list[str], rewritten: onnx.GraphProto) -> set[str]:
    """The names of the rewritten nodes that do the work of the source nodes that made `kept_tensors`."""
    old_tensors = {tensor for node in source.node for tensor in node.output}
    makers = {tensor: node for node in rewritten.node for tensor in node.output if tensor}
    made_from: dict[str, list[str]] = defaultdict(list)
    for node in source.node:
        for tensor in filter(None, node.input):
            made_from[tensor] += node.output

    def onward_if_gone(tensor: str) -> list[str]:
        return [] if tensor in makers else made_from[tensor]

    def new_inputs(tensor: str) -> list[str]:
        return [name for name in makers[tensor].input if name in makers and name not in old_tensors]

    survivors = reached(kept_tensors, onward_if_gone) & makers.keys()
    return {makers[tensor].name for tensor in reached(survivors, new_inputs)}


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--output_to_exclude", action="append", default=[])  # For a node with no name of its own.
    own, words = parser.parse_known_args()
    options = command.get_parser().parse_args(words)
    source = onnx.load(options.onnx_path, load_external_data=False)
    patterns = [re.compile(pattern) for pattern in options.nodes_to_exclude]
    outputs = set(own.output_to_exclude)
    functions = {(function.domain, function.name) for function in source.functions}

    def is_kept(node: onnx.NodeProto) -> bool:
        return (
            node.op_type in options.op_types_to_exclude
            or (node.domain, node.op_type) in functions  # What is kept inside a call has no name here.
            or not outputs.isdisjoint(node.output)
            or any(pattern.match(node.name) for pattern in patterns)
        )

    # AutoCast chooses only for the nodes of the main graph, and a body follows its owner.
    kept_tensors = [
        tensor for node in source.graph.node if any(map(is_kept, with_bodies(node))) for tensor in node.output
    ]
    classifier = convert.NodeClassifier

    def classify(model: onnx.ModelProto, *arguments: Any, **keywords: Any) -> Any:
        names = successors(source.graph, kept_tensors, model.graph)
        keywords["nodes_to_exclude"] = [
            "(?:" + "|".join(map(re.escape, sorted(names))) + r")\Z",
            *options.nodes_to_exclude,
        ]
        return classifier(model, *arguments, **keywords)

    with mock.patch.object(convert, "NodeClassifier", classify):
        command.main(words)


if __name__ == "__main__":
    main()
