"""Logs and timings of runs on providers other than CUDA and the CPU."""

import json
from pathlib import Path

import pytest

from harness import cli, cli_error, cli_json, parse

DATA = Path(__file__).resolve().parents[1] / "data"
MODEL = DATA / "format-1/model.onnx"
LOG = (DATA / "fuzz/log/verbose").read_text()
TIMES = (DATA / "fuzz/log/profiling").read_text()
WEBGPU_MODEL = "g (float[4] x) => (float[4] y) { [first] a = Abs(x)\n [middle] b = Softsign(a)\n [last] y = Neg(b) }"


def whole_session(provider):
    return f"Node placements\n All nodes placed on [{provider}]. Number of nodes: 1\n"


@pytest.mark.parametrize("provider", ["TensorrtExecutionProvider", "DmlExecutionProvider", "CPUlikeExecutionProvider"])
@pytest.mark.parametrize(
    "content",
    [
        lambda provider: LOG.replace("CUDAExecutionProvider", provider),
        lambda provider: LOG.replace("CPUExecutionProvider", provider),
        whole_session,
        lambda provider: whole_session("CPUExecutionProvider") + whole_session(provider),
        lambda provider: TIMES.replace("CPUExecutionProvider", provider, 1),
    ],
    ids=["log", "log with CUDA too", "all nodes", "after another session", "profiling"],
)
def test_another_provider_is_refused_by_name(tmp_path, provider, content):
    (tmp_path / "run").write_text(content(provider))
    assert f"a run on {provider}" in cli_error("place", MODEL, "--measured", tmp_path / "run")


def test_another_models_session_on_another_provider_does_no_harm(tmp_path):
    (tmp_path / "run").write_text(whole_session("TensorrtExecutionProvider") + LOG)
    measured = cli_json("place", MODEL, "--measured", tmp_path / "run")["measured"]
    assert (measured["cuda_nodes"], measured["cpu_nodes"], measured["times_only"]) == (2, 1, False)


def test_a_webgpu_log_is_refused(tmp_path):
    (tmp_path / "run").write_text(LOG.replace("CUDA", "WebGpu"))
    assert "WebGpuExecutionProvider" in cli_error("place", MODEL, "--measured", tmp_path / "run")


def test_webgpu_timings_give_times_and_nothing_else(workspace):
    asking = ["place", workspace(parse(WEBGPU_MODEL)).source, "--measured", DATA / "webgpu-times.json"]
    report = cli_json(*asking)
    second_run = {event["name"]: event["dur"] for event in json.loads((DATA / "webgpu-times.json").read_text())}
    for node in report["nodes"]:
        assert node["measured_seconds"] == pytest.approx(second_run[f"{node['name']}_kernel_time"] * 1e-6)
        assert node["measured_device"] is None
    measured = report["measured"]
    assert (measured["times_only"], measured["webgpu_nodes"], measured["cuda_nodes"]) == (True, 2, 0)
    assert measured["differences"] == []
    assert "only its times were read" in cli(*asking).stdout


@pytest.mark.parametrize(
    ("provider", "is_fitted"), [("CUDAExecutionProvider", True), ("WebGpuExecutionProvider", False)]
)
def test_webgpu_timings_leave_the_rates_alone(workspace, tmp_path, provider, is_fitted):
    nodes = "".join(f"[n{index}] v{index + 1} = Neg(v{index})\n" for index in range(40))
    source = workspace(parse(f"g (float[64] v0) => (float[64] v40) {{ {nodes} }}")).source
    args = {"op_name": "Neg", "provider": provider}
    events = [{"cat": "Node", "name": f"n{index}_kernel_time", "dur": 900 + index, "args": args} for index in range(40)]
    (tmp_path / "times.json").write_text(json.dumps(events))
    report = cli_json("place", source, "--measured", tmp_path / "times.json")
    assert ("fits" in report["measured"]) == is_fitted
    assert (report["estimate"] != cli_json("place", source)["estimate"]) == is_fitted
