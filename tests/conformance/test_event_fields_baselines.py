"""The fields of GC, contention and exception events in public ETL files, against TraceEvent's baselines."""
import json
import os
import re
from pathlib import Path

import pytest

from support.tool import run

PUBLIC = Path(os.environ["CLRTRACE_TRACES"]) / "public"
PRINTED = re.compile(r"^EVENT ([\d,.]+): Microsoft-Windows-DotNETRuntime/\S+ PID=\d+; TID=(\d+);.*?DataLen=(\d+); (.*)",
                     re.MULTILINE)


def number(value):
    """As 32 or 64 unsigned bits."""
    whole = value if isinstance(value, int) else int(value.replace(",", ""), 0)
    return whole % 2**32 if whole < 0 else whole


@pytest.mark.parametrize("name", ["gcevents", "net.4.5.2.x86", "net.4.5.2.x64"])
def test_numbers_are_those_of_the_baseline(name):
    trace, baseline = PUBLIC / f"etl/{name}.etl.zip", PUBLIC / f"baselines/{name}.baseline.txt"
    listed = run("events", trace, "--no-images", "--event", "^(GC|Contention|Exception|Finalize)")
    ours = {}
    for line in map(json.loads, listed.stdout.splitlines()):
        key = round(line["time_ms"] * 1000), line["tid"], len(line.get("payload", "")) // 2
        ours[key] = {} if key in ours else line.get("fields", {})
    pairs = []
    for time, tid, size, fields in PRINTED.findall(baseline.read_text(errors="replace")):
        own = ours.get((round(float(time.replace(",", "")) * 1000), int(tid), int(size)), {})
        pairs += [(field, number(own[field]), number(value))
                  for field, value in re.findall(r"(\w+)=(-?[\d,]+|0x[\da-f]+);", fields) if field in own]
    assert len(pairs) > 100 and [pair for pair in pairs if pair[1] != pair[2]] == []
