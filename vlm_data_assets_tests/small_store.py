"""The fixture `small`, which costs a second where `finished` costs a minute."""

import shutil
from pathlib import Path

import pytest

from vlm_data_assets_tests.conftest import cli
from vlm_data_assets_tests.stores import SPATIAL, garage_store


@pytest.fixture(scope="session")
def _small(tmp_path_factory):
    return garage_store(tmp_path_factory.mktemp("small"))


@pytest.fixture
def small(_small, tmp_path):
    """A finished spatial store to change. Its photos are shared, so leave them alone."""
    out = Path(shutil.copytree(_small, tmp_path / "small"))
    assert cli("run", "--out", out, *SPATIAL) == 0
    return out
