"""Each export of a random graph must load, share its Casts, and lose no blocked bits."""

from collections import Counter

import pytest

from harness import bits, cli_json, nodes_of, run_plainly
from random_graphs import random_case

SEEDS = range(30)


def added_casts(graph, source_names, outer):
    """The tensor and the type of each added Cast. A tensor is a place and a name, since bodies reuse names."""
    made = [name for node in graph.node for name in node.output]
    places = outer | dict.fromkeys([*made, *(value.name for value in (*graph.input, *graph.initializer))], object())
    for node in graph.node:
        if node.op_type == "Cast" and node.name not in source_names:
            yield places[node.input[0]], node.input[0], node.attribute[0].i
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from added_casts(attribute.g, source_names, places)


@pytest.mark.parametrize("target", ["fp16", "bf16"])
@pytest.mark.parametrize("io", ["keep", "convert"])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_export_loads_and_shares_its_casts(workspace, seed, io, target):
    model, _, flags = random_case(seed)
    converted = workspace(model).convert(f"--io={io}", f"--to={target}", *flags, loads=target == "fp16")
    casts = Counter(added_casts(converted.graph, {node.name for node in nodes_of(model)}, {}))
    assert [cast for cast, count in casts.items() if count > 1] == []
    for before, after in ((model.graph.input, converted.graph.input), (model.graph.output, converted.graph.output)):
        assert [value.name for value in after] == [value.name for value in before]
        assert io == "convert" or after == before


@pytest.mark.parametrize("target", ["fp16", "bf16"])
@pytest.mark.parametrize("seed", SEEDS)
def test_blocking_every_node_changes_no_bit(workspace, seed, target):
    model, feed, _ = random_case(seed)
    space = workspace(model)
    space.convert("--block-regex=.", f"--to={target}")
    assert bits(run_plainly(space.target, feed)) == bits(run_plainly(space.source, feed))


@pytest.mark.parametrize("target", ["fp16", "bf16"])
@pytest.mark.parametrize("seed", SEEDS)
def test_any_export_can_be_verified(workspace, seed, target):
    model, feed, flags = random_case(seed)
    space = workspace(model)
    report = cli_json("verify", space.source, f"--to={target}", *flags, *space.inputs(feed), code=(0, 3))
    assert [output["name"] for output in report["outputs"]] == [output.name for output in model.graph.output]
