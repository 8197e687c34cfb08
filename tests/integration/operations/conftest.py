"""Commands are run in this process, against the shared server: starting Python for each would take most of the time."""

import json

import pytest
from click.testing import CliRunner

from upsilon.cli import main


def run_command(installation, *arguments, input=None, fails=False):
    environment = {"UPSILON_HTTP": f"127.0.0.1:{installation.port}", "UPSILON_KAFKA": None, "UPSILON_REDIS": None}
    done = CliRunner().invoke(main, list(map(str, arguments)), input, environment, catch_exceptions=False)
    assert bool(done.exit_code) == fails, done.output
    return json.loads(done.stdout) if "--json" in arguments and not fails else done.output


@pytest.fixture
def upsilon(live):
    """Gives a command's output, parsed if it has --json. With `fails`, the command must fail."""
    return lambda *arguments, **named: run_command(live, *arguments, **named)
