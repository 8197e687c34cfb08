"""The race on each shape of backlog, and what team games cost beside one-on-one."""

from tests.benchmarks.ground import medians
from tests.benchmarks.race import PEERS, race
from tests.benchmarks.workload import Shape

MATCHES = 2_000_000
SHAPES = {
    "1 × 100,000": Shape(),
    "1 × 1,000,000": Shape(players=1_000_000),
    "16 × 10,000": Shape(16, 10_000),
    "1,000 × 200": Shape(1000, 200),
}
TEAM_GAMES = {"one-on-one": Shape(), "5 against 5": Shape(team_size=5), "free-for-all of 100": Shape(teams=100)}


def measure(seed, runs):
    """By shape and contender. The two slowest peers, whom the shape hardly affects, run only on the first."""
    results = {}
    for name, shape in SHAPES.items():
        peers = ["tuned_consumer", "kafka_streams"] if results else PEERS
        results[name] = {
            who: medians(own) for who, own in race([*peers, "upsilon"], shape, MATCHES, seed, runs).items()
        }
    return results


def measure_teams(seed, runs):
    """Microseconds a player, until the last change is published."""
    rates = {
        name: medians(race(["upsilon"], shape, MATCHES // shape.seats, seed, runs)["upsilon"])["published_rate"]
        for name, shape in TEAM_GAMES.items()
    }
    return {name: round(1e6 / rates[name] / shape.seats, 2) for name, shape in TEAM_GAMES.items()}
