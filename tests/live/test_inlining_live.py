"""A planted NoInlining has its reason in `annotate`, `diff` and `verify`, which agree with the JIT's listing."""
import re

import pytest

from support import dotnet, runtimes
from support.tool import method_of, only, run, run_json

SOURCE = """
using System.Runtime.CompilerServices;

class Kiln
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Glaze(long heat) => heat ^ (heat >> 3);

    static long Twice(long heat) => heat * 2;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Stoke(long heat) => Glaze(Twice(heat));

#if PLANTED
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static long Vent(long heat) => heat - 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fire(long heat) => Stoke(heat) + Stoke(Vent(heat)) + 1;

    static void Main()
    {
        for (long heat = 1, end = Environment.TickCount64 + 200; Environment.TickCount64 < end;)
            heat = Fire(heat);
    }
}
"""


def recorded(path, *options):
    program = runtimes.compile(10, "Kiln", {"Kiln.cs": SOURCE}, *options)
    environment = dotnet.environment(DOTNET_TieredCompilation=0, DOTNET_JitDisasm="Kiln:Fire",
                                     DOTNET_JitStdOutFile=str(path.with_suffix(".txt")))
    run("record", "--inlining", "-o", path, "--", runtimes.host(10), program, env=environment)
    return path


def test_a_planted_refusal_has_its_reason(tmp_path):
    base, planted = recorded(tmp_path / "base.zip"), recorded(tmp_path / "planted.zip", "-define:PLANTED")
    for path, inlinees in (base, 5), (planted, 4):
        tree = only(only(run_json("annotate", path, "--method", "Kiln.Fire")["methods"])["versions"])["inlining"]
        counts = re.search(r"(\d+) inlinees with PGO data; (\d+) single block inlinees; (\d+) inlinees without",
                           path.with_suffix(".txt").read_text())
        assert sum(node["inlined"] for node in tree) == sum(map(int, counts.groups())) == inlinees
        assert [(parent["name"], node["name"]) for parent, node in zip(tree, tree[1:], strict=False)
                if node["depth"] == 2] == [("Kiln.Stoke", "Kiln.Glaze")] * 2
    method = method_of(run_json("diff", base, planted, status=None), "Kiln.Fire")
    assert method["base"]["only_inlined_here"] == ["Kiln.Vent"]
    refusal = only(method["compare"]["not_inlined"])
    assert refusal["name"] == "Kiln.Vent" and "noinline" in refusal["reason"]


@pytest.mark.parametrize("options", [(), ("-define:PLANTED",)])
def test_verify_agrees_with_the_listing(tmp_path, options):
    path = recorded(tmp_path / "a.zip", *options)
    listing = path.with_suffix(".txt").read_text()
    size = int(re.search(r"Total bytes of code (\d+)", listing)[1])
    for bound in size, size - 1:
        run("verify", path, "--method", "Kiln.Fire", "--max-size", bound, status=int(bound < size))
    called = set(re.findall(r"call\s+\[?Kiln:(\w+)", listing))
    assert called == ({"Glaze", "Vent"} if options else {"Glaze"})
    for name in "Glaze", "Twice", "Stoke", "Vent":
        run("verify", path, "--method", "Kiln.Fire", "--inlines", f"Kiln.{name}", status=int(name in called))
