"""The text of perf script, and perfcollect's archives."""
import zipfile

import pytest

from support.perf import HEAP, JIT_MEMORY, KERNEL, Data, jitdump, leaves, perf_map, script, symbol
from support.tool import codes, finding_of, method_of, process_of, report, run

WORK, LIBC = HEAP + 0x100, 0x7F2000000000
IN_WORK = (WORK + 4, symbol("Work"), "/tmp/perf-100.map")
IN_MEMCPY = (0x26010, "memcpy", "/none/libc.so.6")
IN_KERNEL = (KERNEL + 0x20, "clear_page", "[kernel.kallsyms]")
LEAVES = {("App.Program.Work", "Tier1"): 1, ("memcpy", "Native"): 1, ("clear_page", "Native"): 1}
TEXT = script(IN_WORK, at=10) + script(IN_MEMCPY, IN_WORK, at=11) + script(IN_KERNEL, IN_MEMCPY, IN_WORK, at=12)


def of_text(text):
    return report("-", "--no-images", stdin=text.encode())


def test_names_tiers_modules_and_callers_come_from_the_text():
    result = of_text(TEXT)
    process = process_of(result)
    assert (result["trace"]["format"], result["trace"]["sample_interval_ms"], process["name"]) == ("perf", 1, "app")
    assert leaves(process) == LEAVES and method_of(process, "App.Program.Work")["inclusive"] == 3
    memcpy = method_of(process, "memcpy")
    assert (memcpy["module"], memcpy["inclusive"], memcpy["versions"][0]["address"]) == ("libc.so.6", 2, None)


def test_a_text_that_is_cut_inside_a_name_gives_no_shorter_name():
    text = TEXT + script(IN_MEMCPY, at=13)
    result = of_text(text[:text.rindex("cpy")])
    assert (leaves(process_of(result)), process_of(result)["samples"]["total"]) == (LEAVES, 4)
    assert "truncated" in codes(result)


def test_a_long_line_of_blanks_and_words_is_one_bad_line():
    result = of_text(TEXT + " " * 500_000 + "a " * 250_000 + "\n")
    assert (leaves(process_of(result)), result["trace"]["losses"]["bad_lines"]) == (LEAVES, 1)


def test_a_wild_time_does_not_stretch_the_text():
    trace = of_text(TEXT + script(IN_WORK, at=1e12))["trace"]
    assert (trace["duration_ms"], trace["losses"]["bad_times"]) == (2, 1)


def test_offsets_into_the_jits_memory_are_said_to_need_its_mapping():
    assert "no_mappings" not in codes(of_text(TEXT))
    result = of_text(script((0x104, "[unknown]", JIT_MEMORY)))
    assert "--show-mmap-events" in finding_of(result, "no_mappings")["remedy"]


@pytest.mark.parametrize("heading, name", [
    ("app 7/8 [003] 5.000001: 250000 cpu-clock:", "app"),
    ("\ufeff.NET TP Worker\t7/8\t5.1: cycles:u:  ", ".NET TP Worker"),
    ("# a comment\n      77 7/8 [000] 5.123456789: 1 cpu/event=0x3c/P:", "77"),
    ("k/[2] 1/1 7/8 [000] 5.0: 1 sched:sched_switch: prev_comm=a ==> next_pid=1", "k/[2] 1/1"),
])
def test_headings(heading, name):
    process = process_of(of_text(f"{heading}\r\n\t10 main (/a)\r\n"))
    assert [(process["pid"], t["tid"], t["name"], t["samples"]) for t in process["threads"]] == [(7, 8, name, 1)]


@pytest.mark.parametrize("frames, name, module", [
    ("\t1a4 std::f<void (int)>(char)+0x24 (/none/lib (x86)/a.so (deleted))", "std::f<void (int)>(char)", "a.so"),
    ("\t1a4 inner (inlined)\n\t1a4 outer (/none/a.so)\n  a.c:12", "outer", "a.so"),
    ("\tffffffffc0001000 ext4_read ([ext4])", "ext4_read", "[ext4]"),
    ("\t1a4 S_P_CoreLib_System_Array__Sort (/none/app)", "System.Array.Sort", "app"),
])
def test_frames(frames, name, module):
    result = of_text(f"app 7/7 1.0: cpu-clock:\n{frames}\n")
    assert [(m["name"], m["module"], m["self"]) for m in process_of(result)["methods"]] == [(name, module, 1)]
    assert "damaged" not in codes(result)


def test_samples_without_call_chains():
    text = (f"app 7/7 1.0: 1 cpu-clock: {LIBC:16x} memcpy+0x4 (/none/libc.so.6)\n"
            f"app 7/7 1.1: 1 cpu-clock: 259,76 R () 5762 + 8 [fio] {KERNEL:16x} blk_start ([kernel.kallsyms])\n"
            "app 7/7 1.2: 1 cpu-clock: \n")
    process = process_of(of_text(text))
    assert leaves(process) == {("memcpy", "Native"): 1, ("blk_start", "Native"): 1}
    assert process["samples"]["no_stack"] == 1


def test_one_offset_in_two_files_is_two_functions():
    process = process_of(of_text(script((0x10, "a", "/none/a.so")) + script((0x10, "b", "/none/b.so"), at=2)))
    assert leaves(process) == {("a", "Native"): 1, ("b", "Native"): 1}


@pytest.mark.parametrize("leaf", ["\t40 [unknown] (/memfd:doublemapper (deleted))", "\tnonsense", "\t40 f (inlined)"])
def test_an_unknown_leaf_is_not_charged_to_its_caller(leaf):
    process = process_of(of_text(f"app 7/7 1.0: cpu-clock:\n{leaf}\n\t10 main (/none/a)\n"))
    main = method_of(process, "main")
    assert (process["samples"]["unresolved"], main["self"], main["inclusive"]) == (1, 0, 1)


def test_bad_lines_are_named():
    result = of_text(script(IN_WORK) + "Warning: 3 out of order events\n" + script(IN_WORK, at=2))
    assert "line 4 " in finding_of(result, "damaged")["message"] and process_of(result)["samples"]["named"] == 2


def test_without_pids_a_thread_is_placed_by_its_perf_map():
    result = of_text(script(IN_WORK, who="pool 105") + script(IN_MEMCPY, who="other 300", at=2))
    assert {(p["pid"], p["samples"]["named"]) for p in result["processes"]} == {(100, 1), (None, 1)}
    assert "no_process_ids" in codes(result)


def test_other_text_is_no_trace():
    assert "not a trace" in run("report", "-", stdin=b"step 1 2.5: all is well\n", status=3).stderr


def archive(path, files):
    with zipfile.ZipFile(path / "a.trace.zip", "w", zipfile.ZIP_DEFLATED) as out:
        for name, content in {"perfcollect.log": "started", **files}.items():
            out.writestr(f"a.trace/{name}", content)
    return path / "a.trace.zip"


def test_mmap_lines_turn_offsets_into_addresses(tmp_path):
    mmap = (f"app 100/100 [0] 1000.001: PERF_RECORD_MMAP2 100/100: [{HEAP:#x}(0x1000) @ 0x5000 00:01 9 0]: "
            f"r-xs {JIT_MEMORY}\n")
    files = {"perf.data.txt": mmap + script((0x5104, "[unknown]", JIT_MEMORY), at=5),
             "perf-100.map": perf_map((WORK, 8, symbol("Work")))}
    assert leaves(process_of(report(archive(tmp_path, files)))) == {("App.Program.Work", "Tier1"): 1}


@pytest.mark.parametrize("code_offset", [0x40, 0x80])
def test_injected_frames_are_the_jitdumps_bodies(tmp_path, code_offset):
    files = {"jit-100.dump": jitdump((1, HEAP, 8, symbol("Work", "QuickJitted")), (2, WORK, 8, symbol("Work"))),
             "perf.data.txt": script((code_offset + 4, symbol("Work"), "/tmp/jitted-100-2.so"), at=5)}
    work = method_of(process_of(report(archive(tmp_path, files))), "App.Program.Work")
    assert [(v["tier"], v["self"]) for v in work["versions"]] == [("Tier0", 0), ("Tier1", 1)]


def test_without_a_jitdump_injected_frames_are_the_perf_maps_bodies(tmp_path):
    files = {"perf-100.map": perf_map((HEAP, 8, symbol("Work", "QuickJitted")), (WORK, 8, symbol("Work"))),
             "perf.data.txt": script((0x84, symbol("Work"), "/tmp/jitted-100-2.so"), at=5)}
    (work,) = process_of(report(archive(tmp_path, files)))["methods"]
    assert [(v["tier"], v["self"]) for v in work["versions"]] == [("Tier0", 0), ("Tier1", 1)]


def recorded():
    data = Data().comm("app").kernel().mmap(HEAP, 0x1000, "//anon").mmap(LIBC, 0x1000, "/none/libc.so.6", 0x26000)
    data.sample(WORK + 4, at=10).sample(LIBC + 0x10, WORK + 4).sample(KERNEL + 0x20, LIBC + 0x10, WORK + 4)
    return data.bytes()


PARTS = {"perf.data": recorded(), "perf-jit.data": recorded(), "perf.data.txt": TEXT,
         "perf-100.map": perf_map((WORK, 8, symbol("Work"))), "perf-999.map": perf_map((0x5000, 8, symbol("Old")))}


@pytest.mark.parametrize("missing", [(), ("perf.data",), ("perf-100.map",), ("perf.data", "perf-jit.data")])
def test_perfcollects_copies_of_the_samples_count_once(tmp_path, missing):
    result = report(archive(tmp_path, {name: part for name, part in PARTS.items() if name not in missing}))
    process = process_of(result, 100)
    assert (result["trace"]["format"], process["samples"]["total"], leaves(process)) == ("perfcollect", 3, LEAVES)
    assert method_of(process, "App.Program.Work")["sequence"] == ["Tier1"]


def test_a_broken_perf_data_leaves_the_text(tmp_path):
    result = report(archive(tmp_path, {"perf.data": b"PERFILE2", "perf.data.txt": TEXT}))
    assert leaves(process_of(result)) == LEAVES and "perf.data" in finding_of(result, "damaged")["message"]


def test_an_archive_with_only_its_log_is_refused(tmp_path):
    assert "no trace" in run("report", archive(tmp_path, {}), status=3).stderr
