"""Runs libFuzzer on each target in turn, and prints what it did.

A target's corpus grows in FOLDER/corpus/TARGET from run to run. Its log, and any input that
failed, are left in FOLDER/found. Once the fault is mended, keep the input in tests/fuzz/kept/TARGET.
"""
import argparse
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[0] = str(HERE.parent)

from fuzz.corpus import TARGETS, write_inputs  # noqa: E402

# An input of at most 64 KB that takes this long or this much has had a size in it believed.
LIMITS = ["-max_len=65536", "-timeout=30", "-malloc_limit_mb=300", "-rss_limit_mb=2048"]


def cpu_seconds(pid):
    """Of the process, and of the children that it has waited for: fields 14 to 17 in proc_pid_stat(5)."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def stop_after(child, seconds):
    """Counts CPU time, so that a busy machine makes a run longer and not shallower. Returns what was used."""
    used = 0
    while child.poll() is None:
        used = cpu_seconds(child.pid)
        if used >= seconds:
            child.send_signal(signal.SIGUSR1)  # libFuzzer finishes its input and exits with 0
        time.sleep(1)
    return used


def fuzz(folder, target, seconds):
    corpus, found = folder / "corpus" / target, folder / "found"
    write_inputs(target, corpus)
    found.mkdir(exist_ok=True)
    log = found / f"{target}.log"
    with open(log, "wb") as output:
        child = subprocess.Popen([folder / f"tests/fuzz/fuzz_{target}", corpus, *LIMITS,
                                  f"-artifact_prefix={found}/{target}-", "-print_final_stats=1"], stderr=output)
        used = stop_after(child, seconds)
    text = log.read_text(errors="replace")
    runs, edges = (int(["0", *re.findall(figure, text)][-1]) for figure in (r"executed_units: (\d+)", r"cov: (\d+)"))
    print(f"{target:<14} {runs:>11,} runs {used:6.0f} s CPU {edges:6} edges  "
          + (f"FAILED: see {log}" if child.returncode else "no fault"), flush=True)
    return not child.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the targets were built")
    parser.add_argument("seconds", type=int, help="of CPU time, for each target")
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    options = parser.parse_args()
    return not all([fuzz(options.folder, target, options.seconds) for target in options.targets])


if __name__ == "__main__":
    sys.exit(main())
