import shutil
from pathlib import Path

import duckdb
import pytest
from hypothesis import settings

from vlm_data_assets.cli import main
from vlm_data_assets.commands.demo import DEMO_SETTINGS, copy_samples

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup`, tests that share a costly fixture go to one process."""
    for item in items:
        group = "finished" if "finished" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def cli(*words):
    return main([str(word) for word in words])


def sql(out, query, *parameters):
    with duckdb.connect(Path(out) / "catalog.duckdb", read_only=True) as catalog:
        return catalog.execute(query, parameters).fetchall()


def files_of(out):
    return {str(p.relative_to(out)): p.stat().st_mtime_ns for p in out.glob("shards/*/*")}


def remade(before, out):
    return {name.split("/")[1] for name, _ in files_of(out).items() - before.items()}


def config(folder, text):
    (path := folder / "config.yaml").write_text(text)
    return path


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    return copy_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="session")
def finished(samples, tmp_path_factory):
    """A store that the real models made from the sample photos. Tests only read it."""
    out = tmp_path_factory.mktemp("finished")
    assert cli("run", samples, "--out", out, "--config", DEMO_SETTINGS) == 0
    return out


@pytest.fixture
def photos(samples, tmp_path):
    return Path(shutil.copytree(samples, tmp_path / "photos"))


@pytest.fixture
def out(finished, samples, photos, tmp_path):
    """A copy of `finished` whose only source is `photos`, for a test to change."""
    copy = Path(shutil.copytree(finished, tmp_path / "out"))
    hidden = samples.rename(samples.with_name("hidden"))
    try:
        assert cli("run", photos, "--out", copy) == 0
    finally:
        hidden.rename(samples)
    return copy


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    """The base URL of a real llama.cpp server, whose model `smolvlm` is SmolVLM-256M."""
    if not shutil.which("llama-server"):
        pytest.skip("llama.cpp's llama-server is not on PATH")
    from vlm_data_assets_tests.llama_cpp import serving

    with serving(tmp_path_factory.mktemp("llama") / "log") as url:
        yield url
