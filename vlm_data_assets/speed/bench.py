"""What the benchmark's parts share: timed commands, and a scratch folder."""

import json
import os
import shlex
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
from PIL import Image

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import digest
from vlm_data_assets.photos.decode import decode
from vlm_data_assets.photos.sources import open_file
from vlm_data_assets.settings import Settings, read_settings
from vlm_data_assets.store.catalog import query
from vlm_data_assets.store.folder import Store

VLM_DATA = (sys.executable, "-m", "vlm_data_assets.cli")
WARM_UP_PHOTOS = 60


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


def show(what: str, figure: object) -> None:
    print(f"{what:<44}{figure}", flush=True)


@dataclass
class Bench:
    source: str
    scratch: Path
    config: Path | None
    baseline: str | None = None
    quick: bool = False
    large: int = 500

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

    def seconds_a_photo(self, name: str, asset: str) -> float:
        (row,) = self.rows(
            name, f"select sum(seconds) / sum(photos) as s from lineage where asset = '{asset}'"
        )
        return float(row["s"])

    @property
    def settings(self) -> Settings:
        return read_settings(self.config) or Settings()

    def with_settings(self, **sections: object) -> Bench:
        own = self.settings.model_dump(mode="json", exclude_unset=True) | sections
        (config := self.scratch / f"{digest(own)}.yaml").write_text(json.dumps(own))
        return replace(self, config=config)

    def originals(self, count: int = WARM_UP_PHOTOS) -> list[Image.Image]:
        self.run(self.source, "originals", "--sample", count, select="source_images")
        images = []
        for row in self.rows("originals", f"from source_images order by image_id limit {count}"):
            with open_file(row["source"]) as file:
                images.append(decode(file, 10**6).image)
        return images
