"""The forms in which code is laid beside other code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    name: str
    constants: frozenset[str] = frozenset()  # the outer ones whose values stand for their names
    namespaces: frozenset[str] = frozenset()  # outer names whose properties count as variables


AS_WRITTEN = Form("as written")
READABLE = Form("readable")  # one step a statement, with the variables that it has
NORMAL = Form("normal")  # the same for a function and for what a minifier makes of it
