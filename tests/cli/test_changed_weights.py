"""A profile is of one set of weights, and whoever meets another says so."""

import json
import os

import numpy as np
import onnx
import pytest

from harness import cli, cli_error, cli_json, cli_until, normal, parse

PRODUCT = "g (float[1,64] x) => (float[1,n] y) { [product] y = MatMul(x, w) }"
EXTERNAL = {"save_as_external_data": True, "location": "weights"}


def overwrite_last(space, number):
    """In place, and with the file's times put back."""
    path = space.folder / "weights"
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(np.float32(number).tobytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def drop_digest(path):
    saved = json.loads(path.read_text())
    del saved["model"]["weights_digest"], saved["model"]["files_stamp"]
    path.write_text(json.dumps(saved))


def warnings(space):
    return " ".join(cli_json("ranges", space.source, *space.profile_flags)["warnings"])


@pytest.mark.parametrize("has_digest", [True, False])
def test_one_changed_element_is_noticed(workspace, tmp_path, has_digest):
    space = workspace(parse(PRODUCT, w=normal(64, 8)), **EXTERNAL).profile()
    old = space.profile_flags[1]
    if not has_digest:
        drop_digest(old)
    assert warnings(space) == ""
    overwrite_last(space, 1e5)
    assert "different weights" in warnings(space)
    assert space.risks()["product"]["kind"] == "weight"
    cli("profile", space.source, "-o", tmp_path / "new.profile")
    assert "different weights" in cli_error("merge", old, tmp_path / "new.profile", "-o", tmp_path / "both.profile")


def test_integer_weights_and_their_order_count(workspace):
    text = "g (float[300] x) => (float[300] y) { f = Cast<to=1>(w)\n y = Mul(x, f) }"
    space = workspace(parse(text, w=np.arange(300))).profile()
    onnx.save(parse(text, w=np.array([*range(298), 299, 298])), space.source)
    assert "different weights" in warnings(space)


def test_the_same_weights_stored_in_another_way_are_no_change(workspace):
    weight = normal(64, 40_000)
    space = workspace(parse(PRODUCT, w=weight), **EXTERNAL).profile()
    assert "Checking weights" not in cli("ranges", space.source, *space.profile_flags, "--progress=json").stderr
    model = parse(PRODUCT)
    model.graph.initializer.append(onnx.helper.make_tensor("w", onnx.TensorProto.FLOAT, weight.shape, weight))
    onnx.save(model, space.source)
    assert warnings(space) == ""


def test_weights_that_change_during_a_run_end_it(workspace):
    space = workspace(parse(PRODUCT, w=np.ones((64, 8), np.float32)), **EXTERNAL)
    flags = ["--samples=1000000", "--distribution=x=constant(1)", "-o", space.folder / "run.profile"]
    with cli_until("sample 3 of", "profile", space.source, *flags) as run:
        with (space.folder / "weights").open("r+b") as file:
            file.write(np.full(64, 2, np.float32).tobytes())
        assert "weights has changed while the model ran" in run.stderr.read()
    assert run.returncode == 1
    assert json.loads((space.folder / "run.profile").read_text())["tensors"]["y"]["max"] == 64
