"""Names for the variables of a tree that was put together, so that each mention means its own."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import count, zip_longest

from patcher.syntax.normal.terms import BLOCK, FUNCTION, Reach, Term, Variable, substituted, targets


class OutOfScope(Exception):
    def __init__(self, variable: Variable) -> None:
        self.variable = variable


def with_distinct_names(root: Term, keep: Container[Variable] = ()) -> Term:
    """Renames each local that would hide another variable. Of two, one in `keep` stays.

    Raises OutOfScope for a local that is mentioned where it is not declared.
    """
    taken = {variable.name for variable in root.variables}
    while clashing := _Scopes(keep).clashes(root):
        fresh = {
            old: Variable(_unused(old.name, taken), old.reach, old.keyword) for old in clashing
        }
        root = renamed(root, fresh)
    return root


def renamed(root: Term, variables: Mapping[Variable, Variable]) -> Term:
    def new(term: Term) -> Term | None:
        if term.variable not in variables or term.variable is None:
            return None
        name = term.edited()
        name.variable = variables[term.variable]
        return name

    return substituted(root, new)


def _unused(name: str, taken: set[str]) -> str:
    bare, mark = name.removesuffix(":"), ":" * name.endswith(":")
    found = next(new for number in count(1) if (new := f"{bare}${number}{mark}") not in taken)
    taken.add(found)
    return found


def declared_by_scope(term: Term) -> Iterator[Term]:
    """The names that hold throughout this term, and not outside it."""
    if term.kind == FUNCTION:
        yield from targets(term.children[0])
        steps = term.children[1].own_code()
        yield from (name for step in steps if step.spelling == "var" for name in targets(step))
        # They share a scope with the parameters, as far as declaring a name twice goes.
        yield from declared_by_scope(term.children[1])
    elif term.kind in (BLOCK, "cases"):
        blocks = [term] if term.kind == BLOCK else [case.children[1] for case in term.children]
        for step in (step for block in blocks for step in block.children):
            if step.kind in ("hoisted", "declared class"):
                yield step.children[0]
            elif step.kind == "declaration" and step.spelling != "var":
                yield from targets(step)
    elif term.kind == "static":
        steps = term.children[0].own_code()
        yield from (name for step in steps if step.spelling == "var" for name in targets(step))
    elif term.kind in ("for", "each"):
        head = term.children[0]
        yield from targets(head) if head.kind == "declaration" and head.spelling != "var" else ()
    elif term.kind in ("catch", "named", "label"):
        yield from targets(term.children[0])
    elif term.kind == "members":
        yield from (member.children[0] for member in term.children if member.children[0].variable)


class _Scopes:
    def __init__(self, keep: Container[Variable]) -> None:
        self._keep = keep
        self._visible: dict[str, list[Variable]] = defaultdict(list)
        self._found: dict[Variable, None] = {}

    def clashes(self, root: Term) -> list[Variable]:
        self._visit(root)
        return list(self._found)

    def _visit(self, term: Term) -> None:
        if variable := term.variable:
            self._mention(variable)
        names = (name.variable for name in declared_by_scope(term))
        own = dict.fromkeys(v for v in names if v and v.reach is Reach.LOCAL)
        by_name: dict[str, Variable] = {}
        for each in own:
            if by_name.setdefault(each.name, each) is not each:
                self._clash(each, by_name[each.name])
            self._visible[each.name].append(each)
        for child in term.children:
            self._visit(child)
        for each in own:
            self._visible[each.name].pop()

    def _mention(self, variable: Variable) -> None:
        visible = self._visible[variable.name.partition(".")[0]]
        if variable.reach is Reach.LOCAL and variable not in visible:
            raise OutOfScope(variable)
        if visible and visible[-1] is not variable and variable.reach is not Reach.PATH:
            self._clash(visible[-1], variable)

    def _clash(self, inner: Variable, outer: Variable) -> None:
        is_outer_free = outer.reach is Reach.LOCAL and outer not in self._keep
        if inner not in self._found and outer not in self._found:
            self._found[outer if inner in self._keep and is_outer_free else inner] = None


def declared_twice(root: Term) -> Variable | None:
    for term in root.walk():
        by_name: dict[str, Variable] = {}
        for variable in (name.variable for name in declared_by_scope(term) if name.variable):
            if by_name.setdefault(variable.name, variable) is not variable:
                return variable
    return None


def is_same_program(one: Term, other: Term) -> bool:
    """Whether two trees differ only in what their locals are called."""
    pairs: dict[Variable, Variable] = {}
    for a, b in zip_longest(one.walk(), other.walk()):
        if (
            a is None
            or b is None
            or (a.kind, a.text, len(a.children)) != (b.kind, b.text, len(b.children))
        ):
            return False
        if a.variable and b.variable:
            reaches = {a.variable.reach, b.variable.reach}
            if Reach.LOCAL not in reaches:
                is_same = a.variable.name == b.variable.name or reaches == {Reach.SELF}
            else:
                is_same = (
                    len(reaches) == 1 and pairs.setdefault(a.variable, b.variable) is b.variable
                )
            if not is_same:
                return False
    return len(set(pairs.values())) == len(pairs)
