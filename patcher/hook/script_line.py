"""Our command in a script of a package.json, after whatever its author has there."""

import re
import shlex

WORD = r"""(?:'[^']*'|"[^"]*"|[^\s&|;()'"])+"""
OPTIONS = rf"(?![^\s)])(?: {WORD})*"
SCRIPTS = ("dependencies", "postinstall")
# These would swallow our command, end the shell before it, or move it to another folder.
_NEEDS_A_SUBSHELL = re.compile(r"#|[;&\n]\s*\Z|\b(?:cd|pushd|exit|exec)\b")


def arguments_in(scripts: dict[str, str], ours: str) -> list[str] | None:
    """`ours` is a pattern for our command, whatever its options."""
    found = (re.search(ours, scripts.get(name, "")) for name in SCRIPTS)
    return next((shlex.split(match[0]) for match in found if match), None)


def changed_scripts(
    scripts: dict[str, str], ours: str, commands: dict[str, str]
) -> dict[str, str | None]:
    """What to set so that our command is in the scripts that `commands` names, and no other."""
    changes: dict[str, str | None] = {}
    for name in SCRIPTS:
        old = scripts.get(name, "")
        new = _with(old, ours, commands[name]) if name in commands else _without(old, ours)
        if new != old:
            changes[name] = new or None
    return changes


def _with(script: str, ours: str, command: str) -> str:
    script, is_present = re.subn(ours, lambda _: command, script)
    if is_present:
        return script
    theirs = f"({script}\n)" if _NEEDS_A_SUBSHELL.search(script) else script
    return f"{theirs} && {command}" if script.strip() else command


def _without(script: str, ours: str) -> str:
    rest, found = re.subn(rf" && {ours}|{ours}(?: && |\Z)", "", script)
    return re.sub(r"(?s)\A\((.*)\n\)\Z", r"\1", rest) if found else script
