"""The time command. How fast anything is belongs to the benchmarks; only a thousandfold gap is relied on here."""

import pytest

import software_vulkan
from harness import cli, cli_error, cli_json, i64, normal, parse

LIGHT = "g (float[n,256] x) => (float[n,256] y) { [only] y = Relu(x) }"
HEAVY = (
    "g (float[n,256] x) => (float[n,256] y) { [wide] e = Tile(x, rows)\n [product] p = MatMul(e, w)\n"
    " m = ReduceMax<axes=[0]>(p)\n y = Add(x, m) }"
)


@pytest.fixture
def pair(workspace):
    heavy = parse(HEAVY, rows=i64([4096, 1]), w=normal(256, 256))
    return workspace(heavy), workspace(parse(LIGHT))


def test_models_are_timed_side_by_side_on_every_sample(pair):
    heavy, light = pair
    inputs = heavy.inputs({"x": normal(1, 256)}, {"x": normal(2, 256)})
    report = cli_json("time", heavy.source, light.source, *inputs, "--runs=5")
    first, second = report["models"]
    assert (first["file"], second["file"]) == (str(heavy.source), str(light.source))
    assert (first["runs"], second["runs"], report["samples"], report["device"]) == (10, 10, 2, "cpu")
    assert 0 < second["fastest_seconds"] < first["fastest_seconds"] <= first["median_seconds"]
    assert second["speed_up"] == pytest.approx(first["median_seconds"] / second["median_seconds"])


def test_a_half_model_gets_half_inputs_and_a_caution_on_the_cpu(pair):
    _, light = pair
    light.convert("--io=convert")
    assert "says nothing of a GPU's" in cli("time", light.source, light.target, "--runs=1").stderr


@pytest.mark.parametrize("device", ["cpu", "webgpu"])
def test_saved_times_belong_to_the_models_nodes(pair, device):
    heavy, _ = pair
    saved = heavy.folder / "times.json"
    cli("time", heavy.source, "--device", device, "--runs=1", "--save-times", saved, env=software_vulkan.environment())
    nodes = cli_json("place", heavy.source, "--measured", saved)["nodes"]
    assert all(node["measured_seconds"] > 0 for node in nodes if node["name"] in ("wide", "product"))


def test_slips_are_refused_before_anything_runs(pair, workspace):
    heavy, light = pair
    other = workspace(parse("g (float[4] z) => (float[4] y) { y = Neg(z) }"))
    assert "input 'z' is missing" in cli_error("time", heavy.source, other.source)
    assert "once for each model" in cli_error("time", heavy.source, light.source, "--save-times=t", code=2)
    assert "never overwritten" in cli_error("time", heavy.source, "--save-times", heavy.source)
