"""What the terminal shows when a run ends."""

import shlex
from collections import defaultdict

from rich.console import Console
from rich.filesize import decimal
from rich.padding import Padding

from vlm_data_assets.pipeline.stages import STAGES
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.rationales import NEEDS_TEACHER
from vlm_data_assets.reports.figures import Figures, figures
from vlm_data_assets.store.catalog import query


def _projection(state: State, listed: int, examined: int, rows: int) -> str:
    (cost,) = query(
        state.store,
        "select sum(seconds) as seconds from lineage where list_contains(?, asset)",
        list(STAGES),
    )
    size = sum(info["size"] for info in state.store.shard_listing().values())
    factor = listed / examined
    hours = (cost["seconds"] or 0) * factor / 3600
    return (
        f"Projected for all {listed:,} files: {hours:,.2f} worker hours, "
        f"{decimal(round(size * factor))} and {round(rows * factor):,} rows. "
        "The full run reuses this pilot."
    )


def _print_other_kinds(console: Console, made: set[str], found: Figures) -> None:
    for asset, title, count, unit in (
        ("cot_rationales", "Rationales", found.rationales, "question"),
        ("preference_pairs", "Preference pairs", found.pairs, "pair"),
    ):
        if asset in made:
            console.print(f"{title}: {count:,}")
        for drop in found.drops:
            if (drop["asset"], drop["unit"]) == (asset, unit):
                console.print(f"{drop['count']:>8,}  left out: {drop['reason']}")
    if any(drop["reason"] == NEEDS_TEACHER for drop in found.drops):
        console.print(
            "To set a teacher, put this in a file for --config (see docs/endpoints.md):\n"
            "  rationales: {teacher: {url: 'http://127.0.0.1:8000/v1', model: NAME}}"
        )


def print_summary(console: Console, state: State, old: set[str], pilot_of: int | None) -> None:
    found, store = figures(state), state.store
    made = {row["asset"] for row in query(store, "select distinct asset from lineage")}
    console.print()
    if "filtered_images" in made:
        console.print(
            f"Of {found.files:,} files, {found.scenes:,} photos were kept as scenes, "
            f"and {found.asked:,} have questions."
        )
    if drops := [drop for drop in found.drops if drop["unit"] == "photo"]:
        console.print("Photos dropped:")
        for drop in drops:
            console.print(f"{drop['count']:>8,}  {drop['reason']} ({drop['asset']})")
    if found.rows:
        console.print(f"Spatial questions: {found.rows:,}")
        families = defaultdict(list)
        for name, count in found.types.items():
            own, family = name.rsplit("_", 1)
            families[family].append(f"{own}\N{NO-BREAK SPACE}{count:,}")
        for family, counts in sorted(families.items()):
            console.print(Padding.indent(f"{family}: {', '.join(counts)}", 2), soft_wrap=False)
    _print_other_kinds(console, made, found)
    if old:
        console.print(
            f"The catalog shows earlier results for {', '.join(sorted(old))}. "
            "Run without --select to finish."
        )
    if pilot_of:
        console.print(
            _projection(state, pilot_of, found.files, found.rows + found.rationales + found.pairs)
        )
    console.print(found.accuracy)
    console.print(f"\nReport:  {store.report}\nTables:  {store.catalog}")
    console.print(f"Dagster: vlm-data ui --out {shlex.quote(str(store.root))}")
