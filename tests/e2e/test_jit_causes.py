"""The cause of a jitted method, from built traces and the images of samples/startup, whose source plants them."""

import shutil

import pytest

from support import clr, perf
from support.clr import Body, Module, load
from support.images import Image
from support.nettrace import Trace
from support.stored_symbols import record, symbols_of
from support.tool import SAMPLES, only, run_json

FOLDER = SAMPLES / "startup/images"
CORELIB = Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
REJECTED, REJECTED_BY_PROFILER = 0x40, 0x20


def module(name, folder="/app/", **changes):
    return Image(FOLDER, name).module(folder, **changes)


def body(name, signature="int32  ()", of=None, tier="Tier0", **more):
    """Without a token, as in a perf map, a method is found by its name."""
    return Body(
        name, perf.HEAP + 0x1000, tier, module=of or module("Planted"), signature=signature, **{"token": 0, **more}
    )


def trace(jitted, *events):
    return Trace().add(clr.runtime_information(), load(CORELIB), *events, load(jitted.module), load(jitted))


def explain(jitted, *events, images=FOLDER, env=None):
    options = ("--images", images) if images else ()
    result = run_json("startup", "-", *options, stdin=trace(jitted, *events).bytes(), env=env)
    method = only(only(result["processes"])["methods"])
    return method["cause"], method["detail"] or ""


def assert_explained(answer, cause, words=""):
    assert answer[0] == cause and words in answer[1], answer


@pytest.mark.parametrize(
    ("name", "signature", "flags", "cause", "words"),
    [
        ("Planted.Bodies.Wide", "int32  ()", REJECTED, "body_rejected", "without AVX2"),
        ("Planted.Bodies.Width", "int32  ()", REJECTED, "body_rejected", "Vector<T> of 128 bits"),
        ("Planted.Bodies.Ordinary", "int32  (int32)", REJECTED_BY_PROFILER, "body_rejected", "profiler"),
        ("Planted.Bodies.Ordinary", "int32  (int32)", 0, "unknown", "has a body"),
        ("Planted.Bodies.Aggressive", "int32  (int32)", 0, "aggressive_optimization", ""),
        ("Planted.Bodies.Throws", "void  ()", 0, "not_compiled", "throws"),
        ("Planted.Bodies.Bypassed", "int32  (int32)", 0, "not_compiled", "BypassReadyToRun"),
        ("Planted.Bodies.CallUnstable", "int64  ()", 0, "not_compiled", "Vector<T>"),
        ("Planted.Interop.Length", "int  (class System.String)", 0, "interop_stub", "P/Invoke"),
        (
            "Planted.Shelf`1[System.Guid].Put",
            "instance void  (!0)",
            0,
            "generic_instantiation",
            "System.Guid is outside",
        ),
        ("Planted.Shelf`1[System.Int32].Put", "instance void  (!0)", 0, "generic_instantiation", "within"),
        ("Planted.Bodies.Absent", "void  ()", 0, "unknown", "not found"),
    ],
)
def test_the_image_decides(name, signature, flags, cause, words):
    assert_explained(explain(body(name, signature, flags=flags)), cause, words)


@pytest.mark.parametrize(
    ("name", "changes", "cause", "words"),
    [
        ("Planted.Bodies.Wide", {"flags": REJECTED}, "body_rejected", ""),
        ("Planted.Bodies.Aggressive", {"tier": "Tier1"}, "aggressive_optimization", "Tier1"),
        ("Planted.Shelf`1[System.Guid].Put", {}, "generic_instantiation", "candidates"),
        ("Planted.Shelf`1[System.__Canon].Put", {}, "unknown", "file"),
        ("Planted.Bodies.Throws", {}, "unknown", "file"),
    ],
)
def test_without_the_file_only_events_decide(name, changes, cause, words):
    assert_explained(explain(body(name, **changes), images=None), cause, words)


def test_another_build_says_nothing():
    other = module("Planted", pdb=Image(FOLDER, "Plugin").pdb)
    assert_explained(explain(body("Planted.Bodies.Throws", "void  ()", of=other)), "unknown", "file")


def test_nor_does_a_file_without_an_id_that_has_another_name_at_the_token():
    unidentified = module("Plain", pdb=clr.APP.pdb, ready_to_run=False)
    assert explain(body("Plain.Library.Work", of=unidentified, token=0x06000001))[0] == "module_not_precompiled"
    assert explain(body("Plain.Library.Rest", of=unidentified, token=0x06000001))[0] == "unknown"


def test_a_module_whose_code_is_off():
    off = module("Plugin", ready_to_run=False, id=0x5000, assembly_id=0x5001)
    jitted = body("Plugin.Entry.Second", of=off)
    assert_explained(explain(jitted), "module_rejected", "ReadyToRunLogFile")
    assert_explained(explain(jitted, images=None), "unknown", "candidates")
    assert_explained(explain(jitted, load(module("Plugin")), images=None), "module_rejected", "second load")
    assert_explained(explain(jitted, clr.assembly(off, "Plugin", collectible=True)), "module_rejected", "collectible")


def test_a_copy_in_the_nuget_cache_does_not_show_what_was_published(tmp_path):
    package = tmp_path / "plain/1.0.0/lib/net10.0"
    package.mkdir(parents=True)
    shutil.copy(FOLDER / "Plain.dll", package)
    jitted = body("Plain.Library.Work", of=module("Plain", ready_to_run=False))
    options = {"images": None, "env": {"NUGET_PACKAGES": str(tmp_path)}}
    assert explain(jitted, **options)[0] == "unknown"
    assert explain(jitted, load(module("Planted")), **options)[0] == "module_not_precompiled"


def test_an_archive_keeps_the_cause(tmp_path):
    app = shutil.copytree(FOLDER, tmp_path / "app")
    trace(body("Planted.Bodies.Throws", "void  ()", of=module("Planted", f"{app}/"))).write(tmp_path / "trace")
    archive = record(tmp_path)
    shutil.rmtree(app)
    assert only(symbols_of(archive)["causes"])["cause"] == "not_compiled"
    method = only(only(run_json("startup", archive)["processes"])["methods"])
    assert_explained((method["cause"], method["detail"]), "not_compiled", "throws")
