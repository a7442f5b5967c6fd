"""Selectors that match a release built from the new source, and not the installed one.

They are whole expressions of the new code, with a hole for whatever a bundler may fold away.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise

from msgspec import convert

from patcher.authoring.backport.carrying import Carried
from patcher.authoring.backport.comparison import Comparison
from patcher.authoring.backport.constants import literal_of, with_literals
from patcher.authoring.backport.declarations import Declaration, SourceFile
from patcher.authoring.backport.hunks import local_names, outline
from patcher.authoring.backport.patterns import one_or_all, pattern_of
from patcher.authoring.backport.recognizing import Located
from patcher.authoring.backport.rendering import is_lazy_import
from patcher.authoring.backport.sources import SourceTree
from patcher.bundle.scripts import Bundle
from patcher.bundlers.source_labels import has_path_comments
from patcher.engine.compiling import compile_selector
from patcher.engine.link.imports import is_importable
from patcher.patchfile.schema import BadPatch, SelectorTable
from patcher.patchfile.writing import Table
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.normal.sameness import key_of
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node, unparenthesized
from patcher.syntax.scope.bindings import REFERENCES, local_binding
from patcher.syntax.scope.links import Imported

_MOST_PER_DECLARATION = 3
_BLOCKS = ("statement_block", "object", "class_body")
_BRACKETS = {"statement_block": "{;}", "object": "{,}", "array": "[,]"}


def evidence_for(
    carried: Sequence[Carried],
    comparison: Comparison,
    bundle: Bundle,
    partial_trees: Sequence[SourceTree],
) -> list[Table] | None:
    """None unless it tells each declaration from the release's, and from its partly fixed forms."""
    subjects = {new: one for one in carried for new in one.defines}
    subjects |= {one.new: one for one in carried}
    tables = []
    for new, one in subjects.items():
        is_added = new is not one.new
        if is_added and literal_of(new.value, new.file, comparison.new):
            continue  # its value shows in its users
        keys = {"inside": new.name} if is_added else dict(one.located.selector or {})
        keys.pop("source", None)  # a later release may have moved it to another file
        evidence = _Evidence(new, keys, one.located, comparison.new, bundle)
        earlier = [] if is_added else [(one.old, comparison.old)]
        for tree in partial_trees:
            version = tree.file(new.file.path).declarations.get(new.name)
            earlier += [(version, tree)] if version else []
        for old, tree in earlier:
            found = evidence.against(old, tree) if one.located.is_readable or not is_added else []
            if not found and (
                evidence.differs_from(old, tree) or (old is one.old and one.is_changed)
            ):
                return None
            tables += [table for table in found if table not in tables]
    return tables


class _Evidence:
    def __init__(
        self, new: Declaration, keys: Table, located: Located, tree: SourceTree, bundle: Bundle
    ) -> None:
        self._new = new
        self._keys = keys
        self._is_readable = located.is_readable
        self._renames_locals = not located.is_readable or has_path_comments(
            located.copies[0].module.code
        )
        self._tree = tree
        self._bundle = bundle
        self._mentions = local_names(new.node)

    def differs_from(self, old: Declaration, tree: SourceTree) -> bool:
        return key_of(with_literals(old, tree)) != key_of(with_literals(self._new, self._tree))

    def against(self, old: Declaration, tree: SourceTree) -> list[Table]:
        if not self.differs_from(old, tree):
            return []
        had = set(map(_clause_key, _clauses(old.value)))
        values = partial(self._new_values, old, tree)
        changed = [c for c in _clauses(self._new.value) if _clause_key(c) not in had or values(c)]
        found = self._telling(self._alternatives(changed, values), old)
        return found or self._telling(self._neighbours(old), old)

    def _telling(self, candidates: Iterator[list[str]], old: Declaration) -> list[Table]:
        usable = ([find for find in finds if self._is_news(find, old)] for finds in candidates)
        chosen = islice(filter(None, usable), _MOST_PER_DECLARATION)
        return [{**self._keys, "find": one_or_all(finds)} for finds in chosen]

    def _is_news(self, find: str, old: Declaration) -> bool:
        try:
            selector = compile_selector(convert({**self._keys, "find": find}, SelectorTable), "")
            modules = map(self._bundle.module, self._bundle.holding(selector.needles))
            in_source = selector._replace(has=()).matches_in(
                Module("", old.node.code), old.node, Spelling.ANY
            )
            in_bundle = (m for module in modules for m in selector.matches(module, Spelling.ANY))
            return next(chain(in_source, in_bundle), None) is None
        except (BadPatch, Unreadable):
            return False

    def _alternatives(
        self, clauses: list[Node], new_values: Callable[[Node], dict[Node, str]]
    ) -> Iterator[list[str]]:
        """The patterns for each clause, the longest clause first."""
        stable = [part for clause in clauses for part in self._stable_parts(clause)]
        found = []
        for clause in stable:
            if clause.kind == "shorthand_property_identifier":
                found.append([f"{clause.name}: $_", f"{{ $$$, {clause.name}, $$$ }}"])
            elif clause.kind != "identifier" or new_values(clause):
                holes = self._holes(clause)
                values = new_values(clause)
                unfolded = {n: h for n, h in holes.items() if not any(v.holds(n) for v in values)}
                found.append([pattern_of(clause, h, _BLOCKS) for h in (holes | values, unfolded)])
        return iter(sorted(found, key=lambda finds: -len(finds[0])))

    def _stable_parts(self, node: Node) -> Iterator[Node]:
        """A value that is folded into a string changes the shape around it."""
        inner = node.walk(lambda part: part.kind not in _BLOCKS and not self._is_computed(part))
        if not any(self._is_reshaped(part) for part in inner):
            yield node
        elif not is_lazy_import(node) and node.text != b"process.env.NODE_ENV":
            for part in node.parts:
                yield from self._stable_parts(unparenthesized(part))

    def _is_reshaped(self, node: Node) -> bool:
        if is_lazy_import(node) or node.text == b"process.env.NODE_ENV":
            return True
        return node.kind == "template_substitution" and self._literal(node.parts[0]) is not None

    def _is_computed(self, node: Node) -> bool:
        return node.kind == "binary_expression" and self._literal(node) is not None

    def _literal(self, node: Node) -> str | None:
        return literal_of(node, self._new.file, self._tree)

    def _is_single_use(self, use: Node) -> bool:
        binding = local_binding(use.name, use) if use.kind in REFERENCES else None
        declarator = binding.node.parent if binding else None
        if not declarator or declarator.kind != "variable_declarator":
            return False
        value = declarator.get("value")
        is_literal = value is not None and value.kind in ("number", "string", "true", "false")
        return is_literal or self._mentions[use.name] == 2

    def _holes(self, clause: Node) -> dict[Node, str]:
        return {
            node: "$_"
            for node in clause.walk()
            if (node.kind in REFERENCES and self._may_change(node)) or self._is_computed(node)
        }

    def _may_change(self, use: Node) -> bool:
        if local_binding(use.name, use):
            return self._renames_locals or self._is_single_use(use)
        meaning = self._tree.meaning(self._new.file, use.name)
        if meaning is None or not self._is_readable:
            return meaning is not None
        if isinstance(meaning, Imported):
            return meaning.name != use.name or not is_importable(self._bundle, meaning.specifier)
        if isinstance(meaning, SourceFile):
            return True
        return meaning.name != use.name or self._literal(use) is not None

    def _new_values(self, old: Declaration, tree: SourceTree, clause: Node) -> dict[Node, str]:
        """The constants and sums in it that the change gives another value."""
        found = {}
        for node in clause.walk(lambda part: part.kind not in _BLOCKS):
            if node.kind in ("identifier", "binary_expression") and (new := self._literal(node)):
                is_kept = new == literal_of(node, old.file, tree)
                if not is_kept or node.text not in old.node.text:
                    found[node] = new
        return found

    def _neighbours(self, old: Declaration) -> Iterator[list[str]]:
        """For code that was only removed or moved: two new neighbours, or the new parameters."""
        had = {key for key, _, _ in _adjacent(old.value)}
        for key, kind, pair in _adjacent(self._new.value):
            if key not in had:
                opening, separator, closing = iter(_BRACKETS[kind])
                first, second = (
                    [pattern_of(n, self._holes(n), _BLOCKS).rstrip(";")] if n else [] for n in pair
                )
                items = [*(["$$$"] if first else []), *first, *second, *(["$$$"] if second else [])]
                yield [f"{opening} {f'{separator} '.join(items)} {closing}"]
        yield [pattern_of(self._new.value, self._holes(self._new.value), _BLOCKS)]


def _clause_key(clause: Node) -> object:
    has_blocks = any(part is not clause and part.kind in _BLOCKS for part in clause.walk())
    return outline(clause).skeleton if has_blocks else key_of(clause)


def _clauses(node: Node) -> Iterator[Node]:
    """Each expression that a statement holds, and each item of an object or of an array."""
    for inner in node.walk():
        holder = inner.parent
        if inner.is_token or holder is None or inner.kind in (*_BLOCKS, "array"):
            continue
        is_structure = inner.kind.endswith(
            ("_statement", "_declaration", "_clause", "_body", "_block")
        )
        is_held = holder.kind.endswith("_statement") or holder.kind in (
            "object",
            "array",
            "switch_case",
        )
        is_value = holder.kind == "variable_declarator" and inner.field == "value"
        is_table = inner.kind == "pair" and inner.parts[-1].kind == "array"
        if (is_held or is_value) and not (is_structure or is_table or inner.field == "left"):
            yield unparenthesized(inner)
        elif inner.kind == "assignment_pattern":
            yield inner


def _adjacent(node: Node) -> Iterator[tuple[object, str, tuple[Node | None, Node | None]]]:
    for holder in node.walk():
        if holder.kind in _BRACKETS:
            for pair in pairwise([None, *holder.parts, None]):
                key = tuple(item and outline(item).skeleton for item in pair)
                yield key, holder.kind, pair
