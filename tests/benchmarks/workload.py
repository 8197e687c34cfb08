"""Write a seeded stream of matches as JSON lines: one-on-one unless told otherwise.

Activity is log-normal, as on real ladders: a few players play most matches.
Results follow hidden strengths, so forecasts have something to learn.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import orjson

START = np.datetime64("2026-01-01T00:00:00")


@dataclass(frozen=True)
class Shape:
    """5v5 is `team_size=5`; a free-for-all of 100 is `teams=100`."""

    ladders: int = 1
    players: int = 100_000  # in each ladder
    teams: int = 2
    team_size: int = 1

    def __post_init__(self):
        if self.ladders < 1 or self.teams < 2 or self.team_size < 1 or self.players < self.seats:
            raise ValueError(f"{self} needs a ladder, two teams or more, and enough players to fill a match")

    @property
    def seats(self):
        return self.teams * self.team_size


def draw_players(rng, activity, seats, matches):
    """A row a seat and a column a match. A player drawn twice gives way to the next one by number."""
    players = rng.choice(len(activity), (seats, matches), p=activity / activity.sum())
    for seat in range(1, seats):
        clashes = np.flatnonzero((players[:seat] == players[seat]).any(axis=0))
        while clashes.size:
            players[seat, clashes] = (players[seat, clashes] + 1) % len(activity)
            clashes = clashes[(players[:seat, clashes] == players[seat, clashes]).any(axis=0)]
    return players


def draw_ranks(rng, strength):
    """Ranks by match and team: Bradley–Terry for two teams, and its extension Plackett–Luce for more."""
    if strength.shape[1] == 2:
        first_wins = rng.logistic(size=len(strength)) < strength[:, 0] - strength[:, 1]
        return np.where(first_wins[:, None], [1, 2], [2, 1])
    performance = strength + rng.gumbel(size=strength.shape)
    return (-performance).argsort(axis=1).argsort(axis=1) + 1


def generate(shape, matches, seed):
    """Yield match events, as dictionaries."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1.5, shape.players)
    strength = rng.normal(0, 1, shape.players)
    lineups = draw_players(rng, activity, shape.seats, matches).T.reshape(matches, shape.teams, shape.team_size)
    ranks = draw_ranks(rng, strength[lineups].mean(axis=2))
    ladders = rng.integers(shape.ladders, size=matches).tolist()
    times = np.datetime_as_string(START + np.arange(matches) // 10, timezone="UTC").tolist()
    for number in range(matches):
        yield {
            "id": f"m{seed}-{number}",
            "ladder": f"ladder{ladders[number]}",
            "at": times[number],
            "teams": [[f"player{player}" for player in team] for team in lineups[number].tolist()],
            "ranks": ranks[number].tolist(),
        }


def add_options(parser):
    parser.add_argument("--matches", type=int, default=2_000_000)
    parser.add_argument("--players", type=int, default=Shape.players, help="per ladder")
    parser.add_argument("--ladders", type=int, default=Shape.ladders)
    parser.add_argument("--teams", type=int, default=Shape.teams, help="per match")
    parser.add_argument("--team-size", type=int, default=Shape.team_size)
    parser.add_argument("--seed", type=int, default=1)


def shape_of(args):
    return Shape(args.ladders, args.players, args.teams, args.team_size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    args = parser.parse_args()
    for match in generate(shape_of(args), args.matches, args.seed):
        sys.stdout.buffer.write(orjson.dumps(match, option=orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
