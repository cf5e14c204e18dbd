"""Opens a store that has its photos already, for a command that runs one of the later assets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import dagster as dg

from vlm_data_assets.commands.run import console
from vlm_data_assets.defs.instance import open_instance
from vlm_data_assets.defs.session import Session
from vlm_data_assets.errors import RunError
from vlm_data_assets.settings import read_settings
from vlm_data_assets.store.folder import Store


@contextmanager
def opened(out: str, config: Path | None) -> Iterator[tuple[Session, dg.DagsterInstance]]:
    """The sections of `config` replace DIR's."""
    store, given = Store.at(out), read_settings(config)
    if not store.exists:
        raise RunError(f"{store.root} is no store. Make one with vlm-data run.")
    with store.locked(console.print), open_instance(store) as instance:
        if given:
            store.remember_settings(store.settings().with_sections_of(given))
        with closing(Session(store)) as session:
            yield session, instance
