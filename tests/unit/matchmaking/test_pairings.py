import itertools
import random

import networkx
import pytest

from tests.benchmarks import queue
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.pairings import pairings
from upsilon.matchmaking.requests import PairingsRequest, Ticket


def ask(ladder, request):
    return pairings(Outlook(ladder, request.players()), request)


def random_tickets(rng, count, sizes=(1,), exclusions=0, regions=0):
    names = iter(map(str, rng.sample(range(max(260, count * max(sizes))), count * max(sizes))))
    return tuple(
        Ticket(
            f"t{i}",
            tuple(itertools.islice(names, rng.choice(sizes))),
            rng.expovariate(1 / 15),
            tuple(f"t{rng.randrange(count + 2)}" for _ in range(exclusions)),
            tuple(f"r{rng.randrange(regions)}" for _ in range(rng.randint(0, min(regions, 2)))),
        )
        for i in range(count)
    )


def check_rules(request, answer):
    by_id = {ticket.id: ticket for ticket in request.tickets}
    assert sorted([*answer.waiting, *(id_ for match in answer.matches for id_ in match.tickets)]) == sorted(by_id)
    for match in answer.matches:
        tickets = [by_id[id_] for id_ in match.tickets]
        assert list(map(len, match.teams)) == [request.team_size] * request.teams
        assert list(itertools.chain(*match.teams)) == [name for ticket in tickets for name in ticket.players]
        allowance = 0
        for ticket in tickets:
            assert any(set(ticket.players) <= set(team) for team in match.teams)
            assert set(ticket.exclude) & set(match.tickets) <= {ticket.id}
            assert not ticket.regions or match.region in ticket.regions
            allowance += len(ticket.players) * (request.tolerance + request.widening * ticket.waited)
        assert (match.region is None) == (not any(ticket.regions for ticket in tickets))
        assert match.imbalance <= allowance / (request.teams * request.team_size) + 1e-12


def worth_and_optimum(ladder, tickets):
    """The documented objective of our answer, and of networkx's matching."""
    request = PairingsRequest(tickets)
    outlook, graph = Outlook(ladder, request.players()), networkx.Graph()
    allowed = [
        (a, b)
        for a, b in itertools.combinations(tickets, 2)
        if a.id not in b.exclude and b.id not in a.exclude
        if not a.regions or not b.regions or set(a.regions) & set(b.regions)
    ]
    for (a, b), forecast in zip(allowed, outlook.forecasts([(a.players, b.players) for a, b in allowed]), strict=True):
        worth = 2 * 0.05 + 0.005 * (a.waited + b.waited) - 2 * abs(forecast.expected[0] - 0.5)
        if worth > 0:
            graph.add_edge(a.id, b.id, weight=worth)
    answer = pairings(outlook, request)
    check_rules(request, answer)
    matchings = [match.tickets for match in answer.matches], networkx.max_weight_matching(graph)
    return [sum(graph[a][b]["weight"] for a, b in matching) for matching in matchings]


def test_duels_in_a_small_pool_equal_an_independent_optimal_matching(ladder):
    rng = random.Random(1)
    for count in [*range(30), 60, 100]:
        tickets = random_tickets(rng, count, (1,), rng.choice([0, 1, 5]), rng.choice([0, 0, 3]))
        ours, best = worth_and_optimum(ladder, tickets)
        assert ours == pytest.approx(best, abs=1e-8)


@pytest.mark.parametrize(("exclusions", "regions"), [(0, 0), (20, 0), (2, 4)])
def test_duels_in_a_large_pool_come_near_the_optimum(ladder, exclusions, regions):
    ours, best = worth_and_optimum(ladder, random_tickets(random.Random(2), 130, (1,), exclusions, regions))
    assert ours > 0.95 * best


@pytest.mark.parametrize(("teams", "size"), [(2, 1), (2, 2), (2, 5), (3, 3), (8, 1), (50, 1), (10, 4), (2, 64)])
def test_every_answer_keeps_the_rules(ladder, teams, size):
    rng, made = random.Random(teams * size), 0
    for _ in range(15):
        sizes = [rng.randint(1, min(size, 6)) for _ in range(3)] + [1] * rng.choice([0, 3])
        tickets = random_tickets(rng, rng.choice([5, 40, 300]), sizes, rng.choice([0, 1, 8]), rng.choice([0, 2, 64]))
        request = PairingsRequest(tickets, size, teams)
        answer = ask(ladder, request)
        check_rules(request, answer)
        made += len(answer.matches)
        for match in answer.matches[:2]:
            assert match.win == Outlook(ladder, request.players()).forecast(match.teams).win
    assert made > 3
    assert answer == ask(ladder, request)


@pytest.mark.parametrize(("teams", "size"), [(2, 1), (2, 5), (10, 1)])
def test_equal_newcomers_all_play_at_once(ladder, teams, size):
    answer = ask(ladder, PairingsRequest(tuple(Ticket(i, (i,)) for i in range(1000, 1500)), size, teams))
    assert answer.waiting == []
    assert len(answer.newcomers) == 500


@pytest.mark.parametrize(("teams", "size", "crowd"), [(2, 1, 20), (2, 1, 200), (2, 5, 40), (8, 1, 40)])
def test_an_outlier_waits_but_not_for_ever(teams, size, crowd):
    outlook = Outlook.of_ratings({"star": 3000} | {f"p{i}": 1500 + i % 7 for i in range(crowd)})
    fresh = tuple(Ticket(name, (name,)) for name in outlook.names[1:])
    for waited, waits in (0, True), (1200, False):
        answer = pairings(outlook, PairingsRequest((Ticket("star", ("star",), waited), *fresh), size, teams))
        assert ("star" in answer.waiting) == waits


def test_an_old_party_gets_the_single_player_whom_a_tighter_lobby_wants():
    outlook = Outlook.of_ratings({f"p{i}": 1500 + i for i in range(10)} | dict.fromkeys("abcd", 2200))
    singles = (Ticket(f"p{i}", (f"p{i}",), regions=("eu", "us")) for i in range(10))
    tickets = (*singles, Ticket("four", tuple("abcd"), 600, regions=("us",)))
    assert "four" not in pairings(outlook, PairingsRequest(tickets, 5)).waiting


def test_a_small_queue_of_parties_plays_whenever_its_sizes_allow():
    rng, possible = random.Random(3), 0
    for _ in range(150):
        size = rng.randint(3, 6)
        tickets = random_tickets(rng, rng.randint(2, 6), range(1, size + 1))
        request = PairingsRequest(tickets, size, tolerance=1)
        outlook = Outlook.of_ratings({name: rng.gauss(1500, 200) for name in request.players()})
        fits = any(
            all(sum(len(t.players) for t, side in zip(tickets, sides, strict=True) if side == s) == size for s in "ab")
            for sides in itertools.product("ab-", repeat=len(tickets))
        )
        possible += fits
        assert bool(pairings(outlook, request).matches) == fits
    assert 30 < possible < 120


def test_teams_are_drawn_from_like_players_and_evenly_split():
    ratings = dict(zip("abcdefgh", [1000, 2000, 1010, 2010, 1020, 2020, 1030, 2030], strict=True))
    answer = pairings(Outlook.of_ratings(ratings), PairingsRequest(tuple(Ticket(n, (n,)) for n in ratings), 2))
    assert [match.teams for match in answer.matches] == [[["a", "g"], ["c", "e"]], [["b", "h"], ["d", "f"]]]


def test_a_simulated_queue_gets_closer_matches_than_elo_in_a_window_at_the_same_wait():
    figures = queue.compare(queue.World(players=300, rounds=1200), 1, [(32, max), (64, max)], steps=7)
    ours, theirs = figures["upsilon"], figures["best_window"]
    assert ours["mean_wait"] <= theirs["mean_wait"] < 1.05 * ours["mean_wait"]
    assert ours["from_even"] < theirs["from_even"]
