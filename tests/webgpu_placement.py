"""Compares the placement that is predicted for WebGPU with what the real plugin does."""

import software_vulkan
from harness import cli, cli_json


def assert_placed_like_the_plugin(model, folder, *conversion_flags):
    """Returns the measurement. With flags, the model is exported first."""
    if conversion_flags:
        cli("convert", model, "--target=webgpu", *conversion_flags, "-o", folder / "placed.onnx")
        model = folder / "placed.onnx"
    report = cli_json("place", model, "--target=webgpu", "--measure", env=software_vulkan.environment())
    placed = [node for node in report["nodes"] if node["device"] in ("cpu", "webgpu")]
    assert [(node["id"], node["reason"]) for node in placed if node["measured_device"] != node["device"]] == []
    assert report["measured"]["copies"] == len(report["copies"])
    return report["measured"]
