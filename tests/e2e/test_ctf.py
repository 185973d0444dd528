"""LTTng's CTF, on traces that the tests write."""
import json
import os
import random
import struct
import subprocess

import pytest
from support.ctf import PAGE, Event, Trace, entry_point, event_source, method_load, runtime_event, write_folder, write_zip
from support.tool import codes, finding_of, method_of, only, process_of, report, run, run_json

MS = 1_000_000
SESSION = "a.trace/lttngTrace/auto-1/ust/uid/0/64-bit/"


def three_packets(**options):
    """One method in each packet of one stream."""
    trace = Trace(**options)
    for index, name in enumerate(["Plant", "Tend", "Pick"], 1):
        trace.packet(method_load(index * MS, name, start=index << 12))
    return trace


def names(result, pid=None):
    return {method["method"] for method in process_of(result, pid)["methods"]}


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new):]


def report_with(tmp_path, trace, **changes):
    """The report after each named file went through its function."""
    files = trace.files()
    files.update({name: change(files[name]) for name, change in changes.items()})
    return report(write_folder(tmp_path / "trace", files))


@pytest.mark.parametrize("packed", [True, False], ids=["byte blobs", "named fields"])
def test_both_forms_of_an_event_give_the_same_method(tmp_path, packed):
    name = "Größe計算𝔛"
    trace = Trace().packet(method_load(1 * MS, name, 0x1000, method_id=7, size=48, packed=packed),
                           method_load(4 * MS, name, 0x2000, "Tier1", method_id=7, rejit_id=1, size=16, packed=packed))
    result = report(trace.write(tmp_path))
    versions = method_of(process_of(result), "Orchard." + name)["versions"]
    assert [(v["tier"], v["address"], v["size"], v["load_ms"]) for v in versions] == [
        ("Tier0", "0x1000", 48, 0), ("Tier1", "0x2000", 16, 3)]
    assert (result["trace"]["format"], result["trace"]["complete"]) == ("ctf", True)
    assert result["trace"]["start_time"] == "2023-11-14T22:13:20.001Z"


def test_a_sequence_spans_the_streams_of_two_processors(tmp_path):
    trace = Trace().packet(method_load(9 * MS, "Pick", 0x2000, "Tier1", method_id=7, rejit_id=1), cpu=0)
    trace.packet(entry_point(1 * MS, "Pick", 7, 0x1000), cpu=1)
    assert only(process_of(report(trace.write(tmp_path)))["methods"])["sequence"] == ["ReadyToRun", "Tier1"]


def test_processes_keep_their_own_code(tmp_path):
    trace = Trace().packet(method_load(MS, "Plant", 0x1000, pid=10, procname="first"),
                           method_load(MS, "Pick", 0x1000, pid=20, procname="second"))
    result = report(trace.write(tmp_path))
    assert (names(result, 10), names(result, 20)) == ({"Plant"}, {"Pick"})
    assert process_of(result, 20)["name"] == "second"


def test_per_process_traces_take_the_id_from_their_metadata(tmp_path):
    files = {}
    for pid, name in [(10, "Plant"), (20, "Pick")]:
        trace = Trace(contexts=False, env=f"vpid = {pid};", seed=pid).packet(method_load(MS, name, 0x1000))
        files.update(trace.files(f"ust/pid/app-{pid}/"))
    result = report(write_folder(tmp_path, files))
    assert (names(result, 10), names(result, 20)) == ({"Plant"}, {"Pick"})
    assert "no_process_ids" not in codes(result)


def test_events_without_a_process_id_are_said_to_lack_it(tmp_path):
    result = report(three_packets(contexts=False).write(tmp_path))
    assert "add-context" in finding_of(result, "no_process_ids")["remedy"]
    assert len(names(result, 0)) == 3


@pytest.mark.parametrize("long_bits", [32, 64])
@pytest.mark.parametrize("modern", [True, False])
def test_every_layout_of_packets(tmp_path, long_bits, modern):
    trace = three_packets(long_bits=long_bits, modern=modern).packet(method_load(5 * MS, "Sell", 0x9000), discarded=6)
    result = report(trace.write(tmp_path))
    assert [result["trace"][key] for key in ("pointer_size", "events", "events_lost")] == [long_bits // 8, 4, 6]


def test_a_zip_and_a_pipe_give_what_the_folder_does_and_leave_nothing(tmp_path):
    files, scratch = three_packets().files(SESSION), tmp_path / "scratch"
    scratch.mkdir()
    archive = write_zip(tmp_path / "a.zip", files)
    expected = report(write_folder(tmp_path / "folder", files))["processes"]
    assert report(archive, env={"TMPDIR": str(scratch)})["processes"] == expected
    assert report("-", stdin=archive.read_bytes())["processes"] == expected
    assert len(only(expected)["methods"]) == 3 and not os.listdir(scratch)


def test_more_streams_than_one_run_of_the_library_takes(tmp_path):
    trace = Trace()
    for cpu in range(150):
        trace.packet(method_load(MS + cpu, f"M{cpu}", (cpu + 1) << 12), cpu=cpu)
    assert names(report(trace.write(tmp_path))) == {f"M{cpu}" for cpu in range(150)}


def test_discarded_events_are_a_running_total_for_each_processor(tmp_path):
    trace = Trace()
    for time, (cpu, discarded) in enumerate([(0, 3), (0, 10), (1, 5)], 1):
        trace.packet(method_load(time * MS, "Pick", time << 12), cpu=cpu, discarded=discarded, file=f"channel0_{cpu}_{time}")
    folder = trace.write(tmp_path)
    result = report(folder)
    assert (result["trace"]["events_lost"], result["trace"]["complete"]) == (15, True)
    run("report", "--strict", folder, status=4)


def test_overwritten_packets_are_a_loss(tmp_path):
    trace = three_packets().packet(method_load(9 * MS, "Sell", 0x9000), skip=2)
    assert "sequence numbers" in finding_of(report(trace.write(tmp_path)), "events_lost")["message"]


def test_a_packet_that_two_snapshots_hold_counts_once(tmp_path):
    files = {**three_packets().files("snapshot-1/"), **three_packets().files("snapshot-2/")}
    files["snapshot-1/channel0_0"] = files["snapshot-1/channel0_0"][:2 * PAGE]
    files["snapshot-2/channel0_0"] = files["snapshot-2/channel0_0"][PAGE:]
    result = report(write_folder(tmp_path, files))
    assert (result["trace"]["events"], names(result)) == (3, {"Plant", "Tend", "Pick"})
    assert "events_lost" not in codes(result)


@pytest.mark.parametrize("kept", [1, 30, 100, PAGE - 1])
def test_a_cut_stream_costs_only_its_last_packet(tmp_path, kept):
    trace = three_packets().packet(method_load(MS, "Sell", 0x9000), cpu=1)
    result = report_with(tmp_path, trace, channel0_0=lambda data: data[:2 * PAGE + kept])
    assert names(result) == {"Plant", "Tend", "Sell"}
    assert f"channel0_0: at offset {2 * PAGE}" in finding_of(result, "truncated")["message"]
    assert not result["trace"]["complete"]


DAMAGE = {"magic": (0, b"XXXX"), "channel": (20, b"\x09"), "content size": (48, b"\xff" * 8),
          "packet size": (56, b"\0" * 8), "event id": (84, b"\x77"), "array length": (125, b"\xff\xff\xff\x7f")}


@pytest.mark.parametrize("packet", [0, 1])
@pytest.mark.parametrize("field", DAMAGE)
def test_a_damaged_packet_costs_only_itself(tmp_path, field, packet):
    offset, junk = DAMAGE[field]
    result = report_with(tmp_path, three_packets(), channel0_0=lambda data: patched(data, packet * PAGE + offset, junk))
    assert names(result) == {["Tend", "Plant"][packet], "Pick"}
    assert f"channel0_0: at offset {packet * PAGE}" in finding_of(result, "damaged")["message"]


def test_a_short_payload_costs_only_its_event(tmp_path):
    short = runtime_event("MethodLoadVerbose_V1", 2 * MS, [("MethodID", "Q", 1)], packed=True)
    result = report(Trace().packet(method_load(MS, "Plant", 0x1000), short).write(tmp_path))
    assert names(result) == {"Plant"} and "damaged" in codes(result)


def test_cut_metadata_keeps_the_events_that_it_still_declares(tmp_path):
    trace = three_packets().packet(entry_point(5 * MS, "Sell", 7, 0x9000))
    result = report_with(tmp_path, trace, metadata=lambda _: trace.metadata_text()[:-40])
    assert names(result) == {"Plant", "Tend", "Pick"} and {"truncated", "damaged"} <= codes(result)


@pytest.mark.parametrize("change, message", [
    (lambda files: files.pop("metadata"), "without the `metadata` file"),
    (lambda files: files.pop("channel0_0"), "metadata without streams"),
    (lambda files: files.update(metadata=b"/* CTF 1.8 */\nnonsense {\n};\n"), "cannot read this metadata"),
    (lambda files: files.update(metadata=b'\x1e{"type": "preamble", "version": 2}'), "CTF 2 is not read"),
    (lambda files: files.update(metadata=b"\x75\xd1\x1d\x57" + bytes(60)), "big-endian"),
])
def test_a_trace_that_gives_nothing_is_an_error(tmp_path, change, message):
    files = three_packets().files()
    change(files)
    done = run("report", write_folder(tmp_path, files), status=3)
    assert message in done.stderr and str(tmp_path) in done.stderr and not done.stdout


def test_a_bad_trace_beside_a_good_one_is_a_loss(tmp_path):
    files = {**three_packets().files("ust/"), **three_packets(seed=2).files("kernel/"), "kernel/metadata": b"junk"}
    result = report(write_folder(tmp_path, files))
    assert len(names(result)) == 3 and "kernel/channel0_0" in finding_of(result, "damaged")["message"]


def test_traces_of_two_boots_are_refused(tmp_path):
    files = {**three_packets().files("a/"), **three_packets(unix_offset_ns=10**18, seed=2).files("b/")}
    assert "different machines or boots" in run("report", write_folder(tmp_path, files), status=3).stderr


def test_other_providers_are_counted_and_listed(tmp_path):
    fields = [("crates", "i", -3), ("price", "d", 1.5), ("label", "str", "Boskoop")]
    folder = Trace().packet(Event("shop:sale", MS, fields), Event("shop:sale", 2 * MS, fields),
                            method_load(3 * MS, "Pick", 0x1000)).write(tmp_path)
    assert run_json("events", "--stats", folder)["counts"] == {"shop:sale": 2, "DotNETRuntime:MethodLoadVerbose_V1": 1}
    sale, _, load = map(json.loads, run("events", folder).stdout.splitlines())
    assert sale["fields"] == {"crates": -3, "price": 1.5, "label": "Boskoop"}
    assert load["fields"]["MethodName"] == "Pick"


def test_benchmarkdotnet_events_are_unwrapped(tmp_path):
    name, operations = 'Shop.Sell(label: "a\\b")', {"totalOperations": 1000}
    trace = Trace().packet(
        method_load(1 * MS, "Sell", 0x1000), event_source(2 * MS, 1, "BenchmarkStart", {"benchmarkName": name}),
        event_source(3 * MS, 15, "WorkloadActualStart", operations),
        event_source(4 * MS, 16, "Stop", operations, source="Another.Source"),
        event_source(5 * MS, 16, "WorkloadActualStop", operations))
    benchmark = process_of(report("--benchmark", trace.write(tmp_path)))["benchmark"]
    assert (benchmark["name"], benchmark["ns_per_op"]) == (name, 2000)


DEADLOCK = b"""#include <pthread.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
__attribute__((constructor)) static void begin(void) { pthread_mutex_lock(&lock); pthread_mutex_lock(&lock); }
"""


def test_a_library_that_waits_for_its_own_lock_is_given_up(tmp_path):
    """GLib does so when one of its first allocations fails."""
    subprocess.run(["cc", "-shared", "-fPIC", "-pthread", "-xc", "-", "-o", tmp_path / "libbabeltrace2.so.0"],
                   input=DEADLOCK, check=True)
    done = run("report", three_packets().write(tmp_path / "trace"), env={"LD_LIBRARY_PATH": str(tmp_path)}, status=3)
    assert "it crashed" in done.stderr


def test_random_damage_never_crashes(tmp_path):
    chance, files = random.Random(5), three_packets().files()
    for attempt in range(40):
        name = chance.choice(sorted(files))
        at = chance.randrange(len(files[name]) - 4) if name == "metadata" else PAGE + chance.randrange(240)
        damaged = {**files, name: patched(files[name], at, struct.pack("<I", chance.getrandbits(32)))}
        done = run("report", "--json", write_folder(tmp_path / str(attempt), damaged), status=(0, 3))
        if name != "metadata":
            assert '"Plant"' in done.stdout and '"Pick"' in done.stdout
