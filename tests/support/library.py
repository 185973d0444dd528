"""Builds C programs against the shared library beside the tool."""

import os
import shlex
import subprocess
from pathlib import Path

from support.tool import ROOT, TOOL


def build(source, program, include=ROOT / "include"):
    """Returns a function that runs the program and gives its output."""
    compiler, folder = shlex.split(os.environ.get("CLRTRACE_CC", "cc")), Path(TOOL).parent
    library = f"-L{folder}", f"-Wl,-rpath,{folder}", "-lclrtrace"
    flags = "-std=c11", "-Wall", "-Werror", f"-I{include}"
    subprocess.run([*compiler, *flags, source, *library, "-o", program], check=True)
    return lambda *arguments: subprocess.check_output([program, *arguments], text=True)
