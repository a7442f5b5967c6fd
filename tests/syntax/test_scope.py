"""Every free name in injected code must resolve at its site."""

import pytest

from patcher.authoring.derive import patch_of
from patcher.engine.bundle import Bundle
from patcher.engine.drift import Drift
from patcher.engine.fitting import fit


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
