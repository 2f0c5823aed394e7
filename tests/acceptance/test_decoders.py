"""The fused decoders of trained models Run on the real CUDA provider, on each card and at each length."""

import onnx
import pytest

from cuda_sweep import LENGTHS, Sweeper, export

DECODERS = [
    ("google/flan-t5-small", "decoder_model.onnx", 16),
    ("google/flan-t5-small", "decoder_with_past_model.onnx", 16),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "model.onnx", 30),
]


def sizes_for(queries, keys):
    past = max(keys - queries, 0)
    return {
        "batch_size": 1,
        "sequence_length": queries,
        "decoder_sequence_length": queries,
        "encoder_sequence_length": keys,
        "encoder_sequence_length_out": keys,
        "past_sequence_length": past,
        "past_decoder_sequence_length": past,
        "past_sequence_length + sequence_length": past + queries,
    }


@pytest.mark.parametrize(("name", "file", "attentions"), DECODERS)
def test_a_fused_decoder_runs_at_all_lengths(exported, tmp_path, name, file, attentions):
    fused = export(exported(name) / file, tmp_path / "fused.onnx", "fp16")
    nodes = onnx.load(fused, load_external_data=False).graph.node
    assert sum(node.op_type.endswith("Attention") for node in nodes) == attentions
    with Sweeper() as sweeper:
        assert sweeper.failures(fused, [sizes_for(*lengths) for lengths in LENGTHS]) == []
        print(f"\n{name}, {file}: {attentions} fused attentions, {sweeper.runs} runs")
