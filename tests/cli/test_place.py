"""Predicted placement, against ONNX Runtime's CUDA providers and what that of 1.26 was recorded to do."""

import json

import onnx
import onnxruntime
import pytest

import cuda_stand_ins
import skeletons
from harness import cli, cli_error, cli_json, feeds_for, nodes_of, normal, parse
from random_graphs import random_case

RELEASES = ("1.32", "1.26")
CHAIN = "g (float[4] x) => (float[4] y) { [first] a = Abs(x)\n [middle] b = Exp(a)\n [last] y = Neg(b) }"


def on_cpu(report):
    return {node["name"] for node in report["nodes"] if node["device"] == "cpu"}


@pytest.mark.parametrize("name", ["sdxl_unet", "vae_decoder", "tiny_unet", "tiny_bert"])
def test_the_prediction_equals_the_record(name):
    recorded = json.loads((skeletons.FOLDER / f"{name}.placement.json").read_text())
    report = cli_json("place", skeletons.FOLDER / f"{name}.onnx", "--release=1.26")
    assert on_cpu(report) == set(recorded["cpu"])
    assert sum(node["device"] == "cuda" for node in report["nodes"]) == recorded["cuda_nodes"]
    assert sorted(report["copies"], key=str) == sorted(recorded["copies"], key=str)


@pytest.mark.parametrize("name", ["tiny_unet", "tiny_bert"])
def test_a_plan_is_placed_like_the_file_that_it_exports(workspace, tmp_path, name):
    space = workspace(skeletons.load(name, tmp_path))
    space.convert("--block-regex=Sqrt|Softmax", loads=False)
    planned, exported = cli_json("place", space.source, "--block-regex=Sqrt|Softmax"), cli_json("place", space.target)
    assert on_cpu(planned) == on_cpu(exported) & {node["name"] for node in planned["nodes"]}
    assert len(planned["copies"]) == len(exported["copies"])


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("t = Acos(a)", "no CUDA kernel for Acos-7"),
        ("i = ArgMax<select_last_index=1>(a)\n t = Cast<to=1>(i)", "does not support select_last_index"),
    ],
)
def test_a_fallback_has_its_reason_and_its_copies(workspace, node, reason):
    text = f"g (float[4] x) => (float[n] y) {{ a = Abs(x)\n [slow] {node}\n y = Neg(t) }}"
    report = cli_json("place", workspace(parse(text)).source)
    assert on_cpu(report) == {"slow"}
    assert reason in report["nodes"][1]["reason"]
    assert [copy["to"] for copy in report["copies"]] == ["cpu", "cuda"]


def assert_placed_like_the_provider(path, release="1.32"):
    """For a model whose nodes all have names of their own."""
    real, report = cuda_stand_ins.record_placement(path, release=release), cli_json("place", path, "--release", release)
    for device in ("cpu", "cuda"):
        devices = {node["name"]: node["device"] for node in report["nodes"]}
        assert {name: devices[name] for name in real[device] if devices.get(name, device) != device} == {}
    assert sorted(copy["to"] for copy in report["copies"]) == sorted(copy["to"] for copy in real["copies"])


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_and_their_exports_are_placed_like_the_provider(workspace, seed):
    model, _, flags = random_case(seed)
    for index, node in enumerate(nodes_of(model)):
        node.name = node.name or f"unnamed{index}"
    space = workspace(model)
    assert_placed_like_the_provider(space.source)
    space.convert(*flags)
    assert_placed_like_the_provider(space.target)


@pytest.mark.parametrize("target", ["fp32", "fp16", "bf16"])
@pytest.mark.parametrize("name", ["tiny_unet", "tiny_unet_dynamo", "tiny_bert"])
def test_exports_are_placed_like_the_provider(workspace, tmp_path, name, target):
    space = workspace(skeletons.load(name, tmp_path))
    for release in RELEASES:
        space.convert("--to", target, "--release", release, loads=False)
        assert_placed_like_the_provider(space.target, release)


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_refuses_the_attributes_that_it_is_said_to(workspace, release):
    nodes = [
        "ArgMax<select_last_index=1>(x)",
        "ArgMin<select_last_index=1>(x)",
        "Cast<to=8>(x)",
        "ConvTranspose<pads=[1,1]>(x, kernel)",
        "ConvTranspose<pads=[0,1]>(x, kernel)",
        'ConvTranspose<auto_pad="SAME_UPPER">(x, kernel)',
        "RNN<hidden_size=4>(x, one, one)",
        'RNN<hidden_size=4, activations=["Sigmoid"]>(x, one, one)',
        "GRU<hidden_size=4>(x, three, three)",
        "GRU<hidden_size=4, linear_before_reset=1>(x, three, three)",
        "LSTM<hidden_size=4>(x, four, four)",
        "LSTM<hidden_size=4, clip=1.0>(x, four, four)",
        "LSTM<hidden_size=4, input_forget=1>(x, four, four)",
    ]
    body = "".join(f"[n{index}] y{index} = {node}\n" for index, node in enumerate(nodes))
    weights = "float[4,4,2] kernel, float[1,4,4] one, float[1,12,4] three, float[1,16,4] four"
    model = parse(f"g (float[2,4,4] x, {weights}) => () {{ {body} }}")
    model.graph.output.extend(onnx.shape_inference.infer_shapes(model).graph.value_info)
    assert_placed_like_the_provider(workspace(model).source, release)


def test_the_causes_of_sdxls_copies_are_named():
    cause = cli_json("place", skeletons.FOLDER / "sdxl_unet.onnx")["causes"][0]
    assert (cause["copies"], cause["cause"]) == (280, "attention scale computed from a constant head size")


def test_require_cuda_passes_shape_work_only(workspace):
    cli("place", skeletons.FOLDER / "tiny_unet.onnx", "--require-cuda")
    cli("place", workspace(parse(CHAIN.replace("Exp", "Acos"))).source, "--require-cuda", code=3)


def test_a_node_keeps_its_kernel_and_one_that_loses_all_is_an_error(workspace):
    space = workspace(parse(CHAIN.replace("Exp", "Floor").replace("Abs", "Tanh")))
    cli("place", space.source, "--to=bf16", "--require-cuda")
    assert "will not load" in cli("convert", space.source, "--to=bf16", "--ignore-kernels", "-o", space.target).stderr
    with pytest.raises(RuntimeError, match="did not load"):
        cuda_stand_ins.record_placement(space.target)


def test_the_provider_honours_an_exported_pin(workspace):
    space = workspace(parse(CHAIN))
    converted = space.convert("--cpu-node=middle")
    config = {entry.key: entry.value for entry in converted.metadata_props if entry.key.startswith("session.")}
    assert "middle" in cuda_stand_ins.record_placement(space.target, config)["cpu"]
    assert cuda_stand_ins.record_placement(space.target)["cpu"] == []
    assert "middle" in on_cpu(cli_json("place", space.target))

    unpin = {"format": "halfscope-placement", "version": 1, "pins": [{"device": "auto", "name": "middle"}]}
    (space.folder / "unpin.json").write_text(json.dumps(unpin))
    again = workspace(converted).convert("--placement", space.folder / "unpin.json")
    assert not any(node.metadata_props for node in again.graph.node)


def test_an_illegal_pin_says_what_will_happen(workspace):
    source = workspace(parse(CHAIN.replace("Exp", "Acos"))).source
    assert "will run on the CPU in spite of a pin" in cli("place", source, "--cuda-op=Acos").stderr
    assert "matches no node" in cli_error("place", source, "--cpu-node=nothing")


@pytest.mark.parametrize("form", ["halfscope", "onnx-mlir", "onnx-mlir-old"])
@pytest.mark.parametrize("what", ["--save-placement", "--save-pins"])
def test_a_placement_round_trips(workspace, form, what):
    space = workspace(parse(CHAIN.replace("middle", '"/a.b(1)*"').replace("last", '"/aXb1"')))
    first, second = space.folder / "first.json", space.folder / "second.json"
    saved = cli_json("place", space.source, "--cpu-node=/a.b(1)*", what, first, "--format", form)
    assert (form == "halfscope") != ("judged for CUDA" in str(saved["warnings"]))
    assert on_cpu(cli_json("place", space.source, "--placement", first, "--save-pins", second, "--format", form)) == {
        "/a.b(1)*"
    }
    assert first.read_text() == second.read_text()


def test_the_first_matching_rule_wins_and_a_bad_one_has_its_place(workspace):
    space = workspace(parse(CHAIN))
    rules = [
        {"node_type": "onnx.Exp", "device": "nnpa"},
        {"node_type": "onnx.*", "onnx_node_name": "(m|l).*", "device": "cpu"},
    ]
    path = space.folder / "rules.json"
    path.write_text(json.dumps({"device_placement": rules}, indent=1))
    assert on_cpu(cli_json("place", space.source, "--placement", path)) == {"last"}
    path.write_text(path.read_text().replace("(m|l)", "(m"))
    assert "line 7, rule 2" in cli_error("place", space.source, "--placement", path)


def test_a_real_runtime_is_asked_and_its_log_is_read(workspace, tmp_path):
    source = workspace(skeletons.load("tiny_unet", tmp_path)).source
    asking = ["place", source, "--measure", "--runtime", cuda_stand_ins.RUNTIME]
    off, on = (
        cli_json(*asking, "--optimization", level, env=cuda_stand_ins.environment())["measured"]
        for level in ("off", "all")
    )
    assert (off["copies"], off["differences"], on["copies"]) == (70, [], 34)
    (tmp_path / "log").write_text(cuda_stand_ins.record_placement(source)["log"])
    assert cli_json("place", source, "--measured", tmp_path / "log")["measured"] | {"source": ""} == off | {
        "source": ""
    }
    assert "cannot measure" in cli_error("place", source, "--measure")


def test_profiling_json_gives_times_and_a_fit(workspace, tmp_path):
    model = skeletons.load("tiny_bert", tmp_path)
    space, options = workspace(model), onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "times")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(space.source, options)
    session.run(None, next(feeds_for(model, 1)))
    report = cli_json(
        "place", space.source, "--measured", session.end_profiling(), "--save-devices", tmp_path / "devices.json"
    )
    assert all(node["measured_seconds"] > 0 for node in report["nodes"] if node["op"] == "MatMul")
    assert report["measured"]["fits"]["cpu"]["nodes"] > 100
    assert cli_json("place", space.source, "--devices", tmp_path / "devices.json")["estimate"] == report["estimate"]


def test_policies_weigh_work_against_copies(workspace):
    text = """g (float[512,512] x, float[1] s) => (float[512,512] y, float[1] t) {
        [big] p = MatMul(x, w)\n [mean] m = ReduceMean(p)\n [small] n = Neg(m)
        [scale] y = Mul(p, n)\n [apart] t = Abs(s) }"""
    source = workspace(parse(text, w=normal(512, 512))).source
    reports = [cli_json("place", source, "--policy", policy) for policy in ("legal", "faster", "faster-with-copies")]
    assert [on_cpu(report) for report in reports] == [set(), {"small", "apart"}, {"apart"}]
    assert min(reports, key=lambda report: report["estimate"]["seconds"]) is reports[2]


def test_blocking_has_a_price():
    estimate = cli_json("place", skeletons.FOLDER / "sd15_unet.onnx", "--block-op=Conv")["estimate"]
    assert estimate["all_half_seconds"] < estimate["seconds"] < estimate["all_full_seconds"]
