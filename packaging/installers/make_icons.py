"""Rewrite the icons for Windows and macOS from halfscope.svg. Run through ./dev exec python."""

from __future__ import annotations

import struct
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "resources" / "icons" / "halfscope.svg"


def png(side: int) -> bytes:
    return subprocess.run(["rsvg-convert", f"--width={side}", SOURCE], check=True, capture_output=True).stdout


def ico(sides: list[int]) -> bytes:
    directory, images = struct.pack("<HHH", 0, 1, len(sides)), b""
    for side in sides:
        image, offset = png(side), 6 + 16 * len(sides) + len(images)
        directory += struct.pack("<BBBBHHII", side % 256, side % 256, 0, 0, 1, 32, len(image), offset)
        images += image
    return directory + images


def icns(sides: dict[bytes, int]) -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    return chunk(b"icns", b"".join(chunk(kind, png(side)) for kind, side in sides.items()))


if __name__ == "__main__":
    SOURCE.with_suffix(".ico").write_bytes(ico([16, 32, 48, 256]))
    SOURCE.with_suffix(".icns").write_bytes(icns({b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512}))
