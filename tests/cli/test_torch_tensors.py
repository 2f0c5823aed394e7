"""Polygraphy's JSON with PyTorch's tensors in it. The samples in tests/data are from the real tools."""

import base64
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import cli_error, f32, parse

SAMPLE = Path(__file__).resolve().parents[1] / "data/polygraphy-torch.json"
BASE = f32(np.arange(24).reshape(4, 6) / 4)
SAVED = {
    "transposed": BASE.T[1:3, 1:],
    "bfloat16": BASE[:2, :3],
    "expanded": f32([[7] * 3, [-(2**40)] * 3]),
    "uint16": f32([[1, 2, 3], [4, 5, 65535]]),
}
# Parts of the pickle of "transposed".
OFFSET, SHAPE, STRIDES, HOOKS = b"QK\x07", b"K\x02K\x03\x86", b"K\x01K\x06\x86", b")Rq\t"


@pytest.mark.parametrize("name", SAVED)
def test_each_element_arrives_in_its_place(workspace, name):
    text = f"g (float[2,3] {name}_) => (float[2,3] y) {{ y = Sub({name}_, wanted) }}"
    model = parse(text, wanted=SAVED[name])
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    difference = workspace(model).profile(flags=["--inputs", SAMPLE]).ranges()["y"]
    assert (difference["count"], difference["zero"]) == (6, 6)


def altered(entry, change):
    """The tensor "transposed", with one entry of its archive changed."""
    saved = base64.b64decode(json.loads(SAMPLE.read_text())[0]["transposed"]["tensor"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == f"archive/{entry}" else source.read(name))
    return buffer.getvalue()


def described(old, new):
    return altered("data.pkl", lambda text: text.replace(old, new))


def refusal(space, tensor):
    path = space.folder / "inputs.json"
    path.write_text(json.dumps([{"x": {"tensor": base64.b64encode(tensor).decode(), "polygraphy_class": "Tensor"}}]))
    return cli_error("profile", space.source, "--inputs", path, "-o", space.folder / "p", cwd=space.folder)


@pytest.fixture
def space(workspace):
    return workspace(parse("g (float[n,m] x) => (float[n,m] y) { y = Neg(x) }"))


BAD = {
    "its storage holds 40 bytes": altered("data/0", lambda data: data[:40]),
    "strides need 860": described(OFFSET, b"QK\xc9"),
    "tensor is damaged": described(OFFSET, b"QJ\xff\xff\xff\xff"),
    "it expands 96": described(SHAPE + b"q\x06" + STRIDES, b"K\x02\x8a\x05\0\0\0\0\x01\x86K\0K\0\x86"),
    "negated": described(HOOKS, HOOKS + b"}X\x03\0\0\0neg\x88s"),
    "torch.ComplexFloatStorage is not supported": described(b"FloatStorage", b"ComplexFloatStorage"),
    "big-endian": altered("byteorder", lambda _: b"big"),
    "lacks data/1": described(b"X\x01\0\0\x000", b"X\x01\0\0\x001"),
    "other than one tensor": altered("data.pkl", lambda _: pickle.dumps({"a": 1}, 2)),
    "PyTorch 1.6": pickle.dumps(1, 2),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_tensor_is_refused_with_its_cause(space, message):
    error = refusal(space, BAD[message])
    assert message in error
    assert "inputs.json[0]: 'x'" in error


def test_a_call_in_a_pickle_is_not_made(space):
    call = b"\x80\x02cos\nmkdir\nX\x03\0\0\0ran\x85R."
    assert "os.mkdir, which is never run" in refusal(space, altered("data.pkl", lambda _: call))
    assert not (space.folder / "ran").exists()


@pytest.mark.parametrize("length", range(0, 154, 11))
def test_a_pickle_that_is_cut_short_is_refused(space, length):
    assert "cut short" in refusal(space, altered("data.pkl", lambda text: text[:length]))
