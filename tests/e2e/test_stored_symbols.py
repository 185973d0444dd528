"""An archive of `record` gives the same answers once the program's files are gone."""

import gzip
import json
import os
import shutil
import sys
import zipfile

import pytest

from support import clr, perf
from support.images import IMAGES, PRECOMPILED, Image, precompiled, withhold
from support.nettrace import Trace
from support.record import WRITE_TRACE
from support.stored_symbols import BASE, NAME, lay_out, members, record, symbols_of
from support.tool import codes, finding_of, only, process_of, report, run, run_json


def without_files(result):
    for process in result["processes"]:
        for module in process["modules"]:
            if module["image"]:
                del module["image"]["file"]
        # Only --code stores the bytes that a fingerprint is made of.
        for method in process["methods"]:
            for version in method["versions"]:
                version.pop("fingerprint", None)
    return result["processes"], [finding for finding in result["findings"] if finding["code"] == "image_unverified"]


def repacked(archive, symbols):
    """The same recording with other stored symbols, or none."""
    other = archive.with_name("other.zip")
    with zipfile.ZipFile(other, "w") as packed:
        for name, content in {**members(archive), NAME: symbols}.items():
            if content:
                packed.writestr(name, content)
    return other


@pytest.mark.parametrize("how", [{}, {"identified": False}, {"bundled": True}, {"form": "hot-cold"}])
def test_precompiled_and_native_names_outlive_their_files(tmp_path, how):
    caller, callee = lay_out(tmp_path, **how)
    archive = record(tmp_path)
    from_files = without_files(report(repacked(archive, None)))
    shutil.rmtree(tmp_path / "app")
    assert process_of(report(repacked(archive, None)))["samples"]["named"] == 0
    for options in [], ["--no-images"]:
        result = report(archive, *options)
        process = process_of(result)
        assert {
            address: (version["self"], method["inclusive"])
            for address, (method, version) in precompiled(process).items()
        } == {hex(BASE + caller.rva): (3, 6), hex(BASE + callee.rva): (2, 2)}
        assert only(method["self"] for method in process["methods"] if method["method"] == "native_work") == 1
        assert without_files(result) == from_files
    assert from_files[1], "too little was sampled to verify the image, and every machine must say so"


def verified(archive):
    """As if the recorder had seen the very files mapped, which no other machine can tell."""
    symbols = symbols_of(archive)
    only(symbols["placements"])["verified"] = True
    return symbols


@pytest.mark.parametrize("identified", [True, False])
def test_a_copy_of_the_image_casts_no_doubt_on_what_the_recorder_verified(tmp_path, identified):
    lay_out(tmp_path, identified=identified)
    archive = record(tmp_path)
    copy = (tmp_path / "app").rename(tmp_path / "copy")
    assert "image_unverified" in codes(report(archive, "--images", copy))
    sure = repacked(archive, json.dumps(verified(archive)))
    result = report(sure, "--images", copy)
    assert "image_unverified" not in codes(result) and process_of(result)["samples"]["named"] == 6
    # Without an identity, nothing but its layout speaks for the copy.
    image = only(module["image"] for module in process_of(result)["modules"] if module["image"])
    assert image["file"].endswith("Mill.dll" if identified else NAME)


def test_an_image_with_other_bodies_does_not_replace_the_stored_one(tmp_path):
    lay_out(tmp_path)
    archive = record(tmp_path)
    symbols = verified(archive)
    only(symbols["images"])["bodies"][0]["size"] -= 1
    process = process_of(report(repacked(archive, json.dumps(symbols)), "--images", tmp_path / "app"))
    assert only(module["image"] for module in process["modules"] if module["image"])["file"].endswith(NAME)


def test_an_image_that_names_nothing_is_not_doubted(tmp_path):
    lay_out(tmp_path)
    mill = Image("linux-x64")
    start, size, offset = mill.code_mapping(BASE, 0)
    data = perf.Data().comm("app").mmap(start, size, str(tmp_path / "app/Mill.dll"), offset)
    data.sample(0x9000, count=3, at=10).write(tmp_path / "samples.data")
    # An entry point that lies in no image has every module searched for.
    elsewhere = clr.Body("App.Program.Work", 0x9000, "ReadyToRun")
    events = clr.runtime_information(), clr.load(mill.module(f"{tmp_path}/app/")), clr.entry_point(elsewhere)
    Trace().add(*events, at=0).add(clr.tiering_pause(), at=40).write(tmp_path / "trace")
    archive = record(tmp_path)
    assert not only(symbols_of(archive)["placements"]).get("verified")
    assert "image_unverified" not in codes(report(archive))


def test_annotate_names_the_option_that_stores_lines(tmp_path):
    result = run_json("annotate", recorded_sample(tmp_path, "linux-x64", []), "--method", "^Mill", "--no-images")
    for code in ("no_il_map", "pdb_missing"):
        assert "`record --sources`" in finding_of(result, code)["remedy"]


def test_only_what_was_reached_is_stored(tmp_path):
    nodes = lay_out(tmp_path)
    symbols = symbols_of(record(tmp_path))
    bodies = only(symbols["images"])["bodies"]
    assert sorted(body["rva"] for body in bodies) == sorted(node.rva for node in nodes)
    assert not any("code" in body or "il_map" in body for body in bodies)
    assert [function["name"] for function in only(symbols["libraries"])["functions"]] == ["native_work"]


def recorded_sample(folder, form, withheld, *options):
    """The images are linked into the work folder, where they are found. Links stay out of the archive."""
    withhold(PRECOMPILED / f"traces/{form}.nettrace.gz", folder / "trace", *withheld)
    files = " ".join(str(path) for path in [*(IMAGES / form).glob("*.dll"), IMAGES / "symbols/Mill.pdb"])
    return record(folder, *options, script=f'cd "${{DOTNET_EventPipeOutputPath%/*}}"; mkdir app; ln -s {files} app')


@pytest.mark.parametrize("withheld", [["rundown"], ["rundown", "entry_points"]])
@pytest.mark.parametrize("form", ["linux-x64", "composite", "hot-cold", "bubble", "cross-module"])
def test_a_real_trace_gives_what_its_images_give(tmp_path, form, withheld):
    archive = recorded_sample(tmp_path, form, withheld)
    alone = without_files(report(archive, "--no-images"))
    assert alone == without_files(report(repacked(archive, None), "--images", IMAGES / form))
    assert alone != without_files(report(repacked(archive, None), "--no-images"))


def test_stored_code_has_the_fingerprints_of_its_images(tmp_path):
    def fingerprints(*arguments):
        return {
            method["name"]: method["versions"][0].get("fingerprint")
            for method in process_of(report(*arguments, "--module", "^Mill$"))["methods"]
            if method["versions"][0]["self"]
        }

    archive = recorded_sample(tmp_path, "hot-cold", ["rundown"], "--code")
    stored = fingerprints(archive, "--no-images")
    assert stored["Mill.Stones.Grind"]
    assert stored == fingerprints(repacked(archive, None), "--images", IMAGES / "hot-cold")


def test_code_holds_the_hot_and_cold_bytes_of_sampled_methods(tmp_path):
    archive, image = recorded_sample(tmp_path, "hot-cold", ["rundown"], "--code"), Image("hot-cold")
    stored = [
        body
        for excerpt in symbols_of(archive)["images"]
        if excerpt["size"] == image.size
        for body in excerpt["bodies"]
        if body.get("assembly") == "Mill"
    ]
    with_code = [body for body in stored if "code" in body]
    assert 0 < len(with_code) < len(stored) and any("cold_rva" in body for body in with_code)
    sizes = {
        node.rva: node.size
        for node in image.nodes
        if node.kind in ("MethodWithGCInfo", "MethodColdCodeNode") and node.size
    }
    for body in with_code:
        parts = [body[key] for key in ("rva", "cold_rva") if key in body]
        assert bytes.fromhex(body["code"]) == b"".join(image.data[image.offset(rva) :][: sizes[rva]] for rva in parts)


def test_sources_gives_lines_without_the_image_or_its_pdb(tmp_path):
    def lines(*arguments):
        result = run_json("annotate", *arguments, "--method", "^Mill")
        return [
            version["lines"]
            for method in result["methods"]
            for version in method["versions"]
            if version["tier"] == "ReadyToRun" and version["self"]
        ]

    archive = recorded_sample(tmp_path, "linux-x64", ["rundown"], "--sources")
    assert members(archive)["Mill.pdb"] == (IMAGES / "symbols/Mill.pdb").read_bytes()
    assert any(lines(archive)) and lines(archive) == lines(
        tmp_path / "trace", "--images", IMAGES / "linux-x64", "--images", IMAGES / "symbols"
    )


def test_the_copy_of_a_deleted_image_gives_its_symbols_and_is_left_out(tmp_path):
    lay_out(tmp_path)
    (tmp_path / "program.py").write_text("""
import mmap, os, time
mapped = mmap.mmap(os.open("app/Mill.dll", os.O_RDONLY), 0, prot=5)
path = os.environ["DOTNET_EventPipeOutputPath"]
os.rename(path.replace("{pid}", "100"), path.replace("{pid}", str(os.getpid())))
while not any(os.path.realpath(fd.path).endswith("Mill.dll") for fd in os.scandir(f"/proc/{os.getppid()}/fd")):
    time.sleep(0.01)
os.remove("app/Mill.dll")
""")
    archive = record(tmp_path, script=f"exec {sys.executable} program.py")
    assert process_of(report(archive))["samples"]["by_tier"]["ReadyToRun"] == 5 and "Mill.dll" not in members(archive)


DAMAGE = {
    "cut": lambda text, symbols: text[: len(text) // 2],
    "later": lambda text, symbols: text.replace("symbols/1", "symbols/2"),
    "no such image": lambda text, symbols: symbols["placements"][0].update(image=7),
    "overlap": lambda text, symbols: symbols["images"][0]["bodies"].append(symbols["images"][0]["bodies"][0]),
    "past the end": lambda text, symbols: symbols["images"][0]["bodies"][0].update(size=2**32 - 1),
    "short code": lambda text, symbols: symbols["images"][0]["bodies"][0].update(code="90"),
    "nameless": lambda text, symbols: symbols["libraries"][0]["functions"][0].update(name=None),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_symbols_cost_only_themselves(tmp_path, damage):
    lay_out(tmp_path)
    archive = record(tmp_path)
    symbols = symbols_of(archive)
    damaged = repacked(archive, DAMAGE[damage](json.dumps(symbols), symbols) or json.dumps(symbols))
    result = report(damaged, "--no-images")
    finding = finding_of(result, "stored_symbols_unused")
    assert NAME in finding["message"] and "--images" in finding["remedy"] and "damaged" not in codes(result)
    assert [process_of(result)["samples"][key] for key in ("total", "named")] == [6, 0]
    assert process_of(report(damaged))["samples"]["named"] == 6
    run("report", "--strict", archive)
    assert run("report", "--strict", damaged, status=None).returncode


def test_a_failure_to_store_them_leaves_the_recording(tmp_path):
    (tmp_path / "trace").write_bytes(gzip.decompress((PRECOMPILED / "traces/linux-x64.nettrace.gz").read_bytes())[:40])
    done = run(
        "record",
        "-o",
        "a.zip",
        "--sampler",
        "eventpipe",
        "/bin/sh",
        "-c",
        WRITE_TRACE + "trace trace 100; exit 7",
        cwd=tmp_path,
        status=7,
    )
    assert "could not be stored" in done.stderr and "100.nettrace" in members(tmp_path / "a.zip")


def test_code_asks_each_runtime_for_a_jitdump_and_removes_the_maps_of_old_ones(tmp_path):
    lay_out(tmp_path)
    script = (
        '[ "$DOTNET_PerfMapEnabled $DOTNET_PerfMapStubGranularity" = "2 2" ] && '
        'echo x > "$DOTNET_PerfMapJitDumpPath/jit-100.dump";'
        "echo > $TMPDIR/perf-4194999.map; echo > $TMPDIR/perf-5.map; trace trace 4194999"
    )
    (tmp_path / "tmp").mkdir()
    run(
        "record",
        "-o",
        "a.zip",
        "--code",
        "--sampler",
        "eventpipe",
        "/bin/sh",
        "-c",
        WRITE_TRACE + script,
        cwd=tmp_path,
        env={"TMPDIR": str(tmp_path / "tmp")},
    )
    assert "jit-100.dump" in members(tmp_path / "a.zip") and os.listdir(tmp_path / "tmp") == ["perf-5.map"]
