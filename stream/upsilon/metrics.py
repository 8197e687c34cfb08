"""The catalogue of metrics. The reference page is generated from it."""

from enum import Enum
from typing import Any, Literal, NamedTuple, get_args

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from upsilon.actions import Action

prometheus_client.disable_created_metrics()

REASONS = (
    *("not_json", "empty", "invalid", "too_large", "repeated_player", "weight", "conflict"),
    *("unknown_ladder", "too_many_ladders", "not_found", "too_old", "unsigned"),
)
_DELAY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300)
_REQUEST_BUCKETS = (0.001, 0.005, 0.025, 0.1, 1)
_TRACK = ("ladder", "model", "role")


class Metric(NamedTuple):
    name: str
    kind: Literal["counter", "gauge", "histogram"]
    help: str
    labels: tuple[str, ...] = ()

    def on(self, registry: CollectorRegistry, **options: Any) -> Any:
        kind = {"counter": Counter, "gauge": Gauge, "histogram": Histogram}[self.kind]
        return kind(f"upsilon_{self.name}", self.help, self.labels, registry=registry, **options)


class OfWorker(Enum):
    """Each worker counts its own work: add them up."""

    MATCHES_RATED = Metric("matches_rated_total", "counter", "Matches rated and committed.")
    DUPLICATES = Metric("duplicates_total", "counter", "Events passed over because their id had been applied.")
    DEAD_LETTERS = Metric("dead_letters_total", "counter", "Events refused.", ("reason",))
    ACTIONS = Metric("actions_total", "counter", "Operators' actions applied.", ("type",))
    CHANGES_PUBLISHED = Metric("changes_published_total", "counter", "Rating changes that Kafka has acknowledged.")
    COMMIT_DELAY = Metric(
        "commit_delay_seconds", "histogram", "From publishing to commit, for each batch's oldest match."
    )
    LAG = Metric("lag_events", "gauge", "Events on a partition that are not yet done.", ("partition",))
    CONFLICTS = Metric("commit_conflicts_total", "counter", "Batches done again because the ladder had changed.")
    REWINDS = Metric("rewinds_total", "counter", "Times that a partition was read again from Redis's offset.")
    SWITCHES = Metric("partition_switches_total", "counter", "Times that a ladder went on from another partition.")
    CACHE = Metric("cache_bytes", "gauge", "Memory taken by copies of players' rows, estimated.")
    STALLED = Metric("ladders_stalled", "gauge", "Ladders whose events wait on a fault; the log names them.")
    STORE_WAITING = Metric("store_waiting", "gauge", "1 while the worker waits for Redis, which is down or full.")


class OfServer(Enum):
    """Every server reports the same values from Redis: take their maximum."""

    RATING_SUM = Metric(
        "rating_sum", "gauge", "The published ratings, centred, as the audit added them up.", ("ladder",)
    )
    UNEXPLAINED = Metric("rating_unexplained", "gauge", "Points that the books do not explain. Must be 0.", ("ladder",))
    BOOKS = Metric("rating_booked", "gauge", "Points made, or destroyed, by cause.", ("ladder", "cause"))
    AUDIT_OK = Metric("audit_ok", "gauge", "1 if rows, leaderboard and books agreed at the last audit.", ("ladder",))
    AUDITS_FAILING = Metric("audits_failing", "gauge", "Ladders, labelled or not, whose last audit failed.")
    AUDIT_AGE = Metric("audit_age_seconds", "gauge", "Time since the least recently audited ladder was audited.")
    PLAYERS = Metric("players", "gauge", "Players stored.", ("ladder",))
    ACTIVE = Metric("active_players", "gauge", "Ranked players seen in the ladder's last 30 days.", ("ladder",))
    ACTIVE_MEAN = Metric("active_rating_mean", "gauge", "Their mean rating, as shown.", ("ladder",))
    START = Metric("rating_start", "gauge", "A newcomer's rating, as shown.", ("ladder",))
    MATCHES = Metric("ladder_matches", "gauge", "Matches that count.", ("ladder",))
    LADDERS = Metric("ladders", "gauge", "Ladders, labelled or not.")
    FORECASTS = Metric("forecasts_total", "counter", "Matches forecast and scored.", _TRACK)
    LOG_LOSS = Metric("forecast_log_loss_total", "counter", "Their log loss; a coin adds 0.693 a match.", _TRACK)
    BRIER = Metric("forecast_brier_total", "counter", "Their Brier score; a coin adds 0.25 a match.", _TRACK)
    RECENT_LOSS = Metric("forecast_recent_log_loss", "gauge", "Mean log loss over about 2,000 matches.", _TRACK)
    SURPRISES = Metric("forecast_surprises_total", "counter", "Matches at which the log loss had jumped.", _TRACK)
    Z = Metric("forecast_z", "gauge", "Spiegelhalter's z over all matches; positive if over-confident.", _TRACK)
    Z_OBSERVED = Metric("forecast_z_observed_total", "counter", "Σ S(2p − 1), for z over a window.", _TRACK)
    Z_EXPECTED = Metric("forecast_z_expected_total", "counter", "Σ p(2p − 1).", _TRACK)
    Z_VARIANCE = Metric("forecast_z_variance_total", "counter", "Σ (2p − 1)² p(1 − p).", _TRACK)
    BIN_COUNT = Metric("reliability_forecasts_total", "counter", "Favourites, by the chance given.", (*_TRACK, "bin"))
    BIN_PREDICTED = Metric("reliability_predicted_total", "counter", "The chances given them, Σ p.", (*_TRACK, "bin"))
    BIN_OBSERVED = Metric("reliability_observed_total", "counter", "Their scores, Σ S.", (*_TRACK, "bin"))
    BIN_VARIANCE = Metric("reliability_variance_total", "counter", "Σ p(1 − p), for the noise.", (*_TRACK, "bin"))
    CATCHING_UP = Metric("catching_up", "gauge", "1 while Redis is being brought up to date after losing data.")
    TOPIC_LAG = Metric("topic_lag_events", "gauge", "Events not yet done, with workers or none.", ("partition",))
    TOPIC_DONE = Metric("topic_done_offset", "gauge", "The offset below which every event is done.", ("partition",))
    KAFKA_UP = Metric("kafka_up", "gauge", "1 if Kafka gave the topic's offsets within a second.")
    STORE_UP = Metric("store_up", "gauge", "1 if the last reading of Redis worked.")
    STORE_USED = Metric("store_used_bytes", "gauge", "Memory in use on the fullest Redis node.")
    STORE_LIMIT = Metric("store_limit_bytes", "gauge", "Its maxmemory, or else its machine's memory.")
    SNAPSHOT_AGE = Metric("snapshot_age_seconds", "gauge", "Time since these values were read.")


class OfRequests(Enum):
    """Each server counts its own requests: add them up."""

    DURATION = Metric("http_request_seconds", "histogram", "Time to answer, by operation.", ("operation",))
    ERRORS = Metric("http_errors_total", "counter", "Answers with a status of 400 or more.", ("status",))


class WorkerMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.matches_rated: Counter = OfWorker.MATCHES_RATED.value.on(registry)
        self.duplicates: Counter = OfWorker.DUPLICATES.value.on(registry)
        self.dead_letters: Counter = OfWorker.DEAD_LETTERS.value.on(registry)
        self.actions: Counter = OfWorker.ACTIONS.value.on(registry)
        self.changes_published: Counter = OfWorker.CHANGES_PUBLISHED.value.on(registry)
        self.commit_delay: Histogram = OfWorker.COMMIT_DELAY.value.on(registry, buckets=_DELAY_BUCKETS)
        self.lag: Gauge = OfWorker.LAG.value.on(registry)
        self.conflicts: Counter = OfWorker.CONFLICTS.value.on(registry)
        self.rewinds: Counter = OfWorker.REWINDS.value.on(registry)
        self.partition_switches: Counter = OfWorker.SWITCHES.value.on(registry)
        self.cache_size: Gauge = OfWorker.CACHE.value.on(registry)
        self.ladders_stalled: Gauge = OfWorker.STALLED.value.on(registry)
        self.store_waiting: Gauge = OfWorker.STORE_WAITING.value.on(registry)
        # A series that first appears at 1 shows no increase.
        for reason in REASONS:
            self.dead_letters.labels(reason)
        for action in get_args(Action):
            self.actions.labels(action.__struct_config__.tag)


class RequestMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.duration: Histogram = OfRequests.DURATION.value.on(registry, buckets=_REQUEST_BUCKETS)
        self.errors: Counter = OfRequests.ERRORS.value.on(registry)
