"""terser keeps just one of the cases that have the same steps.

case 1: return f(); case 2: return g(); case 3: return f();
case 1: case 3: return f(); case 2: return g();
"""

from collections.abc import Iterator, Sequence

from patcher.syntax.normal.terms import Term, all_same


def cases_like(case: Term, cases: Sequence[Term]) -> list[Term]:
    """The others that do what this one does."""
    steps = steps_of(case)
    return [
        each for each in cases if steps and each is not case and all_same(steps_of(each), steps)
    ]


def repeated_steps(root: Term) -> Iterator[Term]:
    """The terms in each case whose steps an earlier one has too."""
    for cases in (term.children for term in root.walk() if term.kind == "cases"):
        for at, case in enumerate(cases):
            if cases_like(case, cases[:at]):
                yield from case.children[1].walk()


def steps_of(case: Term) -> tuple[Term, ...]:
    """Without a `break` at its end, which the last case does without."""
    steps = case.children[1].children
    return steps[:-1] if steps and steps[-1].kind == "break" else steps
