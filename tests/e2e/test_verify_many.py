"""verify with many checks, and with many matches. Python's `re` gives the expected matches."""

import re
from random import Random

from support import clr
from support.tool import only, run
from support.verifying import expect, recording, verify

WORDS = ["Get", "Set", "Cache", "Item", "Größe", "a", "b", "1", "12", "_"]


def trace_of(names, path, **more):
    bodies = [clr.Body(name, 0x10000 + 0x100 * number, **more) for number, name in enumerate(names)]
    return recording(bodies).write(path)


def test_each_of_many_patterns_finds_all_its_methods(tmp_path):
    random = Random(1)

    def word():
        return "".join(random.choices(WORDS, k=random.randint(1, 3)))

    def piece():
        forms = ["{}"] * 4 + ["{}?", "{}*", "{}{{0,2}}", "({})?", "({}|{})", "(?:{})*", "[{}]", "[^]{}]?", "{}|{}"]
        forms += [r"{}\.", r"\x47et", r"\w{}", "(?i:ITEM)", "(?!{})", r"[\]{}]?", "{}.*"]
        return random.choice(forms).format(word(), word())

    names = {f"{word()}.{word()}" for _ in range(400)}
    patterns = ["".join(piece() for _ in range(random.randint(1, 2))) for _ in range(400)] + ["(?i)cacheITEM"]
    checks = [{"method": pattern, "sequence": "Tier1"} for pattern in patterns]
    found = expect(tmp_path, trace_of(sorted(names), tmp_path / "a"), *checks)["checks"]
    expected = [{name for name in names if re.search(pattern, name, re.ASCII)} for pattern in patterns]
    assert sum(map(bool, expected)) > 100
    for check, wanted in zip(found, expected, strict=True):
        assert {match["name"] for match in check["matches"]} == wanted, check["method"]


def test_many_names_can_be_typed_as_they_are_shown(tmp_path):
    names = [f"App.Box`1[System.Int32].Put{number}" for number in range(40)]
    path = trace_of(names, tmp_path / "a", signature="void  (int32[])")
    for form in "Box<int>.Put{}(int[])", r"Box<int>\.Put{}$":
        checks = expect(tmp_path, path, *({"method": form.format(number), "max_size": 256} for number in range(40)))
        assert [only(check["matches"])["name"] for check in checks["checks"]] == names


def test_all_matches_can_be_listed_worst_first(tmp_path):
    bodies = [clr.Body(f"App.M{number:02}", 0x10000 + 0x100 * number, size=number + 1) for number in range(60)]
    options = recording(bodies).write(tmp_path / "a"), "--method", "App", "--max-size", 35
    expected = [body.name for body in bodies[35:] + bodies[:35]]
    check = only(verify(*options)["checks"])
    assert [match["name"] for match in check["matches"]] == expected and "25 of 60" in check["reason"]
    for top in 5, 30:
        text = run("verify", *options, "--top", top, status=1).stdout
        assert re.findall(r"App\.M\d+", text) == expected[:top] and f"{60 - top} more" in text
