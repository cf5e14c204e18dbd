"""catalog.duckdb: views over the shard files, built aside and swapped in.

DuckDB lets a writer lock every reader out, so our own queries go to a hidden twin.
"""

import json
import shutil
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import digest, file_digest, replacing, write_text
from vlm_data_assets.store import views
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.index import Index
from vlm_data_assets.store.schemas import SCHEMAS, TABLES, Row
from vlm_data_assets.store.schemas.photos import PLAN
from vlm_data_assets.store.shards import ShardFile, read_footers, read_whole

RECORD, TWIN = ".catalog.json", ".catalog-twin.duckdb"


def connect(store: Store) -> views.Connection:
    return views.open_database(store, store.root / TWIN, read_only=True)


def query(store: Store, sql: str, *parameters: Any) -> list[Row]:
    with connect(store) as catalog:
        return list(catalog.sql(sql, params=parameters).to_arrow_table().to_pylist())


def _record(store: Store) -> dict[str, str]:
    """For each catalog that we wrote, by its digest, the root and the state that it shows."""
    try:
        return dict(json.loads((store.root / RECORD).read_bytes()))
    except FileNotFoundError, ValueError:
        return {}


def _digest_of(path: Path) -> str:
    return file_digest(path) if path.exists() else ""


def _log(store: Store) -> Path:
    return Path(f"{store.catalog}.wal")


def _is_written_to(store: Store) -> bool:
    if _log(store).exists():
        return True
    try:
        duckdb.connect(store.catalog, read_only=True).close()
    except duckdb.Error:
        return store.catalog.exists()
    return False


def _shown_state(store: Store) -> str:
    """Empty if the catalog or its twin is gone, damaged or edited."""
    found = _digest_of(store.catalog)
    is_whole = found == _digest_of(store.root / TWIN) and not _is_written_to(store)
    return _record(store).get(found, "") if is_whole else ""


def is_linked(store: Store) -> bool:
    """False if the catalog is gone, edited, or points at where DIR used to be."""
    return _shown_state(store).startswith(digest(str(store.root)))


def publish(
    store: Store, index: Index, files: Sequence[ShardFile], strays: Sequence[Row] = ()
) -> None:
    """Makes the catalog show `files`, unless it already does."""
    shards = sorted((file.name, index.held[file].stamp) for file in files)
    tables = [(str(path), path.stat().st_mtime_ns) for path in store.table_files()]
    content = _digest_of(store.plan), store.shards, shards, tables, strays, sorted(SCHEMAS | TABLES)
    state = digest(str(store.root)) + digest(content)
    if _shown_state(store) == state:
        return
    with replacing(store.root / TWIN) as partial:
        try:
            _build(partial, store, index, files, strays)
        except duckdb.Error as error:
            raise RunError(f"Cannot build {store.catalog}: {error}") from error
    with replacing(store.catalog) as partial:
        shutil.copyfile(store.root / TWIN, partial)
        record = _record(store)
        is_open, found = _is_written_to(store), _digest_of(store.catalog)
        if is_open or (found and found not in record):
            _set_aside(store)
        # Both are listed as ours, so that a kill before the swap sets nothing aside.
        ours = {key: value for key, value in record.items() if key == found}
        write_text(store.root / RECORD, json.dumps(ours | {file_digest(partial): state}))


def _set_aside(store: Store) -> None:
    aside = f"catalog.edited-{datetime.now():%Y%m%d-%H%M%S-%f}.duckdb"
    for path, name in ((store.catalog, aside), (_log(store), f"{aside}.wal")):
        if path.exists():
            path.rename(path.with_name(name))


def _build(
    path: Path, store: Store, index: Index, files: Sequence[ShardFile], strays: Sequence[Row]
) -> None:
    plan = PLAN.empty_table()
    if store.plan.exists():  # An older release's lacks a column.
        plan = pa.concat_tables([plan, read_whole(store.plan)[0]], promote_options="default")
    tables = store.table_files()
    of_tables = ((footer["lineage"], footer["drops"]) for footer in map(read_footers, tables))
    with views.open_database(store, path) as catalog:
        footers = chain(index.footers(files), of_tables)
        views.add_records(catalog, plan.drop_columns("signature"), footers, strays)
        views.add_assets(catalog, store, files, SCHEMAS)
        views.add_tables(catalog, tables)
        views.add_metadata(catalog)
        catalog.execute("checkpoint")  # On closing, a full disk would pass in silence.
