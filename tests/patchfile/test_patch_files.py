import pytest

from patcher.engine.compiling import compile_file
from patcher.engine.library import load_patches
from patcher.errors import PatcherError
from patcher.patchfile.schema import read_patch_file
from tests.support.packages import write_patch

EDIT = '[[edit]]\nfind = "f($A)"\n'


@pytest.mark.parametrize(
    ("body", "message", "hint"),
    [
        ("[[edit]]\nfind = 'f(", "bad TOML", "'''"),
        ("[[edit]]\nfind = f\n", "line 4", "'''"),
        (EDIT + 'replce = "g()"', "edit 1: unknown key `replce`", "`replace`"),
        ('verions = "1"\n' + EDIT, "unknown key `verions`", "`versions`"),
        (EDIT + 'replace = ""\npackage = "a"', "unknown key `package`", "top of the file"),
        (EDIT + 'replace = ""\nimports = [{name = "a", form = "b"}]', "`form`", "`from`"),
        ('[edit]\nfind = "a"', "edit: expected", "[[edit]]"),
        ("", "`edit` is missing", "template"),
        (EDIT + 'replace = ""\ncount = "2"', "edit 1: count: expected `int`", "value"),
        ('[[edit]]\nfind = "f(("\nreplace = ""', "`find` does not parse", "whole code"),
        ('[[edit]]\nfind = "a(); b()"\nreplace = ""', "must hold one", "whole code"),
        (EDIT + 'replace = "g($A"', "`replace` does not parse", "whole code"),
        (EDIT + 'replace = "g($X)"', "$X is unbound", "$A"),
        (EDIT + 'replace = "g($$$)"', "capture nothing", "$$$A"),
        ('[[edit]]\nfind = ["f($A)", "f()"]\nreplace = "$A"', "$A is unbound", "$MATCH"),
        (EDIT + 'replace = { file = "gone.js" }', "gone.js cannot be read", "relative"),
        (EDIT, "no action", "replace"),
        (EDIT + 'replace = ""\nafter = "a"', "replace and after", "one of"),
        (EDIT + 'start = "a"', "`start` needs `inside`", "inside"),
        ('[[edit]]\nreplace = ""', "selects nothing", "find"),
        ('[[edit]]\ninside = "a b"\nreplace = ""', "takes a name", "within"),
        ('versions = "newest"\n' + EDIT + 'replace = ""', "not a version range", "npm"),
        (f'[[edit]]\nfind = "{"[" * 500}a{"]" * 500}"\nreplace = ""', "nests over", "code"),
    ],
)
def test_a_bad_file_gets_its_name_the_place_and_a_suggestion(tmp_path, body, message, hint):
    path = write_patch(tmp_path, "mine", body)
    with pytest.raises(PatcherError) as raised:
        compile_file(read_patch_file(path))
    assert raised.value.message.startswith(str(path))
    assert message in raised.value.message
    assert hint in raised.value.hint


def test_a_bom_and_crlf_change_nothing(tmp_path):
    path = write_patch(
        tmp_path, "p", EDIT + "after = '''\na();\nb();'''\n" + EDIT + 'after.file = "c.js"'
    )
    (tmp_path / "c.js").write_text("c();\nd();\n")
    clean = read_patch_file(path)
    for file in (path, tmp_path / "c.js"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert read_patch_file(path) == clean
    assert clean.table.edit[1].after == "c();\nd();\n"


def test_later_places_replace_earlier_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("patcher.engine.library.SYSTEM_PATCHES", tmp_path / "etc")
    places = {"etc": "abc", "config/patcher/patches": "bc", "given": "c"}
    for place, names in places.items():
        for name in names:
            write_patch(tmp_path / place, name, EDIT)
    origins = {file.id: file.origin for file in load_patches([tmp_path / "given"])}
    for place, names in places.items():
        assert origins[names[0]] == str(tmp_path / place / f"{names[0]}.toml")
    assert "runtime-clamp" in origins
