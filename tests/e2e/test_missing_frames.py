"""Samples in prologs and epilogs: the caller that perf skips, and the line that they do not have."""
from collections import Counter

import pytest

from support import clr, jitted_code, perf
from support.nettrace import Trace
from support.schemas import validate
from support.tool import only, process_of, run, run_json

MISSING = "[missing frame]"
WORK, CALLER, MAIN, OTHER = (clr.Body(f"App.Program.{name}", perf.HEAP + 0xC0 * number, "Tier1", 0x30)
                             for number, name in enumerate(["Work", "Caller", "Main", "Other"]))
# push rbp; push rbx; push rax; lea rbp, [rsp+0x10]; nop; add rsp, 8; pop rbx; pop rbp; ret
FRAMED = bytes.fromhex("55 53 50 488d6c2410 90 4883c408 5b 5d c3")
# The epilog at 0x20 is shared, and has the IL offset of an early return.
MAP = [(0, -2), (0x10, 0), (0x18, 9), (0x20, 4), (0x20, -3)]


def sampled(*stacks):
    """Each stack is an offset in Work, and the bodies below it."""
    data = perf.Data().comm("app").mmap(perf.HEAP, 0x1000000, perf.JIT_MEMORY)
    data.mmap(0x10000, 0x1000, "/tmp/jit-100.dump")
    for offset, *callers in stacks:
        data.sample(perf.HEAP + offset, *(clr.address(caller) // 0x40 * 0x40 + 9 for caller in callers))
    return data


def with_bytes(tmp_path, code, *stacks, tier="OptimizedTier1"):
    others = (jitted_code.Body(name, FRAMED, {}) for name in ("Caller", "Main", "Other"))
    folder = jitted_code.recording(tmp_path / "a", jitted_code.Body("Work", code, {}, tier), *others)
    return sampled(*stacks).write(folder / "perf.data")


def direct_callers(*inputs):
    result = run_json("report", *inputs, "--callers", "Work")
    validate("report", result)
    return {node["name"]: node["samples"] for node in only(process_of(result)["callers"])["tree"] if node["depth"] == 1}


def test_the_bytes_show_where_the_frame_is_not_set(tmp_path):
    path = with_bytes(tmp_path, FRAMED, *((offset, MAIN) for offset in (0, 1, 2, 3, 15)),
                      *((offset, CALLER, MAIN) for offset in (8, 9, 13, 14)))
    assert direct_callers(path) == {MISSING: 5, CALLER.name: 4}
    tree = only(process_of(run_json("report", path, "--callees", "Main"))["callees"])["tree"]
    assert [(node["depth"], node["kind"], node["samples"]) for node in tree] == [
        (1, "missing_frame", 5), (2, "method", 5), (1, "method", 4), (2, "method", 4)]
    assert f"{MISSING} is a caller" in run("report", path, "--callers", "Work").stdout


def test_callees_say_how_many_samples_may_lack_the_method(tmp_path):
    path = with_bytes(tmp_path, FRAMED, (0, MAIN), (1, MAIN), (0, OTHER), (8, CALLER, MAIN), (9, CALLER, MAIN))
    assert f"may also be the {MISSING} in 2 samples" in run("report", path, "--callees", "Caller").stdout
    assert "may also be" not in run("report", path, "--callees", "Main|Work").stdout


def test_a_body_without_a_frame_always_lacks_its_caller(tmp_path):
    assert direct_callers(with_bytes(tmp_path, bytes.fromhex("53 31c0 5b c3 ffd0 cc"), (4, MAIN))) == {MISSING: 1}


def test_an_interrupt_does_not_hide_the_prolog(tmp_path):
    path = with_bytes(tmp_path, FRAMED)
    data = sampled().kernel().sample(perf.KERNEL + 8, perf.HEAP + 3, perf.HEAP + 0x189)
    data.sample(perf.KERNEL + 8, perf.HEAP + 8, perf.HEAP + 0xC9, perf.HEAP + 0x189).write(path)
    assert direct_callers(path) == {MISSING: 1, CALLER.name: 1}


def test_nothing_is_said_of_an_osr_body_or_of_an_unknown_prolog(tmp_path):
    assert direct_callers(with_bytes(tmp_path / "a", FRAMED, (0, MAIN), tier="OptimizedTier1OSR")) == {MAIN.name: 1}
    assert direct_callers(with_bytes(tmp_path / "b", bytes.fromhex("31c0 4889e5 c3"), (5, MAIN))) == {MAIN.name: 1}


def events():
    rundown = *clr.rundown(clr.APP, WORK, CALLER, MAIN, OTHER), clr.il_map(WORK, MAP, in_rundown=True)
    return Trace().add(clr.load(clr.APP)).add(*rundown, at=100)


def test_an_il_map_needs_the_other_stacks_to_agree(tmp_path):
    skipped = [(0, MAIN), (6, MAIN), (0x2f, MAIN)]
    whole = [(0xc, CALLER, MAIN), (0x14, CALLER, MAIN), (0x20, CALLER, MAIN), (0xc, OTHER, MAIN)]
    inputs = events().write(tmp_path / "a.nettrace"), "--with", sampled(*skipped, *whole).write(tmp_path / "perf.data")
    assert direct_callers(*inputs) == {MISSING: 3, **Counter(stack[1].name for stack in whole)}
    # Once Main is seen to call Work itself, only the first bytes are sure.
    sampled(*skipped, *whole, (0x14, MAIN)).write(tmp_path / "perf.data")
    assert direct_callers(*inputs) == {MISSING: 1, MAIN.name: 3, CALLER.name: 3, OTHER.name: 1}


def test_eventpipe_skips_no_caller(tmp_path):
    assert direct_callers(events().sample(perf.HEAP, CALLER).write(tmp_path / "a")) == {CALLER.name: 1}


@pytest.mark.parametrize("tier, il_offset, expected", [
    ("Tier1", 4, ("epilog", None)), ("Tier1", 12, ("body", 12)), ("Tier0", 4, ("body", 4))])
def test_a_shared_epilog_is_not_that_of_an_early_return(tmp_path, tier, il_offset, expected):
    body = clr.Body(WORK.name, 0x1000, tier, 0x30)
    trace = Trace().add(clr.load(clr.APP), clr.load(body), clr.il_map(body, [*MAP[:3], (0x20, il_offset), (0x20, -3)]))
    result = run_json("annotate", trace.sample(0x1024).write(tmp_path / "a"), "--method", "Work")
    offset = only(only(only(result["methods"])["versions"])["offsets"])
    assert (offset["region"], offset["il_offset"]) == expected
