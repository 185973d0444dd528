"""A machine that fails a run: inject.c makes one call go wrong, and runs_with() moves that call through the whole run.

Of the many allocations, `make test` tries one in STRIDE, and `make faults` every one.
"""
import itertools
import os
import resource
import select
import signal
import subprocess
from pathlib import Path

from support.tool import TOOL

BUILT = Path(TOOL).parent / "tests/faults"
SANITIZERS = {"ASAN_OPTIONS": "verify_asan_link_order=0:handle_segv=0"}
STRIDE = int(os.environ.get("CLRTRACE_FAULT_STRIDE", 13))


class Machine:
    def __init__(self, folder):
        self.mark, self.temporary = folder / "mark", folder / "temporary"
        self.temporary.mkdir()

    def run(self, command, file_size=None, **env):
        """Checks what holds for every run: it leaves no process and no temporary file."""
        def set_up():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell has its background jobs ignore it
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            if file_size:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        all_ended, held_by_each = os.pipe()
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=120, preexec_fn=set_up,
                              env={**os.environ, "TMPDIR": str(self.temporary), **env}, start_new_session=True,
                              pass_fds=[held_by_each])
        done.args = env  # what a failed assertion shows
        os.close(held_by_each)
        assert select.select([all_ended], [], [], 60)[0], done
        os.close(all_ended)
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, f"{env}\n{done.stderr}"
        assert not os.listdir(self.temporary), done
        return done

    def runs_with(self, fault, run, stride=STRIDE, **env):
        """Calls `run` with an environment, once for each call that the fault can strike."""
        for call in itertools.count(1, stride if fault == "allocation" else 1):
            done = run(LD_PRELOAD=BUILT / "inject.so", FAULT=fault, FAULT_AT=str(call), FAULT_MARK=self.mark, **SANITIZERS, **env)
            if not self.mark.exists():
                assert call > 1, "the fault never struck"
                return
            self.mark.unlink()
            yield call, done
