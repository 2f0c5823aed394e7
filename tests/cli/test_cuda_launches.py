"""What the rules emit must Run on the real CUDA provider, on each card and at each size that the model allows."""

import numpy as np
import onnx
import pytest

from attention_models import attention, decoder
from cuda_stand_ins import CARDS, Provider, record_placement
from cuda_sweep import EVERY_SETUP, LENGTHS, Sweeper, export
from fusion_cases import CASES, HEADS, MIX, PLAIN, feed_for, matrices
from harness import FLOAT, cli, cli_json, i64, normal, parse, run_plainly

PRECISIONS = ("fp32", "fp16", "bf16")
EACH_CARD_ONCE = list(zip(CARDS, ("off", "all", "off", "all"), strict=True))
ALL_LENGTHS = [{"b": 1, "s": queries, "t": keys} for queries, keys in LENGTHS]


@pytest.fixture(scope="module")
def sweeper():
    with Sweeper() as shared:
        yield shared


def having(precision, setups):
    """Cards before Ampere have no bfloat16, as each such export says."""
    return [(card, level) for card, level in setups if precision != "bf16" or card >= 80]


def ops_of(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def misses_of(space, *flags):
    return str([miss["reason"] for miss in cli_json("fusions", space.source, *flags)["near_misses"]])


def assert_same_on_the_cpu(space, sizes):
    feed = feed_for(onnx.load(space.source), sizes)
    for wanted, found in zip(run_plainly(space.source, feed), run_plainly(space.target, feed), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=2e-5, strict=True)


def test_a_kernel_with_no_code_for_the_card_is_refused(workspace):
    with Provider(sm=35) as provider:
        provider.load(workspace(parse("g (float[4] x) => (float[4] y) { y = Neg(x) }")).source)
        assert "no code for this card" in provider.run({}).error


@pytest.mark.parametrize(
    ("name", "target"),
    [
        (name, target)
        for name, case in CASES.items()
        for target, op in (("cuda", case.op), ("onnx", case.standard))
        if op not in ("", "Constant", "Reshape", "Gather") and (target == "cuda" or op != case.op)
    ],
)
def test_each_rules_operator_runs(workspace, sweeper, name, target):
    case = CASES[name]
    space = workspace(case.model())
    sizes = [
        {"b": 2, "s": s, "t": t, "h": max(s, 3), "w": max(t, 3)} for s, t in ((1, 1), (16, 301), (1025, 3), (4104, 1))
    ]
    sizes.append({"b": 12287, "s": 1, "t": 1, "h": 3, "w": 3})
    for precision in PRECISIONS:
        export(space.source, space.target, precision, "--target", target, "--raise-opset")
        made = {op.removeprefix("Nhwc") for op in ops_of(space.target)}
        assert (case.op.removeprefix("Nhwc") if target == "cuda" else case.standard) in made
        assert sweeper.failures(space.target, sizes, having(precision, EACH_CARD_ONCE)) == []


@pytest.mark.parametrize("release", ["1.32", "1.26"])
@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_decoder_with_a_cache_runs_at_all_lengths(workspace, sweeper, precision, release):
    space = workspace(decoder())
    export(space.source, space.target, precision, "--release", release)
    assert ops_of(space.target).count("MultiHeadAttention") == (4 if release == "1.26" else 2)
    sizes = [{"b": 1, "s": s, "t": t, "past": max(t - s, 0), "total": max(s, t)} for s, t in LENGTHS]
    assert sweeper.failures(space.target, sizes, having(precision, EVERY_SETUP), release) == []


def test_the_extra_query_changes_no_result_and_layers_share_its_work(workspace):
    space = workspace(decoder(layers=3))
    ops = ops_of(export(space.source, space.target, "fp32", "--release=1.26"))
    assert (ops.count("Pad"), ops.count("Mod")) == (6 + 2, 1 + 2)  # Both biases have the same queries.
    for s, past, t in ((16, 241, 301), (16, 240, 301), (8, 0, 4), (1, 6, 3)):
        assert_same_on_the_cpu(space, {"b": 2, "s": s, "t": t, "past": past, "total": past + s})
    assert cli_json("place", space.target, "--require-cuda")["copies"] == []
    assert record_placement(space.target)["copies"] == []


@pytest.mark.parametrize(
    ("queries", "keys", "is_padded"),
    [
        ("s", "t", True),
        (16, "t", True),
        ("s", 301, True),
        (16, 301, True),
        ("s", "s", False),
        (1, "t", False),
        ("s", 300, False),
        (17, 301, False),
    ],
)
def test_only_attention_that_would_throw_gets_an_extra_query(workspace, sweeper, queries, keys, is_padded):
    space = workspace(attention(queries=queries, keys=keys, bias=f"b,1,1,{keys}"))
    assert ("Pad" in ops_of(export(space.source, space.target, "fp32"))) == is_padded
    assert_same_on_the_cpu(space, {"b": 2, "s": 16, "t": 301})
    assert sweeper.failures(export(space.source, space.target, "fp16"), ALL_LENGTHS, [(86, "all")]) == []
    plain = export(space.source, space.target, "fp16", "--target=cpu")
    assert ("check_supported" in str(sweeper.failures(plain, ALL_LENGTHS, [(86, "off")]))) == is_padded


def test_lengths_that_only_broadcast_are_not_taken_for_equal(workspace, sweeper):
    inputs = "float[b,t,64] k, float[b,s,64] z"
    space = workspace(attention(inputs=inputs, before="z2 = Concat<axis=1>(z, z); q = Add(k, z2)", bias="b,1,1,1"))
    assert "MultiHeadAttention" in ops_of(export(space.source, space.target, "fp16"))
    assert sweeper.failures(space.target, [{"b": 1, "s": 4, "t": 1}], [(86, "off")]) == []


@pytest.mark.parametrize("release", ["1.32", "1.26"])
@pytest.mark.parametrize(("size", "card"), [(32, 75), (20, 86)])
def test_the_kernel_that_ignores_the_scale_gets_the_default_one(workspace, sweeper, size, card, release):
    space = workspace(attention(size=size, scale=1))
    provider = sweeper.load(export(space.source, space.target, "fp16"), card, release=release)
    assert any(name.startswith("fmha_mhca") for name in provider.run({"b": 1, "s": 100, "t": 100}).kernels)

    model = onnx.load(export(space.source, space.target, "fp32"))
    (node,) = (node for node in model.graph.node if node.op_type == "MultiHeadAttention")
    (scale,) = (attribute for attribute in node.attribute if attribute.name == "scale")
    assert scale.f == pytest.approx(size**-0.5)
    node.attribute.remove(scale)  # As that kernel does.
    onnx.save(model, space.target)
    assert_same_on_the_cpu(space, {"b": 2, "s": 5, "t": 3})


def test_the_exporters_own_scaling_of_the_queries_cancels(workspace):
    space = workspace(attention(inputs="float[b,s,64] x, float[b,t,64] k", before="q = Mul(x, usual)", scale=1))
    assert ops_of(export(space.source, space.target, "fp32")) == ["MultiHeadAttention", "Reshape"]
    assert_same_on_the_cpu(space, {"b": 2, "s": 5, "t": 3})


@pytest.mark.parametrize(("peak", "overflows"), [(20_000, True), (2_000, False)])
def test_queries_that_overflow_only_once_they_are_scaled_are_blocked(workspace, peak, overflows):
    feed = {"q": normal(1, 4, 128), "k": normal(1, 3, 128, scale=0.01)}
    feed["q"][0, 0, 0] = peak
    space = workspace(attention(size=64, scale=1)).profile(feed)
    assert space.blocked() == set()
    blocked = {node["op"] for node in space.risks("--fuse=all").values() if node["blocked"]}
    assert blocked == ({"Mul", "MultiHeadAttention"} if overflows else set())
    cli("verify", space.source, *space.profile_flags, "--fuse=all", *space.inputs(feed), "--max-error=0.05")


def with_batch(name, batch):
    model = CASES[name].model()
    for value in model.graph.input:
        if (first := value.type.tensor_type.shape.dim[0]).dim_param == "b":
            first.dim_value = batch
    return model


@pytest.mark.parametrize(
    ("name", "largest"),
    [
        ("attention with a padding mask", 65535),
        ("packed cross-attention", 12287),
        ("rotary embedding by halves", 65535),
        ("embeddings", 65535),
        ("group norm and SiLU", 65535),
    ],
)
def test_a_fixed_batch_is_fused_up_to_the_kernels_limit(workspace, sweeper, name, largest):
    sizes = {"s": 1, "t": 1, "h": 1, "w": 1}
    for batch in (largest, largest + 1):
        space = workspace(with_batch(name, batch))
        assert (CASES[name].op in ops_of(export(space.source, space.target, "fp16"))) == (batch == largest)
        assert sweeper.failures(space.target, [sizes], EACH_CARD_ONCE) == []
    assert f"a batch of up to {largest:,}, not {largest + 1:,}" in misses_of(space)

    space = workspace(CASES[name].model())
    assert sweeper.failures(export(space.source, space.target, "fp16"), [sizes | {"b": largest + 1}], [(75, "off")])


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        ("b,4,64", ""),
        ("b,8,4,64", ""),
        ("4,batch,64", ""),
        ("b,4096,4,64", "its batch is 4096*b"),
        ("b,height,width,4,64", "its batch is b*height*width"),
        ("1,height,4,64", "its batch is height"),
        ("?,?,4,64", "its batch is not known"),
    ],
)
def test_an_open_batch_is_fused_only_if_it_follows_the_models_own(workspace, shape, reason):
    space = workspace(attention(inputs=f"float[{shape}] x", before="q = Reshape(x, tokens); k = Abs(q)"))
    assert ("MultiHeadAttention" in ops_of(export(space.source, space.target, "fp16"))) == (reason == "")
    assert reason in misses_of(space)


def projected(heads, size):
    body = (HEADS.format("x") + PLAIN + MIX).replace(";", "\n")
    weights = matrices("wq", "wk", "wv", shape=(8, heads * size)) | {"half": np.float32(size**-0.5)}
    weights |= {"split": i64([0, 0, heads, size]), "join": i64([0, 0, heads * size])}
    return parse(f"g (float[b,s,8] x) => (float[?,?,?] y) {{ {body} }}", **weights)


def rotated(size):
    case = CASES["rotary embedding by halves"]
    text = f"g (float[b,3,s,{size}] x, float[b,1,s,{size // 2}] angle) => (float[?,?,?,?] y) {{ {case.body} }}"
    return parse(text.replace(";", "\n"), at0=i64([0]), at2=i64([size // 2]), at4=i64([size]), last=i64([-1]))


def fast_gelu(width):
    model = CASES["Gelu with tanh"].model()
    model.graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("x", FLOAT, ["b", "s", width]))
    return model


WIDTHS = {
    "heads": (lambda heads: attention(heads, 2), 1024, 1025, "up to 1024 heads"),
    "packed heads": (lambda heads: projected(heads, 128), 16, 17, "unpacks up to 2048 channels"),
    "one packed head of an odd size": (lambda size: projected(1, size), 1023, 1025, "unpacks up to 1024 channels"),
    "a rotated head": (rotated, 1024, 1026, "heads of up to 1024 channels"),
    "Gelu with tanh": (fast_gelu, 2, 1, "an even number of elements"),
}


@pytest.mark.parametrize("name", WIDTHS)
def test_a_width_is_fused_as_far_as_the_kernel_takes_it(workspace, sweeper, name):
    make, taken, refused, reason = WIDTHS[name]
    sizes = [{"b": 1, "s": 1, "t": 1}, {"b": 2, "s": 16, "t": 5}]
    for width in (taken, refused):
        space = workspace(make(width))
        assert (reason in misses_of(space)) == (width == refused)
        for precision in PRECISIONS:
            setups = having(precision, [(75, "off"), (90, "off")])
            assert sweeper.failures(export(space.source, space.target, precision), sizes, setups) == []


@pytest.mark.parametrize("size", [3, 20, 40, 64, 80, 160, 512, 1025, 4104])
def test_attention_runs_at_each_head_size(workspace, sweeper, size):
    sizes = [{"b": 2, "s": s, "t": t} for s, t in ((1, 1), (64, 64), (16, 301))]
    for bias in ("", "b,1,s,t"):
        space = workspace(attention(size=size, bias=bias))
        for precision in PRECISIONS:
            assert "MultiHeadAttention" in ops_of(export(space.source, space.target, precision))
            assert sweeper.failures(space.target, sizes, having(precision, EACH_CARD_ONCE)) == []
