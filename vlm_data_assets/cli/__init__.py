"""`vlm-data`. Each command imports what it needs, so that --help answers at once."""

import argparse
import atexit
import gc
import os
import sqlite3
import sys
from collections.abc import Sequence
from importlib import import_module

from vlm_data_assets.cli import data, reasoning, scoring, training
from vlm_data_assets.errors import RunError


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

    for group in (data, training, scoring, reasoning):
        group.add_commands(command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    name = options.pop("command")
    atexit.register(gc.freeze)  # Or Python spends seconds on garbage as it exits.
    try:
        getattr(import_module(f"vlm_data_assets.commands.{name}"), name)(**options)
    except (RunError, OSError) as error:
        print(f"vlm-data: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("vlm-data: stopped. Finished shards are kept.", file=sys.stderr)
        if arguments is None:  # The process is ours, and Python would wait for the batch in hand.
            sys.stdout.flush()
            os._exit(130)
        return 130
    except Exception as error:
        # Dagster's instance is in SQLite, whose errors SQLAlchemy wraps.
        if not isinstance(cause := getattr(error, "orig", error), sqlite3.OperationalError):
            raise
        print(f"vlm-data: Cannot write to DIR. Is the disk full? ({cause})", file=sys.stderr)
        return 1
    return 0
