"""All of a ladder's state that is not a player's."""

import math

import msgspec

from upsilon.rules import Rules

FORMAT = 1


class Checkpoint(msgspec.Struct, array_like=True):
    """A place from which a replay can start."""

    number: int = 0
    position: int = 0
    matches: int = 0  # `recorded` at that moment


class Head(msgspec.Struct):
    rules: Rules = Rules()
    first_rules: Rules = Rules()  # what a replay from the very start begins with
    position: int = 0  # of the latest change in the ledger
    recorded: int = 0  # matches ever written to the ledger
    matches: int = 0  # those of them that count
    numbers: int = 0  # player numbers given out
    players: int = 0
    ranked: int = 0
    season: int = 1
    books: dict[str, int] = {}  # micro-points made, or destroyed, by cause
    # The ladder's clock is the median of the last three dated matches, so one absurd date cannot move it.
    recent_times: tuple[float, float] = (-math.inf, -math.inf)
    now: float = -math.inf
    swept: float = -math.inf  # the day up to which idle players have been aged
    checkpoints: list[Checkpoint] = []
    tracks: dict[str, tuple[bytes, bytes]] = {}  # by model: its `shared` and `sums`, as doubles

    @property
    def checkpoint(self) -> Checkpoint:
        return self.checkpoints[-1] if self.checkpoints else Checkpoint()

    def book(self, cause: str, micro_points: int) -> None:
        if micro_points:
            self.books[cause] = self.books.get(cause, 0) + micro_points


pack_head = msgspec.msgpack.encode
unpack_head = msgspec.msgpack.Decoder(Head).decode
