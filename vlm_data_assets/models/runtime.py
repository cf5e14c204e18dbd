"""Runs a model's tensor graphs: OpenVINO on a CPU, PyTorch on CUDA or Apple's MPS."""

import ctypes.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.settings import Settings

LANES = 2  # Threads that may call a network at once.
# Otherwise loky takes a loaded model for a leak, and restarts its worker.
KEEP_WORKERS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

# Arrays in, arrays out, one item per row. An input with a single row is shared by all items.
Network = Callable[..., list[np.ndarray]]


@dataclass(frozen=True)
class Graph:
    """Names a function under `models.graphs`, so that an adapter need not import torch."""

    checkpoint: Checkpoint
    builder: str
    arguments: tuple[int | str, ...] = ()
    exact: bool = False  # Coordinates and depth bins need more than bf16's eight bits.

    def build(self) -> Any:
        module, function = self.builder.split(".")
        builder = getattr(import_module(f"vlm_data_assets.models.graphs.{module}"), function)
        return builder(self.checkpoint, *self.arguments)


class Runtime(Protocol):
    name: str
    device: str
    precision: str

    def network(self, graph: Graph) -> Network: ...


def visible_devices() -> list[str]:
    """Every CUDA GPU, else MPS, else the CPU."""
    # Importing torch takes seconds, so it is asked only where a GPU driver exists.
    if sys.platform != "linux" or ctypes.util.find_library("cuda"):
        import torch

        if torch.cuda.is_available():
            return [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        if torch.backends.mps.is_available():
            return ["mps"]
    return ["cpu"]


def devices_for(settings: Settings) -> list[str]:
    return settings.compute.devices or visible_devices()


def open_runtime(device: str, precision: str, runtime: str = "auto", threads: int = 0) -> Runtime:
    if device == "cpu" and runtime == "auto":
        from vlm_data_assets.models.openvino_runtime import OpenVinoRuntime

        return OpenVinoRuntime(precision, threads)
    from vlm_data_assets.models.torch_runtime import TorchRuntime

    return TorchRuntime(device, precision)
