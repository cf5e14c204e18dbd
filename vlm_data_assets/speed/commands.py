"""Times every command and asset with real models, on a small and a large sample of the photos."""

import json
from pathlib import Path

from vlm_data_assets.pipeline.stages import STAGES
from vlm_data_assets.speed.bench import VLM_DATA, Bench, show, timed
from vlm_data_assets.speed.scoring import write_pope
from vlm_data_assets.speed.ui import open_ui

SIZES = 4, 24
PHOTOS_PER_STEP = 8


def _write_truth(bench: Bench, name: str, path: Path) -> None:
    """Our own objects as a COCO file, which is enough to time an audit."""
    photos = bench.rows(name, "select source, width, height from source_images")
    found = bench.rows(
        name, "select source, label, box from objects join source_images using (image_id)"
    )
    ids = {photo["source"]: index for index, photo in enumerate(photos)}
    labels = sorted({one["label"] for one in found})
    coco = {
        "images": [one | {"id": ids[one["source"]], "file_name": one["source"]} for one in photos],
        "categories": [{"id": index, "name": label} for index, label in enumerate(labels)],
        "annotations": [
            {"image_id": ids[one["source"]], "category_id": labels.index(one["label"])}
            | {"bbox": [x0, y0, x1 - x0, y1 - y0]}
            for one in found
            for x0, y0, x1, y1 in [one["box"]]
        ],
    }
    path.write_text(json.dumps(coco))


def _seconds(bench: Bench, count: int) -> dict[str, float]:
    name, seconds = f"commands-{count}", {}
    store, photos = bench.scratch / name, bench.scratch / f"{name}-photos"
    write_pope(bench, pope := bench.scratch / f"{name}-pope", count)
    photos.mkdir()
    for image in pope.glob("*.jpg"):
        (photos / image.name).hardlink_to(image)

    def time(command: str, *words: object, title: str = "", out: Path | None = store) -> None:
        more = ("--out", out) if out else ()
        seconds[title or command] = timed(*VLM_DATA, command, *words, *more).seconds

    own = bench.with_settings(export={"splits": {"validation": 0, "test": 0}})
    time("run", photos, "--config", own.config, "--dry-run", title="run --dry-run")
    time("run")
    time("run", title="run, with nothing to do")
    (row, *_) = bench.rows(
        name, "from qa_pairs join source_images using (image_id) order by row_id"
    )
    time("check")
    time("trace", row["row_id"])
    time("ply", row["row_id"])
    time("export")
    steps = ("--max-steps", -(-count // PHOTOS_PER_STEP))
    time("train", *steps, "--name", "sft", title="train, a step for 8 photos")
    time("merge", "sft", "--to", bench.scratch / f"{name}-merged")
    scored = ("pope", "--data", pope, "--model")
    policy = bench.settings.model_for("policy")
    assert policy
    time("score", *scored, policy.name, out=pope / "scores")
    time("score", *scored, store / "models/sft", title="score, an adapter", out=pope / "scores")
    time("compare", policy.name, "models/sft", out=pope / "scores")
    _write_truth(bench, name, truth := bench.scratch / f"{name}.json")
    time("audit", "--config", own.with_settings(audit={"annotations": str(truth)}).config)
    time("ask", row["source"], row["question"], title="ask, about one photo", out=None)
    time("reward", photos, "reach", "--objects", "camera", "person", out=pope / "reward")
    with open_ui(store) as ui:
        seconds["ui, until it shows the assets"] = ui.start_seconds
    made = bench.rows(name, "select asset, sum(seconds) as s from lineage group by 1")
    by_asset = {one["asset"]: one["s"] for one in made}
    return seconds | {f"  {asset}": by_asset[asset] for asset in STAGES if asset in by_asset}


def measure(bench: Bench) -> None:
    bench.run(bench.source, "warm-up", "--sample", SIZES[0], select="cot_rationales")
    small, large = (_seconds(bench, count) for count in SIZES)
    show("commands and assets, in seconds", f"{SIZES[0]} photos; {SIZES[1]} photos")
    for name, seconds in small.items():
        show(f"  {name}", f"{seconds:.1f}; {large[name]:.1f}")
