"""The placement that is predicted for trained models is the real WebGPU plugin's."""

import pytest

from webgpu_placement import assert_placed_like_the_plugin

MODELS = [("sentence-transformers/all-MiniLM-L6-v2", "model.onnx"), ("google/flan-t5-small", "encoder_model.onnx")]


@pytest.mark.parametrize("flags", [[], ["--to=fp16"], ["--fuse=all"]], ids=["as it is", "half", "fused"])
@pytest.mark.parametrize(("name", "file"), MODELS)
def test_the_prediction_is_the_plugins(exported, tmp_path, name, file, flags):
    print(f"\n{name} {flags}: {assert_placed_like_the_plugin(exported(name) / file, tmp_path, *flags)}")
