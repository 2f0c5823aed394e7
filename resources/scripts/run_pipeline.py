"""Runs an exported model or pipeline on prompts and media, so that capture_inputs.py can record real inputs.

`halfscope-cli auto` starts it with the path of a JSON request. Tokenizing, scheduling and decoding are left to the
libraries that made the folder. They are imported late, since each kind of model needs only some of them.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import warnings
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capture_inputs import Recorder

_PICTURES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_UNMERGED_DECODERS = ("decoder_model.onnx", "decoder_with_past_model.onnx")
_USUAL_TOKENS = 32
_USUAL_DENOISING_STEPS = 20
# What pip calls the modules.
_PACKAGES = {"PIL": "pillow", "optimum.onnxruntime": "optimum-onnx"}


class UsageError(Exception):
    """Its text tells the user what to change."""


@dataclass(frozen=True)
class Case:
    """One prompt, one file, or a pair of them."""

    prompt: str | None
    media: Path | None
    folder: Path

    @property
    def has_picture(self) -> bool:
        return self.media is not None and self.media.suffix.lower() in _PICTURES


Runner = Callable[[Case], None]


def _is_installed(module: str) -> bool:
    parent = module.rpartition(".")[0]
    return (not parent or _is_installed(parent)) and importlib.util.find_spec(module) is not None


def _require(*modules: str) -> None:
    if missing := [_PACKAGES.get(module, module) for module in modules if not _is_installed(module)]:
        raise UsageError(f"this model needs more Python packages: {sys.executable} -m pip install {' '.join(missing)}")


def _provider() -> str:
    import onnxruntime

    has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    return "CUDAExecutionProvider" if has_cuda else "CPUExecutionProvider"


def _read_picture(path: Path) -> Any:
    from PIL import Image, ImageOps

    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def _is_plain_wave(path: Path, rate: int) -> bool:
    try:
        with wave.open(str(path)) as sound:
            return (sound.getnchannels(), sound.getsampwidth(), sound.getframerate()) == (1, 2, rate)
    except (wave.Error, EOFError):
        return False


def _read_sound(path: Path, rate: int) -> Any:
    """Speech is mostly kept as models take it, and then the large library for all other forms is not needed."""
    import numpy as np

    if _is_plain_wave(path, rate):
        with wave.open(str(path)) as sound:
            return np.frombuffer(sound.readframes(sound.getnframes()), "<i2").astype(np.float32) / 32768
    _require("librosa")
    import librosa

    return librosa.load(path, sr=rate)[0]


class Preprocessor:
    """Turns a case into a model's inputs, with the tokenizer and the feature extractor that lie beside it."""

    def __init__(self, root: Path) -> None:
        import transformers

        self.tokenizer = self.pictures = self.sounds = None
        if (root / "tokenizer_config.json").exists() or (root / "tokenizer.json").exists():
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(root)
        settings = root / "preprocessor_config.json"
        if settings.exists() and "sampling_rate" in json.loads(settings.read_bytes()):
            self.sounds = transformers.AutoFeatureExtractor.from_pretrained(root)
        elif settings.exists():
            _require("PIL")
            self.pictures = transformers.AutoImageProcessor.from_pretrained(root)

    @property
    def takes_media(self) -> bool:
        return self.pictures is not None or self.sounds is not None

    def media(self, case: Case, tensors: str) -> dict[str, Any]:
        if self.pictures is not None:
            if case.media is None or not case.has_picture:
                raise UsageError("this model takes pictures; give them with --media")
            return dict(self.pictures(_read_picture(case.media), return_tensors=tensors))
        if self.sounds is None:
            return {}
        if case.media is None or case.has_picture:
            raise UsageError("this model takes sound; give recordings with --media")
        rate = self.sounds.sampling_rate
        sound = _read_sound(case.media, rate)
        return dict(self.sounds(sound, sampling_rate=rate, return_attention_mask=True, return_tensors=tensors))

    def text(self, case: Case, tensors: str, *, in_pair: bool, length: int | None = None) -> dict[str, Any]:
        """In a pair, half of the prompt goes along with it, so that padding and masks are at work as in a batch."""
        tokenizer = self._tokenizer_for(case)
        texts = [case.prompt or ""]
        if in_pair and tokenizer.pad_token is not None:
            texts.append(texts[0][: len(texts[0]) // 2 + 1])
        padding = "max_length" if length else len(texts) > 1
        return dict(tokenizer(texts, padding=padding, truncation=True, max_length=length, return_tensors=tensors))

    def conversation(self, case: Case) -> dict[str, Any]:
        tokenizer = self._tokenizer_for(case)
        if not tokenizer.chat_template:
            return self.text(case, "pt", in_pair=False)
        turns = [{"role": "user", "content": case.prompt}]
        options = {"add_generation_prompt": True, "return_dict": True, "return_tensors": "pt"}
        return dict(tokenizer.apply_chat_template(turns, **options))

    def _tokenizer_for(self, case: Case) -> Any:
        if self.tokenizer is None:
            raise UsageError("this model takes tokens, but no tokenizer lies beside it")
        if case.prompt is None:
            raise UsageError("this model takes text; give it with --prompts or --prompt")
        return self.tokenizer


def _single_pass(root: Path, model: Path) -> Runner:
    _require("onnxruntime", "transformers")
    import numpy as np
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=[_provider()])
    shapes = {value.name: value.shape for value in session.get_inputs()}
    types = {value.name: value.type[len("tensor(") : -1] for value in session.get_inputs()}
    preprocessor = Preprocessor(root)

    def run(case: Case) -> None:
        feed = preprocessor.media(case, "np")
        if "input_ids" in shapes:
            batch, length = (size if isinstance(size, int) else None for size in shapes["input_ids"])
            feed |= preprocessor.text(case, "np", in_pair=batch is None and not feed, length=length)
            tokens = feed["input_ids"]
            feed.setdefault("token_type_ids", np.zeros_like(tokens))
            feed.setdefault("position_ids", np.broadcast_to(np.arange(tokens.shape[1]), tokens.shape))
        if unknown := shapes.keys() - feed.keys():
            raise UsageError(f"nothing beside the model makes {sorted(unknown)}; name your own program after --")
        session.run(None, {name: np.asarray(feed[name], types[name].replace("float", "float32")) for name in shapes})

    return run


def _generation(root: Path, has_encoder: bool, tokens: int) -> Runner:
    _require("onnxruntime", "transformers", "torch", "optimum.onnxruntime")
    import optimum.onnxruntime as ort

    preprocessor = Preprocessor(root)
    if not has_encoder:
        kind = ort.ORTModelForCausalLM
    elif preprocessor.sounds is not None:
        kind = ort.ORTModelForSpeechSeq2Seq
    elif preprocessor.pictures is not None:
        kind = ort.ORTModelForVision2Seq
    else:
        kind = ort.ORTModelForSeq2SeqLM
    has_cache = any(b"past_key_values" in _ends_of(model) for model in root.rglob("*.onnx"))
    options = {"provider": _provider(), "use_cache": has_cache, "use_io_binding": False}
    models = [kind.from_pretrained(root, **options)]
    if has_encoder:
        decoder = models[0].decoder
        # optimum guesses the width of the first step's empty cache, and is wrong for T5 1.1 and Flan-T5.
        decoder.embed_size_per_head = getattr(models[0].config, "d_kv", decoder.embed_size_per_head)
        if decoder.is_merged and all(any(root.rglob(name)) for name in _UNMERGED_DECODERS):
            models.append(kind.from_pretrained(root, use_merged=False, **options))

    def run(case: Case) -> None:
        if preprocessor.takes_media:
            inputs = preprocessor.media(case, "pt")
        else:
            inputs = preprocessor.text(case, "pt", in_pair=True) if has_encoder else preprocessor.conversation(case)
        inputs.pop("token_type_ids", None)
        if not has_encoder and (positions := getattr(models[0].config, "max_position_embeddings", None)):
            inputs = {name: tensor[:, -max(positions - tokens, 1) :] for name, tensor in inputs.items()}
        for model in models:
            on_device = {name: tensor.to(model.device) for name, tensor in inputs.items()}
            # At least two steps, so that the decoder meets a cache.
            model.generate(**on_device, min_new_tokens=min(2, tokens), max_new_tokens=tokens, do_sample=False)

    return run


def _ends_of(model: Path) -> bytes:
    """The last part of the file, where a graph lists its inputs and outputs."""
    with model.open("rb") as file:
        file.seek(max(0, model.stat().st_size - (8 << 20)))
        return file.read()


def _diffusion(root: Path, steps: int) -> Runner:
    _require("onnxruntime", "transformers", "torch", "optimum.onnxruntime", "diffusers")
    import optimum.onnxruntime as ort
    import torch

    pipeline = ort.ORTDiffusionPipeline.from_pretrained(root, provider=_provider(), use_io_binding=False)
    pipeline.set_progress_bar_config(disable=True)

    def run(case: Case) -> None:
        if case.prompt is None:
            raise UsageError("a diffusion pipeline takes text; give it with --prompts or --prompt")
        seed = torch.Generator().manual_seed(sum(case.prompt.encode()))
        picture = pipeline(case.prompt, num_inference_steps=steps, generator=seed).images[0]
        if pipeline.vae_encoder is not None:  # Only image-to-image would call it.
            if case.media is not None:
                picture = _read_picture(case.media).resize(picture.size)
            pipeline.vae.encode(pipeline.image_processor.preprocess(picture).to(pipeline.device))

    return run


def _root_of(source: Path) -> Path:
    """The folder with the configs. A model may lie in a folder below it."""
    nearby = [source] if source.is_dir() else source.parents
    for name in ("model_index.json", "config.json"):
        for folder in list(nearby)[:2]:
            if (folder / name).exists():
                return folder
    raise UsageError(
        f"no config.json or model_index.json lies with {source}, so nothing says how to prepare its inputs; "
        "name your own program after --, or give --inputs"
    )


def _runner_for(source: Path, steps: int | None, recorder: Recorder) -> Runner:
    root = _root_of(source)
    if (root / "model_index.json").exists():
        return _diffusion(root, steps or _USUAL_DENOISING_STEPS)
    # Variants such as model_quantized.onnx have longer names.
    models = sorted(root.rglob("*.onnx"), key=lambda model: len(str(model)))
    architectures = json.loads((root / "config.json").read_bytes()).get("architectures") or []
    has_encoder = all(any(model.name.startswith(part) for model in models) for part in ("encoder", "decoder"))
    is_causal = any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in architectures)
    if has_encoder or (is_causal and b"logits" in _ends_of(models[0])):
        # Neighbouring steps are much alike, and each carries the whole cache: only the 1st, 2nd, 4th and so on count.
        recorder.wants = lambda call: call & (call - 1) == 0
        return _generation(root, has_encoder, steps or _USUAL_TOKENS)
    return _single_pass(root, source if source.is_file() else models[0])


def _run(request: dict[str, Any]) -> None:
    cases = [
        Case(case["prompt"], Path(case["media"]) if case["media"] else None, Path(case["folder"]))
        for case in request["cases"]
    ]
    recorder = Recorder(cases[0].folder, lambda _call: True, sys.maxsize)
    recorder.start()
    run = _runner_for(Path(request["source"]), request["steps"], recorder)
    for case in cases:
        recorder.move_to(case.folder)
        try:
            run(case)
        except UsageError:
            raise
        except Exception as error:  # The libraries and the runtime each have their own kinds.
            name = case.media or f"the prompt {(case.prompt or '')[:60]!r}"
            raise UsageError(f"the original model fails on {name}: {error}") from error
        print("\nhalfscope-done", flush=True)  # A library may have left its own line unfinished.


def _main() -> None:
    warnings.simplefilter("ignore")
    os.environ.update(TRANSFORMERS_VERBOSITY="error", DIFFUSERS_VERBOSITY="error", HF_HUB_OFFLINE="1")
    try:
        _run(json.loads(Path(sys.argv[1]).read_bytes()))
    except UsageError as error:
        sys.exit(f"\nhalfscope-error {' '.join(str(error).split())}")


if __name__ == "__main__":
    _main()
