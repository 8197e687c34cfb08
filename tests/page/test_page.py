"""The web page in real Chromium, on the real stack."""

import re
from itertools import islice
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.installation import Installation, duel
from tests.monitoring.tampering import edit_rating
from upsilon.analysis.simulation.league import demo_matches

AWKWARD = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "a/b", 'O\'Neil "the wall"', "羽生 善治"),
    *("..", ".", "../..", "#1?x=y&z", "100%", "%2F+", "__proto__", "back\\slash", "W" * 256),
]


def visit(page, installation, view="", **parameters):
    page.goto(f"http://{installation.server.address}/#/{view}?{urlencode(parameters, doseq=True)}")


def rate(installation, *matches):
    assert installation.client.publish(matches, wait=True).rated == len(matches)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True)).locator(".value")


def plotted(page, title):
    """The first series of a card's chart."""
    return card(page, title).locator("canvas").evaluate("it => Chart.getChart(it).data.datasets[0].data")


def excuse_failed_requests(page):
    """Chromium itself logs each refused or unanswered request."""
    page.errors[:] = [error for error in page.errors if not error.startswith("Failed to load resource")]


def test_published_match_appears_without_a_reload(page, live, ladder):
    rate(live, duel(1, ladder, "ann", "bo"))
    visit(page, live, "ladder", ladder=ladder)
    board = card(page, "Leaderboard")
    expect(board.locator("td.rating")).to_have_text(["1516", "1484"])
    loads = []
    page.on("load", loads.append)
    board.get_by_role("link", name="bo").focus()

    rate(live, duel(2, ladder, "bo", "ann"))
    expect(board.get_by_role("link")).to_have_text(["bo", "ann"])
    expect(board.locator("td.rating")).to_have_text(["1501", "1499"])
    expect(board.locator("td.move")).to_have_text(["+17.5", "−17.5"])  # 32 / (1 + 10^(−32/400))
    expect(board.get_by_role("link", name="bo")).to_be_focused()
    assert not loads

    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("bo")
    expect(page.locator(".delta")).to_have_text(["+17.5", "−16.0"])
    expect(page.locator(".changes li").first).to_contain_text("Beat ann, rated 1516")
    assert [round(point["y"], 1) for point in plotted(page, "Rating over time")] == [1500, 1484, 1501.5]
    rate(live, duel(3, ladder, "bo", "cy"))
    expect(page.locator(".delta")).to_have_count(3)


def test_any_id_shows_links_and_loads_as_text(page, live, ladder):
    rate(live, *(duel(number, ladder, name, "plain") for number, name in enumerate(AWKWARD)))
    visit(page, live, "ladder", ladder=ladder)
    for name in AWKWARD:
        card(page, "Leaderboard").get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        expect(page.locator(".changes li")).to_contain_text(["Beat plain"])
        assert page.title() == f"{name} · Upsilon"
        page.go_back()
    card(page, "Leaderboard").get_by_role("link", name="plain").click()
    page.get_by_role("button", name="Show older").click()
    expect(page.locator(".changes").get_by_role("link")).to_have_text(AWKWARD[::-1])
    assert page.locator("main script, main img").count() == 0


@pytest.mark.parametrize("name", ["..", "<b>a/b</b> #?%2F 将棋"])
def test_any_ladder_name_links_and_loads(page, live, name):
    rate(live, duel("of-the-page", name, "..", "bo"))
    visit(page, live, search=name)
    page.get_by_role("heading", name=name, exact=True).get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    card(page, "Leaderboard").get_by_role("link", name="..").click()
    expect(page.locator(".changes li").last).to_contain_text("Beat bo")


def test_search_and_pages_are_in_the_link(page, live, ladder):
    rate(live, *(duel(number, ladder, f"winner-{number}", f"loser-{number}") for number in range(10)))
    visit(page, live, "ladder", ladder=ladder)
    names = card(page, "Leaderboard").get_by_role("link")
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("16–20 of 20")).to_be_visible()
    page.reload()
    expect(names).to_have_count(5)
    page.get_by_role("searchbox").fill("NER-7")
    expect(names).to_have_text(["winner-7"])
    page.reload()
    expect(names).to_have_text(["winner-7"])
    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_text("No player has that in their id")).to_be_visible()


def test_try_it_forecasts_and_finds_the_fairest_teams(page, live, ladder):
    ratings = {"ann": 1800, "bo": 1600, "cy": 1400, "<i>di</i>": 1200}
    live.client.act(ladder, "configure", settings={"forecaster": "elo"})
    live.client.act(ladder, "import", ratings=[{"player": name, "rating": it} for name, it in ratings.items()])
    visit(page, live, "player", ladder=ladder, player="ann")
    expect(page.locator(".tile", has_text="Matches").locator(".note")).to_have_text("0 won, 0 drawn")  # and none lost
    visit(page, live, "try", ladder=ladder)
    for name, team in zip(ratings, "AABB", strict=True):
        page.get_by_role("button", name=f"Add {name} to team {team}").click()
    chances = card(page, "Forecast").locator("dd")
    expect(card(page, "Forecast").get_by_role("link")).to_have_count(4)
    expect(chances).to_have_text(["91%", "9%"])  # 400 points are odds of 10 to 1
    fairest = card(page, "Fairest teams")
    expect(fairest.locator("ul", has_text="ann").get_by_role("link")).to_have_text(["ann", "<i>di</i>"])
    fairest.get_by_role("button", name="Use these teams").click()
    expect(chances).to_have_text(["50%", "50%"])
    page.reload()
    expect(chances).to_have_text(["50%", "50%"])
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_text("Each team needs a player")).to_be_visible()
    page.get_by_role("button", name="Pick at random").click()
    expect(card(page, "Forecast").get_by_role("link")).to_have_count(4)


def test_players_on_offer_hold_still_under_the_pointer(page, live, ladder):
    rate(live, duel(1, ladder, "ann", "bo"), duel(2, ladder, "cy", "di"))
    visit(page, live, "try", ladder=ladder, a=["cy", "di"])
    names = card(page, "Pick players").locator(".picks bdi")
    names.first.hover()
    rate(live, duel(3, ladder, "bo", "ann"), duel(4, ladder, "di", "cy"))
    expect(card(page, "Forecast").locator(".rating")).to_have_text(["1499", "1501"])
    expect(names).to_have_text(["ann", "bo"])
    page.mouse.move(0, 0)
    expect(names).to_have_text(["bo", "ann"])


def test_overview_says_whether_forecasts_come_true(page, live, ladder):
    live.client.act(ladder, "configure", settings={"forecaster": "elo"})
    live.client.act(ladder, "import", ratings=[{"player": name, "rating": 1900} for name in "abcd"])
    rate(live, *(duel(name, ladder, name, f"new-{name}") for name in "abc"), duel("upset", ladder, "new-d", "d"))
    visit(page, live, search=ladder)
    expect(page.locator(".favourites .rating")).to_have_text(["90.9%", "75.0%"])  # 400 points are odds of 10 to 1


def test_simulated_league_is_labelled_and_fits_a_phone_and_a_wall(page, live):
    rate(live, *islice(demo_matches(run_id="page"), 1500))
    rate(live, duel("long", "simulated-duels", "W" * 256, "sim-calm-wren"))
    page.set_viewport_size({"width": 340, "height": 700})
    duels = {"ladder": "simulated-duels"}
    views = [("", {"search": "simulated"}), ("player", duels | {"player": "W" * 256})]
    views += [("try", duels | {"a": ["W" * 256, "new"], "b": "sim-calm-wren"}), ("ladder", duels | {"search": "W"})]
    for view, parameters in views:
        visit(page, live, view, **parameters)
        expect(page.locator("#view .badge", has_text="Simulated").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340, view

    info = live.client.ladder("simulated-duels")
    assert sum(bar["y"] for bar in plotted(page, "Spread of ratings")) == info.players
    assert sum(dot["count"] for dot in plotted(page, "Do the forecasts come true?")) == info.matches
    tracks = sorted((it.calibration.recent_log_loss, it.model) for it in live.client.calibration(info.ladder).tracks)
    expect(page.locator(".tracks strong")).to_have_text([*(model for _, model in tracks), "A coin"])
    expect(page.locator(".tracks .rating")).to_have_text([*(f"{loss:.3f}" for loss, _ in tracks), "0.693"])

    page.set_viewport_size({"width": 1920, "height": 1080})
    page.get_by_role("searchbox").fill("")
    expect(card(page, "Leaderboard").get_by_role("link")).to_have_count(15)
    for title in ("Leaderboard", "The books", "Tracks compared"):
        expect(card(page, title)).to_be_in_viewport(ratio=1)


def test_theme_follows_the_system_until_chosen(page, live):
    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 64")

    page.emulate_media(color_scheme="dark")
    visit(page, live, "try")
    assert is_dark()
    page.get_by_role("button", name="Switch between light and dark").press("Enter")
    page.reload()
    assert not is_dark()


def test_page_needs_and_allows_no_other_source(page, live):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, live)
    expect(page.locator("#pulse")).to_have_text("Live")
    assert all(url.startswith(f"http://{live.server.address}/") for url in asked)
    response = live.http.get("/")
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert not re.search(r"unsafe|\*|http", response.headers["Content-Security-Policy"])
    assert live.http.get("/", headers={"If-None-Match": response.headers["ETag"]}).status_code == 304


def test_from_locked_and_empty_to_broken_and_disconnected(page, kafka, own_redis, tmp_path):
    token = "the-right-token-for-this-page"
    with Installation(kafka.address, own_redis.url, tmp_path, token=token) as own:
        visit(page, own.start())
        for attempt in ("wrong", token):
            page.get_by_label("Token").fill(attempt)
            page.keyboard.press("Enter")
            expect(page.get_by_text("No ladders yet" if attempt == token else "was not accepted")).to_be_visible()
        assert token not in page.url

        visit(page, own, "ladder", ladder="chess")
        expect(page.get_by_text("There is no ladder 'chess'")).to_be_visible()
        own.client.act("chess", "import", ratings=[{"player": "cy", "rating": 1540}])
        rate(own, duel(1, "chess", "ann", "bo"))
        own.produce([duel(2, "chess", "<b>", "<b>")])
        expect(page.locator(".account div")).to_contain_text(["Import+40", "Unexplained0"])
        expect(page.get_by_text("Simulated")).to_have_count(0)

        visit(page, own)
        expect(page.get_by_role("heading", name="The books balance")).to_be_visible()
        expect(card(page, "Dead letters").locator("tbody tr")).to_contain_text([re.compile("repeated_player.*<b>")])
        for label, value in {"Matches rated": "1", "Dead letters": "1", "Lag": "0"}.items():
            expect(tile(page, label)).to_have_text(value)
        rate(own, *(duel(number, "chess", "ann", "bo") for number in range(10, 110)))
        expect(tile(page, "Matches a second")).to_have_text(re.compile("^[1-9]"))

        edit_rating(own, "chess", "cy", 25)
        own.client.audit("chess")
        expect(card(page, "Audit")).to_contain_text(re.compile(r"do not balance.*chess.*\+25\.0"))

        own.server.kill()
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
        expect(tile(page, "Matches rated")).to_have_text("101")
        own.launch_server()
        expect(page.locator("#pulse")).to_have_text("Live")
        expect(page.locator("#notice")).to_be_empty()
        page.goto("about:blank")
    excuse_failed_requests(page)
