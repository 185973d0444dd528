"""tests/lint/run, on a small tree with the project's settings: each linter can fail, and no new file escapes."""
import shutil
import subprocess

import pytest

from support.tool import ROOT

BAD_PYTHON = "import os\n"
BAD_JAVASCRIPT = "missing();\n"
BAD_SHELL = "#!/bin/sh\nrm $1\n"
SETTINGS = ["ruff.toml", "tests/lint/eslint.config.cjs", "src/render/html/tsconfig.json"]


def lint(folder, files):
    for name, text in {"tests/lint/exempt.txt": "", "src/render/html/main.js": "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for name in SETTINGS:
        shutil.copy(ROOT / name, folder / name)
    done = subprocess.run(ROOT / "tests/lint/run", cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_each_linter_finds_its_files_by_extension_or_by_first_line(tmp_path):
    files = {"a/new one.py": BAD_PYTHON, "b/tool": "#!/usr/bin/env python3\n" + BAD_PYTHON,
             "c/new.mjs": BAD_JAVASCRIPT, "d/tool": "#!/usr/bin/env node\n" + BAD_JAVASCRIPT,
             "e/new.sh": BAD_SHELL, ".hidden/tool": BAD_SHELL}
    status, output = lint(tmp_path, files)
    assert status == 1 and all(name in output for name in files)
    assert output.count("F401") == output.count("no-undef") == output.count("SC2086 (") == 2


@pytest.mark.parametrize("name, text, rule", [
    ("scripts/new.py", "def twice(x):\n    return 2 * x\n", "ANN001"),
    ("src/commands/new/new.js", "var old = 1;\n", "no-var"),
    ("src/commands/new/new.js", "/** @type {number} */\nconst count = 'one';\n", "TS2322"),
    ("scripts/new", BAD_SHELL, "SC2086"),
    ("tests/lint/exempt.txt", "gone.py\n", "gone.py is gone"),
])
def test_one_fault_fails_the_run(tmp_path, name, text, rule):
    status, output = lint(tmp_path, {name: text})
    assert status == 1 and rule in output


def test_exempt_files_and_tests_without_annotations_pass(tmp_path):
    old = {"old.py": BAD_PYTHON, "old.js": BAD_JAVASCRIPT, "old.sh": BAD_SHELL}
    status, output = lint(tmp_path, {**old, "tests/lint/exempt.txt": "\n".join(old) + "\n",
                                     "tests/new.py": "def twice(x):\n    return 2 * x\n"})
    assert status == 0, output
