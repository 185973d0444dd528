"""The fields and frames that `events` lists are those that TraceEvent finds."""
import json
import subprocess
from pathlib import Path

import pytest

from support import clr, dotnet, runtimes
from support.tool import run

HERE = Path(__file__).parent
# GC and its handles, the binder, modules, the JIT, interop, contention, exceptions, types and their names, waits,
# and the events of start-up.
KEYWORDS = 0x4E00108E01F
PLANTED = {"GCStart", "GCEnd", "GCHeapStats", "GCAllocationTick", "GCTriggered", "GCGlobalHeapHistory",
           "ContentionStart", "ContentionStop", "ExceptionThrown", "ExceptionCatchStart", "ExceptionFinallyStart",
           "ExceptionFilterStart", "MethodDetails", "TypeLoadStop", "AssemblyLoadStop", "FinalizeObject"}
# TraceEvent turns the first two into numbers of its own, and gives the loader module under the last one's name.
NOT_COMPARABLE = {"CompactMechanisms", "ExpandMechanisms", "LoaderModuleID", "TypeParameters"}


@pytest.fixture(scope="module", params=[8, 10, 11])
def pairs(request, tmp_path_factory):
    """Each event that 1.0.0 did not decode, as we list it and as TraceEvent does."""
    trace = tmp_path_factory.mktemp("busy") / "busy.nettrace"
    program = runtimes.compile(request.param, "Busy", {"Busy.cs": (HERE / "busy/Busy.cs").read_text()})
    subprocess.run([runtimes.host(request.param), program], check=True,
                   env=dotnet.environment(**dotnet.tracing(trace, f"{clr.RUNTIME}:{KEYWORDS:#x}:5:")))
    theirs = {}
    for event in json.loads(dotnet.run(dotnet.build(HERE / "traceevent") / "Peek.dll", trace))["events"]:
        theirs.setdefault((f"{clr.RUNTIME}/{event['id']}", event["tid"]), []).append(event)
    ours = {}
    for line in map(json.loads, run("events", trace).stdout.splitlines()):
        if "payload" in line and line["name"]:
            ours.setdefault((line["event"], line["tid"]), []).append(line)
    return [pair for key in ours.keys() & theirs.keys() for pair in zip(ours[key], theirs[key], strict=True)]


def same(ours, theirs):
    """TraceEvent reads some unsigned fields as signed."""
    if isinstance(ours, str) and isinstance(theirs, int):
        ours = int(ours, 16)
    return ours == theirs or (isinstance(theirs, int) and theirs < 0 and ours - theirs in (2**32, 2**64))


def test_fields(pairs):
    compared = [(ours["name"], name, ours["fields"][name], value) for ours, theirs in pairs
                for name, value in theirs["fields"].items()
                if value is not None and name in ours["fields"].keys() - NOT_COMPARABLE]
    assert {(event, name): rest for event, name, *rest in compared if not same(*rest)} == {}
    assert PLANTED - {event for event, *_ in compared} == set()


def test_frames(pairs):
    tops = set()
    for ours, theirs in pairs:
        own = [name for name in ours.get("stack_names", []) if name and name.startswith("Busy.")]
        assert own == [frame["method"].split("(")[0] for frame in theirs["frames"]
                       if frame["method"].startswith("Busy.")]
        tops |= {(ours["name"], name) for name in own[:1]}
    assert {("ExceptionThrown", "Busy.Fail"), ("GCAllocationTick", "Busy.Allocate"),
            ("ContentionStart", "Busy.Contend")} <= tops
