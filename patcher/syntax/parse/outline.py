"""Where a file can be cut between top-level statements, so that only some need parsing.

This lexes the whole file, since only that tells code from a template, comment or regex that
looks like code. A regular expression skips whole bracket groups; Python takes the hard spots.
"""

import re
from collections.abc import Callable, Iterator

MAX_NESTING = 2_000  # of brackets, near which Node's own parser gives up

_STRING = rb"""  "(?:[^"\\\n]++|\\\r\n|\\.)*+"  |  '(?:[^'\\\n]++|\\\r\n|\\.)*+'  """
# U+2028 and U+2029 end a line comment too.
_COMMENT = rb"//(?:[^\r\n\xe2]++|\xe2(?!\x80[\xa8\xa9]))*+ | /\*.*?\*/"
_REGEX = rb"/(?![*/])(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\])++/"
_TEMPLATE_TEXT = rb"(?:[^`\\$]++|\\.|\$(?!\{))*+"
_SIMPLE_TEMPLATE = rb"""`%s(?:\$\{(?:[^{}`/"']++|%s)*+\}%s)*+`""" % (
    _TEMPLATE_TEXT,
    _STRING,
    _TEMPLATE_TEXT,
)
_OPERATOR = rb"[(,=:\[!&|?{;~^%*<>]"
_SURE_REGEX = rb"(?=/)(?:(?<=%s)|(?<=%s[ ]))%s" % (_OPERATOR, _OPERATOR, _REGEX)
_OPAQUE = b"|".join([_STRING, _SIMPLE_TEMPLATE, _COMMENT, _SURE_REGEX])
_PLAIN = rb"""[^(){}"'`/]*+"""
_NO_SLASH = rb"(?!\s*+/[^/*])"
_DECLARATION = rb"(?:function|async[ ]+function|class|const|var|let|export|import)[\s{*]"


def _groups(depth: int) -> bytes:
    """A run of code whose bracket groups nest this deep. A slash after one needs its opener."""
    group = rb"| [({]%s[)}]%s" % (_groups(depth - 1), _NO_SLASH) if depth else b""
    return rb"%s(?:(?:%s%s)%s)*+" % (_PLAIN, _OPAQUE, group, _PLAIN)


def _compile(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.VERBOSE | re.DOTALL)


_NESTED = _compile(_groups(5))
_TOP_LEVEL = _compile(rb"""(?:[^(){}"'`/;]++|\(%s\)%s|%s)*+""" % (_PLAIN, _NO_SLASH, _OPAQUE))
_BEFORE_DECLARATION = _compile(rb"(?:\s++|%s)*+(?=%s)" % (_COMMENT, _DECLARATION))
_TEMPLATE_PART = _compile(_TEMPLATE_TEXT + rb"(?:`|\$\{)")
_OUTSIDE_TEMPLATES = _compile(
    rb"%s|%s|%s|(?<=return[ ])%s|[`{}]" % (_STRING, _COMMENT, _SURE_REGEX, _REGEX)
)
_REGEX_LITERAL = _compile(_REGEX)
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?(?:#![^\n]*)?")
_WORD_AT_END = re.compile(rb"[.#]?[\w$\x80-\xff]*\Z")

_BEFORE_REGEX = frozenset(
    b"return typeof instanceof in new delete void throw case do else default extends".split()
)
_MAYBE_NAMES = frozenset([b"of", b"await", b"yield"])
_BEFORE_CONDITION = frozenset([b"if", b"while", b"for", b"with"])


# Bundles of one package share most of their text, so each piece that was lexed is remembered:
# its length by the hash of its opening, and the hash of all of it.
_OPENING = 64
_MAX_REMEMBERED = 200_000  # pieces, which bounds the memory that they take
_lengths: dict[int, int] = {}
_pieces: set[int] = set()


class TooDeep(Exception):
    pass


def cuts(code: bytes, parses: Callable[[int, int], bool]) -> list[int]:
    """Offsets, from 0 to the end, between which the code is whole top-level statements.

    Where the lexer had to guess, `parses` confirms that stretch. Any doubt leaves one piece.
    """
    lexer = _Lexer(code, finds_braces=False)
    found = [*lexer.cuts, len(code)] if lexer.run() else []
    is_sure = found and all(parses(found[piece - 1], found[piece]) for piece in lexer.guessed)
    return [*lexer.cuts, len(code)] if is_sure else [0, len(code)]


def outermost_braces(code: bytes) -> list[tuple[int, int]]:
    """What stands between each pair that is in no other, though it may be in parentheses."""
    lexer = _Lexer(code, finds_braces=True)
    return lexer.braces if lexer.run() else []


def brackets_match(code: bytes) -> bool:
    return _Lexer(code, finds_braces=True).run()


class _Lexer:
    def __init__(self, code: bytes, finds_braces: bool) -> None:
        self.cuts = [0]
        self.guessed: set[int] = set()  # the pieces in which a slash may have been misread
        self.braces: list[tuple[int, int]] = []
        self._code = code
        self._finds_braces = finds_braces

    def run(self) -> bool:
        """False if the brackets do not match."""
        code = self._code
        openers: list[int] = []
        closed = -1  # where the last group that Python closed had opened
        outside = 0  # how many of the openers are parentheses that stand outside all braces
        at = _end(_SHEBANG, code, 0)
        while (at := _end(_NESTED if len(openers) > outside else _TOP_LEVEL, code, at)) < len(code):
            mark = code[at : at + 1]
            if mark in b"({":
                outside += self._finds_braces and mark == b"(" and len(openers) == outside
                openers.append(at)
                at += 1
            elif mark == b"/":
                at = self._after_slash(at, closed)
            elif mark == b"`" or (mark == b"}" and openers and code[openers[-1]] == ord("$")):
                if mark == b"}":
                    openers.pop()
                if not (part := _TEMPLATE_PART.match(code, at + 1)):
                    return False
                at = part.end()
                if code[at - 1] == ord("{"):
                    openers.append(at - 2)
            elif mark == b";" or (mark in b")}" and openers):
                closed = closed if mark == b";" else openers.pop()
                at += 1
                if self._finds_braces:
                    self.braces += [(closed + 1, at - 1)] * (
                        mark == b"}" and len(openers) == outside
                    )
                    outside = min(outside, len(openers))
                elif not openers and mark != b")" and _BEFORE_DECLARATION.match(code, at):
                    at = self._cut(at)
            else:
                return False
            if len(openers) > MAX_NESTING:
                raise TooDeep
        return not openers

    def _after_slash(self, at: int, closed: int) -> int:
        literal = _REGEX_LITERAL.match(self._code, at)
        is_regex = _starts_regex(self._code, at, closed) if literal else False
        if is_regex is None:
            self.guessed.add(len(self.cuts))
        return literal.end() if literal and is_regex is not False else at + 1

    def _cut(self, at: int) -> int:
        """Goes on past the pieces that follow, as long as each has been seen before."""
        if len(self.cuts) > 1 and len(self.cuts) not in self.guessed:
            _remember(self._code[self.cuts[-1] : at])
        self.cuts.append(at)
        while end := _known_piece(self._code, at):
            self.cuts.append(at := end)
        return at


def _remember(piece: bytes) -> None:
    if len(_pieces) < _MAX_REMEMBERED:
        _lengths[hash(piece[:_OPENING])] = len(piece)
        _pieces.add(hash(piece))


def _known_piece(code: bytes, at: int) -> int | None:
    """Where the piece that starts at this cut ends, if the same bytes were a piece before."""
    end = at + _lengths.get(hash(code[at : at + _OPENING]), 0)
    is_known = end > at and hash(code[at:end]) in _pieces
    return end if is_known and _BEFORE_DECLARATION.match(code, end) else None


def _end(pattern: re.Pattern[bytes], code: bytes, at: int) -> int:
    found = pattern.match(code, at)
    assert found, "each of these patterns matches the empty string"
    return found.end()


def _starts_regex(code: bytes, slash: int, closed: int) -> bool | None:
    """Whether this slash starts a regex and is no division. None when it takes a parser."""
    before = _line_before(code, slash)
    if before.endswith(b")"):
        head = _line_before(code, closed)
        if not head or head.endswith(b"*/") or _last_word(head) == b"await":
            return None
        return _last_word(head) in _BEFORE_CONDITION
    if word := _last_word(before):
        return None if word in _MAYBE_NAMES or word == b"." else word in _BEFORE_REGEX
    if not before or before.endswith((b"}", b"/", b"++", b"--")):
        return None
    return not before.endswith((b"]", b'"', b"'", b"`"))


def _line_before(code: bytes, at: int) -> bytes:
    return code[max(0, at - 64) : at].rpartition(b"\n")[2].rstrip()


def _last_word(text: bytes) -> bytes:
    found = _WORD_AT_END.search(text)
    return found[0] if found else b""


def template_texts(code: bytes) -> Iterator[tuple[int, int]]:
    """Where the templates in a fragment of code have their text."""
    depths: list[int] = []  # of the braces in each open substitution
    at = 0
    while found := _OUTSIDE_TEMPLATES.search(code, at):
        mark, at = found[0], found.end()
        if mark == b"`" or (mark == b"}" and depths and not depths[-1]):
            del depths[len(depths) - (mark == b"}") :]
            if not (part := _TEMPLATE_PART.match(code, at)):
                return
            yield at, part.end()
            at = part.end()
            depths += [0] * part[0].endswith(b"{")
        elif depths and mark in (b"{", b"}"):
            depths[-1] += 1 if mark == b"{" else -1
