"""Writing a file whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def writable(path: str | os.PathLike[str]) -> Path:
    """The file meant. It stays the same when the working folder changes, and a link to it stays a link."""
    file = Path(path).expanduser().resolve()
    if not file.parent.is_dir():
        raise FileNotFoundError(f"{file} cannot be written: there is no folder {file.parent}.")
    if file.is_dir():
        raise IsADirectoryError(f"{file} is a folder. Name a file in it.")
    if file.exists() and not (file.is_file() and os.access(file, os.W_OK)):  # a rename would not ask
        raise PermissionError(f"{file} is no file that may be written. Save under another name.")
    return file


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """The new file takes the place of the old one only once it is whole and on the disk."""
    path = writable(path)
    temporary = path.with_name(f".tsnewidget-{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, "xb") as file:
            # There may be no old file, and many shared drives have neither groups nor modes.
            with contextlib.suppress(OSError, AttributeError):  # Windows has no chown
                os.chown(temporary, -1, path.stat().st_gid)
            with contextlib.suppress(OSError):
                shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
