"""Where the definition that a patch has kept as its base is in this release."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.lookalikes import Search
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import is_unit, unit_around
from patcher.bundle.users import Use
from patcher.bundlers.chunk_names import unhashed
from patcher.bundlers.numbered_names import ANY_SUFFIX
from patcher.engine.locate.candidates import are_nested
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.tracing import used_by
from patcher.merge.conflicts import conflict_of_texts
from patcher.merge.identity import Finding, Verdict, holds_little, judge
from patcher.syntax.normal.terms import BLOCK, STRING, Reach
from patcher.syntax.parse.module import Unreadable

# Of two candidates that no name tells apart, the better must lead by this much. A sibling that
# was copied and changed in one line of ten is about so far behind.
_LEAD = 0.08
_MOST_OFFERED = 5  # in place of one that is not found; a person reads them all
_MOST_MENTIONS = 500  # of one name in a file; the code around each is parsed
_MUCH_TEXT = 150  # bytes of strings and property names; siblings share a message, and not two


class NotFound(Drift):
    def __init__(
        self,
        message: str,
        likeliest: Sequence[Copy] = (),
        unsure: Sequence[Copy] = (),
        is_ambiguous: bool = False,
    ) -> None:
        super().__init__(message)
        self.likeliest = likeliest
        self.unsure = unsure  # those that could be it, for all that their code says
        self.is_ambiguous = is_ambiguous


class Sought(NamedTuple):
    copy: Copy
    file: str  # where it was
    uses: Sequence["SoughtUse"] = ()


class SoughtUse(NamedTuple):
    user: Sought
    name: str


class _Candidate(NamedTuple):
    copy: Copy
    verdict: Verdict


class HomeFinder:
    def __init__(
        self, bundle: Bundle, paths: Paths, finder: CopyFinder, is_own_release: bool
    ) -> None:
        self._bundle = bundle
        self._paths = paths
        self._finder = finder
        self.is_own_release = is_own_release

    def home_of(self, sought: Sought, rivals: Sequence[Copy] = ()) -> Copy:
        """Its best copy. `rivals` are other forms of it that count too. Raises NotFound."""
        one, forms = sought.copy, [sought.copy, *rivals]
        own = [path for path in self._paths([b""]) if is_same_file(path, sought.file)]
        tried: list[_Candidate] = []

        def try_new(found: Iterable[Copy]) -> None:
            seen = {each.copy.key for each in tried}
            fresh = (copy for copy in found if copy.key not in seen)
            tried.extend(_Candidate(copy, _best_verdict(forms, copy)) for copy in fresh)

        for found, is_by_words in self._searches(one, own):
            try_new(found)
            if home := self._best(sought, tried, is_final=bool(one.name) or is_by_words):
                self._explain(one, tried, home)
                return home
        if one.written.kind == BLOCK and holds_little(one):
            try_new(self._with_its_names(one, own))
        home = self._by_users(sought) or self._only_same_code(sought, tried)
        self._explain(one, tried, home)
        if home is None:
            raise self._not_found(sought, tried)
        return home

    def _searches(self, one: Copy, own: list[str]) -> Iterator[tuple[Iterator[Copy], bool]]:
        """Its own file is the likeliest, a name is the surest, and minified giants are slowest."""
        search = Search(self._bundle, one)
        others = [path for path in self._paths(search.needles(is_later=True)) if path not in own]
        packed = [path for path in others if self._bundle.is_packed(path)]
        readable = [path for path in others if path not in packed]
        for groups in ([own, readable], [packed]):
            for find in (search.named, search.by_words):
                for paths in groups:
                    yield chain.from_iterable(map(find, paths)), find == search.by_words

    def _with_its_names(self, one: Copy, paths: Sequence[str]) -> Iterator[Copy]:
        """The code that uses all the outer names of a statement, which may have no words at all."""
        names = sorted(self._outer_names(one), key=len, reverse=True)
        for module in map(self._bundle.module, paths if names else ()):
            offsets = islice(module.mentions(names[0].encode(), ANY_SUFFIX), _MOST_MENTIONS)
            units = {
                (u.start, u.end): u
                for u in (unit_around(module.tree_at(at).at(at)) for at in offsets)
            }
            for unit in filter(is_unit, units.values()):
                copy = copy_at(self._bundle, module, unit)
                with suppress(Unreadable):
                    if self._outer_names(copy) >= set(names):
                        yield copy

    def _outer_names(self, copy: Copy) -> set[str]:
        """A minifier's names hold only within one release."""
        outer = (v for v in copy.outer.values() if v.reach is Reach.OUTER)
        return {copy.lasting_name(v) or v.name * self.is_own_release for v in outer} - {""}

    def check_gone(self, sought: Sought, error: NotFound) -> None:
        """Code that is not found may be there in another form, and still run. Raises Drift."""
        one = sought.copy
        if error.is_ambiguous:
            raise error
        if self.is_own_release:
            return
        left = list(error.unsure)
        if one.written.kind == BLOCK:
            names, words = self._outer_names(one), one.rough_words
            if not names and holds_little(one):
                raise error
            paths = self._paths([max(names, key=len).encode()]) if names else []
            users = self._with_its_names(one, paths)
            left += islice((c for c in users if 2 * len(words & c.rough_words) >= len(words)), 1)
        if left:
            reason = "upstream has changed or moved what the patch deletes"
            conflict = conflict_of_texts(reason, one.text(), b"", left[0].laid_out())
            raise Drift(conflict.described(left[0].place))

    def _best(self, sought: Sought, tried: list[_Candidate], is_final: bool) -> Copy | None:
        one = sought.copy
        if self.is_own_release:  # a minifier's name holds, and so does a number
            for each in tried:
                is_there = each.copy.module.path == sought.file and each.verdict.likeness == 1
                if is_there and each.copy.spelled_name == one.spelled_name != "":
                    return each.copy
        same = [each for each in tried if each.verdict.finding is Finding.SAME]
        if not same or not is_final:
            return None

        def rank(each: _Candidate) -> tuple[bool, float, bool, bool]:
            is_labelled = bool(one.source and each.copy.source == one.source)
            is_there = is_same_file(each.copy.module.path, sought.file)
            return is_labelled, each.verdict.likeness, is_there, not each.copy.is_minified

        best, *rest = sorted(same, key=rank, reverse=True)
        for other in rest:
            is_close = (
                rank(other)[0] == rank(best)[0]
                and other.verdict.likeness > best.verdict.likeness - _LEAD
            )
            is_exact = best.verdict.likeness == 1 > other.verdict.likeness
            if is_close and not is_exact and not self._are_copies(best.copy, other.copy):
                if found := self._by_users(sought):
                    return found
                if rank(best)[2] > rank(other)[2]:
                    continue
                places = f"{best.copy.place} and {other.copy.place}"
                message = f"{places} could each be {one.title}"
                raise NotFound(message, [best.copy, other.copy], is_ambiguous=True)
        return best.copy

    def _are_copies(self, one: Copy, other: Copy) -> bool:
        if one.module is other.module:
            is_labelled_alike = bool(one.source) and one.source == other.source
            return are_nested(one, other) or (is_labelled_alike and one.name == other.name)
        return judge(one, other).finding is not Finding.OTHER

    def _by_users(self, sought: Sought) -> Copy | None:
        for use in sought.uses:
            with suppress(NotFound):
                user = self.home_of(use.user)
                if used := used_by(Use(use.user.copy, use.name), user)[0]:
                    self._finder.explanations.add(
                        sought.copy, used, True, f"{user.title} at {user.place} uses it"
                    )
                    return used
        return None

    def _only_same_code(self, sought: Sought, tried: list[_Candidate]) -> Copy | None:
        """Code that holds little is itself if nothing else in its file is the same."""
        one = sought.copy
        # With so much text in common, it is the function that it calls which has been rewritten.
        is_wordy = sum(len(text) for _, text in one.words) >= _MUCH_TEXT
        same = [
            copy
            for copy, verdict in tried
            if verdict.likeness == 1 and (is_wordy or verdict.finding is Finding.UNSURE)
        ]
        there = [copy for copy in same if is_same_file(copy.module.path, sought.file)]
        named = [copy for copy in same if one.name and copy.name == one.name]
        found = named or (
            there
            if len(one.words) > 1
            or one.written.kind == BLOCK
            or any(kind == STRING for kind, _ in one.words)
            else []
        )
        return found[0] if len({copy.module.path for copy in found}) == len(found) > 0 else None

    def _explain(self, one: Copy, tried: list[_Candidate], home: Copy | None) -> None:
        for copy, verdict in tried:
            if (home and copy.key == home.key) or verdict.finding is not Finding.SAME:
                self._finder.explanations.add(
                    one, copy, home is not None and copy.key == home.key, verdict.reason
                )

    def _not_found(self, sought: Sought, tried: list[_Candidate]) -> NotFound:
        likeliest = sorted(tried, key=lambda each: -each.verdict.likeness)[:_MOST_OFFERED]
        lines = [f"{sought.copy.title}, which was in {sought.file}, is not found"]
        lines += [
            f"nearest: {c.title} at {c.place}, {verdict.reason}" for c, verdict in likeliest[:1]
        ]
        unsure = [copy for copy, verdict in likeliest if verdict.finding is not Finding.OTHER]
        is_repeated = any(
            verdict.likeness == 1
            and copy.written.kind == BLOCK
            and is_same_file(copy.module.path, sought.file)
            for copy, verdict in likeliest
        )
        return NotFound("\n".join(lines), [each.copy for each in likeliest], unsure, is_repeated)


def _best_verdict(forms: Sequence[Copy], copy: Copy) -> Verdict:
    """No form can do better than one with the very same text, which is also quick to judge."""
    same = [form for form in forms if form.node.text == copy.node.text]
    return max(judge(form, copy, is_later=True) for form in same or forms)


def is_same_file(path: str, other: str) -> bool:
    """But for the hash in its name."""
    return path == other or (unhashed(path) == unhashed(other) != other)
