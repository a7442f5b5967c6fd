"""An edit for a readable function, in that function's minified copy. Node runs both."""

import pytest

from patcher.bundle.definitions import definitions
from patcher.engine.locate.digest import digest_of
from patcher.patchfile.states import State
from patcher.syntax.parse.module import Module
from tests.support.packages import apply, make_package, node, patch

CHUNK = """\
//#region src/total.ts
const RATE = 3000;
function scaled(amount) {
\treturn amount * RATE;
}
function totalOfOrder(order, options) {
\tconst items = order.items ?? [];
\tif (!items.length) return null;
\tlet total = 0;
\tfor (const item of items) {
\t\tif (item.isFree === true) continue;
\t\ttotal += item.price;
\t}
\tif (options.log) options.log("summed up the order");
\tconst labels = items.map((item) => item.label);
\treturn { total, labels, limit: 3000 };
}
//#endregion
export { totalOfOrder, scaled };
"""
WORKER = (
    "var __esmMin=(e,t)=>()=>(e&&(t=e(e=0)),t),items,total,RATE$1,RATE$2=7,"
    "init_total=__esmMin(()=>{RATE$1=3e3});function scaled$1(e){return e*RATE$1}"
    "function totalOfOrder$1(e,t){let n=e.items??[];if(!n.length)return null;let r=0;"
    "for(let e of n)e.isFree!==!0&&(r+=e.price);t.log&&t.log(`summed up the order`);"
    "let i=n.map(e=>e.label);return{total:r,labels:i,limit:3e3}}"
    "export{totalOfOrder$1 as totalOfOrder};"
)
CALLS = """
const { totalOfOrder } = await import(process.argv[1]);
const items = [{ price: 2, label: "a" }, { price: 5, label: "b", isFree: true }];
for (const order of [{ id: 1, items }, { id: 2 }]) {
  console.log(JSON.stringify(totalOfOrder(order, { log: console.log })));
}
"""


def package(tmp_path, worker=WORKER, chunk=CHUNK):
    return make_package(tmp_path / "app", {"chunk.js": chunk, "worker.mjs": worker})


def behaviour(path):
    return node("--input-type=module", "-e", CALLS, path)


@pytest.mark.parametrize(
    "selector", [{}, {"inside": "totalOfOrder"}, {"has": '"summed up"', "once": True}]
)
@pytest.mark.parametrize(
    "edit",
    [
        {"find": "let total = 0;", "after": "console.log(order.id, items.length, total);"},
        {"find": "total += item.price;", "before": "console.log(order.id, item.label);"},
        {"find": "total += item.price;", "replace": "total += item.price * order.id + 1;"},
        {"find": "item.isFree === true", "replace": "item.isFree === false"},
        {"find": "if (!items.length) return null;", "replace": "if (!items.length) return [];"},
        {"find": "if (options.log) $_;", "replace": ""},
        {"find": "return { total, $$$REST };", "replace": "return { sum: total, $$$REST };"},
        {"find": "item.label", "replace": "$MATCH + order.id"},
        {"find": "limit: 3000", "after": "count: items.length"},
        {"find": "limit: 3000", "replace": "limit: scaled(total) + RATE"},
        {"text": "up the order", "replace": 'up `${all}` of "it"'},
    ],
)
def test_the_twin_behaves_as_the_readable_copy_does(tmp_path, selector, edit):
    root = package(tmp_path)
    before = behaviour(root / "chunk.js")
    if "text" in edit and "has" in selector:
        selector = {"has": ".isFree"}
    outcome = apply(root, patch("p", edit | selector))["p"]
    assert outcome.state is State.APPLIED, outcome.reason
    assert behaviour(root / "worker.mjs") == behaviour(root / "chunk.js") != before


@pytest.mark.parametrize("verb", ["start", "end"])
def test_the_edges_of_a_twin(tmp_path, verb):
    root = package(tmp_path)
    edit = {"inside": "totalOfOrder", "source": "src/total.ts", verb: "console.log(order.id * 9);"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert "9" in behaviour(root / "chunk.js")
    assert behaviour(root / "worker.mjs") == behaviour(root / "chunk.js")


def test_a_variable_that_the_twin_has_inlined(tmp_path):
    inlined = WORKER.replace("let i=n.map(e=>e.label);", "").replace(":i,", ":n.map(e=>e.label),")
    root = package(tmp_path, inlined)
    edit = {"find": "const labels = $_;", "after": "labels.push(order.id);"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert '["a","b",1]' in behaviour(root / "worker.mjs")


def test_a_captured_parameter_at_the_start_of_a_twin(tmp_path):
    root = package(tmp_path)
    edit = {"inside": "totalOfOrder", "find": "function totalOfOrder($O, $_) { $$$ }"}
    assert apply(root, patch("p", edit | {"start": "$O.items = [];"}))["p"].state is State.APPLIED
    assert behaviour(root / "worker.mjs") == "null\nnull"


def test_a_twin_that_differs_is_drift_until_it_is_skipped(tmp_path):
    root = package(tmp_path, WORKER.replace("r+=e.price", "r-=e.refund"))
    edit = {"find": "total += item.price;", "replace": "total += 2 * item.price;"}
    drifted = apply(root, patch("p", edit))["p"]
    assert drifted.state is State.DRIFTED
    assert "e.refund" in drifted.reason
    assert 'skip = "worker.mjs"' in drifted.reason
    assert (root / "chunk.js").read_text() == CHUNK
    own = {"files": "worker.mjs", "find": "$E.refund", "replace": "2 * $MATCH"}
    assert apply(root, patch("p", edit | {"skip": "worker.mjs"}, own))["p"].state is State.APPLIED
    assert "2 * e.refund" in (root / "worker.mjs").read_text()


def test_a_library_with_the_same_name_is_left_alone(tmp_path):
    stranger = "function totalOfOrder(e){return e.lines.reduce((e,t)=>e+t.net,0)}"
    root = package(tmp_path, stranger + WORKER)
    edit = {"inside": "totalOfOrder", "once": True, "start": "console.log(1);"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert (root / "worker.mjs").read_text().startswith(stranger)
    assert behaviour(root / "worker.mjs") == behaviour(root / "chunk.js")


def test_a_release_that_has_the_change_in_both_copies_is_left_as_it_is(tmp_path):
    chunk = CHUNK.replace("let total = 0;", "let total = 0;\n\tconsole.log(order.id);")
    root = package(tmp_path, worker := WORKER.replace("r=0;", "r=0;console.log(e.id);"), chunk)
    edit = {"find": "let total = 0;", "after": "console.log(order.id);"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert (root / "worker.mjs").read_text() == worker


def test_a_hand_edit_of_the_chunk_alone_still_reaches_the_twin(tmp_path):
    chunk = CHUNK.replace("let total = 0;", "let total = 0;\n\tconsole.log(order.id);")
    root = package(tmp_path, chunk=chunk)
    edit = {"find": "let total = 0;", "after": "console.log(order.id);"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert behaviour(root / "worker.mjs") == behaviour(root / "chunk.js")


@pytest.mark.parametrize(
    "edit",
    [
        {"find": "limit: 3000", "replace": "limit: 1"},
        {"find": "if ($O.log) $O.log($_);", "replace": "if ($O.log) $O.log(1);"},
        {"find": "order.items ?? []", "replace": "order.items ?? [{ price: 1 }]"},
        {"has": [".isFree", '"summed up"'], "start": "$PARAM1.items?.pop();"},
        {"has": ["$I = $PARAM1.items ?? []"], "find": "$_.label", "replace": "$I.length"},
        {"has": ".isFree", "find": "$_.label", "replace": "$PARAM1.id"},
    ],
)
def test_minified_code_with_no_readable_copy(tmp_path, edit):
    root = make_package(tmp_path / "app", {"worker.mjs": WORKER})
    readable = make_package(tmp_path / "readable", {"chunk.js": CHUNK})
    if "$I" in str(edit):
        edit = edit | {"has": "let $I = $PARAM1.items ?? []"}
    for each in (root, readable):
        outcome = apply(each, patch("p", edit))["p"]
        assert outcome.state is State.APPLIED, outcome.reason
    assert behaviour(root / "worker.mjs") == behaviour(readable / "chunk.js")


def test_two_functions_that_hold_the_clues_are_drift(tmp_path):
    code = "function a(e){return e.retryAfter??1}function b(e){e.retryAfter=0}"
    root = make_package(tmp_path / "app", {"cli.js": code})
    outcome = apply(root, patch("p", {"has": ".retryAfter", "start": "void 0;"}))["p"]
    assert outcome.state is State.DRIFTED
    assert "not copies" in outcome.reason


def test_once_takes_one_match_or_the_preferred_one(tmp_path):
    code = "function f(a) {\n  if (a.late) wait(1);\n  wait(2);\n}\nfunction wait() {}\n"
    root = make_package(tmp_path / "app", {"a.js": code})
    edit = {"inside": "f", "find": "wait($_)", "replace": "wait(9)", "once": True}
    assert "2 matches" in apply(root, patch("p", edit))["p"].reason
    prefer = [{"within": "if ($_.late) $_"}]
    assert apply(root, patch("p", edit | {"prefer": prefer}))["p"].state is State.APPLIED
    assert (root / "a.js").read_text() == code.replace("wait(1)", "wait(9)")


@pytest.mark.parametrize(
    ("body", "state"), [("amount  *  RATE", State.APPLIED), ("amount + RATE", State.DRIFTED)]
)
def test_a_changed_function_has_another_digest(tmp_path, body, state):
    [function] = definitions(Module("chunk.js", CHUNK.encode()), "scaled")
    later = CHUNK.replace("amount * RATE", body)
    assert later != CHUNK
    root = make_package(tmp_path / "app", {"chunk.js": later})
    edit = {"inside": "scaled", "digest": digest_of(function), "find": "RATE", "replace": "2"}
    outcome = apply(root, patch("p", edit))["p"]
    assert outcome.state is state
    assert ("digest" in (outcome.reason or "")) == (state is State.DRIFTED)


TITLES = (
    'function l(t){return t.replaceAll("<","less than")}'
    'function s(t){return t.replaceAll(/[<>]/g,"angle bracket")}'
    'function r(t){return t.isUntitled?"no title":%s(t.displayTitle)}export{l,s,r};'
)


@pytest.mark.parametrize(
    ("callee", "more", "made_on", "state"),
    [
        ("l", "", "0.9.0", State.APPLIED),
        ("s", "", "0.9.0", State.DRIFTED),
        ("l", "String", "0.9.0", State.DRIFTED),  # upstream may have dropped that call
        ("l", "String", "1.0.0", State.APPLIED),
    ],
)
def test_a_digest_cannot_see_another_callee(tmp_path, callee, more, made_on, state):
    [function] = definitions(Module("a.js", (TITLES % "l").encode()), "r")
    edit = {
        "has": [".displayTitle", ".isUntitled"],
        "digest": digest_of(function),
        "replace": "function title(page) { return page.isUntitled || page.isDraft"
        f' ? "no title" : escaped({more}(page.displayTitle)); }}',
        "imports": [
            {"name": "escaped", "has": ['"less than"']},
            {"name": "title", "has": [".displayTitle", ".isUntitled"]},
        ],
    }
    root = make_package(tmp_path / "app", {"a.js": TITLES % callee})
    outcome = apply(root, patch("p", edit, made_on=made_on))["p"]
    assert outcome.state is state, outcome.reason
    assert ("`patcher backport`" in (outcome.reason or "")) == (state is State.DRIFTED)


SMALL = """\
const LIMIT = 3000;
const KINDS = ["a", "b", "c"];
function padded(text) {
\treturn text.trim();
}
function describeLimit(order) {
\treturn { label: padded(order.label), limit: LIMIT, isKnown: KINDS.includes(order.kind) };
}
function configure(wait) {
\tglobalThis.wait = wait;
}
configure(5000);
console.log(describeLimit({ label: " x ", kind: "d" }), globalThis.wait);
"""
SMALL_TWIN = (
    "var LIMIT=3e3,LIMIT$1=3e3,KINDS=`a.b.c`.split(`.`);function t(e){return e.trim()}"
    "function describeLimit(e){return{label:t(e.label),limit:LIMIT$1,"
    "isKnown:KINDS.includes(e.kind)}}function configure(e){globalThis.wait=e}"
    "configure(5e3),console.log(describeLimit({label:` x `,kind:`d`}),globalThis.wait);"
)


@pytest.mark.parametrize(
    "edit",
    [
        {"inside": "padded", "find": "text.trim()", "replace": "text.trimEnd()"},
        {"inside": "LIMIT", "replace": "1", "once": True},
        {"inside": "KINDS", "find": '"c"', "after": '"d"'},
        {"find": '"c"', "replace": '"d"'},
        {"find": "configure(5000)", "replace": "configure(1)"},
    ],
)
def test_twins_that_hold_too_little_to_be_recognised(tmp_path, edit):
    root = package(tmp_path, SMALL_TWIN, SMALL)
    before = node(root / "chunk.js")
    outcome = apply(root, patch("p", edit))["p"]
    assert outcome.state is State.APPLIED, outcome.reason
    assert node(root / "worker.mjs") == node(root / "chunk.js") != before
    assert (root / "worker.mjs").read_text().startswith("var LIMIT=3e3,")


def test_a_constant_that_a_twin_has_folded_is_drift(tmp_path):
    root = package(tmp_path, SMALL_TWIN.replace("limit:LIMIT$1", "limit:3e3"), SMALL)
    drifted = apply(root, patch("p", {"inside": "LIMIT", "replace": "1"}))["p"]
    assert drifted.state is State.DRIFTED
    assert "describeLimit at worker.mjs:1, which has the value of LIMIT folded" in drifted.reason


@pytest.mark.parametrize("imports", [[], ["log"]])
def test_a_short_name_becomes_the_twin_of_the_definition_beside_the_edit(tmp_path, imports):
    logger = 'const log = (text) => console.log("%s", text);\n'
    chunk = CHUNK.replace("const RATE", logger % "order" + "const RATE")
    worker = "var log=e=>console.log(`other`,e),log$1=e=>console.log(`order`,e);" + WORKER
    root = package(tmp_path, worker, chunk)
    (root / "other.js").write_text("//#region src/other.ts\n" + logger % "other")
    edit = {"find": "let total = 0;", "after": "log(order.id);", "imports": imports}
    outcome = apply(root, patch("p", edit))["p"]
    assert outcome.state is State.APPLIED, outcome.reason
    assert behaviour(root / "worker.mjs") == behaviour(root / "chunk.js")


def test_a_helper_that_a_minified_local_hides(tmp_path):
    code = (
        "function e(t){return`the ${t} is busy now`}"
        "function n(e){return e.retryAfter}console.log(n({retryAfter:1}))"
    )
    root = make_package(tmp_path / "app", {"cli.js": code})
    edit = {"has": "$_.retryAfter", "find": "$_.retryAfter", "replace": "busy($MATCH)"}
    edit["imports"] = [{"name": "busy", "has": ['"is busy now"']}]
    outcome = apply(root, patch("p", edit))["p"]
    assert outcome.state is State.APPLIED, outcome.reason
    assert node(root / "cli.js") == "the 1 is busy now"


def test_most_of_the_clues_are_enough(tmp_path):
    code = "function a(e){return e.retryAfter??e.wait}function b(e){return e.wait}"
    root = make_package(tmp_path / "app", {"cli.js": code})
    edit = {"most": [".retryAfter", ".wait", ".gone"], "start": "$PARAM1.seen=1;"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert (root / "cli.js").read_text() == code.replace("{return e.r", "{e.seen=1; return e.r")
    edit["most"] = [".retryAfter", ".lost", ".gone"]
    assert apply(root, patch("q", edit))["q"].state is State.DRIFTED


NUMBERED = """\
// src/other.js
var context = { name: "a stranger" };
// src/greet.js
function greet(context2) {
  return context2.polite ? "good day" : "hi";
}
console.log(greet({ name: "ours" }), context.name);
"""


def test_a_local_that_esbuild_has_numbered(tmp_path):
    root = make_package(tmp_path / "app", {"bundle.js": NUMBERED})
    edit = {"inside": "greet", "start": "console.log(context.name);"}
    assert "may mean the local `context2`" in apply(root, patch("p", edit))["p"].reason
    apply(root, patch("p", edit | {"imports": ["context"]}))
    assert node(root / "bundle.js").startswith("a stranger")
    plain = NUMBERED[NUMBERED.index("function") : NUMBERED.index("console")]
    (root / "plain.js").write_text(plain.replace("context2", "context"))
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    assert node(root / "bundle.js").startswith("ours")


@pytest.mark.parametrize("once", [True, False])
@pytest.mark.parametrize("selector", [{}, {"inside": "totalOfOrder"}])
def test_a_twin_does_not_hide_that_the_readable_copy_uses_another_variable(
    tmp_path, selector, once
):
    root = package(tmp_path)
    edit = {"find": "refund.price", "replace": "2 * $MATCH", "once": once}
    outcome = apply(root, patch("p", edit | selector))["p"]
    assert outcome.state is State.DRIFTED
    assert "chunk.js" in outcome.reason
    assert [(root / name).read_text() for name in ("chunk.js", "worker.mjs")] == [CHUNK, WORKER]


@pytest.mark.parametrize("once", [True, False])
@pytest.mark.parametrize("selector", [{}, {"inside": "totalOfOrder"}])
def test_a_pattern_with_the_names_of_the_twin_changes_both_copies_or_neither(
    tmp_path, selector, once
):
    root = package(tmp_path)
    before = behaviour(root / "chunk.js")
    edit = {"find": "e.price", "replace": "2 * $MATCH", "once": once}
    is_applied = apply(root, patch("p", edit | selector))["p"].state is State.APPLIED
    assert is_applied == (not (selector and once))
    assert behaviour(root / "worker.mjs") == behaviour(root / "chunk.js")
    assert (behaviour(root / "chunk.js") != before) == is_applied


CACHE = """\
const sessionCache = new Map();
function rememberSession(key, value) {
\tif (sessionCache.has(key)) sessionCache.delete(key);
\tsessionCache.set(key, value);
\tif (sessionCache.size > 2) sessionCache.delete(sessionCache.keys().next().value);
}
function describeSession(session) {
\treturn session.conversationLabel;
}
export { rememberSession, describeSession };
"""


@pytest.mark.parametrize("guard", ["", "c.has(e)&&c.delete(e),"])
@pytest.mark.parametrize("neighbour", ["conversationLabel", "backgroundColour"])
def test_an_idiom_is_a_twin_only_among_the_same_neighbours(tmp_path, guard, neighbour):
    minified = (
        f"var c=new Map;function r(e,t){{{guard}c.set(e,t),"
        "c.size>2&&c.delete(c.keys().next().value)}"
        f"function d(e){{return e.{neighbour}}}function u(e){{return[e,e,e].map(e=>d(e))}}"
        "function v(e,t){return u(e)||u(t)||r(e,t)}export{r,d,u,v};"
    )
    root = package(tmp_path, minified, CACHE)
    edit = {"inside": "sessionCache", "replace": "globalThis.sessions ??= new Map()"}
    assert apply(root, patch("p", edit))["p"].state is State.APPLIED
    is_changed = "globalThis.sessions" in (root / "worker.mjs").read_text()
    assert is_changed == (neighbour == "conversationLabel")
