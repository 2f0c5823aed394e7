"""The verdicts of auto, and what it holds out."""

import json
from html.parser import HTMLParser

import numpy as np
import onnx
import pytest

import software_vulkan
from fusion_cases import CASES
from harness import cli, cli_error, cli_json, f32, i64, normal, parse, true_half_error

SQUARES = """g (float[1,8] x) => (float[1,8] y) {
    [square] squared = Mul(x, x)
    [root] magnitude = Sqrt(squared)
    [mix] y = MatMul(magnitude, w)
}"""


def auto(space, feeds, *flags, code=0, **options):
    report = cli_json("auto", space.source, *space.inputs(*feeds), *flags, "-o", space.target, code=code, **options)
    return report, report["models"]["model"]


def squares(workspace):
    return workspace(parse(SQUARES, w=normal(8, 8)))


def draws(*scales):
    return [{"x": normal(1, 8, scale=scale, seed=seed)} for seed, scale in enumerate(scales)]


def test_an_overflowing_model_is_proven_and_right_in_real_float16(workspace):
    space = squares(workspace)
    report, model = auto(space, draws(*[500] * 6))
    assert (report["verdict"], model["verdict"], report["files"]) == ("proven", "proven", [str(space.target)])
    assert (model["profiled_samples"], model["held_out_samples"], model["samples"]) == (4, 2, 6)
    assert model["half_nodes"] > 0
    assert "overflow" in [group["why"] for group in model["float32"]]
    assert true_half_error(space.source, onnx.load(space.target), {"x": normal(1, 8, scale=500, seed=99)}) < 0.005


def test_a_model_has_the_keys_of_convert_and_verify(workspace):
    space = squares(workspace)
    _, model = auto(space, draws(1, 1, 1))
    verified = cli_json("verify", space.source, space.target, "--inputs", space.folder)
    space.convert()
    assert (verified.keys() | space.report.keys()) - model.keys() == {"warnings"}
    assert model["max_error"] == verified["max_error"]


@pytest.mark.parametrize("odd_one", range(6))
def test_a_sample_that_overflows_is_mended_wherever_it_stands(workspace, odd_one):
    space, feeds = squares(workspace), draws(*(900 if index == odd_one else 1 for index in range(6)))
    report, model = auto(space, feeds)
    assert report["verdict"] == "proven"
    assert model["profiled_samples"] + model["held_out_samples"] == 6
    assert model["held_out_samples"] == (1 if odd_one in (2, 5) else 2)
    assert true_half_error(space.source, onnx.load(space.target), feeds[odd_one]) < 0.005


def test_no_proof_is_left_once_the_last_unseen_sample_is_learned(workspace):
    space = squares(workspace)
    report, model = auto(space, feeds := draws(1, 900), code=3)
    assert (report["verdict"], model["held_out_samples"], model["ok"]) == ("unproven", 0, True)
    assert true_half_error(space.source, onnx.load(space.target), feeds[1]) < 0.005


def test_what_a_given_profile_has_seen_is_not_held_out(workspace):
    space = squares(workspace).profile(*draws(*[1] * 30))
    assert auto(space, draws(*[1] * 30), *space.profile_flags, code=3)[1]["held_out_samples"] == 0
    assert auto(space, draws(*[2] * 30), *space.profile_flags)[1]["held_out_samples"] == 10
    saved = json.loads(space.profile_flags[1].read_text())
    del saved["run"]["sample_digests"]
    space.profile_flags[1].write_text(json.dumps(saved))
    assert auto(space, draws(*[2] * 30), *space.profile_flags, code=3)[1]["held_out_samples"] == 0


def test_an_overflow_that_the_outputs_hide_is_mended_all_the_same(workspace):
    text = """g (float[1,8] x) => (float[1,8] y) {
        [square] s = Mul(x, x)
        t = Tanh(s)
        y = MatMul(t, w)
    }"""
    _, model = auto(workspace(parse(text, w=normal(8, 8))), draws(1, 1, 900))
    assert (model["first_nonfinite"], model["held_out_samples"]) == (None, 1)


def test_a_branch_that_no_sample_took_is_no_proof(workspace):
    text = """g (float[1,8] x, bool c) => (float[1,8] y) {
        y = If(c) <then_branch = a () => (float[1,8] t) { t = Tanh(x) },
                   else_branch = b () => (float[1,8] e) { [rare] e = Exp(x) }>
    }"""
    feeds = [feed | {"c": np.array(True)} for feed in draws(1, 1, 1)]
    assert "rare" in auto(workspace(parse(text)), feeds, code=3)[0]["reason"]
    auto(workspace(parse(text)), feeds, "--block-op=Exp")
    auto(workspace(parse(text)), [*feeds, {"x": normal(1, 8, seed=9), "c": np.array(False)}])


def test_held_out_samples_that_are_all_nan_prove_nothing(workspace):
    feeds = [{"x": np.abs(feed["x"]) * sign} for feed, sign in zip(draws(1, 1, 1), (1, -1, -1))]
    assert auto(workspace(parse("g (float[1,8] x) => (float[1,8] y) { y = Sqrt(x) }")), feeds, code=3)[1]["ok"]


def test_random_inputs_prove_nothing(workspace):
    space = squares(workspace)
    report, _ = auto(space, [], "--samples=9", code=3)
    assert report["verdict"] == "unproven"
    assert "random" in report["reason"]
    assert space.target.exists()


@pytest.mark.parametrize("feeds", [draws(1), draws(1) * 5], ids=["one", "copies"])
def test_one_sample_cannot_be_held_out(workspace, feeds):
    report, model = auto(squares(workspace), feeds, code=3)
    assert (report["verdict"], model["samples"]) == ("unproven", 1)


def test_a_forced_overflow_fails_and_writes_only_by_force(workspace):
    space = squares(workspace)
    report, model = auto(space, draws(500, 500, 500), "--allow-op=Mul", code=3)
    assert (report["verdict"], report["files"], model["first_nonfinite"]) == ("failed", [], "square")
    assert sorted(path.suffix for path in space.folder.iterdir()) == [".npz"] * 3 + [".onnx"]
    report, _ = auto(space, draws(500, 500, 500), "--allow-op=Mul", "--force", code=3)
    assert (report["verdict"], report["files"]) == ("failed", [str(space.target)])


def test_a_limit_that_rounding_misses_is_met_by_tuning(workspace):
    layers = "\n".join(f"p{n} = MatMul(x{n}, w{n})\n x{n + 1} = Tanh(p{n})" for n in range(12))
    weights = {f"w{n}": normal(64, 64, scale=0.13, seed=n) for n in range(12)}
    space = workspace(parse(f"g (float[8,64] x0) => (float[8,64] x12) {{ {layers} }}", **weights))
    feeds = [{"x0": normal(8, 64, seed=seed)} for seed in range(9)]
    limit = 0.8 * auto(space, feeds)[1]["max_error"]
    _, model = auto(space, feeds, f"--max-error={limit}")
    assert (model["limit"], model["trials"] > 1, model["half_nodes"] > 0) == (limit, True, True)
    assert "the limit, by tuning" in [group["why"] for group in model["float32"]]
    assert true_half_error(space.source, onnx.load(space.target), feeds[-1]) < limit


def test_a_chaotic_model_is_called_so_and_not_failed(workspace):
    steps = "\n".join(f"r{n} = Sub(one, x{n})\n p{n} = Mul(x{n}, r{n})\n x{n + 1} = Mul(p{n}, rate)" for n in range(30))
    space = workspace(parse(f"g (float[64] x0) => (float[64] x30) {{ {steps} }}", one=f32(1), rate=f32(3.9)))
    feeds = [{"x0": f32(np.random.default_rng(seed).uniform(0.1, 0.9, 64))} for seed in range(3)]
    report, model = auto(space, feeds, "--allow-regex=.", code=3)
    assert report["verdict"] == "unproven"
    assert "chaotic" in report["reason"]
    assert model["outputs"][0]["noise_floor"] > 0.5


def test_an_output_that_cannot_be_judged_is_no_proof(workspace):
    space = workspace(
        parse("g (float[1,8] x) => (float[1,8] y, float[1,8] z) { y = Abs(x)\n n = Neg(y)\n z = Log(n) }")
    )
    report, _ = auto(space, draws(1, 1, 1), code=3)
    assert report["verdict"] == "unproven"
    assert "'z' cannot be judged" in report["reason"]


def grow(seed, name="x"):
    whole = normal(1, 6, 8, seed=seed)
    return [{name: whole[:, :length], "t": f32([0])} for length in range(2, 5)]


def denoise(seed):
    return [{"x": normal(1, 6, 8, seed=seed), "t": f32([step])} for step in range(3)]


def stream(seed):
    return [{"x": normal(1, 6, 8, seed=10 * seed + step) * min(step, 1), "t": f32([seed])} for step in range(3)]


def fade(seed):
    start = normal(1, 6, 8, seed=seed)
    return [{"x": start + normal(1, 6, 8, scale=0.1 * step, seed=50), "t": f32([step])} for step in range(3)]


@pytest.mark.parametrize("generation", [grow, denoise, stream, fade])
def test_the_steps_of_a_generation_are_held_out_together(workspace, generation):
    text = "g (float[1,n,8] x, float[1] t) => (float[1,n,8] y) { y = Add(x, t) }"
    assert auto(workspace(parse(text)), generation(1), code=3)[1]["held_out_samples"] == 0
    _, model = auto(workspace(parse(text)), [*generation(1), *generation(2), *generation(3)])
    assert (model["profiled_samples"], model["held_out_samples"]) == (3, 6)


def test_a_padded_buffer_that_fills_is_one_generation(workspace):
    model = parse("g (int64[1,12] ids) => (float[1,12,8] y) { y = Gather(w, ids) }", w=normal(50, 8))
    feeds = [{"ids": i64([[7, 3, 9, 4, 8][:length] + [0] * (12 - length)])} for length in range(2, 6)]
    assert auto(workspace(model), feeds, code=3)[1]["held_out_samples"] == 0


def test_prompts_of_growing_length_are_no_generation(workspace):
    text = "g (int64[1,n] ids, int64[1,n] positions) => (float[1,n,8] y) { s = Add(ids, positions)\n y = Gather(w, s) }"
    tokens = [np.random.default_rng(length).integers(0, 40, (1, length)) for length in range(4, 7)]
    feeds = [{"ids": ids, "positions": i64([range(ids.size)])} for ids in tokens]
    assert auto(workspace(parse(text, w=normal(50, 8))), feeds)[1]["held_out_samples"] == 2


def test_a_gpu_gives_the_speed_up(workspace):
    flags = ["--device=webgpu", "--target=webgpu"]
    _, model = auto(squares(workspace), draws(1, 1, 1), *flags, env=software_vulkan.environment())
    assert (model["emulated"], model["speed_up"] > 0) == (False, True)
    assert auto(squares(workspace), draws(1, 1, 1))[1]["speed_up"] is None


def test_fusions_that_only_cuda_runs_need_cuda_or_its_name(tmp_path):
    onnx.save(CASES["group norm and SiLU"].model(), source := tmp_path / "norm.onnx")
    for flags, has_them in (([], False), (["--target=cuda"], True)):
        cli("auto", source, *flags, "-o", tmp_path / "half.onnx", code=3)
        ops = {node.op_type for node in onnx.load(tmp_path / "half.onnx").graph.node}
        assert ("GroupNorm" in ops) == has_them


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_report_shows_hostile_names_as_text(workspace):
    hostile = '</title></svg><script>alert(1)</script><img src=x onerror="alert(2)"> &amp; {0}'
    model = parse(SQUARES, w=normal(8, 8))
    model.graph.node[0].name = hostile
    model.graph.node[2].output[0] = model.graph.output[0].name = hostile
    space = workspace(model)
    auto(space, draws(500, 500, 500), "--report", path := space.folder / "new" / "report.html")
    page = Page(path.read_text())
    assert {"svg", "circle"} <= page.tags
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert page.text.count(hostile) >= 4


def test_progress_names_the_model_and_the_step(pipeline):
    pipeline.auto("--progress=json")
    lines = [json.loads(line) for line in pipeline.done.stderr.splitlines()]
    assert {"note": "encoder_model (2 of 2): profiling 2 samples"} in lines
    assert any(line.get("stage", "").startswith("decoder_model (1 of 2): Running") for line in lines)


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--prompt=a", "--inputs=b"], 2, "excludes"),
        (["--prompt=a", "--", "program"], 2, "a program after --"),
        (["--measure=nice"], 2, "expected auto"),
        (["--measure=cosine:2"], 2, "at most 1"),
        (["--measure=yy=cosine"], 1, "names no output"),
        (["--prompts=missing.txt"], 1, "missing.txt"),
        (["--prompt=a", "--python=/no/python"], 1, "pip install"),
        (["--", "/no/program"], 1, "was not found"),
        (["--report=model.onnx"], 1, "ends in .html"),
        (["--report=model.onnx/report.html"], 1, "is no folder"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(workspace, flags, code, words):
    space = squares(workspace)
    before = space.source.read_bytes()
    assert words in cli_error("auto", space.source, "-o", space.target, *flags, code=code, cwd=space.folder)
    assert [path.read_bytes() for path in space.folder.iterdir()] == [before]
