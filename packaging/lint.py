"""Check all sources, or with --fix rewrite them in the project's format. Run through ./dev.

clang-tidy's passes are remembered by the content of all that a file includes, so only changed files are checked again.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILDS = [ROOT / "build" / "release", ROOT / "build" / "cuda"]
ENVIRONMENT = Path(os.environ["HALFSCOPE_ENV"])
PASSED = Path(os.environ["HALFSCOPE_CACHE"]) / "clang-tidy"
SHELL_SCRIPTS = ["dev", ".ci/run", "packaging/setup.sh", "packaging/setup-cuda.sh", "packaging/sanitize.sh"]
SHELL_SCRIPTS += ["packaging/installers/check_packages.sh"]
SHELL_SCRIPTS += ["packaging/windows/commands.sh", "packaging/windows/libraries.sh", "packaging/windows/wine.sh"]
SHELL_SCRIPTS += ["packaging/gpu-bundle/commands.sh", "packaging/gpu-bundle/run.sh"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def sources(*suffixes: str) -> list[str]:
    folders = [folder for folder in ROOT.iterdir() if folder.is_dir() and folder.name not in ("build", ".git")]
    found = (path for folder in folders for path in folder.rglob("*") if path.suffix in suffixes)
    return sorted(str(path.relative_to(ROOT)) for path in found)


def passes(title: str, *command: str) -> bool:
    print(f"==> {title}", file=sys.stderr, flush=True)
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def clang_flags(command: str) -> list[str]:
    """The build's flags for a file, without those that only GCC understands."""
    words = shlex.split(command)
    flags = [f"--target={target_of(words[0])}", f"--gcc-toolchain={ENVIRONMENT}"]
    flags.append(f"--sysroot={ENVIRONMENT / target_of(words[0]) / 'sysroot'}")
    for before, word in zip(words, words[1:]):
        if word.startswith(("-D", "-I", "-std=", "-isystem", "-fPI")) or before == "-isystem":
            flags.append(word)
    return [*flags, "-Wall", "-Wextra", "-Wno-missing-field-initializers"]


@cache
def target_of(compiler: str) -> str:
    return output_of(compiler, "-dumpmachine").strip()


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def includes_by_object(build: Path) -> dict[str, list[Path]]:
    """What the build saw each file include from the checkout. The environment's name stands for the rest."""
    includes: dict[str, list[Path]] = {}
    for block in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        head, *lines = block.splitlines()
        paths = (Path(os.path.normpath(build / line.strip())) for line in lines)
        own = (path for path in paths if ROOT in path.parents and not path.name.startswith("cmake_pch"))
        includes[head.split(": #deps")[0]] = sorted({path for path in own if path.suffix != ".moc"})
    return includes


def sources_in(file: Path) -> list[Path]:
    """The build compiles some folders as one file, which only includes their sources."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.+)"', file.read_text())]


def compiled_files() -> dict[Path, tuple[str, list[Path]]]:
    """Each file's compile command and includes."""
    compiled: dict[Path, tuple[str, list[Path]]] = {}
    for build in BUILDS:
        includes = includes_by_object(build)
        for entry in json.loads((build / "compile_commands.json").read_text()):
            built = os.path.relpath(build / entry["output"], build)
            if built in includes:
                compiled |= dict.fromkeys(sources_in(Path(entry["file"])), (entry["command"], includes[built]))
    return compiled


def mark_of(file: Path, flags: list[str], includes: list[Path]) -> Path:
    """The file whose existence says that all this has passed before."""
    settings = [folder / ".clang-tidy" for folder in file.parents if (folder / ".clang-tidy").exists()]
    headers = [path for path in includes if path.suffix != ".cpp"]
    inputs = [ENVIRONMENT.name, str(file), *flags, *map(digest_of, (file, *headers, *settings))]
    return PASSED / hashlib.sha256("\n".join(inputs).replace(str(ROOT), "").encode()).hexdigest()


def precompile(command: str, folder: Path) -> list[str]:
    """Flags that give clang-tidy its own form of the build's precompiled header, which nearly halves its time."""
    header = next((word for word in shlex.split(command) if word.endswith("cmake_pch.hxx")), None)
    if header is None:
        return []
    target = folder / hashlib.sha256(header.encode()).hexdigest()
    if not target.exists():
        output_of(
            "clang-22", "-xc++-header", header, "-o", target, "-fpch-instantiate-templates", *clang_flags(command)
        )
    return ["-include-pch", str(target)]


def tidy(file: Path, flags: list[str], mark: Path) -> bool:
    done = subprocess.run(["clang-tidy", "--quiet", file, "--", *flags], check=False, capture_output=True, text=True)
    if done.returncode == 0:
        mark.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def passes_clang_tidy() -> bool:
    print("==> clang-tidy", file=sys.stderr, flush=True)
    PASSED.mkdir(parents=True, exist_ok=True)
    compiled, files = compiled_files(), [ROOT / name for name in sources(".cpp")]
    if unbuilt := [str(file) for file in files if file not in compiled]:
        print("not part of the build:", *unbuilt)
        return False
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = []
        for file in files:
            command, includes = compiled[file]
            flags = clang_flags(command)
            if not (mark := mark_of(file, flags, includes)).exists():
                checks.append(pool.submit(tidy, file, flags + precompile(command, Path(folder)), mark))
        return all(check.result() for check in checks)


def main() -> int:
    cpp, python = sources(".c", ".cpp", ".h", ".cu", ".cuh"), sources(".py")
    if sys.argv[1:] == ["--fix"]:
        results = [
            passes("clang-format", "clang-format", "-i", *cpp),
            passes("ruff", "ruff", "check", "--quiet", "--fix-only", *python),
            passes("ruff format", "ruff", "format", "--quiet", *python),
        ]
    else:
        results = [
            passes("clang-format", "clang-format", "--dry-run", "--Werror", *cpp),
            passes("ruff format", "ruff", "format", "--quiet", "--check", *python),
            passes("ruff", "ruff", "check", "--quiet", *python),
            passes("mypy", "mypy", *(name for name in python if not name.startswith("tests"))),
            passes("shellcheck", "shellcheck", "--external-sources", *SHELL_SCRIPTS),
            passes_clang_tidy(),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
