"""Whether the package has a piece of the source. That it has none must be shown, not assumed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice, pairwise

from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.deriving.parts import parts_in
from patcher.bundle.copy import Copy
from patcher.bundle.lookalikes import TELLING_NAME, Search
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood, copy_at, exported_by
from patcher.bundle.users import Use, uses_of
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.bundlers.numbered_names import stem
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.tracing import used_by
from patcher.engine.place.exports import exports_all, has_export
from patcher.engine.place.whole_units import is_timeless
from patcher.merge.identity import ALIKE_WITHOUT_NAME, holds_little, likeness_of
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.scope.linkage import linkage_of

# Past so many users or importers with none in the package, it is taken to have the code. That
# errs towards a refusal.
_MOST_TO_ASK = 150
_UNITS_TO_TRY = 6  # of a file, the longest, to tell whether a build has it
_WITNESSES = 6  # users through which a definition that holds little is sought
_EXPORTED = re.compile(rb"(?m)^export (?:async )?(?:function|class|const|let|var) (\w+)")


class Presence:
    def __init__(self, bundle: Bundle, paths: Paths, old: SourceBundle, shipped: Shipped) -> None:
        # For each unit, the scripts in which another source file has the same code.
        self.lookalikes: dict[tuple[str, int, int], set[str]] = defaultdict(set)
        self._bundle = bundle
        self._paths = paths
        self._old = old
        self._shipped = shipped
        self._copies: dict[tuple[str, int, int], list[Copy]] = {}
        self._alike: dict[tuple[str, int, int], list[Copy]] = {}
        self._uses: dict[tuple[str, int, int], list[Use]] = {}
        self.units_in = cache(self._units_in)
        self.is_built = cache(self._is_built)
        # Whether only builds other than these have a source file.
        self.is_elsewhere: Callable[[str], bool] = lambda _: False

    def _units_in(self, source: SourceBundle, path: str) -> list[Copy]:
        module = source.module(path)
        nodes = parts_in(module, pairwise(module.cuts)).units
        units = [copy_at(source, module, node) for node in nodes if not is_bookkeeping(node)]
        text = source.tree.read(path) or b""
        return [unit for unit in units if not _is_a_helper(unit, text)]

    def _is_minified(self, script: str) -> bool:
        """A readable build has long lines too, of data and of minified dependencies."""
        return script not in self._shipped.labelled and self._bundle.is_packed(script)

    @cached_property
    def has_minified(self) -> bool:
        return any(map(self._is_minified, self._paths([b""])))

    def may_be_minified(self, unit: Copy) -> bool:
        search = Search(self._bundle, unit)
        if len(search.words) < 2:
            return self.has_minified
        return any(map(search.places, filter(self._is_minified, self._paths(search.needles()))))

    def uses(self, unit: Copy) -> list[Use]:
        if unit.key not in self._uses:
            self._uses[unit.key] = list(self._each_use(unit))
        return self._uses[unit.key]

    def _each_use(self, unit: Copy) -> Iterator[Use]:
        """Of a default export with no name too, which each importer calls what it likes."""
        old, path = self._old, unit.module.path
        yield from uses_of(old, unit)
        for importer in old.importers(path) if unit.node.field == "value" else ():
            for local, (specifier, name) in linkage_of(old.links(importer)).imports.items():
                if name == "default" and old.target(importer, specifier) == path:
                    users = (user for user in self.units_in(old, importer) if local in user.outer)
                    yield from (Use(user, local) for user in users)

    def prepare(self, units: Iterable[Copy]) -> None:
        """One pass over the package then serves them all."""
        searches = (Search(self._bundle, unit) for unit in units)
        self._bundle.index(needle for search in searches for needle in search.needles())

    def copies(self, unit: Copy) -> list[Copy]:
        """Those that stand as code of their own, with the readable ones first."""
        if unit.key not in self._copies:
            found = self._by_contents(unit) or self._by_users(unit) or self._as_exported(unit)
            own = self._shipped.counterparts.get(unit.module.path, ())
            found.sort(key=lambda c: (c.is_minified, c.module.path not in own, c.key))
            self._copies[unit.key] = found
            self.lookalikes[unit.key] |= self._with_namesakes(unit)
        return self._copies[unit.key]

    def _with_namesakes(self, unit: Copy) -> set[str]:
        """The scripts of other source files that define something of its name."""
        search, path = Search(self._bundle, unit), unit.module.path
        scripts = self._paths([stem(unit.name).encode()]) if unit.name else []
        return {s for s in scripts if self._shipped.is_of_a_sibling(s, path) and search.named(s)}

    def _by_contents(self, unit: Copy) -> list[Copy]:
        """A bundler can leave a label out, so code under another file's is looked at too."""
        if unit.key not in self._alike:
            path = unit.module.path
            is_labelled = path in self._shipped.holders
            found = self._like(unit, self._shipped.in_package(path)) if is_labelled else []
            found = found or self._like(unit, None)
            self._alike[unit.key] = found + self._same_in_own_scripts(unit, found)
        return self._alike[unit.key]

    def _like(self, unit: Copy, label: str | None) -> list[Copy]:
        sought = _detached(unit)
        sought.source = label
        search = Search(self._bundle, sought)

        def paths(needles: list[bytes]) -> list[str]:
            """Only a minifier takes a definition's name away."""
            held = self._paths(needles)
            return [p for p in held if not unit.name or self._is_minified(p) or search.named(p)]

        found = CopyFinder(self._bundle, paths).reachable_copies(sought)
        others = [copy for copy in found if self._is_anothers(unit, copy)]
        self.lookalikes[unit.key] |= {copy.module.path for copy in others}
        return [copy for copy in found if copy not in others]

    def _same_in_own_scripts(self, unit: Copy, found: list[Copy]) -> list[Copy]:
        """Code that holds little is itself where a script that has its file has it just once."""
        path, search = unit.module.path, Search(self._bundle, unit)
        own = {*self._shipped.counterparts.get(path, ()), *self._shipped.holders.get(path, ())}
        own &= {*self._paths(search.needles())} - {copy.module.path for copy in found}
        same = []
        for script in sorted(own):
            near = search.named(script) if unit.name else search.by_words(script)
            exact = [
                c for c in near if likeness_of(unit, c) == 1 and not self._is_anothers(unit, c)
            ]
            same += exact if len(exact) == 1 else []
        return same

    def _by_users(self, unit: Copy) -> list[Copy]:
        """For one that a minifier has renamed, and that its own code cannot tell."""
        if unit.name and not self.may_be_minified(unit):
            return []
        found: dict[object, Copy] = {}
        uses = list(islice(self._each_use(unit), _WITNESSES))
        self.prepare(use.user for use in uses)
        for use in uses:
            for twin in self._by_contents(use.user):
                with suppress(Drift, Unreadable):
                    used = used_by(use, twin)[0]
                    if used and used.module.path in self._paths([b""]):
                        is_other = unit.name and used.name and stem(unit.name) != stem(used.name)
                        if not is_other or "default" in used.name:
                            found[used.key] = used
        return list(found.values())

    def _as_exported(self, unit: Copy) -> list[Copy]:
        """rollup writes `exports.unstable_Env = class {}`, where only `__name` still says `Env`."""
        kept, search = b', "%s")' % unit.name.encode(), Search(self._bundle, unit)
        scripts = self._paths([kept]) if unit.name else ()
        return [
            copy
            for script in scripts
            for copy in search.by_words(script)
            if copy.node.text.startswith(b"exports.") and kept in copy.node.text
            if likeness_of(unit, copy) >= ALIKE_WITHOUT_NAME and not self._is_anothers(unit, copy)
        ]

    def _is_anothers(self, unit: Copy, copy: Copy) -> bool:
        """Several source files can each have an `isRecord`."""
        path, shipped = unit.module.path, self._shipped
        if copy.module.path in shipped.counterparts.get(path, ()) and not copy.source:
            return False
        owner = shipped.source_of(copy.source)
        if owner is None and copy.source and "node_modules/" in copy.source:
            return holds_little(unit) or copy.module.path not in shipped.holders.get(path, ())
        if owner is None and shipped.is_of_a_sibling(copy.module.path, path):
            owner = shipped.built_from[copy.module.path]
        if (
            owner is None
            and not unit.name_node
            and shipped.is_written_apart(copy.module.path, path)
        ):
            return likeness_of(unit, copy) < 1  # a statement needs little to look like another
        if owner is None or owner == path:
            return False
        word = re.escape((unit.name or stem(copy.name)).encode())
        text = self._old.tree.read(owner) or b""
        defining = re.compile(rb"(?:function\*?|class|const|let|var|enum)\s+%s\b" % word)
        return not word or unit.is_member or bool(defining.search(text))

    def trace(self, unit: Copy, among: Iterable[str] | None = None) -> Copy | None:
        """A definition with its name, which may be its built form."""
        search = Search(self._bundle, unit)
        scripts = self._paths(search.needles())
        for script in scripts if among is None else sorted({*among} & {*scripts}):
            for copy in search.named(script) if unit.name else ():
                if copy.is_member <= unit.is_member and not self._is_anothers(unit, copy):
                    return copy
        return None

    def is_held(self, unit: Copy) -> bool:
        """Whether the package has it in any form: by itself, or inside the code that uses it."""
        seen, pending = {unit.key}, [unit]
        while pending := [each for each in pending if not self.is_elsewhere(each.module.path)]:
            self.prepare(pending)
            if len(seen) > _MOST_TO_ASK or any(map(self._is_there, pending)):
                return True
            users = {use.user.key: use.user for each in pending for use in self.uses(each)}
            pending = [user for key, user in users.items() if key not in seen]
            seen |= users.keys()
        return False

    def compiled_from(self, path: str) -> list[str]:
        """The readable scripts that were made from this file alone."""
        scripts = {*self._shipped.counterparts.get(path, ())} & {*self._paths([b""])}
        return [
            s for s in sorted(scripts) if self._shipped.is_compiled(s) and not self._is_minified(s)
        ]

    def exporting(self, unit: Copy) -> list[str]:
        """The minified scripts with an export of its name, which is all that they keep of that."""
        exports = self._old.links(unit.module.path).exports
        names = [name for name, behind in exports.items() if behind == unit.spelled_name != ""]
        return [
            script
            for name in names
            if self.has_minified and name != "default"
            for script in filter(self._is_minified, self._paths([name.encode()]))
            if not self._shipped.is_of_a_sibling(script, unit.module.path)
            if has_export(self._bundle, script, name) and not self._passes_on(script, name)
        ]

    def exporting_the_value(self, unit: Copy) -> list[str]:
        """The scripts with a copy of a constant, which export its folded value in place of it."""
        value, name = unit.around.referent(unit.spelled_name).value, unit.spelled_name
        if not value or self._old.links(unit.module.path).exports.get(name) != name:
            return []
        scripts = (p for p in self._paths([name.encode()]) if has_export(self._bundle, p, name))
        return [script for script in scripts if self._exports_only_the_value(script, unit, value)]

    def _exports_only_the_value(self, script: str, unit: Copy, value: str) -> bool:
        module, copies = self._bundle.module(script), self.copies(unit)
        home = exported_by(self._bundle, module, unit.spelled_name)
        if home is None:
            return any(copy.module is module for copy in copies)
        if any((c.module, c.spelled_name) == (home.module, home.name.name) for c in copies):
            return False
        around = Neighbourhood(self._bundle, home.module, home.name)
        return around.referent(home.name.name).value == value

    def _passes_on(self, script: str, name: str) -> bool:
        home = exported_by(self._bundle, self._bundle.module(script), name)
        return home is not None and home.module.path != script

    def in_place_of(self, use: Use) -> Copy | None:
        """What the package has for a name in the source, such as one from a bundled dependency."""
        for twin in self.copies(use.user):
            with suppress(Drift, Unreadable):
                if used := used_by(use, twin)[0]:
                    return used
        return None

    def _is_there(self, unit: Copy) -> bool:
        if self.copies(unit) or self.trace(unit) or self.exporting(unit):
            return True
        search = Search(self._bundle, unit)
        minified = filter(self._is_minified, self._paths(search.needles()))
        if any(map(search.places, minified)):
            return True
        is_variable = unit.name_node is not None and unit.name_node.kind == "identifier"
        return not is_variable and self.is_loaded(unit.module.path)

    def _is_built(self, path: str) -> bool:
        """Whether the package has some of this file's own code."""
        if path in self._shipped.holders or path not in self._old.tree.paths:
            return path in self._shipped.holders
        try:
            units = self.units_in(self._old, path)
            units = sorted(units, key=lambda unit: (not unit.name, -len(unit.node.text)))
            if not units:
                return path in self._shipped.counterparts
            self.prepare(units[:_UNITS_TO_TRY])
            return any(self._by_contents(unit) for unit in units[:_UNITS_TO_TRY])
        except Unreadable:
            return path in self._shipped.counterparts

    def shows_a_sign_of(self, path: str) -> bool:
        """Errs towards yes, since a minifier may have inlined all that a file defines."""
        if self.is_built(path):
            return True
        mapped = {script for scripts in self._shipped.holders.values() for script in scripts}
        unmapped = [s for s in self._paths([b""]) if s not in mapped and self._is_minified(s)]
        try:
            units = self.units_in(self._old, path)
        except Unreadable:
            return True
        searches = [Search(self._bundle, unit) for unit in units if not holds_little(unit)]
        if unmapped and (not searches or any(s.places(p) for s in searches for p in unmapped)):
            return True
        return any(self.trace(unit) for unit in units if len(unit.name) >= TELLING_NAME)

    def has_own_code(self, path: str) -> bool:
        """For a file that nothing imports: whether it is the source of an entry of the package."""
        names = _EXPORTED.findall(self._old.tree.read(path) or b"")
        scripts = self._paths([max(names, key=len)]) if names else ()
        exported = [name.decode() for name in names]
        return any(exports_all(self._bundle, p, exported) for p in scripts) and self.is_built(path)

    def is_loaded(self, path: str) -> bool:
        """Whether the package has its code, or that of a file which imports it."""
        seen, pending = [path], [path]
        while pending := [each for each in pending if not self._is_never_loaded(each)]:
            if any(map(self._shipped.holders.__contains__, pending)) or len(seen) > _MOST_TO_ASK:
                return True
            pending = sorted({other for p in pending for other in self._old.importers(p)} - {*seen})
            seen += pending
        return any(map(self.is_built, seen))

    def _is_never_loaded(self, path: str) -> bool:
        """A build that loads a file may drop all its definitions, but not what it does."""
        return self.is_elsewhere(path) and not all(map(is_timeless, self.units_in(self._old, path)))


def _is_a_helper(unit: Copy, source: bytes) -> bool:
    """Whether a compiler has added it, as it does to any file that needs it."""
    name = unit.spelled_name.encode()
    return name not in source and b"function" in unit.node.text


def _detached(unit: Copy) -> Copy:
    """With no path, since the package may have a script at that of the source file."""
    return Copy(Module("", unit.module.code), unit.node, unit.around, is_minified=False)
