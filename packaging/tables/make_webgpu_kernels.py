"""Write resources/kernels/webgpu-X.Y.tsv from the WebGPU plugin that Halfscope ships. Needs no GPU.

usage: ./dev exec python packaging/tables/make_webgpu_kernels.py [FOLDER]

FOLDER takes the table in place of resources/kernels.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from table_format import KERNEL_COLUMNS, OPEN_ENDED, RESOURCES, format_types, write_table

HERE = Path(__file__).resolve().parent
WHEELS = Path(os.environ["HALFSCOPE_WHEELS"])
VULKAN = Path(os.environ["HALFSCOPE_SOFTWARE_VULKAN"])
# The plugin registers its kernels when the first session is made.
OPEN_SESSION = """
import sys, onnx.parser, onnxruntime
onnxruntime.register_execution_provider_library("recorder", sys.argv[1])
options = onnxruntime.SessionOptions()
options.add_provider_for_devices([each for each in onnxruntime.get_ep_devices() if "WebGpu" in each.ep_name][:1], {})
model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 17]> g (float[1] x) => (float[1] y) {y = Neg(x)}')
onnxruntime.InferenceSession(model.SerializeToString(), options)
print("release", onnxruntime.__version__)
"""


def record(work: Path) -> list[str]:
    """The lines that kernel_recorder.c prints."""
    recorder = work / "recorder.so"
    headers = Path(os.environ["HALFSCOPE_ENV"]) / "include/onnxruntime/core/session"
    compiler = ["x86_64-conda-linux-gnu-gcc", "-shared", "-fPIC", f"-I{headers}"]
    subprocess.run([*compiler, str(HERE / "kernel_recorder.c"), "-ldl", "-o", str(recorder)], check=True)
    environment = os.environ | {
        "PYTHONPATH": str(WHEELS),
        "HALFSCOPE_PLUGIN": str(WHEELS / "onnxruntime_ep_webgpu/libonnxruntime_providers_webgpu.so"),
        "LD_LIBRARY_PATH": str(VULKAN / "lib"),
        "VK_DRIVER_FILES": str(VULKAN / "share/vulkan/icd.d/lvp_icd.x86_64.json"),
        "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    command = [sys.executable, "-c", OPEN_SESSION, str(recorder)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        lines = record(Path(work))
    rows = []
    release = ""
    types: dict[str, list[str]] = {}
    for line in lines:
        kind, _, rest = line.partition(" ")
        if kind == "constraint":
            variable, *elements = rest.split()
            types[variable] = [f"tensor({onnx.TensorProto.DataType.Name(int(each)).lower()})" for each in elements]
        elif kind == "kernel":
            domain, op, first, last, *host_slots = rest.split("\t")
            rows.append((domain, op, first, "" if int(last) == OPEN_ENDED else last, format_types(types), *host_slots))
            types = {}
        elif kind == "release":
            release = rest.rpartition(".")[0]
    rows.sort(key=lambda row: (row[1], row[0]))
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else RESOURCES / "kernels"
    write_table(folder / f"webgpu-{release}.tsv", KERNEL_COLUMNS, rows)


if __name__ == "__main__":
    main()
