"""The ways in which each container gives the stack of a compilation, and a load's flags."""
import struct

from support import clr
from support.clr import Body, jitting_started, load
from support.clr_startup import REJECTED_BY_RUNTIME
from support.etl import Etl
from support.nettrace import Trace
from support.tool import process_of, run_json

APP = clr.Module(clr.APP.path, ready_to_run=True)
MAIN, OTHER = Body("App.Program.Main", 0x1000, "Tier0"), Body("App.Program.Other", 0x2000, "Tier0")
WORK = Body("App.Program.Work", 0x3000, "Tier0", flags=REJECTED_BY_RUNTIME)
STACK_TRACE_64 = 6


def stack_walk(body):
    return clr.Event(clr.RUNTIME, 82, struct.pack("<HHIQ", 0, 0, 1, clr.address(body)))


def work_in(path):
    method = next(m for m in process_of(run_json("startup", path, "--no-images"))["methods"] if m["name"] == WORK.name)
    return method["caller"], method["cause"]


def windows():
    trace = Etl()
    app = trace.process(0, 100, "App.exe")
    app.tell(1, load(APP), load(MAIN), load(OTHER))
    return trace, app


def test_nettrace(tmp_path):
    trace = Trace().add(load(APP), load(MAIN), load(OTHER)).add(jitting_started(WORK), stack=[MAIN])
    assert work_in(trace.add(load(WORK), stack=[OTHER]).write(tmp_path / "trace")) == (MAIN.name, "body_rejected")


def test_etw_attaches_the_stack(tmp_path):
    trace, app = windows()
    app.tell(2, jitting_started(WORK), items=[(STACK_TRACE_64, struct.pack("<QQ", 0, clr.address(MAIN)))])
    app.tell(3, load(WORK))
    assert work_in(trace.write(tmp_path / "app.etl")) == (MAIN.name, "body_rejected")


def test_the_runtime_sends_the_stack_as_its_next_event(tmp_path):
    trace, app = windows()
    for time, event in enumerate([jitting_started(WORK), stack_walk(MAIN), load(WORK)], 2):
        app.tell(time, event)
    assert work_in(trace.write(tmp_path / "app.etl"))[0] == MAIN.name


def test_the_stack_of_a_later_event_is_not_taken(tmp_path):
    trace, app = windows()
    for time, event in enumerate([jitting_started(WORK), clr.tiering_pause(), stack_walk(OTHER), load(WORK)], 2):
        app.tell(time, event)
    assert work_in(trace.write(tmp_path / "app.etl"))[0] is None
