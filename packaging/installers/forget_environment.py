"""Point the given Linux binaries at the system's folders instead of the build environment's.

conda writes the environment's path into libraries that read data files, such as fontconfig, X11 and xkbcommon.
"""

import os
import sys
from pathlib import Path


def without_environment(binary: bytes, environment: bytes) -> bytes:
    # Padding with slashes keeps each string's length and place, which the code around it may rely on.
    for folder in (b"/etc", b"/var"):
        binary = binary.replace(environment + folder, b"/" * len(environment) + folder)
    return binary.replace(environment, b"/usr".rjust(len(environment), b"/"))


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]):
        file.write_bytes(without_environment(file.read_bytes(), os.fsencode(os.environ["HALFSCOPE_ENV"])))
