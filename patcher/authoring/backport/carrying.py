"""Carrying every declaration that a merge changed, and each one that the build folded it into."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from patcher.authoring.backport.comparison import Comparison
from patcher.authoring.backport.declarations import Declaration, free_references
from patcher.authoring.backport.edits import EditWriter
from patcher.authoring.backport.exports import export_edits
from patcher.authoring.backport.hunks import Differ, Unaligned
from patcher.authoring.backport.locating import Locator
from patcher.authoring.backport.needs import Needs
from patcher.authoring.backport.parts import CannotCarry, Part, Parts
from patcher.authoring.backport.recognizing import Located, spelling_in
from patcher.bundle.copies import Copy
from patcher.engine.locate.misses import Drift
from patcher.errors import PatcherError
from patcher.patchfile.writing import Table
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import value_of

# Raises Drift unless the engine can make all of these edits, with these `[[define]]` tables.
TryEdits = Callable[[list[Table], list[Table]], object]


class Carried(NamedTuple):
    old: Declaration
    new: Declaration
    located: Located
    edits: list[Table]
    defines: dict[Declaration, Table]
    is_changed: bool  # in itself, or in the meaning of a name


class Carrier:
    def __init__(
        self, comparison: Comparison, locator: Locator, parts: Parts, trial: TryEdits
    ) -> None:
        self.carried: dict[Declaration, Carried] = {}
        self._exports: list[Table] = []
        self._exported: dict[Declaration, Table] = {}  # what those need defined
        self._comparison = comparison
        self._locator = locator
        self._parts = parts
        self._trial = trial
        self._stale: dict[Declaration, set[str]] = {}  # by what has to be carried
        self._pending: list[Declaration] = []
        self._changed: set[Declaration] = set()
        self._followed: set[Declaration] = set()
        self._reached: set[str] = set()  # the files whose code is known to be in the bundle

    @property
    def edits(self) -> list[Table]:
        return [*(edit for one in self.carried.values() for edit in one.edits), *self._exports]

    @property
    def defines(self) -> dict[Declaration, Table]:
        own = {new: table for one in self.carried.values() for new, table in one.defines.items()}
        return self._exported | own

    def carry(self, paths: Sequence[str]) -> None:
        self._comparison.new.load_imports(map(self._comparison.new.file, paths))
        for path in paths:
            with self._guarded(path):
                self._queue_changes(path)
        for path in paths:
            if not self._parts.is_left_out(f"{path}:exports"):
                with self._guarded(f"{path}:exports"):
                    self._carry_exports(path)
        while self._pending:
            old = self._pending.pop(0)
            with self._guarded(old.part):
                self._carry(old)
        for path in paths:
            self._account_for(path)

    @contextmanager
    def _guarded(self, part: str) -> Iterator[None]:
        try:
            yield
        except (CannotCarry, Drift, Unreadable) as error:
            self._parts.block(part, error)

    def _queue_changes(self, path: str) -> None:
        comparison = self._comparison
        for old in comparison.old.file(path).declarations.values():
            if new := comparison.latter(old):
                stale = comparison.changed_meanings(old, new)
                if stale or old.key != new.key:
                    self._changed.add(old)
                    self._queue(old, stale)
        for old in comparison.redirected_exports(path):
            for use in comparison.old.uses_of(old):
                if use.user:
                    self._changed.add(use.user)
                    self._queue(use.user, {use.name})

    def _carry_exports(self, path: str) -> None:
        comparison, bundle = self._comparison, self._locator.bundle
        needs = Needs(comparison, self._locator, self._stale)
        if edits := [*export_edits(comparison.old.file(path), comparison.new, bundle, needs)]:
            self._trial(edits, list(needs.defines.values()))
            self._follow_up(needs)
            self._exports += edits
            self._exported |= needs.defines
            self._parts.carried.append(Part(f"{path}:exports", "new"))

    def _follow_up(self, needs: Needs) -> None:
        """A build folds a variable that nothing assigns, and drops one that nothing reads."""
        for state in needs.state:
            self._follow(state)
        for trimmed in needs.trimmed:
            self._queue(trimmed, set())

    def _queue(self, old: Declaration, stale: set[str]) -> None:
        is_news = old not in self._stale or stale - self._stale[old]
        self._stale.setdefault(old, set()).update(stale)
        if is_news and old not in self._pending and not self._parts.is_left_out(old.part):
            self._pending.append(old)

    def _carry(self, old: Declaration) -> None:
        new = self._comparison.latter(old)
        if new is None:
            return
        located = self._locator.locate(old)
        if old.is_destructured or new.is_destructured:
            raise CannotCarry("it is declared by destructuring")
        if not (located and located.selector):
            self._check_replaceable(old, located)
            self._follow(old)
            return
        if _can_be_folded(old):
            self._follow(old)
        self._reached.add(old.file.path)
        self.carried[old] = self._written(old, new, located)

    def _check_replaceable(self, old: Declaration, located: Located | None) -> None:
        """One that cannot be edited gets a new definition, which only its users can be led to."""
        is_hidden = not located and self._locator.may_hide(old.file, old.node)
        is_root = is_hidden and not self._comparison.old.uses_of(old)
        if is_root or (located and self._locator.is_exported(located)):
            raise CannotCarry("it cannot be told apart from other code in the bundle")

    def _follow(self, old: Declaration) -> None:
        """Queues the users that have its old value or code in place of its name."""
        if old in self._followed:
            return
        self._followed.add(old)
        own = self._locator.locate(old)
        is_kept = bool(own and (own.selector if old in self._stale else own.imported))
        for file, user, name in self._comparison.old.uses_of(old):
            located = self._locator.locate(user) if user else None
            is_built = bool(located or self._locator.label(file.path))
            if user is None:
                is_built = is_built or any(self._locator.may_hide(file, s) for s in file.statements)
            if is_built:
                self._reached.add(old.file.path)
            if user is None:
                if is_built and not (old.is_state and is_kept):
                    reason = f"it uses `{old.name}`, whose old value may have been folded into it"
                    self._parts.block(f"{file.path}:top-level", reason)
            elif not (located and is_kept and _still_names(user, name, old.name, located)):
                self._queue(user, {name})

    def _written(self, old: Declaration, new: Declaration, located: Located) -> Carried:
        def attempt(way: Callable[[EditWriter], list[Table]]) -> Carried:
            needs = Needs(self._comparison, self._locator, self._stale)
            edits = way(EditWriter(old, new, located, self._stale[old], needs))
            self._trial(edits, list(needs.defines.values()))
            self._follow_up(needs)
            return Carried(old, new, located, edits, needs.defines, old in self._changed)

        with suppress(Unaligned, Drift, PatcherError):
            return attempt(EditWriter.in_parts)
        try:
            return attempt(EditWriter.as_a_whole)
        except Unaligned:
            raise CannotCarry("its copies in the bundle would need different code") from None
        except PatcherError as error:
            raise CannotCarry(error.message.rstrip(".")) from None

    def _account_for(self, path: str) -> None:
        comparison, parts = self._comparison, self._parts
        before, after = comparison.old.file(path), comparison.new.file(path)
        defined = self.defines.keys()
        added = [d for d in after.declarations.values() if not comparison.former(d)]
        changed = [d for d in before.declarations.values() if d in self._stale]
        removed = [d for d in before.declarations.values() if not comparison.latter(d)]
        has_statements = comparison.has_other_statements(path)
        if not (added or changed or removed or has_statements):
            parts.passed_over.append(Part(path, "types, comments or imports"))
            return
        is_built = path in self._reached or self._locator.holds(before) or defined & {*added}
        if not is_built and (changed or has_statements):
            parts.block(path, "the package's scripts have none of its code")
            return
        if has_statements:
            parts.block(f"{path}:top-level", "it changes a top-level statement")
        for declaration in (*added, *removed):
            if declaration not in defined and _is_for_its_effect(declaration):
                parts.block(declaration.part, "it is there for its effect, and nothing uses it")
        parts.carried += [Part(d.part, "changed") for d in changed if d in self.carried]
        parts.carried += [Part(d.part, "new") for d in added if d in defined]
        unused = [d for d in added if d not in defined]
        unused += [d for d in changed if not self._locator.locate(d)]
        for d in unused:
            is_defined = comparison.latter(d) in defined if d in changed else False
            is_folded = any(d.name in self._stale[user] for user in self.carried)
            if is_defined or is_folded:
                parts.carried.append(Part(d.part, "changed, and the build had left it out"))
            else:
                parts.passed_over.append(Part(d.part, "the bundle does not use it"))


def _is_for_its_effect(declaration: Declaration) -> bool:
    file, name = declaration.file, declaration.name
    is_used = name in file.exports.values() or any(
        name in other.free_names for other in file.declarations.values()
    )
    return declaration.runs_code and not is_used


def _can_be_folded(declaration: Declaration) -> bool:
    if not declaration.is_function:
        return bool(declaration.keyword)
    body = declaration.value.get("body")
    return body is None or body.kind != "statement_block" or len(body.parts) <= 1


def _still_names(user: Declaration, name: str, original: str, located: Located) -> bool:
    """Whether each copy of the user has the name as often as its source has."""

    def count(node: Node, wanted: str) -> int:
        plain = Differ(user.node, ()).source_name
        return sum(wanted in (plain(use.name), use.name) for use in free_references(node))

    in_source = count(user.node, name)

    def in_copy(copy: Copy) -> int:
        names = [spelling_in(user, copy, name) or ""] if copy.is_minified else [name, original]
        return max(count(value_of(copy.node) or copy.node, each) for each in names)

    return bool(in_source) and all(in_copy(copy) >= in_source for copy in located.copies)
