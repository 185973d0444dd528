"""The recorder's own samples: a rundown, and EventPipe's sampler beside perf."""
import json
import struct

import pytest

from support import clr, perf
from support.nettrace import MANAGED_SAMPLE, Trace
from support.pages import Document
from support.slices import assert_range_agrees
from support.tool import codes, finding_of, method_of, process_of, report, run, run_json

MAIN, SOCKET, SAMPLER = 100, 101, 102
WORK, LIST = clr.Body("App.Program.Work", perf.HEAP), clr.Body("App.Program.List", perf.HEAP + 0x800)
NOWHERE = 0x1000


class SampledTrace(Trace):
    """What the sampler's thread writes is about the main thread."""

    def _encode(self, row, previous):
        data = super()._encode(row, previous)
        return data[:12] + struct.pack("<Q", MAIN) + data[20:] if row.thread == SAMPLER else data


def recording(folder, rundown_tid=SOCKET, end=True, sampler=False, own=40, exits=False):
    """The program has 100 samples, 50 of them during a rundown, and its thread SOCKET 10 before and 5 after that."""
    folder.mkdir(exist_ok=True)
    trace = SampledTrace(compressed=False).add(clr.load(clr.APP), clr.load(WORK), clr.load(LIST), at=1, tid=MAIN)
    if sampler:
        trace.add(MANAGED_SAMPLE, stack=[WORK], at=5, tid=SAMPLER)
    if exits:
        trace.add(clr.unload(clr.Module("System.Private.CoreLib.dll")), at=99, tid=MAIN)
    trace.add(clr.RUNDOWN_BEGIN, clr.listed(WORK), clr.listed(LIST), at=100, tid=rundown_tid)
    if end:
        trace.add(clr.RUNDOWN_END, at=200, tid=rundown_tid)
    trace.write(folder / "100.nettrace")
    data = perf.Data().comm("app", at=0).comm(".NET EventPipe", tid=SOCKET, at=0)
    data.mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY, at=0).sample(WORK.start + 1, count=100, at=50)
    data.sample(LIST.start + 1, count=10, at=20, tid=SOCKET).sample(LIST.start + 1, count=5, at=210, tid=SOCKET)
    data.sample(LIST.start + 1, count=own, at=101, tid=SOCKET).sample(NOWHERE, count=own // 2, at=160, tid=SOCKET)
    data.sample(NOWHERE, count=30 * sampler, at=10, tid=SAMPLER).write(folder / "perf.data")
    (folder / "clrtrace-record.json").write_text('{"schema": "clrtrace.record/1"}')
    return folder


@pytest.mark.parametrize("how, total, tracing", [
    ({}, 175, 60),
    ({"end": False}, 175, 65),
    ({"rundown_tid": MAIN}, 175, 50),
    ({"rundown_tid": 7}, 175, 60),  # as in a container, whose thread ids perf does not have
    ({"sampler": True}, 205, 90),
    ({"own": 0}, 115, 0),
])
def test_only_the_recorders_threads_are_set_apart(tmp_path, how, total, tracing):
    result = report(recording(tmp_path, **how))
    samples = process_of(result)["samples"]
    assert (samples["total"], samples["tracing"]) == (total, tracing)
    assert ("tracing_samples" in codes(result)) == bool(tracing)


def test_json_keeps_them_and_views_for_people_do_not(tmp_path):
    result = report(recording(tmp_path))
    assert method_of(process_of(result), "App.Program.List")["self"] == 55
    assert "60 samples" in finding_of(result, "tracing_samples")["message"]
    text = run("report", tmp_path).stdout
    assert "115 from perf" in text and "60 more were the recorder's own work" in text
    folded = [line.rsplit(" ", 1) for line in run("export", tmp_path, "--format", "folded").stdout.splitlines()]
    assert sum(int(count) for stack, count in folded if "List" in stack and "[tracing];" not in stack) == 15
    assert sum(int(count) for stack, count in folded if "[tracing];" in stack) == 60
    assert sum(int(count) for _, count in folded) == 175


def test_a_page_has_them_apart_in_each_range(tmp_path):
    data = Document(run("report", recording(tmp_path), "--format", "html").stdout).data
    (process,) = data["processes"]
    assert (process["total"], process["tracing"]) == (115, 60)
    assert_range_agrees(tmp_path, data, process, 3, len(process["slices"]["edges"]) * 2 // 3)


@pytest.mark.parametrize("stored", [False, True])
def test_a_diff_does_not_see_them(tmp_path, stored):
    base, compare = recording(tmp_path / "base", own=0), recording(tmp_path / "compare", sampler=True)
    if stored:
        (tmp_path / "compare.json").write_text(json.dumps(report(compare)))
    diff = run_json("diff", "--base", base, "--compare", tmp_path / "compare.json" if stored else compare)
    rows = {row["name"]: (row["base"]["self"], row["compare"]["self"]) for row in diff["methods"]}
    assert rows == {"App.Program.Work": (100, 100), "App.Program.List": (15, 15)}
    assert all(row["base"] == row["compare"] for row in diff["methods"])


def test_all_that_follows_the_start_of_a_rundown_at_exit_is_set_apart(tmp_path):
    assert process_of(report(recording(tmp_path, exits=True)))["samples"]["tracing"] == 50 + 60 + 5
