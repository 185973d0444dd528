"""Commands that read stored reports."""
import json
import random
import zipfile

import measure
from bench_scaling import write_methods
from support import clr, series
from support.nettrace import Trace
from support.tool import run, run_json


def write_report(path, ns_per_op, counts):
    """Of the size that `record` gives for a real benchmark: 2 MB, for the 3,500 methods that the runtime loads."""
    bodies = {name: clr.Body(name, 0x10000 * (index + 1)) for index, name in enumerate(counts)}
    trace = Trace().add(clr.load(clr.APP), *map(clr.load, bodies.values()))
    for index in range(3500):
        name = f"System.Library.Type{index // 9}`1[System.__Canon].{'<Run>' * (index % 4 == 0)}Method{index}"
        trace.add(clr.load(clr.Body(name, 0x7F0000000000 + index * 0x100, "Tier0",
                                    signature="bool  (class System.String,int32,class System.IFormatProvider)")))
    series.add_case(trace, "App.Bench.Sum", ns_per_op, counts, bodies).write(path)
    return run_json("report", "--benchmark", path)


def write_history(folder):
    """Runs draw from 25 reports of each build, as links, to spare the disk."""
    folder.mkdir()
    chooser = random.Random(1)
    for build, (mean, counts) in enumerate([(80, series.USUAL), (90, series.SLOW)]):
        report = write_report(folder / "trace", mean, counts)
        iteration = report["processes"][0]["benchmark"]["iterations"][0]
        for index, time in enumerate(series.noisy(25, mean, (0.04 * mean) ** 2)):
            iteration["end_ms"] = iteration["start_ms"] + time * series.OPERATIONS / 1e6
            (folder / f"{build}-{index}").write_text(json.dumps(report, separators=(",", ":")))
    for number in range(1000):
        (folder / f"run{number:04}.json").symlink_to(f"{int(number % 100 >= 70)}-{chooser.randrange(25)}")


def bench_trend():
    """100 and 1,000 stored reports of one benchmark, with a step up and one down in each hundred"""
    reports = sorted(measure.cached("history", write_history).glob("run*.json"))
    size = reports[0].stat().st_size / 1e6
    small, large = (measure.clrtrace("trend", "--json", *reports[:count], runs=runs,
                                     label=f"{count:,} reports of {size:.1f} MB")
                    for count, runs in ((100, 3), (1000, 1)))
    measure.ratio("CPU for ten times the input", large.cpu / small.cpu, at_most=15)
    measure.ratio("its CPU time over 30 s", large.cpu / 30, at_most=1)
    measure.ratio("its memory over 500 MiB", large.peak * 1e6 / (500 << 20), at_most=1)


def diff_both_ways(trace, what):
    report = measure.cached(f"{trace.stem}.json", lambda path: run("report", trace, "-o", path))
    traces, stored = (measure.clrtrace("diff", "--json", path, path, runs=3, label=f"{what}: {kind}")
                      for kind, path in (("traces", trace), ("reports", report)))
    measure.ratio("the reports' CPU over the traces'", stored.cpu / traces.cpu, at_most=2)
    return stored


def bench_stored_diff():
    """`diff` of stored reports beside that of their traces, for 10,000 methods and 100,000"""
    def cost(count):
        trace = measure.cached(f"methods-{count}.nettrace", lambda path: write_methods(path, count))
        return diff_both_ways(trace, f"{count:,} methods")

    small, large = cost(10_000), cost(100_000)
    measure.ratio("CPU for ten times the input", large.cpu / small.cpu, at_most=15)


def bench_stored_rundown():
    """the same for VoiceMemo, whose report has 98,000 methods"""
    with zipfile.ZipFile(measure.reference_trace("public/eventpipe/VoiceMemo.23092.nettrace.zip")) as archive:
        trace = measure.cached("rundown.nettrace", lambda path: path.write_bytes(archive.read(archive.namelist()[0])))
    diff_both_ways(trace, "VoiceMemo")
