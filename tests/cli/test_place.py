"""Predicted placement, against what ONNX Runtime 1.26's CUDA provider was recorded to do."""

import json

import pytest

import skeletons
from harness import cli_json, parse


def on_cpu(report):
    return {node["name"] for node in report["nodes"] if node["device"] == "cpu"}


@pytest.mark.parametrize("name", ["sdxl_unet", "tiny_unet", "tiny_bert"])
def test_the_prediction_equals_the_record(name):
    recorded = json.loads((skeletons.FOLDER / f"{name}.placement.json").read_text())
    report = cli_json("place", skeletons.FOLDER / f"{name}.onnx")
    assert on_cpu(report) == set(recorded["cpu"])
    assert sum(node["device"] == "cuda" for node in report["nodes"]) == recorded["cuda_nodes"]
    assert sorted(report["copies"], key=str) == sorted(recorded["copies"], key=str)


@pytest.mark.parametrize("name", ["tiny_unet", "tiny_bert"])
def test_a_plan_is_placed_like_the_file_that_it_exports(workspace, tmp_path, name):
    space = workspace(skeletons.load(name, tmp_path))
    space.convert("--block-regex=Sqrt|Softmax", loads=False)
    planned, exported = cli_json("place", space.source, "--block-regex=Sqrt|Softmax"), cli_json("place", space.target)
    assert on_cpu(planned) == on_cpu(exported) & {node["name"] for node in planned["nodes"]}
    assert len(planned["copies"]) == len(exported["copies"])


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("t = Acos(a)", "no CUDA kernel for Acos-7"),
        ("i = ArgMax<select_last_index=1>(a)\n t = Cast<to=1>(i)", "does not support select_last_index"),
    ],
)
def test_a_fallback_has_its_reason_and_its_copies(workspace, node, reason):
    text = f"g (float[4] x) => (float[n] y) {{ a = Abs(x)\n [slow] {node}\n y = Neg(t) }}"
    report = cli_json("place", workspace(parse(text)).source)
    assert on_cpu(report) == {"slow"}
    assert reason in report["nodes"][1]["reason"]
    assert [copy["to"] for copy in report["copies"]] == ["cpu", "cuda"]
