"""Keeps a text encoder's vectors for the lists of labels that recur in every run."""

from collections.abc import Callable, Sequence

import numpy as np

from vlm_data_assets.files import cache_folder, digest, replacing
from vlm_data_assets.models.checkpoint import Checkpoint

MIN_CACHED_TEXTS = 3  # Fewer are a caption, which does not recur.

Reader = Callable[[Sequence[str]], np.ndarray]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def remembering(read: Reader, checkpoint: Checkpoint, precision: str) -> Reader:
    known: dict[tuple[str, ...], np.ndarray] = {}
    folder = cache_folder() / "phrases" / digest(repr(checkpoint), precision)

    def vectors_of(texts: Sequence[str]) -> np.ndarray:
        if len(texts) < MIN_CACHED_TEXTS:
            return read(texts)
        if (key := tuple(texts)) not in known:
            # A file for each text, so that one more word of vocabulary costs only its own.
            paths = {text: folder / f"{digest(text)}.npy" for text in texts}
            if new := [text for text, path in paths.items() if not path.exists()]:
                for text, vector in zip(new, read(new), strict=True):
                    with replacing(paths[text]) as partial, partial.open("wb") as file:
                        np.save(file, vector)
            known[key] = np.stack([np.load(paths[text]) for text in texts])
        return known[key]

    return vectors_of
