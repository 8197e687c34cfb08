"""Names that may be one player's, typed in two ways."""

import unicodedata
from collections import Counter
from collections.abc import Sequence


def lookalikes(names: Sequence[str]) -> list[list[str]]:
    """Groups of names that differ only by case, spaces, a final full stop or the form of their letters."""
    keys = ["".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".") for name in names]
    groups: dict[str, list[str]] = {key: [] for key, count in Counter(keys).items() if count > 1}
    for key, name in zip(keys, names, strict=True):
        if key in groups:
            groups[key].append(name)
    return list(groups.values())
