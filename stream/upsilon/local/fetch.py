"""Fetches programs into the user's cache folder, once. Later calls need neither the network nor the fetchers."""

import asyncio
import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import quote

import platformdirs

from upsilon.errors import Unavailable, UpsilonError

KAFKA_VERSION = "4.3.1"
KAFKA_LOGGER = "org.slf4j:slf4j-simple:1.7.36"
REDIS = "redis-server ==8.8.0"
JAVA = "openjdk ==25.0.2"
OLDEST_JAVA = 17  # what a Kafka 4 broker needs


def conda_program(spec: str, name: str) -> Path:
    """The program `name` of the conda-forge package that matches `spec`, such as "valkey-server 9.*"."""
    return _fetched(spec, partial(_install_conda_package, spec)) / "bin" / name


def java() -> Path:
    """The Java on PATH if it is new enough, otherwise one of our own."""
    if found := shutil.which("java"):
        banner = subprocess.run([found, "-version"], capture_output=True).stderr
        version = re.search(rb'version "(\d+)', banner)
        if version and int(version[1]) >= OLDEST_JAVA:
            return Path(found).absolute()
    return conda_program(JAVA, "java")


def classpath(artifact: str) -> str:
    """The jars of one of Apache Kafka's Maven artifacts, such as "kafka-streams", with all that it needs."""
    coordinates = [f"org.apache.kafka:{artifact}:{KAFKA_VERSION}", KAFKA_LOGGER]
    folder = _fetched(f"{artifact} {KAFKA_VERSION}", partial(_download_jars, coordinates))
    return os.pathsep.join(str(folder / jar) for jar in (folder / "jars").read_text().splitlines())


def _fetched(package: str, fill: Callable[[Path], None]) -> Path:
    """The package's cache folder. It is filled in place, because conda packages cannot be moved once installed."""
    folder = platformdirs.user_cache_path("upsilon") / "programs" / quote(re.sub(" (==)?", "-", package), safe="")
    complete = folder / ".complete"
    if complete.exists():
        return folder
    print(f"Fetching {package} into {folder} (first use only)", file=sys.stderr, flush=True)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(folder, ignore_errors=True)  # what an interrupted fetch left may be cut short
                folder.mkdir()
                fill(folder)
                complete.touch()
    except ModuleNotFoundError as error:
        raise UpsilonError(
            f"The embedded Kafka and Redis need the `local` extra ({error}): pip install 'upsilon-ratings[local]'. "
            "To use your own servers instead, set UPSILON_KAFKA and UPSILON_REDIS."
        ) from error
    except Exception as error:  # neither fetcher has a base class for its errors
        raise Unavailable(f"Could not fetch {package}: {error}") from error
    return folder


def _install_conda_package(spec: str, folder: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, show_progress=True)

    asyncio.run(install())


def _download_jars(coordinates: list[str], folder: Path) -> None:
    from jgo.maven import MavenContext
    from rich.console import Console
    from rich.progress import Progress

    # jgo trusts any file that it finds, even half of one, so it gets a repository of its own and not ~/.m2.
    maven = MavenContext(repo_cache=folder)
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Finding jars", total=None)
        wanted, needed = maven.resolver.resolve([maven.create_dependency(name) for name in coordinates])
        artifacts = [each.artifact for each in (*wanted, *needed) if each.scope not in ("test", "provided")]
        progress.update(task, description="Downloading jars")
        with ThreadPoolExecutor(4) as downloads:
            paths = downloads.map(lambda artifact: artifact.resolve(), artifacts)
            jars = [str(path.relative_to(folder)) for path in progress.track(paths, len(artifacts), task_id=task)]
    (folder / "jars").write_text("\n".join(jars))
