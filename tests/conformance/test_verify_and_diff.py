"""verify against the runtime's own logs, and diff on runs whose work is known."""
import gzip
import itertools
import json
import os
import re
from collections import defaultdict
from pathlib import Path

import pytest

from support.tool import process_of, report, run, run_json

TRACES = Path(os.environ["CLRTRACE_TRACES"])
CASES = sorted(path.parent.name for path in (TRACES / "recorded").glob("*/truth.json"))
BASE, SLOW = ([TRACES / f"recorded/bench-{side}-{number}/trace.nettrace.gz" for number in (1, 2, 3)]
              for side in ("base", "slow"))


def trace_of(case):
    return next((TRACES / "recorded" / case).glob("*trace*"))


def verdicts(case, trace, tmp_path, suffix=""):
    """Of each name of the workload against the sequences that it truly had, with `suffix` after them."""
    sequences = defaultdict(set)
    for method in json.loads((TRACES / "recorded" / case / "truth.json").read_text())["methods"]:
        sequences[f"{method['type']}.{method['name']}"].add(" ".join(method["tiers"]))
    checks = [{"method": f"^{re.escape(name)}$", "sequence": f"({'|'.join(sorted(each))}){suffix}"}
              for name, each in sequences.items()]
    (tmp_path / "expect.json").write_text(json.dumps(checks))
    result = run_json("verify", trace, "--expect", tmp_path / "expect.json", status=(0, 1, 4))
    return [match["verdict"] for check in result["checks"] for match in check["matches"]]


@pytest.mark.parametrize("case", CASES)
def test_the_truth_is_proved_and_more_than_the_truth_is_not(case, tmp_path):
    true, false = (set(verdicts(case, trace_of(case), tmp_path, suffix)) for suffix in ("", " MinOpts"))
    doubt = {"inconclusive"} if case == "killed-10" else set()
    assert (true, false) == ({"proved"} | doubt, {"refuted"} | doubt)


@pytest.mark.parametrize("case", CASES)
def test_the_last_size_is_that_of_the_runtimes_log(case, tmp_path):
    sizes = defaultdict(list)
    for method in json.loads((TRACES / "recorded" / case / "truth.json").read_text())["methods"]:
        last = method["tiers"].index("Tier1") if "Tier1" in method["tiers"] else -1
        sizes[f"{method['type']}.{method['name']}"].append(method["sizes"][last])
    for less, verdict in (0, "proved"), (1, "refuted"):
        checks = [{"method": f"^{re.escape(name)}$", "max_size": max(each) - less} for name, each in sizes.items()]
        (tmp_path / "expect.json").write_text(json.dumps(checks))
        result = run_json("verify", trace_of(case), "--expect", tmp_path / "expect.json", status=(0, 1, 4))
        doubt = {"inconclusive"} if case == "killed-10" else set()
        assert {check["verdict"] for check in result["checks"] if check["matches"]} == {verdict} | doubt


@pytest.mark.parametrize("case", ["tiers-10", "tiers-8", "default-10", "flood-10", "attach-10"])
def test_no_cut_refutes_the_truth(case, tmp_path):
    whole, seen = gzip.decompress(trace_of(case).read_bytes()), set()
    for part in range(1, 25):
        (tmp_path / "cut.nettrace").write_bytes(whole[:len(whole) * part // 25])
        seen.update(verdicts(case, tmp_path / "cut.nettrace", tmp_path))
    assert seen == {"proved", "inconclusive"}


def moved(base, compare):
    result = run_json("diff", "--base", *base, "--compare", *compare)
    return result, {method["name"]: method for method in result["methods"] if method["verdict"] in ("regressed", "improved")}


@pytest.mark.parametrize("base, slow", [(BASE, SLOW), *(([a], [b]) for a in BASE for b in SLOW)])
def test_weigh_doubled_and_nothing_else_moved(base, slow):
    result, methods = moved(base, slow)
    assert (result["verdict"], list(methods)) == ("regressed", ["Harbor.Bench.Weigh"])
    assert methods["Harbor.Bench.Weigh"]["ratio"] == pytest.approx(2, rel=0.1 if len(base) == 3 else 0.2)


@pytest.mark.parametrize("runs", [BASE, SLOW])
def test_runs_of_the_same_work_do_not_differ(runs):
    for a, b, c in itertools.permutations(runs):
        for base, compare in ([a], [b]), ([a], [b, c]):
            result, methods = moved(base, compare)
            assert not methods and result["verdict"] in ("unchanged", "inconclusive")


def test_stored_reports_give_the_same(tmp_path):
    stored = [tmp_path / f"{trace.parent.name}.json" for trace in BASE + SLOW]
    for trace, path in zip(BASE + SLOW, stored):
        run("report", trace, "-o", path)
    assert moved(stored[:3], stored[3:]) == moved(BASE, SLOW)


def test_the_public_benchmark_gives_its_intervals():
    trace = TRACES / "public/eventpipe/benchmarkdotnet-net10-wait.nettrace.gz"
    expected = json.loads((TRACES / "public/expected/benchmarkdotnet-net10-wait.nettrace.json").read_text())
    whole, measured = process_of(report(trace)), process_of(report(trace, "--benchmark"))
    benchmark = measured["benchmark"]
    assert len(benchmark["iterations"]) == expected["event_counts"]["BenchmarkDotNet.EngineEventSource/16"]
    assert f"--benchmarkName {benchmark['name']}" in whole["command_line"].replace('"', "")
    assert 0 < measured["samples"]["total"] < whole["samples"]["total"]
    # Its one iteration is the first call, so nothing has left Tier0.
    run("verify", trace, "--benchmark", "--final-tier", status=1)
    diff = run_json("diff", "--benchmark", trace, trace)
    assert (diff["run"]["base"]["ns_per_op"], diff["verdict"]) == (benchmark["ns_per_op"], "inconclusive")
