"""The AutoCast command. AutoCast needs PyTorch, so a mock stands in, with the same opset upgrade and naming."""

import json
import os
import subprocess
import sys

import pytest

from harness import cli, f32, normal, parse

MOCK_COMMAND = """
import argparse
from . import convert

def get_parser():
    parser = argparse.ArgumentParser()
    for flag in ("--onnx_path", "--output_path", "--low_precision_type", "--data_max"):
        parser.add_argument(flag)
    for flag in ("--nodes_to_exclude", "--op_types_to_exclude"):
        parser.add_argument(flag, nargs="*", default=[])
    parser.add_argument("--keep_io_types", action="store_true")
    return parser

def main(words):
    convert.run(get_parser().parse_args(words))
"""
MOCK_CONVERT = """
import json, re, onnx, onnx.version_converter

def NodeClassifier(model, nodes_to_exclude, op_types_to_exclude):
    def is_kept(node):
        return node.op_type in op_types_to_exclude or any(re.match(each, node.name) for each in nodes_to_exclude)
    return [node.op_type for node in model.graph.node if is_kept(node)]

def run(options):
    model = onnx.version_converter.convert_version(onnx.load(options.onnx_path), 13)
    nodes = model.graph.node
    ops = [node.op_type for node in nodes]
    if "ReduceMean" in ops:
        first, last = ops.index("ReduceMean"), ops.index("Div") + 1
        norm = onnx.helper.make_node("LayerNormalization", nodes[first].input, nodes[last].output)
        del nodes[first : last + 1]
        nodes.insert(first, norm)
    for index, node in enumerate(nodes):
        node.name = node.name or f"node_{node.op_type}_{index}"
    lists = {name: getattr(options, name) for name in ("nodes_to_exclude", "op_types_to_exclude")}
    print(json.dumps(NodeClassifier(model, **lists)))
"""
SOFTMAXES = """g (float[2,3,4] x) => (float[2,3,4] y) { [before] a = Relu(x)\n [kept] b = Softmax<axis=1>(a)
    [between] c = Abs(b)\n [free] d = LogSoftmax<axis=1>(c)\n y = Neg(d) }"""
NORM = """g (float[2,4] x) => (float[2,4] y) { [before] a = Relu(x)\n [mean] m = ReduceMean<axes=[-1]>(a)
    [sub] d = Sub(a, m)\n [square] p = Pow(d, two)\n [variance] v = ReduceMean<axes=[-1]>(p)\n [add] e = Add(v, small)
    [root] r = Sqrt(e)\n [div] n = Div(d, r)\n [scale] s = Mul(n, gain)\n [after] y = Neg(s) }"""
BRANCH = """g (float[2] x, bool c) => (float[2] y) { [before] a = Relu(x)
    [choice] y = If(c) <then_branch = t () => (float[2] r) { [inner] r = Exp(a) },
                        else_branch = e () => (float[2] s) { [other] s = Neg(a) }> }"""
AROUND_SOFTMAX = ["Shape", "Flatten", "Softmax", "Reshape"]
CASES = {
    "added around a named node": (SOFTMAXES, "--block-node=kept", AROUND_SOFTMAX),
    "added around a blocked type": (SOFTMAXES, "--block-op=Softmax", AROUND_SOFTMAX),
    "not those of a neighbour": (SOFTMAXES, "--block-node=between", ["Abs"]),
    "a node with no name": (SOFTMAXES, "--block-node=Neg@y", ["Neg"]),
    "in place of a node": (NORM, "--block-node=square", ["LayerNormalization"]),
    "the owner of a body": (BRANCH, "--block-node=choice/then_branch/inner", ["If"]),
}


def model_of(text):
    weights = {"two": f32(2), "small": f32(1e-3), "gain": normal(4)} if text == NORM else {}
    return parse(text, opset=11, **weights)


@pytest.mark.parametrize("case", CASES)
def test_what_autocast_makes_of_a_kept_node_is_kept(workspace, tmp_path, case):
    text, flag, kept = CASES[case]
    (package := tmp_path / "mocks/modelopt/onnx/autocast").mkdir(parents=True)
    (package / "__main__.py").write_text(MOCK_COMMAND)
    (package / "convert.py").write_text(MOCK_CONVERT)
    cli("script", workspace(model_of(text)).source, flag, "--format=autocast", "-o", tmp_path / "convert.sh")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "mocks"), *sys.path])}
    printed = subprocess.check_output(["sh", "convert.sh"], cwd=tmp_path, env=env)
    assert json.loads(printed) == kept


def test_a_node_with_no_name_is_read_back(workspace):
    space = workspace(model_of(SOFTMAXES))
    cli("script", space.source, "--block-node=Neg@y", "--format=autocast", "-o", space.folder / "convert.sh")
    assert space.blocked("--block-list", space.folder / "convert.sh") == {"Neg@y"}
