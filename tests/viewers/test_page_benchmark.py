"""What a report's page says of a benchmark."""

import pytest

from support import clr
from support.nettrace import Trace

EARLY = clr.Body("App.Shop.Sort", 0x1000, "Tier0")
FINAL = EARLY.then("Tier1", 0x2000)
HOSTILE = "B.Find(S: <b>x</b>)"


def measure(trace, name, lengths, **where):
    """50 samples of warm-up, and then iterations of 1,000 operations. The first of them runs Tier0 code."""
    trace.add(clr.load(clr.APP), clr.load(EARLY), clr.load(FINAL), clr.benchmark_start(name), at=1, **where)
    trace.sample(EARLY, at=10, count=50, **where)
    for index, length in enumerate(lengths):
        at = 100 * (index + 1)
        trace.add(clr.iteration_start(1000), at=at, **where)
        trace.sample(FINAL if index else EARLY, at=at + 0.5, count=length, **where)
        trace.add(clr.iteration_stop(1000), at=at + length, **where)
    return trace


@pytest.fixture
def cases(tmp_path):
    trace = measure(measure(Trace(version=6), "B.Sort(N: 1)", [80, 20, 20], pid=7), HOSTILE, [10, 30], pid=8, tid=2)
    return trace.write(tmp_path / "a.nettrace")


def test_it_has_the_cases_the_iterations_and_only_measured_samples(open_page, cases):
    page = open_page("report", cases, "--benchmark")
    page.resize(720)
    assert page.text(".scope").startswith("Only measured samples are in this page: those of 3 iterations")
    assert page.rows("#cases tbody tr") == [[HOSTILE, "8", "2", "20 µs"], ["B.Sort(N: 1)", "7", "3", "40 µs"]]
    assert page.column("iterations", "Per op") == ["80 µs", "20 µs", "20 µs"]
    assert page.column("iterations", "By tier") == ["100% Tier0", "100% Tier1", "100% Tier1"]
    assert not page.scrolls_sideways() and not page.all("b")


def test_a_case_leads_to_its_process_and_the_address_keeps_it(open_page, cases):
    page = open_page("report", cases, "--benchmark")
    page.one("#cases tbody button", "B.Find").click()
    page.reload()
    assert page.text("#cases [aria-current]") == HOSTILE and page.column("iterations", "Samples") == ["10", "30"]
    page.back()
    assert page.text("#cases [aria-current]") == "B.Sort(N: 1)"


def test_without_the_option_it_says_that_warm_up_is_in_it(open_page, cases):
    page = open_page("report", cases)
    assert page.text(".scope").startswith("All samples are in this page") and page.text(".scope code") == "--benchmark"
    assert page.column("cases", "Case") == [HOSTILE, "B.Sort(N: 1)"] and page.column("cases", "Per op") == [
        "20 µs",
        "40 µs",
    ]


def test_cases_beyond_the_pages_processes_are_listed_too(open_page, tmp_path):
    trace = Trace(version=6)
    for number in range(1, 31):
        measure(trace, f"B.Case{number:02}", [number], pid=number, tid=number)
    page = open_page("report", trace.write(tmp_path / "a.nettrace"), "--benchmark")
    assert page.rows("#cases tbody tr")[0] == ["B.Case01", "1", "1", "1 µs"] and "12 of 30" in page.text("#cases")
    assert "no room for the samples of 6 cases" in page.text("#cases")
    page.browser.get(f"{page.url}#process=1")
    page.reload()
    assert "Process 1 is not in this page." in page.text("#cases")
