"""The files in deploy/schemas are current, and describe what really travels on the topics."""

from pathlib import Path

import orjson
import pytest
from jsonschema import Draft202012Validator

from tests.installation import duel, until
from upsilon import schemas

FOLDER = Path(__file__).parents[2] / "deploy" / "schemas"


def validator(name):
    schema = orjson.loads((FOLDER / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_files_are_current():
    shipped = {path.name: path.read_bytes() for path in FOLDER.iterdir()}
    assert shipped == schemas.files(), "run `python -m upsilon.schemas deploy/schemas`"


@pytest.mark.parametrize(
    "change", [{"teams": [["ann"]]}, {"teams": [["ann"], []]}, {"id": ""}, {"ranks": ["1", "2"]}, {"weight": -1}]
)
def test_a_bad_match_does_not_fit(change):
    good = duel("m1", "chess", "ann", "bo", at="2026-05-01T12:00:00Z", unknown_field=1)
    assert validator("match").is_valid(good) and not validator("match").is_valid(good | change)


def test_real_records_fit(live, ladder):
    def records(topic):
        return [orjson.loads(it.value()) for it in live.read_topic(topic) if it.key() == ladder.encode()]

    def changes():
        return [change for record in records("rating-changes") for change in record["changes"]]

    live.produce([duel(3, ladder, "a", "a")])
    live.http.post("/v1/matches?wait=true", json=[duel(1, ladder, "a", "b"), duel(2, ladder, "a", "c")])
    live.run("erase", "b", "--ladder", ladder, "--wait")
    until(lambda: any(change["after"] is None for change in changes()))

    *matches, action = records("matches")
    for name, found in [
        ("match", matches),
        ("action", [action]),
        ("rating-changes", records("rating-changes")),
        ("dead-letter", until(lambda: records("dead-letters"))),
    ]:
        assert [error.message for record in found for error in validator(name).iter_errors(record)] == []
    assert {tuple(sorted(change)) for change in changes()} == {tuple(sorted(schemas.RatingChange.__struct_fields__))}
    assert not validator("action").is_valid(action | {"type": "void"})
