"""Values that fit float16's range and need finer steps than it has. The products beside them must still be half."""

import numpy as np
import onnx
import pytest

from harness import FLOAT, HALF, f32, i64, normal, output_types, parse, true_half_error

X, W = normal(32, 64), normal(64, 64, scale=0.125, seed=1)
FREQUENCIES = f32(1e4 ** (-np.arange(64) / 64))
TIME = np.arange(2048).reshape(32, 64)
TONES = f32(np.sin(np.pi / 8 * TIME) + normal(32, 64, scale=1e-4))
COSINES = f32(np.cos(np.pi / 32 * np.outer(np.arange(64), np.arange(64))))
NUMBERS = {"zero": f32(0), "one": f32(1), "two": f32(2), "twenty": f32(20), "million": f32(1e6), "tiny": f32(1e-12)}
NUMBERS |= {"first": i64(0), "step": i64(1), "frequencies": FREQUENCIES, "cosines": COSINES, "w": W}
NUMBERS |= {
    "offsets": f32([-122.42] + [0] * 63),
    "spreads": f32([0.03] + [1] * 63),
    "turns": i64(40),
    "go": np.bool_(1),
}
PRODUCT = "[product] h = MatMul(x, w); "
VARIANCE = """a = Add(h, twenty); m = ReduceMean<axes=[1]>(a); q = Mul(a, a); e = ReduceMean<axes=[1]>(q);
    s = Mul(m, m); v = Sub(e, s); c = Max(v, zero); r = Sqrt(c); {} = Div(h, r)"""

CASES = {
    "squares that vanish before a root": (
        PRODUCT + "p = Pow(h, two); g = MatMul(x, cosines); q = Mul(g, g); s = Add(p, q); r = Sqrt(s); "
        "b = Mul(r, million); a = Add(b, one); y = Log(a)",
        X * f32([[1], [1e-4]] * 16),
    ),
    "quiet bins under a logarithm": (
        "f = MatMul(x, cosines); p = Mul(f, f); a = Add(p, tiny); l = Log(a); [product] y = MatMul(l, w)",
        TONES,
    ),
    "a phase summed from a learned pitch": (
        PRODUCT + "p = Add(h, twenty); c = CumSum(p, step); y = Sin(c)",
        X,
    ),
    "a variance by subtraction": (PRODUCT + VARIANCE.format("y"), X),
    "the same in a branch": (
        PRODUCT + "y = If(go) <then_branch = t () => (float[?,?] o) { " + VARIANCE.format("o") + " }, "
        "else_branch = u () => (float[?,?] n) { n = Neg(h) }>",
        X,
    ),
    "a phase that a loop carries": (
        PRODUCT + "p = Loop(turns, go, h) <body = b (int64 i, bool on, float[?,?] a) => (bool more, float[?,?] n) { "
        "more = Identity(on); n = Add(a, twenty) }>; y = Sin(p)",
        X,
    ),
    "one raw feature with a large offset": (
        "c = Sub(x, offsets); s = Div(c, spreads); [product] g = MatMul(s, w); y = Max(g, s)",
        X * NUMBERS["spreads"] + NUMBERS["offsets"],
    ),
    "raw inputs that are centred inside a kernel": (
        "n = Softmax(x); [product] y = MatMul(n, w)",
        X + 3000,
    ),
}


def model_of(body, outputs="float[?,?] y", **more):
    text = f"g (float[n,64] x) => ({outputs}) {{ {body.replace(';', chr(10))} }}"
    words = set(text.replace("(", " ").replace(")", " ").replace(",", " ").split())
    return parse(text, **{name: array for name, array in NUMBERS.items() if name in words}, **more)


@pytest.mark.parametrize("name", CASES)
def test_what_needs_precision_keeps_it(workspace, name):
    body, x = CASES[name]
    space = workspace(model_of(body)).profile({"x": x})
    assert not true_half_error(space.source, space.convert("--allow-regex=."), {"x": x}) < 0.05
    converted = space.convert()
    assert true_half_error(space.source, converted, {"x": x}) < 0.03
    assert output_types(converted)["product"] == HALF


def test_a_short_profile_does_not_free_positions(workspace):
    body = """s = Shape(x); l = Gather(s, first); r = Range(first, l, step); p = Cast<to=1>(r);
        a = Einsum<equation="i,j->ij">(p, frequencies); c = Cos(a); y = Mul(h, c)"""
    space = workspace(model_of(PRODUCT + body)).profile({"x": X[:4]})
    assert true_half_error(space.source, space.convert(), {"x": normal(4000, 64)}) < 0.01


def test_a_divisor_with_no_epsilon_stays_float32_until_a_profile_has_seen_it(workspace):
    body = "a = Abs(h); [bins] e = Exp(a); t = Transpose(e); u = Transpose(t); [ratio] y = Div(h, u)"
    space = workspace(model_of(PRODUCT + body))
    types = output_types(space.convert())
    assert (types["product"], types["bins"], types["ratio"]) == (HALF, FLOAT, FLOAT)
    assert output_types(space.profile({"x": X}).convert())["ratio"] == HALF


@pytest.mark.parametrize(("gain", "wanted"), [(1, HALF), (10, FLOAT)])
def test_attention_scores_stay_float32_when_they_are_large_and_not_when_they_are_masked(workspace, gain, wanted):
    body = "t = Transpose(h); [scores] s = MatMul(h, t); a = Add(s, mask); [weigh] p = Softmax(a); y = MatMul(p, h)"
    mask = f32([0] * 4 + [-10000] * 28)
    types = output_types(workspace(model_of(PRODUCT + body, mask=mask)).profile({"x": X * gain}).convert())
    assert (types["product"], types["scores"], types["weigh"]) == (HALF, wanted, wanted)


@pytest.mark.parametrize(("gain", "wanted"), [(1, HALF), (10, FLOAT)])
def test_a_fused_attention_with_large_scores_stays_float32(workspace, gain, wanted):
    text = """g (float[1,32,64] x) => (float[1,32,64] y) { h = MatMul(x, w)  t = Transpose<perm=[0,2,1]>(h)
        s = MatMul(h, t)  p = Softmax(s)  m = MatMul(p, h)  [last] y = MatMul(m, w) }"""
    space = workspace(parse(text, w=W)).profile({"x": X[None] * gain})
    converted = space.convert("--fuse=attention")
    (attention,) = (node for node in converted.graph.node if node.op_type.endswith("Attention"))
    assert (attention.name in space.blocked("--fuse=attention")) == (wanted == FLOAT)


def test_ids_in_a_float_output_stay_exact(workspace):
    body = "h = MatMul(x, many); i = ArgMax<axis=1>(h); f = Cast<to=1>(i); [pack] y = Concat<axis=1>(h, f)"
    space = workspace(model_of(body, many=normal(64, 4000)))
    converted = space.convert("--io=convert")
    assert output_types(converted)["pack"] == FLOAT
    assert [value.type.tensor_type.elem_type for value in (*converted.graph.input, *converted.graph.output)] == [
        HALF,
        FLOAT,
    ]


@pytest.mark.parametrize(("width", "wanted"), [(16, HALF), (3840, FLOAT)])
def test_a_sampling_grid_is_as_fine_as_its_image_needs(workspace, width, wanted):
    text = f"""g (float[1,1,2,{width}] x) => (float[1,1,2,{width}] y) {{ [flow] f = Conv(x, w)
        t = Transpose<perm=[0,2,3,1]>(f)  d = Div(t, pixels)  [grid] a = Add(base, d)  y = GridSample(x, a) }}"""
    base = f32(np.stack(np.meshgrid(np.linspace(-1, 1, width), [-1, 1]), -1)[None])
    space = workspace(parse(text, w=normal(2, 1, 1, 1, scale=0.2), pixels=f32(width / 2), base=base))
    types = output_types(space.profile({"x": normal(1, 1, 2, width)}).convert("--target=onnx"))
    assert (types["flow"], types["grid"]) == (HALF, wanted)


def test_class_offsets_before_suppression_stay_float32(workspace):
    text = """g (float[1,9,4] raw, float[1,1,9] scores, int64[1,9,1] labels) => (int64[?,3] y) {
        [boxes] b = MatMul(raw, w)  f = Cast<to=1>(labels)  [offset] o = Mul(f, span)  [shift] s = Add(b, o)
        y = NonMaxSuppression(s, scores) }"""
    types = output_types(workspace(parse(text, w=normal(4, 4), span=f32(641))).convert())
    assert (types["boxes"], types["offset"], types["shift"]) == (HALF, FLOAT, FLOAT)


def test_an_exact_input_is_converted_only_by_name_and_then_with_a_warning(workspace):
    space = workspace(model_of("a = Mul(x, frequencies); s = Sin(a); y = MatMul(s, w)"))
    assert space.convert("--io=convert").graph.input[0].type.tensor_type.elem_type == FLOAT
    assert "'x' stays float32" in str(space.report["warnings"])
    assert space.convert("--convert-io=x").graph.input[0].type.tensor_type.elem_type == HALF
    assert "'x' needs more precision" in str(space.report["warnings"])


@pytest.mark.parametrize("flags", [(), ("--block-node=head",)])
def test_a_transpose_on_which_the_optimizer_would_die_stays_float32(workspace, flags):
    text = """g (float[5,b,8] x) => (float[b,5,4] y) {
        [act] a = Tanh(x)  [turn] t = Transpose<perm=[1,0,2]>(a)  [head] m = MatMul(t, w)  y = Relu(m) }"""
    space = workspace(parse(text, w=normal(8, 4)))
    types = output_types(space.convert(*flags))
    assert (types["act"], types["turn"]) == (HALF, FLOAT)
    onnx.checker.check_model(space.target, full_check=True)
