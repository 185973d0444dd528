"""The manual: its links resolve, the README lists every page, and the output that it shows is what the tool prints."""
import re
import shlex
from glob import glob

import pytest

from support.tool import ROOT, SAMPLES, run

MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted(SAMPLES.rglob("README.md"))]
CONSOLE_BLOCK = re.compile(r"^```console\n\$ clrtrace (.*?)\n(.*?)^```", re.M | re.S)
EXAMPLES = [pytest.param(command, shown, id=f"{page.stem}-{command.split()[0]}")
            for page in PAGES for command, shown in CONSOLE_BLOCK.findall(page.read_text())]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    """The file and the anchor of each relative link."""
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose(page))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    assert [(target, anchor) for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_the_readme_links_to_every_page():
    assert MANUAL and set(MANUAL) - {target for target, _ in links(ROOT / "README.md")} == set()


def test_the_pages_that_code_and_schemas_name_exist():
    named = {(file.name, page) for folder in ("src", "parsers", "include", "schemas", "packaging")
             for file in (ROOT / folder).rglob("*.*") for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named and {(file, page) for file, page in named if not (ROOT / page).exists()} == set()


@pytest.mark.parametrize("command, shown", EXAMPLES)
def test_a_console_block_shows_what_the_tool_prints(tmp_path, command, shown):
    """A line of `...` stands for any lines. The widths of columns do not count."""
    (tmp_path / "samples").symlink_to(SAMPLES)
    words = [path for word in shlex.split(command) for path in sorted(glob(word, root_dir=tmp_path)) or [word]]
    printed = " ".join(run(*words, cwd=tmp_path, status=(0, 1)).stdout.split())
    for part in re.split(r"^\.\.\.$", shown, flags=re.M):
        part = " ".join(part.split())
        assert part in printed
        printed = printed[printed.index(part) + len(part):]
