"""Random functions and what real minifiers make of them, judged by running them in Node.

`PATCHER_SEEDS=100-600` takes other functions, and more.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

from patcher.bundle.copy import Copy, lay_out
from patcher.bundle.forms import NORMAL
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts
from patcher.merge.laying import laid_normal
from patcher.merge.merging import merge
from patcher.splices import spliced
from patcher.syntax.normal.distinct_names import with_distinct_names
from patcher.syntax.normal.printing import Printer
from tests.merge.programs import Author, edited, plain
from tests.support.packages import node
from tests.support.releases import node_tools

pytestmark = pytest.mark.real

SEEDS = range(*map(int, os.environ.get("PATCHER_SEEDS", "0-40").split("-")))
SOURCES = [Author(seed).function() for seed in SEEDS]


def in_node(*arguments, scripts):
    runner = Path(__file__).with_name("running.cjs")
    return json.loads(node(runner, *arguments, stdin=json.dumps(scripts)))


def assert_same_behaviour(pairs):
    logs = in_node("observe", scripts=[code for pair in pairs for code in pair[:2]])
    unlike = [pair for pair, a, b in zip(pairs, logs[::2], logs[1::2], strict=True) if a != b]
    shortest = min(unlike, key=lambda pair: len(pair[0]), default=())
    assert len(unlike) == 0, "\n\n".join(shortest)


def copy_of(code, is_minified=False):
    bundle = Bundle.of({"a.js": code.encode()})
    module = bundle.module("a.js")
    function = module.tree_at(0).parts[0]
    return Copy(module, function, Neighbourhood(bundle, module, function), is_minified)


@pytest.fixture(scope="module", params=["esbuild", "terser"])
def minified(request, builds):
    return [each[request.param] for each in builds]


@pytest.fixture(scope="module")
def builds():
    tools = node_tools("minifiers", "esbuild@0.28.2", "terser@5.51.4")
    return in_node("minify", tools, scripts=list(map(plain, SOURCES)))


def normal_text(copy):
    return Printer().text(with_distinct_names(copy.form(NORMAL))).decode()


def test_unfolded_code_behaves_as_it_did(minified):
    assert_same_behaviour([(code, lay_out(code.encode()).decode()) for code in minified])


def test_the_normal_form_of_minified_code_behaves_as_it_did(minified):
    assert_same_behaviour([(code, normal_text(copy_of(code, True))) for code in minified])


def test_the_normal_form_of_readable_code_behaves_as_it_did():
    assert_same_behaviour([(code, normal_text(copy_of(code))) for code in map(plain, SOURCES)])


def test_a_function_aligns_with_its_minified_form(minified):
    """Each call has its own label, which tells what it must be linked to."""
    calls = linked = 0
    for source, code in zip(SOURCES, minified, strict=True):
        across = laid_normal(copy_of(plain(source)), copy_of(code, True)).across
        kept = {term.text for term in across.theirs.terms if term.text.startswith(b"step ")}
        labels = [term for term in across.ours.terms if term.text in kept]
        calls += len(labels)
        linked += sum(map(across.is_exact, labels))
    print(f"{linked} of {calls} calls are linked")
    assert linked > 0.9 * calls


def test_dead_code_keeps_the_variable_that_it_names():
    source = """function transformRecord(first, second) {
        let low = emit("a", first); ADDED
        let high = emit("b", first < low);
        [`${!low} and ${emit("c", high)}`].forEach((item) => {
            switch (emit("d", item)) {
                case 1: { let unused = !high && low; }
                default: emit("e", item);
            }
        });
    }"""
    code = (
        'function transformRecord(m,e){let p=emit("a",m),s=emit("b",m<p);'
        '[`${!p} and ${emit("c",s)}`].forEach(t=>{'
        'switch(emit("d",t)){case 1:{let i=!s&&p}default:emit("e",t)}})}'
    )
    base, mine = (source.replace("ADDED", text) for text in ("", "low = 7;"))
    merged = merge(Change(copy_of(base), copy_of(mine)), copy_of(code, True), str, True)
    assert_same_behaviour([(mine, spliced(code.encode(), merged.splices).decode())])


def test_an_edit_of_a_function_does_the_same_in_its_minified_form(minified):
    """It may be refused, since a minifier drops and joins steps, but it is never wrong."""
    carried, tries = [], 3
    for seed, source, code in zip(SEEDS, SOURCES, minified, strict=True):
        base, theirs = copy_of(plain(source)), copy_of(code, True)
        for mine in (edited(source, seed * tries + number) for number in range(tries)):
            with suppress(Conflicts):
                merged = merge(Change(base, copy_of(mine)), theirs, lambda v: v.name, True)
                carried.append((mine, spliced(code.encode(), merged.splices).decode(), code))
    print(f"{len(carried)} of {tries * len(SEEDS)} edits are carried")
    assert_same_behaviour(carried)
    assert len(carried) > 0.5 * tries * len(SEEDS)


@pytest.mark.parametrize(
    "last",
    [
        'emit(emit("new"), value);',
        'emit("b", first && value);',
        'if (first) emit("b", value);',
        'try { emit("b", value); } finally { emit("new"); }',
    ],
)
def test_new_code_never_runs_ahead_of_a_step_that_was_folded_into_its_statement(last):
    source = """function transformRecord(first, second) {
        let value = emit("a", first);
        let unused = typeof second === "undefined";
        LAST
        emit("c");
    }"""
    code = 'function transformRecord(e,t){emit("b",emit("a",e)),emit("c")}'
    base, mine = (source.replace("LAST", text) for text in ('emit("b", value);', last))
    with pytest.raises(Conflicts):
        merge(Change(copy_of(base), copy_of(mine)), copy_of(code, True), str, True)
