"""Recordings of x64 code that a test spells out: a folder with perf.data and a jitdump."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

from support import perf


@dataclass
class Body:
    name: str
    code: bytes
    samples: dict[int, int] = field(default_factory=lambda: {0: 20})  # by offset
    tier: str = "OptimizedTier1"
    shift: int = 0  # from a multiple of 64
    callers: tuple[int, ...] = ()  # the return addresses in its samples


def recording(folder: Path, *bodies: Body, heap: int = perf.HEAP) -> Path:
    dump = b"DTiJ" + struct.pack("<5IQQ", 1, 40, 62, 0, perf.PID, perf.nanoseconds(0), 0)
    data = perf.Data().comm("app").mmap(heap, 0x1000000, perf.JIT_MEMORY)
    data.mmap(0x10000, 0x1000, f"/tmp/jit-{perf.PID}.dump")
    line = heap
    for index, body in enumerate(bodies, 1):
        start = line + body.shift
        line += (len(body.code) // 64 + 3) * 64
        load = struct.pack("<II4Q", perf.PID, perf.PID, start, start, len(body.code), index)
        load += perf.symbol(body.name, body.tier).encode() + b"\0" + body.code
        dump += struct.pack("<IIQ", 0, 16 + len(load), perf.nanoseconds(1)) + load
        for offset, count in body.samples.items():
            data.sample(start + offset, *body.callers, count=count)
    folder.mkdir(parents=True)
    data.write(folder / "perf.data")
    (folder / f"jit-{perf.PID}.dump").write_bytes(dump)
    return folder
