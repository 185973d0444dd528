"""`clrtrace record`, with shell scripts in place of the runtime and of perf."""
import glob
import json
import os
import pty
import signal
import subprocess
import sys
import zipfile

import pytest
from support import clr
from support.nettrace import Trace
from support.record import WORKING_PERF, WRITE_TRACE, path_with_perf
from support.schemas import validate
from support.tool import TOOL, codes, finding_of, only, process_of, report, run
from support.waiting import wait_until

EVENTPIPE = ["--sampler", "eventpipe"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, with the traces `10` and `20` of two processes."""
    monkeypatch.chdir(tmp_path)
    for pid, start in [(10, 1), (20, 5000)]:
        body = clr.Body(f"App.Program.Work{pid}", 0x1000)
        Trace(pid=pid).add(clr.load(clr.APP), clr.load(body), at=start).sample(body, count=pid).write(tmp_path / str(pid))
    return tmp_path


def record(script, *options, **how):
    return run("record", "-o", "a.zip", *options, "--", "/bin/sh", "-c", WRITE_TRACE + script, **how)


def start(script, **how):
    """Returns once the script has touched `ready`."""
    recorder = subprocess.Popen([TOOL, "record", "-o", "a.zip", *EVENTPIPE, "--", "/bin/sh", "-c", WRITE_TRACE + script], **how)
    wait_until(lambda: os.path.exists("ready"))
    return recorder


def member(name):
    with zipfile.ZipFile("a.zip") as archive:
        return json.loads(archive.read(name))


def manifest():
    content = member("clrtrace-record.json")
    validate("record", content)
    return content


def test_every_process_is_in_one_archive_and_nothing_else_is_left():
    done = record("trace 10 10; here=$PWD; cd /; (trace $here/20 20)", *EVENTPIPE)
    assert "2 .NET processes" in done.stderr and sorted(os.listdir()) == ["10", "20", "a.zip"]
    result = report("a.zip")
    assert [(process_of(result, pid)["methods"][0]["name"], process_of(result, pid)["samples"]["named"])
            for pid in (10, 20)] == [("App.Program.Work10", 10), ("App.Program.Work20", 20)]
    assert "perf_unavailable" not in codes(result)


def test_the_program_keeps_its_streams_arguments_and_status():
    done = run("record", "--quiet", "-o", "a.zip", *EVENTPIPE, "sh", "-c", 'cat; echo "$@" >&2; exit 42', "sh", "--help",
               "a b", stdin=b"crates", status=42)
    assert (done.stdout, done.stderr) == ("crates", "--help a b\n")
    assert (manifest()["exit_status"], manifest()["command"][-1]) == (42, "a b")


def test_the_program_inherits_no_signal_settings_or_descriptors():
    script = "ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"
    assert record(script, *EVENTPIPE).stdout == subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout


def test_the_program_ignores_the_signals_that_the_caller_ignores():
    def ignored(*wrapper):  # Python ignores SIGPIPE and SIGXFSZ
        return subprocess.run([*wrapper, "grep", "SigIgn", "/proc/self/status"], capture_output=True, restore_signals=False).stdout
    assert ignored(TOOL, "record", *EVENTPIPE) == ignored()


def test_the_program_finds_closed_the_streams_that_were(folder):
    script = 'for fd in 0 1 2; do [ -e /proc/$$/fd/$fd ] && exit 1; done; exit 9'
    done = subprocess.run([TOOL, "record", "-o", "a.zip", "/bin/sh", "-c", script], env=path_with_perf(folder, "exit('No.')"),
                          preexec_fn=lambda: os.closerange(0, 3))
    assert done.returncode == 9 and manifest()["perf_failure"] == "No"


def test_the_runtime_is_asked_for_loads_tiers_and_entry_points():
    lines = record("env", *EVENTPIPE, "--inlining", "--il-maps", "--provider", "My.Source:0:4").stdout.splitlines()
    variables = dict(line.split("=", 1) for line in lines if "=" in line)
    for prefix in "DOTNET_", "COMPlus_":
        assert variables[prefix + "EnableEventPipe"] == variables[prefix + "EventPipeOutputStreaming"] == "1"
        providers = variables[prefix + "EventPipeConfig"].split(",")
        assert providers[0] == "Microsoft-Windows-DotNETRuntime:0x3000021018:5:"
        assert [provider.split(":")[0] for provider in providers[1:]] == [
            "BenchmarkDotNet.EngineEventSource", "Microsoft-DotNETCore-SampleProfiler", "My.Source"]


def test_a_provider_that_is_named_twice_gets_one_entry():
    """The runtime heeds only the first."""
    more = ["Microsoft-Windows-DotNETRuntime:0x1:4", "My.Source:0x1:2", "My:0x8:1", "My.Source:0x4:3"]
    providers = record('echo "$DOTNET_EventPipeConfig"', *EVENTPIPE, *(f"--provider={spec}" for spec in more)).stdout.strip().split(",")
    assert [providers[0], *providers[3:]] == ["Microsoft-Windows-DotNETRuntime:0x3000020019:5:", "My.Source:0x5:3:", "My:0x8:1:"]


def test_perf_follows_the_program_and_replaces_eventpipes_sampler(folder):
    done = record('echo $$ "$DOTNET_EventPipeConfig"', "--frequency", "250", env=path_with_perf(folder, WORKING_PERF))
    pid, providers = done.stdout.split()
    arguments = " ".join(member("perf.data"))
    assert f"--pid {pid} " in arguments and "--freq 250" in arguments and "--clockid monotonic" in arguments
    assert "--sample-cpu" in arguments
    assert "SampleProfiler" not in providers and manifest()["sampler"] == "perf"


def test_perf_is_asked_for_less_where_kernel_frames_are_not_allowed(folder):
    strict = "import sys\nif '--user-callchains' not in sys.argv: exit('Access is limited.')" + WORKING_PERF
    assert "falling back" not in record("true", env=path_with_perf(folder, strict)).stderr
    assert (manifest()["sampler"], manifest()["perf_failure"]) == ("perf", None)


@pytest.mark.parametrize("perf, reason", [(None, "not on PATH"), ("exit('Error:\\nAccess is limited.')", "Access is limited")])
def test_without_perf_it_falls_back_and_says_so(folder, perf, reason):
    environment = path_with_perf(folder, perf)
    done = record('trace 10 10; echo "$DOTNET_EventPipeConfig"', env=environment)
    assert reason in done.stderr and "EventPipe" in done.stderr and "SampleProfiler" in done.stdout
    assert reason in finding_of(report("a.zip"), "perf_unavailable")["message"]

    os.remove("a.zip")
    done = record("echo ran", "--sampler", "perf", env=environment, status=3)
    assert reason in done.stderr and not done.stdout and sorted(os.listdir()) == ["10", "20", "bin"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_ends_the_program_and_then_the_recorder(number):
    recorder = start("trace 10 10; touch ready; exec sleep 60", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    recorder.send_signal(number)
    assert recorder.wait(30) == -number
    assert manifest()["signal"] == number and process_of(report("a.zip"))["samples"]["total"] == 10


def test_a_program_that_handles_the_signal_decides_the_status():
    recorder = start("trap 'trace 10 10; exit 5' TERM; touch ready; while :; do sleep 0.02; done")
    recorder.terminate()
    assert recorder.wait(30) == 5 and process_of(report("a.zip"))["pid"] == 10


def test_ctrl_c_reaches_the_program_once():
    program = ("import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); open('ready', 'w'); signal.sigwait([2]);"
               "exit(2 if signal.sigtimedwait([2], 0.3) else 1)")
    keyboard, terminal = pty.openpty()
    recorder = start(f'exec {sys.executable} -c "{program}"', preexec_fn=lambda: os.login_tty(terminal))
    os.write(keyboard, b"\x03")
    assert recorder.wait(30) == 1 and manifest()["exit_status"] == 1


@pytest.mark.parametrize("whole_group", [False, True])
def test_a_killed_recorder_still_leaves_the_archive(whole_group):
    recorder = start("trace 10 10; touch ready; exec sleep 60", start_new_session=True, stdout=subprocess.PIPE)
    (os.killpg if whole_group else os.kill)(recorder.pid, signal.SIGKILL)
    recorder.communicate(timeout=30)  # the pipe closes when the program, too, has ended
    assert sorted(os.listdir()) == ["10", "20", "a.zip", "ready"]
    assert manifest()["exit_status"] is None and process_of(report("a.zip"))["samples"]["total"] == 10


def test_a_process_that_is_still_writing_is_waited_for():
    record('exec 3>"$(dirname "$DOTNET_EventPipeOutputPath")/10.nettrace"; head -c 99 10 >&3;'
           "(sleep 0.3; tail -c +100 10 >&3) >/dev/null 2>&1 &", *EVENTPIPE)
    assert report("a.zip")["trace"]["complete"]


def test_an_archive_that_cannot_be_written_leaves_a_folder_that_reads():
    done = record("trace 10 10; mkdir a.zip", *EVENTPIPE, status=3)
    kept = only(name for name in os.listdir() if "partial" in name)
    assert kept in done.stderr and process_of(report(kept))["samples"]["total"] == 10


def test_a_folder_that_the_program_removed_is_not_said_to_be_kept():
    assert "the recording is lost" in record("rm -r a.zip.partial-*", *EVENTPIPE, status=3).stderr


def test_the_default_name_never_replaces_a_recording():
    for _ in range(2):
        assert "no .NET runtime wrote a trace" in run("record", *EVENTPIPE, "true").stderr
    together = [subprocess.Popen([TOOL, "record", *EVENTPIPE, "cat"], stdin=subprocess.PIPE) for _ in range(3)]
    wait_until(lambda: len(glob.glob("cat-*.partial-*")) == 3)
    for recorder in together:
        recorder.communicate(timeout=30)
    assert (len(glob.glob("true-*.clrtrace.zip")), len(glob.glob("cat-*.clrtrace.zip"))) == (2, 3)


def test_the_archive_may_go_to_a_named_pipe():
    os.mkfifo("pipe")
    with open("a.zip", "wb") as copy, subprocess.Popen(["cat", "pipe"], stdout=copy):
        run("record", "-o", "pipe", *EVENTPIPE, "true", timeout=30)
    assert manifest()["command"] == ["true"]


def test_the_archive_may_go_to_a_descriptor():
    with open("a.zip", "wb") as file:
        subprocess.run([TOOL, "record", "-o", f"/dev/fd/{file.fileno()}", *EVENTPIPE, "true"], pass_fds=[file.fileno()], check=True)
    assert manifest()["command"] == ["true"]


@pytest.mark.parametrize("arguments, status, message", [
    (["no-such-program"], 127, "cannot run no-such-program"),
    (["./10"], 126, "cannot run ./10"),
    (["-o", "nowhere/a.zip", "touch", "ran"], 3, "nowhere/a.zip"),
    (["-o", "a-{pid}.zip", "touch", "ran"], 3, "without {pid}"),
    (["-o", os.fsdecode(b"\xff.zip"), "touch", "ran"], 3, "must be UTF-8"),
    (["-o", "-", "touch", "ran"], 2, "standard output"),
    (["--provider", "My.Source", "touch", "ran"], 2, "NAME:KEYWORDS:LEVEL"),
    (["--frequency", "99", "touch", "ran"], 2, "perf's"),
    ([], 2, "COMMAND"),
])
def test_a_run_that_cannot_start_leaves_nothing(arguments, status, message):
    assert message in run("record", *EVENTPIPE, *arguments, status=status).stderr
    assert sorted(os.listdir()) == ["10", "20"]


@pytest.mark.parametrize("content", ['{"schema": "clrtrace.record/2"}', '{"schema": "clrtrace.rec'])
def test_a_manifest_that_cannot_be_read_costs_no_trace(folder, content):
    (folder / "clrtrace-record.json").write_text(content)
    result = report(folder)
    assert len(result["processes"]) == 2 and "clrtrace-record.json" in finding_of(result, "damaged")["message"]
