"""A splice into any position keeps the meaning around it: Node runs both and compares."""

import itertools
import json

from patcher.engine.locate.misses import Drift
from tests.support.packages import node, rewritten

PLACES = [
    "return HERE", "return HERE * 2", "return 9 - HERE", "return 9-HERE", "return 9/HERE",
    "return -HERE", "return HERE ** 2", "return 2 ** HERE", "return typeof HERE",
    "return HERE ?? 1", "return 0 || HERE", "return null ?? HERE", "return HERE && 1",
    "return HERE ? 1 : 2", "return 1 ? HERE : 2", "return HERE.valueOf()", "return HERE?.x",
    "return HERE()", "return new HERE()", "return new HERE.constructor()", "return [HERE].length",
    "return o[HERE]", "return `${HERE}`", "return (() => HERE)()", "return { k: HERE }",
    "let v = HERE, w = 1; return [v, w]", "return [...HERE]", "return HERE in o",
    "return await HERE", "for (var v = HERE; ;) return v", "HERE.toString(); return a",
    "a = a\nHERE.toString()\nreturn a", "return HERE`t`", "return (class extends HERE {}).name",
    "for (const v of HERE) return v", "switch (3) { case HERE: return 1 }", "return HERE+a",
]  # fmt: skip
EXPRESSIONS = [
    "a + b", "a - b", "-a", "+a", "a ** b", "a ? b : 0", "a || b", "a ?? b", "a && b", "a = 3",
    "() => a", "{ x: 1 }", "function () { return 4 }", "class {}", "new Map", "make()", "make().C",
    "5", "/x/", "[1, 2]", "'x' in o", "a++", "--a", "`x${a}`", "async () => 1",
]  # fmt: skip
BODIES = [
    "HERE;", "HERE", "t(1)\nHERE\nt(2)", "if (a) HERE; else t(1);", "if (!a) HERE; else t(1);",
    "if (!a) HERE", "if (a) t(1); else HERE;", "if (!a) if (a) t(1); else HERE; else t(2);",
    "for (const v of [1, 2]) HERE;", "do HERE; while (0);", "while (0) HERE;", "x: HERE;",
    "switch (a) { case 2: HERE; case 3: t(1) }", "t(1),HERE,t(2);", "if (!a) t(1),HERE;",
    "if (!a) HERE,t(1);", "t(1), HERE // c\n", "t(1)\nHERE;\n[2].map(t)",
    "try { HERE } finally { t(1) }",
]  # fmt: skip
STATEMENTS = ["t(7)", "t(7); t(8)", "if (b) t(7)", "if (!b) t(7)", "[7].map(t)", "(t)(7) // c"]

RUNNER = """
const AsyncFunction = (async () => {}).constructor;
const prelude = `let a = 2, b = 3, seen = []; const t = (x) => { seen.push(x) }, o = { 5: 1 },
  make = () => Object.assign(function () {}, { C: class {} });`;
async function outcome(body) {
  const run = new AsyncFunction(`${prelude} return [await (async () => { ${body}\\n })(), seen]`);
  const shown = (_, v) => (typeof v == "function" ? "function" : v);
  return run().then((v) => JSON.stringify(v, shown), (e) => e.name);
}
const wrong = [];
for (const [got, want] of JSON.parse(require("fs").readFileSync(0))) {
  const both = Promise.all([outcome(got), outcome(want)]);
  wrong.push(both.then(([x, y]) => (x == y ? null : [got, want])));
}
Promise.all(wrong).then((all) => console.log(JSON.stringify(all.filter(Boolean))));
"""


def differing_in_node(pairs):
    return json.loads(node("-e", RUNNER, stdin=json.dumps(pairs)))


def body_after(body, edit):
    return rewritten(f"async function f() {{ {body}\n}}", edit)[20:-1]


def bracketed(place, expression):
    return place.replace("\nHERE", ";HERE").replace("HERE", f"({expression})")


def test_an_expression_in_any_place():
    pairs = [
        (
            body_after(place.replace("HERE", "old"), {"find": "old", "replace": code}),
            bracketed(place, code),
        )
        for place, code in itertools.product(PLACES, EXPRESSIONS)
    ]
    assert differing_in_node(pairs) == []


def test_a_capture_in_any_hole():
    pairs = []
    for place, code in itertools.product(PLACES, EXPRESSIONS):
        edit = {"find": "old($X);", "replace": place.replace("HERE", "$X")}
        pairs.append((body_after(f"old({code});", edit), bracketed(place, code)))
    assert differing_in_node(pairs) == []


def test_a_captured_chain_ends_before_a_call():
    edit = {"find": "old($X);", "replace": "return $X()"}
    pair = body_after("old((void 0)?.f);", edit), "return ((void 0)?.f)()"
    assert differing_in_node([pair]) == []


def test_statements_beside_or_in_place_of_any_statement():
    pairs, refused = [], 0
    for body, code, verb in itertools.product(
        BODIES, [*STATEMENTS, ""], ["before", "after", "replace"]
    ):
        if code or verb == "replace":
            steps = {"before": f"{code}\n;t(0)", "after": f"t(0);{code}\n", "replace": f"{code}\n"}
            expected = body.replace("HERE", f"void (() => {{ {steps[verb]} }})()")
            try:
                pairs.append(
                    (
                        body_after(body.replace("HERE", "t(0)"), {"find": "t(0)", verb: code}),
                        expected,
                    )
                )
            except Drift:
                assert (verb, "," in body) == ("replace", True)
                refused += 1
    assert refused < len(pairs) / 10
    assert differing_in_node(pairs) == []


def test_the_comparison_can_fail():
    assert differing_in_node([("return a + b * 2", "return (a + b) * 2")])
