"""verify under a profiler's ReJIT, and with an OSR body after Tier1. The JIT's own log says what was compiled."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import dotnet, runtimes
from support.tool import method_of, only, process_of, report, run

# Calls a method until the runtime announces its next Tier1 body, so a busy machine changes nothing.
HEAT = """using System.Diagnostics.Tracing;
class Oven : EventListener
{
    static readonly Oven listener = new();
    volatile string wanted;

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Verbose, (EventKeywords)0x10);
    }

    protected override void OnEventWritten(EventWrittenEventArgs e)
    {
        object Field(string name) => e.Payload[e.PayloadNames.IndexOf(name)];
        if (e.EventId == 143 && ((uint)Field("MethodFlags") >> 7 & 7) == 4 && (string)Field("MethodName") == wanted)
            wanted = null;
    }

    public static void Heat(string name, Action call)
    {
        listener.wanted = name;
        for (long end = Environment.TickCount64 + 30000; listener.wanted != null; Thread.Sleep(20))
        {
            if (Environment.TickCount64 > end) throw new TimeoutException(name);
            for (int i = 0; i < 40; i++) call();
        }
    }
}"""

AGENT = """using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
public static class Shop
{
    [DllImport("rejit")] static extern int rejit(IntPtr function);
    static void Ask(string name) => Marshal.ThrowExceptionForHR(rejit(typeof(Shop).GetMethod(name).MethodHandle.Value));

    [MethodImpl(MethodImplOptions.NoInlining)] public static int Before(int n) => n + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] public static int After(int n) => n + 2;
    [MethodImpl(MethodImplOptions.NoInlining)] public static int Never(int n) => n + 3;

    static void Main()
    {
        Ask("Before");
        Oven.Heat("Before", () => Before(1));
        Oven.Heat("After", () => After(1));
        Ask("After");
        Oven.Heat("After", () => After(1));
        Oven.Heat("Never", () => Never(1));
    }
}"""

SLOW_CALL = """using System.Runtime.CompilerServices;
public static class Shop
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Count(int n, Barrier gate)
    {
        gate?.SignalAndWait();
        gate?.SignalAndWait();
        long sum = 0;
        for (int i = 0; i < n; i++) sum += i ^ sum;
        return sum;
    }

    static void Main()
    {
        var gate = new Barrier(2);
        var slow = new Thread(() => Count(1000000, gate));
        slow.Start();
        gate.SignalAndWait();
        Oven.Heat("Count", () => Count(2, null));
        gate.SignalAndWait();
        slow.Join();
    }
}"""

LOGGED_TIERS = {"Tier0": "Tier0", "Instrumented Tier0": "Tier0Instrumented", "Tier1-OSR": "Tier1OSR",
                "Instrumented Tier1": "Tier1Instrumented", "Tier1": "Tier1"}
WITHOUT_ENTRY_POINTS = "Microsoft-Windows-DotNETRuntime:0x18:5:"


def record(major, program, folder, providers=dotnet.FULL_PROVIDERS, rundown=1, **more):
    settings = dotnet.tracing(folder / "a.nettrace", providers, EventPipeRundown=rundown, PerfMapEnabled=3,
                              PerfMapJitDumpPath=folder, JitDisasmSummary=1, JitStdOutFile=folder / "jit.log")
    subprocess.run([runtimes.host(major), program], env=dotnet.environment(**settings, **more), check=True, timeout=300)
    return folder / "a.nettrace"


def logged(folder, name):
    """The tiers at which the JIT says that it compiled the method."""
    pattern = rf"JIT compiled Shop:{name}\(.*\) \[((?:Instrumented )?Tier[01](?:-OSR)?)"
    return [LOGGED_TIERS[tier] for tier in re.findall(pattern, (folder / "jit.log").read_text())]


def sequence(trace, name):
    return method_of(process_of(report(trace, command="rejit")), f"Shop.{name}")["sequence"]


def verdict(trace, name, pattern):
    done = run("verify", trace, "--json", "--method", rf"^Shop\.{name}$", "--sequence", pattern, status=(0, 1, 4))
    return json.loads(done.stdout)["verdict"]


@pytest.fixture(scope="module")
def profiler(tmp_path_factory):
    """The variables that load it."""
    library = tmp_path_factory.mktemp("profiler") / "librejit.so"
    subprocess.run([*os.environ.get("CC", "cc").split(), "-shared", "-fPIC", "-pthread", "-o", library,
                    Path(__file__).parent / "profiler/rejit.c"], check=True)
    return {"CORECLR_ENABLE_PROFILING": 1, "CORECLR_PROFILER": "{3f0c52d6-91b7-4e0a-8d35-6a41c7e2b908}",
            "CORECLR_PROFILER_PATH": library, "LD_LIBRARY_PATH": library.parent}


def shop(major):
    return runtimes.compile(major, "Shop", {"Shop.cs": AGENT, "Oven.cs": HEAT}, ready_to_run=True)


@pytest.mark.parametrize("major", [8, 10, 11])
def test_a_rejit_before_the_first_call_leaves_no_precompiled_step(major, profiler, tmp_path):
    trace = record(major, shop(major), tmp_path, **profiler)
    # The JIT's log has all but the precompiled step, which only a method that was called before any request has.
    assert logged(tmp_path, "Before")[0] == "Tier0" and "Tier0" in logged(tmp_path, "After")[1:]
    assert sequence(trace, "Before") == logged(tmp_path, "Before")
    for name in "After", "Never":
        assert sequence(trace, name) == ["ReadyToRun", *logged(tmp_path, name)]
    assert verdict(trace, "Before", "ReadyToRun .* Tier1") == "refuted"
    assert verdict(trace, "Before", "Tier0 .* Tier1") == "proved"
    assert verdict(trace, "Never", "ReadyToRun .* Tier1") == "proved"


def test_without_entry_points_the_unused_number_stays_in_doubt(profiler, tmp_path):
    trace = record(10, shop(10), tmp_path, WITHOUT_ENTRY_POINTS, rundown=0, **profiler)
    assert sequence(trace, "Before") == ["Unseen", *logged(tmp_path, "Before")]
    for pattern in "ReadyToRun .* Tier1", "Tier0 .* Tier1":
        assert verdict(trace, "Before", pattern) == "inconclusive"
    assert verdict(trace, "Never", "ReadyToRun .* Tier1") == "proved"


def test_a_call_that_began_in_tier0_gets_an_osr_body_after_tier1(tmp_path):
    program = runtimes.compile(10, "Shop", {"Shop.cs": SLOW_CALL, "Oven.cs": HEAT})
    trace = record(10, program, tmp_path)
    # The first body of a method with a loop is instrumented, and the runtime's events call it Tier0.
    compiled = ["Tier0", *logged(tmp_path, "Count")[1:]]
    assert compiled[-2:] == ["Tier1", "Tier1OSR"]
    for source in trace, only(tmp_path.glob("perf-*.map")):
        assert sequence(source, "Count") == compiled
        assert verdict(source, "Count", "Tier0 .* Tier1") == verdict(source, "Count", " ".join(compiled)) == "proved"
        assert verdict(source, "Count", "Tier0 .* Tier1OSR Tier1") == "refuted"
    data, cut = trace.read_bytes(), tmp_path / "cut.nettrace"
    for tenths in range(1, 10):
        cut.write_bytes(data[:len(data) * tenths // 10])
        assert verdict(cut, "Count", "Tier0 .* Tier1") != "refuted" != verdict(cut, "Count", " ".join(compiled))
