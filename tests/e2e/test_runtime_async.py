"""Runtime-async methods, their thunks and their resumption stubs. Addresses come from Crossgen2's map of the sample."""
import struct

import pytest

from support import clr, perf
from support.images import Image, assert_matches_map
from support.nettrace import Trace
from support.tool import SAMPLES, codes, method_of, only, process_of, report, run, run_json

FOLDER = SAMPLES / "runtime-async"
FLOW = Image(FOLDER, "Flow")
MODULE = FLOW.module()
BASE = 0x7F00_0000_0000
TASK_OF_LONG = "class System.Threading.Tasks.Task`1<int64>  (int32)"
LONG = "int64  (int32)"
REFUTED, INCONCLUSIVE = 1, 4


def node(symbol):
    return only(node for node in FLOW.nodes if node.symbol == "Flow_Flow__" + symbol)


def precompiled(symbol, name, signature, token):
    return clr.Body(name, BASE + node(symbol).rva, "ReadyToRun", node(symbol).size, MODULE, signature, token)


MAIN = precompiled("Main", "Flow.Main", "void  ()", 0x06000006)
THUNK = precompiled("Mix", "Flow.Mix", TASK_OF_LONG, 0x06000001)
MIX = precompiled("<AsyncCallable>Flow_Flow__Mix", "Flow.Mix", LONG, 0x06000001)
RESUME = BASE + node("<Resume>Flow_Flow__<AsyncCallable>Flow_Flow__Mix").rva


def started(*bodies):
    return Trace().add(clr.runtime_information("11.0.0"), clr.load(MODULE), *map(clr.load, bodies))


def promoted(body):
    instrumented = body.then("Tier1Instrumented", 0x10000)
    return instrumented, instrumented.then("Tier1", 0x20000)


def sequences(process):
    return sorted((each["name"], each["sequence"]) for each in process["methods"] if each["name"] != "Flow.Main")


def verify(trace, pattern, *options, status=0):
    run("verify", trace, "--method", "Mix", "--sequence", pattern, *options, status=status)


def test_every_body_of_the_image_is_named_as_in_its_map():
    methods = run_json("image", FLOW.path)["methods"]
    assert_matches_map(methods, FLOW.nodes)
    for method in methods:
        symbol = only(node.symbol for node in FLOW.nodes if node.rva == int(method["rva"], 16))
        is_variant = "<AsyncCallable>" in symbol
        assert method["method"].endswith("@resume") == ("<Resume>" in symbol)
        assert method["method"].endswith("@thunk") == (not is_variant and not symbol.endswith(("Ready", "Main")))
        assert ("Task" in method["signature"]) == (not is_variant and not symbol.endswith("Main"))


def test_an_images_async_variant_joins_its_jitted_versions(tmp_path):
    trace = started().add(clr.entry_point(MAIN), *map(clr.load, promoted(MIX)))
    trace.sample(MIX.start + 9, count=5).sample(THUNK.start + 9, count=3).sample(RESUME + 3, count=2)
    path = trace.add(*clr.rundown(MODULE, MAIN)).write(tmp_path / "t")
    process = process_of(report(path, "--images", FOLDER))
    assert sequences(process) == [("Flow.Mix", ["ReadyToRun", "Tier1Instrumented", "Tier1"]),
                                  ("Flow.Mix@resume", ["ReadyToRun"]), ("Flow.Mix@thunk", ["ReadyToRun"])]
    assert [method_of(process, "Flow.Mix" + end)["self"] for end in ("", "@thunk", "@resume")] == [5, 3, 2]
    verify(path, "ReadyToRun .* Tier1", "--images", FOLDER)


def test_only_the_image_tells_a_precompiled_thunk_of_the_rundown(tmp_path):
    later = promoted(MIX)
    path = started(*later).sample(MIX).add(*clr.rundown(MODULE, MAIN, THUNK, MIX, *later)).write(tmp_path / "t")
    verify(path, "ReadyToRun .* Tier1", "--images", FOLDER)
    verify(path, "ReadyToRun .* Tier1", "--no-images", status=INCONCLUSIVE)


def test_both_halves_of_a_method_that_is_not_async_are_its_code(tmp_path):
    task = precompiled("Ready", "Flow.Ready", TASK_OF_LONG, 0x06000002)
    variant = precompiled("<AsyncCallable>Flow_Flow__Ready", "Flow.Ready", LONG, 0x06000002)
    later = promoted(variant)
    path = started(*later).sample(task).add(*clr.rundown(MODULE, MAIN, task, variant, *later)).write(tmp_path / "t")
    assert [name for name, _ in sequences(process_of(report(path, "--images", FOLDER)))] == ["Flow.Ready"] * 2


@pytest.mark.parametrize("wrapped, result", [
    (TASK_OF_LONG, LONG),
    ("instance value class System.Threading.Tasks.ValueTask  ()", "instance void  ()"),
    ("generic class System.Threading.Tasks.Task`1<class List`1<!!0>>  (!!0)", "generic class List`1<!!0>  (!!0)"),
])
def test_a_jitted_thunk_refutes_no_sequence(wrapped, result, tmp_path):
    first = clr.Body("Flow.Mix", 0x1000, "Tier0", signature=result)
    bodies = clr.Body("Flow.Mix", 0x3000, "FullOpts", signature=wrapped), first, first.then("Tier1", 0x2000)
    path = started(clr.APP, *bodies).add(*clr.rundown(clr.APP, *bodies)).write(tmp_path / "t")
    assert sequences(process_of(report(path))) == [("Flow.Mix", ["Tier0", "Tier1"]), ("Flow.Mix@thunk", ["FullOpts"])]
    verify(path, "Tier0 Tier1")
    verify(path, "FullOpts", status=REFUTED)


@pytest.mark.parametrize("name, other", [("Flow.Mix", "int64  (int64)"), ("Flow.op_Implicit", LONG)])
def test_an_overload_is_no_thunk(name, other):
    trace = started(clr.Body(name, 0x3000, "FullOpts", signature=TASK_OF_LONG),
                    clr.Body(name, 0x1000, "Tier0", signature=other))
    assert sequences(process_of(report("-", stdin=trace.bytes()))) == [(name, ["FullOpts"]), (name, ["Tier0"])]


@pytest.mark.parametrize("side_file", ["map", "jitdump"])
def test_a_thunk_in_perfs_side_files(side_file, tmp_path):
    task = "class [System.Runtime]System.Threading.Tasks.Task`1<int64>"
    bodies = [(start, 0x100, f"{result} [Flow] Flow::Mix(int32)[{tier}]") for start, result, tier in (
        (0x1000, task, "Optimized"), (0x2000, "int64", "QuickJitted"), (0x3000, "int64", "OptimizedTier1"))]
    if side_file == "map":
        (tmp_path / f"perf-{perf.PID}.map").write_bytes(perf.perf_map(*bodies))
    else:
        timed = [(at, *body) for at, body in enumerate(bodies, 1)]
        (tmp_path / f"jit-{perf.PID}.dump").write_bytes(perf.jitdump(*timed))
    data = perf.Data()
    data.comm("flow")
    data.mmap(0x1000, 0x4000, "//anon")
    data.sample(0x3010, at=10)
    data.write(tmp_path / "perf.data")
    process = process_of(report(tmp_path / "perf.data", "--with", only(tmp_path.glob(f"*-{perf.PID}.*"))))
    assert sequences(process) == [("Flow.Mix", ["Tier0", "Tier1"]), ("Flow.Mix@thunk", ["FullOpts"])]


def test_the_lines_of_an_async_variant_and_none_for_its_thunk(tmp_path):
    trace = started()
    for body in MIX, THUNK:
        for offset in range(body.size):
            trace.sample(body.start + offset)
    path = trace.add(*clr.rundown(MODULE, MAIN, MIX, THUNK)).write(tmp_path / "t")
    result = run_json("annotate", path, "--method", "Mix", "--images", FOLDER)
    source = (FOLDER / "Flow.cs").read_text().splitlines()
    statements = {source[line["line"] - 1].strip() for line in method_of(result, "Flow.Mix")["lines"]}
    assert statements >= {"await Task.Yield();", "for (int i = 0; i < rounds; i++) sum += i * (sum | 1); // hot"}
    assert statements <= {line.strip() for line in source[10:17]}
    assert not method_of(result, "Flow.Mix@thunk")["lines"]


@pytest.mark.parametrize("major, untested", [(26, False), (27, True)])
def test_an_image_newer_than_those_tested_gets_a_finding(major, untested, tmp_path):
    header = b"RTR\0" + struct.pack("<H", 26)
    assert FLOW.data.count(header) == 1
    (tmp_path / "Flow.dll").write_bytes(FLOW.data.replace(header, header[:4] + struct.pack("<H", major)))
    path = started().sample(MIX.start + 9).add(*clr.rundown(MODULE, MAIN)).write(tmp_path / "t")
    result = report(path, "--images", tmp_path)
    assert method_of(process_of(result), "Flow.Mix")["self"] == 1
    assert ("image_untested" in codes(result)) == untested
