"""Commands are run in this process, against the shared server: starting Python for each would take most of the time."""

import json
from collections import defaultdict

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


def everyone(installation, ladder):
    """The ratings of those on the leaderboard and off it."""
    return {player.player: player.rating for player in installation.client.everyone(ladder)}


def followed(installation):
    """By ladder, the ratings that a consumer of rating-changes holds if it keeps each player's last `after`."""
    ladders = defaultdict(dict)
    for message in installation.read_topic("rating-changes"):
        record = json.loads(message.value())
        ladders[record["ladder"]] |= {change["player"]: change["after"] for change in record["changes"]}
    return {name: {player: it for player, it in last.items() if it is not None} for name, last in ladders.items()}
