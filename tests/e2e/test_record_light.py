"""What `clrtrace record` leaves out by default, and what it notes about the run."""
import json
import os
import shlex
import shutil
import sys
import zipfile

import pytest

from support import clr, perf
from support.nettrace import Trace
from support.record import WORKING_PERF, WRITE_TRACE, path_with_perf
from support.schemas import validate
from support.tool import codes, finding_of, method_of, only, process_of, report, run

PAUSE = f"{shutil.which('sleep')} 1"  # long enough to be seen


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Records a script, which has the function `trace` and the trace `10`, beside a stand-in for perf."""
    monkeypatch.chdir(tmp_path)
    body = clr.Body("App.Program.Work", 0x1000)
    Trace(pid=10).add(clr.load(clr.APP), clr.load(body), at=1).sample(body, count=50).write(tmp_path / "10")
    path = path_with_perf(tmp_path, WORKING_PERF)

    def record(script, *options, output="a.zip", **variables):
        command = "/bin/sh", "-c", WRITE_TRACE + script
        return run("record", "-o", output, *options, "--", *command, env={**path, **variables})
    return record


def manifest():
    with zipfile.ZipFile("a.zip") as archive:
        content = json.loads(archive.read("clrtrace-record.json"))
    validate("record", content)
    return content


@pytest.mark.parametrize("options, stacks, rundown", [
    ([], "0", "0"),
    (["--inlining"], "0", "0"),
    (["--rundown"], "0", "1"),
    (["--startup"], "1", "0"),
    (["--provider", "My.Source:0x1:4"], "1", "0"),
    (["--sampler", "eventpipe"], "1", "1"),
])
def test_stacks_and_a_rundown_come_only_where_they_are_needed(record, options, stacks, rundown):
    script = ("echo $DOTNET_EventPipeEnableStackwalk $DOTNET_EventPipeRundown $COMPlus_EventPipeRundown "
              "$DOTNET_EventPipeConfig")
    done = record(script, *options, DOTNET_EventPipeEnableStackwalk="2", DOTNET_EventPipeRundown="2")
    *knobs, providers = done.stdout.split()
    assert knobs == [stacks, rundown, "1"] and manifest()["rundown"] == (rundown == "1")
    assert int(providers.split(":")[1], 16) & 0x20000


def test_only_the_settings_that_shape_code_are_stored(record):
    record("true", DOTNET_TieredPGO="0", COMPlus_ReadyToRun="0",
           DOTNET_TieredPGO_Key="hunter2", DOTNET_Password="hunter2", TieredCompilation="hunter2")
    assert manifest()["settings"] == {"DOTNET_TieredPGO": "0", "COMPlus_ReadyToRun": "0"}
    assert "hunter2" not in json.dumps(manifest())


def test_an_image_that_is_deleted_during_the_run_is_kept(record, tmp_path):
    program = tmp_path / "program.py"
    program.write_text("""
import mmap, os, time
maps = []
for name, rights in ("Gone.dll", 5), ("Stays.dll", 5), ("data.bin", 1):
    with open(name, "w+b") as file:
        file.write(name.encode())
        file.flush()
        maps.append(mmap.mmap(file.fileno(), 0, prot=rights))
while not any(os.path.realpath(fd.path).endswith("Gone.dll") for fd in os.scandir(f"/proc/{os.getppid()}/fd")):
    time.sleep(0.01)
os.remove("Gone.dll")
os.remove("data.bin")
""")
    record(f"trace 10 $$; exec {sys.executable} {program}")
    with zipfile.ZipFile("a.zip") as archive:
        assert [archive.read(name) for name in archive.namelist() if name.endswith((".dll", ".bin"))] == [b"Gone.dll"]


def test_a_process_is_noted_with_its_own_settings(record):
    inner = WRITE_TRACE + "echo $$; trace 10 $$; " + PAUSE
    pid = record(f"DOTNET_TieredPGO=1 /bin/sh -c {shlex.quote(inner)}", DOTNET_TieredPGO="0").stdout
    assert manifest()["processes"] == [{"pid": int(pid), "settings": {"DOTNET_TieredPGO": "1"}}]


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="only root can become another user")
def test_a_command_that_becomes_another_user_is_explained(record):
    assert "another user (uid 65534)" in record(f"{shutil.which('setpriv')} --reuid 65534 {PAUSE}; true").stderr
    assert "another user" not in record(PAUSE).stderr


def test_only_the_benchmark_processes_are_kept(record, tmp_path):
    body = clr.Body("App.Bench.Sort", perf.HEAP)
    Trace(pid=20).add(clr.load(clr.APP), clr.load(body), clr.benchmark_start("Bench.Sort"), at=1).write(tmp_path / "20")
    data = perf.Data(pid=10).kernel().comm("build").sample(0x1000, count=9)
    data.fork(20, 10).comm("bench", exec=True, pid=20)
    data.mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY, pid=20).sample(perf.HEAP + 1, count=5, pid=20).sample(0x1000, count=2)
    data.write(tmp_path / "samples")
    with (tmp_path / "bin/perf").open("a") as script:
        script.write("import shutil; shutil.copy('samples', value('--output'))")

    record("trace 10 10; trace 20 20", "--benchmarks-only")
    result = report("a.zip")
    process = only(result["processes"])
    assert (process["pid"], method_of(process, "App.Bench.Sort")["self"], process["samples"]["total"]) == (20, 5, 5)
    assert result["trace"]["complete"] and result["trace"]["counter"] == "cpu-clock"

    assert "all are kept" in record("trace 10 10", "--benchmarks-only").stderr
    assert process_of(report("a.zip"), 10)["samples"]["total"] == 11


def test_the_other_processes_leave_no_jitdump_and_no_perf_map(record, tmp_path):
    Trace(pid=20).add(clr.benchmark_start("Bench.Sort"), at=1).write(tmp_path / "20")
    dumps = 'for p in 10 20; do trace $p $p; echo x > "$DOTNET_PerfMapJitDumpPath/jit-$p.dump"; done; '
    record(dumps + "echo x > perf-10.map", "--benchmarks-only", "--code", "--sampler", "eventpipe",
           TMPDIR=str(tmp_path))
    with zipfile.ZipFile("a.zip") as archive:
        assert [name for name in archive.namelist() if name.endswith(".dump")] == ["jit-20.dump"]
    assert not (tmp_path / "perf-10.map").exists()


def test_the_defaults_cause_no_finding(record, tmp_path):
    """Not even for a precompiled program that jits nothing."""
    body = clr.Body("App.Program.Work", 0x1000)
    start = clr.load(clr.Module("System.Private.CoreLib.dll")), clr.load(clr.APP), clr.entry_point(body)
    Trace(pid=10).add(*start, at=1).write(tmp_path / "10")
    record("trace 10 10")
    assert not {"no_rundown", "no_method_events", "costly_recording"} & codes(report("a.zip"))
    record("trace 10 10", "--rundown", "--inlining")
    result = report("a.zip")
    assert "no_rundown" in codes(result) and "--inlining" in finding_of(result, "costly_recording")["message"]


def test_reports_and_diffs_state_the_settings(record, tmp_path):
    record("trace 10 10", "--sampler", "eventpipe", output="base.zip")
    record("trace 10 10", "--sampler", "eventpipe", DOTNET_TieredPGO="0")
    assert process_of(report("a.zip"))["settings"] == {"DOTNET_TieredPGO": "0"}
    assert process_of(report("10"))["settings"] is None
    assert "DOTNET_TieredPGO=0" in run("report", "a.zip").stdout
    run("report", "a.zip", "-o", "a.json")
    for base, compare, noted in ("base.zip", "a.zip", True), ("base.zip", "a.json", True), ("a.zip", "a.json", False):
        said = run("diff", "--base", base, "--compare", compare, "--json").stdout
        assert ("none and DOTNET_TieredPGO=0" in said) == ("different_settings" in said) == noted
