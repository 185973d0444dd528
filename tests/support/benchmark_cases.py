"""Traces of BenchmarkDotNet's processes, and recordings of whole runs."""

from support import clr
from support.nettrace import Trace


def benchmark(name, sort=100, size=0x100, pid=100, job=None):
    """Three iterations of 1,000 operations. In each, Sort takes `sort` ms and three other methods 40 ms each."""
    others = [clr.Body(f"App.Shop.Other{n}", 0x2000 * n) for n in (1, 2, 3)]
    body = clr.Body("App.Shop.Sort", 0x1000, size=size)
    trace = Trace(pid=pid).add(clr.runtime_information(), clr.load(clr.APP), *map(clr.load, [body, *others]))
    if job:
        trace.add(clr.process_info(f"dotnet Job.dll --benchmarkName {name} --job {job} --benchmarkId {pid}"))
    trace.add(clr.benchmark_start(name)).sample(others[0], count=30)
    for _ in range(3):
        trace.add(clr.iteration_start(1000)).sample(body, count=sort)
        for other in others:
            trace.sample(other, count=40)
        trace.add(clr.iteration_stop(1000))
    return trace.add(clr.benchmark_stop(name)).bytes()


def ns_per_op(sort):
    return (sort + 120) * 1000


def whole_run(folder, *cases):
    """The files of a recording with a process for each (name, job, sort)."""
    files = {
        f"{folder}/{pid}.nettrace": benchmark(name, sort, pid=pid, job=job)
        for pid, (name, job, sort) in enumerate(cases, 1)
    }
    return files | {f"{folder}/clrtrace-record.json": b'{"schema": "clrtrace.record/1"}'}
