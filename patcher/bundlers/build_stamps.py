"""Builds put their version, time and commit into the code, so those say nothing of what it is.

const agent = { name: "openclaw", version: "2026.9.6" };
"""

import re

_STAMP = re.compile(rb"v?\d+\.\d+\.\d+(?:-[\w.]+)?|20\d\d-\d\d-\d\dT.*|[0-9a-f]{40}")


def is_build_stamp(text: bytes) -> bool:
    return _STAMP.fullmatch(text) is not None
