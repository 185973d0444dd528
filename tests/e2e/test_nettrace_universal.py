"""Nettrace 6 with the Universal providers: many processes, mappings, symbols and weighted samples."""
import json
import re

from support import clr
from support.perf_map import jitted_bodies
from support.tool import SAMPLES, codes, method_of, process_of, report, run
from support.universal import JIT_MEMORY, KERNEL, Machine, two_programs


def read(trace, *options):
    return report("-", "--no-images", *options, stdin=trace.bytes())


def hits(result, pid):
    return {method["name"]: method["self"] for method in process_of(result, pid)["methods"] if method["self"]}


def modules(result):
    return {process["pid"]: [module["name"] for module in process["modules"]] for process in result["processes"]}


def library(trace, pid, path, symbol, **when):
    return trace.mapping(pid, 0x1000, 0x1000, path, **when).symbol(pid, 0x1100, 0x100, symbol, **when)


RECORDED = SAMPLES / "collect-linux/orchard.nettrace.gz"
LOGGED = jitted_bodies(RECORDED.with_name("orchard.truth.txt").read_text())


def test_a_recorded_file_has_the_bodies_that_the_runtime_logged():
    result = report(RECORDED, "--no-images")
    process = process_of(result)
    own = [method for method in process["methods"] if method["module"] == "Orchard"]
    for method in own:
        found = [(v["tier"], int(v["address"], 16), v["size"]) for v in method["versions"] if v["address"]]
        assert found == [body for body in LOGGED[method["name"]] if body in found]
    assert {method["name"] for method in own[:2]} == {"Orchard.Grove.Pick", "Orchard.Press.Crush"}
    assert result["trace"]["complete"] and process["samples"]["named"] > 0.9 * process["samples"]["total"]
    assert not {"[heap]", "[stack]"} & {module["name"] for module in process["modules"]}


def test_a_recorded_file_refutes_no_sequence_that_the_runtime_logged():
    checks = [{"method": f"^{re.escape(name)}$", "sequence": [tier for tier, *_ in bodies]} for name, bodies in LOGGED.items()]
    done = run("verify", RECORDED, "--no-images", "--json", "--expect", "-", stdin=json.dumps(checks).encode(), status=4)
    assert {check["verdict"] for check in json.loads(done.stdout)["checks"]} == {"proved", "inconclusive"}


def test_a_mapping_that_ends_one_byte_late_does_not_take_the_next_ones_first():
    trace = Machine().process(7, "app").mapping(7, 0x2000, 0x1001, "/lib/b.so").mapping(7, 0x1000, 0x1001, "/lib/a.so")
    assert {m["name"]: m["self"] for m in process_of(read(trace.cpu(7, 0x2000)))["modules"]} == {"a.so": 0, "b.so": 1}


def test_a_creation_does_not_show_that_the_runtime_was_traced_from_its_start():
    """The recorder also sends one for a process that it finds running."""
    trace = Machine().process(7, "app", created=True).add(clr.load(clr.Body("Shop.Cart.Total", 0x1100)), pid=7, tid=7)
    assert "started_late" in codes(read(trace))


def test_a_child_that_runs_another_program_does_not_keep_its_parents_runtime():
    trace = Machine().process(7, "app").forked_mapping([9, 7, 11], 0x1000, 0x1000, "/dotnet/libcoreclr.so")
    trace.process(9, "sh", created=True).mapping(9, 0x4000, 0x1000, "/bin/sh")
    result = read(trace.cpu(7, 0x1010).cpu(9, 0x4010).cpu(11, 0x1010))
    assert modules(result) == {7: ["libcoreclr.so"], 9: ["sh"], 11: ["libcoreclr.so"]}
    assert 9 not in {finding["pid"] for finding in result["findings"] if finding["code"] == "no_method_events"}


def test_a_parent_that_is_listed_late_keeps_its_mappings():
    trace = Machine().forked_mapping([9, 7], 0x1000, 0x1000, "/dotnet/libcoreclr.so").process(7, "app", created=True)
    result = read(trace.mapping(7, 0x8000, 0x1000, JIT_MEMORY).process(9, "sh", created=True).cpu(7, 0x1010).cpu(9, 0x10))
    assert modules(result) == {7: ["libcoreclr.so"], 9: []}


def test_each_process_has_its_own_names_for_an_address():
    result = read(two_programs())
    assert result["trace"].items() >= {"format": "nettrace", "format_version": 6, "sample_source": "perf",
                                       "sample_interval_ms": 1, "complete": True, "events_lost": 0}.items()
    assert {p["pid"]: p["name"] for p in result["processes"]} == {7: "shop", 9: "till"}
    assert hits(result, 7) == {"Shop.Cart.Total": 8, "memcpy": 2, "schedule": 1}
    assert hits(result, 9) == {"Till.Drawer.Open": 4}
    assert "damaged" not in codes(result)


def test_symbols_give_tiers_and_modules_but_no_load_times():
    process = process_of(read(two_programs()), 7)
    total = method_of(process, "Shop.Cart.Total")
    assert [(v["tier"], v["self"], v["load_ms"], v["source"]) for v in total["versions"]] == [
        ("Tier0", 3, None, "symbols"), ("Tier1", 5, None, "symbols")]
    assert (total["module"], total["inclusive"]) == ("Shop", 11)
    assert method_of(process, "memcpy")["module"] == "libc.so.6"
    assert {thread["tid"]: thread["name"] for thread in process["threads"]}[8] == "worker"


def test_a_sample_counts_once_and_its_weight_is_summed():
    result = read(two_programs())
    assert result["trace"]["weight_unit"] == "intervals"
    assert method_of(process_of(result, 9), "Till.Drawer.Open")["self_weight"] == 12


def test_context_switches_are_a_counter_of_their_own():
    result = read(two_programs(frequency=10**7), "--counter", "cswitch")
    waiting = method_of(process_of(result, 7), "schedule")
    assert (result["trace"]["weight_unit"], waiting["self"], waiting["self_weight"]) == ("ns", 2, 180_000)


def test_the_runtimes_events_outrank_a_symbol():
    first = clr.Body("Shop.Cart.Total", 0x1100, "Tier0", size=0x40)
    trace = two_programs().add(*clr.rundown(first, first.then("Tier1", 0x1200)), pid=7, tid=7)
    total = method_of(process_of(read(trace), 7), first.name)
    assert [(v["tier"], v["self"], v["source"]) for v in total["versions"]] == [("Tier0", 3, "rundown"), ("Tier1", 5, "rundown")]


def test_a_process_id_that_comes_back_is_another_process():
    trace = library(Machine().process(7, "first", created=True), 7, "/lib/a.so", "from_a").cpu(7, 0x1110).exit(7)
    library(trace.process(7, "second", created=True), 7, "/lib/b.so", "from_b").cpu(7, 0x1110, count=2)
    assert {p["name"]: [(m["name"], m["self"]) for m in p["methods"]] for p in read(trace)["processes"]} == {
        "first": [("from_a", 1)], "second": [("from_b", 2)]}


def test_a_symbol_goes_with_its_mapping():
    trace = library(Machine().process(7, "app"), 7, "/lib/a.so", "from_a").cpu(7, 0x1110)
    library(trace, 7, "/lib/b.so", "from_b").cpu(7, 0x1110, count=2)
    result = read(trace.mapping(7, 0x1000, 0x1000, "/lib/stripped.so").cpu(7, 0x1110, count=4))
    assert hits(result, 7) == {"from_a": 1, "from_b": 2}
    assert {m["name"]: m["self"] for m in process_of(result)["modules"]} == {"a.so": 1, "b.so": 2, "stripped.so": 4}


def test_an_unload_uncovers_the_mapping_below():
    trace = library(Machine().process(7, "app"), 7, "/lib/a.so", "from_a")
    library(trace, 7, "/lib/b.so", "from_b").cpu(7, 0x1110).unload(7, 0x1800, 0x800).cpu(7, 0x1110)
    result = read(trace.unload(7, 0x1000, 0x800).cpu(7, 0x1110, count=4))
    assert {m["name"]: m["self"] for m in process_of(result)["modules"]} == {"a.so": 4, "b.so": 2}
    assert hits(result, 7) == {"from_a": 4, "from_b": 2}


def test_a_symbol_that_ends_one_byte_late_does_not_take_the_next_ones_first():
    trace = Machine().process(7, "app").mapping(7, 0x1000, 0x1000, JIT_MEMORY)
    trace.symbol(7, 0x1100, 0x41, "void [A] A.B::One()[Optimized]").symbol(7, 0x1140, 0x41, "void [A] A.B::Two()[Optimized]")
    assert hits(read(trace.cpu(7, 0x113F).cpu(7, 0x1140, count=2)), 7) == {"A.B.One": 1, "A.B.Two": 2}


def test_the_recorder_tells_all_its_losses_at_the_last_sequence_point():
    trace = Machine().cpu(7, 0x10, count=2).sequence_point(forget_threads=True).cpu(7, 0x10, count=3)
    assert read(trace.drop(40, tid=7, pid=7).sequence_point(forget_threads=True))["trace"]["events_lost"] == 40


def test_the_idle_thread_belongs_to_no_process():
    assert [p["pid"] for p in read(Machine().cpu(0, KERNEL + 1, count=3).cpu(7, 0x10))["processes"]] == [7]


def test_threads_and_types_may_be_defined_anew_after_a_sequence_point():
    trace = Machine().cpu(7, 0x10).sequence_point(forget_threads=True, forget_types=True).cpu(9, 0x10, count=2)
    result = read(trace)
    assert {p["pid"]: p["samples"]["total"] for p in result["processes"]} == {7: 1, 9: 2}
    assert not codes(result) & {"damaged", "events_lost"}


def test_events_are_listed_with_their_fields():
    lines = run("events", "-", stdin=Machine().process(7, "Größe").bytes()).stdout.splitlines()
    assert [json.loads(line)["fields"] for line in lines] == [{"NamespaceId": 7, "Name": "Größe", "NamespaceName": "Unknown"}]
