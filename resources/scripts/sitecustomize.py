"""Python loads this as it starts, when `halfscope-cli auto` runs a user's program. It records each process's calls.

It also lists the files that the program reads, by which a later run tells whether the samples are still valid.
"""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from capture_inputs import Recorder

_MOST_SAMPLES = 200


def _watch_reads(work: Path) -> None:
    read: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or not isinstance(arguments[0], (str, bytes, os.PathLike)):
            return
        # The import system lists its folders, and so would make any new file there count as a change.
        if event == "open" or not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            read.add(os.fsdecode(arguments[0]))

    def save() -> None:
        foreign = (sys.prefix, sys.base_prefix, "/proc", "/sys", "/dev", str(work.parent), str(Path(__file__).parent))
        paths = {Path(name).absolute() for name in read.copy()}
        own = [path for path in paths if not any(map(path.is_relative_to, foreign))]
        sources = [Path(importlib.util.source_from_cache(str(path))) if _is_cached(path) else path for path in own]
        with (work / "read").open("ab") as listing:
            listing.write(b"".join(os.fsencode(path) + b"\n" for path in sources))

    sys.addaudithook(note)
    atexit.register(save)


def _tell_of_cap(recorder: Recorder) -> None:
    for recording in recorder.recordings.values():
        if recording.past_cap:
            print(
                f"\nhalfscope-warning only the first {_MOST_SAMPLES} of the {recording.calls} calls of "
                f"{recording.name} were recorded; have the program take fewer steps for each prompt, so that more "
                "prompts count"
            )


def _is_cached(path: Path) -> bool:
    return path.parent.name == "__pycache__" and path.suffix == ".pyc" and path.name.count(".") == 2


def _run_hidden_sitecustomize() -> None:
    """This file stands in front of any that the environment has."""
    others = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if _folder := os.environ.get("HALFSCOPE_RECORDING"):
    _recorder = Recorder(Path(_folder, "samples"), lambda _call: True, _MOST_SAMPLES)
    _recorder.start()
    atexit.register(_tell_of_cap, _recorder)
    _watch_reads(Path(_folder))
_run_hidden_sitecustomize()
