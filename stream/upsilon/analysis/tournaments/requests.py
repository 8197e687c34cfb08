"""The question "who will win this tournament?" and its answer, with the limits that bound its cost."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from upsilon.errors import Refusal, check_limit
from upsilon.events import MAX_PLAYERS, Id, Team, check_ids
from upsilon.questions import Question, each_once

MAX_ENTRANTS = 1024
MAX_ROUND_ROBIN_ENTRANTS = 256
MAX_SEARCHED_ENTRANTS = 128
MAX_SIMULATED_MATCHES = 100_000_000
MAX_FORECAST_SEATS = 1_100_000  # every two entrants are forecast once; this admits 1,024 single players
_DEFAULT_TRIALS = 100_000

Entrant = Id | Team


class TournamentRequest(Question):
    """An entrant is a player or a team of players; teams must be of one size.

    Seeding `standard` ranks the entrants by forecast strength, `listed` takes them as seeds 1, 2, 3 and so on, and
    `drawn` takes them as the bracket from top to bottom, with null for a bye. `best` searches for the bracket that
    serves `aim`: that the entrant in `favour` is champion, or that the two in it meet in the final. Without
    `favour` they are the top seeds.
    """

    entrants: Annotated[list[Entrant | None], Meta(min_length=2, max_length=MAX_ENTRANTS)]
    format: Literal["knockout", "round-robin"] = "knockout"
    seeding: Literal["standard", "listed", "drawn", "best"] = "standard"
    aim: Literal["champion", "final"] = "champion"
    favour: Annotated[tuple[Id, ...], Meta(max_length=2)] = ()  # a team is named by any one of its players
    best_of: Annotated[int, Meta(ge=1, le=99)] = 1  # matches in a knockout's tie
    legs: Annotated[int, Meta(ge=1, le=100)] = 1  # times that each pair meets in a round robin
    trials: Annotated[int, Meta(ge=100, le=1_000_000)] | None = None  # round robins to simulate
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0

    def teams(self) -> list[list[str]]:
        """Each entrant's players, without the byes."""
        return [
            list(map(str, entrant)) if isinstance(entrant, tuple | list) else [str(entrant)]
            for entrant in self.entrants
            if entrant is not None
        ]

    def players(self) -> list[str]:
        """The distinct ids. Raises Refusal if the request is unsound or too costly."""
        teams = self.teams()
        names = each_once(self._checked(teams, MAX_PLAYERS, "the tournament"), "player", "repeated_player")
        check_limit(len(names) * (len(teams) - 1), MAX_FORECAST_SEATS, "players times opponents")
        check_ids(self.favour, "a player id")
        if len(teams) < 2:
            raise Refusal("a tournament needs two or more entrants")
        if len(set(map(len, teams))) > 1:
            raise Refusal("the teams of a tournament must be of one size")
        if len(teams) < len(self.entrants) and self.seeding != "drawn":
            raise Refusal("byes are listed only with the seeding 'drawn'; the others place them")
        if self.format == "knockout":
            self._check_knockout(teams)
        else:
            self._check_round_robin(len(teams))
        return names

    def _check_knockout(self, teams: list[list[str]]) -> None:
        if self.best_of % 2 == 0:
            raise Refusal(f"best_of must be odd, not {self.best_of}")
        if self.legs > 1 or self.trials:
            raise Refusal("legs and trials are for a round robin; a knockout's odds are exact, and it has best_of")
        if self.seeding == "drawn" and len(self.entrants).bit_count() != 1:
            raise Refusal(f"a drawn bracket has 2, 4, 8, 16... places, byes included, not {len(self.entrants)}")
        if self.seeding == "best":
            check_limit(len(teams), MAX_SEARCHED_ENTRANTS, "entrants to find the best seeding for")
        wanted = 1 if self.aim == "champion" else 2
        if self.favour and not len(set(self.favoured())) == len(self.favour) == wanted:
            raise Refusal(f"the aim {self.aim!r} favours exactly {wanted} of the entrants")

    def _check_round_robin(self, count: int) -> None:
        if self.seeding != "standard" or self.best_of > 1 or self.favour or self.aim != "champion":
            raise Refusal("seeding, aim, favour and best_of are for a knockout")
        check_limit(count, MAX_ROUND_ROBIN_ENTRANTS, "entrants in a round robin")
        check_limit(self.trial_count() * self._round_robin_matches(), MAX_SIMULATED_MATCHES, "matches to simulate")

    def favoured(self) -> list[int]:
        """The indexes into `teams()` of the entrants in `favour`."""
        entrant_of = {name: index for index, team in enumerate(self.teams()) for name in team}
        if strangers := set(map(str, self.favour)) - entrant_of.keys():
            raise Refusal(f"favour names {min(strangers)!r}, who is not entered")
        return [entrant_of[str(name)] for name in self.favour]

    def _round_robin_matches(self) -> int:
        return self.legs * len(self.entrants) * (len(self.entrants) - 1) // 2

    def trial_count(self) -> int:
        return self.trials or max(100, min(_DEFAULT_TRIALS, MAX_SIMULATED_MATCHES // self._round_robin_matches()))


class EntrantOdds(msgspec.Struct, omit_defaults=True):
    entrant: str  # a team's is its players' ids joined by " + "
    players: list[str]
    seed: int
    win: float
    reach: list[float] | None = None  # knockout: the chance of getting through each round; the last is `win`
    score: float | None = None  # round robin: expected wins, a draw being half of one
    places: list[float] | None = None  # round robin: the chance of each place, with ties broken at random


class Aim(msgspec.Struct):
    aim: str
    entrants: list[str]
    chance: float  # in this bracket
    standard: float  # under standard seeding
    proven_best: bool  # whether every bracket was tried


class TournamentOdds(msgspec.Struct, omit_defaults=True):
    format: str
    entrants: list[EntrantOdds]  # the likeliest winner first
    newcomers: list[str]  # the players who have no rating yet
    bracket: list[str | None] | None = None  # from top to bottom; null is a bye
    aim: Aim | None = None
    trials: int | None = None  # a simulated chance has a standard error of at most 0.5/√trials
