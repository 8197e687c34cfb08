"""Expected values come from choix 0.4.1, from dense NumPy algebra, and from SciPy's general optimiser."""

import math

import choix
import networkx
import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.optimize import minimize

from tests.shared import data_file, read_set
from upsilon.analysis.fitting import bradley_terry, solver
from upsilon.analysis.fitting.bradley_terry import Fit
from upsilon.analysis.fitting.connections import core_of
from upsilon.analysis.fitting.consensus import consensus
from upsilon.analysis.fitting.links import LINKS, UNIT
from upsilon.analysis.fitting.results import Results
from upsilon.errors import Refusal
from upsilon.files import ReadOptions
from upsilon.offline import read_history

WINS = np.array([(0, 7, 8, 9), (3, 0, 6, 7), (2, 4, 0, 5), (1, 3, 5, 0)])
MOVIES = ["CAE", "DBAC", "ED"]
ALPHA_HALF = UNIT  # α = ½ is a prior of one natural unit
CDFS = {
    "logistic": stats.logistic(scale=173.717792761),
    "normal": stats.norm(scale=277.213489562),
    "cauchy": stats.cauchy(scale=221.184363368),
    "laplace": stats.laplace(scale=347.435585523),
}


def results_of(source):
    return Results.of_history(read_history(source, ReadOptions(ladder=None if hasattr(source, "stem") else "x"))[0])


def events(*matches):
    return [{"id": i, "teams": teams, "ranks": ranks} for i, (teams, ranks) in enumerate(matches)]


def random_results(players, matches, seed, groups=1):
    random = np.random.default_rng(seed)
    one = random.integers(0, players, matches)
    other = (one + groups * random.geometric(0.2, matches)) % players
    strengths, apart = random.normal(size=players), one != other
    scores = random.random(matches) < 1 / (1 + np.exp(strengths[other] - strengths[one]))
    return Results.of_scores(list(map(str, range(players))), one[apart], other[apart], scores[apart] * 1.0)


def test_reference_matrix():
    fit = Fit(Results.of_matrix(WINS))
    assert fit.prior == math.inf
    assert fit.strengths == approx([1.064613, 0.096006, -0.463583, -0.697036], abs=1e-6)
    assert fit.errors().points / UNIT == approx([0.346866, 0.295409, 0.302296, 0.312932], abs=1e-6)
    assert fit.gap("0", "1")[1] / UNIT == approx(0.521147, abs=1e-6)
    goodness = fit.goodness()
    assert (goodness.deviance, goodness.degrees, goodness.p) == approx((0.452045, 3, 0.929293), abs=1e-6)
    assert goodness.reliable


def test_reference_values_with_a_prior():
    fitted = Fit(Results.of_matrix(WINS), prior=ALPHA_HALF).strengths
    assert fitted == approx([0.920431, 0.089005, -0.403054, -0.606382], abs=1e-6)
    chain = Fit(Results.of_wins(["AB", "BC"]), prior=ALPHA_HALF).strengths
    assert chain == approx([0.401058, 0, -0.401058], abs=1e-6)


@pytest.mark.parametrize("win", LINKS)
def test_each_win_function_against_a_general_optimiser(win):
    def cost(points):
        return -(WINS * CDFS[win].logcdf(np.subtract.outer(points, points))).sum()

    best = minimize(lambda some: cost(np.append(some, 0) * 100), np.zeros(3), tol=1e-12).x
    points = np.append(best, 0) * 100
    fit = Fit(Results.of_matrix(WINS), win)
    assert fit.strengths * UNIT == approx(points - points.mean(), abs=0.01)
    gaps = np.subtract.outer(points, points)
    weights = (WINS + WINS.T) * CDFS[win].pdf(gaps) ** 2 / (CDFS[win].cdf(gaps) * CDFS[win].cdf(-gaps))
    covariance = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, rcond=1e-10)
    assert fit.errors().points == approx(np.sqrt(covariance.diagonal()), rel=1e-4)


@pytest.mark.parametrize(
    "name", ["nfl", pytest.param("mcsr", marks=pytest.mark.long), pytest.param("atp", marks=pytest.mark.long)]
)
def test_agrees_with_choix_on_real_data(name):
    scores = networkx.DiGraph()
    for match in read_set(name):
        ((one,), (other,)), (first, second) = match["teams"], match["ranks"]
        for winner, loser, share in [(one, other, first <= second), (other, one, second <= first)]:
            if share:
                won = scores.get_edge_data(winner, loser, {"weight": 0})["weight"]
                scores.add_edge(winner, loser, weight=won + (0.5 if first == second else 1))
    fit = Fit(core_of(results_of(data_file(f"{name}.jsonl.gz"))))
    assert set(fit.results.names) == max(networkx.strongly_connected_components(scores), key=len)
    expected = choix.ilsr_pairwise_dense(networkx.to_numpy_array(scores, fit.results.names), tol=1e-10, max_iter=1000)
    print(name, np.abs(fit.strengths - expected).max())
    assert fit.strengths == approx(expected, abs=1e-6)


@pytest.mark.parametrize(("prior", "matches"), [(None, 6000), (300, 150)])
def test_exact_errors_are_those_of_the_dense_inverse_in_each_group(prior, matches):
    fit = Fit(results := random_results(60, matches, 1, groups=2), prior=prior)
    assert len(fit.connections.groups) >= 2
    chance = 1 / (1 + np.exp(-np.subtract.outer(fit.strengths, fit.strengths)))
    met = np.zeros((60, 60))
    met[results.first, results.second] = results.meetings
    weights = (met + met.T) * chance * chance.T
    hessian = np.diag(weights.sum(axis=1) + ((UNIT / prior) ** 2 if prior else 0)) - weights
    together = np.equal.outer(fit.groups, fit.groups)
    centring = np.eye(60) - together / together.sum(axis=1)
    covariance = centring @ np.linalg.pinv(hessian, rcond=1e-10) @ centring
    assert fit.errors().points == approx(UNIT * np.sqrt(covariance.diagonal().clip(0)), rel=1e-8, abs=1e-5)


@pytest.mark.parametrize(("prior", "matches"), [(None, 60_000), (400, 3000)])
def test_the_methods_for_large_ladders_are_as_near_the_exact_ones_as_they_claim(monkeypatch, prior, matches):
    fit = Fit(random_results(400, matches, 2, groups=2), prior=prior)
    exact = fit.errors().points
    monkeypatch.setattr(bradley_terry, "EXACT_UP_TO", 0)
    monkeypatch.setattr(solver, "_DISTRICTS_FROM", 0)
    monkeypatch.setattr(solver, "_DISTRICTS", 20)
    as_if_large = Fit(fit.results, prior=prior)
    assert as_if_large.strengths == approx(fit.strengths, abs=1e-8)
    sampled = as_if_large.errors()
    assert 0 < sampled.sampling < 0.08
    assert np.sqrt(np.mean((sampled.points / exact - 1) ** 2)) < 2 * sampled.sampling


def test_deviance_finds_a_circle_of_wins():
    assert Fit(Results.of_matrix([(0, 18, 2), (2, 0, 18), (18, 2, 0)])).goodness().p < 1e-6


def test_held_out_loss_on_sparse_results_is_not_flattered():
    random = np.random.default_rng(0)
    one = random.integers(0, 500, 3000)
    coins = Results.of_scores(
        list(map(str, range(500))), one, (one + random.integers(1, 500, 3000)) % 500, np.ones(3000)
    )
    goodness = Fit(coins).goodness()
    assert not goodness.reliable
    assert 240 < goodness.held_out < 360
    assert goodness.held_out_log_loss > math.log(2)


def test_unbeaten_players_and_unconnected_groups_are_accounted_for():
    results = Results.of_wins(["AB", "BC", "CB", "CD", "XY", "YX"])
    fit = Fit(results)
    found = fit.connections
    assert (found.unbeaten, found.winless, found.groups, found.core, fit.prior) == (["A"], ["D"], [4, 2], 2, 400)
    assert [(row.player, row.group, row.rank) for row in fit.table()][3:] == [("D", 1, 4), ("X", 2, 1), ("Y", 2, 1)]
    with pytest.raises(Refusal, match=r"Won every match \(1\): A"):
        Fit(results, prior=math.inf)
    with pytest.raises(Refusal, match="cannot be compared"):
        fit.gap("A", "X")


def test_a_draw_is_half_a_win_and_links_both_ways():
    fit = Fit(results_of(events(([["a"], ["b"]], [1, 2]), ([["b"], ["a"]], [1, 1]))))
    assert fit.gap("a", "b")[0] == approx(400 * math.log10(3))


def test_a_team_is_the_mean_of_its_players():
    matches = [([["a", "b"], ["c"]], [1, 2])] * 3 + [([["c", "a"], ["d", "b"]], [1, 2]), ([["d"], ["a", "b"]], [1, 2])]
    fit = Fit(results_of(events(*matches)), prior=ALPHA_HALF)

    def cost(strengths):
        of = dict(zip(fit.results.names, strengths, strict=True))
        gaps = [np.mean([of[x] for x in won]) - np.mean([of[x] for x in lost]) for (won, lost), _ in matches]
        return np.logaddexp(0, -np.array(gaps)).sum() + strengths @ strengths / 2

    assert fit.strengths == approx(minimize(cost, np.zeros(4), tol=1e-10).x, abs=1e-5)


def test_a_long_chain_of_lopsided_results_converges():
    wins = np.diag(np.full(299, 1000), 1) + np.diag(np.ones(299), -1)
    assert np.diff(Fit(Results.of_matrix(wins)).strengths) == approx(-math.log(1000), abs=1e-7)


def theta(found):
    return [(row.rating - 1500) / UNIT for row in sorted(found.ranking, key=lambda row: row.player)]


def test_consensus_of_the_movie_lists():
    found = consensus(MOVIES, resamples=5)
    assert theta(found) == approx([-0.464952, 0.759493, -0.464952, 0.942764, -0.772353], abs=1e-6)
    assert [(row.player, row.rank) for row in found.ranking] == [("D", 1), ("B", 2), ("A", 3), ("C", 3), ("E", 5)]
    races = Fit(results_of(events(*[([[name] for name in order], list(range(len(order)))) for order in MOVIES])))
    assert [row.rating for row in races.table()] == approx([row.rating for row in found.ranking])
    by_choices = consensus(MOVIES, "plackett-luce", resamples=5)
    assert theta(by_choices) == approx([-0.144605, 0.736768, -0.491179, 0.390195, -0.491179], abs=1e-6)
    assert [row.rank for row in by_choices.ranking] == [1, 2, 3, 4, 4]


def test_consensus_errors_match_the_scatter_over_fresh_lists():
    random = np.random.default_rng(0)

    def lists():
        return [list(map(str, np.argsort(-random.gumbel(np.linspace(1, -1, 10))))) for _ in range(60)]

    scatter = UNIT * np.std([theta(consensus(lists(), resamples=2)) for _ in range(40)], axis=0).mean()
    assert np.mean([row.error for row in consensus(lists(), resamples=60).ranking]) == approx(scatter, rel=0.2)


@pytest.mark.parametrize(("lists", "cause"), [(["ABA"], "twice"), (["A"], "two items"), ([range(10_000)], "limit")])
def test_unsound_lists_are_refused(lists, cause):
    with pytest.raises(Refusal, match=cause):
        consensus(lists)
