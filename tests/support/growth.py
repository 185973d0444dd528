"""perf recordings that have very many of one thing."""

import struct

from support import perf

LIBRARY = 0x7F0000000000


def processes(count):
    data = perf.Data().sample(0x10)
    before, after = data.records[0].split(struct.pack("<II", perf.PID, perf.PID))
    data.records = [before + struct.pack("<II", pid, pid) + after for pid in range(1, count + 1)]
    return data.bytes()


def mapped_files(count):
    data = perf.Data().sample(LIBRARY)
    start, name = struct.pack("<Q", LIBRARY), b"0000000"
    record = data.mmap(LIBRARY, 0x1000, f"/none/{name.decode()}.so").records.pop()
    data.records += [
        record.replace(start, struct.pack("<Q", LIBRARY + 0x2000 * number)).replace(name, b"%07d" % number)
        for number in range(count)
    ]
    return data.bytes()


def children(count):
    """A program with 70 libraries starts /bin/true. Each child is sampled before its exec, and after it."""
    data = perf.Data().kernel().comm("app", exec=True)
    for number in range(70):
        data.mmap(LIBRARY + 0x100000 * number, 0x10000, f"/none/lib{number}.so")
    for pid in range(1000, 1000 + count):
        data.fork(pid, perf.PID).sample(perf.KERNEL + 0x10, LIBRARY + 0x10, pid=pid).comm("true", exec=True, pid=pid)
        for number, path in enumerate(["/none/true", "/none/ld.so", "[vdso]", "/none/libc.so"]):
            data.mmap(0x550000000000 + 0x100000 * number, 0x10000, path, pid=pid)
        data.sample(0x550000000010, pid=pid).exit(pid)
    return data.bytes()
