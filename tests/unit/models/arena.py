"""A ladder in memory, fed with matches written as dicts."""

import msgspec
import numpy as np

from upsilon.calibration import summarise
from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.outlook import Outlook
from upsilon.rules import Rules

DAY = 86_400


def match(teams, ranks=None, **fields):
    """`teams` is written "a b | c". Without ranks they finish as listed."""
    teams = [team.split() for team in teams.split("|")] if isinstance(teams, str) else teams
    return {"teams": teams, "ranks": list(ranks or range(1, len(teams) + 1)), **fields}


def batch_of(matches):
    events = [{"id": i, "ladder": "test"} | fields for i, fields in enumerate(matches)]
    return tabulate(flatten(msgspec.convert(events, list[Match])))


class Arena:
    """`points` are centred starting ratings, of players with `matches` behind them."""

    def __init__(self, spec, points=None, matches=0, **rules):
        self.ladder = Ladder.of_rules(Rules(model=spec, forecaster=spec, **rules))
        self.track, self.model = self.ladder.published, self.ladder.published.model
        if points:
            slots, micro = self.ladder.meet(list(points)), np.rint(np.array(list(points.values())) * 1e6)
            self.track.seed(self.ladder.roster.rows, slots, micro.astype(np.int64), np.full(len(points), matches))

    def rate(self, *matches):
        return self.rate_batch(batch_of(matches))

    def rate_batch(self, batch):
        table = batch.table._replace(seats=batch.table.seats.copy())
        table.seats["player"] = self.ladder.meet(batch.names)
        return self.ladder.rate(table, with_pairs=True)[self.model.spec]

    def changes(self, *matches):
        """What the matches did to each of their players, in micro-points."""
        names = dict.fromkeys(name for fields in matches for team in fields["teams"] for name in team)
        before = {name: self.micro(name) for name in names}
        self.rate(*matches)
        return {name: self.micro(name) - before[name] for name in names}

    def row(self, name):
        slot = self.ladder.meet([name])[0]
        return self.ladder.roster.rows[slot : slot + 1]

    def micro(self, name):
        return int(self.track.ratings(self.row(name))[0])

    def points(self, name):
        return self.micro(name) / 1e6

    def state(self, name):
        return self.track.state(self.row(name))[0]

    def deviation(self, name, idle_days=0.0):
        found = self.model.deviation(self.state(name)[None], np.array([idle_days]))
        return None if found is None else float(found[0])

    def put(self, name, level, sigma=None, *rest):
        """Sets a player's state on the model's own scale."""
        state = [level] if sigma is None else [level, sigma**2, *rest]
        self.state(name)[: len(state)] = state
        self.track.ratings(self.row(name))[0] = round((level - self.track.newcomer[0]) * self.model.scale * 1e6)

    def belief(self, name):
        mean, variance = self.state(name)[:2]
        return mean, variance**0.5

    def everyone(self):
        """Each player's rating and state, bit for bit."""
        rows = self.ladder.roster.rows[:, self.track.column : self.track.end]
        return {name: rows[slot].tobytes() for slot, name in enumerate(self.ladder.roster.keys)}

    def forecast(self, teams, home=None, **context):
        teams = match(teams)["teams"]
        return Outlook(self.ladder, [name for team in teams for name in team], **context).forecast(teams, home)

    def calibration(self):
        return summarise(self.track.sums)


def random_matches(rng, count, players=24):
    """Duels, teams, uneven teams and free-for-alls, with ties, dates and every optional field."""
    matches, at = [], 1.6e9
    for _ in range(count):
        sizes = rng.choice([[1, 1], [1, 1], [2, 2], [1, 3], [1, 1, 1], [2, 1, 3], [1] * 7])
        names = iter(f"p{i}" for i in rng.sample(range(players), sum(sizes)))
        teams = [[next(names) for _ in range(size)] for size in sizes]
        scores = [rng.randrange(5) for _ in teams]
        at += rng.expovariate(1 / DAY)
        optional = {
            "at": at,
            "scores": scores,
            "home": rng.randrange(len(teams)),
            "kind": rng.choice(["friendly", "world_cup", "clay"]),
            "weight": rng.choice([0, 0.5, 2]),
            "played": {teams[0][0]: rng.uniform(0.1, 1)},
            "left": [teams[-1][0]],
        }
        chosen = {field: value for field, value in optional.items() if rng.random() < (0.1 if field == "left" else 0.5)}
        matches.append(match(teams, [5 - score for score in scores], **chosen))
    return matches
