"""The script that records what a Python program feeds to ONNX Runtime."""

import json
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import cli, cli_json, f32, normal, parse

SCRIPT = Path(__file__).resolve().parents[2] / "resources" / "scripts" / "capture_inputs.py"
PREAMBLE = "import numpy as np, onnxruntime as ort\n"
RELU = "g (float[n,m] x) => (float[n,m] y) { y = Relu(x) }"
ENCODER, DENOISER = normal(4, 8, scale=3), normal(8, 8, scale=0.6)

PIPELINE = """
    from onnxruntime import InferenceSession

    encoder = InferenceSession("pipe line/text_encoder/model.onnx")
    unet = InferenceSession("pipe line/unet/model.onnx")
    fed = {"prompt": [], "latent": [], "step": [], "context": []}
    for seed in range(2):
        prompt = np.random.default_rng(seed).standard_normal((2, 4), np.float32)
        fed["prompt"].append(prompt)
        (context,) = encoder.run(None, {"prompt": prompt})
        latent, step = np.ones((2, 8), np.float32), np.zeros(1, np.float32)
        binding = unet.io_binding()
        binding.bind_input("latent", "cpu", 0, np.float32, latent.shape, latent.ctypes.data)
        binding.bind_cpu_input("step", step)
        binding.bind_ortvalue_input("context", ort.OrtValue.ortvalue_from_numpy(context))
        binding.bind_output("next", "cpu", 0, np.float32, latent.shape, latent.ctypes.data)
        for step[0] in (900, 600, 300, 0):
            for name, value in (("latent", latent), ("step", step), ("context", context)):
                fed[name].append(value.copy())
            unet.run_with_iobinding(binding)
    np.savez("fed.npz", **fed)
"""


def save(path, model):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(parse(model) if isinstance(model, str) else model, path)


def capture(folder, program, *flags, command=("program.py",), code=0):
    (folder / "program.py").write_text(PREAMBLE + textwrap.dedent(program))
    words = [sys.executable, SCRIPT, *flags, *command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done


def samples(folder, name):
    return [dict(np.load(path)) for path in sorted((folder / "captured" / name).glob("*.npz"))]


def values(folder, name="relu"):
    return [sample["x"].tolist() for sample in samples(folder, name)]


def manifests(folder):
    return {path.name: json.loads((path / "capture.json").read_text()) for path in (folder / "captured").iterdir()}


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "relu.onnx", RELU)
    return tmp_path


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    root = tmp_path_factory.mktemp("pipeline")
    encoder = "g (float[2,4] prompt) => (float[2,8] context) { context = MatMul(prompt, w) }"
    unet = """g (float[2,8] latent, float[1] step, float[2,8] context) => (float[2,8] next) {
        mixed = MatMul(latent, w)\n timed = Add(mixed, step)\n next = Mul(timed, context) }"""
    save(root / "pipe line/text_encoder/model.onnx", parse(encoder, w=ENCODER))
    save(root / "pipe line/unet/model.onnx", parse(unet, w=DENOISER))
    return root, capture(root, PIPELINE).stderr


def assert_ranges_equal_numpys(root, profiles):
    fed = np.load(root / "fed.npz")
    timed = fed["latent"] @ DENOISER + fed["step"][:, None]
    expected = {
        "text_encoder": {"prompt": fed["prompt"], "context": fed["prompt"] @ ENCODER},
        "unet": {"latent": fed["latent"], "step": fed["step"], "timed": timed, "next": timed * fed["context"]},
    }
    for name, tensors in expected.items():
        model = root / "pipe line" / name / "model.onnx"
        ranges = cli_json("ranges", model, "--profile", profiles / f"{name}.profile")["tensors"]
        for tensor, array in tensors.items():
            assert ranges[tensor]["count"] == array.size
            assert [ranges[tensor]["min"], ranges[tensor]["max"]] == pytest.approx([array.min(), array.max()], 1e-5)


def test_a_loop_over_two_sessions_profiles_with_no_editing(pipeline, tmp_path):
    root, _ = pipeline
    model = root / "pipe line/unet/model.onnx"
    inputs = ["latent", "step", "context"]
    assert manifests(root)["unet"] == {
        "format": "halfscope-capture",
        "version": 1,
        "model": str(model),
        "inputs": inputs,
    }
    for name, manifest in manifests(root).items():
        cli("profile", manifest["model"], "--inputs", root / "captured" / name, "-o", tmp_path / f"{name}.profile")
    assert_ranges_equal_numpys(root, tmp_path)


def test_the_printed_command_profiles_the_whole_pipeline(pipeline):
    root, messages = pipeline
    command = shlex.split(messages.split("next: halfscope-cli")[1])
    profiles = root / "captured-profiles"
    assert command == ["profile", str(root / "pipe line"), "--inputs", str(root / "captured"), "-o", str(profiles)]
    cli(*command)
    assert_ranges_equal_numpys(root, profiles)


@pytest.mark.parametrize("command", [["program.py"], ["-m", "program"]], ids=["script", "module"])
def test_the_program_runs_as_python_would_run_it(folder, command):
    program = """
        import pickle, sys
        class Point:
            x: int
        print(__name__, __file__, sys.argv, sys.path[0], Point.__annotations__, pickle.dumps(Point()))
        sys.exit(7)
    """
    command = [*command, "-o", "theirs", "--max", "--", "-h"]
    done = capture(folder, program, command=command, code=7)
    plain = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True, check=False)
    assert done.stdout == plain.stdout
    assert "nothing was recorded" in done.stderr
    assert not (folder / "captured").exists()


def test_the_program_is_first_to_import_its_libraries(folder):
    (folder / "early.py").write_text("import sys\nprint({'numpy', 'onnxruntime'} & set(sys.modules))")
    assert capture(folder, "", command=["early.py"]).stdout == "set()\n"


def test_every_way_to_feed_a_session_is_recorded(folder):
    program = """
        import threading
        from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession

        class Logged(InferenceSession):
            def run(self, feed):
                return super().run(input_feed=feed, output_names=None)

        options = ort.SessionOptions()
        options.intra_op_num_threads = 2
        session = InferenceSession(path_or_bytes="relu.onnx", sess_options=options)
        value = lambda number: ort.OrtValue.ortvalue_from_numpy(np.full((1, 1), number, np.float32))
        Logged("./relu.onnx").run({"x": [[1, 2]]})
        session.run(None, {"x": np.arange(6, dtype=np.float32).reshape(2, 3).T[::2]})
        session.run(None, {"x": value(3)})
        session.run_with_ort_values(None, {"x": value(4)})
        finished, feed = threading.Event(), {"x": np.full((1, 1), 5, np.float32)}
        session.run_async(None, feed, lambda *_: finished.set(), None)
        finished.wait()
    """
    capture(folder, program)
    assert values(folder) == [[[1, 2]], [[0, 3], [2, 5]], [[3]], [[4]], [[5]]]
    assert {sample["x"].dtype.name for sample in samples(folder, "relu")} == {"float32"}


def test_a_binding_is_recorded_as_the_runtime_reads_it(folder):
    program = """
        session = ort.InferenceSession("relu.onnx")
        binding = session.io_binding()
        array = np.ones((1, 4), np.float32)
        for bound in (array, array[:, ::2]):
            binding.clear_binding_inputs()
            binding.bind_cpu_input("x", bound)
            binding.bind_output("y")
            array += 1
            session.run_with_iobinding(binding)
            print(binding.copy_outputs_to_cpu()[0].tolist())
    """
    seen_by_runtime = [json.loads(line) for line in capture(folder, program).stdout.splitlines()]
    assert values(folder) == seen_by_runtime


def test_a_cleared_input_is_forgotten(folder):
    program = """
        session = ort.InferenceSession("add.onnx")
        binding = session.io_binding()
        binding.bind_output("y")
        for names in ("xw", "x"):
            binding.clear_binding_inputs()
            for name in names:
                binding.bind_ortvalue_input(name, ort.OrtValue.ortvalue_from_numpy(np.ones(1, np.float32)))
            session.run_with_iobinding(binding)
    """
    save(folder / "add.onnx", parse("g (float[1] x, float[1] w) => (float[1] y) { y = Add(x, w) }", w=f32([1])))
    capture(folder, program)
    assert [set(sample) for sample in samples(folder, "add")] == [{"x", "w"}, {"x"}]


def test_awkward_names_scalars_and_bfloat16(folder):
    text = """g (bfloat16[2] file, int64 "/a/b.0") => (float[2] y, int64 z) {
        y = Cast<to=1>(file)\n z = Neg("/a/b.0") }"""
    save(folder / "odd.onnx", text)
    program = """
        session = ort.InferenceSession("odd.onnx")
        bits, count = np.array([0x3FC0, 0xFF00], np.uint16), np.array(7)
        value = ort.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, 16)
        session.run(None, {"file": value, "/a/b.0": count})
        binding = session.io_binding()
        binding.bind_input("file", "cpu", 0, 16, [2], bits.ctypes.data)
        binding.bind_input("/a/b.0", "cpu", 0, np.int64, [], count.ctypes.data)
        binding.bind_output("y")
        session.run_with_iobinding(binding)
    """
    capture(folder, program)
    found = [{name: (a.dtype.name, a.tolist()) for name, a in sample.items()} for sample in samples(folder, "odd")]
    assert found == [{"file": ("float32", [1.5, -(2.0**127)]), "/a/b.0": ("int64", 7)}] * 2


def test_every_nth_call_up_to_a_cap_and_a_second_run_adds(folder):
    program = """
        sessions = [ort.InferenceSession("relu.onnx") for _ in range(2)]
        for call in range(10):
            sessions[call % 2].run(None, {"x": [[call]]})
    """
    assert "left out the last 1 calls" in capture(folder, program, "--every=3", "--max", "3").stderr
    (folder / "captured/relu/000000.npz").unlink()
    assert "recorded 2 of its 4 samples" in capture(folder, program, "--every", "5").stderr
    assert values(folder) == [[[3]], [[6]], [[0]], [[5]]]


def test_threads_and_forks_lose_no_sample(folder):
    program = """
        import multiprocessing, threading

        def work(first):
            session = ort.InferenceSession("relu.onnx")
            for call in range(first, first + 10):
                session.run(None, {"x": [[call]]})

        for first in (0, 10):
            multiprocessing.get_context("fork").Process(target=work, args=(first,)).start()
        for first in (20, 30, 40):
            threading.Thread(target=work, args=(first,)).start()
    """
    assert "recorded 50 of its 50 samples" in capture(folder, program).stderr
    assert sorted(values(folder)) == [[[call]] for call in range(50)]
    assert list(manifests(folder)) == ["relu"]


def test_each_model_has_a_folder_of_its_own_in_every_run(folder):
    save(folder / "a/unet/model.onnx", RELU)
    (folder / "b/unet").mkdir(parents=True)
    (folder / "b/unet/model.onnx").symlink_to(folder / "relu.onnx")
    program = """
        import os, pathlib, sys
        sources = ["a/unet/model.onnx", pathlib.Path("a/../b/unet/model.onnx"), open("relu.onnx", "rb").read()]
        sessions = [(index, ort.InferenceSession(source)) for index, source in enumerate(sources)]
        os.chdir("a")
        for index, session in sessions[:: int(sys.argv[1])]:
            session.run(None, {"x": [[index]]})
    """
    capture(folder, program, command=["program.py", "1"])
    assert "profile MODEL --inputs" in capture(folder, program, command=["program.py", "-1"]).stderr
    found = {manifest["model"]: values(folder, name) for name, manifest in manifests(folder).items()}
    models = [str(folder / "a/unet/model.onnx"), str(folder / "b/unet/model.onnx"), None]
    assert found == {model: [[[index]]] * 2 for index, model in enumerate(models)}
    assert {"unet", "unet-2"} < set(manifests(folder))


def test_a_feed_that_the_runtime_refuses_is_not_recorded(folder):
    program = """
        session = ort.InferenceSession("relu.onnx")
        try:
            session.run(None, {"x": np.ones(3, np.float32)})
        except Exception:
            session.run(None, {"x": [[1]]})
        raise KeyError("the program's own")
    """
    assert "the program's own" in capture(folder, program, "--max=1", code=1).stderr
    assert values(folder) == [[[1]]]


@pytest.mark.parametrize(
    ("graph", "feed", "reason"),
    [
        ("g (string[1] x) => (string[1] y) { y = Identity(x) }", "np.array(['a'])", "tensor(string)"),
        ("g (seq(float[1]) x) => (int64 y) { y = SequenceLength(x) }", "[np.ones(1, np.float32)]", "seq("),
        (RELU, "np.ones((100, 100), np.float32)", "File too large"),
    ],
    ids=["string", "sequence", "no room"],
)
def test_a_failure_to_record_warns_once_and_the_program_goes_on(folder, graph, feed, reason):
    save(folder / "other.onnx", graph)
    program = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        other, relu = ort.InferenceSession("other.onnx"), ort.InferenceSession("relu.onnx")
        print([len(other.run(None, {{"x": {feed}}})) for _ in range(3)])
        relu.run(None, {{"x": [[1]]}})
    """
    done = capture(folder, program)
    assert done.stdout == "[1, 1, 1]\n"
    assert done.stderr.count("warning") == 1
    assert reason in done.stderr
    assert sorted(path.name for path in (folder / "captured").rglob("*")) == ["000000.npz", "capture.json", "relu"]
