"""Which version an address belongs to at a time, and how bodies become methods and sequences."""
import dataclasses
import random

import pytest

from support import clr
from support.clr import APP, Body, Module, load, rundown, unload
from support.nettrace import Trace
from support.tool import method_of, process_of, report

CORELIB = Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)
WORK = Body("App.Program.Work", 0x1000, "Tier0")


def read(trace, cut=False):
    return process_of(report("-", "--no-images", stdin=trace.bytes(cut)))


def from_start():
    return Trace().add(clr.runtime_information(), load(CORELIB), load(APP), at=0)


def self_by_name(process):
    return {method["name"]: method["self"] for method in process["methods"]}


def test_a_sample_goes_to_the_version_that_ran():
    fast = WORK.then("Tier1", 0x2000, size=0x40)
    trace = from_start().add(load(WORK), at=1).sample(WORK, count=3).add(load(fast))
    trace.sample(fast, count=5).sample(WORK, count=2)
    versions = method_of(read(trace), WORK.name)["versions"]
    assert [(v["tier"], v["address"], v["size"], v["self"]) for v in versions] == [
        ("Tier0", "0x1000", 0x100, 5), ("Tier1", "0x2000", 0x40, 5)]


def test_a_return_address_belongs_to_the_call_before_it():
    follower = Body("App.Program.Next", 0x1100)
    trace = from_start().add(load(WORK), load(follower)).sample(0x1100, 0x1100)
    process = read(trace)
    assert self_by_name(process) == {follower.name: 1, WORK.name: 0}
    assert method_of(process, WORK.name)["inclusive"] == 1


def test_an_unnamed_leaf_is_not_charged_to_its_caller():
    process = read(from_start().add(load(WORK)).sample(0x9000, WORK, count=4).sample(count=2))
    assert [process["samples"][key] for key in ("named", "unresolved", "no_stack")] == [0, 4, 2]
    assert process["unnamed"] == [{"module": None, "reason": "unknown_code", "area": "unknown", "self": 4}]
    assert method_of(process, WORK.name)["inclusive"] == 4


def test_recursion_through_several_versions_counts_once():
    fast = WORK.then("Tier1", 0x2000)
    trace = from_start().add(load(WORK), load(fast)).sample(fast, fast, WORK, WORK, count=3)
    assert method_of(read(trace), WORK.name)["inclusive"] == 3


def test_code_has_no_name_before_its_load_or_after_its_unload():
    stub = Body("dynamicClass.Stub", 0x1000, "FullOpts", flags=clr.DYNAMIC, token=0)
    trace = from_start().sample(stub, at=1).add(load(stub), at=2).sample(stub, at=3)
    trace.add(unload(stub), at=4).sample(stub, at=5).add(load(Body("App.Program.Later", 0x5000)), at=6)
    process = read(trace)
    assert (process["samples"]["named"], process["samples"]["unresolved"]) == (1, 2)


def test_the_unloads_of_an_exiting_process_erase_no_name():
    trace = from_start().add(load(WORK), at=1).add(unload(WORK), unload(APP), at=5).sample(WORK, at=6)
    assert self_by_name(read(trace.add(*rundown(APP, WORK)))) == {WORK.name: 1}


@pytest.mark.parametrize("with_rundown", [True, False])
def test_a_body_compiled_after_the_unloads_at_exit_joins_its_method(with_rundown):
    counting = WORK.then("Tier0Instrumented", 0x2000)
    fast = counting.then("Tier1", 0x3000)
    trace = from_start().add(load(WORK), load(counting), at=1).add(unload(WORK), unload(counting), at=5)
    trace.add(load(fast), at=6, tid=2).add(unload(APP), at=7)
    if with_rundown:
        trace.add(*rundown(APP, WORK, counting, fast))
    assert method_of(read(trace), WORK.name)["sequence"] == ["Tier0", "Tier0Instrumented", "Tier1"]


def test_a_dynamic_namesake_of_another_size_is_another_method():
    gone = Body("dynamicClass.lambda_method", 0x1000, "FullOpts", size=0x20, flags=clr.DYNAMIC, token=0)
    stays = Body(gone.name, 0x1000, "FullOpts", size=0x80, flags=clr.DYNAMIC, token=0)
    trace = Trace().sample(gone, at=1, count=2).add(unload(gone), at=5).sample(stays, at=6, count=3)
    methods = read(trace.add(*rundown(APP, stays)))["methods"]
    assert [(m["versions"][0]["size"], m["self"]) for m in methods] == [(0x80, 3), (0x20, 2)]


def tenants(seed):
    """Dynamic methods that take turns at three addresses and two MethodIDs, and each one's samples."""
    chance, steps, expected = random.Random(seed), [], {}
    for number in range(30):
        body = Body(f"dynamicClass.Tenant{number}", 0x1000 + 0x40 * chance.randrange(3), "FullOpts", token=0,
                    flags=clr.DYNAMIC, method_id=0x7000 + 8 * chance.randrange(2))
        expected[body.name] = chance.randrange(6)
        steps += [(20 * number + 1, load(body)), (20 * number + 15, unload(body))]
        steps += [(20 * number + 2 + index, 0x10C0) for index in range(expected[body.name])]
    return steps, expected


def play(steps):
    trace = from_start()
    for time, step in steps:
        trace.sample(step, at=time) if isinstance(step, int) else trace.add(step, at=time, tid=2)
    return trace


@pytest.mark.parametrize("seed", range(5))
def test_reused_addresses_and_ids_keep_their_tenants_in_any_order(seed):
    steps, expected = tenants(seed)
    in_order = read(play(steps))
    assert self_by_name(in_order) == expected
    assert {tuple(method["sequence"]) for method in in_order["methods"]} == {("FullOpts",)}
    random.Random(seed).shuffle(steps)
    assert read(play(steps)) == in_order


def test_code_known_only_from_the_rundown_starts_at_the_last_unload_of_its_address():
    gone = Body("dynamicClass.Gone", 0x1000, "FullOpts", flags=clr.DYNAMIC, token=0)
    stays = Body("dynamicClass.Stays", 0x1000, "FullOpts", flags=clr.DYNAMIC, token=0)
    trace = Trace().sample(gone, at=1, count=2).add(unload(gone), at=5).sample(stays, at=6, count=3)
    assert self_by_name(read(trace.add(*rundown(APP, stays)))) == {gone.name: 2, stays.name: 3}


@pytest.mark.parametrize("seed", range(8))
def test_a_body_without_a_load_starts_at_the_last_unload_that_it_overlaps(seed):
    """Bodies of any size follow each other in a small heap, and only their unloads are recorded."""
    chance, trace, bodies, expected = random.Random(seed), Trace(), [], {}
    for number in range(25):
        bodies.append(Body(f"dynamicClass.Body{number}", 0x1000 + 0x10 * chance.randrange(24), "FullOpts", token=0,
                           size=0x10 * chance.randint(1, 6), flags=clr.DYNAMIC))
        expected[bodies[-1].name] = 0
    for now, unloaded in enumerate(bodies):
        for address in range(0x1008, 0x11E0, 0x10):
            trace.sample(address, at=2 * now + 1)
            for number, body in enumerate(bodies[now:], now):
                hidden = any(other.start < body.start + body.size and body.start < other.start + other.size
                             for other in bodies[now:number])
                expected[body.name] += body.start <= address < body.start + body.size and not hidden
        trace.add(unload(unloaded), at=2 * now + 2)
    assert self_by_name(read(trace)) == expected


@pytest.mark.parametrize("kept", [8, 16, 24, 32])
def test_a_record_whose_end_was_zeroed_makes_no_version(kept):
    whole = clr.listed(WORK)
    zeroed = dataclasses.replace(whole, payload=whole.payload[:kept].ljust(len(whole.payload), b"\0"))
    result = report("-", stdin=Trace().add(load(APP), zeroed).bytes())
    assert process_of(result)["methods"] == [] and not result["trace"]["complete"]


def test_a_cold_part_is_no_second_step():
    cold = Body(WORK.name, 0x8000, "Tier0", size=0x20, flags=clr.COLD)
    method = method_of(read(from_start().add(load(WORK), load(cold)).sample(WORK).sample(cold)), WORK.name)
    assert method["sequence"] == ["Tier0"] and method["self"] == 2
    assert [method["versions"][0][key] for key in ("size", "cold_address", "cold_size")] == [0x120, "0x8000", 0x20]


def test_a_rundown_is_ordered_by_rejit_id_and_not_doubled():
    middle = WORK.then("Tier0Instrumented", 0x3000)
    last = middle.then("Tier1", 0x2000)
    method = method_of(read(Trace().add(load(last)).add(*rundown(APP, last, WORK, middle))), WORK.name)
    assert [(v["tier"], v["source"], v["load_ms"] is None) for v in method["versions"]] == [
        ("Tier0", "rundown", True), ("Tier0Instrumented", "rundown", True), ("Tier1", "event", False)]


def test_a_gap_of_any_width_is_one_unseen_step():
    trace = from_start().add(load(WORK), load(WORK.then("Tier1", 0x2000, rejit_id=2**40)))
    assert method_of(read(trace), WORK.name)["sequence"] == ["Tier0", "Unseen", "Tier1"]


def test_instantiations_that_share_a_name_stay_apart():
    others = [Body("App.Box.Pick", start, "Tier0", method_id=start, flags=clr.GENERIC) for start in (0x1000, 0x2000)]
    process = read(from_start().add(*map(load, others)))
    assert [method["sequence"] for method in process["methods"]] == [["Tier0"], ["Tier0"]]


SPIN = Body("System.Threading.SpinWait.SpinOnce", 0x4000, "Tier1", module=CORELIB, rejit_id=1)


@pytest.mark.parametrize("trace, first", [
    (lambda: from_start().add(load(SPIN)), "ReadyToRun"),
    (lambda: from_start().drop(5).add(load(SPIN)), "Unseen"),
    (lambda: Trace().add(load(SPIN), *rundown(CORELIB)), "Unseen"),
    (lambda: from_start().add(load(Body(SPIN.name, 0x4000, "Tier1", rejit_id=1))), "Unseen"),
], ids=["every load seen", "events lost", "attached late", "module not precompiled"])
def test_a_precompiled_first_step_is_implied_only_when_no_load_can_be_missing(trace, first):
    method = method_of(read(trace()), SPIN.name)
    assert method["sequence"] == [first, "Tier1"]
    assert method["versions"][0]["source"] == "implied"


def test_an_event_without_names_gives_a_token_and_no_guess():
    process = read(from_start().add(load(WORK, verbose=False)).sample(WORK, count=2))
    assert [(m["name"], m["method"], m["self"]) for m in process["methods"]] == [("App!0x06000001", None, 0)]
    assert process["unnamed"] == [{"module": "App", "reason": "nameless_method", "area": "managed", "self": 2}]
    assert process["modules"][0]["self"] == 2


@pytest.mark.parametrize("lost, named", [(0, [1, 2, 4]), (3, [0, 2, 4])])
def test_after_a_loss_a_reused_address_is_named_only_between_a_load_and_its_end(lost, named):
    """First's unload may have been lost, with all of another body. Nothing else ever had the stub's address."""
    first, second, stub = (Body(f"dynamicClass.{name}", start, "FullOpts", flags=clr.DYNAMIC)
                           for name, start in [("First", 0x1000), ("Second", 0x1080), ("Stub", 0x1180)])
    trace = Trace().add(load(APP), load(first), load(stub)).sample(0x1090).drop(lost)
    trace.add(load(second)).sample(0x1090, count=2).add(unload(second)).sample(stub, count=4)
    process = process_of(report("-", stdin=trace.bytes()))
    assert [method_of(process, body.name)["self"] for body in (first, second, stub)] == named


def test_callers_whose_addresses_differ_only_in_high_or_low_bits():
    starts = [0x10, 0x12, 0x10 + (1 << 20), 0x10 + (1 << 32), 0x10 + (1 << 46)]
    callers = [Body(f"App.Program.Caller{index}", start, size=2) for index, start in enumerate(starts)]
    trace = from_start().add(load(WORK), *map(load, callers), at=1)
    for leaf in range(3):
        for count, caller in enumerate(callers, 1):
            trace.sample(WORK.start + leaf, caller.start + 2, count=count)
    process = read(trace)
    assert [method_of(process, caller.name)["inclusive"] for caller in callers] == [3, 6, 9, 12, 15]


def test_samples_that_do_not_fit_in_memory_are_summed_as_a_few_are():
    """From 131,072 samples on, the sums of the first pass serve the later ones, unless samples are selected."""
    old, new = (Body(f"App.Program.{name}", 0x2000) for name in ("Old", "New"))
    trace = from_start().add(load(WORK), load(old), at=1)
    trace.sample(WORK, WORK, count=131_072, every=0.001).sample(old, WORK, count=5, tid=2)
    content = trace.add(load(new), at=200).sample(new, WORK, count=7, tid=2, external=True).bytes()
    for selection, work, threads in ([], 131_072, [131_072, 12]), (["--thread", "2"], 0, [12]):
        process = process_of(report("-", "--no-images", *selection, stdin=content))
        assert self_by_name(process) == {WORK.name: work, old.name: 5, new.name: 7}
        assert method_of(process, WORK.name)["inclusive"] == work + 12
        assert [thread["samples"] for thread in process["threads"]] == threads
        assert process["samples"]["external"] == 7
