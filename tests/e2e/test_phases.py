"""Where the time of a start-up went. Each trace is built with known times."""
import random

import pytest

from support import clr, clr_startup, perf
from support.nettrace import Trace
from support.tool import process_of, run, run_json

CORE = clr.Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
COMMAND = clr.Body("System.Diagnostics.Tracing.EventSource.SendCommand", 0x9000, "ReadyToRun", module=CORE)
MAIN, WORK = clr.Body("App.Program.Main", 0x1000, "Tier0"), clr.Body("App.Program.Work", 0x2000, "Tier0")
FOUND = clr.Body("App.Program.Found", 0x3000, "ReadyToRun")


def between(trace, start, stop, since, until, tid=1):
    return trace.add(start, at=since, tid=tid).add(stop, at=until, tid=tid)


def compiled(trace, body, since, until, tid=1):
    return between(trace, clr.jitting_started(body), clr.load(body), since, until, tid)


def type_load(trace, number, since, until, tid=1):
    start, stop = clr_startup.type_load_start(number), clr_startup.type_load_stop(number, "T")
    return between(trace, start, stop, since, until, tid)


def begun():
    return Trace().add(clr.runtime_information(), clr.load(CORE), at=1)


def started():
    """The runtime starts for 20 ms, with a type load of 2 and a look-up of 1. Then tracing sets up for 10."""
    trace = type_load(begun(), 1, 5, 7)
    between(trace, clr_startup.lookup_start(COMMAND), clr.entry_point(COMMAND), 19, 20)
    type_load(trace, 2, 22, 25)
    between(trace, clr_startup.assembly_load_start("App"), clr_startup.assembly_load_stop("App", clr.APP.path), 30, 34)
    return trace.add(clr.load(clr.APP), at=33)


def phases(path, *options):
    process = process_of(run_json("startup", path, *options))
    times = {row["phase"]: row["ms"] for row in process["time"]}
    assert sum(filter(None, times.values())) == pytest.approx(process["end_ms"] - process["start_ms"])
    assert all(row["note"] for row in process["time"] if row["ms"] is None)
    return times


def ended(trace, folder, at=100):
    return trace.add(clr.tiering_pause(), at=at).write(folder / "100.nettrace")


def test_each_moment_goes_to_the_innermost_work(tmp_path):
    trace = type_load(compiled(started(), MAIN, 40, 50), 3, 42, 46)
    between(trace, clr_startup.assembly_load_start("Lib"), clr_startup.assembly_load_stop("Lib"), 43, 44)
    between(trace, clr_startup.lookup_start(FOUND), clr.entry_point(FOUND), 60, 63)
    path = ended(trace, tmp_path)
    assert phases(path) == {
        "host": None, "runtime_start": 17, "assembly_load": 5, "type_load": 5, "lookup": 4, "jit": 6, "managed": 53,
        "tracing": 10}
    assert phases(path, "--from", 41, "--to", 45) == {
        "host": None, "runtime_start": 0, "assembly_load": 1, "type_load": 2, "lookup": 0, "jit": 1, "managed": 0,
        "tracing": 0}
    assert phases(path, "--until", "Main$")["managed"] == 6
    shown = " ".join(run("startup", path).stdout.split())
    assert "Where the time went: 100 ms, from 0.0 to 100.0 ms" in shown and "17.0 ms 17.0% runtime start" in shown


def test_threads_share_a_moment_and_promotions_take_none(tmp_path):
    trace = type_load(compiled(started(), WORK, 40, 50), 3, 44, 48, tid=2)
    type_load(compiled(trace, WORK.then("Tier1", 0x5000, rejit_id=2), 60, 80, tid=3), 4, 65, 70, tid=3)
    compiled(trace, WORK.then("Tier1OSR", 0x6000, rejit_id=0), 55, 58)
    times = phases(ended(trace, tmp_path))
    assert (times["jit"], times["type_load"], times["managed"]) == (8 + 3, 2 + 2, 66 - 10 - 3)


def test_the_rundown_of_an_exit_is_tracing(tmp_path):
    trace = started().add(clr.unload(CORE), at=70).add(clr.RUNDOWN_BEGIN, at=75).add(clr.RUNDOWN_END, at=95)
    assert phases(ended(trace, tmp_path))["tracing"] == 10 + 25


def test_the_host_lasts_until_it_maps_the_runtime(tmp_path):
    ended(started(), tmp_path)
    data = perf.Data().mmap(0x30000, 0x1000, "/bin/sh", at=-90).comm("app", exec=True, at=-31)
    data.mmap(0x10000, 0x1000, "/dotnet/dotnet", at=-30)
    data.mmap(0x20000, 0x1000, "/dotnet/libcoreclr.so", at=-8).sample(0x20010, at=2).write(tmp_path / "perf.data")
    times = phases(tmp_path)
    assert (times["host"], times["runtime_start"]) == (22, 8 + 17)


def test_what_was_not_recorded_is_unknown(tmp_path):
    trace = compiled(begun().add(clr.load(clr.APP), at=30), MAIN, 40, 50)
    assert phases(ended(trace, tmp_path)) == {
        "host": None, "runtime_start": 30, "assembly_load": None, "type_load": None, "lookup": None, "jit": 10,
        "managed": 60, "tracing": 0}


def test_a_late_recording_has_no_start(tmp_path):
    trace = compiled(Trace().add(clr.load(clr.APP), at=30), MAIN, 40, 50)
    times = phases(ended(trace, tmp_path))
    assert (times["host"], times["runtime_start"], times["jit"], times["managed"]) == (None, None, 10, 90)


def test_work_across_a_gap_is_not_timed_and_says_so(tmp_path):
    trace = started().add(clr_startup.type_load_start(9), at=40).drop(3).add(clr_startup.type_load_stop(9, "T"), at=90)
    rows = {row["phase"]: row for row in process_of(run_json("startup", ended(trace, tmp_path)))["time"]}
    assert rows["type_load"]["ms"] == 2 and rows["type_load"]["note"].startswith("at least")


@pytest.mark.parametrize("seed", range(4))
def test_phases_equal_a_count_of_each_millisecond(tmp_path, seed):
    """Three threads compile, and load types both inside that and outside."""
    chance, trace, busy = random.Random(seed), started(), {at: {} for at in range(40, 100)}
    for tid in (1, 2, 3):
        cuts = sorted(chance.sample(range(40, 100), 12))
        for first in range(0, 12, 4):
            a, b, c, d = cuts[first:first + 4]
            if chance.random() < 0.7:
                compiled(trace, clr.Body(f"App.M{tid}_{a}", 0x10000 * tid + 0x100 * a, "Tier0"), a, d, tid)
                for at in range(a, d):
                    busy[at][tid] = "jit"
            type_load(trace, 100 * tid + b, b, c, tid)
            for at in range(b, c):
                busy[at][tid] = "type_load"
    expected = {"jit": 0, "type_load": 0, "managed": 0}
    for threads in busy.values():
        for phase in threads.values() or ["managed"]:
            expected[phase] += 1 / max(len(threads), 1)
    times = phases(ended(trace, tmp_path), "--from", 40)
    assert {phase: times[phase] for phase in expected} == pytest.approx(expected, abs=1e-3)
