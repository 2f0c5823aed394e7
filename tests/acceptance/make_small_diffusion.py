"""Saves a Stable Diffusion pipeline with small random weights, and a tokenizer that knows only letters."""

import json
import string
import sys
from pathlib import Path

import diffusers
import torch
import transformers

folder = Path(sys.argv[1])
folder.mkdir()
letters = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
words = ["<|startoftext|>", *letters, "<|endoftext|>"]
(folder / "vocab.json").write_text(json.dumps({word: number for number, word in enumerate(words)}))
(folder / "merges.txt").write_text("#version: 0.2\n")

torch.manual_seed(0)
text = transformers.CLIPTextConfig(
    vocab_size=len(words),
    hidden_size=32,
    intermediate_size=64,
    num_attention_heads=4,
    num_hidden_layers=2,
    bos_token_id=0,
    eos_token_id=len(words) - 1,
)
diffusers.StableDiffusionPipeline(
    tokenizer=transformers.CLIPTokenizer(folder / "vocab.json", folder / "merges.txt", model_max_length=77),
    text_encoder=transformers.CLIPTextModel(text),
    unet=diffusers.UNet2DConditionModel(
        sample_size=16,
        block_out_channels=(32, 64),
        layers_per_block=1,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=32,
    ),
    vae=diffusers.AutoencoderKL(
        block_out_channels=(32, 64),
        down_block_types=("DownEncoderBlock2D",) * 2,
        up_block_types=("UpDecoderBlock2D",) * 2,
    ),
    scheduler=diffusers.EulerDiscreteScheduler(beta_schedule="scaled_linear", beta_start=0.00085, beta_end=0.012),
    safety_checker=None,
    feature_extractor=None,
    requires_safety_checker=False,
).save_pretrained(folder / "pipeline")
