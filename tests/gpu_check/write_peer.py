"""Adds to the GPU bundle what ONNX Runtime's own optimizer and converter make of a model, to be timed beside ours.

usage: write_peer.py MODELS_FOLDER NAME
"""

import json
import sys
import tempfile
from pathlib import Path

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16

sys.path.extend(str(Path(__file__).parents[2] / folder) for folder in ("tests", "packaging/gpu-bundle"))
import peer_optimizer
import skeletons
from models import weight_recipe

# The skeleton behind each model, and what the optimizer calls its kind.
PEERS = {"encoder": ("tiny_bert", "bert"), "sd15": ("sd15_unet", "unet")}


def lift_constants(graph):
    """With no shape inference, the converter keeps a Resize's scales in float32 only if they are an initializer."""
    for node in [node for node in graph.node if node.op_type == "Constant"]:
        graph.initializer.append(node.attribute[0].t)
        graph.initializer[-1].name = node.output[0]
        graph.node.remove(node)


def write_peer(models, name):
    skeleton, kind = PEERS[name]
    with tempfile.TemporaryDirectory() as work:
        peer = peer_optimizer.optimize(skeletons.load(skeleton, Path(work)), kind)
    lift_constants(peer.model.graph)
    # Its own shape inference cannot take a model of over 2 GiB.
    peer.model = convert_float_to_float16(peer.model, keep_io_types=True, disable_shape_infer=kind == "unet")
    peer.topological_sort()

    # As with the other models, the bundle carries only a recipe for the large weights.
    end = 0
    for tensor in peer.model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT16 and (size := len(tensor.raw_data)) >= 1024:
            onnx.external_data_helper.set_external_data(tensor, "weights.data", end, size)
            tensor.ClearField("raw_data")
            end += size
    folder = models / f"{name}-peer"
    folder.mkdir()
    (folder / "model.onnx").write_bytes(peer.model.SerializeToString())
    (folder / "weights.json").write_text(json.dumps(weight_recipe(peer.model) | {"half": True}))


if __name__ == "__main__":
    write_peer(Path(sys.argv[1]), sys.argv[2])
