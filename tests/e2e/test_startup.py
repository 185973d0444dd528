"""`startup`, `max_jitted` and `diff --startup` on built traces, whose events alone decide the causes."""

import json

import pytest

from support import clr, perf
from support.clr import APP, Body, Module, load
from support.nettrace import Trace
from support.schemas import validate
from support.tool import codes, finding_of, method_of, only, run, run_json

MAIN, WORKER = 101, 102
CORELIB = Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
EMITTED = Module("Emitted", dynamic=True)
ENTRY = Body("System.Host.Enter", 0x7E0000001000, "ReadyToRun", module=CORELIB)
READY = Body("System.Host.Ready", 0x7E0000002000, "ReadyToRun", module=CORELIB)
OUTER = Body("App.Outer", perf.HEAP + 0x1000, "Tier0")
INNER = Body("App.Inner", perf.HEAP + 0x2000, "Tier0", token=0x06000002)
LATE = Body("App.Late", perf.HEAP + 0x3000, "Tier0", token=0x06000003)
MADE = Body("Made.Type.Run", perf.HEAP + 0x4000, "Tier0", module=EMITTED)
# A body, its thread, and when its compilation starts and ends.
COMPILED = [(OUTER, MAIN, 10, 20), (INNER, MAIN, 12, 15), (MADE, WORKER, 11, 41), (LATE, MAIN, 60, 62)]


def story(compiled=COMPILED, start=True, entry_points=True):
    rows = [(1, MAIN, clr.runtime_information(), ()), (2, MAIN, load(CORELIB), ())] * start
    rows += [(3, MAIN, load(APP), ()), (4, MAIN, load(EMITTED), ())]
    rows += [(5, MAIN, clr.entry_point(ENTRY), ()), (50, MAIN, clr.entry_point(READY), ())] * entry_points
    for body, tid, began, ended in compiled:
        rows += [(began, tid, clr.jitting_started(body), [OUTER] * (body is LATE)), (ended, tid, load(body), ())]
    rows += [(70, WORKER, load(OUTER.then("Tier1", perf.HEAP + 0x8000)), ())]
    rows += [(71, WORKER, load(READY.then("Tier1", perf.HEAP + 0x9000)), ())]
    trace = Trace()
    for at, tid, event, stack in sorted(rows, key=lambda row: row[0]):
        trace.add(event, at=at, tid=tid, stack=stack)
    return trace


def lossy(trace):
    return trace.drop(3, MAIN).add(clr.tiering_pause(), tid=MAIN)


def startup(content, *options):
    return validate("startup", run_json("startup", "-", "--no-images", *options, stdin=content))


def names(result):
    return [method["name"] for method in only(result["processes"])["methods"]]


def test_first_bodies_are_listed_in_order_and_promotions_are_not():
    result = startup(story().bytes())
    process = only(result["processes"])
    assert names(result) == ["App.Inner", "App.Outer", "Made.Type.Run", "App.Late"]
    assert [method["jit_ms"] for method in process["methods"]] == [3, 10, 30, 2]
    assert [method["caller"] for method in process["methods"]] == [None, None, None, "App.Outer"]
    assert process["total"] == {"methods": 4, "jit_ms": 45, "jit_samples": None}
    assert (process["causes"][0]["cause"], process["causes"][0]["methods"]) == ("dynamic", 1)
    assert process["incomplete"] is None and "jit_cost_is_wall_time" in codes(result)


def test_true_samples_go_to_the_innermost_compilation_of_their_thread(tmp_path):
    """The worker's long compilation was mostly descheduled, so it ranks last."""
    data = perf.Data().comm("app", at=0.5).mmap(perf.HEAP, 0x10000, perf.JIT_MEMORY, at=0.6)
    for at in range(8, 30):
        data.sample(0x1000, at=at + 0.5, tid=MAIN)
    data.sample(0x1000, at=35, tid=WORKER)
    (tmp_path / "perf.data").write_bytes(data.bytes())
    (tmp_path / "a.nettrace").write_bytes(story().bytes())
    result = validate("startup", run_json("startup", tmp_path, "--no-images"))
    process = only(result["processes"])
    assert [method["jit_samples"] for method in process["methods"]] == [3, 7, 1, 0]
    assert process["samples"] == 23 and process["causes"][-1]["cause"] == "dynamic"
    assert "jit_cost_is_wall_time" not in codes(result)
    assert "11 samples, 47.8% of" in " ".join(run("startup", tmp_path, "--no-images").stdout.split())
    outer = only(run_json("startup", tmp_path, "--no-images", "--method", "Outer")["processes"])
    assert method_of(outer, "App.Outer")["jit_samples"] == 7


@pytest.mark.parametrize("times, idle", [([*range(8, 20), *range(45, 65)], (19, 45)), (range(8, 40), None)])
def test_samples_give_the_cpu_time_and_the_longest_wait(tmp_path, times, idle):
    """The time after the last sample is no wait: perf may have stopped."""
    data = perf.Data().comm("app", at=0.5)
    for at in times:
        data.sample(0x1000, at=at, tid=MAIN)
    data.write(tmp_path / "perf.data")
    story().write(tmp_path / "a.nettrace")
    process = only(validate("startup", run_json("startup", tmp_path, "--no-images", "--thread", 100))["processes"])
    assert process["cpu_ms"] == pytest.approx(32)
    assert process["longest_idle"] == (idle and {"from_ms": idle[0], "to_ms": idle[1]})
    assert ("It has none for 26.0 ms" in run("startup", tmp_path, "--no-images").stdout) == bool(idle)


@pytest.mark.parametrize(
    "options, expected",
    [
        (["--until", "Ready$"], ["App.Inner", "App.Outer", "Made.Type.Run"]),
        (["--until", "App.Outer()"], ["App.Inner", "App.Outer"]),
        (["--to", "17"], ["App.Inner"]),
        (["--from", "30"], ["Made.Type.Run", "App.Late"]),
        (["--thread", WORKER], ["Made.Type.Run"]),
        (["--module", "^Emitted$"], ["Made.Type.Run"]),
        (["--method", "er$"], ["App.Inner", "App.Outer"]),
        (["--top", "2"], ["App.Outer", "Made.Type.Run"]),
    ],
)
def test_the_options_choose_methods(options, expected):
    assert names(startup(story().sample(MADE, tid=WORKER).bytes(), *options)) == expected


def test_until_must_match_a_use_that_has_a_time():
    assert "matches no method" in run("startup", "-", "--until", "Nowhere", stdin=story().bytes(), status=2).stderr
    untimed = story(entry_points=False).bytes()
    assert "startup_end_unsure" in codes(startup(untimed, "--until", "Late"))
    assert "startup_end_unsure" not in codes(startup(story().bytes(), "--until", "Late"))


LESSER = {
    "began after": story(start=False).bytes(),
    "cut short": story().bytes(cut=True),
    "were lost": lossy(story()).bytes(),
    "no method load": Trace().add(*clr.rundown(APP, EMITTED, OUTER, INNER, LATE, MADE)).bytes(),
}


@pytest.mark.parametrize("reason", LESSER)
def test_a_list_that_may_be_incomplete_says_so(reason):
    result = startup(LESSER[reason])
    assert reason in only(result["processes"])["incomplete"]
    assert reason in finding_of(result, "jitted_incomplete")["message"]
    assert "At least 4 methods were jitted" in run("startup", "-", stdin=LESSER[reason]).stdout


def test_a_few_timed_compilations_do_not_rank_the_causes_of_a_rundown():
    trace = story([COMPILED[2]], start=False).add(*clr.rundown(APP, EMITTED, OUTER, INNER, LATE, MADE))
    process = only(startup(trace.bytes())["processes"])
    assert [(row["methods"], row["jit_ms"]) for row in process["causes"]] == [(3, None), (1, None)]
    assert method_of(process, "Made.Type.Run")["jit_ms"] == 30


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_names_stay_text(form):
    body = Body("App.<b>|\x1b[31m", 0x1000, "Tier0")
    text = run("startup", "-", "--format", form, stdin=story([(body, MAIN, 10, 11)]).bytes()).stdout
    assert "\x1b" not in text and "x1b" in text


def verdict(tmp_path, content, check, *options):
    (tmp_path / "expect.json").write_text(json.dumps([check]))
    arguments = "verify", "-", "--no-images", "--expect", tmp_path / "expect.json", *options
    return validate("verify", run_json(*arguments, stdin=content, status=(0, 1, 4)))["verdict"]


@pytest.mark.parametrize(
    "count, check",
    [(4, {}), (1, {"module": "^Emitted$"}), (2, {"method": "er$"}), (3, {"until": "Ready$"})],
)
def test_a_bound_holds_from_the_count_on(tmp_path, count, check):
    validate("expect", {"checks": [{"max_jitted": count, **check}]})
    assert verdict(tmp_path, story().bytes(), {"max_jitted": count, **check}) == "proved"
    assert verdict(tmp_path, story().bytes(), {"max_jitted": count - 1, **check}) == "refuted"


@pytest.mark.parametrize("reason", LESSER)
def test_a_trace_that_may_lack_loads_refutes_a_bound_but_proves_none(tmp_path, reason):
    assert verdict(tmp_path, LESSER[reason], {"max_jitted": 3}) == "refuted"
    assert verdict(tmp_path, LESSER[reason], {"max_jitted": 1000}) == "inconclusive"


def test_unknown_causes_count_against_a_proof_by_cause(tmp_path):
    """Without its image, nothing says why a method of the core library was jitted."""
    absent = Body("System.Text.Parse", perf.HEAP + 0x5000, "Tier0", module=CORELIB)
    content = story([(absent, MAIN, 10, 11), (MADE, MAIN, 12, 13)]).bytes()
    found = [verdict(tmp_path, content, {"max_jitted": count, "cause": "dynamic"}) for count in range(3)]
    assert found == ["refuted", "inconclusive", "proved"]


@pytest.mark.parametrize("key", ["module", "method", "until"])
def test_a_misspelt_pattern_proves_nothing(tmp_path, key):
    assert verdict(tmp_path, story().bytes(), {"max_jitted": 9, key: "Nowhere"}) == "inconclusive"


def test_an_end_that_may_be_late_refutes_nothing(tmp_path):
    """The first match is precompiled, and is used before anything is jitted."""
    check = {"max_jitted": 0, "until": "Enter$|Late$"}
    assert verdict(tmp_path, story().bytes(), check) == "proved"
    assert verdict(tmp_path, story(entry_points=False).bytes(), check) == "inconclusive"


@pytest.mark.parametrize(
    "check, words",
    [
        ({"max_jitted": -1}, "whole number"),
        ({"max_jitted": 1.5}, "whole number"),
        ({"max_jitted": 1, "cause": "unknown"}, "one of module_not_precompiled"),
        ({"cause": "dynamic"}, "{max_jitted}"),
    ],
)
def test_a_bad_bound_is_a_usage_error(tmp_path, check, words):
    (tmp_path / "expect.json").write_text(json.dumps([check]))
    assert words in run("verify", "-", "--expect", tmp_path / "expect.json", status=2).stderr


@pytest.fixture
def runs(tmp_path):
    contents = {"few": story(COMPILED[:2]).bytes(), "many": story().bytes(), "cut": story(COMPILED[:2]).bytes(cut=True)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        run("startup", name, "--no-images", "-o", f"{name}.json", cwd=tmp_path)
    return tmp_path


def compared(folder, *arguments, status=0):
    return validate("startup-diff", run_json("diff", "--no-images", *arguments, cwd=folder, status=status))


def test_diff_lists_the_newly_jitted_from_traces_and_from_stored_json(runs):
    diff = compared(runs, "--startup", "few", "many", "--fail-on-regression", status=1)
    assert diff["verdict"] == "regressed" and diff["no_longer_jitted"] == []
    assert [method["name"] for method in diff["newly_jitted"]] == ["Made.Type.Run", "App.Late"]
    dynamic = only(row for row in diff["causes"] if row["cause"] == "dynamic")
    assert (dynamic["base"]["methods"], dynamic["compare"]) == (0, {"methods": 1, "jit_ms": 30})
    stored = json.loads((runs / "many.json").read_text())
    (runs / "sorted.json").write_text(json.dumps(stored, sort_keys=True), encoding="utf-16")
    for pair in ("few.json", "many.json"), ("few", "many.json"), ("few.json", "many"), ("few", "sorted.json"):
        assert compared(runs, *pair) == diff
    assert "Newly jitted: 2 methods" in run("diff", "few.json", "many.json", cwd=runs).stdout
    assert run_json("diff", "few", "many", cwd=runs)["schema"] == "clrtrace.diff/1"


@pytest.mark.parametrize(
    "arguments, expected, new",
    [
        ("many few", "improved", 0),
        ("many many.json", "unchanged", 0),
        ("few many --threshold 150", "unchanged", 2),
        ("few many --until Outer", "unchanged", 0),
        ("few many --module Emitted", "regressed", 1),
        ("cut many", "inconclusive", None),
        ("many cut.json", "inconclusive", 0),
        ("--base few many --compare many many.json", "inconclusive", 0),
    ],
)
def test_diffs_verdict(runs, arguments, expected, new):
    diff = compared(runs, "--startup", *arguments.split())
    assert diff["verdict"] == expected
    assert (None if diff["newly_jitted"] is None else len(diff["newly_jitted"])) == new


def test_type_arguments_tell_methods_apart_only_if_both_sides_have_them(runs):
    stored = json.loads((runs / "few.json").read_text())
    for arguments in "System.Int32", "System.Guid":
        stored["processes"][0]["methods"][0]["type_arguments"] = arguments
        (runs / f"{arguments}.json").write_text(json.dumps(stored))
    assert compared(runs, "few.json", "System.Guid.json")["newly_jitted"] == []
    new = only(compared(runs, "System.Int32.json", "System.Guid.json")["newly_jitted"])
    assert new["type_arguments"] == "System.Guid"


@pytest.mark.parametrize("options, words", [(["--top", "1"], "only some methods"), (["--to", "30"], "the same --from")])
def test_diff_refuses_what_was_stored_of_another_selection(runs, options, words):
    run("startup", "many", *options, "-o", "part.json", cwd=runs)
    assert words in run("diff", "few.json", "part.json", cwd=runs, status=2).stderr


def test_the_addresses_in_a_dynamic_methods_signature_make_no_new_method(tmp_path):
    for name in "7F0000001000", "7F0000002000":
        body = Body("dynamicClass.Get", 0x1000, "FullOpts", signature=f"void  (pMT: 0x{name})", flags=clr.DYNAMIC)
        (tmp_path / name).write_bytes(story([(body, MAIN, 10, 11)]).bytes())
    diff = compared(tmp_path, "--startup", "7F0000001000", "7F0000002000")
    assert diff["base"]["methods"] == 1 and diff["newly_jitted"] == []


def with_methods(runs, name, *methods):
    """A stored start-up with these names and callers."""
    stored = json.loads((runs / "few.json").read_text())
    process = only(stored["processes"])
    process["methods"] = [process["methods"][0] | {"name": method, "caller": caller} for method, caller in methods]
    (runs / name).write_text(json.dumps(stored))
    return name


@pytest.mark.parametrize(
    "before, after, same",
    [
        ("dynamicClass.lambda_method21", "dynamicClass.lambda_method1", True),
        ("dynamicClass.Regex2_Scan", "dynamicClass.Regex10_Scan", True),
        ("Box`1[App+<Run>d__9].MoveNext", "Box`1[App+<Run>d__10].MoveNext", True),
        ("App+<>c__DisplayClass3_0.<Run>g__Step|0", "App+<>c__DisplayClass4_0.<Run>g__Step|0", True),
        ("App.<Run>g__Step|3_0", "App.<Run>g__Step|4_0", True),
        ("App+<>c.<Run>b__3_0", "App+<>c.<Run>b__4_0", True),
        ("App+<>c.<Run>b__3_0", "App+<>c.<Run>b__3_1", False),
        ("dynamicClass.Regex2_Scan", "dynamicClass.Regex2_TryMatchAtCurrentPosition", False),
        ("App.Regex1_Scan", "App.Regex2_Scan", False),
    ],
)
def test_a_renumbered_method_is_not_new(runs, before, after, same):
    diff = compared(runs, with_methods(runs, "a.json", (before, None)), with_methods(runs, "b.json", (after, None)))
    assert [method["name"] for method in diff["newly_jitted"]] == [after] * (not same)


def test_the_caller_shows_which_of_the_emitted_methods_is_new(runs):
    def emitted(name, *callers):
        return with_methods(runs, name, *((f"dynamicClass.lambda_method{n}", by) for n, by in enumerate(callers, 1)))

    diff = compared(runs, emitted("a.json", "A.Map", "C.Route"), emitted("b.json", "A.Map", "B.Added", "C.Route"))
    assert only(diff["newly_jitted"])["name"] == "dynamicClass.lambda_method2"


def test_what_may_be_tracings_fails_no_check_after_a_loss(runs):
    """Setting up event sources searches text, and only other events show that this was part of it."""
    search = Body("System.Buffers.SearchValues.Create", perf.HEAP + 0x5000, "Tier0", module=CORELIB)
    content = lossy(story([*COMPILED[:2], (search, MAIN, 2.2, 2.4)])).bytes()
    assert verdict(runs, content, {"max_jitted": 2}) == "inconclusive"
    (runs / "lossy").write_bytes(content)
    run("startup", "lossy", "--no-images", "-o", "lossy.json", cwd=runs)
    validate("startup", json.loads((runs / "lossy.json").read_text()))
    assert {compared(runs, "few.json", name)["verdict"] for name in ("lossy", "lossy.json")} == {"inconclusive"}
