"""Elo as a plain loop over floats, with operators' actions as edits to a list. It shares no code with Upsilon."""

from collections import defaultdict
from itertools import combinations
from statistics import fmean


def play(ratings, teams, ranks):
    """Each pair of teams trades points by the gap between their means, before the match."""
    means, totals = [fmean(ratings[name] for name in team) for team in teams], [0.0] * len(teams)
    for a, b in combinations(range(len(teams)), 2):
        score = 0.5 if ranks[a] == ranks[b] else ranks[a] < ranks[b]
        expected = 1 / (1 + 10 ** ((means[b] - means[a]) / 400))
        size = 2 * len(teams[a]) * len(teams[b]) / (len(teams[a]) + len(teams[b])) / (len(teams) - 1)
        totals[a] += size * 32 * (score - expected)
        totals[b] -= size * 32 * (score - expected)
    for team, total in zip(teams, totals, strict=True):
        for name in team:
            ratings[name] += total / len(team)


def plain_elo(matches):
    ratings = defaultdict(lambda: 1500.0)
    for match in matches:
        play(ratings, match["teams"], match["ranks"])
    return dict(ratings)


class PlainLadder:
    """Keeps all that has happened, and rates it from the start when asked. People are objects, as names change."""

    def __init__(self):
        self.people, self.history, self.matches, self.merged = defaultdict(object), [], {}, {}

    def take(self, event):
        people, kind = self.people, event.get("type", "match")
        if kind == "match":
            self.matches[event["id"]] = self._match(event)
            self.history.append(("match", event["id"], None))
        elif kind == "correct":
            self.matches |= {match["id"]: self._match(match) for match in event["matches"]}
            for id, anchor in event.get("before", {}).items():
                self.history = [it for it in self.history if it[:2] != ("moved", id)]
                self.history.insert(self.history.index(self._place(anchor)), ("moved", id, None))
        elif kind == "void":
            self.matches |= dict.fromkeys(event["matches"])
        elif kind == "refund":
            for id, match in self.matches.items():
                if match and match["at"] >= event["since"] and people[event["player"]] in self._seated(match):
                    self.matches[id] = None
        elif kind == "merge":
            self.merged[people.pop(event["player"])] = people[event["into"]]
        elif kind == "rename":
            people[event["to"]] = people.pop(event["player"])
        elif kind == "erase":
            self.history.append(("erase", people.pop(event["player"]), None))
        elif kind == "adjust":
            self.history += [(how, people[event["player"]], event[how]) for how in ("by", "to") if how in event]
        elif kind == "import":
            self.history += [("to", people[it["player"]], it["rating"]) for it in event["ratings"]]
        elif kind == "season":
            self.history.append(("season", None, event["keep"]))
        self.history = [it for it in self.history if it[0] != "moved" or self.matches[it[1]]]

    def ratings(self):
        ratings = defaultdict(lambda: 1500.0)
        for how, subject, value in self.history:
            if how in ("match", "moved"):
                match = self._place(subject)[0] == how and self.matches[subject]
                if match and len(set(seated := self._seated(match))) == len(seated):
                    play(ratings, [list(map(self._now, team)) for team in match["teams"]], match["ranks"])
            elif how == "season":
                mean = fmean(ratings.values() or [0])
                ratings.update({person: mean + value * (rating - mean) for person, rating in ratings.items()})
            elif how == "erase":
                ratings.pop(subject, None)
            else:
                ratings[self._now(subject)] = value + (ratings[self._now(subject)] if how == "by" else 0)
        return {name: ratings[person] for name, person in self.people.items() if person in ratings}

    def _match(self, event):
        return event | {"teams": [[self.people[name] for name in team] for team in event["teams"]]}

    def _place(self, id):
        return "moved" if ("moved", id, None) in self.history else "match", id, None

    def _now(self, person):
        return self._now(self.merged[person]) if person in self.merged else person

    def _seated(self, match):
        return [self._now(person) for team in match["teams"] for person in team]
