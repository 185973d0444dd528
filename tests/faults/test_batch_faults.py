"""Whatever the machine does to a batch or its workers, the summary is true and the next run mends the rest."""
import shutil
import signal
from pathlib import Path

import pytest

from faults.inputs import spilling
from faults.machine import Machine
from fuzz.seeds import zipped
from support.batch import files_of, small_trace, statuses, summary_of
from support.ctf import write_folder
from support.tool import TOOL, only, run

OUT, STATE = Path("out"), [".clrtrace-batch"]
MIXED = {"in/a.zip": zipped({"a.nettrace": small_trace()}), "in/below/headless": small_trace()[:40]}
PAIR = {"base/a.nettrace": small_trace(10), "compare/a.nettrace": small_trace(20)}
CONVERT, COMPARE = "in --no-images", "--base base --compare compare --no-images"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def entries(summary):
    return summary["traces"] + (summary.get("pairs") or [])


def is_failure(entry):
    return entry["status"] == "failed" if "status" in entry else entry["error"]


class Scene:
    """A batch that redoes the work of an earlier one, so that each file has only one right content."""

    def __init__(self, files, arguments):
        self.machine, self.command = Machine(Path.cwd()), [TOOL, "batch", *arguments.split(), "-o", OUT, "-j", "1"]
        write_folder(Path(), files)
        self.status = self.machine.run(self.command).returncode
        self.summary, self.files = summary_of(OUT), files_of(OUT, without=STATE)
        self.mended = []  # many faults leave the folder alike
        shutil.copytree(OUT, "earlier")

    def run(self, **how):
        shutil.rmtree(OUT)
        shutil.copytree("earlier", OUT)
        return self.machine.run([*self.command, "--force"], **how)

    def runs_with(self, fault, **env):
        return (done for _, done in self.machine.runs_with(fault, self.run, FAULT_FORKS="1", **env))

    def causes(self, done):
        """Checks the folder, and returns what was said to have gone wrong."""
        summary, files = summary_of(OUT), files_of(OUT, without=STATE)
        assert not [name for name in files_of(OUT) if name.endswith(".tmp")], done
        new = [entry for entry in entries(summary) if entry not in entries(self.summary)]
        failures = [entry["error"] for entry in new if is_failure(entry)]
        assert len(summary["traces"]) == len(self.summary["traces"]), done
        # A pair that has lost a side is listed as such.
        assert all(is_failure(entry) or (failures and entry.get("diff", "") is None) for entry in new), (done, new)
        named = {entry.get("report") or entry.get("diff") for entry in entries(summary)} - {None}
        assert {name: files.get(name) for name in named} == {name: self.files[name] for name in named}, done
        assert {name for name in files if name.startswith("reports")} <= named, done
        causes = failures + done.stderr.splitlines()
        assert causes or (done.returncode, files) == (self.status, self.files), done
        return causes

    def assert_is_mended_by_the_next_run(self, done):
        if files_of(OUT) in self.mended:
            return
        self.mended.append(files_of(OUT))
        assert self.machine.run(self.command).returncode == self.status, done
        assert files_of(OUT, without=STATE) == self.files, done

    def assert_told(self, done, status, words):
        causes = self.causes(done)
        assert not causes or (done.returncode == status and all(words in cause for cause in causes)), (done, causes)
        self.assert_is_mended_by_the_next_run(done)
        return bool(causes)


def test_each_allocation_may_fail_while_inputs_are_found_and_read():
    scene = Scene(MIXED, CONVERT)
    assert sum(scene.assert_told(done, 3, "out of memory") for done in scene.runs_with("allocation"))


@pytest.mark.parametrize("fault, status, words", [
    ("allocation", 3, "out of memory"), ("disk", 3, "No space left on device"), ("death", 3, "signal 9"),
    ("interrupt", -signal.SIGINT, "interrupted"), ("terminate", -signal.SIGTERM, "interrupted")])
def test_a_fault_may_strike_the_batch_or_a_worker_at_any_call(fault, status, words):
    scene = Scene(PAIR, COMPARE)
    assert sum(scene.assert_told(done, status, words) for done in scene.runs_with(fault))


@pytest.mark.parametrize("fault, words", [("allocation", "out of memory"), ("disk", "No space left on device")])
def test_a_fault_may_strike_a_merge_at_any_call(fault, words):
    write_folder(Path(), {f"in/{name}.nettrace": small_trace() for name in "abc"})
    for shard in "12":
        run("batch", *CONVERT.split(), "--shard", f"{shard}/2", "-o", "shards")
    scene = Scene({}, "--merge shards")
    assert sum(scene.assert_told(done, 3, words) for done in scene.runs_with(fault))


def test_a_limit_on_file_size_is_a_full_disk():
    scene = Scene(MIXED, CONVERT)
    assert scene.assert_told(scene.run(file_size=100), 3, "File too large")


def test_a_limit_on_file_size_fails_only_the_trace_that_meets_it():
    scene = Scene({"in/large.nettrace": spilling(), "in/small.nettrace": small_trace()}, CONVERT + " --top 1")
    assert scene.assert_told(scene.run(file_size=1 << 20), 3, "temporary file")


def test_a_missing_temporary_folder_fails_only_the_trace_that_needs_one():
    scene = Scene({"in/large.nettrace": spilling(), "in/small.nettrace": small_trace()}, CONVERT + " --top 1")
    assert "/no/such/folder" in only(scene.causes(scene.run(TMPDIR="/no/such/folder")))
    assert statuses(summary_of(OUT)) == {"in/large.nettrace": "failed", "in/small.nettrace": "ok"}


@pytest.mark.parametrize("name, content", [("a.nettrace", small_trace(5000)), ("nameless", MIXED["in/a.zip"])], ids=["plain", "zip"])
def test_a_trace_that_shrinks_is_never_called_good(name, content):
    scene, path, told = Scene({f"in/{name}": content}, CONVERT), Path("in", name), 0
    for done in scene.runs_with("shrink", FAULT_FILE=path):
        entry = only(summary_of(OUT)["traces"])
        if entry["status"] == "ok":  # it had been read by then
            assert files_of(OUT, without=STATE) == scene.files, done
        else:
            told += "shrank" in (entry["error"] or entry["missing"])
            assert entry["status"] in ("failed", "incomplete"), done
        scene.machine.run(scene.command)
        assert only(summary_of(OUT)["traces"])["status"] != "ok", done
        path.write_bytes(content)
    assert told
