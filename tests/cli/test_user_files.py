"""No part of a file that a user wrote is passed over in silence."""

import json
from pathlib import Path

import pytest

from harness import cli, cli_error, cli_json, parse

DATA = Path(__file__).parents[1] / "data"
GRAPH = """g (float[2] x) => (float[2] y) {
    [first] a = Tanh(x)
    [second] b = Abs(a)
    ["third#2"] c = Neg(b)
    ["x, # y"] y = Relu(c) }"""
LIST = json.dumps({"format": "halfscope-block-list", "version": 1, "block": {"nodes": ["first"]}}, indent=1)


@pytest.fixture
def read(workspace):
    """The nodes that a block list blocks, or with `fails` the error."""
    space = workspace(parse(GRAPH))

    def run(text, fails=False):
        (path := space.folder / "list").write_text(text)
        return cli_error("risks", space.source, "--block-list", path) if fails else space.blocked("--block-list", path)

    return run


def test_a_comment_may_follow_a_name(read):
    assert read("first  # overflows, or so\nthird#2\t#too\nx, # y # odd") == {"first", "third#2", "x, # y"}
    assert read("first, second # both, for now") == {"first", "second"}


@pytest.mark.parametrize(
    "text",
    [
        'node_block_list = ["first"]\nnode_block_list += ["second"]',
        'node_block_list = ["first"] + \\\n  ["second"]  # node_block_list.pop()',
        'node_block_list = ["first"]; node_block_list = node_block_list + ["second"]\nprint(len(node_block_list))',
        'op_block_list = DEFAULT_OP_BLOCK_LIST + ["Tanh", "Resize"]\nnode_block_list: tuple[str] = ("second",)',
        'convert(\n  m,\n  op_block_list=["Tanh"]\n  + float16.DEFAULT_OP_BLOCK_LIST,\n  node_block_list={"second"}\n)',
        '"""\nnode_block_list = ["third#2"]\n"""\nconvert(m, node_block_list=["first", "second"], op_block_list=None)',
    ],
)
def test_sums_of_literal_lists_are_read_whole(read, text):
    assert read(text) == {"first", "second"}


@pytest.mark.parametrize(
    "line",
    [
        'node_block_list.append("second")',
        'node_block_list.remove("first")',
        'node_block_list[0] = "second"',
        "del node_block_list[0]",
        "alias = node_block_list",
        "node_block_list += more",
        'node_block_list = more + ["second"]',
        'node_block_list = ["second"] if wide else []',
        'node_block_list = ["first", "second"][1:]',
        'node_block_list = ["sec" "ond"]',
        'node_block_list = [f"{name}"]',
        "node_block_list = [n.name for n in nodes]",
        "convert(m, op_block_list=ops)",
        "def run(m, op_block_list=None): convert(m, op_block_list=op_block_list)",
        'convert(m, **{"op_block_list": ["Abs"]})',
        'other, op_block_list = ["Abs"], ["Neg"]',
    ],
)
def test_python_that_is_only_partly_understood_is_an_error(read, line):
    assert "line 2: " in read(f'node_block_list = ["first"]\n{line}\n', fails=True)


def test_a_list_that_is_cut_short_or_set_twice_is_reported(read, workspace, tmp_path):
    assert "cut short" in read('node_block_list = [\n  "first",\n', fails=True)
    (tmp_path / "twice.py").write_text('node_block_list = ["first"]\nnode_block_list = ["second"]')
    assert "in 2 places" in cli("risks", workspace(parse(GRAPH)).source, "--block-list", tmp_path / "twice.py").stderr


def test_an_op_type_that_the_model_lacks_is_named(workspace, tmp_path):
    (tmp_path / "ops.py").write_text('(a log line\nimport onnx\nop_block_list = ["Tanh", "Rleu"]\nconvert(m)')
    report = cli_json("risks", workspace(parse(GRAPH)).source, "--block-list", tmp_path / "ops.py")
    assert [node["id"] for node in report["nodes"]] == ["first"]
    assert report["warnings"][0].endswith("does not have: Rleu")


def test_a_change_below_the_settings_of_our_script_is_an_error(read, workspace, tmp_path):
    cli("script", workspace(parse(GRAPH)).source, "--block-node=first", "--format=ort", "-o", tmp_path / "s.py")
    assert "never run" in read((tmp_path / "s.py").read_text() + 'node_block_list.append("second")\n', fails=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"// mine\n{LIST}", "line 1 has a comment"),
        (f"# mine\n{LIST}", "line 1 has a comment"),
        (f"/* mine */ {LIST}", "line 1 has a comment"),
        (LIST.replace('"first"', '"first" // overflows'), "line 6 has a comment"),
        (f"{LIST}\n# mine", "line 10 has a comment"),
        ('[\n "first", // overflows\n "second"\n]', "line 2 has a comment"),
        (f"```json\n{LIST}\n```", "line 1 has a Markdown code fence"),
        (f"Here's the list:\n\n```\n{LIST}\n```", "line 3 has a Markdown code fence"),
        (f"{LIST}\n```", "line 10 has a Markdown code fence"),
        ('```json\n["first"]\n```', "line 1 has a Markdown code fence"),
        (f"Try this.\n{LIST}", "other text stands before the JSON"),
        (LIST.replace('"nodes"', '"nodes": [], "nodes"'), "'nodes' stands twice"),
    ],
)
def test_the_real_fault_of_json_is_named(read, text, cause):
    assert cause in read(text, fails=True)


def edited(name, place, tmp_path, key):
    """A stored file with one more key."""
    saved = inner = json.loads((DATA / name).read_text().replace("../format-1", str(DATA / "format-1")))
    for step in place:
        inner = inner[step]
    inner[key] = 1
    if "profile" in saved:
        saved["profile"] = None
    (path := tmp_path / Path(name).name).write_text(json.dumps(saved))
    return path


@pytest.mark.parametrize(
    ("flag", "name", "places"),
    [
        ("--block-list", "format-1/model.json", [[], ["model"], ["block"], ["allow"]]),
        ("--placement", "format-2/pins.json", [[], ["model"], ["pins", 0]]),
        ("--devices", "format-2/devices.json", [[]]),
        (None, "format-2/model.halfscope", [[], ["model"], ["fusion"], ["block"]]),
    ],
)
def test_an_unknown_key_is_an_error_unless_it_is_a_note(tmp_path, flag, name, places):
    before = [DATA / "format-1/model.onnx", flag] if flag else []
    for place in places:
        assert "'extra' is no key" in cli_error("place", *before, edited(name, place, tmp_path, "extra"))
        cli("place", *before, path := edited(name, place, tmp_path, "_extra"))
    path.write_text(f"```\n{path.read_text()}\n```")
    assert "code fence" in cli_error("place", *before, path)


@pytest.mark.parametrize("place", [[], ["model"], ["run"], ["tensors", "b"], ["tensors", "b", "histogram"]])
def test_an_unknown_key_in_a_profile_is_a_warning(tmp_path, place):
    path = edited("format-2/model.profile", place, tmp_path, "extra")
    (warning,) = cli_json("ranges", DATA / "format-1/model.onnx", "--profile", path)["warnings"]
    assert "'extra' is no key" in warning


def test_a_projects_choice_of_an_unknown_input_or_fusion_is_a_warning(tmp_path):
    path = edited("format-2/model.halfscope", ["converts_io"], tmp_path, "z")
    path.write_text(path.read_text().replace('"z": 1', '"z": true').replace("gelu", "gelo"))
    said = cli("place", path).stderr
    assert "'z', which is no input or output" in said
    assert "'gelo', which is no fusion rule" in said


def test_a_mistyped_condition_on_a_tensor_is_an_error(tmp_path):
    pins = [{"device": "cpu", "inputs": {"0": {"rnak": "4"}}}]
    (tmp_path / "pins.json").write_text(json.dumps({"format": "halfscope-placement", "version": 1, "pins": pins}))
    assert "'rnak' is no key" in cli_error("place", DATA / "format-1/model.onnx", "--placement", tmp_path / "pins.json")
