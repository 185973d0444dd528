"""The pages of report and rejit. pages.shop() says where the expected numbers come from."""
import pytest
from selenium.webdriver import Keys

from support import clr, pages
from support.nettrace import Trace
from support.tool import SAMPLES, process_of, report

MAIN, SERVE, COUNT, STOCK = (f"Shop.{name}()" for name in ("Program.Main", "Till.Serve", "Till.Count", "Shelf.Stock"))


@pytest.fixture
def shop(open_page, tmp_path):
    return open_page("report", pages.shop(tmp_path))


def test_findings_stand_at_the_top(open_page):
    page = open_page("report", SAMPLES / "default.nettrace.gz")
    assert page.all("section")[0].get_attribute("id") == "findings"
    findings = [finding for finding in report(SAMPLES / "default.nettrace.gz")["findings"]
                if finding["code"] != "no_tiering_settings"]  # on .NET 10 it is only in JSON
    assert findings and all(page.one("#findings", finding["message"].replace("`", "")) for finding in findings)


def test_frames_have_the_colour_of_their_tier(shop):
    assert "Tier1 App 150 samples (37.5%), 150 self" in shop.frame_at(0.2, 3)
    assert "Tier0 App 100 samples (25.0%), 100 self" in shop.frame_at(0.5, 3)
    assert shop.frame_colour(0.2, 3) == shop.legend_colour("flame", "Tier1")
    assert shop.frame_colour(0.5, 3) == shop.legend_colour("flame", "Tier0")


def test_zoom(shop):
    assert shop.frame_at(0.1, 2).startswith(SERVE)
    shop.click_frame(0.9, 2)
    assert shop.frame_at(0.1, 2).startswith(STOCK)
    shop.one("#flame button", "Zoom out").click()
    assert shop.frame_at(0.1, 2).startswith(SERVE)


def test_search(shop):
    shop.type("#flame input[type=search]", "till")
    assert shop.text(".matches") == "80.0% of the graph matches"
    assert shop.frame_colour(0.1, 2)[3] == 255 > shop.frame_colour(0.9, 2)[3]
    shop.type("#flame input[type=search]", "Stock(")
    shop.press(Keys.ENTER)
    assert shop.frame_at(0.1, 2).startswith(STOCK)
    shop.type("#flame input[type=search]", "^nothing")
    assert shop.text(".matches") == "No match"


def test_waiting_samples_are_set_apart(shop):
    assert "400 samples (100%)" in shop.frame_at(0.5, 0) and len(shop.column("methods", "Self")) == 4
    shop.one("#flame label", "Include 100 samples").click()
    assert "500 samples (100%)" in shop.frame_at(0.5, 0) and len(shop.column("methods", "Self")) == 5


def test_the_timeline_tells_when_it_warmed_up(shop):
    assert shop.text("#warm-up").startswith("Warm after 200 ms.")
    assert shop.colour_at("timeline", 0.37, 80) == shop.legend_colour("timeline", "Tier0")
    assert shop.colour_at("timeline", 0.8, 80) == shop.legend_colour("timeline", "Tier1")
    shop.tab_to("#timeline canvas")
    readings = []
    for _ in range(50):
        shop.press(Keys.RIGHT)
        readings.append(shop.text("#timeline .legend"))
    assert "Tiering paused (7 new methods)" in readings[12] and "Tier0 100%" in readings[12]
    assert "Background JIT (3 methods)" in readings[18]
    assert "Iterations (1,000 operations)" in readings[35] and "Tier1 100%" in readings[35]


def test_sort_and_filter(shop):
    assert shop.column("methods", "Method") == [COUNT, STOCK, SERVE, MAIN]
    shop.one("#methods th button", "Inclusive").click()
    assert shop.column("methods", "Inclusive") == ["500", "300", "270", "100"]
    shop.one("#methods th button", "Inclusive").click()
    assert shop.column("methods", "Method") == [STOCK, COUNT, SERVE, MAIN]
    shop.type("#methods input", "tier0")
    assert shop.column("methods", "Method") == [COUNT, MAIN]


def test_a_method_opens_to_its_versions_callers_and_callees(shop):
    shop.one("#methods .opener", COUNT).click()
    assert [row[:4] for row in shop.rows(".versions tr")[1:]] == [["Tier0", "", "100", "1.0 ms"], ["Tier1", "", "170", "199.5 ms"]]
    track = shop.one(".track").rect
    starts = [(bar.rect["x"] - track["x"]) / track["width"] for bar in shop.all(".sampled")]
    assert starts == pytest.approx([100 / 500, 200 / 500], abs=0.01)
    assert shop.rows(".callers tr") == [["250", "92.6%", SERVE], ["20", "7.4%", STOCK]]
    shop.one(".callers button", STOCK).click()
    assert shop.rows(".callees tr") == [["20", "20.0%", COUNT]]
    shop.one(".detail button", "Show in flame graph").click()
    assert shop.frame_at(0.1, 2).startswith(STOCK)


def test_the_keyboard_is_enough(shop):
    shop.tab_to("#flame canvas")
    shop.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert shop.text("#flame .status").startswith(STOCK) and shop.one("#flame button", "Zoom out").is_enabled()
    shop.press(Keys.ESCAPE)
    assert not shop.one("#flame button", "Zoom out").is_enabled()
    shop.press(Keys.DOWN, Keys.DOWN, "o")
    assert shop.text(".full-name").startswith(SERVE)
    shop.press(Keys.ENTER)
    assert not shop.all(".detail")
    shop.tab_to("#methods th button", "Method")
    shop.press(Keys.SPACE)
    assert shop.column("methods", "Method") == [MAIN, STOCK, COUNT, SERVE]


def test_the_theme_follows_the_system_and_the_button(shop):
    def is_dark():
        return shop.colour_at("timeline", 0.15, 80)[0] < 128

    try:
        assert not is_dark()
        shop.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
        shop.browser.until(is_dark, timeout=20)
        shop.one("#theme").click()
        assert not is_dark()
    finally:
        shop.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_cut_stacks_hang_under_their_root(open_page, tmp_path):
    page = open_page("report", pages.cut(tmp_path))
    assert page.frame_at(0.9, 1).startswith("[stack cut] 4 samples")
    page.tab_to("#flame canvas")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.DOWN * 100)
    assert page.text("#flame .status").startswith(COUNT) and page.one(".flame").get_property("scrollTop") > 0


def test_a_benchmark_has_costs_by_the_operation(open_page, tmp_path):
    (tmp_path / "a.nettrace").write_bytes(pages.benchmark("Sorting", 100))
    page = open_page("report", "--benchmark", tmp_path / "a.nettrace")
    assert "Sorting · 220 µs per op" in page.text(".facts")
    assert page.column("methods", "Per op") == ["100 µs", "40 µs", "40 µs", "40 µs"]


def test_a_menu_switches_between_processes(open_page, tmp_path):
    trace = Trace(version=6)
    for pid, body, count in (100, pages.SERVE, 30), (200, pages.STOCK, 20):
        trace.add(clr.load(clr.APP), clr.load(body), pid=pid, tid=pid).sample(body, count=count, pid=pid, tid=pid)
    page = open_page("report", trace.write(tmp_path / "two.nettrace"))
    assert page.column("methods", "Method") == [SERVE]
    page.one("header select").send_keys(Keys.DOWN)
    assert page.column("methods", "Method") == [STOCK] and page.frame_at(0.5, 1).startswith(STOCK)


def test_samples_without_a_name_are_shown(open_page, tmp_path):
    trace = pages.loaded(pages.MAIN).sample(0x999000, 0x998000, pages.MAIN, count=6).sample(count=2)
    page = open_page("report", pages.finished(trace, tmp_path))
    assert page.column("gaps", "Share") == ["75.0%", "25.0%"] and page.column("methods", "Self") == ["0"]
    assert "6 samples (75.0%), 6 self" in page.frame_at(0.1, 2) and page.frame_at(0.9, 1).startswith("[no stack] 2 samples")


def test_names_stay_text(open_page, tmp_path):
    page = open_page("report", pages.hostile(tmp_path, name="<b>.nettrace"))
    shown = [name.replace("\n", r"\x0a").replace("\x1b", r"\x1b").replace("\ud800", "\ufffd") for name in pages.HOSTILE_NAMES]
    assert set(page.column("methods", "Method")) == {MAIN, *(f"Evil.{name}()" for name in shown)}
    for opener in page.all("#methods .opener"):
        opener.click()
    assert {page.frame_at((i + 0.5) / len(shown), 2).split("()")[0] for i in range(len(shown))} == {f"Evil.{name}" for name in shown}
    assert not page.all("b, img") and len(page.all("script")) == 2 and "<b>.nettrace" in page.text("h1")


def test_rejit_lists_the_methods_of_a_sequence(open_page):
    page = open_page("rejit", SAMPLES / "tiers.nettrace.gz", "--method", "Orchard")
    page.one("#sequences button", "Tier0›Tier1OSR›Tier0Instrumented›Tier1OSR›Tier1").click()
    assert set(page.column("methods", "Versions")) == {"T0›OSR›T0i›OSR›T1"}
    assert any(name.startswith("Orchard.Press.Crush(") for name in page.column("methods", "Method"))


def test_the_table_agrees_with_json(open_page):
    page = open_page("report", SAMPLES / "tiers.nettrace.gz", "--method", "Orchard")
    methods = process_of(report(SAMPLES / "tiers.nettrace.gz", "--method", "Orchard"))["methods"]
    assert page.column("methods", "Self") == [f"{method['self']:,}" for method in methods][:30]


def test_a_large_trace_says_what_was_merged(open_page, tmp_path):
    page = open_page("report", pages.thicket(tmp_path))
    assert (tmp_path / "page.html").stat().st_size < 10_000_000
    assert "fewer than 2 samples" in page.text("#flame") and "4,000 samples (100%)" in page.frame_at(0.5, 0)
    assert page.frame_at(0.95, 2).startswith("[merged]")
    assert "leaves out 5,002 methods" in page.text("#methods")
    page.one("#methods button", "Show more").click()
    assert len(page.column("methods", "Self")) == 230


def test_traces_with_little_in_them(open_page, tmp_path):
    assert "no_samples" in open_page("report", Trace().write(tmp_path / "empty.nettrace")).text("#findings")
    page = open_page("report", pages.finished(pages.loaded(pages.MAIN), tmp_path))
    page.one("#methods .opener", MAIN).click()
    assert not page.all("#flame") and page.rows(".versions tr")[1][0] == "Tier0"
