"""Attention as exporters spell it out, with weights from seeds."""

import numpy as np

from harness import f32, i64, normal, parse


def attention(heads=2, size=32, inputs="", before="", bias="", scale=None, queries="s", keys="t", batch="b"):
    """Attention of q over k. `bias` is the shape of an input that is added to the scores.

    With `inputs`, the nodes of `before` make q and k from those.
    """
    width = heads * size
    inputs = inputs or f"float[{batch},{queries},{width}] q, float[{batch},{keys},{width}] k"
    text = f"""g ({inputs}{f", float[{bias}] bias" if bias else ""}) => (float[?,?,?] y) {{ {before}
        q4 = Reshape(q, split); qh = Transpose<perm=[0,2,1,3]>(q4)
        k4 = Reshape(k, split); kt = Transpose<perm=[0,2,3,1]>(k4)
        vh = Transpose<perm=[0,2,1,3]>(k4)
        product = MatMul(qh, kt); scores = Mul(product, scale)
        biased = {"Add(scores, bias)" if bias else "Identity(scores)"}
        p = Softmax(biased); o = MatMul(p, vh); rows = Transpose<perm=[0,2,1,3]>(o); y = Reshape(rows, join) }}"""
    weights = {"split": i64([0, 0, heads, size]), "join": i64([0, 0, width]), "scale": f32(scale or size**-0.5)}
    weights |= {"usual": f32(size**-0.5), "tokens": i64([-1, 4, width])}
    return parse(text.replace(";", "\n"), **{name: array for name, array in weights.items() if name in text})


def _heads(name, source):
    return f"""{name}_@ = MatMul({source}, w{name}@); {name}4_@ = Reshape({name}_@, split)
        {name}h@ = Transpose<perm=[0,2,1,3]>({name}4_@)\n"""


def _attend(name, queries, keys, values, bias):
    return f"""{name}t@ = Transpose<perm=[0,1,3,2]>({keys}); {name}s@ = MatMul({queries}, {name}t@)
        {name}z@ = Mul({name}s@, scale); {name}b@ = Add({name}z@, {bias}); {name}p@ = Softmax({name}b@)
        {name}o@ = MatMul({name}p@, {values}); {name}r@ = Transpose<perm=[0,2,1,3]>({name}o@)
        {name}@ = Reshape({name}r@, join)\n"""


def decoder(layers=2):
    """Each layer attends to its cache and the s new tokens, then to the t states of an encoder."""
    layer = "n@ = LayerNormalization(x@, gain)\n" + _heads("q", "n@") + _heads("k", "n@") + _heads("v", "n@")
    layer += "keys@ = Concat<axis=2>(past_keys@, kh@); values@ = Concat<axis=2>(past_values@, vh@)\n"
    layer += _attend("own", "qh@", "keys@", "values@", "causal") + "mid@ = Add(x@, own@)\n"
    layer += _heads("cq", "mid@") + _heads("ck", "states") + _heads("cv", "states")
    layer += _attend("cross", "cqh@", "ckh@", "cvh@", "padding") + "x# = Add(mid@, cross@)\n"
    each = [str(index) for index in range(layers)]
    caches = [f"{kind}{index}" for index in each for kind in ("keys", "values")]
    inputs = ["float[b,s,64] x0", "float[b,t,64] states", "float[b,1,s,total] causal", "float[b,1,s,t] padding"]
    inputs += [f"float[b,2,past,32] past_{name}" for name in caches]
    outputs = [f"float[b,s,64] x{layers}", *(f"float[b,2,total,32] {name}" for name in caches)]
    body = "".join(layer.replace("@", index).replace("#", str(int(index) + 1)) for index in each).replace(";", "\n")
    names = [f"w{name}{index}" for index in each for name in ("q", "k", "v", "cq", "ck", "cv")]
    return parse(
        f"g ({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {body} }}",
        **{name: normal(64, 64, scale=0.125, seed=seed) for seed, name in enumerate(names)},
        gain=np.ones(64, np.float32),
        split=i64([0, 0, 2, 32]),
        join=i64([0, 0, 64]),
        scale=f32(32**-0.5),
    )


def llama_layer(heads=4, key_heads=2, size=16, cache_reader=""):
    """Attention with a cache and shared heads, under a boolean mask and PyTorch's guard against NaN."""
    share = """@4 = Reshape(@, split); @h = Transpose<perm=[0,2,1,3]>(@4); all_@ = Concat<axis=-2>(past_@, @h)
        @u = Unsqueeze(all_@, at2); @e = Expand(@u, times); @r = Reshape(@e, shared)\n"""
    cache = f"float[b,{key_heads},past,{size}] past_k, float[b,{key_heads},past,{size}] past_v"
    grown = f"float[b,{key_heads},total,{size}] all_k, float[b,{key_heads},total,{size}] all_v"
    text = f"""g (float[b,s,16] x, bool[b,1,s,total] keep, {cache}) => (float[b,s,?] y, {grown}) {{
        q = MatMul(x, wq); k = MatMul(x, wk); v = MatMul(x, wv)
        {share.replace("@", "k")} {share.replace("@", "v")} {cache_reader or "gain = Identity(one)"}
        scaled = Mul(q, gain); q4 = Reshape(scaled, split); qh = Transpose<perm=[0,2,1,3]>(q4)
        kt = Transpose<perm=[0,1,3,2]>(kr); product = MatMul(qh, kt); scores = Mul(product, scale)
        mask = Where(keep, zero, hidden); biased = Add(scores, mask); raw = Softmax(biased)
        nan = IsNaN(raw); p = Where(nan, zero, raw)
        o = MatMul(p, vr); rows = Transpose<perm=[0,2,1,3]>(o); y = Reshape(rows, join) }}"""
    widths = {"wq": heads * size, "wk": key_heads * size, "wv": key_heads * size}
    weights = {name: normal(16, width, scale=0.25, seed=ord(name[1])) for name, width in widths.items()}
    weights |= {"split": i64([0, 0, -1, size]), "join": i64([0, 0, heads * size]), "at2": i64([2])}
    weights |= {"times": i64([1, 1, heads // key_heads, 1, 1]), "shared": i64([0, heads, -1, size])}
    weights |= {"scale": f32(size**-0.5), "zero": f32(0), "one": f32(1), "hidden": f32(-np.inf)}
    return parse(text.replace(";", "\n"), **weights)
