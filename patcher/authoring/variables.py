"""The variables of the original code, and what a patch calls them."""

import re
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

from patcher.authoring.landmarks import landmarks, wording_of
from patcher.authoring.sketch import Hole, is_statement
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import local_binding
from patcher.syntax.scope.named import function_of

_RUNS = {"arguments": "ARGS", "formal_parameters": "PARAMS", "object": "PROPS", "array": "ITEMS"}
_RESERVED = re.compile(r"MATCH|PARAM\d+")


class Variable(NamedTuple):
    name: str
    declaration: Node | None  # None at module level

    @classmethod
    def at(cls, name: str, place: Node) -> "Variable":
        binding = local_binding(name, place)
        return cls(name, binding.node if binding else None)

    @classmethod
    def of(cls, reference: Node) -> "Variable":
        return cls.at(reference.name, reference)

    def as_parameter(self, definition: Node | None) -> str | None:
        """`$PARAM2` for the second parameter of that function."""
        function = function_of(definition) if definition else None
        listed = function.get("parameters") if function else None
        lone = function.get("parameter") if function else None
        for number, parameter in enumerate(listed.parts if listed else [lone] if lone else [], 1):
            if self.declaration is (parameter.get("left") or parameter):
                return f"$PARAM{number}"
        return None

    def capture_name(self, taken: Collection[str]) -> str:
        """Named after its key or its value: `$CWD` for `{ cwd: a }` and for `a = b.cwd()`."""
        owner = self.declaration.parent if self.declaration else None
        is_telling = owner is not None and owner.kind in ("pair_pattern", "variable_declarator")
        words = (
            wording_of(node).decode() for node in (landmarks(owner) if owner and is_telling else ())
        )
        word = next((w for w in words if re.fullmatch(r"[A-Za-z]\w{2,24}", w, re.ASCII)), None)
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word or ("local" if owner else "helper"))
        return "$" + _unused(stem.upper(), taken)


def hole_name(hole: Hole, taken: Collection[str]) -> str:
    if hole.run_from is not None:
        return "$$$" + _unused(_RUNS.get(hole.node.kind, "REST"), taken)
    is_condition = hole.node.parent is not None and hole.node.parent.field == "condition"
    stem = "BODY" if is_statement(hole.node) else "CONDITION" if is_condition else "VALUE"
    return "$" + _unused(stem, taken)


def _unused(stem: str, taken: Collection[str]) -> str:
    used = {name.lstrip("$") for name in taken}
    stem += "_" * bool(_RESERVED.fullmatch(stem))
    names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in used)
