"""Real runs of the programs in programs/, each of which can be built with a known change.

A pool is a folder of WORKLOAD/VARIANT/N.zip. Beside each archive, N.load says how busy the machine was.
"""
from __future__ import annotations

import os
import resource
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from support import dotnet, runtimes
from support.tool import TOOL

SOURCES = Path(__file__).resolve().parent / "programs"
OPERATIONS = 12000  # about a second of CPU time, and as many as Harness.cs measures
RUNTIME = 10
EQUAL_COST = ("inlined", "outlined", "renamed")

# The variant "quarter" makes a method with about a quarter of the samples 50% slower, and "tenth" makes one with
# about a tenth twice as slow.
SLOWED = {
    "Ledger": {"quarter": "Post", "tenth": "Audit"},
    "Lexicon": {"quarter": "Scan", "tenth": "Hash"},
    "Mixer": {"quarter": "Mix", "tenth": "Look"},
    "Raster": {"quarter": "Blur", "tenth": "Gather"},
    "Parcels": {"quarter": "Route", "tenth": "Tariff"},
    "Transit": {"quarter": "Reach", "tenth": "Connect"},
    "Rules": {"quarter": "Execute", "tenth": "Screen"},
    "Weblog": {"quarter": "Suggest", "tenth": "Escape"},
}


class Workload(NamedTuple):
    program: str
    kind: str  # "benchmark", under BenchmarkDotNet, or "plain"
    sampler: str

    def __str__(self) -> str:
        return "-".join(self)


TUNING = (Workload("Ledger", "plain", "perf"), Workload("Ledger", "benchmark", "eventpipe"),
          Workload("Lexicon", "benchmark", "perf"), Workload("Lexicon", "plain", "eventpipe"),
          Workload("Mixer", "plain", "perf"), Workload("Mixer", "plain", "eventpipe"),
          Workload("Raster", "benchmark", "perf"), Workload("Raster", "plain", "eventpipe"),
          Workload("Parcels", "plain", "perf"), Workload("Parcels", "benchmark", "eventpipe"))
HELD_OUT = (Workload("Transit", "plain", "perf"), Workload("Transit", "benchmark", "eventpipe"),
            Workload("Rules", "benchmark", "perf"), Workload("Rules", "plain", "eventpipe"),
            Workload("Weblog", "plain", "perf"), Workload("Weblog", "benchmark", "eventpipe"))
TWO_SPEEDS = Workload("Shapes", "benchmark", "perf")


def programs(variant: str) -> Path:
    sources = {path.name: path.read_text() for path in SOURCES.glob("*.cs")}
    return Path(runtimes.compile(RUNTIME, "Programs", sources, f"-define:{variant.upper()}"))


def harness() -> Path:
    """The folder of the program that BenchmarkDotNet generates and starts once for each benchmark."""
    def generate(folder: Path) -> None:
        for path in (*sources, programs("same")):
            shutil.copy(path, folder)
        dotnet.run("run", "-c", "Release", "--", "--keepFiles", "--buildTimeout", "1200", cwd=folder)

    sources = sorted(SOURCES.glob("harness/*"))
    built = Path(dotnet.cached("harness", [path.read_text() for path in sources], generate))
    return next(built.glob("bin/Release/*/*/bin/Release/*"))


def benchmark(program: str, variant: str) -> list[str]:
    """The generated program's arguments. It is built once, and each variant gets a copy with its own Programs.dll."""
    def lay_out(folder: Path) -> None:
        shutil.copytree(generated, folder, dirs_exist_ok=True)
        shutil.copy(programs(variant), folder)

    generated = harness()
    folder = dotnet.cached("benchmarks", (generated, programs(variant)), lay_out)
    order = ["Ledger", "Lexicon", "Raster", "Parcels", "Shapes", "Transit", "Rules", "Weblog"]  # as in Harness.cs
    entry = f"{folder}/{generated.parents[2].name}.dll"
    return [entry, "--benchmarkName", f"Bench.{program}", "--benchmarkId", str(order.index(program))]


def seconds_of_others() -> float:
    """The CPU time of the whole machine so far, less that of this process's children."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    own = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - own.ru_utime - own.ru_stime


def record(workload: Workload, variant: str, archive: Path) -> None:
    """The .load file holds the cores that other processes used meanwhile, and the load average."""
    if workload.kind == "plain":
        options, arguments = [], [str(programs(variant)), workload.program, str(OPERATIONS)]
    else:
        options = ["--code", "--inlining"] if workload.sampler == "perf" else []
        arguments = benchmark(workload.program, variant)
    command = [TOOL, "record", "--quiet", "--sampler", workload.sampler, *options, "-o", archive,
               "--", runtimes.host(RUNTIME), *arguments]
    archive.parent.mkdir(parents=True, exist_ok=True)
    began, others = time.monotonic(), seconds_of_others()
    subprocess.run(command, env=dotnet.environment(), stdout=subprocess.DEVNULL, check=True)
    cores = max(0, seconds_of_others() - others) / (time.monotonic() - began)
    archive.with_suffix(".load").write_text(f"{cores:.2f} {os.getloadavg()[0]:.2f}\n")


def fill(pool: Path, workloads: Iterable[Workload], counts: Mapping[str, int]) -> None:
    """Records what the pool lacks of `counts` runs of each variant. Variants take turns, evenly spread."""
    turns = sorted((number / count, variant, number)
                   for variant, count in counts.items() for number in range(1, count + 1))
    for workload in workloads:
        for _, variant, number in turns:
            archive = pool / str(workload) / variant / f"{number:02}.zip"
            if not archive.with_suffix(".load").exists():
                record(workload, variant, archive)
