import os

import pytest

from patcher.errors import PatcherError
from patcher.host.git import open_repository
from tests.support.repositories import Project

SOURCES = {f"src/{n}.ts": f"export const n{n} = LIMIT + {n};\n" for n in range(20)}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "up", {**SOURCES, "logo.png": os.urandom(200_000).hex()})


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def requests(repository):
    return len(list(repository.folder.glob("objects/pack/*.pack")))


def test_a_url_gives_only_what_is_read_in_few_requests_and_with_progress(project):
    project.switch("--orphan", "assets")
    assets = project.commit("Assets", {"video.ts": os.urandom(200_000).hex()})
    project.switch("main")
    said = []
    with open_repository(project.url, said.append) as repository:
        release = repository.commit("v1.0.0")
        assert {path: repository.file(release, path).decode() for path in SOURCES} == SOURCES
        assert repository.file(release, "src/absent.ts") is None
        assert sorted(repository.mentioning(release, "LIMIT", "*.ts")) == sorted(SOURCES)
        assert requests(repository) == 3  # commits, trees, files
        assert repository.held(assets) is None
        assert repository.commit(assets[:9]) == assets
        assert size_of(repository.folder) < 50_000
    assert f"Fetching 20 files from {project.url}: 0.0 MB" in said


def test_what_was_fetched_needs_no_server(project):
    with open_repository(project.url) as repository:
        repository.file(repository.commit("main"), "src/1.ts")
    project.folder.rename(project.folder.with_name("gone"))
    with open_repository(project.url) as repository:
        assert repository.file(repository.commit(project.release[:12]), "src/2.ts")


@pytest.mark.parametrize("setting", ["uploadpack.allowFilter", "uploadpackfilter.tree.allow"])
def test_a_server_that_refuses_a_filter(project, setting):
    project.git("config", setting, "false")
    with open_repository(project.url) as repository:
        assert (
            repository.file(repository.commit("main"), "src/1.ts").decode() == SOURCES["src/1.ts"]
        )


def test_branches_and_tags_that_moved_or_went(project):
    project.git("branch", "fix")
    with open_repository(project.url) as repository:
        assert repository.commit("fix") == project.release
    later = project.commit("Later", {"src/1.ts": "1"})
    project.git("branch", "-qD", "fix")
    project.git("branch", "fix/one")
    project.git("tag", "-f", "v1.0.0")
    with open_repository(project.url) as repository:
        assert [repository.commit(name) for name in ("fix/one", "main", "v1.0.0")] == [later] * 3
        assert repository.commit("fix") is None


def test_a_whole_id_that_no_branch_has(project):
    project.switch("--detach")
    loose = project.commit("Loose", {})
    project.git("update-ref", "refs/pull/1/head", loose)
    project.switch("main")
    with open_repository(project.url) as repository:
        assert repository.commit(loose) == loose
        assert repository.commit("1" * 40) is None


@pytest.mark.parametrize("only", ["blob:none", "tree:0", "tree:1"])
def test_a_partial_clone_is_filled_from_its_remote_and_left_as_it_was(project, only):
    clone = project.clone(f"--filter={only}", "--no-checkout")
    before = size_of(clone.folder)
    with open_repository(str(clone.folder)) as repository:
        assert len(repository.mentioning(project.release, "LIMIT", "*.ts")) == 20
        assert requests(repository) <= 2
    assert size_of(clone.folder) == before


def test_a_file_that_cannot_be_fetched_is_not_taken_to_be_absent(project):
    clone = project.clone("--filter=blob:none", "--no-checkout")
    project.folder.rename(project.folder.with_name("gone"))
    with open_repository(str(clone.folder)) as repository:
        with pytest.raises(PatcherError, match=r"partial clone .* cannot be fetched"):
            repository.file(project.release, "src/1.ts")
        with pytest.raises(PatcherError, match="partial clone"):
            repository.mentioning(project.release, "LIMIT", "*.ts")


def test_nor_is_one_that_a_damaged_clone_has_lost(project):
    blob = project.git("rev-parse", "HEAD:src/1.ts")
    (project.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with open_repository(str(project.folder)) as repository:
        with pytest.raises(PatcherError, match="missing"):
            repository.file(project.release, "src/1.ts")
        with pytest.raises(PatcherError, match="grep failed"):
            repository.mentioning(project.release, "LIMIT", "*.ts")


@pytest.mark.parametrize("is_url", [False, True])
def test_the_users_settings_only_say_how_a_server_is_reached(
    project, tmp_path, monkeypatch, is_url
):
    (tmp_path / "git").mkdir()
    (tmp_path / "git/attributes").write_text("*.ts binary\n")
    (tmp_path / "git/config").write_text(
        "[color]\nui = always\n[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n"
        "[i18n]\nlogOutputEncoding = UTF-16\n[protocol]\nversion = 0\n[fetch]\nprune = true\n"
        f'[url "{project.url}"]\ninsteadOf = {project.url}-alias\n'
    )
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    with open_repository(f"{project.url}-alias" if is_url else str(project.folder)) as repository:
        release = repository.commit("v1.0.0")
        assert repository.subject(release) == "Release"
        assert repository.mentioning(release, "n7", "*.ts") == ["src/7.ts"]


def test_a_server_that_lacks_a_file_which_is_not_read(project):
    blob = project.git("rev-parse", "HEAD:src/1.ts")
    (project.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with open_repository(project.url) as repository:
        assert (
            repository.file(repository.commit("main"), "src/2.ts").decode() == SOURCES["src/2.ts"]
        )


def test_a_clone_with_sha256_ids(tmp_path):
    project = Project(tmp_path / "up", {"a.ts": "a"}, "--object-format=sha256")
    with open_repository(str(project.folder)) as repository:
        assert repository.file(repository.commit("main"), "a.ts") == b"a"


def test_a_password_is_neither_shown_nor_stored(project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{project.url}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "file://me:secret@/demo")
    said = []
    with open_repository("file://me:secret@/demo", said.append) as repository:
        assert repository.commit("main") == project.release
        stored = [file.read_bytes() for file in repository.folder.rglob("*") if file.is_file()]
    assert "secret" not in f"{said} {stored} {repository.origin}"
