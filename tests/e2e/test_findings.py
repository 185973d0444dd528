"""Each finding comes when its cause is there, and only then, with a remedy."""
import gzip
import re
from pathlib import Path

import pytest

from support import clr
from support.clr import APP, Body, Module, load
from support.nettrace import Trace
from support.schemas import validate
from support.tool import ROOT, TOOL, codes, finding_of, report, run, run_json

CORELIB = Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
WORK = Body("App.Program.Work", 0x1000, "Tier0")
SPIN = Body("System.Threading.SpinWait.SpinOnce", 0x2000, "ReadyToRun", module=CORELIB)
POLL = Body("System.Threading.Thread.<PollGC>g__PollGCWorker|67_0", 0x3000, "Tier0", module=CORELIB)


def recording(without=None, also=lambda trace: trace):
    """A trace that lacks nothing, but for one part."""
    parts = {
        "start": [clr.runtime_information("9.0.4"), load(CORELIB), load(APP)],
        "settings": [clr.tiering_settings()],
        "loads": [load(WORK), load(POLL)],
        "entry points": [clr.entry_point(SPIN)],
    }
    trace = Trace().add(*(event for name, events in parts.items() if name != without for event in events))
    also(trace.sample(WORK, count=0 if without == "samples" else 100))
    if without != "rundown":
        trace.add(*clr.rundown(CORELIB, APP, WORK, POLL, SPIN))
    return trace.bytes(cut=without == "end")


def test_a_whole_trace_has_no_finding():
    assert run_json("doctor", "-", "--strict", stdin=recording())["findings"] == []
    assert "nothing is missing" in run("doctor", "-", stdin=recording()).stdout


@pytest.mark.parametrize("code, content, remedy, strict", [
    ("no_rundown", recording("rundown"), "--images", 0),
    ("no_samples", recording("samples"), "Microsoft-DotNETCore-SampleProfiler", 0),
    ("no_method_events", recording("loads"), "0x3000000018:5", 0),
    ("no_tiering_settings", recording("settings"), "0x1000000000", 0),
    ("r2r_loads_not_traced", recording("entry points"), "0x2000000000", 0),
    ("started_late", recording("start"), "DOTNET_EnableEventPipe=1", 0),
    ("stacks_cut", recording(also=lambda trace: trace.sample(*[WORK] * 100)), "perf", 0),
    ("safepoint_bias", recording(also=lambda trace: trace.sample(POLL, WORK, count=30)), "clrtrace record", 0),
    ("events_lost", recording(also=lambda trace: trace.drop(7)), "--buffersize", 4),
    ("truncated", recording("end"), "DOTNET_EventPipeOutputStreaming", 4),
    ("truncated", gzip.compress(recording())[:-4], "copy it again", 4),
    ("damaged", recording(also=lambda trace: trace.sample(WORK, stack_id=999)), "checksums", 4),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_lack_is_one_finding_in_every_report(code, content, remedy, strict):
    doctor = validate("report", run_json("doctor", "-", "--no-images", "--strict", stdin=content, status=strict))
    assert codes(doctor) == {code}
    assert remedy in finding_of(doctor, code)["remedy"]
    for command in ("report", "rejit"):
        assert report("-", "--no-images", command=command, stdin=content)["findings"] == doctor["findings"]
        assert code in run(command, "-", stdin=content).stdout
    assert remedy in " ".join(run("doctor", "-", stdin=content).stdout.split())


def test_a_missing_rundown_is_a_warning_only_if_it_costs_names():
    def severity(content):
        return finding_of(report("-", "--no-images", stdin=content), "no_rundown")["severity"]
    assert severity(recording("rundown")) == "info"
    assert severity(recording("rundown", lambda trace: trace.sample(0x9000, count=10))) == "warning"


def test_missing_loads_are_a_warning_only_if_samples_fell_in_freed_code():
    def finding(content):
        return finding_of(report("-", "--no-images", stdin=content), "no_method_events")
    assert finding(recording("loads"))["severity"] == "info"
    costly = finding(recording("loads", lambda trace: trace.sample(0x9000, WORK, count=10)))
    assert costly["severity"] == "warning" and "10 samples" in costly["message"]
    assert "COMPlus_" in costly["remedy"]


def test_doctor_says_which_questions_a_trace_answers():
    def answers(without):
        (process,) = run_json("doctor", "-", stdin=recording(without))["processes"]
        return [process["can_show"][key]["answer"] for key in ("sequences", "compile_times", "hot_methods")]
    assert answers(None) == ["yes", "yes", "partly"]
    assert answers("loads") == ["yes", "no", "partly"]
    assert answers("samples") == ["yes", "yes", "no"]


def test_the_manual_is_the_one_that_the_table_gives():
    assert (ROOT / "docs/findings.md").read_text() == Path(TOOL).with_name("clrtrace.findings").read_text(), "run `make docs`"


def test_every_finding_of_the_table_is_raised_somewhere():
    source = "".join(path.read_text() for folder in ("src", "parsers") for path in (ROOT / folder).rglob("*.c"))
    kinds = set(re.findall(r"^KIND\((\w+),", (ROOT / "src/findings/table.h").read_text(), re.M))
    assert len(kinds) > 50 and kinds == set(re.findall(r"\bFINDING\(\s*(\w+)", source))
