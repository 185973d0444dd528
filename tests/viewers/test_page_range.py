"""Time ranges, and the view in the address. pages.shop() says where the expected numbers come from."""
import re
from urllib.parse import quote

import pytest
from selenium.webdriver import Keys

from support import clr, pages
from support.nettrace import Trace
from support.tool import SAMPLES, process_of, report, run
from support.universal import JIT_MEMORY, Machine

MAIN, SERVE, COUNT, STOCK = (f"Shop.{name}()" for name in ("Program.Main", "Till.Serve", "Till.Count", "Shelf.Stock"))


@pytest.fixture
def shop(open_page, tmp_path):
    return open_page("report", pages.shop(tmp_path))


def table(page):
    return list(zip(*(page.column("methods", title) for title in ("Method", "Self", "Inclusive")), strict=True))


def chosen(page):
    """The options that the page says would give its range."""
    return [word for code in page.all("#range code") for word in code.text.split()]


def assert_as_in_json(page, path):
    methods = [method for method in process_of(report(path, *chosen(page)))["methods"] if method["inclusive"]]
    selfs = [f"{method['self']:,}" for method in methods]
    assert page.column("methods", "Self") == selfs[:30]
    assert {(self, inclusive) for _, self, inclusive in table(page)} <= {
        (self, f"{method['inclusive']:,}") for self, method in zip(selfs, methods, strict=True)}


def test_one_click_gives_before_warm_and_after(shop):
    shop.one("#timeline button", "Before warm").click()
    assert chosen(shop) == ["--from", "0", "--to", "200"] and "steps of 10 ms." in shop.text("#range")
    assert table(shop) == [(COUNT, "100", "100"), (SERVE, "0", "100"), (MAIN, "0", "200")]
    assert "Tier0 App 100 samples (100%), 100 self" in shop.frame_at(0.9, 3)
    assert shop.text("#areas .facts") == "Tier0 100% · 100" and "100 samples in blocking calls" in shop.text("#areas")
    shop.one("#timeline button", "After warm").click()
    assert table(shop) == [(COUNT, "170", "170"), (STOCK, "80", "100"), (SERVE, "50", "200"), (MAIN, "0", "300")]
    assert shop.text("#methods h2") == "Methods200 ms to 500 ms"
    shop.one("#timeline button", "Whole run").click()
    assert table(shop)[0] == (COUNT, "270", "270") and not chosen(shop)


def test_a_drag_chooses_a_range_and_an_open_method_follows(shop):
    shop.one("#methods .opener", COUNT).click()
    shop.drag_timeline(490 / 500, 340 / 500)
    assert chosen(shop) == ["--from", "340", "--to", "490"]
    assert table(shop) == [(STOCK, "80", "90"), (SERVE, "50", "60"), (COUNT, "20", "20"), (MAIN, "0", "150")]
    assert [row[2] for row in shop.rows(".versions tr")[1:]] == ["0", "20"]
    assert shop.rows(".callers tr") == [["10", "50.0%", SERVE], ["10", "50.0%", STOCK]]
    inside, outside = (shop.colour_at("timeline", across, 80) for across in (0.8, 0.6))
    assert inside == shop.legend_colour("timeline", "Tier1") != outside
    shop.drag_timeline(0.05, 0.1)
    assert "No sample ran." in shop.text("#areas") and "0 samples" in shop.frame_at(0.5, 0)


def test_the_keyboard_chooses_a_range(shop):
    shop.tab_to("#timeline canvas")
    shop.press(Keys.RIGHT * 20)
    shop.press_with_shift(Keys.RIGHT * 3)
    assert chosen(shop) == ["--from", "190", "--to", "230"] and table(shop)[0] == (COUNT, "40", "40")
    shop.back()
    assert not chosen(shop)
    shop.press(Keys.LEFT)
    shop.press_with_shift(Keys.END)
    assert chosen(shop) == ["--from", "210", "--to", "500"]
    shop.press(Keys.ESCAPE)
    assert not chosen(shop)


def test_recursion_counts_once_among_the_callers_in_a_range(open_page, tmp_path):
    trace = pages.loaded(pages.MAIN, pages.SERVE).sample(*[pages.SERVE] * 4, pages.MAIN, at=100, count=400)
    page = open_page("report", pages.finished(trace, tmp_path))
    page.visit(f"#range=100-200&open={quote(SERVE)}")
    assert page.rows(".callers tr") == [["100", "100%", MAIN], ["100", "100%", SERVE]]
    assert page.rows(".callees tr") == [["100", "100%", SERVE]]


def test_a_range_of_a_recording_has_the_counts_of_from_and_to(open_page):
    path = SAMPLES / "tiers.nettrace.gz"
    page = open_page("report", path)
    page.one("#timeline button", "Before warm").click()
    assert_as_in_json(page, path)
    page.drag_timeline(0.2, 0.45)
    assert_as_in_json(page, path)


def test_a_coarse_range_says_so_and_is_still_exact(open_page, tmp_path):
    path = pages.long_thicket(tmp_path)
    page = open_page("report", path)
    assert (tmp_path / "page.html").stat().st_size < 10_000_000
    page.drag_timeline(0.3, 0.6)
    assert "to keep the page small" in page.text("#range")
    assert_as_in_json(page, path)
    page.one("#methods .opener").click()
    assert "lower bounds" in page.text(".detail")


@pytest.mark.parametrize("drag", [None, (0.1, 0.6)])
def test_where_the_time_went_has_the_rows_of_the_text_report(open_page, drag):
    path = SAMPLES / "collect-linux/orchard.nettrace.gz"
    page = open_page("report", path)
    if drag:
        page.drag_timeline(*drag)
    text = run("report", path, *chosen(page)).stdout
    rows = re.findall(r"^ *([\d,]+) +(\S+%)  (.+)$", text.split("By tier")[1].split("\n\n")[0], re.M)
    assert {"the JIT compiler", "the kernel"} <= {label for _, _, label in rows}
    assert page.text("#areas .facts") == " ".join(f"{label} {share} · {count}" for count, share, label in rows)
    stubs = process_of(report(path, *chosen(page)))["samples"]["by_tier"].get("Stub")
    assert drag or f"Stubs count as the runtime, and have {stubs} samples" in page.text("#areas")


def test_a_range_sums_weights_past_32_bits(open_page, tmp_path):
    trace = Machine().process(7, "app").mapping(7, 0x1000, 0x1000, JIT_MEMORY)
    trace.symbol(7, 0x1100, 0x40, "void [App] App.P::Wait()[Optimized]")
    for count, weight in (100, 10**7), (3, 5 * 10**9), (100, 10**7):
        trace.cpu(7, 0x1110, kind="cswitch", count=count, weight=weight)
    (tmp_path / "waits.nettrace").write_bytes(trace.bytes())
    page = open_page("report", tmp_path / "waits.nettrace", "--counter", "cswitch", "--no-images")
    page.visit("#range=50-150")  # a sample a millisecond: the three, and 97 others
    assert table(page) == [("App.P.Wait()", "16 s", "16 s")]


def test_a_link_and_a_reload_restore_the_view(open_page, tmp_path):
    trace = Trace(version=6)
    for pid, count in (100, 300), (200, 200):
        trace.add(*map(clr.load, (clr.APP, pages.MAIN, pages.SERVE, pages.STOCK)), at=1, pid=pid, tid=pid)
        trace.sample(pages.SERVE, pages.MAIN, at=100, count=count, pid=pid, tid=pid)
        trace.sample(pages.STOCK, pages.MAIN, at=400, count=100, pid=pid, tid=pid)
    page = open_page("report", trace.write(tmp_path / "two.nettrace"))
    page.one("header select").send_keys(Keys.DOWN)
    page.drag_timeline(0.4, 0.92)
    page.click_frame(0.9, 2)
    page.type("#flame input[type=search]", "shelf")
    page.type("#methods input", "shop.[ms]|stock")
    page.one("#methods .opener", STOCK).click()
    link = page.browser.current_url
    for again in lambda: None, page.reload, lambda: page.visit(link):
        again()
        assert "pid 200" in page.text(".facts")
        assert chosen(page) == ["--pid", "200", "--from", "200", "--to", "460"]
        assert page.frame_at(0.1, 2).startswith(STOCK) and page.text(".matches") == "37.5% of the graph matches"
        assert table(page) == [(STOCK, "60", "60")] and page.text(".full-name").startswith(STOCK)


def test_back_undoes_each_step(shop):
    shop.click_frame(0.9, 2)
    shop.one("#timeline button", "Before warm").click()
    assert shop.frame_at(0.1, 2).startswith(SERVE)
    shop.one("#flame label", "blocking calls").click()
    shop.one("#methods .opener", COUNT).click()
    shop.back()
    assert not shop.all(".detail") and "200 samples" in shop.frame_at(0.5, 0)
    shop.back()
    assert "100 samples" in shop.frame_at(0.5, 0)
    shop.back()
    assert shop.frame_at(0.1, 2).startswith(STOCK)
    shop.back()
    assert shop.frame_at(0.1, 2).startswith(SERVE) and not shop.one("#flame button", "Zoom out").is_enabled()


def test_a_link_opens_a_method_that_is_far_down_the_table(open_page):
    page = open_page("rejit", SAMPLES / "tiers.nettrace.gz")
    page.one("#methods button", "Show more").click()
    last = page.all("#methods .opener")[-1]
    name = last.get_property("textContent")
    last.click()
    page.visit(page.browser.current_url)
    assert page.text(".full-name").startswith(name)
    in_sight = "return arguments[0].getBoundingClientRect().bottom < innerHeight"
    assert page.browser.execute_script(in_sight, page.one(".full-name"))


def test_names_stay_text_in_the_address(open_page, tmp_path):
    page = open_page("report", pages.hostile(tmp_path))
    for opener in page.all("#methods .opener"):
        opener.click()
    page.type("#flame input[type=search]", "</script><b>x")
    link = page.browser.current_url
    assert re.fullmatch(r"[\w%+=&.*-]+", link.partition("#")[2])
    page.visit(link)
    assert len(page.all(".detail")) == len(pages.HOSTILE_NAMES) + 1
    assert page.text(".matches") == "12.5% of the graph matches"
    assert not page.all("b, img")


@pytest.mark.parametrize("link", ["#process=9&range=9-1&zoom=x.7&open=%ff&waits=maybe",
                                  "#range=1.2.3-4&sequence=constructor&%", "#range=-5-99999"])
def test_an_address_that_does_not_fit_shows_the_whole(shop, link):
    shop.visit(link)
    assert "400 samples" in shop.frame_at(0.5, 0) and len(table(shop)) == 4
