"""`report`: its filters, its JSON and its text."""
import os
import pty
import subprocess
import unicodedata

import pytest

from support import clr
from support.clr import APP, Body, Module, load
from support.nettrace import START_TIME, Trace
from support.schemas import validate
from support.tool import SAMPLES, TOOL, method_of, process_of, report, run

LIBRARY = Module("/app/Library.dll")
MAIN = Body("App.Program.Main", 0x1000, "Tier0")
SLOW = Body("App.Program.Work", 0x2000, "Tier0", signature="int64  (int32,class System.String)")
FAST = SLOW.then("Tier1", 0x3000)
PARSE = Body("Library.Parser.Parse", 0x4000, "FullOpts", module=LIBRARY)
SLEEP = Body("System.Threading.Thread.Sleep", 0x5000, "FullOpts", module=LIBRARY)


@pytest.fixture
def trace(tmp_path):
    made = Trace().add(clr.runtime_information("9.0.4"), *map(load, [APP, LIBRARY, MAIN, SLOW, FAST, PARSE, SLEEP]))
    made.sample(SLOW, MAIN, at=10, count=10).sample(FAST, MAIN, at=20, count=30).sample(0x9000, MAIN, at=50, count=4)
    made.sample(PARSE, at=10, count=6, tid=2).sample(SLEEP, at=10, count=150, tid=3, external=True)
    return made.add(clr.process_info("/usr/bin/dotnet App.dll")).write(tmp_path / "a.nettrace")


def test_json_gives_every_split(trace):
    result = validate("report", report(trace))
    assert result["trace"]["start_time"] == START_TIME
    process = process_of(result)
    assert (process["name"], process["runtime"]) == ("dotnet", {"version": "9.0.4", "arch": "x64"})
    assert process["samples"]["by_tier"] == {"Tier0": 10, "Tier1": 30, "FullOpts": 156}
    assert (process["samples"]["external"], process["samples"]["waiting"]) == (150, 150)
    assert [(t["tid"], t["samples"]) for t in process["threads"]] == [(3, 150), (1, 44), (2, 6)]
    assert [(m["name"], m["self"]) for m in process["modules"]] == [("Library", 156), ("App", 40)]
    assert [(m["name"], m["self"], m["inclusive"]) for m in process["methods"]] == [
        (SLEEP.name, 150, 150), (SLOW.name, 40, 40), (PARSE.name, 6, 6), (MAIN.name, 0, 44)]
    assert process["benchmark"] is None and method_of(process, SLOW.name)["ns_per_op"] is None


@pytest.mark.parametrize("options, total", [
    (["--thread", 2], 6), (["--from", 20, "--to", 25], 10), (["--to", 10], 0), (["--from=150"], 10),
    (["--pid", 100], 200), (["--process", r"App\.dll"], 200), (["--thread", 1, "--to", 20.5], 11),
])
def test_filters_choose_samples(trace, options, total):
    assert process_of(report(trace, *options))["samples"]["total"] == total


@pytest.mark.parametrize("options, names", [
    (["--method", "Program"], [SLOW.name, MAIN.name]), (["--method", "(?i)PARSE$"], [PARSE.name]),
    (["--module", "^Library$", "--method", "Sleep|Work"], [SLEEP.name]), (["--top", 1], [SLEEP.name]),
    (["--method", "Absent"], []),
])
def test_patterns_choose_methods_and_leave_the_totals(trace, options, names):
    process = process_of(report(trace, *options))
    assert [method["name"] for method in process["methods"]] == names
    assert process["samples"]["total"] == 200


@pytest.mark.parametrize("options, words", [
    (["--pid", 7], "dotnet (pid 100)"), (["--process", "java"], "dotnet (pid 100)"), (["--thread", 9], "1, 2, 3"),
])
def test_a_filter_for_what_is_not_there_says_what_is(trace, options, words):
    assert words in run("report", trace, *options, status=2).stderr


def test_text_sets_waiting_apart_and_gives_unnamed_samples_a_row(trace):
    text = run("report", trace).stdout
    hot, waiting = text.split("Hot methods")[1].split("Waiting")
    rows = [" ".join(line.split()) for line in hot.splitlines()]
    assert "40 80.0% 40 App.Program.Work(int, string) Tier1 75%, Tier0 25%" in rows
    assert "4 8.0% [unnamed] no event or image covers the address" in rows
    assert "Sleep" not in hot and "Sleep" in waiting
    assert "98.0% named" in text


@pytest.mark.parametrize("name, waiting", [
    ("Interop+Sys.Read", True), ("Interop+Sys.<Read>g____PInvoke|58_0", True), ("System.ConsolePal.Read", True),
    ("Interop+Sys.<Accept>g____PInvoke|15_0", True), ("System.Threading.Monitor.Enter_Slowpath", True),
    ("System.IO.FileSystemWatcher+RunningInstance.TryReadEvent", True),
    ("Interop+Sys.ReadLink", False), ("Interop+Sys.<ReadDir>g____PInvoke|9_0", False), ("Interop+Sys.PRead", False),
    ("Interop+Sys.Receive", False), ("System.Threading.Monitor.Enter", True),
])
def test_blocking_calls_are_known_by_the_names_that_runtimes_give_them(name, waiting):
    body = Body(name, 0x1000)
    process = process_of(report("-", stdin=Trace().add(load(body)).sample(body, external=True).bytes()))
    assert method_of(process, name)["waiting"] is waiting


@pytest.mark.parametrize("parameters, readable", [
    ("pMT: 00007FCE876376A0,int32", "?, int"),
    ("class System.Object,pMT: 0x7fe5ac720950<class System.Object>", "object, ?<object>"),
    ("required_modifier System.Runtime.InteropServices.InAttribute int32&,bool", "int&, bool"),
])
def test_readable_signatures_hold_no_address_or_modifier(parameters, readable):
    body = Body("App.Program.Call", 0x1000, signature=f"void  ({parameters})")
    assert f"Call({readable})" in run("report", "-", stdin=Trace().add(load(body)).sample(body).bytes()).stdout


@pytest.mark.parametrize("command, name", [
    (r"C:\Program Files\dotnet\dotnet.exe C:\app\App.dll", "dotnet.exe"),
    (r'"C:\Program Files\dotnet\dotnet.exe" App.dll', "dotnet.exe"),
    (r"C:\tools\host C:\app\App.exe", "host"),
    ("/usr/bin/dotnet App.exe", "dotnet"),
])
def test_a_process_is_named_after_its_program(command, name):
    assert process_of(report("-", stdin=Trace().add(clr.process_info(command)).bytes()))["name"] == name


@pytest.mark.parametrize("command", ["report", "rejit"])
def test_a_pattern_that_matches_nothing_gets_a_hint(trace, command):
    assert "runtime's spelling" in " ".join(run(command, trace, "--method", "Work(int, long)").stdout.split())


def test_an_empty_selection_is_told_from_an_empty_trace(trace):
    assert "none here, of 200 in the whole trace" in run("report", trace, "--from", 9000).stdout


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


@pytest.mark.parametrize("command", ["report", "rejit"])
@pytest.mark.parametrize("columns", [80, 132])
def test_text_fits_the_terminal(command, columns):
    long = Body("Größe計算." * 30 + "Last", 0x1000, "Tier0", signature="void  (" + "int32," * 40 + "int32)")
    made = Trace().add(load(APP), load(long)).sample(long, count=3).add(*clr.rundown(APP, long))
    text = run(command, "-", stdin=made.bytes(), env={"COLUMNS": str(columns)}).stdout
    assert ".Last(" in text
    assert max(map(width, text.splitlines())) <= columns


def test_wide_symbols_are_measured_in_the_c_locale():
    long = Body("⚡⌚" * 60 + ".Last", 0x1000, "Tier0")
    made = Trace().add(load(APP), load(long)).sample(long, count=3).add(*clr.rundown(APP, long))
    text = run("report", "-", stdin=made.bytes(), env={"COLUMNS": "80", "LC_ALL": "C"}).stdout
    assert "⌚.Last" in text and max(map(width, text.splitlines())) <= 80


def test_a_real_list_of_versions_fits_80_columns():
    text = run("rejit", SAMPLES / "tiers.nettrace.gz", "--no-images", env={"COLUMNS": "80"}).stdout
    assert "Tier0Instrumented" in text and max(map(width, text.splitlines()[1:])) <= 80


def on_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    subprocess.run([TOOL, *map(str, arguments)], stdout=theirs, env={"TERM": "xterm", **env}, check=True)
    text = os.read(ours, 1000)
    os.close(ours), os.close(theirs)
    return text


def test_colour_is_for_terminals_that_want_it(trace):
    assert b"\x1b[" in on_terminal("report", trace, "--top", 1)
    assert b"\x1b" not in on_terminal("report", trace, "--top", 1, NO_COLOR="1")
    assert "\x1b" not in run("report", trace).stdout


HOSTILE = "A.</script><b>x|`y`*[z](u)\"q;\n\x1b[2J\x9b\u202e\ud800"


@pytest.mark.parametrize("command", ["report", "rejit"])
def test_a_hostile_name_stays_text(command):
    body = Body(HOSTILE, 0x1000)
    made = Trace().add(load(APP), load(body), clr.process_info("<img>\x1b]0;x")).sample(body).bytes()
    assert process_of(report("-", command=command, stdin=made))["methods"][0]["name"] == HOSTILE[:-1] + "\ufffd"
    for form in ("text", "markdown", "json"):
        text = run(command, "-", "--format", form, stdin=made).stdout
        assert not set(text) & set("\x1b\x9b\u202e")
        assert form == "text" or "<" not in text
    lines = run(command, "-", "--format", "markdown", stdin=made).stdout.splitlines()
    row = next(index for index, line in enumerate(lines) if "script" in line)
    assert lines[row].replace("\\|", "").count("|") == lines[row - 1].count("|")


@pytest.mark.parametrize("command", ["report", "rejit", "doctor"])
def test_the_same_input_gives_the_same_valid_bytes(command):
    arguments = [command, SAMPLES / "tiers.nettrace.gz", "--json", "--no-images"]
    assert run(*arguments).stdout == run(*arguments, env={"LC_ALL": "de_DE.UTF-8", "TZ": "Asia/Tokyo"}).stdout


def test_call_trees_are_in_the_schema(trace):
    assert process_of(validate("report", report(trace, "--callers", "Work", "--callees", "Main")))["callers"]
