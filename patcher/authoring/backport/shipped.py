"""What the package itself says of which source files it was built from."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from stat import S_ISREG

from patcher.authoring.backport.parts import is_code, likely_kind
from patcher.authoring.backport.sources import SourceTree
from patcher.bundle.listing import is_nested
from patcher.bundle.scripts import Bundle
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.source_labels import labelled_sources
from patcher.host.install import is_inside
from patcher.store.store import Store

_MAPPED = re.compile(rb'"sources"\s*:\s*(\[(?:\s*"[^"]*"\s*,?)*\s*\])')
_ENDING = re.compile(r"(\.min)?\.[cm]?[jt]sx?$")
_GENERATED = 2**20  # bytes, from which a script in the repository is a build, and not source


class Shipped:
    def __init__(
        self,
        bundle: Bundle,
        store: Store,
        tree: SourceTree,
        dependency: str | None,
        scripts: Iterable[str] | None = None,
    ) -> None:
        """`dependency` is the project's name, if the package only has it bundled in."""
        self._bundle = bundle
        self._store = store
        self._tree = tree
        self._inside = f"node_modules/{dependency}/" if dependency else ""
        self._dependency = dependency
        self._scripts = sorted(
            p for p in (bundle.scripts if scripts is None else scripts) if not is_nested(p)
        )

    def only_in(self, scripts: Iterable[str]) -> "Shipped":
        return Shipped(self._bundle, self._store, self._tree, self._dependency, scripts)

    def in_package(self, path: str) -> str:
        """Where the package would have this file of the repository, or what a label would say."""
        return self._inside + posixpath.relpath(f"/{path}", f"/{self._tree.folder}")

    def is_verbatim(self, path: str) -> bool:
        """Whether the package has this very file."""
        own = self.in_package(path)
        content = self._store.base_if_there(own) if is_inside(own) and not self._inside else None
        return content is not None and content == self._tree.read(path)

    def has_namesake(self, path: str) -> str | None:
        """A file of the package that has this one's place, or its name and its content."""
        own = self.in_package(path)
        if is_inside(own) and not self._inside and self._store.folder.is_file(own):
            return own
        name, content = posixpath.basename(path), self._tree.read(path)
        found = self._store.folder.files(
            "", enter=lambda folder: not is_nested(folder), keep=name.__eq__
        )
        files = (each for each, entry in found.items() if S_ISREG(entry.st_mode))
        return next((each for each in files if self._store.base_if_there(each) == content), None)

    def mentions(self, name: str) -> bool:
        return bool(self._bundle.holding([name.encode()]))

    def would_ship(self, path: str) -> bool:
        """For a new file, whether the package has others of its kind from its folder, unbuilt."""
        folder, ending = posixpath.dirname(path), posixpath.splitext(path)[1]
        others = (p for p in self._tree.paths if posixpath.dirname(p) == folder)
        alike = (p for p in others if p.endswith(ending) and likely_kind(p) == likely_kind(path))
        return folder != self._tree.folder and any(map(self.is_verbatim, alike))

    def source_of(self, label: str | None) -> str | None:
        """The file of the repository that a label names."""
        label = label or ""
        if self._inside:
            _, is_ours, rest = label.rpartition(self._inside)
            places = [posixpath.join(self._tree.folder, rest)] * bool(is_ours)
        else:
            places = [posixpath.join(self._tree.folder, label), label]
        return next((p for p in map(posixpath.normpath, places) if p in self._tree.paths), None)

    @cached_property
    def holders(self) -> dict[str, set[str]]:
        """For each source file, the scripts whose labels or source map name it."""
        found = defaultdict(set)
        for script in self._scripts:
            labels = self.labelled.get(script, set()) | self._mapped(script)
            for source in filter(None, map(self.source_of, labels)):
                found[source].add(script)
        return dict(found)

    @cached_property
    def labelled(self) -> dict[str, set[str]]:
        """The scripts with labels for the project's files, which a minifier would have dropped."""
        labels = ((script, labelled_sources(self._bundle.read(script))) for script in self._scripts)
        return {script: found for script, found in labels if any(map(self.source_of, found))}

    def _mapped(self, script: str) -> set[str]:
        listed = _MAPPED.search(self._store.base_if_there(f"{script}.map") or b"")
        with suppress(ValueError):
            names = json.loads(listed[1]) if listed else ()
            paths = (posixpath.join(posixpath.dirname(script), name) for name in names)
            return set(map(posixpath.normpath, paths))
        return set()

    @cached_property
    def counterparts(self) -> dict[str, list[str]]:
        """The scripts at each source file's place: `dist/esm/a/b.js` for `src/a/b.ts`."""
        sources = defaultdict(list)
        top = posixpath.join(self._tree.folder, "")
        for path in self._tree.paths if not self._inside else ():
            if path.startswith(top) and is_code(path):
                own = path.removeprefix(top)
                sources[_ENDING.sub("", own.partition("/")[2] or own)].append(path)
        found = defaultdict(list)
        for script in self._scripts:
            steps = _ENDING.sub("", script).split("/")
            tails = ("/".join(steps[start:]) for start in range(len(steps)))
            for rivals in (sources[tail] for tail in tails if tail in sources):
                # A repository can hold its own build, and a test can be named like its subject.
                same = [p for p in rivals if self.in_package(p) == script]
                likely = same or [p for p in rivals if likely_kind(p) == likely_kind(script)]
                if likely:
                    found[min(likely, key=lambda p: ("src/" not in p, p))].append(script)
                    break
        return dict(found)

    @cached_property
    def built_from(self) -> dict[str, str]:
        return {script: path for path, held in self.counterparts.items() for script in held}

    def is_compiled(self, script: str) -> bool:
        """Whether it was made from one source file, and is no bundle."""
        source = self.built_from.get(script)
        if source is None or len(self.labelled.get(script, ())) > 1:
            return False
        top = script.partition("/")[0]
        imported = filter(is_code, self._tree.imports(source))
        beside = (self.counterparts.get(path, ()) for path in imported)
        return all(any(other.startswith(top) for other in scripts) for scripts in beside)

    def is_of_a_sibling(self, script: str, path: str) -> bool:
        """Whether it was made from another file of the same source folder.

        A repository may hold its own builds too, as axios has `dist/` beside `lib/`.
        """
        source = self.built_from.get(script)
        if source is None or source == path or script in self.holders.get(path, ()):
            return False
        tops = {self.in_package(each).partition("/")[0] for each in (path, source)}
        return len(tops) == 1 and self.is_compiled(script)  # last, since it fetches the source

    def is_written_apart(self, script: str, path: str) -> bool:
        """Whether it stands in the repository under another name, and imports what it needs."""
        source = self.built_from.get(script)
        if source is None or chunk_stem(source) == chunk_stem(path):
            return False
        return self.is_verbatim(source) and any(map(is_code, self._tree.imports(source)))

    def candidates(self) -> set[str]:
        """Every file that may ship: those that look like source, and what they import."""
        likely = filter(self.looks_like_source, self._tree.paths)
        found = (*likely, *self.holders, *self.counterparts)
        sizes = self._bundle.sizes
        return self._tree.loaded_by(
            path for path in found if sizes.get(self.in_package(path), 0) < _GENERATED
        )

    def looks_like_source(self, path: str) -> bool:
        is_ours = not self._tree.folder or path.startswith(f"{self._tree.folder}/")
        return is_ours and is_code(path) and not likely_kind(path)
