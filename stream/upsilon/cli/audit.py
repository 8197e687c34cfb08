"""`upsilon audit`."""

import click

from upsilon.answers import Audit
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, plain, print_json, print_table
from upsilon.settings import Settings


def _print_audit(result: Audit) -> None:
    click.echo(plain(f"{result.ladder}: {'sound' if result.ok else 'FAILED'}, {result.players:,} players"))
    rows = [*sorted(result.books.items()), ("unexplained", result.unexplained), ("rating sum", result.rating_sum)]
    print_table({"cause": "", "points": "+,.6f"}, rows)
    for fault in result.faults:
        click.echo(plain(f"Fault: {fault}"))


@click.command()
@click.argument("name", metavar="[LADDER]", required=False)
@click.option("--ladder", metavar="NAME", help="The ladder.  [default: all]")
@json_option
@settings_options("http")
def audit(settings: Settings, name: str | None, ladder: str | None, as_json: bool) -> None:
    """Add up the stored ratings, and show the points that each cause has made or destroyed.

    Fails if any point is unexplained, or if the leaderboard differs from the ratings.
    """
    with connect(settings) as client:
        if given := ladder or name:
            names = [given]
        else:  # a damaged ladder is not listed, but the server's own audits know of it
            names = sorted(
                {it.ladder for it in client.ladders()} | {it.ladder for it in client.status().audits if not it.ok}
            )
        results = [client.audit(each) for each in names]
    if as_json:
        print_json(results)
    else:
        for index, result in enumerate(results):
            click.echo("\n" if index else "", nl=False)
            _print_audit(result)
        if not results:
            click.echo("There is no ladder to audit.")
    if failed := [result.ladder for result in results if not result.ok]:
        raise click.ClickException(plain(f"the audit failed for {', '.join(map(repr, failed))}"))
