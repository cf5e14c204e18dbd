"""Launches Dagster runs in this process, over just the unfinished shards."""

from collections.abc import Iterator

import dagster as dg

from vlm_data_assets.defs.assets import definitions
from vlm_data_assets.defs.session import Session

SHARDS_PER_RUN = 16
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def ranges(
    shards: list[str], missing: dict[str, tuple[str, ...]]
) -> Iterator[tuple[list[str], tuple[str, ...]]]:
    """Bounded runs of neighbouring shards that lack the same assets."""
    group: list[str] = []
    for shard in shards:
        if group and (missing.get(shard) != missing[group[0]] or len(group) == SHARDS_PER_RUN):
            yield group, missing[group[0]]
            group = []
        if shard in missing:
            group.append(shard)
    if group:
        yield group, missing[group[0]]


def launch(
    session: Session, instance: dg.DagsterInstance, missing: dict[str, tuple[str, ...]]
) -> None:
    job = definitions(session.store, session).resolve_implicit_global_asset_job_def()
    for shards, assets in ranges(list(session.state.shards), missing):
        job.execute_in_process(
            QUIET,
            instance,
            asset_selection=[dg.AssetKey(asset) for asset in assets],
            tags={
                "dagster/asset_partition_range_start": shards[0],
                "dagster/asset_partition_range_end": shards[-1],
            },
        )
