"""What a matchmaker asks and is told, with the limits of each question."""

from itertools import chain
from typing import Annotated

import msgspec
from msgspec import Meta

from upsilon.errors import Refusal, check_limit
from upsilon.events import MAX_PLAYERS, Id, Team, Teams, Text, check_ids
from upsilon.questions import Question, each_once

MAX_LOBBY = 200
MAX_APART = 2000
MAX_TEAM_SIZE = 64  # the sums that parties can make are kept in the bits of one word
MAX_REGIONS = 64  # and so are a ticket's regions
MAX_TICKETS = 10_000
MAX_QUEUED_PLAYERS = 50_000
MAX_EXCLUSIONS = 200_000

TeamCount = Annotated[int, Meta(ge=2, le=MAX_LOBBY, description="The number of teams in a match.")]
Wins = Annotated[list[float], Meta(description="Each team's chance to win; with more than two, to come first.")]
Draw = Annotated[float, Meta(description="The chance of a draw, which makes 1 with `win`; 0 past two teams.")]
Imbalance = Annotated[
    float, Meta(description="How far a team's expected score against another is from 0.5, as a root mean square.")
]
Newcomers = Annotated[list[str], Meta(description="The players whom the ladder does not know.")]


class PredictRequest(Question):
    """A match to forecast."""

    teams: Teams
    home: Annotated[int, Meta(ge=0, description="The index of the home team.")] | None = None

    def players(self) -> list[str]:
        """The distinct players. Raises Refusal if the request is unsound or past a limit."""
        if self.home is not None and self.home >= len(self.teams):
            raise Refusal(f"home is {self.home}, but the teams are numbered 0 to {len(self.teams) - 1}")
        # Only the ladder knows whether a repeated id is a bot's, which may play twice.
        return list(dict.fromkeys(self._checked(self.teams, MAX_PLAYERS, "the match")))

    def is_large(self) -> bool:
        """Whether the answer may take more than a millisecond or so."""
        return len(self.teams) > 64 or sum(map(len, self.teams)) > 256


class Prediction(msgspec.Struct):
    """The forecast by which the match would be scored if it came next."""

    win: Wins
    draw: Draw
    expected: Annotated[list[float], Meta(description="Each team's mean expected score; a draw counts as a half.")]
    newcomers: Newcomers


class BalanceRequest(Question):
    """A lobby to split into teams whose sizes differ by one at most."""

    parties: Annotated[tuple[Team, ...], Meta(min_length=1, description="Players who stay together; one may be alone.")]
    teams: TeamCount = 2
    apart: Annotated[tuple[tuple[Id, Id], ...], Meta(description="Pairs of players who may not share a team.")] = ()

    def players(self) -> list[str]:
        """The distinct players, party by party. Raises Refusal if the request is unsound or past a limit."""
        names = each_once(self._checked(self.parties, MAX_LOBBY, "the lobby"), "player", "repeated_player")
        check_limit(len(self.apart), MAX_APART, "pairs to keep apart")
        named, _ = check_ids(list(chain.from_iterable(self.apart)), "a player id")
        if strangers := set(named).difference(names):
            raise Refusal(f"apart names {min(strangers)!r}, who is in no party")
        return names

    def is_large(self) -> bool:
        """Whether the answer may take more than a millisecond or so."""
        return self.teams > 2 or sum(map(len, self.parties)) > 12 or len(self.apart) > 66


class Balance(msgspec.Struct):
    """The most even split found."""

    teams: list[list[str]]
    win: Wins
    draw: Draw
    imbalance: Imbalance
    exact: Annotated[bool, Meta(description="Whether every allowed split was tried.")]
    newcomers: Newcomers


class Ticket(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """A player, or a party that plays on one team, waiting for a match."""

    id: Id
    players: Team
    waited: Annotated[float, Meta(ge=0, le=1e7, description="Seconds in the queue.")] = 0.0
    exclude: Annotated[tuple[Id, ...], Meta(description="Tickets that may not be in the same match.")] = ()
    regions: Annotated[
        tuple[Text, ...], Meta(max_length=MAX_REGIONS, description="Where it will play; anywhere if empty.")
    ] = ()


class PairingsRequest(Question):
    """A queue to make matches from. A free-for-all is many `teams` with a `team_size` of 1."""

    tickets: tuple[Ticket, ...]
    team_size: Annotated[int, Meta(ge=1, le=MAX_TEAM_SIZE, description="The number of players in a team.")] = 1
    teams: TeamCount = 2
    tolerance: Annotated[float, Meta(ge=0, le=1, description="The imbalance that a new ticket accepts.")] = 0.05
    widening: Annotated[float, Meta(gt=0, le=1, description="What each second of waiting adds to that.")] = 0.005

    def players(self) -> list[str]:
        """The distinct players, ticket by ticket. Raises Refusal if the request is unsound or past a limit."""
        tickets = self.tickets
        check_limit(len(tickets), MAX_TICKETS, "tickets")
        check_limit(self.teams * self.team_size, MAX_LOBBY, "players in a match")
        check_limit(sum([len(ticket.exclude) for ticket in tickets]), MAX_EXCLUSIONS, "exclusions")
        check_limit(len(regions := self.regions()), MAX_REGIONS, "regions")
        check_ids(regions, "a region")
        parties = [ticket.players for ticket in tickets]
        names = each_once(self._checked(parties, MAX_QUEUED_PLAYERS, "the queue"), "player", "repeated_player")
        ids = each_once(check_ids([ticket.id for ticket in tickets], "a ticket id")[0], "ticket", "invalid")
        if (size := max(map(len, parties), default=0)) > self.team_size:
            culprit = ids[list(map(len, parties)).index(size)]
            raise Refusal(f"ticket {culprit!r} has {size} players, but team_size is {self.team_size}")
        return names

    def regions(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable({ticket.regions: None for ticket in self.tickets})))

    def is_large(self) -> bool:
        """Whether the answer may take more than a millisecond or so."""
        if self.teams * self.team_size > 2 or len(self.tickets) > 24:
            return True
        return sum(len(ticket.exclude) + len(ticket.players) for ticket in self.tickets) > 1000


class Pairing(msgspec.Struct, gc=False):
    """One match to start."""

    teams: list[list[str]]
    tickets: list[str]
    win: Wins
    draw: Draw
    imbalance: Imbalance
    region: Annotated[str | None, Meta(description="One that all its tickets accept; null if none lists any.")]


class Pairings(msgspec.Struct):
    """Matches that share no ticket, and the tickets that stay in the queue."""

    matches: list[Pairing]
    waiting: list[str]
    newcomers: Newcomers


class Opponent(msgspec.Struct):
    """Someone to play."""

    player: str
    rating: Annotated[float, Meta(description="Their published rating.")]
    win: Annotated[float, Meta(description="The chance of beating them.")]
    draw: Annotated[float, Meta(description="The chance of a draw.")]
    expected: Annotated[float, Meta(description="The expected score against them; a draw counts as a half.")]


class Opponents(msgspec.Struct):
    """Who would give `player` the closest match, closest first."""

    player: str
    opponents: list[Opponent]
    newcomers: Newcomers
