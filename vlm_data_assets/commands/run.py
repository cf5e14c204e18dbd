from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from vlm_data_assets.defs import benchmarks, training
from vlm_data_assets.defs import instance as instances
from vlm_data_assets.defs.launch import launch
from vlm_data_assets.defs.session import Session
from vlm_data_assets.errors import RunError
from vlm_data_assets.photos.plan import Planned
from vlm_data_assets.pipeline.prepare import check_apart, prepare
from vlm_data_assets.pipeline.stages import STAGES, TRAINING_DATA, with_upstream, withheld
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.reports.estimate import print_estimate
from vlm_data_assets.reports.summary import print_summary
from vlm_data_assets.settings import read_settings
from vlm_data_assets.store.folder import Store

# Long enough to span a range of shards, whose stages differ in speed.
SPEED_WINDOW_SECONDS = 3600
# After Ctrl-C, the catalog of a store with more photos is left to the next command.
QUICK_TO_PUBLISH = 10_000

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def _progress() -> Progress:
    columns = "{task.description:<16}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, "left", transient=True, speed_estimate_period=SPEED_WINDOW_SECONDS)


def run(
    source: str | None,
    out: str,
    select: Sequence[str] | None = None,
    config: Path | None = None,
    sample: int | None = None,
    prune: bool = False,
    dry_run: bool = False,
) -> None:
    store, settings = Store.at(out), read_settings(config)
    selected = [name for names in select or () for name in names.split(",")]
    with_upstream(*selected)  # An unknown name is refused before any work.
    check_apart(source, store)
    with store.locked(console.print), instances.open_instance(store) as instance:
        instances.fail_killed_runs(store, instance)
        with _progress() as bar:
            planned = prepare(
                store, source, settings, prune, sample,
                lambda rows, total: bar.track(rows, total, description="planning"),
            )  # fmt: skip
        with closing(Session(store)) as session:
            for file in session.state.index.damaged:
                console.print(f"{file.name} is damaged, and counts as missing.")
            instances.sync_instance(session.state, instance, bool(planned.added or planned.removed))
            shards = _chosen_shards(session.state, planned)
            assets = _shard_assets(session.state, selected, shards)
            if dry_run:
                print_estimate(console, session.state, session.state.missing(assets, shards))
                return
            try:
                _make_missing(session, instance, planned, session.state.missing(assets, shards))
                _make_later(session, instance, selected)
            except BaseException as error:
                if isinstance(error, Exception) or session.state.photo_count <= QUICK_TO_PUBLISH:
                    with suppress(Exception):  # The first error is the one to report.
                        session.publish()
                raise
            old = session.publish()
            print_summary(console, session.state, old, planned.listed if sample else None)


def _chosen_shards(state: State, planned: Planned) -> list[str]:
    pilot = planned.sampled
    return [
        s for s, photos in state.shards.items() if pilot is None or pilot & set(photos.values())
    ]


def _shard_assets(state: State, selected: list[str], shards: list[str]) -> tuple[str, ...]:
    if selected and not {"training_sets", "trained_models"} & set(selected):
        return with_upstream(*selected)
    left_out = withheld(state.settings, sum(len(state.shards[shard]) for shard in shards))
    for name in left_out.keys() - selected:
        console.print(left_out[name])
    return with_upstream(*selected, *(name for name in TRAINING_DATA if name not in left_out))


def _make_later(session: Session, instance: dg.DagsterInstance, selected: list[str]) -> None:
    if {"training_sets", "trained_models"} & set(selected):
        session.publish()
        training.launch(session, instance, train="trained_models" in selected)
    if "benchmark_scores" in selected:
        benchmarks.launch(session, instance)


def _make_missing(
    session: Session,
    instance: dg.DagsterInstance,
    planned: Planned,
    missing: dict[str, tuple[str, ...]],
) -> None:
    shards = session.state.shards
    console.print(
        f"{session.state.photo_count} photos in {len(shards)} shards: "
        f"{planned.added} new, {planned.removed} removed."
    )
    if not missing:
        console.print("Nothing to do.")
        return
    lacking = Counter(asset for own in missing.values() for asset in own)
    listed = ", ".join(f"{asset} ({lacking[asset]})" for asset in STAGES if asset in lacking)
    console.print(f"Missing or stale, with the count of shards: {listed}.")
    total = sum(STAGES[a].cost * len(shards[shard]) for shard, own in missing.items() for a in own)
    with _progress() as bar:
        task = bar.add_task("starting", total=total)
        session.advance = lambda asset, photos: bar.update(
            task, description=asset, advance=STAGES[asset].cost * photos
        )
        try:
            launch(session, instance, missing)
        except dg.DagsterExecutionInterruptedError as error:
            raise KeyboardInterrupt from error
        except DagsterAssetCheckFailedError as error:
            raise RunError(f"{error}. For the details: vlm-data check") from error
