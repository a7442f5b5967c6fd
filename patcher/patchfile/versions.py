"""Version ranges, read as npm reads them when prereleases are included."""

import operator
import re
from collections.abc import Iterator
from typing import Any

# Their `2026.7.1-2` is a correction that follows `2026.7.1`, though npm sorts it before.
_WITH_CORRECTIONS = re.compile(r"openclaw|@openclaw/.*")
_TERM = re.compile(r"\S+\s+-\s+\S+|[<>=~^]*\s*[^\s<>=~^]\S*")
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

Order = tuple[tuple[int, int, int], int, list[tuple[bool, Any]]]


def is_range(versions: str) -> bool:
    import nodesemver

    return nodesemver.valid_range(versions, loose=False) is not None


def in_range(version: str, versions: str | None, package: str = "") -> bool:
    """As for npm, a version such as "dev" is in no range."""
    if versions is None:
        return True
    import nodesemver

    if not (parsed := nodesemver.parse(version, loose=True)):
        return False
    has_corrections = bool(_WITH_CORRECTIONS.fullmatch(package))
    own = _order(parsed, parsed.prerelease, has_corrections)
    return any(
        all(
            _TESTS.get(sign, operator.eq)(own, _order(bound, prerelease, has_corrections))
            for term in _TERM.findall(alternative)
            for sign, bound, prerelease in _bounds(term)
        )
        for alternative in versions.split("||")
    )


def _bounds(term: str) -> Iterator[tuple[str, Any, list[Any]]]:
    """node-semver spells `1.x` as `>=1.0.0 <2.0.0`. npm has `-0` on each bound that it fills in."""
    import nodesemver

    written = _VERSION.findall(term)
    for comparator in nodesemver.Range(term, loose=True).set[0]:
        if (bound := comparator.semver) is nodesemver.ANY:
            continue
        is_filled_in = f"{bound.major}.{bound.minor}.{bound.patch}" not in written
        is_hyphen_start = comparator.operator == ">=" and bool(re.search(r"\s-\s", term))
        is_lowest = (is_filled_in or is_hyphen_start) and not bound.prerelease
        yield comparator.operator, bound, [0] if is_lowest else bound.prerelease


def _order(version: Any, prerelease: list[Any], has_corrections: bool) -> Order:
    parts = [(isinstance(part, str), part) for part in prerelease]
    is_correction = has_corrections and len(parts) == 1 and not parts[0][0] and parts[0][1] > 0
    stage = 1 if is_correction else -1 if parts else 0
    return (version.major, version.minor, version.patch), stage, parts
