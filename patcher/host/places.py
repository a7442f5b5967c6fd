"""Where package managers put a global package, and the paths there that outlast an upgrade."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from patcher.host.install import Install
from patcher.host.users import invoking_home

_PNPM_HOMES = ("$PNPM_HOME", "~/.local/share/pnpm", "~/Library/pnpm")
_FNM_HOMES = ("$FNM_DIR", "~/.local/share/fnm", "~/.fnm", "~/Library/Application Support/fnm")
_NPM_PREFIXES = ("$NPM_CONFIG_PREFIX", "$npm_config_prefix", "~/.npm-global", "~/.local")

NODE_PREFIXES = {
    "nvm": ["$NVM_DIR/versions/node/*", "~/.nvm/versions/node/*"],
    "fnm": [f"{home}/node-versions/*/installation" for home in _FNM_HOMES],
    "volta": ["$VOLTA_HOME/tools/image/node/*", "~/.volta/tools/image/node/*"],
    "Homebrew": ["/opt/homebrew", "/home/linuxbrew/.linuxbrew"],
}
_MODULE_FOLDERS = {
    "npm": [f"{prefix}/lib" for prefix in (*_NPM_PREFIXES, "/usr", "/usr/local")],
    "pnpm": [f"{home}/global/{layout}" for home in _PNPM_HOMES for layout in ("5", "v11/*")],
    "bun": ["$BUN_INSTALL/install/global", "~/.bun/install/global"],
    "yarn": ["~/.config/yarn/global", "/usr/local/share/.config/yarn/global"],
    "nvm": [f"{prefix}/lib" for prefix in NODE_PREFIXES["nvm"]],
    "fnm": [f"{prefix}/lib" for prefix in NODE_PREFIXES["fnm"]],
    "volta": [f"{home}/tools/image/packages/NAME/lib" for home in ("$VOLTA_HOME", "~/.volta")],
    "Homebrew": [
        f"{brew}/{folder}"
        for brew in (*NODE_PREFIXES["Homebrew"], "/usr/local")
        for folder in ("lib", "opt/NAME*/libexec/lib")
    ],
}
# pnpm 11 gives each install a new folder, and links the one in use under a hash.
_PNPM_GROUP = re.compile(r"(.*/global/v\d+)/[^/]+/(node_modules/.*)")


def known_places(package: str) -> Iterator[tuple[str, Path]]:
    """Each folder that may hold the package, with the name of what puts it there."""
    for prefix in _npmrc_prefixes():
        yield "npm", prefix / "lib/node_modules" / package
    for manager, patterns in _MODULE_FOLDERS.items():
        for pattern in patterns:
            for folder in expand(pattern.replace("NAME", glob.escape(package))):
                yield manager, current_folder(folder / "node_modules" / package)
    yield "Docker", Path("/app")


def expand(pattern: str) -> list[Path]:
    """The matches of a glob that may start with `~` or a variable. The home is the caller's."""
    first, _, rest = pattern.partition("/")
    if first == "~":
        first = str(invoking_home())
    elif first.startswith("$") and not (first := os.environ.get(first[1:], "")):
        return []
    return [Path(found) for found in sorted(glob.glob(f"{glob.escape(first)}/{rest}"))]


def lasting_place(install: Install) -> Path:
    """A path that leads to this install now, and to its successor after an upgrade."""
    route = install.route or install.root
    # pnpm's real folders are named by version, and the link to them lies beside `.pnpm`.
    beside = re.sub(r"(/node_modules)?/\.pnpm/[^/]+/node_modules/", "/node_modules/", str(route))
    places = (*(place for _, place in known_places(install.name)), Path(beside))
    leading_here = [place for place in places if Path(os.path.realpath(place)) == install.root]
    return Path(beside) if beside != str(install.root) else next(iter(leading_here), route)


def current_folder(place: Path) -> Path:
    """Where a lasting place leads now."""
    if group := _PNPM_GROUP.fullmatch(str(place)):
        for link in sorted(Path(group[1]).glob("*")):
            if link.is_symlink() and (link / group[2]).exists():
                return link / group[2]
    return place


def folders_to_watch(place: Path) -> list[Path]:
    """Folders whose entries change when an upgrade ends, and not when we patch."""
    # An updater may swap pnpm's or bun's whole `global` folder, which no watch inside it sees.
    holders = [step.parent for step in place.parents if step.is_symlink() or step.name == "global"]
    if group := _PNPM_GROUP.fullmatch(str(place)):
        return [Path(group[1]), Path(group[1]).parents[1]]
    # Outside node_modules it is a checkout or an image's /app, where a build remakes dist.
    return [place.parent, *holders, *([] if "node_modules" in place.parts else [place])]


def _npmrc_prefixes() -> list[Path]:
    # Asking npm would give root's answer under sudo.
    npmrc = invoking_home() / ".npmrc"
    settings = npmrc.read_text("utf-8-sig", "replace") if os.access(npmrc, os.R_OK) else ""
    prefixes = re.findall(r"""(?m)^\s*prefix\s*=\s*["']?(.*?)["']?\s*$""", settings)
    home = str(invoking_home())
    return [Path(re.sub(r"^(~|\$\{HOME\})", lambda _: home, prefix)) for prefix in prefixes]
