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
    # While it puts the channels last, the runtime moves some Transposes, and gives them new names.
    kept = [node for node in placed if node["op"] != "Transpose" or node["measured_device"]]
    differing = [(node["id"], node["reason"]) for node in kept if node["measured_device"] != node["device"]]
    assert not differing, differing
    assert report["measured"]["copies"] == len(report["copies"]), (report["measured"], len(report["copies"]))
    return report["measured"]
