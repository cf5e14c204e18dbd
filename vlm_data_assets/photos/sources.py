"""Lists the files of a source and opens them. Nothing here writes."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, NoReturn

import fsspec

from vlm_data_assets.errors import RunError
from vlm_data_assets.store.folder import MARKER


class Listed(NamedTuple):
    source: str
    size: int
    modified: int


def _refuse(error: OSError) -> NoReturn:
    raise RunError(f"Cannot list {error.filename}: {error.strerror}") from error


def _paths(root: str) -> Iterator[str]:
    visited = set()
    for folder, folders, names in os.walk(root, onerror=_refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited or MARKER in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.join(folder, name) for name in names if not name.startswith("."))


def list_files(root: str) -> list[Listed]:
    """Every regular file under `root`, but for hidden ones and stores. A missing root has none."""
    paths = _paths(root) if os.path.isdir(root) else [root]
    found = ((path, os.stat(path)) for path in paths if os.path.isfile(path))
    # Names are stored as text, so bytes that are no UTF-8 are spelled out.
    return [
        Listed(os.fsencode(path).decode(errors="backslashreplace"), at.st_size, at.st_mtime_ns)
        for path, at in found
    ]


def open_file(source: str) -> BinaryIO:
    protocol, _ = fsspec.core.split_protocol(source)
    file: BinaryIO = fsspec.filesystem(protocol or "file").open(source, "rb")
    return file


def image_id(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()[:20]  # type: ignore[call-overload,no-any-return]


def overlaps(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)
