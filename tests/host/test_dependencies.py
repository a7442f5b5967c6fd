import pytest

from patcher.errors import PatcherError
from patcher.host.dependencies import Kind, installed_packages
from patcher.host.project import Project
from tests.support.packages import make_package


def found(root):
    packages = installed_packages(Project.at(root))
    return sorted((each.name, each.version, each.kind) for each in packages)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_hoisted_nested_scoped_and_aliased_copies(tmp_path):
    make_package(tmp_path, {})
    places = {
        "a": ("a", "1"),
        "@s/b": ("@s/b", "1"),
        "@s/b/node_modules/a": ("a", "2"),
        "old": ("a", "3"),
    }
    for place, (name, version) in places.items():
        make_package(tmp_path / "node_modules" / place, {}, name=name, version=version)
    make_package(tmp_path / "node_modules/.a-Xk3jd8Qp", {}, name="a", version="0")  # npm's old copy
    link(tmp_path / "node_modules/dangling", "nowhere")
    assert found(tmp_path) == [(*each, Kind.OWN) for each in sorted(places.values())]


def test_a_store_is_entered_by_its_links_and_a_cycle_ends(tmp_path):
    store = make_package(tmp_path, {}) / "node_modules/.pnpm"
    for name, version in (("a", "1"), ("@s/b", "1"), ("a", "0")):
        folder = store / f"{name.replace('/', '+')}@{version}/node_modules" / name
        make_package(folder, {}, name=name, version=version)
    link(tmp_path / "node_modules/@s/b", "../.pnpm/@s+b@1/node_modules/@s/b")
    link(store / "@s+b@1/node_modules/a", "../../a@1/node_modules/a")
    link(store / "a@1/node_modules/@s/b", "../../../@s+b@1/node_modules/@s/b")
    assert found(tmp_path) == [("@s/b", "1", Kind.OWN), ("a", "1", Kind.OWN)]


@pytest.mark.parametrize(
    ("manifest", "files"),
    [
        ({"workspaces": ["apps/*/web"]}, {}),
        ({"workspaces": {"packages": ["./{apps,libs}/**", "!apps/*/skipped"]}}, {}),
        ({}, {"pnpm-workspace.yaml": "packages:\n  - 'apps/**' # all\n  - '!**/skipped'\n"}),
    ],
)
def test_each_workspace_has_copies_of_its_own(tmp_path, manifest, files):
    make_package(tmp_path, files, **manifest)
    for member in ("web", "skipped"):
        make_package(tmp_path / "apps/one" / member, {}, name=member)
        make_package(
            tmp_path / "apps/one" / member / "node_modules/a", {}, name="a", version=member
        )
    assert found(tmp_path) == [("a", "web", Kind.OWN)]


def test_what_is_not_installed_for_this_project_alone(tmp_path):
    site = make_package(tmp_path / "site", {})
    for name, folder in {"mine": site / "vendor/mine", "linked": tmp_path / "site-two"}.items():
        link(site / "node_modules" / name, make_package(folder, {}, name=name))
    make_package(tmp_path / "site-two/node_modules/theirs", {}, name="theirs")
    assert found(site) == [("linked", "1.0.0", Kind.SHARED), ("mine", "1.0.0", Kind.SOURCE)]


def test_plug_n_play_is_refused(tmp_path):
    with pytest.raises(PatcherError, match="Plug'n'Play") as refusal:
        found(make_package(tmp_path, {".pnp.cjs": ""}))
    assert "nodeLinker: node-modules" in refusal.value.hint
