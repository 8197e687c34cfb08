"""The manual keeps up with the settings."""

import re
from dataclasses import fields
from pathlib import Path

from upsilon.settings import Settings, variable


def test_each_setting_has_a_row():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert set(re.findall(r"^\| `(UPSILON_\w+)`", page, re.MULTILINE)) == {variable(it.name) for it in fields(Settings)}
