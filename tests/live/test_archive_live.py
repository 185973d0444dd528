"""An archive of a real program, read where neither .NET nor the program is."""

import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import dotnet, real_perf, runtimes
from support.stored_symbols import NAME, members, symbols_of
from support.tool import TOOL, process_of, report, run

SOURCE = """
interface IShape { int Sides(); }
class Square : IShape { public int Sides() => 4; }
class Circle : IShape { public int Sides() => 0; }
static class Program {
    static void Main() {
        IShape[] shapes = { new Square(), new Circle() };
        long sum = 0;
        for (long end = Environment.TickCount64 + 1000; Environment.TickCount64 < end;)
            sum += Count(shapes) + Enumerable.Range(0, 200).Select(n => n.ToString())
                .OrderBy(s => s.Length).Count(s => s[0] == '1');
        Console.WriteLine(sum > 0);
    }
    static int Count(IShape[] shapes) {
        int sum = 0;
        for (int i = 0; i < 5000; i++) sum += shapes[i & 1].Sides();
        return sum;
    }
}
"""
UNSHARE = ["unshare", "--map-root-user", "--mount"]


def recorded(folder, major, *options):
    if not real_perf.is_allowed():
        pytest.skip("perf cannot sample here")
    program = runtimes.compile(major, "App", {"App.cs": SOURCE}, ready_to_run=major > 6)
    shutil.copytree(program.parent, folder / "app")
    run(
        "record",
        "-o",
        folder / "a.zip",
        *options,
        "--",
        runtimes.host(major),
        folder / "app/App.dll",
        env={**dotnet.environment(), "DOTNET_TieredPGO": "0"},
    )
    return folder / "a.zip"


def elsewhere(folders, *arguments):
    """The JSON of a command that sees neither those folders nor the kernel's symbols."""
    if subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("no mount namespace can be made here")
    mounts = [f"mount -t tmpfs none {shlex.quote(str(folder))}" for folder in folders if Path(folder).is_dir()]
    script = " && ".join([*mounts, "mount --bind /dev/null /proc/kallsyms", 'exec "$@"'])
    done = subprocess.run(
        [*UNSHARE, "sh", "-c", script, "sh", TOOL, *map(str, arguments), "--json"],
        env={"PATH": "/usr/bin:/bin"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def answers(result):
    """Without fingerprints: they need the code's bytes, which only --code stores."""
    process = process_of(result)
    for method in process["methods"]:
        for version in method["versions"]:
            version.pop("fingerprint", None)
    return process["samples"], process["unnamed"], process["methods"]


@pytest.mark.parametrize("major", [8, 10, 11])
def test_with_the_sdk_and_the_program_hidden_the_counts_are_unchanged(tmp_path, major):
    archive = recorded(tmp_path, major)
    symbols_of(archive)
    (tmp_path / "bare").mkdir()
    for name, content in members(archive).items():
        if name != NAME:
            (tmp_path / "bare" / name).write_bytes(content)
    hidden = [tmp_path / "app", runtimes.host(major).parent, dotnet.executable().parent, "/usr/lib/debug"]
    samples, unnamed, _ = from_files = answers(report(tmp_path / "bare"))
    assert answers(elsewhere(hidden, "report", archive)) == from_files
    assert (
        answers(elsewhere(hidden, "report", tmp_path / "bare"))[0]["by_tier"].get("ReadyToRun", 0)
        < samples["by_tier"]["ReadyToRun"]
    )
    assert sum(row["self"] for row in unnamed if row["area"] == "unknown") <= 0.01 * samples["total"]
    assert any(row["reason"] == "runtime_stub" for row in unnamed)


@pytest.mark.parametrize("major", [6, 8, 9, 10, 11])
def test_code_names_stubs_and_leaves_no_file_behind(tmp_path, major):
    archive = recorded(tmp_path, major, "--code")
    result = report(archive)
    process = process_of(result)
    assert result["trace"]["complete"] and f"jit-{process['pid']}.dump" in members(archive)
    assert not [*Path(tempfile.gettempdir()).glob(f"*-{process['pid']}.*")]
    stubs = [method["name"] for method in process["methods"] if method["sequence"][0] == "Stub" and method["self"]]
    assert len(stubs) == len(set(stubs)) and any("ResolveStub" in name for name in stubs)
    assert any("code" in body for image in symbols_of(archive)["images"] for body in image["bodies"])
