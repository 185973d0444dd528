"""Threads that block in each common way, and busy ones, on each runtime. The program's names say which are which."""
import subprocess

import pytest

from support import dotnet, runtimes
from support.tool import ROOT, process_of, report

SOURCE = (ROOT / "tests/live/waits/Waits.cs").read_text()
PROVIDERS = "Microsoft-Windows-DotNETRuntime:0x18:5:,Microsoft-DotNETCore-SampleProfiler:0:5:"
FRAMELESS = {8: {"Waits.IdleLock"}, 9: {"Waits.IdleLock"}}


@pytest.mark.parametrize("major", runtimes.VERSIONS)
def test_idle_threads_wait_and_busy_ones_do_not(major, tmp_path):
    trace = tmp_path / "waits.nettrace"
    env = dotnet.environment(DOTNET_ROLL_FORWARD="Major", **dotnet.tracing(trace, PROVIDERS))
    program = runtimes.compile(6, "Waits", {"Waits.cs": SOURCE})
    # The console stays open, and silent.
    with subprocess.Popen([runtimes.host(major), program], env=env, stdin=subprocess.PIPE) as running:
        assert running.wait(60) == 0
    wrong, seen = {}, set()
    for thread in process_of(report(trace))["threads"]:
        process = process_of(report(trace, "--thread", thread["tid"]))
        share = process["samples"]["waiting"] / process["samples"]["total"]
        for method in process["methods"]:
            name = method["name"]
            is_case = name.startswith(("Waits.Idle", "Waits.Busy")) and name not in FRAMELESS.get(major, ())
            if not method["inclusive"] or not is_case:
                continue
            seen.add(name)
            if share < 0.7 if name.startswith("Waits.Idle") else share > 0.1:
                wrong[name] = share
    assert not wrong
    assert len(seen) == SOURCE.count("[MethodImpl(Kept)]") - len(FRAMELESS.get(major, ()))
