"""The page of a diff."""
import json

import pytest
from selenium.webdriver import Keys

from support import clr, pages, perf
from support.benchmark_cases import whole_run
from support.ctf import write_folder
from support.pages import MAIN, SERVE, STOCK
from support.tool import run, run_json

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


def test_a_method_opens_to_its_raw_and_scaled_change(open_page, tmp_path):
    """The machine is half as fast, and Serve does twice the work."""
    def side(name, serve, others):
        for index in range(3):
            trace = pages.loaded(SERVE, *STEADY).sample(SERVE, count=serve + index - 1)
            for body in STEADY:
                trace.sample(body, count=others + index - 1)
            yield pages.finished(trace, tmp_path, name=f"{name}{index}.nettrace")
    page = open_page("diff", "--base", *side("base", 200, 300), "--compare", *side("compare", 800, 600))
    assert (page.column("methods", "Raw")[0], page.column("methods", "Change")[0]) == ("+300.0%", "+100.0%")
    page.one("#methods .opener", "Serve").click()
    page.reload()
    assert "Raw change +300.0% Scaled change +100.0% (" in page.text(".detail .facts")
    assert page.text(".code-verdict") == "Its tiers are the same on both sides. Whether its code changed is unknown."


def test_it_says_when_the_whole_run_is_within_the_noise(open_page, page, sides):
    assert "within the noise" not in page.text("#answer")
    assert "within the noise" in open_page("diff", sides[0][0], sides[0][2]).text("#answer")


def test_moved_work_is_added_up_and_leads_to_its_methods(open_page, tmp_path):
    def side(name, body):
        for index in range(3):
            trace = pages.loaded(MAIN, body, *STEADY)
            for each in body, *STEADY:
                trace.sample(each, MAIN, count=300 + index - 1)
            yield pages.finished(trace, tmp_path, MAIN, body, *STEADY, name=f"{name}{index}.nettrace")
    renamed = clr.Body("Shop.Till.Sell", SERVE.start, "Tier1")
    page = open_page("diff", "--base", *side("base", SERVE), "--compare", *side("compare", renamed))
    assert [page.column("moved", title) for title in ("By", "Base", "Compare")] == [["rename"], ["300"], ["300"]]
    assert "Sell" in page.frame_at(0.9, 2) and page.frame_colour(0.9, 2) == page.legend_colour("flame", "⇄ Moved")
    page.resize(720)
    page.one("#moved button", "Sell").click()
    assert page.column("methods", "Verdict")[0] == "moved" and "for rename" in page.text(".detail .facts")
    assert not page.scrolls_sideways()


def test_areas_have_rows(open_page, tmp_path):
    for name, count in ("base", 100), ("compare", 400):
        data = perf.Data().comm("app").mmap(0x10000, 0x1000, "/dotnet/libclrjit.so").mmap(0x20000, 0x1000, "/lib/libz.so")
        data.sample(0x10010, count=count).sample(0x20010, count=50).write(tmp_path / name)
    page = open_page("diff", tmp_path / "base", tmp_path / "compare")
    assert list(zip(*(page.column("areas", title) for title in ("Area", "Base", "Compare")))) == [
        ("the JIT", "100", "400"), ("other native code", "50", "50")]


def test_a_table_chooses_among_many_cases(open_page, tmp_path):
    hostile = "Sum(S: </script><b>x&case=y)"
    write_folder(tmp_path, whole_run("base", *[("Sort", "Fast", 100), (hostile, "Default", 400), ("Gone", "Default", 100)] * 3)
                 | whole_run("compare", *[("Sort", "Fast", 600), (hostile, "Default", 20)] * 3))
    page = open_page("diff", tmp_path / "base", tmp_path / "compare")
    page.resize(720)
    assert page.column("cases", "Case") == ["Sort", hostile, "Gone"]
    assert page.column("cases", "Verdict") == ["regressed", "improved", "only in the base"]
    assert (page.text("#case"), page.column("methods", "Compare")[0]) == ("Sort", "600 µs")
    page.one("#cases tbody button", "Sum").click()
    page.one("#methods .opener", "Shop.Sort").click()
    page.reload()
    assert (page.text("#case"), page.column("methods", "Compare")[0]) == (hostile, "20 µs")
    assert page.all(".detail") and not page.all("b") and not page.scrolls_sideways()
    page.back()
    page.back()
    assert page.text("#case") == "Sort" and not page.all(".detail")


def test_the_table_of_cases_has_cpu_time_beside_the_clock(open_page, tmp_path):
    """Both cases take twice as long by the clock, and only one has twice the samples."""
    def stored(side, stretch, *cases):
        write_folder(tmp_path, whole_run(side, *cases))
        report = run_json("report", "--benchmark", tmp_path / side)
        report["trace"] |= {"sample_source": "perf", "counter": "cpu-clock"}
        for process in report["processes"]:
            for iteration in process["benchmark"]["iterations"]:
                iteration["end_ms"] = iteration["start_ms"] + 1000 * stretch
        (tmp_path / f"{side}.json").write_text(json.dumps(report))
        return tmp_path / f"{side}.json"

    page = open_page("diff", stored("base", 1, ("Sort", "Fast", 100), ("Sum", "Fast", 100)),
                     stored("compare", 2, ("Sort", "Fast", 320), ("Sum", "Fast", 100)))
    assert page.column("cases", "Change") == ["+100.0%"] * 2
    assert page.column("cases", "CPU time") == ["+100.0%", "+0.0%"]


@pytest.mark.parametrize("stored", [False, True])
def test_the_graph_has_every_sample_and_only_judged_rows_have_an_interval(open_page, tmp_path, stored):
    kernel = (perf.KERNEL + 0x20, "clear_page", "[kernel.kallsyms]")
    jit = (0x2010, "[unknown]", "/none/libclrjit.so")
    sides = {"base": [], "compare": []}
    for (side, paths), count in zip(sides.items(), (100, 300), strict=True):
        for index in range(3):
            path = tmp_path / f"{side}{index}"
            leaves = [kernel] * (count + index - 1) + [jit] * 50
            path.write_text("".join(perf.script(leaf, at=at) for at, leaf in enumerate(leaves, 1)))
            if stored:
                run("report", path, "-o", path.with_suffix(".json"))
            paths.append(path.with_suffix(".json") if stored else path)
    page = open_page("diff", "--base", *sides["base"], "--compare", *sides["compare"])
    assert page.frame_at(0.5, 0).startswith("[all] 150 → 350 samples")
    if stored:
        assert page.frame_at(0.1, 1).startswith("[kernel.kallsyms] 100 → 300")
        assert page.frame_at(0.95, 2).startswith("[jit: native code without a symbol] 50 → 50")
    page.type("#methods input", "not judged")
    assert (page.column("methods", "Verdict"), page.column("methods", "95% interval")) == (["not judged"], [""])
    assert " to " in page.column("areas", "95% interval")[page.column("areas", "Area").index("the kernel")]
