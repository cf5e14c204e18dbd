"""The GPU runtime: batches as large as memory allows, in bf16 where CUDA has it."""

import numpy as np
import torch

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.runtime import Graph, Network

ROWS_PER_GIGABYTE = 2
DEFAULT_BATCH = 8


class TorchRuntime:
    name = "torch"

    def __init__(self, device: str, precision: str) -> None:
        self.device = device
        self.precision = "f32"
        self._first_batch = DEFAULT_BATCH
        if device.startswith("cuda"):
            if not torch.cuda.is_available():
                raise RunError(f"compute.devices names {device}, but torch finds no CUDA GPU.")
            torch.cuda.set_device(device)
            free_bytes, _ = torch.cuda.mem_get_info()
            self._first_batch = max(1, ROWS_PER_GIGABYTE * free_bytes // 2**30)
            if precision == "auto" and torch.cuda.is_bf16_supported(including_emulation=False):
                self.precision = "bf16"

    def network(self, graph: Graph) -> Network:
        try:
            module = graph.build().to(self.device)
        except Exception as error:
            raise RunError(f"Model {graph.checkpoint.name} will not load: {error}") from error
        batch = self._first_batch
        reduced = self.precision == "bf16" and not graph.exact

        @torch.inference_mode()
        def run_rows(arrays: tuple[np.ndarray, ...], rows: slice) -> list[np.ndarray]:
            parts = [array if len(array) == 1 else array[rows] for array in arrays]
            count = max(map(len, parts))
            tensors = [
                torch.tensor(part, device=self.device).expand(count, *part.shape[1:])
                for part in parts
            ]
            with torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=reduced):
                return [output.float().cpu().numpy() for output in module(*tensors)]

        def run(*arrays: np.ndarray) -> list[np.ndarray]:
            nonlocal batch
            outputs, done, total = [], 0, max(map(len, arrays))
            while done < total:
                size = min(batch, total - done)
                try:
                    outputs.append(run_rows(arrays, slice(done, done + size)))
                    done += size
                except torch.OutOfMemoryError:
                    if size == 1:
                        raise
                    batch = size // 2
            return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]

        return run
