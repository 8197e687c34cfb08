"""A simulated league's matches as match events, to be written or published."""

import zlib
from collections.abc import Iterator
from typing import Any

from upsilon.analysis.bounds import checked
from upsilon.analysis.simulation.process import Duels, run_league
from upsilon.analysis.simulation.settings import League
from upsilon.errors import Refusal
from upsilon.events import check_ladder_name
from upsilon.models.common.model import Model
from upsilon.models.common.table import DAY

END = 1_767_225_600.0  # 2026-01-01, the date of the last round, so that no match lies in the future
_MOST_DAYS = 700_000


def league_matches(model: Model, league: League, ladder: str = "simulated") -> Iterator[dict[str, Any]]:
    """The matches of the first run, warm-up included. Equal settings give equal ids, so a second copy is harmless."""
    league = checked(league)
    check_ladder_name(ladder)
    if league.all_rounds * league.days > _MOST_DAYS:
        raise Refusal(f"the rounds would span more than {_MOST_DAYS:,} days, which dates cannot hold; shorten a round")
    return _events(model, league, ladder)


def _events(model: Model, league: League, ladder: str) -> Iterator[dict[str, Any]]:
    names = [f"sim-{number:0{len(str(league.players))}}" for number in range(1, league.players + 1)]
    # The model decides who meets only when pairing goes by rating.
    prefix = f"{zlib.crc32(repr((league, league.pairing == 'closest' and model.spec)).encode()):08x}"
    for stretch in run_league(league, Duels(model, league.players, league.days)):
        results = zip(stretch.pairs.tolist(), stretch.ranks.tolist(), strict=True)
        for number, ((one, other), ranks) in enumerate(results, stretch.first_round * league.round_matches):
            at = END - (league.all_rounds - 1 - number // league.round_matches) * league.days * DAY
            teams = [[names[one]], [names[other]]]
            yield {"id": f"{prefix}-{number + 1}", "ladder": ladder, "at": at, "teams": teams, "ranks": ranks}
