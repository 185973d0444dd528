"""On every real trace, the HTML page and the trees of callers hold the counts of the JSON report."""
import os
from collections import Counter
from pathlib import Path

import pytest

from support.pages import Document
from support.slices import assert_range_agrees
from support.tool import report, run

TRACES = Path(os.environ["CLRTRACE_TRACES"])
PATTERNS = ["recorded/*/trace.nettrace.gz", "recorded/*/*.trace.zip", "public/eventpipe/*", "public/etl/*",
            "public/ctf/*.trace.zip", "public/perf/*.zip"]
READABLE = [path for pattern in PATTERNS for path in sorted(TRACES.glob(pattern)) if "objver2" not in path.name]


def self_by_tier(data, process):
    """From the flame graph: a node's samples, less its children's."""
    tiers = {frame[0]: data["tiers"][frame[2]] for frame in data["frames"] if frame[2] >= 0}
    nodes = process.get("flameWithWaits", process["flame"])["nodes"]
    counts, path = Counter(), []
    for depth, frame, running, waiting in zip(*[iter(nodes)] * 4):
        path[depth:] = [tiers.get(frame)]
        counts[path[-1]] += running + waiting
        if depth:
            counts[path[-2]] -= running + waiting
    return counts


@pytest.mark.parametrize("path", READABLE, ids=lambda path: str(path.relative_to(TRACES)))
def test_counts_agree(path):
    data = Document(run("report", path, "--format", "html").stdout).data
    processes = report(path, "--callers", ".", "--top", "50")["processes"]
    assert bool(data["processes"]) == bool(processes)
    for shown in data["processes"]:
        samples = next(each["samples"] for each in processes
                       if (each["pid"], each["samples"]["total"] - each["samples"]["tracing"]) == (shown["pid"], shown["total"]))
        counts = self_by_tier(data, shown)
        assert sum(counts.values()) == shown["total"] == sum(
            sum(bucket["tiers"]) + bucket["unnamed"] + bucket["inJit"] + bucket["waiting"]
            for bucket in shown["timeline"]["buckets"])
        if not shown.get("flameWithWaits", shown["flame"])["merged"] and not samples["tracing"]:
            # The page does not count the JIT's own code as Native.
            assert all(counts[tier] == count for tier, count in samples["by_tier"].items() if tier != "Native")
    for shown in data["processes"][:2]:
        if (count := len(shown["slices"]["edges"]) - 1) > 2:
            assert_range_agrees(path, data, shown, count // 4, count - 1)
    for entry in (entry for process in processes for entry in process["callers"]):
        assert sum(node["samples"] for node in entry["tree"] if node["depth"] == 1) <= entry["inclusive"]
