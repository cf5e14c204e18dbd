"""The shard plan: each file is hashed once, copies are settled, and new photos join new shards."""

import heapq
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from vlm_data_assets.errors import RunError, Unusable
from vlm_data_assets.files import digest
from vlm_data_assets.photos import copies
from vlm_data_assets.photos.decode import decode
from vlm_data_assets.photos.listing import UNREADABLE, Listing
from vlm_data_assets.photos.manifests import is_manifest
from vlm_data_assets.photos.sources import (
    Listed,
    fixed_part,
    image_id,
    normal_form,
    open_file,
    overlaps,
)
from vlm_data_assets.settings import Settings
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import Row
from vlm_data_assets.store.schemas.photos import PLAN
from vlm_data_assets.store.shards import read_footer, read_footers, read_whole, write_table
from vlm_data_assets.store.uris import is_uri

MAX_READERS, FILES_IN_FLIGHT = 8, 1024
MAX_DOWNLOAD_BYTES = 500 * 10**6

Track = Callable[[Iterable[Row], int], Iterable[Row]]


@dataclass
class Plan:
    sources: list[str] = field(default_factory=list)
    files: list[Row] = field(default_factory=list)
    shards_made: int = 0
    archives: dict[str, str] = field(default_factory=dict)  # the stamps of those planned whole

    @classmethod
    def load(cls, store: Store) -> Plan:
        if not store.plan.exists():
            return cls()
        table, footer = read_whole(store.plan)
        table = pa.concat_tables([PLAN.empty_table(), table], promote_options="default")
        archives = footer.get("archives", {})
        return cls(footer["sources"], table.to_pylist(), footer["shards_made"], archives)

    def save(self, store: Store) -> None:
        table = pa.Table.from_pylist(self.files, PLAN)
        footer = {key: getattr(self, key) for key in ("sources", "shards_made", "archives")}
        write_table(store.plan, table, photos=len(table) - table["shard"].null_count, **footer)

    def shards(self) -> dict[str, dict[str, str]]:
        """For each shard, in order, the source of each of its photos by id."""
        shards: dict[str, dict[str, str]] = {}
        kept = (file for file in self.files if file["shard"])
        for file in sorted(kept, key=lambda file: (file["shard"], file["image_id"])):
            shards.setdefault(file["shard"], {})[file["image_id"]] = file["source"]
        return shards


def known_sources(store: Store) -> list[str]:
    return list(read_footer(store.plan, "sources")) if store.plan.exists() else []


def photo_count(store: Store) -> int:
    """Without loading the plan, where its footer tells."""
    told = read_footers(store.plan).get("photos") if store.plan.exists() else 0
    return sum(map(len, Plan.load(store).shards().values())) if told is None else int(told)


def add_source(store: Store, source: str) -> None:
    """Remembers it without reading it, so it may still be empty."""
    plan = Plan.load(store)
    path = normal_form(source)
    if not any(Path(path).is_relative_to(root) for root in plan.sources):
        plan.sources = _sources(plan.sources, path)
        plan.save(store)


@dataclass(frozen=True)
class Planned:
    plan: Plan
    added: int
    removed: int
    listed: int
    sampled: set[str] | None  # the pilot's files, if one was asked for


def update_plan(
    store: Store,
    settings: Settings,
    source: str | None = None,
    prune: bool = False,
    sample: int | None = None,
    track: Track = lambda rows, _: rows,
    unattended: bool = False,
) -> Planned:
    """An unattended plan leaves out files that are still arriving, and accepts an empty folder."""
    old = Plan.load(store)
    sources = _sources(old.sources, source)
    listing = Listing.of(sources, settings.automation.quiet_s if unattended else 0)
    if source and sources[-1] not in listing.files:
        raise RunError(f"Source {sources[-1]} does not exist.")
    archives = listing.open_archives(old.archives, old.files)
    every = [file for files in listing.files.values() for file in files]
    listed = {file.source: file for file in sorted(every, key=lambda file: bool(file.metadata))}
    known = {file["source"]: file for file in old.files}
    sampled = None
    if sample is not None:
        sampled = set(heapq.nsmallest(sample, listed, lambda path: _draw(settings.seed, path)))
    # A pilot skips new files, unless some are gone: those may only have moved.
    everything = sampled is None or not known.keys() <= listed.keys()
    wanted = [f for path, f in listed.items() if everything or path in known or path in sampled]  # type: ignore[operator]
    files = _examine_changed(wanted, known, track)
    if listing.arriving:  # What seems to be gone may be among them.
        files += [dict(file) for path, file in known.items() if path not in listed]

    before = {file["image_id"] for file in old.files if file["shard"]}
    lost = before - {file["image_id"] for file in files}
    if not prune:
        vanished = [root for root in sources if root not in listing.files]
        _guard_removal(old, lost, vanished, settings.photos.max_removed)
    if source and not prune:
        own = {file.source for file in listing.files[sources[-1]]}
        _require_photos([file for file in files if file["source"] in own], sources[-1])
    elif not unattended:
        _require_photos(files, "the sources")
    present = [root for root in sources if unattended or root in listing.files]
    files.sort(key=lambda file: file["source"])
    plan = Plan(present, files, old.shards_made, archives if everything else {})
    added = _assign_shards(plan, old, settings.photos.shard_size, sampled or set())
    if plan != old:
        plan.save(store)
    return Planned(plan, added, len(lost), len(listed), sampled)


def _draw(seed: int, path: str) -> tuple[str, str]:
    return digest(seed, *Path(path).parts[-2:]), path


def _sources(remembered: list[str], source: str | None) -> list[str]:
    if source is None:
        if not remembered:
            raise RunError("This store has no source yet. Name a folder of photos.")
        return remembered
    path = normal_form(source)
    return [*(root for root in remembered if not overlaps(root, path)), path]


def _examine(listed: Listed) -> Row:
    row = {name: getattr(listed, name, None) for name in PLAN.names}
    if listed.reason:
        return row
    if is_uri(listed.source) and listed.size > MAX_DOWNLOAD_BYTES:
        return row | {"reason": "too large to download"}
    try:
        with open_file(listed.source) as file:
            photo = decode(file, copies.PREVIEW_PIXELS)
            row["image_id"] = image_id(file)
        return row | {
            "pixels": photo.width * photo.height,
            "signature": copies.signature(photo.image),
        }
    except Unusable as why:
        return row | {"reason": why.reason, "detail": why.detail}
    except OSError as error:
        return row | {"reason": UNREADABLE, "detail": error.strerror}


def _examine_changed(wanted: list[Listed], known: dict[str, Row], track: Track) -> list[Row]:
    files, changed = [], []
    for listed in wanted:
        row = known.get(listed.source)
        same = row and (row["size"], row["modified"]) == (listed.size, listed.modified)
        if row and same and row["reason"] != UNREADABLE and not listed.reason:
            files.append(row | {"metadata": listed.metadata})
        else:
            changed.append(listed)
    return files + list(track(_examine_all(changed), len(changed)))


def _examine_all(files: list[Listed]) -> Iterator[Row]:
    is_remote = any(is_uri(file.source) for file in files)
    readers = ThreadPoolExecutor(
        MAX_READERS if is_remote else min(MAX_READERS, os.process_cpu_count() or 1)
    )
    try:
        yield from readers.map(_examine, files, buffersize=FILES_IN_FLIGHT)
    finally:
        readers.shutdown(cancel_futures=True)


def _guard_removal(old: Plan, lost: set[str], vanished: list[str], allowed: int) -> None:
    paths = [file["source"] for file in old.files if file["shard"] and file["image_id"] in lost]
    unmounted = [
        root
        for root in vanished
        if any(is_manifest(root) or overlaps(fixed_part(root), path) for path in paths)
    ]
    if len(lost) > allowed or unmounted:
        cause = f"{unmounted[0]} is missing" if unmounted else f"such as {paths[0]}"
        raise RunError(
            f"This run would remove {len(lost)} photos and their rows ({cause}). "
            "Nothing was changed. If that is what you want, add --prune."
        )


def _require_photos(files: list[Row], place: str) -> None:
    if not any(file["image_id"] for file in files):
        reasons = Counter(file["reason"] for file in files).most_common()
        found = ", ".join(f"{reason}: {count}" for reason, count in reasons) or "no files"
        raise RunError(f"No photo could be read in {place} ({found}).")


def _assign_shards(plan: Plan, old: Plan, shard_size: int, first: set[str]) -> int:
    """Fills in each file's shard or its reason for having none. Returns the count of new photos."""
    shard_of = {file["image_id"]: file["shard"] for file in old.files if file["shard"]}
    copy_of = {file["image_id"]: file["copy_of"] for file in old.files if file["copy_of"]}
    kept_before = {file["source"] for file in old.files if file["shard"]}

    def precedence(file: Row) -> tuple[bool, bool, int, int]:
        """What is planned stays. Among new files, the largest is likeliest the original."""
        planned = file["image_id"] in shard_of
        return not planned, file["source"] not in kept_before, -file["pixels"], -file["size"]

    readable = [file for file in plan.files if file["image_id"]]
    signatures = {file["image_id"]: file["signature"] for file in readable}
    # An old copy is looked at again only if its original has gone.
    settled = shard_of.keys() | {own for own, of in copy_of.items() if of in signatures}
    suspects = copies.suspects(signatures, signatures.keys() - settled)
    originals, kept, new = copies.Originals(len(suspects)), dict[str, Row](), []
    for file in sorted(readable, key=precedence):
        own = file["image_id"]
        photo = file["source"], own, file["signature"]
        file.update(shard=None, copy_of=None, reason=None, detail=None)
        if own in kept:
            file.update(reason="exact copy", detail=kept[own]["source"])
            continue
        if own not in shard_of:
            original = copy_of[own] if copy_of.get(own) in kept else None
            if original is None and own in suspects:
                original = originals.original_of(*photo)
            if original:
                file.update(copy_of=original, reason="resized or re-encoded copy")
                file["detail"] = kept[original]["source"]
                continue
            new.append(file)
        file["shard"] = shard_of.get(own)
        kept[own] = file
        if own in suspects:
            originals.add(*photo)
    for pilot in (True, False):
        group = [file for file in new if (file["source"] in first) == pilot]
        for index, file in enumerate(sorted(group, key=lambda file: file["source"])):
            plan.shards_made += index % shard_size == 0
            file["shard"] = f"{plan.shards_made - 1:06d}"
    return len(new)
