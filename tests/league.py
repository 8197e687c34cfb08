"""A stream of duels whose right ratings are known."""

import random
from collections import defaultdict

import orjson
import pytest

from tests.background import repeating
from tests.installation import duel, until
from upsilon.errors import UpsilonError


class League:
    """Sends duels, and keeps what textbook Elo makes of them."""

    def __init__(self, installation, ladders):
        self.installation, self.ladders, self.random = installation, ladders, random.Random(1)
        self.ratings = {ladder: defaultdict(lambda: 1500.0) for ladder in ladders}
        self.rounds, self.producer = 0, installation.producer()

    def play(self, rounds):
        for _ in range(rounds):
            self.rounds += 1
            for ladder, ratings in self.ratings.items():
                winner, loser = (f"p{number}" for number in self.random.sample(range(30), 2))
                gain = 32 / (1 + 10 ** ((ratings[winner] - ratings[loser]) / 400))
                ratings[winner] += gain
                ratings[loser] -= gain
                event = orjson.dumps(duel(self.rounds, ladder, winner, loser))
                self.producer.produce(self.installation.topic, event, ladder)
        assert self.producer.flush(60) == 0

    def playing(self):
        return repeating(lambda: self.play(10), 0.02)

    def rated(self, ladder):
        try:
            return self.installation.client.ladder(ladder).matches
        except UpsilonError:
            return 0

    def advance(self):
        """Returns once every ladder has rated a match that is yet to be sent."""
        sent = self.rounds
        until(lambda: all(self.rated(ladder) > sent for ladder in self.ladders))

    def check(self):
        for ladder, expected in self.ratings.items():
            until(lambda: self.rated(ladder) == self.rounds, what=f"all of {ladder}")  # noqa: B023
            assert self.installation.ratings(ladder) == pytest.approx(dict(expected), abs=0.001)
            assert self.installation.client.audit(ladder).ok
        assert all(role.process.poll() is None for role in self.installation.roles)
