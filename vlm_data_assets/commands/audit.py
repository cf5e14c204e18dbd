from pathlib import Path

from vlm_data_assets.commands.run import console, run
from vlm_data_assets.errors import RunError
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.reports.audit_page import write_audit
from vlm_data_assets.settings import read_settings
from vlm_data_assets.store.folder import Store


def audit(
    source: str | None,
    out: str,
    config: Path | None,
    sample: int | None,
    prune: bool,
    accuracy: float,
) -> None:
    store = Store.at(out)
    truth = (read_settings(config) or store.settings()).audit
    if not (truth.cameras or truth.annotations):
        raise RunError("An audit needs the truth: set audit.cameras or audit.annotations.")
    run(source, out, ["label_audit"], config, sample, prune)
    with store.locked(console.print):
        write_audit(console, State(store), accuracy)
