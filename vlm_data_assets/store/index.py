"""Remembers what each shard file holds, so that a rerun lists the files and opens none.

A file that is new to the index, or has changed on disk, is read in full, which finds damage.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import batched

from vlm_data_assets.files import digest
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import Row
from vlm_data_assets.store.shards import Damaged, ShardFile, read_footers, read_whole
from vlm_data_assets.store.uris import reach, stamp

READERS, FILES_PER_COMMIT = 4, 256
UNRECORDED = digest({})  # the content of a file from a release that recorded none
_TABLE = "create table if not exists files (name primary key, stamp, summary, lineage, drops)"


@dataclass(frozen=True, slots=True)
class Held:
    stamp: int
    made_at: str
    content: str  # a digest of its rows
    inputs: dict[str, str]  # by file name, the content that it was made from


class Index:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = store.root / ".index.sqlite"
        self.refresh()

    def refresh(self, distrust: bool = False) -> None:
        """With `distrust`, every file is read again."""
        self.held: dict[ShardFile, Held] = {}
        self.by_shard: dict[str, dict[str, list[ShardFile]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.damaged: list[ShardFile] = []
        listed = {file: stamp(info) for file, info in self._store.shard_listing().items()}
        known = self._recall(listed) if listed else {}
        for file, mark in listed.items():
            if not distrust and file in known and known[file].stamp == mark:
                self._hold(file, known[file])
        unread = [file for file in listed if file not in self.held]
        with ThreadPoolExecutor(READERS) as readers:
            for files in batched(unread, FILES_PER_COMMIT):
                footers = zip(files, readers.map(self._verified_footer, files), strict=True)
                self._remember([(file, listed[file], footer) for file, footer in footers])

    def admit(self, file: ShardFile) -> None:
        """Takes in a file that a worker has just written."""
        path = self._store.path(file)
        info = reach(str(path), lambda system, own: system.info(own))
        self._remember([(file, stamp(info), read_footers(path))])

    def footers(self, files: Iterable[ShardFile]) -> Iterator[tuple[Row, list[Row]]]:
        """The lineage and the drops of each."""
        with self._opened() as database:
            for file in files:
                found = "select lineage, drops from files where name = ?"
                lineage, drops = map(json.loads, database.execute(found, [file.name]).fetchone())
                yield lineage, drops

    def _verified_footer(self, file: ShardFile) -> Row | None:
        try:
            footer = read_whole(self._store.path(file))[1]
        except Damaged:
            return None
        return footer if {"lineage", "drops"} <= footer.keys() else None

    def _hold(self, file: ShardFile, held: Held) -> None:
        if file not in self.held:
            self.by_shard[file.shard][file.asset].append(file)
        self.held[file] = held

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=600)) as database, database:
            database.execute("pragma synchronous = off")  # It is only a cache.
            database.execute(_TABLE)
            yield database

    def _recall(self, listed: dict[ShardFile, int]) -> dict[ShardFile, Held]:
        try:
            with self._opened() as database:
                rows = database.execute("select name, stamp, summary from files").fetchall()
                known = {ShardFile.named(n): Held(mark, *json.loads(s)) for n, mark, s in rows}
                gone = [[file.name] for file in known.keys() - listed.keys()]
                database.executemany("delete from files where name = ?", gone)
        except sqlite3.DatabaseError, ValueError:
            self._path.unlink(missing_ok=True)
            return {}
        return known

    def _remember(self, found: list[tuple[ShardFile, int, Row | None]]) -> None:
        with self._opened() as database:
            for file, mark, footer in found:
                if footer is None:
                    self.damaged.append(file)
                    database.execute("delete from files where name = ?", [file.name])
                    continue
                lineage = footer["lineage"]
                inputs = dict.fromkeys(lineage.get("inputs") or (), UNRECORDED)
                summary = (
                    lineage.get("made_at") or "",
                    digest(footer.get("contents", {})),
                    inputs | footer.get("input_contents", {}),
                )
                texts = map(json.dumps, (summary, lineage, footer["drops"]))
                database.execute(
                    "replace into files values (?, ?, ?, ?, ?)", [file.name, mark, *texts]
                )
                self._hold(file, Held(mark, *summary))
