"""The file as it was before a hand edit, and the package around it."""

from pathlib import Path

from patcher.bundle.scripts import Bundle
from patcher.errors import PatcherError
from patcher.host.registry import fetch_release
from patcher.splices import spliced
from patcher.store.store import Store


def package_around(file: Path) -> Path | None:
    """A package.json with no version only sets the module type of a folder."""
    manifests = (folder / "package.json" for folder in file.resolve().parents)
    found = (m.parent for m in manifests if m.is_file() and b'"version"' in m.read_bytes())
    return next(found, None)


def original_of(path: str, store: Store, package: str, version: str) -> tuple[bytes, str]:
    """The bytes, and where they are from."""
    if entry := store.ledger.files.get(path):
        return spliced(store.pristine(path), entry.all_splices), "the store"
    try:
        released = fetch_release(package, version).root / path
    except PatcherError as error:
        raise PatcherError(error.message, "Name the unedited file with --original FILE.") from None
    if not released.is_file():
        message = f"{package}@{version} on npm has no {path}."
        raise PatcherError(message, "Name the unedited file with --original FILE.")
    return released.read_bytes(), f"{package}@{version} on npm"


def with_file(bundle: Bundle, path: str, content: bytes) -> Bundle:
    sizes = {**bundle.sizes, path: len(content)}
    return Bundle(sizes, lambda wanted: content if wanted == path else bundle.read(wanted))


def as_saved_like(edited: bytes, original: bytes) -> bytes:
    """Undoes what an editor does to a whole file: its line endings and its BOM."""
    bom = b"\xef\xbb\xbf"
    edited = (bom if original.startswith(bom) else b"") + edited.removeprefix(bom)
    return edited if b"\r\n" in original else edited.replace(b"\r\n", b"\n")
