"""Reads and writes the small files that we keep or that users edit."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from recall_tui.errors import RecallError, explained
from recall_tui.system import moving, sharing
from recall_tui.system.flushing import sync_file, sync_folder


def read_text(path: Path) -> str:
    """Returns the text without a BOM and with plain newlines. A missing file reads as empty."""
    try:
        text = sharing.read_bytes(path).decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        text = None
    except OSError as error:
        raise RecallError(
            "Cannot read {path}: {cause}.", "Check its permissions.", path=str(path), cause=error.strerror
        ) from error
    if text is None or "\0" in text:  # UTF-16 without a BOM decodes too, but is full of NULs.
        raise RecallError("{path} is not UTF-8 text.", "Save it again with the encoding UTF-8.", path=str(path))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file whole or not at all. It keeps its permissions, and a link to it stays a link."""
    path = path.resolve()
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    with replacing(path, temporary) as file:
        file.write(data)
        if path.exists():
            temporary.chmod(path.stat().st_mode)
    sync_folder(path.parent)


def rewrite_text(path: Path, text: str) -> None:
    """Write text that has plain newlines, with the BOM and the line ending that the file has now."""
    old = sharing.read_bytes(path) if path.exists() else b""
    ending = next((ending for ending in (b"\r\n", b"\n", b"\r") if ending in old), b"\n")
    encoding = "utf-8-sig" if old.startswith(b"\xef\xbb\xbf") else "utf-8"
    write_atomically(path, text.encode(encoding).replace(b"\n", ending))


@contextmanager
def replacing(path: Path | str, temporary: Path | str, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield the private file `temporary`, which takes the place of `path` if the block succeeds and goes otherwise."""
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            if durable:
                file.flush()
                sync_file(file.fileno())
        moving.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def writing_to(path: Path) -> AbstractContextManager[None]:
    """A failure in the block names `path`, and not the temporary file beside it."""
    return explained(
        lambda _, cause: RecallError(
            "Cannot write {path}: {cause}.", "Check its permissions.", path=str(path), cause=cause
        )
    )
