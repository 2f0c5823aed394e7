"""WebGPU, run for real on software Vulkan."""

import json

import numpy as np
import onnx
import pytest

import skeletons
import software_vulkan
from fusion_cases import CASES
from harness import cli, cli_error, cli_json, f32, feeds_for, normal, parse, true_half_error

ON_WEBGPU = "--device=webgpu"
ENV = software_vulkan.environment()


def test_ranges_are_the_cpus(workspace, tmp_path):
    model = skeletons.load("tiny_bert", tmp_path)
    space = workspace(model).profile(*feeds_for(model, 2, size=7))
    on_cpu = space.ranges()
    report = cli_json("profile", space.source, "--inputs", space.folder, ON_WEBGPU, "-o", tmp_path / "p", env=ENV)
    assert (report["device"], report["emulated"]) == ("webgpu:0", False)
    assert any("software adapter" in warning for warning in report["warnings"])
    found = cli_json("ranges", space.source, "--profile", tmp_path / "p")["tensors"]
    assert found.keys() == on_cpu.keys()
    for name, wanted in on_cpu.items():
        assert found[name]["count"] == wanted["count"]
        assert [found[name][end] for end in ("min", "max")] == pytest.approx(
            [wanted["min"], wanted["max"]], rel=1e-3, abs=1e-5
        )


def test_the_error_is_that_of_real_float16(workspace):
    space = workspace(parse("g (float[64] x) => (float[64] y) { u = Add(x, k)\n y = Sub(u, k) }", k=f32(1000)))
    converted, feed = space.convert(), {"x": normal(64)}
    report = cli_json("verify", space.source, space.target, *space.inputs(feed), ON_WEBGPU, env=ENV, code=3)
    assert report["max_error"] == pytest.approx(true_half_error(space.source, converted, feed), rel=0.01)
    assert (report["emulated"], report["optimized"]) == (False, True)
    assert any("sums in half" in warning for warning in report["warnings"])


def test_an_overflow_inside_a_mean_is_seen_where_emulation_is_blind(workspace):
    space = workspace(parse("g (float[2,4096] x) => (float[2,1] y) { [mean] y = ReduceMean<axes=[1]>(x) }"))
    verify = ["verify", space.source, "--to=fp16", *space.inputs({"x": np.abs(normal(2, 4096)) + 100})]
    cli(*verify, "--device=cpu")
    assert cli_json(*verify, ON_WEBGPU, env=ENV, code=3)["first_nonfinite"] == "mean"
    cli(*verify, *space.profile(flags=["--inputs", space.folder]).profile_flags, ON_WEBGPU, env=ENV)


def test_an_overflow_that_shows_as_zeros_fails_though_the_output_hardly_moves(workspace):
    text = """g (float[4,64] x) => (float[4,64] y) {
        p = Mul(x, x)\n v = ReduceMean<axes=[1]>(p)\n r = Sqrt(v)\n [normalize] n = Div(x, r)\n y = Add(x, n) }"""
    space = workspace(parse(text))
    verify = ["verify", space.source, "--to=fp16", ON_WEBGPU]
    report = cli_json(*verify, *space.inputs({"x": normal(4, 64, scale=400)}), env=ENV, code=3)
    assert report["outputs"][0]["max_error"] < 0.01
    assert report["first_zeroed"] == "normalize"
    assert cli_json(*verify, *space.inputs({"x": normal(4, 64)}), env=ENV)["first_zeroed"] is None


def test_zeros_from_a_flipped_comparison_are_no_overflow(workspace):
    text = "g (float[2] x) => (float[2] y) { c = Greater(x, k)\n w = Where(c, x, zero)\n y = Add(w, large) }"
    space = workspace(parse(text, k=f32(1), zero=f32(0), large=f32(1000)))
    cli("verify", space.source, "--to=fp16", *space.inputs({"x": f32([1.0001, 0])}), ON_WEBGPU, env=ENV)


def test_tune_mends_what_only_the_real_kernel_shows(workspace):
    text = "g (float[2,4096] x) => (float[2,1] y) { a = Abs(x)\n [product] y = MatMul(a, w) }"
    space = workspace(parse(text, w=np.ones((4096, 1), np.float32)))
    flags = [*space.inputs({"x": np.ones((2, 4096), np.float32)}), "--max-error=0.01", "-o", space.folder / "list"]
    assert cli_json("tune", space.source, *flags)["added"] == []
    assert cli_json("tune", space.source, *flags, ON_WEBGPU, env=ENV)["added"] == ["product"]


def attention(inputs, operands):
    return parse(
        f"g (float[1,s,128] q, float[1,s,128] k, float[1,s,128] v{inputs}) => (float[1,s,128] y) "
        f"{{ y = com.microsoft.MultiHeadAttention<num_heads=4>(q, k, v{operands}) }}"
    )


def tokens(length):
    return {name: normal(1, length, 128, seed=seed) for seed, name in enumerate("qkv")}


def profile_on_webgpu(space, *feeds):
    report = cli_json("profile", space.source, *space.inputs(*feeds), ON_WEBGPU, "-o", space.folder / "p", env=ENV)
    return report, cli_json("ranges", space.source, "--profile", space.folder / "p")["tensors"]


def test_a_fused_operator_is_checked_again_at_each_size_and_a_wrong_one_is_not_used(workspace):
    space = workspace(attention("", ""))
    report, _ = profile_on_webgpu(space, tokens(4))
    assert not any("MultiHeadAttention" in warning for warning in report["warnings"])

    report, found = profile_on_webgpu(space, tokens(4), tokens(67))
    assert any("MultiHeadAttention cannot be trusted" in warning for warning in report["warnings"])
    wanted = space.profile(tokens(4), tokens(67)).ranges()
    assert (report["samples"], found["y"]["count"]) == (2, wanted["y"]["count"])
    cli("verify", space.source, "--to=fp16", "--inputs", space.folder, "--max-error=0.005", ON_WEBGPU, env=ENV)


def test_a_fused_form_that_the_adapter_refuses_runs_on_the_cpu(workspace):
    space = workspace(attention(", int32[1,s] keep", ', "", keep'))
    feed = tokens(4) | {"keep": np.array([[1, 1, 1, 0]], np.int32)}
    _, found = profile_on_webgpu(space, feed)
    assert found["y"]["max"] == pytest.approx(space.profile(feed).ranges()["y"]["max"], rel=1e-4)


@pytest.mark.parametrize("name", ["skip and group norm", "gated Gelu", "packed self-attention"])
def test_an_export_for_cuda_is_verified_here_too(workspace, name):
    space = workspace(CASES[name].model())
    inputs = space.inputs(*feeds_for(onnx.load(space.source), 1, size=5))
    report = cli_json("verify", space.source, "--fuse=all", *inputs, ON_WEBGPU, env=ENV)
    assert 0 < report["max_error"] < 0.02


def test_the_drivers_chatter_does_not_reach_json_progress(workspace):
    space = workspace(parse("g (float[4] x) => (float[4] y) { y = Neg(x) }"))
    lines = cli("profile", space.source, ON_WEBGPU, "--progress=json", "-o", space.folder / "p", env=ENV).stderr
    assert all(isinstance(json.loads(line), dict) for line in lines.splitlines())


def test_a_missing_adapter_is_named(workspace):
    space = workspace(parse("g (float[4] x) => (float[4] y) { y = Neg(x) }"))
    assert "Vulkan driver" in cli_error("time", space.source, ON_WEBGPU)
    assert "no webgpu:1" in cli_error("time", space.source, "--device=webgpu:1", env=ENV)
    for device in ("webgpu:", "webgpu:x", "cpu:0", "auto:0", "webgpu:0:0"):
        cli_error("time", space.source, "--device", device, code=2)
    assert not cli_json("doctor")["webgpu_usable"]
    report = cli_json("doctor", env=ENV)
    assert (report["webgpu_usable"], report["adapters"][0]["software"], report["device"]) == (True, True, "cpu")
