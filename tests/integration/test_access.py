"""Who may do what over HTTP."""

import gzip
import socket
import subprocess

import pytest

from tests.installation import UPSILON, Installation, duel
from upsilon.server import routes  # noqa: F401  importing them declares them
from upsilon.server.route import ROUTES

TOKENS = {"read_tokens": "old-reader, reader", "publish_tokens": "publisher", "admin_tokens": "administrator"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def guarded(kafka, shared_redis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    with Installation(kafka.address, shared_redis.url, folder, token="everything", **TOKENS) as installation:
        yield installation.start()


@pytest.mark.parametrize(
    ("token", "read", "publish", "administer"),
    [
        ("everything", 200, 200, 200),
        ("reader", 200, 403, 403),
        ("old-reader", 200, 403, 403),
        ("publisher", 403, 200, 403),
        ("administrator", 200, 403, 200),
        ("read", 401, 401, 401),
        ("old-reader, reader", 401, 401, 401),
    ],
)
def test_a_token_has_only_its_own_rights(guarded, ladder, token, read, publish, administer):
    http, headers = guarded.http, bearer(token)
    http.post("/v1/matches?wait=true", json=duel(1, ladder, "a", "b"), headers=bearer("everything"))
    assert http.get(f"/v1/ladders/{ladder}/players/a", headers=headers).status_code == read
    assert http.post("/v1/matches?wait=true", json=duel(2, ladder, "c", "d"), headers=headers).status_code == publish
    erased = http.post(f"/v1/ladders/{ladder}/erase?wait=true", json={"player": "b"}, headers=headers)
    assert erased.status_code == administer
    ratings = guarded.ratings(ladder)
    assert ("c" in ratings, "b" not in ratings) == (publish == 200, administer == 200)


def test_no_route_answers_without_a_token(guarded):
    for route in ROUTES:
        path = route.path.format_map(dict.fromkeys(route.parameters, "1"))
        answer = guarded.http.request(route.method, path)
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_the_probes_need_no_token_and_the_metrics_need_the_right_to_read(guarded):
    for role in guarded.roles:
        assert [role.page(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
        url = f"http://{role.address}/metrics"
        tries = ({}, bearer("publisher"), bearer("reader"))
        assert [guarded.http.get(url, headers=headers).status_code for headers in tries] == [401, 403, 200]


def test_a_backend_can_publish_a_file_and_wait_with_only_its_own_token(guarded, ladder, monkeypatch):
    monkeypatch.setitem(guarded.environment, "UPSILON_TOKEN", "publisher")
    line = f'{{"id": 1, "ladder": "{ladder}", "teams": [["a"], ["b"]], "ranks": [1, 2]}}'
    assert "1 rated" in guarded.run("publish", "-", "--wait", input=line).stdout


def test_a_malformed_request_leaves_no_token_in_the_log(guarded):
    with socket.create_connection(("127.0.0.1", guarded.port)) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: x\r\nAuthorization : Bearer another-system\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "another-system" not in guarded.server.log.read_text()


def test_a_body_past_the_limit_is_refused_however_it_comes(guarded):
    body, headers = b" " * (9 << 20), bearer("publisher")
    for options in (
        {"content": body, "headers": headers},
        {"content": iter([body]), "headers": headers},
        {"content": gzip.compress(body), "headers": headers | {"Content-Encoding": "gzip"}},
    ):
        assert guarded.http.post("/v1/matches", **options).status_code == 413


@pytest.mark.parametrize("command", ["up", "serve", "worker"])
def test_listening_beyond_loopback_without_a_token_is_refused(command, kafka, shared_redis, tmp_path):
    with Installation(kafka.address, shared_redis.url, tmp_path, partitions=0, http="0.0.0.0:0") as own:
        done = subprocess.run([*UPSILON, command], env=own.environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "set UPSILON_TOKEN" in done.stderr


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example:8000"},
    ],
)
def test_on_loopback_another_sites_page_can_neither_write_nor_read(live, ladder, headers):
    assert live.http.post("/v1/matches?wait=true", json=duel(1, ladder, "a", "b"), headers=headers).status_code == 403
    assert live.http.get("/v1/ladders", headers=headers).status_code == 403
    assert live.http.get("/metrics", headers=headers).status_code == 403
    assert live.http.get(f"/v1/ladders/{ladder}").status_code == 404


def test_on_loopback_curl_and_our_own_page_are_let_in(live, ladder):
    for number, headers in enumerate(
        [
            {"Content-Type": "application/x-www-form-urlencoded"},
            {"Origin": f"http://127.0.0.1:{live.port}"},
            {"Host": "localhost:9", "Origin": "http://localhost:9", "Sec-Fetch-Site": "same-origin"},
            {"Host": "[::1]:9"},
        ]
    ):
        answer = live.http.post("/v1/matches?wait=true", json=duel(number, ladder, "a", "b"), headers=headers)
        assert answer.json()["rated"] == 1
    followed_link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert live.http.get("/v1/ladders", headers=followed_link).status_code == 200
    assert live.http.post("/v1/matches", json=[], headers=followed_link).status_code == 403
