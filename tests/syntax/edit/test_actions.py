import pytest

from patcher.engine.locate.misses import Drift
from tests.support.packages import rewritten


def case(before, after, /, **edit):
    return pytest.param(before, after, edit, id=before[:50])


CASES = [
    # Precedence, in both directions.
    case("x = f(a) * 2", "x = (a + 1) * 2", find="f($A)", replace="$A + 1"),
    case("x = f(a + b)", "x = (a + b) * 2", find="f($A)", replace="$A * 2"),
    case("x = c - f(a)", "x = c - (a - 1)", find="f($A)", replace="$A - 1"),
    case("x = c ?? f(a)", "x = c ?? (a || 1)", find="f($A)", replace="$A || 1"),
    case("x = f(a) ** 2", "x = (-a) ** 2", find="f($A)", replace="-$A"),
    case("x=c-f(a)", "x=c- -a", find="f($A)", replace="-$A"),
    case("x = new Old.B()", "x = new (get().B)()", find="Old.B", replace="get().B"),
    case("x = new Old.B()", "x = new (get()).B()", find="Old", replace="get()"),
    case("old.toFixed()", "(1).toFixed()", find="old", replace="1"),
    case("x = () => old", "x = () => ({ a: 1 })", find="old", replace="{ a: 1 }"),
    case("old.a", "({ a: 1 }).a", find="old", replace="{ a: 1 }"),
    case("g(old)", "g(a, b)", find="old", replace="a, b"),
    case("x = old", "x = (a, b)", find="old", replace="a, b"),
    case("for (x = old;;);", "for (x = (a in b);;);", find="old", replace="a in b"),
    case("function f(){return!0}", "function f(){return yes}", find="!0", replace="yes"),
    case("a = 1\nold.b()", "a = 1;\n(c || d).b()", find="old", replace="c || d"),
    case("x = old; y()", "x = fresh // why\n; y()", find="old", replace="fresh // why"),
    # Runs and nested matches.
    case("f(); f(1, 2)", "g(0); g(0, 1, 2)", find="f($$$A)", replace="g(0, $$$A)"),
    case("f(); f(1)", "f(last); f(1, last)", find="f($$$A)", replace="f($$$A, last)"),
    case("f(f(1))", "g(g(1))", find="f($A)", replace="g($A)"),
    case("a.go().go()", "a.run().run()", find="$X.go()", replace="$X.run()"),
    case("f(a - b)", "f(max(0, a - b))", find="$A - $B", replace="max(0, $MATCH)"),
    case("w(f(1, 2))", "w(w(1))", find="f($A, $B)", replace="w($A)"),
    case("f(1)", 'g("$A", `$A${1}`)', find="f($A)", replace='g("$A", `$A${$A}`)'),
    case("log$6(1)", "log$6({ log: log$6 })", find="log(1)", replace="log({ log })"),
    # Statements.
    case(
        "if (a) f(); else g();",
        "if (a) { if (b) f(); } else g();",
        find="f()",
        replace="if (b) $MATCH",
    ),
    case("if (a) f();", "if (a) { x(); y(); }", find="f();", replace="x(); y()"),
    case("f();", "try { f(); } catch {}", find="f();", replace="try { $MATCH } catch {}"),
    case("f()", "try { f(); } catch {}", find="f()", replace="try { $MATCH } catch {}"),
    case(
        "if (a) { b(); c() }",
        "if (z) { b(); c(); d(); }",
        find="if (a) { $$$B }",
        replace="if (z) { $$$B; d(); }",
    ),
    case("for (let i = 0;;) f();", "for (let i = 1;;) f();", find="let i = 0", replace="let i = 1"),
    case("export const a = 1;", "export const a = 2;", find="const a = 1", replace="const a = 2"),
    # Deleting.
    case("a();\n  b();\nc();\n", "a();\nc();\n", find="b()", replace=""),
    case("if (a) b(); else c();", "if (a) {} else c();", find="b();", replace=""),
    case("a = 1\nb();\n[1].map(f)", "a = 1;\n[1].map(f)", find="b();", replace=""),
    case("f(a, b, c)", "f(a, c)", find="b", replace=""),
    case("f(a, b)", "f(a)", find="b", replace=""),
    case("f(b,)", "f()", find="b", replace=""),
    case("x = { a: 1, b: 2 }", "x = { b: 2 }", find="a: 1", replace=""),
    case("a(),b(),c()", "a(),c()", find="b()", replace=""),
    case("let a = 1, b = 2;", "let b = 2;", inside="a", replace=""),
    case("export function a() {}\nb();", "b();", inside="a", replace=""),
    # Siblings.
    case("{\n\ta();\n}", "{\n\tb();\n\ta();\n}", find="a()", before="b()"),
    case(
        "{\r\n\ta();\r\n}",
        "{\r\n\ta();\r\n\tif (x) {\r\n\t  b();\r\n\t}\r\n}",
        find="a()",
        after="if (x) {\n  b();\n}",
    ),
    case("{\n\ta();\n}", "{\n\ta();\n\tb(`1\n2`);\n}", find="a()", after="b(`1\n2`)"),
    case("if (x) return;", "if (x) { b(); return; }", find="return", before="b()"),
    case("if (x) a(); else c();", "if (x) { a(); b(); } else c();", find="a()", after="b()"),
    case("{ a() // why\n}", "{ a(); b(); // why\n}", find="a()", after="b()"),
    case("const r = await a();", "const r = await a();\nb(r);", find="a()", after="b(r)"),
    case("export const r = a();", "b();\nexport const r = a();", find="a()", before="b()"),
    case(
        "out: for (;;) continue out;",
        "b();\nout: for (;;) continue out;",
        find="for (;;) $_",
        before="b()",
    ),
    case('x = ["a", "c"]', 'x = ["a", "b", "c"]', find='"a"', after='"b"'),
    case('x = [\n\t"a"\n]', 'x = [\n\t"a",\n\t"b"\n]', find='"a"', after='"b",'),
    case("f(a)", "f(...b, a)", find="a", before="...b"),
    case("x = { a: 1 }", "x = { a: 1, b: 2 }", find="a: 1", after="b: 2"),
    case("x = { a: old }", "x = { b, a: old }", find="old", before="b"),
    case("class A { a() {} }", "class A { a() {} b() {} }", inside="a", after="b() {}"),
    case(
        "switch(x){case 1:a()}",
        "switch(x){case 1:a(); case 2: b();}",
        find="case 1: $$$",
        after="case 2: b()",
    ),
    case("switch(x){case 1:a();}", "switch(x){case 1:b(); a();}", find="a()", before="b()"),
    case("x&&a()", "x&&(b(), a())", find="a()", before="b()"),
    case("return a(),c", "return a(), b(),c", find="a()", after="b();"),
    case("a(),c()", "a(),c();\nb();", find="c()", after="b()"),
    case("if(x)a(),c();", "if(x){ a();if (y) b();c(); }", find="c()", before="if (y) b()"),
    case("f(1);", "f(0);\nf(1);", find="f($_)", before="f(0)"),
    case(
        "x = {}\nfunction f() {}",
        "x = {};\n[1].map(f);\nfunction f() {}",
        inside="f",
        before="[1].map(f)",
    ),
    case("let a;\nlet z;", "let a;\nlet b;\nlet c;\nlet z;", find="let a", after="let b;\nlet c;"),
    case("let a;\nlet z;", "let b;\nlet a;\nlet z;", find="let a", replace="let b;\n$MATCH"),
    # Statements that a minifier has joined with commas.
    case("let a=1,b=g(a);", "let a=1;h(a);let b=g(a);", find="g($A)", before="h($A)"),
    case("if(x)var a=g(),b=1;", "if(x){ var a=g();h();var b=1; }", find="g()", after="h()"),
    case("export let a,b=g();", "export let a;h();export let b=g();", find="g()", before="h()"),
    case(
        "a(),b(),c()",
        "a();try { b() } catch {};c()",
        find="b()",
        replace="try { $MATCH } catch {}",
    ),
    case("if(x)a(),b();", "if(x){ a();if (y) b();; }", find="b()", replace="if (y) $MATCH"),
    # Function bodies.
    case(
        'function f() { "use strict"; a(); }',
        'function f() { "use strict"; b(); a(); }',
        inside="f",
        start="b()",
    ),
    case(
        "function f() { a(); return 1; }",
        "function f() { a(); b(); return 1; }",
        inside="f",
        end="b()",
    ),
    case("function f() { a() }", "function f() { a(); b(); }", inside="f", end="b()"),
    case("function f() {}", "function f() { b();}", inside="f", start="b()"),
    case(
        "const f = () => ({});", "const f = () => { b(); return ({}); };", inside="f", start="b()"
    ),
    case(
        "function f(e){a()}",
        "function f(e){b(e); a()}",
        inside="f",
        find="function f($P) { $$$ }",
        start="b($P)",
    ),
    # A definition as the match.
    case("const a$1 = 1, b = 2;", "const a$1 = 5, b = 2;", inside="a", replace="5"),
    case("const a$1 = 1, b = 2;", "const a$1 = 5, b = 2;", inside="a", replace="a = 5"),
    case("const a$1 = 1;", "const a$1 = 5;", inside="a", replace="const a = 5"),
    case(
        "exports.A = void 0; exports.A = 1;",
        "exports.A = void 0; exports.A = 5;",
        inside="A",
        replace="5",
    ),
    case("var a = 1; var a$1 = a;", "var a = 5; var a$1 = a;", inside="a", replace="5"),
    case("const a = 1;", "const a = f(1);", inside="a", replace="f($MATCH)"),
    case("function a$1() { old(); }", "function a$1() {}", inside="a", replace="function a() {}"),
]


@pytest.mark.parametrize(("before", "after", "edit"), CASES)
def test_rewrites_once(before, after, edit):
    assert rewritten(before, edit) == after
    assert rewritten(after, edit) == after


@pytest.mark.parametrize(
    ("code", "edit", "why"),
    [
        ("x = a() + 1", {"find": "a()", "replace": "if (b) c()"}, "must be an expression"),
        ("x = a() + 1", {"find": "a()", "replace": ""}, "cannot be deleted"),
        ("x = (b(), a())", {"find": "a()", "replace": ""}, "value of a comma"),
        ("x && a()", {"find": "a()", "after": "b()"}, "no room"),
        ("function f() { return b(), a() }", {"find": "a()", "after": "c()"}, "no room"),
        ("f(a)", {"find": "a", "after": "b();"}, "elements or arguments"),
        ("const f = 1", {"inside": "f", "start": "b()"}, "name a function"),
        ("f(1); f(2)", {"find": "f($_)", "replace": "g()", "count": 1}, "has 2"),
    ],
)
def test_refuses_what_would_change_the_surroundings(code, edit, why):
    with pytest.raises(Drift, match=why):
        rewritten(code, edit)


def test_swapped_arguments_are_not_taken_for_done():
    assert rewritten("f(a, b)", {"find": "f($A, $B)", "replace": "f($B, $A)"}) == "f(b, a)"


def test_edits_at_one_place_keep_their_order():
    edits = [{"find": "a()", "after": f"{name}()"} for name in "zb"]
    assert rewritten("if (x) a();", *edits) == "if (x) { a(); z(); b(); }"


def test_an_edit_inside_a_capture_is_carried_along():
    edits = [{"find": "f($A)", "replace": "g($A)"}, {"find": "old", "replace": "fresh"}]
    assert rewritten("f(old + 1)", *edits) == "g(fresh + 1)"


def test_an_edit_inside_dropped_code_is_an_overlap():
    edits = [{"find": "f($_)", "replace": "g()"}, {"find": "old", "replace": "fresh"}]
    with pytest.raises(Drift, match="edits 1 and 2 overlap"):
        rewritten("f(old)", *edits)


def test_code_that_a_patch_has_moved_is_not_deleted_again():
    edits = [{"find": "a();", "replace": ""}, {"find": "b();", "before": "try { a(); } catch {}"}]
    moved = rewritten("a();\nb();", *edits)
    assert rewritten(moved, *edits) == moved == "try { a(); } catch {}\nb();"
