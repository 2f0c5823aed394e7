"""The GPU bundle's run.sh and its reports, on a bundle made of links to the build."""

import json
import shutil
import struct
import subprocess
import tarfile

import numpy as np
import onnx
import pytest

import contents
import cuda_stand_ins
import skeletons
from harness import BIN, SANITIZER_OPTIONS, bits, run_plainly
from models import write_models
from prune_provider import pruned
from rehearsal import pretend_machine
from write_peer import write_peer


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """The models, and halfscope-cli beside the double of the CUDA module."""
    folder = tmp_path_factory.mktemp("parts")
    write_models(folder / "models", skeletons.FOLDER)
    write_peer(folder / "models", "encoder")
    shutil.copy(BIN / "halfscope-cli", folder)
    shutil.copy(BIN.parent / "tests" / "libcuda_double.so", folder / "libhalfscope_cuda.so")
    return folder


class Bundle:
    def __init__(self, folder, parts):
        self.folder, self.files = folder, folder / "files"
        self.environment = pretend_machine(folder / "machine", 90) | SANITIZER_OPTIONS
        self.link("bin/gpu_check", BIN / "gpu_check")
        self.link("bin/halfscope-cli", parts / "halfscope-cli")
        self.link("models", parts / "models")
        self.link("runtime", cuda_stand_ins.RUNTIME.parent)
        for spare in ("libcudart.so.13", "libcurand.so.10"):
            self.link(f"spare/{spare}", folder / "machine" / "driver" / "libcuda.so.1")
        self.text = ""

    def fresh(self, name):
        (self.files / name).parent.mkdir(parents=True, exist_ok=True)
        (self.files / name).unlink(missing_ok=True)
        return self.files / name

    def link(self, name, target):
        self.fresh(name).symlink_to(target)

    def script(self, name, body):
        self.fresh(name).write_text(f"#!/bin/sh\n{body}\n")
        (self.files / name).chmod(0o755)

    def run(self, *flags, code, rehearsal=False):
        """The JSON report, with its steps by name."""
        with tarfile.open(self.folder / "all.tar.xz", "w:xz") as archive:
            archive.add(self.files, ".")
        environment = dict(self.environment)
        if not rehearsal:
            del environment["HALFSCOPE_REHEARSAL_MODULE"]
        results = self.folder / "the results"
        command = ["bash", shutil.copy(contents.HERE / "run.sh", self.folder), results, *flags]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        assert sorted(file.name for file in results.iterdir()) == ["report.json", "report.txt"]
        self.text = (results / "report.txt").read_text()
        report = json.loads((results / "report.json").read_text())
        assert report["ok"] == (code == 0)
        return report | {"steps": {step["name"]: step for step in report["steps"]}}


@pytest.fixture
def bundle(tmp_path, parts):
    return Bundle(tmp_path, parts)


def verdicts(report):
    return {name: step["verdict"] for name, step in report["steps"].items()}


def test_a_rehearsal_says_so_and_judges_only_what_is_real(bundle):
    only = "cuda (ranges|place|time) decoder|cuda verify decoder fused fp16|webgpu (ranges|profile cost) decoder"
    only += "|peer encoder"
    report = bundle.run("--only", only, "--time-scale", "10", rehearsal=True, code=0)
    assert verdicts(report) == {
        "both devices are usable": "passed",
        "cuda ranges decoder": "ran",
        "cuda verify decoder fused fp16": "ran",
        "cuda place decoder": "passed",
        "cuda time decoder": "ran",
        "cuda peer encoder": "ran",
        "webgpu profile cost decoder": "ran",
        "webgpu ranges decoder": "passed",
    }
    assert report["rehearsal"]
    assert "REHEARSAL" in bundle.text
    assert report["steps"]["webgpu ranges decoder"]["figures"]["tensors"] > 100
    assert report["steps"]["cuda time decoder"]["figures"]["fused_seconds"] > 0
    machine = report["machine"]
    assert "stand-in" in machine["CUDA card"]
    assert machine["libcudnn.so.9"].endswith("site-packages/nvidia/cudnn/lib/libcudnn.so.9")
    assert machine["libcudart.so.13"].endswith("driver/libcudart.so.13")


def test_outside_a_rehearsal_the_figures_of_the_stand_ins_fail(bundle):
    report = bundle.run("--only", "ranges decoder", "--time-scale", "10", code=1)
    assert verdicts(report) == {
        "both devices are usable": "failed",
        "cuda ranges decoder": "failed",
        "webgpu ranges decoder": "skipped",
    }
    assert "software" in report["steps"]["both devices are usable"]["reason"]
    assert "differ from the CPU's" in report["steps"]["cuda ranges decoder"]["reason"]
    assert "FAILED   cuda ranges decoder" in bundle.text
    assert "REHEARSAL" not in bundle.text


def test_a_wrong_export_fails_on_webgpu_in_a_rehearsal_too(bundle, parts):
    shutil.copytree(parts / "models/decoder", bundle.folder / "models/decoder")
    bundle.link("models", bundle.folder / "models")
    model = onnx.load(parts / "models/decoder/model.onnx", load_external_data=False)
    next(node for node in model.graph.node if node.name == "Sigmoid/opening1").op_type = "Tanh"
    (bundle.folder / "models/decoder/fp16-none-cuda.onnx").write_bytes(model.SerializeToString())
    report = bundle.run("--only", "webgpu verify decoder unfused", "--time-scale", "10", rehearsal=True, code=1)
    step = report["steps"]["webgpu verify decoder unfused fp16"]
    assert (step["verdict"], step["figures"]["error_grows_most_at"]) == ("failed", "Sigmoid/opening1")
    assert step["figures"]["max_error"] > step["figures"]["limit"]


def test_a_crash_or_a_hang_fails_its_step_alone(bundle):
    bundle.script("bin/halfscope-cli", "echo '{}'")
    bundle.script("kernel/kernel_test", "echo 'last words' >&2; kill -SEGV $$")
    bundle.script("kernel/kernel_bench", "exec sleep 60")
    steps = bundle.run("--only", "kernel", "--time-scale", "0.05", rehearsal=True, code=1)["steps"]
    assert [step["verdict"] for step in steps.values()] == ["failed"] * 3
    assert "'version' not found" in steps["both devices are usable"]["reason"]
    assert "Segmentation fault" in steps["cuda kernel test"]["reason"]
    assert "last words" in bundle.text
    assert "time limit" in steps["cuda kernel bench"]["reason"]
    assert steps["cuda kernel bench"]["seconds"] < 20


def test_the_kernels_programs_are_judged_by_their_exit_codes(bundle):
    bundle.script("kernel/kernel_test", "echo 'passed: all'")
    bundle.script("kernel/kernel_bench", "echo 'below the target'; exit 1")
    steps = bundle.run("--only", "kernel", code=1)["steps"]
    assert (steps["cuda kernel test"]["verdict"], steps["cuda kernel bench"]["verdict"]) == ("passed", "failed")
    assert steps["cuda kernel bench"]["printed"] == "below the target\n"


def test_a_step_that_no_longer_fits_is_skipped_and_the_run_is_no_success(bundle):
    report = bundle.run("--only", "ranges sd15", "--budget", "90", rehearsal=True, code=3)
    assert report["steps"]["cuda ranges sd15"]["reason"] == "too little time was left"


def test_with_no_gpu_it_says_so(bundle):
    bundle.link("bin/halfscope-cli", BIN / "halfscope-cli")
    bundle.environment |= {"LD_LIBRARY_PATH": "", "CUDA_VISIBLE_DEVICES": ""}
    report = bundle.run(code=1)
    assert "No GPU was found" in bundle.text
    assert set(verdicts(report).values()) == {"failed", "skipped"}


@pytest.mark.parametrize(("name", "skeleton"), [("encoder", "tiny_bert"), ("unet", "tiny_unet")])
def test_a_model_computes_what_its_exporters_graph_does(parts, tmp_path, name, skeleton):
    original = skeletons.fill(skeleton, tmp_path)
    bundled = shutil.copy(parts / "models" / name / "model.onnx", tmp_path)
    feed = dict(np.load(parts / "models" / name / "samples/1.npz"))
    assert bits(run_plainly(bundled, feed)) == bits(run_plainly(original, feed))


def test_the_decoder_sees_neither_later_tokens_nor_padding(bundle, parts):
    bundle.run("--only", "cuda place decoder", "--time-scale", "10", rehearsal=True, code=0)
    model = onnx.load(parts / "models/decoder/model.onnx").SerializeToString()
    feed = dict(np.load(parts / "models/decoder/samples/0.npz"))
    assert (feed["input_ids"].shape[1], feed["past_key_0"].shape[2]) == (16, 241)
    feed["attention_mask"][1, 5] = 0
    before = run_plainly(model, feed)[0]
    feed["past_value_0"][:, :, 5] += 100
    feed["input_ids"][1, 9] ^= 1
    is_changed = (run_plainly(model, feed)[0] != before).any(axis=-1)
    assert is_changed.tolist() == [[True] * 16, [False] * 9 + [True] * 7]


def fat_binary(**codes):
    """One module, with machine code for each card named like sm_80."""
    entries = b""
    for card, code in codes.items():
        header = struct.pack("<HHIQ12xI", 2, 0x101, 64, len(code), int(card[3:]))
        entries += header.ljust(64, b"\0") + code
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


@pytest.mark.parametrize(
    ("sm", "kept"), [(80, b"ampere"), (87, b"later ampere"), (89, b"later ampere"), (90, b"hopper")]
)
def test_pruning_keeps_the_newest_code_that_the_card_runs(sm, kept):
    wanted = fat_binary(sm_75=b"turing", sm_80=b"ampere", sm_86=b"later ampere", sm_90=b"hopper")
    unused = fat_binary(sm_80=b"a fused_moe kernel", sm_90=b"a fused_moe kernel")
    card = {b"ampere": "sm_80", b"later ampere": "sm_86", b"hopper": "sm_90"}[kept]
    assert pruned(wanted + unused, sm) == (
        fat_binary(**{card: kept}).ljust(len(wanted), b"\0") + fat_binary(sm_75=b"turing").ljust(len(unused), b"\0")
    )


def test_pruning_refuses_a_card_with_no_code():
    with pytest.raises(ValueError, match="sm_100 runs, only that of 90, 120"):
        pruned(fat_binary(sm_90=b"hopper", sm_120=b"blackwell"), 100)
