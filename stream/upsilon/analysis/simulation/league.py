"""The demo's leagues: an endless stream of match events among players whose strengths drift."""

from collections.abc import Iterator
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np

from upsilon.analysis.simulation.play import play_duels, play_race
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.strengths import Strengths

_MOODS = "amber bold brisk calm clever dusty eager fuzzy gentle hasty icy jolly keen lucky mellow nimble quiet rusty"
_ANIMALS = "badger bison crane falcon ferret gecko heron ibex koala lemur lynx marten newt otter panda raven stoat wren"
HANDLES = [f"sim-{mood}-{animal}" for mood, animal in product(_MOODS.split(), _ANIMALS.split())]


class Mode(NamedTuple):
    ladder: str
    league: League
    teams: int
    team_size: int
    share: float  # of the stream's matches


MODES = (
    Mode("simulated-duels", League(players=300, strengths="ou", tau=2000, draws=0.15), 2, 1, 0.6),
    Mode("simulated-teams", League(players=180, strengths="ou", tau=2000, spread=250), 2, 3, 0.25),
    Mode("simulated-races", League(players=120, strengths="ou", tau=2000), 6, 1, 0.15),
)


def demo_matches(seed: int = 0, start: int = 0, run_id: str = "demo") -> Iterator[dict[str, Any]]:
    """Match events without `at`, whose ids are `run_id` and a number that counts from `start`.

    The seed alone fixes who the players are and how strong they begin, so a restarted demo meets the same people.
    """
    cast, random = np.random.default_rng(seed), np.random.default_rng([seed, int(start)])
    streams = [_results(mode, cast.permutation(HANDLES)[: mode.league.players], random) for mode in MODES]
    shares = [mode.share for mode in MODES]
    for number in count(int(start)):
        yield {"id": f"{run_id}-{number}", **next(streams[random.choice(len(MODES), p=shares)])}


def _results(mode: Mode, handles: np.ndarray, random: np.random.Generator) -> Iterator[dict[str, Any]]:
    league, path = mode.league, Strengths(mode.league, random)
    while True:
        strengths = path.advance(1)[0]
        for _ in range(league.players // (mode.teams * mode.team_size)):
            teams = random.choice(league.players, (mode.teams, mode.team_size), replace=False)
            means = strengths[teams].mean(axis=1)
            if mode.teams == 2:
                ranks = play_duels(means[:1] - means[1:], league.win, league.draws, random)[1][0]
            else:
                ranks = play_race(means, random)
            yield {"ladder": mode.ladder, "teams": handles[teams].tolist(), "ranks": ranks.tolist()}
