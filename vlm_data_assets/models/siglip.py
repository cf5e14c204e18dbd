"""SigLIP: photos, crops and phrases in one space."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from vlm_data_assets.files import cache_folder, digest, replacing
from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.pixels import stretched
from vlm_data_assets.models.runtime import Graph, Runtime

TEXT_TOKENS = 64
MIN_CACHED_TEXTS = 3  # A list of labels recurs in every run; one caption does not.


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Siglip:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        self._checkpoint = checkpoint
        self._precision = runtime.precision
        self._side = side
        self._image = runtime.network(Graph(checkpoint, "siglip.image", (side,)))
        self._text = runtime.network(Graph(checkpoint, "siglip.text"))
        self._texts: dict[tuple[str, ...], np.ndarray] = {}

    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return _unit(self._image(stretched(images, self._side, self._side))[0])

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) < MIN_CACHED_TEXTS:
            return self._read(texts)
        if (key := tuple(texts)) not in self._texts:
            name = digest(repr(self._checkpoint), self._precision, key)
            path = cache_folder() / "phrases" / f"{name}.npy"
            if not path.exists():
                with replacing(path) as partial, partial.open("wb") as file:
                    np.save(file, self._read(texts))
            self._texts[key] = np.load(path)
        return self._texts[key]

    def _read(self, texts: Sequence[str]) -> np.ndarray:
        encoded = self._tokenizer.encode_batch([text.lower() for text in texts])
        return _unit(self._text(np.array([one.ids for one in encoded]))[0])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._checkpoint.file("tokenizer.json")))
        padding = self._checkpoint.config("tokenizer_config.json")["pad_token"]
        tokenizer.enable_padding(length=TEXT_TOKENS, pad_id=tokenizer.token_to_id(padding))
        tokenizer.enable_truncation(TEXT_TOKENS)
        return tokenizer
