import json
import os
from types import SimpleNamespace

import pytest

from patcher.errors import PatcherError
from patcher.products.openclaw.health import gateway_runtime
from patcher.products.openclaw.service_state import state_of_service
from patcher.products.openclaw.state import find_state
from patcher.service.service import Launch, Phase, ServiceState
from tests.support.stand_in_cli import save


def state_of(home, config, **env):
    save(home.config_file, config)
    return find_state(None, env, home.path)


@pytest.mark.parametrize(
    ("env", "folder"),
    [
        ({}, ".openclaw"),
        ({"OPENCLAW_PROFILE": "work"}, ".openclaw-work"),
        ({"OPENCLAW_PROFILE": "Default"}, ".openclaw"),
        ({"OPENCLAW_HOME": "~/other"}, "other/.openclaw"),
        ({"OPENCLAW_STATE_DIR": "~/state", "OPENCLAW_PROFILE": "work"}, "state"),
    ],
)
def test_the_folder_is_the_one_that_openclaw_would_use(home, env, folder):
    assert find_state(None, env, home.path).folder == home.path / folder


def test_the_old_folder_and_the_old_env_file_are_fallbacks(tmp_path):
    save(tmp_path / ".clawdbot/clawdbot.json", "{gateway: {port: 7}}")
    save(tmp_path / ".config/openclaw/gateway.env", "OPENCLAW_GATEWAY_TOKEN=old")
    state = find_state(None, {}, tmp_path)
    assert (state.folder.name, state.port, state.credential) == (".clawdbot", 7, "old")


@pytest.mark.parametrize(
    ("config", "env", "port"),
    [
        ("{}", {}, 18789),
        ("{}", {"OPENCLAW_PROFILE": "work", "OPENCLAW_STATE_DIR": "~/.openclaw"}, 41984),
        ("{}", {"OPENCLAW_GATEWAY_PORT": "127.0.0.1:5"}, 5),
        ("{}", {"OPENCLAW_GATEWAY_PORT": "[::1]:5"}, 5),
        ("{gateway: {port: 6}}", {"OPENCLAW_GATEWAY_PORT": "70000"}, 6),
        ("{env: {vars: {OPENCLAW_GATEWAY_PORT: '7'}}, gateway: {port: 6}}", {}, 7),
    ],
)
def test_the_port(home, config, env, port):
    assert state_of(home, config, **env).port == port


def test_a_running_gateway_names_its_own_port(home):
    lock = home.state / "tmp/openclaw-0/gateway.state.lock"
    save(lock, json.dumps({"pid": os.getpid(), "port": 8}))
    assert state_of(home, "{gateway: {port: 6}}").port == 8
    save(lock, json.dumps({"pid": 2**22 + 1, "port": 8}))
    assert state_of(home, "{gateway: {port: 6}}").port == 6


def test_agents_are_listed_or_are_entries(home):
    config = "{agents: {list: [{id: 'Old'}], entries: {new: {}}}}"
    assert state_of(home, config).agents == ["new", "old"]


def launch_of(home, *arguments):
    return Launch(tuple(map(str, arguments)), {"HOME": str(home.path), "PATH": ""}, os.geteuid())


def test_under_launchd_the_environment_is_in_a_file_behind_a_wrapper(home):
    lines = "export OPENCLAW_PROFILE='work'\nexport OPENCLAW_GATEWAY_TOKEN='it'\\''s'\n"
    saved = save(home.state / "service-env/ai.openclaw.work.env", lines)
    launch = launch_of(home, "wrapper.sh", saved, "node", "index.js", "gateway", "--port", 9)
    service = SimpleNamespace(launch=launch, state=lambda: ServiceState(Phase.STOPPED))
    state = state_of_service(service, None)
    assert (state.folder.name, state.port, state.credential) == (".openclaw-work", 9, "it's")


def test_the_runtime_is_the_one_that_the_service_names(home):
    bun = save(home.path / "bin/bun", "")
    bun.chmod(0o755)
    assert gateway_runtime(launch_of(home, bun, "index.js", "gateway"), None, os.geteuid()) == bun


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
        ("{token: '$SAVED'}", "saved"),
        ("{token: '${IN_BLOCK}'}", "block"),
        ("{token: {source: 'file', provider: 'keys', id: '/a~1b/0'}}", "filed"),
        ("{mode: 'password', token: 'own', password: 'word'}", "word"),
    ],
)
def test_the_credential(home, auth, credential):
    save(home.state / ".env", "\ufeffexport SAVED='saved'\r\nOPENCLAW_GATEWAY_TOKEN=overruled\r\n")
    save(home.path / "keys.json", '{"a/b": ["filed"]}')
    rest = "env: {IN_BLOCK: 'block'}, secrets: {providers: {keys: {path: '~/keys.json'}}}"
    state = state_of(home, f"{{gateway: {{auth: {auth}}}, {rest}}}", OPENCLAW_GATEWAY_TOKEN="usual")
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
