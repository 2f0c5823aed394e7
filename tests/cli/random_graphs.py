"""Seeded random typed graphs with bodies, and random block lists for them."""

import random

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import FLOAT, HALF, i64, nodes_of, normal

INT, BOOL = onnx.TensorProto.INT64, onnx.TensorProto.BOOL
SEQUENCE = "sequence"
SHAPE = (2, 2)  # Every value has it, so any value fits any slot of its type.
FIXED = {"zero": i64(0), "two": i64(2), "yes": np.array(True), "square": i64(SHAPE), "cube": i64((2, *SHAPE))}


def declare(name, kind, shape=SHAPE):
    if kind == SEQUENCE:
        return helper.make_tensor_sequence_value_info(name, FLOAT, shape)
    return helper.make_tensor_value_info(name, kind, shape)


class Builder:
    """One graph. A body may read the values of its parents. Bodies of one depth reuse each other's names."""

    def __init__(self, rng, parent=None):
        self.rng, self.depth = rng, parent.depth + 1 if parent else 0
        self.kinds = dict(parent.kinds) if parent else {}
        self.count, self.lookalikes = 0, parent.lookalikes if parent else set()
        self.node_names = parent.node_names if parent else []
        self.nodes, self.inputs, self.weights, self.own = [], [], [], []

    def fresh(self):
        # Some names are those that the converter would give to a Cast's output.
        name = self.rng.choice([*self.kinds, "v"]) + self.rng.choice(["_fp16", "_fp32"])
        if name in self.lookalikes or self.rng.random() < 0.85:
            self.count += 1
            return f"{'vab'[self.depth]}{self.count}"
        self.lookalikes.add(name)
        return name

    def define(self, kind):
        """A value of kind None has another shape, and is never picked."""
        name = self.fresh()
        if kind:
            self.kinds[name] = kind
        return name

    def array(self, kind):
        values = normal(*SHAPE, scale=self.rng.choice([1, 1, 1, 1, 3, 1e5, 1e-9]), seed=self.rng.randrange(1000))
        if kind != FLOAT:
            values = values.clip(-3, 3)
        return values > 0 if kind == BOOL else values.astype(helper.tensor_dtype_to_np_dtype(kind))

    def input(self, kind):
        self.inputs.append(declare(self.define(kind), kind))
        return self.inputs[-1].name

    def weight(self, kind):
        self.weights.append(numpy_helper.from_array(self.array(kind), self.define(kind)))
        return self.weights[-1].name

    def node(self, op, inputs, *kinds, **attributes):
        outputs = [self.define(kind) for kind in kinds]
        name = f"n{len(self.node_names)}" if self.rng.random() < 0.7 else ""
        self.node_names += [name] if name else []
        self.nodes.append(helper.make_node(op, inputs, outputs, name, **attributes))
        self.own += [output for output in outputs if output in self.kinds]
        return outputs[0]

    def pick(self, kind=FLOAT):
        names = [name for name, known in self.kinds.items() if known == kind]
        if names:
            return self.rng.choice(names[-3:] if self.rng.random() < 0.5 else names)
        return self.node("SequenceConstruct", [self.pick()], kind) if kind == SEQUENCE else self.weight(kind)

    def any_kind(self, *more):
        return self.rng.choice([FLOAT] * 5 + [HALF, INT, BOOL, *more])

    def add_arithmetic(self):
        op = self.rng.choice(["Add", "Sub", "Mul", "Max", "MatMul", "Tanh", "Relu", "Softmax", "Neg"])
        kind = self.rng.choice([FLOAT] * 6 + [HALF] + [INT] * (op in ("Add", "Sub", "Neg")))
        count = 1 if op in ("Tanh", "Relu", "Softmax", "Neg") else 2
        self.node(op, [self.pick(kind) for _ in range(count)], kind)

    def add_mover(self):
        kind = self.any_kind()
        self.node(self.rng.choice(["Identity", "Transpose"]), [self.pick(kind)], kind)

    def add_choice(self):
        mask = self.node("Less", [self.pick(), self.pick()], BOOL) if self.rng.random() < 0.5 else self.pick(BOOL)
        self.node("Where", [mask, self.pick(), self.pick()], FLOAT)

    def add_cast(self):
        source, kind = self.any_kind(HALF, HALF), self.any_kind(HALF, HALF)
        cast = self.node("Cast", [self.pick(source)], kind, to=kind)
        if source == kind == HALF:  # ONNX Runtime refuses such a Cast when no node reads it.
            self.node("Transpose", [cast], kind)

    def add_constant(self):
        kind, form = self.any_kind(), self.rng.randrange(4)
        if form == 0:
            self.weight(kind)
        elif form == 1:
            self.node("Constant", [], kind, value=numpy_helper.from_array(self.array(kind)))
        elif form == 2:
            self.node("Mul", [self.pick(), self.node("Constant", [], None, value_float=0.3)], FLOAT)
        else:
            shape = self.rng.choice(["square", None]) or self.node("Shape", [self.pick()], None)
            value = self.rng.choice([{}, {"value": numpy_helper.from_array(self.array(FLOAT)[0, :1])}])
            self.node("ConstantOfShape", [shape], FLOAT, **value)

    def add_sequence(self):
        form = self.rng.randrange(4)
        if form == 0:
            start = self.rng.choice([self.pick(SEQUENCE), None]) or self.node("SequenceEmpty", [], None)
            self.node("SequenceInsert", [start, self.pick()], SEQUENCE)
        elif form == 1:
            self.node("SplitToSequence", [self.stack()], SEQUENCE, keepdims=0)
        else:
            self.node("SequenceAt", [self.pick(SEQUENCE), "zero"], FLOAT)

    def stack(self):
        return self.node("Expand", [self.pick(), "cube"], None)

    def add_if(self):
        kinds = [self.any_kind(SEQUENCE) for _ in range(self.rng.randint(1, 2))]
        condition = self.node("Gather", [self.node("Gather", [self.pick(BOOL), "zero"], None), "zero"], None)
        branches = {side: Builder(self.rng, self).finish(kinds) for side in ("then_branch", "else_branch")}
        self.node("If", [condition], *kinds, **branches)

    def add_loop(self):
        kinds = [self.any_kind(SEQUENCE) for _ in range(self.rng.randint(1, 2))]
        starts, body = [self.pick(kind) for kind in kinds], Builder(self.rng, self)
        body.inputs += [declare(body.define(None), INT, ()), declare(body.define(None), BOOL, ())]
        again = body.node("Identity", [body.inputs[1].name], None)
        for kind in kinds:
            body.input(kind)
        graph = body.finish([*kinds, FLOAT])
        graph.output.insert(0, declare(again, BOOL, ()))
        self.add_repeater("Loop", ["two", "yes", *starts], kinds, body=graph)

    def add_scan(self):
        kinds = [self.any_kind() for _ in range(self.rng.randint(0, 2))]
        inputs, body = [*map(self.pick, kinds), self.stack()], Builder(self.rng, self)
        for kind in (*kinds, FLOAT):
            body.input(kind)
        self.add_repeater("Scan", inputs, kinds, body=body.finish([*kinds, FLOAT]), num_scan_inputs=1)

    def add_repeater(self, op, inputs, kinds, **attributes):
        self.node(op, inputs, *kinds, None, **attributes)
        self.node("Gather", [self.nodes[-1].output[-1], "zero"], FLOAT)

    def finish(self, kinds):
        steps = [self.add_arithmetic] * 5 + [self.add_cast, self.add_constant, self.add_sequence] * 2
        steps += [self.add_mover, self.add_choice] + [self.add_if, self.add_loop, self.add_scan] * (self.depth < 2)
        for _ in range(self.rng.randint(0, 6) if self.depth else self.rng.randint(3, 16)):
            self.rng.choice(steps)()
        outputs = {}
        for kind in kinds:
            name = self.pick(kind)
            if name in outputs or name not in self.own:
                name = self.node("Identity", [name], kind)
            outputs[name] = declare(name, kind)
        return helper.make_graph(self.nodes, "g", self.inputs, outputs.values(), self.weights)


def random_case(seed):
    """A model, a feed for it, and the flags of a block list."""
    rng = random.Random(seed)
    main = Builder(rng)
    main.weights += [numpy_helper.from_array(array, name) for name, array in FIXED.items()]
    feed = {main.input(kind): main.array(kind) for kind in (FLOAT, main.any_kind(), BOOL)}
    main.weight(FLOAT)
    graph = main.finish([FLOAT] + [main.any_kind(SEQUENCE) for _ in range(rng.randint(0, 3))])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", rng.choice([16, 17, 21]))])
    if rng.random() < 0.5:
        model = onnx.shape_inference.infer_shapes(model)
    onnx.checker.check_model(model, full_check=True)

    share, ops = rng.choice([0, 0.1, 0.4]), sorted({node.op_type for node in nodes_of(model)})
    flags = [f"--{rng.choice(['block', 'block', 'allow'])}-node={n}" for n in main.node_names if rng.random() < share]
    return model, feed, flags + [f"--block-op={op}" for op in ops if rng.random() < share / 2]
