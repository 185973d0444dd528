"""A small ASP.NET Core service, for tests and benchmarks of start-up. It listens on loopback only.

It prints its pid and its port. GET /orders/N answers with JSON, and GET /quit ends it.
"""
from __future__ import annotations

import http.client
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from support import dotnet, runtimes

SOURCE = """
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder(args);
builder.Logging.ClearProviders();
var app = builder.Build();
app.Urls.Add("http://127.0.0.1:0");
app.MapGet("/orders/{id}", (int id) => Depot.Orders.Find(id));
app.MapGet("/quit", (IHostApplicationLifetime lifetime) => lifetime.StopApplication());
app.Start();
Console.WriteLine($"{Environment.ProcessId} {new Uri(app.Urls.First()).Port}");
app.WaitForShutdown();

namespace Depot
{
    public record struct Line(string Article, int Count, decimal Price);

    public record Order(int Id, List<Line> Lines, decimal Total);

    public static class Orders
    {
        public static Order Find(int id)
        {
            var lines = Enumerable.Range(1, 20).Select(n => new Line($"article {n * id % 7}", n, n * 1.25m))
                .OrderBy(line => line.Article).ToList();
            return new Order(id, lines, lines.Sum(line => line.Count * line.Price));
        }
    }
}
"""


class Run(NamedTuple):
    cpu: float  # seconds that the service had used when its first response had come
    exit: float  # seconds from the request to quit until the service's process was gone


def command(major: int = 10) -> list[Path]:
    """The service as ReadyToRun code, on the shared frameworks."""
    program = runtimes.compile(major, "Depot", {"Depot.cs": SOURCE}, web=True, ready_to_run=True)
    return [runtimes.host(major, web=True), program]


def composite_command() -> list[Path]:
    """The service and both frameworks as one self-contained composite image. The first build takes minutes."""
    project = """<Project Sdk="Microsoft.NET.Sdk.Web"><PropertyGroup>
  <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
  <ImplicitUsings>enable</ImplicitUsings><InvariantGlobalization>true</InvariantGlobalization>
</PropertyGroup></Project>"""
    folder = dotnet.build_files("DepotComposite", {"Depot.csproj": project, "Depot.cs": SOURCE}, "-r", "linux-x64",
                                SelfContained="true", PublishReadyToRun="true", PublishReadyToRunComposite="true")
    return [folder / "Depot"]


def get(port: int, path: str) -> bytes:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        if response.status != http.client.OK:
            raise RuntimeError(f"GET {path} gave {response.status}")
        return response.read()
    finally:
        connection.close()


def cpu_seconds(pid: int) -> float:
    """Of all its threads, also those that have ended. This is how Linux numbers a process's CPU clock."""
    return time.clock_gettime(~pid << 3 | 2)


def first_response(words: Sequence[object], **environment: object) -> Run:
    """Runs a command that starts the service, asks for one order, and lets it end."""
    variables = dotnet.environment(**environment)
    with subprocess.Popen(list(map(str, words)), env=variables, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout
            pid, port = map(int, child.stdout.readline().split())
            get(port, "/orders/3")
            cpu, asked = cpu_seconds(pid), time.perf_counter()
            get(port, "/quit")
            while Path(f"/proc/{pid}").exists() and child.poll() is None:
                time.sleep(0.005)
            gone = time.perf_counter()
            if child.wait(300):
                raise RuntimeError(f"{words} ended with {child.returncode}")
        finally:
            child.kill()
    return Run(cpu, gone - asked)
