"""`clrtrace batch`: what it finds, what it says, what it redoes, and how it splits."""
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from fuzz.seeds import zipped
from support import clr, ctf
from support.batch import files_of, small_trace, statuses, summary_of, with_tool_on_path, write_mixed
from support.ctf import write_folder
from support.etl import Etl, Process
from support.schemas import validate
from support.tool import SAMPLES, TOOL, only, process_of, run
from support.waiting import wait_until

STATE = [".clrtrace-batch"]
WITHOUT_PRIVILEGES = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(files, *options, **how):
    """Adds the files to `in`, converts that to `out`, and returns the summary."""
    write_folder(Path("in"), files)
    run("batch", "in", "-o", "out", *options, **how)
    validate("batch", summary_of("out"))
    return summary_of("out")


def stored(entry):
    return (Path("out") / entry["report"]).read_text()


def inodes():
    """A report that is written again is a new file."""
    return {trace["path"]: (os.stat(Path("out") / trace["report"]).st_ino, os.stat(Path("out") / trace["report"]).st_mtime_ns)
            for trace in summary_of("out")["traces"] if trace["report"]}


def redone(*arguments, **how):
    before = inodes()
    batch(*arguments, **how)
    return {path for path, identity in inodes().items() if identity != before.get(path)}


def test_a_report_is_what_the_report_command_writes():
    entry = only(batch({"a.nettrace": small_trace(7)})["traces"])
    assert stored(entry) == run("report", "--json", "in/a.nettrace").stdout
    assert (entry["samples"], entry["named"], entry["hottest"]) == (7, 7, "App.Program.Work")


def test_errors_come_first_then_missing_data_then_the_rest():
    summary = batch({"a.nettrace": small_trace(), "b.nettrace": small_trace(cut=True), "c.nettrace": b"junk", "README": b"hi"},
                    status=3)
    assert list(statuses(summary).items()) == [
        ("in/c.nettrace", "failed"), ("in/b.nettrace", "incomplete"), ("in/a.nettrace", "ok"), ("in/README", "skipped")]
    assert summary["counts"] == {"failed": 1, "incomplete": 1, "ok": 1, "skipped": 1}
    assert "not a trace" in summary["traces"][0]["error"] and "truncated" in summary["traces"][1]["findings"]
    for text in Path("out/summary.md").read_text(), run("batch", "in", "-o", "out", status=3).stdout:
        assert text.index("c.nettrace") < text.index("not a trace") < text.index("b.nettrace") < text.index("a.nettrace")
    assert json.loads(run("batch", "in", "-o", "out", "--json", status=3).stdout) == summary


def test_missing_data_fails_the_run_only_with_strict():
    batch({"cut.nettrace": small_trace(cut=True)}, status=0)
    batch({}, "--strict", status=4)


def test_content_decides_what_is_read_and_the_name_what_is_an_error():
    broken_zip = b"PK\3\4" + bytes(50)
    Path("in").mkdir()
    os.mkfifo("in/pipe")
    os.mkfifo("in/pipe.nettrace")
    os.symlink("gone", "in/gone.etl")
    os.symlink(".", "in/loop")
    summary = batch({"nameless": small_trace(), "headless": small_trace()[:40], "docs.zip": zipped({"a.txt": "hi"}),
                     "cut.zip": broken_zip, "empty.zip": b"", "broken": broken_zip, "a.trace.zip": broken_zip,
                     "A.NETTRACE.GZ": b"junk", "perf.data": b"", "a.speedscope.json": b"{}",
                     "perf-7.map": b"1000 10 void [App] App.Program::Work()\n", ".hidden.etl": b""},
                    "absent", status=3)
    failed = ["in/headless", "in/a.trace.zip", "in/A.NETTRACE.GZ", "in/perf.data", "in/pipe.nettrace", "in/gone.etl", "absent",
              "in/cut.zip", "in/empty.zip"]
    skipped = ["in/docs.zip", "in/broken", "in/a.speedscope.json", "in/perf-7.map", "in/pipe", "in/loop"]
    assert statuses(summary) == {"in/nameless": "ok", **dict.fromkeys(failed, "failed"), **dict.fromkeys(skipped, "skipped")}


def test_names_neither_collide_nor_turn_into_markup():
    names = ["a/x.nettrace", "b/x.nettrace", "a_x.nettrace", "-x|<b>\x1b[2J\n.nettrace", "ü" * 120 + "1", "ü" * 120 + "2",
             os.fsdecode(b"\xfe.nettrace"), os.fsdecode(b"\xff.nettrace")]
    summary = batch({name: small_trace(count) for count, name in enumerate(names, 1)}, "./in/a/", "in/b/x.nettrace")
    totals = [process_of(json.loads(stored(entry)))["samples"]["total"] for entry in summary["traces"]]
    assert sorted(totals) == list(range(1, len(names) + 1))
    assert not any(mark in Path("out/summary.md").read_text() for mark in ("\x1b", "x|<"))
    run("batch", "--merge", "out", "-o", "merged")
    assert summary_of("merged") == summary
    run("batch", "--merge", "-o", "merged")
    assert summary_of("merged") == summary


def test_a_ctf_session_is_one_trace():
    def stream(seed, prefix):
        return ctf.Trace(seed=seed).packet(ctf.method_load(1, "Pick", 0x1000, pid=seed)).files(prefix)
    summary = batch({**stream(1, "session/ust/uid/0/64-bit/"), **stream(2, "session/ust/uid/9/64-bit/"), **stream(3, "bare/"),
                     "a.nettrace": small_trace()})
    events = {entry["path"]: json.loads(stored(entry))["trace"]["events"] for entry in summary["traces"] if entry["format"] == "ctf"}
    assert events == {"in/session": 2, "in/bare": 1} and len(summary["traces"]) == 3


def test_the_unmerged_etls_of_one_recording_are_one_trace():
    body, kernel, user = clr.Body("App.Program.Work", 0x1000), Etl(), Etl()
    kernel.process(0, 100, "App.exe").sample(2, body)
    Process(user, 100, 101).tell(1, clr.load(body))
    summary = batch({"a.etl": user.bytes(), "a.kernel.etl": kernel.bytes(), "a.b.etl": kernel.bytes(),
                     "c.kernel.1.etl": kernel.bytes(), "c.clrRundown.etl": user.bytes(), "other/a.etl": user.bytes()})
    assert {entry["path"]: (entry["samples"], entry["named"]) for entry in summary["traces"]} == {
        "in/a.etl": (1, 1), "in/a.b.etl": (1, 0), "in/c.kernel.1.etl": (1, 1), "in/other/a.etl": (0, 0)}


def test_the_output_may_lie_among_the_inputs():
    write_folder(Path("in"), {"a.nettrace": small_trace()})
    for _ in range(2):
        run("batch", "in", "-o", "in/new/out")
        assert statuses(summary_of("in/new/out")) == {"in/a.nettrace": "ok"}


def test_a_second_run_redoes_only_what_changed_or_failed():
    batch({"a": small_trace(1), "b": small_trace(2), "c": small_trace(3), "d.nettrace": b"junk"}, status=3)
    assert redone({}, "-j", "1", status=3) == set()
    os.remove(Path("out") / summary_of("out")["traces"][3]["report"])
    os.utime("in/b", (1, 1))
    before = {path: os.stat(path).st_mtime_ns for path in Path("out/reports").iterdir()}
    batch({"d.nettrace": small_trace()})
    assert [path.name[0] for path in sorted(Path("out/reports").iterdir()) if before.get(path) != path.stat().st_mtime_ns] == list("bcd")
    assert len(redone({}, "--force")) == len(redone({}, "--top", "1")) == 4
    batch({"d.nettrace": b"junk"}, status=3)
    assert len(os.listdir("out/reports")) == 3


def test_a_file_that_could_not_be_opened_is_tried_again_once_it_can():
    def as_a_user():
        subprocess.run([*WITHOUT_PRIVILEGES, TOOL, "batch", "in", "-o", "out"], check=True)
        return statuses(summary_of("out"))["in/nameless"]
    write_folder(Path("in"), {"nameless": small_trace()})
    os.chmod("in/nameless", 0)
    if subprocess.run([*WITHOUT_PRIVILEGES, "test", "!", "-r", "in/nameless"]).returncode:
        pytest.skip("root cannot give up its right to read here")
    assert as_a_user() == "skipped"
    os.chmod("in/nameless", 0o644)
    assert as_a_user() == "ok"


def test_a_folder_that_cannot_be_made_has_its_true_cause():
    write_folder(Path("in"), {"a.nettrace": small_trace()})
    Path("closed").mkdir(0o555)
    if subprocess.run([*WITHOUT_PRIVILEGES, "test", "!", "-w", "closed"]).returncode:
        pytest.skip("root cannot give up its right to write here")
    done = subprocess.run([*WITHOUT_PRIVILEGES, TOOL, "batch", "in", "-o", "closed/new/out"], capture_output=True, text=True)
    assert done.returncode == 3 and "closed/new/out: Permission denied" in done.stderr


def test_a_damaged_memo_is_made_again():
    expected = batch({"a.nettrace": small_trace()})
    memo = only(Path("out/.clrtrace-batch").iterdir())
    memo.write_bytes(memo.read_bytes()[:60])
    assert batch({}) == expected


def test_expectations_apply_to_each_trace():
    Path("expect.json").write_text('{"checks": [{"method": "Work$", "tier": "Tier1", "min_share": 0.9}]}')
    summary = batch({"hot": small_trace(500), "cold": small_trace(500, tier="Tier0")}, "--expect", "expect.json", status=1)
    assert [(entry["path"], entry["verdict"]) for entry in summary["traces"]] == [("in/cold", "refuted"), ("in/hot", "proved")]
    assert "Work$" in summary["traces"][0]["reason"] and "Refuted" in Path("out/summary.md").read_text()
    Path("expect.json").write_text('{"checks": [{"min_named": 0.9}]}')
    batch({}, "--expect", "expect.json", status=0)


@pytest.fixture
def slow_and_small():
    """A CTF stream that ends in 64 GB of holes takes minutes to search, and no room."""
    ctf.Trace().packet(ctf.method_load(1, "Pick", 0x1000)).write(Path("in/slow"))
    os.truncate("in/slow/channel0_0", 1 << 36)
    write_folder(Path("in"), {"small.nettrace": small_trace()})
    yield
    os.remove("in/slow/channel0_0")


def children_of(process):
    return subprocess.run(["ps", "-o", "pid=", "--ppid", str(process.pid)], capture_output=True).stdout.split()


def only_failure(cause):
    summary = summary_of("out")
    assert cause in summary["traces"][0]["error"]
    assert [trace["status"] for trace in summary["traces"]] == ["failed", "ok"]


def test_a_trace_past_the_time_limit_spoils_nothing_else(slow_and_small):
    batch({}, "--timeout", "2", status=3)
    only_failure("the limit is 2 s (--timeout)")


def test_a_worker_that_dies_spoils_nothing_else(slow_and_small):
    process = subprocess.Popen([TOOL, "batch", "in", "-o", "out", "-j", "1"])
    wait_until(lambda: children_of(process))
    os.kill(int(only(children_of(process))), signal.SIGKILL)  # the largest input goes first
    assert process.wait(60) == 3
    only_failure("signal 9")


def test_a_trace_past_the_memory_limit_spoils_nothing_else():
    if b"__asan_init" in Path(TOOL).read_bytes():
        pytest.skip("AddressSanitizer reserves its heap in advance")
    batch({"large.nettrace": small_trace(name="App." + "x" * 6_000_000), "small.nettrace": small_trace()}, "--memory", "16", status=3)
    only_failure("the limit is 16 MiB (--memory)")
    batch({})


@pytest.fixture(scope="module")
def thousand(tmp_path_factory):
    """The inputs, and the files of an undisturbed run."""
    folder = tmp_path_factory.mktemp("thousand")
    expected = write_mixed(folder / "in", 1000)
    run("batch", folder / "in", "-o", folder / "out", "--no-images", status=3)
    assert statuses(summary_of(folder / "out")) == expected
    return folder / "in", files_of(folder / "out")


def test_a_batch_that_was_killed_ends_with_the_same_files(thousand):
    inputs, expected = thousand
    arguments = ["batch", inputs, "-o", "out", "--no-images"]
    for number, reports in (signal.SIGKILL, 100), (signal.SIGTERM, 250), (signal.SIGKILL, 400):
        process = subprocess.Popen([TOOL, *arguments, "-j", "3"], stdout=subprocess.PIPE)
        wait_until(lambda: os.path.isdir("out/reports") and len(os.listdir("out/reports")) >= reports)
        process.send_signal(number)
        process.communicate()
        assert not os.path.exists("out/summary.json")
        assert all(content == expected[name] for name, content in files_of(Path("out")).items() if not name.endswith(".tmp"))
    assert "reused" in run(*arguments, status=3).stderr
    assert files_of(Path("out")) == expected


def test_merged_shards_end_with_the_same_files(thousand):
    inputs, expected = thousand
    for shard in "123":
        run("batch", inputs, "-o", shard, "--no-images", "--shard", f"{shard}/3", status=3)
    sizes = [len(summary_of(shard)["traces"]) for shard in "123"]
    assert sum(sizes) == 1000 and min(sizes) > 250
    run("batch", "--merge", "3", "1/summary.json", "2", "-o", "out", status=3)
    assert files_of(Path("out")) == expected


def test_a_trace_keeps_its_shard_wherever_it_lies_and_whatever_is_added():
    def first_shard(folder):
        run("batch", folder, "-o", "out", "--shard", "1/2")
        return {Path(path).name for path in statuses(summary_of("out"))}
    before = first_shard(write_folder(Path("in"), {f"old{n}": small_trace() for n in range(20)}))
    after = first_shard(write_folder(Path(shutil.move("in", "moved")), {f"new{n}": small_trace() for n in range(20)}))
    assert 0 < len(before) < 20 and before == {name for name in after if "old" in name}


def test_a_merge_refuses_to_hide_a_missing_part():
    batch({f"{n}.nettrace": small_trace() for n in range(12)}, "--shard", "2/4")
    assert "1, 3, 4" in run("batch", "--merge", "out", "-o", "merged", status=3).stderr
    run("batch", "in", "-o", "other", "--shard", "1/2")
    assert "one of 2 shards" in run("batch", "--merge", "out", "other", "-o", "merged", status=3).stderr
    assert not os.path.exists("merged")

    batch({}, "--shard", "2/2")
    lost = summary_of("out")["traces"][0]
    os.remove(Path("out") / lost["report"])
    run("batch", "--merge", "out", "other", "other", "-o", "merged", status=3)
    assert summary_of("merged")["counts"] == {"failed": 1, "incomplete": 0, "ok": 11, "skipped": 0}
    assert statuses(summary_of("merged"))[lost["path"]] == "failed"


def test_an_earlier_run_does_not_stand_in_for_a_shard_that_was_killed(slow_and_small):
    os.rename("in/slow", "slow")
    run("batch", "in", "-o", "out", "--shard", "1/1")
    os.rename("slow", "in/slow")
    process = subprocess.Popen([TOOL, "batch", "in", "-o", "out", "--shard", "1/1"])
    wait_until(lambda: children_of(process))
    process.kill()
    process.wait()
    assert "not finished" in run("batch", "--merge", "-o", "out", status=3).stderr


@pytest.mark.parametrize("content, message", [
    ('{"schema": "clrtrace.batch/1", "traces": [{"path": "a", "status": "ok", "report": "reports/../../x.json"}]}', "not in the folder"),
    ('{"schema": "clrtrace.batch/1", "traces": [{"path": "a"}]}', "status"),
    ('{"schema": "clrtrace.report/1"}', "not a summary"),
    ('{"schema": "clrtrace.ba', "at offset 23: premature end"),
])
def test_a_bad_summary_is_not_merged(content, message):
    Path("summary.json").write_text(content)
    assert message in run("batch", "--merge", "summary.json", "-o", "out", status=3).stderr


def test_the_recipe_for_gnu_parallel(tmp_path):
    write_mixed(Path("my traces"), 40)
    run("batch", "my traces", "-o", "whole", status=3)
    done = subprocess.run([SAMPLES / "batch/parallel.sh", "4", "my output", "my traces"], env=with_tool_on_path(HOME=str(tmp_path)))
    assert done.returncode == 3
    assert files_of(Path("my output"), without=STATE) == files_of(Path("whole"), without=STATE)
    refused = subprocess.run([*done.args, "--no-such-option"], env=with_tool_on_path(HOME=str(tmp_path)), capture_output=True)
    assert refused.returncode == 3 and not os.path.exists("my output/summary.json")


@pytest.mark.parametrize("arguments, message", [
    (["."], "-o DIR"), (["-o", "out"], "a file or a folder"), (["-", "-o", "out"], "files and folders"),
    ([".", "-o", "./"], "folder of its own"), ([".", "-o", "out", "-j", "0"], "--jobs"),
    *(([".", "-o", "out", "--shard", shard], "I/N") for shard in ["0/2", "3/2", "2", "1/2x", "/"]),
    (["--base", ".", "-o", "out"], "both --base and --compare"), ([".", "-o", "out", "--fail-on-regression"], "need --base"),
    (["--base", ".", "--compare", ".", "-o", "out", "--top", "3"], "whole reports"),
    (["--base", ".", "--compare", ".", "-o", "out", "--shard", "1/2", "--fail-on-regression"], "to --merge"),
    (["--merge", ".", "-o", "out", "--benchmark"], "to the shards"),
])
def test_bad_usage_writes_nothing(arguments, message):
    assert message in run("batch", *arguments, status=2).stderr
    assert not os.listdir()
