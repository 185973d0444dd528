"""Samples that weigh a period or a duration, in every view of them."""
import gzip
import json
import random
import re
from collections import Counter

import pytest

from support import clr, exports, perf
from support.pages import Document
from support.schemas import validate
from support.tool import method_of, only, process_of, report, run
from support.universal import JIT_MEMORY, Machine

MAIN, SHORT, LONG = 0x1110, 0x1210, 0x1310
SECONDS = 10**9
BLOCKED = ("--counter", "cswitch", "--no-images")


def program(trace, pid=7):
    trace.process(pid, "app").mapping(pid, 0x1000, 0x1000, JIT_MEMORY)
    trace.symbol(pid, 0x1100, 0x40, "void [App] App.P::Main()[Optimized]")
    trace.symbol(pid, 0x1200, 0x40, "void [App] App.P::Short()[QuickJitted]")
    return trace.symbol(pid, 0x1300, 0x40, "void [Lib] App.P::Long()[OptimizedTier1]")


def saved(trace, path):
    path.write_bytes(trace.bytes())
    return path


@pytest.fixture
def waits(tmp_path):
    """Fifty waits of 2 us on one thread, and one of 3 s on another."""
    trace = program(Machine())
    trace.cpu(7, SHORT, MAIN, kind="cswitch", count=50, weight=2000)
    return saved(trace.cpu(7, LONG, MAIN, kind="cswitch", weight=3 * SECONDS, tid=8), tmp_path / "waits.nettrace")


def test_json_ranks_by_weight_and_keeps_its_counts(waits):
    process = process_of(validate("report", report(waits, *BLOCKED, "--callees", "Main")))
    assert [(m["method"], m["self"], m["self_weight"], m["inclusive"], m["inclusive_weight"])
            for m in process["methods"]] == [
        ("Long", 1, 3 * SECONDS, 1, 3 * SECONDS), ("Short", 50, 100_000, 50, 100_000),
        ("Main", 0, 0, 51, 3 * SECONDS + 100_000)]
    assert [(t["tid"], t["samples"], t["weight"]) for t in process["threads"]] == [
        (8, 1, 3 * SECONDS), (7, 50, 100_000)]
    assert [(m["name"], m["self_weight"]) for m in process["modules"]] == [("Lib", 3 * SECONDS), ("App", 100_000)]
    assert process["samples"]["weight_by_tier"] == {"Tier0": 100_000, "Tier1": 3 * SECONDS}
    assert [(n["name"], n["samples"], n["weight"]) for n in only(process["callees"])["tree"]] == [
        ("App.P.Long", 1, 3 * SECONDS), ("App.P.Short", 50, 100_000)]


@pytest.mark.parametrize("form", ["text", "markdown"])
@pytest.mark.parametrize("view", [(), ("--callees", "Main")])
def test_people_see_the_weight_with_its_unit(waits, form, view):
    text = run("report", waits, *BLOCKED, "--format", form, *view).stdout
    text = text.replace("|", " ").replace("\\", "").replace("&gt;", ">").replace("&lt;", "<")
    assert re.search(r"\b1 +3.00 s +>99.9%.*Long.*\n +50 +100 us +<0.1%.*Short", text)


def test_the_page_is_drawn_by_weight(waits):
    data = Document(run("report", waits, *BLOCKED, "--format", "html").stdout).data
    process = only(data["processes"])
    assert (data["weightUnit"], process["samples"], process["total"]) == ("ns", 51, 3 * SECONDS + 100_000)
    assert process["flame"]["nodes"][2::4] == [process["total"], process["total"], 3 * SECONDS, 100_000]
    assert [method[1] for method in process["methods"]] == [3 * SECONDS, 100_000, 0]
    buckets = process["timeline"]["buckets"]
    assert sum(sum(bucket["tiers"]) for bucket in buckets) == process["total"]
    assert sum(bucket["running"] for bucket in buckets) == 51


def test_the_heavier_process_is_primary_and_the_heavier_unnamed_row_first(tmp_path):
    trace = program(program(Machine()), 9)
    trace.mapping(9, 0x8000, 0x1000, "/lib/a.so").mapping(9, 0x9000, 0x1000, "/lib/b.so")
    trace.cpu(7, SHORT, count=30).cpu(9, 0x8100, count=5).cpu(9, 0x9100, weight=40)
    first = validate("report", report(saved(trace, tmp_path / "two.nettrace"), "--no-images"))["processes"][0]
    assert (first["pid"], first["primary"]) == (9, True)
    assert [(row["module"], row["self"], row["self_weight"]) for row in first["unnamed"]] == [
        ("b.so", 1, 40), ("a.so", 5, 5)]


@pytest.mark.parametrize("form", ["folded", "speedscope"])
def test_exports_of_stacks_add_weights(waits, tmp_path, form):
    assert exports.stacks(exports.export(waits, form, tmp_path, *BLOCKED)) == {
        ("App.P.Main()", "App.P.Long()"): 3 * SECONDS, ("App.P.Main()", "App.P.Short()"): 100_000}


def test_viewers_are_told_the_unit(waits, tmp_path):
    def exported(form):
        return exports.export(waits, form, tmp_path, *BLOCKED).read_bytes()

    assert {profile["unit"] for profile in json.loads(exported("speedscope"))["profiles"]} == {"nanoseconds"}
    threads = [thread["samples"] for thread in json.loads(exported("firefox"))["threads"]]
    assert [(s["weightType"], s["weight"]) for s in threads] == [("tracing-ms", [0.002] * 50), ("tracing-ms", [3000])]
    pprof = exports.message(gzip.decompress(exported("pprof")))
    assert pprof[6][only(pprof[14])] == b"cswitch"
    microseconds = Counter()
    for event in json.loads(exported("chromium"))["traceEvents"]:
        if event["ph"] in "BE":
            microseconds[event["name"]] += event["ts"] if event["ph"] == "E" else -event["ts"]
    assert microseconds["App.P.Long()"] == pytest.approx(3e6) and microseconds["App.P.Short()"] == pytest.approx(100)


def test_equal_weights_are_shown_as_counts(tmp_path):
    def views(weight):
        path = saved(program(Machine()).cpu(7, SHORT, MAIN, count=3, weight=weight).cpu(7, LONG, weight=weight),
                     tmp_path / "equal.nettrace")
        commands = ("report",), ("report", "--callees", "Main"), ("export", "--format", "folded")
        return [run(*command, path, "--no-images").stdout for command in commands]

    assert views(100) == views(1) == views(0)
    assert "Weight" not in views(100)[0] and "App.P.Main();App.P.Short() 3\n" in views(100)[2]


def test_perfs_first_short_periods_do_not_make_a_method_hot(tmp_path):
    """In frequency mode perf starts with a period of 1, and raises it."""
    starting, working = (perf.HEAP + 0x100, perf.symbol("Start"), "/tmp/perf-100.map"), (
        perf.HEAP + 0x200, perf.symbol("Work"), "/tmp/perf-100.map")
    text = "".join(perf.script(starting, at=1 + i, event=f"{10**i} cycles") for i in range(4))
    text += perf.script(working, at=9, event="2000000 cycles")
    shown = run("report", "-", "--no-images", stdin=text.encode()).stdout
    assert re.search(r"1 +2,000,000 cycles +99.9%.*Work.*\n +4 +1,111 cycles +0.1%.*Start", shown)


def test_the_cost_of_an_operation_is_by_weight(tmp_path):
    trace = program(Machine()).add(clr.iteration_start(10), pid=7, tid=7)
    trace.cpu(7, SHORT, kind="cswitch", count=4, weight=50).cpu(7, LONG, kind="cswitch", weight=7000)
    trace.add(clr.iteration_stop(10), at=trace.now + 1, pid=7, tid=7)
    process = process_of(validate("report", report(saved(trace, tmp_path / "b.nettrace"), *BLOCKED, "--benchmark")))
    assert [method_of(process, f"App.P.{name}")["ns_per_op"] for name in ("Long", "Short")] == [700, 20]
    assert only(process["benchmark"]["iterations"])["weight"] == 7200


@pytest.mark.parametrize("stored", [False, True])
def test_a_diffs_flame_graph_compares_weights(tmp_path, stored):
    base, compare = (saved(program(Machine()).cpu(7, LONG, count=20, weight=weight), tmp_path / f"{weight}.nettrace")
                     for weight in (1, 2))
    if stored:
        run("report", compare, "--no-images", "-o", compare := tmp_path / "compare.json")
    data = Document(run("diff", base, compare, "--no-images", "--format", "html").stdout).data["cases"][0]["diff"]
    before, after = (data["flame"]["nodes"][2 + i] * side["sampleCost"] for i, side in enumerate(data["sides"]))
    assert after == pytest.approx(2 * before) and before > 0


@pytest.mark.parametrize("seed", range(5))
def test_call_trees_of_random_stacks_have_the_weight_of_each_path(tmp_path, seed):
    chance = random.Random(seed)
    trace = Machine().process(7, "app").mapping(7, 0x1000, 0x1000, JIT_MEMORY)
    for i in range(5):
        trace.symbol(7, 0x1100 + 0x100 * i, 0x40, f"void [App] App.P::M{i}()[Optimized]")
    expected = Counter()
    for _ in range(150):
        stack, weight = [chance.randrange(5)], chance.randrange(1, 1000)
        while chance.random() < 0.8:
            stack.append((stack[-1] + chance.randrange(1, 3)) % 5)
        trace.cpu(7, *(0x1110 + 0x100 * i for i in stack), weight=weight)
        for direction, frames in ("callers", stack), ("callees", stack[::-1]):
            for root in set(frames):
                path = frames[frames.index(root):]
                expected.update({(direction, *path[:end]): weight for end in range(2, len(path) + 1)})
    file = saved(trace, tmp_path / "random.nettrace")
    process = process_of(report(file, "--no-images", "--callers", ".", "--callees", "."))
    found = {}
    for direction in "callers", "callees":
        for entry in process[direction]:
            path = [int(entry["name"][-1])]
            for node in entry["tree"]:
                path[node["depth"]:] = [int(node["name"][-1])]
                found[(direction, *path)] = node["weight"]
    assert found == expected
