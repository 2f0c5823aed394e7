"""The projects that `auto` saves and starts from, and the inputs that a project holds."""

import json

import numpy as np
import onnx
import pytest

from harness import cli, cli_error, cli_json, f32, normal, parse
from pipelines import Pipeline

SQUARES = "g (float[4] x) => (float[4] y) { [square] s = Mul(x, x)\n [root] y = Sqrt(s) }"
CANCELS = """g (float[4,32] x) => (float[4,32] y) {
    a = Div(x, root)  b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  [gelu] h = Mul(d, half)
    [up] u = Add(h, shift)  [down] p = Softmax(u)  [last] y = Sin(p)
}"""


@pytest.fixture
def squares(tmp_path):
    onnx.save(parse(SQUARES), tmp_path / "model.onnx")
    (tmp_path / "samples").mkdir()
    for index in range(3):
        np.savez(tmp_path / "samples" / f"{index}.npz", x=np.roll(f32([900 - 100 * index, 1, 2, 3]), index))
    return tmp_path


def judge(folder, *words, code=0):
    words = ["auto", *words, "--work", folder / "work", "--device=cpu"]
    (model,) = cli_json(*words, code=code)["models"].values()
    return model


def test_a_saved_plan_converts_to_the_very_bytes_that_were_judged(tmp_path):
    shift = f32([[0], [-4000], [0], [-4000]])
    onnx.save(parse(CANCELS, root=f32(2**0.5), one=f32(1), half=f32(0.5), shift=shift), tmp_path / "model.onnx")
    np.savez(tmp_path / "sample.npz", x=normal(4, 32))
    outputs = ["--save-projects", tmp_path / "plans", "-o", tmp_path / "judged.onnx"]
    model = judge(tmp_path, tmp_path / "model.onnx", "--inputs", tmp_path / "sample.npz", *outputs, code=3)
    assert model["trials"] > 0
    assert "Gelu" in [node.op_type for node in onnx.load(tmp_path / "judged.onnx").graph.node]
    cli("convert", model["project"], "-o", tmp_path / "again.onnx")
    assert (tmp_path / "again.onnx").read_bytes() == (tmp_path / "judged.onnx").read_bytes()


def test_a_project_brings_its_inputs_and_is_not_profiled_twice(squares):
    first = judge(squares, squares / "model.onnx", "--inputs", squares / "samples", "--save-projects", squares / "a")
    assert (first["files"], first["profiled_samples"], first["held_out_groups"]) == ([], 1, 2)
    second = judge(squares, first["project"], "--save-projects", squares / "b")
    assert (second["verdict"], second["samples"], second["profiled_samples"]) == ("proven", 3, 1)
    assert cli_json("verify", first["project"])["samples"] == 3
    assert cli_json("profile", first["project"], "-o", squares / "all.profile")["samples"] == 3
    assert cli_json("verify", first["project"], "--samples=2")["random_inputs"]


def test_a_projects_limit_and_own_fusions_count(squares):
    first = judge(squares, squares / "model.onnx", "--inputs", squares / "samples", "--save-projects", squares / "a")
    saved = json.loads((squares / "a/model.halfscope").read_text())
    saved["fusion"].update(rules=[], rescales=False, chosen=True)
    (squares / "a/model.halfscope").write_text(json.dumps(saved | {"max_error": 0.25}))
    second = judge(squares, first["project"], "--save-projects", squares / "b")
    assert (second["limit"], second["outputs"][0]["measure"]) == (0.25, "max-error")
    assert json.loads((squares / "b/model.halfscope").read_text())["fusion"]["rules"] == []


def test_the_limit_is_saved_with_the_plan(squares):
    judge(squares, squares / "model.onnx", "--max-error=0.125", "--save-projects", squares / "a", code=3)
    assert json.loads((squares / "a/model.halfscope").read_text())["max_error"] == 0.125


def test_auto_still_rescales_a_project_of_version_2(squares):
    inputs = ["--inputs", squares / "samples"]
    first = judge(squares, squares / "model.onnx", *inputs, "--save-projects", squares / "a")
    saved = json.loads((squares / "a/model.halfscope").read_text())
    del saved["inputs"], saved["max_error"]
    (squares / "a/model.halfscope").write_text(json.dumps(saved | {"version": 2, "fusion": {"rules": ["dead"]}}))
    judge(squares, first["project"], *inputs, "--save-projects", squares / "b")
    fusion = json.loads((squares / "b/model.halfscope").read_text())["fusion"]
    assert (fusion["rules"], fusion["rescales"]) == (["dead"], True)


def test_a_pipelines_models_start_from_their_projects(tmp_path):
    pipeline = Pipeline(tmp_path)
    words = ["auto", pipeline.source, "--work", tmp_path / "work"]
    cli(*words, "--save-projects", tmp_path / "plans", code=3)
    saved = json.loads((tmp_path / "plans/decoder_model.halfscope").read_text())
    saved["block"]["nodes"] = ["head"]
    (tmp_path / "plans/decoder_model.halfscope").write_text(json.dumps(saved))
    models = cli_json(*words, "--projects", tmp_path / "plans", "-o", pipeline.output, code=3)["models"]
    assert [group["example"] for group in models["decoder_model"]["float32"]] == ["head"]
    assert "holds no project" in cli_error(*words, "--projects", tmp_path, "-o", pipeline.output)


def test_saved_projects_replace_nothing(squares):
    assert "is not empty" in cli_error("auto", squares / "model.onnx", "--save-projects", squares)
    assert "--output is required" in cli("auto", squares / "model.onnx", code=2).stderr


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"use": "magic"}, "'use' must be"),
        ({"use": "files", "file": []}, "'file'"),
        ({"use": "random", "random": {"samples": 0}}, "at least 1"),
        ({"use": "random", "random": {"dims": {"n": -1}}}, "whole number"),
        ({"use": "files", "files": ["gone.npz"]}, "gone.npz"),
    ],
)
def test_bad_inputs_in_a_project_are_named(squares, inputs, cause):
    project = judge(squares, squares / "model.onnx", "--save-projects", squares / "a", code=3)["project"]
    saved = json.loads((squares / "a/model.halfscope").read_text())
    (squares / "a/model.halfscope").write_text(json.dumps(saved | {"inputs": inputs}))
    assert cause in cli_error("verify", project)
