"""A generic method's own type arguments, from MethodDetails and BulkType, and how names show them."""
import random
import struct

import pytest

from support import clr, ctf
from support.clr import APP, Body, load
from support.clr_startup import CLASS, INT32, Type, bulk_type, instantiated, method_details, type_load_stop
from support.etl import Etl
from support.images import Image
from support.nettrace import Trace
from support.tool import codes, only, process_of, report, run

MILL = Image("linux-x64")
BASE = 0x7F1234560000
INT, LONG = Type("System.Int32", 0x10, element=INT32), Type("System.Int64", 0x20, element=INT32 + 2)
CANON = Type("System.__Canon", 0x30, element=CLASS)
INNER, GO = Type("Inner", 0x40), Body("App.Outer+Inner.Go", 0x100)


def generic(number=0, name="App.Program.Pick", signature="generic void  (!!0)", **more):
    more = {"flags": clr.GENERIC, "method_id": 0x70 + number, **more}
    return Body(name, 0x9000 + 0x1000 * number, signature=signature, **more)


def methods(tmp_path, *events):
    path = Trace().add(load(APP), *events).write(tmp_path / "trace")
    return process_of(report(path, "--no-images", command="rejit"))["methods"]


def arguments(tmp_path, *events):
    found = methods(tmp_path, *events)
    return [method["type_arguments"] for method in found if method["method"] == "Pick"]


def test_each_instantiation_has_its_own(tmp_path):
    pair = Type("App.Pair`2[System.Int32,App.Outer+Inner]", 0x50, (INT.id, INNER.id))
    events = [*instantiated(generic(0), INT), *instantiated(generic(1), CANON, LONG), *instantiated(generic(2), pair),
              load(generic(3))]
    assert arguments(tmp_path, *events) == ["System.Int32", "System.__Canon,System.Int64", pair.name, None]


def test_in_every_container(tmp_path):
    events = [load(APP), *instantiated(generic(), INT)]
    windows = Etl()
    windows.process(0, 100, "App.exe").tell(1, *events)
    names = ["ModuleLoad_V2", "BulkType", "MethodDetails", "MethodLoadVerbose_V1"]
    linux = ctf.Trace()
    linux.packet(*(ctf.runtime_event(name, 1000 + index, [("all", "bytes", event.payload)], packed=True)
                   for index, (name, event) in enumerate(zip(names, events, strict=True))))
    for path in windows.write(tmp_path / "app.etl"), linux.write(tmp_path / "lttng"):
        assert only(process_of(report(path, "--no-images", command="rejit"))["methods"])["type_arguments"] == INT.name


@pytest.mark.parametrize("own, evidence, expected", [
    (INNER, [], None),
    (INNER, [type_load_stop(1, "App.Outer+Inner", type_id=INNER.id)], "App.Outer+Inner"),
    (INNER, [type_load_stop(1, "Inner", type_id=INNER.id)], "Inner"),
    (INNER, [type_load_stop(1, "App.Outer+OtherInner", type_id=INNER.id)], None),
    (INNER, [type_load_stop(1, "App.Outer+Inner", type_id=0x999)], None),
    (Type("<Run>d__1`1[System.Int32]", 0x40, (INT.id,)),
     [type_load_stop(1, "App.Job+<Run>d__1`1<System.Int32>", type_id=0x40)], "App.Job+<Run>d__1`1[System.Int32]"),
    (Type("<I<A,B>.Run>d__1", 0x40), [type_load_stop(1, r"App.Job+<I<A\,B>.Run>d__1", type_id=0x40)],
     r"App.Job+<I<A\,B>.Run>d__1"),
    (INNER, [method_details(GO, owner=INNER.id), load(GO)], "App.Outer+Inner"),
    (Type("", 0x40), [], None),
])
def test_a_nested_type_is_named_whole_or_not_at_all(tmp_path, own, evidence, expected):
    assert arguments(tmp_path, *instantiated(generic(), own), *evidence) == [expected]


def test_ids_that_come_back_after_an_unload(tmp_path):
    events = []
    for number, name in enumerate(["Plug.First", "Plug.Second"]):
        plug = clr.Module(f"/app/Plug{number}.dll")
        body = generic(number, module=plug, method_id=0x70)
        events += [load(plug), clr.assembly(plug, "Plug", collectible=True),
                   *instantiated(body, Type(name, 0x40, module=plug)), clr.unload(plug)]
    assert arguments(tmp_path, *events) == ["Plug.First", "Plug.Second"]


def test_an_id_that_alternates_is_not_guessed(tmp_path):
    names = ["App.First", "App.Second"] * 2
    events = [event for number, name in enumerate(names) for event in instantiated(generic(number), Type(name, 0x40))]
    found = arguments(tmp_path, *events)
    assert all(got in (None, name) for got, name in zip(found, names, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_types_may_form_cycles_and_long_chains(tmp_path, seed):
    rng = random.Random(seed)
    count = 20_000
    types = [Type(f"App.T{n}`2[A,B]", n + 1,
                  ((n + 1) % count + 1, rng.choice([n + 1, n + 2, rng.randrange(2 * count)]))) for n in range(count)]
    events = [bulk_type(*types[first:first + 400]) for first in range(0, count, 400)]
    huge = [method_details(generic(1), *[1] * 8000), load(generic(1))]
    assert arguments(tmp_path, *events, method_details(generic(), 1), load(generic()), *huge) == ["App.T0`2[A,B]", None]


def test_a_count_beyond_the_payload_is_a_loss(tmp_path):
    whole = bulk_type(INT)
    lying = clr.Event(clr.RUNTIME, 15, struct.pack("<I", 2**32 - 1) + whole.payload[4:])
    path = Trace().add(lying, method_details(generic(), INT.id), load(generic())).write(tmp_path / "trace")
    result = report(path, "--no-images", command="rejit")
    assert only(process_of(result)["methods"])["type_arguments"] == INT.name and "damaged" in codes(result)


def test_precompiled_bodies_join_their_instantiations(tmp_path):
    """As in test_images.test_an_instantiation_is_not_guessed, but the events say which is Sift<int>."""
    trace = Trace().add(load(clr.Module("/nowhere/System.Private.CoreLib.dll")), load(MILL.module()))
    callers = [BASE + rva for rva in MILL.return_sites().values()]
    for ending in "Grind", "Sift<Int32>", "Sift<System___Canon>":
        trace.sample(BASE + MILL.node(ending).rva + 2, *callers, count=3)
    for number, argument in enumerate([LONG, INT]):
        trace.add(*instantiated(generic(number, "Mill.Stones.Sift", "generic int64  (!!0[],int32)", rejit_id=1,
                                        module=MILL.module(), token=0x06000007), argument))
    result = report(trace.write(tmp_path / "trace"), "--images", MILL.path)
    sifts = {m["type_arguments"]: [v["source"] for v in m["versions"]]
             for m in process_of(result)["methods"] if m["method"] == "Sift"}
    assert sifts == {INT.name: ["image", "event"], LONG.name: ["implied", "event"], CANON.name: ["image"]}
    assert "bodies_unpaired" not in codes(result)


SHOWN = [
    ("App.P.Two", "generic void  (class System.Collections.Generic.List`1<!!1>,!!0[])", [INT, CANON],
     "App.P.Two<int, __Canon>(List<__Canon>, int[])", "App.P.Two(List<T2>, T[])",
     "Two<int, __Canon>(List<!!1>, !!0[])"),
    ("App.Map`2[App.Pair`2[System.Int32,System.Byte],System.Int64].Put", "instance generic void  (!1&,!0,!!0)", [INT],
     "App.Map<Pair<int, byte>, long>.Put<int>(long&, Pair<int, byte>, int)", "Put(long&, Pair<int, byte>, U)",
     "Put(!1&, !0, !!0)"),
    ("App.P.Long", "generic void  (!!0&,!!7)", [Type("App." + "L" * 90, 0x60)],
     f"App.P.Long<{'L' * 90}>(T&, T8)", "Long(T&, T8)", "Long(!!0&, !!7)"),
]


@pytest.mark.parametrize("name, signature, types, shown, in_diff, in_1_0_0", SHOWN, ids=["method", "type", "long"])
def test_parameters_are_shown_as_their_arguments_and_can_be_typed_back(tmp_path, name, signature, types, shown, in_diff,
                                                                       in_1_0_0):
    body, other = generic(0, name, signature), Body("App.P.Other", 0x100)
    path = Trace().add(load(other), *instantiated(body, *types)).sample(body).sample(other).write(tmp_path / "trace")
    assert shown in run("report", path, "--no-images", env={"COLUMNS": "300"}).stdout
    for typed in shown, in_diff, in_1_0_0:
        method = only(process_of(report(path, "--no-images", "--method", typed))["methods"])
        assert (method["name"], method["signature"]) == (name, signature)
