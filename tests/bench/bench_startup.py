"""`startup` beside `report`, on a recording of a start-up."""

import subprocess
from pathlib import Path

import measure
from support import dotnet, runtimes
from support.tool import TOOL

SERVICE = """
using Microsoft.AspNetCore.Builder;
var app = WebApplication.CreateBuilder(["--urls=http://127.0.0.1:0"]).Build();
app.MapGet("/{id:int}", (int id) => Enumerable.Range(0, id).Select(n => new Line(n, Guid.Empty)).ToList());
await app.StartAsync();
await new System.Net.Http.HttpClient(new System.Net.Http.HttpClientHandler { UseProxy = false })
    .GetStringAsync(app.Urls.First() + "/3");
record struct Line(int Count, Guid Item);
"""


def record(path: Path) -> None:
    program = runtimes.compile(10, "Service", {"Service.cs": SERVICE}, web=True, ready_to_run=True)
    command = [TOOL, "record", "--startup", "-o", path, "--", runtimes.host(10, web=True), program]
    subprocess.run(command, env=dotnet.environment(), check=True, capture_output=True)


def bench_startup() -> None:
    """an ASP.NET Core service up to its first response, recorded with --startup"""
    trace = measure.cached("startup.zip", record)
    for form in "text", "json":
        report, startup = (
            measure.clrtrace(command, "--format", form, trace, label=f"clrtrace {command}, {form}", runs=11)
            for command in ("report", "startup")
        )
        measure.ratio("startup's CPU over report's", startup.cpu / report.cpu, at_most=2)
