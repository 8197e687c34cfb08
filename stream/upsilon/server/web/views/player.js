// One player: their rating over time, and the reason for each change.

import { get } from "../api.js";
import { ratingChart } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { link } from "../links.js";
import { badge, button, card, empty, heading, ladderLink, name, playerLink, simulatedBadge, tile } from "../parts.js";

const CHARTED = 200;
const LISTED = 10;

export function playerView(parameters, refresh) {
  const [ladder, id] = [parameters.get("ladder"), parameters.get("player")];
  const path = ["ladders", ladder, "players", id];
  let listed = LISTED;
  let known = {}; // the history, and the state of things when it was read
  const chart = ratingChart();
  const [top, tiles, list, more] = [h("div"), h("dl.tiles"), h("div"), h("div.pager")];
  const element = h(
    "div.stack",
    top,
    tiles,
    h("div.tall", card("Rating over time", `Up to ${CHARTED} of the latest changes.`, chart.element)),
    card("Each change, explained", "Newest first.", list, more),
  );

  async function load() {
    const player = await get(path);
    const pages = Math.ceil((listed + 1) / CHARTED);
    const state = `${player.rating} ${player.matches} ${pages}`;
    if (state !== known.state) known = { state, changes: await history(path, pages) };
    return { player, changes: known.changes };
  }

  function show({ player, changes }) {
    const { rating, deviation, rank, percentile, matches, wins, draws, tier, provisional } = player;
    const charted = changes.slice(0, CHARTED).reverse();
    const form = changes.slice(0, LISTED);
    const trend = form.reduce((sum, { change }) => sum + change, 0);
    const played = player.last_played === null ? "no dated match" : `last played ${format.ago(player.last_played)}`;
    const tryLink = h("a.button", { href: link("try", { ladder, a: id }) }, "Forecast a match");
    fill(top, heading(ladderLink(ladder), id, simulatedBadge(ladder), tier && badge(tier), provisional && badge("Provisional"), tryLink));
    fill(
      tiles,
      tile("Rating", format.rating(rating), deviation === null ? played : `give or take ${format.rating(deviation)}`),
      tile("Rank", format.count(rank), rank === null ? "off the leaderboard" : `percentile ${Math.floor(percentile)}`),
      // The rest are not all losses: an import brings matches without their results.
      tile("Matches", format.count(matches), `${format.count(wins)} won, ${format.count(draws)} drawn`),
      tile("Form", h(`span.${format.sign(trend)}`, format.move(trend)), `over ${format.counted(form.length, "change")}`),
    );
    chart.draw(charted);
    fill(
      list,
      changes.length
        ? h("ol.changes", changes.slice(0, listed).map((change) => explained(ladder, change)))
        : empty("No changes are kept", "The next match will show here."),
    );
    const showOlder = () => {
      listed += 4 * LISTED;
      refresh();
    };
    fill(more, changes.length > listed && button("Show older", showOlder));
  }

  return { title: id, element, load, show };
}

async function history(path, pages) {
  const changes = [];
  for (let before = ""; pages-- && before !== null; ) {
    const page = await get([...path, "history"], { limit: CHARTED, before });
    changes.push(...page.changes);
    before = page.next;
  }
  return changes;
}

function explained(ladder, { position, change, after, why, at, match, status, opponents }) {
  const against = opponents.map((opponent, index) => [index ? ", " : " · against ", playerLink(ladder, opponent)]);
  return h(
    "li",
    { "data-key": position },
    h(`span.delta.${format.sign(change)}`, format.move(change)),
    h(
      "div",
      h("p", why, " ", status && status !== "rated" && badge(format.capitalised(status), "warn")),
      h("p.about", format.ago(at), match !== null && [" · match ", name(match)], against),
    ),
    h("span.rating", format.rating(after)),
  );
}
