"""diff at two sizes. Ten times the iterations, or the methods, should take at most ten times the time."""

import measure
from support import clr
from support.nettrace import Trace


def write_benchmark(path, methods, iterations):
    """Each iteration samples four methods, and each method is sampled."""
    bodies = [clr.Body(f"App.T{index // 20}.M{index}", 0x7F0000000000 + index * 0x100) for index in range(methods)]
    trace = Trace().add(clr.load(clr.APP), *map(clr.load, bodies), clr.benchmark_start("App.Bench"))
    for number in range(iterations):
        trace.add(clr.iteration_start(100))
        for offset in range(4):
            trace.sample(bodies[(4 * number + offset) % methods])
        trace.add(clr.iteration_stop(100))
    trace.write(path)


def cost(methods, iterations):
    trace = measure.cached(
        f"diff-{methods}-{iterations}.nettrace", lambda path: write_benchmark(path, methods, iterations)
    )
    return measure.clrtrace("diff", "--json", trace, trace, label=f"{methods:,} methods, {iterations:,} iterations")


def bench_diff_iterations():
    """2,000 and 20,000 iterations"""
    small, large = cost(200, 2000), cost(200, 20_000)
    measure.ratio("CPU for ten times the input", large.cpu / small.cpu, at_most=15)


def bench_diff_methods():
    """8,192 methods by 8,191 iterations, and a tenth of each"""
    small, large = cost(819, 819), cost(8192, 8191)
    measure.ratio("CPU for ten times the input", large.cpu / small.cpu, at_most=15)
    measure.ratio("memory, of 1 GiB", large.peak / 1074, at_most=1)
