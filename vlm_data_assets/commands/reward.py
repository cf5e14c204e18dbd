import csv
from pathlib import Path

from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import replacing
from vlm_data_assets.grounding.lexicon import lexicon
from vlm_data_assets.reasoning.frames import frames_of
from vlm_data_assets.reasoning.measuring import open_work
from vlm_data_assets.reasoning.reward import CAMERA, Goal, reward_of
from vlm_data_assets.settings import Settings, read_settings
from vlm_data_assets.settings.spatial import Objects
from vlm_data_assets.store.schemas import Row

SHOWN_ROWS = 40


def _write(rows: list[Row], task: str, folder: Path) -> None:
    with (
        replacing(folder / "reward.csv") as partial,
        partial.open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="frame", ylabel="reward (m)")
    axes.set_title(task, parse_math=False)
    values = [float("nan") if row["reward"] is None else row["reward"] for row in rows]
    axes.plot([row["frame"] for row in rows], values, marker="o", markersize=3)
    with replacing(folder / "reward.png") as partial:
        figure.savefig(partial, format="png")


def _with_names(settings: Settings, things: list[str]) -> Settings:
    """What --objects names and the vocabulary lacks is looked for too."""
    words = lexicon(tuple(settings.objects.vocabulary))
    new = [thing for thing in things if thing != CAMERA and not words.pattern.search(thing)]
    objects = settings.objects.model_dump() | {"vocabulary": [*settings.objects.vocabulary, *new]}
    return settings.model_copy(update={"objects": Objects.model_validate(objects)})


def reward(
    frames: Path, task: str, objects: list[str] | None, every: int, out: Path, config: Path | None
) -> None:
    settings = read_settings(config) or Settings()
    work = open_work(_with_names(settings, objects or []))
    goal = Goal.of(task, objects, work.words)
    rows: list[Row] = [
        {"frame": number, "name": name} | reward_of(goal, file, work)
        for number, name, file in frames_of(frames, every)
    ]
    if not rows:
        raise RunError(f"{frames} holds no frames. Give a folder of photos, or a video.")
    _write(rows, task, out)
    table = Table(*rows[0], box=None)
    for row in rows[:: -(-len(rows) // SHOWN_ROWS)]:
        table.add_row(*("" if value is None else str(value) for value in row.values()))
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print(f"Table: {out / 'reward.csv'}\nPlot:  {out / 'reward.png'}", soft_wrap=True)
