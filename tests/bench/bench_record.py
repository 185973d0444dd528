"""What `clrtrace record` costs the program that it records."""
from __future__ import annotations

import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from measure import Skip, ratio
from support import real_perf, service
from support.tool import TOOL

OPTIONS = {
    "record": [],
    "record --rundown": ["--rundown"],
    "record --code": ["--code"],
    "record --inlining": ["--inlining"],
    "record --startup": ["--startup"],
    "record --provider": ["--provider", "System.Net.Http:0xff:4"],
    "record --frequency 4999": ["--frequency", "4999"],
    "record --sampler eventpipe": ["--sampler", "eventpipe"],
}
EXIT_GOAL_SECONDS = 1


def in_turn(program: Sequence[Path], labels: Sequence[str], rounds: int) -> Mapping[str, service.Run]:
    """The medians, untraced and with each of these OPTIONS. Taking turns spreads the machine's load evenly."""
    if not real_perf.is_allowed():
        raise Skip("perf cannot sample here")
    with tempfile.TemporaryDirectory() as folder:
        record = [TOOL, "record", "--quiet", "-o", f"{folder}/a.zip"]
        wrappers = {"untraced": [], **{label: [*record, *OPTIONS[label], "--"] for label in labels}}
        service.first_response(program)  # fills the page cache
        runs: dict[str, list[service.Run]] = {label: [] for label in wrappers}
        for _ in range(rounds):
            for label, wrapper in wrappers.items():
                runs[label].append(service.first_response([*wrapper, *program]))
    return {label: service.Run(statistics.median(run.cpu for run in own), statistics.median(run.exit for run in own))
            for label, own in runs.items()}


def bench_record() -> None:
    """A ReadyToRun ASP.NET Core service's CPU time up to its first response, recorded over untraced."""
    medians = in_turn(service.command(), list(OPTIONS), rounds=9)
    untraced = medians["untraced"].cpu
    print(f"  {'untraced':<36} {untraced:8.3f} s CPU")
    for label, run in list(medians.items())[1:]:
        ratio(label, run.cpu / untraced, at_most=1.3 if label == "record" else None)


def bench_record_exit() -> None:
    """How long the same service takes to exit, as a self-contained composite."""
    medians = in_turn(service.composite_command(), ["record", "record --rundown"], rounds=3)
    for label, run in medians.items():
        met = run.exit - medians["untraced"].exit <= EXIT_GOAL_SECONDS
        goal = f"  (goal: at most {EXIT_GOAL_SECONDS} s more, {'met' if met else 'MISSED'})"
        print(f"  {label:<36} {run.exit:8.3f} s wall{goal if label == 'record' else ''}")
