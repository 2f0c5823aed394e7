"""verify and tune, judged by onnx's reference evaluator, which really computes in float16."""

import json
import signal

import numpy as np
import onnx
import pytest
from onnxruntime.transformers.float16 import convert_float_to_float16

import skeletons
from harness import cli, cli_error, cli_json, cli_until, f32, feeds_for, i64, normal, parse, true_half_error

# The small differences are lost when some rows are shifted far down, which no tensor's range shows.
CANCELLATION = """g (float[4,32] x) => (float[4,32] y) {
    [first] h = MatMul(x, w)
    [up] u = Add(h, k)
    [down] d = Softmax(u)
    [second] g = MatMul(d, w)
    [act] y = Tanh(g) }"""
FEED = {"x": normal(4, 32)}


@pytest.fixture
def space(workspace):
    return workspace(parse(CANCELLATION, w=normal(32, 32, scale=0.2), k=f32([[0], [-4000], [0], [-4000]])))


def test_the_runtimes_naive_conversion_of_an_overflowing_model_fails(tmp_path):
    source, naive, ours = (tmp_path / f"{name}.onnx" for name in ("sample", "naive", "ours"))
    cli("sample", "-o", source)
    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), naive)
    report = cli_json("verify", source, naive, code=3)
    assert (report["ok"], report["max_error"], report["emulated"]) == (False, None, True)
    assert report["first_nonfinite"] == "/mid_block/attention/MatMul"

    cli("profile", source, "-o", tmp_path / "p")
    cli("convert", source, "--profile", tmp_path / "p", "--io=convert", "-o", ours)
    report = cli_json("verify", source, ours)
    assert (report["ok"], report["first_nonfinite"]) == (True, None)
    assert report["outputs"][0]["cosine"] > 0.999


def test_the_error_is_the_true_one_and_is_traced_to_its_node(space):
    converted = space.convert()
    report = cli_json("verify", space.source, space.target, *space.inputs(FEED), code=3)
    assert report["max_error"] == pytest.approx(true_half_error(space.source, converted, FEED), rel=0.05)
    assert max(report["nodes"], key=lambda node: node["growth"])["name"] == "down"
    assert cli_json("verify", space.source, space.target, *space.inputs(FEED), "--max-error=1")["ok"]
    assert (
        cli_json("verify", space.source, "--to=fp16", *space.inputs(FEED), code=3)["max_error"] == report["max_error"]
    )


def test_a_model_equals_itself(workspace, tmp_path):
    source = workspace(skeletons.load("tiny_bert", tmp_path)).source
    report = cli_json("verify", source, source, "--max-error=0")
    assert (report["max_error"], report["emulated"]) == (0, False)


def test_wrong_pairs_are_refused(space, workspace):
    other = workspace(parse("g (float[4,32] x) => (float[4,32] a, float[4,32] b) { a = Neg(x)\n b = Abs(x) }"))
    assert "no output 'y'" in cli_error("verify", space.source, other.source)
    cli_error("verify", space.source, code=2)
    cli_error("verify", space.source, space.source, "--to=bf16", code=2)


def test_tune_blocks_what_is_needed_and_no_matrix_product(space):
    blocks = space.folder / "tuned.json"
    report = cli_json("tune", space.source, *space.inputs(FEED), "--max-error=0.01", "-o", blocks)
    assert report["trials"][0]["max_error"] > 0.1
    assert sorted(report["added"]) == ["down", "up"]
    assert true_half_error(space.source, space.convert("--block-list", blocks), FEED) <= 0.01


def test_tune_counts_what_its_own_profile_blocks_as_added(workspace):
    text = "g (float[4] x) => (float[4] y) { [up] a = Mul(x, k)\n [over] b = Mul(a, k)\n [down] y = Div(b, k) }"
    space = workspace(parse(text, k=f32(1000)))
    flags = [*space.inputs({"x": f32([1, 2, 3, 4])}), "--max-error=0.01", "-o", space.folder / "tuned.json"]
    assert cli_json("tune", space.source, *flags)["added"] == ["over", "down"]


def test_tune_says_when_the_limit_is_out_of_reach(space):
    flags = [*space.inputs(FEED), "--allow-node=up", "--max-error=0.001", "-o", space.folder / "tuned.json"]
    assert "cannot be met" in cli("tune", space.source, *flags, code=3).stdout
    assert len(cli_json("tune", space.source, *flags, "--trials=2", code=3)["trials"]) == 2


def test_a_stopped_tuning_keeps_its_best(workspace, tmp_path):
    model = skeletons.load("tiny_unet", tmp_path)
    space, blocks = workspace(model), tmp_path / "tuned.json"
    flags = [*space.inputs(*feeds_for(model, 1)), "--max-error=1e-5", "--json", "-o", blocks]
    with cli_until("Trial 3", "tune", space.source, *flags) as run:
        run.send_signal(signal.SIGINT)
        report = json.loads(run.communicate()[0])
    assert (run.returncode, report["stopped"]) == (3, True)
    assert report["max_error"] == min(trial["max_error"] for trial in report["trials"])
    assert space.blocked("--block-list", blocks) >= set(report["added"])


BRANCHES = """g (float[4,32] x, bool c) => (float[4,32] y) { NAME y = If(c) <
    then_branch = t () => (float[4,32] a) { STEPS },
    else_branch = e () => (float[4,32] b) { [other] b = MatMul(x, w) } > }"""
TURNS = """g (float[4,32] x, bool c) => (float[4,32] y) { NAME y = Loop(turns, c, x) <
    body = b (int64 i, bool on, float[4,32] v) => (bool on2, float[4,32] a) { on2 = Identity(on)\n STEPS } > }"""


@pytest.mark.parametrize("name", ["", "[owner]"])
@pytest.mark.parametrize(("graph", "start"), [(BRANCHES, "x"), (TURNS, "v")], ids=["if", "loop"])
def test_tune_finds_the_nodes_inside_a_body(workspace, graph, start, name):
    steps = f"[first] h = MatMul({start}, w)\n [up] u = Add(h, k)\n [down] d = Sub(u, k)\n [second] a = MatMul(d, w)"
    text = graph.replace("NAME", name).replace("STEPS", steps)
    space = workspace(parse(text, w=normal(32, 32, scale=0.2), k=f32(1000), turns=i64(2)))
    inputs, blocks = space.inputs(FEED | {"c": np.array(True)}), space.folder / "tuned.json"
    naive = cli_json("verify", space.source, "--allow-regex=.", *inputs, code=3)
    assert max(naive["nodes"], key=lambda node: node["growth"])["name"] == "down"
    report = cli_json("tune", space.source, *inputs, "--max-error=0.01", "-o", blocks)
    assert sorted(node.split("/")[-1] for node in report["added"]) == ["down", "up"]
    assert not report["nearly_all_float32"]
    assert cli_json("verify", space.source, "--block-list", blocks, *inputs, "--max-error=0.01")["ok"]


def test_tune_says_when_all_stays_float32(space):
    flags = [*space.inputs(FEED), "--max-error=0", "-o", space.folder / "tuned.json"]
    report = cli_json("tune", space.source, *flags)
    assert (report["ok"], report["all_float32"], report["full_share"]) == (True, True, 1)
    assert "all of the compute stays in float32" in report["outcome"]
    assert "gains nothing" in report["warnings"][-1]
