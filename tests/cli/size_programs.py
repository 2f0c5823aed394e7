"""Seeded chains of operators that change sizes, which are then read back. Folding them shows each wrong shape fact."""

import random

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import FLOAT, f32, i64

END = 2**63 - 1


class Program:
    """Each step takes a tensor of four axes to another."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.opset = self.rng.choice([13, 17, 17, 19, 22])
        self.graph = onnx.GraphProto(name="g")
        self.tensors = [self.add_input("x"), self.add_input("z")]

    def add_input(self, name):
        opens = self.rng.choice([0, 0.5, 1])
        fixed = [self.rng.choice(sizes) for sizes in ([1, 2], [1, 4], [1, 5, 10], [3, 7, 8])]
        dims = [self.rng.choice(["s", "t", "h", None]) if self.rng.random() < opens else size for size in fixed]
        self.graph.input.append(helper.make_tensor_value_info(name, FLOAT, dims))
        return name

    def node(self, op, *inputs, outputs=1, **attributes):
        """An input that is no name becomes a constant."""
        names = []
        for given in inputs:
            if not isinstance(given, str):
                self.graph.initializer.append(numpy_helper.from_array(given, f"c{len(self.graph.initializer)}"))
            names.append(given if isinstance(given, str) else self.graph.initializer[-1].name)
        results = [f"t{len(self.graph.node)}_{index}" for index in range(outputs)]
        self.graph.node.append(helper.make_node(op, names, results, **attributes))
        return self.rng.choice(results)

    def other(self):
        return self.rng.choice(self.tensors)

    def numbers(self, count, *choices):
        return self.rng.choices(choices, k=count)

    def size(self, depth=2):
        """A vector of one integer, of either sign."""
        kind = self.rng.random()
        if kind < 0.25:
            return i64(self.numbers(1, -3, -1, 0, 1, 1, 2, 4))
        if kind < 0.65 or depth == 0:
            return self.node("Gather", self.node("Shape", self.other()), i64(self.numbers(1, 0, 1, 2, 3, -1)))
        op = self.rng.choice(["Add", "Sub", "Sub", "Mul", "Div", "Mod", "Neg", "Where"])
        if op == "Where":
            size = self.size(depth - 1)
            return self.node(op, self.node("Equal", size, i64([-1])), i64([1]), size)
        if op in ("Div", "Mod"):
            return self.node(op, self.size(depth - 1), i64(self.numbers(1, 2, 3, -2)))
        return self.node(op, *(self.size(depth - 1) for _ in range(1 if op == "Neg" else 2)))

    def window(self):
        settings = {"kernel_shape": self.numbers(2, 1, 2, 3), "strides": self.numbers(2, 1, 2, 3)}
        if self.rng.random() < 0.3:
            settings["auto_pad"] = self.rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])
        else:
            settings["pads"] = self.numbers(4, 0, 1)
        return settings | ({"dilations": self.numbers(2, 1, 2)} if self.rng.random() < 0.3 else {})

    def pool(self, x):
        op = self.rng.choice(["MaxPool", "AveragePool", "LpPool"])
        return self.node(op, x, ceil_mode=self.rng.randint(0, 1), **self.window())

    def convolve(self, x):
        settings, op = self.window(), self.rng.choice(["Conv", "ConvTranspose"])
        if op == "ConvTranspose" and self.rng.random() < 0.4:
            settings["output_padding"] = [self.rng.randrange(stride) for stride in settings["strides"]]
        one_channel = self.node("Slice", x, i64([0]), i64([1]), i64([1]))
        kernel = np.ones([1, 1, *settings["kernel_shape"]], np.float32)
        if self.rng.random() < 0.3:
            del settings["kernel_shape"]
            kernel = self.node("Slice", "z", i64([0, 0]), i64([1, 1]), i64([0, 1]))
        return self.node(op, one_channel, kernel, **settings)

    def resize(self, x):
        if self.rng.random() < 0.6:
            return self.node("Resize", x, "", f32([1, 1, *self.numbers(2, 0.3, 0.7, 0.6, 1.1, 2, 1 / 3)]))
        if self.opset < 18:
            return self.node("Resize", x, "", "", self.node("Shape", self.other()))
        policy = self.rng.choice(["stretch", "not_larger", "not_smaller"])
        return self.node(
            "Resize", x, "", "", i64(self.numbers(2, 3, 4, 9)), axes=[2, 3], keep_aspect_ratio_policy=policy
        )

    def cut(self, x):
        start, end = (self.rng.choice([self.size(), self.size(), i64([edge])]) for edge in (0, END))
        if self.rng.random() < 0.2:
            return self.node("Slice", x, end, self.rng.choice([start, i64([-END])]), i64([3]), i64([-1]))
        return self.node("Slice", x, start, end, i64(self.numbers(1, 1, 2, 3, -1)), i64(self.numbers(1, 1, 1, 1, 2)))

    def reshape(self, x):
        parts = [i64([0]), i64([-1]), self.size(), self.rng.choice([i64([1]), self.size()])]
        self.rng.shuffle(parts)
        return self.node("Reshape", x, self.node("Concat", *parts, axis=0))

    def broadcast(self, x):
        op = self.rng.choice(["Add", "Max", "MatMul", "Expand", "Einsum", "Concat"])
        if op == "Expand":
            return self.node(op, x, self.node("Shape", self.other()))
        attributes = {"Einsum": {"equation": "abij,abkl->abik"}, "Concat": {"axis": self.rng.randint(-1, 2)}}
        return self.node(op, x, self.other(), **attributes.get(op, {}))

    def count(self, x):
        bounds = [
            self.node("Squeeze", bound) for bound in (self.size(), self.size(), i64(self.numbers(1, 1, 1, 2, -1)))
        ]
        row = self.node("Unsqueeze", self.node("Cast", self.node("Range", *bounds), to=FLOAT), i64([0, 1, 2]))
        return self.rng.choice([row, self.node("Add", x, row)]) if self.rng.random() < 0.5 else row

    def rearrange(self, x):
        kind = self.rng.choice(["Pad", "Tile", "Split", "Transpose"])
        if kind == "Pad":
            return self.node(kind, x, self.node("Concat", i64([0, 0, 0]), self.size(), i64([0, 0, 1, 0]), axis=0))
        if kind == "Tile":
            return self.node(kind, x, self.node("Concat", i64([1, 2, 1]), self.size(1), axis=0))
        if kind == "Split":
            return self.node(kind, x, outputs=2, axis=3, **({"num_outputs": 2} if self.opset > 17 else {}))
        return self.node(kind, x, perm=self.rng.sample(range(4), 4))

    def build(self):
        steps = [self.pool, self.convolve, self.resize, self.cut, self.cut, self.reshape, self.count, self.rearrange]
        for step in self.rng.choices([*steps, self.broadcast, self.broadcast], k=self.rng.randint(1, 3)):
            self.tensors.append(step(self.tensors[-1]))
        last = self.tensors[-1]
        shape = self.node("Shape", last)
        results = [self.node("Neg", self.node("Gather", shape, i64([axis]))) for axis in range(4)]
        # Each of these goes if two sizes are thought equal.
        if self.rng.random() < 0.5:
            results.append(self.node("Neg", self.node("Expand", self.other(), shape)))
        results.append(self.node("Neg", self.node("Reshape", self.node("Flatten", last), shape)))
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
        return helper.make_model(self.graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)])


def size_program(seed):
    """A model, which need not run, and the target to fuse it for."""
    return Program(seed).build(), ("cpu",)
