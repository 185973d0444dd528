"""The property of support/soundness.py, on every real trace that has code or samples."""

import gzip
import json
import os
import re
import zipfile
from pathlib import Path

import pytest

from support.soundness import Whole

TRACES = Path(os.environ["CLRTRACE_TRACES"])
SEED = os.environ.get("CLRTRACE_SEED", "")
PATHS = sorted(
    str(path.relative_to(TRACES))
    for pattern in ("recorded/*/*trace*", "public/eventpipe/*", "public/etl/*", "public/ctf/*", "public/perf/*.zip")
    for path in TRACES.glob(pattern)
)
# Other forms of what an archive holds already. They would make up for a loss.
COPIES = re.compile(r"perf\.data\.txt$|perf-jit\.data$|\.(kernel|user_\w+)\.\d\.etl$")
DEGRADED = re.compile(r"\.(nettrace|netperf|etl)$|perf\.data$|/channel\d_\d+$")


def files_of(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return {
                name: archive.read(name) for name in archive.namelist() if name[-1] != "/" and not COPIES.search(name)
            }
    return {path.stem: gzip.decompress(path.read_bytes())} if path.suffix == ".gz" else {path.name: path.read_bytes()}


def images_of(path):
    """Only where they matter most, as they double the work."""
    if not path.parent.name.startswith("r2r-"):
        return None
    folder = (
        Path(os.environ.get("CLRTRACE_RUNTIMES", "")) / json.loads((path.parent / "truth.json").read_text())["runtime"]
    )
    return folder if folder.is_dir() else None


@pytest.mark.parametrize("name", PATHS)
def test_less_data_changes_no_answer(name, tmp_path):
    files = files_of(TRACES / name)
    large = sum(map(len, files.values())) > 8e6
    whole = Whole(files, tmp_path, SEED + name, images_of(TRACES / name), methods=1 if large else 6)
    if not whole.views or not whole.views[0][1].process["methods"]:
        pytest.skip("it has no methods")
    largest = sorted(filter(DEGRADED.search, files), key=lambda file: -len(files[file]))[:3]
    faults = whole.faults(2 if len(largest) > 1 or len(files[largest[0]]) > 4e6 else 4, *largest)
    assert not faults, "\n".join(faults[:40])
    assert whole.tally
