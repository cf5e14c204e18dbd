"""Times the spatial questions as whole commands, each in a process of its own."""

import itertools
import random
import shlex
import sys
import time
from dataclasses import replace

import pyarrow as pa
from PIL import Image, ImageOps

from vlm_data_assets.models.registry import Models
from vlm_data_assets.pipeline.shard_job import run_job
from vlm_data_assets.pipeline.stages import PLAN, STAGES
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.speed.bench import VLM_DATA, WARM_UP_PHOTOS, Bench, Timing, show, timed
from vlm_data_assets.speed.ui import open_ui
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import SCHEMAS
from vlm_data_assets.store.shards import read_rows, write_table

RESIZED_PHOTOS = 24
LARGE_SHARD = 2000
SMALL, LARGE = (640, 480), (4000, 3000)


def _stages(bench: Bench, fresh: Timing) -> None:
    found = bench.rows(
        "fresh", "select asset, sum(seconds) as s, max(precision) as p from lineage group by 1"
    )
    seconds = {row["asset"]: row["s"] for row in found}
    (count,) = bench.rows("fresh", "select count(*) as n from source_images")
    show("photos; precision", f"{count['n']}; {max(row['p'] or '' for row in found)}")
    table = {name: seconds[name] for name in STAGES if name in seconds}
    table["start-up, plan, Dagster, catalog, report"] = fresh.seconds - sum(seconds.values())
    for name, total in table.items():
        show(f"  {name}", f"{total / count['n']:.3f} s a photo  {total / fresh.seconds:4.0%}")
    show("vlm-data run", f"{fresh}, {fresh.seconds / count['n']:.2f} s a photo")


def _dagster_cli(bench: Bench, source: str, fresh: Timing) -> None:
    planning = bench.run(source, "dagster", select=PLAN)
    (shards,) = bench.rows(
        "dagster", "select min(shard) || '...' || max(shard) as span from shard_plan"
    )
    made = timed(
        *(sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*qa_pairs"),
        *("-m", "vlm_data_assets.definitions", "--partition-range", shards["span"]),
        DAGSTER_HOME=str(bench.scratch / "dagster" / "dagster"),
        VLM_DATA_OUT=str(bench.scratch / "dagster"),
    )
    ratio = (planning.seconds + made.seconds) / fresh.seconds
    show("planning, then the Dagster CLI", f"{ratio:.2f}x the time of vlm-data run")


def _backfill(bench: Bench, source: str, fresh: Timing) -> None:
    bench.run(source, "ui", select=PLAN)
    shards = bench.rows("ui", "select distinct shard from shard_plan where shard is not null")
    with open_ui(bench.scratch / "ui") as ui:
        waited, ran = ui.backfill("qa_pairs", sorted(row["shard"] for row in shards))
    ratios = f"{ran / fresh.seconds:.2f}x, or {(waited + ran) / fresh.seconds:.2f}x"
    show("a backfill from the UI", f"{ratios} with the {waited:.0f} s until Dagster starts it")


def _photo_size(bench: Bench) -> None:
    seconds = []
    for size in (SMALL, LARGE):
        (folder := bench.scratch / f"photos-{size[0]}").mkdir()
        for index, image in enumerate(bench.originals()[:RESIZED_PHOTOS]):
            # Grain, so that the large file is as slow to decode as a camera's.
            grain = Image.effect_noise(size, 40).convert("RGB")
            Image.blend(ImageOps.fit(image, size), grain, 0.06).save(
                folder / f"{index}.jpg", quality=92
            )
        seconds.append(bench.run(folder, f"out-{size[0]}").seconds)
    show("12 megapixels against 640x480", f"{seconds[1] / seconds[0]:.2f}x the time")


def _many(bench: Bench, count: int, fresh: Timing) -> None:
    (folder := bench.scratch / "photos-many").mkdir()
    rng = random.Random(0)
    for index, image in zip(range(count), itertools.cycle(bench.originals())):
        border = [round(rng.uniform(0, 0.15) * side) for side in image.size * 2]
        ImageOps.crop(image, tuple(border)).save(folder / f"{index}.jpg", quality=92)  # type: ignore[arg-type]
    many = bench.run(folder, "many")
    show(
        f"{count} crops of those photos",
        f"{many}, {many.gigabytes / fresh.gigabytes:.2f}x the memory",
    )
    show("their rerun, with nothing to do", f"{bench.run(folder, 'many').seconds:.1f} s")


def _question_rate(bench: Bench) -> None:
    """Repeats the stored measurements to fill one large shard, and words it in this process."""
    state = State(Store.at(bench.scratch / "fresh"))
    job = state.job("qa_pairs", next(iter(state.shards)), "benchmark")
    large = Store(bench.scratch / "large-shard")
    copies = range(-(-LARGE_SHARD // len(job.sources)))
    for file in job.inputs:
        rows = read_rows(state.store.path(file))
        rows = [row | {"image_id": f"{row['image_id']}{n}"} for n in copies for row in rows]
        write_table(large.path(file), pa.Table.from_pylist(rows, SCHEMAS[file.asset]))
    sources = {f"{image_id}{n}": path for n in copies for image_id, path in job.sources.items()}
    job = replace(job, store=large, sources=sources, earlier=None)
    models = Models(state.models, state.settings, "cpu")
    run_job(job, models)  # The first imports the code.
    started = time.perf_counter()
    rate = run_job(job, models)["rows"] / (time.perf_counter() - started)
    show("qa_pairs from stored measurements", f"{rate:,.0f} rows a second, on one core")


def measure(bench: Bench) -> None:
    source, baseline = bench.source, bench.baseline
    bench.run(source, "warm-up", "--sample", WARM_UP_PHOTOS)  # Downloads and converts models.
    fresh = bench.run(source, "fresh")
    _stages(bench, fresh)
    if baseline:
        out = str(bench.scratch / "baseline")
        other = timed(
            *(w.replace("{photos}", source).replace("{out}", out) for w in shlex.split(baseline))
        )
        show("baseline", f"{other}: {other.seconds / fresh.seconds:.1f}x as long")
    if bench.quick:
        return
    show("vlm-data --help", f"{timed(*VLM_DATA, '--help').seconds:.2f} s")
    _question_rate(bench)
    _dagster_cli(bench, source, fresh)
    _backfill(bench, source, fresh)
    _photo_size(bench)
    if bench.large > 0:
        _many(bench, bench.large, fresh)
