import tomllib

from hypothesis import given
from hypothesis import strategies as st

from patcher.patchfile.diffs import diff_between, with_diff
from patcher.patchfile.schema import from_data
from patcher.patchfile.writing import as_toml

AWKWARD = st.text("'\"\\\n\r\t\x00\x08\x7f é`", min_size=1) | st.text(min_size=1)
LINES = st.lists(st.sampled_from([b"a", b"b\n", b"c\n", b"\n", b"+\n", b"@@ -1 +1 @@\n"])).map(
    b"".join
)


def written(**tables):
    return as_toml(from_data({"summary": "", "package": "app", **tables}, "a test"))


@given(AWKWARD)
def test_text_is_read_back_exactly(text):
    tables = {
        "summary": text,
        "package": "app",
        "edit": [{"find": text, "imports": [text, {"name": text, "has": [text]}], "once": True}],
        "change": [{"name": text, "diff": text}],
        "base": {text: {"file": "a.js", "code": text, "names": {text: {"holds": [text]}}}},
    }
    assert tomllib.loads(written(**tables)) == tables


def test_code_is_written_as_it_reads():
    text = written(edit=[{"find": 'f("a")', "replace": "if (a)\n\tb(/\\d/);"}])
    assert "find = 'f(\"a\")'\nreplace = '''\nif (a)\n\tb(/\\d/);'''\n" in text


@given(LINES, LINES)
def test_a_diff_gives_the_very_bytes(old, new):
    assert with_diff(old, diff_between(old, new) or b"@@ -1 +1 @@\n") == new
