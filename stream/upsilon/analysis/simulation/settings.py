"""What a simulated league is like. The defaults are the test league of the manual."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from upsilon.errors import Refusal


class League(msgspec.Struct, frozen=True):
    """A round has one match for every two players, so a player has one match a round on average."""

    players: Annotated[int, Meta(ge=2, le=1_000_000)] = 100
    spread: Annotated[float, Meta(ge=0, le=2000)] = 200.0  # the standard deviation of true strengths, in points
    strengths: Literal["fixed", "ou", "jump", "cycle"] = "fixed"
    tau: Annotated[float, Meta(ge=0.01, le=1e9)] = 400.0  # the rounds over which strengths change
    win: Literal["logistic", "normal", "cauchy", "laplace"] = "logistic"  # the true win function
    draws: Annotated[float, Meta(ge=0, le=0.5)] = 0.0  # the chance that equals draw
    pairing: Literal["random", "closest"] = "random"
    pool: Annotated[int, Meta(ge=1, le=100)] | None = None  # rivals to take the closest of; by default, everyone
    warm_up: Annotated[int, Meta(ge=0, le=5_000_000)] = 5000  # rounds played before measuring starts
    rounds: Annotated[int, Meta(ge=1, le=5_000_000)] = 20_000  # rounds measured
    days: Annotated[float, Meta(ge=0, le=1000)] = 1.0  # that a round takes, for models which age their players
    runs: Annotated[int, Meta(ge=1, le=10_000)] = 1  # independent repeats, which are averaged
    seed: Annotated[int, Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if self.pool and self.pairing != "closest":
            raise Refusal("a pool is for closest pairing")

    @property
    def round_matches(self) -> int:
        return self.players // 2

    @property
    def all_rounds(self) -> int:
        return self.warm_up + self.rounds

    @property
    def matches(self) -> int:
        return self.runs * self.all_rounds * self.round_matches

    def describe(self) -> str:
        change = {"ou": "drifting", "jump": "jumping", "cycle": "cycling"}.get(self.strengths)
        strengths = f"{change} strengths (τ = {self.tau:g})" if change else "fixed strengths"
        pairing = f"closest-of-{self.pool}" if self.pool else self.pairing
        return f"{self.players:,} players, {strengths}, {self.win} results, {pairing} pairing"
