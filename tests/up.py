"""Running `upsilon up` for the length of a block."""

import os
from contextlib import contextmanager, suppress

import httpx
import psutil

from tests.installation import UPSILON, Role, until


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE and process.is_running()
    return False


@contextmanager
def up(folder, *arguments, environment=None, command=UPSILON):
    """When the block has ended it, nothing that it started may be left."""
    environment = environment or {name: value for name, value in os.environ.items() if not name.startswith("UPSILON_")}
    role = Role([*command, "up", "--data-dir", str(folder / "data"), *arguments], environment, folder)
    try:
        until(lambda: role.ready() and "Upsilon is up" in role.log.read_text(), 280)
        parent = psutil.Process(role.process.pid)
        role.family = [parent, *parent.children(recursive=True)]
        yield role
        role.process.wait(120)
        until(lambda: not any(map(running, role.family)), what="the last child to end")
    finally:
        role.kill()


def post(role, match, **options):
    url = f"http://{role.address}/v1/matches?wait=true"
    return httpx.post(url, json=match, trust_env=False, timeout=60, **options).json()
