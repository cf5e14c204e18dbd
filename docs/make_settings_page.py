"""Prints docs/settings.md from the typed model: python docs/make_settings_page.py"""

import json

from pydantic import BaseModel

from vlm_data_assets import settings

INTRODUCTION = """\
# Settings

`vlm-data run SOURCE --out DIR --config FILE` reads one YAML file. DIR keeps it as
`DIR/settings.yaml`, which every later run uses, from any of the three ways in. A new `--config`
replaces it whole; you may also edit it. An unknown or repeated key is an error that names it.
A relative path starts at the folder of the file that holds it.

```yaml
seed: 7
models:
  captioner: HuggingFaceTB/SmolVLM-256M-Instruct
questions:
  rows_per_photo: 20
  margin: 2.5
```

`VLM_DATA_CACHE` names the folder for converted models; by default it is your user cache.
`docs/make_settings_page.py` prints this page.
"""
SECTIONS = {
    "The file": settings.Settings,
    "Each entry of `models` (or just a name)": settings.ModelChoice,
    "Each entry of `cameras`": settings.CameraRule,
    "`intrinsics`": settings.Intrinsics,
}


def rows(model: type[BaseModel], prefix: str = "") -> list[str]:
    lines = []
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            lines += rows(type(field.default), f"{name}.")
        else:
            default = "required" if field.is_required() else f"`{json.dumps(field.default)}`"
            lines.append(f"| `{prefix}{name}` | {default} | {field.description} |")
    return lines


if __name__ == "__main__":
    print(INTRODUCTION, end="")
    for title, model in SECTIONS.items():
        print(f"\n## {title}\n\n| key | default | meaning |\n|---|---|---|", *rows(model), sep="\n")
