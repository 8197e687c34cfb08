"""Real match data, which lies beside the project because its licences differ from ours."""

import gzip
import json
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = ["football", "nfl", "atp", "atp-doubles", "f1", "mcsr"]


def data_file(name):
    if not (DATA / name).exists():
        pytest.skip(f"needs ../shared/data/{name}")
    return DATA / name


def read_set(name):
    with gzip.open(data_file(f"{name}.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]
