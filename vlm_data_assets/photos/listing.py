"""What the sources hold now: their files, with manifests followed and archives opened."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from vlm_data_assets.errors import Unusable
from vlm_data_assets.files import digest
from vlm_data_assets.photos import archives, manifests
from vlm_data_assets.photos.sources import Listed, find_files, local_file, remote_file
from vlm_data_assets.store.schemas import Row
from vlm_data_assets.store.uris import is_uri, is_web, public

UNREADABLE = "unreadable file"
REQUESTS = 16


@dataclass
class Listing:
    files: dict[str, list[Listed]] = field(default_factory=dict)  # by root, for those that exist
    arriving: int = 0  # files left out because they may still be being copied

    @classmethod
    def of(cls, roots: list[str], quiet_s: float = 0) -> Listing:
        """It opens no photo and no archive."""
        listing, settled = cls(), time.time() - quiet_s if quiet_s else math.inf
        for root in roots:
            if (files := find_files(root)) is None:
                continue
            is_named = [file.source for file in files] == [root]
            if is_named and manifests.is_manifest(root) and files[0].changed_at <= settled:
                files = _of_manifest(root)
            listing.files[root] = [file for file in files if file.changed_at <= settled]
            listing.arriving += len(files) - len(listing.files[root])
        return listing

    def fingerprint(self) -> str:
        own = {
            root: sorted((*f[:3], f.metadata or "") for f in files)
            for root, files in self.files.items()
        }
        return digest(own, bool(self.arriving))

    def open_archives(self, scanned: dict[str, str], planned: list[Row]) -> dict[str, str]:
        """Puts members in each archive's place, from the plan where `scanned` shows no change.

        Returns the next `scanned`.
        """
        known, now = defaultdict(list), {}
        for row in planned if scanned else ():
            if archive := archives.archive_of(row["source"]):
                own = Listed(row["source"], row["size"], row["modified"], 0, row["metadata"])
                known[archive].append(own)

        def contents(file: Listed) -> list[Listed]:
            if file.reason or not archives.is_archive(file.source):
                return [file]
            now[file.source] = digest(file.size, file.modified, file.metadata)
            same = scanned.get(file.source) == now[file.source]
            return known[file.source] if same and known[file.source] else list(_members(file))

        for root, files in self.files.items():
            self.files[root] = [member for file in files for member in contents(file)]
        return now


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shown(own) for key, own in value.items()}
    if isinstance(value, list):
        return [_shown(own) for own in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return public(value) if isinstance(value, str) else value


def _as_json(columns: Row) -> str | None:
    # img2dataset keeps a photo's EXIF, which may tell where it was taken.
    kept = _shown({key: value for key, value in columns.items() if key != "exif"})
    text = json.dumps(kept, default=str, ensure_ascii=False)
    return text.encode(errors="replace").decode() if kept else None


def _members(archive: Listed) -> Iterator[Listed]:
    try:
        found = archives.members(archive.source)
    except Unusable as why:
        yield archive._replace(reason=why.reason, detail=why.detail)
    except OSError as error:
        yield archive._replace(reason=UNREADABLE, detail=error.strerror or str(error))
    else:
        shared = json.loads(archive.metadata or "{}")
        for source, size, columns in found:
            yield Listed(source, size, archive.modified, 0, _as_json(shared | columns))


def _entry(source: str) -> Listed:
    if is_web(source):  # Taken not to change, which spares a request for each on every run.
        return Listed(source, 0, 0)
    found = remote_file(source) if is_uri(source) else local_file(source)
    return found or Listed(source, 0, 0, reason="missing file")


def _of_manifest(manifest: str) -> list[Listed]:
    files, columns = [], dict[str, Row]()
    for number, (source, own) in enumerate(manifests.entries(manifest), 1):
        if source:
            columns.setdefault(source, own)
        else:
            files.append(Listed(f"{manifest} row {number}", 0, 0, reason="no path in the row"))
    with ThreadPoolExecutor(REQUESTS) as requests:
        found = (requests.map if any(map(is_uri, columns)) else map)(_entry, columns)
        pairs = zip(found, columns.values(), strict=True)
        return files + [file._replace(metadata=_as_json(own)) for file, own in pairs]
