"""Search, narrow windows, long names and shares in the report's page."""
import re

import pytest
from selenium.webdriver import Keys

from support import clr, pages, perf
from support.tool import SAMPLES, run

SEARCH, FILTER = "#flame input[type=search]", "#methods input"


def flat(folder, *counted):
    """Main calls each body, for so many samples."""
    trace = pages.loaded(pages.MAIN, *(body for body, _ in counted))
    for body, count in counted:
        trace.sample(body, pages.MAIN, count=count)
    return pages.finished(trace, folder)


def test_search_takes_what_the_page_shows(open_page, tmp_path):
    page = open_page("report", flat(tmp_path, (clr.Body("Shop.UInt16Box.Open", 0x2000, "ReadyToRun"), 1),
                                    (clr.Body("Shop.A.Probe", 0x3000, "Tier1Instrumented"), 2),
                                    (clr.Body("Shop.A.<Run>g__Step|0_1", 0x4000), 4),
                                    (clr.Body("Shop.B.Lambda0_1", 0x5000, "FullOpts"), 13)))
    for query, share, rows in [
            ("R2R", "5.0%", 1), ("r2r", "5.0%", 1), ("T1i", "10.0%", 1), ("T1", "20.0%", 1), ("App", "100%", 5),
            (" probe ", "10.0%", 1), ("shop.a T1i", "10.0%", 1), ("g__Step|0_1", "20.0%", 1),
            ("open|probe", "15.0%", 2), ("UInt…Open", "5.0%", 1), ("[kernel.kallsyms]", None, 0)]:
        page.type(SEARCH, query)
        page.type(FILTER, query)
        assert (query, page.text(".matches")) == (query, f"{share} of the graph matches" if share else "No match")
        assert (query, len(page.column("methods", "Method"))) == (query, rows)


def test_a_share_of_a_merged_graph_is_a_lower_bound(open_page, tmp_path):
    """Sleep is on 4,000 of 4,001 stacks, always below where they are merged."""
    page = open_page("report", pages.thicket(tmp_path, methods=100, waits=True))
    page.type(SEARCH, "Thread.Sleep")
    assert page.text(".matches") == "No match"
    page.one("#flame label", "blocking calls").click()
    assert page.text(".matches") == "At least >99.9% matches: 0.0% in sight, the rest in [merged]"
    page.type(SEARCH, "Tier1")
    assert page.text(".matches") == "100% of the graph matches"
    page.type(SEARCH, r"Twig[1-4]\d\(")
    assert page.text(".matches").startswith("At least ") and page.text(".matches").endswith("[merged] may hide more")
    page.type(SEARCH, "R2R")
    assert page.text(".matches") == "No match outside [merged]"


def test_zooming_to_a_deep_match_shows_its_callees(open_page, tmp_path):
    trace = pages.loaded(pages.MAIN, pages.SERVE, pages.STOCK, pages.COUNT)
    trace.sample(*[pages.COUNT] * 30, pages.STOCK, *[pages.SERVE] * 50, pages.MAIN, count=5)
    page = open_page("report", pages.finished(trace, tmp_path))
    page.type(SEARCH, "Stock")
    page.press(Keys.ENTER)
    for _ in range(2):
        assert page.frame_at(0.5, 2).startswith("Shop.Shelf.Stock")
        assert page.frame_at(0.5, 24).startswith("Shop.Till.Count")
        page.visit(page.browser.current_url)


@pytest.mark.parametrize("command", ["report", "rejit"])
def test_a_narrow_window_keeps_the_numbers_in_sight(open_page, command):
    page = open_page(command, SAMPLES / "tiers.nettrace.gz", "--method", "Orchard.Press|BinarySearch")
    page.resize(720)
    page.one("#methods .opener", "Crush").click()
    page.one("#timeline button", "After warm").click()
    page.type(SEARCH, "sort")
    page.settle()
    assert not page.scrolls_sideways()
    edges = page.browser.execute_script(
        "return [...document.querySelectorAll('#methods .number')].map(cell => cell.getBoundingClientRect().right)")
    assert 0 < min(edges) and max(edges) <= 720


def test_long_names_lose_their_middle_and_instantiations_stay_apart(open_page, tmp_path):
    def lookup(kind, start):
        pair = f"System.Collections.Generic.KeyValuePair`2[Shop.Model.CustomerAccountNumber,Shop.Orders.{kind}]"
        owner = f"System.Collections.Concurrent.ConcurrentDictionary`2[{pair},Shop.Model.DeliveryAddress]"
        return clr.Body(f"{owner}.TryGetValue", start)

    page = open_page("report", flat(tmp_path, (lookup("Invoice", 0x2000), 2), (lookup("Receipt", 0x3000), 1)))
    page.resize(720)
    page.settle()
    first, second = (name.get_attribute("data-core") for name in page.all("#methods .shortened .short"))
    assert "Invoice" in first and "Receipt" in second
    assert all(re.fullmatch("Concurrent.*….*TryGetValue", name) for name in (first, second))
    assert all(name.rect["width"] <= page.one("#methods .name").rect["width"] for name in page.all("#methods .short"))
    page.resize(3000)
    assert not page.all("#methods .shortened")


def test_text_markdown_and_html_round_a_share_alike(open_page, tmp_path):
    """Of 4,000 samples: two exact ties, one share on each side of 0.05%, and the rest."""
    counts, shares = [2996, 750, 250, 3, 1], ["74.9%", "18.8%", "6.2%", "0.1%", "<0.1%"]
    path = flat(tmp_path, *((clr.Body(f"Shop.A.M{i}", 0x2000 + 0x1000 * i), count) for i, count in enumerate(counts)))
    assert open_page("report", path).column("methods", "Self by version")[:5] == shares
    for form in "text", "markdown":
        lines = run("report", path, "--format", form).stdout.replace("&lt;", "<").replace("\\<", "<").splitlines()
        assert all(any(f" {share} " in line and f"A.M{i}" in line for line in lines) for i, share in enumerate(shares))


def native(folder):
    """Of 100 samples below main, 50 are in the kernel, 30 in the runtime without a name and 20 in main itself."""
    main, runtime = (0x1010, "main", "/none/app"), (0x2010, "[unknown]", "/none/libcoreclr.so")
    kernel = (perf.KERNEL + 0x20, "ext4_buffered_write_iter", "[kernel.kallsyms]")
    stacks = [(kernel, main)] * 50 + [(runtime, main)] * 30 + [(main,)] * 20
    (folder / "perf.txt").write_text("".join(perf.script(*stack, at=at) for at, stack in enumerate(stacks, 1)))
    return folder / "perf.txt"


def test_search_takes_the_labels_of_the_legends_and_gives_self(open_page, tmp_path):
    page = open_page("report", native(tmp_path))
    for query, found in [("the kernel", "50.0% of the graph matches"), ("the runtime", "30.0% of the graph matches"),
                         ("no name", "30.0% of the graph matches"), ("name", "No match"),
                         ("other native code", "100% of the graph matches, 20.0% self")]:
        page.type(SEARCH, query)
        assert (query, page.text(".matches")) == (query, found)
    page.type(FILTER, "the kernel")
    assert page.column("methods", "Self") == ["50"]


def test_the_table_of_methods_leads_to_the_samples_that_it_lacks(open_page, tmp_path):
    page = open_page("report", native(tmp_path))
    assert page.text("#methods > .note").startswith("30.0% of the samples have no method name")
    page.one("#methods button", "Show them").click()
    assert page.in_view("#gaps table")


def test_a_shortened_native_name_keeps_its_function_or_else_its_module(open_page, tmp_path):
    function, module = "ext4_" + "write_" * 5 + "checks", "lib" + "shop" * 16 + ".so"
    (tmp_path / "perf.txt").write_text(
        perf.script((perf.KERNEL + 0x20, function, "[kernel.kallsyms]"), (0x2010, "[unknown]", f"/none/{module}")))
    page = open_page("report", tmp_path / "perf.txt")
    page.one("#methods .opener").click()
    page.resize(560)
    page.settle()
    short, caller = (page.one(f"{where} .short").get_attribute("data-core") for where in (".opener", ".callers"))
    assert short.startswith("ext4_write") and short.endswith("checks")
    assert caller.startswith("[libshop") and caller.endswith("shop.so]")


def test_a_link_to_a_zoomed_graph_brings_it_into_view(open_page, tmp_path):
    page = open_page("report", SAMPLES / "tiers.nettrace.gz")
    page.click_frame(0.1, 2)
    link = page.browser.current_url
    page.resize(720)
    page.visit("")
    assert not page.in_view("#flame")
    page.visit(link)
    assert page.in_view("#flame")
