"""Inputs that are past a limit, or made to be costly, under a cap on memory and on CPU time."""
import gzip
import re
import resource
import struct
import subprocess
import tarfile
from pathlib import Path

import pytest

from fuzz.seeds import zipped
from support import clr, growth, perf
from support.nettrace import EVENTS, METADATA, THREADS, Trace, sized, string, varint
from support.tool import ROOT, TOOL

# A sanitizer reserves terabytes of addresses, and is several times slower.
SANITIZED = b"__asan_init" in Path(TOOL).read_bytes()
MOST_BYTES, MOST_CPU_SECONDS = 1 << 30, 120 if SANITIZED else 20


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES,) * 2)


def capped(*arguments, stdin=b"", status=0):
    """All that the tool said, on one line."""
    done = subprocess.run([TOOL, *arguments], input=stdin, capture_output=True, preexec_fn=cap)
    assert done.returncode == status, done.stderr
    return " ".join((done.stdout + done.stderr).decode(errors="replace").split())


def event_types():
    return Trace(6).block(METADATA, sized(b"") + sized(b"\1" + string("P") + b"\1" + bytes(5)) * (2**20 + 1)).bytes()


def threads():
    return Trace(6).block(THREADS, sized(b"\1") * (2**22 + 1)).bytes()


def processes():
    return growth.processes(2**18 + 1)


def mappings():
    return growth.mapped_files(2**20 + 1)


def json_values():
    text = b'{"schema": "clrtrace.record/1", "more": [' + b"{}," * 5_000_000 + b"{}]}"
    return zipped({"1.nettrace": Trace().bytes(), "clrtrace-record.json": text})


def nested_archives():
    data = Trace().bytes()
    for _ in range(5):
        data = gzip.compress(data)
    return data


def expansion():
    unknown_block = gzip.compress(struct.pack("<I", 99 << 24 | 2**23) + bytes(2**23) + struct.pack("<I", THREADS << 24))
    return gzip.compress(gzip.compress(Trace(6).bytes(cut=True)) + unknown_block * 1000)


def members():
    return gzip.compress(tarfile.TarInfo("empty").tobuf() * 2**12) * (2**8 + 1)


def manifest():
    text = b'{"schema": "clrtrace.record/1"}'.ljust(2**24 + 1)
    return zipped({"1.nettrace": Trace().bytes(), "clrtrace-record.json": text})


@pytest.mark.parametrize("make, words", [
    (manifest, "clrtrace-record.json: is larger than the limit of 16 MiB"),
    (event_types, "limit of 1048576 event types"),
    (threads, "limit of 4194304 threads"),
    (processes, "limit of 262144 processes"),
    (mappings, "limit of 1048576 mappings"),
    (json_values, "limit of 512 MiB of memory"),
    (nested_archives, "limit of 4 archives"),
    (expansion, "limit of 1000 times its size"),
    (members, "limit of 1048576 members"),
], ids=lambda value: getattr(value, "__name__", ""))
def test_a_refusal_names_its_limit(make, words):
    assert words in capped("report", "--no-images", "-", stdin=make(), status=3)


@pytest.mark.parametrize("make, count", [(growth.processes, 2**18), (growth.mapped_files, 2**20 - 3)])
def test_a_trace_at_a_limit_fits(make, count):
    assert "Samples" in capped("report", "--no-images", "-", stdin=make(count))


def test_folders_inside_each_other(tmp_path):
    tmp_path.joinpath(*"a" * 33).mkdir(parents=True)
    assert "limit of 32 folders" in capped("report", tmp_path, status=3)


@pytest.mark.parametrize("size, words", [(2**31, "limit of 256 MiB"), (250 << 20, "impossible size")])
def test_the_size_of_a_block_is_not_believed(size, words):
    trace = Trace().sample(0x10).sequence_point().sample(0x20)
    data = bytearray(trace.bytes())
    struct.pack_into("<I", data, next(block for block in trace.blocks if block.kind == EVENTS).start + 26, size)
    assert words in capped("report", "--no-images", "-", stdin=data)


def test_a_stack_past_the_limit_loses_its_root_and_says_so():
    leaf, root = clr.Body("A.Leaf", 0x1000), clr.Body("A.Root", 0x2000)
    trace = Trace().add(clr.load(leaf), clr.load(root)).sample(*[leaf] * 16384, root)
    said = capped("report", "--json", "--no-images", "-", stdin=trace.bytes())
    assert "stacks_cut" in said and re.findall(r'"inclusive": ?(\d)', said) == ["1", "0"]


def test_fields_that_nest_too_deep_are_listed_as_bytes():
    nested = b"\x13" * 60000 + b"\6"  # arrays of arrays
    definition = varint(9) + string("P") + b"\1" + string("Deep") + b"\1\0" + sized(string("f") + nested) + sized(b"")
    trace = Trace(6).block(METADATA, sized(b"") + sized(definition)).add(clr.Event("P", 1, b"\xab\xcd"), type_id=9)
    assert '"abcd"' in capped("events", "-", stdin=trace.bytes())


DEEP = 100_000


@pytest.mark.parametrize("command", ["report", "report --format html", "rejit --format markdown", "export --format firefox",
                                     "verify --method Missing --sequence Tier1"])
def test_names_may_be_huge_and_nest_deep(command):
    bodies = [clr.Body("A.Long" + "g" * 4_000_000, 0x1000),
              clr.Body("A`1[" * DEEP + "]" * DEEP + ".Nested", 0x2000, signature=f"void  ({'class A`1<' * DEEP}{'>' * DEEP})"),
              clr.Body("A+" * DEEP + ".Open", 0x3000, signature="(<[" * DEEP)]
    trace = Trace().add(*map(clr.load, bodies))
    for body in bodies:
        trace.sample(body)
    assert capped(*command.split(), "--no-images", "-", stdin=trace.bytes(), status=4 * command.startswith("verify"))


def test_a_symbol_may_nest_deep():
    name = f"void [A] A.B::Nested({'class A`1<' * 50_000}{'>' * 50_000})[Optimized]"
    assert "Nested" in capped("report", "--no-images", "-", stdin=perf.script((0x10, name, "/tmp/perf-100.map")).encode())


@pytest.mark.parametrize("option, value, words", [
    ("--sequence", "(" * 1000 + "Tier0" + ")" * 1000, "32"),
    ("--sequence", "Tier0 " * 64, "63"),
    ("--method", r"(a+)+\d", "match limit"),
], ids=["nesting", "names", "backtracking"])
def test_a_costly_pattern_is_refused(option, value, words):
    trace = Trace().add(*(clr.load(clr.Body(f"A.{'a' * (60 + index)}", 0x1000 * index)) for index in range(1, 2000)))
    options = {"--method": "A", "--sequence": "Tier1", option: value}
    assert words in capped("verify", "--no-images", "-", *sum(options.items(), ()), stdin=trace.bytes(), status=2)


def test_the_manual_gives_every_shared_limit_with_its_value():
    manual = (ROOT / "docs/reference/limits.md").read_text()
    for name, formula in re.findall(r"(LIMIT_\w+) = ([^,]+),", (ROOT / "src/base/limits.h").read_text()):
        value = eval(formula, {})
        row = next((line for line in manual.splitlines() if f"`{name}`" in line), "")
        assert any(spelling in row for spelling in (f"{value:,}", f"{value / 2**20:g} MiB", f"{value / 2**30:g} GiB")), name
