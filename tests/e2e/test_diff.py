"""diff, on traces whose counts are known. tests/unit holds its error rates to seeded simulations."""
import gzip
import itertools
import json

import pytest

from support import clr, perf
from support.nettrace import Trace
from support.schemas import validate
from support.tool import SAMPLES, method_of, only, run, run_json
from support.universal import two_programs

POLL, SLEEP = "System.Threading.Thread.PollGC", "System.Threading.Thread.Sleep"
USUAL = {"App.Load": 900, "App.Weigh": 600, "App.Ship": 300, "App.Dock": 300}
SLOW = USUAL | {"App.Weigh": 1200}


@pytest.fixture
def make(tmp_path):
    """Writes a run. Each dict of counts is one iteration of 100 operations, or with `plain` all there is."""
    numbers = itertools.count()

    def write(*iterations, speed=1, plain=True, before=()):
        names = dict.fromkeys(name for counts in iterations for name in counts)
        code = {name: clr.Body(name, 0x10000 * (index + 1)) for index, name in enumerate(names)}
        trace = Trace().add(clr.load(clr.APP), *before, *map(clr.load, code.values()))
        for counts in iterations:
            trace.add(*[] if plain else [clr.iteration_start(100)])
            for name, count in counts.items():
                trace.sample(code[name], count=round(count * speed))
            trace.add(*[] if plain else [clr.iteration_stop(100)])
        return trace.write(tmp_path / f"{next(numbers)}.nettrace")

    return write


def store(trace, *options):
    path = trace.with_suffix(".json")
    run("report", trace, "-o", path, *options)
    return path


def diff(base, compare, *options):
    """The diff of the traces, once that of their stored reports is known to equal it."""
    result = validate("diff", run_json("diff", "--base", *base, "--compare", *compare, *options))
    kept = [option for option in options if option == "--benchmark"]
    stored = {trace: store(trace, *kept) for trace in {*base, *compare}}
    assert run_json("diff", "--base", *map(stored.get, base), "--compare", *map(stored.get, compare), *options) == result
    return result


def moved(result):
    return {method["name"]: method["verdict"] for method in result["methods"]
            if method["verdict"] in ("regressed", "improved")}


def notes(result):
    return {note["code"] for note in result["notes"]}


def test_a_change_shows_through_the_machines_speed(make):
    result = diff([make(USUAL, speed=speed) for speed in (1, 1.5, 2)], [make(SLOW, speed=speed) for speed in (0.5, 1, 1.5)])
    weigh = result["methods"][0]
    assert (result["verdict"], result["test"], moved(result)) == ("regressed", "welch", {"App.Weigh": "regressed"})
    assert weigh["ratio_low"] < weigh["ratio"] == 2 < weigh["ratio_high"]
    assert (weigh["base"]["self"], weigh["compare"]["self"]) == (900, 1200)
    assert result["scale"] == pytest.approx(2 / 3)
    assert method_of(result, "App.Load")["verdict"] == "unchanged"
    assert (result["run"]["ratio"], result["run"]["verdict"]) == (pytest.approx(2700 / 3150), "inconclusive")


def test_a_uniform_slowdown_is_the_whole_runs(make):
    base, slow = [make(USUAL) for _ in range(3)], [make(USUAL, speed=1.5) for _ in range(3)]
    result = diff(base, slow)
    assert (result["verdict"], result["run"]["verdict"], result["run"]["ratio"], moved(result)) == (
        "regressed", "regressed", 1.5, {})
    assert diff(slow, base)["verdict"] == "improved"
    assert diff(base, base)["verdict"] == "unchanged"

    result = diff(base[:2], slow)
    assert (result["verdict"], result["run"]["verdict"], result["run"]["ratio"]) == ("inconclusive", "inconclusive", 1.5)
    assert result["test"] == "counting_noise" and "counting_noise_only" in notes(result)


def test_too_few_samples_are_not_unchanged(make):
    result = diff([make(USUAL, speed=0.02)], [make(USUAL, speed=0.02)])
    assert {result["verdict"], *(method["verdict"] for method in result["methods"])} == {"inconclusive"}
    empty = diff([make({})], [make({"App.Load": 0})])
    assert empty["verdict"] == "inconclusive" and "no_samples" in notes(empty)


def test_polls_and_waits_get_no_verdict(make):
    result = diff([make(USUAL | {POLL: 100, SLEEP: 100})], [make(USUAL | {POLL: 900, SLEEP: 2000})])
    assert not moved(result) and method_of(result, POLL)["verdict"] is method_of(result, SLEEP)["verdict"] is None
    assert result["run"]["ratio"] == pytest.approx(3000 / 2200)


def test_threshold_and_exit_status(make):
    base, slow = make(USUAL), make(SLOW)
    run("diff", base, slow)
    run("diff", base, slow, "--fail-on-regression", status=1)
    run("diff", slow, base, "--fail-on-regression")
    run("diff", base, slow, "--fail-on-regression", "--threshold", "95%", status=1)
    run("diff", base, slow, "--fail-on-regression", "--threshold", "105")
    small = run("diff", base, slow, "--threshold", "0.5", "--json")
    assert json.loads(small.stdout)["threshold"] == 0.005 and "means 0.5%; write 50%" in small.stderr
    for bad in "-1", "five", "nan", "5%%":
        run("diff", base, slow, f"--threshold={bad}", status=2)
    for arguments in [base], ["--base", base], [base, "--compare", slow]:
        run("diff", *arguments, status=2)


def test_a_filter_keeps_the_other_methods_as_the_yardstick(make):
    result = diff([make(USUAL)], [make(SLOW, speed=0.5)], "--method", "Weigh")
    assert (only(result["methods"])["ratio"], result["verdict"]) == (2, "regressed")


def test_methods_that_come_and_go(make):
    result = diff([make(USUAL | {"App.Old": 200, "App.Cold": 0})], [make(USUAL | {"App.New": 200})])
    assert moved(result) == {} and method_of(result, "App.New")["verdict"] == "moved"
    assert {method["name"]: method["changes"] for method in result["methods"] if method["changes"]} == {
        "App.New": ["appeared"], "App.Old": ["vanished"], "App.Cold": ["vanished"]}
    new = method_of(result, "App.New")
    assert new["ratio"] is new["base"]["sequence"] is None and new["ratio_low"] > 10


def test_what_else_changed(tmp_path):
    def write(name, tiers, size, inlinees):
        trace = Trace().add(clr.load(clr.APP))
        for number, tier in enumerate(tiers):
            body = clr.Body("App.<b>|Work", 0x1000 * (number + 1), tier, size, rejit_id=number)
            trace.add(clr.jitting_started(body), *(clr.inlined(body, clr.Body(each, 0)) for each in inlinees), clr.load(body))
        return trace.sample(body, count=100).write(tmp_path / f"{name}.nettrace")

    base = write("base", ["Tier0", "Tier1"], 93, ["App.Kept", "App.Lost", "App.Lost"])
    compare = write("compare", ["Tier0"], 46, ["App.Kept", "App.Won"])
    method = only(diff([base], [compare])["methods"])
    assert method["changes"] == ["sequence", "tiers", "size", "inlining"]
    assert [[method[side][key] for key in ("sequence", "by_tier", "size", "only_inlined_here")]
            for side in ("base", "compare")] == [
        [["Tier0", "Tier1"], {"Tier1": 100}, 93, ["App.Lost"]], [["Tier0"], {"Tier0": 100}, 46, ["App.Won"]]]
    assert (r"| `App.<b>\|Work()` | sequence was Tier0 -> Tier1, now Tier0; samples were Tier1 100%, now Tier0 100%; "
            "code was 93 bytes, now 46; no longer inlines App.Lost; now inlines App.Won |"
            ) in run("diff", base, compare, "--format", "markdown").stdout

    assert only(diff([base, compare], [compare])["methods"])["changes"] == ["tiers"]
    silent = write("silent", ["Tier0", "Tier1"], 93, [])
    method = only(diff([base], [silent])["methods"])
    assert (method["changes"], method["base"]["only_inlined_here"]) == ([], None)


def test_iterations_are_no_replicates_and_the_unit_is_an_operation(make):
    base, slow = (make(*[counts] * 4, speed=0.25, plain=False) for counts in (USUAL, SLOW))
    result = diff([base], [slow], "--benchmark")
    assert (result["unit"], result["replicate"], result["run"]["base"]["replicates"]) == ("ns_per_op", "run", 1)
    assert (moved(result), result["run"]["verdict"]) == ({"App.Weigh": "regressed"}, "inconclusive")
    # Each sample is a millisecond, and an iteration has 100 operations.
    assert [result["run"][side]["ns_per_op"] for side in ("base", "compare")] == pytest.approx([5.25e6, 6.75e6], 1e-4)
    assert [result["methods"][0][side]["ns_per_op"] for side in ("base", "compare")] == pytest.approx([1.5e6, 3e6], 1e-4)
    assert diff([base] * 3, [slow] * 3, "--benchmark")["run"]["verdict"] == "regressed"


def test_intervals_are_used_where_every_input_has_them(make):
    base, slow = (make(*[counts] * 4, speed=0.25, plain=False) for counts in (USUAL, SLOW))
    wanted, stored = run_json("diff", base, slow, "--benchmark"), store(slow, "--benchmark")
    assert run_json("diff", base, slow) == run_json("diff", base, stored) == wanted
    assert run("diff", base, slow, "--format", "html").stdout == run("diff", base, slow, "--format", "html", "--benchmark").stdout
    assert run_json("diff", base, slow, "--no-benchmark")["unit"] == "samples"
    run("diff", base, stored, "--no-benchmark", status=2)
    run("diff", base, slow, "--no-benchmark", "--benchmark", status=2)

    plain = make(SLOW)
    mixed = run("diff", "-", plain, "--json", stdin=base.read_bytes())
    assert f"{plain} gives no measured iterations" in mixed.stderr
    assert (json.loads(mixed.stdout)["unit"], moved(json.loads(mixed.stdout))) == ("samples", {"App.Weigh": "regressed"})


def test_a_report_needs_only_the_basic_keys(tmp_path):
    def write(name, counts, sequence):
        methods = [{"name": full, "namespace": full.rpartition(".")[0], "method": full.rpartition(".")[2], "self": count,
                    "sequence": sequence} for full, count in counts.items()]
        native = {"pid": 1, "runtime": None, "samples": {"total": 10 ** 6}, "methods": []}
        managed = {"pid": 2, "runtime": {"version": "10.0.0"}, "samples": {"total": sum(counts.values())}, "methods": methods}
        (tmp_path / name).write_text(json.dumps({"schema": "clrtrace.report/1", "processes": [native, managed],
                                                 "trace": {"sample_source": "eventpipe"}}))
        return tmp_path / name

    result = run_json("diff", write("a.json", USUAL | {POLL: 100, SLEEP: 100}, ["Tier0", "Tier1"]),
                      write("b.json", SLOW | {POLL: 900, SLEEP: 2000}, ["Tier0"]))
    assert moved(result) == {"App.Weigh": "regressed"} and result["run"]["ratio"] == pytest.approx(3600 / 2200)
    assert [result["methods"][0][side]["sequence"] for side in ("base", "compare")] == [["Tier0", "Tier1"], ["Tier0"]]


def test_a_method_that_is_the_whole_run_needs_runs_as_that_does(make):
    base, slow = ([make({"App.Only": count + extra}) for extra in (-3, 0, 3)] for count in (500, 750))
    method = only(diff(base, slow)["methods"])
    assert (method["verdict"], method["scaled"], method["ratio"]) == ("regressed", False, 1.5)
    assert diff(base[:1], slow[:1])["verdict"] == "inconclusive"


@pytest.mark.parametrize("speed", [1, 1.3])
@pytest.mark.parametrize("harness", [40, 150, 600])
def test_a_hot_method_cannot_outvote_its_harness(make, harness, speed):
    result = diff([make({"App.Hot": 900, "App.Harness": harness})],
                  [make({"App.Hot": 2700, "App.Harness": harness}, speed=speed)])
    assert moved(result) == {"App.Hot": "regressed"}


def test_addresses_in_signatures_do_not_tell_methods_apart(make):
    def stub(address):
        return [clr.load(clr.Body("dynamicClass.Stub", 0x100, "FullOpts", signature=f"void  (pMT: {address}*)"))]

    result = diff([make(USUAL, before=stub("0x7fd45a8393d0"))], [make(USUAL, before=stub("00007FFB1A2B3C48"))])
    assert {method["name"] for method in result["methods"]} == set(USUAL)


def test_the_whole_run_is_welchs_test(make):
    """On Student's sleep data R gives p = 0.07939. Far from zero, logarithms change little of that."""
    groups = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2], [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    base, compare = ([make({"App.Load": round(1000 + 40 * extra)}) for extra in group] for group in groups)
    result = run_json("diff", "--base", *base, "--compare", *compare, "--method", "none")
    assert result["run"]["p_value"] == pytest.approx(0.07939, abs=0.002)


def test_real_traces_and_their_reports_agree(tmp_path):
    names = ["tiers", "default", "untiered"]
    for name in names:
        (tmp_path / f"{name}.gz").write_bytes((SAMPLES / f"{name}.nettrace.gz").read_bytes())
    traces = [tmp_path / f"{name}.gz" for name in names]
    prune = method_of(diff(traces, traces[::-1]), "Orchard.Grove.Prune")
    assert (prune["ratio"], prune["changes"]) == (pytest.approx(1), [])
    pick = method_of(diff(traces[:2], traces[2:]), "Orchard.Grove.Pick")
    assert (pick["base"]["sequence"][-1], pick["compare"]["sequence"]) == ("Tier1", ["FullOpts"])


def test_the_same_process_is_picked_from_a_report(tmp_path):
    trace = two_programs().write(tmp_path / "a.nettrace")
    diff([trace], [trace])
    results = [diff([trace], [trace], "--pid", process["pid"])["methods"]
               for process in run_json("report", trace)["processes"]]
    assert results[0] != results[1]
    run("diff", store(trace), trace, "--process", "absent", status=2)


def perf_run(folder, counts):
    names = {name: perf.HEAP + 0x100 * index for index, name in enumerate(counts)}
    data = perf.Data().comm("app").mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY)
    for name, count in counts.items():
        data.sample(names[name], count=count)
    folder.mkdir()
    (folder / "perf-100.map").write_bytes(perf.perf_map(*((start, 0x100, name) for name, start in names.items())))
    return data.write(folder / "perf.data")


def test_eventpipes_samples_are_not_judged_against_true_ones(make, tmp_path):
    def symbols(counts):
        return {"void [App] {}::{}()".format(*name.rsplit(".", 1)): count for name, count in counts.items()}

    base = [perf_run(tmp_path / name, symbols(USUAL | {SLEEP: 1})) for name in "abc"]
    result = diff(base, [make(SLOW | {SLEEP: 2000}) for _ in base])
    assert (result["verdict"], result["run"]["reason"], moved(result)) == ("inconclusive", "the samplers differ", {})
    assert method_of(result, SLEEP)["verdict"] is None


@pytest.mark.parametrize("unnamed, wanted", [
    ((600, 0), {}), ((600, 600), {"App.Weigh": "regressed"}), ((9000, 9000), {"App.Weigh": "regressed"})])
def test_a_method_that_one_side_could_not_name_is_not_new(tmp_path, unnamed, wanted):
    def write(name, counts, unnamed):
        code = {name: clr.Body(name, 0x10000 * (index + 1)) for index, name in enumerate(counts)}
        trace = Trace().add(*map(clr.load, [clr.APP, *code.values()])).sample(0x900000, count=unnamed)
        for each, count in counts.items():
            trace.sample(code[each], count=count)
        return [trace.write(tmp_path / name)]

    base = write("a", {name: count for name, count in USUAL.items() if name != "App.Weigh"}, unnamed[0])
    compare = write("b", USUAL, unnamed[1])
    assert moved(diff(base, compare)) == wanted and moved(diff(compare, base)).keys() == wanted.keys()
    assert ("unnamed samples could explain 1 change" in run("diff", *base, *compare).stdout) == (not wanted)



def test_events_and_symbols_spell_one_method_alike(tmp_path):
    symbols = {"void [App] App::Gen()": 300, "void [App] dynamicClass::Match(Runner /* MT: 0x7fd1f54e2558 */)": 300}
    bodies = [clr.Body("App.Gen", perf.HEAP, signature="generic void  ()"),
              clr.Body("dynamicClass.Match", perf.HEAP + 0x100, signature="void  (pMT: 0x7fd45a8393d0)")]
    events = Trace().add(*map(clr.load, [clr.APP, *bodies])).write(tmp_path / "a.nettrace")
    methods = diff([events], [perf_run(tmp_path / "b", symbols)])["methods"]
    assert sorted((method["name"], method["compare"]["self"]) for method in methods) == [("App.Gen", 300), ("dynamicClass.Match", 300)]


def test_native_code_that_no_stack_touched_has_not_vanished(tmp_path):
    result = diff([perf_run(tmp_path / "a", {"work": 50, "memcpy": 1})], [perf_run(tmp_path / "b", {"work": 50})])
    assert method_of(result, "memcpy")["changes"] == []


def recording_of(folder, **benchmarks):
    """A process for each benchmark, with its samples in one iteration."""
    folder.mkdir()
    (folder / "clrtrace-record.json").write_text('{"schema": "clrtrace.record/1"}')
    body = clr.Body("App.Work", 0x1000)
    for pid, (name, count) in enumerate(benchmarks.items(), 1):
        trace = Trace(pid=pid).add(clr.load(clr.APP), clr.load(body), clr.benchmark_start(name))
        for _ in range(3):
            trace.add(clr.iteration_start(100)).sample(body, count=count).add(clr.iteration_stop(100))
        trace.write(folder / f"{pid}.nettrace")
    return folder


def test_runs_of_several_benchmarks_with_none_in_common_are_inconclusive(tmp_path):
    base = recording_of(tmp_path / "base", Ints=100, Linq=90)
    result = diff([base], [recording_of(tmp_path / "other", Spans=300)], "--benchmark")
    assert result["run"]["base"]["benchmark"] == "Ints"
    assert (result["verdict"], result["run"]["reason"]) == ("inconclusive", "the benchmarks differ")


def test_reports_as_other_tools_leave_them(make):
    base, slow = store(make(USUAL)), store(make(SLOW))
    wanted, text = run_json("diff", base, slow), slow.read_text()
    later = json.loads(text) | {"added": [{"in": "a later release"}]}
    for content in text.encode("utf-16"), gzip.compress(text.encode()), json.dumps(later, sort_keys=True, indent=1).encode():
        slow.write_bytes(content)
        assert run_json("diff", base, slow) == wanted


def test_a_method_that_a_report_leaves_out_has_not_vanished(make):
    result = run_json("diff", make(USUAL), store(make(USUAL | {"App.Dock": 299}), "--top", "3"))
    dock = method_of(result, "App.Dock")
    assert (dock["verdict"], dock["changes"], dock["compare"]["self"]) == ("inconclusive", [], None)
    assert "partial_report" in notes(result)


@pytest.mark.parametrize("good, bad, message", [
    ("report/1", "report/2", "newer than this clrtrace"), ("report/1", "diff/1", "neither a trace nor"),
    ('"schema"', '"other"', "neither a trace nor"), ('"self": 900', '"self": -900', 'the "self" of a method'),
    ('"name": "App.Load"', '"name": 7', 'the "name" of a method'), ('"methods"', '"methods', "line ")])
def test_a_bad_report_is_named(make, good, bad, message):
    path = store(make(USUAL, speed=1))
    path.write_text(json.dumps(json.loads(path.read_text())).replace(good, bad))
    error = run("diff", path, path, status=3).stderr
    assert str(path) in error and message in error


def test_what_a_report_cannot_give(make):
    plain, measured = store(make(USUAL)), store(make(USUAL, plain=False), "--benchmark")
    assert "stored with --benchmark" in run("diff", plain, plain, "--benchmark", status=2).stderr
    assert "give --benchmark to both" in run("diff", plain, measured, status=2).stderr
    assert "cannot be narrowed" in run("diff", plain, plain, "--from", "5", status=2).stderr
