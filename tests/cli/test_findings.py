"""Findings: one for each cause, with the block whose jump makes the residual stream large as its origin."""

import numpy as np
import onnx
import pytest

from harness import cli, cli_json, f32, normal, parse, run_plainly

WIDTH = 8
NORM = """["/layers.@/norm/Pow"] p@ = Pow(IN, two)
    ["/layers.@/norm/ReduceMean"] m@ = ReduceMean<axes=[-1]>(p@)
    ["/layers.@/norm/Add"] e@ = Add(m@, tiny)
    ["/layers.@/norm/Sqrt"] r@ = Sqrt(e@)
    ["/layers.@/norm/Div"] n@ = Div(IN, r@)
"""
MLP = """["/layers.@/mlp/up/MatMul"] u@ = MatMul(n@, same)
    ["/layers.@/mlp/down/MatMul"] d@ = MatMul(u@, w@)
"""
PLAIN = NORM + MLP + '["/layers.@/Add"] OUT = Add(IN, d@)\n'
# As in a UNet, the tensor that goes around the block passes a product of its own.
SHORTCUT = NORM + MLP + '["/layers.@/shortcut/MatMul"] c@ = MatMul(IN, same)\n["/layers.@/Add"] OUT = Add(d@, c@)\n'
FUSED = (
    NORM + MLP + '["/layers.@/Skip"] k@, "", "", OUT = com.microsoft.SkipSimplifiedLayerNormalization(d@, IN, ones)\n'
)
FEED = {"x": normal(1, 4, WIDTH)}
GAINS = [0.1, 4, 0.1, 3000, 0.1, 0.1]


def layers(gains, block=PLAIN, start="x", first=0):
    """The nodes and weights of a stack. The stream after layer N is called sN."""
    text, weights = "", {}
    for index, gain in enumerate(gains, first):
        source = start if index == first else f"s{index - 1}"
        text += block.replace("IN", source).replace("OUT", "s@").replace("@", str(index))
        weights[f"w{index}"] = f32(gain * np.eye(WIDTH))
    return text, weights


def model_of(text, weights, inputs=""):
    tensor = f"float[1,4,{WIDTH}]"
    shared = {"two": f32(2), "tiny": f32(1e-6), "same": f32(np.eye(WIDTH)), "ones": f32(np.ones(WIDTH))}
    used = {name: array for name, array in shared.items() if name in text}
    return parse(f"g ({tensor} x{inputs}) => ({tensor} y) {{ {text} }}", **used, **weights)


def stack(gains=GAINS, block=PLAIN):
    text, weights = layers(gains, block, start="embedded")
    text = '["/embed/MatMul"] embedded = MatMul(x, same)\n' + text
    return model_of(text + f'["/head/MatMul"] y = MatMul(n{len(gains) - 1}, same)', weights)


def true_peak(model, tensor):
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    exposed.graph.output.append(onnx.ValueInfoProto(name=tensor))
    return np.abs(run_plainly(exposed.SerializeToString(), FEED)[-1]).max()


def findings(space, *flags):
    return {each["cause"]: each for each in cli_json("risks", space.source, *space.profile_flags, *flags)["findings"]}


@pytest.mark.parametrize("block", [PLAIN, SHORTCUT, FUSED], ids=["plain", "shortcut", "fused"])
def test_the_origin_is_the_block_that_makes_the_jump(workspace, block):
    model = stack(block=block)
    squares = findings(workspace(model).profile(FEED))["norm_squares"]
    assert (squares["origin"], squares["place"]) == ("/layers.3/mlp/down/MatMul", "layers.3/mlp")
    assert squares["first"] == "/layers.4/norm/Pow"
    assert [jump["module"] for jump in squares["jumps"]] == ["layers.1/mlp", "layers.3/mlp"]
    assert squares["jumps"][-1]["before"] == pytest.approx(true_peak(model, "s2"))
    assert squares["jumps"][-1]["after"] == pytest.approx(true_peak(model, "s3"))
    assert squares["peak"] == pytest.approx(true_peak(model, "p5"))


def test_one_finding_holds_the_nodes_of_all_layers_and_is_printed_first(workspace):
    space = workspace(stack()).profile(FEED)
    found = findings(space)
    assert next(iter(found)) == "norm_squares"
    assert found["norm_squares"]["nodes"] == found["norm_squares"]["kept"] == len(space.blocked()) == 8
    text = cli("risks", space.source, *space.profile_flags).stdout
    assert text.startswith(" 1. Norms square a large stream [kept in float32")
    assert text.index("Born in layers.3/mlp") < text.index("STATE")


def test_a_jump_that_is_undone_is_not_the_origin(workspace):
    text, weights = layers([0.1, 300, 0.1], start="calm", first=2)
    early, early_weights = layers([0.1, 100])
    undo = '["/layers.1/undo/MatMul"] back = MatMul(s1, minus)\n["/layers.1/Add_1"] calm = Add(s1, back)\n'
    model = model_of(
        early + undo + text + "y = MatMul(n4, same)", weights | early_weights | {"minus": f32(-0.99 * np.eye(WIDTH))}
    )
    squares = findings(workspace(model).profile(FEED))["norm_squares"]
    assert [jump["module"] for jump in squares["jumps"]] == ["layers.3/mlp"]


def test_layers_are_counted_in_a_model_with_no_names(workspace):
    model = stack()
    for index, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{index}"
    maker = next(node.name for node in model.graph.node if node.output[0] == "d3")
    squares = findings(workspace(model).profile(FEED))["norm_squares"]
    assert (squares["origin"], squares["place"]) == (maker, f"layer 3/{maker}")


def test_the_stream_is_followed_inside_a_branch(workspace):
    text, weights = layers(GAINS)
    tensor = f"float[1,4,{WIDTH}]"
    branches = f"""y = If(yes) <then_branch = a () => ({tensor} t) {{ {text} t = MatMul(n5, same) }},
        else_branch = b () => ({tensor} e) {{ e = Identity(x) }}>"""
    space = workspace(model_of(branches, weights, ", bool yes")).profile(FEED | {"yes": np.array(True)})
    assert findings(space)["norm_squares"]["place"] == "layers.3/mlp"


def test_each_of_two_streams_has_its_own_jumps(workspace):
    """As in a diffusion transformer, each block reads both streams, and adds to one."""
    text, weights = "image0 = MatMul(x, same)\nwords0 = MatMul(x, same)\n", {}
    for index, gains in enumerate([(0.1, 0.1), (20, 0.1), (0.1, 1e5), (0.1, 0.1)]):
        text += f"""a{index} = LayerNormalization(image{index}, ones)
            b{index} = LayerNormalization(words{index}, ones)
            mixed{index} = Max(a{index}, b{index})
        """
        for name, gain in zip(("image", "words"), gains, strict=True):
            weights[f"{name}_w{index}"] = f32(gain * np.eye(WIDTH))
            text += f"""["/blocks.{index}/{name}/MatMul"] {name}_d{index} = MatMul(mixed{index}, {name}_w{index})
                ["/blocks.{index}/Add_{name}"] {name}{index + 1} = Add({name}{index}, {name}_d{index})
            """
    stream = findings(workspace(model_of(text + "y = MatMul(mixed3, same)", weights)).profile(FEED))["residual_stream"]
    assert [jump["module"] for jump in stream["jumps"]] == ["blocks.2/words"]


def test_the_state_is_that_of_the_export(workspace):
    space = workspace(stack([0.1, 60000, 0.1, 0.1])).profile(FEED)

    def states(*flags):
        found = findings(space, *flags)
        return found["residual_stream"]["state"], found["norm_squares"]["state"]

    assert states() == ("kept", "kept")
    assert states("--allow-op", "Pow") == ("kept", "breaks")
    assert next(iter(findings(space, "--allow-op", "Pow"))) == "norm_squares"
    assert states("--fuse", "all", "--rescale") == ("rescaled", "rescaled")
    assert space.blocked("--fuse", "all", "--rescale") == set()


def test_an_offer_keeps_its_promise(workspace):
    space = workspace(stack()).profile(FEED)
    offer = findings(space)["fusions"]
    rules = ",".join(offer["remedy"]["fuse"])
    cli("convert", space.source, "--fuse", rules, "--to", "fp32", "-o", space.target)
    assert f"would become {len(onnx.load(space.target).graph.node)}," in offer["sentence"]
    after = findings(space, "--fuse", rules)
    assert "fusions" not in after
    assert after["norm_squares"]["state"] == "fused"
    assert after["norm_squares"]["remedy"] == {"kind": "fuse", "on": True, "fuse": ["rms-norm"]}


def test_the_offer_of_rescaling_stands_at_a_node_that_it_frees(workspace, tmp_path):
    cli("sample", "-o", tmp_path / "sample.onnx")
    space = workspace(onnx.load(tmp_path / "sample.onnx")).profile()
    assert findings(space)["rescaling"]["origin"] in space.blocked() - space.blocked("--rescale")


def test_rules_and_copies_are_findings(workspace):
    space = workspace(stack([0.1, 0.1])).profile(FEED)
    assert set(findings(space)) == {"fusions"}
    own = findings(space, "--block-op", "Sqrt")["user"]
    assert (own["nodes"], own["origin"]) == (2, "/layers.0/norm/Sqrt")
    assert "copies" in findings(space, "--cpu-op", "Sqrt")


def test_a_plan_that_would_not_load_comes_first(workspace):
    model = parse("g (float[4] x) => (float[4] y) { y = Relu(x) }", opset=27)
    first = cli_json("risks", workspace(model).source, "--release", "1.26")["findings"][0]
    assert (first["cause"], first["state"]) == ("runtime", "breaks")
