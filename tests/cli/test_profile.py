"""Profiles against numpy, and the inputs that people really have."""

import csv
import json
import signal
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import skeletons
from harness import cli, cli_error, cli_json, cli_until, f32, feeds_for, i64, normal, parse, run_plainly

IDENTITY = "g (float[n,3] x) => (float[n,3] y) { y = Identity(x) }"


def numpy_range(arrays):
    values = np.concatenate([array.ravel() for array in arrays])
    finite = values[np.isfinite(values)]
    extremes = {"min": finite.min(), "max": finite.max()} if finite.size else {"min": None, "max": None}
    magnitudes = np.abs(finite[finite != 0])
    counts = {"nan": np.isnan(values).sum(), "inf": np.isinf(values).sum(), "zero": (values == 0).sum()}
    if magnitudes.size:
        exponents = np.maximum(np.frexp(magnitudes)[1] - 1, -127)
        histogram = {"first_exponent": exponents.min(), "counts": np.bincount(exponents - exponents.min()).tolist()}
        counts |= {"smallest": magnitudes.min(), "histogram": histogram}
    return extremes | counts


def assert_range(found, arrays):
    wanted = numpy_range(arrays)
    assert {key: found[key] for key in wanted} == wanted


@pytest.mark.parametrize("name", ["tiny_unet", "tiny_unet_dynamo", "tiny_bert"])
def test_every_float_tensor_has_numpys_range(workspace, tmp_path, name):
    model = skeletons.load(name, tmp_path)
    feeds = list(feeds_for(model, 2))
    space = workspace(model).profile(*feeds)
    assert (space.report["samples"], space.report["device"]) == (2, "cpu")
    ranges = space.ranges()

    names = [output for node in model.graph.node for output in node.output]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    runs = [run_plainly(model.SerializeToString(), feed) for feed in feeds]
    floats = {name: arrays for name, *arrays in zip(names, *runs) if arrays[0].dtype == np.float32}
    assert len(floats) > 50
    for name, arrays in floats.items():
        wanted = numpy_range(arrays)
        # The two runtimes may be different releases, whose kernels sum in another order.
        slack = 1e-4 * max(abs(wanted["min"] or 0), abs(wanted["max"] or 0))
        for key in ("min", "max"):
            assert ranges[name][key] == pytest.approx(wanted[key], abs=slack), name


@pytest.mark.parametrize("rows", [0, 1, 7, 100_003])
def test_hard_values_are_counted_exactly(workspace, rows):
    hard = f32([np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -3e38, 3e38, 1.5])
    samples = [np.random.default_rng(seed).choice(hard, (rows, 3)) for seed in range(2)]
    assert_range(workspace(parse(IDENTITY)).profile(*({"x": x} for x in samples)).ranges()["y"], samples)


def test_bodies_and_functions_are_profiled(workspace):
    text = """g (float[2] x, bool c) => (float[2] y) {
        [loop] grown = Loop(trips, c, x) < body = b (int64 i, bool on, float[2] v) => (bool on2, float[2] t) {
            on2 = Identity(on)
            t = Add(v, v) } >
        [call] negated = local.Flip(grown)
        [if] y = If(c) < then_branch = t () => (float[2] t) { t = Abs(negated) },
                         else_branch = e () => (float[2] t) { t = Exp(negated) } > }
        <domain: "local", opset_import: ["": 17]> Flip (v) => (r) { twice = Add(v, v)\n r = Neg(twice) }"""
    space = workspace(parse(text, trips=i64(3))).profile({"x": f32([1, 2]), "c": np.array(True)})
    extremes = {name: (found["min"], found["max"]) for name, found in space.ranges().items()}
    assert extremes["loop/body/t"] == (2, 16)
    assert extremes["call/twice"] == extremes["if/then_branch/t"] == (16, 32)
    assert "if/else_branch/t" not in extremes
    assert "never ran" in cli("risks", space.source, *space.profile_flags).stderr


def test_random_inputs_follow_their_seed_and_are_labelled(workspace, tmp_path):
    space = workspace(skeletons.load("tiny_bert", tmp_path))
    first, again, other = (space.profile(flags=["--samples=2", f"--seed={seed}"]).ranges() for seed in (1, 1, 2))
    assert first == again != other
    assert space.report["random_inputs"]
    assert "random" in cli("ranges", space.source, *space.profile_flags).stdout
    assert "random" in cli("convert", space.source, *space.profile_flags, "-o", space.target).stderr


def test_dim_sets_a_size_and_rejects_other_names(workspace):
    space = workspace(parse(IDENTITY))
    assert space.profile(flags=["--dim", "n=5"]).ranges()["x"]["count"] == 15
    assert "the open ones are: n" in cli_error("profile", space.source, "--dim=m=5", "-o", space.target)


@pytest.mark.parametrize(
    "save",
    [
        lambda path, x: np.savez_compressed(path, x=x),
        lambda path, x: np.savez(path, x=np.asfortranarray(x)),
        lambda path, x: np.savez(path, x=x.astype(np.float64)),
        lambda path, x: np.savez(path, x=x.astype(">f4")),
        lambda path, x: np.savez(path, x=x, prompt=np.array("a cat")),
        lambda path, x: np.save(path, x),
    ],
    ids=["compressed", "fortran", "float64", "big-endian", "extra array", "npy"],
)
def test_arrays_read_alike_however_they_were_saved(workspace, save):
    x = normal(4, 3, 2)
    space = workspace(parse("g (float[4,3,2] x) => (float[4,2] y) { y = Gather<axis=1>(x, one) }", one=i64(1)))
    save(space.folder / "sample", x)
    assert_range(space.profile(flags=["--inputs", space.folder]).ranges()["y"], [x[:, 1]])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"z": normal(2, 3)}, "input 'x' is missing: expected 'x', found 'z'"),
        ({"x": normal(2, 4)}, "expected shape [n × 3], found [2 × 4]"),
        ({"x": normal(3)}, "expected shape [n × 3], found [3]"),
        ({"x": np.array([{}], object)}, "pickled"),
    ],
)
def test_a_wrong_sample_is_named(workspace, arrays, message):
    space = workspace(parse(IDENTITY))
    np.savez(space.folder / "wrong.npz", **arrays)
    error = cli_error("profile", space.source, "--inputs", space.folder, "-o", space.target)
    assert message in error
    assert "wrong.npz" in error
    assert not space.target.exists()


def test_fractions_are_not_truncated_to_fit_an_integer_input(workspace):
    space = workspace(parse("g (int64[2] n) => (float[2] y) { y = Cast<to=1>(n) }"))
    assert space.profile({"n": np.array([3, 4], np.int32)}).ranges()["y"]["max"] == 4
    np.savez(space.folder / "000.npz", n=[1.5, 2])
    assert "cannot hold the value 1.5" in cli_error(
        "profile", space.source, "--inputs", space.folder, "-o", space.target
    )


def test_the_users_own_runtime_is_used(workspace):
    space = workspace(parse(IDENTITY)).profile(flags=["--runtime", Path(onnxruntime.__file__).parent])
    assert space.report["runtime_version"] == onnxruntime.__version__
    assert "cannot load ONNX Runtime" in cli_error(
        "profile", space.source, "--runtime", space.source, "-o", space.target
    )


def test_a_failed_run_gives_the_reason_without_the_runtimes_source_code(workspace):
    space = workspace(parse("g (float[n,3] x) => (float[2,2] y) { y = Reshape(x, s) }", s=i64([2, 2])))
    message = cli_error("profile", space.source, "-o", space.target)
    assert "random sample 1 of seed 0 (n=1;" in message
    assert "cannot be reshaped" in message
    assert "onnxruntime::" not in message


def test_cuda_never_falls_back_silently(workspace):
    space = workspace(parse(IDENTITY))
    assert "CUDA" in cli_error("profile", space.source, "--device=cuda", "-o", space.target)


def test_progress_comes_as_json_lines(workspace):
    space = workspace(parse(IDENTITY))
    lines = cli("profile", space.source, "--samples=2", "--progress=json", "-o", space.target).stderr.splitlines()
    assert "Running sample 2 of 2" in [json.loads(line).get("stage") for line in lines]


def test_a_profile_of_another_model_is_reported(workspace):
    graph = "g (float[2] x) => (float[2] y) { y = Mul(x, w) }"
    flags = workspace(parse(graph, w=f32([1, 2]))).profile().profile_flags
    assert cli("ranges", workspace(parse(graph, w=f32([1, 2]))).source, *flags).stderr == ""
    assert "different weights" in cli("ranges", workspace(parse(graph, w=f32([1, 3]))).source, *flags).stderr
    assert "2 of its 3 tensors match" in cli("ranges", workspace(parse(IDENTITY)).source, *flags).stderr
    unrelated = workspace(parse("g (float[2] a) => (float[2] b) { b = Abs(a) }"))
    assert "another model" in cli_error("ranges", unrelated.source, *flags)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"nan":0', '"nan":"none"'), "damaged"),
        (lambda text: text.replace('"version":1', '"version":99'), "upgrade Halfscope"),
        (lambda text: "{}", "not a Halfscope profile"),
    ],
)
def test_a_damaged_profile_is_named(workspace, edit, message):
    space = workspace(parse(IDENTITY)).profile()
    path = space.profile_flags[1]
    path.write_text(edit(path.read_text()))
    assert message in cli_error("risks", space.source, *space.profile_flags)


def test_shapes_the_peaks_sample_and_branches_that_never_ran_are_kept(workspace):
    text = """g (float[n,3] x, bool c) => (float[n,3] y, int64 k) { y, k = If(c) <
        then_branch = t () => (float[n,3] a, int64 i) { [taken] a = Neg(x)  i = Size(x) },
        else_branch = e () => (float[n,3] b, int64 j) { [left] b = Abs(x)  j = Size(x) } > }"""
    feeds = [{"x": normal(rows, 3, scale=scale), "c": np.array(True)} for rows, scale in ((2, 1), (1, 99), (5, 1))]
    space = workspace(parse(text.replace("  ", "\n"))).profile(*feeds)
    assert [name.split("/")[-1] for name in space.report["never_ran"]] == ["Size@j", "left"]
    assert space.ranges()["y"]["shapes"] == [[5, 3], [2, 3], [1, 3]]
    assert space.ranges()["y"]["peak_sample"].endswith("001.npz")


def test_merging_equals_one_run(workspace, tmp_path):
    model = skeletons.load("tiny_bert", tmp_path)
    space = workspace(model).profile(*feeds_for(model, 3))
    parts = [tmp_path / f"{index}.profile" for index in (2, 0, 1)]
    for part in parts:
        cli("profile", space.source, "--inputs", space.folder / f"00{part.stem}.npz", "-o", part)
    assert cli_json("merge", *parts, "-o", parts[0])["samples"] == 3
    assert cli_json("ranges", space.source, "--profile", parts[0])["tensors"] == space.ranges()
    other = workspace(parse(IDENTITY)).profile().profile_flags[1]
    assert "another model" in cli_error("merge", parts[1], other, "-o", tmp_path / "mixed.profile")
    assert "twice" in cli_error("merge", parts[1], parts[1], "-o", tmp_path / "mixed.profile")
    assert "no profile" in cli_error("merge", parts[1], "-o", space.source)


@pytest.mark.parametrize("earlier", [False, True])
def test_a_cancelled_run_keeps_its_samples_but_replaces_nothing(workspace, earlier):
    space = workspace(parse(IDENTITY))
    output = space.folder / "run.profile"
    if earlier:
        cli("profile", space.source, "-o", output)
    with cli_until("sample 3 of", "profile", space.source, "--samples=1000000", "-o", output) as run:
        run.send_signal(signal.SIGINT)
        assert "are kept in" in run.stderr.read()
    assert run.returncode == 1
    kept = output.with_suffix(".partial1.profile") if earlier else output
    assert 2 <= cli_json("ranges", space.source, "--profile", kept)["samples"] < 1_000_000
    assert not earlier or cli_json("ranges", space.source, "--profile", output)["samples"] == 1


def test_a_file_can_ask_a_run_to_stop(workspace, monkeypatch):
    space = workspace(parse(IDENTITY))
    output, stop = space.folder / "run.profile", space.folder / "stop"
    monkeypatch.setenv("HALFSCOPE_STOP_FILE", str(stop))
    with cli_until("sample 3 of", "profile", space.source, "--samples=1000000", "-o", output) as run:
        stop.touch()
        assert "are kept in" in run.stderr.read()
    assert run.returncode == 1
    assert 2 <= cli_json("ranges", space.source, "--profile", output)["samples"] < 1_000_000


@pytest.mark.parametrize(("target", "infinite"), [("fp16", 3), ("bf16", 0)])
def test_a_half_model_shows_what_rounding_does_to_it(workspace, target, infinite):
    space = workspace(parse("g (float[3] x) => (float[3] y) { p = Mul(x, x)\n y = Div(p, x) }"))
    half = workspace(space.convert("--to", target, loads=False)).profile({"x": f32([301, 301, 301])})
    assert half.report["emulated"]
    assert "GPU" in half.report["warnings"][0]
    assert half.ranges()["p"]["inf"] == infinite
    assert infinite or half.ranges()["p"]["max"] == 90112  # 300 squared, to eight bits.


def test_a_sample_may_replace_an_initializer(workspace):
    model = parse("g (float[2] x, float[2] w) => (float[2] y) { y = Add(x, w) }", w=f32([1, 2]))
    assert workspace(model).profile({"x": f32([0, 0]), "w": f32([7e4, 0])}).ranges()["w"]["max"] == 7e4


def test_a_distribution_can_be_chosen(workspace):
    space = workspace(parse(IDENTITY))
    found = space.profile(flags=["--dim=n=500", "--distribution=x=uniform(10, 11)"]).ranges()["x"]
    assert 10 <= found["min"] < 10.1 < 10.9 < found["max"] <= 11
    cli_error("profile", space.source, "--distribution=x=gamma(1)", "-o", space.target, code=2)


@pytest.mark.parametrize("name", ["tiny_unet", "tiny_unet_dynamo", "tiny_bert"])
def test_random_inputs_run_unaided(workspace, tmp_path, name):
    assert workspace(skeletons.load(name, tmp_path)).profile().report["samples"] == 1


def test_ranges_export_as_text_that_stays_text(workspace):
    space = workspace(parse('g (float[2] x) => (float[2] y) { ["=cmd|a,\\"b"] y = Neg(x) }')).profile(
        {"x": f32([1, 7e4])}
    )
    table, data = space.folder / "ranges.csv", space.folder / "ranges.json"
    cli("ranges", space.source, *space.profile_flags, "--csv", table, "--model-explorer", data)
    row = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))[-1]
    assert (row["tensor"], row["node"], float(row["min"])) == ("y", "'=cmd|a,\"b", -7e4)
    assert json.loads(data.read_text())["results"]['=cmd|a,"b']["value"] == 7e4


@pytest.mark.parametrize(
    ("name", "threshold"), [("tiny_unet", 3), ("tiny_unet_dynamo", 3), ("tiny_bert", 3), ("tiny_bert", 50000)]
)
def test_every_node_that_the_runtimes_dump_would_flag_is_reported(workspace, tmp_path, name, threshold):
    model = skeletons.load(name, tmp_path)
    feed = next(feeds_for(model, 1))
    reported = {node["name"] for node in workspace(model).profile(feed).risks(f"--threshold={threshold}").values()}

    names = [output for node in model.graph.node for output in node.output]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    arrays = dict(zip(names, run_plainly(model.SerializeToString(), feed))) | feed
    arrays |= {weight.name: onnx.numpy_helper.to_array(weight) for weight in model.graph.initializer}
    large = {name for name, array in arrays.items() if array.dtype == "f" and (np.abs(array) > threshold * 1.001).any()}
    flagged = {node.name for node in model.graph.node if large & {*node.input, *node.output}}
    assert flagged
    assert flagged <= reported
