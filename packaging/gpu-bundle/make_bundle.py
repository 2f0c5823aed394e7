"""Writes build/gpu-bundle/, which checks Halfscope on another machine's GPU. Run through ./dev gpu-bundle."""

from __future__ import annotations

import argparse
import hashlib
import lzma
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import contents
from rehearsal import rehearse

FOLDER = contents.BUILD / "gpu-bundle"
MEBIBYTE = 2**20
MOST_BYTES = 56 * MEBIBYTE
FILTERS = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 64 * MEBIBYTE}]


def say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr, flush=True)


def without_history(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The same files then give the same archive."""
    member.mtime = member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755
    return member


def compress(source: Path, target: Path) -> None:
    say(f"Compressing {source.stem} ({source.stat().st_size // MEBIBYTE} MiB)")
    unfinished = target.with_suffix(".part")
    with source.open("rb") as plain, lzma.open(unfinished, "wb", filters=FILTERS) as packed:
        shutil.copyfileobj(plain, packed)
    unfinished.rename(target)


def write_archive(name: str, fill: Callable[[Path], None], is_cached: bool) -> None:
    target = FOLDER / f"{name}.tar.xz"
    with tempfile.TemporaryDirectory(dir=contents.BUILD) as work:
        files, archive = Path(work) / name, Path(work) / f"{name}.tar"
        fill(files)
        with tarfile.open(archive, "w") as tar:
            for path in sorted(files.iterdir()):
                tar.add(path, path.name, filter=without_history)
        if not is_cached:
            compress(archive, target)
            return
        key = hashlib.sha256(archive.read_bytes()).hexdigest()[:12]
        cached = contents.installed("HALFSCOPE_CACHE") / f"gpu-bundle-{name}-{key}.tar.xz"
        if not cached.exists():
            compress(archive, cached)
        shutil.copyfile(cached, target)


def main() -> int:
    parser = argparse.ArgumentParser("./dev gpu-bundle", description=__doc__, allow_abbrev=False)
    parser.add_argument("--sm", type=int, default=90, help="the card's compute capability, such as 86 (default: 90)")
    parser.add_argument("--rehearse", action="store_true", help="then run it here, with no GPU")
    options = parser.parse_args()

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    say(f"Pruning the CUDA provider to sm_{options.sm}")
    try:
        write_archive("runtime", lambda folder: contents.add_runtime(folder, options.sm), is_cached=True)
    except ValueError as error:
        sys.exit(f"./dev: {error}")
    write_archive("libraries", contents.add_libraries, is_cached=True)
    write_archive("halfscope", lambda folder: contents.add_own_files(folder, options.sm), is_cached=False)
    shutil.copy(contents.HERE / "run.sh", FOLDER)

    size = sum(file.stat().st_size for file in FOLDER.iterdir())
    print(f"Wrote {FOLDER}: {size / MEBIBYTE:.1f} MiB", flush=True)
    if size > MOST_BYTES:
        sys.exit(f"./dev: the bundle is larger than {MOST_BYTES // MEBIBYTE} MiB")
    if not options.rehearse:
        return 0
    say("Rehearsing")
    return rehearse(FOLDER, contents.BUILD / "gpu-rehearsal", options.sm)


if __name__ == "__main__":
    sys.exit(main())
