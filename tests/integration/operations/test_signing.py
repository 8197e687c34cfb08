"""With an admin key, a backend that reads and writes the topic can publish matches and nothing else."""

import json

import pytest

from tests.installation import duel, until
from tests.integration.operations.conftest import run_command
from upsilon.errors import Halt, NotFound, Refusal
from upsilon.settings import Settings
from upsilon.signing import Keyring

FIRST, SECOND = "the first admin key", "a second, with @ in it"


def restart(own, **settings):
    own.server.kill()
    own.worker.process.terminate()  # so that it leaves the group, and the next need not wait
    own.worker.process.wait()
    own.environment |= {f"UPSILON_{name.upper()}": value for name, value in settings.items()}
    own.start()


def as_backend(own, *values):
    """Writes straight to the topic, and waits until the worker is past it."""
    own.produce(values, key="chess")
    own.client.act("chess", "configure", settings={}, dry_run=True)


def forged(id, **fields):
    return json.dumps({"id": id, "ladder": "chess"} | fields).encode()


def seen_on_topic(own, text):
    return next(message.value() for message in own.read_topic("matches") if text.encode() in message.value())


def test_through_setting_and_changing_the_key(own):
    own.start()
    client = own.client
    client.publish([duel(1, "chess", "a", "b"), duel(2, "chess", "c", "d")], wait=True)
    as_backend(own, forged("early", type="adjust", player="a", by=1))
    client.act("open-*", "template", settings={"floor": 0})

    restart(own, admin_key=FIRST)
    as_backend(own, forged("forged", type="erase", player="b"), forged("t", type="template", create=False))
    client.act("chess", "adjust", player="a", by=10, id="genuine")
    client.act("chess", "season", dry_run=True, id="preview")
    with pytest.raises(NotFound, match="no player"):
        client.act("chess", "adjust", player="e", by=500, id="too-soon")
    client.publish(duel(3, "chess", "e", "f"), wait=True)
    genuine, preview, too_soon = (seen_on_topic(own, id) for id in ("genuine", "preview", "too-soon"))
    altered = [genuine.replace(b"genuine", b"another"), preview.replace(b'"dry_run":true', b'"dry_run":false')]
    as_backend(own, genuine, too_soon, *altered, b"\xef\xbb\xbf" + too_soon)
    expected = {"a": 1527, "b": 1484, "c": 1516, "d": 1484, "e": 1516, "f": 1484}
    assert own.ratings("chess") == expected
    assert sum(letter.reason == "unsigned" for letter in client.dead_letters("chess")) == 5

    client.act("go", "import", ratings=[{"player": "x", "rating": 2000}], id="seeding")
    client.act("go", "delete", id="first-end")
    client.act("go", "configure", settings={})
    client.act("go", "delete")
    own.produce([seen_on_topic(own, "seeding")], key="go")
    client.publish(duel(1, "go", "y", "z"), wait=True)
    client.act("go", "rebuild")
    own.produce([seen_on_topic(own, "first-end"), seen_on_topic(own, "seeding")], key="go")
    client.publish(duel(2, "go", "v", "w"), wait=True)
    assert set(own.ratings("go")) == set("vwyz")

    restart(own, admin_key=SECOND)
    client.act("chess", "adjust", player="a", by=100)
    partition = client.publish(duel(1, "chess", "a", "b")).placed[0].partition
    leaked = Keyring(Settings(admin_key=FIRST, prefix=own.prefix))
    as_backend(own, leaked.sign(forged("leaked", type="season"), partition))
    expected["a"] += 100
    assert client.act("chess", "rebuild").moved == 0
    assert own.ratings("chess") == expected
    assert "upsilon keys" in run_command(own, "rebuild", "--ladder", "chess", "--from-scratch", fails=True)
    unsigned, signed = (line.split()[-1] for line in run_command(own, "keys", fails=True).splitlines()[1:3])

    own.store().flushall()
    restart(own, former_admin_keys=f"{unsigned},{signed.replace('THAT_KEY', FIRST)}")
    for ladder in ("chess", "go"):
        client.act(ladder, "configure", settings={})
    assert own.ratings("chess") == expected
    assert set(own.ratings("go")) == set("vwyz")
    assert [it.pattern for it in until(client.templates)] == ["open-*"]
    assert run_command(own, "keys", "--json")["missing"] == []
    with pytest.raises(NotFound):
        client.action("chess", "forged")


def test_a_signature_holds_for_one_topic_and_partition():
    ring = Keyring(Settings(admin_key=FIRST))
    ring.verify(event := ring.sign(forged("x", type="delete"), 1), 1, 5)
    for judge, partition in ((ring, 2), (Keyring(Settings(admin_key=FIRST, prefix="staging-")), 1)):
        with pytest.raises(Refusal, match="another place"):
            judge.verify(event, partition, 5)


def test_each_key_has_its_stretch_of_offsets():
    ring = Keyring(Settings(admin_key="now", former_admin_keys=f"@3/0, {SECOND}@9/4\n"))
    assert [ring.key_at(0, offset) for offset in (2, 3, 8, 9)] == ["", SECOND, SECOND, "now"]
    assert (ring.key_at(1, 0), ring.key_at(2, 0)) == (SECOND, "now")
    with pytest.raises(Halt, match="KEY@OFFSETS") as caught:
        Keyring(Settings(former_admin_keys=FIRST))
    assert FIRST not in str(caught.value)
