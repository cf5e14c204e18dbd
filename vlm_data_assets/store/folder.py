"""The layout of DIR, and its lock."""

import io
import json
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from ruamel.yaml import YAML
from upath import UPath

from vlm_data_assets.documents import read_document
from vlm_data_assets.errors import RunError
from vlm_data_assets.files import PARTIAL_SUFFIX, write_text
from vlm_data_assets.settings import Settings
from vlm_data_assets.store.schemas import FORMAT_VERSION
from vlm_data_assets.store.shards import Damaged, ShardFile, read_footers
from vlm_data_assets.store.uris import is_uri, public, reach

MARKER = "vlm-data-store.json"
_SHARD_FILE = re.compile(r"/\w+/\d+-\w+-\w+\.parquet")


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> Store:
        if is_uri(str(folder)):
            raise RunError(
                f"--out must be a folder, not {public(str(folder))}. "
                "To keep the shard files there, set storage.shards."
            )
        store = cls(Path(folder).expanduser().resolve())
        if store.exists and (found := store._marker()["format_version"]) > FORMAT_VERSION:
            raise RunError(
                f"{store.root} has format version {found}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade vlm-data-assets."
            )
        return store

    @property
    def exists(self) -> bool:
        return (self.root / MARKER).exists()

    @property
    def plan(self) -> Path:
        return self.root / "plan.parquet"

    @property
    def catalog(self) -> Path:
        return self.root / "catalog.duckdb"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    @property
    def replies(self) -> Path:
        return self.root / "replies"

    def table_path(self, table: str, name: str) -> Path:
        """A file of one of TABLES. Its footer has `lineage` and `drops`, as a shard's has."""
        return self.root / "tables" / table / f"{name}.parquet"

    def table_files(self) -> list[Path]:
        return sorted(self.root.glob("tables/*/*.parquet"))

    @cached_property
    def shards(self) -> str:
        """Where the shard files are. It travels with the store to a worker that cannot see DIR."""
        return self._marker().get("shards") or str(self.root / "shards")

    def path(self, file: ShardFile) -> Path:
        location = f"{self.shards}/{file.name}"
        return cast(Path, UPath(location)) if is_uri(location) else Path(location)

    def shard_listing(self) -> dict[ShardFile, dict[str, Any]]:
        return reach(self.shards, _list_shard_files)

    def shard_files(self) -> list[ShardFile]:
        return list(self.shard_listing())

    def keep_shards_at(self, uri: str | None) -> None:
        """Refuses a place that lacks this store's files, or that holds another store's."""
        marker, place = self._marker(), uri or str(self.root / "shards")
        if place == self.shards:
            return
        if lacking := self.shard_listing().keys() - reach(place, _list_shard_files).keys():
            raise RunError(
                f"This store keeps its shard files in {self.shards}, and {place} lacks "
                f"{len(lacking)} of them. Copy them there first, or restore storage.shards."
            )
        if "id" not in marker:
            self._update_marker(id=uuid.uuid4().hex)
        if uri and not reach(f"{uri}/{MARKER}", self._claim):
            raise RunError(f"{uri} belongs to another store. Give storage.shards a new place.")
        self._update_marker(shards=uri)
        del vars(self)["shards"]

    def _claim(self, system: Any, path: str) -> bool:
        own = json.dumps({"id": self._marker()["id"]}).encode()
        if not system.exists(path):
            system.pipe_file(path, own)
        return bool(system.cat_file(path) == own)

    def settings(self) -> Settings:
        path = self.root / "settings.yaml"
        return read_document(path, Settings) if path.exists() else Settings()

    def remember_settings(self, settings: Settings) -> None:
        text = io.StringIO()
        YAML().dump(settings.model_dump(mode="json", exclude_unset=True), text)
        write_text(self.root / "settings.yaml", text.getvalue())

    def revisions(self) -> dict[str, str]:
        return dict(self._marker().get("revisions", {}))

    def remember_revisions(self, revisions: dict[str, str]) -> None:
        self._update_marker(revisions=revisions)

    def _update_marker(self, **values: object) -> None:
        marker = self._marker() | {"format_version": FORMAT_VERSION} | values
        write_text(self.root / MARKER, json.dumps(marker, indent=2))

    @contextmanager
    def locked(self, on_wait: Callable[[str], object] = print) -> Iterator[None]:
        """Admits one run. A process that holds the lock may take it again."""
        self.create()
        lock = FileLock(self.root / ".lock", is_singleton=True, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait(f"Waiting for another run on {self.root} to end.")
            lock.acquire()
        try:
            if lock.lock_counter == 1:
                self._sweep()
            yield
        finally:
            lock.release()

    def _sweep(self) -> None:
        """Clears what a killed run left, and sets damaged tables aside so that they are remade."""
        vars(self).pop("shards", None)  # The last run may have moved them.
        for folder in (".", "shards/*", "tables/*"):
            for leftover in self.root.glob(f"{folder}/.*{PARTIAL_SUFFIX}*"):
                leftover.unlink()
        for path in self.table_files():
            try:
                read_footers(path)
            except Damaged:
                path.rename(path.with_suffix(".damaged"))

    @property
    def is_busy(self) -> bool:
        with suppress(Timeout), FileLock(self.root / ".lock", blocking=False):
            return False
        return True

    def create(self) -> None:
        if self.exists:
            return
        taken = ("settings.yaml", self.plan.name, self.report.name, "shards")
        if clashes := [name for name in taken if (self.root / name).exists()]:
            raise RunError(
                f"{self.root} is no store yet, and its {clashes[0]} would be overwritten. "
                "Choose another folder for --out."
            )
        self.remember_revisions({})

    def _marker(self) -> dict:
        try:
            return dict(json.loads((self.root / MARKER).read_bytes())) if self.exists else {}
        except ValueError as error:
            raise RunError(f"{self.root / MARKER} is damaged. Restore it. ({error})") from error


def _list_shard_files(system: Any, folder: str) -> dict[ShardFile, dict[str, Any]]:
    start = len(folder.rstrip("/"))
    found = system.find(folder, detail=True).items()
    return {ShardFile.named(p): info for p, info in found if _SHARD_FILE.fullmatch(p, start)}
