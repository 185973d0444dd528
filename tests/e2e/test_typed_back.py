"""What a report shows can be typed back: a method's name as a pattern, and a thread's name."""

import json
import re

import pytest

from support import clr
from support.clr import APP, Body, load
from support.images import Image
from support.nettrace import Trace
from support.tool import only, process_of, report, run, run_json

LIST = "System.Collections.Generic.List`1"
MAIN = Body("App.Program.<Main>$", 0x1000, signature="void  (class System.String[])")
BYTES = Body(f"{LIST}[System.Byte].Add", 0x2000, signature="instance void  (unsigned int8)")
GROW = Body(f"{LIST}[System.Byte].AddWithResize", 0x3000, signature="instance void  (unsigned int8)")
INTS = Body(f"{LIST}[System.Int32].Add", 0x4000, signature="instance void  (int32)")
READ_ARRAY = Body("App.Reader.Read", 0x5000, signature="int32  (wchar[],int32)")
READ_POINTER = Body("App.Reader.Read", 0x6000, signature="int32  (wchar*,class App.Parser)")
NESTED = Body("App.Reader+Block.Fill", 0x7000, signature="instance void  (int32)")
LEAVES = [BYTES, GROW, INTS, READ_ARRAY, READ_POINTER, NESTED]
BODIES = [MAIN, *LEAVES]

PATTERNS = [
    ("List<byte>.Add", [BYTES, GROW]),
    ("List<byte>.Add(byte)", [BYTES]),
    (r"List<byte>\.Add$", [BYTES]),
    (r"List<(byte|int)>\.Add$", [BYTES, INTS]),
    ("App.Reader.Read(char[], int)", [READ_ARRAY]),
    ("Read(char*, Parser)", [READ_POINTER]),
    (r"Read\(.*Parser\)", [READ_POINTER]),
    ("Reader+Block.Fill", [NESTED]),
    ("App.Program.<Main>$(string[])", [MAIN]),
    (f"{LIST}[System.Int32].Add", [INTS]),
    # These match in the runtime's spelling, so the name as shown is not tried.
    (r"Byte\]\.Add$|List<int>", [BYTES]),
    ("Read()", [READ_ARRAY, READ_POINTER, NESTED]),
]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    made = Trace().add(clr.runtime_information("9.0.4"), load(APP), *map(load, BODIES))
    for body in LEAVES:
        made.sample(body, MAIN, count=10)
    return made.sample(MAIN, count=10).write(tmp_path_factory.mktemp("typed") / "app.nettrace")


def names(methods):
    return sorted((method["name"], method["signature"]) for method in methods)


def built(bodies):
    return sorted((body.name, body.signature) for body in bodies)


@pytest.mark.parametrize("pattern, bodies", PATTERNS)
def test_each_command_selects_the_same_methods(trace, tmp_path, pattern, bodies):
    for command in ("report", "rejit"):
        assert names(process_of(report(trace, "--method", pattern, command=command))["methods"]) == built(bodies)
    assert names(run_json("annotate", trace, "--method", pattern)["methods"]) == built(bodies)
    assert names(run_json("diff", trace, trace, "--method", pattern)["methods"]) == built(bodies)
    calls = process_of(run_json("report", trace, "--callers", pattern, "--callees", pattern))
    assert names(calls["callers"]) == names(calls["callees"]) == built(bodies)
    (tmp_path / "expect.json").write_text(json.dumps({"checks": [{"method": pattern, "sequence": "Tier1"}]}))
    for check in (["--method", pattern, "--sequence", "Tier1"], ["--expect", tmp_path / "expect.json"]):
        assert names(only(run_json("verify", trace, *check)["checks"])["matches"]) == built(bodies)
    run("batch", trace, "-o", tmp_path, "--method", pattern)
    assert names(process_of(json.loads(only(tmp_path.glob("reports/*")).read_text()))["methods"]) == built(bodies)
    stacks = run("export", trace, "--format", "folded", "--method", pattern).stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in stacks) == 10 * len(BODIES if MAIN in bodies else bodies)


# Read as a regular expression, or as any part of a name, each of the first four matches another.
LOOKALIKES = {
    "Job.Run()": Body("Job.Run", 0x1000, signature="void  ()"),
    "Job.Read(Token)": Body("Job.Read", 0x2000, signature="void  (class Token)"),
    "Job.<Main>g__Step|1_0()": Body("Job.<Main>g__Step|1_0", 0x3000, signature="void  ()"),
    "Job..ctor()": Body("Job..ctor", 0x4000, signature="instance void  ()"),
    "Job.Run(int)": Body("Job.Run", 0x5000, signature="void  (int32)"),
    "Job.RunOnce()": Body("Job.RunOnce", 0x6000, signature="void  ()"),
    "BigJob.Run()": Body("BigJob.Run", 0x7000, signature="void  ()"),
    "Job.ReadToken()": Body("Job.ReadToken", 0x8000, signature="void  ()"),
    "Other.<Go>g__Next|1_0()": Body("Other.<Go>g__Next|1_0", 0x9000, signature="void  ()"),
    "Job..ctor(int)": Body("Job..ctor", 0xA000, signature="instance void  (int32)"),
}


def matched(path, bodies, pattern, status=0):
    Trace().add(clr.runtime_information("9.0.4"), load(APP), *map(load, bodies)).write(path)
    result = run_json("verify", path, "--method", pattern, "--sequence", "Tier1", status=status)
    return names(only(result["checks"])["matches"])


@pytest.mark.parametrize("shown", LOOKALIKES)
def test_a_name_with_parameters_selects_its_method_or_none(tmp_path, shown):
    assert matched(tmp_path / "all.nettrace", LOOKALIKES.values(), shown) == built([LOOKALIKES[shown]])
    others = [body for name, body in LOOKALIKES.items() if name != shown]
    assert matched(tmp_path / "others.nettrace", others, shown, status=4) == []


@pytest.mark.parametrize("pattern", ["Job.R(unOnce|eadToken)", "Job.RunOnce|Job.Read(Token)", "J.*[ed](Token|$)(?<!d)"])
def test_a_regular_expression_may_still_end_with_a_group(tmp_path, pattern):
    expected = built([LOOKALIKES["Job.RunOnce()"], LOOKALIKES["Job.ReadToken()"]])
    assert matched(tmp_path / "all.nettrace", LOOKALIKES.values(), pattern) == expected


@pytest.mark.parametrize("pattern", ["Parser", "(Parser)", ".*Parser", "Read(long[])"])
def test_a_parameter_alone_selects_nothing(trace, pattern):
    assert process_of(report(trace, "--method", pattern))["methods"] == []


@pytest.mark.parametrize("pattern", ["*Read*", "Read(", r"Read\.(a[])", "(?<Read)", "Read[", "Read)("])
def test_a_slip_in_a_regular_expression_is_still_a_usage_error(trace, pattern):
    assert "is not a regular expression" in run("report", trace, "--method", pattern, status=2).stderr


def test_every_name_that_image_shows_selects_its_method():
    path = Image("linux-x64").path
    methods = run_json("image", path)["methods"]
    rows = [line for line in run("image", path, "--top", len(methods)).stdout.splitlines() if line.startswith("0x")]
    assert len(rows) == len(methods) and any(method["type_arguments"] for method in methods)
    for row, method in zip(rows, methods, strict=True):
        shown = re.search(r"\S+\.\S.*\)", row)[0]
        assert method in run_json("image", path, "--method", shown)["methods"], shown


@pytest.fixture
def threads(tmp_path):
    made = Trace(version=6)
    for tid, name in enumerate(["main", ".NET TP Worker", ".NET TP Worker", "2nd stage"], 1):
        made.thread(tid, name=name)
        made.sample(MAIN, tid=tid, count=10 ** (tid - 1))
    return made.add(load(MAIN)).write(tmp_path / "threads.nettrace")


@pytest.mark.parametrize("thread, samples", [("main", 1), (".NET TP Worker", 110), ("2nd stage", 1000), (2, 10)])
def test_thread_takes_a_name(threads, thread, samples):
    assert process_of(report(threads, "--thread", thread))["samples"]["total"] == samples
    assert len(run("events", threads, "--thread", thread, "--event", "SampleProfiler").stdout.splitlines()) == samples


def test_a_name_that_no_thread_has_lists_the_names(threads, trace):
    for command in ("report", "events"):
        assert (
            "there are '.NET TP Worker', '2nd stage', 'main'"
            in run(command, threads, "--thread", "TP", status=2).stderr
        )
    assert "none has a name" in run("report", trace, "--thread", "main", status=2).stderr
    assert "give a file" in run("events", "-", "--thread", "main", stdin=threads.read_bytes(), status=2).stderr
