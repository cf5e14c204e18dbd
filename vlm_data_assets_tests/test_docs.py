import re
import subprocess
import sys

import pytest

from vlm_data_assets.documents import read_document
from vlm_data_assets.settings import Settings
from vlm_data_assets_tests.conftest import ROOT, config

EXAMPLES = [
    example
    for page in sorted(ROOT.glob("docs/*.md"))
    for example in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())
]


def test_the_settings_page_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "docs/make_settings_page.py"], text=True)
    assert made == (ROOT / "docs/settings.md").read_text()


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_is_valid(example, tmp_path):
    assert read_document(config(tmp_path, example), Settings) != Settings()


def test_ci_calls_the_readmes_test_command():
    (command,) = re.findall(r"(?m)^python3.* .*pytest$", (ROOT / "README.md").read_text())
    assert command in (ROOT / ".ci/run").read_text()
