"""Profiling on the real CUDA provider, over stand-in libraries and a double of our kernel's module.

No GPU kernel runs, so only tensors that are merely copied to the "device" have meaningful ranges.
"""

import numpy as np

import cuda_stand_ins
from harness import cli_error, cli_json, f32, normal, parse

ON_CUDA = ["--device=cuda", "--runtime", cuda_stand_ins.RUNTIME]
NEGATION = "g (float[n] x) => (float[n] y) { y = Neg(x) }"


def calls_after_the_self_check(double):
    calls = [line.split() for line in double["env"]["HALFSCOPE_DOUBLE_LOG"].read_text().splitlines()]
    return calls[calls.index(["close"]) + 1 :]


def profile(space, double, *flags):
    report = cli_json("profile", space.source, *flags, "-o", space.folder / "p", **double)
    return report, cli_json("ranges", space.source, "--profile", space.folder / "p")["tensors"]


def test_probes_run_on_the_providers_stream_and_keep_no_tensor_alive(workspace, double):
    blocks = "".join(f"a{i} = Sin(v{i})\n b{i} = Cos(v{i})\n v{i + 1} = Add(a{i}, b{i})\n" for i in range(50))
    space = workspace(parse(f"g (float[4096] v0) => (float[4096] v50) {{ {blocks} }}"))
    report, _ = profile(space, double, *ON_CUDA, "--samples=2")
    assert report["device"] == "cuda:0"
    calls = calls_after_the_self_check(double)
    assert [call[0] for call in calls] == ["open", *(["add"] * 151 + ["collect"]) * 2, "close"]
    adds = [call for call in calls if call[0] == "add"]
    assert len({address for _, _, _, address, _ in adds}) <= 12
    assert "0x0" not in {stream for *_, stream in adds}


def test_the_device_gives_the_ranges_that_the_cpu_does(workspace, double):
    space = workspace(parse(NEGATION))
    inputs = space.inputs({"x": f32([np.nan, -np.inf, 0, 1e-45, 3e38])}, {"x": normal(100_003)})
    assert profile(space, double, *inputs, *ON_CUDA)[1]["x"] == profile(space, double, *inputs, "--device=cpu")[1]["x"]


def test_every_tensor_is_probed_on_one_side_or_the_other(workspace, double):
    text = """g (float[6] x) => (float[6] y) <bool yes = {1}> {
        s = Shape(x)\n f = Cast<to=1>(s)\n a = Abs(x)\n m = Mul(a, f)
        c = Acos(m)
        y = If(yes) <then_branch = t () => (float[6] n) { n = Neg(c) },
                     else_branch = e () => (float[6] k) { k = Exp(c) }> }"""
    space = workspace(parse(text))
    on_cuda, on_cpu = (profile(space, double, *flags)[1] for flags in (ON_CUDA, ["--device=cpu"]))
    assert {name: found["count"] for name, found in on_cuda.items()} == {
        name: found["count"] for name, found in on_cpu.items()
    }


def test_a_kernel_that_disagrees_with_the_cpu_is_refused(workspace, double):
    space = workspace(parse(NEGATION))
    double["env"]["HALFSCOPE_DOUBLE_FAULT"] = "1"
    assert "self-check" in cli_error("profile", space.source, *ON_CUDA, "-o", space.folder / "p", **double)


def test_auto_takes_the_active_environments_runtime_and_says_why(workspace, double):
    space = workspace(parse(NEGATION))
    report, _ = profile(space, double)
    assert (report["device"], "onnxruntime-gpu" in report["device_reason"]) == ("cpu", True)
    double["env"]["CONDA_PREFIX"] = cuda_stand_ins.RUNTIME.parents[1]
    report, _ = profile(space, double)
    assert (report["device"], "conda environment" in report["device_reason"]) == ("cuda:0", True)
    assert "no cuda:1" in cli_error("profile", space.source, "--device=cuda:1", "-o", space.folder / "p", **double)


def test_doctor_says_what_is_missing(double):
    assert "NVIDIA GPU" in cli_json("doctor")["reason"] or "CUDA module" in cli_json("doctor")["reason"]
    assert "onnxruntime-gpu" in cli_json("doctor", **double)["reason"]
    assert cli_json("doctor", *ON_CUDA[1:], **double)["cuda_usable"]
    del double["env"]["LD_LIBRARY_PATH"]
    assert "does not load" in cli_json("doctor", *ON_CUDA[1:], **double)["reason"]


def test_verify_runs_the_export_itself_on_cuda(workspace, double):
    space = workspace(parse(NEGATION))
    report = cli_json("verify", space.source, "--to=fp16", *ON_CUDA, code=(0, 3), **double)
    assert (report["device"], report["emulated"]) == ("cuda:0", False)
