import os
import runpy
import signal
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path

from vlm_data_assets.defs import daemon
from vlm_data_assets.defs.instance import open_instance
from vlm_data_assets.defs.webserver import HOST, ask
from vlm_data_assets.errors import RunError
from vlm_data_assets.models.registry import chosen_models
from vlm_data_assets.photos.plan import add_source, photo_count
from vlm_data_assets.pipeline.prepare import check_apart, pin_models, plain_assets
from vlm_data_assets.pipeline.recipes import recipes
from vlm_data_assets.settings import read_settings
from vlm_data_assets.store.folder import Store

LOOK_SECONDS = 2


def ui(source: str | None, out: str, port: int, config: Path | None) -> None:
    store, settings = Store.at(out), read_settings(config)
    check_apart(source, store)
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise RunError(f"Cannot use port {port}. Give --port another. ({error})") from error
    store.create()
    if source or settings:
        with store.locked():
            if settings:
                pin_models(store, settings)
                store.keep_shards_at(settings.storage.shards)
                store.remember_settings(settings)
            if source:
                add_source(store, source)
    open_instance(store).dispose()
    os.environ.update(VLM_DATA_OUT=str(store.root), DAGSTER_HOME=str(store.dagster_home))
    # A background job starts with SIGINT ignored, and Dagster gives SIGTERM the same handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_follow, args=[store, port, _inputs(store)], daemon=True).start()
    sys.argv = ["dagster", "dev", "-m", "vlm_data_assets.definitions"]
    sys.argv += ["--host", HOST, "--port", str(port)]
    warnings.filterwarnings("ignore", "Function `dev_command` is superseded")  # by a separate tool
    with daemon.in_dagster_dev():
        runpy.run_module("dagster", run_name="__main__")


def _inputs(store: Store) -> object:
    """All that the definitions take from the store."""
    settings = store.settings()
    models = chosen_models(settings, store.revisions())
    return settings, recipes(settings, models), plain_assets(settings, photo_count(store))


def _follow(store: Store, port: int, loaded: object) -> None:
    """Reloads the definitions when the settings change, so that the UI's staleness is current."""
    while True:
        time.sleep(LOOK_SECONDS)
        with suppress(OSError, RunError):  # The server is starting, or a file is half edited.
            if (now := _inputs(store)) != loaded:
                ask(port, "mutation {reloadWorkspace {__typename}}")
                loaded = now
