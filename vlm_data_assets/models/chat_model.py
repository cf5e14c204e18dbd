"""Any transformers image-text model, or a PEFT adapter of one, as a Responder."""

import hashlib
import re
import threading
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch
from cachetools import LRUCache
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache, DynamicLayer

from vlm_data_assets.models.checkpoint import Checkpoint, model_identity
from vlm_data_assets.models.decoding import ATTENTION, TOP_K, Prefix, decode
from vlm_data_assets.models.registry import Models
from vlm_data_assets.models.roles import Prompt, Reply
from vlm_data_assets.models.runtime import Runtime, devices_for
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.models import ModelChoice

ROWS = 64
REMEMBERED_BYTES = 2**29  # of encoded photos, so that a later stage need not encode them again
SLOT = "TEXTGOESHERE"


def load_processor(checkpoint: Checkpoint) -> Any:
    return checkpoint.pretrained(AutoProcessor, do_image_splitting=False)


def load_model(checkpoint: Checkpoint, dtype: torch.dtype) -> tuple[Any, Any]:
    """The processor and the model. An adapter is merged into its base."""
    if base := checkpoint.adapter_base():
        from peft import PeftModel

        # Merged in full precision, or bf16 would round a small update away twice.
        processor, model = load_model(base, torch.float32)
        merged = PeftModel.from_pretrained(model, checkpoint.name).merge_and_unload()
        for weights in merged.parameters():
            weights.data = weights.data.to(dtype)
        return processor, merged
    return load_processor(checkpoint), checkpoint.pretrained(
        AutoModelForImageTextToText, dtype=dtype
    )


class ChatModel:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int | None) -> None:
        dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
        self._processor, model = load_model(checkpoint, dtype)
        self._model = model.to(runtime.device).eval()
        self._tokenizer = tokenizer = self._processor.tokenizer
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": SLOT}]}]
        template = self._processor.apply_chat_template(chat, add_generation_prompt=True)
        self._head, self._foot = template.split(SLOT)
        marks = [one.content for one in tokenizer.added_tokens_decoder.values() if one.special]
        self._control = re.compile("|".join(map(re.escape, marks)))
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id}
        # A sliding window, a recurrent state or a photo after the text cannot be shared by padding.
        plain = all(type(one) is DynamicLayer for one in DynamicCache(config=model.config).layers)
        photo_first = str(getattr(self._processor, "image_token", SLOT)) in self._head
        self._shares = plain and photo_first and model.config.model_type != "mllama"
        if self._shares and model.config.get_text_config()._attn_implementation == "sdpa":
            model.config.get_text_config()._attn_implementation = ATTENTION
        self._prefixes: LRUCache = LRUCache(REMEMBERED_BYTES, lambda p: min(p.nbytes, 2**28))
        self._rows = ROWS
        self._running = threading.Lock()

    @torch.inference_mode()
    def respond(
        self, prompts: Sequence[Prompt], max_tokens: int, temperature: float = 0.0
    ) -> list[Reply]:
        if not self._shares:
            return [self.generate(prompt, max_tokens, temperature) for prompt in prompts]
        replies: list[Reply] = []
        with self._running:
            while batch := prompts[len(replies) : len(replies) + self._rows]:
                try:
                    replies += self._together(batch, max_tokens, temperature)
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self._rows = len(batch) // 2
                    self._prefixes.clear()
        return replies

    @torch.inference_mode()
    def generate(self, prompt: Prompt, max_tokens: int, temperature: float = 0.0) -> Reply:
        """One plain call of transformers' `generate`."""
        inputs = self._inputs(self._chat(prompt.text), prompt.photo)
        sampling = {"temperature": temperature, "top_k": TOP_K, "top_p": 1.0} if temperature else {}
        with self._running:
            torch.manual_seed(prompt.seed)
            tokens = self._model.generate(
                **inputs, max_new_tokens=max_tokens, do_sample=bool(sampling), **sampling
            )
        return self._reply(tokens[0, inputs["input_ids"].shape[1] :].tolist())

    def _together(
        self, batch: Sequence[Prompt], max_tokens: int, temperature: float
    ) -> list[Reply]:
        photos = {id(prompt.photo): prompt.photo for prompt in batch}
        prefixes = {key: self._prefix(photo) for key, photo in photos.items()}
        starts = [(prefixes[id(prompt.photo)], self._tail(prompt.text)) for prompt in batch]
        seeds = [prompt.seed for prompt in batch]
        decoded = decode(self._model, starts, seeds, max_tokens, temperature, self._ends)
        return [self._reply(tokens) for tokens in decoded]

    def _chat(self, text: str) -> str:
        """A control token in the text is broken up, so that it stays text."""
        inert = self._control.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", text)
        return f"{self._head}{inert}{self._foot}"

    def _tail(self, text: str) -> tuple[int, ...]:
        head, whole = self._tokenizer([self._head, self._chat(text)])["input_ids"]
        return tuple(whole[len(head) :])

    def _inputs(self, text: str, photo: np.ndarray) -> Any:
        has_start = bool(self._tokenizer.bos_token) and text.startswith(self._tokenizer.bos_token)
        inputs = self._processor(
            text=text,
            images=[Image.fromarray(photo)],
            add_special_tokens=not has_start,
            return_tensors="pt",
        )
        return inputs.to(self._model.device, self._model.dtype)

    def _prefix(self, photo: np.ndarray) -> Prefix:
        key = photo.shape, hashlib.sha256(photo.tobytes()).digest()
        if key not in self._prefixes:
            cache, inputs = DynamicCache(), self._inputs(self._head, photo)
            self._model(**inputs, cache=cache, use_cache=True, logits_to_keep=1)
            saved = getattr(self._model.base_model, "rope_deltas", None)
            position = cache.get_seq_length() + (0 if saved is None else int(saved))
            self._prefixes[key] = Prefix([(one.keys, one.values) for one in cache.layers], position)
        return cast(Prefix, self._prefixes[key])

    def _reply(self, tokens: list[int]) -> Reply:
        text = self._tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Reply(text, tokens[-1] in self._ends, len(tokens))


def open_chat_model(name: str, settings: Settings) -> ChatModel:
    """By a Hugging Face name, a model's folder or an adapter's, on the first device."""
    name, revision = model_identity(name)
    device, *_ = devices_for(settings)
    choice = ModelChoice(name=name, revision=revision)
    return cast(ChatModel, Models({"policy": choice}, settings, device).policy)
