"""A small run of `make differential`."""

import pytest

from tests.support import differential

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("releases")


def test_acorn_finds_no_edit_wrong_and_few_are_refused(folder):
    found = list(differential.verdicts(differential.BUNDLES[:2], 240, 1, folder))
    assert [each for each in found if each[0] == "wrong"] == []
    assert len([each for each in found if each[0] == "refused"]) < 5


def test_acorn_notices_a_lost_parenthesis(folder, monkeypatch):
    monkeypatch.setattr("patcher.syntax.edit.precedence._needs_parentheses", lambda *_: False)
    monkeypatch.setattr("patcher.engine.place.splicing.miswritten", lambda *_: None)
    found = differential.verdicts(differential.BUNDLES[1:2], 400, 1, folder)
    assert any(outcome == "wrong" for outcome, _, _ in found)
