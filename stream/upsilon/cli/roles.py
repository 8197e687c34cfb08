"""The commands that keep running."""

import os
import signal
import threading
from collections.abc import Coroutine
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from upsilon.cli.connecting import settings_options
from upsilon.settings import Settings

_EXIT_SECONDS = 15


def _run_until_signalled(role: Coroutine[Any, Any, None], deadline: bool = True) -> None:
    import asyncio

    import uvloop

    from upsilon.logs import start_logging

    async def supervise() -> None:
        task = asyncio.ensure_future(role)

        def stop() -> None:
            if not task.cancelling():
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop)
        await asyncio.wait([task])
        if deadline:
            # Faust's threads have been known to hang at exit, and a replay in a thread cannot be stopped.
            timer = threading.Timer(_EXIT_SECONDS, os._exit, [int(not task.cancelled())])
            timer.daemon = True
            timer.start()
        if not task.cancelled():
            task.result()

    start_logging()
    uvloop.run(supervise())


@click.command()
@settings_options()
def worker(settings: Settings) -> None:
    """Rate the matches on the topic. Any number of workers may run."""
    from upsilon.server.roles import run_worker

    settings.require("kafka")
    _run_until_signalled(run_worker(settings))


@click.command()
@settings_options()
def serve(settings: Settings) -> None:
    """Answer HTTP: the API, the web page and the metrics."""
    from upsilon.server.roles import run_server

    _run_until_signalled(run_server(settings))


@click.command()
@click.option("--demo", is_flag=True, help="Keep a simulated league playing.")
@click.option(
    "--data-dir", type=click.Path(file_okay=False, path_type=Path), help="Where the embedded servers keep their data."
)
@settings_options()
def up(settings: Settings, demo: bool, data_dir: Path | None) -> None:
    """Run the worker and the server, with embedded Kafka and Redis unless their settings are given."""
    from upsilon.local import LocalStack, default_data_dir

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, servers = data_dir or default_data_dir(), []
    with ExitStack() as stack:
        if not (settings.kafka and settings.redis):
            local = stack.enter_context(LocalStack(folder, kafka=not settings.kafka, redis=not settings.redis))
            settings = replace(settings, kafka=local.kafka.address if local.kafka else settings.kafka)
            settings = replace(settings, redis=local.redis.url if local.redis else settings.redis)
            servers = [server for server in (local.kafka, local.redis) if server]
        from upsilon.server.together import run_together

        def announce() -> None:
            lines = ["Upsilon is up. Ctrl-C stops it.", f"  Web page  http://{settings.http}/"]
            lines += [f"  API       http://{settings.http}/openapi.json", f"  Metrics   http://{settings.http}/metrics"]
            lines += [f"  Kafka     {settings.kafka}, topic {settings.matches_topic}"]
            lines += [f"  Redis     {local.redis.url}"] if servers and local.redis else []
            lines += [f"  Data      {folder}"] if servers else []
            lines += ['A simulated league is playing in the ladders named "simulated-...".'] if demo else []
            click.echo("\n".join(lines))

        def servers_alive() -> None:
            for server in servers:
                if not server.alive:
                    raise server.failure("stopped")

        _run_until_signalled(run_together(settings, demo, announce, servers_alive), deadline=False)
