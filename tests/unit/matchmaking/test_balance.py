import itertools
import random

import networkx
import pytest

from upsilon.errors import Refusal
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.balance import balance
from upsilon.matchmaking.requests import BalanceRequest


def ask(ladder, request):
    return balance(Outlook(ladder, request.players()), request)


def cut(rng, names, sizes):
    parties = []
    while names:
        size = rng.choice(sizes)
        parties, names = [*parties, tuple(names[:size])], names[size:]
    return parties


def random_lobby(rng, players, teams, sizes, pairs):
    names = list(map(str, rng.sample(range(280), players)))
    apart = tuple(tuple(rng.sample(names, 2)) for _ in range(pairs))
    return BalanceRequest(tuple(cut(rng, names, sizes)), teams, apart)


def keeps_the_rules(request, teams):
    team_of, sizes = {name: i for i, team in enumerate(teams) for name in team}, list(map(len, teams))
    return (
        len(teams) == request.teams
        and max(max(sizes) - 1, 1) <= min(sizes)
        and sorted(itertools.chain(*teams)) == sorted(itertools.chain(*request.parties))
        and all(len({team_of[name] for name in party}) == 1 for party in request.parties)
        and all(team_of[a] != team_of[b] for a, b in request.apart)
    )


def every_split(request):
    for choice in itertools.product(range(request.teams), repeat=len(request.parties) - 1):
        teams = [[] for _ in range(request.teams)]
        for party, team in zip(request.parties, (0, *choice), strict=True):
            teams[team] += party
        if keeps_the_rules(request, teams):
            yield teams


def test_two_teams_equal_brute_force(ladder):
    rng, impossible = random.Random(1), 0
    lobbies = [
        random_lobby(rng, rng.randint(2, 13), 2, rng.choice([[1], [1, 1, 2, 3], [2, 3, 4]]), rng.choice([0, 0, 1, 4]))
        for _ in range(80)
    ]
    for request in [*lobbies, random_lobby(rng, 15, 2, [1], 1), random_lobby(rng, 16, 2, [1], 0)]:
        if splits := list(every_split(request)):
            answer, outlook = ask(ladder, request), Outlook(ladder, request.players())
            best = min(abs(forecast.expected[0] - 0.5) for forecast in outlook.forecasts(splits))
            assert answer.exact and keeps_the_rules(request, answer.teams)
            assert answer.win == outlook.forecast(answer.teams).win
            assert abs(answer.win[0] - answer.win[1]) / 2 == pytest.approx(best, abs=1e-12)
        else:
            impossible += 1
            with pytest.raises(Refusal, match="cannot be split"):
                ask(ladder, request)
    assert 10 < impossible < 50


@pytest.mark.parametrize("searched", [False, True])
def test_three_teams_equal_brute_force_and_the_search_comes_close(ladder, searched, monkeypatch):
    if searched:
        monkeypatch.setattr("upsilon.matchmaking.balance._EXACT_WORK", 0)
    rng, excess, impossible = random.Random(2), [], 0
    for _ in range(60):
        request = random_lobby(rng, rng.randint(7, 11), 3, [1, 1, 2, 2, 3], rng.choice([0, 2, 6]))
        if splits := list(every_split(request)):
            answer, forecasts = ask(ladder, request), Outlook(ladder, request.players()).forecasts(splits)
            assert keeps_the_rules(request, answer.teams)
            excess.append(answer.imbalance - min(forecast.imbalance for forecast in forecasts))
        else:
            impossible += 1
            with pytest.raises(Refusal) as refusal:
                ask(ladder, request)
            assert refusal.value.reason == "impossible"
    assert impossible > 5 and len(excess) > 20
    assert sum(excess) / len(excess) < (0.001 if searched else 1e-12)


@pytest.mark.parametrize(("players", "teams"), [(27, 2), (40, 2), (200, 2), (61, 4), (200, 10), (200, 40)])
def test_a_large_lobby_comes_out_even_and_the_same_each_time(ladder, players, teams):
    request = random_lobby(random.Random(players), players, teams, [1, 1, 1, 2], 0)
    answer = ask(ladder, request)
    assert keeps_the_rules(request, answer.teams) and not answer.exact
    assert answer.imbalance < 0.005
    assert answer == ask(ladder, request)


@pytest.mark.parametrize("model", ["gaussian", "glicko2", "elo:extra=50"])
def test_the_search_makes_up_for_a_missing_player_under_any_model(model):
    rng = random.Random(3)
    outlook = Outlook.of_ratings({str(i): rng.gauss(1500, 300) for i in range(41)}, model)
    assert balance(outlook, BalanceRequest(tuple((name,) for name in outlook.names))).imbalance < 0.001


@pytest.mark.parametrize("sizes", [[1], [2, 3], [3, 4, 5, 7], [6, 7, 9]])
@pytest.mark.parametrize(("teams", "pairs"), [(2, 0), (2, 150), (3, 40), (5, 100), (10, 0), (10, 100), (20, 300)])
def test_a_lobby_cut_from_a_known_split_is_split(ladder, sizes, teams, pairs):
    rng = random.Random(teams + pairs)
    hidden = [[str(i) for i in range(team, 200, teams)] for team in range(teams)]
    parties = [party for team in hidden for party in cut(rng, team, sizes)]
    rng.shuffle(parties)
    apart = tuple(tuple(map(rng.choice, rng.sample(hidden, 2))) for _ in range(pairs))
    request = BalanceRequest(tuple(parties), teams, apart)
    assert keeps_the_rules(request, ask(ladder, request).teams)


@pytest.mark.parametrize(
    ("parties", "teams", "apart", "cause"),
    [
        (["abcd", "e", "f"], 2, [], "the party of 'a' has 4 players, and a team holds 3"),
        (["ab", "cd"], 3, [], "3 teams need at least 3 parties"),
        (["ab", "cd", "ef"], 2, [], r"\(3 of size 2\) cannot fill 2 teams of 3"),
        (["ab", "c", "d"], 2, ["ab"], "'a' and 'b' are to be kept apart, but are in one party"),
        ("abcd", 2, ["ab", "bc", "ca"], "need more than 2 teams"),
        ("abcd", 2, ["ab", "ac", "ad"], "joins a pair"),
        ([(i, i + 100) for i in range(100)], 40, [], "cannot fill 40 teams of 5"),
    ],
)
def test_an_impossible_split_gets_its_cause(ladder, parties, teams, apart, cause):
    with pytest.raises(Refusal, match=cause):
        ask(ladder, BalanceRequest(tuple(map(tuple, parties)), teams, tuple(map(tuple, apart))))


def test_a_search_that_gives_up_does_not_claim_a_proof(ladder):
    # Mycielski's graph needs 7 colours, though it has no triangle to show it.
    graph = networkx.mycielski_graph(7)
    with pytest.raises(Refusal, match="one may exist") as refusal:
        ask(ladder, BalanceRequest(tuple((node,) for node in graph), 6, tuple(graph.edges)))
    assert refusal.value.reason == "too_hard"
