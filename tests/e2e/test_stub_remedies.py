"""The remedy for a marshalling stub follows from its kind, and not from the name of what it was made for."""

import pytest

from support import clr, clr_startup
from support.clr import APP, Body, load
from support.nettrace import Trace
from support.tool import only, run_json


@pytest.mark.parametrize(
    "kind, helps", [("IL_STUB_PInvoke", True), ("IL_STUB_CLRtoCOM", False), ("IL_STUB_COMtoCLR", False)]
)
def test_only_stubs_for_com_have_no_remedy(kind, helps):
    stub = Body(f"dynamicClass.{kind}", 0x7F0000001000, "FullOpts", token=0, flags=clr.DYNAMIC)
    target = Body("App.Serial.OpenCOMPort", 0x7F0000002000)
    trace = Trace().add(clr.runtime_information(), load(APP), clr_startup.il_stub(stub, target), load(stub))
    process = only(run_json("startup", "-", "--no-images", stdin=trace.bytes())["processes"])
    assert only(process["methods"])["detail"].endswith("App.Serial.OpenCOMPort")
    assert ("LibraryImport" in (only(process["causes"])["remedy"] or "")) == helps
