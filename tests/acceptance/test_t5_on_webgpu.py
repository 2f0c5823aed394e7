"""The whole job on a real GPU engine: flan-T5 small's encoder on WebGPU, over software Vulkan."""

import os
import subprocess
from pathlib import Path

import pytest

import software_vulkan
from harness import cli_json


@pytest.fixture(scope="module")
def encoder(exported):
    return exported("google/flan-t5-small") / "encoder_model.onnx"


@pytest.fixture(scope="module")
def folder(encoder, tmp_path_factory):
    path = tmp_path_factory.mktemp("webgpu")
    script = Path(__file__).with_name("tokenize_sentences.py")
    subprocess.run([os.environ["HALFSCOPE_EXPORTER"], script, encoder.parent, path], check=True)
    for device in ("cpu", "webgpu"):
        flags = ["--inputs", path / "profiled", "--device", device, "-o", path / f"{device}.profile"]
        cli_json("profile", encoder, *flags, env=software_vulkan.environment())
    return path


def verify(encoder, folder, *flags, code):
    cli_json("convert", encoder, *flags, "-o", folder / "half.onnx")
    arguments = ["verify", encoder, folder / "half.onnx", "--inputs", folder / "judged", "--device=webgpu"]
    report = cli_json(*arguments, env=software_vulkan.environment(), code=code)
    assert (report["device"], report["emulated"]) == ("webgpu:0", False)
    print(f"\n{flags[0]}: error {report['max_error']}, {report['first_nonfinite'] or report['first_zeroed']}")
    return report


def test_the_peaks_are_the_cpus(encoder, folder):
    def peaks(device):
        tensors = cli_json("ranges", encoder, "--profile", folder / f"{device}.profile")["tensors"]
        return {name: max(-each["min"], each["max"]) for name, each in tensors.items() if each["max"] is not None}

    wanted, found = peaks("cpu"), peaks("webgpu")
    assert found == pytest.approx(wanted, rel=0.01)
    worst = max(abs(found[name] / peak - 1) for name, peak in wanted.items() if peak)
    print(f"\n{len(wanted)} tensors; the peaks differ by up to {worst:.2g}")


def test_the_profiled_export_passes(encoder, folder):
    assert verify(encoder, folder, "--profile", folder / "webgpu.profile", code=0)["ok"]


def test_converting_every_node_fails(encoder, folder):
    assert not verify(encoder, folder, "--allow-regex=.", code=3)["ok"]
