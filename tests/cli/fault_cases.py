"""A small graph for each way in which converters are known to fail."""

from dataclasses import dataclass, field

import numpy as np
import onnx

from harness import f32, i64, parse


@dataclass
class Case:
    name: str
    graph: str
    samples: list
    weights: dict = field(default_factory=dict)
    half: tuple = ("mm",)
    full: tuple = ()
    block_nodes: tuple = ()
    block_ops: tuple = ()
    max_casts: int = 1000
    opset: int = 17
    tolerance: float = 0.01
    reference_can_run: bool = True
    edit: object = None

    def model(self):
        model = parse(self.graph, self.opset, **self.weights)
        if self.edit:
            self.edit(model)
        return model

    def flags(self):
        return [f"--block-node={node}" for node in self.block_nodes] + [f"--block-op={op}" for op in self.block_ops]


rng = np.random.default_rng(0)


def normal(*shape, scale=1.0):
    return (rng.standard_normal(shape) * scale).astype(np.float32)


def wrong_value_info(model):
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("gone", onnx.TensorProto.FLOAT, [3]))
    model.graph.value_info.append(onnx.helper.make_empty_tensor_value_info("h"))


def reverse_nodes(model):
    model.graph.node.reverse()


X, W = [{"x": normal(4, 8)}], {"w": normal(8, 8, scale=0.35)}
IO = "g (float[4,8] x) => (float[4,8] y)"

CASES = [
    Case("01_resize_scales", """g (float[1,1,9,8] x) => (float[1,1,3,8] y) {
        [mm] h = MatMul(x, w)
        [resize] y = Resize<mode="nearest">(h, "", scales) }""",
         [{"x": normal(1, 1, 9, 8)}], W | {"scales": f32([1, 1, 1 / 3, 1])}, half=("mm", "resize"), max_casts=2),
    Case("01_resize_computed_scales", """g (float[1,1,9,8] x) => (float[1,1,3,8] y) {
        [mm] h = MatMul(x, w)
        [ratio] scales = Div(ones, by)
        [resize] y = Resize<mode="nearest">(h, "", scales) }""",
         [{"x": normal(1, 1, 9, 8)}], W | {"ones": f32([1, 1, 1, 1]), "by": f32([1, 1, 3, 1])},
         half=("mm", "resize")),
    Case("02_empty_roi_and_scales", """g (float[1,1,4,8] x) => (float[1,1,8,8] y) {
        [mm] h = MatMul(x, w)
        [resize] y = Resize<mode="nearest">(h, none, none, sizes) }""",
         [{"x": normal(1, 1, 4, 8)}], W | {"none": f32([]), "sizes": i64([1, 1, 8, 8])},
         half=("mm", "resize"), opset=11, reference_can_run=False),
    Case("03_cast_feeds_both_precisions", """g (float[4,8] x, int64[4,8] n) => (float[4,8] y, float[4,8] z) {
        [mm] h = MatMul(x, w)
        [widen] f = Cast<to=1>(n)
        [scale] y = Mul(h, f)
        [wave] z = Sin(f) }""",
         [X[0] | {"n": i64(rng.integers(4097, 5000, (4, 8)))}], W, block_nodes=("wave",), full=("wave",)),
    Case("04_type_implied_by_attribute", IO + """ {
        [mm] h = MatMul(x, w)
        [shape] s = Shape(h)
        [zeros] z = ConstantOfShape(s)
        [two] c = Constant<value_float=2.0>()
        [add] a = Add(h, z)
        [mul] y = Mul(a, c) }""", X, W, half=("mm", "add", "mul")),
    Case("05_if_captures", """g (float[4,8] x, bool c) => (float[4,8] y) {
        [mm] h = MatMul(x, w)
        [if] y = If(c) <
          then_branch = t () => (float[4,8] a) { [inner] a = MatMul(h, w) },
          else_branch = e () => (float[4,8] b) { [blocked] b = Tanh(h) } > }""",
         [X[0] | {"c": np.array(flag)} for flag in (True, False)], W,
         block_nodes=("blocked",), half=("mm", "inner"), full=("blocked",)),
    Case("05_loop_carried_value_overflows", IO + """ {
        [mm] h = MatMul(x, w)
        [loop] grown = Loop(trips, go, h) < body = b (int64 i, bool on, float[4,8] v) => (bool on2, float[4,8] v2) {
          [keep] on2 = Identity(on)
          [grow] v2 = Mul(v, ten) } >
        [shrink] y = Div(grown, thousand) }""",
         X, W | {"trips": i64(6), "go": np.array(True), "ten": f32(10), "thousand": f32(1000)},
         full=("grow", "shrink")),
    Case("06_sequence", IO + """ {
        [mm] h = MatMul(x, w)
        [split] parts = SplitToSequence<axis=0>(h)
        [pick] row = SequenceAt(parts, one)
        [add] y = Add(h, row) }""", X, W | {"one": i64(1)}, block_nodes=("pick",), full=("pick",)),
    Case("07_unsorted_nodes", IO + """ {
        [mm] h = MatMul(x, w)
        [act] y = Relu(h) }""", X, W, half=("mm", "act"), edit=reverse_nodes, max_casts=2),
    Case("08_unnamed_blocked_nodes", IO + """ {
        [mm] h = MatMul(x, w)
        a = Sigmoid(h)
        b = Tanh(h)
        [second] y = Gemm(a, w, b) }""", X, W, block_ops=("Sigmoid", "Tanh"), half=("mm", "second"), max_casts=5),
    Case("09_already_partly_half", IO + """ {
        [narrow] x16 = Cast<to=10>(x)
        [first] h16 = MatMul(x16, w16)
        [widen] h = Cast<to=1>(h16)
        [mm] y = MatMul(h, w) }""", X, W | {"w16": W["w"].astype(np.float16)}, half=("first", "mm"), max_casts=2),
    Case("10_weight_shared_with_blocked_node", """g (float[4,8] x) => (float[4,8] y, float[8,8] z) {
        [mm] y = MatMul(x, w)
        [exact] z = Sub(w, near) }""",
         X, W | {"near": W["w"] + f32(1e-5)}, block_nodes=("exact",), full=("exact",)),
    Case("11_output_also_consumed", """g (float[4,8] x) => (float[4,8] h, float[4,8] y, float[4,8] same) {
        [mm] h = MatMul(x, w)
        [act] y = Relu(h)
        [pass] same = Cast<to=1>(x) }""", X, W, half=("mm", "act")),
    Case("12_weight_is_input_and_output", """g (float[4,8] x, float[8,8] w) => (float[4,8] y, float[8,8] w) {
        [mm] y = MatMul(x, w) }""", X, W),
    Case("13_stale_value_info", IO + """ {
        [mm] h = MatMul(x, w)
        [act] y = Tanh(h) }""", X, W, block_nodes=("act",), full=("act",), edit=wrong_value_info, max_casts=2),
    Case("14_blocked_integer_node", """g (float[4,8] x, int64[2] n) => (float[4,8] y, int64[2] m) {
        [mm] y = MatMul(x, w)
        [max] m = Max(n, floor) }""",
         [X[0] | {"n": i64([100001, 3])}], W | {"floor": i64(7)}, block_ops=("Max",), max_casts=2),
    Case("16_quantize_before_opset_19", IO + """ {
        [q] q = QuantizeLinear(x, step, zero)
        [dq] d = DequantizeLinear(q, step, zero)
        [mm] y = MatMul(d, w) }""", X, W | {"step": f32(0.03), "zero": np.array(0, np.int8)},
         opset=13, reference_can_run=False),
    Case("17_local_function", IO + """ {
        [mm] h = MatMul(x, w)
        [call] a = local.Triple(h)
        [again] y = local.Triple(a) }
        <domain: "local", opset_import: ["": 17]>
        Triple (v) => (r) { three = Constant<value=float {3.0}>()
          r = Mul(v, three) }""", X, W, block_nodes=("again",)),
    Case("20_adjacent_blocked_nodes", IO + """ {
        [mm] h = MatMul(x, w)
        [up] big = Mul(h, k)
        [down] y = Div(big, k) }""",
         [{"x": normal(4, 8, scale=100)}], W | {"k": f32(1000)}, full=("up", "down"), max_casts=2),
    Case("21_cast_pair_that_truncates", IO + """ {
        [trunc] n = Cast<to=7>(x)
        [back] f = Cast<to=1>(n)
        [mm] y = MatMul(f, w) }""", [{"x": f32(rng.integers(0, 3, (4, 8)) + 0.7)}], W),
    Case("22_fully_masked_row", """g (float[4,8] x, float[4,1] hide) => (float[4,8] y) {
        [mm] s = MatMul(x, w)
        [shift] scores = Sub(s, forty)
        [mask] m = Mul(hide, lowest)
        [add] masked = Add(scores, m)
        [softmax] p = Softmax(masked)
        [visible] keep = Sub(one, hide)
        [zero] y = Mul(p, keep) }""",
         [X[0] | {"hide": f32([[0], [0], [0], [1]])}],
         W | {"forty": f32(40), "one": f32(1), "lowest": f32(np.finfo(np.float32).min)}, tolerance=0.03),
    Case("23_epsilon_guard", IO + """ {
        [mm] h = MatMul(x, w)
        [norm] n = ReduceL2<axes=[1]>(h)
        [guard] d = Clip(n, eps)
        [div] y = Div(h, d) }""", [{"x": normal(4, 8) * f32([[1], [1], [1], [0]])}], W | {"eps": f32(1e-12)}),
    Case("24_large_constant_that_fits", IO + """ {
        [mm] h = MatMul(x, w)
        [scale] y = Mul(h, k) }""", [{"x": normal(4, 8, scale=0.1)}], W | {"k": f32(20000)}, half=("mm", "scale")),
    Case("24_variance_that_does_not_fit", IO + """ {
        [mm] h = MatMul(x, w)
        [norm] y = BatchNormalization(h, gain, zero, zero, variance) }""",
         [{"x": normal(4, 8, scale=1000)}],
         W | {"gain": f32([1] * 8), "zero": f32([0] * 8), "variance": f32([1e6] * 8)}),
    Case("25_square_in_spelled_out_norm", IO + """ {
        [mm] h = MatMul(x, w)
        [square] p = Pow(h, two)
        [mean] m = ReduceMean<axes=[-1]>(p)
        [eps] e = Add(m, tiny)
        [root] r = Sqrt(e)
        [div] y = Div(h, r) }""",
         [{"x": normal(4, 8, scale=400)}], W | {"two": f32(2), "tiny": f32(1e-6)}, full=("square", "mean", "root")),
    Case("26_sum_inside_reduce_mean", """g (float[1,32768,8] x) => (float[1,1,1] y) {
        [mm] h = MatMul(x, w)
        [act] a = Sigmoid(h)
        [mean] y = ReduceMean<axes=[1,2]>(a) }""", [{"x": normal(1, 32768, 8)}], W, full=("mean",)),
    Case("27_positions_carried_in_floats", """g (float[4,8] x, int64[4,1] position) => (float[4,8] y) {
        [mm] h = MatMul(x, w)
        [widen] p = Cast<to=1>(position)
        [angle] a = Mul(p, frequency)
        [wave] s = Sin(a)
        [rotate] y = Mul(h, s) }""",
         [X[0] | {"position": i64([[1], [900], [4173], [8191]])}],
         W | {"frequency": f32([10000 ** (-i / 8) for i in range(8)])}, full=("angle", "wave")),
    Case("29_only_the_last_sample_overflows", IO + """ {
        [mm] h = MatMul(x, w)
        [exp] e = Exp(h)
        [log] y = Log(e) }""",
         [{"x": normal(4, 8)} for _ in range(39)] + [{"x": normal(4, 8, scale=12)}], W, full=("exp", "log")),
]  # fmt: skip
