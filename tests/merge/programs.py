"""Random functions whose every step shows, with edits of them."""

import re
from itertools import count
from random import Random

GAP = re.compile(r"/\*gap (.*?)\*/")  # where a statement can go, with the variables in scope


class Author:
    """All effects are calls of `emit`, which answers with a value that changes from run to run."""

    def __init__(self, seed):
        self._random = Random(seed)
        self._numbers = count(1)

    def function(self):
        body = self._block(["first", "second"], depth=2, jumps=("return", "throw"), length=4)
        return f"function transformRecord(first, second) {body}\n"

    def _call(self, names, depth=1):
        return f'emit("step {next(self._numbers)}", {self._value(names, depth - 1)})'

    def _value(self, names, depth):
        pick = self._random.choice
        if depth <= 0:
            return pick(names)
        a, b, c = (self._value(names, depth - self._random.randint(1, 2)) for _ in range(3))
        name, call = pick(names), self._call(names, depth)
        return pick(
            [
                *[call] * 5,
                f"({a} {pick(['&&', '||', '??', '===', '!==', '<', '>=', '+'])} {b})",
                f"({a} ? {b} : {c})",
                f"!{a}",
                f"({name} === undefined || {name} === null)",
                f'(typeof {name} === "undefined")',
                f"{name}?.length",
                f"`${{{a}}} and ${{{b}}}`",
            ]
        )

    def _block(self, names, depth, jumps, length=2):
        names, lines = list(names), []
        for _ in range(self._random.randint(1, length + 1)):
            lines += [f"/*gap {' '.join(names)}*/", self._statement(names, depth, jumps)]
        lines.append(f"/*gap {' '.join(names)}*/")
        if self._random.random() < 0.35:
            jump = self._random.choice(jumps)
            has_value = jump == "throw" or (jump == "return" and self._random.random() < 0.7)
            lines.append(f"{jump} {self._value(names, 1) * has_value};")
        return "{\n" + "\n".join(lines) + "\n}"

    def _statement(self, names, depth, jumps):
        def block(more=(), inner=jumps):
            return self._block([*names, *more], depth - 1, inner)

        kinds = ["call", "call", "declare", "declare", "assign"]
        kinds += ["if", "if", "if else", "switch", "try", "loop", "callback"] * (depth > 0)
        kind, value = self._random.choice(kinds), self._value(names, 2)
        fresh = f"value{next(self._numbers)}x"
        if kind == "declare":
            names.append(fresh)
            return f"let {fresh} = {value};"
        if kind == "assign":
            return f"{self._random.choice(names)} = {value};"
        if kind.startswith("if"):
            return f"if ({value}) {block()}" + (f" else {block()}" if "else" in kind else "")
        if kind == "switch":
            cases = (f"{label}: {block(inner=(*jumps, 'break', 'break'))}" for label in LABELS)
            return f"switch ({value}) {{\n" + "\n".join(cases) + "\n}"
        if kind == "try":
            last = f" finally {block()}" if self._random.random() < 0.4 else ""
            return f"try {block()} catch ({fresh}) {block([fresh])}{last}"
        if kind == "loop":
            body = block([fresh], (*jumps, "break", "continue", "continue"))
            return f"for (let {fresh} of [{value}, 1]) {body}"
        if kind == "callback":
            return f"[{value}].forEach(({fresh}) => {block([fresh], ('return',))});"
        return self._call(names, 2) + ";"


LABELS = ("case 0", "case 1", "default")


def plain(source):
    return re.sub(GAP.pattern + r"\n", "", source)


def edited(source, seed):
    """With a step or a guard added, a call changed or wrapped, or a step taken out."""
    random = Random(seed)
    gap = random.choice(list(GAP.finditer(source)))
    name = random.choice(gap[1].split())
    added = [f'emit("added", {name});', f'if (emit("added", 0)) return {name};', f"{name} = 7;"]
    edits = [(gap.span(), text) for text in added]
    if calls := list(re.finditer(r'emit\(("step \d+"), ', source)):
        call = random.choice(calls)
        edits.append((call.span(1), f'emit("wrapped", {call[1]})'))
    if steps := list(re.finditer(r"(?m)^emit\(.*\n", source)):
        edits.append((random.choice(steps).span(), ""))
    (start, end), text = random.choice(edits)
    return plain(source[:start] + text + source[end:])
