"""Operations that change the past: each amends the ledger, replays it, and switches to the result."""

from collections.abc import Iterator

import msgspec
import numpy as np

from upsilon import actions
from upsilon.errors import Refusal
from upsilon.events import epoch_seconds, flatten
from upsilon.ladder.amendments import Amendment, Corrected, Merged, Overlay, Voided
from upsilon.ladder.batch import tabulate
from upsilon.ladder.entry import Entry
from upsilon.ladder.head import Checkpoint
from upsilon.ladder.ladder import distinct, touched
from upsilon.ladder.operation import Operation
from upsilon.ladder.receipts import VOIDED_AHEAD, fingerprints_in, position_in
from upsilon.ladder.recording import seat
from upsilon.ladder.replay import Replay
from upsilon.ladder.row import GONE, RANKED
from upsilon.ladder.stepping import clear
from upsilon.ladder.steps import Hide
from upsilon.models.common.table import Table, starts

_NOBODY = np.zeros(0, np.int64)


def void(op: Operation, action: actions.Void) -> None:
    ids = list(dict.fromkeys(map(str, action.matches)))
    receipts = op.archive.receipts(ids)
    op.unknown = [match_id for match_id in ids if match_id not in receipts]
    if op.unknown and op.archive.trimmed:
        # To take it for a match that is yet to come would leave it counting, until a rebuild.
        raise Refusal(f"match {op.unknown[0]!r} has been trimmed from the ledger, or has not arrived", "too_old")
    op.journal.ids += op.unknown
    op.journal.receipts += [VOIDED_AHEAD] * len(op.unknown)
    _void_at(op, [position for receipt in receipts.values() if (position := position_in(receipt))])


def correct(op: Operation, action: actions.Correct) -> None:
    ladder = op.ladder
    batch = tabulate(flatten(action.matches, ladder.policies.is_fixed))
    if len(set(batch.ids)) < len(batch.ids):
        raise Refusal("the same match is corrected twice")
    for refusal in ladder.policies.too_heavy(batch.table, ladder.published.max_weight).values():
        raise refusal
    receipts, stored = op.archive.receipts([*batch.ids, *map(str, action.before.values())]), op.archive.amendments()
    op.archive.load(ladder, batch.names)
    seat(ladder, batch)
    slots = distinct(batch.table.seats["player"])
    batch.table.seats["player"] = ladder.roster.people["number"][batch.table.seats["player"]]
    tables = batch.table.split(list(range(len(batch.ids) + 1)))
    for match, match_id, table, fingerprint in zip(action.matches, batch.ids, tables, batch.fingerprints, strict=True):
        receipt = receipts.get(match_id, VOIDED_AHEAD)
        if not (position := position_in(receipt)) or not (original := op.archive.entry_at(position)):
            raise Refusal(f"there is no match {match_id!r} in the ledger to correct", "not_found")
        if match.at is msgspec.UNSET:
            table.matches["at"] = _match_at(original, position)[1].matches["at"]
        entry = Entry(
            position, "match", match_id, table.seats.tobytes(), b"", table.matches.tobytes(), table.teams.tobytes()
        )
        entry.kinds = {code: batch.kinds[code] for code in table.matches["kind"].tolist() if code}
        op.journal.amendments[position] = Corrected(op.id, entry, _place_of(stored.get(position)))
        # Every version of the match stays a duplicate; the last one is the one that counts.
        earlier = np.array([known for known in fingerprints_in(receipt) if known != fingerprint], "<u4")
        op.journal.ids.append(match_id)
        op.journal.receipts.append(receipt[:8] + earlier.tobytes() + fingerprint.tobytes())
    for anchor in map(str, action.before.values()):
        if not position_in(receipts.get(anchor, VOIDED_AHEAD)):
            raise Refusal(f"there is no match {anchor!r} in the ledger to come before", "not_found")
    moves = [(match_id, str(action.before[match_id])) for match_id in batch.ids if match_id in action.before]
    _move(op, stored, [(position_in(receipts[moved]), position_in(receipts[anchor])) for moved, anchor in moves])
    op.matches = len(batch.ids)
    _revise(op, _checkpoint_before(op, stored), slots)


def _place_of(amendment: Amendment | None) -> tuple[int, int] | None:
    return amendment.place if isinstance(amendment, Corrected) else None


def _move(op: Operation, stored: dict[int, Amendment], moves: list[tuple[int, int]]) -> None:
    """Puts each corrected match just before another; both are known by the positions at which they were recorded."""
    overlay = Overlay(stored | op.journal.amendments)
    queues = {at: [it.entry.position for it in moved] for at, moved in overlay.moved_before.items()}
    queue_of = {position: at for at, queue in queues.items() for position in queue}
    for position, anchor in moves:
        if position in queue_of:
            queues[queue_of[position]].remove(position)
        queue = queues.setdefault(at := queue_of.get(anchor, anchor), [])
        queue.insert(queue.index(anchor) if anchor in queue_of else len(queue), position)
        queue_of[position] = at
    for at in {queue_of[position] for position, _ in moves}:
        for turn, position in enumerate(queues[at]):
            op.journal.amendments[position] = msgspec.structs.replace(overlay.amendments[position], place=(at, turn))


def refund(op: Operation, action: actions.Refund) -> None:
    slot = op.find(action.player)
    since = None if action.since is None else epoch_seconds(action.since)
    played = _matches_of(op, slot, Overlay(op.archive.amendments()), since)
    _void_at(op, [position for position, at in played if since is None or at >= since])
    op.step(Hide(op.number(slot), True), slot)


def merge(op: Operation, action: actions.Merge) -> None:
    slot, into = op.find(action.player), op.find(action.into)
    head, (person,) = op.ladder.head, op.ladder.roster.people[slot]
    op.journal.amendments[head.position + 1] = Merged(op.number(slot), op.number(into), int(person["last"]))
    start = max(
        (c for c in head.checkpoints if c.number <= person["born"]), key=lambda c: c.number, default=Checkpoint()
    )
    _revise(op, start, np.concatenate([slot, into]), leaving=slot)
    op.drop(slot)


def _void_at(op: Operation, positions: list[int]) -> None:
    stored = op.archive.amendments()
    fresh = {position for position in positions if not isinstance(stored.get(position), Voided)}
    op.matches = len(fresh)
    op.journal.amendments.update(dict.fromkeys(fresh, Voided(op.id)))
    if fresh:
        _revise(op, _checkpoint_before(op, stored), _NOBODY)


def _checkpoint_before(op: Operation, stored: dict[int, Amendment]) -> Checkpoint:
    """The latest that comes before each match just amended: where it was recorded, was rated, and will be."""
    fresh = op.journal.amendments
    places = filter(None, map(_place_of, [*fresh.values(), *map(stored.get, fresh)]))
    position = min([*fresh, *(at for at, _ in places)])
    return next((c for c in reversed(op.ladder.head.checkpoints) if c.position < position), Checkpoint())


def _match_at(entry: Entry, position: int) -> tuple[int, Table]:
    """The first position of the match that holds this one, and the match."""
    table = entry.table()
    first = entry.position + starts(table.matches["seats"])
    index = int(np.searchsorted(first, position, "right")) - 1
    return int(first[index]), table.split([index, index + 1])[0]


def _matches_of(op: Operation, slot: np.ndarray, overlay: Overlay, since: float | None) -> Iterator[tuple[int, float]]:
    """The position and time of each match that the player is in, as corrected, under any id merged into theirs."""
    number = op.number(slot)
    for position, amendment in overlay.amendments.items():
        if isinstance(amendment, Corrected) and number in overlay.numbers(amendment.entry.players()):
            yield position, amendment.entry.table().matches["at"][0]
    merged = [merge.last for merge in overlay.merges if overlay.numbers(np.array([merge.player]))[0] == number]
    for position in [int(op.ladder.roster.people["last"][slot[0]]), *merged]:
        entry = None
        while position:
            if not (entry := entry if entry and entry.position <= position else op.archive.entry_at(position)):
                if since is None or not _ledger_begins_before(op, since):
                    raise Refusal("some of the player's matches have been trimmed; give a later time", "too_old")
                break
            if entry.matches:
                first, table = _match_at(entry, position)
                if first not in overlay.amendments:
                    yield first, table.matches["at"][0]
            position = int(entry.change_rows()["previous"][position - entry.position])


def _ledger_begins_before(op: Operation, time: float) -> bool:
    first = next((entry for entry in op.archive.entries(op.archive.trimmed) if entry.matches), None)
    return bool(first and first.table().matches["at"][0] < time)


def _revise(op: Operation, start: Checkpoint, named: np.ndarray, leaving: np.ndarray = _NOBODY) -> None:
    """`named` are the slots of players whom the amendments bring into matches."""
    ladder, archive = op.ladder, op.archive
    overlay = Overlay(archive.amendments() | op.journal.amendments)
    replay = Replay.from_checkpoint(ladder.head, start, archive, overlay)
    if ladder.head.rules.ages or replay.head.rules.ages:
        archive.load(ladder)  # a changed date can change how far any idle player has decayed
        replay.adopt(ladder.roster.rows[: len(ladder.roster)])
    replay.adopt(ladder.roster.rows[named])
    replay.run()
    replay.touch(replay.meet(overlay.numbers(ladder.roster.people["number"][named]).tolist()))
    assert replay.journal
    changed = touched(replay.journal)
    changed = changed[replay.roster.people["flags"][changed] & GONE == 0]

    names = op.names_of(replay.roster.people["number"][changed])
    changed = changed[[name is not None for name in names]]
    present = [name for name in names if name is not None]
    archive.load(ladder, present)
    slots = np.concatenate([ladder.roster.slots(present), leaving])
    before, was = ladder.ratings[slots], ladder.roster.people[slots]
    ladder.roster.rows[slots[: len(changed)]] = replay.roster.rows[changed]
    clear(ladder, leaving)
    people = ladder.roster.people
    people["last"][slots] = was["last"]
    people["flags"][slots] = people["flags"][slots] & ~np.uint16(RANKED) | was["flags"] & RANKED

    for field in ("matches", "books", "recent_times", "now", "swept", "checkpoints"):
        setattr(ladder.head, field, getattr(replay.head, field))
    for spec, track in ladder.tracks.items():
        track.shared = replay.tracks[spec].shared  # but not `sums`: forecasts stay as they were scored
    op.journal.checkpoint_heads, op.journal.checkpoint_rows = (
        replay.journal.checkpoint_heads,
        replay.journal.checkpoint_rows,
    )
    op.journal.touched.append(slots)
    # A replay from the latest checkpoint will meet everyone in this action's entry, so it must hold their rows.
    ladder.touch(np.concatenate([slots[ladder.ratings[slots] != before], named]))
    op.record(slots, before, also=named)
