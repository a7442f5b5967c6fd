"""With `keepNames`, esbuild tells each function and class the name that it had in the source.

const retry = /* @__PURE__ */ __name(() => again(), "retry");
__name(wait, "wait");
"""

from patcher.bundlers.numbered_names import stem
from patcher.syntax.normal.terms import BLOCK, Term


def without_kept_name(term: Term) -> Term:
    if _is_naming(term):
        return term.children[1].children[0]
    if term.kind in (BLOCK, "members"):
        return term.respelled(child for child in term.children if not _only_names(child))
    return term


def _is_naming(term: Term) -> bool:
    callee = term.children[0].variable if term.kind == "call" else None
    is_helper = callee is not None and stem(callee.name) == "__name"
    return is_helper and len(term.children[1].children) == 2


def _only_names(step: Term) -> bool:
    """What is left of `__name(wait, "wait");`, and of `static { __name(this, "Pool"); }`."""
    if step.kind == "static":
        return not step.children[0].children and b"__name" in (step.node.text if step.node else b"")
    is_bare = step.kind == "expression" and not step.children[0].children
    return is_bare and step.node is not None and step.node.text.startswith(b"__name")
