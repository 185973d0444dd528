"""The slices of time in the data of a report's page, as src/commands/report/slices.h lays them out."""
import string
from collections import Counter

from support.tool import report

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"


def summed(rows):
    sums = Counter()
    for row in rows:
        counter = number = shift = 0
        for digit in map(DIGITS.index, row):
            number, shift = number | digit % 32 << shift, shift + 5
            if digit < 32:
                sums[counter] += 0 if number % 2 else number // 2
                counter += number // 2 if number % 2 else 1
                number = shift = 0
    return sums


def assert_range_agrees(path, data, shown, first, end):
    """The slices between two edges hold what the JSON report counts between those times."""
    edges = shown["slices"]["edges"]
    sums = summed(shown["slices"]["rows"].split(" ")[first:end])
    counters = (sums[i] for i in range(2**32))

    def take(count):
        return [next(counters) for _ in range(count)]

    tiers, areas = (dict(zip(keys, take(len(keys)), strict=True)) for keys in (data["tiers"], data["areas"]))
    waiting, tracing = take(2)
    *gaps, no_stack = take(len(shown["gaps"]) + 1)
    inclusive = take(len(shown["methods"]))
    by_version = [take(len(method[5])) for method in shown["methods"]]
    running = sum(tiers.values()) - tiers["Stub"] + sum(areas.values())
    assert sum(take(len(shown["flame"]["nodes"]) // 4)) == running
    assert not waiting or sum(take(len(shown["flameWithWaits"]["nodes"]) // 4)) == running + waiting

    processes = report(path, "--from", f"{edges[first]:f}", "--to", f"{edges[end]:f}")["processes"]
    (process,) = (each for each in processes
                  if (each["pid"], each["samples"]["total"]) == (shown["pid"], running + waiting + tracing))
    assert (process["samples"]["waiting"], process["samples"]["tracing"]) == (waiting, tracing)
    if not waiting and not tracing:
        samples = process["samples"]
        managed = {tier: count for tier, count in tiers.items() if count and tier != "Stub"}
        assert managed.items() <= samples["by_tier"].items()
        if samples["by_area"]:  # EventPipe shows none
            assert {**areas, "managed": areas["managed"] + sum(managed.values())} == samples["by_area"]
        assert sorted(filter(None, gaps)) == sorted(row["self"] for row in process["unnamed"])
        assert no_stack == samples["no_stack"]
    if not tracing:  # JSON counts those samples in its methods
        ours = Counter((total, *versions) for total, versions in zip(inclusive, by_version, strict=True) if total)
        theirs = Counter((method["inclusive"], *(version["self"] for version in method["versions"]))
                         for method in process["methods"] if method["inclusive"])
        assert ours == theirs if len(shown["methods"]) == shown["methodCount"] else ours <= theirs
