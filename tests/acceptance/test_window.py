"""The real window on trained models, from a typed prompt to a verdict."""

import os
import subprocess

import pytest

from harness import BIN


@pytest.mark.parametrize(
    ("model", "function"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "oneClickNamesTheJumpInSmolLM2"),
        ("google/flan-t5-small", "t5GetsATickOnlyFromRealText"),
    ],
)
def test_the_window(exported, model, function):
    env = os.environ | {"TRAINED_MODEL": str(exported(model)), "QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([BIN / "trained_window_test", function], env=env, check=True)
