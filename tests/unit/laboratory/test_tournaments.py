"""Expected values come from mpmath, quadrature and brute force."""

from itertools import combinations, permutations, product

import msgspec
import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from upsilon.analysis.fitting.links import UNIT
from upsilon.analysis.fitting.results import Results
from upsilon.analysis.tournaments import seeding
from upsilon.analysis.tournaments.halving import find_best, halving_odds, halving_plan
from upsilon.analysis.tournaments.knockout import BYE, knockout_odds, standard_bracket
from upsilon.analysis.tournaments.merit import Belief, format_merit
from upsilon.analysis.tournaments.odds import tournament
from upsilon.analysis.tournaments.requests import TournamentRequest
from upsilon.analysis.tournaments.round_robin import round_robin_places
from upsilon.analysis.tournaments.scores import feasibility
from upsilon.analysis.tournaments.verdict import played_merit
from upsilon.errors import Refusal
from upsilon.ladder.outlook import Outlook

RATINGS = {str(seed): 1500 - 50 * (seed - 1) for seed in (3, 1, 8, 2, 5, 4, 7, 6)}


def odds(entrants=tuple(RATINGS), model="elo", **asked):
    return tournament(Outlook.of_ratings(RATINGS, model), TournamentRequest(list(entrants), **asked))


def random_beats(count, seed):
    upper = np.triu(np.random.default_rng(seed).random((count, count)), 1)
    return upper + np.tril(1 - upper.T, -1) + np.eye(count) / 2


def champions(beats, left):
    """By playing out every possible round."""
    if len(left) == 1:
        return np.eye(len(beats))[left[0]]
    ties = [
        [(max(a, b), 1)] if BYE in (a, b) else [(a, beats[a, b]), (b, beats[b, a])]
        for a, b in zip(left[::2], left[1::2], strict=True)
    ]
    return sum(np.prod([p for _, p in won]) * champions(beats, [who for who, _ in won]) for won in product(*ties))


def test_standard_seeding():
    answer = odds()
    assert answer.bracket == list("18452736")
    expected = [0.40589381, 0.26305412, 0.15632869, 0.08595805, 0.04582312, 0.02426299, 0.01246817, 0.00621106]
    assert [row.win for row in answer.entrants] == approx(expected, abs=5e-9)
    assert np.sum([row.reach for row in answer.entrants], axis=0) == approx([4, 2, 1])


@pytest.mark.parametrize(
    ("aim", "bracket", "chance", "standard"),
    [("champion", "18672345", 0.46965628, 0.40589381), ("final", "17342856", 0.34990334, 0.32550363)],
)
def test_best_seeding(aim, bracket, chance, standard):
    answer = odds(seeding="best", aim=aim)
    assert (answer.bracket, answer.aim.proven_best) == (list(bracket), True)
    assert (answer.aim.chance, answer.aim.standard) == approx((chance, standard), abs=5e-9)
    assert len(list(seeding.all_brackets(list(range(8))))) == 315


def test_best_seeding_for_an_outsider_against_every_order():
    answer = odds("1357", seeding="best", favour=[5])
    assert answer.aim.entrants == ["5"]
    drawn = [odds(order, seeding="drawn", favour=["5"]).aim.chance for order in permutations("1357")]
    assert answer.aim.chance == approx(max(drawn))


@pytest.mark.parametrize(("count", "favoured"), [(8, [3]), (7, [0, 6]), (5, [1])])
def test_the_search_finds_what_trying_every_bracket_finds(monkeypatch, count, favoured):
    beats = random_beats(count, count)
    proven = seeding.best_bracket(beats, favoured)
    monkeypatch.setattr(seeding, "_ALL_TRIED_UP_TO", 0)
    assert seeding.best_bracket(beats, favoured).chance == approx(proven.chance)


def test_a_searched_bracket_is_sound_and_beats_the_standard_one():
    beats = expit(-np.subtract.outer(np.arange(21), np.arange(21)) / 10)
    found = seeding.best_bracket(beats, [0])
    assert not found.proven_best
    assert found.bracket.reshape(-1, 2).max(axis=1).min() > BYE
    assert knockout_odds(beats, found.bracket)[0, -1] == approx(found.chance)
    assert found.chance > 1.3 * knockout_odds(beats, standard_bracket(21))[0, -1]


@pytest.mark.parametrize("bracket", [standard_bracket(5), standard_bracket(11), [BYE, BYE, BYE, 2, 0, BYE, 3, 1]])
def test_knockout_with_byes_against_brute_force(bracket):
    beats = random_beats(max(bracket) + 1, 0)
    assert knockout_odds(beats, bracket)[:, -1] == approx(champions(beats, list(bracket)))


def test_byes_series_teams_and_listed_seeds():
    assert odds("123").bracket == ["1", None, "2", "3"]
    assert odds("321", seeding="listed").bracket == ["3", None, "2", "1"]
    assert odds(["2", "1", None, "3"], seeding="drawn").bracket == ["2", "1", None, "3"]
    p = 0.6400649998
    assert odds("31", best_of=3).entrants[0].win == approx(p**3 + 3 * p**2 * (1 - p))
    winner = odds([("4", "3"), ("1", "2")]).entrants[0]
    assert (winner.entrant, winner.win) == ("1 + 2", approx(p))


@pytest.mark.parametrize("model", ["elo:win=cauchy", "adaptive", "glicko2"])
def test_odds_are_the_forecasters_own(model):
    expected = Outlook.of_ratings(RATINGS, model).forecast([["2"], ["7"]]).expected[0]
    assert odds("72", model).entrants[0].win == approx(expected, abs=1e-12)


def test_round_robin_with_draws_against_brute_force():
    beats = 0.2 + 0.6 * random_beats(4, 1)
    places, pairs = np.zeros((4, 4)), list(combinations(range(4), 2))
    for scores in product((0, 0.5, 1), repeat=6):
        totals, chance = np.zeros(4), 1
        for (a, b), score in zip(pairs, scores, strict=True):
            totals[[a, b]] += score, 1 - score
            chance *= {0: beats[b, a] - 0.15, 0.5: 0.3, 1: beats[a, b] - 0.15}[score]
        for player, total in enumerate(totals):
            above, level = (totals > total).sum(), (totals == total).sum()
            places[player, above : above + level] += chance / level
    assert round_robin_places(beats, np.full((4, 4), 0.3)) == approx(places, abs=0.006)
    assert odds("13", format="round-robin", legs=3).entrants[0].score == approx(3 * 0.6400649998)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"entrants": ["1", 1]}, "twice"),
        ({"entrants": ["a", "b\n"]}, "control"),
        ({"entrants": ["a", None], "seeding": "drawn"}, "two or more"),
        ({"entrants": ["a", ["b", "c"]]}, "one size"),
        ({"entrants": ["a", "b", None]}, "byes"),
        ({"entrants": list("abc"), "seeding": "drawn"}, "places"),
        ({"entrants": list("ab"), "best_of": 2}, "odd"),
        ({"entrants": list("ab"), "legs": 2}, "round robin"),
        ({"entrants": list("ab"), "favour": ["z"]}, "not entered"),
        ({"entrants": list("ab"), "favour": ["a"], "aim": "final"}, "exactly 2"),
        ({"entrants": list("ab"), "favour": ["a", "a"], "aim": "final"}, "exactly 2"),
        ({"entrants": list("ab"), "favour": ["a", "a"]}, "exactly 1"),
        ({"entrants": list("ab"), "format": "round-robin", "seeding": "best"}, "knockout"),
        ({"entrants": [1, 2], "kind": "k" * 257}, "limit is 256"),
        ({"entrants": list(range(129)), "seeding": "best"}, "limit is 128"),
        ({"entrants": list(range(257)), "format": "round-robin"}, "limit is 256"),
        ({"entrants": list(range(200)), "format": "round-robin", "trials": 10**6}, "limit is 100,000,000"),
    ],
)
def test_unsound_or_costly_requests_are_refused(asked, cause):
    with pytest.raises(Refusal, match=cause):
        msgspec.convert(asked, TournamentRequest).players()


def test_chance_that_the_winner_is_the_best():
    assert format_merit([0, 0]).winner_best == approx(0.746669, abs=0.005)
    assert format_merit([0] * 8).winner_best == approx(0.485, abs=0.006)
    assert format_merit([0] * 8, "round-robin").winner_best == approx(0.539, abs=0.006)
    assert played_merit(Results.of_wins(["AB"])).winner_best == approx(0.746669, abs=0.005)


def test_with_sure_ratings_merit_is_the_exact_odds():
    merit = format_merit(list(RATINGS.values()), seeded=True, belief=Belief(deviation=1))
    assert merit.winner_best == approx(0.40589381, abs=0.005)
    assert merit.both == approx(0.32550363 * 0.5714631, abs=0.005)


def test_played_event_against_weighting_draws_from_the_prior():
    wins, means = ["DE", "CF", "AD", "CB", "CA"], dict(zip("ABCDEF", range(1850, 1550, -50), strict=True))
    strengths = np.random.default_rng(0).normal(list(means.values()), 150, (400_000, 6))
    column = dict(zip(means, strengths.T, strict=True))
    weights = np.prod([expit((column[a] - column[b]) / UNIT) for a, b in wins], axis=0)
    order = np.argsort(-strengths)
    verdict = played_merit(Results.of_wins(wins), means, Belief(150))
    assert (verdict.winner, verdict.runner_up) == ("C", "A")
    assert verdict.winner_best == approx(np.average(order[:, 0] == 2, weights=weights), abs=0.008)
    assert verdict.runner_up_second == approx(np.average(order[:, 1] == 0, weights=weights), abs=0.008)


def test_a_large_played_event_keeps_its_precision_and_a_tie_has_no_winner():
    everyone = Results.of_wins(combinations(map(str, range(30)), 2))
    verdict = played_merit(everyone, belief=Belief(trials=5000))
    assert (verdict.winner, verdict.runner_up) == ("0", "1")
    assert verdict.error < 0.012  # 5,000 perfect draws would give 0.007
    assert played_merit(Results.of_wins(["AB", "BC", "CA"]), belief=Belief(trials=100)).winner is None


def test_halving_plan():
    plan = halving_plan(64, 0.1)
    assert [played.series for played in plan.rounds] == [151, 185, 221, 255, 289, 325]
    assert (plan.matches, round(plan.per_player, 2), round(plan.exact_risk, 6)) == (11_483, 186.44, 0.011729)
    for players, edge in product([*range(2, 200), 2**20 + 1], (0.02, 0.1, 0.5)):
        plan = halving_plan(players, edge)
        assert plan.matches <= plan.per_player * players


def test_halving_plays_the_planned_matches():
    played = []
    assert find_best(range(11), lambda a, b, matches: played.append(matches) or matches * (a > b)) == 10
    assert sum(played) == halving_plan(11).matches


def test_halving_finds_a_best_player_who_stands_seventh_by_win_rate():
    beats = np.full((10, 10), 0.5)
    beats[0, 1:], beats[1:, 0], beats[1:7, 7:], beats[7:, 1:7] = 0.6, 0.4, 1, 0
    assert (beats.sum(axis=1) > beats[0].sum()).sum() == 6
    assert halving_odds(beats, trials=500)[0] > 0.97


def mean_wins(mixture):
    assert sum(order.weight for order in mixture) == approx(1)
    assert all(order.weight > 0 and sorted(order.wins) == list(range(len(order.wins))) for order in mixture)
    return sum(order.weight * np.array(order.wins) for order in mixture)


def test_reference_scores():
    found = feasibility([0.5, 1, 2, 2.5])
    assert mean_wins(found.mixture) == approx([0.5, 1, 2, 2.5])
    assert (np.array(found.ratings) - 1500) / UNIT == approx([-1.384156, -0.658448, 0.658448, 1.384156], abs=1e-6)
    for edge in ([0.5, 0.5, 2.5, 2.5], [0, 1, 2], [1 - 1e-8, -1e-8, 2 + 3e-8]):
        found = feasibility(edge)
        assert (found.feasible, found.ratings) == (True, None)
        assert mean_wins(found.mixture) == approx(edge, abs=1e-6)
    assert "lowest 2" in feasibility([0, 0.5, 2.5, 3]).reason
    assert not feasibility([0, 0.5, 2.5, 3]).feasible
    assert "3 matches" in feasibility([1, 1, 2]).reason


@pytest.mark.parametrize("count", [2, 5, 40])
def test_the_scores_of_any_chances_are_reached_both_ways(count):
    scores = random_beats(count, count).sum(axis=1) - 0.5
    found = feasibility(scores)
    assert mean_wins(found.mixture) == approx(scores, abs=1e-7)
    assert expit(np.subtract.outer(found.ratings, found.ratings) / UNIT).sum(axis=1) - 0.5 == approx(scores, abs=1e-7)
