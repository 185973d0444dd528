"""The summary of a batch."""
import json
from pathlib import Path
from urllib.parse import unquote, urlparse

from support import pages
from support.batch import small_trace
from support.ctf import write_folder
from support.tool import run


def test_failures_lead_and_rows_link_to_reports(open_page, tmp_path):
    write_folder(tmp_path / "in", {"a #<b>.nettrace": small_trace(name="App.</script><b>x"), "notes.txt": b"notes",
                                   "cut.nettrace": small_trace(cut=True), "junk.etl": b"junk"})
    run("batch", "in", "-o", "out", cwd=tmp_path, status=3)
    page = open_page(tmp_path / "out/summary.html")
    assert page.column("traces", "Status") == ["failed", "incomplete", "ok"]
    assert "1 failed · 1 incomplete · 1 ok Skipped 1 other file" in page.text(".facts")
    page.type("#traces input", "#<b>")
    assert page.column("traces", "Hottest method") == ["App.</script><b>x"] and not page.all("b")
    linked = Path(unquote(urlparse(page.one("#traces a").get_attribute("href")).path))
    assert page.text("#traces a") == "JSON" and page.text("#no-pages code") == "--pages"
    assert json.loads(linked.read_text())["trace"]["path"] == "in/a #<b>.nettrace"


def test_the_largest_regression_leads(open_page, tmp_path):
    times = {"Mild": 210, "Same": 100, "Worst": 320}
    write_folder(tmp_path, {f"{side}/{name}.nettrace": pages.benchmark(name, time if side == "compare" else 100)
                            for name, time in times.items() for side in ("base", "compare")})
    done = run("batch", "--base", "base", "--compare", "compare", "-o", "out", "--format", "html", cwd=tmp_path)
    assert done.stdout == (tmp_path / "out/summary.html").read_text()
    page = open_page(tmp_path / "out/summary.html")
    assert page.column("pairs", "Benchmark") == ["Worst", "Mild", "Same"]
    assert page.column("pairs", "Slowdown") == ["+100.0%", "+50.0%", ""]


def follow(page, selector, text):
    """Clicks a link to another page of the folder, which may then be asked for."""
    page.check()
    link = page.one(selector, text)
    page.url = link.get_attribute("href").partition("#")[0]
    link.click()
    page.browser.until(lambda: page.browser.current_url.startswith(page.url) and page.all("footer"))


def test_with_pages_a_trace_and_a_case_lead_to_their_report(open_page, tmp_path):
    write_folder(tmp_path / "in", {"a #<b>.nettrace": small_trace(), "b.nettrace": pages.benchmark("Sorting", 100)})
    run("batch", "in", "-o", "out", "--pages", cwd=tmp_path)
    page = open_page(tmp_path / "out/summary.html")
    page.resize(720)
    assert not page.all("#no-pages") and not page.scrolls_sideways()
    follow(page, "#traces a", "a #<b>")
    assert page.text("h1") == "clrtrace report in/a #<b>.nettrace" and page.column("methods", "Self") == ["10"]
    page = open_page(tmp_path / "out/summary.html")
    assert page.column("cases", "Per op") == ["220 µs"]
    follow(page, "#cases a", "Sorting")
    assert page.text("#cases [aria-current]") == "Sorting"


def test_with_pages_a_pair_leads_to_its_diff(open_page, tmp_path):
    write_folder(tmp_path, {f"{side}/{name}.nettrace": pages.benchmark(name, time if side == "compare" else 100)
                            for name, time in [("Same", 100), ("Worst", 320)] for side in ("base", "compare")})
    run("batch", "--base", "base", "--compare", "compare", "-o", "out", "--pages", cwd=tmp_path)
    for name, cost in ("Same", "100 µs"), ("Worst", "320 µs"):
        page = open_page(tmp_path / "out/summary.html")
        page.resize(720)
        page.type("#pairs input", name)
        page.reload()
        assert page.column("pairs", "Benchmark") == [name] and not page.scrolls_sideways()
        follow(page, "#pairs a", name)
        assert page.text("h1") == f"clrtrace diff {name}" and page.column("methods", "Compare")[0] == cost
