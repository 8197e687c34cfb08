"""Matches and every action, mixed at random; and a worker killed in the middle of each action."""

import random
import sys
from pathlib import Path

import pytest
from pytest import approx

from tests.installation import Installation, duel, until
from tests.integration.operations.conftest import everyone, followed
from tests.integration.operations.reference import PlainLadder
from upsilon.errors import NotFound
from upsilon.local import RedisServer

ODD_WORKER = [sys.executable, Path(__file__).with_name("odd_worker.py")]
START, HOUR = 1_780_000_000, 3600
ACTIONS = ["void", "correct", "refund", "merge", "adjust", "import", "season", "rename", "erase", "configure"]
POLICIES = [
    {"floor": 1480},
    {"floor": None, "provisional_factor": 2, "provisional_matches": 3},
    {"decay_after_days": 2, "decay_per_day": 3, "decay_to": 1450},
    {"decay_after_days": None, "board_idle_days": None},
    {"board_min_matches": 2, "board_idle_days": 4},
    {"kind_factors": {"cup": 1.5}, "leaver_relief": 0.5},
    {"fixed": {"p1*": 1600}},
    {"model": "glicko2", "shadows": ["elo"]},
    {"model": "elo:k=20", "shadows": []},
    {"model": "adaptive", "forecaster": "elo"},
]


@pytest.fixture(scope="module")
def odd(kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    with RedisServer(folder / "redis") as redis, Installation(kafka.address, redis.url, folder) as installation:
        installation.worker = installation.launch_worker([*ODD_WORKER, "--hang"])
        installation.launch_server().wait_until_ready()
        installation.worker.wait_until_ready()
        yield installation


class Story:
    """Draws a ladder's events. A plain one has only what the reference knows, and sends nothing that is refused."""

    def __init__(self, ladder, seed, plain):
        self.ladder, self.draw, self.plain = ladder, random.Random(seed), plain
        self.reference, self.count = PlainLadder(), 0

    def match(self, id=None):
        draw, self.count = self.draw, self.count + 1
        names = (f"p{number}" for number in draw.sample(range(max(0, self.count // 12 - 5), 12 + self.count // 8), 6))
        teams = [[next(names) for _ in range(draw.choice([1, 1, 2]))] for _ in range(draw.choice([2, 2, 2, 3]))]
        match = {"id": id or f"m{self.count}", "ladder": self.ladder, "teams": teams}
        match |= {
            "ranks": [draw.randrange(3) for _ in teams],
            "at": START + (self.count + draw.randrange(9)) * 3 * HOUR,
        }
        return match if self.plain or draw.random() < 0.8 else match | {"kind": "cup", "left": teams[0][:1]}

    def action(self, kind):
        draw, reference = self.draw, self.reference
        player, other = draw.sample(list(reference.people), 2)
        ids = draw.sample(list(reference.matches)[-draw.choice([10, 40, 1000]) :], 2)
        anchor = draw.choice([id for id in reference.matches if id != ids[0]])
        fields = {
            "void": lambda: {"matches": ids},
            "correct": lambda: {"matches": list(map(self.match, ids)), "before": draw.choice([{}, {ids[0]: anchor}])},
            "refund": lambda: {"player": player, "since": START + draw.randrange(self.count) * 3 * HOUR},
            "merge": lambda: {"player": player, "into": other},
            "adjust": lambda: {"player": player} | draw.choice([{"by": -12.5}, {"to": 1700}]),
            "import": lambda: {"ratings": [{"player": draw.choice([player, f"i{self.count}"]), "rating": 1400}]},
            "season": lambda: {"keep": draw.choice([0.5, 0.9])},
            "rename": lambda: {"player": player, "to": f"r{self.count}"},
            "erase": lambda: {"player": player},
            "configure": lambda: {
                "settings": {"shadows": [f"elo:k={draw.randrange(8, 30)}"]} if self.plain else draw.choice(POLICIES),
                "fill": draw.random() < 0.5,
            },
        }
        return fields[kind]()


def moves_in(outcome):
    return sorted((move.before, move.after) for move in outcome.moves)


def state(installation, ladder):
    """All that ratings, and the forecasts to come, consist of."""
    players = sorted(installation.client.everyone(ladder), key=lambda it: it.player)
    info, pairs = installation.client.ladder(ladder), zip(players[:8:2], players[1:8:2], strict=False)
    forecasts = [installation.client.predict(ladder, [[a.player], [b.player]]).win for a, b in pairs]
    return players, forecasts, info.books, info.matches, info.season, info.settings


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 20))])
def test_any_mixture_balances_and_rebuilds(odd, seed, plain):
    story, client = Story(ladder := f"story-{seed}-{plain}", seed, plain), odd.client
    for step, kind in enumerate(story.draw.sample(3 * ACTIONS, 3 * len(ACTIONS))):
        matches = [story.match() for _ in range(story.draw.randrange(1 if step else 10, 15))]
        client.publish(matches, wait=not step)  # there must be a ladder to act on
        for match in matches:
            story.reference.take(match)
        fields = story.action(kind)
        preview = client.act(ladder, kind, dry_run=True, **fields) if step % 3 == 0 else None
        outcome = client.act(ladder, kind, timeout=200, **fields)
        story.reference.take(fields | {"type": kind})
        where = f"after step {step}, {kind} {fields}"
        assert not preview or moves_in(preview) == moves_in(outcome), where
        audit = client.audit(ladder)
        assert (audit.faults, audit.unexplained) == ([], 0), where
        if plain:
            assert everyone(odd, ladder) == approx(story.reference.ratings(), abs=1e-3, rel=0), where
        if step % 15 == 14:
            before = state(odd, ladder)
            assert client.act(ladder, "rebuild").moved == 0, where
            assert state(odd, ladder) == before, where

    def consumers_agree():
        return everyone(odd, ladder).items() <= followed(odd).get(ladder, {}).items()

    until(consumers_agree, 20)
    assert not client.players(ladder, followed(odd)[ladder]).unknown
    before = state(odd, ladder)
    client.discard(ladder)
    client.act(ladder, "configure", settings={})
    assert state(odd, ladder) == before


def test_a_recent_void_after_an_old_one_leaves_the_idle_alone(odd):
    matches = [duel(0, "twice", "a", "b"), duel(1, "twice", "a", "idle")]
    for id in range(2, 82, 20):
        odd.client.publish([*matches, *(duel(id + i, "twice", "x", "y") for i in range(20))], wait=True)
    for id in (0, 81):
        odd.client.act("twice", "void", matches=[id])
    assert [odd.client.player("twice", name).rating for name in ("a", "b", "idle")] == [1516, 1500, 1484]


def test_a_worker_killed_during_any_action_leaves_it_done_once_or_not_yet(odd):
    actions = {
        "void": {"matches": [0]},
        "correct": {},
        "refund": {"player": "p1"},
        "merge": {"player": "p1", "into": "p9"},
        "adjust": {"player": "p1", "by": 10},
        "import": {"ratings": [{"player": "p1", "rating": 1900}]},
        "season": {"keep": 0.5},
        "rename": {"player": "p1", "to": "q"},
        "erase": {"player": "p1"},
        "configure": {"settings": {"model": "elo:k=16"}, "fill": True},
        "rebuild": {"model": "elo:k=16"},
        "delete": {},
    }
    cases = [(kind, moment) for kind in actions for moment in ("never", "before", "after")]
    cases += [(kind, "midway") for kind in ("season", "configure", "rebuild")]
    client, ladders = odd.client, {case: "-".join(case) for case in cases}

    def seen(ladder):
        try:
            return odd.ratings(ladder), client.audit(ladder).ok
        except NotFound:
            return None

    client.publish([duel(i, name, f"p{i}", f"p{i + 1}") for name in ladders.values() for i in range(24)], wait=True)
    untouched = seen("void-never")
    for (kind, moment), name in ladders.items():
        fields = {"matches": [duel(0, name, "p1", "p0")]} if kind == "correct" else actions[kind]
        client.act(name, kind, wait=moment == "never", id=f"hang-{moment}", **fields)
    until(lambda: len(list(odd.folder.glob("*.hangs"))) == len(cases) - len(actions))
    odd.worker.kill()
    done = {kind: seen(f"{kind}-never") for kind in actions}
    assert untouched not in done.values()
    for (kind, moment), name in ladders.items():
        assert seen(name) == (untouched if moment in ("before", "midway") else done[kind]), name

    odd.worker = odd.launch_worker(ODD_WORKER).wait_until_ready()
    assert client.publish([duel("next", name, "p1", "p5") for name in ladders.values()], True, 200).rated == len(cases)
    for (kind, _), name in ladders.items():
        assert seen(name) == seen(f"{kind}-never"), name
        assert client.ladder(name).rejected == 0
