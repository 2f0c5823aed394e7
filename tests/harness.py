"""Runs the built programs, and builds and judges small models."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx.reference import ReferenceEvaluator

BIN = Path(__file__).resolve().parents[1] / "build" / os.environ.get("HALFSCOPE_PRESET", "release") / "bin"
SANITIZER_OPTIONS = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
# No device is visible unless a test brings one, so that the tests mean the same on a machine with a GPU.
NO_DEVICES = {"CUDA_VISIBLE_DEVICES": "", "VK_DRIVER_FILES": os.devnull}
FLOAT, HALF = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16

onnxruntime.set_default_logger_severity(4)


def cli(*arguments, code=0, env=None, program=BIN / "halfscope-cli", **options):
    command = [program, *map(str, arguments)]
    env = NO_DEVICES | SANITIZER_OPTIONS | (env or {})
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=env, **options)
    assert done.returncode in (code if isinstance(code, tuple) else (code,)), done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def cli_error(*arguments, code=1, **options):
    done = cli(*arguments, code=code, **options)
    assert done.stdout == ""
    return done.stderr


def cli_until(stage, *arguments):
    """The running program, once its progress has named `stage`."""
    run = subprocess.Popen(
        [BIN / "halfscope-cli", arguments[0], "--progress=json", *arguments[1:]],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | NO_DEVICES,
        # A shell has its background jobs ignore Ctrl+C, and the program would honour that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    next(line for line in run.stderr if stage in line)
    return run


def f32(value):
    return np.array(value, np.float32)


def i64(value):
    return np.array(value, np.int64)


def normal(*shape, scale=1.0, seed=0):
    return f32(np.random.default_rng([seed, *shape]).standard_normal(shape) * scale)


def parse(text, opset=17, **weights):
    """A model from a graph in ONNX's text format."""
    domains = "".join(f', "{domain}": 1' for domain in ("local", "com.microsoft") if f"{domain}." in text)
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}{domains}]>\n{text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def nodes_of(model):
    return [node for graph in graphs(model.graph) for node in graph.node]


def output_types(model):
    """The element type of each named node's first output, by onnx's own strict inference."""
    inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    declared = [value for graph in graphs(inferred.graph) for value in (*graph.value_info, *graph.output)]
    types = {value.name: value.type.tensor_type.elem_type for value in declared}
    return {node.name: types.get(node.output[0]) for node in nodes_of(inferred)}


def count_casts(model):
    return sum(node.op_type == "Cast" for node in nodes_of(model))


def feeds_for(model, count, size=8, batch=1):
    """Small random inputs for a model from a real exporter."""
    generator = np.random.default_rng(1)
    for _ in range(count):
        feed = {}
        for value in model.graph.input:
            dims = enumerate(value.type.tensor_type.shape.dim)
            shape = [dim.dim_value or (size if axis else batch) for axis, dim in dims]
            is_float = value.type.tensor_type.elem_type == FLOAT
            feed[value.name] = f32(generator.standard_normal(shape)) if is_float else generator.integers(0, 2, shape)
        yield feed


def run_plainly(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options).run(None, feed)


def relative_error(want, got):
    return (
        np.abs(got.astype(float) - want).max() / max(np.abs(want).max(), 1e-30) if want.shape == got.shape else np.inf
    )


def bits(outputs):
    return [(np.asarray(output).dtype, np.asarray(output).tobytes()) for output in outputs]


def true_half_error(source, converted, feed):
    """The worst error over an output's largest magnitude, computed really in float16. NaN if it is not finite."""
    with np.errstate(all="ignore"):
        pairs = zip(run_plainly(source, feed), ReferenceEvaluator(converted).run(None, feed), strict=True)
        return np.max([relative_error(want, got) for want, got in pairs])


class Workspace:
    """A model in a folder of its own, with the commands that act on it."""

    def __init__(self, folder, model, **save_options):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.source, self.target = folder, folder / "model.onnx", folder / "half.onnx"
        self.profile_flags = []
        self.report = {}
        onnx.save(model, self.source, **save_options)

    def inputs(self, *feeds):
        """Saves samples, and returns the flags that name them."""
        for index, feed in enumerate(feeds):
            np.savez(self.folder / f"{index:03}.npz", **feed)
        return ["--inputs", self.folder] if feeds else []

    def profile(self, *feeds, flags=()):
        inputs = self.inputs(*feeds)
        self.report = cli_json("profile", self.source, *inputs, *flags, "-o", self.folder / "model.profile")
        self.profile_flags = ["--profile", self.folder / "model.profile"]
        return self

    def ranges(self):
        return cli_json("ranges", self.source, *self.profile_flags)["tensors"]

    def risks(self, *flags):
        return {node["id"]: node for node in cli_json("risks", self.source, *self.profile_flags, *flags)["nodes"]}

    def blocked(self, *flags):
        return {name for name, node in self.risks(*flags).items() if node["blocked"]}

    def convert(self, *flags, loads=True):
        """The export, once the full checker and ONNX Runtime, with and without its optimizer, have accepted it."""
        self.report = cli_json("convert", self.source, *self.profile_flags, *flags, "-o", self.target)
        onnx.checker.check_model(self.target, full_check=True)
        for level in ("ORT_DISABLE_ALL", "ORT_ENABLE_ALL") if loads else ():
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
            onnxruntime.InferenceSession(self.target, options)
        converted = onnx.load(self.target)
        assert self.report["casts"] == count_casts(converted)
        return converted
