"""ETL files: buffers, records, clocks, damage, and the forms in which a recording arrives."""
import gzip
import json
import struct
import uuid
import zipfile

import pytest
from support import clr, etl
from support.compound import compound_file
from support.etl import Etl
from support.tool import codes, finding_of, method_of, only, process_of, report, run, run_json

WORK = clr.Body("App.Program.Work", 0x10000, "Tier0")
MAIN = clr.Body("App.Program.Main", 0x20000, "Tier0")
OTHER = uuid.UUID("11111111-2222-3333-4444-555555555555")


def busy(samples=5, wow64=False, **options):
    trace = Etl(**options)
    trace.interval(0)
    app = trace.process(1, 100, "App.exe", "App.exe --fast", wow64=wow64)
    app.tell(2.5, clr.load(clr.APP), clr.load(WORK), clr.load(MAIN))
    trace.cpu = 1
    for number in range(samples):
        app.sample(10 + number, WORK, MAIN)
    return trace


def assert_busy(result, samples=5):
    process = process_of(result, 100)
    assert (process["name"], process["command_line"]) == ("App.exe", "App.exe --fast")
    assert method_of(process, WORK.name)["self"] == method_of(process, MAIN.name)["inclusive"] == samples
    assert only(method_of(process, WORK.name)["versions"])["load_ms"] == pytest.approx(2.5, abs=0.001)


def events(path):
    return [json.loads(line) for line in run("events", path).stdout.splitlines()]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kernel, wow64, arch", [(8, False, "x64"), (4, False, "x86"), (8, True, "x86")])
def test_widths_and_compression(tmp_path, compressed, kernel, wow64, arch):
    trace = busy(200, wow64, pointer_size=kernel, compressed=compressed, buffer_size=4096)
    trace.classic(0, etl.SYSTEM_CONFIG, 32, bytes(8) + clr.utf16("26100.1.amd64fre" if kernel == 8 else "7601.1.x86fre", ""))
    result = report(trace.write(tmp_path / "a.etl"))
    assert_busy(result, 200)
    assert process_of(result, 100)["runtime"]["arch"] == arch
    expected = {"format": "etl", "pointer_size": kernel, "start_time": "2024-01-01T00:00:00.000Z", "complete": True,
                "duration_ms": 209, "events": 408, "sample_source": "etw_timer", "sample_interval_ms": 1}
    assert {key: result["trace"][key] for key in expected} == expected


@pytest.mark.parametrize("clock", [etl.COUNTER_CLOCK, etl.SYSTEM_CLOCK, etl.CYCLE_CLOCK])
def test_clocks(tmp_path, clock):
    assert_busy(report(busy(clock=clock, frequency=3117777).write(tmp_path / "a.etl")))


def test_matches_of_every_length(tmp_path):
    """The last is long enough for the 32-bit length field, which needs a buffer above 64 KiB."""
    trace = Etl(compressed=True, buffer_size=1 << 18)
    payloads = [bytes([number]) * length for number, length in enumerate([4, 10, 11, 25, 26, 280, 281, 30000], 1)]
    payloads += [b"abcdefghijklmnopqrstuvwxyz" * 9] + [bytes(1000)] * 80
    for payload in payloads:
        trace.event(1, 100, 101, OTHER, 1, payload)
    listed = events(trace.write(tmp_path / "a.etl"))[1:]
    assert [bytes.fromhex(event["payload"]) for event in listed] == payloads


@pytest.mark.parametrize("pointer_size", [4, 8])
@pytest.mark.parametrize("header", ["system", "compact", "perfinfo"])
@pytest.mark.parametrize("counters", [(), (7, 8, 9)])
def test_kernel_events_come_under_any_header(tmp_path, pointer_size, header, counters):
    trace = busy(4, pointer_size=pointer_size)
    trace.sample(20, 101, WORK, header=header, counters=counters)
    assert method_of(process_of(report(trace.write(tmp_path / "a.etl")), 100), WORK.name)["self"] == 5


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_every_other_kind_of_record_is_counted_and_listed(tmp_path, pointer_size):
    trace = Etl(pointer_size)
    trace.classic(1, OTHER, 1, b"full", pid=100)
    trace.classic(2, OTHER, 2, b"instance", pid=100, header="instance")
    trace.message(3, 100, 101, OTHER, 3, b"wpp")
    trace.event(4, 100, 101, OTHER, 4, b"items", items=[(1, bytes(16)), (5, bytes(8) + etl.pointers(4, 0x10, 0x20))])
    trace.kernel(5, 9, 5, b"kernel")
    path = trace.write(tmp_path / "a.etl")
    assert run_json("events", "--stats", path)["counts"] == {
        "Kernel/0/0": 1, "Kernel/9/5": 1, **{f"{OTHER}/{number}": 1 for number in (1, 2, 3, 4)}}
    listed = events(path)[1:]
    assert [(event["time_ms"], event["pid"], bytes.fromhex(event["payload"])) for event in listed] == [
        (1, 100, b"full"), (2, 100, b"instance"), (3, 100, b"wpp"), (4, 100, b"items"), (5, None, b"kernel")]
    assert listed[3]["stack"] == ["0x10", "0x20"]


def test_tracelogging_events_describe_themselves(tmp_path):
    schema = b"\0\0\0Order\0" + b"Id\0\x07" + b"Names\0\x41" + b"Size\0\x98\x02" + b"Width\0\x0c" + b"Big\0\x0d"
    payload = struct.pack("<iH", -4, 2) + clr.utf16("a", "b") + struct.pack("<dI", 1.5, 1)
    trace = Etl()
    trace.event(1, 100, 101, OTHER, 0, payload, items=[(12, b"\0\0Shop\0"), (11, schema)])
    trace.event(2, 100, 101, OTHER, 0, payload[:-1], items=[(12, b"\0\0Shop\0"), (11, schema)])
    _, whole, short = events(trace.write(tmp_path / "a.etl"))
    assert (whole["event"], whole["name"]) == ("Shop/0", "Order")
    assert whole["fields"] == {"Id": -4, "Names": ["a", "b"], "Size": {"Width": 1.5, "Big": True}}
    assert short["payload"] == payload[:-1].hex()


def test_padding_ends_a_buffer_and_unused_room_ends_a_file(tmp_path):
    trace = busy()
    trace.add(b"\xff" * 16)
    (tmp_path / "a.etl").write_bytes(trace.bytes() + bytes(100_000))
    result = report(tmp_path / "a.etl")
    assert_busy(result)
    assert result["trace"]["complete"]


# ---- Damage and loss ----

def one_buffer_for_each_sample(compressed):
    trace = busy(0, compressed=compressed, buffer_size=1024)
    for number in range(5):
        trace.cpu = number + 1
        etl.Process(trace, 100, 101).sample(10 + number, WORK, MAIN)
    return trace.buffers()


def overwritten(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement):]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("offset, replacement", [(0, bytes(4)), (0, b"\xff" * 4), (0x30, b"\xff" * 4), (0, bytes(90)),
                                                 (72, b"\xee" * 8)])
def test_a_bad_buffer_costs_only_that_buffer(tmp_path, compressed, offset, replacement):
    buffers = one_buffer_for_each_sample(compressed)
    buffers[-3] = overwritten(buffers[-3], offset, replacement)
    path = tmp_path / "a.etl"
    path.write_bytes(b"".join(buffers))
    result = report(path)
    assert_busy(result, 4)
    start = sum(map(len, buffers[:-3])) + (0 if compressed else offset // 72 * 72)
    assert f"a.etl: at offset {start}:" in finding_of(result, "damaged")["message"]
    assert not result["trace"]["complete"] and "truncated" not in codes(result)
    run("report", "--strict", path, status=4)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kept", [0, 30, 80])
def test_a_cut_file_gives_what_came_before(tmp_path, compressed, kept):
    *whole, last = one_buffer_for_each_sample(compressed)
    (tmp_path / "a.etl").write_bytes(b"".join(whole) + last[:kept])
    result = report(tmp_path / "a.etl")
    assert_busy(result, 4)
    assert "truncated" in codes(result) and "damaged" not in codes(result)


def test_a_short_record_costs_only_itself(tmp_path):
    trace = busy(0)
    trace.kernel(9, 0x0F, 46, b"\1\2\3")
    etl.Process(trace, 100, 101).sample(10, WORK, MAIN)
    result = report(trace.write(tmp_path / "a.etl"))
    assert_busy(result, 1)
    assert "Kernel/15/46" in finding_of(result, "damaged")["message"]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_buffer_may_be_larger_than_the_nominal_size(tmp_path, compressed):
    trace = busy(100, compressed=compressed, buffer_size=1024)
    first = trace.header_buffer(2)
    (tmp_path / "a.etl").write_bytes(first + trace.buffer(trace.records[0] + trace.records[1]))
    result = report(tmp_path / "a.etl")
    assert_busy(result, 100)
    assert result["trace"]["complete"]


def test_a_size_that_is_too_large_swallows_no_unpadded_buffer(tmp_path):
    first, *rest = one_buffer_for_each_sample(False)
    filled = [struct.unpack_from("<I", buffer, 0x30)[0] for buffer in rest]
    rest = [overwritten(buffer[:size], 0, struct.pack("<I", size)) for buffer, size in zip(rest, filled)]
    rest[-4] = overwritten(rest[-4], 0, struct.pack("<I", len(first)))
    (tmp_path / "a.etl").write_bytes(first + b"".join(rest))
    result = report(tmp_path / "a.etl")
    assert_busy(result)
    assert "damaged" in codes(result) and "truncated" not in codes(result)


def test_a_bad_length_in_the_first_buffer_does_not_cost_the_file(tmp_path):
    (tmp_path / "a.etl").write_bytes(overwritten(busy().bytes(), 0x30, b"\xff" * 4))
    result = report(tmp_path / "a.etl")
    assert_busy(result)
    assert "damaged" in codes(result)


def test_a_wpp_message_is_skipped_by_its_size_alone(tmp_path):
    trace = busy()
    trace.records[1][:0] = [struct.pack("<HBB", size, 0, 0x90) + b"\x2b" * (size - 4) for size in (16, 64)]
    result = report(trace.write(tmp_path / "a.etl"))
    assert_busy(result)
    assert result["trace"]["complete"]


def test_a_counter_that_began_far_from_zero(tmp_path, monkeypatch):
    monkeypatch.setattr(Etl, "ticks", lambda trace, ms: 2**62 + round(ms * 10_000))
    write_all(tmp_path, unmerged())
    assert_busy(report(tmp_path))


def test_a_wild_time_does_not_stretch_the_trace(tmp_path):
    trace = busy()
    trace.kernel(1e12, 9, 5, b"")
    result = report(trace.write(tmp_path / "a.etl"))
    assert result["trace"]["duration_ms"] == 14 and "damaged" in codes(result)


@pytest.mark.parametrize("field, value, events_lost", [("events_lost", 42, 42), ("buffers_lost", 3, 0),
                                                       ("buffer_flags", etl.EVENTS_LOST, 2),
                                                       ("buffer_flags", etl.BUFFER_LOST, 0)])
def test_what_the_session_lost_is_a_finding(tmp_path, field, value, events_lost):
    trace = busy()
    setattr(trace, field, value)
    result = report(trace.write(tmp_path / "a.etl"))
    assert "events_lost" in codes(result) and result["trace"]["events_lost"] == events_lost


def test_an_impossible_count_of_lost_events_is_not_believed(tmp_path):
    trace = busy()
    trace.events_lost, trace.end_ms = 2**32 - 2, 1000
    trace = report(trace.write(tmp_path / "a.etl"))["trace"]
    assert (trace["events_lost"], trace["losses"]["bad_counts"]) == (0, 1)


def test_what_looks_like_padding_hides_no_records_silently(tmp_path):
    trace = busy()
    trace.add(b"\xff" * 16)
    etl.Process(trace, 100, 101).sample(20, WORK, MAIN)
    assert "damaged" in codes(report(trace.write(tmp_path / "a.etl")))


@pytest.mark.parametrize("change, cause", [
    (lambda data: data[:200], "header is cut short"),
    (lambda data: overwritten(data, 104, b"\xff" * 4), "past the limit"),
    (lambda data: overwritten(data, 104 + 256, bytes(8)), "no frequency"),
    (lambda data: overwritten(overwritten(data, 0x2C, b"\4"), 512 + 72, b"\xee" * 8), "XPRESS Huffman"),
    (lambda data: overwritten(data, 0x2C, b"\2"), "LZNT1"),
])
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, change, cause):
    (tmp_path / "a.etl").write_bytes(change(busy(compressed=True).bytes()))
    error = run("report", tmp_path / "a.etl", status=3).stderr
    assert "a.etl: at offset" in error and cause in error


# ---- One recording in several files ----

def unmerged(user_clock=etl.COUNTER_CLOCK):
    kernel, user = Etl(buffer_size=8192), Etl(clock=user_clock, start_ms=2, buffer_size=1024)
    app = kernel.process(1, 100, "App.exe", "App.exe --fast")
    for number in range(5):
        app.sample(10 + number, WORK, MAIN)
    etl.Process(user, 100, 101).tell(2.5, clr.load(clr.APP), clr.load(WORK), clr.load(MAIN))
    return {"a.kernel.etl": kernel.bytes(), "a.user.etl": user.bytes()}


def write_all(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


@pytest.mark.parametrize("user_clock", [etl.COUNTER_CLOCK, etl.SYSTEM_CLOCK])
def test_unmerged_files_in_a_folder_or_by_with(tmp_path, user_clock):
    kernel, user = write_all(tmp_path, unmerged(user_clock))
    for arguments in [tmp_path], [kernel, "--with", user], [user, "--with", kernel]:
        assert_busy(report(*arguments))


def test_a_merged_file_beside_its_sources_doubles_no_sample(tmp_path):
    write_all(tmp_path, {**unmerged(), "a.etl": busy().bytes()})
    result = report(tmp_path)
    assert_busy(result)
    assert "samples_repeated" in codes(result)


def test_files_that_overlap_in_time_keep_their_own_samples(tmp_path):
    """A log that rolls over to a new file closes each processor's buffer at another time."""
    first, second = busy(), Etl(start_ms=11)
    for ms in 10.5, 11.5, 12.5:
        etl.Process(second, 100, 101).sample(ms, WORK, MAIN)
        second.sample(ms, 0, 1)
        first.sample(ms + 0.1, 0, 1)
    write_all(tmp_path, {"a_1.etl": first.bytes(), "a_2.etl": second.bytes()})
    result = report(tmp_path)
    assert_busy(result, 8)
    assert result["trace"]["idle_samples"] == 6 and "samples_repeated" not in codes(result)


def test_files_of_different_recordings_are_refused(tmp_path):
    write_all(tmp_path, {"a.etl": busy().bytes(), "b.etl": Etl(start_ms=3_600_000).bytes()})
    assert "not one recording" in run("report", tmp_path, status=3).stderr


def test_zipped_diagsession(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.diagsession", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.xml", "<Package/>")
        for name, content in unmerged().items():
            archive.writestr(f"8C5A\\{name}", content)
    assert_busy(report(tmp_path / "a.diagsession"))


@pytest.mark.parametrize("sector_size, backward, filler", [(512, False, 0), (512, True, 0), (4096, True, 0),
                                                           (512, False, 8_000_000)])
def test_compound_diagsession(tmp_path, sector_size, backward, filler):
    """The user file is small enough for the mini stream; the filler outgrows the header's list."""
    streams = {"metadata.xml": b"<Package/>", "counters": bytes(filler), **unmerged()}
    (tmp_path / "a.diagsession").write_bytes(compound_file(streams, sector_size, backward))
    result = report(tmp_path / "a.diagsession")
    assert_busy(result)
    assert result["trace"]["complete"]


def test_a_compound_chain_that_loops_ends_with_a_finding(tmp_path):
    data = compound_file(unmerged())
    table = 512 * (1 + struct.unpack_from("<I", data, 76)[0])
    (tmp_path / "a.diagsession").write_bytes(overwritten(data, table + 4 * 20, bytes(4)))
    result = report(tmp_path / "a.diagsession")
    assert_busy(result)
    assert "chain of sectors breaks" in str(result["findings"])


def test_a_compound_file_without_a_trace_is_refused(tmp_path):
    (tmp_path / "a.doc").write_bytes(compound_file({"WordDocument": b"text"}))
    assert "no trace" in run("report", tmp_path / "a.doc", status=3).stderr


def test_a_pipe():
    assert_busy(report("-", stdin=gzip.compress(busy().bytes())))
