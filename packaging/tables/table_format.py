"""The text form that the schema and kernel tables share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
KERNEL_COLUMNS = ("domain", "op", "first", "last", "types", "host_inputs", "host_outputs")
OPEN_ENDED = 2**31 - 1


def format_types(allowed: Mapping[str, Iterable[str]]) -> str:
    """'T=tensor(float),tensor(float16);U=tensor(int64)'."""
    return ";".join(f"{variable}={','.join(allowed[variable])}" for variable in sorted(allowed))


def write_table(path: Path, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    text = "".join("\t".join(map(str, row)) + "\n" for row in (columns, *rows))
    path.write_bytes(text.encode("ascii"))
    print(f"{path}: {len(rows)} rows")
