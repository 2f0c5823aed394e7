"""The code keeps to the layers that docs/architecture.md gives."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# What each part must never include, by the start of the header's name.
FOREIGN = {"core": ("Q", "onnxruntime", "graphviz"), "gpu": ("Q", "graphviz"), "ui": ("gpu", "onnxruntime", "graphviz")}


def rows_by_folder():
    cells = re.findall(r"^\| (`(?:core|gpu|ui|app)\b.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    rows = {}
    for row, cell in enumerate(cells):
        first, *others = re.findall(r"`(.+?)`", cell)
        rows |= dict.fromkeys([first, *(f"core/{other}" for other in others)], row)
    return rows


def folder_of(path):
    parts = Path(path).parts
    return "/".join(parts[:2]) if parts[0] == "core" else parts[0]


@pytest.mark.parametrize("part", ["core", "gpu", "ui"])
def test_a_folder_includes_only_what_lies_beneath_it(part):
    rows = rows_by_folder()
    includes = [
        (path.relative_to(ROOT), header)
        for path in (ROOT / part).rglob("*")
        if path.suffix in (".h", ".cpp", ".cu")
        for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE)
    ]
    assert includes
    assert not [
        (path, header)
        for path, header in includes
        if header.startswith(FOREIGN[part]) or rows.get(folder_of(header), 0) > rows[folder_of(path)]
    ]
