"""Convert an ONNX model to float16 with onnxconverter-common and a block list from Halfscope.

The converter narrows the model. This script then places every Cast anew, restores the weights of blocked nodes, and
checks the result.

Needs onnx, onnxruntime and onnxconverter-common 1.16, and more memory than the model takes on disk.
"""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from unittest import mock

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime otherwise reports to its makers as it is imported.

import onnx
from onnxconverter_common import float16

# Settings.
source_path = "model.onnx"
keep_io_types: bool | list[str] = True
node_block_list: list[str] = []
output_block_list: list[str] = []
op_block_list: list[str] = []
# End of settings.

from convert_common import LARGEST_HALF, Settings, convert_with, run_command  # noqa: E402


def _narrow(model: onnx.ModelProto, blocked: list[str]) -> None:
    # Its last two passes can crash, and remove Casts that the model had on purpose. The repair does their work.
    skipped = {"sort_topology": mock.DEFAULT, "remove_unnecessary_cast_node": mock.DEFAULT}
    with mock.patch.multiple(float16, **skipped), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the float32 number")
        # Blocked op types come as node names, and the repair keeps the types of inputs and outputs.
        float16.convert_float_to_float16(
            model,
            min_positive_val=2.0**-24,  # Its defaults would change values that float16 can hold.
            max_finite_val=LARGEST_HALF,
            disable_shape_infer=True,
            op_block_list=[],
            node_block_list=blocked,
            check_fp16_ready=False,
        )


def convert(source: Path, target: Path) -> None:
    """Write the float16 form of the model at `source` to `target`, which must not exist, and check it."""
    # It blocks Resize only because it would narrow the scales, which the repair keeps.
    ops = [*(op for op in float16.DEFAULT_OP_BLOCK_LIST if op != "Resize"), *op_block_list]
    settings = Settings(keep_io_types, node_block_list, output_block_list, ops)
    convert_with(_narrow, settings, Path(source), Path(target))


if __name__ == "__main__":
    run_command(convert, source_path, __doc__)
