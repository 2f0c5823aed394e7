"""Cuts ONNX Runtime's CUDA provider down to the machine code that one card runs.

The library's section `.nv_fatbin` is a row of modules, each with one entry for every card that it was compiled for.
Modules keep their places and what is dropped becomes zeros, so the file stays as large but compresses well.
"""

from __future__ import annotations

import re
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

MODULE_HEADER = struct.Struct("<IHHQ")  # Magic, version, size of the header, size of the entries.
ENTRY_HEADER = struct.Struct("<HHIQI8xI8xQ")  # Kind, version, header size, padded size, packed size, card, flags.
MAGIC = 0xBA55ED50
MACHINE_CODE = 2
PACKED_WITH_ZSTD = 0x8000

# Two thirds of the code, which no model of the bundle can reach: flash attention in bfloat16, and the products of
# quantized weights and of mixtures of experts. Flash attention in float16 stays, since a real card may choose it.
UNUSED_KERNELS = re.compile(
    rb"Flash_fwd_kernel_traits\w+?bfloat16_t|fpA_intB|FpAIntB|MoeFCGemm|fused_moe|GroupProblemShape|cutlass_kernels"
)


@dataclass(frozen=True)
class Entry:
    kind: int
    sm: int
    is_packed: bool
    code: bytes
    whole: bytes

    def runs_on(self, sm: int) -> bool:
        """A card also runs the machine code of earlier ones with its major number, as sm_86 does that of sm_80."""
        return self.kind == MACHINE_CODE and self.sm // 10 == sm // 10 and self.sm <= sm

    def is_unused(self) -> bool:
        code = self.code
        if self.is_packed:
            code = subprocess.run(["zstd", "-dc"], input=code, stdout=subprocess.PIPE, check=True).stdout
        return UNUSED_KERNELS.search(code) is not None


@dataclass(frozen=True)
class Module:
    start: int
    end: int
    version: int
    entries: list[Entry]


def entries_in(data: bytes) -> Iterator[Entry]:
    start = 0
    while start < len(data):
        kind, _, header_size, padded_size, packed_size, sm, flags = ENTRY_HEADER.unpack_from(data, start)
        whole = data[start : start + header_size + padded_size]
        code = whole[header_size : header_size + (packed_size or padded_size)]
        yield Entry(kind, sm, bool(flags & PACKED_WITH_ZSTD), code, whole)
        start += len(whole)


def modules_in(section: bytes) -> Iterator[Module]:
    start = 0
    while start < len(section):
        magic, version, header_size, size = MODULE_HEADER.unpack_from(section, start)
        if magic != MAGIC or header_size != MODULE_HEADER.size:
            raise ValueError(f"the provider's device code has an unknown layout at byte {start}")
        end = start + header_size + size
        yield Module(start, end, version, list(entries_in(section[start + header_size : end])))
        start = end


def pruned(section: bytes, sm: int) -> bytes:
    modules = list(modules_in(section))
    entries = [entry for module in modules for entry in module.entries]
    if not any(entry.runs_on(sm) for entry in entries):
        cards = ", ".join(map(str, sorted({entry.sm for entry in entries})))
        raise ValueError(f"the provider has no machine code that sm_{sm} runs, only that of {cards}")

    # A dropped module gets another card's code. The whole provider has such modules too, but no empty ones.
    filler = min((entry.whole for entry in entries if not entry.runs_on(sm)), key=len)
    result = bytearray(len(section))
    for module in modules:
        best = max((entry for entry in module.entries if entry.runs_on(sm)), key=lambda entry: entry.sm, default=None)
        kept = filler if best is None or best.is_unused() else best.whole
        rewritten = MODULE_HEADER.pack(MAGIC, module.version, MODULE_HEADER.size, len(kept)) + kept
        if len(rewritten) > module.end - module.start:
            rewritten = section[module.start : module.end]
        result[module.start : module.start + len(rewritten)] = rewritten
    return bytes(result)
