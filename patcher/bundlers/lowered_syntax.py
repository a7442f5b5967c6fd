"""Compilers write newer syntax out for an older target.

options?.limit ?? 3
(_a = options === null || options === void 0 ? void 0 : options.limit) != null ? _a : 3
"""

from collections import Counter
from collections.abc import Callable

from patcher.syntax.normal.logic import if_present
from patcher.syntax.normal.terms import Term


def raising_rule(root: Term) -> Callable[[Term], Term]:
    """A rule that gives `?.` and `??` back, where a temporary variable has stood in for them."""
    mentions = Counter(root.variables)

    def rule(term: Term) -> Term:
        if term.kind != "?:" or term.children[0].kind != "==":
            return term
        test, missing, present = term.children
        tested, null = test.children
        if tested.kind != "assign" or tested.text != b"=" or not null.is_word(b"null"):
            return term
        name, value = tested.children
        variable = name.variable
        # Beside its declaration, it is set once, tested up to twice, and read once.
        if not variable or variable.keyword != "var" or mentions[variable] > 4:
            return term
        raised = if_present(value, name, present, missing)
        if raised is None or variable in set(raised.variables):
            return term
        return raised.in_place_of(term)

    return rule
