"""The property of support/soundness.py, on built traces of each format and on the samples."""

import gzip
import os
from random import Random

import pytest

from support import clr, etl, nettrace, perf
from support.soundness import Whole
from support.tool import SAMPLES

SEED = os.environ.get("CLRTRACE_SEED", "")
MAIN, WORKER = 101, 102


def story(random):
    """A benchmark whose code is promoted as it runs, beside dynamic methods that take turns at one address.

    Returns events as (ms, tid, event), and samples as (ms, address).
    """
    library = clr.Module("/app/Library.dll", ready_to_run=True)
    work = clr.Body("App.Work", perf.HEAP + 0x1000, "Tier0")
    rest = clr.Body("App.Rest", perf.HEAP + 0x2000, "Tier0", token=0x06000002)
    helper = clr.Body("Library.Help", 0x7E0000001000, "ReadyToRun", module=library)
    steady = clr.Body("App.Steady", perf.HEAP + 0x3000, "FullOpts", token=0x06000003)
    counting = work.then("Tier0Instrumented", perf.HEAP + 0x4000)
    loads = [
        (3, MAIN, work),
        (4, MAIN, rest),
        (5, MAIN, steady),
        (150, WORKER, counting),
        (250, WORKER, counting.then("Tier1", perf.HEAP + 0x5000, size=0x80)),
        (350, WORKER, helper.then("Tier1", perf.HEAP + 0x6000, size=0x180)),
        (850, WORKER, rest.then("Tier1", perf.HEAP + 0x7000)),
    ]
    events = [
        (1, MAIN, clr.runtime_information()),
        (1.5, MAIN, clr.load(clr.APP)),
        (2, MAIN, clr.load(library)),
        (6, MAIN, clr.entry_point(helper)),
        (8, MAIN, clr.benchmark_start("App.Work")),
        (1015, MAIN, clr.benchmark_stop("App.Work")),
    ]
    for turn in range(10):
        body = clr.Body(f"dynamicClass.Made{turn}", perf.HEAP + 0x8000, "FullOpts", flags=clr.DYNAMIC, token=0)
        loads.append((9.7 + 100 * turn, MAIN, body))
        events += [(109.3 + 100 * turn, WORKER, clr.unload(body))] * (turn < 9)
        events += [
            (20.2 + 100 * turn, MAIN, clr.tiering_pause()),
            (40 + 100.1 * turn, WORKER, clr.tiering_resume()),
            (45 + 100 * turn, WORKER, clr.background_start()),
            (55 + 100.1 * turn, WORKER, clr.background_stop()),
        ]
    for at, tid, body in loads:
        events += [(at - 0.2, tid, clr.jitting_started(body)), (at, tid, clr.load(body))]
        if body.tier in ("Tier1", "FullOpts"):
            events.append((at - 0.1, tid, clr.inlined(body, random.choice([work, helper]))))
    for at in range(10, 1010, 25):
        events += [(at, MAIN, clr.iteration_start(100)), (at + 24 + random.random() / 5, MAIN, clr.iteration_stop(100))]
    alive = [helper, *(body for _, _, body in loads[:7]), loads[-1][2]]
    events += [
        (1020 + number / 100, WORKER, event) for number, event in enumerate(clr.rundown(clr.APP, library, *alive))
    ]
    samples = []
    for at in range(10, 1010):
        current = {body.name.rstrip("0123456789"): body for ms, _, body in [(0, MAIN, helper), *loads] if ms <= at}
        samples.append((at + 0.1, clr.address(random.choices(list(current.values()), [2, 5, 1, 2, 2])[0])))
    return sorted(events, key=lambda event: event[0]), samples


def as_nettrace(events, samples):
    trace = nettrace.Trace()
    rows = [(at, tid, event, ()) for at, tid, event in events] + [
        (at, MAIN, nettrace.MANAGED_SAMPLE, (ip,)) for at, ip in samples
    ]
    for number, (at, tid, event, stack) in enumerate(sorted(rows, key=lambda row: row[0])):
        trace.add(event, at=at, tid=tid, stack=stack)
        if number % 40 == 39:
            trace.flush()
    return {"a.nettrace": trace.bytes()}


class EtlInTimeOrder(etl.Etl):
    """As ETW writes it: each buffer when it is full."""

    def data_buffers(self):
        pending = {cpu: [] for cpu in self.records}
        for cpu, record in self.order:
            if 72 + sum(len(etl.padded(each)) for each in [*pending[cpu], record]) > self.buffer_size:
                yield self.buffer(pending[cpu], cpu)
                pending[cpu] = []
            pending[cpu].append(record)
        yield from (self.buffer(records, cpu) for cpu, records in pending.items())

    def add(self, record):
        super().add(record)
        vars(self).setdefault("order", []).append((self.cpu, record))


def as_etl(events, samples):
    """The threads change processors every 35 ms."""
    trace = EtlInTimeOrder(buffer_size=2048)
    trace.interval(0)
    threads = {MAIN: trace.process(0.5, 100, "App.exe"), WORKER: etl.Process(trace, 100, WORKER)}
    for at, tid, what in sorted(events + [(at, MAIN, ip) for at, ip in samples], key=lambda row: row[0]):
        trace.cpu = int(tid + at // 35) % 2
        (threads[tid].sample if isinstance(what, int) else threads[tid].tell)(at, what)
    return {"a.etl": trace.bytes()}


def as_perf(events, samples, fields=0):
    data = perf.Data(perf.Event(fields=perf.Event.fields | fields))
    data.comm("app", at=0.5).mmap(perf.HEAP, 0x10000, perf.JIT_MEMORY, at=0.6)
    for at, ip in samples:
        data.sample(ip, at=at, tid=MAIN)
    return {"perf.data": data.bytes(), **as_nettrace(events, [])}


def assert_sound(whole, faults):
    assert not faults, "\n".join(faults[:40])
    # The checks are of both kinds, and a lesser trace still decides some of each.
    assert whole.tally["proved", "proved"] and whole.tally["refuted", "refuted"]
    assert whole.tally["proved", "inconclusive"] + whole.tally["refuted", "inconclusive"]


@pytest.mark.parametrize(
    "write, count",
    [(as_nettrace, 24), (as_etl, 24), (as_perf, 12), (lambda *rows: as_perf(*rows, perf.CPU), 8)],
    ids=["nettrace", "etl", "perf", "perf-with-cpu"],
)
def test_a_built_benchmark(write, count, tmp_path, request):
    whole = Whole(write(*story(Random(SEED))), tmp_path, SEED + request.node.name)
    assert len(whole.views) == 2
    assert_sound(whole, whole.faults(count))


@pytest.mark.parametrize(
    "name, images",
    [
        ("tiers", None),
        ("default", None),
        ("untiered", None),
        ("collect-linux/orchard", None),
        ("precompiled/traces/linux-x64", "precompiled/images/linux-x64"),
        ("startup/planted", "startup/images"),
    ],
)
def test_a_sample(name, images, tmp_path):
    data = gzip.decompress((SAMPLES / f"{name}.nettrace.gz").read_bytes())
    whole = Whole({"a.nettrace": data}, tmp_path, SEED + name, images and SAMPLES / images)
    assert_sound(whole, whole.faults(4 if images else 7))
