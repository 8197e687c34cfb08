"""A game's loop: queue, pair, play, publish. Start `upsilon up`, then run `python examples/game_loop.py`."""

import random
import uuid

from upsilon.client import Client

LADDER = "example-duels"
ROUNDS = 40
SECONDS_A_ROUND = 5

# The game knows nothing of these; they only decide who wins here.
strengths = {f"player-{number}": random.gauss(0, 200) for number in range(40)}


def play(first: str, second: str) -> list[int]:
    chance = 1 / (1 + 10 ** ((strengths[second] - strengths[first]) / 400))
    return [1, 2] if random.random() < chance else [2, 1]


with Client.from_environment() as client:
    client.act(LADDER, "configure", settings={"model": "elo"})  # so that there is a ladder to pair on
    waited: dict[str, float] = {}
    for _ in range(ROUNDS):
        waited = dict.fromkeys(random.sample(sorted(strengths), 20), 0.0) | waited
        tickets = [{"id": name, "players": [name], "waited": seconds} for name, seconds in waited.items()]
        pairings = client.pairings(LADDER, tickets)
        waited = {name: waited[name] + SECONDS_A_ROUND for name in pairings.waiting}

        results = []
        for match in pairings.matches:
            (first,), (second,) = match.teams
            # The id is made once, so that sending the result again is harmless.
            results.append(
                {"id": uuid.uuid4().hex, "ladder": LADDER, "teams": match.teams, "ranks": play(first, second)}
            )
        client.publish(results, wait=True)

    for player in client.leaderboard(LADDER, 5).players:
        print(f"{player.rank}. {player.player}: {player.rating:.0f} (hidden: {1500 + strengths[player.player]:.0f})")
    print(client.history(LADDER, player.player, 1).changes[0].why)
