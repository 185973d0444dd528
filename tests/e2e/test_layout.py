"""The layout of docs/internals/architecture.md: which folder may include which."""
import graphlib
import re
from collections import defaultdict

from support.tool import ROOT

READERS = ["input", "clr", "nettrace", "etl", "ctf", "perf", "record"]
EXECUTABLE_PARSERS = ["pe", "metadata", "r2r", "elf", "pdb", "machine"]
# A layer may include itself and those before it. include/ holds declarations only, so it comes first.
LAYERS = ["include", "base", "os", "findings", "model", "readers", "executable parsers", "symbolize", "profile",
          "render", "commands", "cli", "api"]
SOURCES = {str(path.relative_to(ROOT)): path.read_text() for folder in ("src", "parsers", "include")
           for path in sorted((ROOT / folder).rglob("*.[ch]"))}


def resolve(file, name):
    """As the compiler searches. None for a header of the system, or one that the build makes."""
    paths = ((ROOT / folder / name).resolve() for folder in (file.rpartition("/")[0], "include", "src", "."))
    return next((str(path.relative_to(ROOT)) for path in paths if path.is_file()), None)


INCLUDES = [(file, header) for file, text in SOURCES.items()
            for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.M) if (header := resolve(file, name))]


def layer(file):
    top, folder, *rest = file.split("/")
    if top == "parsers" and (not rest or folder in READERS):
        return "readers"
    if top == "parsers" and folder in EXECUTABLE_PARSERS:
        return "executable parsers"
    name = top if top == "include" else folder
    assert top != "parsers" and name in LAYERS, f"{file} is in no known layer"
    return name


def command(file):
    """The name of the command whose folder holds the file, if any."""
    match = re.match(r"src/commands/(\w+)/", file)
    return match and match[1]


def reached_from(header):
    return {header}.union(*(reached_from(other) for file, other in INCLUDES if file == header))


def test_a_layer_includes_only_those_before_it():
    assert {layer(file) for file in SOURCES} == set(LAYERS) and len(INCLUDES) > len(SOURCES)
    assert [(file, header) for file, header in INCLUDES
            if LAYERS.index(layer(header)) > LAYERS.index(layer(file))] == []


def test_the_tool_and_the_api_do_not_include_each_other():
    assert [(file, header) for file, header in INCLUDES if {layer(file), layer(header)} == {"cli", "api"}] == []


def test_readers_see_only_the_models_facts():
    facts = reached_from("src/model/facts.h")
    assert "src/model/model.h" not in facts
    assert [(file, header) for file, header in INCLUDES
            if layer(file) == "readers" and layer(header) == "model" and header not in facts] == []


def test_the_executable_parsers_see_no_model():
    assert [(file, reached) for file, header in INCLUDES if layer(file) == "executable parsers"
            for reached in reached_from(header) if layer(reached) == "model"] == []


def test_a_command_is_used_only_through_its_own_header():
    assert [(file, header) for file, header in INCLUDES if (name := command(header))
            and name != command(file) and header != f"src/commands/{name}/{name}.h"] == []


def test_commands_use_each_other_without_a_cycle():
    uses = defaultdict(set)
    for file, header in INCLUDES:
        if layer(file) == layer(header) == "commands" and command(file) != command(header):
            uses[command(file)].add(command(header))
    assert {"report", "diff"} <= uses["batch"]
    graphlib.TopologicalSorter(uses).prepare()


def test_each_command_folder_has_its_line():
    assert set(re.findall(r"\bX\((\w+)\)", SOURCES["src/cli/commands.c"])) == set(filter(None, map(command, SOURCES)))


def test_only_the_model_can_change_the_model():
    """The model hands out const pointers, so any other writer needs its private header or a cast."""
    kinds = r"struct (?:process|module|mapping|method|version|version_details|thread) \*"
    assert re.search(kinds, SOURCES["src/model/model.h"])
    assert re.findall(rf"(?<!const ){kinds}", SOURCES["src/model/model.h"]) == []
    assert "src/model/writable.h" in SOURCES and "src/model/link/store.h" in SOURCES
    assert [(file, header) for file, header in INCLUDES if layer(file) != "model"
            and header.startswith(("src/model/writable.h", "src/model/link/"))] == []
    assert [file for file, text in SOURCES.items() if layer(file) != "model" and re.search(rf"\({kinds}\)", text)] == []


def test_each_tag_is_defined_once():
    files = defaultdict(list)
    for file, text in SOURCES.items():
        for tag in re.findall(r"\b(?:struct|enum|union)\s+(?:__attribute__\(\(.*?\)\)\s+)?(\w+)\s*\{", text):
            files[tag].append(file)
    assert files["cursor"] == ["src/base/cursor.h"]
    assert {tag: where for tag, where in files.items() if len(where) > 1} == {}
