"""Every free name in injected code must resolve at its site."""

import pytest

from patcher.bundle.scripts import Bundle
from patcher.engine.locate.misses import Drift
from patcher.engine.place.edits_fit import fit
from tests.support.packages import patch_of


def check(code, path="a.mjs", **edit):
    patch = patch_of([{"find": "here()", "replace": "void x", **edit}])
    return fit(patch, list(patch.edits), Bundle.of({path: code.encode()}), {})


@pytest.mark.parametrize(
    "code",
    [
        "here()",
        "{ let x; } here()",
        "function f(x) {} here()",
        "function f() { var x; } function g() { here() }",
        "const { x: y } = o; here()",
        "const { y = x } = o; here()",
        "import { x as y } from 'm'; here()",
        "try {} catch (x) {} here()",
        "for (const x of o); here()",
        "(function x() {}); here()",
        "o.x = 1; x: here()",
        "const x$1 = 1; here()",
        "// const x = 1\nhere(); 'const x'",
    ],
)
def test_is_not_defined(code):
    with pytest.raises(Drift, match="`x` is not defined"):
        check(code)


@pytest.mark.parametrize(
    "code",
    [
        "function f({ a: [x = 1] }) { here() }",
        "f((...x) => { here() })",
        "f(x => here())",
        "function f() { here(); if (a) { var x; } }",
        "function f() { here(); } const x = 1;",
        "here(); function x() {}",
        "import x from 'm'; here()",
        "import * as x from 'm'; here()",
        "import { in as x } from 'm'; function f() { here() }",
        "export class x {} function f() { here() }",
        "try {} catch ({ x }) { here() }",
        "for (let x = 0;;) here()",
        "for (var x in o); function f() { here() }",
        "switch (a) { case 1: let x; here() }",
        "(function x() { here() })",
        "if (a) { var x } function f() { here() }",
    ],
)
def test_resolves(code):
    assert check(code).splices


@pytest.mark.parametrize(
    "code", ["function f() { here(); const x = 1; }", "here(); let x;", "const x = here();"]
)
def test_use_before_declaration(code):
    with pytest.raises(Drift, match="before its declaration"):
        check(code)


@pytest.mark.parametrize("code", ["const x = 1;", "import x from 'm';"])
def test_assignment_to_a_constant(code):
    with pytest.raises(Drift, match="constant"):
        check(f"{code} function f() {{ here() }}", replace="x += 1")


def test_globals_depend_on_the_module_type():
    assert check("here()", "a.cjs", replace="require(process.env.A)").splices
    with pytest.raises(Drift, match="`require`"):
        check("here()", replace="require(process.env.A)")


@pytest.mark.parametrize(
    "code", ["function f() { const y = 1; return y; }", "const y = 1; function f() { return y; }"]
)
@pytest.mark.parametrize("replace", ["", "try { $MATCH } catch {}"])
def test_a_declaration_that_is_still_used_cannot_go(code, replace):
    with pytest.raises(Drift, match="still uses it"):
        check(code, find="const y = 1", replace=replace)


def test_an_unused_declaration_can_go():
    assert check("const y = 1; function f(y) { return y; }", find="const y = 1", replace="").splices


@pytest.mark.parametrize(
    ("code", "find", "replace"),
    [
        ("function f(t) { return g(t) }", "return g($A)", "{ const t = 1; return g($A, t); }"),
        ("function f(t) { t.map(g) }", "$L.map($F)", "$L.filter((t) => $L.has(t)).map($F)"),
        ("function f(e) { g(e) }", "g($M)", "try { $MATCH } catch (e) { console.log($M) }"),
        ("const n = 5; function f() { g(); return n }", "g()", "const n = 1; g();"),
        ("function f() { process.exit(); g() }", "g()", "const process = 1; g();"),
    ],
)
def test_injected_names_hide_nothing(code, find, replace):
    with pytest.raises(Drift, match="hides"):
        check(f"{code} function g() {{}}", find=find, replace=replace)


@pytest.mark.parametrize(
    ("code", "find", "replace"),
    [
        ("function f() { const y = 1; return y }", "const y = 1", "let y = 2"),
        ("[1].map((v) => v + 1)", "$L.map((v) => $B)", "$L.flatMap((v) => [$B])"),
        ("[1].map((v) => v + 1)", "$L.map(($P) => $B)", "$L.flatMap(($P) => [$B])"),
        ("f((t) => t)", "f($A)", "[1].map((t) => $A)"),
        ("function f() { here(); return missing }", "here()", "const missing = 1;"),
    ],
)
def test_names_that_keep_their_meaning(code, find, replace):
    assert check(code, find=find, replace=replace).splices


@pytest.mark.parametrize(
    ("code", "find", "replace"),
    [
        ("[1].map((v) => v + 1)", "$L.map(($P) => $B)", "$L.map(() => $B)"),
        ("function f(x) { if (x) { var y = 1 } return y }", "if (x) $_", ""),
    ],
)
def test_an_inner_declaration_that_is_still_used_cannot_go(code, find, replace):
    with pytest.raises(Drift, match="still uses it"):
        check(code, find=find, replace=replace)


@pytest.mark.parametrize("code", ["a && o.m()", "a && o.m++", "a && delete o.m"])
def test_a_member_is_not_made_a_plain_value(code):
    with pytest.raises(Drift, match="no room"):
        check(code, find="o.m", replace=None, before="void 0")
