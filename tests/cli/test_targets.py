"""What each target lets a conversion do. WebGPU's real plugin judges its table, its fusions and its placement."""

import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import skeletons
import software_vulkan
from fusion_cases import CASES, feed_for
from harness import FLOAT, HALF, cli, cli_json, f32, normal, output_types, parse
from webgpu_placement import assert_placed_like_the_plugin

ROOT = Path(__file__).resolve().parents[2]
ENV = software_vulkan.environment()


def test_the_kernel_table_is_the_plugins(tmp_path):
    subprocess.run([sys.executable, ROOT / "packaging/tables/make_webgpu_kernels.py", tmp_path], check=True)
    (made,) = tmp_path.iterdir()
    assert made.read_text() == (ROOT / "resources/kernels" / made.name).read_text()


@pytest.mark.parametrize("flags", [[], ["--to=fp16"], ["--fuse=all"]], ids=["as it is", "half", "fused"])
@pytest.mark.parametrize("name", ["tiny_unet", "tiny_bert"])
def test_real_graphs_are_placed_like_the_plugin(tmp_path, name, flags):
    assert_placed_like_the_plugin(skeletons.fill(name, tmp_path), tmp_path, *flags)


def test_the_plugin_follows_a_pin(workspace):
    text = "g (float[4] x) => (float[4] y) { [first] a = Abs(x)\n [middle] b = Exp(a)\n [last] y = Neg(b) }"
    space = workspace(parse(text))
    report = cli_json("place", space.source, "--target=webgpu", "--cpu-node=middle", "--measure", env=ENV)
    assert [node["measured_device"] for node in report["nodes"]] == ["webgpu", "cpu", "webgpu"]


@pytest.mark.parametrize(("precision", "limit"), [("fp32", 1e-3), ("fp16", 0.05)])
@pytest.mark.parametrize("name", CASES)
def test_what_is_fused_for_webgpu_runs_there(workspace, name, precision, limit):
    space = workspace(CASES[name].model())
    inputs = space.inputs(feed_for(CASES[name].model(), {"b": 2, "s": 37, "t": 33, "h": 4, "w": 6}))
    flags = ["--target=webgpu", "--to", precision, "--fuse=all"]
    report = cli_json("verify", space.source, *flags, *inputs, "--device=webgpu", "--max-error", limit, env=ENV)
    assert not any("cannot be trusted" in warning for warning in report["warnings"])


def test_an_export_is_placed_for_the_target_that_it_records(workspace):
    space = workspace(parse("g (float[4] x) => (float[4] y) { y = Neg(x) }"))
    space.convert("--target=webgpu")
    assert cli_json("place", space.target)["target"] == "webgpu"
    assert cli_json("place", space.source)["target"] == "cuda"


def test_attention_is_left_unfused_for_webgpu_with_the_reason(workspace):
    misses = cli_json("fusions", workspace(CASES["packed self-attention"].model()).source, "--target=webgpu")
    assert any("wrong results" in miss["reason"] for miss in misses["near_misses"])


@pytest.mark.parametrize(("target", "wanted"), [("cuda", FLOAT), ("cpu", HALF), ("onnx", HALF)])
def test_only_a_gpus_kernels_hold_a_node_in_float32(workspace, target, wanted):
    space = workspace(
        parse("g (float[1,2,2,2] x) => (float[1,2,2,2] y) { t = Tanh(x)\n [lone] b = GridSample(x, t)\n y = Neg(b) }")
    )
    assert output_types(space.convert("--target", target))["lone"] == wanted


def test_an_export_remembers_its_target(workspace):
    space = workspace(parse("g (float[4] x) => (float[4] y) { y = Exp(x) }"))
    cli("convert", space.source, "--target=webgpu", "-o", space.target)
    assert {each.key: each.value for each in onnx.load(space.target).metadata_props}["halfscope.target"] == "webgpu"
    assert cli_json("verify", space.source, space.target, "--device=cpu")["target"] == "webgpu"


@pytest.mark.parametrize("scatter", ["ScatterND(mask, place, row)", "ScatterElements(mask, places, row)"])
def test_each_scatter_passes_a_mask_on(workspace, scatter):
    text = f"""g (float[2,4] x, int64[1,1] place, int64[1,4] places) => (float[2,4] y) {{
        m = {scatter}\n [add] s = Add(x, m)\n [softmax] y = Softmax(s) }}"""
    space = workspace(parse(text, mask=f32([[0, 0, -3e38, -3e38]] * 2), row=f32([[0] * 4])))
    assert space.risks()["softmax"]["kind"] == "mask"


@pytest.mark.parametrize("product", ["MatMul", "Gemm"])
def test_each_product_carries_positions(workspace, product):
    text = f"g (int64[n,1] at) => (float[n,4] y) {{ [cast] p = Cast<to=1>(at)\n a = {product}(p, w)\n y = Sin(a) }}"
    assert "cast" in workspace(parse(text, w=normal(1, 4))).blocked()
