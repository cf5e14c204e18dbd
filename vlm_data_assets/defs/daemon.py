"""Dagster's daemon, woken when a backfill is launched or one of its runs ends.

Left alone it looks at backfills every 30 seconds, and no setting changes that.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import dagster as dg

LOOK_SECONDS = 0.5


@dataclass
class Alarm:
    """Stands in for the shutdown event on which the backfill loop sleeps."""

    shutdown: threading.Event
    instance: dg.DagsterInstance
    seen: object = None

    def _news(self) -> object:
        backfills = self.instance.get_backfills(limit=1)
        runs = self.instance.get_run_records(limit=1, order_by="update_timestamp")
        return [(one.backfill_id, one.status) for one in backfills], [r.end_time for r in runs]

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self.shutdown.wait(LOOK_SECONDS):
            if (news := self._news()) != self.seen:
                self.seen = news
                return


@contextmanager
def in_dagster_dev() -> Iterator[None]:
    """Has `dagster dev` start this module in place of its own daemon."""
    from dagster._cli.dev import open_ipc_subprocess

    def start(command: list[str], **options: Any) -> Any:
        own = [__name__ if word == "dagster._daemon" else word for word in command]
        return open_ipc_subprocess(own, **options)

    with patch("dagster._cli.dev.open_ipc_subprocess", start):
        yield


def main() -> None:
    from dagster._daemon import cli
    from dagster._daemon.daemon import execute_backfill_iteration_loop

    def loop(context: Any, logger: Any, shutdown: threading.Event, **options: Any) -> Any:
        alarm: Any = Alarm(shutdown, context.instance)
        return execute_backfill_iteration_loop(context, logger, alarm, **options)

    with patch("dagster._daemon.daemon.execute_backfill_iteration_loop", loop):
        cli.main()


if __name__ == "__main__":
    main()
