"""`clrtrace batch --base --compare`."""
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.batch import files_of, small_trace, summary_of
from support.benchmark_cases import benchmark, ns_per_op, whole_run
from support.ctf import write_folder
from support.schemas import validate
from support.tool import only, run

SIDES = ["--base", "base", "--compare", "compare"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pairs(files, *options, **how):
    write_folder(Path(), files)
    run("batch", *SIDES, "-o", "out", *options, **how)
    validate("batch", summary_of("out"))
    return summary_of("out")["pairs"]


def test_traces_pair_by_benchmark_and_not_by_file():
    slow, same, gone, new = pairs({
        "base/1.nettrace": benchmark("Slow"), "base/2.nettrace": benchmark("A.Same"), "base/3.nettrace": benchmark("Gone"),
        "compare/1.nettrace": benchmark("A.Same"), "compare/2.nettrace": benchmark("Slow", sort=210, size=0x80),
        "compare/3.nettrace": benchmark("New")})
    assert (slow["name"], slow["verdict"], slow["method"]) == ("Slow", "regressed", "App.Shop.Sort")
    assert [slow["base"]["ns_per_op"], slow["slowdown"], slow["method_ratio"]] == pytest.approx([220_000, 0.5, 2.1], rel=0.01)
    assert "256" in slow["method_change"] and "128" in slow["method_change"]
    assert (same["name"], same["verdict"]) == ("A.Same", "inconclusive")
    assert "1 regressed and 1 inconclusive of 2 compared" in Path("out/summary.md").read_text()
    assert [(pair["name"], pair["base"]["traces"], pair["diff"]) for pair in (gone, new)] == [("Gone", 1, None), ("New", 0, None)]

    direct = json.loads(run("diff", "--json", "--benchmark", "--base", "base/1.nettrace", "--compare", "compare/2.nettrace").stdout)
    paired = json.loads((Path("out") / slow["diff"]).read_text())["methods"]
    for method in *paired, *direct["methods"]:  # these depend on the number of pairs
        del method["p_value"], method["runs_needed"]
    assert paired == direct["methods"]
    pairs({}, "--fail-on-regression", status=1)
    pairs({}, "--fail-on-regression", "--threshold", "200", status=0)


def test_the_twenty_largest_regressions_lead_also_after_a_merge():
    files = {"base/broken.nettrace": b"junk"}
    for number in range(22):
        files[f"base/{number}"] = benchmark(f"Bench{number:02}")
        files[f"compare/x{number}"] = benchmark(f"Bench{number:02}", sort=200 + 5 * number)
    assert [pair["name"] for pair in pairs(files, status=3)] == [f"Bench{number:02}" for number in reversed(range(22))]
    lead = Path("out/summary.md").read_text().split("broken.nettrace")[0]
    assert lead.index("Bench21") < lead.index("Bench02") and "Bench01" not in lead

    for shard in "12":
        run("batch", *SIDES, "-o", "shared", "--shard", f"{shard}/2", status=(0, 3))
    run("batch", "--merge", "shared", "-o", "shared", status=3)
    assert files_of(Path("shared"), without=[".clrtrace-batch"]) == files_of(Path("out"), without=[".clrtrace-batch"])


def test_runs_of_one_benchmark_are_its_replicates():
    pair = only(pairs({f"{side}/{run}.nettrace": benchmark("Sort") for side, runs in [("base", 3), ("compare", 2)]
                       for run in range(runs)}))
    assert (pair["base"]["traces"], pair["compare"]["traces"]) == (3, 2)


def test_a_recording_of_two_benchmarks_is_in_two_pairs():
    files = {}
    for side, sort in ("base", 100), ("compare", 210):
        files |= {f"{side}/run/clrtrace-record.json": b'{"schema": "clrtrace.record/1"}',
                  f"{side}/run/1.nettrace": benchmark("Same", sort=300, pid=1), f"{side}/run/2.nettrace": benchmark("Slow", sort, pid=2)}
    assert [(pair["name"], pair["verdict"] == "regressed") for pair in pairs(files)] == [("Slow", True), ("Same", False)]


def test_traces_without_a_benchmark_pair_by_path_without_the_date():
    found = pairs({"base/web/app_20260101_120000.nettrace": small_trace(), "compare/web/app_20260202_130000.nettrace": small_trace(),
                   "compare/shop/app_20260202_130000.nettrace": small_trace()})
    assert [(pair["name"], pair["base"]["traces"], pair["compare"]["traces"]) for pair in found] == [
        ("shop/app", 0, 1), ("web/app", 1, 1)]


def test_only_the_diff_of_a_changed_trace_is_redone():
    found = pairs({f"{side}/{name}": benchmark(name) for side in ("base", "compare") for name in "AB"})
    times = [(Path("out") / pair["diff"]).stat().st_mtime_ns for pair in found]
    changed, kept = pairs({"compare/A": benchmark("A", sort=300)})
    assert changed["verdict"] == "regressed" and (Path("out") / kept["diff"]).stat().st_mtime_ns == times[1]


def test_sides_with_nothing_in_common_warn():
    write_folder(Path(), {"base/1.nettrace": benchmark("Gone"), "compare/1.nettrace": benchmark("New")})
    assert "nothing was compared" in run("batch", *SIDES, "-o", "out").stderr
    write_folder(Path(), {"compare/2.nettrace": benchmark("Gone")})
    assert "nothing was compared" not in run("batch", *SIDES, "-o", "out").stderr


JOBS = [("Mixed", "PgoOn", 100), ("Mixed", "PgoOff", 300), ("Sum(N: 1)", "Default", 50)]


def sides_of(pair):
    return [(pair[side]["job"], pair[side]["traces"], pair[side]["ns_per_op"]) for side in ("base", "compare")]


@pytest.mark.parametrize("options", [[], ["--benchmark"]])
def test_each_case_has_a_row(options):
    write_folder(Path(), whole_run("in", *JOBS))
    text = run("batch", "in", "-o", "out", *options).stdout
    cases = only(validate("batch", summary_of("out"))["traces"])["cases"]
    assert [(case["case"], case["parameters"], case["pid"], case["iterations"]) for case in cases] == [
        ("Mixed, job PgoOff", None, 2, 3), ("Mixed, job PgoOn", None, 1, 3), ("Sum(N: 1)", "N: 1", 3, 3)]
    assert [case["ns_per_op"] for case in cases] == pytest.approx([ns_per_op(sort) for sort in (300, 100, 50)], rel=0.01)
    assert ["Mixed", "PgoOff", "420", "us"] in [line.split()[:4] for line in text.splitlines()]


def test_jobs_are_never_pooled():
    slower = [("Mixed", "PgoOn", 400), *JOBS[1:], ("Mixed", "Server", 100)]
    found = pairs(whole_run("base/run", *JOBS) | whole_run("compare/run", *slower))
    assert [(pair["name"], pair["benchmark"], pair["verdict"] == "regressed") for pair in found] == [
        ("Mixed, job PgoOn", "Mixed", True), ("Mixed, job PgoOff", "Mixed", False), ("Mixed, job Server", "Mixed", False),
        ("Sum(N: 1)", "Sum(N: 1)", False)]
    assert sides_of(found[0]) == [("PgoOn", 1, pytest.approx(ns_per_op(sort), rel=0.01)) for sort in (100, 400)]
    assert sides_of(found[2]) == [(None, 0, None), ("Server", 1, None)]
    named = {subject["name"] for trace in summary_of("out")["traces"] for subject in trace["paired_as"]}
    assert named == {pair["name"] for pair in found}


def test_one_job_a_side_pairs_whatever_it_is_called():
    pair = only(pairs({"base/1": benchmark("Sort", job=".NET 8.0"), "compare/1": benchmark("Sort", job=".NET 10.0")}))
    assert (pair["name"], pair["base"]["job"], pair["compare"]["job"]) == ("Sort", ".NET 8.0", ".NET 10.0") and pair["diff"]


def test_a_summary_without_cases_gets_its_jobs_from_the_reports():
    """As release 1.0.0 wrote them, in which only the command line names the job."""
    wanted = pairs(whole_run("base/run", *JOBS) | whole_run("compare/run", *JOBS))
    summary = summary_of("out")
    for trace in summary["traces"]:
        trace["paired_as"] = [{"name": case["name"], "pid": case["pid"]} for case in trace.pop("cases")]
        report = json.loads(Path("out", trace["report"]).read_text())
        for process in report["processes"]:
            del process["benchmark"]["job"]
        Path("out", trace["report"]).write_text(json.dumps(report))
    Path("out/summary.json").write_text(json.dumps(summary))
    run("batch", "--merge", "out", "-o", "merged")
    assert summary_of("merged")["pairs"] == wanted


def test_a_damaged_report_fails_all_its_pairs_and_no_other():
    pairs(whole_run("base/run", *JOBS) | whole_run("compare/run", *JOBS) | {f"{side}/1": benchmark("Own") for side in ("base", "compare")})
    report = next(trace["report"] for trace in summary_of("out")["traces"] if trace["path"] == "base/run")
    Path("out", report).write_text("{")
    run("batch", "--merge", "-o", "out", status=3)
    assert {pair["name"]: report in (pair["error"] or "") for pair in summary_of("out")["pairs"]} == {
        "Mixed, job PgoOff": True, "Mixed, job PgoOn": True, "Own": False, "Sum(N: 1)": True}


def test_junit_has_a_test_for_each_pair_and_trace():
    name = 'Slow(S: "<&]]>\x01\uffff")'
    write_folder(Path(), {"base/1": benchmark(name), "compare/1": benchmark(name, sort=400), "base/2": benchmark("Gone"),
                          "base/bad.nettrace": b"junk", "base/notes.txt": b"notes"})
    suite = only(ElementTree.fromstring(run("batch", *SIDES, "-o", "out", "--format", "junit", status=3).stdout))
    assert {test.get("name"): [child.tag for child in test if child.tag != "system-out"] for test in suite} == {
        r'Slow(S: "<&]]>\x01\uffff")': ["failure"], "Gone": ["skipped"], "base/bad.nettrace": ["error"], "base/1": [], "base/2": [],
        "compare/1": []}
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["6", "1", "1", "1"]
    assert suite[0][0].get("message").startswith("Regressed")


def test_a_check_of_a_case_applies_where_that_ran_and_must_apply_somewhere():
    write_folder(Path("in"), {f"{name}.nettrace": benchmark(name) for name in "ABCDEF"})

    def verdicts(case, *options, status):
        Path("expect.json").write_text(json.dumps({"checks": [{"case": case, "method": "Sort$", "max_size": 16}]}))
        run("batch", "in", "-o", "out", "--expect", "expect.json", "--benchmark", *options, status=status)
        return [trace["verdict"] for trace in summary_of("out")["traces"]]
    assert verdicts("^B$", status=1) == [None, "refuted", None, None, None, None]
    assert not any(verdicts("Misspelt", status=4))
    assert validate("batch", summary_of("out"))["absent_cases"] == ["Misspelt"]
    for case, status, absent in ("^B$", 1, []), ("Misspelt", 4, ["Misspelt"]):
        for shard in "1/2", "2/2":
            verdicts(case, "--shard", shard, status=(0, 1))
        run("batch", "--merge", "-o", "out", status=status)
        assert summary_of("out")["absent_cases"] == absent


def test_traces_of_other_cases_are_skipped_but_not_all():
    files = {f"{side}/{name}.nettrace": benchmark(name) for side in ("base", "compare") for name in "AB"}
    assert only(pairs(files, "--case", "B"))["name"] == "B"
    assert summary_of("out")["counts"]["skipped"] == 2
    assert not pairs({}, "--case", "Misspelt", status=4)
