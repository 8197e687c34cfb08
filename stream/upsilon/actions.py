"""What operators do to a ladder. Each action is an event on the topic: ordered, applied once, replayed on a rebuild."""

from collections import Counter
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from upsilon.errors import Refusal
from upsilon.events import Id, Instant, Match, Text, check_ids, check_ladder_name
from upsilon.rules import Count, Points, Rules


class Operation(
    msgspec.Struct, tag_field="type", tag=str.lower, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    id: Id
    ladder: Text
    reason: Annotated[str, Meta(max_length=1000)] = ""
    dry_run: bool = False
    signature: Annotated[str, Meta(max_length=200)] | None = None

    @property
    def verb(self) -> str:
        return str(self.__struct_config__.tag)


class Configure(Operation, kw_only=True):
    """Changes the settings given. With `fill`, each new track rates the ladder's whole history first."""

    settings: dict[str, Any]
    fill: bool = False


class Void(Operation, kw_only=True):
    """Makes the ratings what they would be had these matches never been played."""

    matches: Annotated[list[Id], Meta(min_length=1)]


class Correct(Operation, kw_only=True):
    """Makes the ratings what they would be had these matches been reported so. A voided match counts again.

    `before` moves some of them, in turn, to just before another match: it maps their ids to that match's.
    """

    matches: Annotated[list[Match], Meta(min_length=1)]
    before: dict[str, Id] = {}


class Refund(Operation, kw_only=True):
    """Voids a player's matches, all or since a time, and takes the player off the leaderboard."""

    player: Id
    since: Instant | None = None


class Merge(Operation, kw_only=True):
    """Rates the ladder again as if `into` had played all of `player`'s matches, then removes `player`."""

    player: Id
    into: Id


class Adjust(Operation, kw_only=True):
    """Moves a rating `by` some points or `to` a value, or takes a player off the leaderboard or back on."""

    player: Id
    by: Points | None = None
    to: Points | None = None
    hidden: bool | None = None


class ImportedRating(msgspec.Struct, omit_defaults=True):
    player: Id
    rating: Points
    matches: Count | None = None
    last_played: Instant | None = None


class Import(Operation, kw_only=True):
    """Sets these players' ratings on every track."""

    ratings: Annotated[list[ImportedRating], Meta(min_length=1)]


class Season(Operation, kw_only=True):
    """Archives the leaderboard. Each player then keeps this share of their distance from the mean."""

    keep: Annotated[float, Meta(ge=0, le=1)] = 0.0


class Rename(Operation, kw_only=True):
    """Changes a player's id, in their history too."""

    player: Id
    to: Id


class Erase(Operation, kw_only=True):
    """Removes a player's id and rating. Opponents keep their ratings."""

    player: Id


class Delete(Operation, kw_only=True):
    """Removes the ladder with its players, history and match ids."""


class Rebuild(Operation, kw_only=True):
    """Rates the ladder again from the topic, beside the live data, then switches to the result."""

    model: str | None = None


class Template(Operation, kw_only=True):
    """Says how new ladders start whose names fit the pattern in `ladder`. It is sent to every partition."""

    settings: dict[str, Any] = {}
    create: bool = True  # whether a match may create such a ladder
    remove: bool = False


Action = (
    Configure
    | Void
    | Correct
    | Refund
    | Merge
    | Adjust
    | Import
    | Season
    | Rename
    | Erase
    | Delete
    | Rebuild
    | Template
)


def check_action(action: Action) -> None:
    """The rules that need no knowledge of the ladder."""
    check_ids([action.id], "the action's id")
    check_ladder_name(action.ladder)
    match action:
        case Configure() | Template():
            Rules().changed(action.settings)
        case Void():
            check_ids(action.matches, "a match id")
        case Correct() if any(match.ladder != action.ladder for match in action.matches):
            raise Refusal("a corrected match must stay in its ladder")
        case Correct():
            check_ids([*action.before, *action.before.values()], "a match id")
            if strangers := action.before.keys() - {str(match.id) for match in action.matches}:
                raise Refusal(f"before names {min(strangers)!r}, which is not among the matches")
            if any(moved == str(anchor) for moved, anchor in action.before.items()):
                raise Refusal("a match cannot come before itself")
        case Adjust() if (action.by, action.to, action.hidden).count(None) != 2:
            raise Refusal("an adjustment needs exactly one of by, to and hidden")
        case Import():
            names, _ = check_ids([rating.player for rating in action.ratings], "a player id")
            if len(set(names)) < len(names):
                raise Refusal(f"player {max(set(names), key=Counter(names).__getitem__)!r} is imported twice")
        case Merge() if str(action.player) == str(action.into):
            raise Refusal("a player cannot be merged with themselves")
        case Rename():
            check_ids([action.to], "the new id")
