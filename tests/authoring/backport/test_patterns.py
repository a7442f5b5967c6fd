import pytest
from patcher.authoring.backport.patterns import pattern_of

from patcher.bundlers.mangling import BUILT
from patcher.syntax.match.matcher import match
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse.tree import parse


@pytest.mark.parametrize(
    "code",
    [
        "function label(page) { return `page_${page}\\n${page}`; }",
        "function slug() { return slug$1(taken); }",
        "function a(e){return!e||typeof[e]in{a:e}}",
    ],
)
def test_code_matches_its_own_pattern(code):
    [function] = parse(code.encode()).parts
    assert match(BUILT, Pattern(pattern_of(function, {})), function) is not None
