"""verify: what a trace lacks never turns a verdict into its opposite. Each truth is how the input was built."""
import json
import uuid

import pytest

from support import clr, perf
from support.clr import APP, Body, load
from support.images import Image
from support.nettrace import Trace
from support.schemas import validate
from support.tool import finding_of, method_of, only, process_of, report, run

CORE = clr.Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
LIBRARY = clr.Module("/app/Library.dll", ready_to_run=True)
MODULES = CORE, APP, LIBRARY
OTHER = Body("System.Object.ToString", 0x900000, "ReadyToRun", module=CORE)
FINAL = {"final_tier": True}


def bodies(*tiers, name="App.Program.Work", start=0x10000, module=APP):
    """A tier of None is a number for which the trace has no body."""
    return [Body(name, start + 0x100 * number, tier, rejit_id=number, module=module)
            for number, tier in enumerate(tiers) if tier]


def started(*versions, entry_points=False, pid=100):
    return Trace(pid=pid).add(*map(load, MODULES), *[clr.entry_point(OTHER)] * entry_points, *map(load, versions))


@pytest.fixture
def judge(tmp_path):
    """The result of one check on a Trace, its bytes, or a path."""
    def judge(trace, check, *options):
        if isinstance(trace, (Trace, bytes)):
            (tmp_path / "trace").write_bytes(trace if isinstance(trace, bytes) else trace.bytes())
            trace = tmp_path / "trace"
        done = run("verify", trace, "--json", "--expect", "-", *options,
                   stdin=json.dumps([check]).encode(), status=(0, 1, 4))
        return only(validate("verify", json.loads(done.stdout))["checks"])
    return judge


def sequence(pattern, method="Work$"):
    return {"method": method, "sequence": pattern}


def sequence_of(trace):
    return method_of(process_of(report("-", stdin=trace.bytes())), "App.Program.Work")["sequence"]


# ---- An OSR body after Tier1 ----

@pytest.mark.parametrize("pattern, whole, cut, lost_tier1", [
    ("Tier0 .* Tier1", "proved", "proved", "inconclusive"),
    ("Tier0 Tier1", "proved", "proved", "inconclusive"),
    ("Tier0 Tier1 Tier1OSR", "proved", "inconclusive", "inconclusive"),
    (".* Tier1OSR", "proved", "inconclusive", "inconclusive"),
    ("Tier0 Tier1 Tier0", "refuted", "refuted", "inconclusive"),
    ("ReadyToRun .*", "refuted", "refuted", "refuted"),
])
def test_a_pattern_matches_with_or_without_a_late_osr_body(judge, pattern, whole, cut, lost_tier1):
    first, promoted, late = bodies("Tier0", "Tier1", "Tier1OSR")
    assert sequence_of(started(first, promoted, late)) == ["Tier0", "Tier1", "Tier1OSR"]
    traces = [started(first, promoted, late), started(first, promoted).bytes(cut=True),
              started(first).drop(1).add(load(late))]
    assert [judge(trace, sequence(pattern))["verdict"] for trace in traces] == [whole, cut, lost_tier1]


def test_only_an_osr_body_after_tier1_may_be_left_out(judge):
    assert judge(started(*bodies("Tier0", "Tier1OSR", "Tier1")), sequence("Tier0 Tier1"))["verdict"] == "refuted"
    assert judge(started(*bodies("Tier0", "Tier1")), sequence("Tier0 Tier1 Tier1OSR"))["verdict"] == "refuted"


def test_a_perf_map_keeps_a_late_osr_body_in_its_place(judge, tmp_path):
    tiers = "QuickJitted", "OptimizedTier1", "OptimizedTier1OSR"
    path = tmp_path / "perf-7.map"
    lines = [(0x9000 - 0x100 * n, 8, perf.symbol("Work", tier)) for n, tier in enumerate(tiers)]
    path.write_bytes(perf.perf_map(*lines))
    assert judge(path, sequence("Tier0 Tier1"))["verdict"] == "proved"
    assert judge(path, sequence("Tier0 Tier1OSR Tier1"))["verdict"] == "refuted"


# ---- Gaps in ReJITIDs ----

@pytest.mark.parametrize("tiers, entry_points, expected", [
    ([None, "Tier0", "Tier1"], True, ["Tier0", "Tier1"]),
    ([None, "Tier0", "Tier1"], False, ["Unseen", "Tier0", "Tier1"]),
    ([None, "FullOpts"], False, ["Unseen", "FullOpts"]),
    (["Tier0", None, "Tier0", "Tier1"], True, ["Tier0", "Tier0", "Tier1"]),
    ([None, "Tier1"], False, ["ReadyToRun", "Tier1"]),
])
def test_a_gap_is_no_proof_of_a_body(tiers, entry_points, expected):
    assert sequence_of(started(*bodies(*tiers, module=LIBRARY), entry_points=entry_points)) == expected


@pytest.mark.parametrize("pattern, truth", [("ReadyToRun .* Tier1", "refuted"), ("Tier0 Tier1", "proved")])
def test_a_profilers_rejit_before_the_first_call(judge, pattern, truth):
    versions = bodies(None, "Tier0", "Tier1", module=LIBRARY)
    assert judge(started(*versions, entry_points=True), sequence(pattern))["verdict"] == truth
    for less in started(*versions), started(*versions, entry_points=True).drop(1).add(clr.tiering_pause()):
        assert judge(less, sequence(pattern))["verdict"] == "inconclusive"


def test_a_gap_before_tier1_instrumented_is_precompiled_in_a_late_session_too(judge):
    def late():
        return Trace().add(*map(load, bodies(None, "Tier1Instrumented", "Tier1", module=LIBRARY)))
    assert sequence_of(late()) == sequence_of(late().drop(3).add(clr.tiering_pause())) == [
        "ReadyToRun", "Tier1Instrumented", "Tier1"]
    assert judge(late(), sequence("ReadyToRun .* Tier1"))["verdict"] == "proved"
    assert judge(late(), sequence("Tier0 .* Tier1"))["verdict"] == "refuted"


def test_no_tier_is_final_where_a_profiler_is_at_work(judge):
    again = bodies("Tier0", "Tier0", name="App.Program.Hooked", start=0x20000)
    for more, verdict in ([], "proved"), (again, "inconclusive"):
        cut = started(*bodies("Tier0", "Tier1"), *more).bytes(cut=True)
        assert judge(cut, sequence("Tier0 Tier1"))["verdict"] == verdict


# ---- Methods that the trace lacks ----

@pytest.mark.parametrize("method", ["^App\\.", "Work|Rest", "Rest$|Work$"])
def test_a_wide_pattern_is_not_proved_by_the_methods_that_are_left(judge, method):
    work, rest = bodies("Tier0", "Tier1"), bodies("Tier0", name="App.Program.Rest", start=0x20000)
    check = sequence("Tier0 Tier1", method)
    assert judge(started(*work, *rest), check)["verdict"] == "refuted"
    assert judge(started(*work), check)["verdict"] == "proved"
    for less in started(*work).bytes(cut=True), started(*work).drop(1).add(clr.tiering_pause()):
        assert judge(less, check)["verdict"] == "inconclusive"


@pytest.mark.parametrize("method", ["Work", "^App\\.Program\\.Work$", "\\bWork\\b", "App.Program.Work()"])
def test_a_cut_trace_can_prove_a_pattern_that_spells_out_one_name(judge, method):
    cut = started(*bodies("Tier0", "Tier1")).bytes(cut=True)
    assert judge(cut, sequence("Tier0 Tier1", method))["verdict"] == "proved"


def test_a_stub_does_not_stand_in_for_a_method_that_may_be_missing(judge):
    stub = Body("Stubs.ResolveWork", 0x7000, "Jit", flags=0x10)  # a JIT helper
    check = sequence("Tier0 Tier1", "Work")
    assert judge(started(stub, *bodies("Tier0", "Tier1")), check)["verdict"] == "proved"
    result = judge(started(stub).bytes(cut=True), check)
    assert (result["verdict"], only(result["matches"])["sequence"]) == ("inconclusive", ["Stub"])


def test_a_wide_pattern_needs_the_precompiled_methods_too(judge):
    work = bodies("Tier0", "Tier1", module=LIBRARY)
    (rest,) = bodies("ReadyToRun", name="App.Program.Rest", start=0x20000, module=LIBRARY)
    check = sequence("Tier0 Tier1", "^App")
    assert judge(started(*work).add(*clr.rundown(*work, rest, *MODULES)), check)["verdict"] == "refuted"
    assert judge(started(*work), check)["verdict"] == "inconclusive"
    assert judge(started(*work), sequence("ReadyToRun | Tier0 Tier1", "^App"))["verdict"] == "proved"
    assert judge(started(*work, entry_points=True), check)["verdict"] == "proved"


def test_a_match_whose_samples_were_lost_still_counts(judge):
    (hot,), (cold,) = bodies("FullOpts"), bodies("Tier0", name="App.Program.Rest", start=0x20000)
    check = {"method": "^App", **FINAL}
    whole, idle, lossy = (started(hot, cold).sample(hot, count=1000) for _ in range(3))
    traces = [trace.add(*clr.rundown(hot, cold, *MODULES))
              for trace in (whole.sample(cold, count=3), idle, lossy.drop(3))]
    assert [judge(trace, check)["verdict"] for trace in traces] == ["refuted", "proved", "inconclusive"]


# ---- Samples ----

def test_unnamed_samples_may_lie_in_precompiled_code_of_unknown_size(judge):
    first, second = bodies("ReadyToRun", "Tier1", module=LIBRARY)
    check = {"method": "Work$", **FINAL}

    def trace():
        return started().add(clr.entry_point(first)).sample(first, count=6).add(load(second)).sample(second, count=24)
    assert judge(trace().add(*clr.rundown(first, second, *MODULES)), check)["verdict"] == "refuted"
    assert judge(trace(), check)["verdict"] == "inconclusive"
    assert judge(trace(), check | {"min_share": 0.8})["verdict"] == "proved"


@pytest.mark.parametrize("lost, verdict", [(0, "proved"), (10, "proved"), (11, "inconclusive")])
def test_lost_samples_count_against_a_proof(judge, lost, verdict):
    first, second = bodies("Tier0", "Tier1")
    trace = started(first, second).drop(lost).sample(second, count=990).add(*clr.rundown(first, second, *MODULES))
    assert judge(trace, FINAL)["verdict"] == verdict


def iterate(trace, body, count):
    return trace.add(clr.iteration_start(1)).sample(body, count=count).add(clr.iteration_stop(1))


def test_an_iteration_that_lost_only_its_markers(judge):
    first, second = bodies("Tier0", "Tier1")
    whole = iterate(iterate(started(first, second), first, 100), second, 900)
    lossy = iterate(started(first, second).drop(1).sample(first, count=100).drop(1), second, 900)
    assert [judge(trace, FINAL, "--benchmark")["verdict"] for trace in (whole, lossy)] == ["refuted", "inconclusive"]


@pytest.mark.parametrize("lost, when, verdict", [(10, "during", "proved"), (11, "during", "inconclusive"),
                                                 (5000, "before", "proved")])
def test_only_a_loss_that_can_have_taken_measured_samples_counts(judge, lost, when, verdict):
    first, second = bodies("Tier0", "Tier1")
    trace = started(first, second).sample(first, tid=2).drop(lost * (when == "before"), tid=2)
    trace.sample(first, tid=2, count=2)
    trace.add(clr.benchmark_start("Work"), clr.iteration_start(1)).sample(second, tid=2, count=90)
    trace.drop(lost * (when == "during"), tid=2).sample(second, tid=2, count=900)
    trace.add(clr.iteration_stop(1), clr.benchmark_stop("Work"))
    assert judge(trace, FINAL, "--benchmark")["verdict"] == verdict


@pytest.mark.parametrize("order, truth", [("Tier0 Tier1", "proved"), ("Tier1 Tier0", "refuted")])
def test_a_cut_takes_later_iterations(judge, order, truth):
    by_tier = {body.tier: body for body in bodies("Tier0", "Tier1")}
    early, late = (by_tier[tier] for tier in order.split())

    def begun():
        return iterate(started(*by_tier.values()), early, 5)
    assert judge(iterate(begun(), late, 995), FINAL, "--benchmark")["verdict"] == truth
    assert judge(begun().bytes(cut=True), FINAL, "--benchmark")["verdict"] == "inconclusive"
    in_rundown = iterate(begun(), late, 995).add(clr.benchmark_stop("Work"), clr.RUNDOWN_BEGIN).bytes(cut=True)
    assert judge(in_rundown, FINAL, "--benchmark")["verdict"] == truth


def with_perf(tmp_path, data):
    first, second = bodies("Tier0", "Tier1", start=perf.HEAP)
    trace = started(first, second).add(*clr.rundown(first, second, *MODULES), at=5000)
    return trace.write(tmp_path / "a.nettrace"), data.write(tmp_path / "perf.data")


def jit_memory():
    return perf.Data().mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY)


@pytest.mark.parametrize("lost, share, verdict", [(0, 0.5, "proved"), (0, 0.6, "refuted"), (1, 0.5, "inconclusive"),
                                                  (1, 0.33, "proved")])
def test_shares_go_by_weight(judge, tmp_path, lost, share, verdict):
    data = jit_memory().sample(perf.HEAP, period=99, at=5).sample(perf.HEAP + 0x100, period=1, count=99)
    trace, samples = with_perf(tmp_path, data.lost(lost))
    result = judge(trace, FINAL | {"min_share": share}, "--with", samples)
    assert (result["verdict"], only(result["matches"])["share"]) == (verdict, 0.5)


def test_native_code_without_symbols_would_be_final_with_them(judge, tmp_path):
    data = jit_memory().mmap(0x5000, 0x1000, "/nowhere/libz.so").sample(perf.HEAP, at=5)
    data.sample(perf.HEAP + 0x100, count=9)
    trace, samples = with_perf(tmp_path, data.sample(0x5100, count=90))
    assert [judge(trace, FINAL | {"min_share": share}, "--with", samples)["verdict"]
            for share in (0.9, 0.99, 0.995)] == ["proved", "inconclusive", "refuted"]


def test_the_bodies_of_one_tier_are_counted_together(judge):
    _, one, two, last = versions = bodies("Tier0", "Tier1OSR", "Tier1OSR", "Tier1")
    (rival,) = bodies("Tier0", name="App.Program.Rest", start=0x20000)
    trace = started(*versions, rival).sample(one, count=30).sample(two, count=20).sample(rival, count=40).sample(last)
    assert "50 in Tier1OSR code of App.Program.Work, in 2 bodies" in judge(trace, FINAL)["reason"]


@pytest.mark.parametrize("identified, verdicts", [(True, ["proved", "refuted", "proved", "proved"]),
                                                  (False, ["inconclusive"] * 4)])
def test_nothing_rests_on_the_names_of_an_unverified_image(judge, tmp_path, identified, verdicts):
    image, base = Image("linux-x64"), 0x7F1234560000
    module = image.module() if identified else image.module(pdb=(uuid.UUID(int=0), 0, ""))
    trace = Trace().add(load(clr.Module(CORE.path)), load(module), load(*bodies("Tier0")))
    trace.sample(base + image.node("Grind").rva + 2, *(base + rva for rva in image.return_sites().values()), count=3)
    checks = sequence("ReadyToRun", "Grind$"), sequence("Tier0", "Grind$"), FINAL, {"min_named": 1}
    assert [judge(trace, check, "--images", image.path)["verdict"] for check in checks] == verdicts
    if not identified:
        result = report(tmp_path / "trace", "--images", image.path)
        assert finding_of(result, "image_unverified")["severity"] == "warning"


# ---- Tiering ----

def test_tiering_is_not_called_off_when_its_events_may_be_lost(judge):
    methods = [Body(f"App.Program.M{n}", 0x1000 * (n + 1), "FullOpts") for n in range(20)]

    def ended(trace, at=2000):
        return trace.add(*clr.rundown(*methods, *MODULES), at=at)
    traces = [ended(started(*methods)), ended(started(*methods).add(clr.tiering_pause())),
              ended(started(*methods).drop(1)), ended(Trace(), at=50),
              started(*methods).sample(at=2000).bytes(cut=True)]
    assert [judge(trace, {"tiering": "disabled"})["verdict"] for trace in traces] == [
        "proved", "refuted", "inconclusive", "inconclusive", "inconclusive"]


# ---- A recording with benchmarks ----

@pytest.fixture
def recording(tmp_path):
    """The build ran Work at Tier0 and was killed. The benchmark's Work is at Tier1, and it never ran Compile."""
    first, second = bodies("Tier0", "Tier1")
    (only_there,) = bodies("FullOpts", name="App.Build.Compile", start=0x20000)
    folder = tmp_path / "in/run"
    folder.mkdir(parents=True)
    (folder / "clrtrace-record.json").write_text('{"schema": "clrtrace.record/1"}')
    build = started(first, only_there, pid=7).add(clr.process_info("/sdk/msbuild App.csproj")).sample(first, count=50)
    build.write(folder / "7.nettrace", cut=True)
    benchmark = iterate(started(first, second, pid=8), second, 50)
    benchmark.add(*clr.rundown(first, second, *MODULES)).write(folder / "8.nettrace")
    return folder


def test_checks_apply_to_the_processes_that_ran_benchmarks(judge, recording):
    result = judge(recording, FINAL)
    assert (result["verdict"], only(result["matches"])["pid"]) == ("proved", 8)
    check = sequence("FullOpts", "Compile$")
    result = judge(recording, check)
    assert result["verdict"] == "inconclusive" and "no benchmark ran" in result["reason"]
    for options in ["--process", "msbuild"], ["--pid", 7]:
        assert judge(recording, check, *options)["verdict"] == "proved"


@pytest.mark.parametrize("check, status", [(FINAL, 0), (sequence("FullOpts", "Compile$"), 4)])
def test_so_do_those_of_a_batch_and_its_summary_states_the_loss(recording, tmp_path, check, status):
    (tmp_path / "expect.json").write_text(json.dumps([check]))
    done = run("batch", recording.parent, "-o", tmp_path / "out", "--expect", tmp_path / "expect.json", status=status)
    entry = only(json.loads((tmp_path / "out/summary.json").read_text())["traces"])
    assert entry["verdict"] == ("inconclusive" if status else "proved") and entry["has_losses"]
    for summary in done.stdout, (tmp_path / "out/summary.md").read_text(), (tmp_path / "out/summary.html").read_text():
        assert "cut short" in summary


@pytest.mark.parametrize("pattern, status", [("Tier0 Tier1", 0), ("ReadyToRun Tier1", 1), ("Tier0 Tier1 Tier1OSR", 4)])
@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_every_format_states_the_loss(form, pattern, status):
    trace = started(*bodies("Tier0", "Tier1")).drop(987).add(clr.tiering_pause())
    assert "987" in run("verify", "-", "--format", form, "--method", "Work$", "--sequence", pattern,
                        stdin=trace.bytes(), status=status).stdout
