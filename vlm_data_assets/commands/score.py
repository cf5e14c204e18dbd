from contextlib import closing
from pathlib import Path
from typing import Any

from vlm_data_assets.benchmarks.overrides import overridden
from vlm_data_assets.defs.benchmarks import run_scoring
from vlm_data_assets.defs.instance import open_instance
from vlm_data_assets.defs.session import Session
from vlm_data_assets.reports.scores import console
from vlm_data_assets.settings import Settings, read_settings
from vlm_data_assets.store.folder import Store


def score(benchmark: str | None, out: str, config: Path | None, **options: Any) -> None:
    store, given = Store.at(out), read_settings(config) or Settings()
    settings = store.settings().with_sections_of(given)
    scoring = overridden(settings.scoring, [benchmark] if benchmark else [], **options)
    with store.locked(console.print), open_instance(store) as instance:
        if config:
            store.remember_settings(store.settings().with_sections_of(given))
        with closing(Session(store)) as session:
            run_scoring(session, instance, scoring)
    console.print(f"\nTables: {store.catalog}")
