"""Where shard jobs run: in this process on a lone CPU, else in one process per device."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import Any

import psutil

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.registry import Models
from vlm_data_assets.models.runtime import KEEP_WORKERS, devices_for
from vlm_data_assets.pipeline.shard_job import ShardJob, run_job
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.models import ModelChoice
from vlm_data_assets.store.schemas import Row

MAX_MODEL_FREE_WORKERS = 10

_worker_models: Models


def _start_worker(*arguments: Any) -> None:
    global _worker_models
    _worker_models = Models(*arguments)
    threading.Thread(target=_exit_with, args=[psutil.Process(os.getppid())], daemon=True).start()


def _exit_with(parent: psutil.Process) -> None:
    """A killed run must not leave a worker that holds a GPU and writes without the lock."""
    parent.wait()
    os._exit(1)


def _run_in_worker(job: ShardJob) -> Row:
    return run_job(job, _worker_models)


class Workers:
    def __init__(self, settings: Settings, choices: dict[str, ModelChoice]) -> None:
        self._arguments = choices, settings
        self._devices = devices_for(settings)
        self._local = Models(choices, settings, "cpu")
        self._pools: dict[bool, list[Any]] = {}
        self.count = len(self._devices)

    def run(self, jobs: Sequence[ShardJob], advance: Callable[[int], object]) -> Iterator[Row]:
        """Yields each job's lineage as it ends."""
        if self._devices == ["cpu"]:
            yield from (run_job(job, self._local, advance) for job in jobs)
            return
        processes = self._processes(with_models=any(job.recipe.models for job in jobs))
        idle: SimpleQueue[Any] = SimpleQueue()
        for process in processes:
            idle.put(process)

        def on_idle_worker(job: ShardJob) -> Row:
            process = idle.get()
            try:
                return dict(process.submit(_run_in_worker, job).result())
            except BrokenExecutor as error:
                raise RunError(
                    f"A worker died on shard {job.file.shard} of {job.file.asset}. "
                    "The usual cause is too little memory."
                ) from error
            finally:
                idle.put(process)

        dispatch = ThreadPoolExecutor(len(processes))
        try:
            for future in as_completed([dispatch.submit(on_idle_worker, job) for job in jobs]):
                advance(future.result()["photos"])
                yield future.result()
        finally:
            dispatch.shutdown(wait=False, cancel_futures=True)

    def _processes(self, with_models: bool) -> list[Any]:
        """Decoding and geometry get processes of their own, so that they use every core."""
        from loky import ProcessPoolExecutor

        if with_models not in self._pools:
            cores = os.process_cpu_count() or 1
            devices = self._devices if with_models else ["cpu"] * min(cores, MAX_MODEL_FREE_WORKERS)
            threads = max(1, cores // len(devices))
            self._pools[with_models] = [
                ProcessPoolExecutor(
                    1,
                    initializer=_start_worker,
                    initargs=(*self._arguments, device, threads),
                    env=KEEP_WORKERS,
                )
                for device in devices
            ]
        return self._pools[with_models]

    def close(self) -> None:
        for processes in self._pools.values():
            for process in processes:
                process.shutdown(kill_workers=True)
