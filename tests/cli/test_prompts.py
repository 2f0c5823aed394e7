"""From prompts alone to a verdict, on a trained model; and inputs that are drawn at random."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from harness import HALF, cli, cli_error, cli_json, i64, parse

PROMPTS = ["The lighthouse keeper climbed the stairs.", "Où est la gare ?", "Name three rivers.", "It rained all day."]


@pytest.fixture(scope="module")
def minilm():
    return Path(os.environ["HALFSCOPE_SMALL_MODEL"])


def test_a_trained_encoder_is_proven_from_prompts(minilm, tmp_path):
    (prompts := tmp_path / "prompts.txt").write_text("\r\n\r\n".join(PROMPTS), encoding="utf-16")
    env = {"PATH": Path(os.environ["HALFSCOPE_TOKENIZING_PYTHON"]).parent, "HOME": tmp_path}
    words = ["auto", minilm, "--prompts", prompts, "-o", tmp_path / "half"]
    report = cli_json(*words, env=env)
    (model,) = report["models"].values()
    assert (report["verdict"], model["samples"], model["outputs"][0]["measure"]) == ("proven", 4, "cosine")
    assert (tmp_path / "half/tokenizer.json").read_bytes() == (minilm / "tokenizer.json").read_bytes()

    tokens = i64([[101, 2019, 16100, 6251, 2055, 4153, 1012, 102]])
    feed = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    paths = (minilm / "onnx/model.onnx", tmp_path / "half/onnx/model.onnx")
    wanted, found = (onnxruntime.InferenceSession(path).run(None, feed)[0] for path in paths)
    assert np.abs(wanted - found).max() < 0.02
    weights = onnx.load(paths[1], load_external_data=False).graph.initializer
    assert max(weights, key=lambda weight: np.prod(weight.dims)).data_type == HALF

    notes = cli(*words, "--prompt=One more.", env=env).stderr
    assert "reusing the samples of 4 inputs" in notes
    assert "in Python, on 1 input" in notes


def test_a_missing_package_is_named_with_the_command_that_installs_it(minilm, tmp_path):
    python = shutil.which("python")
    error = cli_error("auto", minilm, "--prompt=a", "--python", python, "-o", tmp_path / "half")
    assert f"{python} -m pip install transformers" in error


def python_after(command, folder):
    """A Python that first runs a shell command."""
    program = folder / "python"
    program.write_text(f'#!/bin/sh\n{command}\nexec "{os.environ["HALFSCOPE_TOKENIZING_PYTHON"]}" "$@"\n')
    program.chmod(0o755)
    return ["--python", program, "--work", folder / "work", "-o", folder / "half"]


def test_a_line_that_a_library_left_unfinished_does_not_hide_the_recording(minilm, tmp_path):
    flags = python_after("printf 'Loading: 50 of 100'", tmp_path)
    assert cli_json("auto", minilm, "--prompt=a cat", "--prompt=a dog", *flags)["verdict"] == "proven"


def test_the_error_holds_pythons_last_line_even_if_it_is_wide(minilm, tmp_path):
    flags = python_after(r"printf 'first\nn\0o\0 \0D\0L\0L\0\n\0'; exit 7", tmp_path)
    assert "exit code 7 (no DLL)" in cli_error("auto", minilm, "--prompt=a", *flags).splitlines()[-1]


def test_the_wrong_kind_of_input_is_named(minilm, tmp_path):
    (tmp_path / "cat.png").touch()
    flags = ["--python", os.environ["HALFSCOPE_TOKENIZING_PYTHON"], "--media", tmp_path]
    assert "takes text" in cli_error("auto", minilm, *flags, "-o", tmp_path / "half")


@pytest.mark.parametrize("total", ["past_sequence_length + sequence_length", "past_sequence_length + 1", "total_len"])
def test_random_positions_count_up_and_sums_are_computed(workspace, total):
    model = parse("""g (int64[1,sequence_length] position_ids, float[1,past_sequence_length] past, float[1,t] mask)
        => (float[1,?] y) {
        positions = Cast<to=1>(position_ids)
        joined = Concat<axis=1>(past, positions)
        y = Mul(joined, mask)
    }""")
    model.graph.input[2].type.tensor_type.shape.dim[1].dim_param = total
    ranges = workspace(model).profile(flags=["--dim=past_sequence_length=5", "--dim=sequence_length=3"]).ranges()
    assert (ranges["positions"]["min"], ranges["positions"]["max"], ranges["mask"]["count"]) == (5, 7, 8)
