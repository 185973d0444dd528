"""What comparing code does not claim, and how much code it decodes."""

import shutil
import struct

from support import perf
from support.tool import SAMPLES, run_json

BUBBLE = SAMPLES / "precompiled/images/bubble/Mill.dll"


def test_a_method_that_lacks_its_name_in_one_image_is_not_only_in_the_other(tmp_path):
    """The copy has the same code, but no Gears.dll beside it to name Gears' generic methods."""
    copy = shutil.copy(BUBBLE, tmp_path)
    for paths in (BUBBLE, copy), (copy, BUBBLE):
        for option in "--method", "--module":
            methods = run_json("image", *paths, "--asm", option, "Gears")["methods"]
            assert methods and {method["only_in"] for method in methods} == {None}


def many_processes(folder, count, code):
    """Each runs one body. The lower its id, the more samples it has."""
    data = perf.Data()
    for index in range(count):
        pid = perf.PID + index
        data.comm("app", pid=pid).mmap(perf.HEAP, 0x1000000, perf.JIT_MEMORY, pid=pid)
        data.mmap(0x10000, 0x1000, f"/tmp/jit-{pid}.dump", pid=pid)
        data.sample(perf.HEAP, count=count - index, pid=pid)
        load = struct.pack("<II4Q", pid, pid, perf.HEAP, perf.HEAP, len(code), 1)
        load += perf.symbol("Work").encode() + b"\0" + code
        dump = perf.jitdump(pid=pid) + struct.pack("<IIQ", 0, 16 + len(load), perf.nanoseconds(1)) + load
        (folder / f"jit-{pid}.dump").write_bytes(dump)
    data.write(folder / "perf.data")
    return folder


def test_a_report_has_fingerprints_of_no_more_than_4_mib_of_code(tmp_path):
    longest_nop = b"\x66" * 14 + b"\x90"
    code = (longest_nop * 8738).ljust(128 * 1024, b"\xc3")
    processes = run_json("report", many_processes(tmp_path, 34, code))["processes"]
    assert len(processes) == 34
    assert {
        process["pid"]
        for process in processes
        if any("fingerprint" in version for method in process["methods"] for version in method["versions"])
    } == set(range(perf.PID, perf.PID + 32))
