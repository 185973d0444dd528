"""Expectation files as people and programs save them."""
import gzip
import json

import pytest

from support import clr
from support.nettrace import Trace
from support.schemas import validate
from support.tool import SAMPLES, run, run_json

TEXT = """{
  "checks": [
    { "method": "Größe // /* */,]?|Größe$", "sequence": "Tier0 Tier1" },
    { "method": "Größe", "tier": "Tier1", "min_share": 0.75 },
    { "tiering": "enabled" }
  ]
}
"""
BOM = "\ufeff"


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    first = clr.Body("App.Größe", 0x1000, "Tier0")
    second = first.then("Tier1", 0x2000)
    recorded = Trace().add(clr.load(clr.APP), clr.load(first), clr.load(second)).sample(first).sample(second, count=3)
    return recorded.write(tmp_path_factory.mktemp("expect") / "a.nettrace")


SAVED = {
    "utf-8": TEXT.encode(),
    **{f"{encoding} with a mark": (BOM + TEXT.replace("\n", "\r\n")).encode(encoding)
       for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")},
    "gzip": gzip.compress(TEXT.encode()),
    **{name: text.encode() for name, text in {
        "old Mac": TEXT.replace("\n", "\r"),
        "Ctrl-Z": TEXT + "\x1a",
        "no-break spaces": TEXT.replace("  ", "\u00a0 "),
        "comments": TEXT.replace("[\n", '[ // a "quote\n').replace('"checks"', '/* a, */ "checks"'),
        "trailing commas": TEXT.replace('"enabled" }', '"enabled", },'),
        "fenced": "```json " + TEXT[TEXT.index("\n"):].replace("\n", "\n{", 1) + "```\n",
        "a bare list": TEXT.replace("{\n", "\n").replace('"checks":', "").rstrip("}\n"),
        "serialized": TEXT.replace("checks", "Checks").replace("min_share", "MinShare").replace(
            '"tiering"', '"Method": null, "Tiering"'),
        "loose values": TEXT.replace("0.75", '"75%"').replace('"enabled"', '" Enabled "').replace('"Tier1",', '"tier1 ",'),
        "steps": TEXT.replace('"Tier0 Tier1"', '["Tier0", "Tier1"]'),
    }.items()},
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_checks(trace, way):
    checks = run_json("verify", trace, "--expect", "-", stdin=SAVED[way])["checks"]
    assert [(check["line"], check["method"], check["expected"]) for check in checks] == [
        (3, "Größe // /* */,]?|Größe$", "Tier0 Tier1"), (4, "Größe", "at least 75% of samples in Tier1"),
        (5, None, "tiering enabled")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("good, bad, message", [
    ('"Größe", "tier"', r'"App\.Größe", "tier"', "line 4: invalid escape"),
    ('"Größe", "tier"', r'"\bGröße", "tier"', "line 4: \"method\" must be written with each backslash twice"),
    ('"Größe", "tier"', '"(", "tier"', 'line 4: "method"'),
    ("0.75 },", "0.75 }", 'line 5: expected "," or "]"'),
    ("0.75", "75", 'line 4: "min_share" must be a number from 0 to 1'),
    ("0.75", '"0,75"', 'line 4: "min_share" must be'),
    ("0.75", '0.75,\n"min_share": 0.1', 'line 5: "min_share" is given twice'),
    (', "min_share": 0.75', "", "line 4: a check must be one of"),
    ("min_share", "max_share", 'line 4: a check has no key "max_share"'),
    ("Tier0 Tier1", "Tier0 Tier2", 'line 3: "sequence": "Tier2" is not a tier; the tiers are ReadyToRun'),
    ('"enabled"', "true", 'line 5: "tiering" must be "enabled" or "disabled"'),
    ('"enabled"', "“enabled”", "line 5: expected a value before: “enabled” } (JSON takes only straight"),
    ('"checks"', '"schema": "clrtrace.expect/2", "checks"', 'line 2: the schema is "clrtrace.expect/2"'),
    ('"checks"', '"check"', 'line 2: unknown key "check"'),
    ("  ]\n}\n", "", "line 5: the file ends"),
    ("]\n}\n", "]\n}\n{}", "line 8: expected the end of the file"),
    (TEXT, '{"checks": []}', "line 1: the file holds no checks"),
    (TEXT, "", "line 1: the file is empty"),
])
def test_an_error_names_the_line(trace, tmp_path, encoding, good, bad, message):
    path = tmp_path / "expect.json"
    path.write_bytes(TEXT.replace(good, bad).replace("\n", "\r\n").encode(encoding))
    done = run("verify", trace, "--expect", path, status=2)
    assert f"{path}: {message}" in done.stderr and not done.stdout


def test_a_file_that_cannot_be_read(trace, tmp_path):
    assert "No such file" in run("verify", trace, "--expect", tmp_path / "absent", status=3).stderr
    assert "directory" in run("verify", trace, "--expect", tmp_path, status=3).stderr
    assert "limit of 4 MiB" in run("verify", trace, "--expect", "-", stdin=b" " * (5 << 20), status=3).stderr


def test_the_sample_holds():
    checks = validate("expect", json.loads((SAMPLES / "expect.json").read_text()))["checks"]
    result = run_json("verify", SAMPLES / "tiers.nettrace.gz", "--expect", SAMPLES / "expect.json")
    assert [check["verdict"] for check in result["checks"]] == ["proved"] * len(checks)
