import json

import pytest

from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.settings import SettingsReader


def settings(files, folder="app/src"):
    texts = {p: (c if isinstance(c, str) else json.dumps(c)).encode() for p, c in files.items()}
    return SettingsReader(texts.get, lambda: {"@own/config": "tools/config"}, {}).of_folder(folder)


def target(name, **more):
    return {"compilerOptions": {"target": name, **more}}


@pytest.mark.parametrize(
    ("files", "defines_fields"),
    [
        ({}, True),
        ({"app/tsconfig.json": {}}, False),
        ({"app/tsconfig.json": target("ES2022"), "tsconfig.json": target("ES5")}, True),
        ({"app/tsconfig.json": {"extends": "../base"}, "base.json": target("ESNext")}, True),
        (
            {"tsconfig.json": '\ufeff{//\r\n"compilerOptions": { "target": "ES2020", } }'},
            False,
        ),
        (
            {
                "app/tsconfig.json": {"extends": ["./old.json", "@own/config"]},
                "app/old.json": target("ES2020"),
                "tools/config/tsconfig.json": target("ES2023"),
            },
            True,
        ),
        ({"app/tsconfig.json": target("ES2022", useDefineForClassFields=False)}, False),
    ],
)
def test_whether_a_field_is_defined_follows_the_inherited_target(files, defines_fields):
    assert settings(files).emitting["useDefineForClassFields"] is defines_fields


def test_paths_start_at_the_file_that_gives_them_or_at_the_base_url():
    base = {"compilerOptions": {"paths": {"@/*": ["./shared/*"]}}}
    files = {"app/tsconfig.json": {"extends": "../tools/base.json"}, "tools/base.json": base}
    assert settings(files).aliases == {"@/*": ["tools/shared/*"]}
    files["app/tsconfig.json"]["compilerOptions"] = {"baseUrl": "."}
    assert settings(files).aliases == {"@/*": ["app/shared/*"]}


@pytest.mark.parametrize("content", [{"extends": "./gone"}, {"extends": "./tsconfig"}, "{"])
def test_settings_that_cannot_be_read_are_named(content):
    with pytest.raises(CannotCarry, match=r"app/tsconfig\.json"):
        settings({"app/tsconfig.json": content})
