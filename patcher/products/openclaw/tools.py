"""A running gateway's tools, over HTTP on loopback. It takes no install and starts no process."""

import http.client
import json
import ssl
from contextlib import closing
from typing import Any

from patcher.products.openclaw.records import parsed
from patcher.products.openclaw.state import GatewayState

_PATIENCE_SECONDS = 15


class NoAnswer(Exception):
    """The gateway is down, or will not talk to us. The words never hold its credential."""


class Refused(NoAnswer):
    """The gateway is up, and this tool is unknown to it, denied or broken."""


def invoke(state: GatewayState, tool: str, session_key: str, **arguments: object) -> Any:
    headers = {"Content-Type": "application/json"}
    if not (state.credential.isascii() and state.credential.isprintable()):
        raise NoAnswer("the gateway's token has characters that HTTP cannot carry")
    if state.credential:
        headers["Authorization"] = f"Bearer {state.credential}"
    body = json.dumps({"tool": tool, "sessionKey": session_key, "args": arguments})
    try:
        with closing(_connection(state)) as connection:
            connection.request("POST", "/tools/invoke", body, headers)
            response = connection.getresponse()
            answer = response.read()
    except (OSError, OverflowError, http.client.HTTPException):
        raise NoAnswer(f"no gateway answers on port {state.port}") from None
    if response.status in (401, 429):
        raise NoAnswer(
            f"the gateway on port {state.port} refused the token "
            f"from {state.config_file} or OPENCLAW_GATEWAY_TOKEN"
        )
    match parsed(answer):
        case {"ok": True, "result": {"details": details}}:
            return details
        case {"ok": bool()}:
            raise Refused(f"the gateway does not serve its `{tool}` tool (HTTP {response.status})")
    raise NoAnswer(f"what answers on port {state.port} is no openclaw gateway")


def _connection(state: GatewayState) -> http.client.HTTPConnection:
    # http.client knows no proxy and follows no redirect, so the token stays on this machine.
    if not state.config.gateway.tls.enabled:
        return http.client.HTTPConnection("127.0.0.1", state.port, _PATIENCE_SECONDS)
    # The gateway signs its own certificate.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return http.client.HTTPSConnection(
        "127.0.0.1", state.port, timeout=_PATIENCE_SECONDS, context=context
    )
