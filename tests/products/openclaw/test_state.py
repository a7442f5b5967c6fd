import pytest

from patcher.errors import PatcherError
from patcher.products.openclaw.state import find_state
from tests.support.stand_in_cli import save


def state_of(home, config, **env):
    save(home.config_file, config)
    return find_state(None, env, home.path)


@pytest.mark.parametrize(
    ("env", "folder"),
    [
        ({}, ".openclaw"),
        ({"OPENCLAW_PROFILE": "work"}, ".openclaw-work"),
        ({"OPENCLAW_HOME": "~/other"}, "other/.openclaw"),
        ({"OPENCLAW_STATE_DIR": "~/state", "OPENCLAW_PROFILE": "work"}, "state"),
    ],
)
def test_the_folder_is_the_one_that_openclaw_would_use(home, env, folder):
    assert find_state(None, env, home.path).folder == home.path / folder


def test_json5_with_a_bom_crlf_and_includes(home):
    save(home.state / "parts/gateway.json5", "{port: 1, auth: {token: 'included'}}")
    config = "\ufeff// mine\r\n{gateway: {$include: 'parts/gateway.json5', port: 2,},}\r\n"
    state = state_of(home, config)
    assert (state.port, state.credential) == (2, "included")
    assert state_of(home, config, OPENCLAW_GATEWAY_PORT="3").port == 3


@pytest.mark.parametrize(
    ("auth", "credential"),
    [
        ("{token: 'own'}", "own"),
        ("{}", "usual"),
        ("{token: '${SAVED}'}", "saved"),
        ("{token: {source: 'env', provider: 'default', id: 'SAVED'}}", "saved"),
        ("{mode: 'password', token: 'own', password: 'word'}", "word"),
    ],
)
def test_the_credential(home, auth, credential):
    save(home.state / ".env", "\ufeffexport SAVED='saved'\r\nOPENCLAW_GATEWAY_TOKEN=overruled\r\n")
    state = state_of(home, f"{{gateway: {{auth: {auth}}}}}", OPENCLAW_GATEWAY_TOKEN="usual")
    assert state.credential == credential
    assert repr(credential) not in repr(state)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{gateway: {auth: {token: 'hush'}\n port: 1}}", "line 2"),
        ("{gateway: {port: 'hush'}}", "gateway.port"),
        ("{$include: 'openclaw.json'}", "circle"),
        ("{$include: 'gone.json'}", "gone.json"),
    ],
)
def test_a_bad_config_is_explained_without_its_secrets(home, config, cause):
    with pytest.raises(PatcherError, match=cause) as raised:
        state_of(home, config)
    assert "hush" not in raised.value.message


def test_a_moved_session_store_is_read(home):
    home.sessions = home.path / "stores [old]/cli"
    home.configure(session={"store": "~/stores [old]/{agentId}/sessions.json"})
    declared = home.add("a", "reply")
    archive = declared.rename(f"{declared}.deleted.1")
    assert home.runs()["a"]["transcript"]["path"] == str(archive)
