"""What is blocked, by whom, and what wins."""

import json
import re

import pytest

from harness import FLOAT, HALF, cli, cli_error, f32, output_types, parse

GRAPH = """g (float[2] x) => (float[2] y) {
    ["/first/Relu"] a = Relu(x)
    ["/first/inner/Tanh"] b = Tanh(a)
    ["/second/Mul"] c = Mul(b, k)
    ["/second/Mul_1"] d = Mul(c, k)
    ["/second/Sqrt"] e = Sqrt(d)
    ["/last/Tanh"] y = Tanh(e) }"""
AUTOMATIC = {"/second/Mul_1", "/second/Sqrt"}


@pytest.fixture
def space(workspace):
    return workspace(parse(GRAPH, k=f32(300))).profile({"x": f32([20, 30])})


def test_the_threshold_applies_to_inputs_and_outputs(space):
    assert space.blocked() == AUTOMATIC
    assert (
        space.blocked("--threshold=25") == {"/first/Relu", "/first/inner/Tanh", "/second/Mul", "/last/Tanh"} | AUTOMATIC
    )
    risk = space.risks()["/second/Sqrt"]
    assert (risk["op"], risk["kind"]) == ("Sqrt", "overflow")
    assert risk["reason"] == "input 'd' reaches 90000, past the threshold of 50000"


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_what_is_not_finite_is_at_risk(space, value):
    assert space.profile({"x": f32([value, 0])}).risks()["/first/Relu"]["kind"] == "not_finite"


def test_a_value_near_the_threshold_only_warns(workspace):
    risk = workspace(parse(GRAPH, k=f32(200))).profile({"x": f32([20, 30])}).risks()["/second/Sqrt"]
    assert (risk["kind"], risk["blocked"]) == ("near_threshold", False)


@pytest.mark.parametrize(
    ("flags", "blocked"),
    [
        (["--block-node=/first/Relu"], AUTOMATIC | {"/first/Relu"}),
        (["--block-op=Tanh"], AUTOMATIC | {"/first/inner/Tanh", "/last/Tanh"}),
        (["--block-scope=first"], AUTOMATIC | {"/first/Relu", "/first/inner/Tanh"}),
        (["--block-regex=[RT](elu|anh)$", "--allow-regex=inner"], AUTOMATIC | {"/first/Relu", "/last/Tanh"}),
        (["--allow-node=/second/Sqrt"], {"/second/Mul_1"}),
        (["--allow-op=Mul"], {"/second/Sqrt"}),
        (["--block-op=Tanh", "--allow-node=/last/Tanh"], AUTOMATIC | {"/first/inner/Tanh"}),
        (["--allow-op=Mul", "--block-node=/second/Mul"], {"/second/Mul", "/second/Sqrt"}),
        (["--block-scope=/first/", "--allow-scope=first/inner"], AUTOMATIC | {"/first/Relu"}),
        (["--allow-op=Relu", "--block-scope=first"], AUTOMATIC | {"/first/Relu", "/first/inner/Tanh"}),
    ],
)
def test_the_more_exact_rule_wins_in_the_report_and_in_the_file(space, flags, blocked):
    assert space.blocked(*flags) == blocked
    types = output_types(space.convert(*flags))
    assert {name: kind for name, kind in types.items() if name.startswith("/")} == {
        name: FLOAT if name in blocked else HALF for name in types if name.startswith("/")
    }


def test_what_the_schema_forbids_stays_float32(workspace):
    space = workspace(parse("g (float[2] x) => (float[2] y) { [celu] y = Celu(x) }"))
    assert output_types(space.convert("--allow-node=celu"))["celu"] == FLOAT


def test_blocking_a_loop_blocks_its_body(workspace):
    text = """g (float[2] x, int64 n, bool c) => (float[2] y) {
        [loop] y = Loop(n, c, x) < body = b (int64 i, bool on, float[2] v) => (bool on2, float[2] w) {
            on2 = Identity(on)
            [first] t = Tanh(v)
            [second] w = Tanh(t) } > }"""
    types = output_types(workspace(parse(text)).convert("--block-node=loop", "--allow-node=loop/body/second"))
    assert (types["loop"], types["first"], types["second"]) == (FLOAT, FLOAT, HALF)


def test_unnamed_and_duplicate_nodes_have_ids_of_their_own(workspace):
    text = "g (float[2] x) => (float[2] y) { a = Relu(x)\n [same] b = Tanh(a)\n [same] y = Tanh(b) }"
    space = workspace(parse(text)).profile()
    assert space.blocked("--block-regex=.") == {"Relu@a", "same@b", "same@y"}
    assert space.blocked("--block-node=same", "--allow-node=same@y") == {"same@b"}
    assert output_types(space.convert("--block-node=same@b"))["same"] == FLOAT


@pytest.mark.parametrize(
    ("flag", "hint"),
    [
        ("--block-node=/second/Sqr", "Did you mean '/second/Sqrt'"),
        ("--allow-node=Relu", "'/first/Relu'"),
        ("--block-node=d", "its producer, '/second/Mul_1'"),
        ("--block-op=tanh", "Did you mean 'Tanh'"),
        ("--block-scope=frist", "Did you mean 'first'"),
        ("--block-regex=^Mul", "matches nothing"),
        ("--block-regex=(", "not a valid regular expression"),
    ],
)
def test_a_name_that_matches_nothing_is_an_error(space, flag, hint):
    assert hint in cli_error("convert", space.source, flag, "-o", space.target)
    assert not space.target.exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--threshold=65505"],
        ["--threshold=0"],
        ["--threshold=nan"],
        ["--io=half"],
        ["--what"],
        ["--block-op=Mul", "--allow-op=Mul"],
    ],
)
def test_wrong_usage_exits_with_2(space, flags):
    assert cli_error("risks", space.source, *flags, code=2)


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_saved_list_needs_no_profile(space, form):
    path = space.folder / "list"
    cli("script", space.source, *space.profile_flags, "--block-op=Relu", "--format", form, "-o", path)
    space.profile_flags = []
    assert space.blocked("--block-list", path) == AUTOMATIC | {"/first/Relu"}
    assert space.blocked("--block-list", path, "--allow-node=/second/Sqrt") == {"/first/Relu", "/second/Mul_1"}


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf/first/Relu\r\n\r\n/last/Tanh \r\n",
        "/first/Relu\r\n/last/Tanh".encode("utf-16"),
        b"/first/Relu\r/last/Tanh\r",
        b"# by hand\n/first/Relu, /last/Tanh,\n",
        b"[\n  '/first/Relu',  # first\n  \"/last/Tanh\",\n]\n",
        "“/first/Relu”, “/last/Tanh”".encode(),
    ],
)
def test_a_pasted_list_reads_like_a_clean_one(space, content):
    (space.folder / "list.txt").write_bytes(content)
    assert space.blocked("--block-list", space.folder / "list.txt") == AUTOMATIC | {"/first/Relu", "/last/Tanh"}


@pytest.mark.parametrize("form", ["ort", "occ", "autocast", "json", "text", "command"])
def test_each_format_round_trips_with_hostile_names(workspace, form):
    names = ["a'b\"c", "x, y", "$(touch gone) `z`", "back\\slash.*", "größe ✓", "# no comment", "[0]", " padded "]
    model = parse("g (float[2] v0) => (float[2] v9) {" + "".join(f"v{i + 1} = Neg(v{i})\n" for i in range(9)) + "}")
    for node, name in zip(model.graph.node, [*names, "free"]):
        node.name = name
    space = workspace(model)
    cli(
        "script",
        space.source,
        *(f"--block-node={name}" for name in names),
        "--format",
        form,
        "-o",
        space.folder / "list",
    )
    assert space.blocked("--block-list", space.folder / "list") == set(names)


def test_the_runtimes_overflow_dump_is_read_and_never_run(workspace):
    space = workspace(parse('g (float[2] x) => (float[2] y) { ["it\'s"] a = Neg(x)\n [other] y = Abs(a) }'))
    dump = """Found 1 nodes cannot be converted to half precision due to potential input/output overflow.
Operator frequencies for these nodes:
Neg : 1
# -------
from onnxruntime.transformers.onnx_model import OnnxModel
open('ran', 'w')
node_block_list = [
  'it's',
]
m.convert_float_to_float16(keep_io_types=False, node_block_list=node_block_list)
"""
    (space.folder / "dump.txt").write_text(dump, "utf-16", newline="\r\n")
    assert space.blocked("--block-list", space.folder / "dump.txt") == {"it's"}


def test_a_list_for_another_model_says_what_still_matches(space):
    saved = {"format": "halfscope-block-list", "version": 1, "model": {"name": "old.onnx", "fingerprint": "0"}}
    (space.folder / "list.json").write_text(json.dumps({**saved, "block": {"nodes": ["/first/Relu", "gone"]}}))
    done = cli("risks", space.source, "--block-list", space.folder / "list.json")
    assert "(old.onnx): 1 of its 2 rules still match" in done.stderr
    assert "/first/Relu" in done.stdout


def test_each_pattern_of_a_long_list_matches_as_it_would_alone(workspace):
    names = [f"/layer.{index}/{op}" for index in range(120) for op in ("Mul", "add_1")]
    names += ["Größe", "GRÖSSE", "模型/一", "模型/二", "\u212aelvin", "77"]
    steps = "".join(f'["{name}"] v{index + 1} = Neg(v{index})\n' for index, name in enumerate(names))
    space = workspace(parse(f"g (float[2] v0) => (float[2] v{len(names)}) {{ {steps} }}"))
    patterns = [rf"^/layer\.{index}/.*ul$" for index in range(0, 100, 3)]
    patterns += [r"(?i)LAYER\.11[0-3]/ADD", r"\.(5|70)/a", "(?i)grÖße", "型/二", "(?i)^kelvin", r"^\d+$"]
    path = space.folder / "list.json"
    path.write_text(json.dumps({"format": "halfscope-block-list", "version": 1, "block": {"patterns": patterns}}))
    wanted = {name for name in names if any(re.search(pattern, name) for pattern in patterns)}
    assert space.blocked("--block-list", path) == wanted
