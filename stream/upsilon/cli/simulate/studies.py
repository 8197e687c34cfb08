"""Comparisons: of K, of update functions, of smoothing, and the crosstable test."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import astuple

from upsilon.analysis.simulation.settings import League
from upsilon.cli.laboratory import plot_option, say, seed_option
from upsilon.cli.output import json_option, print_json, print_table, progress
from upsilon.cli.simulate.options import league_options, model_options

if TYPE_CHECKING:
    from upsilon.models.common.model import Model


def _numbers(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[float]:
    try:
        return list(dict.fromkeys(float(part) for value in values for part in value.split(",")))
    except ValueError:
        raise click.BadParameter("give numbers with commas between them, as in 8,16,32") from None


k_option = click.option("--k", "ks", multiple=True, callback=_numbers, metavar="K,K...", help="[default: 4 to 128]")
# With fixed strengths the smallest K always wins, which answers nothing.
drifting_league = league_options(strengths="ou", warm_up=2000, rounds=20_000)


@click.command()
@model_options
@k_option
@drifting_league
@plot_option
@json_option
def sweep(models: list["Model"], ks: list[float], league: League, plot: Path | None, as_json: bool) -> None:
    """Find the K with the least error."""
    _compare(models, ks, league, plot, as_json)


@click.command()
@click.option("--alpha", type=float, default=0.25, show_default=True, help="Of the mathematician's update.")
@k_option
@drifting_league
@plot_option
@json_option
def updates(alpha: float, ks: list[float], league: League, plot: Path | None, as_json: bool) -> None:
    """Compare the three Υ, each at its best K.

    They are the physicist's, the mathematician's and the statistician's, which is run capped and uncapped.
    """
    from upsilon.analysis.simulation.studies import update_models

    _compare(update_models(league.win, alpha), ks, league, plot, as_json)


@click.command()
@click.option("--smoothing", "shares", multiple=True, callback=_numbers, metavar="λ,λ...", help="[default: 0.5,0.9]")
@k_option
@drifting_league
@plot_option
@json_option
def smoothing(shares: list[float], ks: list[float], league: League, plot: Path | None, as_json: bool) -> None:
    """Compare the smoothed Z with Elo, each at its best K."""
    from upsilon.analysis.simulation.studies import SMOOTHINGS, smoothing_models

    _compare(smoothing_models(shares or SMOOTHINGS, league.win), ks, league, plot, as_json)


def _compare(models: list["Model"], ks: Sequence[float], league: League, plot: Path | None, as_json: bool) -> None:
    from upsilon.analysis.simulation.studies import KS, sweep_k

    ks = ks or KS
    with progress("Simulating", league.matches * len(models) * len(ks)) as advance:
        sweeps = [sweep_k(model, league, ks, advance) for model in models]
    if as_json:
        print_json(sweeps)
    else:
        say(league.describe())
        say()
        alone = len(sweeps) == 1
        shown = (
            [("best" * (trial is sweeps[0].best), trial) for trial in sweeps[0].trials]
            if alone
            else [(found.model, found.best) for found in sweeps]
        )
        columns = {"K": "g", "error": ",.1f", "theory": ",.1f", "rounds to converge": ",", "mean change": ".1f"}
        print_table(
            {"" if alone else "at its best K": ""} | columns | {"forecast error": ".4f"},
            [(label, *astuple(trial)) for label, trial in shown],
        )
        if alone and sweeps[0].theory_k:
            say(f"The linearised theory puts the best K at {sweeps[0].theory_k:.1f}.")
        if len(ks) > 1 and any(found.best.k in (min(ks), max(ks)) for found in sweeps):
            say("A best K is at the end of those tried, so a better one may lie beyond.")
    if plot:
        from upsilon.analysis.plots.simulations import plot_sweeps

        plot_sweeps(sweeps, league).savefig(plot)


@click.command()
@click.option("--model", "models", metavar="M", multiple=True, help="[default: dual-ratio:sample=50, elo:k=16 and 12]")
@click.option("--strength", type=float, default=0.5, show_default=True, help="The strength component, from 0 to 1.")
@click.option("--players", type=int, default=800, show_default=True)
@click.option("--rounds", type=int, default=1000, show_default=True, help="Each pairs all players at random.")
@seed_option
@plot_option
@json_option
def crosstable(
    models: Sequence[str], strength: float, players: int, rounds: int, seed: int, plot: Path | None, as_json: bool
) -> None:
    """Run Jones's crosstable test of Dual Ratio against Elo."""
    from upsilon.analysis.simulation.crosstable import MODELS, Crosstable, crosstable_test

    table = Crosstable(strength, players, rounds, seed)
    with progress("Simulating", rounds) as advance:
        standings = crosstable_test(table, models or MODELS, advance)
    if as_json:
        print_json(standings)
    else:
        columns = {"model": "", "deviation": ".4f", "Spearman": ".3f"}
        print_table(columns, [(row.model, row.deviation, row.spearman) for row in standings])
        say(f"The random component alone leaves a deviation of about {standings[0].floor:.4f}.")
    if plot:
        from upsilon.analysis.plots.simulations import plot_crosstable

        plot_crosstable(standings, table).savefig(plot)
