"""`events`: the runtime's events that give no fact, and the names of frames."""
import json
import struct

import pytest

from support import clr, ctf, perf
from support.clr import INSTANCE, RUNTIME, Body, Event, load, utf16
from support.clr_startup import INT32, Type, assembly_load_stop, bulk_type
from support.etl import Etl
from support.nettrace import Trace
from support.schemas import validate
from support.tool import SAMPLES, only, process_of, report, run

FIRST, SECOND = Body("App.Program.First", 0x1000), Body("App.Program.Second", 0x1100)


def lines(path, *options, **how):
    return [validate("event", json.loads(line)) for line in run("events", path, *options, **how).stdout.splitlines()]


def tick(pointer):
    return Event(RUNTIME, 10, struct.pack("<II", 100, 1) + INSTANCE + struct.pack(f"<Q{pointer}", 100, 0x70)
                 + utf16("System.Byte[]") + struct.pack(f"<I{pointer}", 2, 0x80), 3)


@pytest.mark.parametrize("size, pointer", [(4, "I"), (8, "Q")])
def test_pointers_are_as_wide_as_the_process_has_them(tmp_path, size, pointer):
    windows = Etl()
    windows.event(1, 100, 1, clr.GUIDS[RUNTIME], 10, tick(pointer).payload, 3, pointer_size=size)
    for path in Trace(pointer_size=size).add(tick(pointer)).write(tmp_path / "a"), windows.write(tmp_path / "b"):
        line = only(lines(path, "--event", "GCAllocationTick"))
        assert line["payload"] == tick(pointer).payload.hex()
        assert line["fields"] == {"AllocationAmount": 100, "AllocationKind": 1, "ClrInstanceID": 0, "HeapIndex": 2,
                                  "AllocationAmount64": 100, "TypeID": "0x70", "TypeName": "System.Byte[]",
                                  "Address": "0x80"}


def test_lists_and_booleans(tmp_path):
    types = bulk_type(Type("A.Pair`2[X,Y]", 0x50, (0x10, 0x20)), Type("System.Int32", 0x10, element=INT32))
    bulk, stop, method = lines(Trace().add(types, assembly_load_stop("Gone"), load(FIRST)).write(tmp_path / "trace"))
    assert [(value["Name"], value["TypeParameters"]) for value in bulk["fields"]["Values"]] == [
        ("A.Pair`2[X,Y]", ["0x10", "0x20"]), ("System.Int32", [])]
    assert stop["fields"]["Success"] is False and "payload" in stop and "payload" not in method


def test_a_payload_that_is_too_short_stays_in_hex_and_is_no_loss(tmp_path):
    path = Trace().add(Event(RUNTIME, 10, tick("Q").payload[:20], 3)).write(tmp_path / "trace")
    line = only(lines(path, "--strict"))
    assert (line["name"], line["payload"]) == ("GCAllocationTick", tick("Q").payload[:20].hex())
    assert "fields" not in line


def test_fields_that_lttng_spells_out_stay_its_own(tmp_path):
    trace = ctf.Trace()
    trace.packet(ctf.runtime_event("FinalizeObject", 1000, [("TypeID", "Q", 5), ("ObjectID", "Q", 6),
                                                            ("ClrInstanceID", "H", 0)]))
    line = only(lines(trace.write(tmp_path / "lttng")))
    assert line["fields"] == {"TypeID": 5, "ObjectID": 6, "ClrInstanceID": 0} and "payload" not in line


def test_frames_are_named_by_what_comes_later_in_the_file(tmp_path):
    """A call can end a body, so that its return address is the first byte of the next."""
    trace = Trace().add(tick("Q"), stack=[SECOND.start, 0x77]).sample(SECOND.start, SECOND.start)
    path = trace.add(*clr.rundown(FIRST, SECOND)).write(tmp_path / "trace")
    event, sample = lines(path, "--top", 2)
    assert (event["stack"], event["stack_names"]) == (["0x1100", "0x77"], [FIRST.name, None])
    assert sample["stack_names"] == [SECOND.name, FIRST.name]
    assert "stack_names" not in lines("-", stdin=path.read_bytes())[0]


def test_frames_of_a_process_in_a_container(tmp_path):
    """The runtime calls it 1, and perf knows it by another pid."""
    data = perf.Data()
    data.mmap(0x1000, 0x1000, "//anon").sample(FIRST.start + 8)
    data.write(tmp_path / "perf.data")
    trace = Trace(pid=1).add(load(FIRST), at=0).add(tick("Q"), stack=[FIRST]).sample(FIRST, at=5000)
    trace.write(tmp_path / "a.nettrace")
    assert only(lines(tmp_path, "--event", "GCAllocationTick"))["stack_names"] == [FIRST.name]


def test_the_leaves_of_a_real_trace_are_those_of_its_report():
    path = SAMPLES / "untiered.nettrace.gz"
    leaves = [line["stack_names"][0] for line in lines(path, "--event", "ThreadSample") if "stack" in line]
    assert leaves and sorted(filter(None, leaves)) == sorted(
        method["name"] for method in process_of(report(path))["methods"] for _ in range(method["self"]))
