"""tsc's two builds of a module that is too small to be told by its words."""

import pytest

from patcher.patchfile.states import State
from tests.authoring.backport.test_carrying import Release
from tests.support.derived import derived, planned
from tests.support.packages import make_package

HEAD = '"use strict";\nObject.defineProperty(exports, "__esModule", { value: true });\n'
ENUM = """\
(function (Code) {
    Code[Code["Missing"] = -1] = "Missing";
    Code[Code["Locked"] = -2] = "Locked";
})(Code || (%sCode = {}));
process.umask(20);
"""
FILES = {
    "cjs/codes.cjs": f"{HEAD}exports.Code = void 0;\nvar Code;\n{ENUM % 'exports.Code = '}",
    "esm/codes.js": f"export var Code;\n{ENUM % ''}",
    "bin/other.js": "process.umask(20);\n",
}
# An enum's line stands for itself in a patch that is written so.
OF_ONE_LINE = """\
summary = "A test"
package = "app"
made_on = "1.0.0"

[[change]]
name = "statement"
diff = '''
@@ -1,1 +1,1 @@
-Code[Code["Missing"] = -1] = "Missing";
+Code[Code["Missing"] = -9] = "Missing";
'''

[base.statement]
file = "cjs/codes.cjs"
code = '''
Code[Code["Missing"] = -1] = "Missing";
'''
[base.statement.names]
Code = {assigned = true}
"""


def both_edited(old, new):
    return {p: code.replace(old, new).encode() for p, code in FILES.items() if "codes" in p}


@pytest.mark.parametrize(
    "edit", [("(20)", "(50)"), ("-1", "-9"), ("})(", '    Code[Code["Late"] = 3] = "Late";\n})(')]
)
def test_the_other_build_gets_the_edit(tmp_path, edit):
    root, wanted = make_package(tmp_path / "package", FILES), both_edited(*edit)
    outcome, files = planned(root, derived(root, {"cjs/codes.cjs": wanted["cjs/codes.cjs"]}))
    assert outcome.state is State.PENDING, outcome.reason
    assert files == wanted


def test_a_patch_of_one_line_of_an_enum_fits(tmp_path):
    _, files = planned(make_package(tmp_path / "package", FILES), OF_ONE_LINE)
    assert files == both_edited("-1", "-9")


def test_an_index_that_passes_a_class_on_has_no_copy_of_it(tmp_path):
    handler = """\
function secondsUntil(date) {
  return new Date(date).getTime() - Date.now();
}
class RetryingHandler {
  waitFor(headers) {
    return secondsUntil(headers["retry-after"]);
  }
}
module.exports = RetryingHandler;
"""
    index = 'const RetryingHandler = require("./handler.cjs");\n'
    index += "module.exports.RetryingHandler = RetryingHandler;\n"
    source = {"handler.cjs": handler, "index.cjs": index}
    release = Release(tmp_path, source, source)
    release.backport([("handler.cjs", "- Date.now()", "- Date.now() || 0")])
    assert release.apply() == "applied"
    assert "|| 0" in (release.root / "handler.cjs").read_text()
