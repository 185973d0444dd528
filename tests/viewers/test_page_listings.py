"""The code that a method opens to, in a report and in a diff. The instructions are encoded after Intel's manual."""

from support import clr, pages
from support.jitted_code import Body, recording
from support.nettrace import Trace
from support.tool import SAMPLES, run

XOR, ADD, INC, DEC, IMUL, RET = map(bytes.fromhex, ["31c0", "01f8", "ffc0", "ffce", "0fafc0", "c3"])
WORK = clr.Body("App.Program.Work", 0x1000, "Tier1")


def loop(body=ADD):
    """Its jne leads to offset 2."""
    return XOR + body + DEC + bytes([0x75, 256 - len(body) - 4]) + RET


def opened(page, name="Work"):
    page.one("#methods .opener", name).click()
    return page


def diff(open_page, tmp_path, base, compare):
    return opened(open_page("diff", recording(tmp_path / "base", base), recording(tmp_path / "compare", compare)))


def test_a_method_opens_to_its_instructions_with_their_samples(open_page, tmp_path):
    page = opened(open_page("report", recording(tmp_path / "a", Body("Work", loop(), {2: 30, 4: 10}))))
    page.reload()
    assert page.rows(".listing .instruction") == [
        ["", "", "0000", "xor eax, eax"],
        ["30", "75.0%", "L0002:", "add eax, edi"],
        ["10", "25.0%", "0004", "dec esi"],
        ["", "", "0006", "jne L0002"],
        ["", "", "0008", "ret"],
    ]


def test_cold_blocks_are_folded_until_asked_for(open_page, tmp_path):
    page = opened(open_page("report", recording(tmp_path / "a", Body("Work", loop() + INC * 200 + RET, {2: 30}))))
    shown = len(page.all(".listing .instruction"))
    assert shown < 20 and page.text(".fold button") == f"⋯ {206 - shown} instructions"
    page.one(".fold button").click()
    assert len(page.all(".listing .instruction")) == 206 and not page.all(".fold")


def test_each_version_of_the_sample_calls_what_the_jit_printed(open_page):
    page = opened(open_page("report", SAMPLES / "assembly/loom.zip"), "Loom.Weave")
    page.resize(720)
    assert [version.get_property("open") for version in page.all(".listings details")] == [False, True]
    page.one(".listings summary", "Tier0").click()
    page.settle()
    assert "call     [Loom:Twist(long):long]" in (SAMPLES / "assembly/loom.truth.txt").read_text()
    for version in page.all(".listings details"):
        assert "; Loom.Twist(long)" in version.text and "Loom.cs:" in version.text
    assert not page.scrolls_sideways()


def test_without_the_bytes_it_has_offsets_the_remedy_and_the_inlining_tree(open_page, tmp_path):
    small, big = clr.Body("App.Math.Add", 0x2000), clr.Body("App.Math.Big", 0x3000)
    big.names = lambda: clr.utf16("App", "</script><b>x", "void  ()")
    reason = pages.HOSTILE_NAMES[-1]
    trace = Trace().add(
        clr.load(clr.APP),
        clr.jitting_started(WORK),
        clr.not_inlined(WORK, big, reason, small),
        clr.inlined(WORK, small),
        clr.load(WORK),
    )
    page = opened(open_page("report", trace.sample(WORK.start + 5, count=12).write(tmp_path / "a.nettrace")))
    assert "No listing: the recording holds no jitted code." in page.text(".listings") and "--code" in page.text(
        ".listings code"
    )
    assert page.rows(".listing tbody tr") == [["12", "100%", "0005", ""]] and "Safe points." in page.text(".listings")
    assert "may be a nested call" in page.text(".inlining")
    outer, inner = page.all(".inlining li")
    assert outer.text.split() == ["inlined", "App.Math.Add()"] and inner.location["x"] > outer.location["x"]
    assert " ".join(inner.text.split()) == f"refused App.</script><b>x() {reason}" and not page.all("b, img")


def test_the_room_goes_to_the_hottest_and_method_gives_any_other(open_page, tmp_path):
    bodies = [Body(f"Work{i}", INC * 3000 + RET, {0: 100 - i}) for i in range(60)]
    path = recording(tmp_path / "a", *bodies)
    page = opened(open_page("report", path), "Work0(")
    assert (tmp_path / "page.html").stat().st_size < 2_500_000 and len(page.all(".listing .instruction")) == 3001
    page.type("#methods input", "Work59")
    assert "--method" in opened(page, "Work59").text(".listings") and not page.all(".listing")
    assert opened(open_page("report", path, "--method", "Work59"), "Work59").all(".listing")


def test_changed_code_stands_side_by_side(open_page, tmp_path):
    page = diff(
        open_page, tmp_path, Body("Work", loop(INC), {2: 7, 4: 3}), Body("Work", loop(ADD + IMUL), {2: 6, 4: 30})
    )
    page.reload()
    page.resize(720)
    assert page.text(".code-verdict") == "Its code changed: 2 instructions added and 1 removed."
    assert page.rows(".listing tbody tr")[1:4] == [
        ["7", "L0002", "inc eax", "6", "L0002", "add eax, edi"],
        ["", "", "", "30", "L0004", "imul eax, eax"],
        ["3", "L0004", "dec esi", "", "L0007", "dec esi"],
    ]
    assert [len(page.all(f".listing .{change}")) for change in ("removed", "added")] == [1, 2]
    assert "Code changed" in page.text(".detail .facts") and not page.scrolls_sideways()


def test_it_says_when_code_and_tiers_are_the_same(open_page, tmp_path):
    code = loop() + INC * 100 + RET
    page = diff(open_page, tmp_path, Body("Work", code, {2: 20}), Body("Work", code, {2: 45}))
    assert page.text(".code-verdict").startswith("Its code and its tiers are the same on both sides.")
    assert page.rows(".listing tbody tr")[1] == ["20", "L0002", "add eax, edi", "45", "L0002", "add eax, edi"]
    assert page.text(".fold button") == "⋯ 101 instructions the same"


def test_it_says_when_the_code_was_only_relocated(open_page, tmp_path):
    page = diff(open_page, tmp_path, Body("Work", loop(), {2: 20}), Body("Work", loop(), {2: 20}, shift=28))
    assert "aligned otherwise" in page.text(".code-verdict") and "Code relocated" in page.text(".detail .facts")


def test_a_stored_report_gives_the_verdict_on_code_without_listings(open_page, tmp_path):
    run("report", recording(tmp_path / "base", Body("Work", loop())), "-o", tmp_path / "base.json")
    page = opened(open_page("diff", tmp_path / "base.json", recording(tmp_path / "compare", Body("Work", loop(INC)))))
    assert page.text(".listings").startswith("Its code changed. A stored report holds no instructions")


def test_a_long_listing_leads_to_its_hottest_instructions(open_page, tmp_path):
    page = opened(open_page("report", recording(tmp_path / "a", Body("Work", INC * 300 + RET, {2: 10, 0x200: 30}))))
    assert [link.text for link in page.all(".hottest button")] == ["0200 (75.0%)", "0002 (25.0%)"]
    page.one(".hottest button").click()
    assert page.rows(".instruction:focus") == [["30", "75.0%", "0200", "inc eax"]]
    assert page.in_view(".instruction:focus")
