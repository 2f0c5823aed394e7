"""Fuzz the project's parsers with libFuzzer. What breaks one is saved in build/asan/fuzz/PARSER."""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx.backend.test.case.node

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]
from odd_nodes import odd_models  # noqa: E402

import fusion_cases  # noqa: E402
import random_graphs  # noqa: E402

BUILD, KEPT = TESTS.parent / "build" / "asan", TESTS / "data" / "fuzz"


def seed_models(corpus):
    """Graphs that reach every fusion rule, bodies, and every operator."""
    models = [case.model() for case in fusion_cases.CASES.values()] + [
        random_graphs.random_case(seed)[0] for seed in range(20)
    ]
    with warnings.catch_warnings(action="ignore"):
        models += [case.model for case in onnx.backend.test.case.node.collect_testcases(None)]
    for index, model in enumerate(models + odd_models(5)):
        if model.ByteSize() < 8000:
            (corpus / f"seed-{index}").write_bytes(model.SerializeToString())


def fuzz(parser, seconds):
    folder = BUILD / "fuzz" / parser
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    if parser == "model":
        seed_models(corpus)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-max_len=8192"]
    command = [BUILD / "bin" / "fuzzer", *limits, f"-artifact_prefix={folder}/", corpus, KEPT / parser]
    # Exports wait for the disk, unless they go to memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, (folder / "log").open("w") as log:
        env = os.environ | {"HALFSCOPE_PARSER": parser, "TMPDIR": scratch}
        is_clean = subprocess.run(command, env=env, stdout=log, stderr=log, check=False).returncode == 0
    last_line = (folder / "log").read_text(errors="replace").splitlines()[-1]
    print(f"{parser}: {last_line if is_clean else 'FAILED; see ' + str(folder / 'log')}", flush=True)
    return is_clean


def main():
    known = sorted(folder.name for folder in KEPT.iterdir())
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=f"default: {' '.join(known)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="parsers at a time")
    arguments = parser.parse_args()
    if unknown := set(arguments.parsers) - set(known):
        parser.error(f"no parser is named {', '.join(unknown)}")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda name: fuzz(name, arguments.seconds), arguments.parsers or known))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
