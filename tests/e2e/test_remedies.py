"""A remedy fits the recorder, asks for nothing that was on, and offers --images only for precompiled code."""

import json
import re

import pytest

from support import clr, perf
from support.clr import APP, Body, Module, load
from support.etl import Etl
from support.images import Image, bundle
from support.nettrace import Trace
from support.tool import codes, finding_of, method_of, process_of, report, run
from support.universal import Machine

CORELIB = Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
WORK = Body("App.Program.Work", 0x1000, "Tier0")
SPIN = Body("System.Threading.SpinWait.SpinOnce", 0x2000, "ReadyToRun", module=CORELIB)


def started(version="9.0.4"):
    path = f"/dotnet/shared/Microsoft.NETCore.App/{version}/libcoreclr.so"
    return [clr.runtime_information(version, path), load(CORELIB), load(APP)]


def remedies(result):
    return {finding["code"]: finding["remedy"] for finding in result["findings"]}


def of_trace(trace, *options, cut=False):
    return remedies(report("-", *options, stdin=trace.bytes(cut=cut)))


def archive(folder, trace, data=None, cut=False):
    (folder / "clrtrace-record.json").write_text(json.dumps({"schema": "clrtrace.record/1"}))
    trace.write(folder / "100.nettrace", cut=cut)
    if data:
        data.write(folder / "perf.data")
    return remedies(report(folder, "--no-images"))


# ---- Each recorder ----


def test_collect_linux_gets_none_of_the_options_of_collect():
    trace = (
        Machine()
        .process(100, "app")
        .add(clr.runtime_information("10.0.1", in_rundown=True))
        .drop(3)
        .add(clr.process_info("app"))
    )
    found = of_trace(trace, cut=True)
    assert {"no_samples", "no_rundown", "no_method_events", "events_lost", "truncated"} <= set(found)
    assert not re.search(r"--rundown|--buffersize|collect |EventPipe|SampleProfiler", " ".join(found.values()))
    for code in ("no_samples", "no_method_events"):
        assert (
            "collect-linux --profile cpu-sampling --providers Microsoft-Windows-DotNETRuntime:0x3000000018:5`"
            in found[code]
        )


def test_version_6_from_the_runtime_itself_is_not_collect_linux():
    assert "dotnet-trace collect " in of_trace(Trace(version=6).add(*started()))["no_samples"]


def test_perfview_gives_a_rundown_only_of_a_running_program():
    trace = Etl()
    trace.process(1, 100, "app.exe").tell(2, *started(), load(WORK))
    remedy = remedies(report("-", stdin=trace.bytes()))["no_rundown"]
    assert "`PerfView /ForceNgenRundown collect`" in remedy and "/NoRundown" not in remedy


@pytest.mark.parametrize(
    "events", [started(), [clr.listed(CORELIB), clr.listed(WORK)], []], ids=["started", "attached", "empty"]
)
def test_an_archive_gets_only_the_options_of_record(tmp_path, events):
    found = archive(
        tmp_path, Trace().add(*events, clr.process_info("app")).drop(2).add(clr.process_info("app")), cut=True
    )
    text = " ".join(found.values())
    assert {"no_samples", "no_method_events", "events_lost", "truncated"} <= set(found)
    assert not re.search(r"dotnet-trace|PerfView|perf record|0x\d|Streaming|EventPipeRundown", text)
    assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text)) - {"--images"} <= set(
        re.findall(r"-[\w-]+", run("record", "--help").stdout)
    )


def test_advice_on_samples_follows_the_sampler(tmp_path):
    trace = Trace().add(*started(), load(WORK)).add(clr.process_info("app"), at=50)
    data = perf.Data().comm("app").sample(*[WORK.start + 1] * 127, at=10, count=5).lost(3)
    beside = remedies(report(trace.write(tmp_path / "a"), "--with", data.write(tmp_path / "b")))
    assert "perf record -m" in beside["events_lost"] and "EventPipe" not in beside["stacks_cut"] + beside["events_lost"]
    (tmp_path / "archive").mkdir()
    packed = archive(tmp_path / "archive", trace, data)
    assert "--frequency" in packed["events_lost"] and "perf record" not in packed["stacks_cut"]


def test_a_process_that_wrote_no_trace_is_not_told_that_its_events_were_on(tmp_path):
    (tmp_path / "clrtrace-record.json").write_text(json.dumps({"schema": "clrtrace.record/1"}))
    data = perf.Data().comm("app").mmap(0x400000, 0x1000, "/dotnet/libcoreclr.so")
    data.mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY).sample(perf.HEAP + 1, count=9).write(tmp_path / "perf.data")
    found = remedies(report(tmp_path, "--no-images"))
    for code in ("no_rundown", "no_method_events", "no_tiering_settings"):
        assert "wrote no trace" in found[code]


def test_a_killed_program_is_not_offered_a_rundown(tmp_path):
    trace = Trace().add(*started(), load(WORK)).sample(0x9000, count=10)
    assert "--rundown" in archive(tmp_path, trace)["no_rundown"]
    assert "--rundown" not in archive(tmp_path, trace, cut=True)["no_rundown"]


# ---- What was already on ----


def test_a_keyword_that_was_on_is_not_asked_for():
    assert "0x1000000000" in of_trace(Trace().add(*started(), load(WORK)))["no_tiering_settings"]
    assert "0x" not in of_trace(Trace().add(*started(), load(WORK), clr.tiering_pause()))["no_tiering_settings"]


def test_streaming_is_not_asked_for_if_the_events_came_before_the_exit():
    assert "Streaming" in of_trace(Trace(), cut=True)["truncated"]
    assert "Streaming" not in of_trace(Trace().add(*started()).sample(WORK), cut=True)["truncated"]


def test_the_rundown_is_asked_for_only_if_it_was_off():
    trace = Trace().add(*started(), load(WORK))
    assert "DOTNET_EventPipeRundown=1" in of_trace(trace)["no_rundown"]
    assert "undown" not in of_trace(trace, cut=True)["no_rundown"]


def test_benchmark_events_that_were_recorded_are_not_asked_for():
    trace = Trace().add(clr.iteration_start(1), at=10).add(clr.iteration_stop(1), at=20)
    assert "Record with" not in run("report", "-", "--benchmark", "--from", 15, stdin=trace.bytes(), status=2).stderr
    assert "Record with" in run("report", "-", "--benchmark", stdin=Trace().add(*started()).bytes(), status=2).stderr


@pytest.mark.parametrize(
    "version, tier, shown",
    [
        ("10.0.1", "Tier0", False),
        ("11.0.0", "Tier0", False),
        ("3.1.32", "Tier0", False),
        ("4.0.0", "Tier0", False),
        ("9.0.4", "Tier0", True),
        ("10.0.1", "FullOpts", True),
    ],
)
def test_settings_that_never_come_are_only_in_json_if_the_tiers_tell(tmp_path, version, tier, shown):
    body = Body("App.Program.Work", 0x1000, tier)
    trace = Trace().add(*started(version), load(body)).sample(body).write(tmp_path / "a")
    remedy = finding_of(report(trace), "no_tiering_settings")["remedy"]
    assert ("0x1000000000" in remedy) == (version == "9.0.4")
    for command, form in [
        ("report", "text"),
        ("report", "markdown"),
        ("report", "html"),
        ("rejit", "text"),
        ("doctor", "text"),
    ]:
        assert ("no_tiering_settings" in run(command, trace, "--format", form).stdout.replace("\\", "")) == shown, (
            command,
            form,
        )


# ---- Jitted code and precompiled code ----


def test_images_are_offered_only_if_the_unnamed_code_cannot_be_jitted():
    def remedy(*loads):
        return of_trace(Trace().add(*started(), *loads).sample(0x9000, count=10), "--no-images", cut=True)["no_rundown"]

    assert "--images" in remedy(load(WORK))
    assert "--images" not in of_trace(Trace().add(*started(), load(WORK)), "--no-images")["no_rundown"]
    assert "--images" not in remedy() and "0x3000000018:5" in remedy()


def test_images_that_were_found_are_not_asked_for():
    mill, base = Image("linux-x64"), 0x7F1234560000
    grind = Body("Mill.Stones.Grind", base + mill.node("Grind").rva, "ReadyToRun", module=mill.module())
    trace = Trace().add(
        clr.runtime_information(), load(Module(CORELIB.path)), load(mill.module()), load(WORK), clr.entry_point(grind)
    )
    trace.sample(grind.start + 2).sample(0x9000, count=10)
    assert "--images" in of_trace(trace, "--no-images")["no_rundown"]
    assert "--images" not in " ".join(of_trace(trace, "--images", mill.path).values())


def single_file(folder, rundown=False):
    """A self-contained program with 3 samples in its runtime, and 5 in its precompiled code."""
    mill, path = Image("linux-x64"), "/nowhere/app/mill"
    content, offsets = bundle({"Mill.dll": mill.data})
    (folder / "mill").write_bytes(content)
    base = 0x7F1234560000 + offsets["Mill.dll"] % 4096
    node = mill.node("Grind")
    grind = Body("Mill.Stones.Grind", base + node.rva, "ReadyToRun", size=node.size, module=mill.module())
    start, size, offset = mill.code_mapping(base, offsets["Mill.dll"])
    data = perf.Data().comm("mill").mmap(0x400000, 0x100000, path, 0x1000000).mmap(start, size, path, offset)
    data.sample(0x400010, at=10, count=3).sample(grind.start + 2, at=20, count=5)
    trace = (
        Trace()
        .add(clr.runtime_information(path=path), load(mill.module()), load(WORK))
        .add(clr.process_info("mill"), at=50)
    )
    if rundown:
        trace.add(*clr.rundown(mill.module(), WORK, grind))
    (folder / "trace").mkdir()
    return trace.write(folder / "trace/events"), "--with", data.write(folder / "trace/samples")


def areas(result):
    return {row["area"]: row["self"] for row in process_of(result)["unnamed"]}


@pytest.mark.parametrize("options", [[], ["--no-images"]])
def test_a_single_file_that_is_not_here_has_no_area(tmp_path, options):
    result = report(*single_file(tmp_path), *options)
    assert areas(result) == {"unknown": 8}
    finding = finding_of(result, "single_file_missing")
    assert (
        "8 samples" in finding["message"]
        and "/nowhere/app/mill" in finding["message"]
        and "--images" in finding["remedy"]
    )


@pytest.mark.parametrize("rundown", [False, True], ids=["executable", "rundown"])
def test_its_executable_or_a_rundown_tells_the_runtime_from_precompiled_code(tmp_path, rundown):
    result = report(*single_file(tmp_path, rundown), *([] if rundown else ["--images", tmp_path / "mill"]))
    assert areas(result) == {"runtime": 3} and "single_file_missing" not in codes(result)
    assert method_of(process_of(result), "Mill.Stones.Grind")["self"] == 5


def test_shares_go_by_weight():
    def cut_stacks(deep, shallow):
        data = (
            perf.Data()
            .comm("app")
            .sample(*[0x1001] * 127, count=2, period=deep)
            .sample(0x1001, count=8, period=shallow)
        )
        return finding_of(report("-", stdin=data.bytes()), "stacks_cut")

    assert "2 samples (50.0%)" in cut_stacks(4000, 1000)["message"]
    assert cut_stacks(10, 10**6)["severity"] == "info"
