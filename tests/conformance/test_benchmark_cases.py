"""Real runs of BenchmarkDotNet with several cases."""

import json
import os
from pathlib import Path

import pytest

from support.tool import run, run_json

CASES = Path(os.environ["CLRTRACE_TRACES"]).parent / "cases"
TWO_JOBS, MANY = CASES / "two-jobs/run.zip", CASES / "many-cases/run.zip"
NS_PER_OP = {"PgoOn": pytest.approx(1900, rel=0.01), "PgoOff": pytest.approx(3250, rel=0.01)}


def test_report_tells_two_jobs_apart():
    found = [process["benchmark"] for process in run_json("report", TWO_JOBS, "--benchmark")["processes"]]
    assert {case["job"]: case["ns_per_op"] for case in found} == NS_PER_OP
    assert len({case["case"] for case in found}) == 2


def test_batch_does_not_pool_them(tmp_path):
    pairs = run_json("batch", "--base", TWO_JOBS, "--compare", TWO_JOBS, "-o", tmp_path)["pairs"]
    for side in "base", "compare":
        assert {pair[side]["job"]: pair[side]["ns_per_op"] for pair in pairs} == NS_PER_OP
    assert not {pair["verdict"] for pair in pairs} & {"regressed", "improved"}


def test_diff_compares_them():
    result = run_json("diff", TWO_JOBS, "--base-job", "PgoOn", "--compare-job", "PgoOff")
    assert {
        job: result["run"][side]["ns_per_op"] for job, side in [("PgoOn", "base"), ("PgoOff", "compare")]
    } == NS_PER_OP
    assert result["verdict"] == "regressed"


def test_diff_and_batch_agree_on_every_case(tmp_path):
    cases = run_json("diff", MANY, MANY)["cases"]
    assert [case["case"] for case in cases] == [f"Suite.Case{number}" for number in range(1, 9)]
    run("batch", "--base", MANY, "--compare", MANY, "-o", tmp_path)
    for case, pair in zip(cases, json.loads((tmp_path / "summary.json").read_text())["pairs"], strict=True):
        stored = json.loads((tmp_path / pair["diff"]).read_text())
        assert stored.pop("schema") and stored.items() <= case.items()
