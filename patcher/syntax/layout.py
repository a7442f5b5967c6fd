"""Whether code is laid out by a minifier."""

import re

from patcher.syntax.tree import Node

_SAMPLE = 2_000
_LONGEST_READABLE_LINE = 300
_LAYOUT = re.compile(rb"\) \{|\n[ \t]")


def is_minified(node: Node) -> bool:
    around = node.code[max(0, node.start - _SAMPLE) : node.start + _SAMPLE]
    is_packed = b"){" in around and not _LAYOUT.search(around)  # a chunk too small for long lines
    return is_packed or len(around) / (around.count(b"\n") + 1) > _LONGEST_READABLE_LINE
