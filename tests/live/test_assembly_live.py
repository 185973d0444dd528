"""`annotate --asm` against the JIT's own listings of the same run, and on the framework's images."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest

from support import dotnet, real_perf, runtimes
from support.tool import TOOL, only, run, run_json

SOURCE = """
using System.Runtime.CompilerServices;
using System.Text;

interface IShape { long Area(int scale); }
class Square : IShape { public long Area(int scale) => Work.Spin(scale) + 4; }
class Circle : IShape { public long Area(int scale) => Work.Spin(scale + 1) + 3; }

static class Work {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Spin(int turns) {
        long sum = 1;
        for (int i = 0; i < turns; i++) sum = sum * 31 + (sum >> 7);
        return sum;
    }
    // Once optimized, the first has no frame, and the second jumps to its callee.
    [MethodImpl(MethodImplOptions.NoInlining)] static long Leaf(long x) => x * x / (x | 3) % 1000;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Forward(int turns) => Spin(turns + 1);
    [MethodImpl(MethodImplOptions.NoInlining)] static long Thin(int turns) => Spin(turns) + 1;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Leaves(int turns) { long sum = 0; for (int i = 0; i < turns; i++) sum += Leaf(sum + i); return sum; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Guarded(int turns) {
        try { return Thin(turns) + (turns == 77 ? throw new FormatException() : 0); }
        catch (FormatException) { return Spin(turns * 50); }
        finally { Spin(turns); }
    }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Pick(int n) => (n % 6) switch {
        0 => Spin(100), 1 => Forward(200), 2 => Thin(100), 3 => Leaves(30), 4 => Guarded(70 + n % 200), _ => Leaf(n) };
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Texts(int n) {
        var counts = new Dictionary<string, int>();
        var text = new StringBuilder();
        foreach (var word in Enumerable.Range(n, 40).Select(i => (i * 7919 % 1000).ToString()).OrderBy(s => s.Length))
            text.Append(word).Append(counts[word] = counts.GetValueOrDefault(word) + 1);
        return text.ToString().Replace("1", "one").Split('e').Length + new SortedSet<int>(counts.Values).Count;
    }
    static void Main() {
        IShape[] shapes = { new Square(), new Circle() };
        long sum = 0;
        for (long end = Environment.TickCount64 + 3000; Environment.TickCount64 < end;) {
            for (int i = 0; i < 300; i++) sum += Pick(i) + shapes[i & 1].Area(40) + Forward(50);
            for (int i = 0; i < 10; i++) sum += Texts(i);
        }
        Console.WriteLine(sum != 0);
    }
}
"""
TIERS = {
    "Tier0": "Tier0",
    "Instrumented Tier0": "Tier0Instrumented",
    "Tier1-OSR": "Tier1OSR",
    "Instrumented Tier1": "Tier1Instrumented",
    "Tier1": "Tier1",
    "FullOpts": "FullOpts",
}


class Line(NamedTuple):
    code: str
    text: str
    label: str | None  # the offset of the one that it refers to, in hex


def plain(name):
    """Without type arguments, which the JIT and the runtime spell differently."""
    while (shorter := re.sub(r"\[[^\[\]]*\]", "", name)) != name:
        name = shorter
    return name


def jit_name(text):
    """Of "N.List`1[int]:Add(int):this", as events spell it. The constructors of a string are methods named Ctor."""
    return plain(text).partition("(")[0].replace(":", ".", 1).replace("System.String..ctor", "System.String.Ctor")


def read_listings(text):
    """The JIT's, by method, tier and size. Threads share the file, so listings that mixed are left out."""
    listings = defaultdict(list)
    for part in text.split("; Assembly listing for method ")[1:]:
        whole = re.fullmatch(r"([^\n]*) \(([^()\n]+)\)\n(.*)\n; Total bytes of code (\d+)\s*", part, re.DOTALL)
        if not whole:
            continue
        labels = dict(re.findall(r"^(G_M\w+): +;; offset=0x(\w+)", whole[3], re.MULTILINE))
        body = re.sub(r"^ {7}F0 +lock\s+", "       F0", whole[3], flags=re.MULTILINE)  # a line of its own
        lines = [
            Line(code.lower(), text, labels.get(text.split()[-1]))
            for code, text in re.findall(r"^ {7}([0-9A-F]+) +(.*)", body, re.MULTILINE)
        ]
        if sum(len(line.code) for line in lines) == 2 * int(whole[4]):
            listings[jit_name(whole[1]), TIERS.get(whole[2]), int(whole[4])].append(lines)
    return listings


def pairs(lines, instructions):
    """Each of the JIT's lines with our instruction. One `align` may be several."""
    rest = iter(instructions)
    for line in lines:
        ours = [next(rest)]
        while line.text.startswith("align") and sum(one["size"] for one in ours) * 2 < len(line.code):
            ours.append(next(rest))
        code = "".join(one["bytes"] for one in ours)
        # The JIT prints a distance to a later label before it has corrected it.
        distance = 0 if not line.label else 2 if len(code) == 4 else 8
        assert len(code) == len(line.code) and code.startswith(line.code[: len(code) - distance]), (line, ours)
        assert not line.label or f"L{line.label.lower()}" in ours[0]["text"], (line, ours)
        yield line, ours[0]
    assert not list(rest)


@pytest.fixture(scope="module", params=[{}, {"TieredCompilation": 0, "ReadyToRun": 0}], ids=["tiered", "untiered"])
def bodies(request, tmp_path_factory):
    """Each version that the JIT listed: its method's name, its tier, and pairs()."""
    if not real_perf.is_allowed():
        pytest.skip("perf cannot sample here")
    folder = tmp_path_factory.mktemp("assembly")
    settings = {"JitDisasm": "*", "JitDisasmWithCodeBytes": 1, "JitStdOutFile": folder / "jit.txt", **request.param}
    program = runtimes.compile(10, "App", {"App.cs": SOURCE})
    environment = dotnet.environment(**{f"DOTNET_{name}": value for name, value in settings.items()})
    run("record", "--code", "-o", folder / "a.zip", "--", runtimes.host(10), program, env=environment)
    listings = read_listings((folder / "jit.txt").read_text())
    versions = defaultdict(list)
    for method in run_json("annotate", folder / "a.zip", "--asm", "--method", ".")["methods"]:
        for version in method["versions"]:
            versions[plain(method["name"]), version["tier"], version["size"]].append(version)
    return [
        (key[0], key[1], list(pairs(listings[key][0], found[0]["instructions"])))
        for key, found in versions.items()
        if len(found) == len(listings[key]) == 1
    ]


def calls_of(bodies):
    return [(line, ours) for _, _, rows in bodies for line, ours in rows if line.text.startswith(("call", "tail.jmp"))]


def test_boundaries_and_bytes_are_the_jits(bodies):
    tiers = Counter(tier for _, tier, _ in bodies)
    assert len(bodies) >= 200
    assert set(tiers) == {"FullOpts"} or set(tiers) >= set(TIERS.values()) - {"FullOpts"}
    for _, _, rows in bodies:
        for line, ours in rows:
            assert (ours["kind"] == "call") == line.text.startswith("call")
            assert not line.text.startswith("j") or ours["text"].split()[0] == line.text.split()[0]


def test_no_direct_call_has_another_name_than_the_jits(bodies):
    named, helpers = 0, defaultdict(set)
    for line, ours in calls_of(bodies):
        direct = re.fullmatch(r"\S+ +(?:\[(?!r\w\w?[]+])(.*)\]|([A-Z].*))", line.text.strip())
        if not direct or not ours["target"]:
            continue
        theirs = direct[1] or direct[2]
        if theirs.startswith("CORINFO_HELP"):
            helpers[theirs].add(ours["target"])
        else:
            named += 1
            assert plain(ours["target"]) == jit_name(theirs), (line, ours)
    assert named >= 100
    # The JIT has its own names for helpers, which are methods of the core library.
    assert all(len(names) == 1 and min(names).startswith("System.") for names in helpers.values()), helpers


def test_most_sampled_calls_have_a_name(bodies):
    """The runtime ships without symbols, so its native helpers have only an offset in libcoreclr.so."""
    sampled = [(line, ours) for line, ours in calls_of(bodies) if ours["in_callee"]]
    native = [ours for _, ours in sampled if (ours["target_offset"] or "").startswith("libcoreclr.so+")]
    unnamed = [line.text for line, ours in sampled if not ours["target"] and ours not in native]
    named = sum(ours["in_callee"] for _, ours in sampled if ours["target"])
    print(f"{len(sampled)} sampled calls: {len(native)} of native helpers, {len(unnamed)} others without a name")
    print(f"Named calls have {named / sum(ours['in_callee'] for _, ours in sampled):.1%} of the samples in callees")
    assert len(sampled) - len(native) >= 50 and named >= 0.75 * sum(ours["in_callee"] for _, ours in sampled)
    if len(native) + len(unnamed) > len(sampled) / 10:
        pytest.xfail("the aim is a name for 90% of the sampled calls; docs/reference/assembly.md says what is reached")


def test_funclets_and_loops(bodies):
    for name, _, rows in bodies:
        if name == "Work.Guarded":
            assert sum(ours["funclet"] for _, ours in rows) == 2
        if name in ("Work.Guarded", "Work.Pick", "Work.Spin", "Work.Leaves"):
            assert max(ours["loop_depth"] for _, ours in rows) == (name in ("Work.Spin", "Work.Leaves"))


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_every_byte_of_the_core_library_decodes(arch):
    pack = dotnet.package(f"{runtimes.CORE}.Runtime.linux-{arch}", runtimes.VERSIONS[10])
    methods = 0
    command = [TOOL, "image", only(pack.rglob("System.Private.CoreLib.dll")), "--asm", "--method", ".", "--json"]
    # A method is a line. All of them at once would take a gigabyte.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tool:
        for method in (json.loads(line.rstrip(",\n")) for line in tool.stdout if '"instructions"' in line):
            methods += 1
            assert sum(one["size"] for one in method["instructions"]) == method["size"]
            assert not [one for one in method["instructions"] if one["text"].startswith("db ")], method["name"]
    assert tool.returncode == 0 and methods > 40_000
