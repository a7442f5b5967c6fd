"""A source file's tsconfig.json, read as TypeScript reads it, with what it `extends`."""

import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import json5

from patcher.authoring.backport.parts import CannotCarry
from patcher.errors import PatcherError
from patcher.host.registry import fetch_release

_BEFORE_FIELDS = re.compile(r"es(\d|201\d|202[01])")  # the targets that have no class fields
_SETTINGS_FILE = re.compile(r"(^|/)tsconfig[\w.-]*\.json$")
_FROM_NPM = "node_modules/"


class Settings(NamedTuple):
    emitting: dict[str, bool]  # those options that change what the code does
    aliases: dict[str, list[str]]  # `paths`, from the top of the repository
    base_folder: str | None  # `baseUrl`
    by_target: frozenset[str] = frozenset()  # those of `emitting` that only follow from `target`
    target: str = "esnext"

    def for_another_target(self) -> dict[str, bool]:
        return {key: value for key, value in self.emitting.items() if key not in self.by_target}


class SettingsReader:
    def __init__(
        self,
        read: Callable[[str], bytes | None],
        workspaces: Callable[[], Mapping[str, str]],
        versions: Mapping[str, str],
    ) -> None:
        """`versions` has the range of each package that the project's manifests name."""
        self._read_own = read
        self._workspaces = workspaces
        self._versions = versions
        self.of_folder = cache(self._of_folder)

    def _of_folder(self, folder: str) -> Settings:
        """Raises CannotCarry."""
        path = posixpath.join(folder, "tsconfig.json")
        if self._read_own(path) is None:
            if folder:
                return self.of_folder(posixpath.dirname(folder))
            return Settings({"useDefineForClassFields": True}, {}, None)  # as bundlers assume
        options = self._options(path, ())
        target = str(options.get("target") or _target(options)).lower()
        is_old = _BEFORE_FIELDS.fullmatch(target)
        keeps_imports = options.get("verbatimModuleSyntax") or options.get("preserveValueImports")
        emitting = {
            "useDefineForClassFields": bool(options.get("useDefineForClassFields", not is_old)),
            "verbatimModuleSyntax": bool(keeps_imports),
        }
        base = options.get("baseUrl", options.get("pathsFolder", folder))
        aliases = {
            pattern: [
                _joined(base, place.replace("${configDir}", f"/{folder}")) for place in places
            ]
            for pattern, places in (options.get("paths") or {}).items()
        }
        by_target = frozenset({"useDefineForClassFields"} - options.keys())
        return Settings(emitting, aliases, options.get("baseUrl"), by_target, target)

    def _options(self, path: str, heirs: tuple[str, ...]) -> dict[str, Any]:
        try:
            config: Any = json5.loads((self._read(path) or b"").decode("utf-8-sig").strip() or "{}")
            own, parents = dict(config.get("compilerOptions") or {}), config.get("extends") or []
        except (ValueError, AttributeError) as error:
            raise CannotCarry(f"{path} cannot be read: {error}") from None
        if own.get("baseUrl"):
            own["baseUrl"] = _joined(posixpath.dirname(path), own["baseUrl"])
        if "paths" in own:
            own["pathsFolder"] = posixpath.dirname(path)
        options: dict[str, Any] = {}
        for name in [parents] if isinstance(parents, str) else parents:
            parent = self._extended(path, name)
            if parent is None or parent in heirs:
                raise CannotCarry(f"{path} extends {name}, which cannot be read")
            options |= self._options(parent, (*heirs, path))
        return {key: value for key, value in (options | own).items() if value is not None}

    def _extended(self, path: str, name: str) -> str | None:
        name = name.rpartition(_FROM_NPM)[2]
        package = package_of(name)
        if name.startswith("."):
            base = _joined(posixpath.dirname(path), name)
        elif package in self._workspaces():
            base = self._workspaces()[package] + name.removeprefix(package)
        else:
            base = _FROM_NPM + name
        spellings = (base, f"{base}.json", f"{base}/tsconfig.json")
        return next((each for each in spellings if self._read(each) is not None), None)

    def _read(self, path: str) -> bytes | None:
        if not path.startswith(_FROM_NPM):
            return self._read_own(path)
        package = package_of(path.removeprefix(_FROM_NPM))
        lowest = re.search(r"\d+\.\d+\.\d+", self._versions.get(package, ""))
        with suppress(PatcherError, OSError):
            root = fetch_release(package, lowest[0] if lowest else "latest").root
            return (root / path.removeprefix(f"{_FROM_NPM}{package}/")).read_bytes()
        return None


def only_picks_other_files(path: str, old: bytes | None, new: bytes | None) -> bool:
    """For a tsconfig.json with another `exclude`. A file that is imported is built anyway."""
    if not (old and new and _SETTINGS_FILE.search(path)):
        return False
    with suppress(ValueError, TypeError):
        configs = (dict(json5.loads(text.decode("utf-8-sig"))) for text in (old, new))
        was, now = ({**config, "exclude": None} for config in configs)
        return was == now
    return False


def _target(options: Mapping[str, Any]) -> str:
    """The default, which follows `module`."""
    return "es2022" if str(options.get("module")).lower().startswith("node") else "es5"


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join("/", folder, path)).lstrip("/")


def package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
