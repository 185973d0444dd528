"""The page of a trend."""
from selenium.webdriver import ActionChains, Keys

from support.series import SLOW, USUAL, noisy, write_series

HOSTILE = 'App.Sum(S: "</script><b>&run=1#")'
SPEEDS = "FSFFSSFSFFSS"


def history(folder):
    """App.Step regresses at its ninth run, and has an outlier at its third. The other has two speeds."""
    times = noisy(8, 80) + noisy(4, 90)
    times[2] = 300
    step = [{"name": "App.Step", "ns_per_op": time, "counts": SLOW if index >= 8 else USUAL,
             "runtime": "10.0.0" if index >= 8 else "9.0.1"} for index, time in enumerate(times)]
    modes = [{"name": HOSTILE, "ns_per_op": time * (1.3 if speed == "S" else 1), "inlinees": [f"App.<b>{speed}"]}
             for speed, time in zip(SPEEDS, noisy(12, 50), strict=True)]
    return write_series(folder, *step, *modes)


def marks_at(page, section, run):
    """The colours in the chart's column at a place on the axis of 12 runs, where run N lies at N - 0.5."""
    return {tuple(colour) for colour in page.browser.execute_script(
        "const [canvas, run] = arguments;"
        "const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');"
        "copy.drawImage(canvas, 0, 0);"
        "const data = copy.getImageData(64 + (canvas.width - 80) * run / 12, 0, 1, canvas.height).data;"
        "return Array.from({length: canvas.height}, (_, y) => [...data.slice(4 * y, 4 * y + 3)])",
        page.one(f"#{section} canvas"), run)}


def theme(page, name):
    colour = page.browser.execute_script(f"return getComputedStyle(document.body).getPropertyValue('--{name}')")
    return tuple(bytes.fromhex(colour.strip()[1:]))


def test_changes_modes_and_outliers_are_marked(open_page, tmp_path):
    page = open_page("trend", *history(tmp_path))
    assert page.text("#answer").startswith("Regressed: 1 of 2 series. App.Step.")
    assert "at run 9" in page.text("#series-0 summary") and "from 9.0.1 to 10.0.0" in page.text("#series-0 summary")
    assert "run7.nettrace After Run 9" in page.text("#series-0 dl")
    assert page.column("series-0", "Change") == ["+50.0%"] and page.column("series-0", "Method") == ["App.Weigh()"]
    assert "They differ in inlinees" in page.text("#series-1 .modes summary")
    assert page.text("#series-1 h2") == HOSTILE and "App.<b>S" in page.text("#series-1 table") and not page.all("b")
    for _ in "light", "dark":
        assert [edge for edge in range(1, 12) if theme(page, "error") in marks_at(page, "series-0", edge)] == [8]
        assert "".join("S" if theme(page, "warning") in marks_at(page, "series-1", run + 0.5) else "F"
                       for run in range(12)) == SPEEDS
        page.one("#theme").click()
    assert "outlier" in page.text("#series-0 .legend") and "outlier" not in page.text("#series-1 .legend")
    page.resize(720)
    assert not page.scrolls_sideways()


def test_the_chosen_run_and_the_filter_are_in_the_address(open_page, tmp_path):
    page = open_page("trend", *history(tmp_path))
    page.tab_to("#series-0 canvas")
    page.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
    assert page.text("#series-0 .chosen") == f"Run 3 · 300 ns · outlier · .NET 9.0.1 · {tmp_path}/run2.nettrace"
    canvas = page.one("#series-1 canvas")
    ActionChains(page.browser, duration=0).scroll_to_element(canvas).move_to_element_with_offset(
        canvas, canvas.size["width"] // 2 - 20, 0).click().perform()
    for _ in "now", "after a reload":
        assert page.text("#series-1 .chosen").startswith("Run 12 ·") and "slow mode" in page.text("#series-1 .chosen")
        assert page.text("#series-0 .chosen") == ""
        page.reload()
    page.back()
    assert page.text("#series-0 .chosen").startswith("Run 3 ·") and page.text("#series-1 .chosen") == ""
    page.type("header input", "<b>&run")
    page.reload()
    assert [heading.text for heading in page.all(".series h2")] == [HOSTILE]


def test_many_series_are_drawn_a_few_at_a_time(open_page, tmp_path):
    cases = {f"App.Case{index:02}": 5 for index in range(30)}
    paths = write_series(tmp_path, {"ns_per_op": cases, "counts": {"App.Load": 1}})
    page = open_page("trend", *paths)
    assert len(page.all(".series")) == 20
    page.one("button", "Show more").click()
    assert len(page.all(".series")) == 30
