"""`clrtrace record -p` against a stand-in for the runtime's diagnostics server."""
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import attach, perf
from support.nettrace import Trace
from support.record import WORKING_PERF, path_with_perf
from support.tool import ROOT, TOOL, run
from support.waiting import wait_until

TRACE = Trace().bytes()
SAMPLER, RUNTIME = "Microsoft-DotNETCore-SampleProfiler", "Microsoft-Windows-DotNETRuntime"
PRECOMPILED = 0x20  # the rundown's keyword


class Target:
    def __init__(self, folder):
        self.folder, self.archive, self.dumps = folder, folder / "a.zip", folder / "dumps"
        self.dumps.mkdir()
        self.process = self.path = None

    def start(self, env=None, perf_source=WORKING_PERF, **settings):
        self.path = path_with_perf(self.folder, perf_source)
        (self.folder / "trace").write_bytes(TRACE)
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-m", "support.attach", "trace", "log", json.dumps(settings)],
            cwd=self.folder, stdout=subprocess.PIPE,
            env={"PYTHONPATH": ROOT / "tests", "TMPDIR": ".", "DOTNET_PerfMapJitDumpPath": self.dumps, **(env or {})})
        assert self.process.stdout.readline() == b"listening\n"
        self.pid = self.process.pid
        self.jitdump = self.dumps / f"jit-{self.pid}.dump"
        self.socket = self.folder / f"dotnet-diagnostic-{self.pid}-5-socket"
        return self

    def record(self, *options, status=0):
        done = run("record", "-p", self.pid, "--duration", 0.05, "-o", self.archive, *options,
                   status=status, env=self.path)
        assert self.archive.exists() == (not status) and not list(self.folder.glob("*.partial-*"))
        return done.stderr

    def record_until_stopped(self):
        def heed_signals():  # a background job ignores the first, and one under nohup the second
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)

        recorder = subprocess.Popen([TOOL, "record", "-p", str(self.pid), "-o", self.archive], text=True,
                                    env={**os.environ, **self.path}, stderr=subprocess.PIPE,
                                    preexec_fn=heed_signals)
        assert "until Ctrl-C" in recorder.stderr.readline()
        return recorder

    def requests(self):
        return [json.loads(line) for line in (self.folder / "log").read_text().splitlines()]

    def commands(self):
        return [request["command"] for request in self.requests()]

    def session(self):
        return [request for request in self.requests() if "providers" in request][-1]

    def files(self):
        with zipfile.ZipFile(self.archive) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def target(tmp_path):
    made = Target(tmp_path)
    yield made
    if made.process:
        made.process.kill()
        made.process.communicate()


def without_times(count):
    """The stand-in's first bodies, as a jitdump whose times are zero."""
    dump, at = bytearray(perf.jitdump(*attach.BODIES[:count])), 40
    dump[24:32] = bytes(8)
    while at < len(dump):
        dump[at + 8:at + 16] = bytes(8)
        at += struct.unpack_from("<I", dump, at + 4)[0]
    return dump


WHOLE_RUN = ["info", "collect4", "enable", "disable", "enable", "disable", "stop"]


@pytest.mark.parametrize("trickle", [False, True])
def test_the_archive_has_the_stream_and_both_snapshots_and_nothing_remains(target, trickle):
    target.start(trickle=trickle).record()
    files = target.files()
    assert target.commands() == WHOLE_RUN
    assert files[f"{target.pid}.nettrace"] == TRACE
    assert files[target.jitdump.name] == without_times(2)
    arguments = json.loads(files["perf.data"])
    assert arguments[arguments.index("--pid") + 1] == str(target.pid)
    assert "support.attach" in json.loads(files["clrtrace-record.json"])["command"]
    assert target.process.poll() is None and not list(target.dumps.iterdir())
    kept = [link for link in Path(f"/proc/{target.pid}/fd").iterdir() if "jit-" in os.readlink(link)]
    assert [link.stat().st_size for link in kept] == [0, 0]


def test_beside_perf_there_is_no_sampler_no_stack_and_no_rundown_of_precompiled_code(target):
    target.start().record()
    session = target.session()
    assert SAMPLER not in session["providers"] and session["providers"][RUNTIME][1] == 5
    assert not session["stacks"] and session["rundown"] & 0x118 == 0x118 and not session["rundown"] & PRECOMPILED


@pytest.mark.parametrize(("settings", "commands"), [
    ({"version": "11.0.0-rc.1"}, WHOLE_RUN),
    ({"version": "8.0.3"}, [name.replace("4", "") for name in WHOLE_RUN]),
    ({"version": "6.0.13"}, ["info", "collect", "stop"]),
    ({"replies": {"info": attach.refusal(0x80131385).hex()}}, ["info", "collect", "stop"]),
])
def test_each_runtime_gets_the_commands_that_it_knows(target, settings, commands):
    said = target.start(**settings).record("--provider", "Ünï😀:0xff:4")
    assert target.commands() == commands and target.session()["providers"]["Ünï😀"] == [0xFF, 4]
    assert ("no code bytes" in said) == ("enable" not in commands)


def test_without_perf_eventpipe_samples_and_it_says_so(target):
    assert "falling back" in target.start(perf_source=None).record()
    session = target.session()
    assert SAMPLER in session["providers"] and session["stacks"] and session["rundown"] & PRECOMPILED
    assert target.commands().count("collect4") == target.commands().count("stop")
    assert target.files()[f"{target.pid}.nettrace"] == TRACE


def test_a_failure_after_the_start_still_ends_the_session(target):
    assert "perf cannot be used" in target.start(perf_source=None).record("--sampler", "perf", status=3)
    assert target.commands()[-1] == "stop" and not list(target.dumps.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_recording_and_not_the_process(target, number):
    recorder = target.start().record_until_stopped()
    recorder.send_signal(number)
    recorder.communicate(timeout=60)
    assert recorder.returncode == 0 and target.process.poll() is None
    assert target.commands() == WHOLE_RUN and not list(target.dumps.iterdir())
    assert target.files()[f"{target.pid}.nettrace"] == TRACE


@pytest.mark.parametrize("victim", ["process", "recorder"])
def test_a_kill_leaves_an_archive_with_the_first_snapshot(target, victim):
    recorder = target.start().record_until_stopped()
    (recorder if victim == "recorder" else target.process).kill()
    said = recorder.communicate(timeout=60)[1]
    assert victim == "recorder" or (recorder.returncode == 0 and "has ended" in said)
    wait_until(target.archive.exists)
    assert target.files()[target.jitdump.name] == without_times(1) and not list(target.dumps.iterdir())


def test_a_jitdump_that_breaks_off_is_asked_for_again(target):
    assert "no code bytes" not in target.start(broken_dumps=2).record()
    assert target.files()[target.jitdump.name] == without_times(2)


@pytest.mark.parametrize(("settings", "cause"), [
    ({"broken_dumps": 9}, "breaks off"),
    ({"env": {"DOTNET_PerfMapJitDumpPath": "missing"}}, "cannot write missing/jit-"),
    ({"replies": {"enable": attach.refusal(0x80004005).hex()}}, "0x80004005"),
])
def test_without_a_snapshot_the_rundown_is_whole(target, settings, cause):
    assert cause in target.start(**settings).record()
    assert target.session()["rundown"] & PRECOMPILED and target.jitdump.name not in target.files()
    assert target.commands().count("enable") == target.commands().count("disable") and not list(target.dumps.iterdir())


@pytest.mark.parametrize("settings", [{"env": {"COMPlus_PerfMapEnabled": "1"}}, {"holds": "dumps/perf-{pid}.map"},
                                      {"holds": "dumps/jit-{pid}.dump"}])
def test_a_map_or_jitdump_of_the_process_stays_as_it_was(target, settings):
    own = perf.jitdump(attach.BODIES[0])
    target.start(**settings).jitdump.write_bytes(own)
    target.record()
    assert target.commands() == ["info", "collect4", "stop"] and target.jitdump.read_bytes() == own
    assert target.files()[target.jitdump.name] == without_times(1)


@pytest.mark.parametrize("killed", [False, True])
def test_its_own_perf_map_stands_in_for_the_rundown_of_a_process_that_is_killed(target, killed):
    own = perf.perf_map(attach.BODIES[0][1:])
    perf_map = target.dumps / f"perf-{target.start({'DOTNET_PerfMapEnabled': '3'}).pid}.map"
    perf_map.write_bytes(own)
    recorder = target.record_until_stopped()
    (target.process.kill if killed else recorder.terminate)()
    recorder.communicate(timeout=60)
    assert target.files().get(perf_map.name) == (own if killed else None) and perf_map.read_bytes() == own


@pytest.mark.parametrize("env", [{}, {"DOTNET_PerfMapEnabled": "2"}])
@pytest.mark.parametrize("plant", [os.symlink, os.link])
def test_a_link_in_the_jitdumps_place_is_not_read_written_or_removed(target, plant, env):
    other, content = target.folder / "other", perf.jitdump(attach.BODIES[0])
    other.write_bytes(content)
    plant(other, target.start(env).jitdump)
    assert "no code bytes" in target.record()
    assert "enable" not in target.commands() and target.jitdump.name not in target.files()
    assert other.read_bytes() == target.jitdump.read_bytes() == content


def test_the_socket_is_found_among_stale_ones_in_a_deep_folder(tmp_path, monkeypatch):
    deep = tmp_path / ("long" * 40)
    deep.mkdir()
    monkeypatch.chdir(deep)
    target = Target(deep).start()
    try:
        for key in 1, 9:
            with socket.socket(socket.AF_UNIX) as stale:
                stale.bind(f"dotnet-diagnostic-{target.pid}-{key}-socket")
        target.record()
        assert target.commands() == WHOLE_RUN
    finally:
        target.process.kill()
        target.process.communicate()


@pytest.mark.parametrize("replace", [None, os.symlink, os.rename])
def test_another_socket_in_its_place_is_told_nothing(target, replace, monkeypatch):
    monkeypatch.chdir(target.folder)
    target.start().socket.unlink()
    with socket.socket(socket.AF_UNIX) as other:
        other.bind("other")
        other.listen()
        other.setblocking(False)
        if replace:
            replace("other", target.socket)
        assert ("was replaced" if replace else "was removed") in target.record(status=3)
        if replace is os.rename:
            with other.accept()[0] as connection:
                assert connection.recv(1) == b""
        with pytest.raises(BlockingIOError):
            other.accept()


GOOD = attach.process_info("10.0.1")


@pytest.mark.parametrize(("command", "answer", "cause"), [
    ("info", None, "did not answer"),
    ("info", b"", "without an answer"),
    ("info", GOOD[:7], "at offset 7: the reply ends inside its header"),
    ("info", GOOD[:30], "at offset 30: the reply ends early"),
    ("info", b"HTTP/1.1 400 Bad Request\r\n\r\n", "not in the diagnostics protocol"),
    ("info", attach.MAGIC + struct.pack("<HBBH", 3, 0xFF, 0, 0), "smaller than its header"),
    ("info", attach.reply(bytes(8), kind=7), "neither a result nor an error"),
    ("info", attach.reply(bytes(24) + b"\xff" * 4), "at offset 48: the reply lacks a field"),
    ("info", attach.refusal(0), "an error without a cause"),
    ("collect4", attach.reply(bytes(4)), "lacks a field"),
    ("collect4", attach.refusal(0x80131515), "refused to start a trace (HRESULT 0x80131515)"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_reply_is_an_error_that_names_its_cause(target, command, answer, cause):
    assert cause in target.start(replies={command: None if answer is None else answer.hex()}).record(status=3)
    assert target.commands()[-1] == command


def test_a_refused_stop_costs_only_the_rundown(target):
    assert "the rundown may be cut" in target.start(replies={"stop": attach.refusal(0x80004005).hex()}).record()
    assert target.files()[f"{target.pid}.nettrace"] == TRACE[:-10]


def test_a_second_signal_ends_the_wait_for_the_rundown(target):
    recorder = target.start(replies={"stop": None}).record_until_stopped()
    recorder.terminate()
    wait_until(lambda: "stop" in target.commands())
    recorder.terminate()
    assert "interrupted" in recorder.communicate(timeout=30)[1] and target.archive.exists()


def refusal_for(code, tmp_path, env=None, wrapper=()):
    """What `record` says of a Python process that has run `code`."""
    with subprocess.Popen([sys.executable, "-c", f"{code}\nprint(flush=True)\nopen(0).read()"], cwd=tmp_path, env=env,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        done = subprocess.run([*wrapper, TOOL, "record", "-p", str(process.pid), "-o", tmp_path / "a.zip"],
                              capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 3 and not list(tmp_path.glob("a.zip*"))
    return done.stderr


LOAD_RUNTIME = "import mmap; f = open('libcoreclr.so', 'w+b'); f.truncate(9); m = mmap.mmap(f.fileno(), 9)"


@pytest.mark.parametrize(("code", "env", "cause"), [
    ("", {}, "is no .NET process"),
    (LOAD_RUNTIME, {"DOTNET_EnableDiagnostics": "0"}, "has diagnostics off"),
    (LOAD_RUNTIME, {"COMPlus_EnableDiagnostics_IPC": "0"}, "EnableDiagnostics_IPC=0"),
    (LOAD_RUNTIME, {}, "has no diagnostics socket"),
])
def test_a_process_without_a_socket(tmp_path, code, env, cause):
    assert cause in refusal_for(code, tmp_path, env)


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="only root can change users")
def test_a_process_of_another_user(tmp_path):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    said = refusal_for("import os; os.setuid(54321)", tmp_path, wrapper=powerless)
    assert "belongs to another user (uid 54321)" in said


def test_a_process_that_has_ended(tmp_path):
    with subprocess.Popen(["true"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert "no process has the id" in run("record", "-p", process.pid, status=3, cwd=tmp_path).stderr
    assert "no process has the id" in run("record", "-p", 2**31 - 1, status=3, cwd=tmp_path).stderr


@pytest.mark.parametrize("words", ["", "-p 0", "-p x", "-p 2147483647 -- true", "--duration 1 -- true",
                                   "-p 2147483647 --duration 0", "-p 2147483647 --duration nan",
                                   "-p 2147483647 --benchmarks-only"])
def test_usage_errors(words, tmp_path):
    run("record", *words.split(), status=2, cwd=tmp_path)
