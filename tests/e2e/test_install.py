"""`make install` and `make deb`: the tool, the libraries and their descriptions, outside the checkout."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.clr import Body, load
from support.nettrace import Trace
from support.perf import HEAP, JIT_MEMORY, KERNEL, Data, perf_map, symbol
from support.tool import ROOT, SAMPLES, TOOL, process_of, report

BUILD = os.path.relpath(Path(TOOL).parent, ROOT)
TRACE = SAMPLES / "tiers.nettrace.gz"
CC = shlex.split(os.environ.get("CLRTRACE_CC", "cc"))


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*arguments):
    return call("make", f"BUILD={BUILD}", *arguments, cwd=ROOT)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged under DESTDIR, as a packager does, and then moved into place."""
    folder = tmp_path_factory.mktemp("install")
    target = folder / "my prefix"
    make("install", f"PREFIX={target}", f"DESTDIR={folder}/stage")
    assert not target.exists()
    return Path(f"{folder}/stage{target}").rename(target)


def build(prefix, source, program, static=False):
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", *["--static"] * static, "clrtrace",
                             env={**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}))
    flags = [flag.replace("-lclrtrace", "-l:libclrtrace.a") if static else flag for flag in flags]
    call(*CC, "-std=c11", "-Wall", "-Werror", source, *flags, "-o", program)
    return {**os.environ, **({} if static else {"LD_LIBRARY_PATH": f"{prefix}/lib"})}


def test_the_installed_tool_does_its_main_job(prefix, tmp_path):
    shutil.copy(TRACE, tmp_path)
    text = call(prefix / "bin/clrtrace", "verify", TRACE.name, "--method", "Grove.Pick", "--sequence",
                "Tier0 Tier0Instrumented Tier1", cwd=tmp_path)
    assert "proved" in text.lower()


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_example_builds_with_pkg_config(prefix, tmp_path, static):
    env = build(prefix, prefix / "share/doc/clrtrace/samples/example.c", tmp_path / "example", static)
    text = call(tmp_path / "example", TRACE, env=env)
    assert "Orchard.Grove.Pick: Tier0 Tier0Instrumented Tier1\n" in text
    assert f"{process_of(report(TRACE))['samples']['total']} samples, tiering enabled" in text


def test_the_example_sets_waits_and_guesses_apart(prefix, tmp_path):
    env = build(prefix, prefix / "share/doc/clrtrace/samples/example.c", tmp_path / "example")
    work, sleep = Body("App.Work", 0x1000), Body("System.Threading.Thread.Sleep", 0x2000)
    trace = Trace().add(load(work), load(sleep)).sample(work).sample(sleep, count=9).write(tmp_path / "a.nettrace")
    assert re.findall(r"\d (\S+): Tier1$", call(tmp_path / "example", trace, env=env), re.M) == ["App.Work"]

    # Two instantiations of one name, of which only one was promoted.
    tiers = ["QuickJitted", "QuickJitted", "OptimizedTier1"]
    (tmp_path / "perf-100.map").write_bytes(perf_map(*((HEAP + 0x100 * n, 8, symbol("Gen", tier)) for n, tier in enumerate(tiers))))
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY).sample(HEAP + 0x200).write(tmp_path / "perf.data")
    assert "App.Program.Gen: Tier1 (steps may be missing)" in call(tmp_path / "example", data, env=env)


FRAMES = r"""
#include <clrtrace/clrtrace.h>
#include <inttypes.h>
#include <stdio.h>

static bool print(void *context, const struct clrtrace_sample *sample)
{
    for (size_t frame = 1; frame < clrtrace_sample_depth(sample); frame++)
        printf("%" PRIx64 " %s\n", clrtrace_sample_address(sample, frame),
               clrtrace_method_name(clrtrace_version_method(clrtrace_sample_version(sample, frame))));
    return true;
}

int main(int count, char **arguments)
{
    struct clrtrace *trace;
    bool failed = clrtrace_open(arguments[1], NULL, &trace) || clrtrace_each_sample(trace, print, NULL);
    clrtrace_close(trace);
    return failed;
}
"""


def test_the_library_steps_back_only_from_return_addresses(prefix, tmp_path):
    """A page fault on a method's first instruction, whose caller ends with the call."""
    bodies = [(HEAP + 0x100 * index, 0x100, symbol(name)) for index, name in enumerate(["Before", "Faults", "Calls", "After"])]
    (tmp_path / "perf-100.map").write_bytes(perf_map(*bodies))
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY).sample(KERNEL, HEAP + 0x100, HEAP + 0x300)
    (tmp_path / "frames.c").write_text(FRAMES)
    env = build(prefix, tmp_path / "frames.c", tmp_path / "frames")
    assert call(tmp_path / "frames", data.write(tmp_path / "perf.data"), env=env).splitlines() == [
        f"{HEAP + 0x100:x} App.Program.Faults", f"{HEAP + 0x300:x} App.Program.Calls"]


def test_the_libraries_export_the_headers_functions_and_nothing_else(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/clrtrace").iterdir())
    declared = set(re.findall(r"CLRTRACE_API [^;(#]*?(clrtrace_\w+)\(", headers))
    assert "clrtrace_open" in declared
    for arguments in (["-D", prefix / "lib/libclrtrace.so"], ["-g", prefix / "lib/libclrtrace.a"]):
        assert set(re.findall(r" [TDBR] (?!__odr_asan)(\w+)", call("nm", "--defined-only", *arguments))) == declared
    assert "[libclrtrace.so.1]" in call("readelf", "-d", prefix / "lib/libclrtrace.so")


def test_the_headers_are_cplusplus_too(prefix):
    call("c++", "-fsyntax-only", "-Wall", "-Werror", "-xc++", "-I", prefix / "include", prefix / "include/clrtrace/clrtrace.h")


@pytest.mark.parametrize("words, expected", [
    (["re"], "report rejit record"), (["report", "--no"], "--no-images"), (["doctor", "--format", ""], "text json markdown"),
    (["export", "--format", "f"], "folded firefox"), (["report", "tra"], ""),
])
def test_bash_completes(prefix, words, expected):
    script = (f"source {shlex.quote(f'{prefix}/share/bash-completion/completions/clrtrace')}; "
              f"COMP_WORDS=(clrtrace {shlex.join(words)}); COMP_CWORD={len(words)}; _clrtrace; echo ${{COMPREPLY[*]}}")
    assert call("bash", "-c", script).strip() == expected


def test_zsh_completes(prefix):
    """The completion runs in a real line editor, which `zpty` drives."""
    script = r"""
        zmodload zsh/zpty
        zpty editor zsh -f -i
        zpty -w editor "fpath=(${(q)1} \$fpath); autoload -U compinit; compinit -u -D; clrtrace() { print -r got=\$*=end }"
        zpty -w editor $'clrtrace rej\t--no-im\t--format ma\t'
        zpty -r editor text '*got=[a-z]*=end*'
        print -r -- $text"""
    text = call("zsh", "-f", "-c", script, "zsh", prefix / "share/zsh/site-functions", timeout=120)
    assert "got=rejit --no-images --format markdown=end" in text


def test_the_manual_page_formats_without_warnings(prefix):
    done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/clrtrace.1"],
                          capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert all(words in done.stdout for words in ("clrtrace verify", "--sequence", "--no-images", "EXIT STATUS"))


def test_the_installed_pages_link_only_to_what_is_installed(prefix):
    links = [(page, link) for page in (prefix / "share/doc/clrtrace").rglob("*.md")
             for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
    assert len(links) > 50 and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_uninstall_leaves_no_file(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "opt", symlinks=True)
    make("uninstall", "PREFIX=/opt", f"DESTDIR={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir() or "clrtrace" in path.name] == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="not a Debian system")
def test_the_debian_package_names_its_libraries_and_runs(tmp_path):
    package = re.search(r"in '(.*\.deb)'", make("deb"))[1]
    needs = call("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ("libarchive", "libpcre2-8", "libelf", "libjansson", "libbabeltrace2"))
    call("dpkg-deb", "--extract", package, tmp_path)
    assert "Orchard.Press.Crush" in call(tmp_path / "usr/bin/clrtrace", "report", TRACE, cwd=tmp_path)
