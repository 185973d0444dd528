"""verify: checks that are limited to benchmark cases, and JUnit XML."""

import json
from xml.etree import ElementTree

import pytest

from support import clr
from support.nettrace import Trace
from support.tool import only, run
from support.verifying import CORE, expect, verify

EARLY = clr.Body("App.Work", 0x10000, "Tier0", 300)
FINAL = EARLY.then("Tier1", 0x20000, size=100)


def measure(trace, name, body):
    """Only the warm-up always runs early code."""
    trace.add(clr.benchmark_start(name)).sample(EARLY, count=50)
    return (
        trace.add(clr.iteration_start(10)).sample(body, count=20).add(clr.iteration_stop(10), clr.benchmark_stop(name))
    )


def launch(folder, pid, name, job, body, cut=False):
    """The command line comes last, so a cut takes it."""
    bodies = [EARLY, FINAL] if body is FINAL else [EARLY]
    trace = Trace(pid=pid).add(*map(clr.load, [CORE, clr.APP, *bodies]), at=pid)
    measure(trace, name, body)
    if not cut:
        trace.add(clr.process_info(f"dotnet Run.dll --benchmarkName {name} --job {job} --benchmarkId 0"))
        trace.add(*clr.rundown(CORE, clr.APP, *bodies))
    trace.write(folder / f"{pid}.nettrace", cut=cut)


@pytest.fixture
def whole_run(tmp_path):
    (folder := tmp_path / "run").mkdir()
    launch(folder, 1, "App.Sum(N: 1)", "Tiered", FINAL)
    launch(folder, 2, "App.Sum(N: 2)", "Tiered", FINAL)
    launch(folder, 3, "App.Sum(N: 1)", "Stuck", EARLY)
    return folder


CHECKS = [{"final_tier": True}, {"method": "Work$", "max_size": 100}, {"method": "Work$", "sequence": "Tier0 Tier1"}]


@pytest.mark.parametrize("options", [(), ("--benchmark",)])
@pytest.mark.parametrize(
    "case, verdict, pids",
    [
        ("Tiered", "proved", [1, 2]),
        ("Sum(N: 2)", "proved", [2]),
        ("Sum(N: 1)", "refuted", [3, 1]),
        ("App.Sum(N: 1), job Stuck", "refuted", [3]),
        ("Teired", "inconclusive", []),
    ],
)
def test_a_check_sees_the_iterations_of_its_cases(tmp_path, whole_run, case, verdict, pids, options):
    result = expect(tmp_path, whole_run, *({**check, "case": case} for check in CHECKS), options=options)
    for check in result["checks"]:
        assert (check["case"], check["verdict"], [match["pid"] for match in check["matches"]]) == (case, verdict, pids)
    assert all(match["samples"] == 20 and "App.Sum" in match["case"] for match in result["checks"][0]["matches"])
    assert pids or "App.Sum(N: 2), job Tiered" in result["checks"][0]["reason"]


def test_other_checks_of_the_file_still_see_all_samples(tmp_path, whole_run):
    checks = expect(tmp_path, whole_run, {"final_tier": True, "case": "Tiered"}, {"final_tier": True})["checks"]
    assert [[match["samples"] for match in check["matches"]] for check in checks] == [[20, 20], [70, 70, 70]]


def test_the_option_passes_over_the_checks_of_other_cases(tmp_path, whole_run):
    assert [verify(whole_run, "--case", job)["verdict"] for job in ("Tiered", "Stuck")] == ["proved", "refuted"]
    tiered, stuck, misspelt = ({"final_tier": True, "case": job} for job in ("Tiered", "Stuck", "Stuk"))
    for checks, verdict in ([tiered, stuck], "proved"), ([stuck], "inconclusive"), ([stuck, misspelt], "inconclusive"):
        result = expect(tmp_path, whole_run, *checks, options=("--case", "Tiered"))
        assert (result["verdict"], result["passed_over"], len(result["checks"])) == (verdict, 1, len(checks) - 1)


def test_the_cases_of_one_process_are_told_apart(tmp_path):
    trace = Trace().add(*map(clr.load, [CORE, clr.APP, EARLY, FINAL]))
    path = measure(measure(trace, "App.First", EARLY), "App.Second", FINAL).write(tmp_path / "a")
    checks = expect(tmp_path, path, *({"final_tier": True, "case": case} for case in ("First", "Second", "App")))
    assert [[(match["case"], match["share"]) for match in check["matches"]] for check in checks["checks"]] == [
        [("App.First", 0)],
        [("App.Second", 1)],
        [("App.First", 0), ("App.Second", 1)],
    ]


@pytest.mark.parametrize("markers", [True, False])
def test_a_launch_whose_job_was_lost_may_be_of_any(tmp_path, whole_run, markers):
    options = "--case", "Tiered", "--method", "Work$", "--max-size", 100
    assert verify(whole_run, *options)["verdict"] == "proved"
    if markers:
        launch(whole_run, 4, "App.Sum(N: 3)", "Tiered", EARLY, cut=True)
    else:
        Trace(pid=4).add(*map(clr.load, [CORE, clr.APP, EARLY])).write(whole_run / "4.nettrace", cut=True)
    for result in verify(whole_run, *options), expect(tmp_path, whole_run, {**CHECKS[1], "case": "Tiered"}):
        assert result["verdict"] == "inconclusive" and "case may match" in only(result["checks"])["reason"]
    assert expect(tmp_path, whole_run, {**CHECKS[1], "case": "Stuck"})["verdict"] == "refuted"


def test_junit_has_a_test_for_each_check_and_each_loss(tmp_path, whole_run):
    launch(whole_run, 4, "App.Sum(N: 3)", "Tiered", FINAL, cut=True)
    checks = [{"method": "Work$", "sequence": "Tier0 .*", "case": "<no>"}, CHECKS[1], {"min_named": 1}]
    (tmp_path / "expect.json").write_text(json.dumps(checks))
    run("verify", whole_run, "--expect", tmp_path / "expect.json", "-o", tmp_path / "out.xml", status=1)
    tests = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
    assert [test[0].tag for test in tests] == ["skipped", "failure", "system-out", "skipped"]
    assert tests[0].get("name").endswith("in case <no>") and tests[3].get("name") == "truncated"
    assert "pid 3" in tests[1][0].text and "300 bytes" in tests[1][0].get("message")
