"""A default recording, which has no rundown, answers what one with a rundown does."""
import shutil

import pytest

from support import dotnet, real_perf, runtimes
from support.tool import codes, method_of, process_of, report, run, run_json

SOURCE = """
class Mill
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static long Grind(long grain)
    {
        for (int i = 1; i < 20000; i++)
            grain += grain % i + i;
        return grain;
    }

    static void Main()
    {
        var clock = System.Diagnostics.Stopwatch.StartNew();
        for (long grain = 1; clock.ElapsedMilliseconds < 1500;)
            grain = Grind(grain);
    }
}
"""


@pytest.fixture(autouse=True)
def needs_perf():
    if not real_perf.is_allowed():
        pytest.skip("perf cannot sample here")


def mill(major):
    return runtimes.compile(major, "Mill", {"Mill.cs": SOURCE}, ready_to_run=True)


@pytest.mark.parametrize("major", runtimes.VERSIONS)
def test_sequences_proofs_and_lines_need_no_rundown(major, tmp_path):
    archive = tmp_path / "a.zip"
    run("record", "-o", archive, "--", runtimes.host(major), mill(major), env=dotnet.environment(DOTNET_TieredPGO=0))
    result = report(archive)
    process = process_of(result)
    assert not {"no_rundown", "no_method_events", "tracing_samples", "ended_early"} & codes(result)
    assert process["runtime"]["version"] == runtimes.VERSIONS[major]
    assert process["settings"] == {"DOTNET_TieredPGO": "0"}
    assert method_of(process, "Mill.Grind")["sequence"] == ["ReadyToRun", "Tier1"]
    run("verify", archive, "--method", r"Mill\.Grind$", "--sequence", "ReadyToRun Tier1")
    annotated = run("annotate", archive, "--method", r"Mill\.Grind$").stdout
    assert "no_il_map" not in annotated and "Mill.cs:8" in annotated
    run("batch", archive, "-o", tmp_path / "batch")
    assert '"ok"' in (tmp_path / "batch/summary.json").read_text()


def test_a_program_that_is_deleted_before_the_recording_ends_keeps_its_names(tmp_path):
    folder = shutil.copytree(mill(10).parent, tmp_path / "bin")
    run("record", "-o", tmp_path / "a.zip", "--", "sh", "-c", '"$0" "$1/Mill.dll"; rm -r "$1"', runtimes.host(10),
        folder, env=dotnet.environment(DOTNET_TieredCompilation=0))
    process = run_json("report", tmp_path / "a.zip")["processes"][0]
    assert (process["methods"][0]["name"], process["methods"][0]["sequence"]) == ("Mill.Grind", ["ReadyToRun"])
