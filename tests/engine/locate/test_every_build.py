"""Each build gets the edit, or the patch drifts and names it. Node calls the result."""

import pytest

from patcher.patchfile.states import State
from tests.support.cli import patcher, report, snapshot
from tests.support.packages import apply, make_package, node, patch, write_patch

READ = "const m = await import(process.argv[1]); console.log(JSON.stringify(%s));"
IS_ADULT = "export function isAdult(person) {\n  return person.age > 18;\n}\n"
AT_LEAST = {"inside": "isAdult", "find": "person.age > 18", "replace": "person.age >= 18"}
RETRY = """\
function clampDelay(ms) {
  const limited = Math.min(ms, 5000);
  return limited + 1;
}
export function scheduleRetry(job) {
  return { kind: "retry-later", wait: clampDelay(job.attempts * 100) };
}
"""
IMPORTS_CODES = """\
import { Codes } from "./codes.js";
export function failureOf(request) {
  return { code: Codes.Timeout, text: "no answer in time", id: request.id };
}
"""
REQUIRES_CODES = """\
"use strict";
exports.failureOf = failureOf;
const codes_1 = require("./codes.cjs");
function failureOf(request) {
  return { code: codes_1.Codes.Timeout, text: "no answer in time", id: request.id };
}
"""
CODES = {
    "codes.js": "export const Codes = { Timeout: 1, Internal: 2 };\n",
    "codes.cjs": "exports.Codes = void 0;\nexports.Codes = { Timeout: 1, Internal: 2 };\n",
}
RULES = """\
export const rules = [];
function register(rule) {
  if (rules.includes(rule)) console.warn("this rule is there already", rule.title);
  rules.push(rule);
}
const standardRule = (order) => order.lines.filter(Boolean).length * order.price + order.shipping;
register(standardRule);
"""
RULES_MINIFIED = (
    'const e=[];function r(r){e.includes(r)&&console.warn("this rule is there already",r.title),'
    "e.push(r)}const n=e=>e.lines.filter(Boolean).length*e.price+e.shipping;r(n);"
    "export{e as rules};"
)
SENDS = """\
const styles = { plain: String, loud: (text) => text.toUpperCase() };
function send(text, isUrgent) {
  if (isUrgent) console.error("urgent");
  console.log("message for the operator", text);
}
export function announceShutdown(reason) {
  send(styles.plain(`shutting down for ${reason}`));
}
"""
SENDS_SHAKEN = (
    'const s={plain:String};function e(e){console.log("message for the operator",e)}'
    "function n(n){e(s.plain(`shutting down for ${n}`))}export{n as announceShutdown};"
)
FOR_ES5 = (
    "".join(f"function helper{n}(a) {{\n  var b = a + {n};\n  return b;\n}}\n" for n in range(50))
    + "function isAdult(person) {\n  return person.age > 18;\n}\nexports.isAdult = isAdult;\n"
)

# The files, an edit, and a call with its answer in the last of the files.
REACHED = {
    "a short function": (
        {"a.js": IS_ADULT, "b.js": "function t(t){return t.age>18}export{t as isAdult};"},
        AT_LEAST,
        ("m.isAdult({ age: 18 })", "true"),
    ),
    "a step folded into the return": (
        {
            "a.js": "export function loadRecord(db) {\n"
            '  const record = db.readRecord("current");\n  return record;\n}\n',
            "b.js": 'function t(t){return t.readRecord("current")}export{t as loadRecord};',
        },
        {"inside": "loadRecord", "end": "db.isOpen = false;"},
        ("m.loadRecord({ isOpen: true, readRecord() { return this.isOpen; } })", "true"),
    ),
    "private fields": (
        {
            "a.js": "export class Bucket {\n  #left = 3;\n  take(request) {\n"
            '    if (request.tokenCount > this.#left) return "not enough tokens";\n'
            '    this.#left -= request.tokenCount;\n    return "granted";\n  }\n}\n',
            "b.js": "var e=class{#e=3;take(e){return e.tokenCount>this.#e?"
            '"not enough tokens":(this.#e-=e.tokenCount,"granted")}};export{e as Bucket};',
        },
        {"inside": "Bucket", "find": '"not enough tokens"', "replace": "this.#left"},
        ("new m.Bucket().take({ tokenCount: 9 })", "3"),
    ),
    "a build for an older target": (
        {
            "a.js": "export function retryLimit(options) {\n  return options?.retries ?? 3;\n}\n",
            "b.js": "export function retryLimit(options) {\n  var _a;\n"
            "  return (_a = options == null ? void 0 : options.retries) != null ? _a : 3;\n}\n",
        },
        {"find": "options?.retries ?? 3", "replace": "options?.retries ?? 10"},
        ("m.retryLimit()", "10"),
    ),
    "an ES5 build, with code that ES5 has": (
        {"a.js": IS_ADULT, "b.cjs": FOR_ES5},
        AT_LEAST,
        ("m.isAdult({ age: 18 })", "true"),
    ),
    "a statement that holds no word": (
        {"a.js": RULES, "b.js": RULES_MINIFIED},
        {"find": "register(standardRule);", "after": "rules.push(1);"},
        ("m.rules.length", "2"),
    ),
    "a function that esbuild has told its name": (
        {
            "a.js": "var __name = (target) => target;\n"
            'export var halved = /* @__PURE__ */ __name((n) => {\n  return n / 2;\n}, "halved");\n'
        },
        {"inside": "halved", "start": "n += 2;"},
        ("m.halved(4)", "3"),
    ),
    "a test for undefined": (
        {
            "a.js": "export function cleaned(value, fallback) {\n"
            '  if (typeof value === "undefined") return fallback;\n  return value.trim();\n}\n',
            "b.js": "export function cleaned(e,t){return e===void 0?t:e.trim()}",
        },
        {"inside": "cleaned", "find": 'typeof value === "undefined"', "replace": "value == null"},
        ("m.cleaned(null, 7)", "7"),
    ),
    "CommonJS beside ES modules": (
        CODES | {"a.js": IMPORTS_CODES, "a.cjs": REQUIRES_CODES},
        {"inside": "failureOf", "find": "Codes.Timeout", "replace": "Codes.Internal"},
        ("m.failureOf({}).code", "2"),
    ),
    "ES modules beside CommonJS": (
        CODES | {"a.cjs": REQUIRES_CODES, "a.js": IMPORTS_CODES},
        {"inside": "failureOf", "find": "codes_1.Codes.Timeout", "replace": "-$MATCH"},
        ("m.failureOf({}).code", "-1"),
    ),
}

# The files, and an edit that must leave the last of them as it is.
STRANGERS = {
    "a method with a function's name": (
        {
            "a.js": "export function paintWholeDocument(request, options) {\n"
            '  return request.finish({ title: options.title, marker: "<body-slot>" });\n}\n',
            "b.js": "class r{paintWholeDocument(e,t){return this.cache.lookup(e,t)}}export{r};",
        },
        {"inside": "paintWholeDocument", "has": '"<body-slot>"', "start": "request.begin();"},
    ),
    "the same code with another callee": (
        {
            "a.js": "export function loadProfile(request) {\n"
            "  return parseProfile(request.headers.profileDocument.trim().slice(0, 40));\n}\n"
            'function parseProfile(text) { return "profile " + text; }\n',
            "b.js": "function t(t){return r(t.headers.profileDocument.trim().slice(0,40))}"
            'function r(t){return"avatar "+t}export{t as loadAvatar};',
        },
        {"inside": "loadProfile", "find": "40", "replace": "2"},
    ),
}

# The files, an edit, and what the reason says. It names the last of the files too.
REFUSED = {
    "an inlined helper": (
        {
            "a.js": RETRY,
            "b.js": 'function t(t){return{kind:"retry-later",'
            "wait:Math.min(t.attempts*100,5e3)+1}}export{t as scheduleRetry};",
        },
        {"inside": "clampDelay", "start": "if (ms < 0) return 0;"},
        "inlined",
    ),
    "a constant that is folded into another module's code": (
        {
            "limits.js": "export const MAX_AGE = 25;\n",
            "a.js": 'import { MAX_AGE } from "./limits.js";\nexport function isExpired(entry) {\n'
            '  return entry.ageInSeconds > MAX_AGE ? "has expired" : "is fresh";\n}\n',
            "b.js": 'function t(t){return t.ageInSeconds>25?"has expired":"is fresh"}export{t};',
        },
        {"inside": "MAX_AGE", "replace": "100"},
        "folded",
    ),
    **{
        f"a member of {tool}'s enum, which another build has as a number": (
            {
                "a.js": enum + "export function describe(options) {\n"
                '  return `the level is ${options.verbose ? Level.Loud : "unknown"}`;\n}\n',
                "b.js": 'function t(t){return`the level is ${t.verbose?30:"unknown"}`}export{t};',
            },
            {"find": '$ENUM["Loud"] = 30', "replace": '$ENUM["Loud"] = 35'},
            "has the value of `Loud` folded",
        )
        for tool, enum in {
            "tsc": 'var Level;\n(function (Level) {\n  Level[Level["Loud"] = 30] = "Loud";\n'
            "})(Level || (Level = {}));\n",
            "rolldown": 'let Level = function(Level) {\n  Level[Level["Loud"] = 30] = "Loud";\n'
            "  return Level;\n}({});\n",
        }.items()
    },
    "a library's look-alike, once the code itself has changed": (
        {
            "a.js": "export function reconnect(socket) {\n  return { timeout: 5000, socket };\n}\n",
            "b.js": "function t(t){return{timeout:3e3,toast:t}}export{t as showToast};",
        },
        {"find": "timeout: 3000", "replace": "timeout: 60000"},
        "may be other code",
    ),
    "an argument whose branch a build has dropped": (
        {"a.js": SENDS, "b.js": SENDS_SHAKEN},
        {"inside": "announceShutdown", "find": "send($TEXT)", "replace": "send($TEXT, true)"},
        "dropped code for parameter 2",
    ),
    "a property that a build has dropped": (
        {"a.js": SENDS, "b.js": SENDS_SHAKEN},
        {"inside": "announceShutdown", "find": "styles.plain", "replace": "styles.loud"},
        "dropped `loud`",
    ),
    "new syntax for an ES5 build": (
        {"a.js": IS_ADULT, "b.cjs": FOR_ES5},
        AT_LEAST | {"find": "18", "replace": "person?.limit ?? 18"},
        "built for ES5",
    ),
    "a constant that a call reads before it is set": (
        {
            "a.js": 'function label() {\n  return "label";\n}\nexport const first = label();\n'
            'export const suffixText = "!".repeat(2);\n'
        },
        {"inside": "label", "find": '"label"', "replace": "suffixText"},
        "before it is set",
    ),
    "a var that is set further down": (
        {"a.js": 'var banner = "a".toUpperCase();\nvar versionText = "b".toUpperCase();\n'},
        {"find": '"a"', "replace": "versionText"},
        "before it is set",
    ),
}


@pytest.mark.parametrize("kind", REACHED)
def test_it_reaches(tmp_path, kind):
    files, edit, (call, answer) = REACHED[kind]
    root = make_package(tmp_path, files)
    outcome = apply(root, patch("p", edit))["p"]
    assert outcome.state is State.APPLIED, outcome.reason
    assert [*files][-1] in {site.file for site in outcome.sites}
    assert node("--input-type=module", "-e", READ % call, root / [*files][-1]) == answer


@pytest.mark.parametrize("kind", STRANGERS)
def test_it_leaves(tmp_path, kind):
    files, edit = STRANGERS[kind]
    root = make_package(tmp_path, files)
    outcome = apply(root, patch("p", edit), validate=False)["p"]
    assert outcome.state is State.APPLIED, outcome.reason
    assert (root / "b.js").read_text() == files["b.js"]


@pytest.mark.parametrize("kind", REFUSED)
def test_it_drifts_for(tmp_path, kind):
    files, edit, cause = REFUSED[kind]
    before = snapshot(root := make_package(tmp_path, files))
    outcome = apply(root, patch("p", edit), validate=False)["p"]
    assert outcome.state is State.DRIFTED
    assert cause in outcome.reason
    assert [*files][-1] in outcome.reason
    assert snapshot(root) == before


def test_a_command_with_no_file_ending(tmp_path):
    command = "#!/usr/bin/env node\n" + IS_ADULT.removeprefix("export ")
    files = {"a.mjs": IS_ADULT, "bin/ask": command + "console.log(isAdult({ age: 18 }));\n"}
    root = make_package(tmp_path, files, type="commonjs")
    assert apply(root, patch("p", AT_LEAST))["p"].state is State.APPLIED
    assert node(root / "bin/ask") == "true"


def test_a_source_file_whose_compiled_copy_runs(tmp_path):
    files = {
        "src/a.ts": "export const order: number = 7;\n",
        "dist/a.js": "export const order = 7;",
    }
    root = make_package(tmp_path, files)
    text = [{"path": "src/a.ts", "find": "= 7", "replace": "= 8"}]
    assert "dist/a.js" in apply(root, patch("p", file=text))["p"].reason
    assert apply(root, patch("p", file=text, skip="dist/a.js"))["p"].state is State.APPLIED


def test_a_script_that_is_merged_as_text_does_not_leave_its_twin_behind(tmp_path):
    files, _, _ = REACHED["a short function"]
    root = make_package(tmp_path, files)
    diff = "@@ -2,1 +2,1 @@\n-  return person.age > 18;\n+  return person.age >= 18;\n"
    tables = {
        "change": [{"name": "a", "diff": diff}],
        "base": {"a": {"file": "a.js", "text": True, "code": IS_ADULT}},
    }
    assert "copy of isAdult at b.js" in apply(root, patch("p", **tables))["p"].reason
    assert apply(root, patch("p", **tables, skip="b.js"))["p"].state is State.APPLIED


def test_explain_says_why_each_candidate_was_taken_or_left(tmp_path):
    files = REACHED["a short function"][0] | {"c.js": "function t(t){return t.age>18}export{t};"}
    root = make_package(tmp_path / "app", files)
    body = '[[edit]]\ninside = "isAdult"\nfind = "18"\nreplace = "21"\n'
    options = ["--explain", "--root", root, "--patches", write_patch(tmp_path, "p", body)]
    taken, left = report(*options)["explanations"]["p"]
    assert "takes t at b.js:1" in taken
    assert "exported under that name" in taken
    assert "leaves t at c.js:1" in left
    assert f"  {taken}\n" in patcher(*options).stdout
    assert "only looks" in patcher("--apply", *options, code=2).stderr
