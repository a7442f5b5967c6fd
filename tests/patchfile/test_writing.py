import tomllib

from hypothesis import given
from hypothesis import strategies as st

from patcher.patchfile.writing import as_toml

AWKWARD = st.text("'\"\\\n\r\t\x00\x08\x7f é`") | st.text()


@given(AWKWARD)
def test_text_is_read_back_exactly(text):
    top, row = {"summary": text}, {"find": text, "more": [text, {"has": [text]}], "once": True}
    assert tomllib.loads(as_toml(top, file=[row], test=[])) == {**top, "file": [row]}


def test_code_is_written_as_it_reads():
    written = as_toml({}, edit=[{"find": 'f("a")', "replace": "if (a)\n\tb(/\\d/);"}])
    assert "find = 'f(\"a\")'\nreplace = '''\nif (a)\n\tb(/\\d/);\n'''\n" in written
