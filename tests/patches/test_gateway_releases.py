"""One patched gateway for each way in which releases have moved the code."""

import os

import pytest

from tests.support.gateway import Gateway
from tests.support.installs import patched_copy
from tests.support.mock_model import MODEL_REPLY, mock_model
from tests.support.seeds import ACP_REPLY, seed_acp_session
from tests.support.stand_in_cli import CLI_ERROR, CLI_REPLY

pytestmark = pytest.mark.real

# Up to 2026.2.12 there is no ACP, and a CLI that fails takes the stock gateway down with it.
OLD = ["2026.1.29", "2026.2.12"]
RELEASES = ["2026.3.13"]
if os.environ.get("PATCHER_ALL_GATEWAYS") == "1":
    RELEASES += [*OLD, "2026.3.28", "2026.4.14"]


@pytest.mark.parametrize("version", RELEASES)
def test_every_kind_of_turn_leaves_one_message(version, tmp_path):
    with mock_model() as model:
        gateway = Gateway(patched_copy(version, tmp_path / "openclaw"), tmp_path / "home", model)
        acp_key = seed_acp_session(gateway)
        with gateway:
            assert gateway.replies(gateway.turn("cli")) == [CLI_REPLY]
            assert gateway.replies(gateway.turn("embedded")) == [MODEL_REPLY]
            if version not in OLD:
                assert gateway.replies(gateway.turn("embedded", key=acp_key)) == [ACP_REPLY]
                failure = gateway.replies(gateway.turn("failing", check=False))
                assert [CLI_ERROR in message for message in failure] == [True]
