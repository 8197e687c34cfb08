"""What the HTTP API answers and the client returns. Ratings are points as shown, unrounded; times are epoch seconds."""

from typing import Any

from msgspec import Struct

from upsilon.calibration import Calibration
from upsilon.rules import Rules


class Answer(Struct, kw_only=True):
    """`catching_up` is true while Redis, having lost data, is being brought up to date from the topic."""

    catching_up: bool = False


class Player(Answer):
    """`rank` is null for a player who is off the leaderboard. `percentile` is the share of it not above them."""

    player: str
    rating: float
    rank: int | None
    matches: int
    wins: int
    draws: int
    percentile: float | None
    provisional: bool
    deviation: float | None
    tier: str | None
    last_played: float | None


class Players(Answer):
    players: list[Player]
    unknown: list[str]


class PlayerPage(Answer):
    """In no order, and a player may come twice. Pass `next` as `cursor` for the page after this one."""

    players: list[Player]
    next: str | None


class Leaderboard(Answer):
    """`total` counts the whole board. A filter leaves ranks as they are on it."""

    players: list[Player]
    total: int


class Standing(Struct):
    player: str | None
    rating: float
    rank: int
    matches: int


class SeasonBoard(Answer):
    """The final leaderboard of a past season. An erased player's id is null."""

    season: int
    players: list[Standing]
    total: int


class Seat(Struct):
    player: str | None
    before: float | None
    after: float | None
    played: float
    left: bool


class Side(Struct):
    """`expected` is the score that the published model expected, and `forecast` the one that the forecaster did."""

    players: list[Seat]
    rank: int
    score: float | None
    expected: float | None
    forecast: float | None


class RatedMatch(Answer):
    """A match as it was first rated. `status` is rated, void or corrected, and `correction` has what now counts.

    `event` is the match as it could be sent again; null if one of its players has been removed.
    """

    id: str
    position: int
    at: float | None
    teams: list[Side]
    home: int | None
    kind: str | None
    weight: float
    status: str = "rated"
    amended_by: str | None = None
    event: dict[str, Any] | None = None
    correction: dict[str, Any] | None = None


class Change(Struct):
    """One change to one rating. `policy` is the part of it that the policies in `policies` made."""

    player: str | None
    position: int
    cause: str
    before: float
    after: float
    change: float
    at: float | None
    why: str
    match: str | None = None
    action: str | None = None
    status: str | None = None
    result: str | None = None
    expected: float | None = None
    score: float | None = None
    opponents: list[str | None] = []
    opponents_rating: float | None = None
    policy: float = 0.0
    policies: list[str] = []


class History(Answer):
    """Newest first. Pass `next` as `before` for the page after this one."""

    player: str
    changes: list[Change]
    next: int | None


class LedgerPage(Answer):
    """Oldest first. Pass `next` as `after` for the page after this one."""

    changes: list[Change]
    next: int | None


class MatchPage(Answer):
    """The match events that count, as corrected and oldest first. Pass `next` as `after` for the next page.

    Listed by id only are the `void` ones, and those that count but have an `erased` player.
    """

    matches: list[dict[str, Any]]
    next: int | None
    void: list[str] = []
    erased: list[str] = []
    trimmed: bool = False


class Track(Struct):
    model: str
    published: bool
    forecaster: bool
    calibration: Calibration


class Calibrations(Answer):
    """The forecaster's calibration, and in `tracks` that of every model on the ladder."""

    model: str
    matches: int
    log_loss: float | None
    brier: float | None
    ece: float | None
    z: float | None
    tracks: list[Track]


class LadderInfo(Answer):
    """`books` has the points made, or destroyed, by cause."""

    ladder: str
    matches: int
    players: int
    ranked: int
    duplicates: int
    rejected: int
    season: int
    last_played: float | None
    books: dict[str, float]
    settings: Rules


class Ladders(Answer):
    ladders: list[LadderInfo]


class Spread(Answer):
    """counts[i] players on the leaderboard have a rating from edges[i] up to edges[i + 1]."""

    edges: list[float]
    counts: list[int]


class Audit(Struct):
    """The stored rows, added up afresh. `unexplained` is `rating_sum` less the books, and must be 0."""

    ladder: str
    ok: bool
    rating_sum: float
    unexplained: float
    books: dict[str, float]
    players: int
    active_players: int
    active_mean: float | None
    faults: list[str]
    position: int
    at: float


class DeadLetter(Struct):
    """`payload` is the event as text; one that is not UTF-8 is in `payload_base64`."""

    ladder: str | None
    reason: str
    detail: str
    topic: str
    partition: int
    offset: int
    at: float | None
    payload: str | None
    payload_base64: str | None
    truncated: bool


class DeadLetters(Answer):
    dead_letters: list[DeadLetter]


class Move(Struct):
    player: str | None
    before: float
    after: float


class Outcome(Answer):
    """What an action did, or with `dry_run` would do. `moved` counts the players, and `moves` lists the largest.

    `status` is applied, dry_run, duplicate or pending. `unknown` has the ids that a void found no match for.
    """

    id: str
    type: str
    status: str
    reason: str = ""
    at: float | None = None
    matches: int = 0
    moved: int = 0
    moves: list[Move] = []
    unknown: list[str] = []


class Actions(Answer):
    actions: list[Outcome]


class Placed(Struct):
    """Where events lie on one partition: runs of [first offset, count], and each ladder's last offset."""

    partition: int
    runs: list[tuple[int, int]]
    ladders: dict[str, int]


class Published(Answer):
    """`accepted` events are safely on the topic. The other counts are null until `done`.

    Post `placed` to /v1/receipts to wait for them later.
    """

    accepted: int
    placed: list[Placed]
    done: bool = False
    rated: int | None = None
    duplicates: int | None = None
    rejected: int | None = None
    changes: list[Change] = []
    dead_letters: list[DeadLetter] = []


class LadderTemplate(Struct):
    pattern: str
    settings: dict[str, Any]
    create: bool


class Templates(Answer):
    templates: list[LadderTemplate]


class MissingKey(Struct):
    """A key that signed applied actions, by partition before `offsets`. `key_id` is null for those not signed."""

    key_id: str | None
    actions: int
    offsets: list[int]


class AdminKeys(Answer):
    """`key_id` tells the key in force, if any. Reading the topic again would refuse the actions of `missing`."""

    key_id: str | None
    missing: list[MissingKey]


class Trimmed(Answer):
    ladder: str
    matches_dropped: int
    matches_kept: int


class Status(Answer):
    """`lag` counts events on the topic that are not yet rated; null when Kafka does not answer."""

    ladders: int
    matches: int
    rejected: int
    lag: int | None
    audits: list[Audit]


class Problem(Struct):
    """An error, after RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
