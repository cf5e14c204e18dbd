"""One Dagster asset for the plan, and one for each row of the stage table."""

import warnings

import dagster as dg

from vlm_data_assets.defs import benchmarks, training
from vlm_data_assets.defs.instance import PLAN_VERSION, SHARDS, record_unreported, sync_partitions
from vlm_data_assets.defs.metadata import column_schema, shard_metadata
from vlm_data_assets.defs.session import Session, session_resource
from vlm_data_assets.models.registry import chosen_models
from vlm_data_assets.photos.plan import photo_count
from vlm_data_assets.pipeline.checks import check_shards, checks_of
from vlm_data_assets.pipeline.prepare import check_apart, plain_assets, prepare
from vlm_data_assets.pipeline.recipes import recipes
from vlm_data_assets.pipeline.stages import PLAN, STAGES, with_upstream
from vlm_data_assets.pipeline.stages.stage import Stage
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.settings import read_settings
from vlm_data_assets.store.folder import Store

warnings.filterwarnings("ignore", ".*`backfill_policy`", dg.BetaWarning)


class PlanConfig(dg.Config):
    """A source to add, and a settings file to remember. Without them, it rescans."""

    source: str | None = None
    settings_file: str | None = None
    prune: bool = False


def _publish_if_last(context: dg.AssetExecutionContext, name: str) -> None:
    """In a step, since an error in the resource's teardown fails no run."""
    selected = {key.path[0] for key in context.job_def.asset_layer.executable_asset_keys}
    if name == (PLAN, *with_upstream(*selected))[-1]:
        context.resources.session.publish()


@dg.asset(
    name=PLAN,
    group_name="photos",
    code_version=PLAN_VERSION,
    backfill_policy=dg.BackfillPolicy.single_run(),  # Or the CLI refuses a range that selects it.
    required_resource_keys={"session"},
    description="Finds the photos, settles copies, and gives each new photo a shard.",
)
def shard_plan(context: dg.AssetExecutionContext, config: PlanConfig) -> dg.MaterializeResult:
    session: Session = context.resources.session
    check_apart(config.source, session.store)
    settings = read_settings(config.settings_file)
    planned = prepare(session.store, config.source, settings, config.prune)
    sync_partitions(session.state, context.instance)
    record_unreported(session.state, context.instance)
    _publish_if_last(context, PLAN)
    counts = {
        "added": planned.added,
        "removed": planned.removed,
        "shards": len(session.state.shards),
    }
    return dg.MaterializeResult(metadata=counts, data_version=dg.DataVersion(PLAN_VERSION))


def _check_results(state: State, asset: str, shards: list[str]) -> list[dg.AssetCheckResult]:
    span = f"{shards[0]} to {shards[-1]}" if shards else "none"
    return [
        dg.AssetCheckResult(
            check_name=check.name,
            passed=passed,
            description=found,
            metadata={"shards": span},
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        )
        for check, (passed, found) in check_shards(state, asset, shards).items()
    ]


def _shard_asset(stage: Stage, recipe: str, publishes: bool) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage.name,
        group_name=stage.group,
        description=stage.description,
        deps=stage.inputs or [PLAN],
        partitions_def=SHARDS,
        backfill_policy=dg.BackfillPolicy.single_run(),
        code_version=recipe,
        metadata={"dagster/column_schema": column_schema(stage.name)},
        check_specs=[
            dg.AssetCheckSpec(
                one.name, asset=stage.name, description=one.description, blocking=one.blocking
            )
            for one in checks_of(stage.name)
        ],
        required_resource_keys={"session"},
    )
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        session: Session = context.resources.session
        state = session.state
        shards = [shard for shard in context.partition_keys if shard in state.shards]
        session.materialize(stage.name, shards, context.run.run_id)
        for shard in shards:
            metadata = shard_metadata(state, state.wanted(stage.name, shard))
            context.add_asset_metadata(metadata, partition_key=shard)
        if publishes:
            _publish_if_last(context, stage.name)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(state.recipes[stage.name].hash),
            check_results=_check_results(state, stage.name, shards),
        )

    return asset


def shard_definitions(store: Store, shared: Session | None = None) -> dg.Definitions:
    settings = store.settings()
    made = recipes(settings, chosen_models(settings, store.revisions()))
    assets = [
        _shard_asset(s, made[name].hash, publishes=shared is None) for name, s in STAGES.items()
    ]
    training_data = dg.define_asset_job(
        "training_data",
        list(plain_assets(settings, photo_count(store))),
        description="The kinds of training data that a plain `vlm-data run` makes.",
    )
    return dg.Definitions(
        assets=[shard_plan, *assets],
        jobs=[training_data],
        resources={"session": session_resource(store, shared)},
        executor=dg.in_process_executor,
    )


def definitions(store: Store) -> dg.Definitions:
    later = training.definitions(store), benchmarks.definitions(store)
    return dg.Definitions.merge(shard_definitions(store), *later)
