"""Reads the chosen rows back with their photos, one shard in memory at a time."""

import heapq
import io
from collections.abc import Iterator

from PIL import Image

from vlm_data_assets.errors import RunError
from vlm_data_assets.exports.entries import Entry, encoded, for_export
from vlm_data_assets.exports.general import general_entries
from vlm_data_assets.exports.selection import Selection
from vlm_data_assets.models import boxes
from vlm_data_assets.photos.decode import decode
from vlm_data_assets.photos.sources import image_id, open_file
from vlm_data_assets.settings.training import Boxes, Export
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.schemas import Row
from vlm_data_assets.store.shards import ShardFile, read_rows


def _from_original(photo: Row, max_pixels: int, convention: Boxes) -> tuple[bytes, boxes.Size]:
    with open_file(photo["source"]) as file:
        if image_id(file) != photo["image_id"]:
            raise RunError(f"{photo['source']} has changed since it was planned. Plan again.")
        file.seek(0)
        return encoded(decode(file, max_pixels).image, convention)


def _from_working_copy(jpeg: bytes, convention: Boxes) -> tuple[bytes, boxes.Size]:
    """It is upright and bare of metadata already, so it is encoded again only to be resized."""
    image = Image.open(io.BytesIO(jpeg))
    if boxes.exported_size(image.size, convention) == image.size:
        return jpeg, image.size
    return encoded(image, convention)


def _own_entries(store: Store, selection: Selection, settings: Export) -> Iterator[Entry]:
    assert settings.boxes
    shown = selection.rows("select file from lineage where asset = 'source_images'")
    files = {file.shard: file for file in (ShardFile.named(row["file"]) for row in shown)}
    kept = """select c.*, source, width, height, metadata from chosen c join photos using (image_id)
        where c.left_out is null order by c.shard, c.image_id, asset, row_id"""
    shard, copies = None, {}
    for rows in selection.groups(kept, "image_id"):
        photo = rows[0]
        if settings.max_pixels:
            jpeg, size = _from_original(photo, settings.max_pixels, settings.boxes)
        else:
            if shard != photo["shard"]:
                shard, stored = photo["shard"], read_rows(store.path(files[photo["shard"]]))
                copies = {row["image_id"]: row["working_copy"] for row in stored}
            jpeg, size = _from_working_copy(copies[photo["image_id"]], settings.boxes)
        entry = Entry(photo["image_id"], photo["split"], jpeg, size, photo["metadata"])
        entry.brief_share = settings.brief_share
        for row in rows:
            ready = for_export(row, (photo["width"], photo["height"]), size, settings.boxes)
            entry.rows.setdefault(row["asset"], []).append(ready)
        yield entry


def entries(store: Store, selection: Selection, settings: Export) -> Iterator[Entry]:
    """General data is spread evenly among the rest, for readers that cannot shuffle the whole."""

    def spread(table: str, stream: Iterator[Entry]) -> Iterator[tuple[float, Entry]]:
        photos = f"select count(distinct image_id) as n from {table} where left_out is null"
        (count,) = selection.rows(photos)
        return ((index / count["n"], entry) for index, entry in enumerate(stream))

    own = spread("chosen", _own_entries(store, selection, settings))
    general = spread("general", general_entries(selection, settings))
    return (entry for _, entry in heapq.merge(own, general, key=lambda placed: placed[0]))
