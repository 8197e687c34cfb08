"""`upsilon doctor`: checks of the servers that the settings name."""

import logging
from collections.abc import Awaitable, Callable

import click

from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, plain, print_json
from upsilon.errors import UpsilonError
from upsilon.findings import Finding
from upsilon.settings import Settings

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@json_option
@settings_options()
def doctor(settings: Settings, as_json: bool) -> None:
    """Check connections, rights, retention, compaction, eviction and persistence, and say how to mend each.

    It changes nothing. The status is 1 if there is a fault, which would also stop a worker at its start.
    With neither Kafka nor Redis set, it checks that the server at UPSILON_HTTP answers.
    """
    for library in ("aiokafka", "redis"):
        logging.getLogger(library).setLevel(logging.CRITICAL)  # they would log what the findings say
    if settings.kafka or settings.redis:
        findings = _check("Kafka", _check_kafka, settings) + _check("Redis", _check_redis, settings)
    else:
        findings = [_check_server(settings)]
    if as_json:
        print_json(findings)
    else:
        for it in findings:
            click.echo(f"{click.style(it.level.ljust(8), _COLOURS[it.level])} {plain(f'{it.subject}: {it.detail}')}")
            if it.remedy:
                click.echo(f"{'':8} {it.remedy}")
    if any(it.level == "fault" for it in findings):
        raise click.exceptions.Exit(1)


def _check(server: str, check: Callable[[Settings], Awaitable[list[Finding]]], settings: Settings) -> list[Finding]:
    import uvloop

    async def run() -> list[Finding]:
        return await check(settings)

    try:
        return uvloop.run(run())
    except UpsilonError as error:
        return [Finding("fault", server, str(error), f"Check the server, and the settings UPSILON_{server.upper()}*")]


async def _check_kafka(settings: Settings) -> list[Finding]:
    from upsilon.pipeline.checkup import check_kafka

    return await check_kafka(settings)


async def _check_redis(settings: Settings) -> list[Finding]:
    from upsilon.store.checkup import check_redis
    from upsilon.store.connection import Store

    store = Store(settings)
    try:
        return await check_redis(store)
    finally:
        await store.close()


def _check_server(settings: Settings) -> Finding:
    remedy = "To check Kafka and Redis themselves, set UPSILON_KAFKA and UPSILON_REDIS"
    try:
        with connect(settings) as client:
            client.ladders()
    except UpsilonError as error:
        return Finding("fault", "Server", str(error), remedy)
    return Finding("ok", "Server", f"{settings.http} answers, and reads Redis", remedy)
