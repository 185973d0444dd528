"""Why methods were jitted, against what a program plants, the JIT's list, Crossgen2's log and .NET's own reader."""

import collections
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import dotnet, planted, runtimes, service
from support.tool import SAMPLES, only, process_of, report, run, run_json

PROVIDERS = "Microsoft-Windows-DotNETRuntime:0x700108001C:5:"
KEYWORDS = {
    "bool": "Boolean",
    "char": "Char",
    "sbyte": "SByte",
    "byte": "Byte",
    "ubyte": "Byte",
    "short": "Int16",
    "ushort": "UInt16",
    "int": "Int32",
    "uint": "UInt32",
    "long": "Int64",
    "ulong": "UInt64",
    "float": "Single",
    "double": "Double",
    "nint": "IntPtr",
    "nuint": "UIntPtr",
}
# Its images take AVX2 and the width of Vector<T> for granted, so these run precompiled.
PRECOMPILED_ON_11 = {"Width", "Wide", "Unstable"}
pytestmark = pytest.mark.skipif(" avx2 " not in Path("/proc/cpuinfo").read_text(), reason="needs a CPU with AVX2")


def variables(folder, traced=True, **settings):
    """No method is promoted, so the JIT's summary has first bodies and on-stack replacements."""
    folder.mkdir(exist_ok=True)
    settings = {
        "JitDisasmSummary": 1,
        "JitStdOutFile": folder / "jit.txt",
        "TC_BackgroundWorkerTimeoutMs": 0,
        "TC_CallCountingDelayMs": "FFFFF",
        **settings,
    }
    if traced:
        return dotnet.tracing(folder / "trace.nettrace", PROVIDERS, **settings)
    return {f"DOTNET_{name}": value for name, value in settings.items()}


def start(folder, major, program, **options):
    subprocess.run([runtimes.host(major), program], env=dotnet.environment(**variables(folder, **options)), check=True)
    return folder


def jitted(folder, *options):
    return process_of(run_json("startup", folder / "trace.nettrace", *options))["methods"]


def key(method):
    return method["namespace"], method["method"], method["type_arguments"]


def summary(folder):
    """The JIT's list, as key() spells methods."""

    def spelled(text):
        return text and re.sub(r"(?<![\w.+])[a-z]+(?![\w.+])", lambda word: f"System.{KEYWORDS[word[0]]}", text)

    pattern = r"JIT compiled \(?(.*?)\)?:([^\[(]+)(?:\[(.*?)\])?\(.* \[(?!Tier1-OSR)[^\[]*$"
    # The JIT makes the file when it first compiles.
    found = [re.search(pattern, line) for path in folder.glob("jit.txt") for line in path.read_text().splitlines()]
    return [(spelled(match[1]), match[2], spelled(match[3])) for match in found if match]


@pytest.fixture(scope="module", params=[8, 10, 11])
def plant(request, tmp_path_factory):
    return request.param, start(tmp_path_factory.mktemp("planted"), request.param, planted.build(request.param))


def test_every_planted_method_gets_its_cause(plant):
    major, folder = plant
    methods = {key(method): method for method in jitted(folder)}
    for name, (cause, words) in planted.CAUSES.items():
        if major == 11 and name[1] in PRECOMPILED_ON_11:
            assert name not in methods
        else:
            assert methods[name]["cause"] == cause and words in methods[name]["detail"], name
    stub = ("Planted.Interop", "Length", None) if major == 11 else ("dynamicClass", "IL_STUB_PInvoke", None)
    assert methods[stub]["cause"] == "interop_stub"
    assert not planted.PRECOMPILED & {name[:2] for name in methods}
    assert "unknown" not in {method["cause"] for method in methods.values()}


def test_the_list_is_the_jits_own(plant):
    _, folder = plant
    assert collections.Counter(map(key, jitted(folder))) == collections.Counter(summary(folder))


def test_what_is_not_compiled_is_what_crossgen2_left_out(plant):
    major, folder = plant
    log = planted.build(major).with_suffix(".log").read_text()
    reasons = dict(re.findall(r"Method `\[Planted\]Planted\.Bodies\.(\w+)\(.*?` was not compiled because (.*)", log))
    ours = {
        method["method"]: method["detail"]
        for method in jitted(folder)
        if method["module"] == "Planted" and method["cause"] in ("not_compiled", "aggressive_optimization")
    }
    assert ours.keys() == reasons.keys()
    for theirs, words in (
        ("always throws", "always throws"),
        ("resilient signature", "it takes"),
        ("Abi", "it passes"),
    ):
        assert {name for name in reasons if theirs in reasons[name]} == {name for name in ours if words in ours[name]}


def assert_tracing_is_set_apart(traced, untraced):
    own = [method for method in jitted(traced) if not method["from_tracing"]]
    assert abs(len(own) - len(summary(untraced))) <= 3


def test_less_tracings_methods_the_list_is_an_untraced_runs(plant, tmp_path):
    major, folder = plant
    assert_tracing_is_set_apart(folder, start(tmp_path, major, planted.build(major), traced=False))


@pytest.mark.parametrize("major", [8, 10, 11])
def test_so_it_is_for_a_program_that_does_nothing(major, tmp_path):
    program = runtimes.compile(major, "Nothing", {"Nothing.cs": "return 0;"}, ready_to_run=True)
    assert_tracing_is_set_apart(
        start(tmp_path / "traced", major, program), start(tmp_path / "untraced", major, program, traced=False)
    )


@pytest.mark.parametrize(
    ("built_for", "options", "settings", "words"),
    [
        (10, (), {"ReadyToRun": 0}, "DOTNET_ReadyToRun=0"),
        (8, (), {"ROLL_FORWARD": "Major"}, "another runtime"),
        (10, ("--instruction-set", "x86-64-v3"), {"EnableAVX2": 0}, "AVX2"),
    ],
)
def test_why_a_modules_code_is_off(tmp_path, built_for, options, settings, words):
    methods = jitted(start(tmp_path, 10, planted.build(built_for, crossgen2_options=options), **settings))
    ordinary = only(method for method in methods if method["name"] == "Planted.Bodies.Ordinary")
    assert ordinary["cause"] == "module_rejected" and words in ordinary["detail"]
    assert only(method for method in methods if method["module"] == "Plain")["cause"] == "module_not_precompiled"


def test_an_archive_has_the_causes_without_the_files(tmp_path):
    copy = shutil.copytree(planted.build(10).parent, tmp_path / "app")
    run(
        "record",
        "--startup",
        "-o",
        tmp_path / "a.zip",
        "--",
        runtimes.host(10),
        copy / "Planted.dll",
        env=dotnet.environment(),
    )
    shutil.rmtree(copy)
    process = process_of(run_json("startup", tmp_path / "a.zip", "--no-images"))
    methods = {key(method): method for method in process["methods"]}
    for name, (cause, words) in planted.CAUSES.items():
        assert methods[name]["cause"] == cause and words in methods[name]["detail"], name


def test_a_composite_is_one_version_bubble(tmp_path):
    built = planted.build(10, precompile=())
    app = shutil.copytree(built.parent, tmp_path / "app")
    runtimes.crossgen2(10, built, built.with_name("Plain.dll"), "--composite", "-o", app / "Planted.r2r.dll")
    methods = {key(method): method for method in jitted(start(tmp_path / "run", 10, app / "Planted.dll"))}
    for name, (cause, words) in planted.CAUSES.items():
        if name[0].startswith("Planted."):
            assert methods[name]["cause"] == cause and words in methods[name]["detail"], name
    assert ("Plain.Library", "Work", None) not in methods


def test_runtime_async_leaves_nothing_unknown(tmp_path):
    source = (SAMPLES / "runtime-async/Flow.cs").read_text()
    program = runtimes.compile(
        11, "Flow", {"Flow.cs": source}, "-features:runtime-async=on", "-langversion:preview", ready_to_run=True
    )
    methods = jitted(start(tmp_path, 11, program))
    assert len(methods) == len(summary(tmp_path))
    assert [method for method in methods if method["cause"] == "unknown"] == []


# ---- Large programs ----


def serve(folder, **options):
    service.first_response(service.command(), **variables(folder, **options))


def compile_orchard(folder, **options):
    env = variables(folder, **options)
    (folder / "Usings.cs").write_text(runtimes.USINGS)
    references = dotnet.package(f"{runtimes.CORE}.Ref", runtimes.VERSIONS[10]).glob("ref/net*/*.dll")
    dotnet.run(
        max(dotnet.executable().parent.glob("sdk/*/Roslyn/bincore/csc.dll")),
        "-nologo",
        "-nostdlib",
        "-unsafe",
        "-parallel-",
        *(f"-r:{path}" for path in references),
        dotnet.ORCHARD / "Orchard.cs",
        "Usings.cs",
        cwd=folder,
        env=env,
    )


@pytest.fixture(scope="module", params=[serve, compile_orchard])
def large(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    request.param(folder)
    return folder


def test_at_most_two_in_a_hundred_are_unknown(large):
    causes = collections.Counter(method["cause"] for method in jitted(large))
    print(causes)
    assert causes.total() > 500 and causes["unknown"] <= 0.02 * causes.total()


def argument_names(method):
    text = f"{method['namespace'].partition('[')[2]},{method['type_arguments'] or ''}"
    return [name for name in re.split(r"[\[\],*]", text) if name]


def assert_agrees(method, facts):
    cause, detail, arguments = method["cause"], method["detail"] or "", argument_names(method)
    assert facts["precompiled"] == (cause != "module_not_precompiled")
    assert facts["aggressive"] == (cause == "aggressive_optimization")
    assert facts["pinvoke"] == (cause == "interop_stub")
    assert ("BypassReadyToRunAttribute" in facts["attributes"]) == ("BypassReadyToRun" in detail)
    assert "CompExactlyDependsOnAttribute" in facts["attributes"] or "instruction sets" not in detail
    if not arguments:
        assert cause != "generic_instantiation" and facts["has_entry_point"] == (cause == "body_rejected")
    if cause == "generic_instantiation":
        primitives = {f"System.{name}" for name in (*KEYWORDS.values(), "__Canon")}
        foreign = list(dict.fromkeys(name for name in arguments if name not in {*facts["defines"], *primitives}))
        assert set(arguments) != {"System.__Canon"}
        assert detail.startswith(", ".join(foreign[:3]) if foreign else "no image has it")


def test_each_cause_agrees_with_the_files_as_dotnet_reads_them(large):
    process = process_of(report(large / "trace.nettrace"))
    loads = [
        json.loads(line)["fields"]
        for line in run("events", large / "trace.nettrace").stdout.splitlines()
        if '"ModuleLoad"' in line
    ]
    paths = {Path(load["ModuleILPath"]).stem: load["ModuleILPath"] for load in loads}
    tokens = {(key(method), method["signature"]): method["token"] for method in process["methods"]}
    methods = [
        method for method in jitted(large) if method["namespace"] != "dynamicClass" and method["cause"] != "dynamic"
    ]
    lines = [
        "\t".join([paths[method["module"]], tokens[key(method), method["signature"]], *argument_names(method)])
        for method in methods
    ]
    audit = runtimes.compile(10, "Audit", {"Audit.cs": (Path(__file__).parent / "causes/Audit.cs").read_text()})
    answers = subprocess.run(
        [runtimes.host(10), audit],
        input="\n".join(lines),
        text=True,
        stdout=subprocess.PIPE,
        env=dotnet.environment(),
        check=True,
    ).stdout.splitlines()
    for method, answer in zip(methods, answers, strict=True):
        assert_agrees(method, json.loads(answer))
