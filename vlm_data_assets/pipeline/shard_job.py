"""Makes one asset's file for one shard. A job is plain data, so any process can run it."""

import hashlib
import json
import pickle
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from types import SimpleNamespace

import pyarrow as pa
from threadpoolctl import threadpool_limits

from vlm_data_assets.files import digest
from vlm_data_assets.models.registry import Models
from vlm_data_assets.models.runtime import LANES
from vlm_data_assets.photos.given import Given
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.pipeline.recipes import Recipe
from vlm_data_assets.pipeline.stages import STAGES
from vlm_data_assets.pipeline.work import Work, work_of
from vlm_data_assets.settings import Settings
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import FORMAT_VERSION, SCHEMAS, Row
from vlm_data_assets.store.shards import ShardFile, read_whole, write_table
from vlm_data_assets.store.uris import LOGINS

CPU_BATCH, GPU_BATCH, ENDPOINT_BATCH = 1, 16, 256


@dataclass(frozen=True)
class ShardJob:
    store: Store
    settings: Settings
    file: ShardFile
    recipe: Recipe
    inputs: tuple[ShardFile, ...]
    sources: dict[str, str]  # by image id
    keys: dict[str, str]  # by image id: a digest of what the user gives about the photo
    earlier: ShardFile | None  # made by the same recipe, from other photos, side files or rows
    run_id: str
    logins: dict[str, str] = field(default_factory=dict, repr=False)


def _by_photo(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["image_id"]].append(row)
    return grouped


def _content(rows: list[Row]) -> str:
    """A digest of one photo's rows. If they are remade and differ, so must all that follows be."""
    hashed = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=hashed.update), 4)
    pickler.fast = True  # Or the bytes would depend on which values are the same object.
    pickler.dump(rows)
    return hashed.hexdigest()[:12]


def _reusable(job: ShardJob, made_from: dict[str, str]) -> tuple[set[str], list[Row], Row]:
    """The photos that an earlier file has already settled, their rows, and its footer."""
    if job.earlier is None:
        return set(), [], {}
    table, footer = read_whole(job.store.path(job.earlier))
    unrecorded = digest([None] * len(job.inputs))  # as an older release's inputs are
    same = {
        image_id
        for image_id, _ in job.keys.items() & footer["keys"].items()
        if footer.get("made_from", {}).get(image_id, unrecorded) == made_from[image_id]
    }
    return same, [row for row in table.to_pylist() if row["image_id"] in same], footer


def _pace(job: ShardJob, device: str) -> tuple[int, int]:
    """Photos per batch, and threads. While one runs a model, the other decodes and measures."""
    stage = STAGES[job.file.asset]
    if stage.active_calls(job.settings):  # The client has threads of its own, and needs a queue.
        return ENDPOINT_BATCH, 1
    if stage.batch:  # The model batches by itself.
        return stage.batch, 1
    if not stage.threads:
        return len(job.sources), 1
    if device == "mps":  # Apple's backend is not thread-safe.
        return GPU_BATCH, 1
    return CPU_BATCH if device == "cpu" else GPU_BATCH, LANES


def run_job(job: ShardJob, models: Models, advance: Callable[[int], object] = bool) -> Row:
    """Writes the file and returns its lineage. `advance` is told of the photos as they are done."""
    started, file, settings = time.perf_counter(), job.file, job.settings
    make_rows = work_of(STAGES[file.asset])
    work = Work(settings, models, job.store.replies)
    LOGINS.update(job.logins)
    inputs, input_contents = {}, {}
    for one in job.inputs:
        table, footer = read_whole(job.store.path(one))
        # Arrow makes dicts of structs twice as fast as of a table's rows.
        inputs[one.asset] = _by_photo(table.to_struct_array().to_pylist())
        input_contents[one.name] = footer.get("contents", {})
    made_from = {i: digest([own.get(i) for own in input_contents.values()]) for i in job.sources}
    reused, rows, earlier = _reusable(job, made_from)
    drops = [drop for drop in earlier.get("drops", ()) if drop["image_id"] in reused]
    contents = {i: own for i, own in earlier.get("contents", {}).items() if i in reused}
    reached = next(iter(inputs.values()), job.sources)
    todo = [image_id for image_id in job.sources if image_id in reached and image_id not in reused]
    if not inputs:  # An archive is read fastest in its own order.
        todo.sort(key=job.sources.__getitem__)
    advance(len(job.sources) - len(todo))

    def run_batch(image_ids: list[str]) -> tuple[list[Row], list[Row]]:
        photos = [
            Photo(
                image_id,
                Given.about(job.sources[image_id], settings.cameras, settings.objects.annotations),
                {asset: grouped.get(image_id, []) for asset, grouped in inputs.items()},
            )
            for image_id in image_ids
        ]
        make_rows(work, photos)
        advance(len(photos))
        made, lost = [], []
        for photo in photos:
            own = {"shard": file.shard, "image_id": photo.image_id}
            if photo.rows:
                contents[photo.image_id] = _content(photo.rows)
            made += [row | own for row in photo.rows]
            lost += [
                own
                | {"asset": file.asset, "unit": unit, "reason": why, "detail": detail, "count": n}
                for (unit, why, detail), n in photo.drops.items()
            ]
        return made, lost

    size, lane_count = _pace(job, models.device)
    batches = [todo[start : start + size] for start in range(0, len(todo), size)]
    lanes = ThreadPoolExecutor(lane_count)
    try:
        with threadpool_limits(1, "blas"):
            for made, lost in lanes.map(run_batch, batches):
                rows += made
                drops += lost
    finally:
        work.close()  # First, so that no lane starts another request.
        # A batch may take minutes, which Ctrl-C does not wait for.
        is_stopped = not isinstance(sys.exception(), Exception | None)
        lanes.shutdown(wait=not is_stopped, cancel_futures=True)

    rows.sort(key=lambda row: row["image_id"])
    table = pa.Table.from_pylist(rows, SCHEMAS[file.asset])
    runtime = models.runtime if job.recipe.models and todo else None
    before = earlier["lineage"] if reused else {}
    lineage = {
        "asset": file.asset,
        "shard": file.shard,
        "file": file.name,
        "run_id": job.run_id,
        "made_at": datetime.now(UTC).isoformat(),
        "code_version": file.recipe,
        "inputs": [one.name for one in job.inputs],
        "settings": json.dumps(job.recipe.settings),
        "models": json.dumps(job.recipe.models),
        "runtime": f"{runtime.name} on {runtime.device}" if runtime else before.get("runtime"),
        "precision": runtime.precision if runtime else before.get("precision"),
        "photos": len(job.sources),
        "photos_reused": len(reused),
        "rows": len(rows),
        "seconds": time.perf_counter() - started,
        **work.usage(),
        "format_version": FORMAT_VERSION,
    }
    write_table(
        job.store.path(file),
        table,
        lineage=lineage,
        drops=drops,
        keys=job.keys,
        contents=contents,
        made_from=made_from,
        input_contents={name: digest(own) for name, own in input_contents.items()},
    )
    return lineage
