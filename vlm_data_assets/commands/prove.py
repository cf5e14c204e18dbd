from pathlib import Path

from vlm_data_assets.benchmarks.table import known_name
from vlm_data_assets.commands.opened import opened
from vlm_data_assets.commands.run import console, run
from vlm_data_assets.defs.benchmarks import run_scoring
from vlm_data_assets.defs.training import materialize
from vlm_data_assets.errors import RunError
from vlm_data_assets.exports.versions import trained_models, training_sets
from vlm_data_assets.files import write_text
from vlm_data_assets.reports.proof import proof_section
from vlm_data_assets.settings import Settings, read_settings
from vlm_data_assets.settings.benchmarks import BenchmarkChoice
from vlm_data_assets.store.folder import Store
from vlm_data_assets.training.train import methods_for

# Slow benchmarks that test what only the other method teaches.
SPARED = {
    "sft": ("chair", "object_halbench", "amber_generative"),
    "dpo": ("spatial", "spatial_sensor", "q_spatial_bench", "spatialrgpt_bench", "vg_cot"),
}


def _tests_of(method: str, settings: Settings) -> list[BenchmarkChoice]:
    return [
        one for one in settings.scoring.benchmarks if known_name(one.name) not in SPARED[method]
    ]


def prove(source: str | None, out: str, config: Path | None) -> None:
    store = Store.at(out)
    settings = read_settings(config) or store.settings()
    if not settings.scoring.benchmarks:
        raise RunError("A proof needs something to be tested on: set scoring.benchmarks.")
    tests = {method: _tests_of(method, settings) for method in SPARED}
    run(source, out, settings.export.kinds, config)
    sections, versions = [], trained_models(store)
    with opened(out, None) as (session, instance):
        export = materialize(session, instance, "training_sets", format="trl")
        for method in methods_for(training_sets(store).record(export)):
            if not (own := tests[method]):
                continue
            name = materialize(session, instance, "trained_models", method=method, export=export)
            record, tuned = versions.record(name), str(versions.path(name))
            chosen = {"models": [record["base_model"], tuned], "endpoints": [], "benchmarks": own}
            run_scoring(session, instance, settings.scoring.model_copy(update=chosen))
            sections.append(proof_section(store, record, tuned, any(one.shuffled for one in own)))
    if not sections:
        raise RunError(f"The training split of {export} has no rows that these benchmarks test.")
    write_text(page := store.root / "proof.md", "\n".join(sections))
    console.print("", *sections, f"Proof:   {page}", sep="\n")
