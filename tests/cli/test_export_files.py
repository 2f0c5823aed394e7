"""The files that an export writes, and those that it must leave alone."""

import os
import resource
import signal
import stat
import subprocess

import numpy as np
import onnx
import pytest

from fault_injection import fault_library
from harness import (
    BIN,
    FLOAT,
    HALF,
    SANITIZER_OPTIONS,
    Workspace,
    cli,
    cli_error,
    cli_json,
    cli_until,
    f32,
    normal,
    output_types,
    parse,
    true_half_error,
)

ROWS = 4_400_000  # Enough to pass the size at which weights go to a file of their own.


def large_model(first_element=0.5):
    table = np.resize(normal(1001), (ROWS, 4))
    table[0, 0] = first_element
    text = "g (float[4,1] x) => (float[n,1] y) { [mm] h = MatMul(table, x)\n [add] y = Add(h, bias) }"
    return parse(text, table=table, bias=np.resize(normal(7), (ROWS, 1)))


@pytest.fixture
def large(workspace):
    return workspace(large_model(), save_as_external_data=True, location="model.onnx.data")


def contents(folder):
    return {path.name: hash(path.read_bytes()) for path in folder.iterdir()}


def test_weights_are_rounded_like_numpy(workspace):
    halves = np.arange(0x7BFF, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([halves, ties, np.nextafter(ties, f32(0)), np.nextafter(ties, f32(np.inf)), -ties])
    converted = workspace(parse("g (float[1] x) => (float[n] y) { y = Mul(x, w) }", w=values)).convert()
    assert converted.graph.initializer[0].raw_data == values.astype(np.float16).tobytes()


def test_large_weights_become_aligned_external_data(large):
    converted = large.convert()
    for source, tensor in zip(large_model().graph.initializer, converted.graph.initializer):
        assert tensor.raw_data == onnx.numpy_helper.to_array(source).astype(np.float16).tobytes()
    assert large.report["weight_bytes"] == ROWS * 5 * 2
    for tensor in onnx.load(large.target, load_external_data=False).graph.initializer:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        assert entries["location"] == "half.onnx.data"
        assert int(entries["offset"]) % 65536 == 0
    umask = os.umask(0)
    os.umask(umask)
    assert {stat.S_IMODE(path.stat().st_mode) for path in large.folder.glob("half*")} == {0o666 & ~umask}


def test_a_weight_that_does_not_fit_is_found_while_writing(workspace):
    space = workspace(large_model(1e6))
    types = output_types(space.convert())
    assert (types["mm"], types["add"]) == (FLOAT, HALF)
    assert any("do not fit" in warning for warning in space.report["warnings"])
    assert space.risks()["mm"]["kind"] == "weight"
    assert sorted(contents(space.folder)) == ["half.onnx", "half.onnx.data", "model.onnx"]


def test_replacing_an_export_removes_only_its_own_data(large):
    (large.folder / "half.onnx.data").write_text("someone else's")
    for expected in ("half.onnx.2.data", "half.onnx.3.data"):
        large.convert(loads=False)
        assert sorted(path.name for path in large.folder.glob("half.*")) == ["half.onnx", expected, "half.onnx.data"]
    assert (large.folder / "half.onnx.data").read_text() == "someone else's"


def test_a_failed_export_leaves_the_earlier_one_whole(large):
    large.convert(loads=False)
    before = contents(large.folder)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))  # noqa: E731
    assert "File too large" in cli_error("convert", large.source, "-o", large.target, preexec_fn=limit)
    assert contents(large.folder) == before


@pytest.mark.parametrize("command", ["convert", "script", "profile"])
def test_the_source_is_never_overwritten(workspace, command):
    model = parse("g (float[2] x) => (float[2] y) { y = Mul(x, w) }", w=f32([1, 2]))
    space = workspace(model, save_as_external_data=True, size_threshold=0, location="data")
    (space.folder / "soft").symlink_to("model.onnx")
    os.link(space.folder / "data", space.folder / "hard")
    before = contents(space.folder)
    for name in ("model.onnx", "data", "soft", "hard", f"../{space.folder.name}/model.onnx"):
        assert "never overwritten" in cli_error(command, space.source, "-o", space.folder / name)
    assert contents(space.folder) == before


def test_an_output_that_cannot_be_written_is_named(workspace):
    space = workspace(parse("g (float[2] x) => (float[2] y) { y = Relu(x) }")).profile()
    assert "No such file" in cli_error("convert", space.source, "-o", space.folder / "missing" / "half.onnx")
    assert "is a folder" in cli_error("convert", space.source, "-o", space.folder)
    assert "is an input" in cli_error("convert", space.source, *space.profile_flags, "-o", space.profile_flags[1])


def test_the_sample_overflows_and_is_rescued(tmp_path):
    cli("sample", "-o", tmp_path / "sample.onnx")
    space = Workspace(tmp_path / "work", onnx.load(tmp_path / "sample.onnx")).profile()
    feed = {"sample": normal(1, 4, 32, 32), "timestep": f32([701])}
    assert np.isnan(true_half_error(space.source, space.convert("--allow-regex=."), feed))
    assert true_half_error(space.source, space.convert(), feed) < 0.02
    assert space.report["half_nodes"] > 4 * space.report["full_nodes"]


def start_export(space, *flags):
    return cli_until("Writing weights", "convert", space.source, *flags, "-o", space.target)


def first_weights(space):
    return [
        onnx.numpy_helper.to_array(weight).ravel()[:2].tolist() for weight in onnx.load(space.target).graph.initializer
    ]


def test_ctrl_c_leaves_the_old_export_or_the_new_and_no_litter(large):
    large.convert(loads=False)
    with start_export(large, "--block-node=mm") as run:
        run.send_signal(signal.SIGINT)
        run.communicate()
    assert run.returncode in (0, 1)
    assert len(contents(large.folder)) == 4
    assert output_types(onnx.load(large.target))["mm"] == (FLOAT if run.returncode == 0 else HALF)


@pytest.mark.parametrize("step", ["fsync 1", "rename 1", "fsync 3", "rename 2", "fsync 4"])
def test_a_kill_at_any_step_of_replacing_leaves_one_whole_model(large, tmp_path, step):
    large.convert("--block-node=mm", loads=False)
    new = first_weights(large)
    large.convert(loads=False)
    old = first_weights(large)
    killer = {"LD_PRELOAD": fault_library(tmp_path), "FAULT": f"{step} kill"}
    cli("convert", large.source, "--block-node=mm", "-o", large.target, env=killer, code=-signal.SIGKILL)
    assert old != new
    assert first_weights(large) == (new if step == "fsync 4" else old)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("pwrite 9 28", "No space left"), ("fsync 1 28", "No space left"), ("rename 2 30", "Read-only")],
)
def test_a_full_or_failing_disk_leaves_the_earlier_export_whole(large, tmp_path, fault, cause):
    large.convert(loads=False)
    before, faulty = contents(large.folder), {"LD_PRELOAD": fault_library(tmp_path), "FAULT": fault}
    assert cause in cli_error("convert", large.source, "--block-node=mm", "-o", large.target, env=faulty)
    assert contents(large.folder) == before


def test_a_read_only_folder_is_named(workspace):
    space = workspace(parse("g (float[2] x) => (float[2] y) { y = Relu(x) }"))
    assert "cannot write in /sys" in cli_error("convert", space.source, "-o", "/sys/half.onnx")  # Even for root.


def test_a_source_that_is_cut_short_while_open_is_an_error(large, tmp_path):
    before = set(contents(large.folder))
    cutter = {"LD_PRELOAD": fault_library(tmp_path), "FAULT": f"pwrite 1 cut {large.source}.data"}
    message = cli_error("convert", large.source, "-o", large.target, env=cutter)
    assert "ends too early" in message or "has changed" in message
    assert set(contents(large.folder)) == before


def decimal_commas(folder):
    """The variables that choose such a locale. It is made here, since few machines have one installed."""
    (folder / "source").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    (folder / "ascii").write_text(
        "CHARMAP\n" + "".join(f"<U{c:04X}> \\x{c:02x}\n" for c in range(128)) + "END CHARMAP\n"
    )
    compiler = ["localedef", "--force", "-i", folder / "source", "-f", folder / "ascii", folder / "de_DE"]
    subprocess.run(compiler, check=False, capture_output=True)  # It warns of the categories that are left out.
    german = {"LOCPATH": folder, "LC_ALL": "", "LANG": "C.UTF-8", "LC_NUMERIC": "de_DE"}
    printed = subprocess.run(["/usr/bin/printf", "%.1f", "1"], env=german, capture_output=True, check=True)
    assert printed.stdout == b"1,0"
    return german


def test_paths_in_other_scripts_work_under_decimal_commas(tmp_path):
    german = decimal_commas(tmp_path)
    (folder := tmp_path / "größe 模型 модель").mkdir()
    model, profile = folder / "один файл.onnx", folder / "一.profile"
    cli("sample", "-o", model, env=german)
    cli("profile", model, "--distribution=sample=normal(0.5,1.5)", "-o", profile, env=german)
    cli("convert", model, "--profile", profile, "--threshold=40000.5", "-o", folder / "ñ.onnx", env=german)
    assert 0 < cli_json("verify", model, folder / "ñ.onnx", "--max-error=0.05", env=german)["max_error"] < 0.05
    window = [BIN / "halfscope", model, "--profile", profile, "--snapshot", folder / "絵.png"]
    subprocess.run(window, env=german | {"HOME": tmp_path}, check=True)
    assert (folder / "絵.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("replaces", [False, True])
@pytest.mark.parametrize("step", ["pwrite 3", "fsync 1", "rename 1", "fsync 3", "rename 2", "fsync 4"])
def test_the_next_export_clears_what_a_killed_one_left(large, tmp_path, step, replaces):
    if replaces:
        large.convert(loads=False)
    killer = {"LD_PRELOAD": fault_library(tmp_path), "FAULT": f"{step} kill"}
    cli("convert", large.source, "-o", large.target, env=killer, code=-signal.SIGKILL)
    files = cli_json("convert", large.source, "-o", large.target)["files"]
    assert sorted(map(str, large.folder.iterdir())) == sorted([*files, str(large.source), f"{large.source}.data"])
    assert first_weights(large)[0][0] == 0.5


def test_the_data_of_a_killed_export_that_was_moved_away_stays(large, tmp_path):
    killer = {"LD_PRELOAD": fault_library(tmp_path), "FAULT": "fsync 4 kill"}
    cli("convert", large.source, "-o", large.target, env=killer, code=-signal.SIGKILL)
    kept = large.target.rename(large.folder / "kept.onnx")
    cli("convert", large.source, "--to=bf16", "-o", large.target)
    assert onnx.numpy_helper.to_array(onnx.load(kept).graph.initializer[0])[0, 0] == 0.5
    assert not list(large.folder.glob(".*"))


@pytest.mark.parametrize("step", ["pwrite 3", "rename 2", "fsync 4"])
def test_an_export_to_a_name_that_is_being_written_fails_and_harms_nothing(large, tmp_path, step):
    stopper = {"LD_PRELOAD": fault_library(tmp_path), "FAULT": f"{step} stop"}
    command = [BIN / "halfscope-cli", "convert", large.source, "-o", large.target]
    with subprocess.Popen(command, env=SANITIZER_OPTIONS | stopper, stdout=subprocess.DEVNULL) as first:
        try:
            assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
            assert "another export is writing" in cli_error("convert", large.source, "--to=bf16", "-o", large.target)
            cli("convert", large.source, "-o", large.folder / "other.onnx")
        finally:
            first.send_signal(signal.SIGCONT)
    assert first.returncode == 0
    assert first_weights(large)[0][0] == 0.5
    assert len(contents(large.folder)) == 6
