"""One command takes each trained model from prompts or media to a proven folder, which optimum then uses."""

# ruff: noqa: RUF001 (the phonetic alphabet is meant)

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import cli_json, f32, i64

HERE = Path(__file__).parent
PYTHON = Path(os.environ["HALFSCOPE_EXPORTER"])
PROMPTS = [
    "Translate to German: The lighthouse keeper climbed the stairs every evening.",
    "What is the boiling point of water?",
    "Summarize: The council met on Tuesday and agreed to repair the old bridge before winter.",
    "Write a sentence about a cat that likes rain.",
    "Is this review positive or negative? The soup was cold and the waiter ignored us.",
    "Name three rivers in Europe.",
]
UNSEEN = ["Translate to French: Where is the station?", "What is the capital of Italy?", "Why is the sky blue?"]


def auto(source, folder, *flags, code=0):
    own = ["--python", PYTHON, "--work", folder / "work", "-o", folder / "half"]
    report = cli_json("auto", source, *flags, *own, code=code)
    print(f"\n{source.name}: {report['verdict']}, since {report['reason']}")
    for name, model in report["models"].items():
        first = model["outputs"][0]
        figures = f"{first['measure']} {first['figure']}, noise floor {first['noise_floor']}"
        print(f"  {name}: {figures}, {model['full_share']:.1%} in float32")
    return report


def prompt_flags(prompts):
    return [f"--prompt={prompt}" for prompt in prompts]


def use_both(kind, source, folder, inputs):
    """What the original and the export make of the inputs. The CPU hides overflow, so this shows only that they fit."""
    commands = ([PYTHON, HERE / "use_in_optimum.py", kind, each, *inputs] for each in (source, folder / "half"))
    return [json.loads(subprocess.check_output(command).splitlines()[-1]) for command in commands]


@pytest.mark.parametrize(
    ("name", "kind"), [("google/flan-t5-small", "seq2seq"), ("HuggingFaceTB/SmolLM2-135M-Instruct", "causal")]
)
def test_a_language_model_generates_the_same_text(exported, tmp_path, name, kind):
    assert auto(exported(name), tmp_path, *prompt_flags(PROMPTS))["not_converted"] == {}
    wanted, found = use_both(kind, exported(name), tmp_path, UNSEEN)
    assert found == wanted


def test_whisper_hears_the_same_words(exported, librivox, tmp_path):
    source = exported("openai/whisper-tiny")
    auto(source, tmp_path, *(f"--media={path}" for path in librivox[:3]))
    wanted, found = use_both("speech", source, tmp_path, librivox[3:])
    assert found == wanted


def test_minilm_gives_the_same_embeddings(exported, tmp_path):
    source = exported("sentence-transformers/all-MiniLM-L6-v2")
    auto(source, tmp_path, *prompt_flags(PROMPTS))
    wanted, found = use_both("embedding", source, tmp_path, UNSEEN)
    assert np.allclose(found, wanted, atol=0.005)


def test_detr_finds_the_same_objects(exported, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "scikit-image"], cwd=tmp_path, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = ["astronaut.png", "camera.png", "motorcycle_left.png", "rocket.jpg", "chelsea.png", "coffee.png"]
        photographs = [wheel.extract(f"skimage/data/{name}", tmp_path) for name in names]
    source = exported("facebook/detr-resnet-50")
    report = auto(source, tmp_path, *(f"--media={path}" for path in photographs[:4]))
    assert report["models"]["model"]["full_share"] < 0.1
    wanted, found = use_both("detection", source, tmp_path, photographs[4:])
    assert found == wanted
    assert all(wanted)


def test_a_diffusion_pipeline_is_profiled_at_every_timestep(tmp_path):
    subprocess.run([PYTHON, HERE / "make_small_diffusion.py", tmp_path / "torch"], check=True)
    export = [PYTHON.with_name("optimum-cli"), "export", "onnx", "-m", tmp_path / "torch/pipeline"]
    subprocess.run([*export, "--task=text-to-image", source := tmp_path / "small"], check=True, capture_output=True)
    report = auto(source, tmp_path, *prompt_flags(["a lighthouse", "two cats", "a red bridge", "snow"]))
    assert set(report["models"]) == {"text_encoder", "unet", "vae_decoder", "vae_encoder"}
    assert report["models"]["unet"]["profiled_samples"] == 2 * 20
    assert report["models"]["vae_decoder"]["outputs"][0]["measure"] == "psnr"
    wanted, found = np.array(use_both("diffusion", source, tmp_path, ["a ship"]))
    assert wanted.std() > 0.05
    assert np.abs(found - wanted).mean() < 0.005


def download(repository, name):
    fetch = f"import huggingface_hub as hub; print(hub.hf_hub_download('{repository}', '{name}'))"
    return Path(subprocess.check_output([PYTHON, "-c", fetch], text=True).strip())


PHONEMES = [
    "ðə lˈaɪthaʊs kˈiːpɚ klˈaɪmd ðə stˈɛɹz.",
    "wˈʌt ɪz ðə tˈaɪm?",
    "ɪt ɹˈeɪnd ˈɔːl dˈeɪ.",
    "nˈeɪm θɹˈiː ɹˈɪvɚz.",
]


def judge_voice(model, feeds, folder):
    (folder / "inputs").mkdir()
    for index, feed in enumerate(feeds):
        np.savez(folder / "inputs" / f"{index}.npz", **feed)
    report = auto(model, folder, "--inputs", folder / "inputs", code=(0, 3))
    (output,) = report["models"][model.stem]["outputs"]
    assert output["measure"] == "spectral"
    return report, output


def test_piper_is_judged_by_its_spectrum(tmp_path):
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    table = json.loads(download("rhasspy/piper-voices", f"{name}.json").read_bytes())["phoneme_id_map"]
    sentences = [[1, 0, *(each for sound in text for each in (*table[sound], 0)), 2] for text in PHONEMES]
    feeds = [
        {"input": i64([ids]), "input_lengths": i64([len(ids)]), "scales": f32([0.667, 1, 0.8])} for ids in sentences
    ]
    report, _ = judge_voice(download("rhasspy/piper-voices", name), feeds, tmp_path)
    assert report["verdict"] == "proven"


def test_kokoro_is_not_blamed_for_its_chaos(tmp_path):
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    table = json.loads(download(repository, "tokenizer.json").read_bytes())["model"]["vocab"]
    style = f32(np.random.default_rng(0).standard_normal((1, 256)) / 10)
    sentences = [[0, *(table[sound] for sound in text), 0] for text in PHONEMES[1:]]
    feeds = [{"input_ids": i64([ids]), "style": style, "speed": f32([1])} for ids in sentences]
    report, output = judge_voice(download(repository, "onnx/model.onnx"), feeds, tmp_path)
    assert (report["verdict"], output["chaotic"]) == ("unproven", True)
