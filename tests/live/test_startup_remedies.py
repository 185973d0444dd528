"""Each remedy of `startup` is followed, and the JIT's own summary then lacks the method."""

import functools
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import dotnet, planted, runtimes
from support.tool import only, run_json

MAJOR = 10
NATIVE = ("--instruction-set:native",)
LOADS = """Call(new AssemblyLoadContext("first").LoadFromAssemblyPath(path), "First");
        Call(new AssemblyLoadContext("second").LoadFromAssemblyPath(path), "Second");
        Call(new AssemblyLoadContext("unloadable", isCollectible: true).LoadFromAssemblyPath(path), "Collectible");"""


def edited(old, new):
    return lambda: planted.build(MAJOR, edit=(old, new))


def original():
    return planted.build(MAJOR)


def one_load():
    calls = 'foreach (var name in new[] { "Second", "Collectible" }) Call(plugin, name);'
    return edited(LOADS, 'var plugin = new AssemblyLoadContext("one").LoadFromAssemblyPath(path); ' + calls)()


def from_bytes():
    return edited(LOADS, 'Call(Assembly.Load(File.ReadAllBytes(path)), "Second");')()


def with_file(name, program, fill):
    def make(folder):
        shutil.copytree(program.parent, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".done"))
        fill(folder)

    return dotnet.cached(name, program, make) / program.name


def for_another_runtime():
    def fill(folder):
        il = runtimes.compile(8, "Plugin", planted.sources("Plugin.cs"), "-target:library")
        runtimes.crossgen2(8, il, "-o", folder / il.name)

    return with_file("older", one_load(), fill)


def composite():
    """What a self-contained publish makes, of the few assemblies that matter here, and with the instruction set."""

    def make(folder):
        shutil.copytree(runtimes.host(MAJOR).parent, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".done"))
        framework = only(folder.glob("shared/*/*"))
        shutil.copytree(il.parent, framework, dirs_exist_ok=True)
        inputs = [framework / f"System.{name}.dll" for name in ("Private.CoreLib", "Runtime", "Collections")]
        inputs += [il, il.with_name("Plain.dll")]
        (folder / "out").mkdir()
        runtimes.crossgen2(MAJOR, *inputs, "--composite", *NATIVE, "-o", folder / "out/Planted.r2r.dll")
        shutil.copytree(folder / "out", framework, dirs_exist_ok=True)

    il = planted.build(MAJOR, precompile=())
    return only(dotnet.cached("composite", il, make).glob("shared/*/*/Planted.dll"))


def made(followed=False):
    generators = dotnet.package(f"{runtimes.CORE}.Ref", runtimes.VERSIONS[MAJOR]).glob("analyzers/dotnet/cs/*.dll")
    options = ["-define:FOLLOWED", *(f"-analyzer:{path}" for path in sorted(generators))] * followed
    source = (Path(__file__).parent / "startup/Made.cs").read_text()
    return runtimes.compile(MAJOR, "Made", {"Made.cs": source}, *options, ready_to_run=True)


def made_followed():
    return made(followed=True)


def made_with_switch():
    def fill(folder):
        config = json.loads((folder / "Made.runtimeconfig.json").read_text())
        config["runtimeOptions"]["configProperties"]["Switch.System.Reflection.ForceInterpretedInvoke"] = True
        (folder / "Made.runtimeconfig.json").write_text(json.dumps(config))

    return with_file("switched", made(), fill)


def execute(program, **settings):
    host = program.parents[3] / "dotnet" if program.parent.parent.name == runtimes.CORE else runtimes.host(MAJOR)
    subprocess.run([host, program], env=dotnet.environment(**settings), check=True, capture_output=True, timeout=120)


@functools.cache
def summary(program, *settings):
    with tempfile.NamedTemporaryFile("r") as log:
        execute(program, DOTNET_JitDisasmSummary=1, DOTNET_JitStdOutFile=log.name, **dict(settings))
        return [line for line in log if "JIT compiled" in line and "Tier1" not in line]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    @functools.cache
    def record(program, *settings):
        trace = tmp_path_factory.mktemp("startup") / "a.nettrace"
        providers = "Microsoft-Windows-DotNETRuntime:0x6001082018:5:"
        execute(
            program,
            DOTNET_EnableEventPipe=1,
            DOTNET_EventPipeOutputPath=trace,
            DOTNET_EventPipeRundown=0,
            DOTNET_EventPipeConfig=providers,
            **dict(settings),
        )
        return trace

    return record


def native():
    return planted.build(MAJOR, crossgen2_options=NATIVE)


def all_precompiled():
    return planted.build(MAJOR, precompile=("Planted", "Plugin", "Plain"))


# The method as `startup` and as the JIT spell it, words of the remedy, and the program before and after.
CASES = [
    ("Library.Work", "Library:Work", "PublishReadyToRun=true", original, all_precompiled),
    ("Entry.Second", "Entry:Second", "Load the file once", original, one_load),
    ("Entry.Collectible", "Entry:Collectible", "not collectible", original, one_load),
    ("Entry.Second", "Entry:Second", "LoadFromAssemblyPath", from_bytes, one_load),
    ("Entry.Second", "Entry:Second", "Publish it again", for_another_runtime, one_load),
    ("Shelf.*Guid.*Put", "Shelf.*Guid.*Put", "Composite", original, composite),
    ("Generics.Echo", "Generics:Echo", "Composite", original, composite),
    ("Stack.*Money.*Push$", "Stack.*Money.*Push", "Composite", original, composite),
    (
        "Generics.Reflected",
        "Generics:Reflected",
        "Call this very instantiation",
        original,
        edited("// No IL names this one.", "Reflected<Money>();"),
    ),
    ("ShuffleNativeModified", "ShuffleNativeModified", "the framework for the CPU", original, composite),
    ("Bodies.Width", "Bodies:Width", "instruction-set", original, native),
    ("Bodies.Wide", "Bodies:Wide", "instruction-set", original, native),
    ("Bodies.Aggressive", "Bodies:Aggressive", "Drop", original, edited("AggressiveOptimization", "NoInlining")),
    ("Bodies.Bypassed", "Bodies:Bypassed", "Drop", original, edited(", System.Runtime.BypassReadyToRun", "")),
    (
        "Bodies.Unstable",
        "Bodies:Unstable",
        "by reference",
        native,
        lambda: planted.build(MAJOR, edit=("(Vector<long> v)", "(in Vector<long> v)"), crossgen2_options=NATIVE),
    ),
    ("IL_STUB_PInvoke|Program.Length", "IL_STUB_PInvoke|Program:.*Length", "LibraryImport", made, made_followed),
    ("Regex1_", "Regex1_|Runner", "GeneratedRegex", made, made_followed),
    ("ItemGetter", "ItemGetter|Made.Orders:", "JsonSerializerContext", made, made_followed),
    ("lambda_method", "lambda_method|Twice", "plain lambda", made, made_followed),
    ("Class.Emitted", ":Emitted|Seven", "at build time", made, made_followed),
    ("InvokeStub_Program", "InvokeStub_", "ForceInterpretedInvoke", made, made_with_switch),
]


def remedies(trace, *options):
    process = only(run_json("startup", trace, *options)["processes"])
    return [part["remedy"] for cause in process["causes"] for part in cause["remedies"]]


def jitted(spelled, program, *settings):
    return [line for line in summary(program, *settings) if re.search(spelled, line)]


@pytest.mark.parametrize("method, spelled, words, before, after", CASES, ids=[case[0] for case in CASES])
def test_after_its_remedy_a_method_is_no_longer_jitted(recorded, method, spelled, words, before, after):
    assert words in (only(remedies(recorded(before()), "--method", method)) or "")
    assert jitted(spelled, before())
    assert jitted(spelled, after()) == []


def test_precompiled_code_that_is_switched_off(recorded):
    off = "DOTNET_ReadyToRun", "0"
    assert "DOTNET_ReadyToRun" in only(remedies(recorded(original(), off), "--method", "Bodies.Ordinary"))
    assert jitted("Bodies:Ordinary", original(), off) and not jitted("Bodies:Ordinary", original())


def test_a_composite_is_not_told_to_become_one(recorded):
    assert not [remedy for remedy in remedies(recorded(composite())) if remedy and "Composite=true" in remedy]


def test_the_sdk_takes_the_options_as_a_remedy_spells_them(recorded):
    remedy = only(remedies(recorded(original()), "--method", "Bodies.Width"))
    files = {
        "Vectors.csproj": '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
        f"<TargetFramework>net{MAJOR}.0</TargetFramework></PropertyGroup></Project>",
        "Vectors.cs": "System.Console.WriteLine(System.Numerics.Vector<float>.Count);",
    }
    options = only(re.findall("`(.*?)`", remedy)).split()
    folder = dotnet.build_files("Vectors", files, "-r", "linux-x64", *options, PublishReadyToRun="true")
    assert jitted("Program:<Main>", folder / "Vectors.dll") == []
