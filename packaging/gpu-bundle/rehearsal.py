"""Runs the bundle as another machine would, over stand-ins for CUDA and over software Vulkan."""

from __future__ import annotations

import os
import runpy
import subprocess
import tempfile
from pathlib import Path

from contents import BUILD, ROOT, installed

# Where each stand-in goes. cuBLAS and cuDNN lie as pip leaves them, for run.sh to find. cuRAND is the bundle's own.
PLACES = {
    "libcuda.so.1": "driver",
    "libcudart.so.13": "driver",
    "libcublas.so.13": "venv/lib/python3.12/site-packages/nvidia/cu13/lib",
    "libcublasLt.so.13": "venv/lib/python3.12/site-packages/nvidia/cu13/lib",
    "libcudnn.so.9": "venv/lib/python3.12/site-packages/nvidia/cudnn/lib",
}


def pretend_machine(folder: Path, sm: int) -> dict[str, str]:
    """Fills `folder`, and returns the whole environment for run.sh. Nothing of the build environment is in it."""
    variables: dict[str, str] = runpy.run_path(str(ROOT / "tests" / "cuda_stand_ins.py"))["environment"](sm)
    for library, place in PLACES.items():
        (folder / place).mkdir(parents=True, exist_ok=True)
        (folder / place / library).symlink_to(Path(variables["LD_LIBRARY_PATH"], library))
    (driver,) = installed("HALFSCOPE_SOFTWARE_VULKAN").glob("share/vulkan/icd.d/lvp_icd*.json")
    return variables | {
        "PATH": os.defpath,
        "TMPDIR": str(folder),
        "LD_LIBRARY_PATH": str(folder / "driver"),
        "VIRTUAL_ENV": str(folder / "venv"),
        "VK_DRIVER_FILES": str(driver),
        "HALFSCOPE_REHEARSAL_MODULE": str(BUILD / "release" / "tests" / "libcuda_double.so"),
    }


def rehearse(bundle: Path, results: Path, sm: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        command = ["bash", str(bundle / "run.sh"), str(results), "--time-scale", "10"]
        return subprocess.run(command, env=pretend_machine(Path(folder), sm), check=False).returncode
