"""The whole product on a Cluster and under Sentinel."""

import random
import time

import pytest

from tests.installation import Installation, until
from tests.league import League
from tests.topologies import ask, cluster_set_up, sentinel_set_up


def test_a_cluster_rates_exactly_while_a_slot_moves_and_a_shard_fails_over(kafka, tmp_path):
    with cluster_set_up(tmp_path, replicas=1) as cluster, Installation(kafka.address, cluster.url, tmp_path) as own:
        by_shard = {cluster.owner(f"{{{name}}}"): name for name in "abcdefgh"}
        assert len(by_shard) == 3
        league, (first, second, third) = League(own.start(), list(by_shard.values())), cluster.shards
        moved = by_shard[second]
        with league.playing():
            league.advance()
            # The move goes on only once a command has met the ladder half moved.
            cluster.move(f"{{{moved}}}", third, lambda: until(lambda: "TRYAGAIN" in ask(second, "INFO", "errorstats")))
            assert own.http.get(f"/v1/ladders/{moved}/leaderboard").status_code == 200
            league.advance()
            assert ask(third, "EXISTS", own.key(moved, "players")) == 1
            cluster.move_at_once(f"{{{moved}}}", second)
            league.advance()
            first.kill()
            league.advance()
        assert cluster.owner(f"{{{by_shard[first]}}}") is cluster.replicas[0]
        league.check()


@pytest.mark.long
def test_slots_that_never_stop_moving_lose_and_double_nothing(kafka, tmp_path):
    with cluster_set_up(tmp_path) as cluster, Installation(kafka.address, cluster.url, tmp_path) as own:
        league, chance = League(own.start(), list("abcd")), random.Random(2)
        own.launch_worker().wait_until_ready()
        with league.playing():
            for _ in range(60):
                key = chance.choice(["{a}", "{b}", "{c}", "{d}", "{ladders}", "{0}", "{1}", "{2}", "{3}"])
                target = chance.choice([it for it in cluster.shards if it is not cluster.owner(key)])
                cluster.move(key, target, lambda: time.sleep(chance.random() / 50))
                league.advance()
        league.check()
        for ladder in league.ladders:
            assert own.client.ladder(ladder).rejected == 0


def test_rating_follows_the_sentinels_to_a_new_primary(kafka, tmp_path):
    with sentinel_set_up(tmp_path, sentinels=3) as set_up, Installation(kafka.address, set_up.url, tmp_path) as own:
        league = League(own.start(), ["chess"])
        with league.playing():
            league.advance()
            set_up.sentinels[0].kill()
            set_up.servers[0].kill()
            league.advance()
        assert set_up.primary() is set_up.servers[1]
        league.check()
