"""Try the packages for Windows under Wine, against the Linux build of the same checkout.

./dev build halfscope-cli && ./dev package --windows && ./dev exec xvfb-run python packaging/windows/check_packages.py
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx

BUILD = Path(__file__).resolve().parents[2] / "build"
PACKAGES = BUILD / "packages"
LINUX: list[str | Path] = [BUILD / "release" / "bin" / "halfscope-cli"]
MODEL = "模型 一.onnx"
RUN = ["--inputs", "样本", "--device", "cpu"]
COMMANDS = [
    ["profile", MODEL, *RUN, "-o", "范围.profile"],
    ["ranges", MODEL, "--profile", "范围.profile"],
    ["convert", MODEL, "--profile", "范围.profile", "-o", "半.onnx"],
    ["verify", MODEL, "半.onnx", *RUN, "--max-error", "0.01"],
    ["auto", MODEL, *RUN, "-o", "自动.onnx"],
]
# Without Wine's own stand-ins for Microsoft's C++ runtime, the package's copies must serve, as on a new Windows.
OVERRIDES = "mscoree,mshtml,winemenubuilder.exe=;msvcp140,msvcp140_1,msvcp140_atomic_wait,vcruntime140,vcruntime140_1=n"


def step(text: str) -> None:
    print(f"==> {text}", file=sys.stderr, flush=True)


def expect(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(f"check_packages.py: {complaint}")


def run(*command: str | Path, folder: Path | None = None) -> str:
    # Wine's services inherit the streams and outlive the program, so a pipe would stay open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        code = subprocess.run(command, cwd=folder, stdout=output, stderr=errors, check=False).returncode
        output.seek(0)
        errors.seek(0)
        expect(code == 0, f"{command} ended with {code}:\n{errors.read().decode(errors='replace')}")
        return output.read().decode(errors="replace")


def make_job(folder: Path) -> Path:
    (folder / "样本").mkdir(parents=True)
    run(*LINUX, "sample", "-o", folder / MODEL)
    generator = np.random.default_rng(0)
    for number in range(6):
        feed: dict[str, Any] = {}
        for value in onnx.load(folder / MODEL).graph.input:
            tensor = value.type.tensor_type
            values = generator.standard_normal(
                [dim.dim_value or (8 if axis else 1) for axis, dim in enumerate(tensor.shape.dim)]
            )
            feed[value.name] = values.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        np.savez(folder / "样本" / f"{number}.npz", **feed)
    return folder


def differences(linux: Any, windows: Any, place: str) -> list[str]:
    if isinstance(linux, dict) and isinstance(windows, dict) and linux.keys() == windows.keys():
        keys = (key for key in linux if "seconds" not in key)
        return [line for key in keys for line in differences(linux[key], windows[key], f"{place}.{key}")]
    if isinstance(linux, list) and isinstance(windows, list) and len(linux) == len(windows):
        return [line for pair in zip(linux, windows) for line in differences(pair[0], pair[1], place)]
    if isinstance(linux, float) and isinstance(windows, float) and math.isclose(linux, windows, rel_tol=1e-6):
        return []
    if isinstance(windows, str):
        windows = windows.replace("\\", "/")
    return [] if linux == windows else [f"{place}: {linux!r} on Linux, {windows!r} under Wine"]


def check_same_results(cli: Path, work: Path) -> None:
    linux, windows = make_job(work / "on linux"), make_job(work / "on windows")
    for command in COMMANDS:
        step(command[0])
        expected = json.loads(run(*LINUX, *command, "--json", folder=linux))
        found = json.loads(run("wine", cli, *command, "--json", folder=windows))
        lines = differences(expected, found, command[0])
        expect(not lines, "\n".join(lines))
    for name in "半.onnx", "自动.onnx":
        expect((linux / name).read_bytes() == (windows / name).read_bytes(), f"{name} differs from that of Linux")
    names = [{file.name for file in folder.iterdir()} for folder in (linux, windows)]
    expect(names[0] == names[1], "other files were left than on Linux")


def check_default_device(cli: Path, job: Path) -> None:
    step("doctor, and a run with no device named")
    # Wine 8's Direct3D 12 fails an assertion on a machine with no Vulkan.
    wine = ["env", f"WINEDLLOVERRIDES={OVERRIDES};d3d12=", "wine"]
    expect(json.loads(run(*wine, cli, "doctor", "--json"))["runtime_version"], "doctor found no runtime")
    run(*wine, cli, "profile", MODEL, "-o", "default.profile", folder=job)


def check_long_path(cli: Path, job: Path) -> None:
    step("a path of over 260 characters, and replacing a file")
    folder = Path(*["a long name of a folder " + "x" * 40] * 5)
    (job / folder).mkdir(parents=True)
    for _ in range(2):
        run("wine", cli, "convert", MODEL, "--profile", "范围.profile", "-o", folder / "半.onnx", folder=job)
    expect((job / folder / "半.onnx").read_bytes() == (job / "半.onnx").read_bytes(), "the model there differs")
    shutil.copy(job / MODEL, job / folder / "半.onnx")
    run("wine", cli, "convert", folder, "-o", folder.with_name("converted"), folder=job)
    expect((job / folder.with_name("converted") / "半.onnx").exists(), "the folder there was not converted")


def check_other_drives(cli: Path, prefix: Path, job: Path) -> None:
    step("a network share, and a model on another drive than the temporary folder")
    (prefix / "dosdevices" / "unc" / "nas").mkdir(parents=True)
    (prefix / "dosdevices" / "unc" / "nas" / "share").symlink_to(job)
    share, before = "\\\\nas\\share\\", set(job.iterdir())
    run("wine", cli, "auto", share + MODEL, "--inputs", share + "样本", "--device=cpu", "-o", share + "共享.onnx")
    expect((job / "共享.onnx").read_bytes() == (job / "自动.onnx").read_bytes(), "the model on the share differs")
    expect(all(file.name.startswith("共享") for file in set(job.iterdir()) - before), "other files were left there")


def check_stopping(cli: Path, job: Path) -> None:
    step("stopping a run")
    command: list[str | Path] = ["wine", cli, "profile", MODEL, "--device=cpu", "--samples=100000", "--progress=json"]
    environment = os.environ | {"HALFSCOPE_STOP_FILE": "stop"}
    with subprocess.Popen(
        [*command, "-o", "stopped.profile"], cwd=job, env=environment, stderr=subprocess.PIPE
    ) as child:
        expect(any(b"sample 3 of" in line for line in child.stderr or []), "the run did not get going")
        (job / "stop").touch()
        expect(any(b"are kept in" in line for line in child.stderr or []), "the run did not say what it kept")
    kept = json.loads(run(*LINUX, "ranges", MODEL, "--profile", "stopped.profile", "--json", folder=job))
    expect(kept["samples"] >= 2, "the finished samples were lost")


def check_console(cli: Path, job: Path) -> None:
    step("progress, Ctrl+C and Chinese in a console")
    child, terminal = pty.fork()
    if child == 0:
        os.chdir(job)
        os.execvp("wine", ["wine", str(cli), "profile", MODEL, "--device=cpu", "--samples=100000", "-o", "停.profile"])
    shown, is_stopped = b"", False
    with contextlib.suppress(OSError):  # So Linux says that the program has closed its terminal.
        while more := os.read(terminal, 4096):
            shown += more
            if not is_stopped and shown.count(b"Running") > 4:
                is_stopped = os.write(terminal, b"\x03") > 0
    os.waitpid(child, 0)
    expect(is_stopped, "the console showed no progress")
    expect("停.profile" in shown.decode(), f"the console did not name the file: {shown[-200:]!r}")
    expect((job / "停.profile").exists(), "the finished samples were lost")


def check_window(window: Path, job: Path) -> None:
    step("the window")
    run("wine", window, MODEL, "--profile", "范围.profile", "--snapshot", "window.png", folder=job)
    shutil.copy(job / "window.png", BUILD / "window-under-wine.png")


def traces_in(prefix: Path) -> list[str]:
    run("wineserver", "--wait")  # It writes the registry as it ends.
    files = [str(path) for path in (prefix / "drive_c").rglob("*") if "halfscope" in path.name.lower()]
    registry = (prefix / "user.reg").read_text(errors="replace").splitlines()
    return files + [line for line in registry if "halfscope" in line.lower()]


def check_installer(installer: Path, prefix: Path, job: Path, has_window: bool) -> None:
    step("installing, twice")
    before = traces_in(prefix)
    for _ in range(2):
        run("wine", installer, "/S")
    (folder,) = prefix.glob("drive_c/users/*/AppData/Local/Programs/Halfscope")
    run("wine", folder / "bin" / "halfscope-cli.exe", *COMMANDS[3], folder=job)
    traces = "\n".join(traces_in(prefix))
    for trace in ["UninstallString", "Halfscope.lnk", "Halfscope.File"] if has_window else ["UninstallString"]:
        expect(trace in traces, f"the installer did not add {trace}")
    step("refusing to install over a program that runs")
    endless = ["profile", MODEL, "--device=cpu", "--samples=100000", "--progress=json", "-o", "endless.profile"]
    command: list[str | Path] = ["wine", folder / "bin" / "halfscope-cli.exe", *endless]
    with subprocess.Popen(command, cwd=job, stderr=subprocess.PIPE) as child:
        expect(any(b"sample 1 of" in line for line in child.stderr or []), "the run did not get going")
        expect(subprocess.run(["wine", installer, "/S"], check=False).returncode == 2, "the installer went ahead")
        child.kill()
    expect("UninstallString" in "\n".join(traces_in(prefix)), "the installation was damaged")
    step("uninstalling")
    run("wine", folder / "uninstall-halfscope.exe", "/S")
    left = sorted(set(traces_in(prefix)) - set(before))
    expect(not left, f"the uninstaller left {left}")


def main(work: Path) -> None:
    prefix = work / "wine"
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES=OVERRIDES, LC_ALL="C.UTF-8")
    step("making a new Wine prefix")
    run("wine", "winecfg", "-v", "win10")
    (archive,), (installer,) = PACKAGES.glob("*.zip"), PACKAGES.glob("*-setup.exe")
    shutil.unpack_archive(archive, work / "with a space")
    programs, job = work / "with a space" / archive.stem / "bin", work / "on windows"
    cli, window = programs / "halfscope-cli.exe", programs / "halfscope.exe"
    check_same_results(cli, work)
    check_default_device(cli, job)
    check_long_path(cli, job)
    check_other_drives(cli, prefix, job)
    check_stopping(cli, job)
    check_console(cli, job)
    if window.exists():
        check_window(window, job)
    check_installer(installer, prefix, job, window.exists())
    step("all passed")


if __name__ == "__main__":
    expect(shutil.which("wine"), "install Wine first")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            main(Path(scratch))
        finally:
            if os.environ.get("WINEPREFIX", "").startswith(scratch):
                subprocess.run(["wineserver", "--kill"], check=False)
