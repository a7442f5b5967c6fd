"""The addresses of a repository: as package.json writes them, and whether two are the same."""

import re
from typing import Any

_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_SHORTHAND = re.compile(rf"(?:({'|'.join(_HOSTS)}):)?([\w.-]+/[\w.-]+)")
_FOLDER_URL = re.compile(r"(https://github\.com/[^/]+/[^/]+)/tree/.*")
_HOSTED = re.compile(
    r"(?:[a-z+]+://)?(?:[^/@]*@)?(?:www\.)?(?P<host>[\w.-]+)(?::\d+/|:(?!//)|/)"
    r"(?P<path>.+?)(?:\.git)?/*"
)


def named_by(manifest: dict[str, Any]) -> str | None:
    """The URL of the repository that a package.json names."""
    named = manifest.get("repository")
    url = named.get("url") if isinstance(named, dict) else named
    if not isinstance(url, str):
        return None
    url = url.removeprefix("git+").partition("#")[0]
    if short := _SHORTHAND.fullmatch(url):
        return f"https://{_HOSTS[short[1] or 'github']}/{short[2]}"
    # GitHub has shut the git:// protocol, and its ssh needs an account.
    url = re.sub(r"^(git://|(ssh://)?git@)github\.com[:/]", "https://github.com/", url)
    return _FOLDER_URL.sub(r"\1", url) if ":" in url else None


def project_at(url: str | None) -> str | None:
    """`github.com/a/b` for `git@github.com:A/b.git` and its other spellings. None for a folder."""
    found = _HOSTED.fullmatch(url or "")
    return f"{found['host']}/{found['path']}".lower() if found else None
