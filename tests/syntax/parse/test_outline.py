"""Parsing a file in pieces must give what parsing it whole gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import parse

DECOY = "\nfunction decoy() {}\n;const fake = 1;\n"
FLAT = DECOY.replace("\n", " ")
STATEMENTS = [
    f"const t = `{DECOY}`;",
    f"const t = `${{ {{a: `{DECOY}`}}.a }}{DECOY}\\``;",
    f"const t = `${{'}}'}}${{/`/}}{DECOY}`;",
    f"/*{DECOY}*/",
    f"//{FLAT}\n",
    "// a\u2028function real() {}",
    f"x = '\\\n{FLAT}';",
    f"x =\n/;{FLAT}[/`'{{]/;",
    f"// c\n/;{FLAT}`/.test(x);",
    f"if (a) /;{FLAT}'/.test(x);",
    f"while (f(')')) /;{FLAT}/.test(x);",
    f"if (a) {{}} /;{FLAT}/.test(x);",
    f"async function f() {{ for await (a of b) /}};{FLAT}{{/.test(x); }}",
    f"function f() {{ return /}};{FLAT}{{/; }}",
    f"x = (a) / 2 + `/{DECOY}`;",
    f"x = a.return / 2 + '/;{FLAT}';",
    f"x = a++ / 2 + '/;{FLAT}'; y = '/';",
    f"x = function () {{}} / 2 + '/;{FLAT}' + /'/;",
    f"x = a /* c */ / 2 + '/;{FLAT}' + /'/;",
    "x = a[0] / b / c;",
    f"function outer() {{{DECOY}}}",
    f"(function () {{{DECOY}}})();",
    "((((((((({ a: { b: [{ c() { ; const deep = 1; } }] } })))))))));",
    "for (;;) break;",
    "for (let i = 0; function f() {}; function g() {}) break;",
    "if (a) b; else c;",
    "do x(); while (y);",
    "const a = 1\nconst b = {}\nfunction c() {}",
    "import { a } from 'a';",
    "export { a };",
    "class A {}",
]


def spans(trees):
    return [(node.kind, node.start, node.end) for tree in trees for node in tree.parts]


def assert_same_statements(code):
    whole = parse(code)
    assert not whole.has_error
    assert spans(Module("a.js", code).trees()) == spans([whole])


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_decoy_moves_no_cut(statement):
    assert_same_statements(f"function a() {{}}\n{statement}\nfunction z() {{}}".encode())


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(STATEMENTS), max_size=8), st.sampled_from(["", "\n", "\r\n"]))
def test_any_mix_of_decoys(statements, separator):
    assert_same_statements(separator.join(statements).encode())


def test_a_file_is_really_cut():
    code = "#!/bin/node '\n" + "\n".join(STATEMENTS[:14]) + "\nfunction z() {}"
    module = Module("a.js", code.encode())
    assert module.tree_at(len(module.code) - 1).text == b"function z() {}"


@pytest.mark.parametrize(
    "code", [b"a(; const b = 1", b"}; const b = 1", b"`; const b", b"'; var a"]
)
def test_a_file_that_does_not_lex_is_one_piece(code):
    assert Module("a.js", code).cuts == [0, len(code)]


@pytest.mark.parametrize("wrapping", ["%s", "const t = `%s`;", "function f() {%s}", "%s.b = 1;"])
def test_a_piece_that_another_file_had_is_one_only_where_it_stands_alike(wrapping):
    shared = f"let a;const {'long' * 20} = {{}}"
    assert len(Module("a.js", f"{shared}\nlet z;".encode()).cuts) == 4
    assert_same_statements(f"let y;{wrapping % shared}\nlet z;".encode())
