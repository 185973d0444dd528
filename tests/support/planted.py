"""The program in samples/startup, which plants each cause of a jitted method. It needs .NET.

subprocess.run([runtimes.host(10), planted.build(10)], env=dotnet.environment())
"""

import shutil

from support import dotnet, runtimes
from support.tool import ROOT

SOURCE = ROOT / "samples/startup"

# (type, method, the method's own type arguments): its cause, and words of its detail. It takes a CPU with AVX2.
CAUSES = {
    ("Plain.Library", "Work", None): ("module_not_precompiled", ""),
    ("Plugin.Entry", "Second", None): ("module_rejected", "second load"),
    ("Plugin.Entry", "Collectible", None): ("module_rejected", "collectible"),
    ("Planted.Shelf`1[System.Guid]", "Put", None): ("generic_instantiation", "System.Guid"),
    ("Planted.Generics", "Echo", "System.TimeSpan"): ("generic_instantiation", "System.TimeSpan"),
    ("System.Collections.Generic.Stack`1[Planted.Money]", "Push", None): ("generic_instantiation", "Planted.Money"),
    ("Planted.Generics", "Reflected", "Planted.Money"): ("generic_instantiation", "no image"),
    ("Planted.Bodies", "Width", None): ("body_rejected", "Vector<T>"),
    ("Planted.Bodies", "Wide", None): ("body_rejected", "AVX2"),
    ("Planted.Bodies", "Aggressive", None): ("aggressive_optimization", ""),
    ("Planted.Bodies", "Throws", None): ("not_compiled", "throws"),
    ("Planted.Bodies", "Bypassed", None): ("not_compiled", "BypassReadyToRun"),
    ("Planted.Bodies", "Unstable", None): ("not_compiled", "Vector"),
    ("dynamicClass", "Light", None): ("dynamic", "DynamicMethod"),
    ("Built.Type", "Heavy", None): ("dynamic", "AssemblyBuilder"),
}
PRECOMPILED = {("Planted.Shelf`1[Planted.Money]", "Put"), ("Planted.Bodies", "Ordinary"), ("Plugin.Entry", "First")}


def sources(*names):
    return {name: (SOURCE / name).read_text() for name in names}


def build(major, edit=None, precompile=("Planted", "Plugin"), crossgen2_options=()):
    """The path of Planted.dll, beside its libraries. Each image has Crossgen2's NAME.map and NAME.log.

    `edit` is a pair of texts: the second replaces the first in Planted.cs.
    """

    def make(folder):
        for name, il in assemblies.items():
            shutil.copy(il, folder)
            shutil.copy(il.with_suffix(".pdb"), folder)
            if name in precompile:
                log = runtimes.crossgen2(
                    major,
                    il,
                    "-r",
                    assemblies["Plain"],
                    "--map",
                    "--verbose",
                    "-o",
                    folder / il.name,
                    *crossgen2_options,
                )
                (folder / f"{name}.log").write_text(log)
        shutil.copy(assemblies["Planted"].with_suffix(".runtimeconfig.json"), folder)

    program = sources("Planted.cs", "Bypass.cs")
    if edit:
        assert edit[0] in program["Planted.cs"]
        program["Planted.cs"] = program["Planted.cs"].replace(*edit)
    assemblies = {
        name: runtimes.compile(major, name, sources(f"{name}.cs"), "-target:library") for name in ("Plain", "Plugin")
    }
    assemblies["Planted"] = runtimes.compile(major, "Planted", program, f"-r:{assemblies['Plain']}")
    return dotnet.cached("planted", (assemblies, precompile, crossgen2_options), make) / "Planted.dll"
