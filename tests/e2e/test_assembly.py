"""`annotate --asm`: where the bytes come from, and what is shown of them."""

import re
import struct

import pytest

from support import clr, elf, schemas
from support.images import IMAGES, Image, read_map
from support.nettrace import Trace
from support.perf import HEAP, JIT_MEMORY, PID, Data, jitdump, nanoseconds, symbol
from support.tool import SAMPLES, codes, finding_of, method_of, only, run, run_json
from support.windows_benchmark import Benchmark, WindowsImage

LOOM = SAMPLES / "assembly/loom.zip"
BASE = 0x70000000
TOKENS = {"Grind": 0x06000006, "Jam": 0x06000008}
FORMS = ["linux-x64", "linux-arm64", "linux-arm", "win-x64", "win-x86", "win-arm64", "composite", "bubble", "hot-cold"]


def annotate(path, pattern, *options):
    result = run_json("annotate", path, "--asm", "--method", pattern, *options)
    schemas.validate("annotate", result)
    return result


def version_of(result, name=None):
    return only((method_of(result, name) if name else only(result["methods"]))["versions"])


def targets(version):
    return [one["target"] for one in version["instructions"] if one["kind"] == "call"]


# ---- ReadyToRun images ----


def precompiled(form, name, folder, images=None):
    """With one sample at the start of each part."""
    mill = Image(form).module()
    nodes = [
        node for node in read_map(only((IMAGES / form).glob("Mill*.map"))) if node.symbol.endswith(f"Stones__{name}")
    ]
    parts = [
        clr.Body(
            f"Mill.Stones.{name}",
            BASE + node.rva,
            "ReadyToRun",
            node.size,
            mill,
            token=TOKENS[name],
            flags=clr.COLD * (node.kind == "MethodColdCodeNode"),
        )
        for node in nodes
    ]
    trace = Trace(pointer_size=4 if form.endswith(("x86", "arm")) else 8)
    for part in parts:
        trace.sample(part.start)
    path = trace.add(*clr.rundown(*parts, mill)).write(folder / "a")
    return nodes, annotate(path, name, "--images", images or IMAGES / form, "--images", IMAGES / "symbols")


@pytest.mark.parametrize("form", FORMS)
def test_a_precompiled_body_has_its_bytes_its_funclets_and_its_callees(form, tmp_path):
    nodes, result = precompiled(form, "Jam", tmp_path)
    version = version_of(result)
    rows = version["instructions"]
    image = Image(form, "Mill.r2r" if form == "composite" else "Mill")
    assert version["code_source"] == "image" and "no_code" not in codes(result)
    assert "".join(row["bytes"] for row in rows) == "".join(
        image.data[image.offset(node.rva) :][: node.size].hex() for node in nodes
    )
    assert [(row["part"], row["offset"]) for row in rows if row["self"]] == [("hot", 0), ("cold", 0)][: len(nodes)]
    assert not [row for row in rows if row["kind"] == "data" or row["loop_depth"] or row["observed"]]
    assert sum(row["funclet"] for row in rows) == 3  # the filter, the catch and the finally
    assert set(targets(version)) >= {
        "Mill.Stones.Grind",
        "System.Int64.ToString",
        "System.InvalidOperationException..ctor",
        "CORINFO_HELP_THROW",
    }


@pytest.mark.parametrize("form", FORMS)
def test_the_loop_is_the_statement_that_repeats(form, tmp_path):
    rows = version_of(precompiled(form, "Grind", tmp_path)[1])["instructions"]
    inside = [row for row in rows if row["loop_depth"]]
    assert inside[-1]["kind"] == "branch" and inside[-1]["text"].endswith(inside[0]["label"])
    assert 0 < len(inside) < len(rows)
    if form != "bubble":
        source = (SAMPLES / "precompiled/Mill/Mill.cs").read_text().splitlines()
        assert "flour = flour * 33 + (flour >> 5);" in {
            source[row["line"] - 1].strip() for row in inside if row["line"]
        }


def test_another_build_of_the_image_gives_no_listing(tmp_path):
    result = precompiled("linux-x64", "Grind", tmp_path, images=IMAGES / "linux-arm64")[1]
    assert version_of(result)["instructions"] is None and version_of(result)["offsets"]
    assert "--images" in finding_of(result, "no_code")["remedy"]


@pytest.mark.parametrize("stacks", [True, False])
def test_an_etl_has_only_its_precompiled_code(tmp_path, stacks):
    """Only return addresses show that the image is the compilation that ran."""
    image = WindowsImage(IMAGES / "win-x64/Mill.dll")
    benchmark = Benchmark(image, True)
    start, size = image.mapped("Stones__Grind")
    benchmark.sample(2, benchmark.base + start)
    for rva, length in map(image.mapped, ["Program__Shapes", "Program__Loads", "Program__Round"] * stacks):
        for call in re.finditer(b"\xff\x15", image.read(rva, length)):
            benchmark.sample(1, benchmark.base + start, benchmark.base + rva + call.start() + 6)
    benchmark.sample(3, benchmark.promote("Mill.Stones.Grind", "int64  (int32)", TOKENS["Grind"], "Tier1"))
    result = annotate(benchmark.write(tmp_path / "a.etl"), "Grind", "--images", IMAGES)
    first, second = only(result["methods"])["versions"]
    code = "".join(row["bytes"] for row in first["instructions"] or [])
    assert code == image.read(start, size).hex() * stacks and second["instructions"] is None
    remedies = " ".join(one["remedy"] for one in result["findings"] if one["code"] == "no_code")
    assert "JitDisasm" in remedies and "--" not in remedies and ("with stacks" in remedies) != stacks


# ---- Jitted code ----

ENTER, LEAVE, RET = bytes.fromhex("554889e5"), b"\x5d", b"\xc3"  # push rbp; mov rbp, rsp. pop rbp
WORK = ENTER + bytes.fromhex("ffc7") + LEAVE + RET  # with an inc edi at 4
CELLS = HEAP + 0x100000
A, B, C = HEAP, HEAP + 0x100, HEAP + 0x200


def dump(*bodies, machine=62):
    """Each body is (milliseconds, start, code, method)."""
    data = bytearray(jitdump())
    struct.pack_into("<I", data, 12, machine)
    for index, (at, start, code, name) in enumerate(bodies, 1):
        body = struct.pack("<II4Q", PID, PID, start, start, len(code), index) + symbol(name).encode() + b"\0" + code
        data += struct.pack("<IIQ", 0, 16 + len(body), nanoseconds(at)) + body
    return bytes(data)


def heap():
    return Data().comm("app").mmap(HEAP, 0x10000, JIT_MEMORY)


def jitted(folder, data, content, pattern="App"):
    (folder / f"jit-{PID}.dump").write_bytes(content)
    return annotate(data.write(folder / "perf.data"), pattern)


def through(cell, at, opcode=b"\xff\x15"):
    return opcode + struct.pack("<i", CELLS + 8 * cell - (at + 6))


def caller(start, *cells):
    """It calls through each cell in turn. The first call returns to offset 10."""
    return ENTER + b"".join(through(cell, start + 4 + 6 * i) for i, cell in enumerate(cells)) + LEAVE + RET


def test_each_occupant_of_an_address_has_its_own_bytes(tmp_path):
    other = WORK.replace(b"\xff\xc7", b"\xff\xcf")
    data = heap().sample(A + 4, at=20).sample(A + 4, at=40)
    result = jitted(tmp_path, data, dump((10, A, WORK, "Work"), (30, A, other, "Work")))
    versions = [version for method in result["methods"] for version in method["versions"]]
    assert sorted((version["load_ms"], version["instructions"][2]["text"]) for version in versions) == list(
        zip(sorted(version["load_ms"] for version in versions), ["inc edi", "dec edi"], strict=True)
    )


@pytest.mark.parametrize("size, name, listed", [(8, "Work", True), (9, "Work", False), (8, "Other", False)])
def test_a_record_must_agree_with_the_event(tmp_path, size, name, listed):
    body = clr.Body("App.Program.Work", A, "Tier1", size)
    Trace().add(clr.load(clr.APP), at=1).add(clr.load(body), at=40).write(tmp_path / "100.nettrace")
    heap().sample(A + 4, at=50).write(tmp_path / "perf.data")
    (tmp_path / f"jit-{PID}.dump").write_bytes(dump((41, A, WORK, name)))
    versions = only(annotate(tmp_path, "Work")["methods"])["versions"]
    assert bool(only(one for one in versions if one["source"] == "event")["instructions"]) == listed


def test_a_cut_or_garbled_body_costs_only_its_own_listing(tmp_path):
    data = heap().sample(A + 4, at=20).sample(C)
    for offset in (1, 2, 3):
        data.sample(B + offset)
    garbled = bytes.fromhex("48b81122334455667788")  # one instruction
    result = jitted(tmp_path, data, dump((1, A, WORK, "Work"), (2, B, garbled, "Garbled"), (3, C, WORK, "Cut"))[:-2])
    listed = {method["method"] for method in result["methods"] if only(method["versions"])["instructions"]}
    assert listed == {"Work"}
    assert any("Garbled" in one["message"] and "not the bytes that ran" in one["message"] for one in result["findings"])


@pytest.mark.parametrize(
    "machine, code, kinds",
    [
        # movsd xmm0, [the constant behind ret]; then a byte that is no instruction
        (62, "f20f100501000000c3909090909090909006c3", ["other", "return", "data", "data", "return"]),
        # ldr x0, of a literal that looks like two nops
        (183, "40000058c0035fd61f2003d51f2003d5", ["other", "return", "data"]),
    ],
)
def test_data_inside_code_is_shown_as_data(tmp_path, machine, code, kinds):
    result = jitted(tmp_path, heap().sample(A, at=20), dump((1, A, bytes.fromhex(code), "Work"), machine=machine))
    assert [row["kind"] for row in version_of(result)["instructions"]] == kinds


def test_the_atomics_of_arm64(tmp_path):
    """The texts are those of llvm-mc."""
    words = {
        0xB8E10000: "ldaddal w1, w0, [x0]",
        0xC8E2FC01: "casal x2, x1, [x0]",
        0x38EB800B: "swpalb w11, w11, [x0]",
        0xF8BFC3E1: "ldapr x1, [sp]",
        0x995FC020: "ldapur w0, [x1, #-4]",
        0x5900203F: "stlurh wzr, [x1, #2]",
        0x78A21020: "ldclrah w2, w0, [x1]",
        0x88A0FC41: "casl w0, w1, [x2]",
    }
    code = struct.pack(f"<{len(words)}I", *words)
    result = jitted(tmp_path, heap().sample(A, at=20), dump((1, A, code, "Work"), machine=183))
    assert [row["text"] for row in version_of(result)["instructions"]] == list(words.values())


def test_a_jump_back_from_a_rare_path_is_no_loop(tmp_path):
    # test edi, edi; je rare; back: inc eax; ret; rare: dec eax; jmp back
    code = bytes.fromhex("85ff7403ffc0c3ffc8ebf9")
    rows = version_of(jitted(tmp_path, heap().sample(A, at=20), dump((1, A, code, "Work"))))["instructions"]
    assert [row["label"] for row in rows if row["label"]] == ["L0004", "L0007"]
    assert not any(row["loop_depth"] for row in rows)


# ---- The names of calls ----


def test_a_call_is_named_by_its_address_only_at_the_start_of_a_body(tmp_path):
    code = b"".join(b"\xe8" + struct.pack("<i", to - (A + 5 * i + 5)) for i, to in enumerate([B, B + 1])) + RET
    result = jitted(tmp_path, heap().sample(A, at=20), dump((1, B, WORK, "Work"), (2, A, code, "Main")), "Main")
    assert targets(version_of(result)) == ["App.Program.Work", None]
    assert not any(row["observed"] for row in version_of(result)["instructions"])


@pytest.mark.parametrize(
    "callee, offset, named",
    [
        (WORK, 4, True),
        (WORK, 6, True),
        (WORK, 0, False),
        (WORK, 1, False),
        (WORK, 7, False),  # its prolog, and its ret
        (bytes.fromhex("ffc7ffc7c3"), 2, False),  # it has no frame
    ],
)
def test_a_callee_counts_only_with_its_frame(tmp_path, callee, offset, named):
    """Without one, the stack goes from it straight to the caller of its caller."""
    data = heap().sample(B + offset, A + 10, at=20, count=2)
    result = jitted(tmp_path, data, dump((1, A, caller(A, 0, 1, 0), "Main"), (2, B, callee, "Work")), "Main")
    calls = [row for row in version_of(result)["instructions"] if row["kind"] == "call"]
    name = "App.Program.Work" if named else None
    assert [(row["target"], row["observed"], row["in_callee"]) for row in calls] == [
        (name, named, 2),
        (None, False, 0),
        (name, named, 0),
    ]


@pytest.mark.parametrize("jumps, name", [(True, "App.Program.Forward"), (False, None)])
def test_of_two_methods_behind_one_cell_only_one_with_a_tail_call_counts(tmp_path, jumps, name):
    forward = WORK[:-1] + (through(1, B + 7, b"\xff\x25") if jumps else RET)
    data = heap().sample(B + 4, A + 10, at=20).sample(C + 4, A + 10, count=9)
    bodies = dump((1, A, caller(A, 0), "Main"), (2, B, forward, "Forward"), (3, C, WORK, "Work"))
    assert targets(version_of(jitted(tmp_path, data, bodies, "Main"))) == [name]


def test_a_virtual_call_has_the_method_with_the_most_samples(tmp_path):
    data = heap().sample(B + 4, A + 7, at=20).sample(C + 4, A + 7, count=2)
    main = ENTER + bytes.fromhex("ff5020") + LEAVE + RET
    result = jitted(tmp_path, data, dump((1, A, main, "Main"), (2, B, WORK, "Rare"), (3, C, WORK, "Usual")), "Main")
    call = version_of(result)["instructions"][2]
    assert (call["target"], call["other_targets"], call["in_callee"]) == ("App.Program.Usual", 1, 3)


# ---- ELF files ----


@pytest.mark.parametrize("build_id", [elf.BUILD_ID, bytes(range(20))], ids=["same build", "other build"])
def test_native_code_comes_from_the_file_that_ran(tmp_path, build_id):
    functions = {"outer": (0x10, 6), "inner": (0x20, 1)}
    code = bytes.fromhex("e80b000000c3")
    content = bytearray(elf.library(functions, build_id))
    content[elf.CODE_OFFSET + 0x10 : elf.CODE_OFFSET + 0x16] = code
    (tmp_path / "a.so").write_bytes(content)
    (tmp_path / "a.so.debug").write_bytes(elf.library(functions, debug_only=True))
    data = Data().mmap(0x7F2000003000, elf.CODE_SIZE, str(tmp_path / "a.so"), elf.CODE_OFFSET, elf.BUILD_ID)
    result = annotate(data.sample(0x7F2000003015).write(tmp_path / "perf.data"), "outer")
    if build_id == elf.BUILD_ID:
        assert [(row["bytes"], row["target"], row["self"]) for row in version_of(result)["instructions"]] == [
            ("e80b000000", "inner", 0),
            ("c3", None, 1),
        ]
    else:
        assert version_of(result)["instructions"] is None and "ELF" in finding_of(result, "no_code")["message"]


# ---- The recorded sample ----


def test_the_sample_has_the_instructions_that_the_jit_printed():
    result = annotate(LOOM, "Loom", "--no-images")
    listings = (SAMPLES / "assembly/loom.truth.txt").read_text().split("; Assembly listing for method Loom:")[1:]
    assert len(listings) == 4
    for listing in listings:
        name, tier = re.match(r"(\w+).* \((\w+)\)\n", listing).groups()
        version = only(one for one in method_of(result, f"Loom.{name}")["versions"] if one["tier"] == tier)
        ours = [row for row in version["instructions"] if row["kind"] != "padding"]
        theirs = re.findall(r"^ {7}([0-9A-F]+) +(?!align|nop)(\S+) *(.*)", listing, re.MULTILINE)
        assert [row["size"] for row in ours] == [len(code) // 2 for code, _, _ in theirs]
        for row, (code, _, operands) in zip(ours, theirs, strict=True):
            assert "G_M" in operands or row["bytes"] == code.lower()  # distances are printed uncorrected
            assert row["target"] == ("Loom.Twist" if "Loom:Twist" in operands else None)
        assert sum(row["self"] for row in version["instructions"]) == version["self"] > 0
        assert sum(row["funclet"] for row in ours) == (name == "Weave")


def test_text_folds_what_is_cold():
    options = ["annotate", LOOM, "--method", "Loom.Weave", "--asm", "--no-images"]
    folded, whole = run(*options).stdout, run(*options, "--unfold").stdout
    count = sum(len(one["instructions"]) for one in only(annotate(LOOM, "Loom.Weave")["methods"])["versions"])
    rows = re.compile(r" [ L][0-9a-f]{4}[: ] .*?(?:\.\.\. (\d+) instructions)?$", re.MULTILINE)
    for text in (folded, whole):
        assert sum(int(folds or 1) for folds in rows.findall(text)) == count
        assert all(
            part in text for part in ("idiv", "; Loom.cs:24", "; loop", "; funclet", "Loom.Twist(long) (observed)")
        )
    assert "... " in folded and "... " not in whole
    assert re.search(r"\| `idiv r\w+` \|", run(*options, "--format", "markdown").stdout)


def test_without_bytes_there_are_offsets_and_a_remedy():
    options = ["annotate", SAMPLES / "tiers.nettrace.gz", "--method", "Orchard.Press.Crush"]
    result = run_json(*options, "--asm")
    assert result["methods"] == run_json(*options)["methods"]
    assert "record --code" in finding_of(result, "no_code")["remedy"]
    assert "needs --asm" in run(*options, "--unfold", status=2).stderr
