"""The package's scripts as a plan sees them: which hold a word, and how they import each other."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import starmap
from typing import Any, TypeVar

import msgspec

from patcher.bundle.builds import Builds
from patcher.bundle.listing import (
    SCRIPTS,
    Listing,
    has_no_ending,
    is_script,
    is_selected,
    linked_files,
    unpatched_sizes,
)
from patcher.bundlers.chunk_names import QUOTED_PATH, STATIC_PATH
from patcher.bundlers.mangling import is_packed_file
from patcher.bundlers.module_references import likely_namespaces
from patcher.bundlers.wrappers import holds_modules
from patcher.host.capacity import cores, free_memory
from patcher.host.workers import in_workers
from patcher.store.store import Store
from patcher.store.transaction import changed_meanwhile
from patcher.syntax.parse.module import Module, Outline, Unreadable
from patcher.syntax.scope.links import Links, resolved

MAX_FILE_BYTES = 256 * 2**20  # five times the largest real bundle, and a file is held whole
_WORTH_A_WORKER = 2 * 2**20  # bytes of code
_WORTH_A_SURVEY = 2**24  # bytes; less is read in the time that a fork takes
_WORKER_BYTES = 100 * 2**20  # and six times its largest file

_T = TypeVar("_T")
_Seen = dict[str, tuple[int, Outline | None]]  # for each path, its hash and its outline


class Bundle:
    def __init__(self, sizes: Mapping[str, int], read: Callable[[str], bytes]) -> None:
        self.sizes = sizes
        self.scripts = sorted(
            path for path in sizes if path.endswith(SCRIPTS) or has_no_ending(path)
        )
        self._read = read
        self._holders: dict[bytes, list[str]] = {}
        self._links: dict[str, Links] = {}
        self._graphs: dict[str, frozenset[str]] = {}
        self._namespaces: dict[str, set[str]] = {}
        self._packed: dict[str, bool] = {}
        self._imported: dict[str, set[str]] = {}
        self._seen: _Seen = {}  # by workers

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> "Bundle":
        return cls({path: len(code) for path, code in files.items()}, files.__getitem__)

    def with_files(self, files: Mapping[str, bytes | None]) -> "Bundle":
        """Another bundle, in which these have other content, or are not there."""
        there = {path: content for path, content in files.items() if content is not None}
        sizes = {path: size for path, size in self.sizes.items() if path not in files}
        sizes |= {path: len(content) for path, content in there.items()}
        other = Bundle(sizes, lambda path: there[path] if path in there else self.read(path))
        other.scripts = [p for p in other.scripts if p not in there or is_script(p, there[p])]
        other._links = {path: links for path, links in self._links.items() if path not in files}
        return other

    def read(self, path: str) -> bytes:
        """A file's bytes, without keeping them."""
        if path in self._links:
            return self._links[path].module.code
        if self.sizes[path] > MAX_FILE_BYTES:
            raise Unreadable(f"{path} is over {MAX_FILE_BYTES >> 20} MB")
        code = self._read(path)
        if path in self._seen:
            self._check_unchanged(path, hash(code))
        return code

    def _check_unchanged(self, path: str, now: int) -> None:
        if self._seen[path][0] != now:
            raise changed_meanwhile(path)

    @contextmanager
    def each(
        self, function: Callable[[str], _T], paths: Collection[str]
    ) -> Iterator[Iterator[tuple[str, _T]]]:
        """Each path with its result, in any order. A large job is shared among processes."""
        ordered = sorted(paths, key=lambda path: (-self.sizes[path], path))
        count, told = self.workers_for(ordered), set(self._links)

        def work(path: str) -> tuple[_T, _Seen]:
            result, fresh = function(path), self._links.keys() - told if count > 1 else ()
            seen = {p: (hash(self.read(p)), vars(self.module(p)).get("outline")) for p in fresh}
            told.update(fresh)
            if path in fresh:
                self.release(path)
            return result, seen

        def learnt(path: str, answer: tuple[_T, _Seen]) -> tuple[str, _T]:
            for other, (now, cuts) in answer[1].items():
                self._seen.setdefault(other, (now, cuts))
                self._check_unchanged(other, now)
                if other in self._links:
                    self._check_unchanged(other, hash(self.read(other)))
            return path, answer[0]

        with in_workers(work, ordered, count) as answers:
            yield starmap(learnt, answers)

    def workers_for(self, largest_first: Sequence[str]) -> int:
        sizes = [self.sizes[path] for path in largest_first]
        if (wanted := min(1 + sum(sizes[1:]) // _WORTH_A_WORKER, len(sizes))) < 2:
            return 1
        return max(min(wanted, cores(), free_memory() // (_WORKER_BYTES + 6 * sizes[0])), 1)

    def index(self, needles: Iterable[bytes]) -> None:
        """Looks for all of these in one pass over the files."""
        self._holders.setdefault(b"", self.scripts)
        found: dict[bytes, list[str]] = {n: [] for n in needles if n not in self._holders}

        def held(paths: list[str]) -> list[tuple[bytes, str]]:
            # A file that is too large is listed, so that whatever selects it is refused.
            codes = (self.read(p) if self.sizes[p] <= MAX_FILE_BYTES else None for p in paths)
            files = zip(paths, codes, strict=True)
            return [(n, path) for path, code in files for n in found if code is None or n in code]

        for needle, path in self._survey(held, self.scripts) if found else ():
            found[needle].append(path)
        self._holders |= found

    def _survey(self, look: Callable[[list[str]], list[_T]], paths: list[str]) -> list[_T]:
        """A quick look at very many files, of which each process takes a share."""
        ordered = sorted(paths, key=self.sizes.__getitem__, reverse=True)
        is_large = sum(map(self.sizes.__getitem__, paths)) > _WORTH_A_SURVEY
        count = self.workers_for(ordered) if is_large else 1
        with in_workers(look, [ordered[n::count] for n in range(count)], count) as answers:
            return [each for _, share in answers for each in share]

    def holding(self, needles: Collection[bytes], globs: Iterable[str] | None = None) -> list[str]:
        self.index(needles)
        paths = {path for needle in needles for path in self._holders[needle]}
        return sorted(path for path in paths if is_selected(path, globs))

    def has_any(self, path: str, words: Iterable[bytes]) -> bool:
        code = self.read(path)
        return any(word in code for word in words)

    def links(self, path: str) -> Links:
        if path not in self._links:
            self._links[path] = Links(module := Module(path, self.read(path), holds_modules))
            if path in self._seen and (cuts := self._seen[path][1]):
                module.outline = cuts
        return self._links[path]

    def module(self, path: str) -> Module:
        return self.links(path).module

    def namespaces(self, module: Module) -> set[str]:
        """The names that may stand for a whole module in this file."""
        if module.path not in self._namespaces:
            self._namespaces[module.path] = likely_namespaces(module.code)
        return self._namespaces[module.path]

    def is_packed(self, path: str) -> bool:
        """Whether the script is minified, in part at least."""
        if path not in self._packed:
            self._packed[path] = is_packed_file(self.read(path))
        return self._packed[path]

    def packed_among(self, paths: list[str]) -> list[str]:
        def judged(share: list[str]) -> list[tuple[str, bool]]:
            return [(path, self.is_packed(path)) for path in share]

        self._packed |= self._survey(judged, [path for path in paths if path not in self._packed])
        return list(filter(self.is_packed, paths))

    @cached_property
    def builds(self) -> Builds:
        return Builds(self.named_in, self.scripts)

    def named_in(self, path: str) -> set[str]:
        """The scripts whose path this one has in quotes, which takes no parsing."""
        specifiers = {
            found.decode(errors="replace") for found in QUOTED_PATH.findall(self.read(path))
        }
        return {target for specifier in specifiers if (target := self.target(path, specifier))}

    def imported_by(self, path: str) -> set[str]:
        """The scripts that this one may load as it starts. It parses nothing, and errs to more."""
        if path not in self._imported:
            found = {each.decode(errors="replace") for each in STATIC_PATH.findall(self.read(path))}
            self._imported[path] = {target for each in found if (target := self.target(path, each))}
        return self._imported[path]

    def loaded_with(self, path: str) -> set[str]:
        """This script, and all that it may load as it starts."""
        found, pending = {path}, [path]
        while pending:
            pending += (fresh := self.imported_by(pending.pop()) - found)
            found |= fresh
        return found

    def is_open(self, path: str) -> bool:
        return path in self._links

    def release(self, path: str) -> None:
        """Frees a file that turned out not to matter."""
        self._links.pop(path, None)

    def target(self, importer: str, specifier: str) -> str | None:
        """The script of this package that a specifier names."""
        base = resolved(importer, specifier)
        endings = ("", ".js", ".cjs", "/index.js") if base else ()
        paths = (f"{base}{ending}" for ending in endings)
        return next((p for p in paths if p in self.sizes and p.endswith(SCRIPTS)), None)

    def graph(self, path: str) -> frozenset[str]:
        """This file and all that loading it loads."""
        if path not in self._graphs:
            reached, pending = {path}, [path]
            while pending:
                importer = pending.pop()
                for specifier in self.links(importer).specifiers:
                    if (found := self.target(importer, specifier)) and found not in reached:
                        reached.add(found)
                        pending.append(found)
            self._graphs[path] = frozenset(reached)
        return self._graphs[path]

    def manifest(self, path: str) -> dict[str, Any]:
        """The nearest package.json above a file."""
        while path:
            path = posixpath.dirname(path)
            if (manifest := posixpath.join(path, "package.json")) in self.sizes:
                try:
                    text = self._read(manifest).decode("utf-8-sig")
                    return msgspec.json.decode(text, type=dict[str, Any])
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    raise Unreadable(f"{manifest} cannot be read: {error}") from None
        return {}

    def is_esm(self, path: str) -> bool:
        if path.endswith((".mjs", ".cjs")):
            return path.endswith(".mjs")
        return self.manifest(path).get("type") == "module" or bool(self.links(path).statements)


def bundle_of(store: Store, listing: Listing) -> tuple[Bundle, set[str]]:
    """The package's scripts, and which of them lie behind a link out of it."""
    # Those are read too, so that a copy there is not missed in silence.
    outside = linked_files(store.folder, listing)
    return Bundle(unpatched_sizes(store, listing) | outside, store.base), set(outside)
