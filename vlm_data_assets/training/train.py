"""Trains one model on one export, and records what it saw. Call it with the store's lock held."""

import json
import math
import shutil
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq

from vlm_data_assets.benchmarks.leakage import SEEN_PHOTOS
from vlm_data_assets.documents import read_records
from vlm_data_assets.errors import RunError
from vlm_data_assets.exports.entries import PAIRS
from vlm_data_assets.exports.export import PHOTO_LIST
from vlm_data_assets.exports.versions import trained_models, training_sets
from vlm_data_assets.files import digest
from vlm_data_assets.models.checkpoint import pinned_revision
from vlm_data_assets.models.runtime import devices_for
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.training import Method, Training
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import FORMAT_VERSION, TABLES, Row
from vlm_data_assets.store.schemas.photos import PLAN
from vlm_data_assets.store.shards import write_table
from vlm_data_assets.training.job import Job
from vlm_data_assets.training.process import run_job

_SEEN = pa.schema([PLAN.field(name) for name in ("image_id", "pixels", "signature")])
# These leave the weights as they would be, so a change to them restarts nothing.
_INCIDENTAL = {"model", "checkpoint_steps", "allow_other_policy"}


def starting_model(store: Store, settings: Settings) -> tuple[str, str]:
    choice = settings.training.model or settings.model_for("policy")
    assert choice
    preset = Settings(preset=settings.preset).model_for("policy")
    pinned = preset.revision if preset and preset.name == choice.name else None
    known = choice.revision or store.revisions().get(choice.name) or pinned
    return choice.name, pinned_revision(choice.name, known)


def _learns(method: Method, kind: str) -> bool:
    return (kind == PAIRS) == (method == "dpo")


def methods_for(export: Row) -> list[Method]:
    """Those that have something to learn from its training split."""
    kinds = [count["kind"] for count in export["counts"] if count["split"] == "train"]
    return [method for method in get_args(Method) if any(_learns(method, kind) for kind in kinds)]


def _check(export: Row, settings: Training, model: str, revision: str) -> None:
    name, method = export["name"], settings.method
    if export["settings"]["format"] != "trl":
        raise RunError(f"Export {name} is for {export['settings']['format']}; training reads trl.")
    if method not in methods_for(export):
        wanted = "preference pairs" if method == "dpo" else "questions or rationales"
        raise RunError(f"The training split of export {name} has no {wanted}.")
    others = [one for one in export.get("policies", ()) if one["revision"] != revision]
    if method == "dpo" and others and not settings.allow_other_policy:
        raise RunError(
            f"The pairs were written by {others[0]['name']} ({others[0]['revision'][:12]}), and "
            f"the model to train is {model} ({revision[:12]}). DPO works best on a model's own "
            "responses: make pairs with it as models.policy, or set training.allow_other_policy."
        )


def _seen_photos(job: Job) -> pa.Table:
    """With those that the starting model saw, if it is one of ours."""
    rows = [
        photo | {"signature": bytes.fromhex(photo["signature"])}
        for photo in read_records(job.export / PHOTO_LIST)
        if photo["split"] == "train"
        and photo["signature"]
        and _learns(job.training.method, photo["kind"])
    ]
    if (earlier := Path(job.model, SEEN_PHOTOS)).is_file():
        rows += pq.read_table(earlier).to_pylist()
    return pa.Table.from_pylist(list({row["image_id"]: row for row in rows}.values()), _SEEN)


def _outcome(job: Job, export: Row, log: list[Row]) -> Row:
    method = job.training.method
    losses, checked = ([one[key] for one in log if key in one] for key in ("loss", "eval_loss"))
    if not math.isfinite(losses[-1]):
        raise RunError("The loss is no number: training diverged. Lower training.learning_rate.")
    used = [s for s in export["shards"] if s["split"] == "train" and _learns(method, s["kind"])]
    latest = losses[-max(1, len(losses) // 10) :]
    return {
        "method": method,
        "base_model": job.model,
        "base_revision": job.revision,
        "training_set": export["name"],
        "training_set_fingerprint": export["fingerprint"],
        "shards": sorted(file for one in used for file in one["files"]),
        "boxes": export["settings"]["boxes"],
        "settings": job.training.model_dump(mode="json") | job.training.resolved,
        "steps": log[-1]["step"],
        "loss": sum(latest) / len(latest),
        "validation_loss": checked[-1] if checked else None,
    }


def _catalogue(store: Store, record: Row, lineage: Row) -> None:
    start = {"name": record["base_model"], "revision": record["base_revision"]}
    lineage = lineage | {
        "asset": "trained_models",
        "file": f"models/{record['name']}",
        "made_at": record["made_at"],
        "code_version": record["fingerprint"],
        "inputs": [f"exports/{record['training_set']}", *record["shards"]],
        "settings": json.dumps(record["settings"]),
        "models": json.dumps({"policy": start}),
        "photos": record["photos"],
        "format_version": FORMAT_VERSION,
    }
    table = pa.Table.from_pylist([record], TABLES["trained_models"])
    path = store.table_path("trained_models", record["name"])
    write_table(path, table, lineage=lineage, drops=[])


def train_model(
    store: Store,
    settings: Settings,
    export_name: str,
    name: str | None = None,
    run_id: str = "",
    report: Callable[[Row], object] = bool,
) -> str:
    """Returns its name, or that of a model that was trained in just this way."""
    started, own, versions = time.perf_counter(), settings.training, trained_models(store)
    export, (model, revision) = (
        training_sets(store).record(export_name),
        starting_model(store, settings),
    )
    _check(export, own, model, revision)
    devices = devices_for(settings)
    data = {kind: one for kind, one in export["contents"].items() if _learns(own.method, kind)}
    recipe = own.model_dump(exclude=_INCIDENTAL) | own.resolved
    fingerprint = digest(data, revision, recipe, settings.seed)
    if existing := versions.existing(fingerprint, name):
        return existing
    job = Job(
        model=model,
        revision=revision,
        export=training_sets(store).path(export_name),
        # A checkpoint fits only the number of processes that wrote it.
        work=versions.folder / f".training-{fingerprint}-{len(devices)}",
        training=own,
        seed=settings.seed,
        device=devices[0].split(":")[0],
        precision=settings.compute.precision,
    )
    job.work.mkdir(parents=True, exist_ok=True)
    run_job(job, devices, report)
    folder, seen = job.work / "model", _seen_photos(job)
    name, now = name or versions.next_name(f"{own.method}-"), datetime.now(UTC).isoformat()
    record = {"name": name, "made_at": now, "fingerprint": fingerprint, "photos": len(seen)}
    record |= _outcome(job, export, json.loads((folder / "log.json").read_bytes()))
    pq.write_table(seen, folder / SEEN_PHOTOS)
    (folder / versions.record_name).write_text(json.dumps(record, indent=2))
    folder.rename(versions.folder / name)
    _catalogue(store, record, {"run_id": run_id, "seconds": time.perf_counter() - started})
    shutil.rmtree(job.work)
    return name
