"""The API on a ladder of a million players: against a plain FastAPI server, and while matches arrive."""

import random
import sys
import threading

from tests.benchmarks.calling import Caller, request, requests_a_second
from tests.benchmarks.ground import LADDER, installed, medians, milliseconds, newcomers, wait_until_rated
from tests.benchmarks.race import PEER_FOLDER
from tests.benchmarks.traffic import arriving
from tests.benchmarks.workload import Shape, generate

SHAPE = Shape(players=1_000_000)
ROOT = f"/v1/ladders/{LADDER}"


class Questions:
    def __init__(self, seed):
        self._rng = random.Random(seed)

    def players(self, count):
        return [f"player{number}" for number in self._rng.sample(range(SHAPE.players), count)]

    def of_player(self, rest=""):
        return request(f"{ROOT}/players/{self.players(1)[0]}{rest}")

    def predict(self, teams=2):
        return request(f"{ROOT}/predict", {"teams": [[name] for name in self.players(teams)]})

    def balance(self, players=10):
        return request(f"{ROOT}/balance", {"parties": [[name] for name in self.players(players)]})

    def pairings(self, count, team_size=1):
        tickets = [{"id": name, "players": [name], "waited": self._rng.uniform(0, 60)} for name in self.players(count)]
        return request(f"{ROOT}/pairings", {"tickets": tickets, "team_size": team_size})

    def by_route(self):
        """The other routes, small and large."""
        return {
            "10 players": lambda: request(f"{ROOT}/players", self.players(10)),
            "10,000 players": lambda: request(f"{ROOT}/players", self.players(10_000)),
            "leaderboard of 50": lambda: request(f"{ROOT}/leaderboard"),
            "leaderboard of 1,000, halfway down": lambda: request(f"{ROOT}/leaderboard?limit=1000&offset=500000"),
            "leaderboard around a player": lambda: request(f"{ROOT}/leaderboard?around={self.players(1)[0]}"),
            "leaderboard search": lambda: request(f"{ROOT}/leaderboard?search={self.players(1)[0]}"),
            "history": lambda: self.of_player("/history"),
            "opponents": lambda: self.of_player("/opponents"),
            "a match": lambda: request(f"{ROOT}/matches/first-{2 * self._rng.randrange(1000)}"),
            "a page of matches": lambda: request(f"{ROOT}/matches"),
            "a page of changes": lambda: request(f"{ROOT}/changes"),
            "a page of ratings": lambda: request(f"{ROOT}/ratings"),
            "the ladder": lambda: request(ROOT),
            "spread": lambda: request(f"{ROOT}/spread"),
            "calibration": lambda: request(f"{ROOT}/calibration"),
            "status": lambda: request("/v1/status"),
            "metrics": lambda: request("/metrics"),
            "predict, 100 teams": lambda: self.predict(100),
            "predict, 1,000 teams": lambda: self.predict(1000),
            "balance, 16 players": lambda: self.balance(16),
            "balance, 200 players": lambda: self.balance(200),
            "pairings, 100 tickets": lambda: self.pairings(100),
            "pairings, 1,000 tickets, 5 against 5": lambda: self.pairings(1000, 5),
            "pairings, 10,000 tickets, 5 against 5": lambda: self.pairings(10_000, 5),
            "a fresh audit": lambda: request(f"{ROOT}/audit?fresh=true"),
        }


def against_fastapi(site, ask, runs):
    peer = site.launch_worker([sys.executable, PEER_FOLDER / "plain_api.py"]).wait_until_ready()
    servers, results = {"fastapi": peer.address, "upsilon": site.server.address}, {}
    for name, make in {"lookup": ask.of_player, "predict": ask.predict}.items():
        requests = [make() for _ in range(50_000)]
        rounds = [{who: requests_a_second(at, requests, 3) for who, at in servers.items()} for _ in range(runs)]
        results[name] = medians(rounds)
    peer.kill()
    return results


def while_busy(address, ask):
    caller = Caller(address)
    counted = {
        "lookup": (ask.of_player, 1000),
        "predict": (ask.predict, 1000),
        "balance": (ask.balance, 500),
        "pairings_1000": (lambda: ask.pairings(1000), 100),
        "pairings_10000": (lambda: ask.pairings(10_000), 10),
    }
    results = {name: caller.timings([make() for _ in range(count)]) for name, (make, count) in counted.items()}
    large = threading.Thread(target=Caller(address).timings, args=([ask.pairings(10_000) for _ in range(6)],))
    large.start()
    beside = results["lookup_beside_large_requests"] = []
    while large.is_alive():
        beside += caller.timings([ask.of_player()])
    results["refusing_20000_tickets"] = [caller.seconds(ask.pairings(20_000), (413,)) for _ in range(3)]
    return {name: milliseconds(timings) for name, timings in results.items()}


def measure(seed, runs):
    with installed() as site:
        site.start().produce(newcomers(SHAPE.players))
        site.produce(generate(SHAPE, SHAPE.players, seed))
        wait_until_rated(site.worker, SHAPE.players * 3 // 2)
        ask, caller = Questions(seed), Caller(site.server.address)
        routes = {
            name: milliseconds(caller.timings([make() for _ in range(runs + 1)])[1:])["p50_ms"]
            for name, make in ask.by_route().items()
        }
        rates = against_fastapi(site, ask, runs)
        with arriving(site, SHAPE, 1000, 100 * runs, seed + 1):
            busy = medians([while_busy(site.server.address, ask) for _ in range(runs)])
    return {"requests_a_second": rates, "at_1000_matches_a_second": busy, "other_routes_ms": routes}
