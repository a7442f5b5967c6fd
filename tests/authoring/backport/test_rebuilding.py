"""A copy that cannot be laid beside its source is written anew, if its build only moved code."""

import pytest

from patcher.errors import Exit
from tests.authoring.backport.test_carrying import INDEX, Release

SOURCE = """\
function* numberedLines(rows, prefix) {
  for (const row of rows) yield prefix + "numbered line: " + row.trim();
}
export function describe() {
  const lines = numberedLines([" first row ", ""], "> ");
  return { title: "the monthly report", lines: [...lines], mode: MODE };
}
"""
INLINED = (
    'function e(){const e=function*(e,t){for(const n of e)yield t+"numbered line: "+n.trim()}'
    '([" first row ",""],"> ");return{title:"the monthly report",lines:[...e],mode:MODE}}'
    "export{e as describe};"
)
IN_THE_HELPER = [(INDEX, "of rows)", "of rows.filter(Boolean))")]
IN_BOTH = [(INDEX, "(rows, prefix)", "(prefix, rows)"), (INDEX, '""], "> ")', '"a"])')]
IN_BOTH += [(INDEX, "numberedLines([", 'numberedLines("# ", [')]


def release_with(folder, mode, built_mode):
    built = {"dist/index.js": INLINED.replace("MODE", built_mode)}
    return Release(folder, built, {INDEX: SOURCE.replace("MODE", mode)})


@pytest.mark.parametrize("fix", [IN_THE_HELPER, IN_BOTH])
def test_a_helper_that_is_inlined_is_called_again(tmp_path, fix):
    release = release_with(tmp_path, '"plain"', '"plain"')
    release.backport(fix)
    release.check_behaves_as_the_source()


def test_a_choice_that_the_build_has_made_can_be_replaced(tmp_path):
    choice = 'host.isNode ? "on a server" : "in a page"'
    source = {INDEX: "const host = { isNode: true };\n" + SOURCE.replace("MODE", choice)}
    built = {"dist/index.js": source[INDEX].replace(choice, '"on a server"')}
    release = Release(tmp_path, built, source)
    release.backport([(INDEX, choice, '["either", "place"]')])
    release.check_behaves_as_the_source()


@pytest.mark.parametrize(
    ("mode", "built_mode"),
    [
        ("process.env.RELEASE_CHANNEL", '"stable"'),
        ('[process.pid, process.env.DEBUG ? "with traces" : null]', "[process.pid,null]"),
    ],
    ids=["a value for a global", "a dropped branch"],
)
def test_what_else_the_build_has_done_is_not_undone(tmp_path, mode, built_mode):
    release = release_with(tmp_path, mode, built_mode)
    error = release.backport(IN_BOTH, code=Exit.DRIFTED)["error"]
    assert "dist/index.js" in error["message"]


UNITS = """\
const SECOND = 1000;
const MINUTE = 60 * SECOND;
const UNITS = { s: SECOND, m: MINUTE };
function shortestWait() {
  return { title: "the shortest wait", milliseconds: 3 * SECOND };
}
export function describe() {
  return { shortestWait: shortestWait(), title: "units of duration", units: UNITS };
}
"""
FOLDED = (
    'const t={s:1e3,m:6e4};function e(){return{title:"the shortest wait",milliseconds:3e3}}'
    'function n(){return{shortestWait:e(),title:"units of duration",units:t}}'
    "export{n as describe};"
)


@pytest.mark.parametrize("minute", ["60 * SECOND", "60000"])
def test_a_constant_that_is_folded_into_a_user_which_is_not_found(tmp_path, minute):
    source = {INDEX: UNITS.replace("60 * SECOND", minute)}
    release = Release(tmp_path, {"dist/index.js": FOLDED}, source)
    error = release.backport([(INDEX, "= 1000", "= 1001")], code=Exit.DRIFTED)["error"]
    assert "folded it into" in error["message"]


def test_a_name_that_has_become_a_global(tmp_path):
    source = 'import { URL } from "node:url";\n' + SOURCE.replace("MODE", 'new URL("a:b").href')
    release = Release(tmp_path, {"dist/index.js": source}, {INDEX: source})
    fix = [(INDEX, "{ URL }", "url"), (INDEX, '("a:b").href', '("a:b").href + url.format("c:d")')]
    release.backport(fix)
    release.check_behaves_as_the_source()


def test_a_new_parameter_with_the_name_of_a_method_that_it_replaces(tmp_path):
    source = "const codec = { encode: escape };\nfunction encode() {}\n" + SOURCE.replace(
        "row.trim()", "codec.encode(row)"
    ).replace("MODE", "encode.name")
    release = Release(tmp_path, {"dist/index.js": source}, {INDEX: source})
    fix = [(INDEX, "prefix) {", "prefix, encode = String) {"), (INDEX, "codec.encode(", "encode(")]
    release.backport(fix)
    release.check_behaves_as_the_source()
