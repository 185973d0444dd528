"""report --callers and --callees."""
import json
import re

import pytest

from support import clr, pages
from support.nettrace import Trace
from support.pages import COUNT_EARLY, MAIN, SERVE, STOCK
from support.schemas import validate
from support.tool import SAMPLES, only, process_of, report, run


def trees(path, direction, pattern, *options):
    return process_of(validate("report", report(path, f"--{direction}", pattern, *options)))[direction]


def outline(entry):
    return [(node["depth"], node["name"].rpartition(".")[2], node["samples"]) for node in entry["tree"]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return pages.shop(tmp_path_factory.mktemp("shop"))


def test_callers_reach_the_root_and_join_the_versions(shop):
    count = only(trees(shop, "callers", r"\.Count$"))
    assert (count["name"], count["self"], count["inclusive"]) == ("Shop.Till.Count", 270, 270)
    assert outline(count) == [(1, "Serve", 250), (2, "Main", 250), (1, "Stock", 20), (2, "Main", 20)]


def test_callees_keep_every_sample(shop):
    assert outline(only(trees(shop, "callees", "Main"))) == [
        (1, "Serve", 300), (2, "Count", 250), (1, "Stock", 100), (2, "Count", 20), (1, "Sleep", 100)]


def test_each_match_has_a_tree_and_top_cuts_them(shop):
    assert [(entry["method"], entry["inclusive"]) for entry in trees(shop, "callers", "Till")] == [
        ("Serve", 300), ("Count", 270)]
    assert only(trees(shop, "callers", "Till", "--top", "1"))["method"] == "Serve"


def test_filters_apply(shop):
    assert outline(only(trees(shop, "callers", "Count", "--from", "399.5"))) == [(1, "Stock", 20), (2, "Main", 20)]


def test_only_what_was_asked_for_is_added(shop):
    assert not {"callers", "callees"} & set(process_of(report(shop)))
    assert "callees" not in process_of(report(shop, "--callers", "Count"))
    assert {"callers", "callees"} <= set(process_of(report(shop, "--callers", "Count", "--callees", "Main")))


def test_a_cut_stack_hangs_under_a_marked_root(tmp_path):
    path = pages.cut(tmp_path)
    count = only(trees(path, "callers", "Count"))
    assert outline(count) == [(1, "Serve", 6), (2, "Main", 6), (1, "Stock", 4), (2, "[stack cut]", 4)]
    assert count["tree"][-1]["kind"] == "stack_cut"
    assert re.search(r"4 +40.0% .*\[stack cut\]", run("report", path, "--callers", "Count").stdout)


def test_recursion_counts_a_sample_once(tmp_path):
    trace = pages.loaded(MAIN, SERVE, STOCK, COUNT_EARLY).sample(COUNT_EARLY, SERVE, STOCK, SERVE, SERVE, MAIN, count=5)
    path = pages.finished(trace, tmp_path)
    assert outline(only(trees(path, "callers", "Serve"))) == [(1, "Stock", 5), (2, "Serve", 5), (3, "Main", 5)]
    assert outline(only(trees(path, "callees", "Serve"))) == [(1, "Stock", 5), (2, "Serve", 5), (3, "Count", 5)]


def test_an_unnamed_frame_is_not_skipped(tmp_path):
    path = pages.finished(pages.loaded(MAIN, SERVE).sample(SERVE, 0x999000, MAIN, count=3), tmp_path)
    assert [node["kind"] for node in only(trees(path, "callers", "Serve"))["tree"]] == ["unresolved", "method"]


def test_text_merges_small_branches_and_json_does_not(tmp_path):
    rare = [clr.Body(f"Shop.Rare.Visit{i}", 0x10000 + 0x100 * i) for i in range(12)]
    trace = pages.loaded(MAIN, SERVE, STOCK, *rare).sample(SERVE, MAIN, count=188)
    for body in rare:
        trace.sample(STOCK, body, MAIN)
    path = pages.finished(trace, tmp_path)
    text = run("report", path, "--callees", "Main").stdout
    assert len(re.findall(r"Visit\d+\(\) \.\.\.", text)) == 9 and "Stock" not in text
    assert re.search(r"3 +1.5% .*\[merged\]", text) and "fewer than 2 samples" in text
    assert len(only(trees(path, "callees", "Main"))["tree"]) == 25


def test_trees_of_a_real_trace_add_up():
    process = process_of(report(SAMPLES / "tiers.nettrace.gz", "--callers", ".", "--callees", "."))
    assert len(process["callers"]) == sum(method["inclusive"] > 0 for method in process["methods"]) > 10
    for entry in process["callers"] + process["callees"]:
        left = [entry["inclusive"]]
        for node in entry["tree"]:
            left[node["depth"] - 1] -= node["samples"]
            assert left[node["depth"] - 1] >= 0
            left[node["depth"]:] = [node["samples"]]
    crush = only(entry for entry in process["callees"] if entry["name"] == "Orchard.Press.Crush")
    assert crush["self"] + sum(node["samples"] for node in crush["tree"] if node["depth"] == 1) == crush["inclusive"]


def test_no_match_is_said(shop):
    assert "matches no sampled method" in run("report", shop, "--callers", "Nothing").stdout
    assert trees(shop, "callers", "Nothing") == []


def test_bad_usage(shop):
    assert "--callees" in run("report", shop, "--callees", "(", status=2).stderr
    assert "HTML" in run("report", shop, "--callers", "Count", "--format", "html", status=2).stderr


def test_names_stay_text(tmp_path):
    path = pages.hostile(tmp_path)
    names = {node["name"] for node in only(trees(path, "callees", "Main"))["tree"]}
    assert names == {"Evil." + name.replace("\ud800", "\ufffd") for name in pages.HOSTILE_NAMES}
    for form in ("text", "markdown"):
        text = run("report", path, "--callees", "Main", "--format", form).stdout
        assert "\x1b" not in text and "line\nbreak" not in text and "break" in text
    rows = [line for line in text.splitlines() if "Evil." in line]
    assert len(rows) == len(names)
    for row in rows:
        assert len(re.findall(r"(?<!\\)\|", row)) == 4
        assert "<" not in re.sub(r"(`+).*\1", "", row)


def test_all_trees_together_keep_to_their_limit(tmp_path):
    """800 methods on one stack would have 800 * 799 nodes."""
    chain = [clr.Body(f"App.Chain.Link{number}", 0x10000 + 0x100 * number) for number in range(800)]
    path = Trace().add(*map(clr.load, chain)).sample(*chain).write(tmp_path / "a")
    process = only(json.loads(run("report", path, "--json", "--callers", ".", "--callees", ".").stdout)["processes"])
    assert 400_000 < sum(len(each["tree"]) for each in process["callers"] + process["callees"]) <= 500_000
    for direction, step in ("callers", 1), ("callees", -1):
        for each in process[direction]:
            neighbour = int(each["name"].removeprefix("App.Chain.Link")) + step
            expected = [f"App.Chain.Link{neighbour}"] * (0 <= neighbour < len(chain))
            assert [node["name"] for node in each["tree"] if node["depth"] == 1] == expected
