"""Small git repositories to backport from."""

import json
import os
import subprocess
from itertools import count

_SECONDS = count(1_700_000_000)


class Project:
    """A repository that serves partial clones. Its first commit is the release `v1.0.0`."""

    def __init__(self, folder, files=None, *init_options):
        self.folder = folder
        self.url = folder.as_uri()
        if files is not None:
            folder.mkdir()
            self.git("init", "-q", "-b", "main", *init_options)
            self.git("config", "uploadpack.allowFilter", "true")
            self.release = self.commit("Release", {"package.json": manifest(), **files})
            self.git("tag", "v1.0.0")

    def git(self, *arguments):
        date = f"{next(_SECONDS)} +0000"
        person = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": date}
        environment = {key: value for key, value in os.environ.items() if key[:4] != "GIT_"}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for who in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{who}_{key}": value for key, value in person.items()}
        command = ["git", "-C", self.folder, *arguments]
        return subprocess.check_output(command, text=True, env=environment).strip()

    def commit(self, message, files):
        for path, content in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def switch(self, *arguments):
        self.git("checkout", "-q", *arguments)

    def clone(self, *options):
        folder = self.folder.with_name("clone")
        self.git("clone", "-q", *options, self.url, folder)
        return Project(folder)


def manifest(name="demo", version="1.0.0", **more):
    return json.dumps({"name": name, "version": version, **more})
