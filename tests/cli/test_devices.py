"""Which device and runtime a run takes, and what it does when they fail."""

import numpy as np
import onnx
import pytest

import cuda_stand_ins
import software_vulkan
from harness import BIN, cli_error, cli_json, normal, parse

NEGATION = "g (float[n] x) => (float[n] y) { y = Neg(x) }"


def profile(space, *flags, **options):
    return cli_json("profile", space.source, *flags, "-o", space.folder / "p", **options)


def test_auto_never_takes_a_software_adapter(workspace):
    report = profile(workspace(parse(NEGATION)), env=software_vulkan.environment())
    assert report["device"] == "cpu"
    assert "software adapter" in report["device_reason"]


def test_auto_profiles_on_a_card_but_judges_by_emulation(workspace, tmp_path):
    space, env = workspace(parse(NEGATION)), software_vulkan.as_a_card(tmp_path)
    assert profile(space, env=env)["device"] == "webgpu:0"
    report = cli_json("verify", space.source, "--to=fp16", env=env)
    assert (report["device"], report["emulated"]) == ("cpu", True)


def test_auto_passes_over_a_card_that_the_weights_do_not_fit(workspace, tmp_path):
    space = workspace(parse("g (float[1,512] x) => (float[1,512] y) { y = MatMul(x, w) }", w=normal(512, 512)))
    report = profile(space, env=software_vulkan.as_a_card(tmp_path, memory=500_000))
    assert report["device"] == "cpu"
    assert "the weights take 1.0 MB" in report["device_reason"]


def test_a_card_that_runs_out_of_memory_gives_way_and_leaves_no_zeros(workspace, tmp_path):
    space, env = workspace(parse(NEGATION)), software_vulkan.as_a_card(tmp_path, largest=20 << 20)
    inputs = space.inputs({"x": normal(8)}, {"x": np.full(8 << 20, 7, np.float32)})
    report = profile(space, *inputs, env=env)
    assert (report["device"], report["samples"]) == ("cpu", 2)
    assert "ran out of memory" in report["device_reason"]
    assert cli_json("ranges", space.source, "--profile", space.folder / "p")["tensors"]["y"]["min"] == -7
    assert "ran out of memory" in cli_error("time", space.source, *inputs, "--device=webgpu", env=env)


def test_auto_prefers_cuda_and_moves_on_when_its_self_check_fails(workspace, double, tmp_path):
    space = workspace(parse(NEGATION))
    double["env"] |= software_vulkan.as_a_card(tmp_path)
    assert profile(space, "--runtime", cuda_stand_ins.RUNTIME, **double)["device"] == "cuda:0"
    double["env"]["HALFSCOPE_DOUBLE_FAULT"] = "1"
    report = profile(space, "--runtime", cuda_stand_ins.RUNTIME, **double)
    assert report["device"] == "webgpu:0"
    assert "failed its self-check" in report["device_reason"]


def test_cuda_needs_no_range_module(workspace, double, tmp_path):
    (tmp_path / "libhalfscope_cuda.so").unlink()
    # The stand-ins compute nothing, but their copies are real.
    space = workspace(parse("g (float[3] x) => (float[3] y) { h = Identity(x) y = Identity(h) }"))
    report = profile(
        space, *space.inputs({"x": np.float32([-7, 2, 70000])}), "--runtime", cuda_stand_ins.RUNTIME, **double
    )
    assert report["device"] == "cuda:0"
    assert "copied to the CPU" in report["device_reason"]
    inner = cli_json("ranges", space.source, "--profile", space.folder / "p")["tensors"]["h"]
    assert (inner["min"], inner["max"]) == (-7, 70000)


@pytest.mark.parametrize(
    ("variable", "value", "python", "site"),
    [
        ("HOME", ".", "python3", ".local/lib/python3.12/site-packages"),
        ("PATH", "bin", "bin/python3", "lib/python3.12/site-packages"),
        ("PATH", "Python312", "Python312/python.exe", "Python312/Lib/site-packages"),
    ],
    ids=["pip install --user", "a Python on PATH", "one laid out as on Windows"],
)
def test_a_runtime_outside_any_environment_is_found(tmp_path, variable, value, python, site):
    (packages := tmp_path / site).mkdir(parents=True)
    (tmp_path / python).parent.mkdir(exist_ok=True)
    (tmp_path / python).touch()
    (packages / "onnxruntime").symlink_to(cuda_stand_ins.RUNTIME.parents[1])
    (found,) = cli_json("doctor", env={variable: tmp_path / value})["runtimes"]
    assert (found["has_cuda"], found["library"].startswith(str(packages))) == (True, True)


@pytest.mark.parametrize("given", [{}, {"ORT_DISABLE_TELEMETRY": "0"}])
@pytest.mark.parametrize("device", ["auto", "cpu", "webgpu"])
def test_telemetry_is_off_before_a_runtime_is_loaded(workspace, tmp_path, given, device):
    runtime = ["--runtime", BIN.parent / "tests" / "libruntime_double.so", "--device", device]
    env = given | {"HALFSCOPE_DOUBLE_LOG": tmp_path / "seen"}
    assert "is not ONNX Runtime" in cli_error("time", workspace(parse(NEGATION)).source, *runtime, env=env)
    assert (tmp_path / "seen").read_text() == "1"


@pytest.mark.parametrize(("ir_version", "opset"), [(14, 17), (13, 26), (14, 28)])
def test_current_models_are_profiled(workspace, ir_version, opset):
    model = parse("g (double[3] x) => (float[3] y) { c = Cos(x)\n y = Cast<to=1>(c) }", opset)
    model.ir_version = ir_version
    space = workspace(model).profile({"x": np.array([0, 1, np.pi])})
    assert (space.ranges()["y"]["min"], space.ranges()["y"]["max"]) == (-1, 1)


@pytest.mark.parametrize(("ir_version", "opset", "cause"), [(99, 17, "its IR version"), (10, 99, "its opset")])
def test_a_model_that_is_too_new_for_the_runtime_points_to_another(workspace, ir_version, opset, cause):
    model = parse(NEGATION, opset)
    model.ir_version = ir_version
    space = workspace(model)
    message = cli_error("profile", space.source, "-o", space.folder / "p")
    assert cause in message
    assert "--runtime" in message


def test_time_binds_on_cuda(workspace, double):
    space = workspace(parse(NEGATION))
    space.convert("--io=convert")
    flags = ["--device=cuda", "--runtime", cuda_stand_ins.RUNTIME, "--runs=4"]
    report = cli_json("time", space.source, space.target, *flags, **double)
    assert (report["device"], [model["runs"] for model in report["models"]]) == ("cuda:0", [4, 4])


def test_verify_on_cuda_says_when_the_runtime_is_not_the_planned_one(workspace, double):
    space = workspace(parse(NEGATION))
    flags = ["--device=cuda", "--runtime", cuda_stand_ins.RUNTIME]
    for release, is_warned in (("1.26", True), ("1.32", False)):
        space.convert("--release", release)
        assert {entry.key: entry.value for entry in onnx.load(space.target).metadata_props}[
            "halfscope.onnxruntime_release"
        ] == release
        report = cli_json("verify", space.source, space.target, *flags, code=(0, 3), **double)
        assert any("was planned for" in warning for warning in report["warnings"]) == is_warned
        assert report["optimized"]
