"""What the bundle holds, laid out as it is once unpacked.

bin/        halfscope-cli, gpu_check, the libraries that they link, and the WebGPU plugin
kernel/     the CUDA module, with its test and its benchmark
runtime/    ONNX Runtime and its pruned CUDA provider; the CPU and WebGPU use it too
spare/      libraries for a machine that lacks them
models/     graphs, recipes for their weights, and inputs
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from models import write_models
from prune_provider import pruned

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
BIN = BUILD / "release" / "bin"
PROGRAMS = [BIN / "halfscope-cli", BIN / "gpu_check"]
KERNEL_FILES = [BIN / "libhalfscope_cuda.so", BUILD / "cuda" / "kernel_test", BUILD / "cuda" / "kernel_bench"]
# Vulkan's loader, and what NVIDIA's Vulkan driver opens even where there is no display.
SPARES = ["libvulkan.so.1", "libEGL.so.1", "libXext.so.6"]


def installed(variable: str) -> Path:
    return Path(os.environ[variable]).resolve()


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True).stdout


def tool(name: str, *arguments: str | Path) -> str:
    return output_of(f"x86_64-conda-linux-gnu-{name}", *arguments)


def copy_into(folder: Path, *files: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return [Path(shutil.copy(file, folder)) for file in files]


def copy_stripped(folder: Path, *files: Path) -> list[Path]:
    copies = copy_into(folder, *files)
    tool("strip", "--strip-unneeded", *copies)
    return copies


def linked_by(files: list[Path]) -> list[Path]:
    """The environment's libraries that the files load, under the names by which they do."""
    paths = re.findall(r" => (/.*) \(0x", output_of("ldd", *files))
    libraries = {Path(path).parent.resolve() / Path(path).name for path in paths}
    return sorted(library for library in libraries if installed("HALFSCOPE_ENV") in library.parents)


def copy_pruned(provider: Path, folder: Path, sm: int) -> None:
    (place,) = re.findall(r"\.nv_fatbin +\w+ +\w+ +(\w+) +(\w+)", tool("readelf", "-SW", provider))
    offset, size = (int(number, 16) for number in place)
    (copy,) = copy_into(folder, provider)
    with copy.open("r+b") as file:
        file.seek(offset)
        section = pruned(file.read(size), sm)
        file.seek(offset)
        file.write(section)


def add_runtime(folder: Path, sm: int) -> None:
    """The makers' files, which change only with their pins."""
    package = installed("HALFSCOPE_CUDA_PROVIDER") / "onnxruntime"
    source, target = package / "capi", folder / "runtime" / "onnxruntime" / "capi"
    copy_into(target, *source.glob("libonnxruntime.so.*"), source / "libonnxruntime_providers_shared.so")
    copy_pruned(source / "libonnxruntime_providers_cuda.so", target, sm)
    copy_into(folder / "licences" / "onnxruntime", package / "LICENSE", package / "ThirdPartyNotices.txt")

    wheels = installed("HALFSCOPE_WHEELS")
    copy_into(folder / "bin", *wheels.glob("onnxruntime_ep_webgpu/lib*"))
    copy_into(folder / "licences" / "onnxruntime-ep-webgpu", *wheels.glob("onnxruntime_ep_webgpu-*/licenses/*"))

    cudart = installed("HALFSCOPE_CUDART")
    copy_into(folder / "spare", cudart / "nvidia" / "cu13" / "lib" / "libcudart.so.13")
    copy_into(folder / "licences" / "nvidia-cuda-runtime", *cudart.glob("*.dist-info/licenses/*"))
    # The provider links cuRAND, but takes no symbol from it.
    tool("gcc", "-shared", "-nostdlib", "-xc", "-", "-o", folder / "spare" / "libcurand.so.10")


def add_libraries(folder: Path) -> None:
    """What comes from the build environment, with its licences."""
    linked = linked_by([*PROGRAMS, *KERNEL_FILES])
    spares = [installed("HALFSCOPE_ENV") / "lib" / name for name in SPARES]
    spares += linked_by(spares)
    copies = copy_stripped(folder / "bin", *linked) + copy_stripped(folder / "spare", *spares)
    installers = ROOT / "packaging" / "installers"
    output_of(sys.executable, installers / "forget_environment.py", *copies)
    output_of(sys.executable, installers / "collect_licences.py", folder / "licences", *linked, *spares)


def add_own_files(folder: Path, sm: int) -> None:
    for file in copy_stripped(folder / "bin", *PROGRAMS) + copy_stripped(folder / "kernel", *KERNEL_FILES):
        output_of(
            "cmake", f"-DFILE={file}", "-DSEARCH_PATH=$ORIGIN:$ORIGIN/../bin", "-P", HERE / "set_search_path.cmake"
        )
    # A rehearsal replaces the link, and the kernel's own programs still load the real module.
    (folder / "bin" / "libhalfscope_cuda.so").symlink_to("../kernel/libhalfscope_cuda.so")
    write_models(folder / "models", BUILD / "release" / "skeletons")
    for name in ("encoder", "sd15"):
        output_of(sys.executable, ROOT / "tests" / "gpu_check" / "write_peer.py", folder / "models", name)
    (folder / "facts").write_text(f"Bundle for: sm_{sm}\n")
