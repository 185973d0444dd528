"""verify: the pattern language, and when each verdict may be given."""
import itertools
import json
import random
import re

import pytest

from support import clr, perf
from support.nettrace import Trace
from support.tool import SAMPLES, only, run, run_json
from support.universal import Machine
from support.verifying import CORE, LIBRARY, expect, finish, recording, verify


def bodies(*tiers, name="App.Program.Work", start=0x10000, module=clr.APP):
    """A tier of None is a body that the trace never hears of."""
    return [clr.Body(name, start + 0x100 * number, tier, rejit_id=number, module=module)
            for number, tier in enumerate(tiers) if tier]


PROMOTED = ("Tier0", "Tier0Instrumented", "Tier1")


@pytest.mark.parametrize("tiers, ending, pattern, verdict", [
    (PROMOTED, "whole", "tier0,TIER0INSTRUMENTED->Tier1", "proved"),
    (PROMOTED, "whole", "Tier0 → .* → Tier1", "proved"),
    (PROMOTED, "whole", "Tier0 Tier0Instrumented", "refuted"),
    (PROMOTED, "whole", "Tier0Instrumented Tier1", "refuted"),
    (["Tier0"], "whole", "Tier0", "proved"),
    (["Tier0"], "whole", "Tier0 Tier1", "refuted"),
    # More may have followed, unless the last tier is final or a rundown rules it out.
    *[row for ending in ("cut", "lossy") for row in [
        (["Tier0"], ending, "Tier0", "inconclusive"),
        (["Tier0"], ending, "Tier0 .*", "inconclusive"),
        (["Tier0"], ending, "Tier0 Tier1", "inconclusive"),
        (["Tier0"], ending, "ReadyToRun Tier1", "refuted"),
        (["Tier0"], ending, "Tier0 ReadyToRun", "refuted"),
        (["Tier0", "Tier1OSR"], ending, "Tier0", "refuted"),
        (["Tier0", "Tier1OSR"], ending, "Tier0 Tier1OSR", "inconclusive"),
        (PROMOTED, ending, "Tier0 . Tier1", "proved"),
        (PROMOTED, ending, "Tier0 . Tier1 Tier1", "refuted"),
        (["FullOpts"], ending, "FullOpts", "proved"),
        (["Tier0"], f"{ending} rundown", "Tier0", "proved"),
        (["Tier0"], f"{ending} rundown", "Tier0 Tier1", "refuted")]],
    # Nothing matches a step that was not seen, and it may have been anything.
    (["Tier0", None, "Tier1"], "lossy", "Tier0 Tier0Instrumented Tier1", "inconclusive"),
    (["Tier0", None, "Tier1"], "lossy", ".*", "inconclusive"),
    (["Tier0", None, "Tier1"], "lossy", "Tier0 Unseen Tier1", "inconclusive"),
    (["Tier0", None, "Tier1"], "lossy", "Tier0 Tier1", "inconclusive"),  # a profiler's ReJIT skips a number
    ([None, "Tier1"], "lossy", "Tier1", "refuted"),
    (["Tier0", None, "Tier1"], "lossy", "Tier0 . . Tier1", "refuted"),
    (["Tier0", None, None, "Tier1"], "lossy", "Tier0 Tier1OSR Tier0Instrumented Tier1", "inconclusive"),
    ([None, "Tier1"], "lossy", "ReadyToRun Tier1", "inconclusive"),
    ([None, "Tier1"], "lossy", ". Tier1OSR", "refuted"),
    # A body whose tier was not stated.
    (["Jit"], "whole", "Jit", "proved"),
    (["Jit"], "whole", "Tier1", "inconclusive"),
    (["Jit"], "whole", "ReadyToRun", "refuted"),
])
def test_verdicts(tmp_path, tiers, ending, pattern, verdict):
    versions = bodies(*tiers)
    trace = finish(recording(versions), versions, ending, tmp_path / "a.nettrace")
    assert verify(trace, "--method", "Work", "--sequence", pattern)["verdict"] == verdict


@pytest.mark.parametrize("late, verdict", [(False, "proved"), (True, "inconclusive")])
def test_a_precompiled_step_is_implied_only_if_every_load_was_seen(tmp_path, late, verdict):
    trace = recording(bodies(None, "Tier1", module=LIBRARY), late).write(tmp_path / "a.nettrace")
    assert verify(trace, "--method", "Work", "--sequence", "ReadyToRun Tier1")["verdict"] == verdict


def test_entry_points_alone_cannot_show_that_nothing_followed(tmp_path):
    trace = Trace().add(clr.entry_point(*bodies("ReadyToRun", module=LIBRARY))).write(tmp_path / "a.nettrace")
    assert verify(trace, "--method", "Work", "--sequence", "ReadyToRun")["verdict"] == "inconclusive"


@pytest.mark.parametrize("pattern, verdict", [("Tier1", "inconclusive"), ("ReadyToRun Tier1", "inconclusive"),
                                              ("ReadyToRun? Tier1", "proved"), ("Tier0 Tier1", "refuted")])
def test_a_perf_map_does_not_show_precompiled_code(tmp_path, pattern, verdict):
    (tmp_path / "perf-7.map").write_bytes(perf.perf_map((0x1100, 0x40, perf.symbol("Work"))))
    assert verify(tmp_path / "perf-7.map", "--method", "Work", "--sequence", pattern)["verdict"] == verdict


def sampled_symbols(path, form, tiers):
    """A file that names only the bodies of Work that have a sample."""
    bodies = [(0x1100 + 0x100 * n, perf.symbol("Work", tier)) for n, tier in enumerate(tiers)]
    if form == "perf script":
        path.write_text("".join(perf.script((start, name, "/tmp/perf-100.map"), at=start) for start, name in bodies))
        return path
    machine = Machine().process(7, "app", created=True).mapping(7, 0x1000, 0x1000, "/memfd:doublemapper")
    for start, name in bodies:
        machine.symbol(7, start, 0x40, name).cpu(7, start)
    return machine.write(path)


@pytest.mark.parametrize("form", ["nettrace 6", "perf script"])
@pytest.mark.parametrize("tiers, pattern, verdict", [
    (["OptimizedTier1"], "Tier0 Tier0Instrumented Tier1", "inconclusive"),
    (["QuickJitted", "OptimizedTier1"], "Tier0 Tier0Instrumented Tier1", "inconclusive"),
    (["QuickJitted", "OptimizedTier1"], "Tier0 Tier1", "inconclusive"),
    (["QuickJitted"], "Tier0", "inconclusive"),
    (["QuickJitted", "OptimizedTier1"], "ReadyToRun Tier1", "refuted"),
    (["Optimized"], "FullOpts", "proved"),
])
def test_bodies_without_samples_may_be_missing_from_symbols(tmp_path, form, tiers, pattern, verdict):
    trace = sampled_symbols(tmp_path / "trace", form, tiers)
    assert verify(trace, "--no-images", "--method", "Work", "--sequence", pattern)["verdict"] == verdict


@pytest.mark.parametrize("check, verdict", [
    # The first holds if one instantiation got both later bodies, and the second if each got one.
    ({"sequence": "Tier0 (Tier1OSR Tier1)?"}, "inconclusive"),
    ({"sequence": "Tier0 (Tier1OSR | Tier1)"}, "inconclusive"),
    ({"sequence": "ReadyToRun Tier1"}, "refuted"),
    ({"tier": "Tier1", "min_share": 0.9}, "inconclusive"),
    ({"final_tier": True, "min_share": 0.9}, "inconclusive"),
])
def test_nothing_rests_on_which_instantiation_a_body_is_of(tmp_path, check, verdict):
    tiers = "QuickJitted", "QuickJitted", "OptimizedTier1OSR", "OptimizedTier1"
    bodies = [(n, perf.HEAP + 0x100 * n, 8, perf.symbol("Work", tier)) for n, tier in enumerate(tiers)]
    (tmp_path / "jit-100.dump").write_bytes(perf.jitdump(*bodies))
    data = perf.Data().mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY).sample(bodies[1][1], at=5).sample(bodies[3][1], count=20)
    assert expect(tmp_path, data.write(tmp_path / "perf.data"), {"method": "Work", **check})["verdict"] == verdict


@pytest.mark.parametrize("last_sample, exits, verdict", [(30, False, "refuted"), (2000, False, "inconclusive"),
                                                         (2000, True, "refuted")])
def test_a_rundown_is_not_the_last_word_if_perf_samples_on(tmp_path, last_sample, exits, verdict):
    (first,) = bodies("Tier0", start=perf.HEAP)
    trace = recording([first]).add(*[clr.unload(CORE)] * exits, at=10).add(*clr.rundown(first, CORE, clr.APP), at=20)
    data = perf.Data().mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY).sample(perf.HEAP, at=5).sample(perf.HEAP + 0x800, at=last_sample)
    result = verify(trace.write(tmp_path / "a.nettrace"), "--with", data.write(tmp_path / "perf.data"), "--no-images",
                    "--method", "Work", "--sequence", "Tier0 Tier1")
    assert result["verdict"] == verdict
    assert ("ended_early" in {finding["code"] for finding in result["findings"]}) == (verdict == "inconclusive")


def random_pattern(rng, letters, depth=0):
    """The same pattern over tier names and, for Python's `re`, over one letter a tier."""
    if depth > 2 or rng.random() < 0.3 * depth:
        name, letter = rng.choice([*letters.items(), (".", ".")])
    else:
        names, expressions = zip(*(random_pattern(rng, letters, depth + 1) for _ in range(rng.randint(1, 3))))
        joint = rng.choice([" ", ",", " -> ", "|"])
        name, letter = f"({joint.join(names)})", f"({('|' if joint == '|' else '').join(expressions)})"
    mark = rng.choice(["", "", "?", "*", "+"])
    return name + mark, letter + mark


def test_patterns_agree_with_regular_expressions(tmp_path):
    letters = {"Tier0": "a", "Tier1OSR": "b", "Tier0Instrumented": "c"}
    sequences = [tiers for size in (1, 2, 3, 4) for tiers in itertools.product(letters, repeat=size)]
    versions = [body for number, tiers in enumerate(sequences)
                for body in bodies(*tiers, name=f"App.M{number}", start=0x10000 * (number + 1))]
    trace = recording(versions).write(tmp_path / "a.nettrace")
    rng = random.Random(1)
    patterns = [random_pattern(rng, letters) for _ in range(100)]
    (tmp_path / "e.json").write_text(json.dumps([{"method": "App", "sequence": names} for names, _ in patterns]))
    checks = run_json("verify", trace, "--expect", tmp_path / "e.json", status=1)["checks"]
    for (names, expression), check in zip(patterns, checks, strict=True):
        assert len(check["matches"]) == len(sequences)
        for match in check["matches"]:
            fits = re.fullmatch(expression, "".join(map(letters.get, match["sequence"])))
            assert match["verdict"] == ("proved" if fits else "refuted"), (names, match)


def test_every_method_must_hold_and_the_worst_comes_first(tmp_path):
    versions = bodies(*PROMOTED, name="App.A") + bodies("Tier0", name="App.B", start=0x20000)
    versions += bodies("FullOpts", name="App.C", start=0x30000)
    trace = recording(versions).write(tmp_path / "a.nettrace", cut=True)
    result = verify(trace, "--method", "App", "--sequence", "Tier0 .* Tier1")
    assert [(match["name"], match["verdict"]) for match in only(result["checks"])["matches"]] == [
        ("App.C", "refuted"), ("App.B", "inconclusive"), ("App.A", "proved")]
    assert verify(trace, "--method", "App.[AB]", "--sequence", "Tier0 .* Tier1")["verdict"] == "inconclusive"
    verify_a = ["verify", trace, "--method", "App.A", "--sequence", ".*"]
    run(*verify_a)
    run(*verify_a, "--strict", status=4)


@pytest.mark.parametrize("typed", ["Grove.Pcik", r"^orchard\.grove\.pick$", "Grove::Pick", "Orchard.Grove.Pcik(uint)"])
def test_a_pattern_without_a_match_suggests_names(typed):
    arguments = [SAMPLES / "tiers.nettrace.gz", "--method", typed, "--sequence", "Tier1"]
    check = only(verify(*arguments)["checks"])
    assert (check["verdict"], check["matches"], check["near_names"][0]) == ("inconclusive", [], "Orchard.Grove.Pick")
    assert "\nOrchard.Grove.Pick\n" in run("verify", *arguments, status=4).stdout


@pytest.mark.parametrize("pattern, message", [
    ("Tier0 Tier2", '"Tier2" is not a tier; the tiers are ReadyToRun, NGen, NativeAOT, MinOpts, FullOpts, Tier0,'),
    ("", "expected a tier name"), ("Tier0|", "expected a tier name"), ("(Tier0", 'expected ")"'),
    ("Tier0)", "closes nothing"), ("Tier0 -> * -> Tier1", "must follow"), ("(" * 40, "limit of 32"), (". " * 64, "at most 63")])
def test_a_bad_pattern_is_refused_before_the_trace_is_read(pattern, message):
    assert message in run("verify", "absent", "--method", "A", "--sequence", pattern, status=2).stderr


def test_blanks_may_stand_before_a_mark():
    assert verify(SAMPLES / "tiers.nettrace.gz", "--method", r"Grove\.Pick$", "--sequence",
                  "ReadyToRun ? Tier0 ( Tier1OSR | Tier0Instrumented ) * Tier1 +")["verdict"] == "proved"


@pytest.mark.parametrize("options", [[], ["--method", "A"], ["--sequence", "Tier1"]])
def test_there_must_be_a_whole_check(options):
    run("verify", SAMPLES / "tiers.nettrace.gz", *options, status=2)


@pytest.mark.parametrize("ending, share, verdict", [
    ("whole", 0.9, "proved"), ("whole", 0.901, "refuted"), ("cut", 0.9, "inconclusive"), ("cut", 0.99, "inconclusive"),
    ("lossy", 0.904, "inconclusive"), ("lossy", 0.905, "refuted")])  # five lost samples would make it 95 of 105
def test_the_share_in_a_tier(tmp_path, ending, share, verdict):
    first, second = versions = bodies("Tier0", "Tier1")
    idle = bodies("Tier0", name="App.Program.Idle", start=0x20000)
    trace = recording(versions + idle).sample(first, count=10).sample(second, count=90).sample(0x999, count=50)
    path = finish(trace, versions, ending, tmp_path / "a.nettrace")
    result = expect(tmp_path, path, {"method": "App", "tier": "Tier1", "min_share": share})
    match = only(only(result["checks"])["matches"])
    assert (result["verdict"], match["samples"], match["share"]) == (verdict, 100, 0.9)
    assert expect(tmp_path, path, {"method": "Idle", "tier": "Tier0", "min_share": 1})["verdict"] == "inconclusive"


def test_unnamed_samples_may_belong_to_a_body_that_was_not_seen(tmp_path):
    body = only(bodies(None, "Tier1"))
    trace = recording([body], late=True).sample(body, count=60).sample(0x999, count=40).write(tmp_path / "a.nettrace")
    result = expect(tmp_path, trace, *({"method": "Work", "tier": tier, "min_share": share} for tier, share in [
        ("Tier1", 0.6), ("Tier1", 0.9), ("Tier0", 0.4), ("Tier0", 0.5)]), {"min_named": 0.6}, {"min_named": 0.61})
    assert [check["verdict"] for check in result["checks"]] == [
        "proved", "inconclusive", "inconclusive", "refuted", "proved", "refuted"]


def test_tiering(tmp_path):
    unknown = Trace().add(clr.runtime_information()).write(tmp_path / "a.nettrace")
    for trace, verdicts in [(SAMPLES / "tiers.nettrace.gz", ["proved", "refuted"]),
                            (SAMPLES / "untiered.nettrace.gz", ["refuted", "proved"]), (unknown, ["inconclusive"] * 2)]:
        result = expect(tmp_path, trace, {"tiering": "enabled"}, {"tiering": "disabled"})
        assert [check["verdict"] for check in result["checks"]] == verdicts


@pytest.mark.parametrize("early, verdict", [(0, "proved"), (30, "refuted")])
def test_only_measured_code_must_be_at_its_final_tier(tmp_path, early, verdict):
    first, second = versions = bodies("Tier0", "Tier1")
    trace = recording(versions).sample(first, count=50).add(clr.iteration_start(10))
    trace.sample(first, count=early).sample(second, count=100 - early).add(clr.iteration_stop(10))
    path = trace.write(tmp_path / "a.nettrace")
    result = verify(path, "--benchmark", "--final-tier")
    assert result["verdict"] == verdict and verify(path, "--benchmark") == result
    assert ("not_final_tier" in {finding["code"] for finding in result["findings"]}) == bool(early)
    assert ("Tier0 code of App.Program.Work" in only(result["checks"])["reason"]) == bool(early)
    assert verify(path, "--final-tier")["verdict"] == "refuted"
    lenient = {"final_tier": True, "method": "Work", "min_share": 0.7}
    assert expect(tmp_path, path, lenient, options=["--benchmark"])["verdict"] == "proved"


@pytest.mark.parametrize("ending, verdict", [("", "proved"), ("cut", "inconclusive"), ("lossy", "inconclusive"),
                                             ("lossy rundown", "inconclusive")])
def test_precompiled_code_is_final_only_if_a_later_body_would_show(tmp_path, ending, verdict):
    (precompiled,), (other,) = bodies("ReadyToRun", module=LIBRARY), bodies("Tier0", name="App.Other", start=0x90000)
    trace = recording([precompiled, other]).sample(precompiled, count=10)
    path = finish(trace, [precompiled, other], ending, tmp_path / "a.nettrace")
    assert verify(path, "--final-tier", "--no-images")["verdict"] == verdict
    # With a rundown, a lost sample of this method can only have been in its one body.
    assert verify(path, "--final-tier", "--no-images", "--method", "Work")["verdict"] == (
        "proved" if "rundown" in ending else verdict)


def test_without_tiers_even_unnamed_code_is_final(tmp_path):
    body = clr.Body("App.Program.Work", 0x1000, "Jit")
    trace = Trace().add(clr.runtime_information("4.0.30319", sku=1), clr.load(body)).sample(body).sample(0x90000, count=9)
    assert verify(trace.write(tmp_path / "a.nettrace"), "--final-tier")["verdict"] == "proved"


def test_names_stay_text(tmp_path):
    trace = recording(bodies("Tier0", name="App.<b>|\x1b[31mWork")).write(tmp_path / "a.nettrace")
    arguments = ["verify", trace, "--method", "Work", "--sequence", "Tier1"]
    assert r"\x1b[31mWork" in run(*arguments, status=1).stdout
    assert r"| refuted | `App.<b>\|\x1b[31mWork()` | Tier0 |" in run(*arguments, "--format", "markdown", status=1).stdout
