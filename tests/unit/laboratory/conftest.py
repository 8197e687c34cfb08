import json

import pytest
from click.testing import CliRunner

from upsilon.cli import main


class Command:
    def __call__(self, *arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def refusal(self, *arguments):
        return self(*arguments, fails=True).stderr


@pytest.fixture
def upsilon(tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command()
