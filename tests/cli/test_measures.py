"""Each kind of output gets its own measure, and the figures are numpy's."""

import numpy as np
import onnx
import pytest

from harness import cli_json, f32, normal, parse

TIMES = np.arange(16000) / 16000


def tone(pitch=220, phase=0.0, times=TIMES):
    return f32([0.3 * np.sin(2 * np.pi * pitch * times + phase) * np.sin(np.pi * times / times[-1]) ** 2])


def compare(tmp_path, wanted, found, *flags, code=0):
    """The figures for two models that give these outputs."""
    for name, arrays in (("wanted", wanted), ("found", found)):
        ends = ", ".join(f"float[{','.join('?' * array.ndim)}] {key}" for key, array in arrays.items())
        nodes = "\n".join(f"{key} = Identity({key}_)" for key in arrays)
        weights = {f"{key}_": f32(array) for key, array in arrays.items()}
        onnx.save(parse(f"g () => ({ends}) {{ {nodes} }}", **weights), tmp_path / f"{name}.onnx")
    flags = flags or ["--measure=auto"]
    return cli_json("verify", tmp_path / "wanted.onnx", tmp_path / "found.onnx", *flags, code=code)["outputs"][-1]


def log_softmax(logits):
    return logits - np.log(np.exp(logits.astype(float)).sum(-1, keepdims=True))


def test_logits_get_the_kl_divergence_of_their_worst_row(tmp_path):
    wanted = normal(1, 40, 50)
    found = wanted + normal(1, 40, 50, scale=0.05, seed=1)
    output = compare(tmp_path, {"logits": wanted}, {"logits": found})
    divergence = (np.exp(log_softmax(wanted)) * (log_softmax(wanted) - log_softmax(found))).sum(-1).max()
    assert (output["measure"], output["figure"]) == ("kl", pytest.approx(divergence))
    assert output["top_agreement"] == np.mean(wanted.argmax(-1) == found.argmax(-1)) < 1


def test_logits_that_all_shift_do_not_pass(tmp_path):
    assert compare(tmp_path, {"logits": normal(2, 9)}, {"logits": normal(2, 9) + 3}, code=3)["figure"] < 1e-6


def test_masked_logits_do_not_count(tmp_path):
    wanted, found = ({"logits": f32([[1, 2, mask]])} for mask in (-np.inf, -65504))
    assert compare(tmp_path, wanted, found)["figure"] == 0


def test_one_stray_element_fails_the_max_error_and_not_the_cosine(tmp_path):
    wanted = {"last_hidden_state": normal(1, 300, 64)}
    found = {"last_hidden_state": wanted["last_hidden_state"].copy()}
    found["last_hidden_state"][0, 7, 7] += 1
    output = compare(tmp_path, wanted, found)
    assert (output["measure"], output["figure"]) == ("cosine", pytest.approx(output["cosine"], abs=2e-4))
    compare(tmp_path, wanted, found, "--max-error=0.05", code=3)
    compare(tmp_path, wanted, found, "--max-error=0.05", "--measure=auto", code=3)
    compare(tmp_path, wanted, found, "--measure=hidden=cosine:0.999999", code=3)


def test_one_lost_vector_among_many_fails_the_cosine(tmp_path):
    wanted = normal(1, 3000, 16)
    found = np.concatenate([0 * wanted[:, :1], wanted[:, 1:]], 1)
    assert compare(tmp_path, {"hidden": wanted}, {"hidden": found}, code=3)["figure"] == pytest.approx(0.99)


def test_the_cosine_sees_a_change_of_scale(tmp_path):
    output = compare(tmp_path, {"embedding": normal(2, 64)}, {"embedding": 2 * normal(2, 64)}, code=3)
    assert (output["cosine"], output["figure"]) == pytest.approx((1, 0.8))


def test_a_picture_gets_its_psnr(tmp_path):
    wanted = normal(1, 3, 32, 32)
    found = wanted + normal(1, 3, 32, 32, scale=0.01, seed=1)
    output = compare(tmp_path, {"sample": wanted}, {"sample": found})
    psnr = 10 * np.log10(np.ptp(wanted) ** 2 / np.mean((wanted - found) ** 2))
    assert (output["measure"], output["figure"]) == ("psnr", pytest.approx(psnr, rel=1e-5))


@pytest.mark.parametrize(
    ("found", "code"),
    [
        (tone(phase=2), 0),
        (tone(times=np.arange(16256) / 16000), 0),
        (tone(times=np.arange(20000) / 16000), 3),
        (tone(pitch=330), 3),
        (tone() + normal(1, 16000, scale=0.02), 3),
        (tone() * 0, 3),
        (np.where(TIMES == 0.5, np.nan, tone()), 3),
    ],
    ids=["phase", "a little longer", "much longer", "pitch", "hiss", "silence", "nan"],
)
def test_sound_is_judged_by_its_spectrum(tmp_path, found, code):
    assert compare(tmp_path, {"y": tone()}, {"y": found}, code=code)["measure"] == "spectral"


def test_twice_the_loudness_is_six_decibels(tmp_path):
    rumble = f32([np.convolve(normal(16000, scale=0.1), [1, 0.7, 0.4], "same")])
    assert compare(tmp_path, {"y": rumble}, {"y": 2 * rumble}, code=3)["figure"] == pytest.approx(6.02, abs=0.1)


@pytest.mark.parametrize("array", [normal(1, 16000, scale=0.2), normal(4, 64), normal(1, 4, 32, 32)])
def test_an_output_of_no_known_kind_keeps_the_max_error(tmp_path, array):
    assert compare(tmp_path, {"y": array}, {"y": array})["measure"] == "max-error"


@pytest.mark.parametrize(("moved", "code"), [(0, 3), (1, 0)])
def test_only_the_boxes_of_detected_objects_count(tmp_path, moved, code):
    logits, boxes = f32([[[9, 0, 0], [0, 0, 9], [0, 0, 9]]]), np.full((1, 3, 4), 0.5)
    found = boxes.copy()
    found[0, moved] += 0.3
    wanted = {"logits": logits, "pred_boxes": boxes}
    assert compare(tmp_path, wanted, wanted | {"pred_boxes": found}, code=code)["measure"] == "boxes"
