"""Operators' actions as the ledger keeps them: with player numbers for names, so that a replay can repeat them."""

import msgspec

from upsilon.rules import Rules


class _Step(msgspec.Struct, tag=True, array_like=True):
    pass


class SetRules(_Step):
    rules: Rules
    fill: bool
    anew: bool = False  # whether the published model is filled even if it is running already


class Move(_Step):
    """Adds centred micro-points to a rating, or sets it."""

    player: int
    micro_points: int
    absolute: bool


class Seed(_Step):
    players: list[int]
    ratings: list[int]
    matches: list[int]
    times: list[float]


class Reset(_Step):
    keep: float


class Hide(_Step):
    player: int
    hidden: bool


class Remove(_Step):
    player: int


Step = SetRules | Move | Seed | Reset | Hide | Remove
