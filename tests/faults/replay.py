"""One ladder's events, rated one by one by a plain Elo loop. It uses none of Upsilon's code."""

import math
from collections import defaultdict
from itertools import count

import msgspec

MICRO = 1_000_000
_Q = math.log(10) / 400


class Change(msgspec.Struct, frozen=True, gc=False):
    player: str
    match: str | None
    after: float | None


def shown(micro_points):
    return 1500 + micro_points / MICRO


class Standings:
    """Centred micro-points and match counts, by player number."""

    def __init__(self):
        self.k, self.ratings, self.matches = 32.0, defaultdict(int), defaultdict(int)
        self.seeded, self.gone = set(), set()

    def play(self, first, second, score):
        """Two teams of one size. Returns the first's expected score."""
        ratings, size = self.ratings, len(first)
        gap = 0
        for a, b in zip(first, second, strict=True):
            gap += ratings[a] - ratings[b]
        odds = math.exp(-abs(gap / (size * MICRO)) * _Q)
        low = odds / (1 + odds)
        ahead, behind = (1 - low, low) if gap >= 0 else (low, 1 - low)
        amount = round(MICRO * size * (self.k * (score * behind - (1 - score) * ahead)))
        each, odd = divmod(abs(amount), size)
        for seat in range(size):
            part = each + (seat < odd) if amount >= 0 else -each - (seat < odd)
            ratings[first[seat]] += part
            ratings[second[seat]] -= part
            self.matches[first[seat]] += 1
            self.matches[second[seat]] += 1
        return ahead

    def set_k(self, k):
        self.k = k

    def adjust(self, player, points):
        self.ratings[player] += points * MICRO
        self.seeded.add(player)

    def seed(self, player, rating, matches):
        self.ratings[player], self.matches[player] = (rating - 1500) * MICRO, matches
        self.seeded.add(player)

    def erase(self, player):
        self.gone.add(player)

    def end_season(self, keep):
        players = [it for it in self.ratings if it not in self.gone and (self.matches[it] or it in self.seeded)]
        mean = sum(self.ratings[player] for player in players) / max(len(players), 1)
        for player in players:
            self.ratings[player] = round(keep * self.ratings[player] + (1 - keep) * mean)


def _k_of(action):
    return float(action.settings["model"].removeprefix("elo:k="))


class Refused(Exception):
    pass


class PlainLadder:
    def __init__(self):
        self.changes = []  # all that a consumer must be told
        self.refused = {}  # reasons, by the event's place
        self.rated_ever, self.deletions = 0, set()
        self.templates = {}  # each K, by its action's id. Their pattern is this ladder's name
        self._start_afresh()

    def _start_afresh(self):
        self.exists, self.now = False, Standings()
        self.numbers = defaultdict(count().__next__)
        self.history = {}  # what a void plays again: (a method of Standings, its arguments), by match id or by a count
        self.results = {}  # by match id: each version that is a duplicate; none if it was voided ahead
        self.voided, self.actions, self.rated = set(), set(), []
        self.duplicates = self.rejected = 0
        self.forecasts = []  # (expected score, score) under the published model

    @property
    def matches(self):
        return len(self.rated) - len(self.voided)

    def ratings(self):
        return {name: (shown(self.now.ratings[at]), self.now.matches[at]) for name, at in self.numbers.items()}

    def take(self, place, event):
        try:
            {"match": self._match, "template": self._template}.get(event.type, self._act)(event)
        except Refused as refusal:
            self.refused[place] = str(refusal)
            self.rejected += 1

    def _template(self, action):
        self.templates.setdefault(action.id, _k_of(action))

    def _be_born(self):
        if not self.exists and self.templates:
            self._step(Standings.set_k, list(self.templates.values())[-1])
        self.exists = True

    def _seated(self, teams, ranks):
        first, second = ([self.numbers[name] for name in sorted(team)] for team in teams)
        return first, second, 0.5 if ranks[0] == ranks[1] else float(ranks[0] < ranks[1])

    def _match(self, event):
        id, teams, ranks = event.id, event.teams, event.ranks
        if isinstance(ranks, str):
            raise Refused("invalid")
        self._be_born()
        if teams[0] == teams[1]:
            raise Refused("repeated_player")
        if id in self.results:
            if self.results[id] and (teams, ranks) not in self.results[id]:
                raise Refused("conflict")
            self.duplicates += 1
            return
        self.results[id] = ((teams, ranks),)
        self.rated.append(id)
        self.rated_ever += 1
        seated = self._seated(teams, ranks)
        self.history[id] = Standings.play, seated
        self.forecasts.append((self.now.play(*seated), seated[2]))
        for name in teams[0] + teams[1]:
            self.changes.append(Change(name, id, shown(self.now.ratings[self.numbers[name]])))

    def _act(self, action):
        if not self.exists and action.type not in ("configure", "import", "void"):
            raise Refused("not_found")
        if action.id in self.actions | self.deletions:
            self.duplicates += 1
            return
        if action.type in ("refund", "adjust", "rename", "merge") and action.player not in self.numbers:
            raise Refused("not_found")
        self._be_born()
        before = self.ratings()
        getattr(self, f"_{action.type}")(action)
        self.actions.add(action.id)
        after = self.ratings()
        moved = [name for name in after if after[name][0] != before.get(name, [None])[0]]
        self.changes += [Change(name, None, after[name][0]) for name in moved]
        self.changes += [Change(name, None, None) for name in before.keys() - after.keys()]

    def _step(self, method, *arguments):
        self.history[len(self.history)] = method, arguments
        method(self.now, *arguments)

    def _play_again(self):
        self.now = Standings()
        for id, (method, arguments) in self.history.items():
            if id not in self.voided:
                method(self.now, *arguments)

    def _void(self, action):
        for id in action.matches:
            self.results.setdefault(id, ())
        self.voided |= self.history.keys() & action.matches
        self._play_again()

    def _correct(self, action):
        (match,) = action.matches
        if (id := match["id"]) not in self.history:
            raise Refused("not_found")
        teams, ranks = tuple(map(tuple, match["teams"])), tuple(match["ranks"])
        self.results[id] += ((teams, ranks),)
        self.history[id] = Standings.play, self._seated(teams, ranks)
        self.voided.discard(id)
        self._play_again()

    def _refund(self, action):
        player = self.numbers[action.player]
        self.voided |= {id for id in self.rated if player in self.history[id][1][0] + self.history[id][1][1]}
        self._play_again()

    def _adjust(self, action):
        self._step(Standings.adjust, self.numbers[action.player], action.by)

    def _import(self, action):
        for given in action.ratings:
            self._step(Standings.seed, self.numbers[given["player"]], given["rating"], given["matches"])

    def _configure(self, action):
        if (k := _k_of(action)) != self.now.k:
            self._step(Standings.set_k, k)
            self.forecasts = []

    def _season(self, action):
        self._step(Standings.end_season, action.keep)

    def _rename(self, action):
        self.numbers[action.to] = self.numbers.pop(action.player)

    def _merge(self, action):
        if action.into not in self.numbers:
            raise Refused("not_found")
        old, new = self.numbers.pop(action.player), self.numbers[action.into]
        for id, (method, arguments) in self.history.items():
            if method is Standings.play:
                first, second = ([new if it == old else it for it in team] for team in arguments[:2])
                self.history[id] = method, (first, second, arguments[2])
                if (first + second).count(new) > 1:
                    self.voided.add(id)
            elif method in (Standings.adjust, Standings.seed) and arguments[0] == old:
                self.history[id] = method, (new, *arguments[1:])
        self._play_again()

    def _erase(self, action):
        if action.player in self.numbers:
            self._step(Standings.erase, self.numbers.pop(action.player))

    def _rebuild(self, _):
        """It must change nothing."""

    def _delete(self, action):
        self.deletions.add(action.id)
        self._start_afresh()
