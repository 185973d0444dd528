"""Real perf recordings, against what the runtime logged in the same run, and PerfView's own text cases."""
import json
import os
import re
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from support.perf import Data
from support.tool import codes, finding_of, only, process_of, report, run

TRACES = Path(os.environ["CLRTRACE_TRACES"])
RECORDED, PUBLIC = TRACES / "recorded", TRACES / "public/perf"


def truth_of(case):
    return json.loads((RECORDED / case / "truth.json").read_text())


def check_samples(result, truth):
    process, counted = process_of(result, truth["pid"]), truth["counted"]
    assert (result["trace"]["sample_source"], process["samples"]["total"]) == ("perf", counted["perf_samples"])
    managed = {tier: count for tier, count in process["samples"]["by_tier"].items()
               if count and tier not in ("Native", "Stub")}
    assert managed == {tier: count for tier, count in counted["perf_leaf_samples_by_tier"].items()
                       if tier not in ("native", "kernel", "stub")}
    found = Counter()
    for method in process["methods"]:
        for version in method["versions"]:
            found[method["namespace"], method["method"], version["tier"]] += version["self"]
    for leaf in counted["perf_top_leaves"]:
        overloads = sum(m["namespace"] == leaf["type"] and m["method"] == leaf["name"] for m in process["methods"])
        count = found[leaf["type"], leaf["name"], leaf["tier"]]
        assert count == leaf["samples"] or (overloads > 1 and count > leaf["samples"]), leaf


def check_sequences(result, truth, without_ids=False):
    methods = process_of(result, truth["pid"])["methods"]
    by_start = {int(v["address"], 16): m for m in methods for v in m["versions"] if v["address"]}
    for wanted in truth["methods"] + truth["promoted"]:
        method = by_start[int(wanted["starts"][-1], 16)]
        assert (method["namespace"], method["method"]) == (wanted["type"], wanted["name"])
        if not (without_ids and "!!" in wanted["signature"] and "unpaired" in method):
            assert method["sequence"] == wanted["tiers"], wanted
            assert [v["size"] for v in method["versions"]] == wanted["sizes"], wanted


def archive_of(case):
    return RECORDED / case / f"{case}.trace.zip"


@pytest.mark.parametrize("case", ["perfcollect-8", "perfcollect-10"])
@pytest.mark.parametrize("options", [(), ("--no-images",)])
def test_perfcollect(case, options):
    result, truth = report(archive_of(case), *options), truth_of(case)
    assert (result["trace"]["format"], result["trace"]["complete"]) == ("perfcollect", True)
    check_samples(result, truth)
    check_sequences(result, truth)
    # Entry point events also name a few P/Invoke stubs that the jitdump lacks. Only an image has their sizes.
    bodies = Counter(v["tier"] for method in process_of(result)["methods"] for v in method["versions"]
                     if v["tier"] not in ("Native", "Stub") and v["size"])
    extra = bodies - Counter(truth["bodies_by_tier"])
    assert bodies >= Counter(truth["bodies_by_tier"]) and extra <= Counter(ReadyToRun=0 if options else 4)


@pytest.mark.parametrize("case, dropped", [
    ("perfcollect-8", "lttngTrace"),  # as crank records it
    ("perfcollect-10", "lttngTrace"),
    ("perfcollect-10", r"perf\.data$"),
    ("perfcollect-10", r"\.data$"),
    ("perfcollect-10", r"\.data$|lttngTrace"),
    ("perfcollect-10", r"\.txt$|perf-jit"),
])
def test_perfcollect_with_parts_missing(tmp_path, case, dropped):
    with zipfile.ZipFile(archive_of(case)) as whole, zipfile.ZipFile(tmp_path / "a.zip", "w") as part:
        for name in whole.namelist():
            if not re.search(dropped, name):
                part.writestr(name, whole.read(name))
    result, truth = report("--no-images", tmp_path / "a.zip"), truth_of(case)
    check_samples(result, truth)
    check_sequences(result, truth, without_ids="lttng" in dropped)


@pytest.mark.parametrize("case", ["bias-bench-10", "bias-r2r-10"])
def test_with_perf_data(case):
    folder, truth = RECORDED / case, truth_of(case)
    result = report(folder / "trace.nettrace.gz", "--with", folder / "perf.data.gz", "--no-images")
    check_samples(result, truth)
    check_sequences(result, truth)
    assert "safepoint_bias" not in codes(result)


@pytest.mark.parametrize("case", ["tiers-8", "tiers-9", "tiers-10", "nor2r-10"])
@pytest.mark.parametrize("side_file", ["jit.dump.gz", "perf.map.gz"])
def test_what_is_joined_by_name_has_one_method_id(case, side_file):
    def jitted(method):
        return [v["address"] for v in method["versions"] if v["address"] and v["tier"] != "ReadyToRun"]

    def methods(path):
        return [m for m in process_of(report("--no-images", path))["methods"] if m["namespace"] != "dynamicClass"]

    by_id = {address: jitted(m) for m in methods(RECORDED / case / "trace.nettrace.gz") for address in jitted(m)}
    by_name = [jitted(m) for m in methods(RECORDED / case / side_file) if "unpaired" not in m]
    compared = [[address for address in bodies if address in by_id] for bodies in by_name]
    assert len(compared) > 100 and [bodies for bodies in compared if bodies and bodies != by_id[bodies[0]]] == []


@pytest.mark.parametrize("case", ["tiers-8", "tiers-9", "tiers-10", "nor2r-10"])
def test_a_jitdump_gives_the_names_that_events_give(case):
    def names(path):
        methods = process_of(report("--no-images", RECORDED / case / path))["methods"]
        return {v["address"]: (m["name"], m["signature"].replace("generic ", ""), v["tier"])
                for m in methods for v in m["versions"] if v["address"] and m["namespace"] != "dynamicClass"}

    dumped, told = names("jit.dump.gz"), names("trace.nettrace.gz")
    both = dumped.keys() & told.keys()
    assert len(both) > 1000 and [(dumped[at], told[at]) for at in both if dumped[at] != told[at]] == []


def test_the_files_of_two_runs_are_refused():
    done = run("report", RECORDED / "bias-r2r-10/trace.nettrace.gz", "--with", RECORDED / "bias-bench-10/perf.data.gz",
               status=3)
    assert "do not meet" in done.stderr


@pytest.mark.parametrize("path", sorted(PUBLIC.glob("*.dump")), ids=lambda path: path.name.split(".")[0])
def test_text_case_parses_or_names_its_bad_lines(path):
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    result = report("--no-images", path)
    assert result["trace"]["events"] == sum(bool(line.strip()) and line[0] != "\t" for line in lines)
    # Most have the word "address" in place of one.
    bad = [number for number, line in enumerate(lines, 1) if line.startswith("\taddress")]
    if bad:
        assert f"line {bad[0]} " in finding_of(result, "damaged")["message"]
    else:
        assert result["trace"]["complete"]


def test_crossgens_map_names_the_frames_of_the_text():
    path = PUBLIC / "symbol-tests.trace.zip"
    with zipfile.ZipFile(path) as archive:
        lines = archive.read(only(name for name in archive.namelist() if ".ni.{" in name)).decode().splitlines()
    expected = Counter(re.search(r"::(.*?)\(", line)[1] for line in lines
                       if int(line.split()[0], 16) in (0x893040, 0xA018C0, 0xB5ABF0))
    process = process_of(report("--no-images", path))
    assert Counter(m["method"] for m in process["methods"] if m["self"]) == expected
    assert (process["samples"]["named"], process["samples"]["unresolved"]) == (3, 1)


def test_crossgen2s_map_names_each_of_its_methods(tmp_path):
    path = only(PUBLIC.glob("*.r2rmap"))
    entries = [line.split(" ", 2) for line in path.read_text().splitlines()[5:]]
    base = 0x7F0000000000
    data = Data().mmap(base + 0x10000, 0x10000, f"/none/{path.name.removesuffix('.ni.r2rmap')}.dll")
    for rva, _, _ in entries:
        data.sample(base + int(rva, 16))
    process = process_of(report(data.write(tmp_path / "perf.data"), "--with", path, "--no-images"))
    assert process["samples"]["by_tier"] == {"ReadyToRun": len(entries)}
    by_rva = {int(v["address"], 16) - base: m for m in process["methods"] for v in m["versions"]}
    for rva, _, name in entries:
        method = by_rva[int(rva, 16)]
        assert re.search(rf"(^| ){re.escape(method['namespace'])}::{re.escape(method['method'])}\(", name), name
