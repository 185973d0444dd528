"""`record -p` takes a container's symbols from the files that the container sees."""

import json
import shutil
import subprocess
import sys

import pytest

from support.record import path_with_perf
from support.stored_symbols import COPYING_PERF, NAME, lay_out, members
from support.tool import ROOT, process_of, report, run

UNSHARE = ["unshare", "--map-root-user", "--mount"]
LINKS = {
    "files": 'mkdir own/app; ln -s "$PWD"/store/app/Mill.dll "$PWD"/store/app/libwork.so own/app',
    "folder": 'ln -s "$PWD"/store/app own/app',
}


def record_container(folder, script):
    """The program ran in `folder`/own/app. The container has its own `own` and `store`, which `script` fills."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("namespaces cannot be made here")
    server = [sys.executable, "-B", "-m", "support.attach", "own.nettrace", "log", json.dumps({"version": "6.0.13"})]
    script = f'mount -t tmpfs none own; mount -t tmpfs none store; {script}; exec "$@"'
    with subprocess.Popen(
        [*UNSHARE, "sh", "-ec", script, "sh", *server],
        cwd=folder,
        stdout=subprocess.PIPE,
        env={"PYTHONPATH": ROOT / "tests", "TMPDIR": ".", "PATH": "/usr/bin:/bin"},
    ) as process:
        try:
            assert process.stdout.readline() == b"listening\n"
            path = path_with_perf(folder, COPYING_PERF)
            run("record", "-p", process.pid, "--duration", 0.05, "-o", "a.zip", cwd=folder, env=path)
        finally:
            process.kill()
    return folder / "a.zip"


@pytest.fixture
def folder(tmp_path):
    own = tmp_path / "own"
    own.mkdir()
    (tmp_path / "store").mkdir()
    lay_out(own)
    (own / "trace").rename(tmp_path / "own.nettrace")
    (own / "samples.data").rename(tmp_path / "samples.data")
    return tmp_path


@pytest.mark.parametrize("links", LINKS)
def test_an_absolute_link_leads_to_the_containers_file(folder, links):
    (folder / "own/app").rename(folder / "app")
    archive = record_container(folder, f"cp -r app store; {LINKS[links]}")
    assert process_of(report(archive, "--no-images"))["samples"]["named"] == 6


@pytest.mark.parametrize("links", LINKS)
def test_it_does_not_lead_to_the_hosts(folder, links):
    (folder / "own/app").rename(folder / "store/app")
    assert NAME not in members(record_container(folder, LINKS[links]))
