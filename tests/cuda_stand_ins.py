"""Runs ONNX Runtime's real CUDA provider without a GPU, over the CUDA libraries of cuda_stand_ins.c.

Partitioning, buffer planning, the operators' checks and their choice of kernels are host code, so they are the real
ones. A launch that the chosen card would refuse fails. Device memory is the heap, and copies really copy. No kernel
runs, so whatever the provider computes is meaningless: this is no GPU run.
"""

import hashlib
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CARDS = (75, 86, 90, 120)

_HERE = Path(__file__).resolve().parent
_BUILT = _HERE.parent / "build" / "cuda-stand-ins"
_LEVELS = {"off": 0, "basic": 1, "extended": 2, "all": 99}
_RUNTIMES = {
    "1.32": ("HALFSCOPE_CUDA_PROVIDER", "onnxruntime/capi/libonnxruntime.so.*"),
    "1.26": ("HALFSCOPE_OLD_CUDA_PROVIDER", "lib/libonnxruntime.so"),
}


def _installed(variable, pattern):
    found = sorted(Path(os.environ[variable]).glob(pattern)) if os.environ.get(variable) else []
    if not found:
        raise RuntimeError(f"${variable} does not name a folder with {pattern}. Run ./dev test, which installs it.")
    return found[0]


def runtime(release):
    """The library of a release's CUDA build."""
    return _installed(*_RUNTIMES[release])


RUNTIME = runtime("1.32")


def _tool(name, *arguments):
    command = [_installed("HALFSCOPE_ENV", f"bin/x86_64-conda-linux-gnu-{name}"), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _build_libraries(folder, release):
    """One library, under the name of each of NVIDIA's that the provider opens."""
    provider = runtime(release).with_name("libonnxruntime_providers_cuda.so")
    linked = re.findall(r"\(NEEDED\).*\[(libcu.*)\]", _tool("readelf", "--dynamic", provider))
    libraries = {*linked, "libcuda.so.1", "libcudnn.so.9", "libcudnn.so"}
    # It links some functions and looks others up, but names them all. Those that we do not write return success.
    names = {
        name.decode() for name in re.findall(rb"\0((?:__)?cu(?:[A-Z]|da|blas|dnn|fft)\w+)(?=\0)", _names(provider))
    }
    (folder / "rest.c").write_text("".join(f"__attribute__((weak)) long {name}() {{ return 0; }}\n" for name in names))
    # NVIDIA names each symbol version after its library.
    (folder / "versions").write_text("".join(f"{library} {{}};\n" for library in linked))
    major = next(library for library in linked if "cudart" in library).rpartition(".")[2]
    flags = ["-shared", "-fPIC", "-Wall", "-Werror", f"-DCUDA_MAJOR={major}", f"-Wl,--version-script={folder}/versions"]
    _tool("gcc", *flags, _HERE / "cuda_stand_ins.c", folder / "rest.c", "-o", folder / "libstand_ins.so")
    for library in libraries:
        (folder / library).symlink_to("libstand_ins.so")


def _names(library):
    """The sections of a library that hold texts."""
    places = re.findall(r"\.(?:dynstr|rodata) +\w+ +\w+ +(\w+) +(\w+)", _tool("readelf", "-SW", library))
    with library.open("rb") as file:
        return b"".join(os.pread(file.fileno(), int(size, 16), int(offset, 16)) for offset, size in places)


def _build_session(folder, _release):
    headers = _installed("HALFSCOPE_ENV", "include/onnxruntime/core/session")
    _tool("gcc", "-Wall", "-Werror", f"-I{headers}", _HERE / "cuda_session.c", "-ldl", "-o", folder / "session")


@cache
def _built(build, release):
    """The folder that `build` has filled, for this version of the sources and of the provider."""
    sources = b"".join(path.read_bytes() for path in (Path(__file__), *sorted(_HERE.glob("cuda_*.c"))))
    key = hashlib.sha256(sources + f"{runtime(release)} {os.environ['HALFSCOPE_ENV']} {build.__name__}".encode())
    folder = _BUILT / key.hexdigest()[:12]
    if not folder.exists():
        _BUILT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_BUILT) as work:
            staged = Path(work) / "staged"
            staged.mkdir()
            build(staged, release)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process was quicker.
                    raise
    return folder


def environment(sm=90, release="1.32"):
    """The variables with which a child process that opens the release's runtime finds the stand-ins for a card.

    They write "stand-in refused KERNEL: REASON" to standard error.
    """
    libraries = _built(_build_libraries, release)
    return {"LD_LIBRARY_PATH": str(libraries), "HALFSCOPE_STAND_IN_SM": str(sm), "ORT_DISABLE_TELEMETRY": "1"}


@dataclass
class Outcome:
    log: str
    error: str  # Empty if all went well.

    @property
    def kernels(self):
        """The mangled name of each kernel that was launched."""
        return re.findall(r"^stand-in launched (.*)", self.log, re.MULTILINE)


class Provider:
    """A child process that loads one model after another on a card, and runs it. Use it in a `with`."""

    def __init__(self, sm=90, release="1.32", verbose=False):
        self._child = subprocess.Popen(
            [_built(_build_session, "1.32") / "session", runtime(release), "0" if verbose else "4"],
            # In a sweep the stand-ins name each kernel and skip large copies. Large blocks then stay untouched, as long
            # as they do not come from the heap.
            env=environment(sm, release) | {"HALFSCOPE_STAND_IN_SWEEP": "1", "MALLOC_MMAP_THRESHOLD_": "65536"},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.communicate()

    def _ask(self, line):
        print(line, file=self._child.stdin, flush=True)
        lines = []
        for answer in self._child.stderr:
            if answer.startswith(("session done", "session failed")):
                log = "".join(lines)
                errors = re.findall(r"^(?:stand-in refused|session failed) (.*)", log + answer, re.MULTILINE)
                return Outcome(log, errors[0] if errors else "")
            lines.append(answer)
        raise RuntimeError(f"the runtime ended with {self._child.wait()} on '{line}': {''.join(lines)[-600:]}")

    def load(self, model, level="off", config=None):
        """Returns the log. `level` is the graph optimization: off, basic, extended or all."""
        for key, value in (config or {}).items():
            self._ask(f"config {key} {value}")
        outcome = self._ask(f"load {_LEVELS[level]} {model}")
        if outcome.error:
            raise RuntimeError(f"the runtime did not load {model}: {outcome.error}")
        return outcome.log

    def run(self, sizes):
        """Runs the model on zeros. `sizes` has a number for the name of each open dimension."""
        for name, number in sizes.items():
            print("size", number, name, file=self._child.stdin)
        return self._ask("run")


def _nodes_by_provider(log):
    nodes, provider = {"CPU": [], "CUDA": []}, None
    for line in re.findall(r"VerifyEachNodeIsAssignedToAnEp\] +(.*)", log):
        if heading := re.search(r"placed on \[(\w+)ExecutionProvider\]", line):
            provider = heading[1]
            if line.startswith("All nodes"):  # Then the runtime's own log names none.
                nodes[provider] = re.findall(r"^node (.*)", log, re.MULTILINE)
        elif (node := re.fullmatch(r"(\w+) \((.*)\)", line)) and node[1] not in ("MemcpyFromHost", "MemcpyToHost"):
            nodes[provider].append(node[2])
    return nodes


def record_placement(model, config=None, level="off", release="1.32"):
    """Where the provider puts the nodes of the model file, by name, and which tensors it copies across.

    `config` holds session config entries. Where one provider takes every node, the names are those from before the
    extended optimizations.
    """
    with Provider(release=release, verbose=True) as provider:
        log = provider.load(model, level, config)
    nodes = _nodes_by_provider(log)
    copies = sorted(re.findall(r"Add Memcpy(FromHost|ToHost) (?:after|before) (.+) for \w+ExecutionProvider", log))
    return {
        "cpu": sorted(nodes["CPU"]),
        "cuda": sorted(nodes["CUDA"]),
        "copies": [{"tensor": tensor, "to": "cuda" if way == "FromHost" else "cpu"} for way, tensor in copies],
        "log": log,
    }
