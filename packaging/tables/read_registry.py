"""Write the kernel tables of the importable onnxruntime. Started by make_kernels.py, which prepares the libraries."""

from __future__ import annotations

import ctypes
import sys
from functools import partial
from pathlib import Path
from typing import Any, Callable

import onnxruntime
from onnxruntime.capi._pybind_state import get_all_opkernel_def
from table_format import KERNEL_COLUMNS, OPEN_ENDED, RESOURCES, format_types, write_table

SLOT_COUNT = 64  # The program keeps slots in a 64-bit mask.

SlotQuery = Callable[[ctypes.c_void_p, bytes, bool, int], int]


def address_of(kernel: Any) -> ctypes.c_void_p:
    """pybind11 keeps the C++ object's address right after Python's object header."""
    return ctypes.c_void_p.from_address(id(kernel) + object.__basicsize__)


def open_slot_query(helper: str) -> SlotQuery:
    """isHostSlot of host_slots.c, bound to the C library that came with the imported module."""
    runtime = Path(onnxruntime.__file__).parent / "capi" / f"libonnxruntime.so.{onnxruntime.__version__}"
    get_api = ctypes.CDLL(str(runtime)).OrtGetApiBase
    get_api.restype = ctypes.c_void_p
    query = ctypes.CDLL(helper).isHostSlot
    query.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_size_t)
    return partial(query, get_api())


def host_slots(is_host: SlotQuery, kernel: Any, *, outputs: bool) -> str:
    answers = [is_host(address_of(kernel), kernel.op_name.encode(), outputs, slot) for slot in range(SLOT_COUNT)]
    if -1 in answers:
        sys.exit(f"could not read the memory types of {kernel.op_name}")
    return ",".join(str(slot) for slot, on_host in enumerate(answers) if on_host)


def row_of(kernel: Any, host_inputs: str = "", host_outputs: str = "") -> tuple[str, str, int, str, str, str, str]:
    first, last = kernel.version_range
    types = format_types(kernel.type_constraints)
    return (
        kernel.domain,
        kernel.op_name,
        first,
        "" if last == OPEN_ENDED else str(last),
        types,
        host_inputs,
        host_outputs,
    )


def main() -> None:
    is_host = open_slot_query(sys.argv[1])
    kernels = get_all_opkernel_def()
    cpu = [row_of(kernel) for kernel in kernels if kernel.provider == "CPUExecutionProvider"]
    cuda = [
        row_of(kernel, host_slots(is_host, kernel, outputs=False), host_slots(is_host, kernel, outputs=True))
        for kernel in kernels
        if kernel.provider == "CUDAExecutionProvider"
    ]
    if not cuda:
        sys.exit(f"{onnxruntime.__file__} has no CUDA kernels")
    release = ".".join(onnxruntime.__version__.split(".")[:2])
    for device, rows in ("cuda", cuda), ("cpu", cpu):
        # The first kernel that matches is used, so each operator's kernels keep the registry's order.
        rows.sort(key=lambda row: (row[1], row[0]))
        write_table(RESOURCES / "kernels" / f"{device}-{release}.tsv", KERNEL_COLUMNS, rows)


if __name__ == "__main__":
    main()
