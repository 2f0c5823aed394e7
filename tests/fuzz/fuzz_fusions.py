"""Compare fused graphs with their originals in ONNX Runtime. Each that differs is saved in build/fuzz-fusions."""

import argparse
import itertools
import sys
import tempfile
import time
from pathlib import Path

import onnx

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]
from differential import FAMILIES, compare  # noqa: E402

KEPT = TESTS.parent / "build" / "fuzz-fusions"


def outcomes(first_seed, folder):
    for seed in itertools.count(first_seed):
        for family in FAMILIES:
            yield family, seed, compare(family, seed, folder)


def main():
    parser = argparse.ArgumentParser("./dev fuzz fusions", description=__doc__)
    parser.add_argument("--seconds", type=int, default=1800)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="the first one; default: the time")
    arguments = parser.parse_args()
    end, compared, differing = time.monotonic() + arguments.seconds, 0, 0
    # Exports wait for the disk, unless they go to memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        for family, seed, outcome in outcomes(arguments.seed, Path(scratch)):
            compared += outcome.was_compared
            if outcome.difference:
                differing += 1
                KEPT.mkdir(parents=True, exist_ok=True)
                onnx.save(FAMILIES[family](seed)[0], KEPT / f"{family}-{seed}.onnx")
                print(f"{family}-{seed} {' '.join(outcome.difference.split())}", flush=True)
            if time.monotonic() > end:
                break
    print(f"From seed {arguments.seed}: {compared} graphs compared, {differing} differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
