import subprocess
import sys

import msgspec
import pytest

from upsilon.errors import Refusal
from upsilon.matchmaking.requests import BalanceRequest, PairingsRequest, PredictRequest


def singles(count):
    return [[i] for i in range(count)]


def tickets(count, **fields):
    return [{"id": i, "players": [i], **fields} for i in range(count)]


@pytest.mark.parametrize(
    ("kind", "body", "words", "reason"),
    [
        (PredictRequest, {"teams": singles(2001)}, "limit is 2,000", "too_large"),
        (PredictRequest, {"teams": singles(2), "home": 2}, "home is 2", "invalid"),
        (PredictRequest, {"teams": [["a\n"], ["b"]]}, "control character", "invalid"),
        (PredictRequest, {"teams": singles(2), "kind": "k" * 257}, "limit is 256", "too_large"),
        (BalanceRequest, {"parties": singles(201)}, "limit is 200", "too_large"),
        (BalanceRequest, {"parties": [[1], ["1"]]}, "'1' appears twice", "repeated_player"),
        (BalanceRequest, {"parties": singles(2), "apart": [[0, 5]]}, "'5', who is in no party", "invalid"),
        (BalanceRequest, {"parties": singles(2), "apart": [[0, 1]] * 2001}, "limit is 2,000", "too_large"),
        (PairingsRequest, {"tickets": tickets(10_001)}, "limit is 10,000", "too_large"),
        (PairingsRequest, {"tickets": tickets(2, id=1)}, "ticket '1' appears twice", "invalid"),
        (PairingsRequest, {"tickets": tickets(2, players=["a"])}, "'a' appears twice", "repeated_player"),
        (PairingsRequest, {"tickets": tickets(1, players=[1, 2])}, "team_size is 1", "invalid"),
        (PairingsRequest, {"tickets": [], "teams": 4, "team_size": 51}, "limit is 200", "too_large"),
        (PairingsRequest, {"tickets": tickets(3, exclude=[0] * 70_000)}, "limit is 200,000", "too_large"),
        (
            PairingsRequest,
            {"tickets": [{"id": i, "players": [i], "regions": [f"r{i}"]} for i in range(65)]},
            "65 regions",
            "too_large",
        ),
    ],
)
def test_an_unsound_request_is_refused_with_its_cause(kind, body, words, reason):
    with pytest.raises(Refusal, match=words) as refusal:
        msgspec.convert(body, kind).players()
    assert refusal.value.reason == reason


def test_a_misspelt_field_is_refused():
    with pytest.raises(msgspec.ValidationError, match="teamsize"):
        msgspec.convert({"tickets": [], "teamsize": 5}, PairingsRequest)
    with pytest.raises(msgspec.ValidationError, match="region"):
        msgspec.convert({"tickets": tickets(1, region="eu")}, PairingsRequest)


@pytest.mark.parametrize("at", ["2026-05-01T12:00:00Z", 1777636800, 1777636800000])
def test_at_is_read_as_in_a_match(at):
    assert msgspec.convert({"teams": singles(2), "at": at}, PredictRequest).seconds() == 1777636800


def test_everyday_requests_are_small_and_searches_large():
    assert not msgspec.convert({"parties": singles(10)}, BalanceRequest).is_large()
    assert msgspec.convert({"parties": singles(9), "teams": 3}, BalanceRequest).is_large()
    assert not msgspec.convert({"tickets": tickets(10)}, PairingsRequest).is_large()
    assert msgspec.convert({"tickets": tickets(1000)}, PairingsRequest).is_large()


def test_a_client_can_import_requests_without_numpy():
    code = "import sys, upsilon.matchmaking.requests; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
