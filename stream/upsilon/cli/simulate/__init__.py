"""`upsilon simulate`."""

import click

from upsilon.cli.laboratory import DefaultGroup
from upsilon.cli.simulate.run import run
from upsilon.cli.simulate.studies import crosstable, smoothing, sweep, updates


@click.group(cls=DefaultGroup, commands=[run, sweep, updates, smoothing, crosstable])
def simulate() -> None:
    """Simulate a league whose true strengths are known, and see how near the ratings come."""
