"""For ES5, a compiler writes a generator or an async function as a switch over numbered steps.

switch (_context.prev = _context.next) { case 0: _context.next = 2; return load(); case 2: ... }
"""

import re
from collections import Counter

from patcher.syntax.normal.terms import NUMBER, Term

_SWITCH = re.compile(rb"switch ?\([\w$]+\.(?:label\)|n\)|(?:prev|p) ?= ?[\w$]+\.(?:next|n)\))")


def has_step_machine(code: bytes) -> bool:
    return bool(_SWITCH.search(code))


def step_numbers(root: Term) -> Counter[bytes]:
    """How often the number of each step is written: as its label, and in each jump to it."""
    found: Counter[bytes] = Counter()
    for cases in (term for term in root.walk() if term.kind == "cases"):
        labels = {case.children[0].text for case in cases.children}
        found.update(t.text for t in cases.walk() if t.kind == NUMBER and t.text in labels)
    return found
