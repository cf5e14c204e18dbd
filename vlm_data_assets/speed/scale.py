"""Times all but the models at two sizes. The photos are tiny, and model work is stubbed out."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from vlm_data_assets.geometry import masks
from vlm_data_assets.photos.given import Given
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.pipeline.stages import PLAN, STAGES, with_upstream
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.settings import Settings
from vlm_data_assets.spatial.questions import ask
from vlm_data_assets.spatial.wordings import WORDINGS_FILE, load_wordings
from vlm_data_assets.speed.bench import VLM_DATA, Bench, Timing, show, timed
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import FORMAT_VERSION, SCHEMAS, Row
from vlm_data_assets.store.shards import write_table

PHOTOS_PER_LARGE = 200  # So --large 500 makes 100,000.
SIDE, COPY_EVERY = 64, 50


def _write_photos(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    for index in range(count):
        (own := folder / str(index // 1000)).mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(rng.integers(0, 255, (6, 6, 3), "u1")).resize((SIDE, SIDE))
        image.save(own / f"{index}.jpg", quality=95)
        if index % COPY_EVERY == 0:
            image.resize((SIDE - 8,) * 2).save(own / f"{index}-copy.jpg", quality=95)


def _stub_rows() -> dict[str, list[Row]]:
    """What every photo is said to hold: two objects, and the questions that they really give."""
    boxes = [[2, 2, 30, 60], [34, 2, 62, 60]]
    fact: Row = dict.fromkeys(("sign_margin", "tie_margin", "length_margin"), 9.0)
    fact |= {"object_ids": [0, 1], "value": 0.8, "given": [], "estimated": []}
    named = [
        {"object_id": i, "region_id": i, "label": label, "box": boxes[i], "caption": f"the {label}"}
        | {"plural": False, "reveals": []}
        for i, label in enumerate(("chair", "table"))
    ]
    mask = masks.encode(np.ones((SIDE, SIDE), bool))
    rows: dict[str, list[Row]] = dict.fromkeys(("detections", "objects"), named)
    rows["regions"] = [row | {"working_mask": mask} for row in named]
    rows |= {"captions": named, "filtered_images": [{"setting": "indoor"}]}
    rows["measurements"] = [fact | {"measure": name} for name in ("lateral", "range")]
    photo = Photo("", Given.about("", [], None), rows)
    ask(photo, load_wordings(WORDINGS_FILE), Settings().questions, 0)
    return rows | {"qa_pairs": photo.rows}


def _stub_shards(store: Store) -> None:
    state, stubs = State(store), _stub_rows()
    for shard, sources in state.shards.items():
        for asset in with_upstream("qa_pairs"):
            rows = []
            for image_id, source in sources.items():
                own = stubs.get(asset, [])
                if asset == "source_images":
                    own = [
                        {"width": SIDE, "height": SIDE, "working_copy": Path(source).read_bytes()}
                    ]
                ids = {"shard": shard, "image_id": image_id}
                rows += [row | ids | {"row_id": image_id + row.get("row_id", "")} for row in own]
            file = state.wanted(asset, shard)
            lineage = {
                "asset": asset,
                "shard": shard,
                "file": file.name,
                "run_id": "stub",
                "code_version": file.recipe,
                "inputs": [state.wanted(name, shard).name for name in STAGES[asset].inputs],
                "settings": "{}",
                "models": "{}",
                "photos": len(sources),
                "rows": len(rows),
                "seconds": 1.0,
                "format_version": FORMAT_VERSION,
            }
            drop = {"asset": asset, "shard": shard, "unit": "fact", "count": 1, "reason": "stub"}
            drops = [drop | {"image_id": i} for i in sources if asset in ("objects", "qa_pairs")]
            table = pa.Table.from_pylist(rows, SCHEMAS[asset])
            write_table(store.path(file), table, lineage=lineage, drops=drops)


def _steps(bench: Bench, count: int) -> dict[str, Timing]:
    photos, store = bench.scratch / "scale-photos", Store(bench.scratch / "scale")
    _write_photos(photos, count)
    out, spatial = ("--out", store.root), ("--select", "qa_pairs")
    steps = {"planning": timed(*VLM_DATA, "run", photos, *out, "--select", PLAN)}
    _stub_shards(store)
    steps["verifying and recording"] = timed(*VLM_DATA, "run", *out, *spatial)
    steps["rerun"] = timed(*VLM_DATA, "run", *out, *spatial)
    store.catalog.unlink()
    steps["catalog"] = timed(*VLM_DATA, "trace", "0.jpg", *out)
    steps["trace"] = timed(*VLM_DATA, "trace", "0.jpg", *out)
    steps["check"] = timed(*VLM_DATA, "check", *out)
    steps["export"] = timed(*VLM_DATA, "export", *out)
    shutil.rmtree(photos)
    shutil.rmtree(store.root)
    return steps


def measure(bench: Bench) -> None:
    if (count := PHOTOS_PER_LARGE * bench.large) <= 0:
        return
    tenth, whole = _steps(bench, count // 10), _steps(bench, count)
    show("scale, with model work stubbed out", f"{count:,} photos of {SIDE}x{SIDE} pixels")
    for name, timing in whole.items():
        show(f"  {name}", f"{timing}, {timing.seconds / tenth[name].seconds:.1f}x a tenth's time")
