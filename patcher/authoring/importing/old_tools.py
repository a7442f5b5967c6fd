"""Which diffs a project has, which package each is for, and the settings that apply them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from patcher.apply.export_record import EXPORTED
from patcher.errors import PatcherError
from patcher.host.project import PNPM_SETTINGS, Project, read_manifest, read_settings

_VERSION = r"\d+\.\d+\.\d+(?:-[\w.-]+?)?"
# holder++@scope+name+1.2.3+001+what-for.dev.patch
_PATCH_PACKAGE = re.compile(rf"(.+?)[+:]({_VERSION})(?:\+(\d+)(?:\+.*?)?)?(?:\.dev)?\.patch")
_PNPM_OR_BUN = re.compile(rf"(@?[^@]+?)(?:@({_VERSION}))?\.patch")
_YARN = re.compile(rf"(.+)-npm-({_VERSION})-[0-9a-f]{{10}}\.patch")
_NAME_AND_RANGE = re.compile(r"(@?[^@]+)(?:@(.*))?", re.DOTALL)
_RUNS_PATCH_PACKAGE = re.compile(r"(?<![\w-])patch-package(?![\w-])")


class Source(NamedTuple):
    """The diffs for one package, in the order of applying."""

    diffs: tuple[Path, ...]
    package: str  # as the project calls it, which may be an alias
    versions: str | None  # the one it was made for, or a range
    place: Path | None = None  # patch-package changes this copy alone; the others, every copy
    setting: str | None = None  # what to change so that the old tool lets go of it

    @property
    def version(self) -> str | None:
        return self.versions if re.fullmatch(_VERSION, self.versions or "") else None


def project_sources(project: Project) -> list[Source]:
    """Without the diffs that `patcher export` has written."""
    found = [*_of_patch_package(project), *_of_pnpm_and_bun(project), *_of_yarn(project)]
    return _joined([each for each in found if each.diffs[0].parent != project.root / EXPORTED])


def named_sources(diffs: Sequence[Path], project: Project | None) -> list[Source]:
    """What the project says of each diff, or else what its file name does."""
    known = project_sources(project) if project else []
    sources = []
    for diff in dict.fromkeys(diff.expanduser().resolve() for diff in diffs):
        if not diff.is_file():
            raise PatcherError(f"There is no file {diff}.", "Name a diff, or none to take all.")
        declared = [source._replace(diffs=(diff,)) for source in known if diff in source.diffs]
        base = project.root if project else diff.parent
        sources += declared or [_by_place(diff, base) or _by_name(diff)]
    order = {diff: at for source in known for at, diff in enumerate(source.diffs)}
    return _joined(sorted(sources, key=lambda s: (order.get(s.diffs[0], 0), _number(s.diffs[0]))))


def unused_diffs(project: Project, sources: Sequence[Source]) -> list[Path]:
    used = {diff for source in sources for diff in source.diffs}
    folders = (project.patches, project.root / ".yarn/patches")
    return sorted({d.resolve() for folder in folders for d in folder.glob("*.patch")} - used)


def patch_package_settings(project: Project) -> list[str]:
    found = []
    for member in project.members:
        manifest, path = read_manifest(member), _shown(member / "package.json", project)
        for name, script in manifest.scripts.items():
            if _RUNS_PATCH_PACKAGE.search(script):
                found.append(f'{path}: remove patch-package from the "{name}" script')
        lists = {
            "dependencies": manifest.dependencies,
            "devDependencies": manifest.dev_dependencies,
        }
        for key, listed in lists.items():
            for name in sorted(listed.keys() & {"patch-package", "postinstall-postinstall"}):
                found.append(f'{path}: remove "{name}" from "{key}"')
    return found


def _joined(sources: list[Source]) -> list[Source]:
    """A package's numbered diffs build on each other, so they make one patch."""
    joined: dict[object, Source] = {}
    for source in sources:
        key = source.place or (source.package or source.diffs, source.versions)
        if first := joined.get(key):
            settings = dict.fromkeys(filter(None, (first.setting, source.setting)))
            diffs = tuple(dict.fromkeys((*first.diffs, *source.diffs)))
            source = source._replace(diffs=diffs, setting="\n".join(settings) or None)
        joined[key] = source
    return list(joined.values())


def _of_patch_package(project: Project) -> Iterator[Source]:
    for member in project.members:
        scripts = " ".join(read_manifest(member).scripts.values())
        given = re.findall(r"""--patch-dir[= ]+(?:'([^']*)'|"([^"]*)"|([^\s;&|]+))""", scripts)
        for folder in dict.fromkeys(["patches", *map("".join, given)]):
            diffs = sorted((member / folder).rglob("*.patch"), key=lambda d: (_number(d), d))
            yield from filter(None, (_by_place(diff.resolve(), member) for diff in diffs))


def _by_place(diff: Path, base: Path) -> Source | None:
    if not (named := _PATCH_PACKAGE.fullmatch(diff.name)):
        return None
    chain = [name.replace("+", "/") for name in re.split(r"\+\+|=>", named[1])]
    place = base.joinpath(*(f"node_modules/{name}" for name in chain))
    return Source((diff,), chain[-1], named[2], place)


def _number(diff: Path) -> int:
    named = _PATCH_PACKAGE.fullmatch(diff.name)
    return int(named[3] or 0) if named else 0


def _by_name(diff: Path) -> Source:
    if named := _YARN.fullmatch(diff.name):
        return Source((diff,), named[1], named[2])  # a scope ends at one of its dashes
    if named := _PNPM_OR_BUN.fullmatch(unquote(diff.name)):
        return Source((diff,), re.sub(r"^(@.+?)__", r"\1/", named[1]), named[2])
    return Source((diff,), "", None)


def _of_pnpm_and_bun(project: Project) -> Iterator[Source]:
    manifest, key = project.manifest, "patchedDependencies"
    tables = (
        ("package.json", f"pnpm.{key}", manifest.pnpm.get(key)),
        (PNPM_SETTINGS, key, read_settings(project.root / PNPM_SETTINGS).get(key)),
        ("package.json", key, manifest.patched_dependencies),
    )
    for file, name, table in tables:
        for wanted, path in (table or {}).items():
            if named := _NAME_AND_RANGE.fullmatch(wanted):
                setting = f'{file}: remove "{wanted}" from "{name}"'
                yield Source(((project.root / path).resolve(),), named[1], named[2], None, setting)


def _of_yarn(project: Project) -> Iterator[Source]:
    for member in project.members:
        manifest, file = read_manifest(member), _shown(member / "package.json", project)
        tables = {
            "resolutions": manifest.resolutions,
            "dependencies": manifest.dependencies,
            "devDependencies": manifest.dev_dependencies,
            "optionalDependencies": manifest.optional_dependencies,
        }
        for key, table in tables.items():
            for name, wanted in table.items():
                package, versions, paths = _patch_protocol(str(wanted))
                if not paths:
                    continue
                diffs = tuple(
                    (project.root / path[2:] if path[:2] == "~/" else member / path).resolve()
                    for path in paths
                )
                plain = versions if name == package else f"npm:{package}@{versions}"
                change = f'set "{name}" to "{plain}" in'
                change = f'remove "{name}" from' if key == "resolutions" else change
                made_for = _by_name(diffs[0]).version or versions
                yield Source(diffs, package, made_for, None, f'{file}: {change} "{key}"')


def _patch_protocol(wanted: str) -> tuple[str, str, list[str]]:
    """`patch:NAME@npm%3A1.2.3#FILE&FILE::PARAMETERS`, whose source may be a `patch:` again."""
    source, _, files = wanted.removeprefix("patch:").partition("#")
    named = _NAME_AND_RANGE.fullmatch(unquote(source))
    if not (wanted.startswith("patch:") and named):
        return "", "", []
    listed = (unquote(path).rpartition("!")[2] for path in files.partition("::")[0].split("&"))
    paths = [path for path in listed if path and "builtin<" not in path]
    inner = named[2] or "*"
    if inner.startswith("patch:"):
        package, versions, earlier = _patch_protocol(inner)
        return package, versions, [*earlier, *paths]
    return named[1], inner.removeprefix("npm:"), paths


def _shown(path: Path, project: Project) -> Path:
    return path.relative_to(project.root) if path.is_relative_to(project.root) else path
