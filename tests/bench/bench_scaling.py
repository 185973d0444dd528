"""Constructed traces at two sizes. Ten times the input should take ten times the time."""
import json
import random
import struct

import forest
import measure
from bench_nettrace import compare
from support import clr, growth, jitted_code, perf
from support.nettrace import EVENTS, MANAGED_SAMPLE, STACKS, Trace, varint

METHODS = [clr.Body(f"App.Type{index // 20}.Method{index}", 0x7F0000000000 + index * 0x100) for index in range(4000)]
THREADS, STACKS_PER_ROUND, ROW_TICKS = 48, 2000, 20_000


def stack_block(chooser, depths):
    def stack():
        frames = [clr.address(method) for method in chooser.choices(METHODS, k=chooser.choice(depths))]
        return struct.pack(f"<I{len(frames)}Q", 8 * len(frames), *frames)

    return struct.pack("<II", 1, STACKS_PER_ROUND) + b"".join(stack() for _ in range(STACKS_PER_ROUND))


def sample_rows(chooser, count):
    """Compressed rows that each change the thread and the stack."""
    return b"".join(b"\x0c" + varint(2 + index % THREADS) + varint(chooser.randint(1, STACKS_PER_ROUND))
                    + varint(ROW_TICKS) + MANAGED_SAMPLE.payload for index in range(count))


def write_rounds(path, rounds, samples, depths, stack_blocks):
    """Rounds of a sequence point, stacks and samples. The stacks repeat after `stack_blocks` rounds."""
    chooser = random.Random(1)
    stacks = [stack_block(chooser, depths) for _ in range(stack_blocks)]
    rows = sample_rows(chooser, samples - 1)
    trace = Trace().sample().add(clr.load(clr.APP), *map(clr.load, METHODS), tid=2)
    with open(path, "wb") as file:
        for done in range(rounds):
            trace.sequence_point().block(STACKS, stacks[done % stack_blocks])
            first = trace.ticks(trace.now)
            head = struct.pack("<HHQQB", 20, 1, first, first + samples * ROW_TICKS, 0x8F)
            # Its type, the count of events so far, writer, processor, thread, stack, time and size.
            head += b"".join(map(varint, [1, 1 + done * samples, 1, 0, 2, 1, first, 4]))
            trace.block(EVENTS, head + MANAGED_SAMPLE.payload + rows).drop(samples).drain(file)
            trace.now += samples * ROW_TICKS / 1e6
        file.write(trace.sequence_point().add(*clr.rundown(clr.APP, *METHODS), tid=2).bytes())


def write_methods(path, count):
    trace = Trace().add(clr.load(clr.APP))
    for index in range(count):
        body = clr.Body(f"App.T{index // 20}.M{index}", 0x7F0000000000 + index * 0x100, method_id=index + 1)
        trace.add(clr.load(body))
        if index % 10 == 0:
            trace.sample(body, every=0.01)
    trace.write(path)


def write_tenants(path, count):
    trace = Trace().add(clr.load(clr.APP), clr.load(METHODS[0]))
    for index in range(count):
        body = clr.Body(f"dynamicClass.Tenant{index}", 0x1000, "FullOpts", method_id=1, flags=clr.DYNAMIC)
        trace.add(clr.load(body)).sample(body, METHODS[0], count=3).add(clr.unload(body))
    trace.write(path)


def scale(name, write, size, most_memory):
    def cost(amount):
        trace = measure.cached(f"{name}-{amount}.nettrace", lambda path: write(path, amount))
        return measure.clrtrace("report", "--json", trace, runs=3,
                                label=f"{amount:,} {name}, {trace.stat().st_size / 1e6:.0f} MB")

    small, large = cost(size // 10), cost(size)
    measure.ratio("CPU for ten times the input", large.cpu / small.cpu, at_most=15)
    measure.ratio("memory for ten times the input", large.peak / small.peak, at_most=most_memory)


def bench_shallow():
    """twenty million samples with stacks of one to four frames"""
    compare(measure.cached("shallow.nettrace", lambda path: write_rounds(path, 2000, 10_000, range(1, 5), 1)), cpu=10)


def bench_bytes():
    """200 MB and 2 GB, with the same 200,000 deep stacks"""
    scale("rounds", lambda path, rounds: write_rounds(path, rounds, 10_000, range(35, 61), 100), 2400, most_memory=1.5)


def bench_methods():
    """a million methods"""
    scale("methods", write_methods, 1_000_000, most_memory=10)


def bench_reuse():
    """one address that 100,000 methods use in turn"""
    scale("tenants", write_tenants, 100_000, most_memory=10)


def both_sizes(cost, size, seconds=None, mib=None):
    """`cost` measures one size. The goals are for the larger."""
    small, large = cost(size // 10), cost(size)
    measure.ratio("CPU for ten times the input", large.cpu / small.cpu, at_most=15)
    if seconds:
        measure.ratio(f"of {seconds} s", large.cpu / seconds, at_most=1)
    if mib:
        measure.ratio(f"of {mib} MiB", large.peak * 1e6 / (mib << 20), at_most=1)


def perf_cost(make, *options):
    def cost(count):
        trace = measure.cached(f"{make.__name__}-{count}.data", lambda path: path.write_bytes(make(count)))
        return measure.clrtrace("report", trace, *options, runs=3, label=f"{count:,} {make.__name__}")

    return cost


def bench_children():
    """a program with 70 libraries that starts 20,000 children"""
    both_sizes(perf_cost(growth.children, "--json"), 20_000, mib=150)


def bench_limits():
    """as many processes, and as many mapped files, as the limits allow"""
    both_sizes(perf_cost(growth.processes, "--json"), 2**18, mib=1024)
    both_sizes(perf_cost(growth.mapped_files, "--json"), 2**20 - 3, mib=1024)


def write_listed(path, count):
    bodies = [clr.Body(f"App.T{index // 20}.M{index}", 0x7F0000000000 + index * 0x100, method_id=index + 1)
              for index in range(count)]
    Trace().add(*map(clr.load, [clr.APP, *bodies]), *clr.rundown(clr.APP, *bodies)).write(path)


def write_jitdump(path, count):
    """All methods but one are precompiled, and no event says whether they were compiled again."""
    path.mkdir()
    bodies = [(0, perf.HEAP + 0x10 * index, 0x10, perf.symbol(f"M{index}", "PreJIT" if index else "OptimizedTier1"))
              for index in range(count)]
    (path / f"jit-{perf.PID}.dump").write_bytes(perf.jitdump(*bodies))
    perf.Data().mmap(perf.HEAP, 0x10 * count, perf.JIT_MEMORY).sample(perf.HEAP).write(path / "perf.data")


def verify_cost(name, write, checks_for):
    def cost(methods):
        trace = measure.cached(f"{write.__name__.removeprefix('write_')}-{methods}", lambda path: write(path, methods))
        checks = checks_for(methods)
        expect = measure.cached(f"{name}-{methods}.json", lambda path: path.write_text(json.dumps(checks)))
        return measure.clrtrace("verify", trace, "--expect", expect, runs=3,
                                label=f"{len(checks):,} {name}, {methods:,} methods")

    return cost


def bench_checks():
    """10,000 checks of one method each, and 300 of all, on 50,000 methods"""
    def narrow(**check):
        return lambda methods: [{"method": rf"\bM{index}$", **check} for index in range(1, methods, 5)]

    both_sizes(verify_cost("checks", write_listed, narrow(sequence="Tier1")), 50_000, seconds=3)
    both_sizes(verify_cost("precompiled", write_jitdump, narrow(sequence="ReadyToRun")), 50_000, seconds=3)
    broad = [{"method": r"^App\.", "sequence": "Tier1"}] * 300
    both_sizes(verify_cost("broad", write_listed, lambda _: broad), 50_000, mib=150)


def bench_calls():
    """the callers and callees of every method of the 200 MB trace"""
    def cost(megabytes):
        name = "large.nettrace" if megabytes == 200 else f"large-{megabytes}.nettrace"
        trace = measure.cached(name, lambda path: forest.record(path, megabytes * 10**6))
        return measure.clrtrace("report", "--json", "--callers", ".", "--callees", ".", trace, runs=3, label=f"{megabytes} MB")

    both_sizes(cost, 200, seconds=5)


def bench_outlines():
    """`annotate --asm` looks for tail calls in 10,000 bodies of 200 instructions that were never sampled"""
    enter, leave = bytes.fromhex("55 4889e5"), bytes.fromhex("5d c3")
    caller = jitted_code.Body("Caller", enter + bytes.fromhex("ff15 00000010") + leave)
    callee = jitted_code.Body("Callee", enter + b"\x90" + leave, {4: 20}, callers=(perf.HEAP + 10,))

    def cost(count):
        idle = (jitted_code.Body(f"M{index}", bytes.fromhex("ffc0") * 200, {}) for index in range(count))
        trace = measure.cached(f"outlines-{count}", lambda path: jitted_code.recording(path, caller, callee, *idle))
        return measure.clrtrace("annotate", trace, "--method", "Caller", "--asm", runs=3, label=f"{count:,} bodies")

    both_sizes(cost, 10_000, mib=50)
