"""Measure Halfscope against its peers in one run. Use an idle machine with 21 GB of free disk."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

sys.path.insert(0, str(Path(__file__).parents[1]))
import skeletons
from harness import BIN, cli_json, count_casts

CLI = BIN / "halfscope-cli"
# Linux counts the memory of the process that starts a program toward that program's peak, so a small one does it.
LAUNCHER = """import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)"""
PLAIN_RUN = """import sys, time, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
start = time.perf_counter()
for sample in sys.argv[2:]:
    assert all(numpy.isfinite(output).all() for output in session.run(None, dict(numpy.load(sample))))
open(sys.argv[2] + ".seconds", "w").write(str(time.perf_counter() - start))"""


@dataclass
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def cost_of(*command):
    done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def compare(*commands, runs=5, before_each=lambda: None):
    """The median time and the largest peak of each command. They take turns, after one round that warms the caches."""
    rounds = []
    for _ in range(runs + 1):
        rounds.append([(before_each(), cost_of(*command))[1] for command in commands])
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        for costs in zip(*rounds[1:])
    ]


def report(title, ours, peer_name, peer):
    print(f"{title}: {ours}; {peer_name}: {peer}; time ratio {ours.seconds / peer.seconds:.2f}", flush=True)


def infer_shapes(path):
    code = "import sys, onnx; onnx.shape_inference.infer_shapes_path(*sys.argv[1:])"
    return sys.executable, "-c", code, path, path.with_suffix(".inferred")


def window(path):
    return BIN / "halfscope", path, "--snapshot", path.with_suffix(".png"), "--size=1366x768"


def save_chain(path, blocks, weight=None, named=True):
    """Residual blocks of four nodes, in three levels of scopes."""
    graph = onnx.GraphProto(name="chain")
    weight_shape = (8, 8) if weight is None else weight.shape
    for index in range(blocks):
        x, w = f"v{index}", f"w{index}"
        scope = f"/stage.{index // 400}/layer.{index // 20 % 20}/block.{index % 20}"
        steps = [
            ("MatMul", [x, w], f"a{index}"),
            ("Relu", [f"a{index}"], f"b{index}"),
            ("Tanh", [f"b{index}"], f"c{index}"),
        ]
        for op, inputs, output in [*steps, ("Add", [x, f"c{index}"], f"v{index + 1}")]:
            graph.node.add(op_type=op, input=inputs, output=[output], name=f"{scope}/{op}" if named else "")
        graph.initializer.append(onnx.numpy_helper.from_array(np.eye(8, dtype="f") if weight is None else weight, w))
    for ends, name in ((graph.input, "v0"), (graph.output, f"v{blocks}")):
        ends.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", weight_shape[0]]))
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def bench_open(folder):
    """info and the window, against Python's infer_shapes_path"""
    for name in ("sdxl_unet", "flux_transformer"):
        path = skeletons.fill(name, folder, sparse=True)
        info, shown, peer = compare((CLI, "info", path), window(path), infer_shapes(path))
        report(f"info, {name}", info, "infer_shapes_path", peer)
        report(f"window, {name}", shown, "infer_shapes_path", peer)
    path = save_chain(folder / "single.onnx", 90, np.full((2048, 2048), 0.01, np.float32))
    info, shown = compare((CLI, "info", path), window(path), runs=1)
    print(f"one file of {path.stat().st_size / 1e9:.2f} GB: info {info}; window {shown}")


def bench_export(folder):
    """convert, against cp and sync of the weights"""
    for name, runs in (("sd15_unet", 5), ("sdxl_unet", 1)):
        path, out = skeletons.fill(name, folder / name), folder / name / "out"

        def clear(out=out):
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            os.sync()

        # An input this large drives the first blocks past float16, which gives the rescaling something to do.
        profile = ("--profile", path.with_suffix(".profile"))
        cost_of(CLI, "profile", path, "--inputs", unet_sample(path, 16, gain=1e5), "--device=cpu", "-o", profile[1])
        convert = (CLI, "convert", path, *profile, "-o", out / "half.onnx")
        lean = (*convert, "--fuse=all", "--rescale")
        copy = ("sh", "-c", 'cp --reflink=never "$0" "$1" && sync "$1"', f"{path}.data", out / "copy")
        peer, fused, ours = compare(copy, lean, convert, runs=runs, before_each=clear)
        report(f"convert, {name}", ours, "cp and sync", peer)
        report(f"convert --fuse all --rescale, {name}", fused, "without", ours)
        onnx.checker.check_model(out / "half.onnx", full_check=True)
        print(f"  passes the full checker; {count_casts(onnx.load(out / 'half.onnx', load_external_data=False))} Casts")
        if name == "sd15_unet":
            cost_of(sys.executable, "-c", PLAIN_RUN, out / "half.onnx", unet_sample(path, 16))
            print("  runs in ONNX Runtime")
        shutil.rmtree(path.parent)


def unet_sample(path, side, seed=0, gain=1):
    sizes = {"height": side, "width": side, "sequence_length": 77}
    arrays = {
        port["name"]: np.random.default_rng(seed)
        .standard_normal([dim if isinstance(dim, int) else sizes.get(dim, 1) for dim in port["shape"]])
        .astype(port["type"])
        for port in cli_json("info", path)["inputs"]
    }
    arrays["sample"] *= gain
    np.savez(saved := path.with_suffix(f".{seed}.npz"), **arrays)
    return saved


def bench_profile(folder):
    """profile, against a plain default run in ONNX Runtime"""
    path = skeletons.fill("sd15_unet", folder)
    sample = unet_sample(path, 64)
    saved = path.with_suffix(".profile")
    profile = (CLI, "profile", path, "--device=cpu", *("--inputs", sample) * 3, "-o", saved)
    ours, peer = compare(profile, (sys.executable, "-c", PLAIN_RUN, path, *[sample] * 3), runs=1)
    report("profile, sd15_unet at 64x64, load and three samples", ours, "plain run", peer)
    each, plain = json.loads(saved.read_text())["run"]["seconds"] / 3, float(Path(f"{sample}.seconds").read_text()) / 3
    print(f"  a sample: {each:.2f} s against {plain:.2f} s, ratio {each / plain:.2f}")
    print(f"  memory ratio {ours.mebibytes / peer.mebibytes:.2f}")
    print("verify, sd15_unet:", cost_of(CLI, "verify", path, "--profile", saved, "--inputs", sample, "--device=cpu"))
    path.with_suffix(".onnx.data").unlink()
    path = skeletons.fill("sdxl_unet", folder)
    print("profile, sdxl_unet at 64x64:", cost_of(CLI, "profile", path, "--device=cpu", "-o", saved))


def bench_auto(folder):
    """auto, against a plain float32 run of the same samples"""
    path = skeletons.fill("sd15_unet", folder)
    samples = [unet_sample(path, 64, seed) for seed in range(4)]
    inputs = [f"--inputs={sample}" for sample in samples]
    flags = ("--device=cpu", "--target=cuda", "--fresh", "--work", folder / "work", "-o", folder / "half.onnx")
    ours, peer = compare(
        (CLI, "auto", path, *inputs, *flags), (sys.executable, "-c", PLAIN_RUN, path, *samples), runs=1
    )
    report("auto, sd15_unet at 64x64, four samples", ours, "plain run", peer)
    print(f"  memory ratio {ours.mebibytes / peer.mebibytes:.2f}")


def bench_analyse(folder):
    """placement and the search for fusions on SDXL, without loading it"""
    command = [BIN / "analysis_bench", skeletons.fill("sdxl_unet", folder, sparse=True)]
    for title, milliseconds in json.loads(subprocess.run(command, capture_output=True, check=True).stdout).items():
        print(f"{title}: {milliseconds:.1f} ms")


def bench_cost(folder):
    """the cost model's CPU side, fitted to ONNX Runtime's own times for SD1.5"""
    path = skeletons.fill("sd15_unet", folder)
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "times")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session, feed = onnxruntime.InferenceSession(path, options), dict(np.load(unet_sample(path, 64)))
    for _ in range(3):
        session.run(None, feed)
    found = cli_json("place", path, "--measured", session.end_profiling(), "--save-devices", folder / "devices.json")
    print("fit:", found["measured"]["fits"]["cpu"])
    print("rates:", json.loads((folder / "devices.json").read_text())["cpu"])


def bench_view(folder):
    """the window's response on SDXL, fully expanded, at 1600x1000 in software"""
    command = [BIN / "window_bench", skeletons.fill("sdxl_unet", folder, sparse=True)]
    runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(3)]
    titles = {
        "frame": "frame, 95th percentile",
        "expand_all": "expand all",
        "median_keystroke": "median search keystroke",
        "keystroke": "slowest search keystroke",
        "median_toggle": "median toggle of a node",
        "toggle": "slowest toggle of a node",
    }
    for key, title in titles.items():
        print(f"{title}: {statistics.median(run[key] for run in runs):.1f} ms")


def bench_scale(folder):
    """the window on 20,000 and 200,000 nodes"""
    for named in (True, False):
        paths = [save_chain(folder / f"{blocks}.onnx", blocks, named=named) for blocks in (5000, 50000)]
        small, large = compare(*map(window, paths), runs=3)
        growth = f"time x{large.seconds / small.seconds:.1f}, memory x{large.mebibytes / small.mebibytes:.1f}"
        print(f"{'named' if named else 'nameless'}: {small} to {large}; {growth}")


def main():
    benches = {name[6:]: each for name, each in globals().items() if name.startswith("bench_")}
    listing = "\n".join(f"  {name:8} {bench.__doc__}" for name, bench in benches.items())
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument("--folder", type=Path, default=BIN.parent, help="where the models are made, and removed again")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(benches):
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    for name in arguments.names or benches:
        print(f"== {name}: {benches[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
            benches[name](Path(folder))


if __name__ == "__main__":
    main()
