"""`clrtrace record -p` on real runtimes, in processes that these tests start."""
import contextlib
import os
import shlex
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

from support import dotnet, real_perf, runtimes
from support.tool import TOOL, codes, method_of, process_of, report, run
from support.waiting import wait_until

pytestmark = pytest.mark.skipif(not real_perf.is_allowed(), reason="perf cannot sample here")

# Grind is hot from the start, and Sift only after a line on standard input. The end of that ends the program.
MILL = """using System.Runtime.CompilerServices;
static class Mill
{
    static volatile bool sifting, done, native;
    static long sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Grind(long x) { for (int i = 0; i < 200; i++) x = x * 31 + (x >> 7); return x; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Sift(long x) { for (int i = 0; i < 200; i++) x = x * 17 ^ (x >> 5); return x; }

    [System.Runtime.InteropServices.DllImport("sieve")]
    static extern void shake();

    // Each call goes through a stub.
    static readonly IComparable[] values = { 1, 2L, 3.0, 4f, 'a', (short)5 };
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Dispatch() { for (int i = 0; i < 30; i++) sink += values[i % 6].CompareTo(null); }

    static void Work(int milliseconds)
    {
        for (long end = Environment.TickCount64 + milliseconds; !done && Environment.TickCount64 < end;)
            for (int i = 0; i < 100; i++)
            {
                sink = sifting ? Sift(Grind(sink)) : Grind(sink);
                Dispatch();
                if (native) shake();
            }
    }

    static void Main(string[] args)
    {
        native = args.Length > 0;
        Task.Run(() => { while (Console.ReadLine() != null) sifting = true; done = true; });
        for (long jitted = -1; jitted != (jitted = System.Runtime.JitInfo.GetCompiledMethodCount());) Work(300);
        Console.WriteLine("warm");
        Work(60000);
    }
}"""


def command(major, **options):
    return [runtimes.host(major), runtimes.compile(major, "Mill", {"Mill.cs": MILL}, **options)]


@contextlib.contextmanager
def mill(words, folder, **env):
    """Its socket goes to `folder`/tmp."""
    (folder / "tmp").mkdir()
    env = {"TMPDIR": folder / "tmp", "DOTNET_TC_QuickJitForLoops": 1, **env}  # .NET 6 does not tier loops otherwise
    with subprocess.Popen(words, env=dotnet.environment(**env), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == "warm\n"
            yield process
        finally:
            process.kill()


def record(pid, archive, *options, seconds=1):
    return run("record", "-p", pid, "--duration", seconds, "-o", archive, *options).stderr


def start_recorder(pid, archive):
    recorder = subprocess.Popen([TOOL, "record", "-p", str(pid), "-o", archive], text=True, stderr=subprocess.PIPE,
                                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert any("until Ctrl-C" in line for line in recorder.stderr)
    return recorder


def check_hot(archive, pid, name="Mill.Grind", share=0.3, unknown=0.01, first="Tier0"):
    result = report(archive)
    process = process_of(result, pid)
    total, method = process["samples"]["total"], method_of(process, name)
    assert result["trace"]["sample_source"] == "perf" and "file_ignored" not in codes(result)
    assert method["sequence"][0] == first and method["sequence"][-1] == "Tier1"
    assert method["versions"][-1]["self"] > share * total
    assert sum(row["self"] for row in process["unnamed"] if row["area"] == "unknown") <= unknown * total
    return process


def jitdump_in(archive):
    with zipfile.ZipFile(archive) as files:
        return b"".join(files.read(name) for name in files.namelist() if name.endswith(".dump"))


def leftovers(pid, inner_pid=None):
    return [path for path in (f"jit-{inner_pid or pid}.dump", f"perf-{inner_pid or pid}.map")
            if os.path.lexists(f"/proc/{pid}/root/tmp/{path}") or (not inner_pid and os.path.lexists(f"/tmp/{path}"))]


def sockets(pid):
    return sum(os.readlink(link).startswith("socket:") for link in Path(f"/proc/{pid}/fd").iterdir())


@pytest.mark.parametrize("major", sorted(runtimes.VERSIONS))
def test_the_hot_method_is_at_tier1_and_the_process_is_left_as_it_was(major, tmp_path):
    with mill(command(major), tmp_path) as process:
        before = sockets(process.pid)
        for archive in tmp_path / "first.zip", tmp_path / "again.zip":
            assert ("no code bytes" in record(process.pid, archive)) == (major < 8)
            check_hot(archive, process.pid)
            assert (b"Mill::Grind(int64)[OptimizedTier1]" in jitdump_in(archive)) == (major >= 8)
            assert process.poll() is None and not leftovers(process.pid)
        assert sockets(process.pid) == before
        process.stdin.close()
        assert process.wait(timeout=30) == 0


@pytest.mark.parametrize("major", [8, 10])
def test_code_that_is_jitted_during_the_recording_has_names_times_and_bytes(major, tmp_path):
    with mill(command(major), tmp_path) as process:
        recorder = start_recorder(process.pid, tmp_path / "a.zip")
        print(file=process.stdin, flush=True)
        with contextlib.suppress(subprocess.TimeoutExpired):
            recorder.wait(timeout=2)
        recorder.send_signal(signal.SIGINT)
        recorder.communicate(timeout=120)
        assert recorder.returncode == 0 and process.poll() is None and not leftovers(process.pid)
    found = check_hot(tmp_path / "a.zip", process.pid, "Mill.Sift", 0.05)
    assert all(version["load_ms"] is not None for version in method_of(found, "Mill.Sift")["versions"])
    assert all(version["load_ms"] is None for version in method_of(found, "Mill.Grind")["versions"])
    assert b"Mill::Sift(int64)[OptimizedTier1]" in jitdump_in(tmp_path / "a.zip")


@pytest.mark.parametrize(("major", "killed"), [(6, False), (8, False), (10, False), (10, True)])
def test_the_process_ends_first(major, killed, tmp_path):
    with mill(command(major), tmp_path) as process:
        recorder = start_recorder(process.pid, tmp_path / "a.zip")
        with contextlib.suppress(subprocess.TimeoutExpired):
            recorder.wait(timeout=1)
        (process.kill if killed else process.stdin.close)()
        assert "has ended" in recorder.communicate(timeout=120)[1] and recorder.returncode == 0
    assert not leftovers(process.pid)
    check_hot(tmp_path / "a.zip", process.pid, share=0.2, unknown=1 if killed else 0.01)  # only a rundown proves a stub


def test_a_perf_map_of_the_process_goes_on(tmp_path):
    with mill(command(10), tmp_path, DOTNET_PerfMapEnabled=3, DOTNET_PerfMapJitDumpPath=tmp_path) as process:
        record(process.pid, tmp_path / "a.zip")
        perf_map = tmp_path / f"perf-{process.pid}.map"
        assert b"::Sift(" not in perf_map.read_bytes()
        print(file=process.stdin, flush=True)
        wait_until(lambda: b"::Sift(" in perf_map.read_bytes(), 20)
    check_hot(tmp_path / "a.zip", process.pid)
    assert not list(tmp_path.glob("jit-*"))


@pytest.mark.parametrize("killed", [False, True])
def test_a_process_with_a_perf_map_ends_first(killed, tmp_path):
    with mill(command(10), tmp_path, DOTNET_PerfMapEnabled=3, DOTNET_PerfMapJitDumpPath=tmp_path) as process:
        recorder = start_recorder(process.pid, tmp_path / "a.zip")
        with contextlib.suppress(subprocess.TimeoutExpired):
            recorder.wait(timeout=1)
        (process.kill if killed else process.stdin.close)()
        recorder.communicate(timeout=120)
    check_hot(tmp_path / "a.zip", process.pid, share=0.2)


def test_eventpipe_takes_the_samples_on_request(tmp_path):
    with mill(command(10), tmp_path, DOTNET_PerfMapJitDumpPath=tmp_path) as process:
        record(process.pid, tmp_path / "a.zip", "--sampler", "eventpipe")
    result = report(tmp_path / "a.zip")
    assert result["trace"]["sample_source"] == "eventpipe" and not list(tmp_path.glob("jit-*"))
    assert method_of(process_of(result), "Mill.Grind")["sequence"][-1] == "Tier1" and jitdump_in(tmp_path / "a.zip")


def test_diagnostics_off(tmp_path):
    with mill(command(10), tmp_path, DOTNET_EnableDiagnostics=0) as process:
        assert "has diagnostics off" in run("record", "-p", process.pid, status=3, cwd=tmp_path).stderr


@pytest.mark.parametrize("ends_first", [False, True])
def test_in_new_pid_and_mount_namespaces(ends_first, tmp_path):
    """The runtime, the program and its library are at paths that exist only inside, and /tmp is another."""
    unshare = ["unshare", "--map-root-user", "--pid", "--mount", "--mount-proc", "--kill-child"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("namespaces cannot be made here")
    host, program = (shlex.quote(str(path.parent)) for path in command(10, ready_to_run=True))
    script = f"""mount -t tmpfs none /mnt; mkdir /mnt/dotnet; mount --bind {host} /mnt/dotnet; cp -r {program} /mnt/app
        echo 'void shake(void) {{ for (volatile int i = 0; i < 30; i++); }}' | cc -shared -xc -o /mnt/app/libsieve.so -
        mount -t tmpfs none /tmp; exec /mnt/dotnet/dotnet /mnt/app/Mill.dll native"""
    archive = tmp_path / "a.zip"
    with mill([*unshare, "sh", "-ec", script], tmp_path, TMPDIR="/tmp") as outer:
        pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        recorder = start_recorder(pid, archive)
        with contextlib.suppress(subprocess.TimeoutExpired):
            recorder.wait(timeout=1)
        (outer.stdin.close if ends_first else recorder.terminate)()
        recorder.communicate(timeout=120)
        assert recorder.returncode == 0 and (ends_first or not leftovers(pid, inner_pid=1))
    process = check_hot(archive, pid, share=0.2, first="ReadyToRun")
    assert method_of(process, "Mill.Main")["sequence"] == ["ReadyToRun"]
    assert method_of(process, "shake")["self"] > 0
