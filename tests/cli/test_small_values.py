"""Values that fit float16, in formulas that do not survive its rounding."""

import numpy as np
import pytest

from harness import FLOAT, HALF, f32, i64, normal, output_types, parse, true_half_error

X = normal(4, 8)
ZERO_ROW = X * f32([[0], [1], [1], [1]])
FORMULAS = {
    "a reciprocal root by Pow": (
        "q = Mul(x, x); m = ReduceMean<axes=[1]>(q); a = Add(m, tiny); r = Pow(a, power); y = Mul(x, r)",
        ZERO_ROW,
    ),
    "the logarithm of 1 - p": ("p = Sigmoid(x); r = Sub(one, p); y = Log(r)", np.clip(X * 9, -11, 11)),
    "Atanh near 1": ("q = Clip(x, low, high); y = Atanh(q)", X),
    "a variance by squares": (
        "m = ReduceMean<axes=[1]>(x); q = Mul(x, x); e = ReduceMean<axes=[1]>(q); s = Mul(m, m); v = Sub(e, s); "
        "y = Sqrt(v)",
        X + 100,
    ),
    "distances between positions": (
        "f = Cast<to=1>(at); t = Transpose(f); d = Sub(f, t); y = MatMul(d, x)",
        X,
    ),
    "a long vector's length": ("y = LpNormalization(x)", X * 300),
}
NUMBERS = {"tiny": 1e-9, "power": -0.5, "one": 1, "low": -0.9999, "high": 0.9999, "two": 2, "eps": 1e-12}


def model_of(body, opset=17):
    text = f"g (float[4,8] x, int64[4,1] at) => (float[?,?] y) {{ {body.replace(';', chr(10))} }}"
    return parse(text, opset, **{name: f32(number) for name, number in NUMBERS.items() if name in body})


@pytest.mark.parametrize("name", FORMULAS)
def test_the_formula_stays_float32(workspace, name):
    body, x = FORMULAS[name]
    feed = {"x": x, "at": i64([[5000], [5001], [5002], [5003]])}
    space = workspace(model_of(body)).profile(feed)
    assert not true_half_error(space.source, space.convert("--allow-regex=.", "--ignore-kernels"), feed) < 0.05
    assert true_half_error(space.source, space.convert("--ignore-kernels"), feed) < 0.01


def two_norms(opset):
    norm = """m{0} = ReduceMean<axes=[-1]>({1}); d{0} = Sub({1}, m{0}); [square{0}] p{0} = Pow(d{0}, two);
        v{0} = ReduceMean<axes=[-1]>(p{0}); a{0} = Add(v{0}, eps); s{0} = Sqrt(a{0}); n{0} = Div(d{0}, s{0});
        k{0} = Mul(n{0}, gain); {2} = Add(k{0}, gain);"""
    model = model_of(norm.format(0, "x", "h") + norm.format(1, "h", "y"), opset)
    model.graph.initializer.extend(parse("g () => () {}", gain=normal(8)).graph.initializer)
    return model


@pytest.mark.parametrize(("opset", "square"), [(11, FLOAT), (14, HALF)])
def test_spelled_out_norms_load_with_the_runtimes_optimizer_on(workspace, opset, square):
    assert output_types(workspace(two_norms(opset)).convert())["square0"] == square
