"""A small decoder in Llama's manner: a cache, rotary positions, RMS norms, shared key heads, and a causal mask that
also hides padding. Everything is spelled out in standard operators, as exporters write it."""

from __future__ import annotations

import math

import numpy as np
import onnx
import onnx.parser

LAYERS, HEADS, KEY_HEADS, HEAD_SIZE, VOCABULARY = 2, 4, 2, 64, 100
WIDTH, KEY_WIDTH, INNER_WIDTH = HEADS * HEAD_SIZE, KEY_HEADS * HEAD_SIZE, 384

CONSTANTS = f"""
    int64 zero = {{0}}, int64 one = {{1}}, float two = {{2}}, float epsilon = {{1e-5}},
    float seen = {{0}}, float hidden = {{-3.4028234e38}}, float scale = {{{HEAD_SIZE**-0.5}}},
    int64[1] at0 = {{0}}, int64[1] at1 = {{1}}, int64[1] at2 = {{2}}, int64[2] at12 = {{1, 2}}, int64[1] last = {{-1}},
    int64[1] middle = {{{HEAD_SIZE // 2}}}, int64[1] head_size = {{{HEAD_SIZE}}}, int64[1] heads = {{{HEADS}}},
    int64[4] to_heads = {{0, 0, -1, {HEAD_SIZE}}}, int64[3] from_heads = {{0, 0, {WIDTH}}},
    int64[5] repeats = {{1, 1, {HEADS // KEY_HEADS}, 1, 1}}"""

PROLOGUE = """
    x0 = Gather(embedding, input_ids)
    position = Cast<to=1>(position_ids)
    position_column = Unsqueeze(position, last)
    half_angles = Mul(position_column, frequencies)
    angles = Concat<axis=-1>(half_angles, half_angles)
    cos3 = Cos(angles)
    sin3 = Sin(angles)
    cos = Unsqueeze(cos3, at1)
    sin = Unsqueeze(sin3, at1)

    ids_shape = Shape(input_ids)
    mask_shape = Shape(attention_mask)
    new_count = Gather(ids_shape, one)
    key_count = Gather(mask_shape, one)
    past_count = Sub(key_count, new_count)
    key_places = Range(zero, key_count, one)
    query_places = Range(past_count, key_count, one)
    query_column = Unsqueeze(query_places, at1)
    is_earlier = LessOrEqual(key_places, query_column)
    mask4 = Unsqueeze(attention_mask, at12)
    is_token = Cast<to=9>(mask4)
    is_seen = And(is_earlier, is_token)
    bias = Where(is_seen, seen, hidden)

    batch_count = Gather(ids_shape, at0)
    key_counts = Gather(mask_shape, at1)
    repeated_shape = Concat<axis=0>(batch_count, heads, key_counts, head_size)
"""


def rms_norm(x: str, y: str) -> str:
    return f"""
        {y}_squares = Pow({x}, two)
        {y}_mean = ReduceMean<axes=[-1]>({y}_squares)
        {y}_padded = Add({y}_mean, epsilon)
        {y}_root = Sqrt({y}_padded)
        {y}_unit = Div({x}, {y}_root)
        {y} = Mul({y}_gain, {y}_unit)"""


def project_to_heads(x: str, y: str) -> str:
    return f"""
        {y}_flat = MatMul({x}, {y}_weight)
        {y}_split = Reshape({y}_flat, to_heads)
        {y} = Transpose<perm=[0,2,1,3]>({y}_split)"""


def rotate(x: str, y: str) -> str:
    return f"""
        {y}_left = Slice({x}, at0, middle, last)
        {y}_right = Slice({x}, middle, head_size, last)
        {y}_negated = Neg({y}_right)
        {y}_swapped = Concat<axis=-1>({y}_negated, {y}_left)
        {y}_cos = Mul({x}, cos)
        {y}_sin = Mul({y}_swapped, sin)
        {y} = Add({y}_cos, {y}_sin)"""


def repeat_heads(x: str, y: str) -> str:
    return f"""
        {y}_single = Unsqueeze({x}, at2)
        {y}_copies = Expand({y}_single, repeats)
        {y} = Reshape({y}_copies, repeated_shape)"""


def layer(n: int) -> str:
    return f"""
        {rms_norm(f"x{n}", f"first_norm{n}")}
        {project_to_heads(f"first_norm{n}", f"query{n}")}
        {project_to_heads(f"first_norm{n}", f"key{n}")}
        {project_to_heads(f"first_norm{n}", f"value{n}")}
        {rotate(f"query{n}", f"turned_query{n}")}
        {rotate(f"key{n}", f"turned_key{n}")}
        present_key_{n} = Concat<axis=2>(past_key_{n}, turned_key{n})
        present_value_{n} = Concat<axis=2>(past_value_{n}, value{n})
        {repeat_heads(f"present_key_{n}", f"keys{n}")}
        {repeat_heads(f"present_value_{n}", f"values{n}")}
        key_columns{n} = Transpose<perm=[0,1,3,2]>(keys{n})
        products{n} = MatMul(turned_query{n}, key_columns{n})
        scores{n} = Mul(products{n}, scale)
        masked{n} = Add(scores{n}, bias)
        shares{n} = Softmax<axis=-1>(masked{n})
        mixed{n} = MatMul(shares{n}, values{n})
        by_token{n} = Transpose<perm=[0,2,1,3]>(mixed{n})
        merged{n} = Reshape(by_token{n}, from_heads)
        attended{n} = MatMul(merged{n}, out{n}_weight)
        halfway{n} = Add(x{n}, attended{n})

        {rms_norm(f"halfway{n}", f"second_norm{n}")}
        gate{n} = MatMul(second_norm{n}, gate{n}_weight)
        opening{n} = Sigmoid(gate{n})
        silu{n} = Mul(gate{n}, opening{n})
        up{n} = MatMul(second_norm{n}, up{n}_weight)
        gated{n} = Mul(silu{n}, up{n})
        down{n} = MatMul(gated{n}, down{n}_weight)
        x{n + 1} = Add(halfway{n}, down{n})"""


def matrix_shapes() -> dict[str, tuple[int, int]]:
    shapes = {"embedding": (VOCABULARY, WIDTH), "head_weight": (WIDTH, VOCABULARY)}
    for n in range(LAYERS):
        shapes |= {f"{name}{n}_weight": (WIDTH, WIDTH) for name in ("query", "out")}
        shapes |= {f"{name}{n}_weight": (WIDTH, KEY_WIDTH) for name in ("key", "value")}
        shapes |= {f"{name}{n}_weight": (WIDTH, INNER_WIDTH) for name in ("gate", "up")}
        shapes[f"down{n}_weight"] = (INNER_WIDTH, WIDTH)
    return shapes


def add_weights(graph: onnx.GraphProto) -> None:
    """The vectors are in the graph. The matrices only have their places in a data file."""
    frequencies = 10_000.0 ** -np.linspace(0, 1, HEAD_SIZE // 2, endpoint=False)
    graph.initializer.append(onnx.numpy_helper.from_array(frequencies.astype(np.float32), "frequencies"))
    generator = np.random.default_rng(0)
    for norm in ["last_norm", *(f"{which}_norm{n}" for n in range(LAYERS) for which in ("first", "second"))]:
        gain = generator.uniform(1, 2, WIDTH).astype(np.float32)
        graph.initializer.append(onnx.numpy_helper.from_array(gain, f"{norm}_gain"))

    offset = 0
    for name, shape in matrix_shapes().items():
        length = 4 * math.prod(shape)
        tensor = graph.initializer.add(name=name, dims=shape, data_type=onnx.TensorProto.FLOAT)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": "decoder.onnx.data", "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
        offset += length


def make_decoder() -> onnx.ModelProto:
    def cache(tense: str, length: str) -> str:
        shape = f"float[batch,{KEY_HEADS},{length},{HEAD_SIZE}]"
        return ", ".join(f"{shape} {tense}_{part}_{n}" for n in range(LAYERS) for part in ("key", "value"))

    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        decoder (int64[batch,new] input_ids, int64[batch,total] attention_mask, int64[batch,new] position_ids,
                 {cache("past", "past")})
            => (float[batch,new,{VOCABULARY}] logits, {cache("present", "total")})
        <{CONSTANTS}> {{
            {PROLOGUE}
            {"".join(map(layer, range(LAYERS)))}
            {rms_norm(f"x{LAYERS}", "last_norm")}
            logits = MatMul(last_norm, head_weight)
        }}""")
    for node in model.graph.node:
        node.name = f"{node.op_type}/{node.output[0]}"
    add_weights(model.graph)
    return model
