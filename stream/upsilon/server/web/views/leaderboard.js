// A ladder's live leaderboard, with search and pages.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { badge, button, empty, playerLink, searchBox, table } from "../parts.js";

const ROWS = 15;
const MOVE_SHOWN_MS = 8000;
const COLUMNS = { "#": "rank", Player: "who", Move: "number move", Rating: "number rating", Matches: "wide number", Wins: "wide number" };

export function leaderboard(ladder, parameters, onchange) {
  let page = Math.max(0, Number.parseInt(parameters.get("page")) - 1 || 0);
  let seen = new Map(); // by player: the rating last shown, and its latest move
  const turnTo = (wanted) => {
    page = wanted;
    onchange();
  };
  const search = searchBox("Find a player", parameters.get("search"), () => turnTo(0));
  const [rows, pager] = [h("div.board"), h("div.pager")];

  function track({ player, rating }) {
    const last = seen.get(player) ?? { rating, move: 0, at: 0 };
    return [player, rating === last.rating ? last : { rating, move: rating - last.rating, at: Date.now() }];
  }

  function row({ player, rank, rating, matches, wins, provisional, tier }) {
    const { move, at } = seen.get(player);
    return [
      player,
      format.count(rank),
      h("div", playerLink(ladder, player), tier && badge(tier), provisional && badge("Provisional")),
      Date.now() - at < MOVE_SHOWN_MS && h(`span.moved.${format.sign(move)}`, { "data-key": at }, format.move(move)),
      format.rating(rating),
      format.count(matches),
      format.count(wins),
    ];
  }

  function nobody() {
    if (page) return empty("Nobody is on this page", button("Go to the top", () => turnTo(0)));
    if (search.value) return empty("No player has that in their id", "Try fewer letters.");
    return empty("Nobody is ranked yet", "Players appear as their matches are rated.");
  }

  return {
    element: h("section.card", { "aria-label": "Leaderboard" }, h("header.section", h("h2", "Leaderboard"), search), rows, pager),
    parameters: () => ({ search: search.value, page: page && page + 1 }),
    // One more than a page tells whether there is another.
    load: () => get(["ladders", ladder, "leaderboard"], { limit: ROWS + 1, offset: page * ROWS, search: search.value }),
    show({ players, total }) {
      const shown = players.slice(0, ROWS);
      seen = new Map(shown.map(track));
      fill(rows, shown.length ? table(COLUMNS, shown.map(row)) : nobody());
      const range = `${format.count(page * ROWS + 1)}–${format.count(page * ROWS + shown.length)}`;
      fill(
        pager,
        h("span.muted", shown.length > 0 && (search.value ? `Found ${range}` : `${range} of ${format.count(total)}`)),
        button("Previous", () => turnTo(Math.max(page - 1, 0)), { disabled: !page }),
        button("Next", () => turnTo(page + 1), { disabled: players.length <= ROWS }),
      );
    },
  };
}
