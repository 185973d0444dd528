"""What lost events take away: pairs of a start and a stop, costs, and the names of code that can be freed."""

import pytest

from support import clr, ctf, etl, perf
from support.clr import APP, Body, load, unload
from support.nettrace import Trace
from support.tool import codes, finding_of, method_of, only, process_of, report, run, run_json

WORK = Body("App.Program.Work", perf.HEAP + 0x1000, "FullOpts")
START, STOP = clr.iteration_start(10), clr.iteration_stop(10)


def written(trace, tmp_path, **options):
    return trace.write(tmp_path / "a.nettrace", **options)


def iterations(*arguments):
    return [
        (each["start_ms"], each["end_ms"])
        for each in process_of(report(*arguments, "--benchmark"))["benchmark"]["iterations"]
    ]


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("loser, jit_ms, batches", [(1, None, [(40, None), (None, 50)]), (2, 10, [(40, 50)])])
def test_a_gap_divides_its_own_threads_pairs_and_any_pause(version, loser, jit_ms, batches, tmp_path):
    trace = (
        Trace(version).add(load(APP), at=1).add(clr.jitting_started(WORK), at=10).drop(2, loser).add(load(WORK), at=20)
    )
    trace.add(clr.tiering_pause(), at=25).drop(2, loser).add(clr.tiering_resume(), at=30)
    trace.add(clr.background_start(), at=40).drop(2, loser).add(clr.background_stop(), at=50).sequence_point()
    trace.add(clr.tiering_pause(), at=60).add(clr.tiering_resume(), at=70)
    path = written(trace, tmp_path)
    assert only(method_of(process_of(report(path)), WORK.name)["versions"])["jit_ms"] == jit_ms
    process = process_of(run_json("rejit", path))
    assert [(each["start_ms"], each["end_ms"]) for each in process["pauses"]] == [(25, None), (None, 30), (60, 70)]
    assert [(each["start_ms"], each["end_ms"]) for each in process["batches"]] == batches


def test_an_iteration_that_spans_a_gap_is_left_out(tmp_path):
    trace = Trace().add(START, at=10).add(STOP, at=20).add(START, at=21).drop(2).add(STOP, at=42)
    path = written(trace.add(START, at=43).add(STOP, at=53), tmp_path)
    assert iterations(path) == [(10, 20), (43, 53)]
    assert "iterations_lost" in codes(report(path, "--benchmark"))


def test_with_no_iteration_left_the_time_is_unknown(tmp_path):
    path = written(
        Trace().add(load(APP), load(WORK)).add(START, at=10).sample(WORK, count=5).drop(2).add(STOP, at=42), tmp_path
    )
    assert process_of(report(path, "--benchmark"))["benchmark"]["ns_per_op"] is None
    for form in "text", "markdown", "html":
        run("report", path, "--benchmark", "--format", form)
    run("verify", path, "--benchmark", status=4)
    assert (
        run_json("diff", "--benchmark", benchmark(tmp_path / "whole.nettrace", 20, False), path)["verdict"]
        == "inconclusive"
    )


@pytest.mark.parametrize("flags", [0, etl.EVENTS_LOST])
def test_etw_loses_where_its_buffers_say_or_anywhere(flags, tmp_path):
    trace = etl.Etl()
    app = trace.process(1, 100, "App.exe")
    buffers = []
    for at in range(10, 110, 20):
        app.tell(at, START)
        app.tell(at + 10, STOP)
        trace.buffer_flags = flags * (at == 50)
        buffers.append(trace.buffer(trace.records.pop(0)))
    trace.events_lost = 2
    (tmp_path / "a.etl").write_bytes(b"".join([trace.header_buffer(6), *buffers]))
    assert iterations(tmp_path / "a.etl") == ([(10, 20), (30, 40), (70, 80), (90, 100)] if flags else [])


@pytest.mark.parametrize("loss, kept", [({}, 3), ({"skip": 1}, 2), ({"discarded": 2}, 1)])
def test_lttng_loses_before_a_packet_or_up_to_its_end(loss, kept, tmp_path):
    marks = [
        ctf.event_source(
            10**6 * ms, 15 + stop, "WorkloadActual" + ("Stop" if stop else "Start"), {"totalOperations": 10}
        )
        for ms, stop in enumerate([0, 1] * 3, 1)
    ]
    assert len(iterations(ctf.Trace().packet(*marks[:3]).packet(*marks[3:], **loss).write(tmp_path))) == kept


@pytest.mark.parametrize("fields, lossy", [(0, [True, True, False]), (perf.CPU, [False, True, False])])
def test_samples_that_perf_lost_do_not_shrink_a_cost(fields, lossy, tmp_path):
    """Work runs all the time, so it costs what an operation takes: 10 ms."""
    trace = Trace().add(load(APP), load(WORK))
    data = perf.Data(perf.Event(fields=perf.Event.fields | fields)).mmap(perf.HEAP, 0x10000, perf.JIT_MEMORY)
    for at in 100, 300, 500:
        trace.add(START, at=at).add(STOP, at=at + 100)
        data.sample(clr.address(WORK), at=at + 0.5, count=40 if at == 300 else 100)
        if at == 300:
            data.now = 399
            data.lost(60)
    result = report(written(trace, tmp_path), "--with", data.write(tmp_path / "perf.data"), "--benchmark")
    process = process_of(result)
    assert [each["samples_lost"] for each in process["benchmark"]["iterations"]] == lossy
    assert process["benchmark"]["ns_per_op"] == method_of(process, WORK.name)["ns_per_op"] == 1e7
    assert "measured_samples_lost" in codes(result)


def benchmark(path, ms, lose):
    trace = Trace().add(load(APP), load(WORK), clr.benchmark_start("Work"))
    for number in range(8):
        trace.add(START, at=trace.now + 1).sample(WORK, count=ms + number % 2).drop(2 * (lose and number == 3)).add(
            STOP
        )
    return trace.add(clr.benchmark_stop("Work")).write(path)


@pytest.mark.parametrize("lossy_side", [0, 1])
def test_a_lost_iteration_hides_no_regression(lossy_side, tmp_path):
    runs = [benchmark(tmp_path / f"{side}.nettrace", ms, side == lossy_side) for side, ms in enumerate([20, 40])]
    assert run_json("diff", *runs)["verdict"] == "regressed"


def dynamic(name, start=0x1000):
    return Body(f"dynamicClass.{name}", start, "FullOpts", flags=clr.DYNAMIC)


def test_without_unloads_a_rundown_names_no_earlier_dynamic_code(tmp_path):
    plugin = clr.Module("/app/Plugin.dll")
    bodies = [dynamic("Last"), Body("Plugin.Run", 0x2000, module=plugin), dynamic("IL_STUB_PInvoke", 0x3000), WORK]
    trace = Trace()
    for body in bodies:
        trace.sample(body, count=5)
    trace.add(clr.assembly(plugin, "Plugin", collectible=True, in_rundown=True), *clr.rundown(APP, plugin, *bodies))
    result = report(written(trace, tmp_path))
    assert [method_of(process_of(result), body.name)["self"] for body in bodies] == [0, 0, 5, 5]
    finding = finding_of(result, "names_withheld")
    assert (
        finding["severity"] == "warning" and finding["message"].startswith("10 samples") and ":5" in finding["remedy"]
    )


def test_a_rundown_vouches_for_dynamic_code_if_unloads_were_recorded_or_another_listed_it(tmp_path):
    body = dynamic("Old")
    for first in load(WORK), clr.listed(body, at_start=True):
        result = report(written(Trace().add(first).sample(body, count=5).add(*clr.rundown(APP, body)), tmp_path))
        assert method_of(process_of(result), body.name)["self"] == 5 and "names_withheld" not in codes(result)


def test_a_body_whose_load_is_lost_gets_no_samples_from_before_the_gap_ended(tmp_path):
    """All of the first body's events are lost too, so nothing shows that the address was shared."""
    last = dynamic("Last")
    trace = (
        Trace()
        .add(load(APP), load(WORK))
        .drop(1)
        .sample(last, count=5, tid=2)
        .drop(2)
        .add(unload(dynamic("Other", 0x2000)))
    )
    result = report(written(trace.sample(last, count=3, tid=2).add(*clr.rundown(APP, WORK, last)), tmp_path))
    assert method_of(process_of(result), last.name)["self"] == 3
    assert finding_of(result, "names_withheld")["message"].startswith("5 samples")


def test_names_that_a_kill_takes_have_a_finding(tmp_path):
    """The runtime's buffers die with it, and perf's do not."""
    first, second = dynamic("First", perf.HEAP), dynamic("Second", perf.HEAP)
    trace = (
        Trace()
        .add(load(APP), load(first), at=1)
        .add(unload(first), at=10)
        .add(load(second), at=11)
        .add(load(WORK), at=20)
    )
    data = perf.Data().mmap(perf.HEAP, 0x10000, perf.JIT_MEMORY).sample(clr.address(second), at=11.5, count=30)
    result = report(written(trace, tmp_path, cut=True), "--with", data.write(tmp_path / "perf.data"))
    assert method_of(process_of(result), second.name)["self"] == 9
    assert finding_of(result, "names_withheld")["message"].startswith("21 samples")
