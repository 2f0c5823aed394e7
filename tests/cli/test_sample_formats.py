"""The forms in which people have their inputs."""

import base64
import io
import json

import numpy as np
import onnx
import pytest

from harness import cli_error, cli_json, f32, i64, normal, parse

MODEL = "g (float[n,3] x, int64[1] k) => (float[n,3] y) { f = Cast<to=1>(k)\n y = Mul(x, f) }"
FEEDS = [{"x": normal(rows, 3), "k": i64([rows])} for rows in (2, 5)]


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def save_test_sets(folder, named=True):
    for index, feed in enumerate(FEEDS):
        (inside := folder / f"test_data_set_{index}").mkdir()
        for slot, (name, array) in enumerate(feed.items()):
            onnx.save_tensor(onnx.numpy_helper.from_array(array, name if named else ""), inside / f"input_{slot}.pb")
        onnx.save_tensor(onnx.numpy_helper.from_array(normal(1)), inside / "output_0.pb")
    return folder


def save_arrays(folder):
    for index, feed in enumerate(FEEDS):
        (inside := folder / f"step {index}").mkdir()
        for name, array in feed.items():
            np.save(inside / f"{name}.npy", array)
    return folder


def save_polygraphy(folder, encoding="utf-8"):
    def encode(array):
        return {"array": base64.b64encode(npy(array)).decode(), "polygraphy_class": "ndarray"}

    feeds = [{name: encode(array) for name, array in feed.items()} for feed in FEEDS]
    (folder / "inputs.json").write_text(json.dumps(feeds, indent=4), encoding)
    return folder / "inputs.json"


@pytest.mark.parametrize(
    "save",
    [
        save_test_sets,
        lambda folder: save_test_sets(folder, named=False),
        save_arrays,
        save_polygraphy,
        lambda folder: save_polygraphy(folder, "utf-8-sig"),
        lambda folder: save_polygraphy(folder, "utf-16"),
    ],
)
def test_each_form_reads_like_npz(workspace, tmp_path, save):
    def without_sample_names(ranges):
        return {name: found | {"peak_sample": None} for name, found in ranges.items()}

    wanted = workspace(parse(MODEL)).profile(*FEEDS).ranges()
    (tmp_path / "inputs").mkdir()
    found = workspace(parse(MODEL)).profile(flags=["--inputs", save(tmp_path / "inputs")]).ranges()
    assert without_sample_names(found) == without_sample_names(wanted)


def test_each_npy_is_a_sample_of_a_model_with_one_input(workspace):
    space = workspace(parse("g (float[2] x) => (float[2] y) { y = Neg(x) }"))
    for index in range(3):
        np.save(space.folder / f"image{index}.npy", np.float64([index, 0]))
    assert cli_json("profile", space.source, "--inputs", space.folder, "-o", space.folder / "p")["samples"] == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", b'[{"x": 3}]'), ("a.json", b"[{"), ("input_0.pb", b"\xff" * 9), ("x.npy", npy(np.array([{}], object)))],
)
def test_a_bad_file_is_named(workspace, name, content):
    space = workspace(parse(MODEL))
    (space.folder / name).write_bytes(content)
    assert name in cli_error("profile", space.source, "--inputs", space.folder / name, "-o", space.folder / "p")


def profile(space, *paths, run=cli_json):
    flags = [word for path in paths for word in ("--inputs", path)]
    return run("profile", space.source, *flags, "-o", space.folder / "model.profile")


def test_every_sample_in_a_tree_of_all_forms_is_used(workspace, tmp_path):
    root = tmp_path / "inputs"
    (deep := root / "a" / "b").mkdir(parents=True)
    for save in (save_test_sets, save_arrays, save_polygraphy):
        save(root)
    for path in (root / "top.npz", root / "._top.npz", deep / "deep.NPZ", deep / "bare"):
        with path.open("wb") as file:
            np.savez(file, **FEEDS[0])
    (deep / "circle").symlink_to(root)
    (deep / "notes.txt").write_text("from the validation set")
    report = profile(workspace(parse(MODEL)), root)
    assert report["samples"] == 3 * len(FEEDS) + 3
    assert report["warnings"] == [f"{deep / 'notes.txt'} is no sample for this model, and is not used"]


def test_named_arrays_make_a_sample_for_each_folder(workspace, tmp_path):
    space, files = workspace(parse(MODEL)), sorted(save_arrays(tmp_path).glob("step*/*.npy"))
    assert profile(space, *files)["samples"] == 2
    assert profile(space, files[0], files[3])["samples"] == 1
    assert "input 'x' is missing" in profile(space, *files[:3], run=cli_error)


def test_an_array_that_may_be_a_sample_is_never_dropped(workspace, tmp_path):
    space, folder = workspace(parse(MODEL)), save_arrays(tmp_path) / "step 0"
    np.save(folder / "labels.npy", normal(7))
    assert "labels.npy is no sample" in profile(space, folder)["warnings"][0]
    onnx.save_tensor(onnx.numpy_helper.from_array(normal(2, 3), "x"), folder / "input_0.pb")
    assert "second array for input 'x'" in profile(space, folder, run=cli_error)
    np.save(folder / "x_2.npy", normal(2, 3))
    assert "x_2.npy" in profile(space, folder, run=cli_error)


def test_a_capture_hides_no_sample_beside_it(workspace, tmp_path):
    space, root = workspace(parse(MODEL)), tmp_path / "captured"
    (root / "net").mkdir(parents=True)
    manifest = {"format": "halfscope-capture", "version": 1, "model": str(space.source), "inputs": ["x", "k"]}
    (root / "net/capture.json").write_text(json.dumps(manifest))
    for path in ("net/0.npz", "extra.npz"):
        np.savez(root / path, **FEEDS[0])
    assert profile(space, root)["samples"] == 2
    assert "extra.npz" in cli_error("profile", space.folder, "--inputs", root, "-o", tmp_path / "profiles")
    (root / "net/capture.json").write_text(json.dumps(manifest | {"modle": None}))
    assert "'modle' is no key" in profile(space, root, run=cli_error)


COLOURS = np.array([["red", "grün"], ["", "模型"]])


@pytest.mark.parametrize(
    "save",
    [
        lambda folder: np.savez(folder / "0.npz", s=COLOURS),
        lambda folder: np.save(folder / "0.npy", np.asfortranarray(COLOURS.astype(">U9"))),
        lambda folder: np.save(folder / "0.npy", np.char.encode(COLOURS, "utf-8")),
        lambda folder: onnx.save_tensor(onnx.numpy_helper.from_array(COLOURS.astype(object)), folder / "input_0.pb"),
    ],
    ids=["npz", "big-endian fortran", "bytes", "tensor"],
)
def test_strings_can_be_given(workspace, save):
    encoder = 'ai.onnx.ml.LabelEncoder<keys_strings=["red","grün","","模型"], values_floats=[1.0,2.0,3.0,4.0]>'
    text = f"g (string[2,2] s) => (float y) {{ n = {encoder}(s)\n p = Mul(n, k)\n y = ReduceSum<keepdims=0>(p) }}"
    model = parse(text, k=f32([[1000, 100], [10, 1]]))
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 2))
    space = workspace(model)
    assert "give real inputs" in profile(space, run=cli_error)
    save(space.folder)
    assert space.profile(flags=["--inputs", space.folder]).ranges()["y"]["max"] == 1234
    assert cli_json("time", space.source, "--inputs", space.folder, "--runs=1")["samples"] == 1
    assert cli_json("verify", space.source, "--to=fp16", "--inputs", space.folder)["ok"]


def test_an_optional_input_may_be_given_or_left_out(workspace):
    text = """g (float[1] x, optional(float[1]) state) => (float[1] y) {
        given = OptionalHasElement(state)
        y = If(given) < then_branch = t () => (float[1] a) { value = OptionalGetElement(state)\n a = Add(x, value) },
                        else_branch = e () => (float[1] b) { b = Neg(x) } > }"""
    space = workspace(parse(text, opset=18))
    assert "leave out the optional input 'state'" in space.profile().report["warnings"][0]
    found = space.profile({"x": f32([1])}, {"x": f32([1]), "state": np.float64([5])}).ranges()["y"]
    assert (found["min"], found["max"]) == (-1, 6)
    assert cli_json("verify", space.source, "--to=fp16", "--inputs", space.folder)["ok"]
    np.save(space.folder / "x.npy", f32([2]))
    np.save(space.folder / "state.npy", f32([7]))
    assert space.profile(flags=["--inputs", space.folder]).ranges()["y"]["max"] == 9
