"""An openclaw config that reaches nothing but loopback, with an agent for each kind of run."""

import sys

from tests.support import stand_in_cli

TOKEN = "test-token-4f1c"

# An agent's id, and its model followed by that model's fallbacks.
AGENTS = {
    "cli": ["reply-cli/fake"],
    "silent": ["silent-cli/fake"],
    "failing": ["fail-cli/fake"],
    "hanging": ["hang-cli/fake"],
    "fallback": ["fail-cli/fake", "mock/model"],
    "codex": ["codex-cli/fake"],
    "claude": ["claude-cli/fake"],
    "embedded": ["mock/model"],
    "broken": ["mock/broken"],
    "slow": ["mock/slow"],
}


def gateway_config(port, model_url, log):
    backends = {
        f"{behaviour}-cli": {
            "command": sys.executable,
            "args": [stand_in_cli.__file__, behaviour],
            "output": {"codex": "jsonl", "claude": "json"}.get(behaviour, "text"),
            "input": "arg",
        }
        for behaviour in stand_in_cli.BEHAVIOURS
    }
    agents = [
        {"id": agent, "model": {"primary": primary, "fallbacks": fallbacks}}
        for agent, (primary, *fallbacks) in AGENTS.items()
    ]
    defaults = {"memorySearch": {"enabled": False}, "cliBackends": backends}
    main = {"id": "main", "default": True, "subagents": {"allowAgents": ["*"]}}
    listed = {"agents": {"defaults": defaults, "list": [main, *agents]}}
    return merged(_common(port, model_url, log), listed)


def two_agent_config(port, model_url, log, has_entries):
    """For releases from 2026.6.1: `main` spawns `writer`, whose reply is 10 kB long."""
    agents = {
        "main": {"subagents": {"allowAgents": ["*"]}},
        "writer": {"model": {"primary": "mock/long"}},
    }
    config = merged(
        _common(port, model_url, log), {"gateway": {"tools": {"allow": ["sessions_spawn"]}}}
    )
    if not has_entries:
        listed = [{"id": name, **agent} for name, agent in agents.items()]
        return merged(config, {"agents": {"list": listed}})
    del config["discovery"]["wideArea"]
    defaults = {"systemAgent": {"agentId": "main"}}
    entries = {"ownership": "explicit", "entries": agents, "defaults": defaults}
    return merged(config, {"agents": entries, "models": {"catalogRefresh": {"enabled": False}}})


def _common(port, model_url, log):
    mock = {
        "baseUrl": model_url,
        "apiKey": "unused",
        "api": "openai-completions",
        "models": [{"id": name, "name": name} for name in ("model", "long", "broken", "slow")],
    }
    return {
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}, "wideArea": {"enabled": False}},
        "browser": {"enabled": False},
        "plugins": {"enabled": False},
        "logging": {"file": str(log)},
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": TOKEN},
            "controlUi": {"enabled": False},
        },
        "models": {"providers": {"mock": mock}},
        "agents": {
            "defaults": {
                "model": {"primary": "mock/model"},
                "skipBootstrap": True,
                "heartbeat": {"every": "0m"},
            },
        },
    }


def merged(config, changes):
    result = dict(config)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(config.get(key), dict)
        result[key] = merged(config[key], value) if nested else value
    return result
