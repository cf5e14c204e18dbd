"""Times whole commands, each in a process of its own, and prints ratios from this one run."""

import itertools
import os
import random
import shlex
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import pyarrow as pa
from PIL import Image, ImageOps

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.registry import Models
from vlm_data_assets.photos.decode import decode
from vlm_data_assets.photos.sources import open_file
from vlm_data_assets.pipeline.shard_job import run_job
from vlm_data_assets.pipeline.stages import PLAN, STAGES
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.store.catalog import query
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import SCHEMAS
from vlm_data_assets.store.shards import read_rows, write_table

VLM_DATA = (sys.executable, "-m", "vlm_data_assets.cli")
WARM_UP_PHOTOS, RESIZED_PHOTOS = 60, 24
LARGE_SHARD = 2000
SMALL, LARGE = (640, 480), (4000, 3000)


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float  # peak resident memory, children included

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def timed(*command: object, **environment: str) -> Timing:
    words, peak, started = list(map(str, command)), 0, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(words, stdout=output, stderr=output, env=os.environ | environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
                process.wait(0.25)
        if process.returncode:
            output.seek(0)
            raise RunError(
                f"{shlex.join(words)} failed:\n{output.read().decode(errors='replace')[-2000:]}"
            )
    return Timing(time.perf_counter() - started, peak / 1e9)


def _show(what: str, figure: object) -> None:
    print(f"{what:<44}{figure}", flush=True)


@dataclass
class _Bench:
    scratch: Path
    config: Path | None

    def run(self, source: object, name: str, *more: object, select: str = "qa_pairs") -> Timing:
        config = ("--config", self.config) if self.config else ()
        return timed(
            *VLM_DATA,
            "run",
            source,
            "--out",
            self.scratch / name,
            "--select",
            select,
            *config,
            *more,
        )

    def rows(self, name: str, sql: str) -> list[dict]:
        return query(Store.at(self.scratch / name), sql)

    def originals(self) -> list[Image.Image]:
        images = []
        for row in self.rows(
            "fresh", f"from source_images order by image_id limit {WARM_UP_PHOTOS}"
        ):
            with open_file(row["source"]) as file:
                images.append(decode(file, 10**6).image)
        return images

    def stages(self, fresh: Timing) -> None:
        found = self.rows(
            "fresh", "select asset, sum(seconds) as s, max(precision) as p from lineage group by 1"
        )
        seconds = {row["asset"]: row["s"] for row in found}
        (count,) = self.rows("fresh", "select count(*) as n from source_images")
        _show("photos; precision", f"{count['n']}; {max(row['p'] or '' for row in found)}")
        table = {name: seconds[name] for name in STAGES if name in seconds}
        table["start-up, plan, Dagster, catalog, report"] = fresh.seconds - sum(seconds.values())
        for name, total in table.items():
            _show(f"  {name}", f"{total / count['n']:.3f} s a photo  {total / fresh.seconds:4.0%}")
        _show("vlm-data run", f"{fresh}, {fresh.seconds / count['n']:.2f} s a photo")

    def dagster_cli(self, source: str, fresh: Timing) -> None:
        planning = self.run(source, "dagster", select=PLAN)
        (shards,) = self.rows(
            "dagster", "select min(shard) || '...' || max(shard) as span from shard_plan"
        )
        made = timed(
            *(sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*qa_pairs"),
            *("-m", "vlm_data_assets.definitions", "--partition-range", shards["span"]),
            DAGSTER_HOME=str(self.scratch / "dagster" / "dagster"),
            VLM_DATA_OUT=str(self.scratch / "dagster"),
        )
        ratio = (planning.seconds + made.seconds) / fresh.seconds
        _show("planning, then the Dagster CLI", f"{ratio:.2f}x the time of vlm-data run")

    def photo_size(self) -> None:
        seconds = []
        for size in (SMALL, LARGE):
            (folder := self.scratch / f"photos-{size[0]}").mkdir()
            for index, image in enumerate(self.originals()[:RESIZED_PHOTOS]):
                # Grain, so that the large file is as slow to decode as a camera's.
                grain = Image.effect_noise(size, 40).convert("RGB")
                Image.blend(ImageOps.fit(image, size), grain, 0.06).save(
                    folder / f"{index}.jpg", quality=92
                )
            seconds.append(self.run(folder, f"out-{size[0]}").seconds)
        _show("12 megapixels against 640x480", f"{seconds[1] / seconds[0]:.2f}x the time")

    def many(self, count: int, fresh: Timing) -> None:
        (folder := self.scratch / "photos-many").mkdir()
        rng = random.Random(0)
        for index, image in zip(range(count), itertools.cycle(self.originals())):
            border = [round(rng.uniform(0, 0.15) * side) for side in image.size * 2]
            ImageOps.crop(image, tuple(border)).save(folder / f"{index}.jpg", quality=92)  # type: ignore[arg-type]
        many = self.run(folder, "many")
        _show(
            f"{count} crops of those photos",
            f"{many}, {many.gigabytes / fresh.gigabytes:.2f}x the memory",
        )
        _show("their rerun, with nothing to do", f"{self.run(folder, 'many').seconds:.1f} s")

    def question_rate(self) -> None:
        """Repeats the stored measurements to fill one large shard, and words it in this process."""
        state = State(Store.at(self.scratch / "fresh"))
        job = state.job("qa_pairs", next(iter(state.shards)), "benchmark")
        large = Store(self.scratch / "large-shard")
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
        _show("qa_pairs from stored measurements", f"{rate:,.0f} rows a second, on one core")


def benchmark(
    source: str, config: Path | None, baseline: str | None, quick: bool, large: int
) -> None:
    with tempfile.TemporaryDirectory(prefix="vlm-data-benchmark-") as scratch:
        bench = _Bench(Path(scratch), config)
        bench.run(source, "warm-up", "--sample", WARM_UP_PHOTOS)  # Downloads and converts models.
        fresh = bench.run(source, "fresh")
        bench.stages(fresh)
        if baseline:
            out = str(bench.scratch / "baseline")
            other = timed(
                *(
                    w.replace("{photos}", source).replace("{out}", out)
                    for w in shlex.split(baseline)
                )
            )
            _show("baseline", f"{other}: {other.seconds / fresh.seconds:.1f}x as long")
        if quick:
            return
        _show("vlm-data --help", f"{timed(*VLM_DATA, '--help').seconds:.2f} s")
        bench.question_rate()
        bench.dagster_cli(source, fresh)
        bench.photo_size()
        if large > 0:
            bench.many(large, fresh)
