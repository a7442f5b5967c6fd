"""Every copy of a definition. A build that holds its users has one, or has it folded into them."""

import posixpath
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from itertools import islice

from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import unit_around
from patcher.bundle.users import Use, readers_of, uses_of
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.bundlers.enums import enum_part
from patcher.bundlers.lowered_syntax import has_es2015, newer_syntax
from patcher.engine.locate.candidates import Candidates
from patcher.engine.locate.findings import Copies, Explanations, Paths
from patcher.engine.locate.misses import Drift, skip_advice, unreachable
from patcher.engine.locate.tracing import USERS_OF_A_CONSTANT, Tracer, copies_of_users
from patcher.merge.identity import LONG_WORD, holds_its_module, holds_little, judge
from patcher.syntax.normal.terms import BLOCK, Reach

# Of its words, in minified code that is not its copy. Two functions on one subject share half.
_HELD_BY_HOST = 0.9
_KEPT_IN_ES5 = 0.75  # of its words; it loses such as `constructor`
# So many of its words seldom stand together in other code. With fewer, the file must tell.
_TELLING_WORDS = 4


class CopyFinder:
    def __init__(self, bundle: Bundle, paths: Paths) -> None:
        self.explanations = Explanations()
        self.known: Container[tuple[str, int, int]] = ()  # copies that need no judging
        self._bundle = bundle
        self._paths = paths

    def copies_of(self, one: Copy, uses: Sequence[Use] = (), is_traced: bool = True) -> Copies:
        """Without `one` itself. `uses` are those that are known from elsewhere. Raises Drift."""
        candidates = self._judged(one)
        told = self._tracer(one, candidates).trace(uses) if is_traced else set()
        candidates.settle_the_unsure(told, may_drift=True)
        if is_traced:
            self._follow_callee(one, candidates.copies)
            self._check_hosts(one, candidates, told)
            self._check_older_builds(one, candidates, told)
            self._check_enum(one)
        return candidates.copies

    def reachable_copies(self, one: Copy) -> list[Copy]:
        """Those that stand as definitions. Where a build has it inlined too is not asked."""
        candidates, told = self._judged(one), set[str]()
        if candidates.unsure or holds_little(one):
            with suppress(Drift):
                told = self._tracer(one, candidates).trace()
        candidates.settle_the_unsure(told)
        return list(candidates.copies.found.values())

    def sure_copies(self, one: Copy, paths: Iterable[str]) -> list[Copy]:
        """In these files, by what they hold alone."""
        candidates = self._judged(one, paths)
        candidates.settle_the_unsure()
        return list(candidates.copies.found.values())

    def _judged(self, one: Copy, paths: Iterable[str] | None = None) -> Candidates:
        candidates = Candidates(self._bundle, one, self.explanations, self.known)
        likely = self._paths(candidates.search.needles()) if paths is None else paths
        candidates.judge_those_in(likely)
        return candidates

    def _tracer(self, one: Copy, candidates: Candidates) -> Tracer:
        return Tracer(self._bundle, self._paths, one, candidates, self.explanations)

    def _follow_callee(self, one: Copy, copies: Copies) -> None:
        """A statement has no users, so it is sought among those of what it calls. Raises Drift."""
        if not (used := _first_callee(one)):
            return
        for callee in CopyFinder(self._bundle, self._paths).reachable_copies(used):
            if callee.module.path in {*copies.paths(), one.module.path} or not callee.is_minified:
                continue
            if holds_its_module(one, callee.module.code) and (step := self._caller(one, callee)):
                copies.found[step.key] = step
                self.explanations.add(one, step, True, f"the same code, which uses {callee.title}")

    def _caller(self, statement: Copy, callee: Copy) -> Copy | None:
        uses = islice(uses_of(self._bundle, callee), USERS_OF_A_CONSTANT)
        steps = [use.user for use in uses if use.user.written.kind == BLOCK]
        same = [step for step in steps if judge(statement, step).likeness == 1]
        if steps and len(same) != 1:
            raise unreachable(statement, (same or steps)[0], "cannot be told from other statements")
        return same[0] if same else None

    def _check_enum(self, one: Copy) -> None:
        """A build with a member's value in place of its name would keep the old value."""
        if not one.module.path or not (part := enum_part(one.node)):
            return
        for member in part.members:
            uses = list(readers_of(self._bundle, part.name, member))
            for _, twin, _ in copies_of_users(self._bundle, uses, self._paths):
                if member not in twin.rough_words:
                    how = f"has the value of `{member.decode()}` folded into it"
                    raise unreachable(one, twin, how)

    def _check_hosts(self, one: Copy, candidates: Candidates, told: set[str]) -> None:
        """Minified code that holds all that it does, though no copy was found there."""
        search, accounted = candidates.search, {*candidates.copies.paths(), *told, one.module.path}
        if len(search.words) < 3 or len(search.words[0]) < LONG_WORD or one.is_minified:
            return
        paths = self._paths(search.needles())
        for path in (p for p in paths if p not in accounted and self._bundle.is_packed(p)):
            for at in search.places(path, _HELD_BY_HOST):
                module = self._bundle.module(path)
                host = copy_at(self._bundle, module, unit_around(module.tree_at(at).at(at)))
                # The same code, which was not taken, has been shown to be another definition.
                if host.name or not _holds(host, one) or judge(one, host).likeness == 1:
                    continue
                if any(_holds(other, one) for other in candidates.with_other_names(paths)):
                    return
                how = "holds its code in a form that cannot be laid beside it"
                raise unreachable(one, host, how)

    def _check_older_builds(self, one: Copy, candidates: Candidates, told: set[str]) -> None:
        """In ES5, a class, a generator or a loop is too unlike its source to be taken for it."""
        bundle, search, copies = self._bundle, candidates.search, candidates.copies
        if not one.module.path or not newer_syntax(one.node):
            return
        accounted = {*copies.paths(), *told, *(each.copy.module.path for each in copies.folded)}
        for path in self._paths(search.words[:2] or [b""]):
            if (
                path in accounted
                or path == one.module.path
                or has_es2015(code := bundle.read(path))
            ):
                continue
            is_telling = len(search.words) >= _TELLING_WORDS or (one.name and search.named(path))
            is_its_file = _file_stem(path) == _file_stem(one.module.path)
            if not (is_telling or is_its_file or holds_its_module(one, code)):
                continue
            places = search.places(path, _KEPT_IN_ES5) if search.words else [0]
            older = (other for other in accounted if not has_es2015(bundle.read(other)))
            if places and not any(bundle.builds.load_together(path, other) for other in older):
                raise Drift(
                    f"{one.title} seems to have a copy at {bundle.module(path).place(places[0])}, "
                    f"in ES5, which cannot be laid beside it\n{skip_advice(path)}"
                )


def _file_stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _first_callee(statement: Copy) -> Copy | None:
    is_statement = statement.written.kind == BLOCK and not is_bookkeeping(statement.node)
    if not is_statement or not statement.module.path:
        return None
    calls = (term.children[0] for term in statement.written.own_code() if term.kind == "call")
    names = (v.name for callee in calls for v in callee.variables if v.reach is Reach.OUTER)
    return next(filter(None, map(statement.around.definition, names)), None)


def _holds(host: Copy, one: Copy) -> bool:
    return len(one.rough_words & host.rough_words) >= _HELD_BY_HOST * len(one.rough_words)
