"""The scripts that we ship or write switch telemetry off before ONNX Runtime is imported."""

import os
import subprocess
import sys

import pytest

from harness import cli, parse
from test_capture import SCRIPT as CAPTURE

# It ends the program, so nothing that is set later can count.
MOCK_RUNTIME = "import os, sys\nsys.exit(f\"at import: {os.environ.get('ORT_DISABLE_TELEMETRY')}\")\n"


@pytest.mark.parametrize("users_value", [None, "0"])
@pytest.mark.parametrize("form", ["capture", "ort", "occ", "autocast"])
def test_telemetry_is_off_when_the_runtime_is_imported(workspace, tmp_path, form, users_value):
    for package, text in {"onnxruntime": MOCK_RUNTIME, "modelopt": "import onnxruntime"}.items():
        (tmp_path / "mocks" / package).mkdir(parents=True)
        (tmp_path / "mocks" / package / "__init__.py").write_text(text)
    script = tmp_path / "script"
    if form == "capture":
        script.write_text("import onnxruntime")
        command = [sys.executable, CAPTURE, script]
    else:
        source = workspace(parse("g (float[2] x) => (float[2] y) { y = Neg(x) }")).source
        cli("script", source, "--format", form, "-o", script)
        command = ["sh" if form == "autocast" else sys.executable, script]

    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "mocks"), *sys.path])}
    env.pop("ORT_DISABLE_TELEMETRY", None)
    if users_value:
        env["ORT_DISABLE_TELEMETRY"] = users_value
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert "at import: 1" in done.stderr.splitlines()
