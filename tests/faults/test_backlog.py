"""What a worker does only when far behind: it leaves rows in arrears, and decodes in a second process."""

from collections import Counter

import orjson
import psutil

from tests.faults.replay import Standings, shown
from tests.faults.waiting import counted, wait_for
from tests.faults.workload import duels
from tests.installation import until
from upsilon.answers import Placed

MATCHES, PLAYERS = 1_000_000, 30_000


def head_of(site):
    return site.store().hgetall(site.key("large", "head"))


def stop_in_arrears(site, worker, commits):
    """Pauses the worker with so many commits in the log."""
    process, store = psutil.Process(worker.process.pid), site.store()

    def caught():
        process.resume()
        until(lambda: store.llen(site.key("large", "arrears")) >= 2 * commits)
        process.suspend()
        return b"owed_offset" in head_of(site)

    until(caught)
    return process


def test_a_backlog_survives_its_workers(own):
    events = duels("large", 0, MATCHES, PLAYERS)
    own.produce(events, "large", partition=0)
    duels_played = [(*(team[0] for team in it["teams"]), it["ranks"][0] == 1) for it in map(orjson.loads, events)]
    own.launch_server().wait_until_ready()

    # Killed, it takes its assistant with it, and leaves a ladder that is behind but sound.
    assistants = stop_in_arrears(own, first := own.launch_worker(), 30).children()
    first.kill()
    until(lambda: not any(it.is_running() and it.status() != psutil.STATUS_ZOMBIE for it in assistants))
    assert len(assistants) == 1 and own.client.audit("large").ok
    owed, players = int(head_of(own)[b"owed_offset"]), list(own.client.everyone("large"))
    assert sum(player.matches for player in players) < 2 * counted(own, "large")
    settled = Counter(name for *names, _ in duels_played[:owed] for name in names)
    assert all(player.matches >= settled[player.player] for player in players)
    board = [player.rating for player in own.client.leaderboard("large", 1000, 10_000).players]
    assert board == sorted((player.rating for player in players), reverse=True)[10_000:11_000]
    done = [own.client.wait([Placed(0, [(at, 1)], {"large": at})], 0).done for at in (owed - 1, owed)]
    assert done == [True, False]

    # Told to stop, it leaves none.
    second = own.launch_worker()
    until(lambda: second.ready() and second.metric("upsilon_matches_rated_total"))
    process = stop_in_arrears(own, second, 2)
    process.terminate()
    process.resume()
    assert second.process.wait(20) == 0
    assert sum(player.matches for player in own.client.everyone("large")) == 2 * counted(own, "large") < 2 * MATCHES

    own.launch_worker()
    wait_for(own, "large", MATCHES)
    plain = Standings()
    for one, other, won in duels_played:
        plain.play([one], [other], float(won))
    assert own.ratings("large") == {name: shown(points) for name, points in plain.ratings.items()}
    assert own.client.audit("large").ok and not own.store().exists(own.key("large", "arrears"))


def test_rating_goes_on_when_the_assistant_dies(own):
    own.produce(duels("large", 0, MATCHES, 100), "large", partition=0)
    process = psutil.Process(own.start().worker.process.pid)
    (assistant,) = until(process.children)
    until(lambda: assistant.io_counters().write_chars > 10_000_000)
    assistant.kill()
    wait_for(own, "large", MATCHES)
    assert own.client.ladder("large").duplicates == 0
    assert "decodes backlogs ended" in own.worker.log.read_text()
