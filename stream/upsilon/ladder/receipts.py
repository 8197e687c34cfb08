"""Each match id is kept with a receipt, which tells a duplicate from an id reused for another result."""

from collections.abc import Sequence

import numpy as np

from upsilon.errors import Refusal

# The position of the match's first change, and its fingerprint. Each correction appends one more fingerprint.
RECEIPT = np.dtype([("position", "<i8"), ("fingerprint", "<u4")])
VOIDED_AHEAD = bytes(8)  # position 0: the void came before its match, so any result is a duplicate


def receipts_for(positions: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
    receipts = np.empty(len(positions), RECEIPT)
    receipts["position"], receipts["fingerprint"] = positions, fingerprints
    return receipts


def position_in(receipt: bytes) -> int:
    return int.from_bytes(receipt[:8], "little")


def fingerprints_in(receipt: bytes) -> list[int]:
    return np.frombuffer(receipt, "<u4", offset=8).tolist()


def screen(
    ids: Sequence[str], fingerprints: np.ndarray, known: dict[str, bytes], unfit: dict[int, Refusal]
) -> tuple[list[int], dict[int, Refusal]]:
    """The indexes of the duplicates, and of the refused with their reasons.

    `known` has the stored receipts of these ids. `unfit` has the matches to refuse unless they have been seen before.
    """
    duplicates, refused = [], {}
    seen = {match_id: fingerprints_in(receipt) for match_id, receipt in known.items()}
    for index, (match_id, fingerprint) in enumerate(zip(ids, fingerprints.tolist(), strict=True)):
        if match_id not in seen:
            if index in unfit:
                refused[index] = unfit[index]
            else:
                seen[match_id] = [fingerprint]
        elif not seen[match_id] or fingerprint in seen[match_id]:
            duplicates.append(index)
        else:
            refused[index] = Refusal(f"id {match_id!r} was already used for a different result", "conflict")
    return duplicates, refused
