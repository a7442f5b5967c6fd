import pytest

from patcher.bundle.selector import Selector
from patcher.syntax.match.matcher import MAX_STEPS
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse.module import Module, Unreadable


def found(code, find=None, inside=None, within=None, source=None, path="dist/a.js"):
    patterns = (Pattern(find),) if find else ()
    selector = Selector(patterns, inside, (Pattern(within),) if within else (), source)
    return [match.node.name for match in selector.matches(Module(path, code.encode()))]


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        ("f(1)", '"f(1)"; `f(1)`; /f(1)/; /* f(1) */ // f(1)'),
        ("f($A, $A)", "f(a, b)"),
        ("f($A)", "f(); f(a, b); g.f(a); ff(a)"),
        ("a - b", "a + b"),
        ("log$6(x)", "log(x); log$7(x)"),
        ("log(log)", "log$1(log$2)"),
        ("a.log", "a.log$6"),
        ("if (a) b();", "if (a) b(); else c();"),
        ("function f() {}", "async function f() {}"),
        ("[a, b]", "[a, , b]"),
        ("a?.b", "a.b"),
        ('f("$A")', 'f("x")'),
        ("f();", "x = f()"),
        ("const a = 1", "let a = 1"),
        ("for (;a;) {}", "for (a;;) {}"),
        ("if (a) {}", "class A { if (a) {} }"),
    ],
)
def test_does_not_match(pattern, code):
    assert found(code, pattern) == []


@pytest.mark.parametrize(
    ("pattern", "code", "match"),
    [
        ("f(a, b)", "f( a, /* x */\n b, )", None),
        ("f('it\\'s')", 'f("it\'s")', None),
        ('f("a")', "f(`a`)", None),
        ("return 1;", "function f() { return 1 // c\n }", "return 1"),
        ("f($A, $A)", "f(a .b, a.b)", None),
        ("f($_, $_)", "f(a, b)", None),
        ("f($$$, 3, $$$)", "f(3)", None),
        ("f($$$A, 0, $$$A)", "f(1, 2, 0, 1, 2)", None),
        ("log.info($A)", "log$6.info(1)", None),
        ("f({ log })", "f({ log: log$2 })", None),
        ("f(1)", "`a${f(1)}`", "f(1)"),
        ("`a${$B}c`", "`a${x + 1}c`", None),
        ("$X.b().c()", "a().b().c().d()", "a().b().c()"),
        ("($E) => $E.x", "f(e => e.x)", "e => e.x"),
        ("$E => $E.x", "f((e) => e.x)", "(e) => e.x"),
        ("limit: $N", "x = { a: 1, limit: 5 }", "limit: 5"),
        ("limit = 5", "class A { limit = 5; }", "limit = 5"),
        ("run($$$) { $$$ }", "class A { run(a) { b(); } }", "run(a) { b(); }"),
        (
            'case "a": $$$',
            'switch (x) { case "a": f(); break; case "b": }',
            'case "a": f(); break;',
        ),
        ("switch ($X) { $$$ default: $$$ }", "switch (x) { case 1: a(); default: b(); }", None),
        ("if ($C) $BODY", "if (a) { b(); }", None),
        ("function $F() { $$$ return 1; }", "function f() { a(); b(); return 1; }", None),
        ("$A + $B", "é + ü", None),
        ("f(1)", "import { in as x } from 'y'; export { x as do }; `\0`; f(1)", "f(1)"),
    ],
)
def test_matches(pattern, code, match):
    assert found(code, pattern) == [match or code]


@pytest.mark.parametrize(
    "code",
    [
        "import { run } from 'x'",
        "function g(run) {}",
        "const { run } = x",
        "const run = require('x').run",
        "__export(m, { run: () => run, b: () => b })",
        "x = { get run() { return run; } }",
        "export { a as run }",
        "function runner() {} function prerun() {}",
        "'function run() {}'",
        "let a; function g() { run = 1 }",
    ],
)
def test_is_no_copy(code):
    assert found(code, inside="run") == []


@pytest.mark.parametrize(
    "code",
    [
        "function run() { x(); }",
        "export async function* run$2() { x(); }",
        "const run = function run() { x(); }",
        "var a = 1, run = () => x()",
        "class run { a() { x(); } }",
        "class A { static async run() { x(); } }",
        "class A { run = () => x() }",
        "o = { run: function () { x(); } }",
        "exports.run = function () { x(); }",
        "var run, init = lazy(() => { a(), run = x() })",
    ],
)
def test_is_one_copy(code):
    assert len(found(code, inside="run")) == 1
    assert found(f"x(); {code}; x()", "x()", inside="run") == ["x()"]


def test_within_shares_its_captures():
    code = "try {} catch (e) { throw e; } try {} catch (e) { throw other; } throw e;"
    assert found(code, "throw $E", within="try {} catch ($E) { $$$ }") == ["throw e;"]


def test_source_is_the_region_or_the_path():
    code = "//#region src/a.ts\nf(1);\n`\n//#region src/b.ts\n`;f(2);\n//#endregion\nf(3);"
    assert found(code, "f($_)", source="src/a.ts", path="dist/x.js") == ["f(1)", "f(2)"]
    assert found(code, "f($_)", source="src/b.ts", path="dist/x.js") == []
    assert found("f(1)", "f($_)", source="src/lib/a.ts", path="dist/lib/a.js") == ["f(1)"]


def test_code_that_the_parser_cannot_follow_is_not_trusted():
    with pytest.raises(Unreadable, match=r"dist/a\.js:2"):
        found("ok();\nlimit(1 @@ 2);", "limit($$$)")
    assert found("function a() { @@ }\nfunction b() { limit(1); }", "limit($$$)") == ["limit(1)"]


def test_many_runs_stay_within_the_step_limit():
    """Without the memo this would take C(2000, 8) steps, and pass the limit."""
    assert MAX_STEPS < 10**7
    pattern = f"f({'$$$, 1, ' * 8}$$$, 2)"
    assert found(f"f(2, {'1, ' * 2000}3)", pattern) == []
    named = ", ".join(f"$$${letter}, 1" for letter in "ABCDEFGH")
    assert found(f"f(2, {'1, ' * 2000}3)", f"f({named}, 2)") == []


def test_repeated_runs_are_refused_before_they_take_long():
    pattern = "f($$$A, $$$B, $$$C, $$$D, 2, $$$A, $$$B, $$$C, $$$D)"
    with pytest.raises(Unreadable, match="too many ways"):
        found(f"2; f({'1, ' * 300}3)", pattern)


@pytest.mark.parametrize("code", ["[" * 50_000 + "f(1)" + "]" * 50_000, "f(1)" + "+a" * 50_000])
def test_deep_trees_overflow_no_stack(code):
    assert found(code, "f($A)") == ["f(1)"]


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(Unreadable, match="nests brackets over 2,000"):
        found("(" * 3_000 + "f(1)" + ")" * 3_000, "f($A)")
