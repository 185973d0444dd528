"""samples/startup, against the JIT's own summary of that run and the causes that its source plants."""

import re
from collections import Counter

import pytest

from support import planted
from support.schemas import validate
from support.tool import ROOT, SAMPLES, only, run, run_json

FOLDER = SAMPLES / "startup"
TRACE = FOLDER / "planted.nettrace.gz", "--images", FOLDER / "images"


@pytest.fixture(scope="module")
def process():
    return only(validate("startup", run_json("startup", *TRACE))["processes"])


def find(process, owner, method):
    return only(each for each in process["methods"] if (each["namespace"], each["method"]) == (owner, method))


def test_the_list_is_the_jits_own(process):
    """The JIT spells primitives as C# does, so type arguments are only counted."""
    lines = re.findall(r"JIT compiled \(?([^:\[)]+)\S*?:([^\[(]+)(\[?)", (FOLDER / "planted.truth.txt").read_text())
    listed = [
        (each["namespace"].partition("[")[0], each["method"], "[" if each["type_arguments"] else "")
        for each in process["methods"]
    ]
    assert len(lines) > 40 and Counter(listed) == Counter(lines)
    assert process["incomplete"] is None


@pytest.mark.parametrize("name", planted.CAUSES, ids=lambda name: name[1])
def test_each_planted_method_has_its_cause(process, name):
    method, (cause, words) = find(process, *name[:2]), planted.CAUSES[name]
    assert (method["cause"], method["type_arguments"], method["from_tracing"]) == (cause, name[2], False)
    assert words in method["detail"]


@pytest.mark.parametrize(
    "owner, method, caller",
    [
        ("Planted.Bodies", "Wide", "Planted.Bodies.Run"),
        ("Planted.Bodies", "Unstable", "Planted.Bodies.CallUnstable"),
        ("Plugin.Entry", "Second", "Planted.Modules.Call"),
        ("dynamicClass", "Light", "Planted.Emitted.Run"),
    ],
)
def test_a_caller_is_the_one_in_the_source(process, owner, method, caller):
    assert find(process, owner, method)["caller"] == caller


def test_what_tracing_compiled_is_in_no_total(process):
    own = [each for each in process["methods"] if not each["from_tracing"]]
    assert own and not [each for each in own if "EventAttribute" in each["name"]] and own != process["methods"]
    assert {row["cause"]: row["methods"] for row in process["causes"]} == Counter(each["cause"] for each in own)
    assert process["total"]["jit_ms"] == pytest.approx(sum(each["jit_ms"] for each in own))
    costs = [row["jit_ms"] for row in process["causes"]]
    assert costs == sorted(costs, reverse=True)


def test_until_ends_between_the_parts_of_main():
    """Main calls Generics.Run, Bodies.Run and then Interop.Run, all of them precompiled."""
    early = only(run_json("startup", *TRACE, "--until", r"Bodies\.Run$", "--module", "^P")["processes"])
    assert {each["cause"] for each in early["methods"]} == {"generic_instantiation"} and not early["may_end_late"]


@pytest.mark.parametrize(
    "method, words",
    [
        ("Library.Work", "PublishReadyToRun=true"),
        ("Entry.Collectible", "not collectible"),
        ("Generics.Echo", "PublishReadyToRunComposite"),
        ("Bodies.Wide", "--instruction-set"),
        ("Bodies.Aggressive", "Drop `MethodImplOptions.AggressiveOptimization`"),
        ("IL_STUB_PInvoke", "LibraryImport"),
        ("Bodies.Throws", "No remedy"),
    ],
)
def test_the_remedy_fits_the_detail(method, words):
    text = " ".join(run("startup", *TRACE, "--method", method).stdout.split())
    assert words in text and text.count("Try for") == (words != "No remedy")


def test_each_remedy_asks_for_words_that_some_detail_has():
    words = re.findall(r'\{CAUSE_\w+,\s+"(.*?)"', (ROOT / "src/commands/startup/remedies.c").read_text())
    sources = [*(ROOT / "src/symbolize/causes").glob("*.c"), ROOT / "parsers/r2r/obstacles.c"]
    details = re.sub(r'"\s+"', "", "".join(path.read_text() for path in sources)).replace("takes %s", "takes Vector")
    assert words and [each for each in words if each not in details] == []


def test_bounds_by_module_and_cause():
    result = validate("verify", run_json("verify", *TRACE, "--expect", FOLDER / "expect.json", status=1))
    assert [check["verdict"] for check in result["checks"]] == ["proved", "refuted"]
    assert only(result["checks"][1]["matches"])["jitted"] == 2


def test_batch_applies_the_same_bounds(tmp_path):
    done = run("batch", *TRACE, "--expect", FOLDER / "expect.json", "-o", tmp_path, status=1)
    assert "2 methods were jitted" in " ".join(done.stdout.split())


def test_diff_finds_what_the_baseline_had_precompiled():
    diff = validate("startup-diff", run_json("diff", FOLDER / "baseline.json", *TRACE, "--module", "^P"))
    assert {(each["name"], each["cause"]) for each in diff["newly_jitted"]} == {
        ("Plain.Library.Work", "module_not_precompiled"),
        ("Planted.Bodies.Aggressive", "aggressive_optimization"),
    }
    assert diff["no_longer_jitted"] == [] and diff["verdict"] == "regressed"
