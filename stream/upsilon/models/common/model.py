"""The protocol that every model follows."""

from collections.abc import Callable
from typing import ClassVar

import msgspec
import numpy as np


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A model's fields are its options, as in `elo:k=24`.

    A player has an integer rating in centred micro-points, which is 0 for a newcomer, and a row of doubles for
    whatever else the model keeps.
    """

    name: ClassVar[str]
    rate: ClassVar[Callable[..., None]]  # staticmethod(driver.kernel_for(...))
    # A zero-sum model books nothing, so that any point it lost would show as unexplained.
    zero_sum: ClassVar[bool] = False
    # The options that `upsilon tune` searches, with their ranges.
    tunable: ClassVar[dict[str, tuple[float, float]]] = {}

    def params(self) -> np.ndarray:
        """The options, as the kernel reads them."""
        raise NotImplementedError

    def check(self) -> None:
        """Raises Refusal if the options, each within its own bounds, are unsound together."""

    def newcomer(self) -> np.ndarray:
        return np.zeros(0)

    def shift(self) -> np.ndarray:
        """What one more point of rating adds to a player's state. Floors, decay and imports act through it."""
        return np.zeros_like(self.newcomer())

    def shared(self) -> np.ndarray:
        """What the model knows of a ladder before its first match."""
        return np.zeros(0)

    def seed(self, points: np.ndarray, matches: np.ndarray) -> np.ndarray:
        """The states of players who come from elsewhere, with these centred ratings after so many matches."""
        return self.newcomer() + np.outer(points, self.shift())

    def deviation(self, state: np.ndarray, idle_days: np.ndarray) -> np.ndarray | None:
        """The standard deviation of each player's rating in points, if the model has one."""
        return None

    def max_weight(self) -> float:
        """The weight of a match from which a higher rating could end lower than a lower one."""
        return np.inf

    @property
    def spec(self) -> str:
        """The one spelling of this model, by which a ladder knows its track."""
        options = [
            f"{field.name}={str(value).removesuffix('.0').lower()}"
            for field in msgspec.structs.fields(self)
            if (value := getattr(self, field.name)) != field.default
        ]
        return f"{self.name}:{','.join(options)}" if options else self.name
