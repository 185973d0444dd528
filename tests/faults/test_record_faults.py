"""Whatever the machine does to `record`, the program either never runs, or what it recorded can be read."""
import shutil
import signal
import zipfile
from pathlib import Path

import pytest

from faults.machine import STRIDE, Machine
from support.batch import small_trace
from support.record import WORKING_PERF, WRITE_TRACE, path_with_perf
from support.tool import TOOL, only

ARCHIVE, RAN = Path("results/a.zip"), Path("ran")
EARLIER, TRACE = b"an earlier recording", small_trace()
STATUS = 7


class Scene:
    def __init__(self, folder):
        self.machine, self.env = Machine(folder), path_with_perf(folder, WORKING_PERF)
        Path("trace").write_bytes(TRACE)

    def run(self, **how):
        shutil.rmtree(ARCHIVE.parent, ignore_errors=True)
        ARCHIVE.parent.mkdir()
        ARCHIVE.write_bytes(EARLIER)
        RAN.unlink(missing_ok=True)
        script = f"{WRITE_TRACE} trace trace 10; : >{RAN}; exit {STATUS}"
        return self.machine.run([TOOL, "record", "-o", ARCHIVE, "/bin/sh", "-c", script], **self.env, **how)

    def outcomes_with(self, fault, **env):
        return ((outcome(done), done) for _, done in self.machine.runs_with(fault, self.run, **env))


def assert_holds_the_recording(files):
    assert sorted(files) == ["10.nettrace", "clrtrace-record.json", "perf.data"] and files["10.nettrace"] == TRACE


def outcome(done):
    """Checks what was left, and says which of the three allowed things that is."""
    others = [path for path in ARCHIVE.parent.iterdir() if path != ARCHIVE]
    if ARCHIVE.read_bytes() != EARLIER:
        assert not others, done
        with zipfile.ZipFile(ARCHIVE) as archive:
            if not RAN.exists():
                assert archive.testzip() is None and {"clrtrace-record.json", "perf.data"} <= set(archive.namelist())
                return "archive of a stopped run"
            assert_holds_the_recording({name: archive.read(name) for name in archive.namelist()})
        return "archive"
    if not RAN.exists():
        assert not others, done
        return "not started"
    folder = only(others)
    assert_holds_the_recording({path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()})
    assert folder.name in done.stderr, done
    return "folder"


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Scene(tmp_path)


def assert_costs_no_recording(outcomes, words):
    seen = set()
    for result, done in outcomes:
        refused = done.returncode == 3 and words in done.stderr
        assert refused or (result == "archive" and done.returncode == STATUS), done
        seen.add(result)
    assert seen >= {"not started", "folder"}


def test_each_allocation_may_fail(scene):
    # Packing the archive allocates so little that a longer stride can step over it.
    outcomes = scene.outcomes_with("allocation", stride=min(STRIDE, 3), FAULT_FORKS="1")
    assert_costs_no_recording(outcomes, "out of memory")


def test_the_disk_may_fill_at_any_write(scene):
    assert_costs_no_recording(scene.outcomes_with("disk"), "No space left on device")


@pytest.mark.parametrize("fault, number", [("interrupt", signal.SIGINT), ("terminate", signal.SIGTERM)])
def test_a_signal_before_the_run_stops_it_and_one_after_it_costs_nothing(scene, fault, number):
    seen = set()
    # The number of reads differs between runs, so a pass may end before it reaches those after the program.
    for _ in range(5):
        seen |= {(result, done.returncode, "interrupted" in done.stderr) for result, done in scene.outcomes_with(fault)}
        if ("archive", STATUS, False) in seen:
            break
    # The recorder also reads while it watches the program, and a signal then ends the program.
    during = {(result, status, False) for result in ("archive", "archive of a stopped run") for status in (-number, 128 + number)}
    assert seen - during == {("not started", -number, True), ("archive", STATUS, False)}


def test_a_limit_on_file_size_is_a_full_disk(scene):
    done = scene.run(file_size=10)
    assert (done.returncode, outcome(done)) == (3, "not started") and "File too large" in done.stderr


def test_no_temporary_folder_is_needed(scene):
    done = scene.run(TMPDIR="/no/such/folder")
    assert (done.returncode, outcome(done)) == (STATUS, "archive")


def test_a_perf_that_dies_costs_only_its_samples(scene):
    Path("bin/perf").write_text(Path("bin/perf").read_text() + "os.kill(os.getpid(), signal.SIGKILL)")
    done = scene.run()
    assert (done.returncode, outcome(done)) == (STATUS, "archive") and "perf ended early (it was killed)" in done.stderr
