import pytest

from patcher.authoring.importing.renamed import is_only_renamed

OURS = (
    'function a(e){return e.trim()}function b(e){return e.length}function c(e){if(!e)return"";'
    'return a(e)}c("x");c("y");export{c as clean,b as size};'
)
THEIRS = (
    'function r(t){return t.length}function n(t){return t.trim()}function o(t){return t?n(t):""}'
    'o("x"),o("y");export{o as clean,r as size};'
)


def test_other_names_and_spellings_are_the_same_code():
    assert is_only_renamed("a.js", OURS.encode(), THEIRS.encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("t?n(t)", "t?r(t)"),
        ("r as size", "n as size"),
        ("r as size", "r as length"),
        ('o("x"),o("y")', 'o("y"),o("x")'),
        (':""', ":null"),
    ],
)
def test_anything_else_differs(old, new):
    assert not is_only_renamed("a.js", OURS.encode(), THEIRS.replace(old, new).encode())
