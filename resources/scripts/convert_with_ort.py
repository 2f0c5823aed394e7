"""Convert an ONNX model to float16 with ONNX Runtime's converter and a block list from Halfscope.

The converter narrows the model. This script then places every Cast anew, restores the weights of blocked nodes, and
checks the result.

Needs onnx and onnxruntime, and more memory than the model takes on disk.
"""

from __future__ import annotations

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime otherwise reports to its makers as it is imported.

import onnx
from onnxruntime.transformers import float16

# Settings.
source_path = "model.onnx"
keep_io_types: bool | list[str] = True
node_block_list: list[str] = []
output_block_list: list[str] = []
op_block_list: list[str] = []
# End of settings.

from convert_common import Settings, convert_with, run_command  # noqa: E402


def _narrow(model: onnx.ModelProto, blocked: list[str]) -> None:
    # Blocked op types come as node names, and the repair keeps the types of inputs and outputs.
    float16.convert_float_to_float16(model, disable_shape_infer=True, op_block_list=[], node_block_list=blocked)


def convert(source: Path, target: Path) -> None:
    """Write the float16 form of the model at `source` to `target`, which must not exist, and check it."""
    ops = [*float16.DEFAULT_OP_BLOCK_LIST, *op_block_list]
    settings = Settings(keep_io_types, node_block_list, output_block_list, ops)
    convert_with(_narrow, settings, Path(source), Path(target))


if __name__ == "__main__":
    run_command(convert, source_path, __doc__)
