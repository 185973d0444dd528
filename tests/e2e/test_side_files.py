"""Perf maps and jitdumps as runtimes write them and users keep them. None is left out in silence."""
import tarfile
import zipfile

import pytest

from support.perf import HEAP, JIT_MEMORY, Data, jitdump, leaves, perf_map, symbol
from support.tool import codes, finding_of, process_of, report

BARRIERS, WORK, ELSEWHERE = HEAP, HEAP + 0x800, 0x7F5000000000
WORKED = {("App.Program.Work", "Tier1"): 3}
PLAIN = perf_map((WORK, 16, symbol("Work")))
# .NET 10 begins with stubs, and gives most of them the address at which it wrote them.
NET10 = perf_map((BARRIERS, 0x110, "stub InitThreadManagerPerfMapData<JIT_CopiedWriteBarriers>"),
                 *((ELSEWHERE + 16 * n, 15, "stub CreateHelper<DynamicHelper>") for n in range(200))) + PLAIN


def sampled():
    return Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY).sample(WORK, count=3)


def beside(folder, data, files, *options):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return report(data.write(folder / "perf.data"), *options)


def test_stubs_outside_every_mapping_do_not_cost_the_map(tmp_path):
    result = beside(tmp_path, sampled(), {"perf-100.map": NET10})
    assert leaves(process_of(result)) == WORKED and "file_ignored" not in codes(result)


def test_such_stubs_do_not_name_a_library_that_came_there(tmp_path):
    data = sampled().mmap(ELSEWHERE, 0x1000, "/none/libz.so").sample(ELSEWHERE + 4)
    assert leaves(process_of(beside(tmp_path, data, {"perf-100.map": NET10}))) == WORKED


@pytest.mark.parametrize("stub, expected", [(BARRIERS, WORKED), (BARRIERS + 0x200000, {})], ids=["own", "other run"])
def test_after_perf_inject_one_stub_ties_the_map_to_its_process(tmp_path, stub, expected):
    data = Data().comm("app").mmap(stub, 0x110, "/none/jitted-100-1.so", 0x80).sample(WORK, count=3)
    result = beside(tmp_path, data, {"perf-100.map": NET10})
    assert leaves(process_of(result)) == expected and ("file_ignored" in codes(result)) == (not expected)


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("name, content", [
    ("perf-100.map", PLAIN.replace(b"\n", b"  \n")),
    ("perf-100.map", PLAIN.replace(b"\n", b" \t\r\n \r\n")),
    ("perf-100.map", b"\xef\xbb\xbf" + PLAIN),
    ("perf-100.map", PLAIN.rstrip()),
    ("PERF-100.MAP", PLAIN),
    ("Perf-100.Map", PLAIN),
], ids=["trailing spaces", "crlf", "byte order mark", "no last newline", "upper case", "mixed case"])
def test_a_map_as_users_save_it(tmp_path, name, content, given):
    result = beside(tmp_path, sampled(), {name: content}, *["--with", tmp_path / name] * given)
    assert leaves(process_of(result)) == WORKED and not codes(result) & {"file_ignored", "damaged", "truncated"}


def test_a_map_under_another_name_is_known_by_its_content(tmp_path):
    result = beside(tmp_path, sampled(), {"names.txt": NET10}, "--with", tmp_path / "names.txt")
    assert leaves(process_of(result)) == WORKED


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize("name, content, cause", [
    ("perf-100.map", perf_map((ELSEWHERE, 16, symbol("Else"))), "no sampled process"),
    ("perf-100.map", b"", "lists no code"),
    ("perf-100.map", b"<html>\n", "none of it could be read"),
    ("jit-100.dump", jitdump((1, ELSEWHERE, 16, symbol("Else"))), "no sampled process"),
    ("jit-100.dump", jitdump(), "lists no code"),
    ("jit-100.dump", jitdump()[:20], "header is cut"),
    ("jit-100.dump", b"JiTD" + bytes(60), "little-endian"),
], ids=["another run", "empty", "no map", "another run's jitdump", "only a header", "cut header", "big-endian"])
def test_a_file_that_is_refused_is_one_finding(tmp_path, name, content, cause, whole_folder):
    result = beside(tmp_path, sampled(), {name: content})
    message = finding_of(report(tmp_path) if whole_folder else result, "file_ignored")["message"]
    assert name in message and cause in message


@pytest.mark.parametrize("name", ["perf-100.map", "jit-100.dump"])
def test_an_empty_file_in_an_archive_is_a_finding(tmp_path, name):
    result = report(pack(tmp_path / "a.zip", "utf-8", {"perf.data": sampled().bytes(), name: b""}))
    assert f"{name} was left out: it lists no code" in finding_of(result, "file_ignored")["message"]


def test_perfcollects_leftovers_are_one_finding(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("perfcollect.log", "log")
        archive.writestr("perf.data", sampled().bytes())
        for pid in 7, 8:
            archive.writestr(f"perf-{pid}.map", perf_map((ELSEWHERE, 16, symbol("Else"))))
    finding = finding_of(report(tmp_path / "a.zip"), "file_ignored")
    assert finding["severity"] == "info" and "2 side files" in finding["message"]


def test_an_empty_image_map_is_a_finding(tmp_path):
    data = sampled().mmap(ELSEWHERE, 0x1000, "/none/App.dll")
    result = beside(tmp_path, data, {"App.ni.r2rmap": b"FFFFFFFE 00 1\n"}, "--images", tmp_path)
    assert "App.ni.r2rmap" in finding_of(result, "file_ignored")["message"]


def pack(path, kind, files):
    if kind in ("pax", "gnu"):
        with tarfile.open(path, "w", format=tarfile.PAX_FORMAT if kind == "pax" else tarfile.GNU_FORMAT) as archive:
            for name, content in files.items():
                (path.parent / "member").write_bytes(content)
                archive.add(path.parent / "member", f"Müller 日本/{name}")
        return path
    # zipfile flags every name outside ASCII as UTF-8, so the others are put in afterwards.
    folder = "Müller".encode(kind)
    stand_in = "Müller 日本" if kind == "utf-8" else "?" * len(folder)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"{stand_in}/{name}", content)
    path.write_bytes(path.read_bytes().replace(b"?" * len(folder), folder))
    return path


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "de_DE.ISO-8859-1"])
@pytest.mark.parametrize("kind", ["utf-8", "cp437", pytest.param("utf8", id="utf-8 without the flag"), "pax", "gnu"])
def test_an_archive_with_paths_outside_ascii(tmp_path, kind, locale):
    stale = perf_map((ELSEWHERE, 16, symbol("Else")))
    path = pack(tmp_path / "a", kind, {"perf.data": sampled().bytes(), "perf-100.map": PLAIN, "perf-7.map": stale})
    result = report(path, env={"LC_ALL": locale})
    assert leaves(process_of(result)) == WORKED
    assert ("ller/perf-7.map" if kind == "cp437" else ":Müller") in finding_of(result, "file_ignored")["message"]
