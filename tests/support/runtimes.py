"""Each major version of the .NET runtime, from NuGet's packs, and programs that are compiled for it.

    program = runtimes.compile(11, "App", {"App.cs": source}, ready_to_run=True)
    subprocess.run([runtimes.host(11), program], env=dotnet.environment())
"""
import json
import shutil
import subprocess

from support import dotnet

VERSIONS = {6: "6.0.13", 8: "8.0.30", 9: "9.0.19", 10: "10.0.12", 11: "11.0.0"}
CORE, WEB = "Microsoft.NETCore.App", "Microsoft.AspNetCore.App"
USINGS = "".join(f"global using System{name};\n" for name in (
    "", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks"))


def host(major, web=False):
    """A `dotnet` that has only this runtime, and with `web` ASP.NET Core."""
    def lay_out(folder):
        shutil.copy(dotnet.executable(), folder)
        for name in (CORE, WEB)[:1 + web]:
            pack = dotnet.package(f"{name}.Runtime.linux-x64", version) / "runtimes/linux-x64"
            for part in (*pack.glob("lib/net*"), *pack.glob("native")):
                shutil.copytree(part, folder / "shared" / name / version, dirs_exist_ok=True)
        resolver = folder / "host/fxr" / version
        resolver.mkdir(parents=True)
        shutil.move(folder / "shared" / CORE / version / "libhostfxr.so", resolver)

    version = VERSIONS[major]
    return dotnet.cached("host", (version, web), lay_out) / "dotnet"


def frameworks(major, web=False):
    return sorted(host(major, web).parent.glob("shared/*/*"))


def crossgen2(major, *arguments, web=False):
    """Runs that version's Crossgen2 against its frameworks, and returns what it printed."""
    tools = dotnet.package(f"{CORE}.Crossgen2.linux-x64", VERSIONS[major]) / "tools"
    command = [tools / "crossgen2"]
    if command[0].exists():
        command[0].chmod(0o755)
    else:
        command = [host(major), tools / "crossgen2.dll"]
    references = [word for folder in frameworks(major, web) for word in ("-r", folder / "*.dll")]
    return subprocess.run([*command, "-O", *references, *map(str, arguments)], env=dotnet.environment(), text=True,
                          stdout=subprocess.PIPE, check=True).stdout


def compile(major, name, sources, *options, web=False, ready_to_run=False, crossgen2_options=()):
    """The path of the program NAME.dll. `sources` maps file names to C#, and `options` go to the compiler.

    With `ready_to_run`, Crossgen2's NAME.map is beside it.
    """
    def make(folder):
        files = {**sources, "Usings.cs": USINGS}
        for file, content in files.items():
            (folder / file).write_text(content)
        references = [f"-r:{path}" for pack in (CORE, WEB)[:1 + web]
                      for path in dotnet.package(f"{pack}.Ref", VERSIONS[major]).glob("ref/net*/*.dll")]
        dotnet.run(max(dotnet.executable().parent.glob("sdk/*/Roslyn/bincore/csc.dll")), "-nologo", "-nostdlib",
                   "-optimize", "-unsafe", "-debug:portable", "-deterministic", f"-pathmap:{folder}=/src",
                   f"-out:{name}.dll", *references, *options, *files, cwd=folder)
        framework = {"name": WEB if web else CORE, "version": VERSIONS[major]}
        (folder / f"{name}.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
            "framework": framework, "configProperties": {"System.Globalization.Invariant": True}}}))
        if ready_to_run:
            (folder / "il").mkdir()
            il = shutil.move(folder / f"{name}.dll", folder / "il")
            crossgen2(major, il, "--map", "-o", folder / f"{name}.dll", *crossgen2_options, web=web)

    key = (VERSIONS[major], sorted(sources.items()), options, web, ready_to_run, crossgen2_options)
    return dotnet.cached(name, key, make) / f"{name}.dll"
