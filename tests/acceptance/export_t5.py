"""Export flan-t5-base's encoder to ONNX, with tokenized sentences for profiling and for judging.

usage: export_t5.py FOLDER      (needs PyTorch and transformers)
"""

import sys
from pathlib import Path

import torch
from transformers import AutoTokenizer, T5EncoderModel

from tokenize_sentences import PROFILED, save_samples

MODEL = "google/flan-t5-base"


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = T5EncoderModel.from_pretrained(MODEL).encoder

    def forward(self, input_ids, attention_mask):
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def main(folder):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    save_samples(tokenizer, folder)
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
