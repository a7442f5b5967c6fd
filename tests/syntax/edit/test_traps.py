"""Edits that `node --check` would pass, right or wrong. Node runs the result."""

import pytest

from patcher.engine.locate.misses import Drift
from tests.support.packages import apply, make_package, node, patch, rewritten

HELPERS = "const g = (x) => x, seen = [], note = (x) => { seen.push(x) };\n"


def outcome(tmp_path, code, *edits):
    root = make_package(tmp_path, {"a.js": HELPERS + code})
    return apply(root, patch("p", *edits), validate=False)["p"]


def case(code, printed, **edit):
    return pytest.param(code, edit, printed, id=f"{code} {edit}")


@pytest.mark.parametrize(
    ("code", "edit", "printed"),
    [
        # A line break after a keyword
        case("function f() { return g(1).toFixed() }", "2", find="g(1)", replace="// c\ng(2)"),
        case("function f() { return g(1), 2 }", "2 7", find="g(1)", before="// c\nnote(7)"),
        case("const f = () => [...function* () { yield g(1) }()][0]", "2",
             find="g(1)", replace="/* a\nb */ g(2)"),
        case("function f() { try { throw g(1) } catch (e) { return e } }", "2",
             find="g(1)", replace="// c\ng(2)"),
        # Optional chains
        case("function f(o) { return o?.get(1).size }", "undefined 7",
             find="$O?.get($K)", before="note(7)"),
        case("function f(o) { return o?.items.map(String) }", "undefined",
             find="$L.map(String)", replace="g($L).map(String)"),
        case("function f(o) { return o.a.b() }", "undefined", find="o.a", replace="o?.a"),
        case("function f(o) { try { return g(o?.a).b } catch { return 'threw' } }", "threw",
             find="g($A)", replace="$A"),
        # A statement ahead of an argument
        case("function f() { return g(g(1)) }", "1 7", find="g(1)", before="note(7)"),
        case("function f() { return Math.max(note(6) ?? 0, 1) }", "1 6 7",
             find="1", before="if (g) note(7)"),
        case("function f() { return Math.max(g(1)) }", "7", find="g(1)", before="g(7),"),
        case("function f() { return g((note(6), 1)) }", "1 6 7",
             find="note(6)", after="if (g) note(7)"),
        # No `this` before `super()`
        case("class B extends Map { constructor() { super() } }; const f = () => new B().y", "1",
             inside="constructor", start="this.y = 1;"),
        case("class B extends Map{constructor(){super(),this.y++}}const f=()=>new B().y", "2",
             inside="constructor", start="this.y = 1;"),
        # The grammar's own trap
        case("async function h() { note(await (g || 0)(7)) } const f = () => h() && 1", "1 6",
             find="await $X", before="note(6);"),
        # Code that only looks like the result
        case("function f(s, on = 1) { if (on) s.close(); return 1 }", "1",
             find="$S.close()", replace="if ($S) $MATCH"),
        case("function f(s, on = 1) { on && s.close(); return 1 }", "1",
             find="$S.close()", replace="$S && $MATCH"),
        case("function f() { return 1 + g(2) }", "5", find="g($A)", replace="$MATCH + g(2)"),
        case("function f(s, on = 1) { on && s.close(); return 1 }", "1",
             inside="f", find="s.close()", replace="$PARAM1 && s.close()"),
        # Sound names
        case("const f = () => 1", "2",
             inside="f", replace="() => { for (const x of [2]) return x }"),
        case("function f() { return typeof window == 'object' ? window.a(1) : 1 }", "1",
             find="window.a($A)", replace="window.a($A, 2)"),
        case("function f(x) { return x ? document.title : 1 }", "1",
             inside="f", start="if (x) document.close();"),
        case("let x = 1; const o = { get v() { return x } }, f = () => o.v", "1 7",
             inside="v", start="note(7);"),
        case("const o = { a: { v: 1 }, get v() { return this.a.v } }, f = () => o.v", "1 7",
             inside="v", start="note(7);"),
        case("function f() { for (var i = 3; i--;); return 1 }", "1 7",
             find="var $V = $X;", before="note(7)"),
    ],
)  # fmt: skip
def test_comes_out_right(tmp_path, code, edit, printed):
    code += ";\nconsole.log(f(), ...seen)"
    assert (found := outcome(tmp_path, code, edit)).state == "applied", found.reason
    assert (result := (tmp_path / "a.js").read_text()) != HELPERS + code
    assert node(tmp_path / "a.js") == printed
    assert rewritten(result, edit) == result


@pytest.mark.parametrize(
    ("code", "edit", "reason"),
    [
        case("function f() { const t = 1; g(t) }", "constant", find="g($T)", before="$T = 0;"),
        case("function f(l) { for (const e of l) g(e) }", "not in scope",
             inside="f", find="g($E)", start="note($E);"),
        case("function f() { const s = g(); return s }", "before its declaration",
             find="const $S = g()", before="note($S);"),
        case("let e; function f() { const e = g(); return e }", "still uses it",
             find="const $V = g();", replace="try { $MATCH } catch {}"),
        case("function f(process) { return process.pid }", "hides the global",
             inside="f", start="if (process.env.A) return;"),
        case("function f() { return g(this.a) }", "arrow function",
             find="g($A)", replace="g(function () { return $A })"),
        case("function f() { return g()?.items.map(String) }", "optional chain",
             find="$L.map(String)", replace="g($L).map(String)"),
        case("function f() { 'use strict'; }", "directive", find="'use strict';", before="g();"),
    ],
)  # fmt: skip
def test_is_refused(tmp_path, code, edit, reason):
    found = outcome(tmp_path, code, edit)
    assert (found.state, reason in found.reason) == ("drifted", True), found.reason
    assert (tmp_path / "a.js").read_text() == HELPERS + code


@pytest.mark.parametrize(
    ("guard", "code", "edit"),
    [
        ("precedence._needs_parentheses", "x = old * 2", {"find": "old", "replace": "a + b"}),
        ("precedence._needs_parentheses", "f(a + b)", {"find": "f($A)", "replace": "$A * 2"}),
        ("precedence._may_follow_keyword", "return old", {"find": "old", "replace": "// c\na"}),
        ("rewrite.is_braceless", "if (a) f();", {"find": "f()", "after": "g()"}),
        ("rewrite.continues_a_line", "a = b\nf()", {"find": "f()", "before": "[1].map(g)"}),
    ],
)
def test_the_self_check_catches_a_fault_in_patcher(monkeypatch, guard, code, edit):
    assert rewritten(code, edit) != code
    monkeypatch.setattr(f"patcher.syntax.edit.{guard}", lambda *_: False)
    with pytest.raises(Drift, match="the fault is patcher's"):
        rewritten(code, edit)


def test_a_captured_statement_keeps_one_semicolon():
    edit = {"find": "f();", "replace": "if (x) $MATCH"}
    assert rewritten("if (a) b(); else f();", edit) == "if (a) b(); else { if (x) f(); }"


def test_a_fragment_gets_the_checks_of_a_real_file_but_may_use_any_name():
    edit = {"find": "g($T)", "before": "$T = missing;"}
    assert rewritten("let t; g(t)", edit) == "let t; t = missing; g(t)"
    with pytest.raises(Drift, match="constant"):
        rewritten("const t = 1; g(t)", edit)


@pytest.mark.parametrize("written", ["JSON . parse", "JSON/* c */.parse", "JSON\n.parse"])
def test_a_member_of_a_global_is_found_in_any_layout(written):
    edit = {"find": "JSON.parse($X)", "replace": "$X"}
    assert rewritten(f"JSON.stringify({written}(a))", edit) == "JSON.stringify(a)"
