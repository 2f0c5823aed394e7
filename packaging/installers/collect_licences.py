"""collect_licences.py FOLDER FILE...: copy and list the licences of the files' conda packages, and of the wheels."""

from __future__ import annotations

import importlib.metadata
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

# They leave no file of their own in a package.
COMPILED_IN = ["cli11", "cpp-expected", "nlohmann_json"]
# These come without the text of their licence, which a sibling has.
TEXT_IN_SIBLING = {"libfreetype6": "freetype"}
GCC_RUNTIME = ["libgcc", "libstdcxx"]
WHEEL_TEXTS = ["LICENSE", "ThirdPartyNotices.txt"]


@dataclass(frozen=True)
class Package:
    name: str
    release: str
    licence: str
    files: frozenset[Path]
    texts: Path


def packages_in(environment: Path) -> dict[str, Package]:
    packages = {}
    for file in (environment / "conda-meta").glob("*.json"):
        record = json.loads(file.read_text(encoding="utf-8"))
        packages[record["name"]] = Package(
            name=record["name"],
            release=f"{record['version']} {record['build']}",
            licence=record.get("license", ""),
            files=frozenset(environment / name for name in record["files"]),
            texts=Path(record["extracted_package_dir"]) / "info" / "licenses",
        )
    return packages


def owner_of(file: Path, packages: dict[str, Package]) -> Package:
    for package in packages.values():
        if file in package.files:
            return package
    sys.exit(f"{file} belongs to no package of the environment, so its licence is unknown")


def copy_texts(source: Path, target: Path) -> None:
    if not source.is_dir():
        sys.exit(f"{source} is missing. If conda's downloads were cleaned, delete the environment and try again.")
    # File by file, since the downloads' permissions are not fit for a system folder.
    for file in filter(Path.is_file, source.rglob("*")):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def add_wheel(wheel: importlib.metadata.Distribution, folder: Path) -> str:
    """Copies its texts, and returns its line of the index."""
    name = wheel.metadata["Name"]
    (folder / name).mkdir(parents=True, exist_ok=True)
    files = {file.name: file for file in wheel.files or []}
    for text in WHEEL_TEXTS:
        if text not in files:
            sys.exit(f"the wheel of {name} has no {text}")
        shutil.copyfile(files[text].locate(), folder / name / text)
    licence = wheel.metadata["License-Expression" if "License-Expression" in wheel.metadata else "License"]
    return f"{name} {wheel.version}: {licence}"


def main(folder: Path, files: list[Path]) -> None:
    environment = Path(os.environ["HALFSCOPE_ENV"]).resolve()
    packages = packages_in(environment)
    shipped = {owner_of(file.resolve(), packages) for file in files} | {packages[name] for name in COMPILED_IN}
    if compiler := os.environ.get("HALFSCOPE_CUDA_COMPILER"):
        shipped.add(packages_in(Path(compiler))["cuda-cudart-static_linux-64"])

    index = [
        "Each conda-forge package in Halfscope: name, version, build and licence. The texts are beside this file.\n"
    ]
    for package in sorted(shipped, key=lambda package: package.name):
        if package.name in GCC_RUNTIME:
            texts = environment / "share" / "licenses" / "libstdc++"
        else:
            texts = packages.get(TEXT_IN_SIBLING.get(package.name, ""), package).texts
        copy_texts(texts, folder / package.name)
        index.append(f"{package.name} {package.release}: {package.licence}")
    index.append("\nFrom their makers' wheels, with the notices of what they contain:\n")
    wheels = importlib.metadata.distributions(path=[os.environ["HALFSCOPE_WHEELS"]])
    index += sorted(add_wheel(wheel, folder) for wheel in wheels)
    (folder / "INDEX.txt").write_text("\n".join(index) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
