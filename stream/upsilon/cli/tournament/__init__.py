"""`upsilon tournament`."""

import click

from upsilon.cli.laboratory import DefaultGroup
from upsilon.cli.tournament.find_best import find_best
from upsilon.cli.tournament.merit import merit
from upsilon.cli.tournament.odds import odds
from upsilon.cli.tournament.scores import scores


@click.group(cls=DefaultGroup, commands=[odds, merit, find_best, scores])
def tournament() -> None:
    """Give the odds and seeding of a tournament, from a FILE of ratings or a live --ladder."""
