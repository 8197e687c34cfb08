"""The commands that act from now on: adjust, season, rename, erase and delete."""

import click

from upsilon.cli.acting import Operator, action_options
from upsilon.cli.choosing import named_ladder_option
from upsilon.cli.output import plain


@click.command()
@click.argument("player")
@named_ladder_option
@click.option("--by", type=float, metavar="POINTS", help="Add these points; negative takes them away.")
@click.option("--to", type=float, metavar="RATING", help="Set the rating.")
@click.option("--hide/--show", "hidden", default=None, help="Take the player off the leaderboard, or put them back.")
@action_options
def adjust(
    operator: Operator, player: str, ladder: str, by: float | None, to: float | None, hidden: bool | None
) -> None:
    """Change a player's rating by hand. The points are booked as an adjustment."""
    if (by, to, hidden).count(None) != 2:
        raise click.UsageError("give one of --by, --to, --hide and --show")
    operator.act(ladder, "adjust", player=player, by=by, to=to, hidden=hidden)


@click.command()
@named_ladder_option
@click.option(
    "--keep",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="SHARE",
    help="The share of their distance from the mean that players keep.  [default: 0, a full reset]",
)
@action_options
def season(operator: Operator, ladder: str, keep: float) -> None:
    """End the season: archive the leaderboard, then reset the ratings. `upsilon top --season 1` reads it back."""
    operator.act(ladder, "season", keep=keep)


@click.command()
@click.argument("player")
@click.argument("to", metavar="NEW_ID")
@named_ladder_option
@action_options
def rename(operator: Operator, player: str, to: str, ladder: str) -> None:
    """Change a player's id, in their history too."""
    operator.act(ladder, "rename", player=player, to=to)


@click.command()
@click.argument("player")
@click.option("--ladder", metavar="NAME", help="The ladder.")
@click.option("--all-ladders", is_flag=True, help="Every ladder, instead of one.")
@action_options
def erase(operator: Operator, player: str, ladder: str | None, all_ladders: bool) -> None:
    """Remove a player's id from everything in Redis. Opponents keep their ratings; Kafka keeps the events."""
    if bool(ladder) == all_ladders:
        raise click.UsageError("give one of --ladder and --all-ladders")
    for name in [ladder] if ladder else [info.ladder for info in operator.client.ladders()]:
        operator.act(name, "erase", player=player)


@click.command()
@click.argument("name", metavar="[LADDER]", required=False)
@click.option("--ladder", metavar="NAME", help="The ladder.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@action_options
def delete(operator: Operator, name: str | None, ladder: str | None, yes: bool) -> None:
    """Delete a ladder, with its players, history and settings. A rebuild does not bring it back."""
    if not (ladder := ladder or name):
        raise click.UsageError("name the ladder")
    if not (yes or operator.dry_run):
        info = operator.client.ladder(ladder)
        question = f"Delete {ladder}, with {info.players:,} players and {info.matches:,} matches?"
        click.confirm(plain(question), abort=True, err=True)
    operator.act(ladder, "delete")
