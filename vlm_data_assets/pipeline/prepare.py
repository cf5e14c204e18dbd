"""Brings a store's settings, pinned models and plan up to date. Call it with the lock held."""

from pathlib import Path

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.registry import pin_revisions
from vlm_data_assets.photos.plan import Planned, Track, update_plan
from vlm_data_assets.settings import Settings
from vlm_data_assets.store.folder import Store


def check_apart(source: str | None, store: Store) -> None:
    if source is None:
        return
    path = Path(source).expanduser().resolve()
    if not path.exists():
        raise RunError(f"Source {source} does not exist.")
    if path == store.root:
        raise RunError(
            "--out is the source itself, which is never written to. Name another folder."
        )


def pin_models(store: Store, settings: Settings) -> None:
    known = store.revisions()
    if (pinned := pin_revisions(settings, known)) != known:
        store.remember_revisions(pinned)


def prepare(
    store: Store,
    source: str | None,
    settings: Settings | None,
    prune: bool = False,
    sample: int | None = None,
    track: Track = lambda rows, _: rows,
) -> Planned:
    """New `settings` replace the remembered ones, but only once the plan has been accepted."""
    in_force = settings or store.settings()
    pin_models(store, in_force)
    planned = update_plan(store, in_force, source, prune, sample, track)
    if settings is not None:
        store.remember_settings(settings)
    return planned
