"""make_packages.py BUILD OUTPUT PROGRAM...: gather the programs for Windows into a folder, a zip and an installer.

Run through ./dev package --windows, which names the folders of the libraries in the environment.
"""

from __future__ import annotations

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(HERE.parent / "installers"))
from collect_licences import COMPILED_IN, add_wheel, copy_texts, packages_in  # noqa: E402

MINGW = Path(os.environ["HALFSCOPE_MINGW"])
LIBRARIES = Path(os.environ["HALFSCOPE_WINDOWS_LIBRARIES"])
PREBUILT = Path(os.environ["HALFSCOPE_WINDOWS_PREBUILT"])
WHEELS = Path(os.environ["HALFSCOPE_WINDOWS_WHEELS"])
COMPILED_HERE = [LIBRARIES / "bin", MINGW / "x86_64-w64-mingw32" / "lib"]
QT_PLUGINS = ["platforms/qwindows", "platforms/qoffscreen", "imageformats/qsvg", "iconengines/qsvgicon"]
WINDOW_LIBRARIES = {"graphviz", "qt6-base", "qt6-svg"}
# What every Windows 10 has. Any other DLL that a file names must be in the package.
PART_OF_WINDOWS = re.compile(
    r"(api-ms-win-.*|advapi32|authz|comdlg32|d3d(9|11|12)|dbghelp|dwmapi|dwrite|dxgi|gdi32|imm32|kernel32|mpr|netapi32"
    r"|ole32|oleaut32|setupapi|shcore|shell32|shlwapi|user32|userenv|uxtheme|version|winmm|winspool|ws2_32|wtsapi32)"
    r"\.(dll|drv)"
)


def binutil(name: str, *arguments: str | Path) -> str:
    program = MINGW / "bin" / f"x86_64-w64-mingw32-{name}"
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_stripped(file: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    binutil("strip", "--strip-unneeded", file, "-o", folder / file.name)
    return folder / file.name


def copy_as_published(file: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(file, folder / file.name)


def add_needed_libraries(files: list[Path], folder: Path) -> None:
    places = [*COMPILED_HERE, PREBUILT, PREBUILT / "Library" / "bin"]
    known = {file.name.lower(): file for place in places for file in place.glob("*.dll")}
    waiting = list(files)
    while waiting:
        file = waiting.pop()
        for name in re.findall(r"DLL Name: (\S+)", binutil("objdump", "--private-headers", file)):
            if PART_OF_WINDOWS.fullmatch(name.lower()):
                continue
            if (found := known.get(name.lower())) is None:
                sys.exit(f"{file.name} needs {name}, which is neither among our libraries nor known as part of Windows")
            if not (folder / found.name).exists():
                waiting.append((copy_stripped if found.parent in COMPILED_HERE else copy_as_published)(found, folder))


def add_programs(build: Path, programs: list[str], folder: Path) -> None:
    files = [copy_stripped(build / "bin" / f"{name}.exe", folder) for name in programs]
    published = [WHEELS / "onnxruntime" / "capi" / "onnxruntime.dll", *WHEELS.glob("onnxruntime_ep_webgpu/*.dll")]
    files += [copy_as_published(file, folder) for file in published]
    if "halfscope" in programs:
        for plugin in map(Path, QT_PLUGINS):
            files.append(copy_stripped(LIBRARIES / "plugins" / f"{plugin}.dll", folder / plugin.parent))
    add_needed_libraries(files, folder)


def add_licences(folder: Path, has_window: bool) -> None:
    for library in (LIBRARIES / "licences").iterdir():
        if has_window or library.name not in WINDOW_LIBRARIES:
            copy_texts(library, folder / library.name)
    linux, prebuilt, mingw = map(packages_in, (Path(os.environ["HALFSCOPE_ENV"]), PREBUILT, MINGW))
    packages = [linux[name] for name in (*COMPILED_IN, "onnx")]
    packages += [prebuilt["vc14_runtime"], prebuilt["libwinpthread"], mingw["mingw-w64-ucrt-x86_64-crt-git"]]
    for package in [*packages, prebuilt["libexpat"]] if has_window else packages:
        copy_texts(package.texts, folder / package.name)
    copy_texts(MINGW / "share" / "licenses", folder / "gcc-runtime")
    copy_as_published(HERE.parent / "installers" / "GPL-3.0.txt", folder)
    for wheel in importlib.metadata.distributions(path=[str(WHEELS)]):
        add_wheel(wheel, folder)


def write_installer(tree: Path, installer: Path, version: str, has_window: bool) -> None:
    # The uninstaller names each file, so that it takes none of the user's. A folder comes after what it holds.
    removals = installer.with_suffix(".nsh")
    with removals.open("w", encoding="utf-8") as lines:
        for path in sorted(tree.rglob("*"), reverse=True):
            name = "\\".join(path.relative_to(tree).parts)
            print("RMDir" if path.is_dir() else "Delete", f'"$INSTDIR\\{name}"', file=lines)
    settings = {"TREE": tree, "OUTPUT": installer, "REMOVALS": removals, "VERSION": version, "ROOT": ROOT}
    flags = [f"-D{name}={value}" for name, value in settings.items()] + (["-DHAS_WINDOW"] if has_window else [])
    subprocess.run([os.environ["HALFSCOPE_MAKENSIS"], "-V2", "-WX", *flags, HERE / "installer.nsi"], check=True)
    removals.unlink()


def main(build: Path, output: Path, programs: list[str]) -> None:
    (version,) = re.findall(r"CMAKE_PROJECT_VERSION:STATIC=(.+)", (build / "CMakeCache.txt").read_text())
    has_window = "halfscope" in programs
    tree = output / f"{'halfscope' if has_window else 'halfscope-cli'}-{version}-windows-x86_64"
    shutil.rmtree(tree, ignore_errors=True)
    for earlier in output.glob("*-windows-*"):
        earlier.unlink()
    add_programs(build, programs, tree / "bin")
    copy_as_published(ROOT / "resources" / "scripts" / "capture_inputs.py", tree / "share")
    copy_as_published(HERE / "NOTICE.txt", tree)
    add_licences(tree / "licences", has_window)
    shutil.make_archive(str(tree), "zip", output, tree.name)
    write_installer(tree, output / f"{tree.name}-setup.exe", version, has_window)
    shutil.rmtree(tree)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
