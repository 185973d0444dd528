"""Other projects' EventPipe traces against the answers that TraceEvent gives for them."""
import json
import os
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support.perf_map import TIERS
from support.tool import codes, process_of, report, run, run_json

PUBLIC = Path(os.environ["CLRTRACE_TRACES"]) / "public"
TRACES = sorted((PUBLIC / "eventpipe").iterdir())


def expected_of(trace):
    return json.loads((PUBLIC / "expected" / f"{trace.stem}.json").read_text())


def cases(refused):
    return pytest.mark.parametrize("trace", [t for t in TRACES if ("error" in expected_of(t)) == refused],
                                   ids=lambda trace: trace.stem)


@cases(refused=True)
def test_netperf_2_is_refused_by_name(trace):
    assert "netperf version 2" in run("report", trace, status=3).stderr


@cases(refused=False)
def test_event_counts(trace):
    expected, stats = expected_of(trace), run_json("events", "--stats", trace)
    assert stats["counts"] == expected["event_counts"]
    assert stats["events"] == expected["events"] == run("events", trace).stdout.count("\n")


def instantiations(process, module_is_known):
    """TraceEvent takes all instantiations of a generic method for one."""
    merged = defaultdict(list)
    for method in process["methods"]:
        module = (method["module"] or "").lower() if module_is_known else None
        merged[method["namespace"], method["method"], method["signature"], module].append(method)
    return merged


def assert_top(entries, merged, key, module_is_known):
    wanted = {(e["namespace"], e["name"], e["signature"], e["module"].lower() if module_is_known else None): e["samples"]
              for e in entries}
    threshold = min(wanted.values()) if len(wanted) == 25 else 0
    assert wanted.keys() <= merged.keys()
    for name, methods in merged.items():
        counts = [method[key] for method in methods]
        # Two instantiations on one stack count once for TraceEvent.
        least, most = sum(counts) if key == "self" else max(counts), sum(counts)
        assert least <= wanted[name] <= most if name in wanted else least <= threshold, (key, name)


@cases(refused=False)
def test_samples_and_top_methods(trace):
    expected, result = expected_of(trace), report(trace, "--no-images")
    assert result["trace"].items() >= {"complete": True, "events_lost": expected["events_lost"],
                                       "pointer_size": expected["pointer_size"]}.items()
    assert "damaged" not in codes(result)
    process = process_of(result)
    samples = expected["samples"]
    # TraceEvent charges earlier samples to dynamic code that only the rundown shows.
    withheld = {"HeartRateMonitor.10068.nettrace": 3}.get(trace.name.removesuffix(".zip"), 0)
    assert ("names_withheld" in codes(result)) or not withheld
    assert process["samples"].items() >= {
        "total": samples["total"], "external": samples["external"], "no_stack": samples["empty_stack"],
        "unresolved": expected["unresolved_leaf_samples"] + withheld}.items()
    module_is_known = "module" not in expected.get("known_wrong", {})
    merged = instantiations(process, module_is_known)
    assert_top(expected["top_self"], merged, "self", module_is_known)
    assert_top(expected["top_inclusive"], merged, "inclusive", module_is_known)


@cases(refused=False)
def test_tiers_of_the_loads(trace):
    names = {"Unknown": "Jit", "QuickJittedInstrumented": "Tier0Instrumented",
             "OptimizedTier1Instrumented": "Tier1Instrumented", **TIERS}
    loads = Counter(version["tier"] for method in process_of(report(trace, "--no-images"))["methods"]
                    for version in method["versions"] if version["source"] == "event" and version["load_ms"] is not None)
    assert loads == {names[tier]: count for tier, count in expected_of(trace)["tiers"].items()}
