"""Warm-up in the report: when it ended, what it cost, what stayed at its first tier; and --tier."""
import random
import re

import pytest

from support import clr, pages, perf
from support.nettrace import Trace
from support.tool import process_of, report, run, run_json

EARLY = clr.Body("App.Program.Work", perf.HEAP, "Tier0")
FINAL = EARLY.then("Tier1", perf.HEAP + 0x200)
JIT = 0x7E0000100000
DYNAMIC = 0x1


def recording(folder, plan, rundown_at=None):
    """`plan` gives the leaf of each millisecond."""
    trace = Trace().add(clr.tiering_settings(), clr.load(clr.APP), clr.load(EARLY), clr.load(FINAL), at=0, tid=100)
    if rundown_at:
        trace.add(clr.unload(clr.Module("System.Private.CoreLib.dll")), clr.RUNDOWN_BEGIN, at=rundown_at, tid=100)
    trace.add(clr.tiering_pause(), at=len(plan), tid=100).write(folder / "100.nettrace")
    data = perf.Data().comm("app", at=0).mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY, at=0)
    data.mmap(JIT, 0x1000, "/dotnet/libclrjit.so", at=0)
    for at, leaf in enumerate(plan):
        data.sample(clr.address(leaf), clr.address(FINAL), at=at)
    data.write(folder / "perf.data")
    return folder


def text(*arguments):
    return " ".join(run(*arguments).stdout.split())


BUSY = [FINAL] * 3 + [JIT]


@pytest.mark.parametrize("plan, state, early_until, jit_until", [
    ([EARLY] * 100 + [FINAL] * 500, "over", 100, None),
    ([EARLY] * 100 + BUSY * 50 + [FINAL] * 300, "over", 100, 300),
    (BUSY * 25 + [EARLY] * 100 + [FINAL] * 400, "over", 200, 100),
    ([EARLY] * 100 + [FINAL] * 300 + [JIT, EARLY] * 5 + [FINAL] * 190, "over", 100, None),  # a late burst
    ([FINAL] * 600, "none", None, None),
    ([EARLY] * 590 + [FINAL] * 10, "not_over", 590, None),
    (BUSY * 150, "not_over", None, 600),
])
@pytest.mark.parametrize("options", [[], ["--fold-native"]])
def test_warm_up_ends_with_the_later_of_early_code_and_the_jit(tmp_path, plan, state, early_until, jit_until, options):
    process = process_of(report(recording(tmp_path, plan), *options))
    warm_up = process["warm_up"]
    assert (warm_up["state"], warm_up["early_until_ms"], warm_up["jit_until_ms"]) == (state, early_until, jit_until)
    end = max(early_until or 0, jit_until or 0)
    assert process["warm_ms"] == (end if state == "over" else None)
    during = plan if state == "not_over" else plan[:end]
    assert [warm_up[key] for key in ("samples", "early_samples", "jit_samples")] == [
        len(during), during.count(EARLY), during.count(JIT)]


def test_text_and_the_page_give_the_same_verdict(tmp_path):
    folder = recording(tmp_path, [EARLY] * 100 + BUSY * 50 + [FINAL] * 300)
    shown = text("report", folder)
    assert ("Warm after 300 ms, when the JIT fell quiet. Until then early code took 100 samples (33.3%) and the JIT "
            "50 samples (16.7%); afterwards 0.0% and 0.0%.") in shown
    assert "From ms Samples Tier0 Tier1 JIT Jitted 0.0 50 100% 2 50.0 50 100% 100.0 50 76.0% 24.0%" in shown
    assert " 300.0 300 100% " in shown
    page = pages.Document(run("report", folder, "--format", "html").stdout).data["processes"][0]["timeline"]["warmUp"]
    assert (page["end"], page["jit"], page["running"]) == (300, [50, 0], [300, 300])


def test_the_recorders_own_samples_show_no_steady_state(tmp_path):
    process = process_of(report(recording(tmp_path, BUSY * 75 + [FINAL] * 300, rundown_at=300)))
    assert (process["samples"]["tracing"], process["warm_up"]["state"], process["warm_ms"]) == (300, "not_over", None)


def test_without_samples_of_the_jit_its_events_tell(tmp_path):
    """It compiles for 5 ms of every 10, up to 300 ms."""
    trace = pages.loaded(FINAL).sample(FINAL, at=0, count=600)
    for index in range(30):
        body = clr.Body(f"App.Program.M{index}", 0x10000 + 0x100 * index, "Tier0")
        trace.add(clr.jitting_started(body), at=10 * index + 5, tid=2).add(clr.load(body), at=10 * index + 10, tid=2)
    process = process_of(report(trace.write(tmp_path / "a.nettrace")))
    assert (process["warm_ms"], process["warm_up"]["jit_samples"]) == (300, None)


def test_code_without_a_tier_tells_nothing(tmp_path):
    process = process_of(report(Trace().sample(0x1234, count=100).write(tmp_path / "a.nettrace")))
    assert (process["warm_ms"], process["warm_up"]) == (None, None)


def test_a_long_run_is_judged_whole_though_its_samples_are_out_of_order(tmp_path):
    """The second thread's early samples come last in the file, long after reading may skip later ones."""
    trace = pages.loaded(EARLY, FINAL).sample(EARLY, at=10, count=100, every=0.1)
    trace.sample(FINAL, at=20, count=40000, every=0.05).sample(EARLY, at=20, count=800, every=0.1, tid=2)
    process = process_of(report(trace.write(tmp_path / "a.nettrace")))
    assert (process["warm_ms"], process["warm_up"]["early_samples"]) == (100, 900)


@pytest.mark.parametrize("seed", range(5))
def test_from_the_end_on_early_code_never_has_more_than_a_tenth(tmp_path, seed):
    chance = random.Random(seed)
    plan = [EARLY if chance.random() < 0.8 * 0.99 ** at else FINAL for at in range(600)]
    end = round(process_of(report(recording(tmp_path, plan)))["warm_ms"])

    def stays_low(start):
        return all(plan[start:stop].count(EARLY) * 10 <= stop - start for stop in range(start + 10, 601, 10))
    assert end == min(filter(stays_low, range(0, 600, 10)))


def reasons(path):
    table = run("report", path).stdout.partition("never left its first tier")[2].split("\n\n")[0]
    return {name: why for name, why in re.findall(r"App\.(\w+)\(\) +\w+ +(.*)", table)}


def test_each_method_that_stayed_has_its_reason(tmp_path):
    rare, debug, eager, direct, emitted, late = bodies = [
        clr.Body(f"App.{name}", 0x1000 * index, tier, flags=flags) for index, (name, tier, flags) in enumerate([
            ("Rare", "Tier0", 0), ("Debug", "MinOpts", 0), ("Eager", "Tier1", 0), ("Direct", "FullOpts", 0),
            ("Emitted", "FullOpts", DYNAMIC), ("Late", "Tier0", 0)], 1)]
    trace = pages.loaded(*bodies[:-1], EARLY).add(clr.tiering_resume(), at=100).add(clr.load(FINAL), at=150)
    for body in (rare, debug, eager, direct, emitted, EARLY):
        trace.sample(body, at=200, count=20)
    trace.add(clr.load(late), at=950).sample(late, at=951, count=20)
    path = pages.finished(trace, tmp_path, *bodies, EARLY, FINAL)
    table = run("report", path, "--top", 24).stdout.partition("never left its first tier")[2].split("\n\n")[0]
    assert dict(re.findall(r"App\.([\w.]+)\(\) +\w+ +([^:\n]*)", table)) == {
        "Rare": "called too seldom", "Debug": "never optimized", "Eager": "AggressiveOptimization",
        "Direct": "optimized at once", "Emitted": "a dynamic method is compiled once",
        "Late": "the trace ended before its calls were counted"}


RARE = clr.Body("App.Rare", 0x1000, "Tier0")


def test_a_pause_that_never_ends_is_the_reason(tmp_path):
    trace = pages.loaded(RARE).add(clr.tiering_pause(), at=2).sample(RARE, at=10, count=500)
    assert reasons(pages.finished(trace, tmp_path, RARE)) == {"Rare": "call counting was paused until the trace ended"}


def test_a_busy_jit_leaves_the_reason_open(tmp_path):
    trace = pages.loaded(RARE).add(clr.tiering_resume(), clr.background_start(9), at=100).sample(RARE, at=10, count=500)
    assert reasons(pages.finished(trace, tmp_path, RARE)) == {"Rare": "called too seldom, or the trace ended first"}


@pytest.mark.parametrize("external, why", [(False, "called too seldom"),
                                           (True, "a P/Invoke, which is not tiered, or not called enough")])
def test_precompiled_code_that_runs_native_code_may_be_a_pinvoke(tmp_path, external, why):
    body = clr.Body("App.Call", 0x2000, "ReadyToRun")
    trace = pages.loaded(RARE).add(clr.tiering_resume(), at=100).sample(body, at=10, count=500, external=external)
    assert reasons(pages.finished(trace, tmp_path, RARE, body)) == {"Call": why}


def test_with_tiering_off_that_is_the_reason(tmp_path):
    bodies = [clr.Body(f"App.M{index}", 0x1000 * (index + 1), "FullOpts") for index in range(8)]
    trace = Trace().add(clr.load(clr.APP), *map(clr.load, bodies), at=1).sample(bodies[0], count=600)
    assert reasons(pages.finished(trace, tmp_path, *bodies)) == {"M0": "tiering is off"}


def test_a_trace_that_may_lack_the_promotion_claims_nothing(tmp_path):
    trace = pages.loaded(RARE).drop(5).sample(RARE, at=10, count=500)
    assert reasons(trace.write(tmp_path / "a.nettrace")) == {}


def test_tier_ranks_by_the_samples_of_those_tiers(tmp_path):
    path = pages.shop(tmp_path)
    process = process_of(run_json("report", path, "--tier", "tier0, Tier1OSR"))
    assert [(method["method"], method["self"]) for method in process["methods"]] == [("Count", 270), ("Main", 0)]
    assert process["samples"]["total"] == 500
    assert "Self by tier 100 25.0% 270 Shop.Till.Count() Tier0 Warm-up" in text("report", path, "--tier", "Tier0")
    folded = run("export", path, "--format", "folded", "--tier", "ReadyToRun").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == 100


@pytest.mark.parametrize("tiers", ["Tier2", "", "Tier0,"])
def test_an_unknown_tier_is_a_usage_error(tmp_path, tiers):
    assert "is no tier; there are ReadyToRun" in run("report", pages.shop(tmp_path), "--tier", tiers, status=2).stderr


def test_rejit_counts_the_versions_of_the_window_and_the_tier(tmp_path):
    path = pages.shop(tmp_path)
    late = process_of(report(path, "--from", 160, command="rejit"))
    assert late["sequences"] == [{"sequence": ["Tier0", "Tier1"], "methods": 1}]
    assert (late["jit"]["versions_by_tier"], len(late["pauses"]), len(late["batches"])) == ({"Tier1": 1}, 0, 1)
    early = process_of(run_json("rejit", path, "--to", 160, "--tier", "Tier1"))
    assert (early["jit"]["versions_by_tier"], len(early["pauses"]), len(early["batches"])) == ({"Tier1": 2}, 1, 0)
    shown = text("rejit", path, "--from", 160)
    assert shown.index("Sequences of 1 method") < shown.index("Source Shop.Till.Count() Tier1 199.5")
