"""The files that perf and the runtime write with everyday options, against perf's own reading of them."""
import json
import re
import shutil
import subprocess
from collections import Counter

import pytest

from support import dotnet, real_perf, runtimes
from support.tool import codes, finding_of, method_of, process_of, report, run, run_json

needs_perf = pytest.mark.skipif(not real_perf.is_allowed(), reason="perf cannot sample here")

THREADS = ["#1 worker", "# hash", "a 1 2.5: b", "[003] 7", "12", "x: y", "abc 12345"]
SOURCE = """
static class Program
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static long Spin(long sum)
    {
        for (long i = 1; i < 10_000_000; i++)
            sum += (sum ^ i) % 7;
        return sum;
    }

    static void Main(string[] names)
    {
        foreach (string name in names.OrderBy(name => name.Length))
        {
            var thread = new Thread(() => Spin(1)) { Name = name };
            thread.Start();
            thread.Join();
        }
        Spin(2);
    }
}
"""


def record(folder, *options, **settings):
    env = dotnet.environment(DOTNET_PerfMapJitDumpPath=folder, **{f"DOTNET_{k}": v for k, v in settings.items()})
    command = [runtimes.host(10), runtimes.compile(10, "App", {"App.cs": SOURCE}), *THREADS]
    return real_perf.record(folder / "perf.data", command, "-k", 1, "-F", 499, *options, env=env)


def spinning(path):
    """How many of perf's addresses lie in the ranges that the runtime's map gives for Spin."""
    (perf_map,) = path.parent.glob("perf-*.map")
    bodies = re.findall(r"^0x(\w+) (\w+) .*Program::Spin", perf_map.read_text(errors="replace"), re.MULTILINE)
    addresses = [int(word, 16) for word in real_perf.script(path, "-G", "-F", "ip").split()]
    count = sum(0 <= address - int(start, 16) < int(size, 16) for address in addresses for start, size in bodies)
    assert count > 20
    return count


@needs_perf
@pytest.mark.parametrize("granularity", range(5))
def test_the_map_of_net10_with_each_stub_granularity_and_after_perf_inject(tmp_path, granularity):
    path = record(tmp_path, PerfMapEnabled=1, PerfMapStubGranularity=granularity)
    injected = tmp_path / "injected.data"
    subprocess.run(["perf", "--buildid-dir", tmp_path / "ids", "inject", "--jit", "-i", path, "-o", injected],
                   check=True, capture_output=True)
    for jitdump in tmp_path.glob("jit-*.dump"):
        jitdump.unlink()
    for data in path, injected:
        result = report(data)
        assert method_of(process_of(result), "Program.Spin")["self"] == spinning(path)
        assert "file_ignored" not in codes(result)


@needs_perf
def test_perf_scripts_fields_and_odd_thread_names(tmp_path):
    path = record(tmp_path, "-g", "--sample-cpu")
    theirs = Counter(map(int, real_perf.script(path, "-G", "-F", "tid").split()))
    for options in "+pid", "+pid,+misc,+tod", "+pid,-time", "-time,+misc", "comm,tid,ip,sym", "tid,period,ip":
        for chains in [], ["-G"]:
            result = report("-", stdin=real_perf.script(path, "--header", *chains, "-F", options).encode())
            threads = [thread for process in result["processes"] for thread in process["threads"]]
            assert +Counter({thread["tid"]: thread["samples"] for thread in threads}) == theirs, options
            assert "+pid" not in options or set(THREADS) <= {thread["name"] for thread in threads}
            assert "damaged" not in codes(result)


@needs_perf
def test_each_event_of_a_group_has_perfs_samples_and_weight(tmp_path):
    path = tmp_path / "perf.data"
    command = [runtimes.host(10), runtimes.compile(10, "App", {"App.cs": SOURCE})]
    subprocess.run(["perf", "record", "-q", "-N", "-g", "-e", "{cpu-clock,page-faults}:S", "-o", path, "--", *command],
                   env=dotnet.environment(), check=True)
    text = real_perf.script(path, "-G", "-F", "period,event")
    for event in "cpu-clock", "page-faults":
        periods = [int(period) for period in re.findall(rf"(\d+) +{event}", text)]
        samples = process_of(report(path, "--counter", event))["samples"]
        assert periods and (samples["total"], samples["weight"]) == (len(periods), sum(periods))


def test_a_nativeaot_programs_nettrace_is_named_as_addr2line_names_it(tmp_path):
    built = dotnet.build(dotnet.ORCHARD, "--use-current-runtime", PublishAot="true", EventSourceSupport="true")
    program, trace = tmp_path / "bin/Orchard", tmp_path / "a.nettrace"
    program.parent.mkdir()
    shutil.copy(built / "Orchard", program)
    subprocess.run([program, "1"], env=dotnet.environment(**dotnet.tracing(trace)), check=True, capture_output=True)
    result = run_json("doctor", trace)
    assert process_of(result)["can_show"]["managed_names"]["answer"] == "no"
    assert "PROGRAM.dbg" in finding_of(result, "nativeaot_unnamed")["remedy"]

    result = report(trace, "--images", built / "Orchard.dbg")
    assert not codes(result) & {"nativeaot_unnamed", "image_unverified", "no_method_events", "no_rundown"}
    events = [json.loads(line) for line in run("events", trace).stdout.splitlines()]
    base = next(int(event["fields"]["ModuleID"], 16) for event in events if event["name"] == "ModuleLoad")
    tops = [int(event["stack"][0], 16) - base for event in events if event["name"] == "ThreadSample"]
    named = subprocess.run(["addr2line", "-f", "-e", built / "Orchard.dbg", *map(hex, tops)], text=True, check=True,
                           capture_output=True).stdout.splitlines()[::2]
    for name in "Orchard.Grove.Pick", "Orchard.Press.Crush":
        symbol = "Orchard_{}__{}".format(*name.rsplit(".", 1)).replace(".", "_")
        assert method_of(process_of(result), name)["self"] == named.count(symbol) > 0

    # As in a build with one more instruction at the start of its managed code.
    content = program.read_bytes()
    first, last = min(tops), max(tops)
    program.write_bytes(content[:first] + b"\x90" + content[first:last] + content[last + 1:])
    result = report(trace, "--images", program, "--images", built / "Orchard.dbg")
    assert not process_of(result)["methods"] and "another build" in finding_of(result, "symbols_mismatch")["message"]
