"""SigLIP: photos, crops and phrases in one space."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.phrases import remembering, unit
from vlm_data_assets.models.pixels import stretched
from vlm_data_assets.models.runtime import Graph, Runtime

TEXT_TOKENS = 64


class Siglip:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        self._checkpoint = checkpoint
        self._side = side
        self._image = runtime.network(Graph(checkpoint, "siglip.image", (side,)))
        self._text = runtime.network(Graph(checkpoint, "siglip.text"))
        self._phrases = remembering(self._read, checkpoint, runtime.precision)

    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return unit(self._image(stretched(images, self._side, self._side))[0])

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._phrases(texts)

    def _read(self, texts: Sequence[str]) -> np.ndarray:
        encoded = self._tokenizer.encode_batch([text.lower() for text in texts])
        return unit(self._text(np.array([one.ids for one in encoded]))[0])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._checkpoint.file("tokenizer.json")))
        padding = self._checkpoint.config("tokenizer_config.json")["pad_token"]
        tokenizer.enable_padding(length=TEXT_TOKENS, pad_id=tokenizer.token_to_id(padding))
        tokenizer.enable_truncation(TEXT_TOKENS)
        return tokenizer
