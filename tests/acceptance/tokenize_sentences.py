"""Save tokenized sentences as samples, some for profiling and others for judging.

usage: tokenize_sentences.py TOKENIZER FOLDER      (needs transformers)
"""

import sys
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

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


def save_samples(tokenizer, folder):
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    for name, batches in (("profiled", PROFILED), ("judged", JUDGED)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for index, batch in enumerate(batches):
            np.savez(folder / name / f"{index}.npz", **tokenizer(batch, padding=True, return_tensors="np"))


if __name__ == "__main__":
    save_samples(AutoTokenizer.from_pretrained(sys.argv[1]), Path(sys.argv[2]))
