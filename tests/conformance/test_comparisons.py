"""diff on real runs whose change is known, from the folder `cases` beside the reference traces."""

import functools
import itertools
import os
from pathlib import Path

import pytest

from support.schemas import validate
from support.tool import method_of, only, run, run_json

CASES = Path(os.environ["CLRTRACE_TRACES"]).parent / "cases"
FIND_VALUE = "System.Collections.Generic.Dictionary`2[System.__Canon,System.Int32].FindValue"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The stored reports of a folder's runs, which are quicker to compare many times."""

    @functools.cache
    def store(name):
        folder, options = tmp_path_factory.mktemp("runs"), [] if name.startswith("rename") else ["--benchmark"]
        for trace in (CASES / name).glob("*.zip"):
            run("report", trace, *options, "-o", folder / f"{trace.stem}.json")
        return sorted(folder.iterdir())

    return store


def diff(base, compare):
    return validate("diff", run_json("diff", "--base", *base, "--compare", *compare, "--top", 30))


def area_of(result, name):
    return only(area for area in result["areas"] if area["name"] == name)


def verdicts(pairs):
    return {run_json("diff", "--base", *base, "--compare", *compare, "--top", 1)["verdict"] for base, compare in pairs}


def one_a_side(base, compare):
    return [([a], [b]) for a in base for b in compare]


def test_a_runtime_that_inlines_more_has_not_regressed(reports):
    base, compare = reports("runtimes/net8"), reports("runtimes/net10")
    result = diff(base, compare)
    lookup = method_of(result, "Triage.PgoTests.Lookup")
    group = result["groups"][lookup["group"]]
    members = {member["name"] for member in group["members"]}
    assert (lookup["verdict"], group["cause"]) == ("moved", "inlining")
    assert FIND_VALUE in members and "Triage.PgoTests.SumAreas" not in members
    assert group["compare"]["ns_per_op"] < group["base"]["ns_per_op"]
    assert lookup["compare"]["inclusive_ns_per_op"] < lookup["base"]["inclusive_ns_per_op"]
    assert "regressed" not in {result["verdict"], *verdicts(one_a_side(base, compare))}


def test_without_pgo_the_largest_cost_is_in_stubs(reports):
    result = diff(reports("runtimes/net10"), reports("runtimes/net10-no-pgo"))
    stubs = area_of(result, "stubs")
    assert result["verdict"] == stubs["verdict"] == "regressed" and "stubs" in result["headline"]
    assert stubs["compare"]["share"] == pytest.approx(0.25, abs=0.05)
    # The one hot method with the same code stays the reference, though methods without PGO appear beside it.
    assert result["scale"] == pytest.approx(method_of(result, "Triage.PgoTests.Hash")["raw_ratio"], rel=0.05)


def test_a_rename_is_moved_work(reports):
    base, compare = reports("rename/base"), reports("rename/renamed")
    result = diff(base, compare)
    assert {method["name"] for method in result["methods"] if method["verdict"] == "moved"} == {
        "App.Checksum",
        "App.ComputeChecksum",
    }
    assert {result["verdict"], *verdicts(one_a_side(base, compare))} <= {"inconclusive", "unchanged"}


def test_added_instructions_are_never_an_improvement(reports):
    base, slow = reports("handle/base"), reports("handle/slow")
    result = diff(base, slow)
    first = result["methods"][0]
    assert first["name"] == "Lib.Handle.InternalRelease" and "InternalRelease" in result["headline"]
    assert [(first[side]["size"], round(first[side]["ns_per_op"], 1)) for side in ("base", "compare")] == [
        (238, 3.7),
        (258, 4.5),
    ]
    assert "off_cpu" in {note["code"] for note in result["notes"]}
    threes = [(base[a : a + 3], slow[b : b + 3]) for a in range(3) for b in range(3)]
    assert "improved" not in {result["verdict"], *verdicts(one_a_side(base, slow) + threes)}


@pytest.mark.parametrize("build", ["handle/base", "handle/slow", "runtimes/net8", "runtimes/net10", "rename/base"])
def test_one_build_does_not_differ_from_itself(reports, build):
    assert verdicts(([a], [b]) for a, b in itertools.combinations(reports(build), 2)) == {"inconclusive"}


def test_a_service_without_precompiled_code_costs_more_in_the_jit():
    result = diff([CASES / "shop/requests-default.zip"], [CASES / "shop/requests-no-r2r.zip"])
    assert result["verdict"] == "regressed" and "the JIT" in result["headline"]
    assert result["run"]["ratio"] == pytest.approx(1.73, abs=0.03)
    # 435 and 1,541 with the recorder's own work.
    assert [area_of(result, "jit")[side]["self"] for side in ("base", "compare")] == pytest.approx([435, 1541], abs=30)
    assert method_of(result, "finish_task_switch")["verdict"] is None


def test_a_job_without_pgo_is_slower():
    result = run_json("diff", CASES / "two-jobs/run.zip", "--base-job", "PgoOn", "--compare-job", "PgoOff")
    times = [result["run"][side]["ns_per_op"] for side in ("base", "compare")]
    assert (result["verdict"], times) == ("regressed", pytest.approx([1900, 3250], rel=0.02))
