"""A derived patch does on a later release what the hand edit would have done there."""

import re

import pytest

from patcher.patchfile.states import State
from tests.support.derived import derived, planned
from tests.support.packages import make_package, node
from tests.support.trees import tree

PLAIN = """\
const log$2 = console, LIMIT = 3e3, WORDS = ["one", "two"];
function helper() {}
async function work(state, options) {
	if (state.running) return;
	log$2.info("start", 1, 1);
	const result = state.items.filter((item) => item.ok && item.size > 0).map(String);
	switch (state.kind) {
		case "a": return `kind ${state.kind}`;
		case "z": return options.last === "kill";
		default: break;
	}
	state.count++;
	log$2.info("middle");
	state.count++;
	if (state.quiet) helper({ state });
	else helper({ state, result });
	const answer = await options.tool.run(state.args);
	return { result, answer, retries: 3, wait: 3 };
}
class Pool {
	open(path) { return path.trim(); }
}
class Disk {
	open(key) { return key.trim(); }
}
"""
MINIFIED = (
    'function qA(e){e.log.push("shown")}function qB(e){e.log.push("wiped")}'
    "function qC(e,t){let n=e.payload,r=t.size;if(r>10)return null;"
    "e.ready&&(n.open(),n.send(r,3e3));return n.done}"
    "function qD(e){return`<p>${e}</p>\n  <b>There is nothing to show here.</b>`}"
    'const qE=()=>import("./sweep-Aa11Bb22.js").then(e=>e.sweep());'
)
NUMBERED = """\
// src/a.ts
var config = {};
function load(name) {
  return config[name];
}
// src/b.ts
function load2(config2) {
  const size = config2.length;
  return size;
}
"""


def swapped(*pairs):
    table = {old: new for a, b in pairs for old, new in ((a, b), (b, a))}
    return lambda code: re.sub(r"[\w$]+", lambda word: table.get(word[0], word[0]), code)


def changed(old, new):
    def later(code):
        assert old in code
        return code.replace(old, new)

    return later


RENUMBERED = changed("log$2", "log$7")
REMANGLED = swapped(("qA", "qB"), ("qC", "qD"), ("e", "r"), ("t", "n"), ("Aa11Bb22", "Cc33Dd44"))


@pytest.fixture
def carried(tmp_path):
    """Edits a.js of one release, and gives the files of the next with that patch in them."""

    def carry(original, old, new, files, state=State.PENDING):
        assert original.count(old) == 1
        first = make_package(tmp_path / "first", {"a.js": original})
        patch = derived(first, {"a.js": original.replace(old, new).encode()})
        outcome, changes = planned(make_package(tmp_path / "next", files, version="2.0.0"), patch)
        assert outcome.state is state, f"{outcome.reason}\n{patch}"
        return files | {path: content.decode() for path, content in changes.items()}

    return carry


def test_the_judge_sees_what_braces_mean():
    assert tree("if (a) { b; c }") != tree("if (a) b; c")
    assert tree("if (a) { if (b) c } else d") != tree("if (a) if (b) c; else d")
    assert tree("if (a) { b }") == tree("if (a)\n\tb;")


@pytest.mark.parametrize(
    ("original", "old", "new", "later"),
    [
        (PLAIN, "3e3", "15e3", RENUMBERED),
        (PLAIN, "running) return;", "running) { helper(); throw state; }", RENUMBERED),
        (PLAIN, "default: break;", "default: helper(); return 1;", RENUMBERED),
        (MINIFIED.replace(" n.done", "!n.done"), "!n.done", " String(!n.done)", REMANGLED),
        (PLAIN, '"two"', '"two", "three"', changed('"one"', '"zero", "one"')),
        (PLAIN, "options) {\n", "options) {\n\tlog$2.warn(state);\n", RENUMBERED),
        (PLAIN, "running) return;", "running) { helper(state); return; }", RENUMBERED),
        (PLAIN, '\tlog$2.info("middle");\n', "", RENUMBERED),
        (PLAIN, '"start", 1, 1', '"start", 1, 2', RENUMBERED),
        (PLAIN, "wait: 3", "wait: 9", changed("retries: 3", "tries: 3")),
        (PLAIN, "retries: 3,", "retries: 3, options,", RENUMBERED),
        (PLAIN, ".map(String)", ".map(String).sort()", changed("item.size > 0", "item.size")),
        (PLAIN, "\t\tdefault:", '\t\tcase "b": return 2;\n\t\tdefault:', changed("kill", "stop")),
        (PLAIN, "`kind ${", "`sort ${", RENUMBERED),
        (PLAIN, 'log$2.info("middle");', 'try { log$2.info("middle"); } catch {}', RENUMBERED),
        (PLAIN, "\tstate.count++;\n\tif", "\tstate.count += 2;\n\tif", RENUMBERED),
        (PLAIN, "path.trim(); }", "path.trim(); }\n\tclose() {}", RENUMBERED),
        (PLAIN, "key.trim()", "key.trimEnd()", RENUMBERED),
        (PLAIN, "class Pool", "function added() {}\nclass Pool", RENUMBERED),
        (PLAIN, "\telse h", "\telse if (state.skip) return;\n\telse h", changed("quiet", "mute")),
        (
            PLAIN,
            "options.tool.run(state.args)",
            "helper(() => options.tool.run(state.args))",
            changed("state.args", "state.args, state.signal"),
        ),
        (
            PLAIN,
            "\tswitch",
            "\tif (!result) return null;\n\tswitch",
            changed("map(String)", "map(Number)"),
        ),
        (
            PLAIN,
            "else helper({ state, result });",
            "else if (result) helper({ state, result });",
            changed("{ state, result }", "{ state, result, options }"),
        ),
        (
            PLAIN,
            "await options",
            "state.answer ?? await options",
            changed("\treturn { r", "\tconst other = await options.tool.run(1);\n\treturn { r"),
        ),
        (MINIFIED, "r,3e3", "r,15e3", REMANGLED),
        (MINIFIED, "r>10", "r>20", REMANGLED),
        (MINIFIED, "{let n", "{console.log(t.size);let n", REMANGLED),
        (MINIFIED, "n.open(),", "n.open(),e.touch(),", REMANGLED),
        (MINIFIED, "return null;", "return null;qA(n);", REMANGLED),
        (MINIFIED, "return n.done", "return String(n.done)", REMANGLED),
        (MINIFIED, "nothing to show", "no entry", REMANGLED),
        (MINIFIED, "e.sweep()", "e.sweep(1)", REMANGLED),
        (
            NUMBERED,
            "  return size",
            "  console.log(config2, size);\n  return size",
            swapped(("load", "load2"), ("config2", "config3"), ("size", "size2")),
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and len(value) < 80 else "",
)
def test_an_edit_holds_on_a_later_release(carried, original, old, new, later):
    result = carried(original, old, new, {"a.js": later(original)})["a.js"]
    assert tree(result) == tree(later(original.replace(old, new))), result


@pytest.mark.parametrize(
    ("original", "old", "new", "later"),
    [
        (PLAIN, "3e3", "15e3", changed("3e3", "5e3")),
        (PLAIN, "wait: 3", "wait: 9", changed("wait: 3", "pause: 3")),
        (PLAIN, "key.trim()", "key.trimEnd()", changed("key.trim()", "key")),
        (
            MINIFIED,
            "{let n",
            "{console.log(t);let n",
            lambda c: re.sub("function qC.*?done}", "", c),
        ),
        (MINIFIED, "return null;", "return null;qA(n);", changed("shown", "wiped")),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and len(value) < 80 else "",
)
def test_an_edit_drifts_when_its_code_is_gone(carried, original, old, new, later):
    carried(original, old, new, {"a.js": later(original)}, State.DRIFTED)


def test_a_helper_goes_with_its_user(carried):
    first, second = "function first() {}\n", "function second(a) {\n\treturn a.wait;\n}\n"
    edited = "const WAIT = 5;\n" + first + second.replace("a.wait", "WAIT || a.wait")
    later = {"first.js": first, "second.js": second}
    files = carried(first + second, first + second, edited, later)
    assert tree(files["second.js"]) == tree(edited.replace(first, ""))
    assert files["first.js"] == first


def test_an_edit_reaches_a_minified_twin(carried):
    code = "function folders(settings) {\n\tconst found = [settings.home];\n\treturn found;\n}\n"
    twin = "function folders(e){let t=[e.home];return t}"
    later = {"a.js": code, "worker.mjs": twin}
    files = carried(code, "\treturn", "\tfound.push(settings.extra);\n\treturn", later)
    assert node("-p", files["worker.mjs"] + "; folders({ home: 1, extra: 2 })") == "[ 1, 2 ]"


def test_one_of_two_with_the_same_code_is_not_guessed(carried):
    same = "function a(e){return e}function b(e){return e}"
    later = {"a.js": swapped(("a", "c"), ("b", "d"))(same)}
    carried(same, "e}function b", "e+1}function b", later, State.DRIFTED)


def test_one_of_two_with_the_same_code_is_found_in_its_own_release(tmp_path):
    same = b"function a(e){return e}function b(e){return e}"
    root, edited = make_package(tmp_path, {"a.js": same}), same.replace(b"e}", b"e+1}", 1)
    assert planned(root, derived(root, {"a.js": edited}))[1] == {"a.js": edited}


def test_rollups_letters_move_between_releases(carried):
    def build(suffixes):
        return "".join(
            f"function run${suffix}(job) {{\n\treturn job.step{number};\n}}\n"
            for number, suffix in enumerate(suffixes)
        )

    files = carried(build("9ab"), "job.step1;", "job.step1 + 1;", {"a.js": build("9ba")})
    assert files["a.js"] == build("9ba").replace("step1;", "step1 + 1;")


def test_a_shorthand_property_keeps_its_key(carried):
    code = NUMBERED.replace("return size;", "return { size };")
    later = code.replace("const size", "const size2").replace("{ size }", "{ size: size2 }")
    files = carried(code, "{ size };", "Object.freeze({ size, length: size });", {"a.js": later})
    wanted = later.replace("{ size: size2 }", "Object.freeze({ size: size2, length: size2 })")
    assert tree(files["a.js"]) == tree(wanted)


def test_a_version_is_no_clue(carried):
    code = (
        'function a(e){return e.pick("2.1.20").first.label}'
        'function b(e){return e.drop("2.1.20").first.label}'
    )
    later = {"a.js": code.replace("2.1.20", "2.1.63")}
    files = carried(code, "{return e.pick", "{e.reset();return e.pick", later)
    assert "reset" in files["a.js"].partition("function b")[0]
