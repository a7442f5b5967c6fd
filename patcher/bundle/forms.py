"""The forms in which code is laid beside other code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    name: str
    constants: frozenset[str] = frozenset()  # the outer ones whose values stand for their names


AS_WRITTEN = Form("as written")
READABLE = Form("readable")  # one step a statement, with the variables that it has
NORMAL = Form("normal")  # the same for a function and for what a minifier makes of it


def normal_with(constants: frozenset[str]) -> Form:
    return Form(NORMAL.name, constants)
