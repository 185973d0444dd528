"""A NativeAOT program's nettrace, which has a load address and nothing else, and `doctor` on such a program."""
import json
import os
import zipfile
from datetime import datetime

import pytest

from support import clr, elf
from support.nettrace import START_TIME, Trace
from support.perf import Data, leaves
from support.stored_symbols import NAME
from support.tool import codes, finding_of, process_of, report, run, run_json

BASE = 0x55D000000000
CODE = BASE + elf.CODE_ADDRESS
FUNCTIONS = {"App_App_Program__Main": (0, 0x100), "App_App_Program__Work": (0x100, 0x100)}
RETURNS = [0x10, 0x20, 0x30, 0x40]
NAMED = {("App.Program.Work", "NativeAOT"): len(RETURNS)}
JIT_FINDINGS = {"no_rundown", "no_method_events", "no_tiering_settings"}
RECORDED = datetime.fromisoformat(START_TIME).timestamp()


def program(path, returns=RETURNS, written=RECORDED - 60):
    """Stripped, with its debug file beside it. Main has a call before each of `returns`."""
    content = bytearray(elf.library({}, stripped=True, section="__managedcode"))
    for offset in returns:
        content[elf.CODE_OFFSET + offset - 5] = 0xE8
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (written, written))
    path.with_suffix(".dbg").write_bytes(elf.library(FUNCTIONS, debug_only=True, section="__managedcode"))
    return path


def module(path):
    return clr.load(clr.Module("", id=BASE, assembly_id=0, native_path=path))


def nettrace(folder, path="/none/app", command_line=None, returns=RETURNS):
    trace = Trace().add(module(path), at=1)
    for offset in returns:
        trace.sample(CODE + 0x104, CODE + offset)
    if command_line:
        trace.add(clr.process_info(command_line))
    return trace.write(folder / "a.nettrace")


@pytest.mark.parametrize("path, command_line", [
    ("/none/app", None), ("./app缫", None), ("./appﯮ嘤", "./app 1"), ("appX嘤", "/my folder/app --fast")])
def test_the_program_names_its_samples_whatever_follows_its_path(tmp_path, path, command_line):
    program(tmp_path / "out/app")
    result = report(nettrace(tmp_path, path, command_line), "--images", tmp_path / "out")
    assert leaves(process_of(result)) == NAMED and not codes(result) & {*JIT_FINDINGS, "nativeaot_unnamed"}
    assert "app" in finding_of(result, "image_unverified")["message"]


def test_files_that_the_user_names_need_no_warning(tmp_path):
    app = program(tmp_path / "out/app")
    result = report(nettrace(tmp_path), "--images", app, "--images", app.with_suffix(".dbg"))
    assert leaves(process_of(result)) == NAMED and not codes(result) & {"image_unverified", "nativeaot_unnamed"}


@pytest.mark.parametrize("given", ["out", "out/app"])
def test_a_build_in_which_one_call_has_moved_names_nothing(tmp_path, given):
    app = program(tmp_path / "out/app", [*RETURNS[:-1], 0x48])
    result = report(nettrace(tmp_path), "--images", tmp_path / given, "--images", app.with_suffix(".dbg"))
    assert not process_of(result)["methods"] and "another build" in finding_of(result, "symbols_mismatch")["message"]


def test_a_program_that_was_built_again_in_its_place_names_nothing(tmp_path):
    app = program(tmp_path / "out/app", written=RECORDED + 60)
    result = report(nettrace(tmp_path, str(app)))
    assert not process_of(result)["methods"]
    assert "after the recording" in finding_of(result, "symbols_mismatch")["message"]
    assert leaves(process_of(report(tmp_path / "a.nettrace", "--images", app))) == NAMED


def test_too_few_stacks_vouch_for_no_file(tmp_path):
    program(tmp_path / "out/app")
    result = report(nettrace(tmp_path, returns=RETURNS[:1]), "--images", tmp_path / "out")
    assert not process_of(result)["methods"] and "too few" in finding_of(result, "symbols_mismatch")["message"]


def test_the_debug_file_of_another_build_names_nothing(tmp_path):
    app = program(tmp_path / "out/app")
    app.with_suffix(".dbg").write_bytes(elf.library(FUNCTIONS, bytes(20), debug_only=True, section="__managedcode"))
    result = report(nettrace(tmp_path), "--images", tmp_path / "out")
    assert not process_of(result)["methods"] and "nativeaot_unnamed" in codes(result)


def perf_data(folder, path):
    data = Data().comm("app").mmap(CODE, elf.CODE_SIZE, path, elf.CODE_OFFSET, elf.BUILD_ID)
    return data.sample(CODE + 0x104, count=len(RETURNS)).write(folder / "perf.data")


@pytest.mark.parametrize("recording", ["nettrace", "perf and nettrace", "perf"])
def test_doctor_says_nativeaot_and_what_would_name_it(tmp_path, recording):
    app = program(tmp_path / "out/app")
    debug = app.with_suffix(".dbg").rename(tmp_path / "out/app.kept")
    if recording == "nettrace":
        files = [nettrace(tmp_path)]
    elif recording == "perf":
        files = [perf_data(tmp_path, str(app))]
    else:
        events = Trace().add(module("/none/app"), at=3).write(tmp_path / "a.nettrace")
        files = [events, "--with", perf_data(tmp_path, "/none/app")]
    result = run_json("doctor", *files)
    names = process_of(result)["can_show"]["managed_names"]
    assert names["answer"] == "no" and "NativeAOT" in names["reason"] and not codes(result) & JIT_FINDINGS
    assert ".dbg" in finding_of(result, "nativeaot_unnamed")["remedy"]
    assert ".NET NativeAOT" in run("doctor", *files).stdout

    result = run_json("doctor", *files, "--images", app, "--images", debug.rename(app.with_suffix(".dbg")))
    assert process_of(result)["can_show"]["managed_names"]["answer"] == "yes"
    assert "nativeaot_unnamed" not in codes(result)


def test_no_images_seeks_no_program_although_the_archive_has_symbols(tmp_path):
    library = {"path": "/none/libwork.so", "build": "inode 1", "functions": []}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(nettrace(tmp_path), "a.nettrace")
        archive.writestr(NAME, json.dumps({"schema": "clrtrace.symbols/1", "libraries": [library]}))
    process = process_of(report(tmp_path / "a.zip", "--no-images"))
    assert (process["methods"], process["samples"]["total"]) == ([], len(RETURNS))
