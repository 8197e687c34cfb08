"""Which faults a seed injects, and when."""

from dataclasses import dataclass
from random import Random

from tests.faults import injecting as fault


@dataclass
class Round:
    """The tracks run side by side, each one fault after another. The stream is paced to last `seconds`."""

    seconds: float
    tracks: list[list]


_LOSSES = {
    # Emptying comes first, since all that was rated before it is rated again.
    "single": [fault.redis_emptied, fault.redis_restored, fault.redis_killed],
    "sentinel": [fault.sentinel_failed_over, fault.redis_full, fault.scripts_flushed],
    "cluster": [fault.shard_restored, fault.shard_restored, fault.redis_killed],
}


def topology_of(seed):
    return ("cluster", "single", "sentinel")[seed % 3]


def plan(seed):
    random, topology = Random(seed), topology_of(seed)

    def mixed(*faults):
        return random.sample(faults, len(faults))

    rounds = mixed(
        Round(9, [[fault.worker_paused], mixed(fault.events_wrongly_keyed, fault.transaction_aborted)]),
        Round(6, [[fault.broker_killed], mixed(fault.events_repeated, fault.events_wrongly_keyed)]),
        Round(5, [[fault.worker_added], [fault.worker_removed], mixed(fault.partitions_added, fault.events_repeated)]),
    )
    for round, loss in zip(rounds, _LOSSES[topology], strict=True):
        round.tracks.append([loss])
    # Kafka and Redis stay up in this round, so the time until rating resumes is the takeover's alone.
    slight = mixed(fault.scripts_flushed, fault.redis_full, *[fault.reply_lost] * 2 * (topology == "single"))
    death = Round(9, [[fault.worker_killed], slight, mixed(fault.events_wrongly_keyed, fault.events_repeated)])
    rounds.insert(random.randrange(1, 4), death)
    return rounds
