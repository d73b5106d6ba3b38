"""The file: a ZIP archive of parts, each of which is a JSON document and the arrays that it names."""

import contextlib
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget import __version__
from tsnewidget.io.replacing import replacing
from tsnewidget.io.saving.records import from_json, to_json

FORMAT = "tsnewidget map"
#: Raise this when an older release would misread a file, and keep reading the older ones.
VERSION = 2
_HEADER = "format.json"


class FormatError(ValueError):
    """The file is foreign, damaged or newer."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause


def write(path: Path, **parts: Any) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            _HEADER, json.dumps({"format": FORMAT, "version": VERSION, "written_by": __version__})
        )
        for name, value in parts.items():
            _write_part(archive, name, value)


def read(path: Path, *names: str) -> list[Any]:
    with _opened(path) as archive, checking(path):

        def get(name: str) -> np.ndarray:
            # Read whole first, since that is what checks the CRC.
            return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)

        return [
            json.loads(archive.read(f"{name}.json"), object_hook=lambda fields: from_json(fields, get))
            for name in names
        ]


@contextlib.contextmanager
def checking(path: Path) -> Iterator[None]:
    """Whatever goes wrong within is the fault of the file's content."""
    try:
        yield
    except (FormatError, MemoryError):
        raise
    except Exception as error:
        raise FormatError(
            f"{path} is damaged ({type(error).__name__}: {error}).", "Use another copy."
        ) from error


def _write_part(archive: zipfile.ZipFile, part: str, value: Any) -> None:
    names: dict[int, tuple[str, np.ndarray]] = {}  # holding the array keeps its id from being used again

    def put(array: np.ndarray) -> str:
        if id(array) not in names:
            names[id(array)] = f"{part}/{len(names)}.npy", array
            with archive.open(names[id(array)][0], "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        return names[id(array)][0]

    archive.writestr(f"{part}.json", json.dumps(to_json(value, put), allow_nan=False))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with open(path, "rb") as file, contextlib.ExitStack() as stack:
        with checking(path):
            # The header is the first member, so its name shows even in a file that was cut short.
            if _HEADER.encode() not in file.read(64) and not _has_header(file):
                raise _foreign(path)
            archive = stack.enter_context(zipfile.ZipFile(file))
            header = json.loads(archive.read(_HEADER))
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise _foreign(path)
            if header["version"] > VERSION:
                raise FormatError(
                    f"{path} was saved by tsnewidget {header['written_by']}, in a newer format than "
                    f"{__version__} can read.",
                    "Upgrade with: pip install -U tsnewidget",
                )
        yield archive


def _has_header(file: Any) -> bool:
    return zipfile.is_zipfile(file) and _HEADER in zipfile.ZipFile(file).namelist()


def _foreign(path: Path) -> FormatError:
    return FormatError(
        f"{path} is not a tsnewidget map.", "TSNEWidget.load opens what w.save(path) has written."
    )
