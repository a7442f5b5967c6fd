"""A later release has the patch's new step at another place, with its constant folded in."""

from patcher.patchfile.states import State
from tests.support.derived import derived, planned
from tests.support.packages import make_package

LEDGER = """\
export const FEE = 25;
export function settle(account) {
  console.log("the account is being settled", account.name);
%s  account.history.push("the settlement has started");
  account.notifyTheOwner("the settlement is under way");
%s  return account.balance;
}
"""


def test_the_step_is_not_run_twice(tmp_path):
    root = make_package(tmp_path / "old", {"ledger.js": LEDGER % ("", "")})
    mine = LEDGER % ("  account.charge(FEE);\n", "")
    text = derived(root, {"ledger.js": mine.encode()})
    theirs = LEDGER % ("", "  account.charge(25);\n")
    outcome, _ = planned(
        make_package(tmp_path / "new", {"ledger.js": theirs}, version="1.1.0"), text
    )
    assert outcome.state is State.DRIFTED
    assert "the same code at another place" in outcome.reason
