""".NET 11: a runtime-async program, and the images of its framework and of its Crossgen2."""
import subprocess

import pytest

from support import dotnet, real_perf, runtimes
from support.images import assert_matches_map, compare_with_rundown, read_map
from support.tool import SAMPLES, method_of, only, process_of, report, run, run_json

SOURCE = (SAMPLES / "runtime-async/Flow.cs").read_text()
PROVIDERS = "Microsoft-Windows-DotNETRuntime:0x2000020018:5:,Microsoft-DotNETCore-SampleProfiler:0:5:"
FIRST_TIER = {False: "Tier0", True: "ReadyToRun"}


def flow(ready_to_run):
    return runtimes.compile(11, "Flow", {"Flow.cs": SOURCE}, "-features:runtime-async=on", "-langversion:preview",
                            ready_to_run=ready_to_run)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    def record(ready_to_run):
        trace = tmp_path_factory.mktemp("flow") / "flow.nettrace"
        env = dotnet.environment(**dotnet.tracing(trace, PROVIDERS, TieredPGO=0))
        subprocess.run([runtimes.host(11), flow(ready_to_run)], env=env, check=True)
        return trace

    return {ready_to_run: record(ready_to_run) for ready_to_run in FIRST_TIER}


@pytest.mark.parametrize("ready_to_run", FIRST_TIER)
def test_an_async_method_is_one_method_beside_its_thunk(traces, ready_to_run):
    process = process_of(report(traces[ready_to_run]))
    mix, thunk = method_of(process, "Flow.Mix"), method_of(process, "Flow.Mix@thunk")
    assert mix["self"] > thunk["self"] and thunk["sequence"] == ["ReadyToRun" if ready_to_run else "FullOpts"]
    # A busy machine may not get as far as Tier1.
    assert mix["sequence"][0] == FIRST_TIER[ready_to_run]
    run("verify", traces[ready_to_run], "--method", r"Flow\.Mix", "--sequence", " ".join(mix["sequence"]))


def test_images_name_what_the_rundown_does(traces, tmp_path):
    compare_with_rundown(traces[True], tmp_path, without=("rundown",))


@pytest.mark.skipif(not real_perf.is_allowed(), reason="perf cannot sample here")
def test_the_hottest_line_of_a_precompiled_async_method(tmp_path):
    data = real_perf.record(tmp_path / "perf.data", [runtimes.host(11), flow(True)], "-g", "-F", 999,
                            env=dotnet.environment(DOTNET_TieredCompilation="0"))
    method = only(run_json("annotate", data, "--method", r"Flow\.Mix$")["methods"])
    hottest = max(method["lines"], key=lambda line: line["self"])
    assert SOURCE.splitlines()[hottest["line"] - 1].endswith("// hot")


def test_all_code_of_the_core_library_has_a_name():
    methods = run_json("image", only(runtimes.frameworks(11)) / "System.Private.CoreLib.dll")["methods"]
    assert len(methods) > 40_000 and all(method["name"] for method in methods)
    assert any(method["method"].endswith("@resume") for method in methods)


@pytest.mark.parametrize("target", ["linux-x64", "linux-arm64", "windows-x64"])
def test_a_library_full_of_async_methods_equals_its_map(target, tmp_path):
    system, arch = target.split("-")
    library = only(runtimes.frameworks(11)) / "System.IO.Compression.dll"
    runtimes.crossgen2(11, library, "--map", "-o", tmp_path / "a.dll", "--targetos", system, "--targetarch", arch)
    methods = run_json("image", tmp_path / "a.dll", "--images", library.parent)["methods"]
    assert any(method["method"].endswith("@resume") for method in methods)
    assert_matches_map(methods, read_map(tmp_path / "a.map"), with_tables=arch == "arm64")
