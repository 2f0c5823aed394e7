"""Rescaling keeps every bit in float32, and lets an overflowing stream become half precision."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from harness import BIN, HALF, bits, cli, cli_error, cli_json, f32, i64, normal, parse, relative_error, run_plainly

WIDTH = 16
RMS_NORM = """squared@ = Pow(IN, two)
    mean@ = ReduceMean<axes=[-1]>(squared@)
    padded@ = Add(mean@, tiny)
    root@ = Sqrt(padded@)
    inverse@ = Div(one, root@)
    unit@ = Mul(IN, inverse@)
    OUT = Mul(gain, unit@)"""
NORMS = [RMS_NORM, "OUT = LayerNormalization<epsilon=1000.0>(IN, gain, bias)", "OUT = LayerNormalization(IN, gain)"]
# Each makes OUT of the stream IN. Some scale with it, and the others must keep it as it is.
STEPS = [
    "OUT = Relu(IN)",
    "OUT = LeakyRelu(IN)",
    "OUT = Add(IN, bias)",
    "OUT = Sub(big, IN)",
    "OUT = Max(IN, big)",
    "OUT = Clip(IN, one, big)",
    "OUT = Mul(IN, gain)",
    "OUT = Div(IN, two)",
    "OUT = MatMul(IN, small)",
    "OUT = Gemm<alpha=0.3>(IN, small, bias)",
    "t@ = Transpose(IN)\n OUT = Transpose(t@)",
    "l@, r@ = Split<axis=1>(IN)\n OUT = Concat<axis=1>(r@, l@)",
    "p@ = Pad(IN, pads, big)\n OUT = Slice(p@, first, last, first)",
    "m@ = ReduceMax<axes=[1]>(IN)\n OUT = Sub(IN, m@)",
    "s@ = Sigmoid(x)\n OUT = Mul(s@, IN)",
    "h@ = MatMul(x, small)\n OUT = Mul(IN, h@)",
    "w@ = MatMul(x, large)\n OUT = Add(IN, w@)",
    "w@ = MatMul(x, large)\n OUT = Where(keeps, IN, w@)",
    "c@ = Constant<value_float=70000.0>()\n OUT = Add(IN, c@)",
    "q@ = Mul(IN, IN)\n r@ = Sqrt(q@)\n OUT = Sub(r@, IN)",
    "a@ = Abs(IN)\n b@ = Add(a@, one)\n r@ = Reciprocal(b@)\n u@ = Mul(r@, IN)\n OUT = MatMul(u@, large)",
    "OUT = If(yes) <then_branch = a@ () => (float[4,16] t@) { t@ = Add(IN, big) },"
    " else_branch = b@ () => (float[4,16] e@) { e@ = MatMul(x, large) }>",
    "OUT = Loop(three, yes, IN) <body = b@ (int64 i@, bool c@, float[4,16] s@) => (bool d@, float[4,16] n@) {"
    " d@ = Identity(c@)\n w@ = MatMul(x, large)\n n@ = Add(s@, w@) }>",
    "t@ = Tanh(IN)\n OUT = Add(IN, t@)",
    "g@ = Greater(IN, big)\n OUT = Where(g@, IN, bias)",
    "OUT = Add(IN, x)",
    "d@ = Cast<to=11>(IN)\n OUT = Cast<to=1>(d@)",
    "a@ = Abs(IN)\n OUT = Sqrt(a@)",
]
WEIGHTS = {
    "large": normal(WIDTH, WIDTH, scale=3e4 / 4),
    "small": normal(WIDTH, WIDTH, scale=0.3, seed=1),
    "gain": normal(WIDTH, seed=2),
    "bias": normal(WIDTH, scale=100, seed=3),
    "keeps": normal(WIDTH) > 0,
    "yes": np.array(True),
    **{name: f32(value) for name, value in {"one": 1, "two": 2, "big": 9000, "tiny": 1e-6}.items()},
    **{name: i64(value) for name, value in {"three": 3, "pads": [0, 2, 0, 0], "first": [1], "last": [17]}.items()},
}
FEEDS = [{"x": normal(4, WIDTH, seed=seed)} for seed in range(4)]


def stream(*steps):
    names = ["s0", *(f"s{number + 1}" for number in range(len(steps) - 1)), "y"]
    lines = [
        step.replace("IN", names[number]).replace("OUT", names[number + 1]).replace("@", f"_{number}")
        for number, step in enumerate(steps)
    ]
    text = "g (float[4,16] x) => (float[4,16] y) { s0 = MatMul(x, large)\n" + "\n".join(lines) + " }"
    return parse(text, **{name: weight for name, weight in WEIGHTS.items() if name in text})


def assert_same_bits(space, feed, *flags):
    """With and without rescaling, after the same fusions. Returns what was rescaled."""
    words = ["convert", space.source, *space.profile_flags, "--to=fp32", *flags, "-o", space.target]
    cli(*words)
    wanted = bits(run_plainly(space.target, feed))
    space.report = cli_json(*words, "--rescale")
    assert bits(run_plainly(space.target, feed)) == wanted
    return space.report["rescaled"]


class LayerNormalization(OpRun):
    """With its sums in float32, as in every kernel. The reference evaluator's own squares in float16."""

    def _run(self, x, gain, epsilon=None, **_):
        centred = f32(x) - f32(x).mean(-1, keepdims=True)
        return ((centred / np.sqrt(centred.var(-1, keepdims=True) + epsilon) * gain).astype(x.dtype),)


def half_error(space, converted, feed):
    found = ReferenceEvaluator(converted, new_ops=[LayerNormalization]).run(None, feed)
    return np.max([relative_error(*pair) for pair in zip(run_plainly(space.source, feed), found)])


@pytest.mark.parametrize("step", STEPS)
def test_each_step_keeps_its_bits_and_the_proportional_ones_are_scaled(workspace, step):
    space = workspace(stream("OUT = Add(IN, IN)", step, NORMS[1])).profile(*FEEDS[:3])
    assert_same_bits(space, FEEDS[3])
    scales = {entry.key: entry.value for entry in onnx.load(space.target).metadata_props}
    if STEPS.index(step) < len(STEPS) - 5:
        assert '"s1"' in scales["halfscope.scaled_tensors"]


@pytest.mark.parametrize("seed", range(40))
def test_random_streams_keep_their_bits(workspace, seed):
    draw = np.random.default_rng(seed)
    steps = [*draw.choice(STEPS[: -5 if seed % 2 else None], 5), draw.choice(NORMS), "OUT = MatMul(IN, large)"]
    space = workspace(stream(*steps, *draw.choice(STEPS[:-5], 2), draw.choice(NORMS))).profile(*FEEDS[:3])
    assert assert_same_bits(space, FEEDS[3], *(["--fuse=all", "--target=cpu"] if seed % 3 == 0 else []))


def residual(workspace):
    steps = ["OUT = Add(IN, IN)", STEPS[16], STEPS[0], STEPS[2], NORMS[2]]
    return workspace(stream(*steps)).profile(*FEEDS[:3])


def test_an_overflowing_stream_becomes_half_with_room_to_spare(workspace):
    space = residual(workspace)
    assert len(space.blocked()) >= 5
    converted = space.convert("--rescale")
    assert (space.report["full_nodes"], space.report["casts"]) == (0, 2)
    assert {weight.data_type for weight in converted.graph.initializer} == {HALF}
    assert half_error(space, converted, {"x": FEEDS[3]["x"] * 8}) < 0.005
    (rescaled,) = space.report["rescaled"]
    assert 2047 < rescaled["peak"] / 2 ** rescaled["exponent"] <= 4094


def test_verify_follows_the_scale(workspace):
    space = residual(workspace)
    space.convert("--rescale")
    nodes = cli_json("verify", space.source, space.target, "--inputs", space.folder)["nodes"]
    assert len(nodes) == 7
    assert max(node["error"] for node in nodes) < 0.003


def test_a_stream_that_is_an_output_is_blocked_as_before(workspace):
    model = stream("OUT = Add(IN, IN)", NORMS[2])
    model.graph.output.append(onnx.helper.make_tensor_value_info("s1", onnx.TensorProto.FLOAT, [4, WIDTH]))
    space = workspace(model).profile(*FEEDS)
    assert space.blocked("--rescale") == space.blocked() != set()


def test_small_values_in_a_stream_are_not_scaled_away(workspace):
    weights = {"faint": normal(WIDTH, WIDTH, scale=1e-4), "loud": f32([1e6] + [0] * 15), "gain": WEIGHTS["gain"]}
    text = """g (float[4,16] x) => (float[4,16] y, float[4,16] z) {
        quiet = MatMul(x, faint)
        y = LayerNormalization<epsilon=1e-12>(quiet, gain)
        sum = Add(quiet, loud)
        z = LayerNormalization(sum, gain)
    }"""
    space = workspace(parse(text, **weights)).profile(*FEEDS[:3])
    assert half_error(space, space.convert("--rescale"), FEEDS[3]) < 0.005
    assert space.report["rescaled"] == []


def test_a_faint_term_does_not_hold_back_the_stream_that_drowns_it(workspace):
    text = """g (float[4,16] x) => (float[4,16] y) {
        loud = MatMul(x, large)
        quiet = MatMul(x, faint)
        sum = Add(loud, quiet)
        y = LayerNormalization(sum, gain)
    }"""
    weights = {"large": WEIGHTS["large"], "faint": normal(WIDTH, WIDTH, scale=1e-3), "gain": WEIGHTS["gain"]}
    space = workspace(parse(text, **weights)).profile(*FEEDS[:3])
    assert half_error(space, space.convert("--rescale"), {"x": FEEDS[3]["x"] * 8}) < 0.005
    assert space.report["full_nodes"] == 0


def test_a_tied_weight_keeps_its_true_values_for_its_other_use(workspace):
    text = """g (int64[4] ids) => (float[4,16] y) {
        rows = Gather(table, ids)
        wide = MatMul(rows, small)
        sum = Add(rows, wide)
        unit = LayerNormalization(sum, gain)
        faint = Mul(unit, tiny)
        y = MatMul(faint, table)
    }"""
    model = parse(text, table=WEIGHTS["large"], **{name: WEIGHTS[name] for name in ("small", "gain", "tiny")})
    assert assert_same_bits(workspace(model).profile({"ids": i64([1, 2, 3, 4])}), {"ids": i64([5, 6, 7, 8])})


def test_branches_that_share_a_weight_share_its_scaled_copy(workspace):
    branch = "{0} () => (float[4,256] {0}y) {{ {0}h = MatMul({1}, w)\n {0}y = LayerNormalization({0}h, gain) }}"
    text = f"""g (float[4,256] x, bool c) => (float[4,256] y) {{
        more = Add(x, x)
        y = If(c) <then_branch = {branch.format("a", "x")}, else_branch = {branch.format("b", "more")}>
    }}"""
    feeds = [{"x": normal(4, 256), "c": np.array(choice)} for choice in (True, False)]
    space = workspace(parse(text, w=normal(256, 256, scale=2000), gain=normal(256))).profile(*feeds)
    assert assert_same_bits(space, feeds[1])
    assert space.report["weight_bytes"] < 1.1 * 256 * 256 * 4


def test_auto_rescales_only_with_a_proof(workspace):
    space = residual(workspace)
    hopeless = ["--max-error=0", "--allow-op=Relu"]
    for flags, code, is_rescaled in (([], 0, True), (["--no-rescale"], 0, False), (hopeless, 3, False)):
        report = cli_json("auto", space.source, "--inputs", space.folder, *flags, "-o", space.target, code=code)
        assert bool(report["models"]["model"]["rescaled"]) == is_rescaled
    assert cli_json("auto", space.source, "-o", space.target, code=3)["models"]["model"]["rescaled"] == []


def test_the_saved_command_rescales_too(workspace):
    space = residual(workspace)
    wanted = space.convert("--rescale", "--fuse=all,-scalars")
    flags = [*space.profile_flags, "--rescale", "--fuse=all,-scalars", "--format=command"]
    cli("script", space.source, *flags, "-o", script := space.folder / "convert.sh")
    subprocess.run(["/bin/sh", script], env={"PATH": str(BIN)}, cwd=space.folder, check=True, capture_output=True)
    assert onnx.load(space.folder / "model_fp16.onnx").graph == wanted.graph


def test_without_a_profile_it_says_that_it_does_nothing(workspace):
    space = workspace(stream(NORMS[2]))
    space.convert("--rescale")
    assert any("--rescale" in warning for warning in space.report["warnings"])


def test_a_fusion_can_be_left_out(workspace):
    space = workspace(stream(RMS_NORM))
    for rules, has_root in (("all", False), ("all,-rms-norm", True), ("-rms-norm,all", True)):
        cli("convert", space.source, f"--fuse={rules}", "-o", space.target)
        assert ("Sqrt" in {node.op_type for node in onnx.load(space.target).graph.node}) == has_root
    for rules, words in (("all,-rms", "no fusion rule 'rms'"), ("-rms-norm", "write all,-rms-norm")):
        assert words in cli_error("convert", space.source, f"--fuse={rules}", "-o", space.target, code=2)
