import json
import sys

from ruamel.yaml import YAML

from vlm_data_assets.commands.lookup import find, open_store
from vlm_data_assets.pipeline.stages import STAGES
from vlm_data_assets.store.catalog import query
from vlm_data_assets.store.schemas import Row


def _present(row: Row) -> Row:
    return {key: value for key, value in row.items() if value not in (None, "", {})}


def trace(id: str, out: str) -> None:
    store = open_store(out)
    found = find(store, id)
    image_id, shard = found.file["image_id"], found.file["shard"]
    objects = query(
        store,
        """select object_id, label, named_by, confidence, caption, box
        from objects left join captions using (image_id, object_id)
        where image_id = $1 and ($2 is null or list_contains($2, object_id)) order by object_id""",
        image_id,
        found.object_ids,
    )
    steps = {row["asset"]: row for row in query(store, "from lineage where shard = ?", shard)}
    lineage = {
        asset: _present(
            {
                key: step[key]
                for key in ("run_id", "made_at", "code_version", "file", "runtime", "precision")
            }
            | {key: json.loads(step[key]) for key in ("models", "settings")}
        )
        for asset in STAGES
        if (step := steps.get(asset))
    }
    dropped = "select asset, unit, count, reason, detail from dropped where source = ?"
    report = {
        "row": found.row and _present(found.row),
        "photo": _present({key: found.file[key] for key in ("source", "image_id", "shard")}),
        "objects": [_present(row) for row in objects],
        "scene": query(
            store, "select * exclude (image_id, shard) from scenes where image_id = ?", image_id
        ),
        "dropped": [_present(row) for row in query(store, dropped, found.file["source"])],
        "lineage": lineage,
    }
    writer = YAML()
    writer.width = 1000
    writer.dump({key: value for key, value in report.items() if value}, sys.stdout)
