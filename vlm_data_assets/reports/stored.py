"""Reads a few photos back from the catalog as records."""

from collections.abc import Sequence

from vlm_data_assets.photos.given import Given
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.store.catalog import query
from vlm_data_assets.store.folder import Store
from vlm_data_assets.store.shards import ShardFile, read_rows


def stored_photos(store: Store, image_ids: Sequence[str], *assets: str) -> list[Photo]:
    """Opens only the shards that hold these photos."""
    files = query(
        store,
        """select file, list(image_id) as ids, list(source) as sources
        from shard_plan join lineage using (shard)
        where list_contains(?, image_id) and list_contains(?, asset) group by file""",
        list(image_ids),
        ["source_images", *assets],
    )
    photos: dict[str, Photo] = {}
    for found in files:
        file = ShardFile.named(found["file"])
        for image_id, source in zip(found["ids"], found["sources"], strict=True):
            empty: dict = {asset: [] for asset in ("source_images", *assets)}
            photos.setdefault(image_id, Photo(image_id, Given.about(source, [], None), empty))
        for row in read_rows(store.path(file), found["ids"]):
            photos[row["image_id"]].inputs[file.asset].append(row)
    return [photos[i] for i in image_ids if i in photos and photos[i]["source_images"]]
