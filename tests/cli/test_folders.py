"""Folders of models, in auto, convert, verify, profile and merge."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from harness import FLOAT, HALF, cli, cli_error, cli_json, cli_until
from pipelines import end_types, files_in

RECORD = ".halfscope-output.json"
LAYOUT = {RECORD, "config.json", "decoder_model.onnx", "encoder_model.onnx", "tokenizer/vocab.txt"}


def test_a_program_gives_a_proven_folder_that_generates_the_same(pipeline):
    report = pipeline.auto()
    assert (report["verdict"], set(report["models"])) == ("proven", {"decoder_model", "encoder_model"})
    assert report["models"]["decoder_model"]["held_out_samples"] == 6
    assert report["models"]["encoder_model"]["blocked_nodes"] == 0
    written = files_in(pipeline.output)
    assert written.keys() == LAYOUT
    assert sorted(report["files"]) == sorted(str(pipeline.output / name) for name in LAYOUT - {RECORD})
    assert written["tokenizer/vocab.txt"] == b"a\nb\n"
    assert list(pipeline.output.parent.iterdir()) == [pipeline.output]
    pipeline.set_seeds([70, 71])
    assert pipeline.generate(pipeline.output) == pipeline.generate(pipeline.source)


def test_a_second_run_reuses_what_is_still_valid(pipeline):
    first = pipeline.auto()
    assert pipeline.auto()["models"] == first["models"]
    assert (pipeline.runs(), pipeline.done.stderr.count("reusing the profile")) == (1, 2)
    pipeline.set_seeds(range(5))
    assert pipeline.auto()["models"]["encoder_model"]["samples"] == 5
    pipeline.save_decoder("decoder_model", seed=1)
    pipeline.auto()
    assert (pipeline.runs(), pipeline.done.stderr.count("reusing the profile")) == (3, 1)
    pipeline.auto("--fresh")
    assert (pipeline.runs(), pipeline.done.stderr.count("reusing")) == (4, 0)


def test_a_program_that_fails_is_reported_with_its_words(pipeline):
    pipeline.set_seeds(["1", "oops"])
    assert pipeline.auto(code=1) is None
    assert "invalid literal" in pipeline.done.stderr
    assert "exit code 1" in pipeline.done.stderr
    assert not pipeline.output.parent.exists()


def test_an_alternative_that_never_ran_is_left_out(pipeline):
    pipeline.save_decoder("decoder_model_merged")
    report = pipeline.auto()
    assert report["verdict"] == "proven"
    assert report["not_converted"]["decoder_model_merged"]["delivery"] == "left_out"
    assert files_in(pipeline.output).keys() == LAYOUT


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("decoder_model_german", "unproven"), ("decoder_with_past_model", "unproven"), ("vae_encoder/model", "proven")],
)
def test_another_model_that_never_ran_is_copied(pipeline, name, verdict):
    (pipeline.source / "vae_encoder").mkdir()
    pipeline.save_decoder(name, seed=2)
    assert pipeline.auto(code=(0, 3))["verdict"] == verdict
    assert (pipeline.output / f"{name}.onnx").read_bytes() == (pipeline.source / f"{name}.onnx").read_bytes()


@pytest.mark.parametrize(
    ("flags", "cache", "hidden"),
    [
        ([], FLOAT, FLOAT),
        (["--convert-io=^present"], HALF, FLOAT),
        (["--convert-io=past_key_values.*", "--convert-io=last_hidden_state"], HALF, HALF),
        (["--io=convert", "--keep-io=token|present|encoder_hidden"], FLOAT, FLOAT),
    ],
)
def test_tensors_that_pass_on_have_one_type(pipeline, flags, cache, hidden):
    pipeline.auto(*flags)
    cli("convert", pipeline.source, *flags, "-o", plain := pipeline.home / "plain")
    for folder in (pipeline.output, plain):
        ends = end_types(folder / "encoder_model.onnx") | end_types(folder / "decoder_model.onnx")
        assert (ends["past_key_values.0.key"], ends["present.0.key"]) == (cache, cache)
        assert (ends["last_hidden_state"], ends["encoder_hidden_states"]) == (hidden, hidden)


def test_a_failure_and_an_interruption_leave_the_earlier_output_whole(pipeline, monkeypatch):
    pipeline.auto()
    before = files_in(pipeline.output.parent)
    assert pipeline.auto("--no-rescale", "--allow-node=up", code=3)["verdict"] == "failed"
    monkeypatch.chdir(pipeline.home)
    (pipeline.home / "generate.py").write_text("import time; print('waiting'); time.sleep(600)")
    run = cli_until("waiting", *pipeline.words())
    run.send_signal(signal.SIGINT)
    assert run.wait(20) == 1
    assert files_in(pipeline.output.parent) == before


def test_replacing_an_output_keeps_what_the_user_added(pipeline):
    pipeline.save_decoder("decoder_model_merged")
    cli("convert", pipeline.source, "-o", pipeline.output)
    (pipeline.output / ".git").mkdir()
    (pipeline.output / ".git" / "HEAD").write_text("mine")
    shutil.copy(pipeline.output / "decoder_model.onnx", pipeline.output / "mine.onnx")
    pipeline.auto()
    assert files_in(pipeline.output).keys() == LAYOUT | {".git/HEAD", "mine.onnx"}
    (pipeline.output / "config.json").write_text("edited")
    pipeline.auto(code=1)
    assert "config.json was changed or added by you" in pipeline.done.stderr
    assert (pipeline.output / "config.json").read_text() == "edited"


def test_a_file_managers_notes_do_not_stop_a_second_export(pipeline):
    (pipeline.source / ".DS_Store").write_text("one view")
    cli("convert", pipeline.source, "-o", pipeline.output)
    (pipeline.output / ".DS_Store").write_text("another view")
    cli("convert", pipeline.source, "-o", pipeline.output)
    assert (pipeline.output / ".DS_Store").read_text() == "one view"


def test_an_output_of_the_first_format_is_replaced(pipeline):
    shutil.copytree(Path(__file__).parents[1] / "data" / "format-1" / "output", pipeline.output)
    cli("convert", pipeline.source, "-o", pipeline.output)
    assert files_in(pipeline.output).keys() == LAYOUT


def test_a_model_behind_a_linked_folder_is_a_member(pipeline):
    (pipeline.home / "elsewhere").mkdir()
    (pipeline.source / "unet").symlink_to(pipeline.home / "elsewhere")
    pipeline.save_decoder("unet/model", seed=3)
    assert "unet" in cli_json("convert", pipeline.source, "-o", pipeline.output)["models"]


def test_a_new_file_that_the_program_lists_makes_it_run_again(pipeline):
    program = pipeline.home / "generate.py"
    program.write_text("import glob; glob.glob('*.wav')\n" + program.read_text())
    pipeline.output.parent.mkdir()
    pipeline.auto()
    pipeline.auto()
    (pipeline.home / "new.wav").touch()
    pipeline.auto()
    assert pipeline.runs() == 2


def test_calls_past_the_cap_are_told_of(pipeline):
    pipeline.set_seeds(range(70))
    assert any("first 200 of the 210 calls of decoder_model" in line for line in pipeline.auto()["warnings"])


@pytest.mark.parametrize("output", ["pipe", "pipe/inside", ".", "copy", "seeds.txt"])
def test_an_output_that_would_lose_something_is_refused(pipeline, output):
    shutil.copytree(pipeline.source, pipeline.home / "copy")
    before = files_in(pipeline.home)
    for command in ("auto", "convert"):
        cli_error(command, pipeline.source, "-o", pipeline.home / output)
    assert files_in(pipeline.home) == before


def test_a_rule_must_name_something_in_one_model(pipeline):
    report = cli_json("convert", pipeline.source, "--block-node=head", "-o", pipeline.output)
    assert [model["blocked_nodes"] for model in report["models"].values()] == [1, 0]
    assert "'upp'" in cli_error("convert", pipeline.source, "--block-node=upp", "-o", pipeline.output)
    assert "no input or output" in cli_error("convert", pipeline.source, "--keep-io=zzz", "-o", pipeline.output)


def test_convert_and_verify_take_folders(pipeline):
    pipeline.save_decoder("decoder_model_merged", seed=1)
    captured, profiles = pipeline.capture(), pipeline.home / "profiles"
    pipeline.profile(captured, profiles)
    cli("convert", pipeline.source, "-o", pipeline.output)
    report = cli_json("verify", pipeline.source, pipeline.output, "--inputs", captured, code=3)
    assert {name: model["ok"] for name, model in report["models"].items()} == {
        "decoder_model": True,
        "encoder_model": False,
    }
    report = cli_json("convert", pipeline.source, "--profile", profiles, "-o", pipeline.output)
    assert "decoder_model_merged has no profile, so it is left out" in report["warnings"]
    assert cli_json("verify", pipeline.source, pipeline.output, "--inputs", captured)["ok"]
    assert cli_json("verify", pipeline.source, "--profile", profiles, "--inputs", captured)["ok"]
    (pipeline.output / "encoder_model.onnx").unlink()
    assert not cli_json("verify", pipeline.source, pipeline.output, "--inputs", captured, code=3)["ok"]


@pytest.mark.parametrize("first", [0, 1])
def test_shards_merge_to_the_profile_of_one_run(pipeline, first):
    captured, home = pipeline.capture(), pipeline.home
    pipeline.profile(captured, home / "whole")
    shards = [home / f"shard-{number}" for number in range(first, first + 5)]
    counts = [pipeline.profile(captured, path, f"--shard={path.name[-1]}/5")["samples"] for path in shards]
    assert sorted(counts) == [2, 3, 3, 4, 4]
    assert cli_json("merge", *shards, "-o", home / "merged")["samples"] == 16
    for name in ("encoder_model.profile", "decoder_model.profile"):
        whole, merged = (json.loads((home / folder / name).read_text()) for folder in ("whole", "merged"))
        assert merged["tensors"] == whole["tensors"]


@pytest.mark.parametrize("shard", ["3/2", "1/0", "1", "-1/2", "a/b"])
def test_a_wrong_shard_is_wrong_usage(pipeline, shard):
    assert "expected I/N" in cli_error("profile", pipeline.source, f"--shard={shard}", "-o", "p", code=2)
