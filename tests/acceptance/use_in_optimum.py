"""Loads a folder in optimum as a user would, and prints as JSON what it makes of each prompt or file."""

import json
import sys
import wave

import numpy as np
import optimum.onnxruntime as ort
import torch
import transformers
from PIL import Image


def seq2seq(folder, prompts):
    # optimum cannot run flan-T5's merged decoder, in any precision.
    model = ort.ORTModelForSeq2SeqLM.from_pretrained(folder, use_merged=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for prompt in prompts:
        yield tokenizer.decode(model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=24)[0])


def causal(folder, prompts):
    model, tokenizer = (
        ort.ORTModelForCausalLM.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    for prompt in prompts:
        turns = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=True, return_tensors="pt")
        yield tokenizer.decode(model.generate(**inputs, max_new_tokens=24, do_sample=False)[0])


def speech(folder, paths):
    model = ort.ORTModelForSpeechSeq2Seq.from_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    for path in paths:
        with wave.open(path) as file:
            sound = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        yield processor.decode(model.generate(**processor(sound, sampling_rate=16000, return_tensors="pt"))[0])


def embedding(folder, prompts):
    model = ort.ORTModelForFeatureExtraction.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for prompt in prompts:
        yield model(**tokenizer(prompt, return_tensors="pt")).last_hidden_state.mean(1)[0].tolist()


def detection(folder, paths):
    model = ort.ORTModelForCustomTasks.from_pretrained(folder)
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    for path in paths:
        outputs = model(**processor(Image.open(path).convert("RGB"), return_tensors="pt"))
        yield processor.post_process_object_detection(outputs, threshold=0.9)[0]["labels"].tolist()


def diffusion(folder, prompts):
    pipeline = ort.ORTDiffusionPipeline.from_pretrained(folder)
    for prompt in prompts:
        seed = torch.Generator().manual_seed(1)
        yield pipeline(prompt, num_inference_steps=10, generator=seed, output_type="np").images[0].tolist()


if __name__ == "__main__":
    print(json.dumps(list(globals()[sys.argv[1]](sys.argv[2], sys.argv[3:]))))
