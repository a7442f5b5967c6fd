"""Bundlers number the namesakes that meet in one file, and differently in each build.

const log$1 = ..., log$2 = ...;    // rolldown and rollup; after `$9`, rollup has `$a`
var config2 = ...;                 // esbuild, which numbers locals too
"""

import re
from weakref import WeakKeyDictionary

from patcher.bundlers.source_labels import has_path_comments
from patcher.syntax.parse.module import Module

SURE_SUFFIX = rb"\$\d+"
ANY_SUFFIX = rb"\$[0-9a-z]{1,2}|\$?\d+"  # an author may have written it, as in `sha256`

_SURE_ENDING = re.compile(rf"(?<=.){SURE_SUFFIX.decode()}$")
_ANY_ENDING = re.compile(rf"(?<=.)(?:{ANY_SUFFIX.decode()})$")
_REST_OF_NAME = re.compile(rb"(?:%s)?(?![\w$])" % SURE_SUFFIX)

_spellings: WeakKeyDictionary[Module, dict[str, list[str]]] = WeakKeyDictionary()


def original_name(name: str) -> str:
    """Without a suffix that is surely a bundler's."""
    return _SURE_ENDING.sub("", name)


def stem(name: str) -> str:
    """Without any suffix that may be a bundler's. Names with one stem are only candidates."""
    return _ANY_ENDING.sub("", name)


def means(written: str, actual: str) -> bool:
    """Whether a patch's `log` is the code's `log$6`."""
    return written in (actual, original_name(actual))


def suffix_in(code: bytes) -> bytes:
    """The pattern of the suffixes that this file's bundler has added."""
    return rb"\$?\d+" if has_path_comments(code) else SURE_SUFFIX


def spellings_in(module: Module, name: str) -> list[str]:
    """How the file's text spells this name: `log`, `log$6`."""
    known = _spellings.setdefault(module, {})
    if name not in known:
        word = name.encode()
        ends = (_REST_OF_NAME.match(module.code, at + len(word)) for at in module.occurrences(word))
        known[name] = sorted({name + end[0].decode() for end in ends if end})
    return known[name]
