"""Type arguments from events, against the JIT's own summary of the same run and against the image."""
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import dotnet, real_perf, runtimes
from support.tool import codes, process_of, report

SOURCES = {"Generics.cs": (Path(__file__).parent / "generics/Generics.cs").read_text()}
LOADS, DETAILS, ENTRY_POINTS, TYPE_LOADS = 0x18, 0x4001080000, 0x2000000000, 0x8000000000

# The JIT writes C#'s word for a primitive type, and for an enum that of its values.
WORDS = {"Int32": "int", "UInt32": "uint", "Int64": "long", "UInt64": "ulong", "Int16": "short", "UInt16": "ushort",
         "Byte": "byte", "SByte": "sbyte", "Double": "double", "Single": "float", "Char": "char", "Boolean": "bool",
         "IntPtr": "nint", "UIntPtr": "nuint"}
WORDS_OF_8 = {**WORDS, "Byte": "ubyte", "SByte": "byte", "Char": "ushort", "Boolean": "ubyte", "IntPtr": "long",
              "UIntPtr": "ulong"}
ENUMS = {"Shapes.Colour": "System.Byte", "Shapes.Right+Mode": "System.Int32"}


def as_the_jit_writes(text, major):
    for enum, values in ENUMS.items():
        text = text.replace(enum, values)
    words = WORDS_OF_8 if major == 8 else WORDS
    return re.sub(r"System\.(\w+)(?=[,\]])", lambda match: words.get(match[1], match[0]), text)


def record(folder, major, keywords, ready_to_run=False, sampled=False, **knobs):
    trace, summary = folder / "app.nettrace", folder / "jit.txt"
    env = dotnet.environment(**dotnet.tracing(trace, f"Microsoft-Windows-DotNETRuntime:{keywords:#x}:5:", **knobs),
                             DOTNET_JitDisasmSummary="1", DOTNET_JitStdOutFile=str(summary))
    program = runtimes.compile(major, "Generics", SOURCES, ready_to_run=ready_to_run)
    if sampled:
        real_perf.record(folder / "perf.data", [runtimes.host(major), program], "-k", 1, "-F", 999, env=env)
    else:
        subprocess.run([runtimes.host(major), program], env=env, check=True)
    return trace, summary.read_text()


def generic_methods(trace, *options):
    return [method for method in process_of(report(trace, *options, command="rejit"))["methods"]
            if method["name"].startswith("Shapes.") and "generic" in method["signature"]]


@pytest.mark.parametrize("major", [8, 10, 11])
@pytest.mark.parametrize("keywords, options", [(TYPE_LOADS, ["--no-images"]), (0, [])], ids=["type loads", "metadata"])
def test_each_first_body_is_in_the_jits_summary(tmp_path, major, keywords, options):
    trace, summary = record(tmp_path, major, LOADS | DETAILS | keywords, TieredCompilation=0)
    theirs = re.findall(r"JIT compiled (Shapes\.\S+?:\w+\[[^(]+\])\(", summary)
    ours = [as_the_jit_writes(f"{method['namespace']}:{method['method']}[{method['type_arguments']}]", major)
            for method in generic_methods(trace, *options)]
    assert len(theirs) > 20 and Counter(ours) == Counter(theirs)


@pytest.mark.skipif(not real_perf.is_allowed(), reason="perf cannot sample here")
@pytest.mark.parametrize("major", [8, 10, 11])
def test_precompiled_instantiations_join_their_later_bodies(tmp_path, major):
    """Neither entry points nor a rundown give the precompiled bodies a MethodID."""
    def hot(keywords):
        folder = tmp_path / hex(keywords)
        folder.mkdir()
        record(folder, major, LOADS | keywords, ready_to_run=True, sampled=True, TieredPGO=0, EventPipeRundown=0)
        result = report(folder, command="rejit")
        return result, [method for method in process_of(result)["methods"] if method["method"] == "Hot"]

    assert any("unpaired" in method for method in hot(0)[1])
    result, methods = hot(DETAILS)
    assert sorted((method["type_arguments"], method["sequence"], "unpaired" in method) for method in methods) == [
        (name, ["ReadyToRun", "Tier1"], False)
        for name in ("Shapes.Left+Inner", "Shapes.Point", "Shapes.Right+Inner", "System.__Canon")]
    assert "bodies_unpaired" not in codes(result)


def test_events_spell_arguments_as_images_do(tmp_path):
    trace, _ = record(tmp_path, 10, LOADS | ENTRY_POINTS | DETAILS | TYPE_LOADS, ready_to_run=True)

    def spelled(*options):
        return {method["id"]: method["type_arguments"]
                for method in process_of(report(trace, *options, command="rejit"))["methods"]}

    # An image has the last word on precompiled code.
    from_events = spelled("--no-images")
    assert sum(map(bool, from_events.values())) > 40 and from_events == spelled()
