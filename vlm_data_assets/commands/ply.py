from pathlib import Path

import numpy as np

from vlm_data_assets.commands.lookup import find, open_store
from vlm_data_assets.errors import RunError
from vlm_data_assets.files import replacing
from vlm_data_assets.geometry.camera import values_at
from vlm_data_assets.geometry.clouds import as_ply
from vlm_data_assets.reports.stored import stored_photos
from vlm_data_assets.spatial.point_clouds import camera_of, points_of


def ply(id: str, out: str, to: Path | None) -> None:
    store = open_store(out)
    found = find(store, id)
    photos = stored_photos(store, [found.file["image_id"]], "scenes", "point_clouds")
    clouds = [
        (photo, cloud)
        for photo in photos
        for cloud in photo["point_clouds"]
        if found.object_ids is None or cloud["object_id"] in found.object_ids
    ]
    if not clouds:
        raise RunError(f"{id} has no point cloud. To see why: vlm-data trace")
    for photo, cloud in clouds:
        points = points_of(cloud)
        colours = values_at(photo.pixels, camera_of(photo.one("scenes"), photo).shares(points))
        path = (to or store.root / "ply") / f"{photo.image_id}-{cloud['object_id']}.ply"
        with replacing(path) as partial:
            partial.write_bytes(as_ply(points, np.asarray(colours)))
        print(path)
