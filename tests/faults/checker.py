"""Holding what an installation ended with against a plain replay of its topic."""

import math
from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

import msgspec
import numpy as np

from tests.faults.replay import Change, PlainLadder
from tests.faults.workload import STEADY
from upsilon.calibration import summarise
from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.entry import unpack_entry
from upsilon.ladder.ladder import Ladder


class Event(msgspec.Struct, gc=False):
    id: str
    ladder: str
    type: str = "match"
    teams: tuple[tuple[str, ...], ...] = ()
    ranks: tuple[int, ...] | str = ()
    at: int | None = None
    matches: Any = None
    player: Any = None
    into: Any = None
    by: Any = None
    to: Any = None
    keep: Any = None
    ratings: Any = None
    settings: Any = None


class Told(msgspec.Struct):
    changes: list[Change]


def check(installation, stores, records):
    """Everything that is wrong, each as (promise, what), and the number of matches that were compared."""
    messages = installation.read_topic("matches")
    assert len(messages) == records, f"{records:,} records were sent, and the topic has {len(messages):,}"
    events, letters = _by_ladder(messages)
    told = defaultdict(list)
    for message in installation.read_topic("rating-changes"):
        told[message.key().decode()].append(message.value())
    findings, compared, rejected = [], 0, len(letters)
    for name, own in events.items():
        plain = PlainLadder()
        found = list(_replay(plain, own, _ledger(stores, installation.key(name, "ledger"))))
        found += _compare_stored(installation, name, plain, own)
        found += _compare_output(plain, told.pop(name, []))
        findings += [(promise, f"{name}: {what}") for promise, what in found]
        compared, rejected, letters = compared + plain.rated_ever, rejected + plain.rejected, letters | plain.refused
    return [*findings, *_compare_letters(installation, letters, rejected)], compared


def _by_ladder(messages):
    """Each ladder's (place, event) in each partition's order, and the reasons for the records that have no ladder."""
    events, letters, decode = defaultdict(list), {}, msgspec.json.Decoder(Event).decode
    for message in messages:
        place, value = (message.partition(), message.offset()), message.value()
        try:
            event = decode(value or b"")
            events[event.ladder].append((place, event))
        except msgspec.DecodeError:
            letters[place] = "not_json" if value else "empty"
    return events, letters


def _ledger(stores, key):
    """The ids of the matches and of the actions, in the order in which they were applied."""
    ids, after, store = [], "-", stores.client_for(key)
    while lines := store.xrange(key, after, count=500):
        for _, fields in lines:
            (entry,) = map(unpack_entry, fields.values())
            ids += entry.match_ids() or ([] if ids[-1:] == [entry.ids] else [entry.ids])
        after = b"(" + lines[-1][0]
    return ids


def _replay(plain, events, ledger):
    if len(set(ledger)) < len(ledger):
        twice = [id for id, times in Counter(ledger).items() if times > 1]
        yield "Once", f"{len(twice):,} events are in the ledger twice, such as {twice[0]}"
    if len({partition for (partition, _), _ in events}) > 1:
        events = yield from _in_ledger_order(events, ledger)
    for place, event in events:
        plain.take(place, event)
    if lost := set(plain.rated).difference(ledger):
        yield "Nothing lost", f"{len(lost):,} matches are not in the ledger, such as {min(lost)}"
    elif plain.rated != [id for id in ledger if id not in plain.actions]:
        yield "Replayable", "the ledger has other matches than the topic, or has them in another order"


def _in_ledger_order(events, ledger):
    """What left no trace in the ledger comes last, voids first. None of it may then be rated."""
    turn, copies = {id: index for index, id in enumerate(ledger)}, Counter(event.id for _, event in events)
    for partition, own in groupby(sorted(events, key=itemgetter(0)), lambda it: it[0][0]):
        turns = [turn[event.id] for _, event in own if copies[event.id] == 1 and event.id in turn]
        if turns != sorted(turns):
            yield "Replayable", f"the ledger does not keep the order of partition {partition}"
    return sorted(events, key=lambda it: turn.get(it[1].id, len(ledger) + (it[1].type == "match")))


def _compare_stored(installation, name, plain, events):
    client = installation.client
    status = installation.http.get(f"/v1/ladders/{name}").status_code
    if status != (200 if plain.exists else 404):
        yield "Nothing lost", f"asking for the ladder gives {status}"
    if status != 200:
        return
    info, expected = client.ladder(name), plain.ratings()
    counts = {"matches": plain.matches, "players": len(expected), "duplicates": plain.duplicates}
    for what, count in counts.items():
        if getattr(info, what) != count:
            yield "Once", f"it counts {getattr(info, what):,} {what}, and the replay {count:,}"
    stored = {it.player: (it.rating, it.matches) for it in client.players(name, list(expected)).players}
    if wrong := [player for player in expected if stored.get(player) != expected[player]]:
        first = wrong[0]
        yield "Replayable", f"{len(wrong):,} players differ; {first} has {stored.get(first)}, not {expected[first]}"
    if not (audit := client.audit(name)).ok:
        yield "Balanced", "; ".join(audit.faults[:3])
    for track in client.calibration(name).tracks:
        if track.published:
            yield from _compare_scores(track.calibration, plain.forecasts)
        elif name in STEADY and track.calibration != _offline_calibration(track.model, plain, events):
            yield "Honest", f"the calibration of {track.model} is not that of an offline run"


def _compare_scores(calibration, forecasts):
    found, expected = [calibration.matches], [len(forecasts)]
    if forecasts:
        chance, score = np.array(forecasts).T
        losses = -(score * np.log(chance) + (1 - score) * np.log(1 - chance))
        found += [calibration.log_loss, calibration.brier]
        expected += [float(losses.mean()), float(np.mean((score - chance) ** 2))]
    if not all(math.isclose(a or 0, b, rel_tol=1e-10) for a, b in zip(found, expected, strict=True)):
        yield "Honest", f"the forecasts scored, their log loss and their Brier score are {found}, not {expected}"


def _offline_calibration(model, plain, events):
    """The forecaster is too intricate to write twice, so this one figure comes from Upsilon's pure kernel."""
    first = {event.id: event for place, event in reversed(events) if place not in plain.refused}
    matches = [Match(it.id, it.ladder, it.teams, it.ranks, it.at) for it in map(first.get, plain.rated)]
    batch, ladder = tabulate(flatten(matches)), Ladder.of_model(model)
    batch.table.seats["player"] = ladder.meet(batch.names)
    ladder.rate(batch.table)
    return summarise(ladder.published.sums.tolist())


def _compare_output(plain, records):
    missing, last, decode = set(plain.changes), {}, msgspec.json.Decoder(Told).decode
    for record in records:
        changes = decode(record).changes
        missing.difference_update(changes)
        last.update(zip(map(attrgetter("player"), changes), changes, strict=True))
    if missing:
        yield "Nothing lost", f"{len(missing):,} changes are not on the output topic, such as {missing.pop()}"
    kept = {(player, change.after) for player, change in last.items() if change.after is not None}
    if wrong := kept ^ {(player, rating) for player, (rating, _) in plain.ratings().items()}:
        yield "Replayable", f"a consumer of the changes ends with other ratings: {sorted(wrong)[:4]}"


def _compare_letters(installation, expected, rejected):
    letters = [msgspec.json.decode(message.value()) for message in installation.read_topic("dead-letters")]
    found = {((letter["partition"], letter["offset"]), letter["reason"]) for letter in letters}
    if missing := expected.items() - found:
        yield "Nothing lost", f"{len(missing):,} dead letters are missing, such as {min(missing)}"
    if extra := found - expected.items():
        yield "Nothing lost", f"{len(extra):,} dead letters are not the replay's, such as {min(extra)}"
    if (counted := installation.client.status().rejected) != rejected:
        yield "Once", f"{counted:,} events count as rejected, and in the replay {rejected:,}"
