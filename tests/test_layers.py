"""Each folder includes only what its row in docs/architecture.md allows."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# What each part must never include, by the start of the header's name.
FOREIGN = {"core": ("Q", "onnxruntime", "graphviz"), "gpu": ("Q", "graphviz"), "ui": ("onnxruntime", "graphviz")}


def folder_of(path):
    """A row covers its folder and those below it."""
    parts = Path(path).parts
    return parts[0] if parts[0] == "gpu" else "/".join(parts[:2])


def read_rows(text):
    """The folders that each one may use directly. A short name is of the same part, or else of core."""
    cells = re.findall(r"^\| `((?:core|ui|app)/\w+|gpu)` \|.*\|(.*)\|$", text, re.MULTILINE)
    known = {folder for folder, _ in cells}

    def resolve(name, user):
        return next(each for each in (name, f"{user.split('/')[0]}/{name}", f"core/{name}") if each in known)

    return {folder: {resolve(name, folder) for name in re.findall(r"`(.+?)`", uses)} for folder, uses in cells}


def violations(rows, includes):
    """Raises CycleError if the rows let two folders use each other."""
    allowed = {}
    for folder in graphlib.TopologicalSorter(rows).static_order():
        allowed[folder] = {folder}.union(*(allowed[used] for used in rows[folder]))
    return [
        (path, header)
        for path, header in includes
        if header.startswith(FOREIGN.get(path.split("/")[0], ()))
        or (re.match(r"(core|gpu|ui|app|tests)/", header) and folder_of(header) not in allowed[folder_of(path)])
    ]


ROWS = read_rows((ROOT / "docs/architecture.md").read_text())


def test_a_folder_includes_only_what_its_row_allows():
    includes = [
        (path.relative_to(ROOT).as_posix(), header)
        for part in ("core", "gpu", "ui", "app")
        for path in (ROOT / part).rglob("*")
        if path.suffix in (".h", ".cpp", ".cu")
        for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE)
    ]
    assert {folder_of(path) for path, _ in includes} == set(ROWS)
    assert violations(ROWS, includes) == []


@pytest.mark.parametrize(
    "include",
    [
        ("core/precision/plan.h", "core/placement/placement.h"),
        ("core/inference/knowledge.cpp", "core/load/load_model.h"),
        ("core/rewrite/fusion/engine.cpp", "core/precision/plan.h"),
        ("ui/document/document.h", "ui/panels/panel.h"),
        ("ui/shell/menus.cpp", "gpu/session.h"),
        ("core/base/text.cpp", "QString"),
    ],
)
def test_a_wrong_include_is_caught(include):
    assert violations(ROWS, [include]) == [include]


def test_the_table_cannot_allow_a_cycle():
    with pytest.raises(graphlib.CycleError):
        violations(ROWS | {"core/precision": ROWS["core/precision"] | {"core/placement"}}, [])


def test_paths_go_through_the_one_file_that_knows_windows():
    """MinGW's forms of these follow links that they should not, or lose a network path's server."""
    call = re.compile(r"(fs|filesystem)::(absolute|canonical|weakly_canonical|remove_all|rename|is_symlink)\(")
    sources = (path for part in ("core", "gpu", "ui", "app") for path in (ROOT / part).rglob("*.cpp"))
    assert [path.name for path in sources if call.search(path.read_text())] == ["paths.cpp"]
