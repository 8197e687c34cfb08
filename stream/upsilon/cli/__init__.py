"""The `upsilon` command. A command's module is imported only when it is named, so that start-up stays quick."""

from importlib import import_module
from typing import Any

import click

from upsilon.errors import UpsilonError

# Heading, then for each command: where it is, and its line in the help.
COMMANDS = {
    "Run": {
        "up": ("roles:up", "Run the worker and the server, on embedded Kafka and Redis."),
        "worker": ("roles:worker", "Rate the matches on the topic."),
        "serve": ("roles:serve", "Answer HTTP: the API, the web page and the metrics."),
        "publish": ("publish:publish", "Send files of matches to be rated."),
        "doctor": ("doctor:doctor", "Check Kafka and Redis, and say how to mend them."),
    },
    "Ask": {
        "top": ("queries:top", "Show a leaderboard."),
        "player": ("queries:player", "Show a player's rating and latest changes."),
        "predict": ("matchmaking:predict", "Give each team's chance of winning."),
        "balance": ("matchmaking:balance", "Split a lobby into the fairest teams."),
        "audit": ("audit:audit", "Add up the stored ratings and check them against the books."),
        "export": ("transfer:export", "Write a ladder's ratings or history as CSV or JSON."),
    },
    "Operate": {
        "ladder": ("ladders:ladder", "List ladders; show or change one's models and policies."),
        "template": ("ladders:template", "Give new ladders their settings by name pattern."),
        "void": ("corrections:void", "Undo matches, as if they had never been played."),
        "correct": ("corrections:correct", "Replace a match's result."),
        "refund": ("corrections:refund", "Void a cheater's matches and take them off the board."),
        "merge": ("corrections:merge", "Join two ids of one player."),
        "adjust": ("upkeep:adjust", "Change a rating by hand."),
        "import": ("transfer:import_ratings", "Bring in ratings from another system."),
        "season": ("upkeep:season", "Archive the leaderboard and reset the ratings."),
        "rename": ("upkeep:rename", "Change a player's id."),
        "erase": ("upkeep:erase", "Remove a player's id from everything in Redis."),
        "delete": ("upkeep:delete", "Delete a ladder."),
        "dead-letters": ("dead_letters:dead_letters", "List refused events, or write them out to mend."),
        "rebuild": ("recovery:rebuild", "Rate a ladder again from the topic; compare, then switch."),
        "trim": ("recovery:trim", "Free Redis memory by dropping old history."),
        "keys": ("keys:keys", "Check the admin keys against the actions on the topic."),
        "resume": ("recovery:resume", "Let a stopped worker go on from another place in the topic."),
    },
    "Study, with no servers": {
        "rate": ("rate:rate", "Rate a file of matches."),
        "backtest": ("backtest:backtest", "Compare how well models forecast a file."),
        "tune": ("tune:tune", "Find a model's best parameters for a file."),
        "fit": ("fit:fit", "Fit Bradley–Terry strengths, with standard errors."),
        "simulate": ("simulate:simulate", "Simulate a league with known strengths."),
        "tournament": ("tournament:tournament", "Give the odds and seeding of a tournament."),
    },
}
_PLACES = {name: place for section in COMMANDS.values() for name, (place, _) in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _PLACES:
            return None
        module, _, name = _PLACES[cmd_name].partition(":")
        return getattr(import_module(f"upsilon.cli.{module}"), name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(12), summary) for name, (_, summary) in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (UpsilonError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    "upsilon", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="upsilon-ratings")
def main() -> None:
    """Ratings, forecasts and fair matches from a stream of match results."""
