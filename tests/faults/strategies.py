"""Input that is nearly right, which gets further into a reader than noise does."""

import json

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

LADDER = "fuzzed"


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


_EDGES = [0, -0.0, -1, 5e-324, 1e-300, 1000, 10**6, 10**9, 10**15, 2**53 + 1, 2**63, 2**64, 10**400, 1e308, -1e308]
_TEXTS = ["", " ", "a", "1", "\0", "\n", "\ud800", "{a}", "=1+1", "é" * 129, "9999-12-31T23:59:59-23:59", "NaN"]
anything = st.recursive(
    st.sampled_from([None, True, float("nan"), float("inf"), *_EDGES, *_TEXTS]) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_TEXTS), inner, max_size=2),
    max_leaves=4,
)
_NAMES = ["a", "b", "c", "d", 1, 2, "é", "=x", 2**64]
_players, _ids = st.sampled_from(_NAMES), st.integers(0, 10_000)
_points = st.sampled_from([-1e6, 0, 1e-9, 1500, 1e6])
_instants = st.sampled_from([None, 0, -6.2e13, 1.7e9, 1e11, 2.5e14, "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])


@st.composite
def matches(draw):
    """Sound ones, with every field at its extremes."""
    players = draw(st.lists(_players, min_size=2, max_size=6, unique=True))
    count = draw(st.integers(2, len(players)))

    def by_team(*values):
        return st.lists(st.sampled_from(values), min_size=count, max_size=count)

    optional = {
        "scores": by_team(-1e15, 0, 5e-324, 3, 1e15),
        "at": _instants,
        "home": st.integers(0, count - 1),
        "kind": st.text("ké", min_size=1, max_size=3),
        "weight": st.sampled_from([0, 5e-324, 0.5, 20, 1000]),
        "played": st.dictionaries(st.sampled_from(players).map(str), st.sampled_from([5e-324, 1e-9, 0.5, 1])),
        "left": st.lists(st.sampled_from(players), max_size=3),
    }
    match = draw(st.fixed_dictionaries({"id": _ids, "ranks": by_team(-(10**9), 1, 2, 10**9)}, optional=optional))
    return match | {"ladder": LADDER, "teams": [players[team::count] for team in range(count)]}


_SETTINGS = {
    "start": _points,
    "floor": st.none() | _points,
    "provisional_factor": st.sampled_from([1, 20]),
    "kind_factors": st.dictionaries(st.just("k"), st.sampled_from([0, 100])),
    "decay_after_days": st.sampled_from([None, 0, 36_500]),
    "decay_per_day": st.sampled_from([0, 1000]),
    "board_idle_days": st.sampled_from([None, 0, 1]),
    "leaver_relief": st.sampled_from([0, 1]),
    "fixed": st.dictionaries(_players.map(str), _points, max_size=2),
}
_FIELDS = {
    "configure": {"settings": st.fixed_dictionaries({}, optional=_SETTINGS), "fill": st.booleans()},
    "void": {"matches": st.lists(_ids, min_size=1, max_size=3)},
    "correct": {"matches": st.lists(matches(), min_size=1, max_size=2)},
    "refund": {"player": _players, "since": _instants},
    "merge": {"player": _players, "into": _players},
    "adjust": {"player": _players, "by": _points},
    "import": {"ratings": st.lists(st.fixed_dictionaries({"player": _players, "rating": _points}), max_size=3)},
    "season": {"keep": st.sampled_from([0, 0.5, 1])},
    "rename": {"player": _players, "to": _players},
    "erase": {"player": _players},
}
actions = st.one_of(
    st.fixed_dictionaries({"type": st.just(verb), "id": _ids, "ladder": st.just(LADDER)} | fields)
    for verb, fields in _FIELDS.items()
)


def _replaced(draw, value):
    """With one part, at any depth, replaced by anything."""
    if not value or not isinstance(value, dict | list) or not draw(st.integers(0, 4)):
        return draw(anything)
    key, copy = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))), value.copy()
    copy[key] = _replaced(draw, value[key])
    return copy


@st.composite
def damaged(draw, sound):
    """The bytes, with a few stretches replaced."""
    data = bytearray(draw(sound))
    marks = st.sampled_from([b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"-", b"1e999", b"9" * 30, b"[" * 2000])
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.integers(0, 6))] = draw(marks | st.binary(max_size=3))
    return bytes(data)


def _as_json(value):
    return json.dumps(value).encode()


@st.composite
def _mistyped(draw):
    event = draw(matches() | actions)
    if not draw(st.integers(0, 5)):
        event = {"specversion": "1.0", "id": "e1", "time": "2026-05-01T12:00:00Z", "data": event}
    return _as_json(_replaced(draw, event))


sound_matches = matches().map(_as_json)
events = st.one_of(sound_matches, actions.map(_as_json), _mistyped(), damaged(sound_matches))
