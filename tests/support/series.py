"""Series of benchmark runs whose times and samples are known."""
import json
import random
import statistics

from support import clr
from support.nettrace import Trace
from support.schemas import validate
from support.tool import run, run_json

USUAL = {"App.Load": 120, "App.Weigh": 100, "App.Ship": 100, "App.Dock": 80}
SLOW = USUAL | {"App.Weigh": 150}
OPERATIONS = 10**8


def add_case(trace, name, ns_per_op, counts, bodies):
    """One iteration, with its samples spread over it."""
    trace.add(clr.benchmark_start(name), clr.iteration_start(OPERATIONS))
    start, ms = trace.now, ns_per_op * OPERATIONS / 1e6
    for method, count in counts.items():
        trace.sample(bodies[method], count=count, every=ms / (sum(counts.values()) + 2))
    return trace.add(clr.iteration_stop(OPERATIONS), at=start + ms).add(clr.benchmark_stop(name))


def write_run(path, ns_per_op=None, counts=USUAL, name="App.Bench.Sum", runtime="10.0.0", job=None, weigh=None,
              inlinees=(), program="App"):
    """`ns_per_op` may map the names of several cases to theirs; None is a plain program. `weigh` has Body's
    arguments for App.Weigh, and `inlinees` what it inlines."""
    bodies = {method: clr.Body(method, 0x10000 * (index + 1), **(weigh or {} if method == "App.Weigh" else {}))
              for index, method in enumerate(counts)}
    command = f"dotnet /app/{program}.dll" + (f" --benchmarkName {name} --job {job} --benchmarkId 0" if job else "")
    trace = Trace().add(clr.process_info(command), clr.runtime_information(runtime), clr.load(clr.APP))
    for body in bodies.values():
        inlined = inlinees if body.name == "App.Weigh" else ()
        trace.add(clr.jitting_started(body), *(clr.inlined(body, clr.Body(each, 0)) for each in inlined))
        trace.add(clr.load(body))
    if ns_per_op is None:
        for method, count in counts.items():
            trace.sample(bodies[method], count=count)
    else:
        for case, time in (ns_per_op if isinstance(ns_per_op, dict) else {name: ns_per_op}).items():
            add_case(trace, case, time, counts, bodies)
    path.parent.mkdir(parents=True, exist_ok=True)
    return trace.write(path)


def write_series(folder, *runs):
    """Each run is a time, or a dict of write_run()'s arguments."""
    return [write_run(folder / f"run{index}.nettrace", **(each if isinstance(each, dict) else {"ns_per_op": each}))
            for index, each in enumerate(runs)]


def store_times(folder, times):
    """Stored reports that differ only in their times: quicker to make than traces."""
    template = run_json("report", "--benchmark", write_run(folder / "template.nettrace", 100, {"App.Load": 3}))
    iteration = template["processes"][0]["benchmark"]["iterations"][0]
    paths = [folder / f"run{index}.json" for index in range(len(times))]
    for path, time in zip(paths, times, strict=True):
        iteration["end_ms"] = iteration["start_ms"] + time * OPERATIONS / 1e6
        path.write_text(json.dumps(template))
    return paths


def store(trace, *options):
    path = trace.with_suffix(".json")
    run("report", trace, "-o", path, *options)
    return path


def noisy(count, mean, variance=None, seed=1):
    """Normal values with exactly this mean and sample variance. By default they vary by 1%."""
    generator = random.Random(f"{seed} {count} {mean}")
    values = [generator.gauss(0, 1) for _ in range(count)]
    middle, scale = statistics.mean(values), (variance or (mean / 100) ** 2) ** 0.5 / statistics.stdev(values)
    return [mean + (value - middle) * scale for value in values]


def trend(*arguments, **options):
    return validate("trend", run_json("trend", *arguments, **options))
