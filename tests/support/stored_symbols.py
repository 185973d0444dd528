"""Archives that `clrtrace record` makes of given traces, with shell scripts in place of the runtime and of perf."""

import json
import zipfile

from support import clr
from support.elf import BUILD_ID, CODE_OFFSET, CODE_SIZE, library
from support.images import Image, bundle
from support.nettrace import Trace
from support.perf import HEAP, JIT_MEMORY, Data
from support.record import WORKING_PERF, WRITE_TRACE, path_with_perf
from support.schemas import validate
from support.tool import run

NAME = "clrtrace-symbols.json"
BASE, LIBRARY = 0x7F2000000000, 0x7F3000000000
COPYING_PERF = (
    WORKING_PERF
    + """
import shutil
shutil.copy("samples.data", value("--output"))
"""
)


def record(folder, *options, script="true"):
    """Records `folder`/trace, and `folder`/samples.data if that is there. Returns the archive."""
    perf = (folder / "samples.data").exists()
    done = run(
        "record",
        "-o",
        "a.zip",
        "--sampler",
        "perf" if perf else "eventpipe",
        *options,
        "--",
        "/bin/sh",
        "-c",
        WRITE_TRACE + "[ -e trace ] && trace trace 100; " + script,
        cwd=folder,
        env=path_with_perf(folder, COPYING_PERF) if perf else None,
    )
    assert "could not be stored" not in done.stderr
    return folder / "a.zip"


def members(archive):
    with zipfile.ZipFile(archive) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def symbols_of(archive):
    symbols = json.loads(members(archive)[NAME])
    validate("symbols", symbols)
    return symbols


def lay_out(folder, form="linux-x64", identified=True, bundled=False):
    """A program in `folder`/app and its traces. Returns the two precompiled methods that are sampled.

    The first has three samples, and is the caller of the second, which has two, and of `native_work`, which has one.
    """
    image, app = Image(form), folder / "app"
    app.mkdir()
    content, offsets = bundle({"Mill.dll": image.data}) if bundled else (image.data, {"Mill.dll": 0})
    file = app / ("Mill" if bundled else "Mill.dll")
    file.write_bytes(content)
    (app / "libwork.so").write_bytes(library({"native_work": (0x10, 0x20), "never_run": (0x40, 0x20)}))
    sites = image.return_sites()
    caller, callee = [node for node in image.nodes if node.symbol in sites and node.symbol.startswith("Mill_")][:2]
    start, size, offset = image.code_mapping(BASE, offsets["Mill.dll"])
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY)
    if bundled:
        data.mmap(LIBRARY - 0x10000, 0x1000, str(file))
    data.mmap(start, size, str(file), offset)
    data.mmap(LIBRARY, CODE_SIZE, str(app / "libwork.so"), CODE_OFFSET, build_id=BUILD_ID)
    back = BASE + sites[caller.symbol]
    data.sample(BASE + caller.rva, count=3, at=10).sample(BASE + callee.rva, back, count=2).sample(LIBRARY + 0x18, back)
    data.write(folder / "samples.data")
    module = image.module(f"{app}/", **({} if identified else {"pdb": clr.APP.pdb}))
    Trace().add(clr.runtime_information(), clr.load(module), at=0).add(clr.tiering_pause(), at=40).write(
        folder / "trace"
    )
    return caller, callee
