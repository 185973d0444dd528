"""Traces whose call trees and timelines are known, and the reading of an HTML page."""
import json
import random
from html.parser import HTMLParser

from support import clr
from support.nettrace import Trace

MAIN = clr.Body("Shop.Program.Main", 0x1000, "Tier0")
SERVE = clr.Body("Shop.Till.Serve", 0x2000, "Tier1")
STOCK = clr.Body("Shop.Shelf.Stock", 0x3000, "Tier1")
COUNT_EARLY = clr.Body("Shop.Till.Count", 0x4000, "Tier0")
COUNT = COUNT_EARLY.then("Tier1", 0x5000)
SLEEP = clr.Body("System.Threading.Thread.Sleep", 0x6000, "ReadyToRun", signature="void  (int32)")

HOSTILE_NAMES = ["</script><b>x", "<!--<script>", "a\"b'c;d", "line\nbreak", "\x1b[31mred", "lone\ud800", "x|`y`*z*",
                 "<img src=//example.invalid/a onerror=alert(1)>"]


def loaded(*bodies):
    return Trace().add(clr.tiering_settings(), clr.load(clr.APP), *map(clr.load, bodies), at=1)


def finished(trace, folder, *bodies, name="shop.nettrace"):
    return trace.add(*clr.rundown(clr.APP, *bodies)).write(folder / name)


def shop(folder):
    """400 samples run, one a millisecond from 100 ms on, and 100 wait. Count reaches Tier1 at 200 ms.

        Main 400 > Serve 300 > Count 100 at Tier0, then 150 at Tier1
                 > Stock 100 > Count 20
    """
    trace = loaded(MAIN, SERVE, STOCK, COUNT_EARLY, SLEEP)
    trace.add(clr.tiering_pause(), at=20).add(clr.tiering_resume(7), at=150)
    trace.sample(COUNT_EARLY, SERVE, MAIN, at=100, count=100)
    trace.add(clr.background_start(3), at=180).add(clr.load(COUNT), clr.background_stop(3), at=199.5)
    trace.add(clr.iteration_start(1000), at=299.5).add(clr.iteration_stop(1000), at=399.5)
    trace.sample(COUNT, SERVE, MAIN, at=200, count=150).sample(SERVE, MAIN, at=350, count=50)
    trace.sample(STOCK, MAIN, at=400, count=80).sample(COUNT, STOCK, MAIN, at=480, count=20)
    trace.sample(SLEEP, MAIN, at=100, count=100, tid=2, external=True)
    return finished(trace, folder, MAIN, SERVE, STOCK, COUNT_EARLY, COUNT, SLEEP)


def benchmark(name, milliseconds):
    """Three iterations, in which Sort takes that long and three other methods 40 ms each."""
    bodies = [clr.Body(f"App.Shop.{method}", 0x1000 * (i + 1)) for i, method in enumerate(["Sort", "A", "B", "C"])]
    trace = Trace().add(clr.load(clr.APP), *map(clr.load, bodies), clr.benchmark_start(name))
    for _ in range(3):
        trace.add(clr.iteration_start(1000))
        for body, count in zip(bodies, [milliseconds, 40, 40, 40]):
            trace.sample(body, count=count)
        trace.add(clr.iteration_stop(1000))
    return trace.bytes()


def cut(folder):
    """Count is reached 6 times through a whole stack, and 4 times through one cut at 100 frames."""
    trace = loaded(MAIN, SERVE, STOCK, COUNT_EARLY)
    trace.sample(COUNT_EARLY, SERVE, MAIN, count=6).sample(COUNT_EARLY, *[STOCK] * 99, count=4)
    return finished(trace, folder, MAIN, SERVE, STOCK, COUNT_EARLY)


def hostile(folder, name="shop.nettrace"):
    """A method of each of HOSTILE_NAMES, called by Main, with 10 samples."""
    bodies = [clr.Body("Evil.Name", 0x10000 + 0x1000 * i, method_id=i + 1) for i in range(len(HOSTILE_NAMES))]
    for body, text in zip(bodies, HOSTILE_NAMES):
        body.names = lambda text=text: clr.utf16("Evil", text, "void  ()")
    trace = loaded(MAIN, *bodies)
    for body in bodies:
        trace.sample(body, MAIN, count=10)
    return finished(trace, folder, MAIN, *bodies, name=name)


def thicket(folder, methods=20000, waits=False):
    """More methods and more nodes than a page holds: 4,000 stacks of 40 random frames, with a sample each.

    With `waits` they all end in Sleep, and there is one more that does not.
    """
    bodies = [clr.Body(f"Thicket.Bush{i // 50}.Twig{i}", 0x100000 + 0x100 * i, method_id=i + 1) for i in range(methods)]
    trace, chooser = loaded(MAIN, SLEEP, *bodies), random.Random(1)
    for top in [[SLEEP]] * 4000 + [[]] if waits else [[]] * 4000:
        trace.sample(*top, *chooser.choices(bodies, k=39), MAIN)
    return finished(trace, folder, MAIN)


def long_thicket(folder):
    """More counts by method and time than a page holds: 24,000 stacks of 90 random frames, over 24 seconds."""
    bodies = [clr.Body(f"Thicket.Twig{i}.Grow", 0x100000 + 0x100 * i, method_id=i + 1) for i in range(14000)]
    trace, chooser = loaded(MAIN, *bodies), random.Random(1)
    addresses = [body.start + 8 for body in bodies]
    for i in range(24000):
        trace.sample(*chooser.choices(addresses, k=89), MAIN, at=1 + i * 0.99)
    return finished(trace, folder, MAIN)


class Document(HTMLParser):
    """The tags of a page as a parser that runs no script finds them, and its data."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.data = [], None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.data is None and self.tags and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(data)
