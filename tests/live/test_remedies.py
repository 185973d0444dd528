"""Follows each remedy that can be followed on Linux, in its own words, records again, and finds the finding gone."""

import itertools
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support import dotnet, real_perf, runtimes
from support.tool import TOOL, codes, finding_of, method_of, process_of, report, run_json
from support.universal import two_programs

SOURCE = """
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Kiln
{
    static void Main(string[] arguments)
    {
        Console.WriteLine("ready");
        string job = arguments.Length > 0 ? arguments[0] : "";
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < (job == "long" ? 20000 : 400);)
        {
            if (job == "poll") Buffer.BlockCopy(new byte[100000], 0, new byte[100000], 0, 100000);
            else if (job == "sort")
                Enumerable.Range(0, 999).Select(number => (number * 79 % 999).ToString()).OrderBy(text => text).Last();
            else Descend(job == "deep" ? 105 : 1);
        }
        for (int i = 0; job == "throw" && i < 1500; i++)
            try { throw new Exception(new string('x', 2000)); } catch { }
        if (job == "crash") Process.GetCurrentProcess().Kill();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int depth) => depth > 0 ? Descend(depth - 1) + 1 : Fire();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fire()
    {
        long heat = 1;
        for (int i = 1; i < 300000; i++) heat = heat * 31 % i + i;
        return heat;
    }
}"""
RUNTIME, SAMPLER = "Microsoft-Windows-DotNETRuntime", "Microsoft-DotNETCore-SampleProfiler:0:5:"
needs_perf = pytest.mark.skipif(not real_perf.is_allowed(), reason="perf cannot sample here")


def kiln(job="plain", major=10):
    return [str(runtimes.host(major)), str(runtimes.compile(major, "Kiln", {"Kiln.cs": SOURCE})), job]


def quoted(remedy, start):
    """The words of the first thing in backticks that begins so."""
    return shlex.split(next(text for text in re.findall(r"`(.*?)`", remedy) if text.startswith(start)))


class Recorder:
    def __init__(self, folder):
        self.paths = (folder / f"{number}.trace" for number in itertools.count())

    def by_variables(self, program, providers=dotnet.FULL_PROVIDERS, **settings):
        path = next(self.paths)
        subprocess.run(
            program, env=dotnet.environment(**dotnet.tracing(path, providers, **settings)), capture_output=True
        )
        return path

    def by_command(self, words, program):
        """`words` are a command line with APP in it, or variables for the program itself."""
        path = next(self.paths)
        variables = dict(word.split("=", 1) for word in itertools.takewhile(lambda word: "=" in word, words))
        words = words[len(variables) :]
        if words:
            assert words[-2:] == ["--", "APP"]
            tool = {"clrtrace": TOOL, "dotnet-trace": dotnet.dotnet_trace()}[words[0]]
            program = [tool, *words[1:-2], "-o", path, "--", *program]
        else:
            variables |= {"DOTNET_EventPipeOutputPath": path}
        subprocess.run(program, env=dotnet.environment(**variables), capture_output=True, timeout=120)
        return path


@pytest.fixture
def record(tmp_path):
    return Recorder(tmp_path)


def remedy_in(trace, code, *options):
    return finding_of(report(trace, *options), code)["remedy"]


def check_gone(trace, code):
    result = report(trace)
    assert code not in codes(result)
    assert method_of(process_of(result), "Kiln.Main")["inclusive"] > 0


@pytest.mark.parametrize(
    "code, providers, job, major, start",
    [
        ("no_samples", f"{RUNTIME}:0x3000000018:5:", "plain", 10, "dotnet-trace"),
        ("no_method_events", f"{RUNTIME}:0x3000000018:4:,{SAMPLER}", "plain", 10, "dotnet-trace"),
        ("no_method_events", f"{RUNTIME}:0x3000000018:4:,{SAMPLER}", "plain", 6, "DOTNET_"),
        ("r2r_loads_not_traced", f"{RUNTIME}:0x18:5:,{SAMPLER}", "plain", 10, "dotnet-trace"),
        ("no_tiering_settings", f"{RUNTIME}:0x18:5:,{SAMPLER}", "plain", 9, "dotnet-trace"),
        pytest.param("safepoint_bias", dotnet.FULL_PROVIDERS, "poll", 10, "clrtrace", marks=needs_perf),
        pytest.param("stacks_cut", dotnet.FULL_PROVIDERS, "deep", 10, "clrtrace", marks=needs_perf),
    ],
)
def test_a_lack_in_an_eventpipe_session(record, code, providers, job, major, start):
    program = kiln(job, major)
    remedy = remedy_in(record.by_variables(program, providers), code)
    again = record.by_command(quoted(remedy, start), program)
    if code == "stacks_cut":  # The JIT's own frames can reach perf's limit too.
        process = process_of(report(again))
        assert method_of(process, "Kiln.Main")["inclusive"] >= method_of(process, "Kiln.Fire")["self"] > 0
    else:
        check_gone(again, code)


@pytest.mark.parametrize(
    "code, job, providers, setting",
    [
        ("no_rundown", "plain", dotnet.FULL_PROVIDERS, {"EventPipeRundown": 0}),
        ("events_lost", "throw", f"{RUNTIME}:0x3000008018:5:,{SAMPLER}", {"EventPipeCircularMB": 1}),
    ],
)
def test_a_variable_that_was_set_too_low(record, code, job, providers, setting):
    remedy = remedy_in(record.by_variables(kiln(job), providers, **setting), code)
    name, value = quoted(remedy, "DOTNET_")[0].removeprefix("DOTNET_").split("=")
    check_gone(record.by_variables(kiln(job), providers, **setting | {name: value}), code)


def test_a_crash_at_level_4(record):
    crashed = record.by_variables(kiln("crash"), f"{RUNTIME}:0x3000000018:4:,{SAMPLER}", EventPipeOutputStreaming=1)
    result = report(crashed)
    finding = finding_of(result, "no_rundown")
    assert finding["severity"] == "warning" and "--images" not in finding["remedy"]
    assert "Streaming" not in finding_of(result, "truncated")["remedy"]
    again = report(record.by_command(quoted(finding["remedy"], "dotnet-trace"), kiln("crash")))
    assert finding_of(again, "no_rundown")["severity"] == "info"
    assert method_of(process_of(again), "Kiln.Fire")["self"] > 0


def test_il_maps(record):
    def findings(trace):
        return run_json("annotate", trace, "--method", "Kiln.Fire")

    remedy = finding_of(findings(record.by_variables(kiln(), EventPipeRundown=0)), "no_il_map")["remedy"]
    words = quoted(remedy, "dotnet-trace")
    again = findings(record.by_command([*words[:2], "--rundown", "false", *words[2:]], kiln()))
    assert again["methods"] and "no_il_map" not in codes(again)


@pytest.mark.parametrize("tool", ["dotnet-trace", "clrtrace"])
def test_a_late_start(record, tool):
    path = next(record.paths)
    attach = {
        "dotnet-trace": [dotnet.dotnet_trace(), "collect", "--duration", "00:00:00:01"],
        "clrtrace": [TOOL, "record", "--duration", "0.5"],
    }[tool]
    with subprocess.Popen(kiln("long"), env=dotnet.environment(), stdout=subprocess.PIPE) as running:
        try:
            running.stdout.readline()
            subprocess.run(
                [*attach, "-p", str(running.pid), "-o", path], env=dotnet.environment(), capture_output=True, check=True
            )
        finally:
            running.kill()
    check_gone(record.by_command(quoted(remedy_in(path, "started_late"), tool), kiln()), "started_late")


@needs_perf
def test_an_archive_with_eventpipes_samples(record):
    archive = record.by_command(["clrtrace", "record", "--sampler", "eventpipe", "--", "APP"], kiln("poll"))
    check_gone(
        record.by_command(quoted(remedy_in(archive, "safepoint_bias"), "clrtrace"), kiln("poll")), "safepoint_bias"
    )


@needs_perf
@pytest.mark.parametrize("code", ["no_method_events", "no_rundown"])
def test_perf_alone(record, code):
    data = real_perf.record(next(record.paths), kiln(), "-g", env=dotnet.environment())
    check_gone(record.by_command(quoted(remedy_in(data, code), "clrtrace"), kiln()), code)


@needs_perf
def test_perfs_own_options(record):
    def printed(*options):
        path = next(record.paths)
        path.write_text(real_perf.script(data, *options))
        return path

    data = real_perf.record(
        next(record.paths), kiln(), "-F", "99", "--call-graph", "dwarf,512", env=dotnet.environment()
    )
    options = quoted(remedy_in(data, "stacks_not_unwound"), "perf record")[2:]
    data = real_perf.record(next(record.paths), kiln(), "-F", "99", *options, env=dotnet.environment())
    assert "stacks_not_unwound" not in codes(report(data))
    text = printed()
    for code in ("no_process_ids", "no_mappings"):
        assert code not in codes(report(printed(*quoted(remedy_in(text, code), "perf script")[2:])))


def test_images_that_were_moved(record, tmp_path):
    host, _, job = kiln("sort")
    built = runtimes.compile(10, "Kiln", {"Kiln.cs": SOURCE}, ready_to_run=True).parent
    ran = Path(shutil.copytree(built, tmp_path / "ran", ignore=shutil.ignore_patterns("il")))
    trace = record.by_variables([host, ran / "Kiln.dll", job], f"{RUNTIME}:0x18:5:,{SAMPLER}", EventPipeRundown=0)
    shutil.rmtree(ran)
    again = report(trace, *quoted(remedy_in(trace, "image_missing"), "--images"), built / "Kiln.dll")
    assert "image_missing" not in codes(again)
    assert method_of(process_of(again), "Kiln.Main")["sequence"] == ["ReadyToRun"]


@needs_perf
def test_a_single_file_that_was_moved(record, tmp_path):
    project = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
      <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
      <ImplicitUsings>true</ImplicitUsings><InvariantGlobalization>true</InvariantGlobalization></PropertyGroup></Project>"""
    built = (
        dotnet.build_files(
            "Kiln",
            {"Kiln.csproj": project, "Kiln.cs": SOURCE},
            "--use-current-runtime",
            SelfContained="true",
            PublishSingleFile="true",
            EnableSingleFileAnalyzer="false",
        )
        / "Kiln"
    )
    (tmp_path / "ran").mkdir()
    ran = Path(shutil.copy(built, tmp_path / "ran"))
    # Without tiering, the framework's code stays precompiled.
    variables = dotnet.tracing(tmp_path / "events", f"{RUNTIME}:0x18:5:", EventPipeRundown=0, TieredCompilation=0)
    data = real_perf.record(
        tmp_path / "samples", [ran, "sort"], "-k", "1", "-F", "999", env=dotnet.environment(**variables)
    )
    ran.unlink()

    def areas(result):
        return {row["area"] for row in process_of(result)["unnamed"] if row["module"] == "Kiln"}

    without = report(tmp_path / "events", "--with", data)
    assert areas(without) == {"unknown"}
    option = quoted(finding_of(without, "single_file_missing")["remedy"], "--images")
    again = report(tmp_path / "events", "--with", data, *option, built)
    assert "single_file_missing" not in codes(again) and areas(again) == {"runtime"}
    assert process_of(again)["samples"]["by_tier"]["ReadyToRun"] > 0


def test_collect_linux_has_every_option_that_its_remedies_name():
    """It needs root and the kernel's user_events, and so is not run."""

    def printed(*arguments):
        return subprocess.run(
            [dotnet.dotnet_trace(), *arguments], env=dotnet.environment(), capture_output=True, text=True
        ).stdout

    remedies = " ".join(finding["remedy"] for finding in report("-", stdin=two_programs().bytes(cut=True))["findings"])
    words = quoted(remedies, "dotnet-trace collect-linux") + quoted(remedies, "--")
    known = printed("collect-linux", "--help").split()
    assert {word for word in words if word.startswith("-")} <= set(known)
    assert f"{words[words.index('--profile') + 1]} (collect-linux)" in printed("list-profiles")
