"""The drawer: what it draws, and what it must leave out."""

import pytest

from tests.behaviour.builds import BUILDS
from tests.behaviour.cases import KINDS, case_named, choose_cases
from tests.behaviour.drawing import Drawer
from tests.behaviour.git import merge
from tests.behaviour.observing import is_sound, observe_files
from tests.behaviour.sources import source_of


def test_a_case_is_the_same_however_it_is_chosen():
    everything = choose_cases([3], 3 * len(BUILDS))
    assert {case.drawing.build for case in everything} == set(BUILDS)
    assert {case.drawing.kind for case in everything} == set(KINDS)
    [one] = choose_cases([3], 1, routes=["import"], builds=["tsc-dual"])
    assert one in everything
    assert case_named(one.id) == one


def test_edits_of_one_line_do_not_merge():
    base = {"a.ts": "one\ntwo\nthree\n"}
    ours = {"a.ts": "1\ntwo\nthree\n"}
    assert merge(base, ours, {"a.ts": "one\ntwo\n3\n"}) == {"a.ts": "1\ntwo\n3\n"}
    assert merge(base, ours, {"a.ts": "uno\ntwo\nthree\n"}) is None


@pytest.mark.parametrize(
    ("body", "is_usable"),
    [
        ("return 1;", True),
        ("throw new Error('on purpose');", True),
        ("for (;;);", False),
        ("for (;;) console.log(1);", False),
        ("return new Promise(() => {});", False),
        ("Promise.reject(1);", False),
        ("const local = 1; local();", False),
    ],
)
def test_which_runs_can_serve_as_the_truth(body, is_usable):
    files = {"a.mjs": f"export function tokenize() {{ {body} }}"}
    assert is_sound(observe_files(files, "stencil", ["a.mjs"])["a.mjs"]) == is_usable


@pytest.mark.real
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_edits_that_follow_the_seed(toolchain, kind):
    source = source_of("stashbox")
    first, again, *others = (toolchain.draw_edit(source, seed, kind) for seed in (1, 1, 2, 3))
    assert first == again
    assert first["source"] != source
    assert any(other != first for other in others)


@pytest.mark.real
def test_an_edit_can_be_asked_for_in_one_function(toolchain):
    source = source_of("routekit")
    drawn = toolchain.draw_edit(source, 1, "condition", "src/pattern.ts: matchPath")
    before, after = (each["src/pattern.ts"] for each in (source, drawn["source"]))
    start, end = before.index("function matchPath"), before.index("export function buildPath")
    assert after != before
    assert after.startswith(before[:start])
    assert after.endswith(before[end:])


@pytest.mark.real
def test_a_scenario_follows_from_its_id(toolchain):
    [case] = choose_cases([1], 1, builds=["rolldown-twin"], kinds=["add-step"])
    scenario = Drawer(toolchain, case.drawing).scenario()
    assert scenario == Drawer(toolchain, case.drawing).scenario()
    same, following = scenario.releases.values()
    assert following.fixed_source == merge(same.source, same.fixed_source, following.source)
    assert len({same.trace, same.fixed_trace}) == len({following.trace, following.fixed_trace}) == 2
    assert same.trace != following.trace


@pytest.mark.real
def test_a_new_use_of_what_the_other_side_changes_is_a_tangle(toolchain):
    def source(limit=5, step=""):
        code = f"const LIMIT = {limit}, TWICE = LIMIT * 2, OTHER = 1;\nfunction f() {{ {step} }}"
        return {"src/index.ts": code}

    def names(ours, theirs):
        return [each["name"] for each in toolchain.tangles(source(), ours, theirs)]

    assert names(source(limit=6), source(step="log(OTHER);")) == []
    assert names(source(limit=6), source(step="log(LIMIT);")) == ["LIMIT"]
    assert names(source(step="log(TWICE);"), source(limit=6)) == ["LIMIT"]
