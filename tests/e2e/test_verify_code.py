"""verify: the size of a method's last version, and what it inlines."""

import dataclasses
import re

import pytest

from support import clr
from support.tool import SAMPLES, only, run
from support.verifying import LIBRARY, expect, finish, recording, verify

ADD, BIG, THROW = (clr.Body(f"App.Math.{name}", 0) for name in ("Add", "Big", "Throw"))


def sized(*steps):
    """Each step is a tier and a size, or None for a body that the trace never hears of."""
    return [
        clr.Body("App.Work", 0x10000 + 0x1000 * number, step[0], step[1], rejit_id=number)
        for number, step in enumerate(steps)
        if step
    ]


def check_of(path, *options):
    return only(verify(path, "--method", r"App\.Work$", *options)["checks"])


@pytest.mark.parametrize(
    "steps, ending, size",
    [
        ([("Tier0", 300), ("Tier1", 100)], "whole", 100),
        ([("Tier0", 100), ("Tier1", 300)], "cut", 300),
        ([("Tier0", 300), None, ("Tier1", 100)], "lossy", 100),
        ([("Tier0", 300), ("Tier1", 100), ("Tier1OSR", 200)], "whole", 100),
        ([("Tier0", 300), ("Tier1OSR", 200)], "whole", 200),
        ([("Tier0", 300)], "whole", 300),
        ([("Tier0", 300)], "cut rundown", 300),
        ([("FullOpts", 300)], "cut", 300),
        ([("Tier0", 300)], "cut", None),
        ([("Tier0", 300), ("Tier1OSR", 200)], "lossy", None),
        ([("Tier0", 300), None, ("Tier1OSR", 200)], "lossy rundown", None),
    ],
)
def test_the_size_is_that_of_the_last_version_that_calls_enter(tmp_path, steps, ending, size):
    versions = sized(*steps)
    path = finish(recording(versions), versions, ending, tmp_path / "a")
    for bound, verdict in (size or 1000, "proved"), ((size or 1) - 1, "refuted"):
        check = check_of(path, "--max-size", bound)
        assert (check["verdict"], only(check["matches"])["size"]) == (verdict if size else "inconclusive", size)


@pytest.mark.parametrize(
    "parts, ending, verdicts",
    [
        ("hot cold", "whole", ["refuted", "refuted", "proved"]),
        ("hot", "whole", ["refuted", "proved", "proved"]),
        ("hot", "cut", ["refuted", "inconclusive", "inconclusive"]),
        ("cold", "cut", ["inconclusive"] * 3),
    ],
)
def test_a_cold_part_counts_and_may_be_lost(tmp_path, parts, ending, verdicts):
    hot = clr.Body("App.Work", 0x10000, "NGen", 100, module=clr.Module("/app/App.ni.dll"))
    cold = dataclasses.replace(hot, start=0x90000, size=50, flags=1 << 28)
    listed = [body for name, body in (("hot", hot), ("cold", cold)) if name in parts]
    path = finish(recording([hot.module]), listed, f"{ending} rundown", tmp_path / "a")
    assert [check_of(path, "--max-size", bound)["verdict"] for bound in (99, 100, 150)] == verdicts


def test_an_entry_point_gives_neither_size_nor_inlinees(tmp_path):
    body = clr.Body("App.Work", 0x10000, "ReadyToRun", module=LIBRARY)
    path = recording([]).add(clr.entry_point(body)).write(tmp_path / "a")
    for option in ("--max-size", "--inlines"):
        assert check_of(path, option, "1000", "--no-images")["verdict"] == "inconclusive"


def test_sizes_are_those_of_the_jits_listing():
    listing = (SAMPLES / "assembly/loom.truth.txt").read_text()
    sizes = dict(re.findall(r"listing for method Loom:(\w+).*?Total bytes of code (\d+)", listing, re.DOTALL))
    assert len(sizes) == 2
    for name, size in sizes.items():
        for less, status in (0, 0), (1, 1):
            options = "--method", rf"Loom\.{name}$", "--max-size", int(size) - less
            assert f"has {size} bytes" in run("verify", SAMPLES / "assembly/loom.zip", *options, status=status).stdout


def compiled(path, lost=0):
    """Tier1Instrumented code inlined Big, which the Tier1 code calls."""
    early, work = sized(("Tier1Instrumented", 300), ("Tier1", 100))
    trace = recording([]).add(clr.jitting_started(early), clr.inlined(early, BIG), clr.load(early))
    trace.add(clr.jitting_started(work), clr.not_inlined(work, THROW, "throws", BIG))
    trace.add(clr.not_inlined(work, BIG, "too many il bytes")).drop(lost)
    return trace.add(clr.inlined(work, ADD), clr.load(work)).write(path)


@pytest.mark.parametrize(
    "inlinee, verdict, reason",
    [
        (r"Math\.Add$", "proved", "inlines App.Math.Add()"),
        ("Math.Add()", "proved", "inlines App.Math.Add()"),
        ("Big", "refuted", "calls App.Math.Big() (refused: too many il bytes)"),
        ("Math", "proved", "but also calls App.Math.Big()"),
        ("Throw", "refuted", "refused none; it inlines App.Math.Add()"),
    ],
)
def test_only_the_last_versions_inlinees_count(tmp_path, inlinee, verdict, reason):
    check = check_of(compiled(tmp_path / "a"), "--inlines", inlinee)
    assert check["verdict"] == verdict and reason in check["reason"]
    assert check_of(compiled(tmp_path / "a", lost=1), "--inlines", inlinee)["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    "tier, verdict, words", [("Tier0", "refuted", "not optimized"), ("Tier1", "inconclusive", "--inlining")]
)
def test_without_inlining_events(tmp_path, tier, verdict, words):
    check = check_of(recording(sized((tier, 100))).write(tmp_path / "a"), "--inlines", "Add")
    assert check["verdict"] == verdict and words in check["reason"]


def test_a_file_gives_the_checks_of_the_options(tmp_path):
    path = compiled(tmp_path / "a")
    checks = [{"method": "Work$", **more} for more in ({"max_size": 99}, {"inlines": "Add"}, {"inlines": "Big"})]
    typed = verify(path, "--method", "Work$", "--max-size", 99, "--inlines", "Add", "--inlines", "Big")
    for result in expect(tmp_path, path, *checks), typed:
        assert [(check["kind"], check["verdict"]) for check in result["checks"]] == [
            ("max_size", "refuted"),
            ("inlines", "proved"),
            ("inlines", "refuted"),
        ]


@pytest.mark.parametrize(
    "options, words",
    [
        (["--max-size", "9"], "--max-size needs --method"),
        (["--inlines", "Add"], "--inlines needs --method"),
        (["--method", "Work", "--max-size", "-1"], "--max-size"),
        (["--method", "Work", "--inlines", ""], "--inlines needs a"),
    ],
)
def test_usage(options, words):
    assert words in run("verify", SAMPLES / "tiers.nettrace.gz", *options, status=2).stderr
