"""The fields that perf can be asked for: those of `perf script -F`, and the counts of a group."""
import struct
from dataclasses import dataclass

import pytest

from support import perf
from support.perf import HEAP, JIT_MEMORY, Data, Event, leaves, perf_map, symbol
from support.tool import codes, process_of, report

NAMES = ["#1 worker", "# hash", "a 1 2.5: b", "1 2.000000: x", "[003] 7", "12", "x: y", "1/2", "abc 12345", "K",
         "cpu-clock: 5", "Größe", "fifteen letters", ""]
# As perf's builtin-script.c prints each.
FIELDS = {"tid": "{tid:5} ", "wide tid": "{tid:7} ", "pid": "{pid:5}/{tid:<5} ", "cpu": "[001] ", "misc": "U     ",
          "tod": "2026-01-02 03:04:05.678901 ", "time": "{time:12.6f}: ", "period": "    250000 ",
          "event": "cpu-clock: "}


@pytest.mark.parametrize("chains", [True, False])
@pytest.mark.parametrize("fields", [
    "tid,time,period,event", "pid,cpu,misc,time,period,event", "tid,misc,tod,time,event", "tid,time", "tid,time,period",
    "tid,period,event", "wide tid,period,event", "pid,event", "tid,cpu,misc,period,event", "tid"])
def test_any_thread_name_with_any_fields(fields, chains):
    text = "# ========\n# data size : 31256\n# ========\n#\n"
    for number, name in enumerate(NAMES):
        heading = "".join(FIELDS[field] for field in fields.split(",")).format(pid=7, tid=7 + number, time=5 + number)
        frame = f"{0x401136:16x} spin+0x6 (/none/app)\n"
        text += f"{name} {heading}\n\t{frame}\n" if chains else f"{name:>16} {heading} {frame}"
    result = report("-", "--no-images", stdin=text.encode())
    process = process_of(result)
    assert {thread["tid"]: thread["name"] or "" for thread in process["threads"]} == {
        tid: name for tid, name in enumerate(NAMES, 7)}
    assert leaves(process) == {("spin", "Native"): len(NAMES)} and "damaged" not in codes(result)


def test_a_text_without_times_does_not_double_its_perf_data(tmp_path):
    Data().comm("app").sample(HEAP, count=2).write(tmp_path / "perf.data")
    (tmp_path / "perf.txt").write_text(f"app   100/100   cpu-clock: \n\t{HEAP:16x} spin (/none/app)\n\n" * 2)
    assert process_of(report(tmp_path))["samples"]["total"] == 2


TIMES, READ_ID, GROUP, READ_LOST, INHERIT = 3, 4, 8, 16, 2
A, B = HEAP + 0x100, HEAP + 0x200


@dataclass
class Counting(Event):
    fields: int = perf.IP | perf.TID | perf.TIME | perf.ID | perf.READ
    read_format: int = 0

    def attr(self):
        attr = super().attr()
        return attr[:32] + struct.pack("<Q", self.read_format) + attr[40:]


def group(folder, read_format, samples, flags=0):
    """Each sample is (address, tid, the leader's count, the member's count)."""
    data = Data(Counting(read_format=read_format, flags=flags), Counting("page-faults", 0, read_format=read_format))
    data.comm("app").mmap(HEAP, 0x1000, JIT_MEMORY)
    for at, (address, tid, *counts) in enumerate(samples, 5):
        body = struct.pack("<QIIQQQ", address, perf.PID, tid, perf.nanoseconds(at), 1, 2)
        body += bytes(16 * bool(read_format & TIMES))
        for event_id, count in enumerate(counts, 1):
            body += struct.pack("<QQ", count, event_id) + bytes(8 * bool(read_format & READ_LOST))
        data.records.append(perf.record(perf.SAMPLE, body, 2))
    (folder / "perf-100.map").write_bytes(perf_map((A, 8, symbol("A")), (B, 8, symbol("B"))))
    return data.write(folder / "perf.data")


def counted(path, *options):
    return {method["method"]: (method["self"], method["self_weight"])
            for method in process_of(report(path, *options))["methods"] if method["self"]}


@pytest.mark.parametrize("more", [0, TIMES, READ_LOST, TIMES | READ_LOST])
def test_each_member_of_a_group_weighs_what_it_counted_since_the_last_sample(tmp_path, more):
    path = group(tmp_path, GROUP | READ_ID | more, [(A, 100, 1000, 5), (A, 100, 2500, 5), (B, 100, 3000, 45)])
    assert counted(path) == {"A": (2, 2500), "B": (1, 500)}
    assert counted(path, "--counter", "page-faults") == {"A": (1, 5), "B": (1, 40)}


def test_threads_that_inherit_a_group_count_apart(tmp_path):
    path = group(tmp_path, GROUP | READ_ID, [(A, 100, 1000, 50), (B, 101, 1000, 7), (A, 100, 2000, 51)], INHERIT)
    assert counted(path, "--counter", "page-faults") == {"A": (2, 51), "B": (1, 7)}
