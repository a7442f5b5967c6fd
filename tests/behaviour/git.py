"""What the cases need of git: a merge of two edits, and upstream's repository."""

import os
import subprocess
import tempfile

from tests.behaviour.files import write_files

_PLAIN = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}


def _git(folder, *arguments, **options):
    # Without GIT_DIR and its like, which are set when a git hook runs the tests.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", *arguments]
    return subprocess.run(command, cwd=folder, env=env | _PLAIN, capture_output=True, **options)


def merge(base, ours, theirs):
    """The files with both edits, or None if they conflict."""
    merged = {}
    for name, text in base.items():
        if ours[name] == text or theirs[name] == text:
            merged[name] = theirs[name] if ours[name] == text else ours[name]
            continue
        with tempfile.TemporaryDirectory(prefix="behaviour-") as folder:
            sides = {"ours": ours[name], "base": text, "theirs": theirs[name]}
            done = _git(write_files(folder, sides), "merge-file", "--stdout", *sides)
        if done.returncode:
            return None
        merged[name] = done.stdout.decode()
    return merged


def make_repository(folder, released, fixed, tag):
    """A bare repository whose branch `main` has the tagged release, and then the fix."""
    folder.mkdir()
    _git(folder, "init", "--bare", "--template=", "--initial-branch=main", check=True)
    tagging = f"reset refs/tags/{tag}\nfrom refs/heads/main\n\n"
    stream = _commit("Release", released) + tagging + _commit("Fix a fault", fixed)
    _git(folder, "fast-import", "--quiet", input=stream.encode(), check=True)


def _commit(subject, files):
    """In the format of `git fast-import`. Its date is fixed, and so is its hash."""
    head = "commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\n"
    changes = (f"M 644 inline {name}\n{_counted(text)}" for name, text in files.items())
    return head + _counted(subject) + "".join(changes) + "\n"


def _counted(text):
    return f"data {len(text.encode())}\n{text}\n"
