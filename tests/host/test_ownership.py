import os

import pytest

from patcher.host.node import NodeBinary
from patcher.host.ownership import controlling_uid, not_only_roots

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="giving files away needs root")
USER = 1500


@pytest.fixture
def code(tmp_path):
    (tmp_path / "opt/code/deep").mkdir(parents=True)
    (tmp_path / "opt/code/deep/file").touch()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/target").touch()
    (tmp_path / "opt/code/link").symlink_to(tmp_path / "elsewhere/target")
    assert not_only_roots(tmp_path / "opt/code") is None
    return tmp_path / "opt/code"


@pytest.mark.parametrize("part", ["opt", "opt/code", "opt/code/deep/file", "elsewhere"])
@pytest.mark.parametrize(
    ("owner", "group", "mode"), [(USER, 0, 0o755), (0, USER, 0o775), (0, 0, 0o757)]
)
def test_anything_that_a_user_can_change_is_named(code, tmp_path, part, owner, group, mode):
    os.chown(tmp_path / part, owner, group)
    (tmp_path / part).chmod(mode)
    assert not_only_roots(code) == tmp_path / part


def test_a_sticky_folder_is_safe_only_on_the_way(code):
    code.parent.chmod(0o1777)
    assert not_only_roots(code) is None
    assert not_only_roots(code.parent) == code.parent


def test_roots_program_behind_a_users_link_runs_as_that_user(tmp_path):
    link = tmp_path / "node"
    link.symlink_to("/bin/true")
    assert controlling_uid(link) == 0
    os.lchown(link, USER, USER)
    assert NodeBinary(link, "--node").uid == USER
