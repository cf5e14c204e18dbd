"""Reads a YAML or JSON file into a typed model, with errors that name the file and the key."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo
from ruamel.yaml import YAML, YAMLError

from vlm_data_assets.errors import RunError


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def beside_document(value: str, info: ValidationInfo) -> str:
    return str((info.context or {}).get("folder", Path.cwd()) / Path(value).expanduser())


# A relative path starts at the folder of the file that holds it.
FileName = Annotated[str, AfterValidator(beside_document)]
Model = TypeVar("Model", bound=BaseModel)


def _problem(error: Any) -> str:
    key = ".".join(map(str, error["loc"])) or "the file"
    if error["type"] == "extra_forbidden":
        return f"unknown key {key}"
    return f"{key}: {error['msg'].removeprefix('Value error, ')}"


def read_document(path: Path, model: type[Model]) -> Model:
    try:
        content = YAML(typ="safe", pure=True).load(path.read_bytes())
        context = {"folder": path.resolve().parent}
        return model.model_validate({} if content is None else content, context=context)
    except (OSError, YAMLError) as error:
        raise RunError(f"Cannot read {path}: {error}") from error
    except ValidationError as error:
        raise RunError(f"In {path}: {'; '.join(map(_problem, error.errors()))}") from error
