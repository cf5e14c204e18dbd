"""The Dagster instance in DIR, kept in step with the files, which are the truth."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock, Timeout

from vlm_data_assets.defs.metadata import figures
from vlm_data_assets.files import write_text
from vlm_data_assets.pipeline.stages import PLAN, STAGES
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.shards import ShardFile

SHARDS = dg.DynamicPartitionsDefinition(name="shards")
PLAN_VERSION = "1"
DATA_VERSION = "dagster/data_version"
INSTANCE_SETTINGS = """\
telemetry: {enabled: false}
nux: {enabled: false}
run_queue: {dequeue_interval_seconds: 1}
"""


def open_instance(store: Store) -> dg.DagsterInstance:
    if not (path := store.dagster_home / "dagster.yaml").exists():
        write_text(path, INSTANCE_SETTINGS)
    return dg.DagsterInstance.from_config(str(store.dagster_home))


@contextmanager
def alive(store: Store, run_id: str) -> Iterator[None]:
    """Holds a lock that a kill releases, which tells a dead run from one that only waits."""
    path = store.dagster_home / "alive" / run_id
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path, is_singleton=True, thread_local=False) as lock:
        yield
        if lock.lock_counter == 1:
            path.unlink(missing_ok=True)


def is_watched(store: Store, run_id: str) -> bool:
    return (store.dagster_home / "alive" / run_id).exists()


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


def _version_tags(version: str, inputs: dict[str, str]) -> dict[str, str]:
    """Without its inputs' versions, the UI would call the shard stale."""
    tags = {DATA_VERSION: version, "dagster/code_version": version}
    for name, own in inputs.items():
        tags |= {
            f"dagster/input_data_version/{name}": own,
            f"dagster/input_event_pointer/{name}": "NULL",
        }
    return tags


def record_unreported(state: State, instance: dg.DagsterInstance) -> None:
    """Records the files of a range that failed later on, or of an instance that was lost."""
    shown = {shard: state.shown(shard) for shard in state.shards}
    for asset in STAGES:
        recorded = instance.event_log_storage.get_latest_tags_by_partition(
            dg.AssetKey(asset), dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION]
        )
        for shard, files in shown.items():
            file = files.get(asset)
            if file and recorded.get(shard, {}).get(DATA_VERSION) != file.recipe:
                sources = map(ShardFile.named, state.index.held[file].inputs)
                inputs = {one.asset: one.recipe for one in sources} or {PLAN: PLAN_VERSION}
                tags = _version_tags(file.recipe, inputs)
                instance.report_runless_asset_event(
                    dg.AssetMaterialization(asset, None, figures(state, file), shard, tags)
                )


def sync_instance(state: State, instance: dg.DagsterInstance, plan_changed: bool) -> None:
    """After planning outside the asset shard_plan."""
    sync_partitions(state, instance)
    if plan_changed or instance.get_latest_materialization_event(dg.AssetKey(PLAN)) is None:
        tags = _version_tags(PLAN_VERSION, {})
        instance.report_runless_asset_event(dg.AssetMaterialization(PLAN, tags=tags))
    record_unreported(state, instance)
