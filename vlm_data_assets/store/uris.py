"""Reaches a path or URI through fsspec. Credentials in a URI stay in this process's memory."""

import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote

import fsspec

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import digest

# A secret may hold a slash, and HOST:PORT/ is none. Only on the web is a lone name a token.
_LOGIN = re.compile(
    r"(?i)(?<=://)(?:[^/@:\s]*:(?!\d+/)[^@\s]*@(?:[^/@\s]*@)*|(?:(?<=http://)|(?<=https://))[^/@\s]+@)"
)
_QUERY = re.compile(r"(?i)(https?://[^?\s]*)\?([^\s'\"]*)")
_SECRET_NAME = re.compile(
    r"(?i)sig|token|key|secret|pass|pwd|cred|auth|policy|code|session|jwt|hmac|expires|^x-"
)
_ORIGIN = re.compile(r"[A-Za-z][\w+.-]*://[^/]*")
_CHANGE_MARKS = ("mtime", "created", "updated", "modify", "last_modified", "blob_id", "etag")

# By origin, the part before the @; and by public URL, the whole query.
LOGINS: dict[str, str] = {}


def is_uri(text: str) -> bool:
    return bool(_ORIGIN.match(text))


def is_web(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def _origin(uri: str) -> str:
    return found[0] if (found := _ORIGIN.match(uri)) else ""


def _without_secrets(url: re.Match[str]) -> str:
    kept = [part for part in url[2].split("&") if not _SECRET_NAME.search(part.split("=")[0])]
    return f"{url[1]}?{'&'.join(kept)}" if kept else url[1]


def public(text: str) -> str:
    """`text` without the credentials of any URI in it."""
    return _QUERY.sub(_without_secrets, _LOGIN.sub("", text)) if "://" in text else text


def admit(uri: str) -> str:
    """Remembers the credentials in `uri`, and returns it without them."""
    clean = public(uri)
    if login := _LOGIN.search(uri):
        LOGINS[_origin(clean)] = login[0].removesuffix("@")
    if is_web(uri) and "?" in uri and _LOGIN.sub("", uri) != clean:
        LOGINS[clean] = uri.partition("?")[2]
    return clean


def logins_for(uris: Iterable[str]) -> dict[str, str]:
    """What another process must add to its LOGINS to reach `uris`."""
    keys = (key for uri in uris for key in (uri, _origin(uri))) if LOGINS else ()
    return {key: LOGINS[key] for key in keys if key in LOGINS}


def locate(uri: str) -> tuple[Any, str]:
    """The file system, and the path in it."""
    if not is_uri(uri):
        return fsspec.filesystem("file"), uri
    options: dict[str, Any] = {"use_listings_cache": False}
    login = LOGINS.get(_origin(uri))
    if is_web(uri) and uri in LOGINS:
        uri = f"{uri.partition('?')[0]}?{LOGINS[uri]}"
    if login and uri.startswith("s3://"):  # Unlike the others, s3fs reads none from the URI.
        options["key"], _, options["secret"] = map(unquote, login.partition(":"))
    elif login:
        uri = uri.replace("://", f"://{login}@", 1)
    system, path = fsspec.core.url_to_fs(uri, **options)
    return system, path


def reach[Result](
    uri: str, action: Callable[[Any, str], Result], own: tuple[type, ...] = ()
) -> Result:
    """Calls `action` with `locate(uri)`. A server's trouble stops the run, and blames no file.

    Errors of the types in `own` are the caller's to handle.
    """
    try:
        return action(*locate(uri))
    except Exception as error:
        if isinstance(error, own) or (isinstance(error, OSError) and not is_uri(uri)):
            raise
        missing = isinstance(error, FileNotFoundError)
        cause = public(str(error)) or type(error).__name__
    # Raised out here, since the first error may quote credentials and Dagster logs the chain.
    if missing:
        raise FileNotFoundError(2, "Not found", uri)
    raise RunError(f"Cannot reach {uri}: {cause}")


def stamp(info: dict[str, Any]) -> int:
    """A number that changes when the file that fsspec describes does."""
    mark = info.get("ETag") or [str(info.get(key)) for key in _CHANGE_MARKS]
    return int(digest(mark, info.get("size")), 16)
