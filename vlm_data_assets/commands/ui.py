import os
import sys

from vlm_data_assets.defs.instance import open_instance
from vlm_data_assets.store.folder import Store


def ui(out: str, port: int) -> None:
    store = Store.at(out)
    store.create()
    open_instance(store).dispose()
    own = {"VLM_DATA_OUT": str(store.root), "DAGSTER_HOME": str(store.dagster_home)}
    command = [sys.executable, "-m", "dagster", "dev", "-m", "vlm_data_assets.definitions"]
    os.execve(
        sys.executable, [*command, "--host", "127.0.0.1", "--port", str(port)], os.environ | own
    )
