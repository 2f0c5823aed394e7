"""The variables with which a child process runs WebGPU on Mesa's Vulkan driver for the CPU. Its numbers are real."""

import json
import os
from pathlib import Path

from harness import BIN

PREFIX = Path(os.environ["HALFSCOPE_SOFTWARE_VULKAN"])
DRIVER = PREFIX / "share/vulkan/icd.d/lvp_icd.x86_64.json"


def environment():
    # With no home folder, the driver has nowhere to keep the shaders that it has compiled.
    return {"VK_DRIVER_FILES": str(DRIVER), "MESA_SHADER_CACHE_DIR": str(BIN.parent / "shader-cache")}


def as_a_card(folder, **sizes):
    """The same, through a driver that says it is hardware. `memory` and `largest` are those of vulkan_double.cpp."""
    manifest = json.loads(DRIVER.read_text())
    real = manifest["ICD"]["library_path"]
    manifest["ICD"]["library_path"] = str(BIN.parent / "tests" / "libvulkan_double.so")
    (folder / "card.json").write_text(json.dumps(manifest))
    settings = {f"HALFSCOPE_DOUBLE_{name.upper()}": str(size) for name, size in sizes.items()}
    return environment() | settings | {"VK_DRIVER_FILES": str(folder / "card.json"), "HALFSCOPE_DOUBLE_DRIVER": real}
