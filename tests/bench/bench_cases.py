"""Recordings of whole runs of benchmarks, at two sizes. Comparing two should cost a few reports of one."""

import tempfile

import measure
from support import clr
from support.nettrace import Trace

METHODS = [clr.Body(f"App.Type{index // 20}.Method{index}", 0x7F0000000000 + index * 0x100) for index in range(1500)]


def write_run(folder, count):
    folder.mkdir()
    (folder / "clrtrace-record.json").write_text('{"schema": "clrtrace.record/1"}')
    for pid in range(1, count + 1):
        trace = Trace(pid=pid).add(clr.runtime_information(), clr.load(clr.APP), *map(clr.load, METHODS))
        trace.add(clr.benchmark_start(f"Suite.Case{pid}"))
        for _ in range(5):
            trace.add(clr.iteration_start(1000))
            for body in METHODS[pid : pid + 10]:
                trace.sample(body, METHODS[0], count=10)
            trace.add(clr.iteration_stop(1000))
        trace.add(*clr.rundown(clr.APP, *METHODS)).write(folder / f"{pid}.nettrace")


def costs(count):
    run = measure.cached(f"cases-{count}", lambda folder: write_run(folder, count))
    with tempfile.TemporaryDirectory(dir=measure.CACHE) as out:
        return (
            measure.clrtrace("report", run, "--benchmark", "--json", label=f"report --json, {count} cases"),
            measure.clrtrace(
                "batch", "--base", run, "--compare", run, "-o", out, "--force", label=f"batch, {count} pairs"
            ),
            measure.clrtrace("diff", run, run, label=f"diff, {count} cases"),
        )


def bench_cases():
    """8 and 80 benchmark cases, each a process with 1,500 methods"""
    (_, small_batch, small_diff), (report, batch, diff) = costs(8), costs(80)
    measure.ratio("batch's CPU over one report's", batch.cpu / report.cpu, at_most=10)
    measure.ratio("batch's CPU for ten times the cases", batch.cpu / small_batch.cpu, at_most=13)
    measure.ratio("diff's CPU for ten times the cases", diff.cpu / small_diff.cpu, at_most=13)
