"""What a ladder has done since its last commit."""

from dataclasses import dataclass, field

import numpy as np

from upsilon.ladder.amendments import Amendment
from upsilon.ladder.entry import NamedEntry
from upsilon.texts import Texts


@dataclass(slots=True)
class Journal:
    entries: list[NamedEntry] = field(default_factory=list)
    touched: list[np.ndarray] = field(default_factory=list)  # slots whose rows may have changed
    born: list[np.ndarray] = field(default_factory=list)  # slots whose names are new
    rated: list[tuple[Texts, np.ndarray]] = field(default_factory=list)  # new matches' ids, with their RECEIPTs
    ids: list[str] = field(default_factory=list)  # those that an action gives a receipt
    receipts: list[bytes] = field(default_factory=list)  # for each of `ids`
    # By checkpoint: its packed head, if it began here, and rows as they stood when it began.
    checkpoint_heads: dict[int, bytes] = field(default_factory=dict)
    checkpoint_rows: dict[int, list[bytes]] = field(default_factory=dict)
    dropped_names: list[str] = field(default_factory=list)
    dropped_numbers: list[int] = field(default_factory=list)
    amendments: dict[int, Amendment] = field(default_factory=dict)
    seasons: dict[int, np.ndarray] = field(default_factory=dict)  # final boards, as rows of STANDING
