"""`code` and `listing`, on instructions that are encoded here after Intel's manual, and on Crossgen2's images."""

import json
import re
import shutil
import struct

import pytest

from support import perf, schemas
from support.jitted_code import Body, recording
from support.tool import SAMPLES, method_of, only, run, run_json

IMAGES = SAMPLES / "precompiled/images"
XOR, ADD, INC, DEC, IMUL, RET = map(bytes.fromhex, ["31c0", "01f8", "ffc0", "ffce", "0fafc0", "c3"])
NOP, NOP3 = b"\x90", b"\x0f\x1f\x00"


def jump_back(distance):
    """jne, to so many bytes before itself."""
    return struct.pack("<Bb", 0x75, -distance - 2)


def loop(body=ADD, before=b""):
    return XOR + before + body + DEC + jump_back(len(body) + 2) + RET


def constant(value):
    """mov eax, value"""
    return struct.pack("<BI", 0xB8, value) + RET


def sides(tmp_path, base, compare):
    """Each run is a Body, or a tuple of them."""
    words = []
    for side, runs in ("base", base), ("compare", compare):
        words += [
            f"--{side}",
            *(
                recording(tmp_path / side / str(index), *(each if isinstance(each, tuple) else [each]))
                for index, each in enumerate(runs)
            ),
        ]
    return words


def diff(*arguments):
    return schemas.validate("diff", run_json("diff", *arguments))


def work(tmp_path, base, compare, *options):
    return method_of(diff(*sides(tmp_path, base, compare), *options), "App.Program.Work")


def rows(method):
    def side(row, name):
        return row[name] and (row[name]["offset"], row[name]["self"])

    return [(row["op"], row["text"], side(row, "base"), side(row, "compare")) for row in method["listing"]]


def test_an_added_instruction_is_listed_with_its_samples(tmp_path):
    method = work(
        tmp_path, [Body("Work", loop(), {2: 7, 4: 3})], [Body("Work", loop(ADD + IMUL), {2: 6, 4: 30})], "--asm"
    )
    assert method["code"] == "changed"
    assert rows(method) == [
        ("=", "xor eax, eax", (0, 0), (0, 0)),
        ("=", "add eax, edi", (2, 7), (2, 6)),
        ("+", "imul eax, eax", None, (4, 30)),
        ("=", "dec esi", (4, 3), (7, 0)),
        ("=", "jne L0002", (6, 0), (9, 0)),
        ("=", "ret", (8, 0), (11, 0)),
    ]


def test_a_listings_samples_are_means_over_the_runs(tmp_path):
    method = work(
        tmp_path,
        [Body("Work", loop(), {2: count}) for count in (10, 21)],
        [Body("Work", loop(INC), {2: 4}), Body("Work", loop(INC, NOP), {2: 2, 3: 6})],
        "--asm",
    )
    assert [(op, base and base[1], compare and compare[1]) for op, _, base, compare in rows(method) if op != "="] == [
        ("-", 15.5, None),
        ("+", None, 6),
    ]


@pytest.mark.parametrize(
    "form, row",
    [("text", r"L0004 +30 +\+ +imul eax, eax"), ("markdown", r"\| L0004 \| 30 \| \\\+ \| `imul eax, eax` \|")],
)
def test_people_see_what_changed_and_not_the_rest(tmp_path, form, row):
    tail = INC * 100 + RET
    words = sides(tmp_path, [Body("Work", loop() + tail)], [Body("Work", loop(ADD + IMUL) + tail, {4: 30})])
    shown = run("diff", *words, "--asm", "--format", form).stdout
    assert "instructions changed" in shown and "Tier1: 1 instruction added and 0 removed." in shown
    assert re.search(row, shown) and "101 instructions the same" in shown
    assert "imul" not in run("diff", *words).stdout


def test_addresses_handles_and_the_way_of_a_call_are_no_change(tmp_path):
    def code(handle, call):
        return struct.pack("<HQ", 0xBF48, perf.HEAP + handle) + call + RET  # mov rdi, handle

    base = code(0x123450, b"\xff\x15" + struct.pack("<i", 0x4000))
    assert (
        work(tmp_path / "a", [Body("Work", base)], [Body("Work", code(0x9000, b"\xff\x15" + bytes(3) + b"\1"))])["code"]
        == "same"
    )
    assert (
        work(tmp_path / "b", [Body("Work", base)], [Body("Work", code(0x9000, b"\xe8" + bytes(3) + b"\1"))])["code"]
        == "relocated"
    )


def test_a_branch_to_another_place_is_a_change(tmp_path):
    base, compare = (INC * 3 + jump_back(distance) + RET for distance in (2, 4))
    method = work(tmp_path, [Body("Work", base)], [Body("Work", compare)], "--asm")
    assert [row[:2] for row in rows(method) if row[0] != "="] == [("-", "jne L0004"), ("+", "jne L0002")]


@pytest.mark.parametrize(
    "shift, padding, crossings",
    [(16, b"", (0, 0)), (28, b"", (1, 0)), (48, NOP3 * 4, (1, 1)), (0, NOP3 * 8, (0, 0)), (0, NOP3 * 8 + NOP, (1, 0))],
)
def test_relocated_code_says_how_its_hot_loop_lies(tmp_path, shift, padding, crossings):
    """The loop has six bytes."""
    at = 2 + len(padding)
    words = sides(
        tmp_path, [Body("Work", loop(), {2: 20})], [Body("Work", loop(before=padding), {at: 20}, shift=shift)]
    )
    method = only(diff(*words, "--asm")["methods"])
    was, now = method["base"]["hot_loop"], method["compare"]["hot_loop"]
    assert (method["code"], method["listing"]) == ("relocated", None)
    assert (was["crosses_32"], was["crosses_64"]) == (0, 0)
    assert (now["offset"], now["size"], now["crosses_32"], now["crosses_64"]) == (at, 6, *crossings)
    shown = " ".join(run("diff", *words).stdout.split())
    assert ("crosses 1 boundary of 32 bytes (was 0)" in shown) == bool(crossings[0])


def test_the_hot_loop_is_the_sampled_one_and_a_jump_back_from_a_rare_path_is_none(tmp_path):
    two = loop()[:-1] + loop(IMUL)
    rare = b"\x74\x03" + INC + RET + ADD + b"\xeb\xf9"  # jz to the add, which jumps back to the inc
    runs = [(Body("Work", two, {2: 1, 10: 9}), Body("Rare", rare, {2: 9}))]
    result = diff(*sides(tmp_path, runs, runs))
    assert method_of(result, "App.Program.Work")["compare"]["hot_loop"]["offset"] == 10
    assert method_of(result, "App.Program.Rare")["compare"]["hot_loop"] is None


CODE = {
    "A": loop(),
    "B": loop(INC),
    "C": loop(IMUL),
    "D": loop(XOR),
    "s": constant(0x1234_5678),
    "t": constant(0x9ABC_DEF0),
    "u": constant(0x0FED_CBA9),
    "v": constant(0x7777_0001),
    "1": constant(1),
    "2": constant(2),
}


@pytest.mark.parametrize(
    "base, compare, wanted",
    [
        ("A", "A", "same"),
        ("A", "B", "changed"),
        ("AAA", "BBB", "changed"),
        ("AAC", "BBD", "changed"),
        ("AAB", "BBB", "same"),
        ("AB", "CD", None),
        ("AB", "C", None),
        ("1", "2", "changed"),
        # Large constants may be seeds or stack cookies.
        ("s", "t", None),
        ("ss", "tt", "changed"),
        ("st", "uv", "same"),
        ("s", "s", "same"),
    ],
)
def test_a_difference_that_occurs_within_a_side_is_no_change(tmp_path, base, compare, wanted):
    assert work(tmp_path, *([Body("Work", CODE[run]) for run in side] for side in (base, compare)))["code"] == wanted


def test_a_large_constant_is_shown_though_one_run_a_side_gives_no_verdict(tmp_path):
    def bounded(limit, samples):
        return Body("Work", constant(limit), {0: samples}), Body("Steady", loop(), {2: 600})

    def noted(*words):
        return "large_constants" in {note["code"] for note in diff(*words)["notes"]}

    slower = sides(tmp_path / "a", [bounded(100_000, 100)], [bounded(200_000, 400)])
    assert noted(*slower) and "large constants differ" in run("diff", *slower).stdout
    alike = sides(tmp_path / "b", [bounded(100_000, 100)], [bounded(200_000, 100)])
    assert not noted(*alike) and noted(*alike, "--asm")
    method = method_of(diff(*alike, "--asm"), "App.Program.Work")
    assert method["code"] is None
    assert [row[:2] for row in rows(method)] == [("-", "mov eax, 0x186a0"), ("+", "mov eax, 0x30d40"), ("=", "ret")]
    assert "No listing" not in run("diff", *alike, "--asm").stdout
    seeds = sides(tmp_path / "c", [bounded(100_000, 100), bounded(300_000, 100)], [bounded(200_000, 400)])
    assert not noted(*seeds, "--asm")


def test_a_call_keeps_the_name_that_only_the_base_has(tmp_path):
    def calling(*others):
        return [(Body("Work", b"\xe8" + struct.pack("<i", 3 * 64 - 5) + (IMUL if others else ADD) + RET), *others)]

    shown = run("diff", *sides(tmp_path, calling(Body("Leaf", RET)), calling()), "--asm").stdout
    assert re.search(r"call \S+ ; in Base: App.Program.Leaf", shown)


def test_an_alignment_that_both_sides_have_is_no_relocation(tmp_path):
    runs = ([Body("Work", loop(), shift=shift) for shift in side] for side in ((0, 32), (32, 32)))
    assert work(tmp_path, *runs)["code"] == "same"


def test_only_versions_that_timing_cannot_have_set_apart_are_compared(tmp_path):
    def tiered(quick, optimized):
        return [(Body("Work", loop(), {0: quick}, "QuickJitted"), Body("Work", loop(INC), {0: optimized}))]

    assert work(tmp_path / "a", tiered(30, 0), tiered(0, 30))["code"] is None
    assert work(tmp_path / "b", tiered(30, 1), tiered(1, 30))["code"] is None
    assert work(tmp_path / "c", tiered(16, 14), tiered(10, 30))["code"] == "same"
    method = work(tmp_path / "d", tiered(1, 30), [Body("Work", loop(IMUL), tier="Optimized")])
    assert (method["code"], method["base"]["code_tier"], method["compare"]["code_tier"]) == (
        "changed",
        "Tier1",
        "FullOpts",
    )


def test_few_samples_in_different_namesakes_show_no_change(tmp_path):
    def both(first, second):
        return [(Body("Work", loop(), {0: first}, "Optimized"), Body("Work", loop(INC), {0: second}, "Optimized"))]

    assert work(tmp_path, both(2, 0), both(0, 2))["code"] is None


def test_a_stored_report_gives_the_same_code_but_no_listing(tmp_path):
    _, base, _, compare = sides(
        tmp_path,
        [(Body("Work", loop()), Body("Same", loop(), {2: 5}), Body("Moved", loop(), {2: 5}))],
        [(Body("Work", loop(INC)), Body("Same", loop(), {2: 5}), Body("Moved", loop(), {2: 5}, shift=28))],
    )
    report = schemas.validate("report", run_json("report", base))
    stored = tmp_path / "base.json"
    stored.write_text(json.dumps(report))
    assert [method["code"] for method in diff(stored, compare)["methods"]] == ["changed", "relocated", "same"]
    assert diff(stored, compare) == diff(base, compare)
    asked = diff(stored, compare, "--asm")
    assert asked["methods"][0]["listing"] is None
    assert "Give its trace" in only(note for note in asked["notes"] if note["code"] == "no_code")["message"]

    fingerprints = [method["versions"][-1]["fingerprint"] for method in report["processes"][0]["methods"]]
    for fingerprint in fingerprints:
        fingerprint["scheme"] += 1
    stored.write_text(json.dumps(report))
    assert {method["code"] for method in diff(stored, compare)["methods"]} == {None}
    fingerprints[0]["code"] = "loop"
    stored.write_text(json.dumps(report))
    assert '"code" of a method' in run("diff", stored, compare, status=3).stderr


def test_without_bytes_the_code_is_unknown_and_a_note_says_why():
    result = diff(SAMPLES / "tiers.nettrace.gz", SAMPLES / "untiered.nettrace.gz", "--asm", "--no-images")
    assert {(method["code"], method["listing"]) for method in result["methods"]} == {(None, None)}
    assert any("record --code" in note["message"] for note in result["notes"])


def test_precompiled_code_is_compared_from_the_images_that_ran():
    """Only with --inputbubble does Loads inline a constructor of Gears. Grind calls nothing."""
    traces = [SAMPLES / f"precompiled/traces/{form}.nettrace.gz" for form in ("hot-cold", "bubble")]
    result = diff(*traces, "--asm", "--images", IMAGES / "hot-cold", "--images", IMAGES / "bubble")
    assert method_of(result, "Mill.Stones.Grind")["code"] in ("same", "relocated")
    loads = method_of(result, "Mill.Program.Loads")
    assert loads["code"] == "changed"
    assert any(row["op"] == "-" and (row["base"]["target"] or "").endswith(".ctor") for row in loads["listing"])


def test_precompiled_code_that_calls_another_method_has_changed(tmp_path):
    """The first call of Loads is made to go through the cell of its last."""
    for side in "base", "compare":
        shutil.copytree(IMAGES / "linux-x64", tmp_path / side)
        shutil.copy(SAMPLES / "precompiled/traces/linux-x64.nettrace.gz", tmp_path / side)
    words = *(tmp_path / side / "linux-x64.nettrace.gz" for side in ("base", "compare")), "--asm"
    assert method_of(diff(*words), "Mill.Program.Loads")["code"] == "same"

    listed = run_json("annotate", words[0], "--method", r"Program\.Loads$", "--asm")
    instructions = only(listed["methods"])["versions"][0]["instructions"]
    first, *_, last = (each for each in instructions if each["bytes"].startswith("ff15"))
    code = bytes.fromhex("".join(each["bytes"] for each in instructions))
    path = tmp_path / "compare/Mill.dll"
    data = bytearray(path.read_bytes())
    distance = struct.unpack("<2xi", bytes.fromhex(last["bytes"]))[0] + last["offset"] - first["offset"]
    struct.pack_into("<i", data, data.index(code) + first["offset"] + 2, distance)
    path.write_bytes(data)
    loads = method_of(diff(*words), "Mill.Program.Loads")
    assert loads["code"] == "changed"
    assert [(row["op"], (row["base"] or row["compare"])["target"]) for row in loads["listing"] if row["op"] != "="] == [
        ("-", first["target"]),
        ("+", last["target"]),
    ]


def test_a_note_names_precompiled_code_whose_image_is_missing():
    traces = [SAMPLES / f"precompiled/traces/{form}.nettrace.gz" for form in ("bubble", "hot-cold")]
    notes = diff(*traces, "--asm", "--images", IMAGES / "hot-cold")["notes"]
    lacking = [note["message"] for note in notes if "precompiled code, as of Mill." in note["message"]]
    assert "bubble.nettrace.gz" in only(lacking)


def test_batch_keeps_the_listings_of_the_twenty_largest_regressions(tmp_path):
    names = [f"<b>|{index} $x" for index in range(22)]
    for index, name in enumerate(names):
        steady = Body("Steady", loop(), {2: 600})
        for side, body in (
            ("base", Body("Work", loop(), {2: 60})),
            ("compare", Body("Work", loop(IMUL), {2: 200 + 20 * index})),
        ):
            folder = recording(tmp_path / "parts" / side / name, body, steady)
            shutil.make_archive(tmp_path / side / f"{name}.trace", "zip", folder)
    words = "batch", "--base", tmp_path / "base", "--compare", tmp_path / "compare", "-o", tmp_path / "out", "--asm"

    def listings(*options):
        pairs = schemas.validate("batch", run_json(*words, *options))["pairs"]
        found = {pair["name"]: tmp_path / "out" / pair["listing"] for pair in pairs if pair.get("listing")}
        assert set(found.values()) == set((tmp_path / "out/listings").iterdir())
        return found

    files = listings()
    assert set(files) == set(names[2:])
    for path in files.values():
        assert re.fullmatch(r"[\w-]+\.md", path.name) and "`imul eax, eax`" in path.read_text()
        assert "<b>" not in path.read_text()
    assert listings() == files
    run(*words[:-1])
    assert not list((tmp_path / "out/listings").iterdir())
    assert listings() == files
    assert listings("--threshold", "5000") == {}
    run("batch", tmp_path / "base", "-o", tmp_path / "out", "--asm", status=2)


def image(*arguments):
    return schemas.validate("image", run_json("image", *arguments, "--asm"))["methods"]


@pytest.mark.parametrize("form", ["linux-x64", "hot-cold", "win-x86", "linux-arm64", "linux-arm"])
def test_an_image_lists_every_byte_and_is_the_same_as_itself(form):
    path = IMAGES / form / "Mill.dll"
    for method in image(path):
        assert sum(instruction["size"] for instruction in method["instructions"]) == method["size"]
    assert {method["code"] for method in image(path, path) if not method["shared"]} == {"same"}


def test_two_images_differ_where_a_call_was_inlined():
    """Only with --inputbubble may Mill inline Gears, and hold Gears' generic code."""
    paths = IMAGES / "linux-x64/Mill.dll", IMAGES / "bubble/Mill.dll"
    methods = image(*paths)
    loads = only(method for method in methods if method["code"] == "changed")
    assert loads["name"] == "Mill.Program.Loads"
    assert any(row["op"] == "-" and (row["base"]["target"] or "").endswith(".ctor") for row in loads["listing"])
    assert {(method["only_in"], method["module"]) for method in methods if method["only_in"]} == {("compare", "Gears")}
    assert "1 method changed" in run("image", *paths, "--asm").stdout
    run("image", *paths, status=2)
    assert "different processors" in run("image", paths[0], IMAGES / "linux-arm64/Mill.dll", "--asm", status=2).stderr


def test_annotate_aligns_two_versions_of_a_method(tmp_path):
    folder = recording(
        tmp_path / "a", Body("Work", loop(ADD + IMUL), {4: 3}, "QuickJitted"), Body("Work", loop(), {2: 9})
    )

    def annotated(versions):
        result = run_json("annotate", folder, "--method", "Work", "--versions", versions)
        return only(schemas.validate("annotate", result)["methods"])

    method = annotated("Tier0,Tier1")
    assert method["compared"] == [0, 1] and method == annotated("1,2")
    assert rows(method)[1:3] == [("=", "add eax, edi", (2, 0), (2, 9)), ("-", "imul eax, eax", (4, 3), None)]
    assert [annotated("ReadyToRun,2")[key] for key in ("compared", "listing")] == [[None, 1], None]
    words = "annotate", folder, "--method", "Work", "--versions"
    assert "From Tier0 to Tier1: 0 instructions added and 1 removed." in run(*words, "tier0,tier1").stdout
    assert "its sequence is Tier0 -> Tier1" in run(*words, "1,3").stdout
    for wrong in "Tier1", "0,1", "1,2,3", "Tier9,Tier1":
        run(*words, wrong, status=2)
