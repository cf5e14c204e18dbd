"""Reads the user's text files, with errors that name the file and the place."""

import csv
import gzip
import io
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo
from ruamel.yaml import YAML, YAMLError

from vlm_data_assets.errors import RunError

MAX_TITLE_LINES = 12


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def beside_document(value: str, info: ValidationInfo) -> str:
    return str((info.context or {}).get("folder", Path.cwd()) / Path(value).expanduser())


# A relative path starts at the folder of the file that holds it.
FileName = Annotated[str, AfterValidator(beside_document)]


def _problem(error: Any) -> str:
    key = ".".join(map(str, error["loc"])) or "the file"
    if error["type"] == "extra_forbidden":
        return f"unknown key {key}"
    return f"{key}: {error['msg'].removeprefix('Value error, ')}"


def read_document[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    try:
        content = YAML(typ="safe", pure=True).load(path.read_bytes())
        context = {"folder": path.resolve().parent}
        return model.model_validate({} if content is None else content, context=context)
    except (OSError, YAMLError) as error:
        raise RunError(f"Cannot read {path}: {error}") from error
    except ValidationError as error:
        raise RunError(f"In {path}: {'; '.join(map(_problem, error.errors()))}") from error


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            yield cast(IO[bytes], file)
    except UnicodeError as error:
        raise RunError(f"Cannot read {path}: it is not UTF-8. Save it as UTF-8.") from error
    except (OSError, EOFError, ValueError, csv.Error) as error:
        raise RunError(f"Cannot read {path}: {error}") from error


def read_json(path: Path) -> Any:
    with _opened(path) as file:
        return json.load(file)


def read_text(path: Path) -> str:
    with _opened(path) as file:
        return io.TextIOWrapper(file, "utf-8-sig").read()


def _json_lines(text: IO[str]) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(text, 1):
        try:
            if line.strip():
                yield {**json.loads(line)}
        except (ValueError, TypeError) as error:
            raise ValueError(f"line {number} is no JSON object ({error})") from error


def _table_rows(text: IO[str]) -> Iterator[dict[str, Any]]:
    """A title above the header, which is the first line with two names, is passed over."""
    headers = []
    for number, line in enumerate(itertools.islice(text, MAX_TITLE_LINES), 1):
        delimiter = max(",;\t|", key=line.count)
        names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter), [])]
        if any(names):
            headers.append((sum(map(bool, names)) < 2, number, delimiter, names))
    if not headers:
        raise ValueError("it has no header")
    _, skipped, delimiter, names = min(headers)
    text.seek(0)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ValueError(f"two columns are named {twice[0]}")
    rows = csv.reader(
        itertools.islice(text, skipped, None),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    for row in rows:
        cells = [cell.strip() for cell in row] + [""] * (len(names) - len(row))
        if any(cells[len(names) :]):
            raise ValueError(f"line {skipped + rows.line_num} has more cells than the header")
        if any(cells):
            yield {name: cell for name, cell in zip(names, cells, strict=False) if name}


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """The rows of a CSV, TSV, JSONL, JSON list or Parquet file. Text may be gzipped."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    with _opened(path) as file:
        if suffix == ".parquet":
            import pyarrow.parquet as pq

            for batch in pq.ParquetFile(file).iter_batches(256):
                yield from batch.to_pylist()
            return
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        if suffix in (".csv", ".tsv"):
            yield from _table_rows(text)
            return
        is_list = text.read(100).lstrip().startswith("[")  # POPE's .json files are JSONL.
        text.seek(0)
        yield from json.load(text) if is_list else _json_lines(text)
