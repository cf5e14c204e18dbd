"""`vlm-data`. Each command imports what it needs, so that --help answers at once."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from vlm_data_assets.errors import RunError


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _percent(text: str) -> float:
    if not 50 <= float(text) <= 100:
        raise argparse.ArgumentTypeError("give a percentage from 50 to 100")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vlm-data", description="Turns photos into training data for vision-language models."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, store: bool = True) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary)
        if store:
            own.add_argument("--out", metavar="DIR", default="out", help="the store (default: out)")
        return own

    demo = command("demo", "Run on the sample photos that scikit-image ships.")
    run = command("run", "Plan the shards, and make what is missing or stale.")
    audit = command("audit", "Measure the labels against your sensor depth or COCO labels.")
    for own in (run, audit):
        own.add_argument("source", nargs="?", metavar="SOURCE", help="a folder of photos to add")
        own.add_argument("--sample", type=_positive, metavar="N", help="a seeded pilot of N files")
        own.add_argument("--prune", action="store_true", help="allow many photos to be removed")
    for own in (demo, run, audit):
        own.add_argument(
            "--config", type=Path, metavar="FILE", help="YAML settings; DIR keeps them"
        )
    run.add_argument(
        "--select",
        nargs="+",
        action="extend",
        metavar="ASSET",
        help="make these and what they need",
    )
    audit.add_argument(
        "--accuracy", type=_percent, default=98, metavar="PERCENT", help="to recommend a margin for"
    )

    trace = command("trace", "Follow a row back to its photo, objects, models, settings and run.")
    trace.add_argument("id", help="a row_id, an image_id, IMAGE_ID/OBJECT_ID, or a file's name")
    ply = command("ply", "Write the point clouds of a photo, or of one object, as PLY files.")
    ply.add_argument("id", help="as for trace")
    ply.add_argument("--to", type=Path, metavar="FOLDER", help="default: DIR/ply")
    ui = command("ui", "Open the Dagster UI on this machine's loopback address.")
    ui.add_argument("--port", type=_positive, default=3000)

    speed = command(
        "benchmark", "Time a fresh run by stage, beside a baseline command.", store=False
    )
    speed.add_argument("source", metavar="SOURCE", help="a folder of photos")
    speed.add_argument("--config", type=Path, metavar="FILE", help="YAML settings")
    speed.add_argument("--baseline", metavar="COMMAND", help="with {photos} and {out} in it")
    speed.add_argument("--quick", action="store_true", help="time only the fresh run")
    speed.add_argument(
        "--large", type=int, default=500, metavar="N", help="photos in the memory and rerun test"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    name = options.pop("command")
    try:
        getattr(import_module(f"vlm_data_assets.commands.{name}"), name)(**options)
    except (RunError, OSError) as error:
        print(f"vlm-data: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("vlm-data: stopped. Finished shards are kept.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
