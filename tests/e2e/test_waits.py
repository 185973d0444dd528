"""Which of EventPipe's samples wait, and that every view agrees. The counts are those of the built traces."""
import json

import pytest

from support import clr, nettrace
from support.tool import only, report, run, run_json

NOWHERE = 0x7000_0000


def body(name, number):
    return clr.Body(name, 0x10000 * number)


WORK = body("App.Program.Work", 1)


def write(path, *groups, work=40, benchmark=False):
    """A group is a stack of names, top first, with None for an unnamed frame; a count; and if it is external."""
    names = sorted({name for stack, _, _ in groups for name in stack if name})
    bodies = {name: body(name, number) for number, name in enumerate(names, 2)}
    trace = nettrace.Trace()
    trace.add(clr.load(clr.APP), clr.load(WORK), *map(clr.load, bodies.values()))
    if benchmark:
        trace.add(clr.benchmark_start("Case"), clr.iteration_start(1000))
    trace.sample(WORK, count=work)
    for stack, count, external in groups:
        trace.sample(*(bodies.get(name, NOWHERE) for name in stack), WORK, count=count, external=external)
    if benchmark:
        trace.add(clr.iteration_stop(1000), clr.benchmark_stop("Case"))
    trace.write(path)
    return path


IDLE_POOL = ([None, "System.Threading.LowLevelLifoSemaphore.WaitForSignal"], 300, True)
UNNAMED_WORK = ([None, "App.Program.Call"], 10, True)
NET11_WAIT = (["System.Threading.WaitSubsystem+ThreadWaitInfo.Wait", "System.Threading.WaitSubsystem.Wait"], 200, True)


@pytest.mark.parametrize("name, external, waits", [
    ("System.Threading.WaitSubsystem+ThreadWaitInfo.Wait", True, True),
    ("System.Threading.LowLevelThreadBlocker.TimedWait", True, True),
    ("System.Threading.LowLevelLifoSemaphore.Block", True, True),
    ("System.Net.Sockets.SocketPal.SelectViaPoll", True, True),
    ("System.Threading.Monitor.Enter", True, True),
    ("System.Threading.Monitor.Enter", False, False),
    ("System.Threading.Monitor.Enter_Slowpath", True, True),
    ("System.Threading.Monitor.Enter_Slowpath", False, False),
    ("System.Threading.WaitSubsystem.Wait", False, False),
    ("System.Threading.SpinWait.SpinOnceCore", True, False),
])
def test_a_named_top_frame(name, external, waits, tmp_path):
    process = only(report(write(tmp_path / "t.nettrace", ([name], 100, external)))["processes"])
    assert process["samples"]["waiting"] == 100 * waits
    assert [method["name"] for method in process["methods"] if method["waiting"]] == [name] * waits


def test_an_unnamed_top_frame_waits_only_right_under_a_blocking_call(tmp_path):
    deeper = ([None, None, "System.Net.Sockets.SocketAsyncEngine.EventLoop"], 5, False)
    process = only(report(write(tmp_path / "t.nettrace", IDLE_POOL, UNNAMED_WORK, deeper))["processes"])
    samples = process["samples"]
    assert (samples["total"], samples["named"], samples["waiting"]) == (355, 40, 300)
    assert [(row["self"], row["waiting"]) for row in process["unnamed"]] == [(315, 300)]


def test_text_leaves_unnamed_waits_out_of_every_share(tmp_path):
    text = run("report", write(tmp_path / "t.nettrace", IDLE_POOL, UNNAMED_WORK)).stdout
    rows = [" ".join(line.split()) for line in text.splitlines()]
    for start in ("40 80.0% 350 App.Program.Work", "10 20.0% [unnamed]", "10 20.0% unknown",
                  "300 85.7% [unnamed, under a blocking call]"):
        assert any(row.startswith(start) for row in rows), start


def test_a_benchmarks_iterations_count_them_and_its_costs_are_called_biased(tmp_path):
    trace = write(tmp_path / "t.nettrace", IDLE_POOL, UNNAMED_WORK, benchmark=True)
    result = report(trace, "--benchmark")
    assert only(only(result["processes"])["benchmark"]["iterations"])["waiting"] == 300
    assert "safepoint_bias" in [finding["code"] for finding in result["findings"]]
    assert "safepoint_bias" not in [finding["code"] for finding in report(trace)["findings"]]


def working_samples(diff):
    return diff["run"]["base"]["samples"], diff["run"]["compare"]["samples"]


def test_diff_sets_the_same_waits_apart_in_a_trace_and_in_its_report(tmp_path):
    trace = write(tmp_path / "t.nettrace", IDLE_POOL, NET11_WAIT)
    (tmp_path / "t.json").write_text(json.dumps(report(trace)))
    diff = run_json("diff", tmp_path / "t.json", trace)
    assert working_samples(diff) == (40, 40)
    codes = [note["code"] for note in diff["notes"]]
    assert "safepoint_bias" in codes and "unnamed_samples" not in codes


def test_diff_finds_the_waits_that_an_older_report_did_not_mark(tmp_path):
    trace = write(tmp_path / "t.nettrace", NET11_WAIT, (["System.Threading.Monitor.Enter"], 50, True))
    stored = report(trace)
    process = only(stored["processes"])
    process["samples"]["waiting"] = 0
    for method in process["methods"]:
        method["waiting"] = False
    (tmp_path / "old.json").write_text(json.dumps(stored))
    assert working_samples(run_json("diff", tmp_path / "old.json", trace)) == (40, 40)


def test_unnamed_waits_that_an_older_report_could_not_tell_are_no_change(tmp_path):
    traces = [write(tmp_path / f"{work}.nettrace", IDLE_POOL, work=work) for work in (400, 401, 402)]
    reports = [trace.with_suffix(".json") for trace in traces]
    for trace, path in zip(traces, reports, strict=True):
        stored = report(trace)
        process = only(stored["processes"])
        process["samples"]["waiting"] = 0
        del only(process["unnamed"])["waiting"]
        path.write_text(json.dumps(stored))
    for base, compare in (reports, traces), (traces, reports):
        diff = run_json("diff", "--base", *base, "--compare", *compare)
        assert diff["run"]["verdict"] == diff["verdict"] == "inconclusive"
