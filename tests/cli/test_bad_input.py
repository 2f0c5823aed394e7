"""Each bad input gets exit code 1 and one message, in bounded time and memory, and an earlier output stays whole."""

import io
import json
import pickle
import resource
import zipfile

import numpy as np
import onnx
import pytest

from harness import BIN, cli, cli_error, cli_json, f32, normal, parse

GOOD = "g (float[n] x) => (float[n] y) { y = Relu(x) }"
# Sanitizers reserve terabytes of address space.
IS_SANITIZED = BIN.parent.name != "release"


def cap_memory():
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def refusal(folder, named, *arguments):
    (output := folder / "earlier").write_text("whole")
    before = sorted(folder.iterdir())
    lines = cli_error(*arguments, "-o", output, preexec_fn=cap_memory).splitlines()
    assert (output.read_text(), sorted(folder.iterdir())) == ("whole", before)
    assert len(lines) == 1
    assert named.name in lines[0]
    return lines[0]


def with_dims(*dims):
    model = parse("g (float[2] x) => (float[2] y) { y = Add(x, w) }", w=f32([1, 2]))
    model.graph.initializer[0].dims[:] = dims
    return model.SerializeToString()


def delimited(field, content):
    return (
        onnx.GraphProto(doc_string="x" * len(content))
        .SerializeToString()[: -len(content)]
        .replace(b"\x52", bytes([field << 3 | 2]), 1)
        + content
    )


def nested(depth):
    graph = b"\x12\x01g"
    for _ in range(depth):
        graph = delimited(1, delimited(5, delimited(6, graph)))
    return delimited(7, graph)


def doubling_functions():
    calls = "".join(
        f'<domain: "local", opset_import: ["local": 1]> F{i} (v) => (r) '
        f"{{ a = local.F{i + 1}(v)\n r = local.F{i + 1}(a) }}\n"
        for i in range(40)
    )
    return parse("g (float[2] x) => (float[2] y) { y = local.F0(x) }\n" + calls).SerializeToString()


MODELS = {
    "it is empty; download": lambda: b"",
    "cut short": lambda: parse(GOOD, w=normal(9000)).SerializeToString()[:9000],
    "git lfs pull": lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
    "a web page": lambda: b"\xef\xbb\xbf\n  <!DOCTYPE html><html>",
    "safetensors": lambda: b'\x10\0\0\0\0\0\0\0{"weight": {}}  ',
    "zip archive": lambda: b"PK\x03\x04 a checkpoint",
    "Python pickle": lambda: pickle.dumps({"weight": 1}, 2),
    "ONNX Runtime's own format": lambda: b"\x14\0\0\0ORTM" + bytes(40),
    "not an ONNX model": lambda: b"just some words in a file",
    "damaged near byte": lambda: b"\x3a\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
    "impossible shape": lambda: with_dims(2**62, 2**62),
    "its shape and type need": lambda: with_dims(2**38),
    "part of a cycle": lambda: parse(
        "g (float[2] x) => (float[2] y) { a = Add(x, y)\n y = Relu(a) }"
    ).SerializeToString(),
    "nothing makes it": lambda: parse("g (float[2] x) => (float[2] y) { y = Add(x, lost) }").SerializeToString(),
    "more than 1,000,000 nodes": lambda: delimited(7, b"\x0a\x00" * 5_000_000),
    "more than 31 deep": lambda: nested(5000),
    "more than 100,000 bytes": lambda: parse(GOOD.replace("y =", f"[{'n' * 200_000}] y =")).SerializeToString(),
    "functions expand": doubling_functions,
}


@pytest.mark.parametrize("cause", MODELS)
def test_a_bad_model(tmp_path, cause):
    (path := tmp_path / "model.onnx").write_bytes(MODELS[cause]())
    assert cause in refusal(tmp_path, path, "convert", path)


# Fuzzing found that onnx's inference crashes on these, or fills the memory.
SENSELESS = [
    (17, "float[2,3] x", "y, m = LayerNormalization<axis=9223372036854775807>(x, x)"),
    (17, "float[2,3] x, int64[4294967296] s", "y = Reshape(x, s)"),
    (23, "float[1,2,4] x", "y = Attention<q_num_heads=0, kv_num_heads=0>(x, x, x)"),
    (13, "float[1,4,2] x, int64[1,2,0] i", "y = GatherND<batch_dims=-2>(x, i)"),
    (18, "float[4] x", "y, z = Split<num_outputs=2147483647>(x)"),
    (9, "float[2] x", "e = Constant<value=float[0] {}>()\ny = OneHot(x, e, x)"),
    (17, "float[2] x", "z = Constant<value=int64 {0}>()\ns = SplitToSequence(x, z)\ny = SequenceAt(s, z)"),
]


@pytest.mark.parametrize(("opset", "inputs", "nodes"), SENSELESS)
def test_a_node_that_makes_no_sense_can_still_be_looked_at(workspace, opset, inputs, nodes):
    model = parse(f"g ({inputs}) => (float[a,b] y) {{ {nodes} }}", opset)
    assert len(cli_json("place", workspace(model).source, preexec_fn=cap_memory)["nodes"]) == len(model.graph.node)


@pytest.mark.parametrize("states_its_size", [True, False])
def test_an_archive_that_inflates_without_bound(workspace, states_its_size):
    space, header = workspace(parse(GOOD)), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (100 << 20,)})
    with zipfile.ZipFile(path := space.folder / "bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("x.npy", "w") as entry:
            entry.write(header.getvalue() + bytes(400 << 20))
        if not states_its_size:
            archive.getinfo("x.npy").file_size = 1000
    assert "inflates" in refusal(space.folder, path, "profile", space.source, "--inputs", path, "--device=cpu")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace('"version":1', '"version":99'), "upgrade Halfscope"),
        (
            lambda text: (
                text.replace('"x"', '"p"').replace('"y"', '"q"').replace('"fingerprint":"', '"fingerprint":"0')
            ),
            "profile this model",
        ),
        (lambda text: text.replace('"samples":1', '"samples":-1'), "(/run/samples) -1 is no whole number"),
        (lambda text: text.replace('"shapes":', '"shapes":null,"other":'), "is damaged"),
        (lambda text: '{"a":' * 100_000 + "0" + "}" * 100_000, "too deeply"),
    ],
)
def test_a_bad_profile(workspace, edit, cause):
    space = workspace(parse(GOOD)).profile()
    path = space.profile_flags[1]
    path.write_text(edit(path.read_text()))
    assert cause in refusal(space.folder, path, "convert", space.source, "--profile", path)


def test_no_regex_takes_long(workspace):
    space = workspace(parse(GOOD.replace("y =", f"[{'a' * 5000}] y =")))
    assert "matches" in cli_error("risks", space.source, "--block-regex=(a+)+b", preexec_fn=cap_memory)
    rules = {"device_placement": [{"node_type": "onnx.*", "onnx_node_name": "(a*)*b", "device": "cpu"}]}
    (space.folder / "pins.json").write_text(json.dumps(rules))
    cli("place", space.source, "--placement", space.folder / "pins.json", "--require-cuda", preexec_fn=cap_memory)
