"""A small encoder and decoder with a cache, laid out as optimum would, and a program that generates with them."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import onnx

from harness import cli, cli_json, normal, parse

CAPTURE_SCRIPT = Path(__file__).resolve().parents[2] / "resources" / "scripts" / "capture_inputs.py"
ENCODER = """g (float[1,n,16] x) => (float[1,n,16] last_hidden_state) {
    [up] wide = MatMul(x, up)
    [down] last_hidden_state = MatMul(wide, down)
}"""
DECODER = """g (float[1,n,16] encoder_hidden_states, float[1,1,16] token, float[1,past,16] "past_key_values.0.key")
    => (float[1,1,32] logits, float[1,total,16] "present.0.key") {
    [keys] key = MatMul(token, keys)
    "present.0.key" = Concat<axis=1>("past_key_values.0.key", key)
    seen = ReduceMean<axes=[1]>("present.0.key")
    heard = ReduceMean<axes=[1]>(encoder_hidden_states)
    both = Add(seen, heard)
    [head] logits = MatMul(both, head)
}"""
PROGRAM = """
    import sys, numpy as np, onnxruntime as ort

    open("runs.log", "a").write("ran\\n")
    encoder, decoder = (ort.InferenceSession(f"{sys.argv[1]}/{part}_model.onnx") for part in ("encoder", "decoder"))
    for seed in map(int, open("seeds.txt").read().split()):
        draw = np.random.default_rng(seed).standard_normal
        (hidden,) = encoder.run(None, {"x": draw((1, 5, 16), np.float32)})
        kind = np.float16 if decoder.get_inputs()[2].type == "tensor(float16)" else np.float32
        cache = np.zeros((1, 0, 16), kind)
        for _ in range(3):
            feed = {"encoder_hidden_states": hidden, "token": draw((1, 1, 16), np.float32)}
            logits, cache = decoder.run(None, feed | {"past_key_values.0.key": cache})
            print("token", logits.argmax())
"""


class Pipeline:
    def __init__(self, home, seeds=range(4)):
        self.home, self.source, self.output = home, home / "pipe", home / "out" / "pipe fp16"
        (self.source / "tokenizer").mkdir(parents=True)
        (self.source / "config.json").write_text(json.dumps({"model_type": "small"}))
        (self.source / "tokenizer" / "vocab.txt").write_text("a\nb\n")
        # The encoder's inner values pass 65504.
        encoder = parse(ENCODER, up=normal(16, 24, scale=1e4), down=normal(24, 16, scale=1e-5))
        onnx.save(encoder, self.source / "encoder_model.onnx", save_as_external_data=True, location="encoder.bin")
        self.save_decoder("decoder_model")
        (home / "generate.py").write_text(textwrap.dedent(PROGRAM))
        self.set_seeds(seeds)

    def save_decoder(self, name, seed=0):
        weights = {"keys": normal(16, 16, scale=0.3, seed=seed), "head": normal(16, 32, scale=0.3, seed=seed)}
        onnx.save(parse(DECODER, **weights), self.source / f"{name}.onnx")

    def set_seeds(self, seeds):
        (self.home / "seeds.txt").write_text(" ".join(map(str, seeds)))

    def words(self, *flags):
        own = ["--work", self.home.parent / f"{self.home.name}-work", "-o", self.output]
        return ["auto", self.source, *own, *flags, "--", sys.executable, "generate.py", self.source]

    def auto(self, *flags, code=0):
        self.done = cli(*self.words("--json", *flags), code=code, cwd=self.home)
        return json.loads(self.done.stdout) if self.done.stdout else None

    def generate(self, folder):
        return subprocess.check_output([sys.executable, "generate.py", folder], cwd=self.home, text=True)

    def capture(self):
        subprocess.run([sys.executable, CAPTURE_SCRIPT, "generate.py", self.source], cwd=self.home, check=True)
        return self.home / "captured"

    def profile(self, captured, output, *flags):
        return cli_json("profile", self.source, "--inputs", captured, *flags, "-o", output)

    def runs(self):
        return (self.home / "runs.log").read_text().count("ran")


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def end_types(path):
    graph = onnx.load(path, load_external_data=False).graph
    return {end.name: end.type.tensor_type.elem_type for end in (*graph.input, *graph.output)}
