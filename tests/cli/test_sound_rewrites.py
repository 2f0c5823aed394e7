"""Graphs that look like a rule's pattern, or like a known size, and are not. ONNX Runtime judges."""

import numpy as np
import onnx
import onnxruntime
import pytest

from harness import cli, cli_error, f32, i64, normal, parse, run_plainly

SUM_OF_EXPANDED = "size = Shape(both); wide = Expand(q, size); y = ReduceSum<keepdims=0>(wide)"
SIZE_OF = "size = Shape(p); n = Neg(size); y = Cast<to=1>(n)"
FIRST_SIZE_OF_RESHAPED = (
    "to = Concat<axis=0>(s, rest); p = Reshape(x, to); size = Shape(p); first = Gather(size, at); n = Neg(first); "
    "y = Cast<to=1>(n)"
)
PADDED_KEYS = normal(1, 5, 4) * f32([[1], [1], [1], [0], [0]])

# The inputs, the nodes, the constants, and a feed or its shapes.
CASES = {
    "a derived size broadcasts": (
        "float[n,4] q, float[a,b,4] d", "e = Reshape(d, rows); both = Add(q, e); " + SUM_OF_EXPANDED,
        {"rows": i64([-1, 4])}, {"q": (1, 4), "d": (2, 3, 4)},
    ),
    "unnamed sizes broadcast": (
        "float[?,4] q, float[?,4] d", "both = Add(q, d); " + SUM_OF_EXPANDED, {}, {"q": (1, 4), "d": (3, 4)},
    ),
    "sizes that are all called None": (
        "float[None,4] q, float[None,4] d", "both = Add(q, d); " + SUM_OF_EXPANDED, {}, {"q": (1, 4), "d": (3, 4)},
    ),
    "a product broadcasts": (
        "float[n,4,4] q, float[m,4,4] d", "both = MatMul(q, d); " + SUM_OF_EXPANDED, {},
        {"q": (1, 4, 4), "d": (3, 4, 4)},
    ),
    "an Expand broadcasts both ways": (
        "float[n,4] q, float[m,4] d", "own = Shape(q); both = Expand(d, own); " + SUM_OF_EXPANDED, {},
        {"q": (1, 4), "d": (3, 4)},
    ),
    "a slice is cut short": (
        "float[n] x", "s = Shape(x); q = Slice(table, start, s, start); both = Add(x, q); " + SUM_OF_EXPANDED,
        {"table": f32([2]), "start": i64([0])}, {"x": (3,)},
    ),
    "an empty slice's length makes a Reshape copy": (
        "float[3,4] x, float[n] d", "e = Slice(d, at, rest); s = Shape(e); " + FIRST_SIZE_OF_RESHAPED,
        {"rest": i64([-1]), "at": i64([0])}, {"x": (3, 4), "d": (1,)},
    ),
    "an empty cache's length makes a Reshape copy": (
        "float[3,4] x, float[past] d", "s = Shape(d); " + FIRST_SIZE_OF_RESHAPED,
        {"rest": i64([-1]), "at": i64([0])}, {"x": (3, 4), "d": (0,)},
    ),
    "a pool drops its last window": (
        "float[1,1,10,5] x",
        "p = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1], ceil_mode=1>(x); " + SIZE_OF,
        {}, {"x": (1, 1, 10, 5)},
    ),
    "a fold would show a size that onnx infers wrongly": (
        "float[1,1,10,7] x, float[1,1,1,3] q", "s = Shape(x); k = Gather(s, at); pads = Concat<axis=0>(none, k); "
        'e = Pad(x, pads); both = AveragePool<auto_pad="SAME_UPPER", ceil_mode=1, kernel_shape=[1,1], '
        "strides=[3,3]>(e); " + SUM_OF_EXPANDED,
        {"at": i64([0]), "none": i64([0, 0, 0, 1, 0, 0, 0])}, {"x": (1, 1, 10, 7), "q": (1, 1, 1, 3)},
    ),
    "a kernel has an open size": (
        "float[1,1,9,9] x, float[1,1,k,k] w", "p = Conv(x, w); " + SIZE_OF, {}, {"x": (1, 1, 9, 9), "w": (1, 1, 4, 4)},
    ),
    "a Resize rounds in float32": (
        "float[1,1,10,5] x", 'p = Resize(x, "", by); ' + SIZE_OF, {"by": f32([1, 1, 0.7, 1])}, {"x": (1, 1, 10, 5)},
    ),
    "an STFT is one-sided by default": (
        "float[1,128,1] x", 'p = STFT(x, hop, "", length); ' + SIZE_OF, {"hop": i64(8), "length": i64(16)},
        {"x": (1, 128, 1)},
    ),
    "the largest integer is cast": (
        "float[1] x", "v = Unsqueeze(big, at); f = Cast<to=1>(v); y = Add(x, f)",
        {"big": i64(2**63 - 1), "at": i64([0])}, {"x": (1,)},
    ),
    "zero has a sign": (
        "float[1] x", "a = Mul(x, p); b = Mul(x, n); c = Reciprocal(a); d = Reciprocal(b); e = Max(c, d); "
        "f = Min(c, d); g = Sign(e); h = Sign(f); y = Sub(g, h)", {"p": f32(0), "n": f32(-0.0)}, {"x": (1,)},
    ),
    "a body has a name of the model's": (
        "float[4] x", "step = Identity(x); y = Loop(turns, go, x) <body = b (int64 i, bool on, float[4] x) => "
        "(bool still, float[4] next) { still = Identity(on); next = Add(x, step) }>",
        {"turns": i64(3), "go": np.bool_(1)}, {"x": (4,)},
    ),
    "a mask is wider than the batch": (
        "float[b,2,5,4] q, float[b,2,4,7] k, float[b,2,7,4] v, float[3,1,1,7] mask",
        "s = MatMul(q, k); m = Add(s, mask); p = Softmax(m); y = MatMul(p, v)", {},
        {"q": (1, 2, 5, 4), "k": (1, 2, 4, 7), "v": (1, 2, 7, 4), "mask": (3, 1, 1, 7)},
    ),
    "a Softmax runs over the queries before a Reshape": (
        "float[2,2,5,4] q, float[2,2,4,7] k, float[4,7,4] v",
        "s = MatMul(q, k); p = Softmax<axis=2>(s); r = Reshape(p, three); y = MatMul(r, v)", {"three": i64([4, 5, 7])},
        {"q": (2, 2, 5, 4), "k": (2, 2, 4, 7), "v": (4, 7, 4)},
    ),
    "a Where hides keys that are NaN": (
        "float[1,3,4] q, float[1,5,4] k, float[1,5,4] v",
        "l = ReduceL2<axes=[-1]>(k); u = Div(k, l); t = Transpose<perm=[0,2,1]>(u); s = MatMul(q, t); "
        "m = Where(keep, s, low); p = Softmax(m); y = MatMul(p, v)", {"keep": np.arange(5) < 3, "low": f32(-1e30)},
        {"q": (1, 3, 4), "k": PADDED_KEYS, "v": (1, 5, 4)},
    ),
}  # fmt: skip


def model_of(inputs, body, constants, opset=17):
    model = parse(f"g ({inputs}) => (float y) {{ {body.replace(';', chr(10))} }}", opset, **constants)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


def assert_fusing_keeps_the_result(space, feed):
    cli("convert", space.source, "--to=fp32", "--fuse=all", "--target=cpu", "-o", space.target)
    wanted, found = (run_plainly(path, feed)[0] for path in (space.source, space.target))
    assert found.shape == wanted.shape
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4, equal_nan=False)
    return onnx.load(space.target)


@pytest.mark.parametrize("name", CASES)
def test_fusing_keeps_the_result(workspace, name):
    inputs, body, constants, given = CASES[name]
    feed = {key: normal(*value) if isinstance(value, tuple) else value for key, value in given.items()}
    assert_fusing_keeps_the_result(workspace(model_of(inputs, body, constants)), feed)


def test_sizes_that_a_changed_input_has_made_stale_are_not_folded(workspace):
    body = "a = Relu(x); i = NonZero(a); p = Cast<to=1>(i); " + SIZE_OF
    model = model_of("float[n] x", body, {})
    for name, kind, shape in (("a", 1, [2]), ("i", 7, [1, 2])):
        model.graph.value_info.append(onnx.helper.make_tensor_value_info(name, kind, shape))
    space = workspace(model)
    cli("convert", space.source, "--to=fp32", "--fuse=all", "--target=cpu", "-o", space.target)
    assert "Shape" in [node.op_type for node in onnx.load(space.target).graph.node]


def test_folding_leaves_a_range_with_vectors_loadable(workspace):
    body = """top = If(go) <then_branch = t () => (a) { a = Shape(x) }, else_branch = e () => (b) { b = Size(x) }>;
        r = Range(first, top, step); y = Cast<to=1>(r)"""
    constants = {"first": i64(0), "step": i64(1), "one": i64(1)}
    space = workspace(model_of("float[4] x", "go = Equal(one, step); " + body, constants))
    assert_fusing_keeps_the_result(space, {"x": normal(4)})
    assert onnxruntime.InferenceSession(space.target).run(None, {"x": normal(4)})[0].tolist() == [0, 1, 2, 3]


OLD_NODES = """c = Conv(x, kernel); n = BatchNormalization{}(c, gain, gain, gain, gain); l = Clip<min=-1.0, max=2.0>(n);
    s = Slice<starts=[1], ends=[5], axes=[2]>(l); p = Pad<pads=[0,0,1,0,0,0,0,2], value=0.5>(s); u = {};
    t, i = TopK<k=3>(u); d, mask = Dropout<ratio=0.3>(t); y = Softmax<axis=3>(d)"""


@pytest.mark.parametrize(
    ("opset", "spatial", "resize"),
    [
        (7, "<spatial=1>", "Upsample<scales=[1.0,1.0,2.0,1.5]>(p)"),
        (9, "", "Upsample(p, scales)"),
        (9, "", 'Upsample<mode="linear">(p, scales)'),
    ],
)
def test_an_old_opset_is_raised_and_fused(workspace, opset, spatial, resize):
    constants = {"kernel": normal(2, 2, 1, 1), "gain": f32([1, 2]), "scales": f32([1, 1, 2.5, 2])}
    space = workspace(model_of("float[1,2,6,6] x", OLD_NODES.format(spatial, resize), constants, opset))
    fused = assert_fusing_keeps_the_result(space, {"x": normal(1, 2, 6, 6)})
    assert fused.opset_import[0].version == 11
    assert "BatchNormalization" not in [node.op_type for node in fused.graph.node]


def test_an_old_opset_that_cannot_be_raised_names_the_node(workspace):
    model = model_of("float[1,1,6,6] x", "[shrink] y = Resize(x, scales)", {"scales": f32([1, 1, 0.5, 0.6])}, 10)
    assert "Resize shrink would mean something else" in cli_error("fusions", workspace(model).source)
