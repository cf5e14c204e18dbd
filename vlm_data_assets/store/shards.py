"""One Parquet file per asset and shard. Drops and lineage commit with it, in its footer."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import replacing
from vlm_data_assets.store.schemas import FORMAT_VERSION, Row


def write_table(path: Path, table: pa.Table, **footer: object) -> None:
    footer["format_version"] = FORMAT_VERSION
    with (
        replacing(path) as partial,
        pq.ParquetWriter(partial, table.schema, compression="zstd") as writer,
    ):
        writer.write_table(table)
        writer.add_key_value_metadata({key: json.dumps(value) for key, value in footer.items()})


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (OSError, pa.ArrowInvalid) as error:
        raise RunError(f"Cannot read {path}. If it is damaged, delete it. ({error})") from error


def read_rows(path: Path, image_ids: list[str] | None = None) -> list[Row]:
    with _opened(path) as file:
        table = file.read()
    if image_ids is not None:
        table = table.filter(pc.is_in(table["image_id"], pa.array(image_ids)))
    return list(table.to_pylist())


def read_footer(path: Path, key: str) -> Any:
    with _opened(path) as file:
        return json.loads(file.metadata.metadata[key.encode()])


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
    def named(cls, name: str) -> "ShardFile":
        path = Path(name)
        return cls(path.parent.name, *path.stem.split("-"))
