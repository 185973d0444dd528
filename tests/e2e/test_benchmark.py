"""--benchmark: only the measured iterations count, and costs are for one operation."""
import pytest

from support import clr
from support.benchmark_cases import whole_run
from support.clr import APP, Body, load
from support.ctf import write_folder
from support.nettrace import Trace
from support.schemas import validate
from support.tool import codes, finding_of, method_of, process_of, report, run

SLOW = Body("App.Bench.Sum", 0x1000, "Tier0")
FAST = SLOW.then("Tier1", 0x2000)
HELPER = Body("App.Bench.Helper", 0x3000, "FullOpts")
SETUP = Body("App.Bench.Setup", 0x4000, "Tier0")
SLEEP = Body("System.Threading.Thread.Sleep", 0x5000, "FullOpts")


def iterate(trace, start, body, stage="WorkloadActual"):
    """100 ms for a million operations. The sampler achieves 1.25 ms, and an idle thread is sampled too."""
    trace.add(clr.iteration_start(10**6, stage), at=start)
    trace.sample(body, at=start + 0.5, count=60, every=1.25).sample(HELPER, at=start + 75.5, count=20, every=1.25)
    trace.sample(SLEEP, at=start + 0.5, count=80, every=1.25, tid=2)
    return trace.add(clr.iteration_stop(10**6, stage), at=start + 100, tid=3)


def benchmark(first=FAST):
    trace = Trace().add(*map(load, [APP, SLOW, HELPER, SETUP, SLEEP]), clr.benchmark_start("Bench.Sum(N: 1)"))
    iterate(trace.sample(SETUP, at=1, count=50), 100, SLOW, "WorkloadWarmup")
    iterate(trace.add(load(FAST), at=250 if first is FAST else 399.9), 300, first)
    return iterate(trace.sample(SETUP, at=410, count=50), 500, FAST)


def measure(trace, *options):
    return validate("report", report("-", "--benchmark", *options, stdin=trace.bytes()))


def test_costs_are_for_one_operation():
    result = measure(benchmark())
    process = process_of(result)
    assert (process["benchmark"]["name"], process["benchmark"]["ns_per_op"]) == ("Bench.Sum(N: 1)", 100)
    assert [method_of(process, body.name)["ns_per_op"] for body in (FAST, HELPER, SETUP)] == [75, 25, 0]
    assert [(i["start_ms"], i["end_ms"], i["operations"], i["by_tier"]) for i in process["benchmark"]["iterations"]] == [
        (start, start + 100, 10**6, {"Tier1": 60, "FullOpts": 20}) for start in (300, 500)]
    assert "not_final_tier" not in codes(result)


def test_measuring_tier0_is_a_finding():
    result = measure(benchmark(first=SLOW))
    message = finding_of(result, "not_final_tier")["message"]
    assert "37.5%" in message and "App.Bench.Sum at Tier0" in message
    assert [i["compilations"] for i in process_of(result)["benchmark"]["iterations"]] == [1, 0]


def test_the_tier_of_a_gc_poll_is_no_finding():
    poll = Body("System.Threading.Thread.<PollGC>g__PollGCWorker|67_0", 0x6000, "Tier0")
    trace = benchmark().add(load(poll), at=260).sample(poll, FAST, at=310, count=20, tid=4)
    assert "not_final_tier" not in codes(measure(trace))


def test_only_whole_iterations_count():
    trace = benchmark().add(clr.iteration_start(5), at=700).sample(FAST, count=9)
    assert [i["start_ms"] for i in process_of(measure(trace, "--from", 350))["benchmark"]["iterations"]] == [500]


def test_a_late_session_takes_the_name_from_the_command_line():
    trace = iterate(Trace().add(load(APP), load(FAST)), 100, FAST)
    trace.add(clr.process_info('dotnet B.dll --benchmarkName "Bench.Sum(N: 1)" --job Default --benchmarkId 0'))
    assert process_of(measure(trace))["benchmark"]["name"] == "Bench.Sum(N: 1)"


def test_two_benchmarks_of_one_process_are_not_added_up():
    def both():
        return iterate(benchmark().add(clr.benchmark_start("Bench.Other"), at=650), 700, FAST)
    error = run("report", "-", "--benchmark", stdin=both().bytes(), status=2).stderr
    assert "Bench.Sum(N: 1)" in error and "Bench.Other" in error
    assert process_of(measure(both(), "--from", 650))["benchmark"]["name"] == "Bench.Other"


@pytest.mark.parametrize("stage", [None, "WorkloadWarmup"])
def test_without_intervals_the_option_is_an_error(stage):
    trace = Trace().add(load(APP), load(FAST)).sample(FAST)
    done = run("report", "-", "--benchmark", stdin=(iterate(trace, 10, FAST, stage) if stage else trace).bytes(), status=2)
    assert "WorkloadActual" in done.stderr and not done.stdout


def test_text_names_the_benchmark_and_its_costs():
    text = " ".join(run("report", "-", "--benchmark", stdin=benchmark().bytes()).stdout.split())
    assert "Bench.Sum(N: 1): 100 ns an operation, over 2 iterations" in text
    assert "75.0 ns App.Bench.Sum()" in text


def test_a_benchmark_comes_before_the_busier_build_of_it(tmp_path):
    (tmp_path / "clrtrace-record.json").write_text('{"schema": "clrtrace.record/1"}')
    benchmark().write(tmp_path / "100.nettrace")
    build = Trace(pid=7).add(clr.process_info("/usr/bin/dotnet /sdk/MSBuild.dll Bench.dll"), load(SETUP))
    build.sample(SETUP, count=5000).write(tmp_path / "7.nettrace")
    assert [process["pid"] for process in report(tmp_path)["processes"] if process["primary"]] == [100]
    assert ["5,000", "7", "yes", "dotnet", "MSBuild.dll"] in map(str.split, run("report", tmp_path).stdout.splitlines())


def test_the_iterations_that_are_left_out_hide_no_step_to_another_tier():
    trace = Trace().add(*map(load, [APP, SLOW, FAST]))
    for number in range(1, 61):
        trace.add(clr.iteration_start(1)).sample(SLOW if number < 45 else FAST, count=3).add(clr.iteration_stop(1))

    def listed(*options):
        text = run("report", "-", "--benchmark", *options, stdin=trace.bytes()).stdout
        rows = [line.split() for line in text.partition("Measured iterations")[2].splitlines()]
        return {int(row[0]): row[-1] for row in rows if row and row[0].isdigit() and row[-1].startswith("Tier")}
    assert listed() == {**dict.fromkeys([*range(1, 31), 44], "Tier0"), 45: "Tier1", 60: "Tier1"}
    assert list(listed("--top", 60)) == list(range(1, 61))


@pytest.mark.parametrize("arguments, name, parameters, job, label", [
    ("B.Sum --job Default", "B.Sum", None, "Default", "B.Sum"),
    ("B.Sum(N: 1, S: a --job b) --job .NET 8.0", "B.Sum(N: 1, S: a --job b)", "N: 1, S: a --job b", ".NET 8.0",
     "B.Sum(N: 1, S: a --job b), job .NET 8.0"),
    (r'"B.Sum(S: \"(x)\")" --job "WarmupCount=1, Jit=RyuJit"', 'B.Sum(S: "(x)")', 'S: "(x)"', "WarmupCount=1, Jit=RyuJit",
     'B.Sum(S: "(x)"), job WarmupCount=1, Jit=RyuJit'),
    ("B.sum (fast) --job", "B.sum (fast)", None, None, "B.sum (fast)")])
def test_a_case_has_a_name_parameters_and_a_job(arguments, name, parameters, job, label):
    trace = iterate(Trace().add(load(APP), load(FAST)), 100, FAST)
    trace.add(clr.process_info(f"dotnet B.dll --benchmarkName {arguments} --benchmarkId 3"))
    found = process_of(measure(trace, "--case", label))["benchmark"]
    assert [found[key] for key in ("name", "parameters", "job", "case")] == [name, parameters, job, label]


def test_a_case_of_an_in_process_run_is_chosen_by_name():
    both = iterate(benchmark().add(clr.benchmark_start("Bench.Other"), at=650), 700, FAST).bytes()
    for pattern, starts in ("Other$", [700]), ("Sum(N: 1)", [300, 500]):
        found = process_of(report("-", "--case", pattern, stdin=both))["benchmark"]
        assert [iteration["start_ms"] for iteration in found["iterations"]] == starts
    error = run("report", "-", "--case", "Absent", stdin=both, status=2).stderr
    assert "no benchmark case matches; the trace has Bench.Other; Bench.Sum(N: 1)" in error


def test_a_whole_run_opens_with_its_cases(tmp_path):
    write_folder(tmp_path, whole_run("run", ("Mixed", "PgoOn", 100), ("Mixed", "PgoOff", 300), ("Sum(N: 1)", "Default", 10)))
    lines = [" ".join(line.split()) for line in run("report", tmp_path / "run", "--benchmark").stdout.splitlines()]
    assert lines[0] == "Benchmark cases" and sorted(lines[2:5]) == [
        "Mixed PgoOff 420 us 3 1,260 2 71.4% App.Shop.Sort() safepoint_bias",
        "Mixed PgoOn 220 us 3 660 1 45.5% App.Shop.Sort() safepoint_bias",
        "Sum(N: 1) Default 130 us 3 390 3 30.8% App.Shop.Other1() safepoint_bias"]
    one = run("report", tmp_path / "run", "--case", "PgoOn").stdout
    assert "Benchmark cases" not in one and "Mixed, job PgoOn: 220 us an operation" in one
    assert "Mixed, job PgoOn" in run("report", tmp_path / "run").stdout.partition("Other processes")[2]
