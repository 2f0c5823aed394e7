"""`extract`: some nodes as a model of their own, which gives the values that they had in the whole."""

import random

import numpy as np
import onnx
import pytest

import skeletons
from harness import bits, cli, cli_error, cli_json, f32, feeds_for, i64, normal, parse, run_plainly

CHAIN = """g (float[n,4] x) => (float[n,4] y) {
    ["/in/shared"] w = Identity(weight)
    ["/in/mul"] a = MatMul(x, w)  ["/mlp/exp"] b = Exp(a)  ["/mlp/mul"] c = MatMul(b, w)  [out] y = Add(c, a) }"""


def chain():
    return parse(CHAIN, weight=normal(4, 4))


def extract(work, *flags):
    """The report, and what ONNX Runtime makes of the saved files, once the full checker has accepted them."""
    target = work.folder.parent / "part.onnx"
    report = cli_json("extract", work.source, *flags, "-o", target)
    onnx.checker.check_model(target, full_check=True)
    feed = dict(np.load(target.with_suffix(".inputs.npz"))) if report["inputs"] else {}
    return report, dict(zip(report["outputs"], run_plainly(target, feed), strict=True))


def in_whole(work, names, feed):
    model = onnx.load(work.source)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return run_plainly(model.SerializeToString(), feed)


def test_keeps_the_sample_with_the_highest_peak_and_reads_it_back(workspace, tmp_path):
    work = workspace(chain())
    feeds = [{"x": normal(rows, 4, scale=scale)} for rows, scale in ((2, 0.1), (3, 2), (4, 0.2))]
    inputs = work.inputs(*feeds)
    report, outputs = extract(work, "--scope", "mlp", *inputs)
    assert (report["inputs"], report["sample"]["number"]) == (["a"], 2)
    assert bits(outputs.values()) == bits(in_whole(work, ["c"], feeds[1]))
    cli("profile", tmp_path / "part.onnx", "--inputs", tmp_path / "part.inputs.npz", "-o", tmp_path / "part.profile")

    report, outputs = extract(work, "--scope", "mlp", *inputs, "--sample", 3)
    assert bits(outputs.values()) == bits(in_whole(work, ["c"], feeds[2]))
    assert "only 3 samples" in cli_error("extract", work.source, "--node=out", *inputs, "--sample=4", "-o", work.target)


def test_a_path_between_two_nodes_may_lead_through_others(workspace):
    work, feed = workspace(chain()), {"x": normal(2, 4)}
    report, outputs = extract(work, "--node", "/in/mul", "--node", "out", *work.inputs(feed))
    assert (report["inputs"], list(outputs)) == (["x", "c"], ["a", "y"])
    assert bits(outputs.values()) == bits(in_whole(work, outputs, feed))


@pytest.mark.parametrize("name", ["tiny_bert", "tiny_unet", "tiny_unet_dynamo"])
def test_any_nodes_of_a_real_export_give_the_values_of_the_whole(workspace, tmp_path, name):
    work = workspace(model := skeletons.load(name, tmp_path / "filled"))
    feed = next(feeds_for(model, 1))
    draw = random.Random(name)
    for share in (0.03, 0.5, 0.9):
        (tmp_path / "nodes").write_text("\n".join(each.name for each in model.graph.node if draw.random() < share))
        _, outputs = extract(work, "--nodes-file", tmp_path / "nodes", *work.inputs(feed))
        # The inputs come from another build of the runtime, whose kernels round otherwise.
        for got, want in zip(outputs.values(), in_whole(work, outputs, feed), strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, strict=True)


BRANCHES = """g (float[2] x, bool flag) => (float[2] y) <float[2] w = {3, 4}> {
    [before] a = Neg(x)
    [branch] y = If(flag) <
        then_branch = t () => (float[2] p) { [exp] b = Exp(a) [mul] c = Mul(b, w) [add] p = Add(c, a) },
        else_branch = e () => (float[2] q) { [abs] q = Abs(x) }> }"""


def test_an_owner_brings_its_bodies_and_what_they_read(workspace):
    work, feed = workspace(parse(BRANCHES)), {"x": f32([1, 2]), "flag": np.array(True)}
    report, outputs = extract(work, "--node", "branch", "--node", "branch/then_branch/mul", *work.inputs(feed))
    assert report["inputs"] == ["x", "flag", "a"]
    assert bits(outputs.values()) == bits(run_plainly(work.source, feed))


def test_nodes_of_a_branch_get_a_sample_that_took_it(workspace):
    work = workspace(parse(BRANCHES))
    feeds = [{"x": f32([-50, 2]), "flag": np.array(False)}, {"x": f32([1, 2]), "flag": np.array(True)}]
    nodes = ["--node=branch/then_branch/mul", "--node=branch/then_branch/add"]
    assert "no sample leads into then_branch" in cli_error(
        "extract", work.source, *nodes, *work.inputs(feeds[0]), "-o", work.target
    )
    assert "different graphs" in cli_error("extract", work.source, *nodes, "--node=before", "-o", work.target)
    _, outputs = extract(work, *nodes, *work.inputs(*feeds))
    assert bits(outputs.values()) == bits(run_plainly(work.source, feeds[1]))


def test_nodes_of_a_loop_get_its_worst_turn(workspace):
    text = """g (float[1] x, int64 turns) => (float[1] y, float[?,1] all) <float[4,1] steps = {2, 50, 3, 1}> {
        [loop] y, all = Loop(turns, , x) <
          body = b (int64 i, bool go, float[1] s) => (bool on, float[1] next, float[1] p) {
            on = Identity(go) step = Gather(steps, i) [mul] p = Mul(step, s) next = Neg(s) }> }"""
    work, feed = workspace(parse(text)), {"x": f32([2]), "turns": i64(4)}
    _, outputs = extract(work, "--node=loop/body/mul", *work.inputs(feed))
    assert outputs["p"] == run_plainly(work.source, feed)[1][1] == -100


def test_functions_sequences_and_half_precision(workspace):
    text = """g (float16[4] x) => (float16[2] y) {
            [call] a = local.twice(x) [split] s = SplitToSequence(a, two) [at] y = SequenceAt(s, one) }
        <domain: "local", opset_import: ["": 17]> twice (v) => (r) { [neg] n = Neg(v) [add] r = Add(n, n) }"""
    work, feed = workspace(parse(text, two=i64(2), one=i64(1))), {"x": np.float16([1, 2, 3, 4.5])}
    report, outputs = extract(work, "--node=call/add", "--node=at", *work.inputs(feed))
    assert report["nodes"] == 3
    assert bits([outputs["y"]]) == bits([np.float16([-6, -9])])


def test_keeps_the_sample_on_which_the_nodes_fail(workspace, tmp_path):
    work = workspace(parse("g (int64[1] i) => (float[1] y) { j = Abs(i) [pick] y = Gather(w, j) }", w=f32([1, 2])))
    report = cli_json(
        "extract",
        work.source,
        "--node=pick",
        *work.inputs({"i": i64([1])}, {"i": i64([-7])}),
        "-o",
        tmp_path / "p.onnx",
    )
    assert "out of data bounds" in report["sample"]["failure"]
    assert np.load(tmp_path / "p.inputs.npz")["j"] == 7


def test_large_weights_go_beside_it_and_replace_only_their_own(workspace, tmp_path):
    model = parse(
        "g (float[1,3000] x) => (float[1,3000] y) { [m] a = MatMul(x, w) y = MatMul(a, v) }",
        w=normal(3000, 3000),
        v=normal(3000, 3000, seed=1),
    )
    work, feed = workspace(model, save_as_external_data=True, location="data"), {"x": normal(1, 3000)}
    for _ in range(2):
        _, outputs = extract(work, "--node=m", *work.inputs(feed))
        assert bits(outputs.values()) == bits(in_whole(work, ["a"], feed))
        assert [file.stat().st_size for file in tmp_path.glob("*.data")] == [4 * 3000 * 3000]


def test_saves_a_model_that_cannot_run_without_inputs(workspace):
    text = "g (float[n,4] x) => (float[n,4] y) <float[n,4] a> { a = local.Unknown(x) [act] y = Relu(a) }"
    work = workspace(parse(text))
    assert "cannot load" in cli_error("extract", work.source, "--node=act", "-o", work.target)
    assert cli_json("extract", work.source, "--node=act", "--no-inputs", "-o", work.target)["files"] == [
        str(work.target)
    ]
    onnx.checker.check_model(work.target, full_check=True)


def test_missing_weights_become_inputs(tmp_path):
    flags = ["--scope=mid_block/resnets.0", "--no-inputs", "-o", tmp_path / "part.onnx"]
    report = cli_json("extract", skeletons.FOLDER / "sdxl_unet.onnx", *flags)
    assert "mid_block.resnets.0.conv1.weight" in report["inputs"]
    assert "is missing" in report["warnings"][0]
    onnx.checker.check_model(tmp_path / "part.onnx", full_check=True)


def test_refuses_what_would_lose_a_file_or_names_nothing(workspace):
    work = workspace(chain())
    np.savez(work.folder / "half.inputs.npz", x=normal(1, 4))
    before = {file: file.read_bytes() for file in work.folder.iterdir()}
    for flags, cause in [
        (["--node=out", "-o", work.source], "never overwritten"),
        (["--node=out", "-o", work.target], "in the way"),
        (["--node=/mlp/ex", "--no-inputs", "-o", work.target], "Did you mean '/mlp/exp'"),
        (["--scope=nowhere", "--no-inputs", "-o", work.target], "no scope 'nowhere'"),
    ]:
        assert cause in cli_error("extract", work.source, *flags)
    assert "--node" in cli_error("extract", work.source, "-o", work.target, code=2)
    assert {file: file.read_bytes() for file in work.folder.iterdir()} == before
