"""The parts of a change: which are carried, which are passed over, and which stop it."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from patcher.authoring.backport.upstream import as_object

_CODE = re.compile(r"(?<!\.d)\.[cm]?[jt]sx?$")
# A name only proposes. Whether a file ships is asked of the package.
_LIKELY_KINDS = {
    "tests": (
        r"(^|/)(__)?(tests?|e2e|mocks|snapshots|fixtures|test-(helpers|utils|fixtures))(__)?/"
        r"|[./-](test|spec|suite|e2e|bench|test-d|test-(helpers?|utils?|harness|support|mocks))\.\w+$"
        r"|\.snap$|^playground/|(^|/)(vitest|jest|playwright|karma|cypress|wdio|web-test-runner)\.[^/]*$"
    ),
    "docs": (
        r"^((packages/)[^/]+/)?(docs?|examples?|www|(web)?site|\.changeset|changelog)/|^[^/]*\.mdx?$|^examples?\.\w+$"
        r"|(^|/)(README|CHANGELOG|LICENSE|CONTRIBUTING|AGENTS)(\.(md|mdx|txt))?$"
    ),
    "types": r"\.d\.[cm]?ts$",
    "the repository's own tools": (
        r"^\.(github|vscode|husky|circleci|devcontainer)/|^\.[\w.-]+\.ya?ml$"
        r"|^(bin|scripts)/(publish|release|lint|format|test)(-[\w-]+)?(\.sh)?$"
        r"|(^|/)\.(git|prettier|eslint|oxlint|oxfmt|secrets|editorconfig|mocharc|nycrc|nvmrc)[^/]*$"
        r"|(^|/)(eslint\.config\.\w+|(jsr|turbo|nx|biome|renovate|typedoc)\.jsonc?)$"
        r"|(^|/)(pnpm-lock\.yaml|package-lock\.json|yarn\.lock|bun\.lockb?)$"
    ),
}
_DEPENDENCY_KEYS = ("dependencies", "optionalDependencies", "peerDependencies")
_KEYS_FOR_DEVELOPERS = {"version", "scripts", "description", "keywords", "packageManager"}


class Part(NamedTuple):
    name: str  # FILE, or FILE:DECLARATION
    reason: str = ""


class CannotCarry(Exception):
    """Says why, as the end of a sentence about the part."""


class Missing(Exception):
    """The code uses a name that the source does not have at this commit."""

    def __init__(self, name: str, paths: list[str]) -> None:
        self.name = name
        self.paths = paths  # where it would be


class Parts:
    def __init__(self, leave_out: Sequence[str]) -> None:
        self.carried: list[Part] = []
        self.passed_over: list[Part] = []
        self.left_out: list[Part] = []
        self.blocking: list[Part] = []
        self._globs = leave_out

    def is_left_out(self, name: str) -> bool:
        """Records it too, if so."""
        found = any(is_named_by(name, glob) for glob in self._globs)
        if found and Part(name) not in self.left_out:
            self.left_out.append(Part(name))
        return found

    def has(self, name: str) -> bool:
        listed = (*self.carried, *self.passed_over, *self.left_out, *self.blocking)
        return any(part.name == name for part in listed)

    def has_file(self, path: str) -> bool:
        listed = (*self.carried, *self.passed_over, *self.left_out, *self.blocking)
        return any(part.name == path or part.name.startswith(f"{path}:") for part in listed)

    def pass_over(self, name: str, reason: str) -> None:
        if Part(name, reason) not in self.passed_over:
            self.passed_over.append(Part(name, reason))

    def carry(self, name: str, reason: str = "") -> None:
        if Part(name, reason) not in self.carried:
            self.carried.append(Part(name, reason))

    def blank(self) -> "Parts":
        return Parts(self._globs)

    def add_those_of(self, other: "Parts") -> None:
        """For the same change in other builds. What any build takes is carried."""
        self.carried += [p for p in other.carried if all(p.name != c.name for c in self.carried)]
        self.left_out += [part for part in other.left_out if part not in self.left_out]
        self.blocking += [part for part in other.blocking if part not in self.blocking]
        carried = {part.name for part in self.carried}
        passed = dict.fromkeys([*self.passed_over, *other.passed_over])
        self.passed_over = [part for part in passed if part.name not in carried]

    def block(self, name: str, reason: object) -> None:
        if not self.is_left_out(name) and Part(name, str(reason)) not in self.blocking:
            self.blocking.append(Part(name, str(reason)))


def is_named_by(name: str, glob: str) -> bool:
    return name == glob or fnmatchcase(name, glob) or name.startswith(f"{glob.rstrip('/')}/")


def is_code(path: str) -> bool:
    return _CODE.search(path) is not None


def likely_kind(path: str) -> str | None:
    """For a file whose name is that of something which seldom ships."""
    return next((kind for kind, paths in _LIKELY_KINDS.items() if re.search(paths, path)), None)


def manifest_change(
    old: bytes | None, new: bytes | None, is_imported: Callable[[str], bool]
) -> str | None:
    """What a change of package.json does to an install, if anything."""
    before, after = as_object(old), as_object(new)
    # A build can bundle a devDependency, so a new version of one that is imported counts.
    for key in (*_DEPENDENCY_KEYS, "devDependencies"):
        had, has = before.get(key, {}), after.get(key, {})
        names = [name for name in has if had.get(name) != has[name]]
        if key not in _DEPENDENCY_KEYS:
            names = [name for name in names if name in had and is_imported(name)]
        if names:
            return f"it needs the dependency {', '.join(f'{n}@{has[n]}' for n in names)}"
    keys = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    keys -= {*_KEYS_FOR_DEVELOPERS, *_DEPENDENCY_KEYS, "devDependencies"}
    return f"it changes {', '.join(f'`{key}`' for key in sorted(keys))}" if keys else None
