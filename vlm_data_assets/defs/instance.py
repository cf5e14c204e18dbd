"""The Dagster instance in DIR, kept in step with the files, which are the truth."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock, Timeout

from vlm_data_assets.files import write_text
from vlm_data_assets.pipeline.stages import PLAN, STAGES
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.store.folder import Store

SHARDS = dg.DynamicPartitionsDefinition(name="shards")
PLAN_VERSION = "1"
INSTANCE_SETTINGS = "telemetry:\n  enabled: false\nnux:\n  enabled: false\n"


def open_instance(store: Store) -> dg.DagsterInstance:
    if not (path := store.dagster_home / "dagster.yaml").exists():
        write_text(path, INSTANCE_SETTINGS)
    return dg.DagsterInstance.from_config(str(store.dagster_home))


@contextmanager
def alive(store: Store, run_id: str) -> Iterator[None]:
    """Holds a lock that a kill releases, which tells a dead run from one that only waits."""
    path = store.dagster_home / "alive" / run_id
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path):
        yield
        path.unlink()


def fail_killed_runs(store: Store, instance: dg.DagsterInstance) -> None:
    for path in store.dagster_home.glob("alive/*"):
        try:
            with FileLock(path, blocking=False):
                if (run := instance.get_run_by_id(path.name)) and not run.is_finished:
                    instance.report_run_failed(run, "The run's process was killed.")
                path.unlink(missing_ok=True)
        except Timeout:
            continue


def sync_partitions(state: State, instance: dg.DagsterInstance) -> None:
    known = set(instance.get_dynamic_partitions("shards"))
    instance.add_dynamic_partitions("shards", [s for s in state.shards if s not in known])
    for shard in known - state.shards.keys():
        instance.delete_dynamic_partition("shards", shard)


def _record(instance: dg.DagsterInstance, asset: str, version: str, shard: str | None) -> None:
    tags = {"dagster/data_version": version, "dagster/code_version": version}
    instance.report_runless_asset_event(dg.AssetMaterialization(asset, partition=shard, tags=tags))


def record_plan(instance: dg.DagsterInstance, changed: bool) -> None:
    if changed or instance.get_latest_materialization_event(dg.AssetKey(PLAN)) is None:
        _record(instance, PLAN, PLAN_VERSION, None)


def record_unreported(state: State, instance: dg.DagsterInstance) -> None:
    """Records the files of a range that failed later on, or of an instance that was lost."""
    held = {(file.asset, file.shard) for file in state.store.shard_files()}
    for asset in STAGES:
        recorded = instance.get_materialized_partitions(dg.AssetKey(asset))
        for shard in state.shards:
            if shard not in recorded and (asset, shard) in held and state.is_made(asset, shard):
                _record(instance, asset, state.recipes[asset].hash, shard)
