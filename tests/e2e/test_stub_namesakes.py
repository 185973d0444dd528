"""The runtime gives all stubs of one kind one name. They are no versions of a method."""

from support import clr, perf
from support.nettrace import Trace
from support.tool import method_of, process_of, report, run_json

STUB = "stub GenerateResolveStub<X>"


def recording(folder, stubs):
    """Thirty methods skip Tier0, in two seconds."""
    folder.mkdir()
    methods = [clr.load(clr.Body(f"App.Program.M{n}", perf.HEAP + 0x100 * n, "FullOpts")) for n in range(16, 46)]
    trace = Trace().add(clr.runtime_information("10.0.0"), clr.load(clr.APP), *methods)
    trace.sample(at=2000).write(folder / f"{perf.PID}.nettrace")
    data = perf.Data().comm("app").mmap(perf.HEAP, 0x10000, perf.JIT_MEMORY)
    data.mmap(0x10000, 0x1000, f"/tmp/jit-{perf.PID}.dump")
    for n in range(stubs):
        data.sample(perf.HEAP + 0x100 * n, at=10 + 20 * n, count=10)
    data.write(folder / "perf.data")
    bodies = [(1 + n, perf.HEAP + 0x100 * n, 8 + 8 * n, f"stub<{n}> GenerateResolveStub<X>") for n in range(stubs)]
    (folder / f"jit-{perf.PID}.dump").write_bytes(perf.jitdump(*bodies))
    return folder


def test_stubs_of_one_name_do_not_hide_that_tiering_was_off(tmp_path):
    process = process_of(report(recording(tmp_path / "a", 2), "--no-images"))
    assert method_of(process, STUB)["sequence"] == ["Stub", "Stub"]
    assert process["tiering"]["state"] == "disabled"


def test_one_more_stub_is_no_change_of_code(tmp_path):
    result = run_json("diff", recording(tmp_path / "a", 1), recording(tmp_path / "b", 2), "--no-images")
    assert method_of(result, STUB)["changes"] == []
