"""Folders as plain values: each file's text by its path."""

from pathlib import Path


def read_files(folder):
    """Everything but patcher's store."""
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes().decode(errors="surrogateescape")
        for path in paths
        if ".patcher" not in path.parts
    }


def write_files(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
    return folder
