"""One export is taken out or pointed elsewhere, in each form that compilers write. Node judges."""

import json

import pytest

from patcher.bundle.scripts import Bundle
from patcher.engine.locate.misses import Drift
from patcher.engine.place.exports import export_removal, export_repointing, exports_all
from patcher.splices import spliced
from tests.support.packages import node

HEAD = """\
const first = 1, second = 2, third = 3, other = 4;
function define(target, getters) {
  for (const name in getters)
    Object.defineProperty(target, name, { enumerable: true, get: getters[name] });
}
"""
NAMES = ("first", "second", "third")


def each(form, separator="\n"):
    return separator.join(form.replace("NAME", name) for name in NAMES)


FORMS = {
    "tsc": "exports.third = exports.second = exports.first = void 0;\n"
    + each("exports.NAME = NAME;"),
    "Babel": each(
        'Object.defineProperty(exports, "NAME", { enumerable: true, get: function () {'
        " return NAME; } });"
    ),
    "esbuild": "define(exports, {\n" + each("  NAME: () => NAME", ",\n") + "\n});",
    "swc": "Object.assign(exports, {\n" + each("  get NAME () { return NAME; }", ",\n") + "\n});",
}


def exports_after(folder, code, change):
    bundle = Bundle.of({"a.cjs": code.encode()})
    (folder / "a.cjs").write_bytes(spliced(code.encode(), change(bundle, bundle.module("a.cjs"))))
    return json.loads(node("-p", "JSON.stringify(require(process.argv[1]))", folder / "a.cjs"))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("tool", FORMS)
def test_only_that_export_goes(tmp_path, tool, name):
    found = exports_after(tmp_path, HEAD + FORMS[tool], lambda *file: export_removal(*file, name))
    assert found == {other: n for n, other in enumerate(NAMES, 1) if other != name}


@pytest.mark.parametrize("tool", FORMS)
def test_only_that_export_is_repointed(tmp_path, tool):
    code = HEAD + FORMS[tool]
    found = exports_after(tmp_path, code, lambda *file: export_repointing(*file, "second", "other"))
    assert found == {"first": 1, "second": 4, "third": 3}


@pytest.mark.parametrize(
    "star",
    [
        '__exportStar(require("./b.cjs"), exports);',
        '_export_star(require("./b.cjs"), exports);',
        '__reExport(a_exports, require("./b.cjs"), module.exports);',
        'var _b = require("./b.cjs");\n'
        'Object.keys(_b).forEach(function (key) {\n  if (key === "default") return;\n'
        "  exports[key] = _b[key];\n});",
    ],
    ids=["tsc", "swc", "esbuild", "Babel"],
)
def test_an_entry_is_known_by_the_names_that_it_passes_on(star):
    files = {"a.cjs": f"{star}\nexports.own = own;", "b.cjs": "exports.passed = passed;"}
    bundle = Bundle.of({path: code.encode() for path, code in files.items()})
    assert exports_all(bundle, "a.cjs", ["own", "passed"])
    assert not exports_all(bundle, "a.cjs", ["own", "missing"])


@pytest.mark.parametrize("value", ["other", "String(other)"])
def test_an_export_that_is_the_modules_own_variable_stays(tmp_path, value):
    code = f"{HEAD}exports.limit = {value};\nexports.read = () => exports.limit;\n"
    with pytest.raises(Drift, match="cannot lose the export `limit`"):
        exports_after(tmp_path, code, lambda *file: export_removal(*file, "limit"))
