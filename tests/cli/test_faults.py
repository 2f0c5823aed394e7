"""The known fault kinds: each export is right, and verify sees what the reference evaluator sees."""

import numpy as np
import onnx
import onnx.backend.test.case.node
import pytest

from fault_cases import CASES
from harness import FLOAT, HALF, cli, cli_json, count_casts, output_types, run_plainly, true_half_error

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
# Its sum overflows inside the kernel, and emulation rounds only between nodes.
UNSEEN_BY_EMULATION = {"26_sum_inside_reduce_mean"}


@each_case
def test_the_export_is_right(workspace, case):
    space = workspace(case.model()).profile(*case.samples)
    converted = space.convert(*case.flags())
    wanted = dict.fromkeys(case.half, HALF) | dict.fromkeys(case.full, FLOAT)
    assert {node: output_types(converted)[node] for node in wanted} == wanted
    assert count_casts(converted) <= case.max_casts
    for feed in case.samples[-2:]:
        if case.reference_can_run:
            assert true_half_error(space.source, converted, feed) <= case.tolerance
        else:
            before, after = run_plainly(space.source, feed)[0], run_plainly(space.target, feed)[0]
            assert np.abs(after - before).max() <= case.tolerance * np.abs(before).max()


@each_case
@pytest.mark.parametrize("target", ["fp16", "bf16"])
def test_converting_an_export_again_changes_nothing(workspace, case, target):
    once = workspace(case.model()).profile(*case.samples).convert("--to", target, *case.flags(), loads=False)
    assert workspace(once).convert("--to", target, loads=False) == once


@pytest.mark.parametrize("case", [case for case in CASES if case.reference_can_run], ids=lambda case: case.name)
def test_verify_agrees_with_the_reference_evaluator_on_what_breaks(workspace, case):
    space = workspace(case.model())
    naive = space.convert("--allow-regex=.")
    breaks = not all(true_half_error(space.source, naive, feed) <= 0.05 for feed in case.samples)
    report = cli_json("verify", space.source, space.target, *space.inputs(*case.samples), code=(0, 3))
    assert report["emulated"]
    assert report["ok"] == (not breaks or case.name in UNSEEN_BY_EMULATION)


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


@pytest.mark.filterwarnings("ignore")
def test_all_of_onnxs_float32_node_models_convert(tmp_path):
    source, target = tmp_path / "model.onnx", tmp_path / "half.onnx"
    tried, failed = 0, []
    for case in onnx.backend.test.case.node.collect_testcases(None):
        graph = case.model.graph
        if not any("elem_type: 1\n" in str(end.type) for end in (*graph.input, *graph.output)) or not is_valid(
            case.model
        ):
            continue
        tried += 1
        onnx.save(case.model, source)
        for flags in (["--ignore-kernels"], ["--to=bf16", "--io=convert"]):
            done = cli("convert", source, *flags, "-o", target, code=(0, 1))
            if done.returncode != 0 or not is_valid(target):
                failed.append((case.name, flags[0], done.stderr[-150:] if done.returncode else ""))
    assert tried > 1000
    assert failed == []
