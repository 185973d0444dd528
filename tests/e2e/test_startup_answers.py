"""What `startup` and `max_jitted` say of rarer methods. The image is that of samples/startup, with bytes changed."""

import json
import re

import pytest

from support import clr, perf
from support.clr import Body, Module, load
from support.images import Image
from support.nettrace import Trace
from support.tool import SAMPLES, only, run, run_json

FOLDER = SAMPLES / "startup/images"
PLANTED = Image(FOLDER, "Planted").module("/app/")
CORELIB = Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
# Crossgen2 left both out, so the image has no body for them whatever the change.
AGGRESSIVE = Body("Planted.Bodies.Aggressive", perf.HEAP, "Tier0", module=PLANTED, signature="int32  (int32)", token=0)
THROWS = Body("Planted.Bodies.Throws", perf.HEAP, "Tier0", module=PLANTED, signature="void  ()", token=0)
FLAGS = rb"\x08\x02\x96\x00"  # NoInlining | AggressiveOptimization; public static
THROW = rb"\x73...\x0a\x7a"  # newobj, throw


def trace(body):
    return Trace().add(clr.runtime_information(), load(CORELIB), load(body.module), load(body)).bytes()


def changed(folder, old, new):
    data, count = re.subn(old, lambda _: new, (FOLDER / "Planted.dll").read_bytes(), flags=re.S)
    assert count == 1
    (folder / "Planted.dll").write_bytes(data)
    return "--images", folder


@pytest.mark.parametrize(
    "body, old, new, cause, words",
    [
        (AGGRESSIVE, FLAGS, b"\x28\x00\x96\x00", "not_compiled", "Synchronized"),
        (AGGRESSIVE, FLAGS, b"\x28\x00\x86\x00", "unknown", "no body"),  # Crossgen2 compiles an instance method
        (THROWS, THROW, b"\xc2\x01\x00\x00\x01\x2a", "not_compiled", "TypedReference"),
        (THROWS, THROW, b"\xfe\x1d\x00\x00\x00\x2a", "not_compiled", "TypedReference"),
    ],
)
def test_obstacles(tmp_path, body, old, new, cause, words):
    result = run_json("startup", "-", *changed(tmp_path, old, new), stdin=trace(body))
    method = only(only(result["processes"])["methods"])
    assert method["cause"] == cause and words in method["detail"]


@pytest.mark.parametrize(
    "cause, with_file, without",
    [
        ("module_not_precompiled", "proved", "proved"),
        ("body_rejected", "proved", "inconclusive"),
        ("aggressive_optimization", "proved", "inconclusive"),
        ("not_compiled", "inconclusive", "inconclusive"),
    ],
)
def test_an_unknown_cause_counts_only_as_what_it_can_be(tmp_path, cause, with_file, without):
    def verdict(*options):
        arguments = "verify", "-", "--expect", tmp_path / "expect.json", *options
        return run_json(*arguments, stdin=trace(AGGRESSIVE), status=(0, 1, 4))["verdict"]

    (tmp_path / "expect.json").write_text(json.dumps([{"max_jitted": 0, "cause": cause}]))
    assert verdict(*changed(tmp_path, FLAGS, b"\x08\x00\x96\x00")) == with_file
    assert verdict("--no-images") == without


def test_a_module_pattern_that_matches_nothing_is_pointed_out():
    def text(pattern):
        return run("startup", "-", "--no-images", "--module", pattern, stdin=trace(THROWS)).stdout

    assert "matches no module" in text("Planted.dll")
    assert "matches no module" not in text("CoreLib")


@pytest.mark.parametrize(
    "parameter, shown",
    [("class Tables<!0,!1>", "Tables<int, Guid>"), ("class <>c", "<>c"), ("class <Run>d__1<!1>", "<Run>d__1<Guid>")],
)
def test_a_nested_type_in_a_signature_gets_its_arguments(parameter, shown):
    body = Body("App.Map`2[System.Int32,System.Guid].Add", perf.HEAP, "Tier0", signature=f"void  ({parameter})")
    assert f"Add({shown})" in run("startup", "-", "--no-images", stdin=trace(body)).stdout


@pytest.mark.parametrize("maker, advised", [("RequestDelegateFactory", True), ("Other", False)])
def test_the_handler_of_a_minimal_api_has_a_source_generator(maker, advised):
    http = Module("/dotnet/Microsoft.AspNetCore.Http.Extensions.dll", ready_to_run=True)
    caller = Body(f"Microsoft.AspNetCore.Http.{maker}.Create", perf.HEAP + 0x1000, "Tier0", module=http)
    made = Body("dynamicClass.lambda_method1", perf.HEAP, "FullOpts", flags=clr.DYNAMIC)
    events = Trace().add(clr.runtime_information(), load(http), load(made.module), load(caller))
    content = events.add(clr.jitting_started(made), stack=[caller]).add(load(made)).bytes()
    assert ("EnableRequestDelegateGenerator" in run("startup", "-", "--no-images", stdin=content).stdout) is advised


def test_the_given_files_come_before_a_later_publish_to_the_same_folder(tmp_path):
    changed(tmp_path, FLAGS, b"\x08\x00\x96\x00")
    module = Image(FOLDER, "Planted").module(f"{tmp_path}/")
    body = Body("Planted.Bodies.Aggressive", perf.HEAP, "Tier0", module=module, signature="int32  (int32)", token=0)

    def cause(*options):
        return only(only(run_json("startup", "-", *options, stdin=trace(body))["processes"])["methods"])["cause"]

    assert (cause(), cause("--images", FOLDER)) == ("unknown", "aggressive_optimization")
