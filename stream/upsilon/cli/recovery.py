"""The commands for when something has gone wrong: rebuild, trim and resume."""

import asyncio

import click

from upsilon.cli.acting import Operator, action_options
from upsilon.cli.choosing import named_ladder_option
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, note, plain, print_json, print_table
from upsilon.settings import Settings


@click.command()
@named_ladder_option
@click.option("--model", metavar="MODEL", help="Publish this model instead, as if it had rated every match.")
@click.option("--from-scratch", is_flag=True, help="For a damaged ladder: drop it from Redis first, and read it anew.")
@action_options
def rebuild(operator: Operator, ladder: str, model: str | None, from_scratch: bool) -> None:
    """Rate a ladder again from the topic, beside its live data, then switch to the result at once.

    --dry-run compares the two and does not switch.
    """
    if not from_scratch:
        operator.act(ladder, "rebuild", model=model)
        return
    if model or operator.dry_run:
        raise click.UsageError("--from-scratch goes with neither --model nor --dry-run")
    outcome = operator.client.discard(ladder)
    if operator.wait:  # this is behind all of the ladder's events, and changes nothing
        operator.dry_run = True
        operator.send(ladder, "configure", settings={})
        outcome.status = "applied"
    if operator.as_json:
        print_json(outcome)
    else:
        click.echo(plain(f"Dropped {ladder}; the workers {'have rated' if operator.wait else 'will rate'} it again."))


@click.command()
@click.option("--ladder", metavar="NAME", help="The ladder.  [default: all]")
@click.option("--keep-matches", type=click.IntRange(min=0), required=True, metavar="COUNT", help="The latest to keep.")
@json_option
@settings_options("http")
def trim(settings: Settings, ladder: str | None, keep_matches: int, as_json: bool) -> None:
    """Drop old history and match ids from Redis, even when it is full. Ratings stay as they are.

    A dropped match can no longer be voided, and counts twice if it is published again.
    """
    with connect(settings) as client:
        names = [ladder] if ladder else [info.ladder for info in client.ladders()]
        results = [client.trim(name, keep_matches) for name in names]
    if as_json:
        print_json(results)
    else:
        rows = ([it.ladder, it.matches_dropped, it.matches_kept] for it in results)
        print_table({"ladder": "", "matches dropped": ",d", "matches kept": ",d"}, rows)


@click.command()
@click.option("--partition", type=click.IntRange(min=0), help="The partition.  [default: each that cannot go on]")
@click.option("--offset", type=click.IntRange(min=0), help="Where to go on.  [default: the first that Kafka holds]")
@click.option("--dry-run", is_flag=True, help="Only say what is wrong.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
@settings_options("kafka", "redis", "topic")
def resume(
    settings: Settings, partition: int | None, offset: int | None, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Let workers go on where the topic has lost events that they need, or was created anew.

    It needs Kafka and Redis, but no server. What is passed over is never rated.
    """
    from upsilon.pipeline.resuming import apply_restarts, plan_restarts

    if offset is not None and partition is None:
        raise click.UsageError("--offset needs --partition")
    restarts = asyncio.run(plan_restarts(settings, partition, offset))
    if as_json:
        print_json(restarts)
    elif restarts:
        rows = ([it.partition, it.stopped_at, it.offset, it.fault] for it in restarts)
        print_table({"partition": "d", "stopped at": ",d", "goes on at": ",d", "because": ""}, rows)
    if not restarts:
        note("Every partition can go on from where it is.")
    elif not dry_run:
        if not yes:
            click.confirm("Go on from there? The ladders concerned can then not be rebuilt.", abort=True, err=True)
        asyncio.run(apply_restarts(settings, restarts))
        note("Done. Start the workers again.")
