import random

import pytest

from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.ladder import Ladder


@pytest.fixture(scope="session")
def play():
    """Rates matches, and returns their table and what the forecaster made of them."""

    def play(ladder, matches):
        batch = tabulate(flatten(matches, ladder.policies.is_fixed))
        batch.table.seats["player"] = ladder.meet(batch.names)
        return batch.table, ladder.rate(batch.table)[ladder.head.rules.forecaster]

    return play


@pytest.fixture(scope="session")
def history():
    """Players 0 to 249, some busy and some hardly seen, with draws, a home side and two kinds of match."""
    rng = random.Random(1)
    strengths, matches = [rng.gauss(0, 1.2) for _ in range(250)], []
    for number in range(4000):
        players = rng.sample(range(rng.choice([30, 100, 250])), rng.choice([2, 2, 4, 5]))
        teams = tuple(players[::2]), tuple(players[1::2])
        first, second = (sum(strengths[p] for p in team) / len(team) + rng.gauss(0, 1) for team in teams)
        ranks = (1, 1) if abs(first - second) < 0.2 else (1, 2) if first + 0.3 > second else (2, 1)
        matches.append(Match(number, "l", teams, ranks, at=number * 3600.0, home=0, kind=rng.choice(["cup", None])))
    return matches


@pytest.fixture(scope="session", params=["elo", "adaptive"])
def ladder(request, play, history):
    """Shared, so not to be changed. Players from 250 on are newcomers."""
    ladder = Ladder.of_model(request.param)
    play(ladder, history)
    return ladder
