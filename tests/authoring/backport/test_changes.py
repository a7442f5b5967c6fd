"""From what the user names to the merged source, on local repositories."""

import pytest

from patcher.authoring.backport.addresses import project_at
from patcher.authoring.backport.changes import read_changes
from patcher.authoring.backport.merging import Conflict, Merger
from patcher.authoring.backport.upstream import find_release, releases_with
from patcher.errors import PatcherError
from patcher.host.git import open_repository
from patcher.host.install import read_install
from tests.support.repositories import Project, manifest

FIX, MORE, UNRELATED = {"a.ts": "fixed\n"}, {"b.ts": "more\n"}, {"c.ts": "unrelated\n"}


@pytest.fixture
def up(tmp_path):
    return Project(tmp_path / "up", {"a.ts": "a\n", "b.ts": "b\n", "c.ts": "c\n"})


@pytest.fixture(params=["folder", "url"])
def where(request, up):
    return up.url if request.param == "url" else up.folder


def taken(location, given):
    """The files that differ from the release once this is merged into it."""
    with open_repository(str(location)) as repository:
        base = repository.commit("v1.0.0")
        tree = Merger(repository, base, bool).merge(read_changes(repository, given))
        paths = repository.paths("diff-tree", "-r", "-z", "--name-only", base, tree)
        return {path: content.decode() for path, content in repository.files(tree, paths).items()}


def propose(up, *commits, ref="pull/7", start="main"):
    up.switch("--detach", start)
    for files in commits:
        head = up.commit(f"Change {', '.join(files)}", files)
    up.git("update-ref", f"refs/{ref}/head", head)
    up.switch("main")
    return head


def test_an_open_request_is_its_own_commits(up, where):
    up.commit("Before", UNRELATED)
    propose(up, FIX, MORE)
    assert taken(where, "7") == FIX | MORE


@pytest.mark.parametrize("fetched", [[], ["pull/7/head:refs/pull/7/head"]])
def test_also_in_a_clone_that_is_behind(up, fetched):
    clone = up.clone()
    up.commit("Before", UNRELATED)
    propose(up, FIX, MORE)
    for refspec in fetched:
        clone.git("fetch", "-q", "origin", refspec)
    assert taken(clone.folder, "#7") == FIX | MORE


def test_a_clone_that_may_be_behind_and_cannot_ask_is_refused(up):
    clone = up.clone()
    up.commit("Before", UNRELATED)
    propose(up, FIX)
    clone.git("fetch", "-q", "origin", "pull/7/head:refs/pull/7/head")
    up.folder.rename(up.folder.with_name("gone"))
    with pytest.raises(PatcherError, match="may be behind"):
        taken(clone.folder, "7")
    clone.git("update-ref", "refs/remotes/origin/main", "refs/pull/7/head^")
    assert taken(clone.folder, "7") == FIX


def test_a_request_that_is_checked_out(up):
    up.switch("-b", "fix", propose(up, FIX, MORE))
    assert taken(up.folder, "7") == FIX | MORE


def test_a_request_for_another_branch(up, where):
    up.switch("-b", "next")
    up.commit("Before", UNRELATED)
    head = propose(up, FIX, start="next")
    with pytest.raises(PatcherError, match="on next too"):
        taken(where, "7")
    trial = up.git("commit-tree", "-p", "next", "-p", head, "-m", "Trial", f"{head}^{{tree}}")
    up.git("update-ref", "refs/pull/7/merge", trial)
    assert taken(where, "7") == FIX
    up.switch("next")
    up.commit("Fix (#7)", MORE)
    up.switch("main")
    assert taken(where, "7") == MORE


def test_a_squashed_request_is_what_landed_and_not_what_mentions_it(up, where):
    propose(up, {"a.ts": "draft\n"})
    up.commit('Fix "a" (#7)', FIX)
    up.commit("Follow up on (#7) (#8)", MORE)
    up.commit("Other (#77)", UNRELATED)
    up.commit('Revert "Fix "a" (#7)" (#9)', {"a.ts": "a\n"})
    up.commit("revert: fix (#7)", {"a.ts": "reverted\n"})
    assert taken(where, "7") == FIX


@pytest.mark.parametrize("last", [{}, {"CHANGELOG.md": "Fixed\n"}])
def test_a_rebased_request_is_all_its_commits_as_they_landed(up, where, last):
    head = propose(up, {"a.ts": "draft\n"}, MORE)
    up.commit("Before", UNRELATED)
    up.git("cherry-pick", f"{head}^")
    (up.folder / "a.ts").write_text(FIX["a.ts"])
    up.git("commit", "-qa", "--amend", "--no-edit")
    up.git("cherry-pick", head)
    if last:
        up.commit("Note the fix (#7) (thanks @someone)", last)
    assert taken(where, "7") == FIX | MORE | last


def test_without_its_ref_a_mark_does_not_say_where_a_rebased_request_began(up, where):
    up.commit("Fix", FIX)
    up.commit("Note the fix (#7) (thanks @someone)", MORE)
    with pytest.raises(PatcherError, match="more commits than the marked one"):
        taken(where, "7")
    up.commit("The next request (#8)", UNRELATED)
    assert taken(where, "8") == UNRELATED


def test_a_request_of_which_one_commit_was_picked_is_still_open(up):
    head = propose(up, FIX, MORE)
    up.git("cherry-pick", head)
    assert taken(up.folder, "7") == FIX | MORE


@pytest.mark.parametrize("message", ["Merge pull request #7 from a/b", "Take the fix"])
def test_a_merged_request(up, message):
    head = propose(up, FIX, MORE)
    up.commit("Before", UNRELATED)
    up.git("merge", "-q", head, "-m", message)
    assert taken(up.folder, "7") == FIX | MORE


def test_a_fast_forward_does_not_say_where_it_began(up):
    up.git("merge", "-q", propose(up, FIX, MORE))
    with pytest.raises(PatcherError, match="fast-forward"):
        taken(up.folder, "7")
    up.git("update-ref", "refs/pull/7/head", up.commit("The last of several (#7)", UNRELATED))
    with pytest.raises(PatcherError, match="fast-forward"):
        taken(up.folder, "7")


@pytest.mark.parametrize("given", ["7", "!7", "https://gitlab.example/g/demo/-/merge_requests/7"])
def test_on_gitlab_a_hash_sign_means_an_issue(up, given):
    up.commit("Reword (#7)", UNRELATED)
    head = propose(up, FIX, ref="merge-requests/7")
    assert taken(up.url, given) == FIX
    up.git("merge", "-q", "--no-ff", head, "-m", "Merge\n\nSee merge request g/demo!7")
    up.git("update-ref", "-d", "refs/merge-requests/7/head")
    assert taken(up.folder, given) == FIX


@pytest.mark.parametrize("page", ["pull/7", "pull/7/files", "compare/v1.0.0...main"])
def test_a_url_of_another_repository(up, page):
    up.commit("Address", {"package.json": manifest(repository="https://example.com/us/demo.git")})
    up.git("tag", "-f", "v1.0.0")
    up.commit("Fix (#7)", FIX)
    assert taken(up.folder, f"https://example.com/Us/demo/{page}") == FIX
    with pytest.raises(PatcherError, match=r"is of example\.com/them/demo"):
        taken(up.folder, f"https://example.com/them/demo/{page}")
    up.git("remote", "add", "origin", "git@example.com:fork/demo.git")
    with pytest.raises(PatcherError, match=r"repository is example\.com/fork/demo"):
        taken(up.folder, f"https://example.com/us/demo/{page}")


def test_the_spellings_of_an_address():
    urls = ["https://me:pw@www.host.io/A/b.git/", "git@host.io:a/b", "ssh://git@host.io:22/a/b.git"]
    assert {project_at(url) for url in urls} == {"host.io/a/b"}
    assert {project_at(url) for url in ("/srv/a/b", "file:///srv/a/b", None)} == {None}


@pytest.mark.parametrize("given", ["main..fix", "main...fix", "v1.0.0..fix"])
def test_a_range_leaves_out_the_main_that_it_merged(up, where, given):
    up.switch("-b", "fix")
    up.commit("Fix", {"a.ts": "draft\n"})
    up.switch("main")
    up.commit("Other", UNRELATED)
    up.switch("fix")
    up.git("merge", "-q", "--no-commit", "main")
    up.commit("Merge main, and amend the fix", FIX)
    up.commit("More", MORE)
    up.switch("main")
    assert taken(where, given) == FIX | MORE
    with pytest.raises(PatcherError, match="starts within a branch"):
        taken(where, "fix~2..fix")


def test_a_range_keeps_the_work_that_was_merged_into_it(up):
    head = propose(up, FIX)
    up.commit("More", MORE)
    up.git("merge", "-q", "--no-edit", head)
    assert taken(up.folder, "v1.0.0..main") == FIX | MORE


@pytest.mark.parametrize(
    ("message", "after", "is_held"),
    [
        ("Improve", "better\n", True),
        ("Go back", "a\n", False),
        ('Revert "Fix"', "a, reworded\n", False),
        ("Undo\n\nThis reverts commit {}.", "a, reworded\n", False),
    ],
)
def test_a_release_does_not_hold_what_was_undone_before_it(up, message, after, is_held):
    fix = up.commit("Fix", FIX)
    base = up.commit(message.format(fix), {"a.ts": after})
    with open_repository(up.url) as repository:
        (change,) = read_changes(repository, fix)
        assert Merger(repository, base, bool).holds(change) is is_held


def test_the_earlier_commit_that_a_change_needs_is_found_without_the_files(up):
    first = up.commit("First", {"a.ts": "helper\n"})
    up.commit("Other", UNRELATED)
    up.commit("Fix", FIX)
    with open_repository(up.url) as repository:
        changes = read_changes(repository, "main")
        merger = Merger(repository, up.release, bool)
        with pytest.raises(Conflict):
            merger.merge(changes)
        assert [c.commit for c in merger.introducing("helper", ["a.ts"], changes[0])] == [first]
        assert [change.subject for change in merger.with_earlier(changes)] == ["First", "Fix"]


def test_a_file_is_merged_three_ways_without_the_files(tmp_path):
    up = Project(tmp_path / "up", {"a.ts": "1\n2\n3\n4\n5\n"})
    up.commit("Nearby", {"a.ts": "1\ntwo\n3\n4\n5\n"})
    up.commit("Fix", {"a.ts": "1\ntwo\n3\nfour\n5\n"})
    (tmp_path / "fix.patch").write_text(up.git("format-patch", "-1", "--stdout"))
    assert taken(up.url, str(tmp_path / "fix.patch")) == {"a.ts": "1\n2\n3\nfour\n5\n"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setattr("patcher.authoring.backport.upstream.published_commit", lambda *_: None)

    def installed(*arguments, **more):
        (tmp_path / "package.json").write_text(manifest(*arguments, **more))
        return read_install(tmp_path)

    return installed


def test_a_siblings_tag_is_not_the_release(tmp_path, install):
    up = Project(tmp_path / "up", {"packages/part/package.json": manifest("part", "0.3.0")})
    release = up.commit("Release part", {"packages/part/package.json": manifest("part")})
    fix = up.commit("Fix", FIX)
    up.git("tag", "v1.0.1")
    part = install("part")
    with open_repository(up.url) as repository:
        with pytest.raises(PatcherError, match=r"v1\.0\.0 \(where it is 0\.3\.0\)"):
            find_release(repository, part, None)
        with pytest.raises(PatcherError, match=r"part is 0\.3\.0, but 1\.0\.0 is installed"):
            find_release(repository, part, "v1.0.0")
        assert find_release(repository, part, release)[:2] == (release, "packages/part")
        assert releases_with(repository, part, [fix]) is None
    up.git("tag", "part/v1.0.0", release)
    with open_repository(up.url) as repository:
        assert find_release(repository, part, None).commit == release


def test_a_version_that_only_the_release_job_writes(up, install):
    placeholder = up.commit("Later", {"package.json": manifest(version="0.0.0-development")})
    up.git("tag", "v2.0.0")
    up.git("tag", "v3.0.0", up.release)
    with open_repository(str(up.folder)) as repository:
        assert find_release(repository, install(version="2.0.0"), None).commit == placeholder
        for base in (None, "v3.0.0"):
            assert find_release(repository, install(version="3.0.0"), base).commit == up.release
        with pytest.raises(PatcherError, match=r"is 1\.0\.0, but 4\.0\.0 is installed"):
            find_release(repository, install(version="4.0.0"), "v3.0.0")
        nightly = install(version="1.0.1-next", gitHead=up.release)
        assert find_release(repository, nightly, None).commit == up.release


def test_a_bundled_dependency_has_its_own_version(up, install):
    fix = up.commit("Fix", {**FIX, "lib/package.json": manifest("@demo/lib", "2.0.0")})
    up.git("tag", "v1.0.1")
    up.git("tag", "@demo/lib@2.0.0")
    with open_repository(str(up.folder)) as repository:
        app = install("app", "4.0.0")
        assert find_release(repository, app, "v1.0.0") == (up.release, "", "demo", "1.0.0")
        assert find_release(repository, app, "@demo/lib@2.0.0")[1:] == ("lib", "@demo/lib", "2.0.0")
        assert releases_with(repository, install("app"), [fix]) is None
        assert releases_with(repository, install("demo"), [fix]) == ">=1.0.1"
        with pytest.raises(PatcherError, match="cannot be found"):
            find_release(repository, install("app"), None)
