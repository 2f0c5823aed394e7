"""Runs ONNX Runtime's real CUDA provider without a GPU, over CUDA libraries that do nothing.

Partitioning, ordering and buffer planning are host code, so they are the real ones. Device memory is the heap, and
copies really copy. No kernel runs, so whatever the provider computes is meaningless: this is no GPU run.
"""

import collections
import hashlib
import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path


def _prefix(variable, needed):
    prefix = os.environ.get(variable)
    if not prefix or not (Path(prefix) / needed).exists():
        raise RuntimeError(f"${variable} does not name a folder with {needed}. Run ./dev test, which installs it.")
    return Path(prefix)


_PROVIDER_FILE = "lib/libonnxruntime_providers_cuda.so"
_PROVIDER = _prefix("HALFSCOPE_CUDA_PROVIDER", _PROVIDER_FILE)
_TOOL_PREFIX = "bin/x86_64-conda-linux-gnu-"
_TOOLS = _prefix("HALFSCOPE_ENV", f"{_TOOL_PREFIX}g++")
_BUILT = Path(__file__).resolve().parents[1] / "build" / "cuda-stand-ins"

RUNTIME = _PROVIDER / "lib" / "libonnxruntime.so"

_PRELUDE = """
#include <stdlib.h>
#include <string.h>

/* calloc leaves large blocks untouched until they are used. Its own pointer is kept just before the aligned one. */
static inline int allocate(void** out, size_t size) {
    enum { alignment = 256, outOfMemory = 2 };
    char* block = calloc(size + alignment, 1);
    if (!block)
        return outOfMemory;
    *out = block + alignment - (size_t)block % alignment;
    ((void**)*out)[-1] = block;
    return 0;
}

static inline int release(void** memory) {
    if (memory)
        free(memory[-1]);
    return 0;
}
"""


def _each(names, body):
    return dict.fromkeys(names.split(), body)


# Any other function returns 0, which is success. Trailing arguments that a body does not use are left out.
_BODIES = {
    **_each(
        "cudaMalloc cudaMallocHost cudaHostAlloc cudaMallocFromPoolAsync",
        "(void** out, size_t size) { return allocate(out, size); }",
    ),
    **_each("cudaFree cudaFreeHost cudaFreeAsync", "(void* memory) { return release(memory); }"),
    **_each(
        "cudaMemcpy cudaMemcpyAsync",
        "(void* to, const void* from, size_t size) { memmove(to, from, size); return 0; }",
    ),
    **_each("cudaMemset cudaMemsetAsync", "(void* to, int byte, size_t size) { memset(to, byte, size); return 0; }"),
    **_each(
        "cudaStreamCreateWithFlags cudaEventCreate cudaEventCreateWithFlags cublasCreate_v2 cublasLtCreate cudnnCreate",
        "(void** handle) { *handle = malloc(8); return 0; }",
    ),
    **_each("cudaRuntimeGetVersion cudaDriverGetVersion", "(int* version) { *version = 12090; return 0; }"),
    **_each("cudaGetErrorName cudaGetErrorString", '() { return (long)"error in a CUDA stand-in"; }'),
    "cudaMemcpy2DAsync": """(char* to, size_t toPitch, const char* from, size_t fromPitch, size_t width, size_t rows) {
        for (size_t row = 0; row < rows; ++row)
            memmove(to + row * toPitch, from + row * fromPitch, width);
        return 0;
    }""",
    "cudaLaunchHostFunc": "(void* stream, void (*function)(void*), void* data) { function(data); return 0; }",
    "cudaGetDeviceCount": "(int* count) { *count = 1; return 0; }",
    "cudaGetDevice": "(int* device) { *device = 0; return 0; }",
    "cudaMemGetInfo": "(size_t* available, size_t* total) { *available = *total = 80ul << 30; return 0; }",
    # The places are those of CUDA 12's cudaDeviceProp, taken as an array of int.
    "cudaGetDeviceProperties_v2": """(int* properties) {
        enum { size = 1032, warpSize = 77, maxThreadsPerBlock = 80, maxGridSize = 84, major = 90, processors = 97 };
        memset(properties, 0, size);
        strcpy((char*)properties, "stand-in (no GPU)");
        properties[warpSize] = 32;
        properties[maxThreadsPerBlock] = 1024;
        properties[maxGridSize] = 0x7FFFFFFF;
        properties[maxGridSize + 1] = properties[maxGridSize + 2] = 65535;
        properties[major] = 9;
        properties[processors] = 132;
        return 0;
    }""",
    "cudnnGetVersion": "() { return 91002; }",
}

# usage: load MODEL LEVEL [KEY VALUE]... Logs to standard error, and prints the names of the partitioned nodes.
_LOADER = """
#include <iostream>
#include <onnxruntime_cxx_api.h>

int main(int count, char** arguments) try {
    Ort::Env environment(ORT_LOGGING_LEVEL_VERBOSE);
    Ort::SessionOptions options;
    options.SetLogSeverityLevel(0).SetGraphOptimizationLevel(GraphOptimizationLevel(std::stoi(arguments[2])));
    for (int at = 3; at + 1 < count; at += 2)
        options.AddConfigEntry(arguments[at], arguments[at + 1]);
    options.AddConfigEntry("session.record_ep_graph_assignment_info", "1");
    options.AppendExecutionProvider_CUDA_V2(*Ort::CUDAProviderOptions());
    Ort::Session session(environment, arguments[1], options);
    for (const auto& part : session.GetEpGraphAssignmentInfo())
        for (const auto& node : part.GetNodes())
            std::cout << node.GetName() << std::endl;
} catch (const std::exception& error) {
    std::cerr << error.what() << std::endl;
    return 1;
}
"""

_LEVELS = {"off": 0, "basic": 1, "extended": 2, "all": 99}


def _tool(name, *arguments, source=None):
    command = [_TOOLS / f"{_TOOL_PREFIX}{name}", *arguments]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def _build_libraries(folder):
    """A library for each of NVIDIA's that the provider links, with just the symbols that it takes from it."""
    wanted = collections.defaultdict(list)
    for symbol in _tool("nm", "--dynamic", "--undefined-only", "--just-symbols", _PROVIDER / _PROVIDER_FILE).split():
        name, _, version = symbol.partition("@")
        if version.startswith("libcu"):  # NVIDIA names each symbol version after its library.
            wanted[version].append(name)
    for library, names in wanted.items():
        versions = folder / f"{library}.map"
        versions.write_text(library + " { global: *; };")
        source = _PRELUDE + "".join(f"long {name}{_BODIES.get(name, '() { return 0; }')}\n" for name in names)
        linking = f"-Wl,-soname,{library},--version-script={versions}"
        _tool("gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / library, linking, source=source)


def _build_loader(folder):
    headers, libraries = _PROVIDER / "include/onnxruntime/core/session", RUNTIME.parent
    linking = [f"-L{libraries}", "-lonnxruntime", f"-Wl,-rpath,{libraries},--allow-shlib-undefined"]
    _tool("g++", "-xc++", "-", "-o", folder / "load", f"-I{headers}", *linking, source=_LOADER)


@cache
def _built(build):
    """The folder that `build` has filled, for this version of this file and of the provider."""
    key = hashlib.sha256(Path(__file__).read_bytes() + f"{_PROVIDER} {_TOOLS} {build.__name__}".encode())
    folder = _BUILT / key.hexdigest()[:12]
    if not folder.exists():
        _BUILT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_BUILT) as work:
            staged = Path(work) / "staged"
            staged.mkdir()
            build(staged)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process was quicker.
                    raise
    return folder


def environment():
    """The variables with which a child process that opens RUNTIME finds the stand-ins."""
    return {"LD_LIBRARY_PATH": str(_built(_build_libraries))}


def _nodes_by_provider(log, partitioned):
    nodes, provider = {"CPU": [], "CUDA": []}, None
    for line in re.findall(r"VerifyEachNodeIsAssignedToAnEp\] +(.*)", log):
        if heading := re.search(r"placed on \[(\w+)ExecutionProvider\]", line):
            provider = heading[1]
            if line.startswith("All nodes"):  # Then the log names none.
                nodes[provider] = partitioned
        elif (node := re.fullmatch(r"(\w+) \((.*)\)", line)) and node[1] not in ("MemcpyFromHost", "MemcpyToHost"):
            nodes[provider].append(node[2])
    return nodes


def record_placement(model, config=None, level="off"):
    """Where the provider puts the nodes of the model file, by name, and which tensors it copies across.

    `config` holds session config entries. `level` is the graph optimization: off, basic, extended or all.
    Where one provider takes every node, the names are those from before the extended optimizations.
    """
    entries = [str(word) for entry in (config or {}).items() for word in entry]
    command = [_built(_build_loader) / "load", model, str(_LEVELS[level]), *entries]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, errors="replace", check=False)
    log = done.stderr
    if done.returncode != 0:
        raise RuntimeError(f"the runtime did not load {model} (exit code {done.returncode}): {log[-600:]}")
    nodes = _nodes_by_provider(log, done.stdout.splitlines())
    copies = sorted(re.findall(r"Add Memcpy(FromHost|ToHost) (?:after|before) (.+) for \w+ExecutionProvider", log))
    return {
        "cpu": sorted(nodes["CPU"]),
        "cuda": sorted(nodes["CUDA"]),
        "copies": [{"tensor": tensor, "to": "cuda" if way == "FromHost" else "cpu"} for way, tensor in copies],
        "log": log,
    }
