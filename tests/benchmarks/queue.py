"""A simulated one-on-one queue: `pairings` against Elo within a widening window, at the same mean wait.

Players have hidden strengths, and each side learns only from the matches that it makes. Both see the same arrivals.
Elo's window is tuned until it waits no less than we do, and its best K and window rule are the ones reported.
Run it as `python -m tests.benchmarks.queue`.
"""

import argparse
import itertools
from dataclasses import asdict, dataclass

import numpy as np
import orjson

from upsilon.ladder.ladder import Ladder
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.pairings import pairings
from upsilon.matchmaking.requests import PairingsRequest, Ticket
from upsilon.models.common.table import Table

# `max`: the longer wait decides. `min`: each must be in the other's window.
BASELINES = tuple(itertools.product((8, 16, 32, 48, 64, 96), (max, min)))


@dataclass(frozen=True)
class World:
    """Strengths are in Elo points, and decide matches by Elo's own logistic."""

    players: int = 1000
    rounds: int = 6000
    round_seconds: float = 5.0
    arrivals: float = 10.0  # a round
    spread: float = 250.0
    drift: float = 5.0  # a visit
    turnover: float = 0.01  # the share of visits by a new account, which replaces an old one


def win_chance(gap):
    return 1 / (1 + 10 ** (-gap / 400))


class Ours:
    def __init__(self, forecaster):
        self.ladder = Ladder.of_model(forecaster)

    def pair(self, waited, now):
        request = PairingsRequest(tuple(Ticket(name, (name,), seconds) for name, seconds in waited.items()))
        return [match.tickets for match in pairings(Outlook(self.ladder, request.players(), now), request).matches]

    def rate(self, pairs, first_won, now):
        slots = self.ladder.meet([name for pair in pairs for name in pair]).reshape(-1, 2, 1)
        table = Table.of_equal_teams(slots, np.stack([2 - first_won, 1 + first_won], axis=1))
        table.matches["at"] = now
        self.ladder.rate(table)


class WideningWindow:
    """Longest wait first, each takes the nearest rating within a window that doubles in 10 s, triples in 20, ..."""

    def __init__(self, k, rule, window):
        self.k, self.rule, self.window, self.ratings = k, rule, window, {}

    def pair(self, waited, _now):
        free = [(name, self.ratings.get(name, 0.0), self.window * (1 + waited[name] / 10)) for name in waited]
        free.sort(key=lambda entry: waited[entry[0]])
        pairs = []
        while free:
            name, rating, reach = free.pop()
            near = [other for other in free if abs(other[1] - rating) <= self.rule(reach, other[2])]
            if near:
                free.remove(nearest := min(reversed(near), key=lambda other: abs(other[1] - rating)))
                pairs.append((name, nearest[0]))
        return pairs

    def rate(self, pairs, first_won, _now):
        for (a, b), score in zip(pairs, first_won.tolist(), strict=True):
            first, second = self.ratings.get(a, 0.0), self.ratings.get(b, 0.0)
            change = self.k * (score - win_chance(first - second))
            self.ratings[a], self.ratings[b] = first + change, second - change


def visits(world, seed):
    """For each round, who comes: their account, their strength that day, and when."""
    rng = np.random.default_rng([seed, 0])
    counts = rng.poisson(world.arrivals, world.rounds)
    activity, total = rng.lognormal(0, 0.7, world.players), counts.sum()
    accounts, strengths = list(range(world.players)), rng.normal(0, world.spread, world.players).tolist()
    people = rng.choice(world.players, total, p=activity / activity.sum()).tolist()
    times = (np.repeat(np.arange(world.rounds), counts) + rng.random(total)) * world.round_seconds
    coming = []
    for person, at, luck, step in zip(people, times.tolist(), rng.random(total), rng.normal(size=total), strict=True):
        if luck < world.turnover:
            accounts[person], strengths[person] = world.players + len(coming), step * world.spread
        else:
            strengths[person] += step * world.drift
        coming.append((str(accounts[person]), float(strengths[person]), at))
    return [coming[end - count : end] for count, end in zip(counts, counts.cumsum(), strict=True)]


def simulate(matchmaker, world, rounds, seed):
    """Figures for the second half, by when ratings have settled."""
    rng, queue, chances, waits = np.random.default_rng([seed, 1]), {}, [], []
    for index, coming in enumerate(rounds):
        now = (index + 1) * world.round_seconds
        for name, strength, at in coming:
            queue.setdefault(name, (strength, at))
        pairs = matchmaker.pair({name: now - at for name, (_, at) in queue.items()}, now)
        if pairs:
            seated = np.array([[queue.pop(name) for name in pair] for pair in pairs])
            chance = win_chance(seated[:, 0, 0] - seated[:, 1, 0])
            matchmaker.rate(pairs, (rng.random(len(pairs)) < chance).astype(int), now)
            if index >= len(rounds) // 2:
                chances.append(chance)
                waits.append(now - seated[:, :, 1].ravel())
    from_even, wait = abs(np.concatenate(chances) - 0.5), np.concatenate(waits)
    return {
        "matches": len(from_even),
        "mean_wait": float(wait.mean()),
        "p99_wait": float(np.quantile(wait, 0.99)),
        "from_even": float(from_even.mean()),
        "lopsided": float((from_even > 0.25).mean()),
    }


def tuned_window(k, rule, wait, world, rounds, seed, steps):
    """The baseline with the widest window found under which it waits at least `wait`."""
    narrow, wide, found = 1.0, 256.0, None
    for _ in range(steps):
        window = (narrow * wide) ** 0.5
        figures = simulate(WideningWindow(k, rule, window), world, rounds, seed)
        if figures["mean_wait"] >= wait:
            narrow, found = window, figures | {"k": k, "rule": rule.__name__, "window": window}
        else:
            wide = window
    return found


def compare(world, seed, baselines=BASELINES, steps=9):
    rounds = visits(world, seed)
    ours = simulate(Ours("adaptive"), world, rounds, seed)
    tuned = [tuned_window(k, rule, ours["mean_wait"], world, rounds, seed, steps) for k, rule in baselines]
    return {
        "world": asdict(world),
        "upsilon": ours,
        "upsilon_on_elo": simulate(Ours("elo"), world, rounds, seed),
        "best_window": min(tuned, key=lambda figures: figures["from_even"]),
        "windows": tuned,
    }


def measure(seed):
    return compare(World(), seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    print(orjson.dumps(measure(parser.parse_args().seed), option=orjson.OPT_INDENT_2).decode())
