"""The real series that `make demo` shows. What changed, and when, is in samples/regression/Cache.cs and record.py."""
from support.tool import SAMPLES, only, run, run_json

FOLDER = SAMPLES / "regression/runs"
RUNS = sorted(FOLDER.iterdir())
BEFORE, AFTER = RUNS[:6], RUNS[6:]


def regressed(methods):
    return [method for method in methods if method["verdict"] == "regressed"]


def test_trend_finds_the_first_slow_run_and_the_method():
    change = only(only(run_json("trend", FOLDER)["series"])["changes"])
    assert (change["index"], change["verdict"]) == (len(BEFORE), "regressed")
    assert only(regressed(change["methods"]))["name"] == "Cache.Probe"


def test_only_the_runs_with_the_change_fail_a_build():
    run("trend", *BEFORE, "--fail-on-regression")
    run("diff", "--base", *BEFORE[:3], "--compare", *BEFORE[3:], "--fail-on-regression")
    run("trend", *RUNS, "--fail-on-regression", status=1)


def test_diff_shows_the_mask_that_became_a_division():
    probe = only(regressed(run_json("diff", "--asm", "--base", *BEFORE, "--compare", *AFTER)["methods"]))
    assert (probe["name"], probe["code"]) == ("Cache.Probe", "changed")
    assert {("-", "and"), ("+", "div")} <= {(row["op"], row["text"].split()[0]) for row in probe["listing"]}
