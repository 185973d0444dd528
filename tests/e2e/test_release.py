"""What a release wrote or offered keeps working. tests/releases/keep makes each folder."""
import gzip
import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import jsonschema
import pytest

from support import library
from support.schemas import published, validator
from support.tool import ROOT, SAMPLES, TOOL, method_of, process_of, report, run, run_json

RELEASES = sorted((ROOT / "tests/releases").glob("[0-9]*"))
TRACE = SAMPLES / "tiers.nettrace.gz"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path + "[]")}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in {f"{path}.{key}"} | key_paths(item, f"{path}.{key}")}
    return set()


def test_its_report_keeps_its_keys_and_opens_whole(release):
    stored = json.loads(gzip.decompress((release / "report.json.gz").read_bytes()))
    assert key_paths(stored) <= key_paths(run_json("report", TRACE, "--no-images"))
    diff = run_json("diff", "--base", release / "report.json.gz", "--compare", TRACE, "--no-images")
    (process,) = stored["processes"]
    assert sum(method["base"]["self"] for method in diff["methods"] if method["base"]) == process["samples"]["named"]
    (hottest,) = (method for method in diff["methods"] if method["name"] == process["methods"][0]["name"])
    assert hottest["base"]["sequence"] == process["methods"][0]["sequence"]


def test_its_expectation_file_still_proves(release):
    result = run_json("verify", TRACE, "--expect", release / "expect.json")
    assert len(result["checks"]) == len(json.loads((release / "expect.json").read_text())["checks"])


def test_its_batch_folder_merges_whole_and_takes_a_new_run(release, tmp_path):
    before = json.loads((release / "batch/summary.json").read_text())
    run("batch", "--merge", release / "batch", "-o", tmp_path / "merged")
    after = json.loads((tmp_path / "merged/summary.json").read_text())
    assert len(after["traces"]) == len(before["traces"])
    for old, new in zip(before["traces"], after["traces"]):
        assert old.items() <= new.items()
        if old["report"]:
            assert (tmp_path / "merged" / old["report"]).read_bytes() == (release / "batch" / old["report"]).read_bytes()
    run("batch", TRACE, "-o", shutil.copytree(release / "batch", tmp_path / "again"))


def test_its_options_and_exports_are_still_there(release):
    options = [line.split() for line in (release / "options.txt").read_text().splitlines()]
    helps = {command: run(command, "--help").stdout.split("Options:")[1] for command in dict(options)}
    assert [pair for pair in options if not re.search(rf"^ +(-\w, )?{pair[1]}\s", helps[pair[0]], re.M)] == []
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", Path(TOOL).with_name("libclrtrace.so")], text=True)
    assert set((release / "exports.txt").read_text().split()) <= set(re.findall(r" T (\w+)@@CLRTRACE_", symbols))


def test_a_program_built_with_its_headers_runs(release, tmp_path):
    kept = release.parent / "programs" / release.name
    text = library.build(kept / "example.c", tmp_path / "example", include=kept)(TRACE)
    (process,) = json.loads(gzip.decompress((release / "report.json.gz").read_bytes()))["processes"]
    assert "Orchard.Grove.Pick: Tier0 Tier0Instrumented Tier1\n" in text
    assert f"{process['samples']['total']} samples, tiering enabled" in text


def test_its_archive_opens_whole(release):
    kept = release.parent / "archives" / release.name
    before = process_of(json.loads(gzip.decompress((kept / "report.json.gz").read_bytes())))
    now = process_of(report(kept / "loom.zip", "--no-images", "--strict"))
    assert now["samples"]["total"] == before["samples"]["total"] and now["samples"]["named"] >= before["samples"]["named"]
    listings = re.findall(r"listing for method Loom:(\w+).*\((\w+)\)$", (kept / "loom.truth.txt").read_text(), re.M)
    for name in ("Weave", "Twist"):
        method = method_of(now, f"Loom.{name}")
        assert method["sequence"] == [tier for listed, tier in listings if listed == name]
        assert method["self"] == method_of(before, f"Loom.{name}")["self"] > 0


def test_its_documents_fit_todays_schemas(release):
    validator("report").validate(json.loads(gzip.decompress((release / "report.json.gz").read_bytes())))
    validator("expect").validate(json.loads((release / "expect.json").read_text()))
    validator("batch").validate(json.loads((release / "batch/summary.json").read_text()))
    with zipfile.ZipFile(release.parent / "archives" / release.name / "loom.zip") as archive:
        validator("record").validate(json.loads(archive.read("clrtrace-record.json")))


def test_the_schemas_take_the_keys_and_words_of_a_later_release():
    later = json.loads(run("report", TRACE, "--json", "--no-images").stdout.replace('"Tier1"', '"Tier2"'))
    later["trace"] |= {"format": "another", "added": 1}
    assert "Tier2" in later["processes"][0]["samples"]["by_tier"]
    jsonschema.validate(later, published("report"))
    assert not validator("report").is_valid(later)
