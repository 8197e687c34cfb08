"""The commands that keep running."""

import logging
import os
import signal
import threading
from collections.abc import Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from upsilon.cli.connecting import settings_options
from upsilon.errors import UpsilonError
from upsilon.logs import start_logging
from upsilon.settings import Settings

if TYPE_CHECKING:
    from upsilon.local import LocalStack

log = logging.getLogger(__name__)

_EXIT_SECONDS = 15


def _run_until_signalled(role: Coroutine[Any, Any, None], settings: Settings, seconds: float = _EXIT_SECONDS) -> None:
    import asyncio

    import uvloop

    def give_up(error: BaseException | None) -> None:
        if error:
            log.critical("%s", error, exc_info=None if isinstance(error, UpsilonError) else error)
        os._exit(1 if error else 0)

    def exit_in_time(error: BaseException | None = None) -> None:
        """Faust's threads have been known to hang at exit, and a replay in a thread cannot be stopped."""
        timer = threading.Timer(seconds, give_up, [error])
        timer.daemon = True
        timer.start()

    async def supervise() -> None:
        task = asyncio.ensure_future(role)

        def stop() -> None:
            if not task.cancelling() and task.cancel():
                exit_in_time()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop)
        await asyncio.wait([task])
        if not task.cancelled():
            exit_in_time(task.exception())
            task.result()

    try:
        uvloop.run(supervise())
    except Exception as error:
        explained = isinstance(error, UpsilonError)
        if explained and settings.log_format == "text":
            raise
        log.critical("%s", error, exc_info=not explained)
        raise click.exceptions.Exit(1) from None


@click.command()
@click.option("--gate", type=int, hidden=True, help="A file descriptor to read to its end before connecting.")
@settings_options()
def worker(settings: Settings, gate: int | None) -> None:
    """Rate the matches on the topic. Any number of workers may run."""
    settings.require("kafka")
    start_logging(settings)
    from upsilon.server.roles import run_worker

    _run_until_signalled(run_worker(settings, gate), settings)


@click.command()
@settings_options()
def serve(settings: Settings) -> None:
    """Answer HTTP: the API, the web page and the metrics."""
    start_logging(settings)
    from upsilon.server.roles import run_server

    _run_until_signalled(run_server(settings), settings)


@click.command()
@click.option("--demo", is_flag=True, help="Keep a simulated league playing.")
@click.option(
    "--data-dir", type=click.Path(file_okay=False, path_type=Path), help="Where the embedded servers keep their data."
)
@settings_options()
def up(settings: Settings, demo: bool, data_dir: Path | None) -> None:
    """Run the worker and the server, with embedded Kafka and Redis unless their settings are given."""
    from upsilon.local import LocalStack, default_data_dir
    from upsilon.local.worker import WorkerProcess
    from upsilon.server.access import Access

    start_logging(settings)
    Access(settings)  # refuses an open door before anything is fetched or started
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    local = LocalStack(data_dir or default_data_dir(), kafka=not settings.kafka, redis=not settings.redis)
    settings = local.applied_to(settings)
    with ExitStack() as stack:
        rating = stack.enter_context(WorkerProcess(settings))
        if local.servers:
            stack.enter_context(local.launched())
        from upsilon.server import app  # noqa: F401  slow to import, so while Kafka starts
        from upsilon.server.together import run_together

        local.wait_until_ready()
        together = run_together(settings, rating, local.servers, demo, lambda: _announce(settings, local, demo))
        _run_until_signalled(together, settings, 6 * _EXIT_SECONDS)  # the servers have their data to save


def _announce(settings: Settings, local: "LocalStack", demo: bool) -> None:
    lines = ["Upsilon is up. Ctrl-C stops it.", f"  Web page  http://{settings.http}/"]
    lines += [f"  API       http://{settings.http}/openapi.json", f"  Metrics   http://{settings.http}/metrics"]
    lines += [f"  Kafka     {settings.kafka}, topic {settings.matches_topic}"]
    lines += [f"  Redis     {local.redis.url}"] if local.redis else []
    lines += [f"  Data      {local.data_dir}"] if local.servers else []
    lines += ['A simulated league is playing in the ladders named "simulated-...".'] if demo else []
    click.echo("\n".join(lines))
