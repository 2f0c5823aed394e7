"""Profiles against numpy, and the inputs that people really have."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import skeletons
from harness import FLOAT, cli, cli_error, f32, i64, normal, parse, run_plainly

IDENTITY = "g (float[n,3] x) => (float[n,3] y) { y = Identity(x) }"


def numpy_range(arrays):
    values = np.concatenate([array.ravel() for array in arrays])
    finite = values[np.isfinite(values)]
    extremes = {"min": finite.min(), "max": finite.max()} if finite.size else {"min": None, "max": None}
    return {**extremes, "nan": np.isnan(values).sum(), "inf": np.isinf(values).sum(), "zero": (values == 0).sum()}


def assert_range(found, arrays):
    wanted = numpy_range(arrays)
    assert {key: found[key] for key in wanted} == wanted


def feeds_for(model, count):
    generator = np.random.default_rng(1)
    for _ in range(count):
        feed = {}
        for value in model.graph.input:
            dims = enumerate(value.type.tensor_type.shape.dim)
            shape = [dim.dim_value or (8 if axis else 1) for axis, dim in dims]
            is_float = value.type.tensor_type.elem_type == FLOAT
            feed[value.name] = f32(generator.standard_normal(shape)) if is_float else generator.integers(0, 2, shape)
        yield feed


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
    assert "random inputs with n=1" in message
    assert "cannot be reshaped" in message
    assert "onnxruntime::" not in message


def test_cuda_never_falls_back_silently(workspace):
    space = workspace(parse(IDENTITY))
    assert "CUDA" in cli_error("profile", space.source, "--device=cuda", "-o", space.target)


def test_progress_comes_as_json_lines(workspace):
    space = workspace(parse(IDENTITY))
    lines = cli("profile", space.source, "--samples=2", "--progress=json", "-o", space.target).stderr.splitlines()
    assert "Running sample 2 of 2" in [json.loads(line)["stage"] for line in lines]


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
