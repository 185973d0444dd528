"""Each encoding that release 1.0.0 read still opens: by its byte order mark, or with --encoding."""

import gzip
import json

import pytest

from support.batch import small_trace, summary_of
from support.tool import only, run, run_json

NAME = "App.Größe€"
CHECKS = '{"checks": [\n  {"tiering": null,\n   "method": "Größe€$", "sequence": "Tier1"}\n]}\n'
BOM = "\ufeff"
WIDE = ["UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"]
UNMARKED = [*WIDE, "WINDOWS-1252"]
PACKINGS = pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "a.nettrace").write_bytes(small_trace(name=NAME))
    return tmp_path / "a.nettrace"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "saved.json").write_bytes(content)
        return tmp_path / "saved.json"

    return save


def assert_refused(line, path, *arguments):
    done = run(*arguments, status=2)
    assert f"{path}: line {line}: " in done.stderr
    assert "--encoding" in done.stderr
    assert not done.stdout


def proved_pattern(*arguments):
    return only(run_json("verify", *arguments)["checks"])["method"]


@PACKINGS
@pytest.mark.parametrize("encoding", UNMARKED)
def test_an_expectation_file_without_a_mark_needs_the_option(trace, saved, encoding, pack):
    path = saved(pack(CHECKS.encode(encoding)))
    assert_refused(1 if encoding in WIDE else 3, path, "verify", trace, "--expect", path)
    assert proved_pattern(trace, "--expect", path, "--encoding", encoding) == "Größe€$"


@PACKINGS
@pytest.mark.parametrize("encoding", UNMARKED)
def test_a_stored_report_without_a_mark_needs_the_option(trace, saved, encoding, pack):
    text = json.dumps(run_json("report", trace), indent=1, ensure_ascii=False)
    wanted = run_json("diff", saved(text.encode()), trace)
    assert only(wanted["methods"])["name"] == NAME
    path = saved(pack(text.encode(encoding)))
    assert_refused(1 if encoding in WIDE else text[: text.index("ö")].count("\n") + 1, path, "diff", path, trace)
    assert run_json("diff", path, trace, "--encoding", encoding) == wanted


@pytest.mark.parametrize("option", [[], ["--encoding", "WINDOWS-1252"]])
@pytest.mark.parametrize("encoding", ["UTF-8", *WIDE])
def test_a_mark_states_the_encoding(trace, saved, encoding, option):
    assert proved_pattern(trace, "--expect", saved((BOM + CHECKS).encode(encoding)), *option) == "Größe€$"
    stored = saved((BOM + run("report", "--json", trace).stdout).encode(encoding))
    assert only(run_json("diff", stored, trace, *option)["methods"])["name"] == NAME


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (CHECKS.encode() + b"// caf\xe9\n", 5),
        (CHECKS.replace("\n", "\r").encode() + b"\xc3", 5),
        ((BOM + CHECKS).encode() + b"// caf\xe9\n", 5),
        ((BOM + CHECKS.replace("€", "\ud800")).encode("UTF-16LE", "surrogatepass"), 3),
    ],
)
def test_one_stray_byte_is_named_by_its_line(trace, saved, content, line):
    assert_refused(line, saved(content), "verify", trace, "--expect", saved(content))


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16LE"])
@pytest.mark.parametrize("shift", range(4))
def test_a_character_may_lie_across_two_reads(trace, saved, encoding, shift):
    text = BOM + " " * shift + "/*" + "\U0001f600" * 100_000 + "*/" + CHECKS
    assert proved_pattern(trace, "--expect", saved(text.encode(encoding))) == "Größe€$"


def test_an_unknown_encoding_is_bad_usage(trace, saved):
    done = run("verify", trace, "--expect", saved(CHECKS.encode()), "--encoding", "klingon", status=2)
    assert "'klingon' is not known" in done.stderr


def test_a_cut_gzip_is_not_taken_for_a_wrong_encoding(trace, saved):
    done = run("verify", trace, "--expect", saved(gzip.compress(CHECKS.encode())[:-12]), status=3)
    assert "the gzip data is cut" in done.stderr


def test_batch_takes_the_option_and_redoes_its_work_when_that_changes(trace, saved, tmp_path):
    path = saved(CHECKS.encode("WINDOWS-1252"))
    batch = ["batch", trace, "-o", tmp_path / "out", "--expect", path]
    assert_refused(3, path, *batch)
    run(*batch, "--encoding", "WINDOWS-1252")
    proved = summary_of(tmp_path / "out")
    assert "reused" in run(*batch, "--encoding", "WINDOWS-1252").stderr
    # There the same bytes spell another name, which no method has.
    assert "reused" not in run(*batch, "--encoding", "KOI8-R", status=(1, 4)).stderr
    assert summary_of(tmp_path / "out") != proved
