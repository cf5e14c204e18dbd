"""The assets training_sets and trained_models."""

from collections.abc import Callable
from typing import Any

import dagster as dg
from pydantic import ValidationError

from vlm_data_assets.defs.session import QUIET, Session, session_resource
from vlm_data_assets.errors import RunError
from vlm_data_assets.exports.versions import trained_models as model_versions
from vlm_data_assets.exports.versions import training_sets as export_versions
from vlm_data_assets.pipeline.checks import require_passing
from vlm_data_assets.pipeline.stages import TRAINING_DATA
from vlm_data_assets.settings import Settings
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import Row

POINTS_IN_UI = 100


class ExportConfig(dg.Config):
    """A name for the export, and values in place of DIR's `export` settings."""

    name: str | None = None
    format: str | None = None
    where: str | None = None
    boxes: str | None = None
    pack: int | None = None


class TrainConfig(dg.Config):
    """A name for the model, an export to train on, and values in place of DIR's `training`."""

    name: str | None = None
    export: str | None = None
    method: str | None = None
    model: str | None = None
    max_steps: int | None = None
    allow_other_policy: bool | None = None


def _overridden(settings: Settings, part: str, values: Row) -> Settings:
    own = settings.part(part)
    given = {key: value for key, value in values.items() if key in type(own).model_fields}
    try:
        changed = type(own).model_validate(own.model_dump() | given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise RunError(f"{part}.{problem['loc'][0]}: {problem['msg']}") from error
    return settings.model_copy(update={part: changed})


def _export(session: Session, settings: Settings, name: str | None, run_id: str) -> str:
    # Imported here, since they are slow to import.
    from vlm_data_assets.exports.export import write_export
    from vlm_data_assets.reports.label_accuracy import label_accuracy

    if not session.state.shards:
        raise RunError(f"{session.store.root} has no photos. Add some with vlm-data run.")
    session.publish()
    require_passing(session.state, tuple(k for k in TRAINING_DATA if k in settings.export.kinds))
    return write_export(session.store, settings, label_accuracy(session.state), name, run_id)


@dg.asset(
    group_name="training",
    deps=TRAINING_DATA,
    required_resource_keys={"session"},
    description="A named, unchanging export of the rows made so far, in a trainer's format.",
)
def training_sets(context: dg.AssetExecutionContext, config: ExportConfig) -> dg.MaterializeResult:
    session: Session = context.resources.session
    settings = _overridden(session.state.settings, "export", config.model_dump(exclude_none=True))
    name = _export(session, settings, config.name, context.run.run_id)
    session.publish()
    versions = export_versions(session.store)
    record, folder = versions.record(name), versions.path(name)
    card = (folder / "README.md").read_text(encoding="utf-8").split("---\n", 2)[2]
    metadata = {
        "name": name,
        "folder": dg.MetadataValue.path(folder),
        "dagster/row_count": sum(count["rows"] for count in record["counts"]),
        "card": dg.MetadataValue.md(card),
    }
    return dg.MaterializeResult(
        metadata=metadata, data_version=dg.DataVersion(record["fingerprint"])
    )


def _observer(context: dg.AssetExecutionContext) -> Callable[[Row], None]:
    """The UI plots observations while the run goes on."""

    def observe(log: Row) -> None:
        if "eval_loss" in log or log["step"] % -(-log["steps"] // POINTS_IN_UI) == 0:
            figures: Row = {key: log[key] for key in ("step", "loss", "eval_loss") if key in log}
            context.log_event(dg.AssetObservation(context.asset_key, metadata=figures))
            said = ", ".join(f"{key} {log[key]:.3f}" for key in figures if key != "step")
            print(f"Step {log['step']} of {log['steps']}: {said}", flush=True)

    return observe


@dg.asset(
    group_name="training",
    deps=[training_sets],
    required_resource_keys={"session"},
    description="A model tuned on an export: supervised on questions and rationales, or by DPO.",
)
def trained_models(context: dg.AssetExecutionContext, config: TrainConfig) -> dg.MaterializeResult:
    from vlm_data_assets.reports.loss_curve import loss_curve
    from vlm_data_assets.training.train import train_model

    session: Session = context.resources.session
    store, run_id, versions = session.store, context.run.run_id, model_versions(session.store)
    given = config.model_dump(exclude_none=True)
    if config.model and (ours := versions.folder / config.model).is_dir():
        given["model"] = str(ours)
    settings = _overridden(session.state.settings, "training", given)
    settings = _overridden(settings, "export", {"format": "trl"})
    export = config.export or _export(session, settings, None, run_id)
    name = train_model(store, settings, export, config.name, run_id, _observer(context))
    session.publish()
    record, folder = versions.record(name), versions.path(name)
    shown = ("name", "method", "base_model", "training_set", "photos", "steps", "loss", "shards")
    metadata = {key: record[key] for key in (*shown, "validation_loss")} | {
        "folder": dg.MetadataValue.path(folder),
        "loss_curve": dg.MetadataValue.md(loss_curve(folder)),
    }
    return dg.MaterializeResult(
        metadata=metadata, data_version=dg.DataVersion(record["fingerprint"])
    )


def definitions(store: Store) -> dg.Definitions:
    return dg.Definitions(assets=[training_sets, trained_models])


def materialize(session: Session, instance: dg.DagsterInstance, asset: str, **config: Any) -> str:
    """Runs one of the two in this process. Returns the name of what it made, or found made."""
    given = {key: value for key, value in config.items() if value is not None}
    try:
        result = dg.materialize(
            [training_sets, trained_models],
            {"ops": {asset: {"config": given}}} | QUIET,
            instance,
            resources={"session": session_resource(session.store, session)},
            selection=asset,
        )
    except dg.DagsterExecutionInterruptedError as error:
        raise KeyboardInterrupt from error
    (made,) = result.asset_materializations_for_node(asset)
    return str(made.metadata["name"].value)


def launch(session: Session, instance: dg.DagsterInstance, train: bool) -> None:
    name = materialize(session, instance, "training_sets")
    print(f"Export:  {export_versions(session.store).path(name)}")
    if train:
        name = materialize(session, instance, "trained_models")
        print(f"Model:   {model_versions(session.store).path(name)}")
