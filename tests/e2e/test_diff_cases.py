"""`clrtrace diff` on whole runs of benchmarks."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import clr, pages
from support.benchmark_cases import benchmark, ns_per_op, whole_run
from support.ctf import write_folder
from support.nettrace import Trace
from support.schemas import validate
from support.tool import only, run, run_json

BASE = [("Mixed", "PgoOn", 100), ("Mixed", "PgoOff", 300), ("Sum(N: 1)", "Default", 400), ("Gone", "Default", 100)]
COMPARE = [("Sum(N: 1)", "Default", 20), ("Mixed", "PgoOff", 300), ("Mixed", "PgoOn", 600), ("New", "Default", 100)]


@pytest.fixture(autouse=True)
def two_runs(tmp_path, monkeypatch):
    """Each case has three launches."""
    monkeypatch.chdir(tmp_path)
    write_folder(Path(), whole_run("base", *BASE * 3) | whole_run("compare", *COMPARE * 3))


def diff(*words, **how):
    return validate("diff", run_json("diff", *words, **how))


def times(result):
    return pytest.approx([result["run"][side]["ns_per_op"] for side in ("base", "compare")], rel=0.01)


def test_every_case_is_compared_and_the_worst_leads():
    result = diff("base", "compare", "--fail-on-regression", status=1)
    slow, fast, same, gone, new = cases = result.pop("cases")
    assert [(case["case"], case["verdict"] if case is not same else None, case["only_in"]) for case in cases] == [
        ("Mixed, job PgoOn", "regressed", None),
        ("Sum(N: 1)", "improved", None),
        ("Mixed, job PgoOff", None, None),
        ("Gone", None, "base"),
        ("New", None, "compare"),
    ]
    assert same["verdict"] in ("unchanged", "inconclusive")
    assert [ns_per_op(100), ns_per_op(600)] == times(slow) and slow["run"]["base"]["replicates"] == 3
    assert (fast["name"], fast["parameters"], gone["base_job"], new["base_job"]) == (
        "Sum(N: 1)",
        "N: 1",
        "Default",
        None,
    )
    del result["schema"]
    assert result.items() <= slow.items()


def test_stored_reports_give_the_same():
    for side in "base", "compare":
        run("report", side, "--benchmark", "-o", f"{side}.json")
    assert diff("base.json", "compare.json") == diff("base", "compare")
    assert diff("base.json", "compare.json", "--case", "Mixed") == diff("base", "compare", "--case", "Mixed")


def test_one_case_is_a_plain_diff_and_many_share_the_chance_of_a_false_alarm():
    write_folder(
        Path(),
        {
            name: data
            for side, step in (("a", 0), ("b", 60))
            for name, data in whole_run(
                side, *((case, None, 100 + step + noise) for case in "XYZ" for noise in (0, 9, 20))
            ).items()
        },
    )
    alone, among = diff("a", "b", "--case", "^X$"), diff("a", "b")["cases"][0]
    assert "cases" not in alone and among["case"] == "X"
    assert 0 < alone["run"]["p_value"] < 0.1 and among["run"]["p_value"] == pytest.approx(
        3 * alone["run"]["p_value"], rel=1e-3
    )


def test_traces_of_one_case_each_pair_by_case():
    write_folder(Path(), {"1": benchmark("A"), "2": benchmark("B", 300), "3": benchmark("B", 300), "4": benchmark("A")})
    cases = diff("--base", "1", "2", "--compare", "3", "4")["cases"]
    assert [(case["case"], case["run"]["ratio"]) for case in cases] == [("A", 1), ("B", 1)]
    run("report", "4", "--benchmark", "-o", "4.json")
    assert diff("--base", "1", "2", "--compare", "3", "4.json", "--case", "B")["run"]["compare"]["traces"] == ["3"]
    assert (
        "on the side of --compare"
        in run("diff", "--base", "1", "2", "--compare", "4", "4.json", "--case", "B", status=2).stderr
    )


def test_two_jobs_of_one_run():
    result = diff("base", "--base-job", "PgoOn", "--compare-job", "Off")
    assert (
        [ns_per_op(100), ns_per_op(300)] == times(result) and result["verdict"] == "regressed" and "cases" not in result
    )
    assert not [note for note in result["notes"] if "benchmark" in note["code"]]
    assert [ns_per_op(300), ns_per_op(600)] == times(
        diff("base", "compare", "--base-job", "PgoOff", "--compare-job", "PgoOn")
    )


@pytest.mark.parametrize(
    "words, message",
    [
        (["base", "--base-job", "PgoOn"], "one with --base-job and --compare-job"),
        (
            ["base", "--base-job", "Pgo", "--compare-job", "PgoOn"],
            "'Pgo' names several jobs; there are 'Default', 'PgoOff', 'PgoOn'",
        ),
        (["base", "--base-job", "PgoOn", "--compare-job", "Server"], "--compare-job: 'Server' names no job"),
        (["base", "--base-job", "PgoOn", "--compare-job", "On"], "both name the job 'PgoOn'"),
        (["base", "compare", "--case", "Gone"], "compare: no benchmark case matches"),
        (["base", "compare", "--case", "Sum", "--no-benchmark"], "contradict"),
        (["base", "other", "--case", "Mixed"], "choose with --base-job and --compare-job"),
    ],
)
def test_a_choice_that_cannot_be_made_says_why(words, message):
    write_folder(Path(), {"other": benchmark("Mixed", job="Server")})
    assert message in run("diff", *words, status=2).stderr


def test_the_cases_of_an_in_process_run_are_compared_one_by_one():
    for name, counts in ("a", (100, 200)), ("b", (100, 600)):
        body = clr.Body("App.Work", 0x1000)
        trace = Trace().add(clr.load(clr.APP), clr.load(body))
        for case, count in zip(("First", "Second"), counts, strict=True):
            trace.add(clr.benchmark_start(case), clr.iteration_start(1)).sample(body, count=count)
            trace.add(clr.iteration_stop(1), clr.benchmark_stop(case))
        trace.write(Path(name))
    assert {case["case"]: round(case["run"]["ratio"], 1) for case in diff("a", "b")["cases"]} == {
        "First": 1,
        "Second": 3,
    }


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_people_get_a_table_and_the_details_of_what_changed(form):
    text = run("diff", "base", "compare", "--format", form).stdout
    headline = only(line for line in text.splitlines() if "Regressed: 1 of 3 cases; 1 improved" in line)
    assert (
        "Mixed, job PgoOn" in headline
        and "App.Shop.Sort" in headline
        and ("**Fail.**" in headline) == (form == "markdown")
    )
    assert [text.count(label) for label in ("Mixed, job PgoOff", "Gone")] == [1, 1]
    assert text.index("only in the base") < text.rindex("App.Shop.Sort")
    assert text.count("EventPipe stops a thread") == 1


def test_junit_has_a_test_for_each_case():
    run("diff", "base", "compare", "-o", "cases.xml")
    tests = {test.get("name"): [child.tag for child in test] for test in only(ElementTree.parse("cases.xml").getroot())}
    assert len(tests) == 5 and [tests[name] for name in ("Mixed, job PgoOn", "Sum(N: 1)", "Gone")] == [
        ["failure"],
        ["system-out"],
        ["skipped"],
    ]


def test_the_page_has_the_stacks_of_each_case():
    cases = pages.Document(run("diff", "base", "compare", "--format", "html").stdout).data["cases"]
    assert [case["remark"] for case in cases] == [None, None, None, "only in the base", "not in the base"]
    for case, sorts in zip(cases[:3], [(100, 600), (400, 20), (300, 300)], strict=True):
        assert not case["diff"]["byModule"]
        assert case["diff"]["flame"]["nodes"][2:4] == [3 * 3 * (sort + 120) for sort in sorts]
