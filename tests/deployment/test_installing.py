"""Installed as a user would, in a new environment outside the checkout."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.installation import duel, until
from tests.up import post, up

ROOT = Path(__file__).parents[2]


def as_wheel(pip, folder):
    subprocess.run([pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    return f"{wheel}[local]"


def from_git(_pip, folder):
    """The last commit, so a file that was never added is missed."""
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    return f"upsilon-ratings[local] @ git+file://localhost{folder}/clone"  # older pips need the host


@pytest.mark.long
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("requirement", [as_wheel, from_git])
def test_the_demo_runs_with_its_page_and_its_scripts(requirement, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip, upsilon = (tmp_path / "venv" / "bin" / name for name in ("pip", "upsilon"))
    subprocess.run([pip, "install", "--quiet", "--no-compile", requirement(pip, tmp_path)], check=True)

    def data_files(package):
        names = {path.relative_to(package) for path in package.rglob("*") if path.is_file()}
        return {name for name in names if "__pycache__" not in name.parts and name.suffix != ".py"}

    (installed,) = (tmp_path / "venv").glob("lib/*/site-packages/upsilon")
    assert data_files(installed) == data_files(ROOT / "stream" / "upsilon")

    environment = {name: value for name, value in os.environ.items() if not name.startswith(("UPSILON_", "PYTHON"))}
    with up(tmp_path, "--demo", environment=environment, command=[upsilon]) as role:
        needed = re.findall(r'(?:src|href)="([^"#]+\.(?:js|css))"', role.page("/").text)
        assert needed and all(role.page(f"/{path.lstrip('/')}").is_success for path in needed)
        assert post(role, duel(1, "chess", "ann", "bo"))["rated"] == 1
        assert role.page("/v1/ladders/chess/leaderboard").json()["players"][0]["rating"] == 1516
        assert role.page("/v1/ladders/chess/audit").json()["ok"]
        until(lambda: "simulated" in role.page("/v1/ladders").text)
        role.process.send_signal(signal.SIGINT)
    assert role.process.returncode == 0 and "Traceback" not in role.log.read_text()
