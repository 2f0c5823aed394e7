"""Trained models, as optimum exports them. HALFSCOPE_EXPORTS names a folder that keeps them for the next run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

TASKS = {
    "google/flan-t5-small": "text2text-generation-with-past",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "text-generation-with-past",
    "sentence-transformers/all-MiniLM-L6-v2": "feature-extraction",
    "google/flan-t5-base": "text2text-generation",
    "google-bert/bert-base-uncased": "feature-extraction",
    "distilbert/distilgpt2": "text-generation-with-past",
    "openai/whisper-tiny": "automatic-speech-recognition-with-past",
    "facebook/detr-resnet-50": "object-detection",
}


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Gives the folder of a model's export, by its name on the hub."""
    kept = os.environ.get("HALFSCOPE_EXPORTS")
    root = Path(kept) if kept else tmp_path_factory.mktemp("exports")

    def export(name):
        folder = root / name.split("/")[1]
        if not folder.exists():
            command = [Path(os.environ["HALFSCOPE_EXPORTER"]).with_name("optimum-cli"), "export", "onnx", "-m", name]
            flags = ["--task", TASKS[name], "--library-name", "transformers"]
            subprocess.run([*command, *flags, folder], check=True, capture_output=True)
        return folder

    yield export
    if not kept:
        shutil.rmtree(root)


@pytest.fixture(scope="session")
def librivox(tmp_path_factory):
    """Five read sentences at 16 kHz, from Debian's package of LibriVox recordings for PocketSphinx."""
    folder = tmp_path_factory.mktemp("librivox")
    subprocess.run(["apt-get", "download", "pocketsphinx-testdata"], cwd=folder, check=True, capture_output=True)
    subprocess.run(["dpkg", "--extract", next(folder.glob("*.deb")), folder], check=True)
    return sorted(folder.glob("**/librivox/*.wav"))
