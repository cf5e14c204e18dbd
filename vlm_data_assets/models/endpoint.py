"""The one client of OpenAI-compatible servers. Each reply is cached, so none is paid for twice."""

import base64
import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import diskcache
import numpy as np
import openai
from openai.lib._parsing import type_to_response_format_param
from pydantic import BaseModel, ValidationError

from vlm_data_assets.errors import RunError, Unusable
from vlm_data_assets.models.pixels import jpeg_of
from vlm_data_assets.models.roles import Reply
from vlm_data_assets.settings.endpoint import Endpoint

Message = dict[str, Any]

# A 400 with one of these words is about one request. Any other would meet every request.
ONE_ROW_ERRORS = ("content_policy", "content_filter", "context", "image_parse", "invalid_image")


class Malformed(Unusable):
    """A reply that a second try might mend. `text` is what came."""

    def __init__(self, reason: str, detail: str, text: str) -> None:
        super().__init__(reason, detail)
        self.text = text


def user(text: str, photos: Sequence[np.ndarray | bytes] = ()) -> Message:
    """A photo is pixels, or a JPEG that `jpeg_of` made. Neither has EXIF."""
    encoded = (base64.b64encode(p if isinstance(p, bytes) else jpeg_of(p)).decode() for p in photos)
    parts = [
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{one}"}}
        for one in encoded
    ]
    content = [*parts, {"type": "text", "text": text}] if parts else text
    return {"role": "user", "content": content}


class Client:
    """Trouble with one reply raises `Unusable`; trouble with the server raises `RunError`."""

    def __init__(self, endpoint: Endpoint, replies: Path) -> None:
        self.endpoint = endpoint
        self.usage: Counter[str] = Counter()  # behind the replies given, cached ones included
        variable = endpoint.key_variable
        self._key = os.environ.get(variable, "").strip() if variable else "none"
        if not self._key:
            raise RunError(f"{endpoint.url} needs a key, and its key_variable is not set.")
        self._sdk = openai.OpenAI(
            base_url=endpoint.url,
            api_key=self._key,
            timeout=endpoint.timeout_s,
            max_retries=endpoint.retries,
        )
        self._cache = diskcache.Cache(replies, eviction_policy="none")
        self._ledger = f"spent on {endpoint.model}"
        self._slots = threading.Semaphore(endpoint.concurrency)
        self._counting = threading.Lock()
        self._stopped: str | None = None

    def ask(self, messages: Sequence[Message], max_tokens: int, **options: Any) -> Reply:
        """`options` go to the API. Give samples a `seed` each, or the cache makes them equal."""
        request = {"model": self.endpoint.model, "messages": list(messages), **options}
        request |= {"max_completion_tokens": max_tokens, "extra_body": self.endpoint.options}
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        if (stored := self._cache.get(key, retry=True)) is None:
            with self._slots:
                stored = self._paid_for(key, request)
        reply = json.loads(stored)
        with self._counting:
            self.usage.update(reply["usage"], requests=1)
        if reply["refusal"]:
            raise Unusable("the endpoint refused", reply["refusal"])
        return Reply(reply["text"], reply["finished"], reply["usage"]["completion_tokens"])

    def fill[Form: BaseModel](
        self, messages: Sequence[Message], form: type[Form], max_tokens: int, **options: Any
    ) -> Form:
        """A reply in the shape of `form`, by structured output."""
        shape = type_to_response_format_param(form)
        reply = self.ask(messages, max_tokens, response_format=shape, **options)
        if not reply.finished:
            raise Malformed("the reply was cut off", "", reply.text)
        try:
            return form.model_validate_json(reply.text)
        except ValidationError as error:
            raise Malformed(
                "the reply is malformed", error.errors()[0]["msg"], reply.text
            ) from None

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """More threads than slots, so that a slot never waits for work between requests."""
        threads = ThreadPoolExecutor(2 * self.endpoint.concurrency)
        try:
            return list(threads.map(work, items))
        except KeyboardInterrupt:
            self._stopped = "Stopped."
            raise
        finally:
            # Replies on their way are paid for, so they get the time to reach the cache.
            threads.shutdown(wait=self._stopped != "Stopped.", cancel_futures=True)

    def close(self) -> None:
        self._stopped = self._stopped or "Stopped."
        self._sdk.close()
        self._cache.close()

    def _paid_for(self, key: str, request: dict[str, Any]) -> str:
        cap = self.endpoint.token_cap
        if cap and (spent := self._cache.get(self._ledger, 0, retry=True)) >= cap:
            self._stopped = self._stopped or (
                f"{spent:,} tokens are spent on {self.endpoint.model}, and token_cap is {cap:,}. "
                "Every reply is kept. Raise the cap, and run again to go on."
            )
        if self._stopped:
            raise RunError(self._stopped)
        try:
            reply = self._request(request)
        except openai.OpenAIError as error:
            self._stopped = self._stopped or self._explained(error)
            raise RunError(self._stopped) from None  # The SDK's error may quote the key.
        with self._cache.transact(retry=True):
            self._cache.set(key, stored := json.dumps(reply))
            self._cache.incr(self._ledger, sum(reply["usage"].values()))
        return stored

    def _request(self, request: dict[str, Any]) -> dict[str, Any]:
        usage = {"prompt_tokens": 0, "completion_tokens": 0}
        try:
            completion = self._sdk.chat.completions.create(**request)
        except openai.BadRequestError as error:
            if not any(word in error.message.lower() for word in ONE_ROW_ERRORS):
                raise
            return {"refusal": self._scrubbed(error.message), "usage": usage}
        if not getattr(completion, "choices", None):
            raise openai.OpenAIError("its answer is no chat completion")
        choice = completion.choices[0]
        filtered = "content filter" if choice.finish_reason == "content_filter" else ""
        # A lone surrogate is valid JSON, but no table can hold it.
        text = (choice.message.content or "").encode(errors="replace").decode()
        return {
            "text": text,
            "finished": choice.finish_reason != "length",
            "refusal": self._scrubbed(choice.message.refusal or filtered),
            "usage": {name: getattr(completion.usage, name, 0) or 0 for name in usage},
        }

    def _scrubbed(self, text: str) -> str:
        return (text.replace(self._key, "[key]") if self.endpoint.key_variable else text)[:300]

    def _explained(self, error: openai.OpenAIError) -> str:
        url, model = self.endpoint.url, self.endpoint.model
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            return f"{url} refuses the key (HTTP {error.status_code}). Check key_variable."
        if isinstance(error, openai.NotFoundError):
            return f"{url} has no model {model}, or is not the API's base (HTTP 404)."
        return f"{url} failed: {self._scrubbed(str(error))} Replies so far are kept; run again."
