"""The runtime's stubs: told from unknown code only where every JIT load is known, and named by a jitdump."""

import pytest

from support import clr
from support.clr import APP, Body, Module, load
from support.nettrace import Trace
from support.perf import HEAP, JIT_MEMORY, Data, jitdump
from support.tool import process_of, report, run

CORELIB = Module("/dotnet/System.Private.CoreLib.dll")
WORK = Body("App.Program.Work", HEAP, "FullOpts")
STUB, FAR = HEAP + 0x10000, HEAP + 0x40000000


def recording(folder, *events, from_start=True, dropped=0, cut=False, address=STUB):
    """Ten samples in Work, and five at `address`."""
    trace = Trace().add(load(APP), at=0)
    trace.add(*((clr.runtime_information(), load(CORELIB)) if from_start else (clr.listed(CORELIB),)))
    trace.add(load(WORK), at=1).add(*events, at=35)
    if dropped:
        trace.drop(dropped)
    trace.add(clr.tiering_pause(), at=40).write(folder / "100.nettrace", cut)
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY).mmap(address, 0x1000, JIT_MEMORY)
    data.sample(HEAP + 8, count=10, at=10).sample(address + 8, HEAP + 8, count=5, at=20).write(folder / "perf.data")
    return folder


def unnamed(folder):
    return [(row["reason"], row["area"], row["self"]) for row in process_of(report(folder))["unnamed"]]


def test_with_every_load_what_no_body_covers_is_a_stub_and_no_managed_code(tmp_path):
    assert unnamed(recording(tmp_path)) == [("runtime_stub", "runtime", 5)]
    run("verify", tmp_path, "--final-tier")


@pytest.mark.parametrize("how", [{"from_start": False}, {"dropped": 1}, {"cut": True}, {"address": FAR}])
def test_what_may_be_a_method_or_is_not_the_runtimes_stays_unknown(tmp_path, how):
    assert unnamed(recording(tmp_path, **how)) == [("unknown_code", "unknown", 5)]


@pytest.mark.parametrize(
    ("attached", "rundown", "reason"),
    [(True, True, "runtime_stub"), (True, False, "unknown_code"), (False, True, "unknown_code")],
)
def test_a_late_session_knows_stubs_only_from_record_with_its_rundown(tmp_path, attached, rundown, reason):
    recording(tmp_path, *clr.rundown(WORK, APP) * rundown, from_start=False)
    if attached:
        (tmp_path / "clrtrace-record.json").write_text('{"schema": "clrtrace.record/1"}')
    assert [row[0] for row in unnamed(tmp_path)] == [reason]


def test_an_address_that_a_body_has_at_another_time_stays_unknown(tmp_path):
    late = Body("App.Program.Late", STUB, "FullOpts")
    assert unnamed(recording(tmp_path, load(late))) == [("unknown_code", "unknown", 5)]


def test_memory_that_holds_an_image_is_no_heap_of_stubs(tmp_path):
    unpacked = Body("App.Program.Unpacked", STUB + 0x800, "ReadyToRun")
    assert unnamed(recording(tmp_path, clr.entry_point(unpacked))) == [("unknown_code", "unknown", 5)]


def test_blocks_of_one_kind_are_one_row(tmp_path):
    kinds = [
        "ReportStubBlock<VSD_DispatchStub>",
        "ReportStubBlock<MethodCallThunk>",
        "ReportStubBlock<VSD_DispatchStub>",
    ]
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY)
    for index in range(3):
        data.sample(HEAP + 0x100 * index, count=1 << index, at=10 + 10 * index)
    data.write(tmp_path / "perf.data")
    (tmp_path / "jit-100.dump").write_bytes(
        jitdump(*((1, HEAP + 0x100 * index, 0x100, f"stub<{index}> {kind}") for index, kind in enumerate(kinds)))
    )
    methods = process_of(report(tmp_path))["methods"]
    assert [(method["name"], method["self"]) for method in methods] == [
        (f"stub {kinds[0]}", 5),
        (f"stub {kinds[1]}", 2),
    ]
