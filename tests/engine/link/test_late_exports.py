"""A minifier has moved a function to its export, at the end of the file."""

import pytest

from patcher.patchfile.states import State
from tests.support.derived import derived, planned
from tests.support.packages import make_package

READABLE = """\
const settings = { currency: "euros and cents" };
export function configure(changes) {
  return Object.assign(settings, changes, { isConfiguredByHand: true });
}
function announce() {
  console.info("the tallybook is announced", settings.currency);
}
export function report() {
  console.info("the tallybook is reporting", settings.currency);
}
announce();
console.info("the tallybook is ready", settings.currency);
"""
MINIFIED = (
    'const t={currency:"euros and cents"};'
    'function n(){console.info("the tallybook is announced",t.currency)}'
    'function r(){console.info("the tallybook is reporting",t.currency)}'
    'n(),console.info("the tallybook is ready",t.currency),'
    "exports.configure=function(n){return Object.assign(t,n,{isConfiguredByHand:!0})},"
    "exports.report=r;"
)


@pytest.mark.parametrize(
    ("before", "state"),
    [("ready", State.DRIFTED), ("announced", State.DRIFTED), ("reporting", State.PENDING)],
)
def test_it_cannot_be_called_as_the_module_loads(tmp_path, before, state):
    root = make_package(tmp_path / "package", {"lib/a.js": READABLE, "min/a.cjs": MINIFIED})
    step = f'console.info("the tallybook is {before}'
    edited = READABLE.replace(step, f"configure({{}});\n{step}")
    outcome, _ = planned(root, derived(root, {"lib/a.js": edited.encode()}))
    assert outcome.state is state, outcome.reason
    assert ("`exports.configure` before it is set" in str(outcome.reason)) == (state == "drifted")
