"""Seeded properties of whole runs, and fuzzing of everything that reads input."""

import json
import random
import re
import shutil
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patcher.engine.compiling import compile_file
from patcher.engine.library import bundled_patches, load_patches
from patcher.engine.locate.misses import Drift
from patcher.errors import PatcherError
from patcher.patchfile.schema import read_patch_file
from patcher.syntax.parse.tree import parse
from patcher.syntax.scope.bindings import local_binding, references
from tests.support.cli import snapshot
from tests.support.packages import apply, make_package, node, patch, rewritten, rollback

FILES = {
    "a.js": "import './b.js';\nfunction f(x) {\n\tif (x) g(x);\n\treturn [1, 2];\n}\nlet g;\n",
    "b.js": "function helper() {}\nfunction f(y){if(y)g(y);return[1,2]}var g",
}
EDITS = {
    "first": lambda n: {"inside": "f", "start": f"helper({n})", "imports": ["helper"]},
    "last": lambda n: {"inside": "f", "end": f"helper('{n}')", "imports": ["helper"]},
    "ahead": lambda n: {"find": "g($_);", "before": f"void {n}"},
    "behind": lambda n: {"find": "g($_);", "after": f"typeof {n}"},
    "swap": lambda n: {"find": "g($A)", "replace": f"g($A, {n})"},
    "element": lambda n: {"find": "2", "within": "[1, 2]", "after": f"'{n}'"},
}


def fuzzing(examples):
    ignored = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=ignored,
    )


@pytest.mark.parametrize("seed", range(8))
def test_any_history_is_pristine_plus_the_patches_in_force(tmp_path, seed):
    dice = random.Random(seed)
    root = make_package(tmp_path / "root", FILES)
    pristine, in_force = snapshot(root), {}
    for step in range(12):
        name = dice.choice(sorted(EDITS))
        if name in in_force and dice.random() < 0.5:
            rollback(root, name)
            del in_force[name]
        else:
            in_force[name] = patch(name, EDITS[name](dice.randrange(10, 13)))
            assert apply(root, in_force[name], only=[name], validate=False)[name].state == "applied"
        fresh = make_package(tmp_path / str(step), FILES)
        apply(fresh, *in_force.values(), validate=step == 11)
        assert snapshot(root) == snapshot(fresh)
        apply(root, *in_force.values(), validate=False)
        assert snapshot(root) == snapshot(fresh)
    rollback(root)
    assert snapshot(root) == pristine


def disguised(code, dice):
    """The same program, with other spacing, comments, quotes and names."""
    tree = parse(code)
    leaves = tree.walk(lambda node: node.kind not in ("string", "template_string", "regex"))
    edits = {}
    for leaf in leaves:
        if leaf.kind in ("'('", "'{'", "'??'", "'-'", "'='", "'.'"):
            edits[leaf.start, leaf.end] = leaf.text + dice.choice([b"", b" ", b"\n", b" /* c */ "])
        elif leaf.kind == "string" and b"'" not in leaf.text:
            edits[leaf.start, leaf.end] = b"'" + leaf.text[1:-1] + b"'"
    suffix = b"_%d" % dice.randrange(99)
    for name in references(tree):
        is_callers_choice = name.name in ("entry", "now", "run", "at", "e", "t", "err", "error")
        if name.kind == "identifier" and is_callers_choice and local_binding(name.name, name):
            edits[name.start, name.end] = name.text + suffix
    for (start, end), text in sorted(edits.items(), reverse=True):
        code = code[:start] + text + code[end:]
    return code


@pytest.mark.parametrize("seed", range(4))
def test_reformatting_and_renaming_change_no_match(package, tmp_path, seed):
    def sites(root):
        outcomes = apply(root, *load_patches([]), validate=False)
        return {name: (o.state, [site.file for site in o.sites]) for name, o in outcomes.items()}

    other = shutil.copytree(package, tmp_path / "other")
    for path in other.rglob("*.js"):
        path.write_bytes(disguised(path.read_bytes(), random.Random(seed)))
    assert snapshot(other) != snapshot(package)
    assert sites(other) == sites(package)


PIECES = "f a $A $B $$$ $$$C $_ $MATCH ( ) { } [ ] , ; : . => = + 1 'x' "
PIECES += "` ${ / // /* \n if return case function class const \\ \0 é"
CODE = st.lists(st.sampled_from(PIECES.split(" ")), max_size=9).map(" ".join)
SAMPLE = "class K { a = 1; f() {} } function f(a) { if (a) f(a, 1), a; "
SAMPLE += "switch (a) { case 1: return [{ a }, `x${a}`] } }"
PATTERN = st.sampled_from(["a", "f($$$C)", "1", "if ($A) $B", "a = 1", "case 1: $$$C", "[$$$C]"])
MISREAD = """
const fails = (code) => { try { new Function(code) } catch { return true } };
const all = JSON.parse(require("fs").readFileSync(0));
console.log(JSON.stringify(all.filter(([output]) => fails(output))));
"""


@pytest.fixture
def outputs():
    """Collects edited samples, for Node to read in one go."""
    collected = {}
    yield collected
    assert len(collected) > 10
    assert json.loads(node("-e", MISREAD, stdin=json.dumps([*collected.items()]))) == []


def edit_sample(find, verb, code, outputs):
    with suppress(PatcherError, Drift):
        output = rewritten(SAMPLE, {"find": find, verb: code})
        if output != SAMPLE:
            outputs[output] = code
            written = re.findall(r"'x'|é|\b\w+", re.sub(r"\$\w+", "", code))
            assert all(word in output for word in written)
        if verb != "replace":  # adding takes nothing away
            rest = iter(re.findall(r"\w+", output))
            assert all(word in rest for word in re.findall(r"\w+", SAMPLE))


@fuzzing(800)
@given(PATTERN | CODE, CODE, st.sampled_from(["replace", "before", "after"]))
def test_any_pattern_and_code_works_or_is_refused(outputs, find, code, verb):
    edit_sample(find, verb, code, outputs)


@fuzzing(800)
@given(PATTERN, CODE, st.sampled_from(["replace", "before", "after"]))
def test_any_code_at_a_real_match_works_or_is_refused(outputs, find, code, verb):
    edit_sample(find, verb, code, outputs)


def mutated(content, data):
    start = data.draw(st.integers(0, 5_000)) % len(content)
    junk = st.binary(max_size=4) | st.sampled_from(
        [b'"', b"[", b"{", b"=", b"\n", b"$X", b"-", b".."]
    )
    return content[:start] + data.draw(junk) + content[start + data.draw(st.integers(0, 20)) :]


@fuzzing(300)
@given(st.data())
def test_a_damaged_patch_file_loads_or_is_refused(tmp_path, data):
    folder = shutil.copytree(bundled_patches(), tmp_path, dirs_exist_ok=True)
    path = data.draw(st.sampled_from(sorted(folder.glob("*.toml"))))
    path.write_bytes(mutated(path.read_bytes(), data))
    try:
        assert compile_file(read_patch_file(path)).edits
    except PatcherError as error:
        assert str(path) in error.message


@fuzzing(150)
@given(st.data())
def test_a_damaged_ledger_is_refused_or_does_no_harm(tmp_path, data):
    root = tmp_path / "root"
    shutil.rmtree(root, ignore_errors=True)
    pristine = snapshot(make_package(root, FILES))
    apply(root, patch("p", EDITS["first"](1)), validate=False)
    patched, ledger = snapshot(root), root / ".patcher/ledger.json"
    if data.draw(st.booleans()):
        ledger.write_bytes(mutated(ledger.read_bytes(), data))
    else:
        values = [*re.finditer(r'(?<=: )(\d+|"[^"]*")', ledger.read_text())]
        value = values[data.draw(st.integers(0, 100)) % len(values)]
        junk = json.dumps(data.draw(st.sampled_from([-1, 10**30, "", "x", "../x", None, []])))
        ledger.write_text(value.string[: value.start()] + junk + value.string[value.end() :])
    try:
        rollback(root)
    except PatcherError:
        assert snapshot(root) == patched
    else:
        assert snapshot(root) == pristine
