"""The JIT's refusals to inline, in `events`, `annotate` and `diff`."""
import json

import pytest

from support import clr
from support.nettrace import Trace
from support.schemas import validate
from support.tool import method_of, only, run, run_json

WORK = clr.Body("App.Program.Work", 0x1000, "Tier1")
ADD, BIG, COLD, THROW = (clr.Body(f"App.Math.{name}", 0x2000 + 0x1000 * number, "Tier1")
                         for number, name in enumerate(["Add", "Big", "Cold", "Throw"]))


def compiled(*events):
    return Trace().add(clr.load(clr.APP), clr.jitting_started(WORK), *events, clr.load(WORK)).sample(WORK, count=100)


def version_of(path):
    result = run_json("annotate", path, "--method", "Work")
    validate("annotate", result)
    return only(only(result["methods"])["versions"])


def tree(tmp_path, *events):
    nodes = version_of(compiled(*events).write(tmp_path / "a"))["inlining"]
    assert all(node["inlined"] == (node["reason"] is None) for node in nodes)
    return [(node["depth"], node["name"].rpartition(".")[2], node["reason"]) for node in nodes]


@pytest.mark.parametrize("ansi", [False, True])
@pytest.mark.parametrize("reason", ["too many il bytes", "x", ""])
def test_both_forms_are_decoded_and_keep_their_payload(tmp_path, ansi, reason):
    event = clr.not_inlined(WORK, BIG, reason, ansi=ansi)
    assert tree(tmp_path, event) == [(1, "Big", reason)]
    listed = json.loads(run("events", tmp_path / "a", "--json", "--event", "InliningFailed").stdout)
    assert [listed["fields"][key] for key in ("InlineeName", "FailAlways", "FailReason")] == ["Big", False, reason]
    assert listed["payload"] == event.payload.hex()


def test_refusals_inside_an_inlinee_go_to_the_site_that_follows_them(tmp_path):
    assert tree(tmp_path, clr.inlined(WORK, ADD), clr.not_inlined(WORK, BIG, "size", ADD),
                clr.not_inlined(WORK, ADD, "recursive", ADD), clr.inlined(WORK, ADD),
                clr.not_inlined(WORK, WORK, "recursive")) == [
        (1, "Add", None), (1, "Add", None), (2, "Big", "size"), (2, "Add", "recursive"), (1, "Work", "recursive")]


def test_the_calls_of_a_refused_method_are_not_in_the_version(tmp_path):
    assert tree(tmp_path, clr.not_inlined(WORK, THROW, "throws", BIG), clr.not_inlined(WORK, BIG, "size")) == [
        (1, "Big", "size")]


def test_a_refusal_without_its_inliner_gets_no_other_parent(tmp_path):
    assert tree(tmp_path, clr.not_inlined(WORK, THROW, "throws", BIG), clr.inlined(WORK, ADD)) == [
        (1, "Throw", "throws"), (1, "Add", None)]


def test_a_jit_that_names_true_inliners_gives_a_deep_tree(tmp_path):
    assert tree(tmp_path, clr.inlined(WORK, ADD), clr.inlined(WORK, BIG, ADD),
                clr.not_inlined(WORK, THROW, "throws", BIG), clr.inlined(WORK, COLD, ADD), clr.inlined(WORK, ADD)) == [
        (1, "Add", None), (2, "Big", None), (3, "Throw", "throws"), (2, "Cold", None), (1, "Add", None)]


@pytest.mark.parametrize("lost", [0, 2])
def test_lost_events_are_said(tmp_path, lost):
    trace = Trace().add(clr.load(clr.APP), clr.jitting_started(WORK), clr.inlined(WORK, ADD)).drop(lost)
    path = trace.add(clr.inlined(WORK, BIG), clr.load(WORK)).sample(WORK).write(tmp_path / "a")
    assert (version_of(path)["inlining"] is None) == bool(lost)
    assert ("What it inlined is unknown" in run("annotate", path, "--method", "Work").stdout) == bool(lost)


def test_a_cached_refusal_gets_the_reason_that_was_cached_and_none_of_a_call_site(tmp_path):
    cached = "noinline per IL/cached result"
    trace = Trace().add(clr.load(clr.APP), clr.jitting_started(ADD))
    trace.add(clr.not_inlined(ADD, BIG, "has exception handling"), clr.not_inlined(ADD, COLD, "within catch region"))
    trace.add(clr.load(ADD))
    trace.add(clr.jitting_started(WORK), *(clr.not_inlined(WORK, callee, cached) for callee in (BIG, COLD)))
    path = trace.add(clr.load(WORK)).sample(WORK).write(tmp_path / "a")
    assert [(node["reason"], node["cached_reason"]) for node in version_of(path)["inlining"]] == [
        (cached, "has exception handling"), (cached, None)]
    assert "has exception handling (cached)" in run("annotate", path, "--method", "Work").stdout


@pytest.mark.parametrize("from_start, answer", [(True, "yes"), (False, "partly")])
def test_doctor_knows_that_a_late_recording_lacks_earlier_code(from_start, answer):
    trace = Trace().add(*[clr.runtime_information()] * from_start, clr.load(clr.APP))
    trace.add(clr.entry_point(clr.Body("App.Early", 0x9000, "ReadyToRun")))
    trace.add(clr.jitting_started(WORK), clr.inlined(WORK, ADD), clr.load(WORK))
    text = " ".join(run("doctor", "-", stdin=trace.bytes()).stdout.split())
    assert f"What was inlined {answer} " in text and f"was first used {answer} " in text


def test_text_ranks_refusals_by_the_samples_of_the_callee(tmp_path):
    trace = compiled(*(clr.not_inlined(WORK, callee, "size") for callee in (BIG, COLD, THROW, THROW)))
    trace.add(clr.load(BIG), clr.load(THROW)).sample(BIG, WORK, count=3).sample(THROW, WORK, count=7)
    lines = run("annotate", trace.write(tmp_path / "a"), "--method", "Work").stdout.splitlines()
    assert [line.split() for line in lines if "App.Math" in line] == [
        ["7", "2", "App.Math.Throw()", "size"], ["3", "1", "App.Math.Big()", "size"],
        ["0", "1", "App.Math.Cold()", "size"]]


@pytest.mark.parametrize("stored", [False, True])
def test_diff_gives_the_reason_that_is_new(tmp_path, stored):
    elsewhere = clr.not_inlined(WORK, BIG, "rarely run")
    paths = [compiled(clr.inlined(WORK, ADD), clr.inlined(WORK, BIG), elsewhere).write(tmp_path / "base.nettrace"),
             compiled(elsewhere, clr.not_inlined(WORK, BIG, "size"), clr.not_inlined(WORK, COLD, "size")).write(
                 tmp_path / "compare.nettrace")]
    if stored:
        for path in paths:
            run("report", path, "-o", path.with_suffix(".json"))
        paths = [path.with_suffix(".json") for path in paths]
        validate("report", json.loads(paths[1].read_text()))
    result = run_json("diff", *paths)
    validate("diff", result)
    method = method_of(result, WORK.name)
    assert method["base"]["only_inlined_here"] == [ADD.name, BIG.name]
    assert method["base"]["not_inlined"] == []
    assert method["compare"]["not_inlined"] == [{"name": BIG.name, "reason": "size"}]
    text = run("diff", *paths, "--format", "markdown").stdout
    assert "no longer inlines App.Math.Big (refused: size), App.Math.Add |" in text
    assert "now inlines App.Math.Big (was refused: size)" in run("diff", *paths[::-1], "--format", "markdown").stdout


def test_a_reason_stays_text(tmp_path):
    base = compiled(clr.inlined(WORK, BIG)).write(tmp_path / "base")
    path = compiled(clr.not_inlined(WORK, BIG, "\x1b[2J<script>a|b")).write(tmp_path / "a")
    for command in (["annotate", path, "--method", "Work"], ["diff", base, path]):
        text = run(*command).stdout
        assert "a|b" in text and "\x1b" not in text
        assert "a|b" not in run(*command, "--format", "markdown").stdout
    assert "<script>a" not in run("diff", base, path, "--format", "html").stdout
