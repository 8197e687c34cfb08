// One ladder: who leads, whether its books balance, and whether its forecasts come true.

import { get } from "../api.js";
import { reliabilityChart, spreadChart } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { link, remember } from "../links.js";
import { auditBadge, badge, button, card, empty, heading, simulatedBadge, tile } from "../parts.js";
import { leaderboard } from "./leaderboard.js";

const COIN = Math.LN2; // the log loss of always saying 50%

export function ladderView(parameters, refresh) {
  const ladder = parameters.get("ladder");
  let model = parameters.get("model");
  const changed = () => {
    remember("ladder", { ladder, model, ...board.parameters() });
    refresh();
  };
  const board = leaderboard(ladder, parameters, changed);
  const [spread, reliability] = [spreadChart(), reliabilityChart()];
  const [top, tiles, books, choice, tracks] = [h("div"), h("dl.tiles"), h("div"), h("div.choice", { role: "group", "aria-label": "Model" }), h("div")];
  const element = h(
    "div.stack",
    top,
    tiles,
    h(
      "div.columns.panels",
      board.element,
      h(
        "div.stack",
        card("Do the forecasts come true?", "Honest ones fall in the noise band, 19 times in 20.", choice, reliability.element),
        card("The books", "Points made or destroyed, by cause, against the stored ratings.", books),
      ),
      h(
        "div.columns",
        card("Spread of ratings", "Players on the leaderboard, by rating.", spread.element),
        card("Tracks compared", "Log loss over about 2,000 recent matches. Lower is better.", tracks),
      ),
    ),
  );

  async function load() {
    const part = (name, query) => get(["ladders", ladder, name], query);
    const info = await get(["ladders", ladder]);
    const [players, counts, calibration, audit] = await Promise.all([board.load(), part("spread"), part("calibration"), part("audit", { fresh: false })]);
    return { info, players, counts, calibration, audit };
  }

  function show({ info, players, counts, calibration, audit }) {
    const forecaster = calibration.tracks.find((track) => track.forecaster);
    const chosen = calibration.tracks.find((track) => track.model === model) ?? forecaster;
    const choose = (track) => () => {
      model = track.model;
      changed();
    };
    fill(top, heading(h("a", { href: link("") }, "All ladders"), ladder, simulatedBadge(ladder), auditBadge(audit)));
    fill(
      tiles,
      tile("Matches", format.count(info.matches), `${format.counted(info.duplicates, "duplicate")}, ${format.count(info.rejected)} refused`),
      tile("Players", format.count(info.players), `${format.count(audit.active_players)} active${audit.active_mean === null ? "" : `, mean ${format.rating(audit.active_mean)}`}`),
      tile("Unexplained points", h(audit.unexplained ? "span.down" : "span", format.points(audit.unexplained)), `audited ${format.ago(audit.at)}`),
      tile("Recent log loss", format.score(forecaster.calibration.recent_log_loss), `a coin scores ${format.score(COIN)}`),
    );
    board.show(players);
    spread.draw(counts);
    fill(books, account(audit));
    fill(choice, calibration.tracks.map((track) => button(track.model, choose(track), { "aria-pressed": String(track === chosen) })));
    reliability.draw(chosen.calibration.bins);
    fill(tracks, comparison(calibration.tracks));
  }

  return { title: ladder, element, load, show };
}

function account({ ok, books, rating_sum, unexplained, faults }) {
  const line = (label, points, kind = "") => h(`div${kind}`, h("dt", label), h("dd", format.points(points)));
  const causes = Object.entries(books);
  return [
    h(
      "dl.account",
      causes.map(([cause, points]) => line(format.capitalised(cause), points)),
      line(causes.length ? "Booked in all" : "Nothing is booked", causes.reduce((sum, [, points]) => sum + points, 0), causes.length ? ".total" : ""),
      line("Sum of stored ratings, centred", rating_sum),
      line("Unexplained", unexplained, `.total.${unexplained ? "down" : "up"}`),
    ),
    !ok && h("div.notice.bad", h("ul", faults.map((fault) => h("li", `${format.capitalised(fault)}.`))), h("p", h("code", "upsilon rebuild"), " rates the ladder again from the topic.")),
  ];
}

function comparison(tracks) {
  const loss = (track) => track.calibration.recent_log_loss;
  const scored = tracks.filter((track) => loss(track) !== null).sort((one, other) => loss(one) - loss(other));
  if (!scored.length) return empty("No forecast has been scored", "Each match is forecast before its result is applied.");
  const longest = Math.max(COIN, loss(scored.at(-1)));
  const entry = (label, value, kind, details) =>
    h(`li.${kind}`, h("div.line", label, h("span.rating", format.score(value))), h("div.meter", { "--share": value / longest }), h("p.about", details));
  const roles = ({ published, forecaster }) => [published && badge("Published"), forecaster && badge("Forecaster"), !published && !forecaster && badge("Shadow")];
  const details = ({ matches, brier, ece, ece_floor }) =>
    `Over ${format.counted(matches, "match", "matches")}: Brier score ${format.score(brier)}, calibration error ${format.score(ece)} (chance alone gives ${format.score(ece_floor)})`;
  return h(
    "ol.tracks",
    scored.map((track, index) => entry([h("strong", track.model), roles(track)], loss(track), index ? "other" : "best", details(track.calibration))),
    entry(h("strong", "A coin"), COIN, "coin", "Always says 50%"),
  );
}
