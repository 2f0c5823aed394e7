"""Graphs from real exporters, without their weights. tests/data/README.md says what they are."""

import math
import shutil
from pathlib import Path

import numpy as np
import onnx

FOLDER = Path(__file__).resolve().parents[1] / "build" / "release" / "skeletons"


def fill(name, folder, sparse=False):
    """Copies a skeleton into `folder` with seeded weights, or with zeros that take no disk."""
    folder.mkdir(parents=True, exist_ok=True)
    path = Path(shutil.copyfile(FOLDER / f"{name}.onnx", folder / f"{name}.onnx"))
    graph = onnx.load(path, load_external_data=False).graph
    noise = np.random.default_rng(0).standard_normal(4_000_037, np.float32)
    with (folder / f"{name}.onnx.data").open("wb") as data:
        for tensor in graph.initializer:
            if tensor.data_location != onnx.TensorProto.EXTERNAL:
                continue
            count = math.prod(tensor.dims)
            data.seek(onnx.external_data_helper.ExternalDataInfo(tensor).offset or 0)
            if sparse:
                data.truncate(max(data.tell() + 4 * count, Path(data.name).stat().st_size))
                continue
            # Scaled so that a product keeps the size of its input, and activations stay finite.
            scale = np.float32(0.3 if len(tensor.dims) == 1 else (count / min(tensor.dims[:2])) ** -0.5)
            for start in range(0, count, noise.size):
                data.write((noise[: min(noise.size, count - start)] * scale).data)
    return path


def load(name, folder):
    return onnx.load(fill(name, folder))
