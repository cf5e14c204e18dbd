"""The catalog's tables and views, defined on any DuckDB connection."""

import glob
from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import duckdb
import pyarrow as pa

from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import DROPS, LINEAGE, SCHEMAS, TABLES, Row
from vlm_data_assets.store.schemas.columns import TEXT
from vlm_data_assets.store.schemas.photos import PLAN
from vlm_data_assets.store.shards import ShardFile
from vlm_data_assets.store.uris import is_uri, locate

Connection = duckdb.DuckDBPyConnection

INTERNAL = ("working_copy", "proposed")  # Older files lack the second.
FROM_PLAN = {"source_images": ["source", "metadata"], "filtered_images": ["source"]}
FILES_PER_INSERT = 500
MAX_METADATA_COLUMNS = 200


def open_database(store: Store, path: Path | str, read_only: bool = False) -> Connection:
    """DuckDB reads remote shard files through fsspec, so with the same credentials as we do."""
    database = duckdb.connect(path, read_only, {"autoinstall_known_extensions": False})
    database.execute("set enable_progress_bar = false")
    if is_uri(store.shards) and not database.filesystem_is_registered(store.shards.split(":")[0]):
        database.register_filesystem(locate(store.shards)[0])
    return database


def add_records(
    database: Connection,
    plan: pa.Table,
    footers: Iterable[tuple[Row, list[Row]]],
    strays: Sequence[Row] = (),
) -> None:
    """shard_plan, lineage and dropped."""
    database.from_arrow(plan).create("shard_plan")
    with_source = DROPS.append(pa.field("source", TEXT))
    database.from_arrow(pa.Table.from_pylist(strays, with_source)).create("stray_drops")
    database.from_arrow(LINEAGE.empty_table()).create("lineage")
    database.from_arrow(DROPS.empty_table()).create("shard_drops")
    for batch in batched(footers, FILES_PER_INSERT):
        lineage = pa.Table.from_pylist([own for own, _ in batch], LINEAGE)
        drops = pa.Table.from_pylist([drop for _, own in batch for drop in own], DROPS)
        database.from_arrow(lineage).insert_into("lineage")
        database.from_arrow(drops).insert_into("shard_drops")
    database.execute(
        """create view dropped as
        select 'shard_plan' as asset, source, reason, detail, 'photo' as unit, 1 as count,
            image_id from shard_plan where reason is not null
        union all
        select asset, source, reason, detail, unit, count, image_id from stray_drops
        union all
        select asset, source, d.reason, d.detail, unit, count, image_id
        from shard_drops d join shard_plan using (shard, image_id)"""
    )


def add_plan(
    database: Connection, photos: Sequence[tuple[str, str, str]], files: Sequence[ShardFile]
) -> None:
    """In place of `add_records`, just enough of shard_plan and lineage to check a few shards."""
    plan = [dict(zip(("shard", "image_id", "source"), photo, strict=True)) for photo in photos]
    lineage = [{"asset": f.asset, "shard": f.shard, "code_version": f.recipe} for f in files]
    database.from_arrow(pa.Table.from_pylist(plan, PLAN)).create("shard_plan")
    database.from_arrow(pa.Table.from_pylist(lineage, LINEAGE)).create("lineage")


def add_assets(
    database: Connection, store: Store, files: Sequence[ShardFile], assets: Iterable[str]
) -> None:
    for asset in assets:
        paths = sorted(f"{store.shards}/{file.name}" for file in files if file.asset == asset)
        columns = ["r.image_id", *(f"p.{name}" for name in FROM_PLAN.get(asset, ()))]
        columns += [f'r."{name}"' for name in SCHEMAS[asset].names[2:] if name not in INTERNAL]
        # The join hides a removed photo at once, even in a file that has yet to be remade.
        database.execute(
            f"create view {asset} as select {', '.join(columns)}, r.shard "
            f"from {_rows(database, paths, SCHEMAS[asset])} r "
            "join shard_plan p using (shard, image_id)"
        )


def add_tables(database: Connection, files: Sequence[Path]) -> None:
    for name, schema in TABLES.items():
        paths = [str(path) for path in files if path.parent.name == name]
        database.execute(f"create view {name} as from {_rows(database, paths, schema)}")


def add_metadata(database: Connection) -> None:
    """photo_metadata: a text column for each key that a manifest or an archive gave."""
    keys = database.execute(
        """select key from (select unnest(json_keys(metadata)) as key from shard_plan)
        where key != '' and not contains(key, chr(0))
        group by key order by count(*) desc, key limit ?""",
        [MAX_METADATA_COLUMNS],
    ).fetchall()
    columns = ["image_id", "source"]
    for (key,) in sorted(keys):
        pointer = _text("/" + key.replace("~", "~0").replace("/", "~1"))
        name = key.replace('"', '""')  # DuckDB numbers a name that is taken.
        columns.append(f'json_extract_string(metadata, {pointer}) as "{name}"')
    database.execute(
        f"create view photo_metadata as from (select {', '.join(columns)} from shard_plan "
        "where shard is not null and metadata is not null)"
    )


def _text(value: str) -> str:
    """A view takes no parameters."""
    return str(duckdb.ConstantExpression(value))


def _rows(database: Connection, paths: list[str], schema: pa.Schema) -> str:
    if paths:
        quoted = ", ".join(_text(glob.escape(path)) for path in paths)
        return f"read_parquet([{quoted}], hive_partitioning = false)"
    empty = database.from_arrow(schema.empty_table())
    typed = zip(empty.columns, empty.types, strict=True)
    nulls = ", ".join(f'null::{kind} as "{name}"' for name, kind in typed)
    return f"(select {nulls} limit 0)"
