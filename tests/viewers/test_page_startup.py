"""The page of `startup`."""

import pytest
from selenium.webdriver import ActionChains

from support import clr, clr_startup, pages
from support.nettrace import Trace
from support.tool import SAMPLES

CORE = clr.Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
EMITTED = clr.Module("Emitted", dynamic=True)
MAIN = clr.Body("App.Program.Main", 0x1000, "Tier0")
MADE = clr.Body("Made.Type.Run", 0x2000, "Tier0", module=EMITTED)


def start(trace, *compiled, **where):
    """The runtime starts for 20 ms, a type loads from 50 to 60, and the trace ends at 100."""
    trace.add(clr.runtime_information(), clr.load(CORE), at=1, **where)
    trace.add(clr.load(clr.APP), clr.load(EMITTED), at=20, **where)
    trace.add(clr_startup.type_load_start(1), at=50, **where).add(clr_startup.type_load_stop(1, "T"), at=60, **where)
    for body, since, until in compiled:
        trace.add(clr.jitting_started(body), at=since, stack=[MAIN] * (body is not MAIN), **where)
        trace.add(clr.load(body), at=until, **where)
    return trace.add(clr.tiering_pause(), at=100, **where)


@pytest.fixture
def page(open_page, tmp_path):
    return open_page("startup", start(Trace(), (MAIN, 30, 40), (MADE, 70, 90)).write(tmp_path / "a.nettrace"))


def lane(page, title):
    return page.one("#phases tbody tr", title).find_element("css selector", "canvas")


def painted(page, title):
    """The tenths of the axis in whose middle the lane is full."""
    return page.browser.execute_script(
        "const canvas = arguments[0], pen = canvas.getContext('2d');"
        "const { data } = pen.getImageData(0, 1, canvas.width, 1);"
        "return [...Array(10).keys()].filter((i) => data[4 * Math.floor(canvas.width * (i + 0.5) / 10) + 3])",
        lane(page, title),
    )


def test_phases_lie_on_the_axis_where_they_happened(page):
    assert page.text(".answer").startswith("2 methods were jitted. That took 30.0 ms.")
    assert ["JIT", "30 ms", "30.0%", ""] in page.rows("#phases tbody tr")
    assert [painted(page, title) for title in ("runtime start", "JIT", "type loads", "managed code")] == [
        [0, 1],
        [3, 7, 8],
        [5],
        [2, 4, 6, 9],
    ]
    assert lane(page, "JIT").get_attribute("aria-label") == "From 30.0 ms to 90.0 ms"
    canvas = lane(page, "JIT")
    ActionChains(page.browser, duration=0).move_to_element_with_offset(canvas, canvas.size["width"] // 20, 0).perform()
    assert page.text("#phases .legend").endswith("ms type loads 100%")


def test_a_cause_opens_to_its_methods_and_the_address_keeps_them(page):
    assert page.column("causes", "JIT time") == ["20 ms", "10 ms"]
    page.one("#causes .opener", "dynamic").click()
    assert page.rows(".cause tbody tr")[0][0] == "Made.Type.Run()"
    page.one(".cause .opener").click()
    page.reload()
    assert "Called by App.Program.Main()" in page.text(".cause .detail")
    page.back()
    assert page.all(".cause") and not page.all(".cause .detail")
    page.back()
    assert not page.all(".cause")


def test_all_methods_stand_in_order_of_load_and_can_be_filtered(page):
    assert page.column("methods", "Loaded") == ["40.0 ms", "90.0 ms"]
    page.type("#methods input", "emitted")
    page.reload()
    assert page.column("methods", "Method") == ["Made.Type.Run()"]


def test_a_menu_chooses_the_process(open_page, tmp_path):
    trace = start(start(Trace(version=6), (MAIN, 30, 40), (MADE, 70, 90), pid=7), (MAIN, 30, 35), pid=8, tid=2)
    page = open_page("startup", trace.write(tmp_path / "a.nettrace"))
    assert page.text(".answer").startswith("2 methods")
    page.one("header option", "pid 8").click()
    page.reload()
    assert page.text(".answer").startswith("1 method was jitted. That took 5.00 ms")
    page.back()
    assert page.text(".answer").startswith("2 methods")


def test_the_sample_has_what_the_jit_logged_and_fits_a_narrow_window(open_page):
    page = open_page("startup", SAMPLES / "startup/planted.nettrace.gz", "--images", SAMPLES / "startup/images")
    page.resize(720)
    for cause in page.all("#causes .opener"):
        cause.click()
    assert "Planted.Bodies:Aggressive(int) [FullOpts" in (SAMPLES / "startup/planted.truth.txt").read_text()
    page.one(".cause .opener", "Bodies.Aggressive").click()
    assert "FullOpts" in page.text(".cause .detail") and "Try: " in page.text(".cause .detail")
    assert not page.scrolls_sideways()


def test_names_stay_text(open_page, tmp_path):
    bodies = [
        clr.Body("Evil.Name", 0x10000 + 0x1000 * i, "Tier0", method_id=i + 1) for i in range(len(pages.HOSTILE_NAMES))
    ]
    for body, text in zip(bodies, pages.HOSTILE_NAMES, strict=True):
        body.names = lambda text=text: clr.utf16("Evil", text, "void  ()")
    trace = start(Trace(), *((body, 70 + i, 70.5 + i) for i, body in enumerate(bodies)))
    page = open_page("startup", trace.write(tmp_path / "<b>.nettrace"))
    for opener in page.all("#methods .opener"):
        opener.click()
    page.reload()
    assert len(page.all("#methods .detail")) == len(bodies)
    assert "Evil.</script><b>x()" in page.column("methods", "Method") and not page.all("b, img")


def test_a_trace_without_dotnet_says_so(open_page, tmp_path):
    page = open_page("startup", Trace().write(tmp_path / "empty.nettrace"))
    assert page.text(".answer") == "No selected process is known to have run .NET."
