"""Fuses a seeded graph, and compares the result with the original in ONNX Runtime at two sets of input sizes."""

import random
import signal
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context

import numpy as np
import onnx
import onnxruntime

from harness import cli, run_plainly
from mutated_patterns import mutated_pattern
from size_programs import size_program

FAMILIES = {"patterns": mutated_pattern, "sizes": size_program}
UNNAMED = ("", "None")


@dataclass
class Outcome:
    was_compared: bool = False
    difference: str = ""


def draw_feed(model, rng):
    """Sizes of 1 are frequent, since they broadcast. Ids may count from the end."""
    generator = np.random.default_rng(rng.getrandbits(32))
    usual = rng.choice([2, 3, 5, 8])
    sizes, feed = {}, {}

    def size_of(dim):
        drawn = rng.choice([1, 1, usual, usual, usual, 4, 7])
        return dim.dim_value or (drawn if dim.dim_param in UNNAMED else sizes.setdefault(dim.dim_param, drawn))

    for value in model.graph.input:
        kind = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type))
        shape = [size_of(dim) for dim in value.type.tensor_type.shape.dim]
        numbers = generator.standard_normal(shape) if kind.kind == "f" else generator.integers(-2, 3, shape)
        feed[value.name] = np.asarray(numbers, kind)
    return feed


def runs_of(model, rng):
    """Up to two feeds of different shapes that the model takes, each with its results."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception:  # The runtime's errors share no other base.
        return []
    runs = {}
    for _ in range(20):
        feed = draw_feed(model, rng)
        try:
            results = session.run(None, feed)
        except Exception:
            continue
        # What the runtime makes of an empty tensor differs from kernel to kernel.
        if all(result.size and np.isfinite(result).all() for result in results):
            runs[tuple(array.shape for array in feed.values())] = (feed, results)
        if len(runs) == 2:
            break
    return list(runs.values())


def difference_in_runtime(fused, feed, results):
    try:
        found = run_plainly(fused, feed)
    except Exception as error:
        return f"the fused model fails: {error}"
    for wanted, got in zip(results, found, strict=True):
        if (wanted.shape, wanted.dtype) != (got.shape, got.dtype):
            return f"{wanted.dtype}{wanted.shape} became {got.dtype}{got.shape}"
        if not np.allclose(got, wanted, rtol=0, atol=2e-3 * max(float(np.abs(wanted).max()), 1)):
            return f"values differ by {np.abs(got - wanted).max():.3g}"
    return ""


def difference_by_verify(folder, feed):
    """The CPU provider lacks some of CUDA's operators, which `verify` spells out."""
    np.savez(folder / "feed.npz", **feed)

    def verify(name):
        flags = ["--inputs", folder / "feed.npz", "--max-error=5e-3", "--device=cpu"]
        return cli("verify", folder / "model.onnx", folder / name, *flags, code=(0, 1, 3))

    done = verify("fused.onnx")
    # It also runs the runtime's own optimizer, which gets some of the originals wrong.
    return done.stdout + done.stderr if done.returncode and not verify("model.onnx").returncode else ""


def shapes_read_by(node, model, feed):
    probed = onnx.ModelProto.FromString(model.SerializeToString())
    del probed.graph.output[:]
    names = sorted(set(node.input))
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    arrays = dict(zip(names, run_plainly(probed.SerializeToString(), feed), strict=True))
    return [arrays[name].shape for name in node.input]


def breaks_the_standard(model, feed):
    """The runtime lets two things pass: a Concat skips an empty part of any shape, and a Conv reads past its bias."""
    for node in model.graph.node:
        if node.op_type == "Concat":
            axis = onnx.helper.get_node_attr_value(node, "axis")
            if len({tuple(np.delete(shape, axis)) for shape in shapes_read_by(node, model, feed)}) > 1:
                return True
        if node.op_type == "Conv" and len(node.input) == 3:
            _, kernel, bias = shapes_read_by(node, model, feed)
            if np.prod(bias) < kernel[0]:
                return True
    return False


def compare_here(family, seed, folder):
    model, targets = FAMILIES[family](seed)
    rng = random.Random(seed)
    runs = runs_of(model, rng)
    if not runs:
        return Outcome()
    target, source, fused = rng.choice(targets), folder / "model.onnx", folder / "fused.onnx"
    onnx.save(model, source)
    done = cli(
        "convert", source, "--to=fp32", "--fuse=all", "--target", target, "--raise-opset", "-o", fused, code=(0, 1)
    )
    if done.returncode:
        return Outcome(True, f"for {target}: {done.stderr}")
    for feed, results in runs:
        found = difference_by_verify(folder, feed) if target == "cuda" else difference_in_runtime(fused, feed, results)
        # Where the original differs from itself, a kernel has read memory that it should not.
        if found and not difference_in_runtime(source, feed, results) and not breaks_the_standard(model, feed):
            return Outcome(True, f"for {target} at {[array.shape for array in feed.values()]}: {found}")
    return Outcome(True)


def compare_in_time(family, seed, folder):
    onnxruntime.set_default_logger_severity(4)
    signal.alarm(60)  # It ends the process.
    try:
        return compare_here(family, seed, folder)
    finally:
        signal.alarm(0)


@cache
def worker():
    return ProcessPoolExecutor(1, get_context("spawn"))


def compare(family, seed, folder):
    """In another process, since some broken graphs crash or hang the runtime."""
    (folder / "fused.onnx").unlink(missing_ok=True)
    try:
        return worker().submit(compare_in_time, family, seed, folder).result()
    except BrokenProcessPool:
        worker.cache_clear()
        return Outcome(True, "the fused model stops the runtime") if (folder / "fused.onnx").exists() else Outcome()
