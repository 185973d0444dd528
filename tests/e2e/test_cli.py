"""The command line: help, usage errors and where the output goes."""
import json
import re
import shutil

import pytest

from support.tool import ROOT, SAMPLES, run

TRACE = SAMPLES / "untiered.nettrace.gz"
COMMANDS = "report rejit startup verify doctor events annotate diff trend batch export image record".split()


def test_help_lists_every_command():
    assert re.findall(r"^  ([a-z]+) ", run("--help").stdout, re.M) == COMMANDS
    assert run(status=2).stdout == run("help").stdout
    assert re.fullmatch(r"clrtrace \d+\.\d+\.\d+\n", run("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_fits_and_the_manual_has_its_options(command):
    text = run(command, "--help").stdout
    assert text.startswith(f"Usage: clrtrace {command} ") and text == run("help", command).stdout
    assert max(len(line) for line in text.splitlines() if not line.startswith("  clrtrace ")) <= 80
    manual = "".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))
    assert [option for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text.split("Options:")[1], re.M)
            if not re.search(option + r"(?![\w-])", manual)] == []


@pytest.mark.parametrize("arguments, words", [
    (["reprot", TRACE], "did you mean 'report'"),
    ([TRACE], "a command comes first"),
    (["report"], "needs TRACE"),
    (["report", TRACE, "extra"], "'extra' is one argument too many"),
    (["report", TRACE, "--mehtod", "x"], "did you mean --method"),
    (["report", TRACE, "--meth", "x"], "no option --meth; did you mean --method"),
    (["report", TRACE, "--meth"], "no option --meth; did you mean --method"),
    (["report", TRACE, "--t=1"], "no option --t"),
    (["report", TRACE, "--js=1"], "no option --js"),
    (["report", TRACE, "-quiet"], "no option -quiet; did you mean --quiet"),
    (["report", TRACE, "-é"], "no option -é"),
    (["report", TRACE, "-o"], "--output needs a value"),
    (["report", TRACE, "-o", "--top=1"], "--output needs a value"),
    (["report", TRACE, "--method"], "--method needs a value"),
    (["report", TRACE, "--method", "--json"], "--method needs a value"),
    (["report", TRACE, "--method", "("], "--method"),
    (["report", TRACE, "--json=yes"], "takes no value"),
    (["report", TRACE, "--top", "-1"], "whole number"),
    (["report", TRACE, "--top", "3x"], "whole number"),
    (["report", TRACE, "--top", "1", "--top", "2"], "twice"),
    (["report", TRACE, "--pid", "4294967296"], "at most"),
    (["report", TRACE, "--from", "nan"], "takes a number"),
    (["report", TRACE, "--from", "9", "--to", "3"], "later than"),
    (["report", TRACE, "--format", "xml"], "text|json|markdown|html"),
    (["report", TRACE, "--json", "--format", "text"], "contradict"),
    (["doctor", TRACE, "-o", "a.html"], "no format 'html'"),
    (["report", TRACE, "--\x1b[2J"], "\\x1b[2J"),
])
def test_bad_usage_says_what_is_wrong(tmp_path, arguments, words):
    done = run(*arguments, status=2, cwd=tmp_path)
    assert words in done.stderr and done.stdout == "" and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name, start", [("r.json", "{"), ("r.MD", "## "), ("r.html", "<!"), ("r.txt", "/")])
def test_the_extension_picks_the_format(tmp_path, name, start):
    assert run("report", TRACE, "-o", tmp_path / name).stdout == ""
    assert (tmp_path / name).read_text().startswith(start)


def test_an_explicit_format_beats_the_extension(tmp_path):
    run("report", "--json", f"-o{tmp_path}/r.md", "--", TRACE)
    assert json.loads((tmp_path / "r.md").read_text())["schema"] == "clrtrace.report/1"


@pytest.mark.parametrize("option", [["--method=--json"], ["--method", "--js"], ["--method", "-q"], ["--method", "--"]])
def test_a_value_may_look_like_an_option_and_options_may_follow_the_trace(option):
    result = json.loads(run("report", TRACE, *option, "--json", env={"POSIXLY_CORRECT": "1"}).stdout)
    assert [process["methods"] for process in result["processes"]] == [[]]


def test_a_failure_leaves_an_earlier_output_alone(tmp_path):
    (tmp_path / "r.json").write_text("earlier")
    assert "absent.nettrace: No such file" in run("report", "absent.nettrace", "-o", "r.json", status=3, cwd=tmp_path).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.json", "earlier")]


def test_the_output_never_replaces_the_trace(tmp_path):
    copy = shutil.copy(TRACE, tmp_path)
    assert "would overwrite" in run("report", copy, "-o", copy, status=2).stderr
