"""Write resources/kernels/cuda-X.Y.tsv and cpu-X.Y.tsv for a release of ONNX Runtime. Needs no GPU.

usage: ./dev exec python packaging/tables/make_kernels.py FOLDER

FOLDER holds the onnxruntime-gpu package, 1.24 or later, as `pip install --no-deps --target FOLDER` leaves it.
"""

from __future__ import annotations

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
STAND_IN_BUILDER = HERE.parents[1] / "tests" / "cuda_stand_ins.py"


def tool(name: str, *arguments: str | Path, source: str | None = None) -> str:
    command = [f"x86_64-conda-linux-gnu-{name}", *arguments]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_cuda_stand_ins(package: Path, work: Path) -> Path:
    """The stand-ins that the tests use, built for the CUDA provider in `package`."""
    os.environ["HALFSCOPE_CUDA_PROVIDER"] = str(package)
    built = runpy.run_path(str(STAND_IN_BUILDER))["environment"]()["LD_LIBRARY_PATH"]
    return Path(shutil.copytree(built, work / "stand-ins", symlinks=True))


def add_missing_libraries(provider: Path, folder: Path) -> None:
    """The package also links TensorRT, and it crashes listing kernels unless every provider loads."""
    symbols = [line.partition("@") for line in tool("nm", "-D", "--undefined-only", "-j", provider).split()]
    unversioned = [name for name, _, version in symbols if not version and not name.startswith(("_", "Provider_"))]
    for library in re.findall(r"\(NEEDED\).*\[(lib(?:cu|nv).*)\]", tool("readelf", "--dynamic", provider)):
        if (folder / library).exists():
            continue
        names = unversioned + [name for name, _, version in symbols if version == library]
        source = "".join(f"long {name}() {{ return 0; }}\n" for name in names)
        tool(
            "gcc",
            "-shared",
            "-xc",
            "-",
            "-o",
            folder / library,
            f"-Wl,-soname,{library},--default-symver",
            source=source,
        )


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    package = Path(sys.argv[1]).resolve()
    libraries = package / "onnxruntime" / "capi"
    if not (libraries / "libonnxruntime_providers_cuda.so").exists():
        sys.exit(f"{package} does not hold the onnxruntime-gpu package")
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        stand_ins = build_cuda_stand_ins(package, work)
        for provider in sorted(libraries.glob("libonnxruntime_providers_*.so")):
            add_missing_libraries(provider, stand_ins)
        headers = Path(os.environ["HALFSCOPE_ENV"]) / "include/onnxruntime/core/session"
        tool("gcc", "-shared", "-fPIC", f"-I{headers}", HERE / "host_slots.c", "-o", work / "host_slots.so")
        # A child process, because the library path is read only when a process starts.
        environment = os.environ | {"LD_LIBRARY_PATH": str(stand_ins), "PYTHONPATH": str(package)}
        command: list[str | Path] = [sys.executable, HERE / "read_registry.py", work / "host_slots.so"]
        return subprocess.run(command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
