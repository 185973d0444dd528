"""`annotate`, on traces and PDBs that the tests write."""
import dataclasses
import uuid

import pytest

from support import clr, exports, perf
from support.nettrace import Trace
from support.portable_pdb import HIDDEN, embedding, pdb
from support.schemas import validate
from support.tool import codes, finding_of, only, run, run_json

GUID = uuid.UUID("0b5c7f1e-9a43-4d2e-8c11-5e6f7a8b9c0d")
APP = clr.Module("/nowhere/App.dll", pdb=(GUID, 1, "C:\\build\\obj\\App.pdb"))
WORK = clr.Body("App.Program.Work", 0x1000, "Tier0", module=APP, token=0x06000002)
FASTER = WORK.then("Tier1", 0x2000, size=0x40)
MAP = [(0, -2), (0x10, 0), (0x20, 8), (0x30, 0x10), (0x40, 0x20), (0x50, -1), (0x60, 4), (0xF0, -3)]
POINTS = [(0, "/src/A.cs", 20000), (8, "/src/A.cs", HIDDEN), (0x10, "/src/A.cs", 12), (0x20, "/src/B.cs", 300)]
PDB = pdb(GUID, [], POINTS)
LINES = [("/src/A.cs", 20000, 9), ("/src/B.cs", 300, 5), ("/src/A.cs", 12, 4)]


def annotate(trace, *options, method="Work"):
    result = run_json("annotate", trace, "--method", method, *options)
    validate("annotate", result)
    return result


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def lines(result):
    return columns(only(result["methods"])["lines"], "file", "line", "self")


def mapped_trace():
    """The nth stretch of the map has n samples."""
    trace = Trace().add(clr.load(APP), clr.load(WORK), clr.il_map(WORK, MAP))
    for n, (offset, _) in enumerate(MAP):
        trace.sample(WORK.start + offset + 15 * (n % 2), count=n + 1)
    return trace


@pytest.fixture
def mapped(tmp_path):
    return mapped_trace().write(tmp_path / "a.nettrace")


def test_samples_by_offset_in_each_version(tmp_path):
    trace = Trace().add(*map(clr.load, [APP, WORK, FASTER, exports.IDLE]))
    trace.sample(0x10FF).sample(0x1000, count=2).sample(0x2008, count=3).sample(exports.IDLE, 0x2008, count=9)
    result = annotate(trace.write(tmp_path / "a"))
    method = only(result["methods"])
    assert [(v["tier"], v["self"], columns(v["offsets"], "offset", "self")) for v in method["versions"]] == [
        ("Tier0", 3, [(0, 2), (0xFF, 1)]), ("Tier1", 3, [(8, 3)])]
    assert method["self"] == 6 and {v["il_map"] for v in method["versions"]} == {None}
    assert "0x20000" in finding_of(result, "no_il_map")["remedy"]


def test_a_cold_part_has_offsets_of_its_own_and_goes_on_in_the_map(tmp_path):
    cold = dataclasses.replace(WORK, start=0x9000, size=0x20, flags=clr.COLD)
    trace = Trace().add(clr.load(APP), clr.load(WORK), clr.il_map(WORK, [(0, 0), (0x100, 8), (0x104, 9)]), clr.load(cold))
    path = trace.sample(0x1004).sample(0x9004, count=2).write(tmp_path / "a")
    version = only(only(annotate(path)["methods"])["versions"])
    assert columns(version["offsets"], "part", "offset", "self", "il_offset") == [("hot", 4, 1, 0), ("cold", 4, 2, 9)]
    assert (version["cold_address"], version["cold_size"], version["self_cold"]) == ("0x9000", 0x20, 2)
    assert "cold  +0x0004" in run("annotate", path, "--method", "Work").stdout


def test_il_offsets_and_lines(mapped, tmp_path):
    (tmp_path / "App.pdb").write_bytes(PDB)
    result = annotate(mapped)
    version = only(only(result["methods"])["versions"])
    assert columns(version["offsets"], "region", "il_offset", "line") == [
        ("prolog", None, None), ("body", 0, 20000), ("body", 8, None), ("body", 0x10, 12), ("body", 0x20, 300),
        (None, None, None), ("body", 4, 20000), ("epilog", None, None)]
    assert lines(result) == LINES and version["il_map"] == "trace"
    assert only(result["methods"])["pdb"].endswith("App.pdb")


def test_each_version_has_its_own_map_and_lines_add_up(tmp_path):
    (tmp_path / "App.pdb").write_bytes(PDB)
    trace = Trace().add(clr.load(APP), clr.load(WORK), clr.load(FASTER))
    trace.sample(0x1000).sample(0x2000, count=2).sample(0x2010, count=4)
    trace.add(clr.il_map(WORK, [(0, 0)], in_rundown=True), clr.listed(WORK),
              clr.il_map(FASTER, [(0, 0x10), (0x10, 0)], in_rundown=True), clr.listed(FASTER))
    assert lines(annotate(trace.write(tmp_path / "a"))) == [("/src/A.cs", 20000, 5), ("/src/A.cs", 12, 2)]


@pytest.mark.parametrize("entries, expected", [
    ([(0, 1), (0x9000, 2)], [None, None]),  # longer than the code
    ([(n, n) for n in range(7000)], [5, None]),  # cut by the runtime
    ([(0, 1), (5, -1), (5, 7), (5, 3), (6, 9)], [7, 9]),
])
def test_odd_maps(entries, expected, tmp_path):
    body = dataclasses.replace(WORK, size=0x4000)
    trace = Trace().add(clr.load(APP), clr.load(body), clr.il_map(body, entries)).sample(0x1005).sample(0x4000)
    version = only(only(annotate(trace.write(tmp_path / "a"))["methods"])["versions"])
    assert [spot["il_offset"] for spot in version["offsets"]] == expected


@pytest.mark.parametrize("name, content", [("App.pdb", PDB), ("App.dll", embedding(PDB))])
def test_the_pdb_of_the_build_that_ran_wins_over_a_stale_one(name, content, mapped, tmp_path):
    (tmp_path / "App.pdb").write_bytes(pdb(uuid.UUID(int=1), [], [(0, "/stale.cs", 1)]))
    result = annotate(mapped)
    assert lines(result) == [] and "another build" in finding_of(result, "pdb_mismatch")["message"]
    (tmp_path / "right").mkdir()
    (tmp_path / "right" / name).write_bytes(content)
    result = annotate(mapped, "--images", tmp_path / "right")
    assert lines(result) == LINES and not {"pdb_mismatch", "pdb_missing"} & codes(result)


@pytest.mark.parametrize("name, content, cause", [
    ("App.pdb", b"Microsoft C/C++ MSF 7.00\r\n", "not a portable PDB"),
    ("App.pdb", PDB[:150], "at offset"),
    ("App.pdb", pdb(GUID, [], [(0, "/a.cs", 5), (1, "/a.cs", -5)]), "sequence points"),
    ("App.dll", embedding(pdb(uuid.UUID(int=1), [], POINTS)), "another build"),
    ("App.dll", embedding(PDB, len(PDB) + 1), "embedded PDB is damaged"),
    ("App.dll", embedding(PDB, 2**32 - 1), "embedded PDB is damaged"),
], ids=range(6))
def test_a_bad_pdb_costs_only_the_lines(name, content, cause, mapped, tmp_path):
    (tmp_path / name).write_bytes(content)
    result = annotate(mapped)
    assert lines(result) == [] and cause in finding_of(result, "pdb_mismatch")["message"]
    assert only(only(result["methods"])["versions"])["offsets"][1]["il_offset"] == 0


def test_no_pdb_is_used_without_an_identity_or_with_no_images(mapped, tmp_path):
    (tmp_path / "App.pdb").write_bytes(PDB)
    assert "pdb_missing" in codes(annotate(mapped, "--no-images"))
    (tmp_path / "App.pdb").write_bytes(pdb(uuid.UUID(int=0), [], POINTS))
    trace = Trace().add(clr.load(clr.Module(APP.path)), clr.load(WORK), clr.il_map(WORK, MAP)).sample(0x1010)
    result = annotate(trace.write(tmp_path / "b"))
    assert lines(result) == [] and "pdb_missing" in codes(result)


def test_inlinees_belong_to_the_version_that_took_them_in(tmp_path):
    add, square = clr.Body("App.Math.Add", 0), clr.Body("App.Math.Square", 0)
    trace = Trace().add(clr.load(APP), clr.jitting_started(WORK), clr.load(WORK), clr.jitting_started(FASTER))
    trace.add(clr.inlined(FASTER, add), clr.inlined(FASTER, square, add), clr.inlined(FASTER, add), clr.load(FASTER))
    path = trace.sample(FASTER).write(tmp_path / "a")
    assert [[(row["inlinee"]["method"], row["inliner"]["method"], row["times"]) for row in version["inlinees"]]
            for version in only(annotate(path)["methods"])["versions"]] == [[], [("Add", "Work", 2), ("Square", "Add", 1)]]
    assert "App.Math.Square()  App.Math.Add()" in run("annotate", path, "--method", "Work").stdout


def test_without_inlining_events_inlinees_are_unknown(mapped):
    assert only(only(annotate(mapped)["methods"])["versions"])["inlinees"] is None


def test_eventpipe_offsets_come_with_a_warning(mapped):
    assert finding_of(annotate(mapped), "safepoint_bias")["severity"] == "warning"
    assert "safe point" in " ".join(run("annotate", mapped, "--method", "Work").stdout.split())


def test_filters_and_top(tmp_path):
    trace = exports.tiered_trace().write(tmp_path / "a")
    assert columns(annotate(trace, "--top", 2, method="App")["methods"], "method", "self") == [("Work", 10), ("Idle", 4)]
    assert [v["self"] for v in only(annotate(trace, "--to", 31.5)["methods"])["versions"]] == [3, 2]
    assert "No sample fell" in run("annotate", trace, "--method", "Work", "--thread", 2).stdout


def test_text_keeps_the_hottest_offsets_and_says_what_it_left_out(tmp_path):
    trace = Trace().add(clr.load(APP), clr.load(WORK))
    for offset in range(30):
        trace.sample(WORK.start + offset, count=offset + 1)
    text = run("annotate", trace.write(tmp_path / "a"), "--method", "Work").stdout
    assert [int(line.split()[0], 16) for line in text.splitlines() if line.lstrip().startswith("+0x")] == [*range(5, 30)]
    assert "5 cool offsets" in text


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_hostile_names_and_paths_stay_text(format, tmp_path):
    hostile = "</script><b>x|\n# \x1b[31m\ud800"
    body = dataclasses.replace(WORK, name=f"Work.{hostile}")
    (tmp_path / "App.pdb").write_bytes(pdb(GUID, [], [(0, f"/{hostile[:-1]}.cs", 7)]))
    trace = Trace().add(clr.load(APP), clr.jitting_started(body), clr.inlined(body, body), clr.load(body))
    trace.add(clr.il_map(body, [(0, 0)])).sample(body)
    text = run("annotate", trace.write(tmp_path / "a"), "--method", "Work", "--format", format).stdout
    assert text.count("31m") == 4 and "\x1b" not in text and not [l for l in text.splitlines() if l.startswith("# \\")]
    if format == "markdown":
        assert not any("<b>" in prose.replace("\\<", "") for line in text.splitlines() for prose in line.split("`")[::2])


def test_usage(mapped):
    assert "--method" in run("annotate", mapped, status=2).stderr
    assert "no method" in run("annotate", mapped, "--method", "Nothing", status=2).stderr


def test_ranks_and_shares_go_by_weight(tmp_path):
    many, heavy = perf.HEAP, perf.HEAP + 0x100
    data = perf.Data(perf.Event("cycles", 10)).comm("app").mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY)
    data.sample(many, count=50).sample(heavy + 4, count=9, period=100).sample(heavy + 8, period=2700)
    (tmp_path / "perf-100.map").write_bytes(perf.perf_map((many, 0x100, perf.symbol("Many")),
                                                          (heavy, 0x100, perf.symbol("Heavy"))))
    trace = data.write(tmp_path / "perf.data")
    assert columns(annotate(trace, method="App")["methods"], "method", "self", "self_weight") == [
        ("Heavy", 10, 3600), ("Many", 50, 500)]
    rows = [line for line in run("annotate", trace, "--method", "Heavy").stdout.splitlines() if line.startswith("+0x")]
    assert "25.0%" in rows[0] and "2,700 cycles  75.0%" in rows[1]
