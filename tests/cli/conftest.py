import pytest

from tests.support.editor import ScriptedEditor, runner


@pytest.fixture
def editor(tmp_path, monkeypatch):
    return ScriptedEditor(tmp_path, monkeypatch)


@pytest.fixture
def cli(capfd):
    return runner(capfd)
