import itertools
import shutil

import pytest

import cuda_stand_ins
from harness import BIN, Workspace
from pipelines import Pipeline


@pytest.fixture
def workspace(tmp_path):
    """Saves a model in a fresh folder."""
    numbers = itertools.count()
    return lambda model, **save_options: Workspace(tmp_path / str(next(numbers)), model, **save_options)


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "home")


@pytest.fixture
def double(tmp_path):
    """The options with which cli() finds a CUDA device: the double of our module, and the stand-in libraries."""
    shutil.copy(BIN / "halfscope-cli", tmp_path)
    shutil.copy(BIN.parent / "tests" / "libcuda_double.so", tmp_path / "libhalfscope_cuda.so")
    env = cuda_stand_ins.environment() | {"HALFSCOPE_DOUBLE_LOG": tmp_path / "calls"}
    return {"program": tmp_path / "halfscope-cli", "env": env}
