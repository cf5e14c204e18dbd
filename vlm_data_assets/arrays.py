"""Reads .npy files from any thread."""

import threading
from pathlib import Path

import numpy as np

# NumPy parses the header with `ast`, which is not thread-safe before Python 3.11.8 (gh-106905).
_PARSING = threading.Lock()


def load_array(path: str | Path) -> np.ndarray:
    with _PARSING:
        return np.asarray(np.load(path))
