"""A seeded stream of matches, operators' actions and bad events, over three kinds of ladder."""

import numpy as np
import orjson

# Steady ladders have matches alone. Managed ones have every action that the replay knows. Both keep to one partition.
# Roaming ladders move when partitions are added, and get the wrongly keyed events.
STEADY, ROAMING, MANAGED = ([f"{kind}-{number}" for number in range(6)] for kind in ("steady", "roaming", "managed"))
LADDERS = STEADY + ROAMING + MANAGED
_SHARES = np.repeat([0.6, 0.3, 0.1], 6) / 6
_PLAYERS = np.repeat([3000, 1000, 200], 6)
_START = 1_767_225_600
_VERBS = (
    *("void", "void", "void_ahead", "correct", "refund", "adjust", "import"),
    *("configure", "season", "rename", "merge", "erase", "rebuild", "delete"),
)
_SLIPS = ("not_json", "empty", "invalid", "repeated_player", "conflict")


class Workload:
    """`events` are (ladder, value), in the order in which to send them."""

    def __init__(self, seed, matches):
        self.matches = matches
        self._rng = rng = np.random.default_rng(seed)
        self._ladder = ladder = rng.choice(len(LADDERS), matches, p=_SHARES)
        # Low numbers play most. Each seat has players of its own remainder, so nobody is drawn twice.
        players = (rng.random((matches, 4)) ** 2 * (_PLAYERS[ladder, None] // 4)).astype(int) * 4
        players += (rng.integers(4, size=(matches, 1)) + np.arange(4)) % 4
        strength = rng.normal(size=_PLAYERS.max())
        lead = strength[players[:, 0]] - strength[players[:, 1]] + rng.logistic(size=matches)
        ranks = np.array(["2,1", "1,1", "1,2"], object)[np.digitize(lead, [-0.15, 0.15])]
        rows = zip(np.array(LADDERS, object)[ladder], *players.T.tolist(), ranks, strict=True)
        self.events = [
            (
                name,
                _match(number, name, f'["p{a}"],["p{b}"]' if number % 16 else f'["p{a}","p{c}"],["p{b}","p{d}"]', to),
            )
            for number, (name, a, b, c, d, to) in enumerate(rows)
        ]
        extras = [self._action(verb, MANAGED) for verb in _VERBS * 2]
        extras += [self._action(verb, ROAMING) for verb in ("void", "void_ahead", "import") * 2]
        # A template shows only when its ladder is born: at the start, or after a deletion.
        extras += [self._action("template", [ladder]) for ladder in MANAGED]
        extras += [(0, self._action("template", [ladder])[1]) for ladder in MANAGED[::2]]
        extras += [self._slip(kind) for kind in _SLIPS * 10]
        for place, event in sorted(extras, key=lambda extra: -extra[0]):
            self.events.insert(place, event)

    def _pick(self, ladders):
        """A place in the stream, a ladder, and one of its matches from before that place and one from after."""
        rng, ladder = self._rng, str(self._rng.choice(ladders))
        own = np.flatnonzero(self._ladder == LADDERS.index(ladder))
        earlier, here, later = np.sort(rng.choice(own, 3, replace=False)).tolist()
        return here, ladder, orjson.loads(self.events[earlier][1]), orjson.loads(self.events[later][1])

    def _action(self, verb, ladders):
        place, ladder, earlier, later = self._pick(ladders)
        player, number = earlier["teams"][0][0], int(self._rng.integers(10**9))
        fields = {
            "void": {"matches": [earlier["id"]]},
            "void_ahead": {"type": "void", "matches": [later["id"]]},
            "correct": {"matches": [_reversed(earlier)]},
            "refund": {"player": player},
            "adjust": {"player": player, "by": number % 201 - 100},
            "import": {"ratings": [{"player": name, "rating": 1800, "matches": 40} for name in (player, "guest")]},
            "configure": {"settings": {"model": f"elo:k={8 + number % 20}"}},
            "template": {"settings": {"model": f"elo:k={8 + number % 20}"}},
            "season": {"keep": 0.5},
            "rename": {"player": player, "to": f"renamed{number}"},
            "merge": {"player": player, "into": earlier["teams"][1][0]},
            "erase": {"player": player},
        }.get(verb, {})
        return place, (ladder, orjson.dumps({"type": verb, "id": f"a{number}", "ladder": ladder} | fields))

    def _slip(self, kind):
        # Which of two results under one id is rated must not hang on the order between partitions.
        place, ladder, earlier, _ = self._pick(STEADY + MANAGED if kind == "conflict" else LADDERS)
        value = {
            "not_json": orjson.dumps(earlier)[:30],
            "empty": None,
            "invalid": orjson.dumps(earlier | {"id": f"bad{place}", "ranks": "first"}),
            "repeated_player": orjson.dumps(earlier | {"id": f"bad{place}", "teams": [["twin"], ["twin"]]}),
            "conflict": orjson.dumps(_reversed(earlier)),
        }[kind]
        return place, (ladder, value)


def duels(ladder, first, last, players):
    """The events numbered from `first` to just before `last`, of a ladder that has nothing but duels."""
    rng = np.random.default_rng(first)
    one = rng.integers(players, size=last - first)
    other = (one + rng.integers(1, players, size=last - first)) % players
    first_wins = rng.random(last - first) < 0.5 + 0.45 * (one - other) / players
    rows = zip(range(first, last), one.tolist(), other.tolist(), first_wins.tolist(), strict=True)
    return [_match(number, ladder, f'["p{a}"],["p{b}"]', "1,2" if won else "2,1") for number, a, b, won in rows]


def _match(number, ladder, teams, ranks):
    at = _START + 5 * number
    return f'{{"id":"m{number}","ladder":"{ladder}","at":{at},"teams":[{teams}],"ranks":[{ranks}]}}'.encode()


def _reversed(match):
    return match | {"ranks": [1, 2] if match["ranks"] == [2, 1] else [2, 1]}
