"""The page of a diff."""
import pytest
from selenium.webdriver import Keys

from support import clr, pages
from support.pages import MAIN, SERVE, STOCK
from support.tool import run

STEADY = [clr.Body(f"Shop.Floor.Sweep{i}", 0x10000 + 0x100 * i) for i in range(4)]


def runs(folder, side, serve, stock):
    """Three runs in which Main calls Serve, Stock and four methods that have 300 samples each."""
    for index in range(3):
        trace = pages.loaded(MAIN, SERVE, STOCK, *STEADY)
        for body, count in [(SERVE, serve), (STOCK, stock), *((body, 300) for body in STEADY)]:
            trace.sample(body, MAIN, count=count + index - 1)
        yield pages.finished(trace, folder, name=f"{side}{index}.nettrace")


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sides")
    return list(runs(folder, "base", 400, 800)), list(runs(folder, "compare", 1600, 200))


@pytest.fixture
def page(open_page, sides):
    return open_page("diff", "--base", *sides[0], "--compare", *sides[1])


def test_frames_have_the_colour_of_their_change(page):
    assert "Serve() 400 → 1,600 samples" in page.frame_at(0.2, 2) and "regressed" in page.text("#flame .status")
    assert page.frame_colour(0.2, 2) == page.legend_colour("flame", "▲ Slower by half or more")
    assert "Stock() 800 → 200 samples" in page.frame_at(0.57, 2)
    assert page.frame_colour(0.57, 2) == page.legend_colour("flame", "▼ Faster by a third or more")
    assert page.frame_colour(0.95, 2) == page.frame_colour(0.5, 1) == page.legend_colour("flame", "Unchanged, too small, or not judged")


def test_either_side_gives_the_widths(page):
    assert "Serve" in page.frame_at(0.3, 2)
    page.one("#flame select").send_keys(Keys.UP)
    assert "Stock" in page.frame_at(0.3, 2)


def test_the_table_sorts_filters_and_opens(page):
    assert page.column("methods", "Verdict")[:2] == ["regressed", "improved"]
    page.one("#methods th button", "Base").click()
    assert page.column("methods", "Base")[:2] == ["800", "400"]
    page.type("#methods input", "regressed")
    page.one("#methods .opener", "Serve").click()
    assert len(page.all("#methods .opener")) == 1
    assert [row[:2] for row in page.rows(".detail .sides tr")[1:]] == [["Base", "400"], ["Compare", "1,600"]]


def test_benchmarks_are_compared_by_the_operation(open_page, tmp_path):
    for name, milliseconds in ("base", 100), ("compare", 300):
        (tmp_path / name).write_bytes(pages.benchmark("Sorting", milliseconds))
    page = open_page("diff", "--benchmark", tmp_path / "base", tmp_path / "compare")
    assert "Sort() 100 µs → 300 µs per op" in page.frame_at(0.3, 1)
    assert (page.column("methods", "Base")[0], page.column("methods", "Compare")[0]) == ("100 µs", "300 µs")
    assert page.text("h1").endswith("base → compare")


def test_stored_reports_give_methods_under_modules(open_page, sides, tmp_path):
    run("report", sides[0][1], "-o", tmp_path / "base.json")
    page = open_page("diff", tmp_path / "base.json", sides[1][1])
    assert page.frame_at(0.5, 1).startswith("[App] 2,400 → 3,000") and "keep no stacks" in page.text("#flame")


def test_names_stay_text(open_page, tmp_path):
    page = open_page("diff", pages.hostile(tmp_path, name="<b>.nettrace"), pages.hostile(tmp_path))
    for opener in page.all("#methods .opener"):
        opener.click()
    assert "Evil.</script><b>x()" in page.column("methods", "Method") and not page.all("b, img")
