"""The one place where live tests and benchmarks use the .NET SDK and NuGet. All is cached in build/dotnet,
or in $CLRTRACE_DOTNET_CACHE."""
import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from support.tool import ROOT

CACHE = Path(os.environ.get("CLRTRACE_DOTNET_CACHE", ROOT / "build/dotnet"))
ORCHARD = ROOT / "samples/workload"
DOTNET_TRACE_VERSION = "10.0.750501"

# What samples/record.sh calls "full": loads, names and tiers, with samples.
FULL_PROVIDERS = "Microsoft-Windows-DotNETRuntime:0x3000000018:5:,Microsoft-DotNETCore-SampleProfiler:0:5:"


def executable():
    found = shutil.which("dotnet")
    if not found:
        raise RuntimeError("this needs the .NET SDK, 10 or later: there is no dotnet on PATH")
    return Path(found).resolve()


def environment(**more):
    """For the SDK and for what it built: quiet, offline where it can be, and leaving no server behind."""
    return {**os.environ, "DOTNET_ROOT": str(executable().parent), "DOTNET_NOLOGO": "1",
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
            "DOTNET_CLI_USE_MSBUILD_SERVER": "0", "MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false",
            "NuGetAudit": "false", "DOTNET_ROLL_FORWARD": "Major", **{name: str(value) for name, value in more.items()}}


def run(*arguments, env=None, cwd=None, timeout=1200):
    """Runs `dotnet ARGUMENTS` with `env` added to the environment, and returns its output."""
    done = subprocess.run([executable(), *map(str, arguments)], env=environment(**(env or {})), cwd=cwd, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=timeout)
    if done.returncode:
        raise RuntimeError(f"dotnet {' '.join(map(str, arguments))} failed:\n{done.stdout}")
    return done.stdout


def cached(name, key, make):
    """The folder that `make(folder)` filled, once for each `key`."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / ".done").touch()
    return folder


def build_files(name, files, *options, **properties):
    """Publishes the project in `files`, a dict from names to contents, and returns the output's folder.

    `options` go to `dotnet publish`, as in "-r", "linux-x64"; `properties` to MSBuild, as in PublishAot="true".
    """
    def make(folder):
        for file, content in files.items():
            path = folder / "source" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        run("publish", "-c", "Release", "-o", folder / "out", *options,
            *(f"-p:{key}={value}" for key, value in properties.items()), cwd=folder / "source")

    return cached(name, (sorted(files.items()), options, properties), make) / "out"


def build(project, *options, **properties):
    """The same for a project's folder, which is copied and so stays clean."""
    project = Path(project)
    files = {str(path.relative_to(project)): path.read_bytes() for path in project.rglob("*")
             if path.is_file() and not {"bin", "obj"} & set(path.relative_to(project).parts)}
    return build_files(project.name, files, *options, **properties)


def tool(name, version):
    """The path of a dotnet tool. Run it with environment()."""
    def install(folder):
        run("tool", "install", name, "--version", version, "--tool-path", folder, cwd=folder)

    return cached(name, version, install) / name


def dotnet_trace():
    return tool("dotnet-trace", DOTNET_TRACE_VERSION)


def package(name, version):
    """The folder of an unpacked NuGet package, without its dependencies."""
    def fetch(folder):
        (folder / "fetch.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup>
  <ItemGroup><PackageDownload Include="{name}" Version="[{version}]" /></ItemGroup>
</Project>""")
        run("restore", "--packages", folder / "packages", cwd=folder)

    return cached(name, version, fetch) / "packages" / name.lower() / version.lower()


def tracing(path, providers=FULL_PROVIDERS, **settings):
    """The variables that make a process trace itself into `path`. Each setting is one more DOTNET_ variable."""
    settings = {"EnableEventPipe": 1, "EventPipeOutputPath": path, "EventPipeConfig": providers, **settings}
    return {f"DOTNET_{name}": str(value) for name, value in settings.items()}
