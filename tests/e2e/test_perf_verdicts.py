"""What verify concludes from perf's samples with a perf map or a jitdump, and no event of the runtime."""

import pytest

from support.perf import HEAP, JIT_MEMORY, Data, jitdump, perf_map, symbol
from support.tool import codes, finding_of, only, process_of, report, run_json

STATUS = {"proved": 0, "refuted": 1, "inconclusive": 4}
IMAGE = 0x7F1000000000
INSTRUMENTED = (HEAP + 0x100, 8, symbol("Work", "InstrumentedTierOptimized"))
OPTIMIZED = (HEAP + 0x200, 8, symbol("Work"))


def check(path, method, sequence, verdict):
    result = run_json("verify", path, "--method", method, "--sequence", sequence, status=STATUS[verdict])
    assert only(result["checks"])["matches"]


@pytest.mark.parametrize("sequence, verdict", [("ReadyToRun .* Tier1", "proved"), ("Tier0 .* Tier1", "refuted")])
def test_instrumented_optimized_code_followed_precompiled_code(tmp_path, sequence, verdict):
    (tmp_path / "perf-100.map").write_bytes(perf_map(INSTRUMENTED, OPTIMIZED))
    check(tmp_path / "perf-100.map", "Work$", sequence, verdict)


@pytest.mark.parametrize("size, verdict", [(4095, "refuted"), (4096, "inconclusive"), (8192, "inconclusive")])
def test_a_map_that_ends_with_a_block_may_be_a_killed_processs(tmp_path, size, verdict):
    def with_filler(letters):
        return perf_map((HEAP, 8, symbol("F" * letters)), INSTRUMENTED)

    content = with_filler(size - len(with_filler(0)))
    assert len(content) == size and content.endswith(b"\n")
    (tmp_path / "perf-100.map").write_bytes(content)
    check(tmp_path / "perf-100.map", "Work$", "ReadyToRun .* Tier1", verdict)


def test_the_remedy_for_a_cut_map_lies_with_the_program(tmp_path):
    (tmp_path / "perf-100.map").write_bytes(perf_map(INSTRUMENTED, OPTIMIZED)[:-9])
    assert "let the program exit" in finding_of(report(tmp_path / "perf-100.map"), "truncated")["remedy"]


def test_a_recording_that_is_cut_before_its_samples_is_not_called_too_short(tmp_path):
    path = Data().comm("app").sample(HEAP).write(tmp_path / "perf.data")
    path.write_bytes(path.read_bytes()[: path.read_bytes().index(HEAP.to_bytes(8, "little"))])
    assert "after the cut" in finding_of(report(path), "no_samples")["remedy"]


GUID = "{00000000-0000-0000-0000-000000000001}"
LOAD = f"ImageLoad;/none/App.dll;{GUID};{IMAGE:#x};\n"


def with_perfinfo(folder, text, files=None):
    (folder / "perfinfo-100.map").write_text(text)
    (folder / f"App.ni.{GUID}.map").write_bytes(perf_map((0x31000, 0x20, symbol("Cold", None))))
    for name, content in (files or {}).items():
        (folder / name).write_bytes(content)
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY).mmap(IMAGE + 0x30000, 0x2000, "/none/App.dll", 0x10000)
    data.sample(IMAGE + 0x31008).write(folder / "perf.data")
    return folder


OTHER_COLD = (HEAP + 0x300, 8, "void [App] App.Spelled.Otherwise::Cold()[OptimizedTier1]")


@pytest.mark.parametrize(
    "files, whole",
    [
        ({"perf-100.map": perf_map(INSTRUMENTED, OPTIMIZED)}, True),
        ({"jit-100.dump": jitdump((3, *INSTRUMENTED), (4, *OPTIMIZED))}, True),
        ({"perf-100.map": perf_map(INSTRUMENTED, OPTIMIZED)[:-9]}, False),
        ({"perf-100.map": perf_map(INSTRUMENTED, OTHER_COLD)}, False),
        ({}, False),
    ],
    ids=["map", "jitdump", "cut map", "a promotion that may be its own", "no list"],
)
def test_a_whole_list_of_jitted_code_shows_that_a_method_stayed_precompiled(tmp_path, files, whole):
    with_perfinfo(tmp_path, LOAD, files)
    check(tmp_path, r"Program\.Cold$", "ReadyToRun", "proved" if whole else "inconclusive")
    check(tmp_path, r"Program\.Cold$", "ReadyToRun .* Tier1", "refuted" if whole else "inconclusive")


@pytest.mark.parametrize(
    "rest, code",
    [("ImageLoad;/none/B.dll\n", "damaged"), ("junk\n", "damaged"), (LOAD[:-6], "truncated"), ("\n \n", None)],
)
def test_a_bad_line_of_a_perfinfo_map_is_reported_and_costs_only_itself(tmp_path, rest, code):
    result = report(with_perfinfo(tmp_path, LOAD + rest))
    assert process_of(result)["samples"]["by_tier"]["ReadyToRun"] == 1
    assert set(codes(result)) & {"damaged", "truncated"} == {code} - {None}
    if code:
        assert f"perfinfo-100.map: at offset {len(LOAD)}" in finding_of(result, code)["message"]


def test_threads_of_a_text_without_pids_have_their_names(tmp_path):
    threads = {7: "app", 8: ".NET TP Worker"}
    text = "".join(
        f"{name} {tid:7} {tid:5}.000000:       1000 cpu-clock: \n\t    1234 work+0x4 (/none/libx.so)\n\n"
        for tid, name in threads.items()
    )
    (tmp_path / "perf.txt").write_text(text)
    process = process_of(report(tmp_path / "perf.txt"))
    assert process["pid"] is None
    assert {thread["tid"]: thread["name"] for thread in process["threads"]} == threads
    assert process_of(report(tmp_path / "perf.txt", "--thread", "app"))["samples"]["total"] == 1
