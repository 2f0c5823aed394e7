"""Count what Halfscope and ONNX Runtime's transformer optimizer fuse in one model. Run with ./dev exec python."""

import argparse
import sys
from collections import Counter
from pathlib import Path

import onnx

sys.path.insert(0, str(Path(__file__).parents[1]))
import peer_optimizer
from harness import cli_json


def summary(ops):
    attentions = sum(count for op, count in ops.items() if op.endswith("Attention"))
    norms = sum(count for op, count in ops.items() if op.endswith(("LayerNormalization", "GroupNorm")))
    return f"{attentions} attentions, {norms} norms, {ops.total() - ops['Constant']} nodes besides Constants"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("type", help="the optimizer's model type: bert, gpt2, t5, clip, unet, vae or mmdit")
    parser.add_argument("--no-weights", action="store_true", help="for a model that does not fit in memory")
    arguments = parser.parse_args()
    ours = cli_json("place", arguments.model, "--to=fp32", "--fuse=all")["nodes"]
    print("Halfscope:", summary(Counter(node["op"] for node in ours)), flush=True)
    model = onnx.load(arguments.model, load_external_data=not arguments.no_weights)
    peer = peer_optimizer.optimize(model, arguments.type).model
    print("ONNX Runtime:", summary(Counter(node.op_type for node in peer.graph.node)))


if __name__ == "__main__":
    main()
