"""How verify judges outputs of each kind. None passes without being compared."""

import numpy as np
import onnx
import pytest

from harness import cli, cli_json, f32, i64, normal, parse

X = {"x": f32([1, 2, 3, 4])}


def with_ml(text, **weights):
    model = parse(text, opset=18, **weights)
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 2))
    return model


@pytest.fixture
def judge(workspace):
    """The first output's entry in the report, and the report's text."""

    def run(original, converted, *feeds, code):
        space = workspace(original)
        arguments = ["verify", space.source, workspace(converted).source, *space.inputs(*feeds)]
        return cli_json(*arguments, code=code)["outputs"][0], cli(*arguments, code=code).stdout

    return run


@pytest.mark.parametrize(("key", "labels"), [("int64", "int64s=[0,1]"), ("string", 'strings=["no","yes"]')])
def test_the_values_and_keys_of_maps_are_compared(judge, key, labels):
    def zipped(scale, labels=labels):
        nodes = f"p = Mul(x, k)\n y = ai.onnx.ml.ZipMap<classlabels_{labels}>(p)"
        return with_ml(f"g (float[n,2] x) => (seq(map({key}, float)) y) {{ {nodes} }}", k=f32(scale))

    feed = {"x": f32([[1, 2], [4, 3]])}
    assert judge(zipped(1), zipped(1), feed, code=0)[0]["max_error"] == 0
    assert judge(zipped(1), zipped(1.25), feed, code=3)[0]["max_error"] == 0.25
    other = labels.replace("1]", "2]").replace("yes", "ja")
    assert judge(zipped(1), zipped(1, other), feed, code=3)[0]["mismatch"] == "keys differ"


def test_strings_are_compared(judge):
    def named(last):
        encoder = f'ai.onnx.ml.LabelEncoder<keys_floats=[1.0,2.0,3.0,4.0], values_strings=["a","","ü","{last}"]>'
        return with_ml(f"g (float[4] x) => (string[4] y) {{ y = {encoder}(x) }}")

    assert judge(named("d"), named("d"), X, code=0)[0]["max_error"] == 0
    assert judge(named("d"), named("e"), X, code=3)[0]["max_error"] == 0.25


def test_the_items_of_a_sequence_are_compared_one_by_one(judge):
    def pieces(*sizes, scale=1):
        text = "g (float[4] x) => (seq(float[n]) y) { p = Mul(x, k)\n y = SplitToSequence(p, sizes) }"
        return parse(text, sizes=i64(sizes), k=f32(scale))

    assert judge(pieces(1, 3), pieces(1, 3, scale=1.5), X, code=3)[0]["max_error"] == 0.5
    assert judge(pieces(1, 3), pieces(2, 2), X, code=3)[0]["mismatch"] == "length differs"
    assert "from 2 to 3 items" in judge(pieces(1, 3), pieces(1, 1, 2), X, code=3)[1]


def test_an_optional_that_is_empty_in_one_model_only_fails(judge):
    def optional(inside):
        return parse(f"g (float[4] x) => (optional(float[4]) y) {{ y = Optional{inside} }}", opset=18)

    full, empty = optional("(x)"), optional("<type = float[4]>()")
    assert judge(empty, empty, X, code=0)[0]["max_error"] == 0
    assert judge(full, empty, X, code=3)[0]["mismatch"] == "type differs"


def test_a_changed_length_is_called_that(judge, workspace):
    # 2049 has no float16.
    text = "g (float x) => (int64[n] y) { t = Add(x, one)\n n = Cast<to=7>(t)\n y = Range(start, n, step) }"
    space, feed = workspace(parse(text, one=f32(1), start=i64(0), step=i64(1))), {"x": f32(2048)}
    output, printed = judge(onnx.load(space.source), space.convert("--allow-regex=."), feed, code=3)
    assert (output["max_error"], output["mismatch"]) == (None, "length differs")
    assert "from [2049] to [2048]" in printed
    flags = [*space.inputs(feed), "--allow-regex=.", "--max-error=0.1", "-o", space.folder / "tuned.json"]
    tuned = cli("tune", space.source, *flags, code=3).stdout
    assert "length differs" in tuned
    assert "not finite" not in printed + tuned


def test_an_error_is_scaled_by_the_peak_over_all_samples(judge):
    def shifted(by):
        return parse("g (float[1] x) => (float[1] y) { y = Add(x, k) }", k=f32(by))

    quiet, loud = {"x": f32([0.125])}, {"x": f32([64])}
    for feeds in ([quiet, loud], [loud, quiet]):
        assert judge(shifted(0), shifted(1), *feeds, code=0)[0]["max_error"] == 1 / 64
    assert judge(shifted(0), shifted(1), quiet, code=3)[0]["max_error"] == 8


@pytest.mark.parametrize("base", [50_000, 2**60])
def test_ids_are_judged_by_the_share_that_differs(judge, base):
    def ids(*offsets):
        text = "g (float[4] x) => (int64[4] y) { i = Cast<to=7>(x)\n y = Add(i, k) }"
        return parse(text, k=i64(offsets) + base)

    assert judge(ids(0, 0, 0, 0), ids(0, 1, 0, 1), X, code=3)[0]["max_error"] == 0.5


def test_what_is_not_finite_in_the_original_hides_nothing(judge):
    def plus(*terms):
        return parse("g (float[4] x) => (float[4] y) { y = Add(x, k) }", k=f32(terms))

    undefined, masked = plus(*[np.nan] * 4), plus(0, 0, 0, -np.inf)
    assert judge(undefined, plus(0, 0, 0, 0), X, code=3)[0]["mismatch"] == "not compared"
    assert judge(masked, plus(0, 0, 0, 0), X, code=3)[0]["mismatch"] == "infinity lost"
    assert judge(masked, plus(0, 0, 0, -65504), X, code=0)[0]["max_error"] == 0
    assert judge(plus(0, 0, 0, np.nan), plus(0, 0, 3, 0), X, code=3)[0]["max_error"] == 1


def test_a_sound_classifier_passes(workspace):
    text = """g (float[n,4] x) => (int64[n] label, seq(map(int64, float)) y) {
        logits = MatMul(x, w)
        label = ArgMax<axis=1, keepdims=0>(logits)
        p = Softmax(logits)
        y = ai.onnx.ml.ZipMap<classlabels_int64s=[0,1]>(p) }"""
    space = workspace(with_ml(text, w=normal(4, 2)))
    assert 0 < cli_json("verify", space.source, "--to=fp16", *space.inputs({"x": normal(16, 4)}))["max_error"] < 0.01
