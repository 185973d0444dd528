"""Records the runs of this folder again. It needs the .NET SDK, perf and build/clrtrace.

A recording holds the paths of the program and of the runtime, and the host's name. So they run in a neutral folder,
under another host name, with an empty environment.
"""

import gzip
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support import runtimes, tool  # noqa: E402

WORK = Path("/tmp/cache")
RUNS, FIRST_SLOW = 10, 7
JITDUMP_HEADER_SIZE = 40


def own_code(jitdump: bytes) -> bytes:
    """Only the records of Cache's methods. Those of the framework and the stubs are most of an archive."""
    kept, offset = jitdump[:JITDUMP_HEADER_SIZE], JITDUMP_HEADER_SIZE
    while offset < len(jitdump):
        (size,) = struct.unpack_from("<I", jitdump, offset + 4)
        if b"[Cache] " in jitdump[offset : offset + size]:
            kept += jitdump[offset : offset + size]
        offset += size
    return kept


def shrink(archive: Path, small: Path) -> None:
    """Also leaves out the stored symbols, as no precompiled code runs in the measured iterations."""
    with zipfile.ZipFile(archive) as whole, zipfile.ZipFile(small, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as out:
        for name in whole.namelist():
            if name != "clrtrace-symbols.json":
                out.writestr(name, own_code(whole.read(name)) if name.endswith(".dump") else whole.read(name))


def record(number: int) -> None:
    options = ["-define:TUNABLE"] if number >= FIRST_SLOW else []
    program = runtimes.compile(10, "Cache", {"Cache.cs": (HERE / "Cache.cs").read_text()}, *options)
    shutil.copytree(program.parent, WORK / "app", dirs_exist_ok=True)
    archive = f"{number:02}.zip"
    command = f"hostname sample && ./clrtrace record --code -o {archive} -- dotnet/dotnet app/Cache.dll"
    own_host_name = ["unshare", "--uts", "--map-root-user"]
    subprocess.run([*own_host_name, "sh", "-c", command], env={"PATH": "/usr/bin:/bin"}, cwd=WORK, check=True)
    if number in (FIRST_SLOW - 1, FIRST_SLOW):
        shrink(WORK / archive, HERE / "runs" / archive)
    else:
        report = tool.run("report", "--benchmark", "--json", archive, cwd=WORK).stdout
        (HERE / f"runs/{number:02}.json.gz").write_bytes(gzip.compress(report.encode(), mtime=0))


def main() -> None:
    WORK.mkdir()
    try:
        shutil.copytree(runtimes.host(10).parent, WORK / "dotnet")
        shutil.copy(tool.TOOL, WORK / "clrtrace")
        (HERE / "runs").mkdir(exist_ok=True)
        for number in range(1, RUNS + 1):
            record(number)
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
