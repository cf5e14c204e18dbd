"""The user's general data: conversations in LLaVA's layout, all for the training split."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from vlm_data_assets.documents import read_records
from vlm_data_assets.errors import RunError, Unusable
from vlm_data_assets.exports.entries import GENERAL, Entry, encoded
from vlm_data_assets.exports.formats.per_photo import COLUMNS
from vlm_data_assets.exports.selection import ROWS_AT_ONCE, Selection
from vlm_data_assets.exports.text import inert
from vlm_data_assets.files import digest
from vlm_data_assets.photos import copies
from vlm_data_assets.photos.decode import decode
from vlm_data_assets.photos.ingest import WORKING_PIXELS
from vlm_data_assets.photos.sources import image_id
from vlm_data_assets.settings.training import Export, GeneralData
from vlm_data_assets.store.schemas import Row
from vlm_data_assets.store.schemas.columns import TEXT

_NAMES = ("asset", "row_id", "split", "left_out", "path", "image_id", "signature")
_SCHEMA = pa.schema(dict.fromkeys(_NAMES, TEXT) | {"pixels": pa.int64()} | COLUMNS[GENERAL])
_SLOT = re.compile(r"\s*<image>\s*")
_SPEAKERS = {"human": "question", "user": "question", "gpt": "answer", "assistant": "answer"}

# Why a photo must stay out, from its path, id and signature.
Barred = Callable[[str, str, bytes], str | None]


def _turns(record: Row, has_photo: bool) -> list[Row]:
    messages = record["conversations"]
    roles = [_SPEAKERS.get(message["from"].strip().lower()) for message in messages]
    texts = [message["value"] for message in messages]
    if not roles or roles != ["question", "answer"] * (len(roles) // 2):
        raise Unusable("turns do not alternate from human to gpt")
    if not all(answer.strip() for answer in texts[1::2]):
        raise Unusable("has an empty answer")
    if has_photo:
        texts[0] = _SLOT.sub(" ", texts[0], count=1).strip()
    elif _SLOT.search(texts[0]):
        raise Unusable("has an image slot but no image")
    texts = [inert(text) for text in texts]
    return [{"question": q, "answer": a} for q, a in zip(texts[::2], texts[1::2], strict=True)]


def _photo(path: Path, barred: Barred) -> Row:
    try:
        with path.open("rb") as file:
            preview, own = decode(file, copies.PREVIEW_PIXELS), image_id(file)
    except FileNotFoundError as error:
        raise Unusable("photo not found") from error
    signature = copies.signature(preview.image)
    if reason := barred(str(path), own, signature):
        raise Unusable(reason)
    known = {"image_id": own, "signature": signature.hex()}
    return known | {"path": str(path), "pixels": preview.width * preview.height}


def _rows(data: GeneralData, barred: Barred) -> Iterator[Row]:
    folder = Path(data.images or Path(data.file).parent)
    for number, record in enumerate(read_records(Path(data.file)), 1):
        row = {"asset": GENERAL, "row_id": f"{number:09d}", "split": "train"}
        try:
            names = record.get("image") or record.get("images") or []
            names = [names] if isinstance(names, str) else names
            if len(names) > 1:
                raise Unusable("has several photos")
            turns = _turns(record, bool(names))
            photo = _photo(folder / names[0], barred) if names else {"image_id": digest(turns)}
            yield row | photo | {"turns": turns}
        except Unusable as why:
            yield row | {"left_out": why.reason}
        except (AttributeError, KeyError, TypeError) as error:
            raise RunError(
                f"Record {number} of {data.file} is not in LLaVA's layout: `image`, and "
                "`conversations` with `from` and `value`."
            ) from error


def stage_general(selection: Selection, data: GeneralData | None, barred: Barred) -> None:
    selection.scratch.from_arrow(_SCHEMA.empty_table()).create("general")
    if data is None:
        return
    rows, reasons = _rows(data, barred), Counter[str | None]()
    for batch in itertools.batched(rows, ROWS_AT_ONCE):
        selection.scratch.from_arrow(pa.Table.from_pylist(batch, _SCHEMA)).insert_into("general")
        reasons.update(row.get("left_out") for row in batch)
    if None not in reasons:
        found = ", ".join(f"{why}: {count}" for why, count in reasons.items()) or "it is empty"
        raise RunError(f"No record of {data.file} can be used ({found}).")


def general_entries(selection: Selection, settings: Export) -> Iterator[Entry]:
    kept = "from general where left_out is null order by image_id, row_id"
    for rows in selection.groups(kept, "image_id"):
        entry = Entry(f"general-{rows[0]['image_id']}", "train", None, rows={GENERAL: rows})
        if rows[0]["path"]:
            with open(rows[0]["path"], "rb") as file:
                image = decode(file, settings.max_pixels or WORKING_PIXELS).image
            entry.jpeg, entry.size = encoded(image, "pixels")
        yield entry
