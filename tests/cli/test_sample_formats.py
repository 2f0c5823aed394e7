"""The forms in which people have their inputs."""

import base64
import io
import json

import numpy as np
import onnx
import pytest

from harness import cli_error, cli_json, i64, normal, parse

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
