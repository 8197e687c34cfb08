"""Run with the name of a safeguard, this file is a worker that lacks it. The checker must catch each such worker."""

import sys
from collections import defaultdict
from importlib import import_module
from unittest.mock import patch


def duplicate_check():
    patch("upsilon.ladder.receipts.screen", lambda *_: ([], {})).start()


def commit_token():
    """Every commit leaves the same token, so none can tell that another came between."""
    with patch("upsilon.store.connection.new_token", lambda: b"the same"):
        import_module("upsilon.store.transaction")


def offset_rewind():
    """Like a consumer that trusts its own position."""
    from upsilon.store.progress import Progress

    furthest, save, stock = defaultdict(int), Progress.save, Progress.stock

    async def remember(progress, store, floor, copies):
        furthest[progress.partition] = max(furthest[progress.partition], floor)
        await save(progress, store, floor, copies)

    async def carry_on(progress, *arguments):
        found = await stock(progress, *arguments)
        return found._replace(start=max(found.start, furthest[progress.partition]))

    Progress.save, Progress.stock = remember, carry_on


if __name__ == "__main__":
    {it.__name__: it for it in (duplicate_check, commit_token, offset_rewind)}[sys.argv.pop()]()
    import_module("upsilon.cli").main(["worker"])
