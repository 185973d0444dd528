"""A small input for each reader, by name."""
import gzip
import struct
import subprocess

from fuzz import seeds
from support import elf, etl, perf
from support.nettrace import EVENTS, MANAGED_SAMPLE, STACKS, Trace, varint
from support.universal import two_programs
from support.windows_pdb import Pdb

MANIFEST = b'{"schema": "clrtrace.record/1", "command": ["fourteen bytes"], "perf_failure": "it is not on PATH"}'


def life():
    return Trace().add(*seeds.START, *seeds.WORK[:-2]).sample(seeds.SECOND, seeds.FIRST, count=2).sample(0x10).add(
        *seeds.WORK[-2:], *seeds.END).bytes()


def spilling():
    """Has more samples and more frames than are kept in memory, and takes many reads."""
    trace = Trace(pointer_size=4).sample(0x10).sequence_point()
    frames = struct.pack("<16000I", *range(1, 16001))
    trace.block(STACKS, struct.pack("<II", 1, 140) + b"".join(struct.pack("<II", 64004, leaf) + frames for leaf in range(140)))
    first = b"".join(map(varint, [1, 1, 1, 0, 1, 1, trace.ticks(1), 4]))  # every field of a row
    again = MANAGED_SAMPLE.payload + b"\0\0"
    trace.block(EVENTS, struct.pack("<HH16xB", 20, 1, 0x8F) + first + again * 300_000 + MANAGED_SAMPLE.payload)
    return trace.drop(300_001).bytes()


def windows_symbols():
    pdb, trace = Pdb("a.pdb", {"?Work@App@@YAXXZ": 0x1000}), etl.Etl(compressed=True)
    app = trace.process(1, 100, "App.exe")
    app.image(1, 0x10000, pdb.image_size, "C:\\a.dll", pdb=pdb.identity)
    app.sample(2, 0x11010)
    return seeds.zipped({"a.etl": trace.bytes(), f"symbols/{pdb.store_path}": pdb.bytes()})


def elf_symbols():
    data = perf.Data().mmap(0x10000, elf.CODE_SIZE, "/lib/a.so", elf.CODE_OFFSET, build_id=elf.BUILD_ID).sample(0x10001)
    return seeds.zipped({"perf.data": data.bytes(), "a.so": elf.library({"_ZN3App4WorkEv": (0, 16)})})


INPUTS = {
    "nettrace": life,
    "nettrace 6": lambda: two_programs().bytes(),
    "gzip": lambda: gzip.compress(life()),
    "zstd": lambda: subprocess.run(["zstd", "-c"], input=life(), capture_output=True, check=True).stdout,
    "zip": lambda: seeds.zipped({"a.nettrace": life()}),
    "recording": lambda: seeds.zipped({"clrtrace-record.json": MANIFEST, "1.nettrace": life()}),
    "etl": lambda: seeds.windows_trace(seeds.LIVES[-1], compressed=True),
    "perf": lambda: seeds.zipped({"perf.data": seeds.perf_data(perf.Event()).compress().bytes(),
                                  "perf-100.map": perf.perf_map((perf.HEAP, 16, perf.symbol("Work")))}),
    "perf script": lambda: next(seeds.text()),
    "stored report": lambda: next(seeds.stored()),
    "image": lambda: seeds.sample("precompiled/images/linux-x64/Mill.dll"),
    "precompiled": lambda: seeds.sample("precompiled/no-rundown.nettrace.gz"),
    "pdb": windows_symbols,
    "elf": elf_symbols,
    "ctf": lambda: seeds.zipped(dict(zip(["metadata", "channel0_0", "channel0_1"], next(seeds.ctf()).split(seeds.NEXT_FILE)))),
    "spilling": spilling,
}
