"""`batch --pages`, as files. tests/viewers follows the links."""

from support import pages, schemas
from support.batch import files_of, small_trace, summary_of
from support.ctf import write_folder
from support.jitted_code import Body, recording
from support.tool import only, run


def batch(folder, *arguments, **options):
    done = run("batch", *arguments, "-o", "out", cwd=folder, **options)
    return schemas.validate("batch", summary_of(folder / "out")), done.stderr


def data_of(folder, entry):
    return pages.Document((folder / "out" / entry["page"]).read_text()).data


def test_pages_are_added_to_an_earlier_run_and_leave_its_reports_alone(tmp_path):
    write_folder(tmp_path / "in", {"a.nettrace": small_trace(7), "junk.etl": b"junk", "notes.txt": b"notes"})
    plain, _ = batch(tmp_path, "in", status=3)
    reports = files_of(tmp_path / "out/reports")
    assert not (tmp_path / "out/pages").exists() and not any("page" in trace for trace in plain["traces"])
    summary, said = batch(tmp_path, "in", "--pages", status=3)
    entry = only([trace for trace in summary["traces"] if "page" in trace])
    assert "of an earlier run reused" in said and files_of(tmp_path / "out/reports") == reports
    assert (tmp_path / "out" / entry["page"]).read_text() == run(
        "report", "in/a.nettrace", "--format", "html", cwd=tmp_path
    ).stdout


def test_a_page_follows_its_trace_and_goes_when_no_summary_names_it(tmp_path):
    for samples in 7, 12:
        write_folder(tmp_path / "in", {"a.nettrace": small_trace(samples)})
        entry = only(batch(tmp_path, "in", "--pages")[0]["traces"])
        assert only(data_of(tmp_path, entry)["processes"])["samples"] == samples
    (tmp_path / "out/pages/mine.html").write_text("mine")
    batch(tmp_path, "in")
    assert list(files_of(tmp_path / "out/pages")) == ["mine.html"]


def test_a_page_that_cannot_be_written_is_named_with_its_cause(tmp_path):
    write_folder(tmp_path / "in", {"a.nettrace": small_trace()})
    path = tmp_path / "out" / only(batch(tmp_path, "in", "--pages")[0]["traces"])["page"]
    path.unlink()
    (path / "in the way").mkdir(parents=True)
    entry = only(batch(tmp_path, "in", "--pages", status=3)[0]["traces"])
    assert (entry["status"], entry["page"]) == ("ok", None) and path.name in entry["page_error"]
    assert "Pages that could not be made" in (tmp_path / "out/summary.md").read_text()


def test_a_merge_keeps_the_pages_of_its_shards_and_makes_those_of_pairs(tmp_path):
    write_folder(
        tmp_path, {f"{side}/{name}.nettrace": pages.benchmark(name, 100) for name in "AB" for side in ("old", "new")}
    )
    for shard in "12":
        run("batch", "--base", "old", "--compare", "new", "--shard", f"{shard}/2", "--pages", "-o", shard, cwd=tmp_path)
    summary, _ = batch(tmp_path, "--merge", "1", "2", "--pages")
    assert [data_of(tmp_path, trace)["trace"]["path"] for trace in summary["traces"]] == [
        "new/A.nettrace",
        "new/B.nettrace",
        "old/A.nettrace",
        "old/B.nettrace",
    ]
    assert [only(data_of(tmp_path, pair)["cases"])["label"] for pair in summary["pairs"]] == ["A", "B"]


def test_the_page_of_a_regression_has_its_listings(tmp_path):
    inc, imul, ret = b"\xff\xc0", b"\x0f\xaf\xc0", b"\xc3"
    steady = [Body(f"Steady{i}", ret, {0: 300}) for i in range(4)]
    for side, work in ("old", Body("Work", inc + ret, {0: 300})), ("new", Body("Work", imul + ret, {0: 1200})):
        recording(tmp_path / side / "run", work, *steady)
    pair = only(batch(tmp_path, "--base", "old/run", "--compare", "new/run", "--pages")[0]["pairs"])
    rows = only(data_of(tmp_path, pair)["cases"])["diff"]["methods"][0]["listing"]["rows"]
    assert pair["verdict"] == "regressed"
    assert sorted(side[1] for row in rows for side in row if side) == ["imul eax, eax", "inc eax", "ret", "ret"]
