"""perf.data: its records, its forms, and its damage."""
import json
import struct

import pytest

from support import perf
from support.perf import HEAP, JIT_MEMORY, KERNEL, Data, Event, leaves, perf_map, symbol
from support.tool import codes, finding_of, method_of, process_of, report, run, run_json

WORK, MAIN = HEAP + 0x100, HEAP + 0x200


@pytest.fixture
def path(tmp_path):
    """Where to write a perf.data. The perf map of its process lies beside it."""
    (tmp_path / "perf-100.map").write_bytes(perf_map((WORK, 0x40, symbol("Work")), (MAIN, 0x40, symbol("Main"))))
    return tmp_path / "perf.data"


def program(*events, **options):
    return Data(*events, **options).comm("app", exec=True).mmap(HEAP, 0x1000, JIT_MEMORY)


def test_samples_go_to_the_leaf_and_callers_get_them_inclusively(path):
    data = program().comm("pool", tid=101).sample(WORK, MAIN + 0x40, count=3, tid=101).sample(MAIN, count=2)
    result = report(data.write(path))
    trace, process = result["trace"], process_of(result)
    assert (trace["format"], trace["sample_source"], trace["sample_interval_ms"]) == ("perf", "perf", 1.0)
    assert (trace["complete"], trace["pointer_size"], process["name"], process["pid"]) == (True, 8, "app", 100)
    assert {(t["tid"], t["name"], t["samples"]) for t in process["threads"]} == {(100, "app", 2), (101, "pool", 3)}
    main = method_of(process, "App.Program.Main")
    assert (main["self"], main["inclusive"], main["self_weight"], trace["weight_unit"]) == (2, 5, 2 * 10**6, "ns")


def test_the_frame_under_the_kernel_is_not_stepped_back(path):
    process = process_of(report(program().kernel().sample(KERNEL + 8, WORK, MAIN + 8).write(path)))
    assert process["samples"]["unresolved"] == 1
    assert method_of(process, "App.Program.Work")["inclusive"] == 1


@pytest.mark.parametrize("more", [0, perf.CPU | perf.ID, perf.IDENTIFIER | perf.ADDR | perf.STREAM_ID | perf.READ])
@pytest.mark.parametrize("chain", [0, perf.CALLCHAIN])
def test_every_choice_of_sample_fields(path, more, chain):
    data = program(Event(fields=perf.IP | perf.TID | perf.TIME | more | chain)).sample(WORK, MAIN + 8, count=2)
    process = process_of(report(data.write(path)))
    assert leaves(process) == {("App.Program.Work", "Tier1"): 2}
    assert method_of(process, "App.Program.Main")["inclusive"] == (2 if chain else 0)


@pytest.mark.parametrize("id_field", [perf.ID, perf.IDENTIFIER])
def test_each_event_is_a_counter_and_cpu_time_is_the_default(path, id_field):
    fields = Event.fields | id_field
    data = program(Event("cache-misses", 50, fields), Event("cycles:u", 7, fields))
    data.sample(MAIN, count=5).sample(WORK, count=2, event=1, period=11).write(path)
    result = report(path)
    assert result["trace"]["weight_unit"] == "cycles"
    assert method_of(process_of(result), "App.Program.Work")["self_weight"] == 22
    assert leaves(process_of(report(path, "--counter", "cache-misses"))) == {("App.Program.Main", "Tier1"): 5}


def test_both_kinds_of_core_count_together(path):
    data = program(*(Event(f"cpu_{kind}/cycles/P", 7, Event.fields | perf.ID) for kind in ("atom", "core")))
    assert process_of(report(data.sample(WORK).sample(WORK, count=2, event=1).write(path)))["samples"]["named"] == 3


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("piped", [False, True])
def test_pipe_mode_and_compressed_records(path, piped, compressed):
    data = program().sample(WORK, count=300)
    data = data.compress() if compressed else data
    path.write_bytes(data.piped() if piped else data.bytes())
    result = report("-", "--with", path.with_name("perf-100.map"), stdin=path.read_bytes())
    assert leaves(process_of(result)) == {("App.Program.Work", "Tier1"): 300}
    assert result["trace"]["complete"]


def test_a_folder_of_perf_record_threads(path):
    data, piece = program(), Data().sample(WORK, count=4, at=10)
    content = bytearray(data.bytes())
    content[75] |= 1  # the feature DIR_FORMAT, whose section is never read
    path.with_name("data").write_bytes(content)
    path.with_name("data.0").write_bytes(b"".join(piece.records))
    assert leaves(process_of(report(path.parent))) == {("App.Program.Work", "Tier1"): 4}
    assert "give the whole folder" in finding_of(report(path.with_name("data")), "damaged")["message"]


def test_a_child_inherits_mappings_until_it_execs_and_a_pid_can_recur(path):
    library = HEAP + 0x10000
    data = program().mmap(library, 0x1000, "/none/liba.so").fork(200, 100).sample(library, pid=200, count=2)
    data.comm("ls", exec=True, pid=200).sample(library, pid=200).exit(200, at=50)
    data.fork(200, 100, at=100).sample(library, pid=200, count=4)
    children = [p for p in report(data.write(path))["processes"] if p["pid"] == 200]
    found = {(p["name"], p["samples"]["total"], sum(m["self"] for m in p["modules"])) for p in children}
    assert found == {("ls", 3, 2), ("app", 4, 4)}


def test_a_descendant_inherits_what_was_mapped_at_each_fork(path):
    old, new = HEAP + 0x10000, HEAP + 0x20000
    data = program().mmap(old, 0x1000, "/none/old.so").fork(200, 100).fork(300, 200)
    data.mmap(old, 0x1000, "/none/later.so").mmap(new, 0x1000, "/none/new.so", pid=200).fork(400, 200)
    data.comm("ls", exec=True, pid=200).fork(500, 200)
    for pid in 300, 400, 500:
        data.sample(old, pid=pid).sample(new, pid=pid)
    found = {p["pid"]: {m["name"] for m in p["modules"] if m["self"]} for p in report(data.write(path))["processes"]}
    assert [found[pid] for pid in (300, 400, 500)] == [{"old.so"}, {"old.so", "new.so"}, set()]


def test_idle_samples_belong_to_no_process(path):
    result = report(program().sample(KERNEL, pid=0, count=9).sample(WORK).write(path))
    assert process_of(result)["samples"]["total"] == 1


def test_a_32_bit_machine(path):
    data = Data(machine="armv7l").mmap(0xB6000000, 0x1000, "//anon").sample(0xB6000010)
    path.with_name("perf-100.map").write_bytes(perf_map((0xB6000000, 0x20, symbol("Work"))))
    result = report(data.write(path))
    assert (result["trace"]["pointer_size"], process_of(result)["samples"]["named"]) == (4, 1)


def test_lost_records_are_counted(path):
    result = report(program().sample(WORK).lost(12).lost(30).write(path))
    assert result["trace"]["events_lost"] == 42 and "events_lost" in codes(result)
    run("report", "--strict", path, status=4)


def test_an_impossible_count_of_lost_records_is_not_believed(path):
    trace = report(program().sample(WORK).lost(2**40).write(path))["trace"]
    assert (trace["events_lost"], trace["losses"]["bad_counts"]) == (0, 1)


@pytest.mark.parametrize("times", [(10, 1e12, 11, 12), (10, 11, 12, 1e12)])
def test_a_wild_time_does_not_stretch_the_trace(path, times):
    data = program()
    for at in times:
        data.sample(WORK, at=at)
    result = report(data.write(path))
    assert (result["trace"]["duration_ms"], result["trace"]["losses"]["bad_times"]) == (11, 1)
    assert process_of(result)["samples"]["named"] == 4


def test_deferred_stacks_are_said_to_be_missing(path):
    deferred, cookie = 2**64 - 640, 2**63 + 1
    result = report(program().sample(perf.KERNEL, deferred, cookie).write(path))
    assert "stacks_not_unwound" in codes(result)


def test_dwarf_stacks_are_said_to_be_missing(path):
    assert "stacks_not_unwound" in codes(report(program(Event(flags=1 << 22)).sample(WORK).write(path)))


def test_events_lists_and_counts_the_records(path):
    program().sample(WORK, count=2).write(path)
    assert run_json("events", "--stats", path)["counts"] == {"perf/3": 1, "perf/10": 1, "perf/9": 2}
    lines = run("events", path).stdout.splitlines()
    assert len([json.loads(line) for line in lines]) == 4 and "doublemapper" in lines[1]


def test_a_cut_file_keeps_its_whole_records(path):
    data = program().sample(WORK, count=10)
    path.write_bytes(data.bytes()[:data.bytes().index(data.records[-3]) + 20])
    result = report(path)
    assert process_of(result)["samples"]["named"] == 7 and not result["trace"]["complete"]
    assert "ends inside a record" in finding_of(result, "truncated")["message"]


def test_a_killed_perf_leaves_no_size_in_the_header(path):
    data = program().sample(WORK, count=10)
    content = bytearray(data.bytes()[:data.bytes().index(data.records[-1]) + len(data.records[-1])])
    content[48:56] = bytes(8)
    path.write_bytes(content)
    result = report(path)
    assert process_of(result)["samples"]["named"] == 10 and "truncated" in codes(result)


@pytest.mark.parametrize("bad, kept", [(bytes(16), 3), (perf.record(perf.SAMPLE, bytes(8)), 5),
                                       (perf.record(perf.SAMPLE, bytes(32) + struct.pack("<Q", 2**61)), 5),
                                       (perf.record(81, b"not zstd"), 3)])
def test_a_bad_record_is_named_by_its_offset(path, bad, kept):
    data = program().sample(WORK, count=3)
    data.records.append(bad)
    result = report(data.sample(WORK, count=2).write(path))
    assert process_of(result)["samples"]["named"] == kept
    assert "perf.data: at offset" in finding_of(result, "damaged")["message"]


@pytest.mark.parametrize("content, cause", [(b"2ELIFREP" + bytes(200), "big-endian"),
                                            (Data().bytes()[:60], "ends inside perf's header"),
                                            (Data().piped()[:16], "before perf describes its events")])
def test_a_file_that_gives_nothing_is_refused(path, content, cause):
    path.write_bytes(content)
    assert cause in run("report", path, status=3).stderr
