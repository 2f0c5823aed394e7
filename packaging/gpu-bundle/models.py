"""The bundle's models: graphs without their large weights, a recipe for those, and sample inputs."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from decoder import HEAD_SIZE, KEY_HEADS, LAYERS, make_decoder

Sample = dict[str, NDArray[Any]]


class Draws:
    def __init__(self) -> None:
        self.generator = np.random.default_rng(0)

    def normal(self, *shape: int) -> NDArray[np.float32]:
        """In steps of 1/30, which compress well and are not exact in float16."""
        return (np.round(self.generator.standard_normal(shape) * 30) / 30).astype(np.float32)

    def tokens(self, *shape: int) -> NDArray[np.int64]:
        return self.generator.integers(0, 100, shape)


def padding_mask(batch: int, length: int) -> NDArray[np.int64]:
    """Each row after the first hides a few more tokens. None hides its first, so every query sees some key."""
    mask = np.ones((batch, length), np.int64)
    for row in range(1, batch):
        mask[row, length - 3 * row :] = 0
    return mask


def unet_sample(draws: Draws, batch: int, height: int, width: int, tokens: int, text_size: int) -> Sample:
    return {
        "sample": draws.normal(batch, 4, height, width),
        "timestep": np.array([21], np.float32),
        "encoder_hidden_states": draws.normal(batch, tokens, text_size),
    }


def small_unet_sample(draws: Draws, batch: int, height: int, width: int, tokens: int) -> Sample:
    conditions = {"text_embeds": draws.normal(batch, 32), "time_ids": draws.normal(batch, 6)}
    return unet_sample(draws, batch, height, width, tokens, 32) | conditions


def encoder_sample(draws: Draws, batch: int, tokens: int) -> Sample:
    return {"input_ids": draws.tokens(batch, tokens), "attention_mask": padding_mask(batch, tokens)}


def decoder_sample(draws: Draws, batch: int, new: int, past: int) -> Sample:
    sample: Sample = {
        "input_ids": draws.tokens(batch, new),
        "attention_mask": padding_mask(batch, past + new),
        "position_ids": np.tile(np.arange(past, past + new), (batch, 1)),
    }
    for layer in range(LAYERS):
        for part in ("key", "value"):
            sample[f"past_{part}_{layer}"] = draws.normal(batch, KEY_HEADS, past, HEAD_SIZE)
    return sample


def keep_shapes_on_host(graph: onnx.GraphProto) -> None:
    """PyTorch turns each -1 in the shape of an Expand into 1 with a Where, which runs on the device. The rehearsal's
    device computes nothing, so the shape would be wrong. This changes the constants instead."""
    producers = {name: node for node in graph.node for name in node.output}

    def make_positive(name: str) -> None:
        node = producers[name]
        if node.op_type == "Constant":
            tensor = node.attribute[0].t
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.abs(onnx.numpy_helper.to_array(tensor))))
        elif node.op_type in ("Reshape", "Unsqueeze"):
            make_positive(node.input[0])
        elif node.op_type == "Concat":
            for part in node.input:
                make_positive(part)

    for node in graph.node:
        if node.op_type == "Expand" and (choice := producers[node.input[1]]).op_type == "Where":
            node.input[1] = choice.input[2]
            make_positive(node.input[1])

    needed = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
        else:
            needed.update(graph.node[index].input)


def weight_recipe(model: onnx.ModelProto) -> dict[str, Any]:
    """Where the external weights lie, with deviations under which a product keeps the size of its input."""
    files, tensors = set(), []
    for tensor in model.graph.initializer:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            place = onnx.external_data_helper.ExternalDataInfo(tensor)
            count = math.prod(tensor.dims)
            deviation = 0.3 if len(tensor.dims) == 1 else (count / min(tensor.dims[:2])) ** -0.5
            files.add(place.location)
            tensors.append({"offset": place.offset or 0, "count": count, "deviation": deviation})
    (file,) = files
    return {"file": file, "tensors": tensors}


def write_model(folder: Path, model: onnx.ModelProto, samples: list[Sample], timed: Sample) -> None:
    (folder / "samples").mkdir(parents=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "weights.json").write_text(json.dumps(weight_recipe(model)))
    for index, sample in enumerate(samples):
        np.savez(folder / "samples" / f"{index}.npz", allow_pickle=False, **sample)
    np.savez(folder / "timed.npz", allow_pickle=False, **timed)


def write_models(folder: Path, skeletons: Path) -> None:
    def skeleton(name: str) -> onnx.ModelProto:
        model = onnx.load(skeletons / f"{name}.onnx", load_external_data=False)
        keep_shapes_on_host(model.graph)
        return model

    draws = Draws()
    write_model(
        folder / "unet",
        skeleton("tiny_unet"),
        [small_unet_sample(draws, 1, 12, 20, 77), small_unet_sample(draws, 2, 4, 12, 13)],
        timed=small_unet_sample(draws, 1, 16, 16, 77),
    )
    write_model(
        folder / "encoder",
        skeleton("tiny_bert"),
        [encoder_sample(draws, 2, 37), encoder_sample(draws, 3, 16), encoder_sample(draws, 1, 1)],
        timed=encoder_sample(draws, 4, 64),
    )
    write_model(
        folder / "decoder",
        make_decoder(),
        [decoder_sample(draws, 2, 16, 241), decoder_sample(draws, 1, 1, 37), decoder_sample(draws, 2, 13, 0)],
        timed=decoder_sample(draws, 1, 1, 127),
    )
    write_model(
        folder / "sd15",
        skeleton("sd15_unet"),
        [unet_sample(draws, 1, 24, 40, 77, 768)],
        timed=unet_sample(draws, 1, 64, 64, 77, 768),
    )
