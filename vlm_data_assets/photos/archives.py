"""Photos inside WebDataset tars and Parquet files.

A member's source is ARCHIVE/PLACE/NAME. PLACE is its offset or its row, so it opens with no search.
"""

import bisect
import gzip
import itertools
import json
import re
import shutil
import tarfile
import tempfile
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from vlm_data_assets.errors import Unusable
from vlm_data_assets.store.schemas import Row
from vlm_data_assets.store.uris import reach, stamp

SUFFIXES = (".tar", ".tar.gz", ".tgz", ".parquet")
SIDECARS = ("json", "txt", "cls")
IMAGE_COLUMNS = ("image", "jpg", "jpeg", "png", "webp", "img")
SCAN_BLOCK, MEMBER_BLOCK = 2**23, 2**18
DAMAGE = (tarfile.TarError, pa.ArrowInvalid, EOFError, gzip.BadGzipFile, zlib.error)
_MEMBER = re.compile(rf"(?is)(.*?(?:{'|'.join(map(re.escape, SUFFIXES))}))/(\d{{12}})/.+")

_filling = threading.Lock()  # Threads that miss a cache together would each fill it.


class Member(NamedTuple):
    source: str
    size: int
    metadata: Row


def is_archive(source: str) -> bool:
    return source.lower().endswith(SUFFIXES)


def archive_of(source: str) -> str | None:
    return found[1] if (found := _MEMBER.fullmatch(source)) else None


def members(archive: str) -> list[Member]:
    """Raises Unusable if it is damaged or holds nothing."""
    scan = _parquet_members if archive.lower().endswith(".parquet") else _tar_members
    try:
        found = reach(archive, lambda system, path: list(scan(system, path)), DAMAGE)
    except DAMAGE as error:
        raise Unusable("damaged archive", str(error)) from error
    if not found:
        raise Unusable("no photos in the archive")
    return [Member(f"{archive}/{at:012d}/{_tidy(name)}", n, row) for at, name, n, row in found]


def read_member(source: str) -> bytes:
    found = _MEMBER.fullmatch(source)
    assert found
    read = _parquet_member if found[1].lower().endswith(".parquet") else _tar_member
    try:
        return reach(found[1], lambda system, path: read(system, path, int(found[2])), DAMAGE)
    except DAMAGE as error:
        raise Unusable("damaged archive", str(error)) from error


def _tidy(name: str) -> str:
    name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return "/".join(part for part in name.split("/") if part not in ("", ".", "..")) or "image"


@lru_cache(maxsize=2)
def _unpacked(system: Any, path: str, version: int) -> IO[bytes]:
    """Gzip cannot be entered in the middle. The copy goes when it leaves the cache."""
    copy = tempfile.NamedTemporaryFile(prefix="vlm-data-")  # noqa: SIM115
    with system.open(path, "rb", block_size=SCAN_BLOCK) as file, gzip.open(file) as plain:
        shutil.copyfileobj(plain, copy)
    copy.flush()
    return copy


def _open_tar(system: Any, path: str, block: int) -> Any:
    if not path.partition("?")[0].lower().endswith("gz"):
        return system.open(path, "rb", block_size=block)
    with _filling:
        return open(_unpacked(system, path, stamp(system.info(path))).name, "rb")


def _sidecar(kind: str, content: bytes) -> Row:
    text = content.decode("utf-8-sig", errors="replace")
    try:
        return {**json.loads(text)} if kind == "json" else {kind: text.strip()}
    except ValueError, TypeError:
        return {kind: text}


def _tar_members(system: Any, path: str) -> Iterator[tuple[int, str, int, Row]]:
    """Files that share a name up to its first dot are one sample, as in WebDataset."""
    notes: dict[str, Row] = defaultdict(dict)
    photos = []
    with _open_tar(system, path, SCAN_BLOCK) as file, tarfile.TarFile(fileobj=file) as tar:
        for one in tar:
            name = PurePosixPath(one.name)
            if not one.isfile() or name.name.startswith("."):
                continue
            sample = notes[str(name.parent / name.name.partition(".")[0])]
            if (kind := name.suffix[1:].lower()) in SIDECARS:
                sample |= _sidecar(kind, tar.extractfile(one).read())  # type: ignore[union-attr]
            else:
                photos.append((one.offset, one.name, one.size, sample))
        # tarfile takes a cut or a spoilt header for the end, which is really marked by zeros.
        file.seek(tar.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError(f"it breaks off at byte {tar.offset}")
    yield from photos


def _tar_member(system: Any, path: str, offset: int) -> bytes:
    with _open_tar(system, path, MEMBER_BLOCK) as file:
        file.seek(offset)
        with tarfile.TarFile(fileobj=file) as tar:
            one = tar.next()
            content = one and tar.extractfile(one)
            return content.read() if content else b""


def _is_bytes(kind: pa.DataType) -> bool:
    """img2dataset stores bytes; Hugging Face stores a struct of bytes and a path."""
    if pa.types.is_struct(kind):
        return bool(kind.get_field_index("bytes") >= 0)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _is_bytes(kind.value_type)
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _image_column(schema: pa.Schema) -> str | None:
    names = [f.name for f in schema if _is_bytes(f.type) and not hasattr(f.type, "value_type")]
    return min(names, key=lambda name: name.lower() not in IMAGE_COLUMNS, default=None)


def _parquet_members(system: Any, path: str) -> Iterator[tuple[int, str, int, Row]]:
    with system.open(path, "rb", cache_type="none") as file:
        table = pq.ParquetFile(file)
        if (image := _image_column(table.schema_arrow)) is None:
            return
        others = [field.name for field in table.schema_arrow if not _is_bytes(field.type)]
        rows = table.read([*others, f"{image}.path"]).to_pylist()
        for at, row in enumerate(rows or [{}] * table.metadata.num_rows):
            name = (row.pop(image, None) or {}).get("path") or f"{row.get('key', at)}.{image}"
            yield at, PurePosixPath(name).name, 0, row


@lru_cache(maxsize=16)
def _group_starts(system: Any, path: str, version: int) -> list[int]:
    with system.open(path, "rb", cache_type="none") as file:
        footer = pq.read_metadata(file)
    sizes = (footer.row_group(group).num_rows for group in range(footer.num_row_groups))
    return [0, *itertools.accumulate(sizes)]


@lru_cache(maxsize=2)
def _row_group(system: Any, path: str, version: int, group: int) -> pa.ChunkedArray:
    with system.open(path, "rb", cache_type="none") as file:
        table = pq.ParquetFile(file)
        return table.read_row_group(group, [_image_column(table.schema_arrow)]).column(0)


def _parquet_member(system: Any, path: str, row: int) -> bytes:
    version = stamp(system.info(path))
    with _filling:
        starts = _group_starts(system, path, version)
        if row >= starts[-1]:
            return b""
        group = bisect.bisect_right(starts, row) - 1
        cell = _row_group(system, path, version, group)[row - starts[group]].as_py()
    return (cell["bytes"] if isinstance(cell, dict) else cell) or b""
