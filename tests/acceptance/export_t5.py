"""Export flan-t5-base's encoder to ONNX, with tokenized sentences for profiling and for judging.

usage: export_t5.py FOLDER      (needs PyTorch and transformers)
"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, T5EncoderModel

MODEL = "google/flan-t5-base"

PROFILED = [
    ["A lighthouse on a cliff at dusk, oil painting, warm light"],
    ["Translate to German: The train leaves at half past seven.", "Hello"],
    ["Summarize: The committee met on Tuesday and, after a long debate, postponed the vote until spring."],
    ["What is the boiling point of water at sea level?", "Answer yes or no: can penguins fly?"],
    ["a photo of an astronaut riding a horse through a field of sunflowers, 35mm, highly detailed"],
    ["Sort these numbers: 42, 7, 1999, 3.14 and -8.", "Write a short poem about rain on a tin roof."],
    ["She said it was the best soup she had ever tasted, though nobody believed her."],
    ["Is this review positive or negative? The battery died after two days and support never replied."],
]
JUDGED = [
    ["An old red bicycle leaning against a bakery window in the snow"],
    ["Translate to French: Where is the nearest pharmacy?", "Why?"],
    ["Explain in one sentence why the sky is blue, as if to a five-year-old child who asks many questions."],
    ["The quarterly report shows revenue of $4.2 million, up 12% from last year.", "cyberpunk street market, neon"],
]


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = T5EncoderModel.from_pretrained(MODEL).encoder

    def forward(self, input_ids, attention_mask):
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def main(folder):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    for name, batches in (("profiled", PROFILED), ("judged", JUDGED)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for index, batch in enumerate(batches):
            np.savez(folder / name / f"{index}.npz", **tokenizer(batch, padding=True, return_tensors="np"))
    example = tokenizer(PROFILED[1], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask", "last_hidden_state"]
    torch.onnx.export(
        Encoder().eval(),
        (example.input_ids, example.attention_mask),
        folder / "encoder.onnx",
        input_names=names[:2],
        output_names=names[2:],
        dynamic_axes={name: {0: "batch", 1: "sequence"} for name in names},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
