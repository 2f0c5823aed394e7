"""For each fusion rule, graphs that it must fuse, and a small change that it must refuse with a reason."""

from dataclasses import dataclass, field

import numpy as np
import onnx

from harness import FLOAT, f32, i64, normal, parse

NUMBERS = {"one": 1, "two": 2, "three": 3, "half": 0.5, "eps": 1e-5, "root2": 2**0.5, "zero": 0, "lowest": -3.4e38}
NUMBERS |= {"cubic": 0.044715, "slope": (2 / np.pi) ** 0.5, "alpha": 1.702}
TOKENS, IMAGE = "float[b,s,8] x", "float[b,8,h,w] x"


@dataclass
class Case:
    rule: str
    op: str
    body: str
    inputs: str = TOKENS
    weights: dict = field(default_factory=dict)
    miss: tuple = ()  # Old text, new text, and the reason that the change must give.
    targets: tuple = ("cuda", "cpu")
    standard: str = ""  # What the onnx target makes of it.
    rank: int = 3

    def model(self, body=None):
        body = (body or self.body).replace(";", "\n")
        weights = {name: f32(value) for name, value in NUMBERS.items()} | self.weights
        text = f"g ({self.inputs}) => (float[{','.join('?' * self.rank)}] y) {{ {body} }}"
        return parse(text, **{name: array for name, array in weights.items() if name in text})


def feed_for(model, sizes):
    generator = np.random.default_rng(0)
    feed = {}
    for value in model.graph.input:
        kind = value.type.tensor_type
        shape = [dim.dim_value or sizes[dim.dim_param] for dim in kind.shape.dim]
        numbers = generator.standard_normal(shape) if kind.elem_type == FLOAT else generator.integers(0, 3, shape)
        feed[value.name] = numbers.astype(onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type))
    return feed


def vectors(*names, size=8):
    return {name: normal(size, seed=seed) for seed, name in enumerate(names)}


def matrices(*names, shape=(8, 8)):
    return {name: normal(*shape, scale=0.3, seed=seed) for seed, name in enumerate(names)}


RMS = "p = Pow(d, two); v = ReduceMean<axes=[-1]>(p); e = Add(v, eps); r = Sqrt(e); "
GELU = "q = Div(g, root2); e = Erf(q); a = Add(e, one); m = Mul(g, a); "
GROUPS = """r = Reshape(g, groups); i = InstanceNormalization(r, ones, zeros); s = Shape(g); k = Reshape(i, s);
    m = Mul(k, gain); n = Add(m, shift); """
GROUP_WEIGHTS = {"groups": i64([0, 2, -1]), "ones": f32([1, 1]), "zeros": f32([0, 0])} | matrices(
    "gain", "shift", shape=(8, 1, 1)
)
HEADS = """q = MatMul(x, wq); k = MatMul({0}, wk); v = MatMul({0}, wv);
    q4 = Reshape(q, split); k4 = Reshape(k, split); v4 = Reshape(v, split);
    qh = Transpose<perm=[0,2,1,3]>(q4); kt = Transpose<perm=[0,2,3,1]>(k4); vh = Transpose<perm=[0,2,1,3]>(v4); """
MIX = "o = MatMul(p, vh); t = Transpose<perm=[0,2,1,3]>(o); y = Reshape(t, join)"
PLAIN = "s = MatMul(qh, kt); z = Mul(s, half); p = Softmax(z); "
HEAD_WEIGHTS = matrices("wq", "wk", "wv") | {"split": i64([0, 0, 2, 4]), "join": i64([0, 0, 8])}
SLICES = {"at0": i64([0]), "at2": i64([2]), "at4": i64([4]), "last": i64([-1]), "at1": i64([1])}
SHARE = """{0}u = Unsqueeze({0}c, at2); {0}e = Expand({0}u, twice); {0}r = Reshape({0}e, shared); """
BUCKETS = """z = Shape(x); n = Gather(z, first); r = Range(none, n, first); i = Unsqueeze(r, at1); d = Sub(r, i);
    g = Greater(d, none); ahead = Cast<to=7>(g); a = Abs(d); f = Cast<to=1>(a); e = Add(f, one); l = Log(e);
    c = Cast<to=7>(l); b = Min(c, most); k = Add(b, ahead); """
CONV = {"kernel": normal(8, 8, 3, 3, scale=0.2)}

CASES = {
    "layer norm": Case(
        "layer-norm",
        "LayerNormalization",
        "u = ReduceMean<axes=[2]>(x); d = Sub(x, u); " + RMS + "n = Div(d, r); m = Mul(gain, n); y = Add(m, shift)",
        weights=vectors("gain", "shift"),
        miss=("d, two", "d, three", "the exponent is 3, not 2"),
        # The runtime's own optimizer takes the miss for a norm, which `verify` notices. The CPU's check is plain.
        targets=("cpu", "cuda"),
        standard="LayerNormalization",
    ),
    "RMS norm": Case(
        "rms-norm",
        "SimplifiedLayerNormalization",
        "d = Identity(x); " + RMS + "i = Div(one, r); n = Mul(x, i); y = Mul(gain, n)",
        weights=vectors("gain"),
        miss=("y = Mul(gain, n)", "[peek] y = Mul(v, n)", "the variance is also read by peek"),
        standard="RMSNormalization",
    ),
    "instance norm": Case(
        "instance-norm",
        "InstanceNormalization",
        "u = ReduceMean<axes=[2]>(x); d = Sub(x, u); " + RMS + "y = Div(d, r)",
        "float[b,8,s] x",
        miss=("Add(v, eps)", "Add(v, zero)", "epsilon is below"),
        targets=("cpu", "cuda"),
        standard="InstanceNormalization",
    ),
    "skip and layer norm, with the sum read again": Case(
        "skip-layer-norm",
        "SkipLayerNormalization",
        "h = MatMul(x, w); a = Add(bias, h); s = Add(a, x); n = LayerNormalization(s, gain, shift); y = Mul(n, s)",
        weights=vectors("gain", "shift", "bias") | matrices("w"),
        miss=("s = Add(a, x)", "u = ReduceMean<axes=[1]>(x); s = Add(a, u)", "not known to have one shape"),
    ),
    "skip and RMS norm": Case(
        "skip-layer-norm", "SkipSimplifiedLayerNormalization", "h = Tanh(x); d = Add(h, x); " + RMS + "y = Div(d, r)"
    ),
    "embeddings": Case(
        "embed-layer-norm",
        "EmbedLayerNormalization",
        "a = Gather(words, ids); c = Gather(places, at); s = Add(c, a); y = LayerNormalization(s, gain, shift)",
        "int64[b,s] ids, int64[1,s] at",
        vectors("gain", "shift") | matrices("words", "places"),
        ("s = Add(c, a)", "d = Gather(words, at); e = Add(c, d); s = Add(e, a)", "one for each token"),
    ),
    "embeddings whose sum is read again": Case(
        "embed-layer-norm",
        "EmbedLayerNormalization",
        "a = Gather(words, ids); c = Gather(places, at); s = Add(c, a); "
        "n = LayerNormalization(s, gain, shift); y = Mul(n, s)",
        "int64[b,s] ids, int64[1,s] at",
        vectors("gain", "shift") | matrices("words", "places"),
    ),
    "group norm and SiLU": Case(
        "group-norm",
        "GroupNorm",
        "g = Identity(x); " + GROUPS + "t = Sigmoid(n); y = Mul(t, n)",
        IMAGE,
        GROUP_WEIGHTS,
        ("ones, zeros", "ones, ones", "scales or shifts each group"),
        ("cuda",),
        "GroupNormalization",
        4,
    ),
    "skip and group norm": Case(
        "skip-group-norm",
        "SkipGroupNorm",
        "c = Conv<pads=[1,1,1,1]>(x, kernel); g = Add(c, x); " + GROUPS + "y = Mul(n, g)",
        IMAGE,
        GROUP_WEIGHTS | CONV,
        ("g = Add(c, x)", "u = ReduceMean<axes=[2]>(x); g = Add(c, u)", "of the same shape"),
        ("cuda",),
        rank=4,
    ),
    "Gelu": Case(
        "gelu",
        "Gelu",
        "g = Identity(x); " + GELU + "y = Mul(half, m)",
        miss=("g, root2", "g, two", "is 0.5, not 0.7071"),
        standard="Gelu",
    ),
    "Gelu with tanh": Case(
        "fast-gelu",
        "FastGelu",
        "h = Mul(x, half); p = Pow(x, three); c = Mul(p, cubic); s = Add(x, c); "
        "u = Mul(s, slope); t = Tanh(u); a = Add(one, t); y = Mul(h, a)",
        miss=("Add(one, t)", "Add(two, t)", "2 is added to the gate"),
        standard="Gelu",
    ),
    "QuickGelu": Case(
        "quick-gelu",
        "QuickGelu",
        "a = Mul(alpha, x); s = Sigmoid(a); y = Mul(x, s)",
        miss=("Mul(alpha, x)", "Add(alpha, x)", "not a multiple of x"),
        standard="Swish",
    ),
    "bias and Gelu": Case(
        "bias-gelu",
        "BiasGelu",
        "g = Add(x, bias); " + GELU + "y = Mul(m, half)",
        weights=vectors("bias"),
        miss=("y = Mul(m, half)", "n = Mul(m, half); y = Sub(n, g)", "is also read by"),
    ),
    "gated Gelu": Case(
        "bias-split-gelu",
        "BiasSplitGelu",
        "s = Add(bias, x); l, g = Split<axis=-1>(s); " + GELU + "n = Mul(m, half); y = Mul(l, n)",
        "float[b,s,2560] x",
        vectors("bias", size=2560),
        ("Add(bias, x)", "Neg(x)", "no constant bias"),
        ("cuda",),
    ),
    "bias and skip": Case(
        "bias-add",
        "BiasAdd",
        "t = Tanh(x); a = Add(t, bias); y = Add(x, a)",
        "float[b,s,320] x",
        vectors("bias", size=320),
        ("y = Add(x, a)", "s = Add(x, a); y = Mul(s, a)", "is also read by"),
        ("cuda",),
    ),
    "attention with a padding mask": Case(
        "attention",
        "MultiHeadAttention",
        HEADS.format("c")
        + "s = MatMul(qh, kt); z = Div(s, two); m = Where(keep, zero, lowest); a = Add(m, z); p = Softmax(a); "
        + MIX,
        TOKENS + ", float[b,t,8] c, bool[b,1,1,t] keep",
        HEAD_WEIGHTS,
        ("Softmax(a)", "Softmax<axis=2>(a)", "not along the last axis"),
        standard="Attention",
    ),
    "attention with masked scores, a bias and a guard": Case(
        "attention",
        "MultiHeadAttention",
        HEADS.format("c") + "s = MatMul(qh, kt); w = Where(keep, s, lowest); a = Add(w, extra); "
        "r = Softmax(a); n = IsNaN(r); p = Where(n, zero, r); " + MIX,
        TOKENS + ", float[b,t,8] c, bool[s,t] keep, float[1,2,s,t] extra",
        HEAD_WEIGHTS,
        ("s, lowest", "s, one", "hugely negative"),
        standard="Attention",
    ),
    "attention on three axes": Case(
        "attention",
        "MultiHeadAttention",
        "t = Transpose<perm=[0,2,1]>(x); s = MatMul(x, t); a = Add(s, extra); p = Softmax(a); y = MatMul(p, x)",
        TOKENS + ", float[b,s,s] extra",
        miss=("p = Softmax(a)", "c = Tanh(a); p = Softmax(c)", "a Tanh stands between"),
        standard="Attention",
    ),
    "attention with padding and a bias": Case(
        "attention",
        "MultiHeadAttention",
        HEADS.format("c") + "s = MatMul(qh, kt); u = Unsqueeze(keep, inner); f = Cast<to=1>(u); n = Sub(one, f); "
        "m = Mul(n, lowest); both = Add(extra, m); a = Add(s, both); p = Softmax(a); " + MIX,
        TOKENS + ", float[b,t,8] c, bool[b,t] keep, float[1,2,s,t] extra",
        HEAD_WEIGHTS | {"inner": i64([1, 2])},
    ),
    "attention with a cache and shared heads": Case(
        "decoder-attention",
        "Attention",
        """q = MatMul(x, wq); k = MatMul(x, wk); v = MatMul(x, wv);
        q4 = Reshape(q, quarters); qh = Transpose<perm=[0,2,1,3]>(q4);
        k4 = Reshape(k, pairs); kh = Transpose<perm=[0,2,1,3]>(k4); kc = Concat<axis=2>(old_keys, kh);
        v4 = Reshape(v, pairs); vn = Transpose<perm=[0,2,1,3]>(v4); vc = Concat<axis=-2>(old_values, vn); """
        + SHARE.format("k")
        + SHARE.format("v")
        + "kt = Transpose<perm=[0,1,3,2]>(kr); vh = Identity(vr); "
        + PLAIN
        + MIX,
        TOKENS + ", float[b,2,t,4] old_keys, float[b,2,t,4] old_values",
        matrices("wk", "wv")
        | matrices("wq", shape=(8, 16))
        | SLICES
        | {"quarters": i64([0, 0, 4, 4]), "pairs": i64([0, 0, 2, 4]), "join": i64([0, 0, 16])}
        | {"twice": i64([1, 1, 2, 1, 1]), "shared": i64([0, 4, -1, 4])},
        standard="Attention",
    ),
    "attention to keys that are fed": Case(
        "decoder-attention",
        "Attention",
        "q4 = Reshape(x, split); qh = Transpose<perm=[0,2,1,3]>(q4); kt = Transpose<perm=[0,1,3,2]>(kh); "
        "s = MatMul(qh, kt); a = Add(s, extra); p = Softmax(a); " + MIX,
        TOKENS + ", float[b,2,t,4] kh, float[b,2,t,4] vh, float[b,1,1,t] extra",
        HEAD_WEIGHTS,
        standard="Attention",
    ),
    "a bias by distance": Case(
        "distances",
        "Gather",
        BUCKETS + "w = Gather(table, k); y = Transpose<perm=[2,0,1]>(w)",
        weights=SLICES | matrices("table", shape=(16, 2)) | {"none": i64(0), "first": i64(1), "most": i64(2)},
        miss=("Min(c, most)", "Abs(c)", "still changes at a distance"),
        standard="Gather",
    ),
    "packed self-attention": Case(
        "packed-attention",
        "MultiHeadAttention",
        HEADS.format("x") + PLAIN + MIX,
        weights=HEAD_WEIGHTS,
        targets=("cuda",),
    ),
    "packed cross-attention": Case(
        "packed-attention",
        "MultiHeadAttention",
        HEADS.format("c") + PLAIN + MIX,
        TOKENS + ", float[b,t,8] c",
        HEAD_WEIGHTS,
        targets=("cuda",),
    ),
    "packed attention with biases": Case(
        "packed-attention",
        "Attention",
        "q0 = MatMul(x, wq); k0 = MatMul(x, wk); v0 = MatMul(x, wv); "
        "q = Add(q0, bq); k = Add(bk, k0); v = Add(v0, bv); " + HEADS.split("\n", 1)[1] + PLAIN + MIX,
        weights=HEAD_WEIGHTS | vectors("bq", "bk", "bv"),
    ),
    "packed attention with a mask": Case(
        "packed-attention",
        "Attention",
        HEADS.format("x") + "s = MatMul(qh, kt); m = Where(keep, zero, lowest); a = Add(s, m); p = Softmax(a); " + MIX,
        TOKENS + ", bool[b,1,1,s] keep",
        HEAD_WEIGHTS,
    ),
    "rotary embedding by halves": Case(
        "rotary",
        "RotaryEmbedding",
        """f = Concat<axis=-1>(angle, angle); c = Cos(f); s = Sin(f);
        l = Slice(x, at0, at2, last); r = Slice(x, at2, at4, last);
        n = Neg(r); t = Concat<axis=-1>(n, l); a = Mul(x, c); m = Mul(t, s); y = Add(a, m)""",
        "float[b,3,s,4] x, float[b,1,s,2] angle",
        SLICES,
        ("f = Concat<axis=-1>(angle, angle)", "o = Abs(angle); f = Concat<axis=-1>(angle, o)", "the same angle"),
        standard="RotaryEmbedding",
        rank=4,
    ),
    "rotary embedding by neighbours": Case(
        "rotary",
        "RotaryEmbedding",
        """u = Unsqueeze(angle, last); w = Tile(u, twice); f = Reshape(w, rows);
        c = Cos(f); s = Sin(f); p = Reshape(x, pairs);
        l, r = Split<axis=-1>(p); n = Neg(r); j = Concat<axis=-1>(n, l);
        t = Reshape(j, whole); a = Mul(x, c); m = Mul(t, s); y = Add(a, m)""",
        "float[b,s,3,4] x, float[s,2] angle",
        SLICES
        | {"twice": i64([1, 1, 2]), "rows": i64([0, 1, 4]), "pairs": i64([0, 0, 3, 2, 2]), "whole": i64([0, 0, 3, 4])},
        standard="RotaryEmbedding",
        rank=4,
    ),
    "Conv and BatchNormalization": Case(
        "conv-batch-norm",
        "Conv",
        "c = Conv<strides=[2,1]>(x, kernel, bias); y = BatchNormalization(c, gain, shift, mean, variance)",
        IMAGE,
        CONV | vectors("bias", "gain", "shift", "mean") | {"variance": np.abs(normal(8))},
        (
            "y = BatchNormalization(c, gain, shift, mean, variance)",
            "n = BatchNormalization(c, gain, shift, mean, variance); y = Add(n, c)",
            "is also read by",
        ),
        ("cpu",),
        "Conv",
        4,
    ),
    "Conv and a frozen BatchNorm": Case(
        "frozen-batch-norm",
        "Conv",
        "c = Conv<strides=[2,1]>(x, kernel); m = Mul(c, gain); y = Add(shift, m)",
        IMAGE,
        CONV | matrices("gain", "shift", shape=(1, 8, 1, 1)),
        ("y = Add(shift, m)", "n = Add(shift, m); y = Add(n, c)", "is also read by"),
        ("cpu",),
        "Conv",
        4,
    ),
    "channels last": Case(
        "channels-last",
        "NhwcConv",
        "c = Conv<pads=[1,1,1,1]>(x, kernel); r = Relu(c); j = Concat<axis=1>(r, x); "
        'u = Resize(j, "", scales); y = Conv<group=2>(u, kernel)',
        IMAGE,
        CONV | {"scales": f32([1, 1, 2, 3])},
        ("y = Conv<group=2>(u, kernel)", "k = Neg(kernel); y = Conv<group=2>(u, k)", "not a constant"),
        ("cuda",),
        rank=4,
    ),
    "a scale from a known size": Case(
        "constants",
        "Constant",
        "s = Shape(x); d = Gather(s, last); f = Cast<to=1>(d); r = Sqrt(f); y = Div(x, r)",
        weights=SLICES,
        standard="Constant",
    ),
    "a transposed weight": Case(
        "constants",
        "Constant",
        "t = Transpose(w); y = MatMul(x, t)",
        weights=matrices("w", shape=(40, 8)),
        standard="Constant",
    ),
    "a Reshape by the input's sizes": Case(
        "shapes",
        "Reshape",
        "s = Shape(x); d = Slice(s, at0, at1); t = Concat<axis=0>(d, last, at4); y = Reshape(x, t)",
        weights=SLICES,
        standard="Reshape",
    ),
    "Transposes that cancel": Case(
        "idle", "", "a = Transpose<perm=[1,2,0]>(x); c = Transpose<perm=[2,0,1]>(a); d = Div(c, one); y = Abs(d)"
    ),
    "a repeated node": Case("duplicates", "", "a = Mul(x, two); c = Mul(x, two); y = Max(a, c)"),
    "a size that the input has too": Case(
        "sizes",
        "Gather",
        "t = Transpose<perm=[1,0,2]>(x); s = Shape(t); d = Gather(s, at0); f = Cast<to=1>(d); y = Div(t, f)",
        weights=SLICES,
        standard="Gather",
    ),
    "a dead node": Case("dead", "", "a = Exp(x); y = Abs(x)"),
    "a quantized constant": Case(
        "dequantize",
        "Constant",
        "w = DequantizeLinear<axis=1>(stored, steps); y = MatMul(x, w)",
        weights={"stored": np.arange(64, dtype=np.int32).reshape(8, 8)} | vectors("steps"),
        miss=(
            "w = DequantizeLinear<axis=1>(stored, steps)",
            "a = ReduceMax<keepdims=0>(x); w = DequantizeLinear<axis=1>(stored, a)",
            "not a constant",
        ),
        standard="Constant",
    ),
}
