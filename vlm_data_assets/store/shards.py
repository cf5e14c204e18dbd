"""One Parquet file per asset and shard. Drops and lineage commit with it, in its footer."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import replacing
from vlm_data_assets.store.schemas import FORMAT_VERSION, Row
from vlm_data_assets.store.uris import is_uri, reach

# Small groups let one photo be read without its whole shard.
ROW_GROUP_BYTES = 2**21


class Damaged(RunError):
    """The file's bytes can be read, and are not what was written."""


def _write(sink: Any, table: pa.Table, footer: dict[str, object]) -> None:
    group = max(1, len(table) * ROW_GROUP_BYTES // max(table.nbytes, ROW_GROUP_BYTES))
    options = {"compression": "zstd", "write_page_checksum": True}
    with pq.ParquetWriter(sink, table.schema, **options) as writer:
        writer.write_table(table, group)
        writer.add_key_value_metadata({key: json.dumps(value) for key, value in footer.items()})


def write_table(path: Path, table: pa.Table, **footer: object) -> None:
    footer["format_version"] = FORMAT_VERSION
    if is_uri(str(path)):  # An object appears whole or not at all.
        _write(sink := pa.BufferOutputStream(), table, footer)
        reach(str(path), lambda system, own: system.pipe_file(own, sink.getvalue().to_pybytes()))
        return
    with replacing(path) as aside:
        _write(aside, table, footer)


def _parse[Result](name: str, file: Any, take: Callable[[pq.ParquetFile], Result]) -> Result:
    try:
        return take(pq.ParquetFile(file, page_checksum_verification=True))
    except (OSError, ValueError, KeyError) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # The disk or the server failed, not the file.
        raise Damaged(f"{name} is damaged. Delete it, and run again. ({error})") from error


def _read[Result](
    path: Path, take: Callable[[pq.ParquetFile], Result], whole: bool = False
) -> Result:
    def read(system: Any, own: str) -> Result:
        if whole:
            return _parse(str(path), pa.BufferReader(system.cat_file(own)), take)
        with system.open(own, "rb", cache_type="none") as file:
            return _parse(str(path), file, take)

    return reach(str(path), read, own=(Damaged,))


def _rows_of(image_ids: list[str], file: pq.ParquetFile) -> pa.Table:
    wanted = pa.array(image_ids, pa.string())

    def among(table: pa.Table) -> pa.ChunkedArray:
        return pc.is_in(table["image_id"], wanted)

    groups = range(file.num_row_groups)
    holding = [g for g in groups if pc.any(among(file.read_row_group(g, ["image_id"]))).as_py()]
    table = file.read_row_groups(holding)
    return table.filter(among(table))


def _footer(file: pq.ParquetFile) -> Row:
    pairs = (file.metadata.metadata or {}).items()
    return {key.decode(): json.loads(value) for key, value in pairs if key != b"ARROW:schema"}


def read_whole(path: Path) -> tuple[pa.Table, Row]:
    """The table and the footer. Every page's checksum is verified."""
    return _read(path, lambda file: (file.read(), _footer(file)), whole=True)


def read_rows(path: Path, image_ids: list[str] | None = None) -> list[Row]:
    table = read_whole(path)[0] if image_ids is None else _read(path, partial(_rows_of, image_ids))
    return list(table.to_pylist())


def first_rows(path: Path, count: int) -> list[Row]:
    batch = _read(path, lambda file: next(file.iter_batches(count, [0]), None))
    return list(batch.to_pylist()) if batch else []


def read_footers(path: Path) -> Row:
    return _read(path, _footer)


def read_footer(path: Path, key: str) -> Any:
    return _read(path, lambda file: _footer(file)[key])


@dataclass(frozen=True)
class ShardFile:
    asset: str
    shard: str
    recipe: str
    photos: str  # a digest of the shard's photos and their side files

    @property
    def name(self) -> str:
        return f"{self.asset}/{self.shard}-{self.recipe}-{self.photos}.parquet"

    @classmethod
    def named(cls, name: str) -> ShardFile:
        asset, own = name.split("/")[-2:]
        return cls(asset, *own.removesuffix(".parquet").split("-"))
