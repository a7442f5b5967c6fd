"""Builds whose compiler or minifier has given the code another shape."""

import pytest
from msgspec.structs import replace

from patcher.patchfile.schema import LoweredTable, from_toml
from patcher.patchfile.states import State
from patcher.patchfile.writing import as_toml
from tests.support.derived import derived, planned
from tests.support.packages import make_package

MODERN = """\
export function* pendingRows(table) {
  for (const row of table.rows) if (row.isPending) yield row.label;
}
"""
IN_ES5 = """\
function a(t) {
  return __generator(this, function (_a) {
    switch (_a.label) {
      case 0: i = 0, all = t.rows, stack = [], helper.begin("steps", 12, 34); _a.label = 1;
      case 1: if (!(i < all.length)) return [3, 4]; if (!all[i].isPending) return [3, 3];
        return [4, all[i].label];
      case 2: _a.sent(); _a.label = 3;
      case 3: i++; return [3, 1];
      case 4: return [2];
    }
  });
}
var i, all, stack, helper, __generator;
exports.pendingRows = a;
"""
FILES = {"modern/rows.js": MODERN, "es5/rows.cjs": IN_ES5}


def edited(root, path, old, new):
    return derived(root, {path: (root / path).read_text().replace(old, new).encode()})


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path / "package", FILES)


def with_lowered(root):
    patch, older = (
        from_toml(edited(root, path, ".isPending", ".isOverdue"), "fix.toml") for path in FILES
    )
    lowered = LoweredTable(
        files=("es5",), of=patch.changes_digest, change=older.change, base=older.base
    )
    return as_toml(replace(patch, lowered=(lowered,)))


def test_each_build_takes_its_own_form_of_the_change(root):
    outcome, files = planned(root, with_lowered(root))
    assert outcome.state is State.PENDING, outcome.reason
    assert files == {
        p: code.replace(".isPending", ".isOverdue").encode() for p, code in FILES.items()
    }


def test_the_lowered_form_is_not_used_once_the_patch_is_edited(root):
    outcome, _ = planned(root, with_lowered(root).replace("row.isOverdue", "row.isLate"))
    assert outcome.state is State.DRIFTED
    assert "es5/rows.cjs" in outcome.reason


def test_a_copy_that_is_too_unlike_its_source_is_not_missed(root):
    outcome, _ = planned(root, edited(root, "modern/rows.js", "(row.isP", "(!row.isP"))
    assert outcome.state is State.DRIFTED
    assert "in ES5, which cannot be laid beside it" in outcome.reason


def test_steps_are_not_renumbered_under_a_jump_of_upstreams(tmp_path):
    old = make_package(tmp_path / "old", {"rows.cjs": IN_ES5})
    renumbered = IN_ES5.replace("[3, 4]", "[3, 5]").replace("case 4:", "case 4: i--; case 5:")
    patch = derived(old, {"rows.cjs": renumbered.encode()})
    jumping = IN_ES5.replace("_a.sent();", "_a.sent(); if (t.isDone) return [3, 4];")
    outcome, _ = planned(
        make_package(tmp_path / "new", {"rows.cjs": jumping}, version="2.0.0"), patch
    )
    assert outcome.state is State.DRIFTED
    assert "numbered otherwise" in outcome.reason


CHOOSING = """\
export function deliveryFor(parcel) {
  switch (parcel.category) {
    case "letter": return parcel.courier.standardRate(2);
    case "pallet": return parcel.courier.freightSurcharge;
    case "packet": return parcel.courier.standardRate(2);
  }
}
"""
SHARING = (
    'function e(e){switch(e.category){case"letter":case"packet":return e.courier.standardRate(2);'
    'case"pallet":return e.courier.freightSurcharge}}export{e as deliveryFor};'
)


@pytest.mark.parametrize("case", ["letter", "packet"])
def test_a_case_that_shares_its_steps_in_a_twin_is_not_changed_with_another(tmp_path, case):
    root = make_package(tmp_path, {"a.js": CHOOSING, "a.min.js": SHARING})
    step = f'"{case}": return parcel.courier.standardRate('
    outcome, _ = planned(root, edited(root, "a.js", f"{step}2", f"{step}3"))
    assert outcome.state is State.DRIFTED
    assert "a.min.js" in outcome.reason


def test_a_lowered_optional_call_can_be_deleted(tmp_path):
    call = "this.onclose?.();"
    lowered = "var _a; (_a = this.onclose) === null || _a === void 0 ? void 0 : _a.call(this);"
    code = 'export function closeTransport() {\n  %s\n  this.report("transport is closed");\n}\n'
    root = make_package(tmp_path, {"new/a.js": code % call, "old/a.js": code % lowered})
    outcome, files = planned(root, edited(root, "new/a.js", call, ""))
    assert outcome.state is State.PENDING, outcome.reason
    assert b"onclose" not in files["old/a.js"]


def test_an_edited_patch_must_reach_each_build_that_had_its_own_form(tmp_path):
    unlike = (
        "exports.b = function (t) { return t.rows.some(function (r) { return r.isPending; }); };"
    )
    root = make_package(tmp_path / "package", FILES | {"es5/rows.cjs": unlike})
    outcome, _ = planned(root, with_lowered(root).replace("row.isOverdue", "row.isLate"))
    assert outcome.state is State.DRIFTED
    assert "does not reach es5/rows.cjs" in outcome.reason
