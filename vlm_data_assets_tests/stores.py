"""Stores and photos for tests in which no model need run."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa
from PIL import Image

from vlm_data_assets.store.shards import read_whole, write_table
from vlm_data_assets_tests.conftest import cli

# Written by the first release, and never to be written again.
FORMAT_1 = Path(__file__).parent / "format_1"
VLM_DATA = (sys.executable, "-m", "vlm_data_assets.cli")
ROWS = "select * exclude (shard) from qa_pairs order by row_id"
SPATIAL = ("--select", "qa_pairs")
READ = ("--select", "source_images")


def released_store(folder):
    """A copy of FORMAT_1's store, a garage and a page, with its photos in folder/photos."""
    shutil.copytree(FORMAT_1, folder, dirs_exist_ok=True)
    assert cli("run", folder / "photos", "--out", folder / "store", *READ) == 0
    return folder / "store"


@cache
def _upgraded():
    kept = TemporaryDirectory()
    assert cli("run", "--out", released_store(Path(kept.name)), *SPATIAL) == 0
    shutil.rmtree(Path(kept.name, "photos"))
    return kept


def garage_store(folder):
    """The same, with the spatial questions of this release."""
    shutil.copytree(FORMAT_1 / "photos", folder / "photos")
    out = Path(shutil.copytree(Path(_upgraded().name, "store"), folder / "store"))
    assert cli("run", folder / "photos", "--out", out, *SPATIAL) == 0
    return out


def shard_file(out, asset):
    (path,) = out.glob(f"shards/{asset}/*.parquet")
    return path


def rewrite(path, change, **more):
    """Puts each row through `change`, as a fault in the code or other hardware might."""
    table, footer = read_whole(path)
    rows = [change(row) for row in table.to_pylist()]
    write_table(path, pa.Table.from_pylist(rows, table.schema), **footer | more)


def noise(index):
    cells = np.random.default_rng(index).integers(0, 255, (6, 6, 3), "u1")
    return Image.fromarray(cells).resize((64, 64))


def noise_photos(folder, count, start=0):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(start, start + count):
        noise(index).save(folder / f"{index}.png")
    return folder


def eventually(attempt, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := attempt():
                return found
        time.sleep(0.05)
    raise TimeoutError


def holds(out, text):
    """Whether any file of the store holds it, plainly or in a compressed table."""
    in_plan = text in str(read_whole(out / "plan.parquet")[0].to_pylist())
    return in_plan or any(text.encode() in p.read_bytes() for p in out.rglob("*") if p.is_file())


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in held]


def family(process):
    own = psutil.Process(process.pid)
    return [own, *own.children(recursive=True)]


@contextmanager
def running(command, **options):
    """Starts a server, and in the end kills it and all that it started."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            for one in family(process) if process.poll() is None else ():
                with suppress(psutil.NoSuchProcess):
                    one.kill()


def listens_on(process):
    """The addresses on which it and its children accept connections."""
    found = set()
    for one in family(process):
        with suppress(psutil.NoSuchProcess):
            found |= {c.laddr.ip for c in one.net_connections() if c.status == psutil.CONN_LISTEN}
    return {address.removeprefix("::ffff:") for address in found}


def stored_rows(out):
    """Every shard file's rows and drops, by its name."""
    found = {path.relative_to(out): read_whole(path) for path in out.glob("shards/*/*.parquet")}
    return {name: (table.to_pylist(), footer["drops"]) for name, (table, footer) in found.items()}
