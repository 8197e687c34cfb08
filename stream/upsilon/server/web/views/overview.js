// The whole installation: the audit's verdict, the flow of matches, the ladders and the dead letters.

import { get, Problem } from "../api.js";
import { throughputChart } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { remember } from "../links.js";
import { auditBadge, badge, button, card, empty, isSimulated, ladderLink, name, playerLink, searchBox, simulatedBadge, table, tile } from "../parts.js";

const CARDS = 6;
const LEADERS = 5;
const LETTERS = 8;
const FAULTS = 3;
const CHART_SECONDS = 120;
const RATE_SECONDS = 3;

let readings = []; // of the count of matches; kept across views

function recordRate(matches) {
  const at = performance.now() / 1000;
  const earlier = readings.findLast((reading) => at - reading.at >= RATE_SECONDS) ?? readings[0];
  const rate = earlier && at - earlier.at > 0.5 ? Math.max(0, matches - earlier.matches) / (at - earlier.at) : null;
  readings = [...readings.filter((reading) => at - reading.at < CHART_SECONDS), { at, matches, rate }];
  return readings.filter((reading) => reading.rate !== null).map((reading) => ({ x: reading.at - at, y: reading.rate }));
}

export function overview(parameters, refresh) {
  let cards = CARDS;
  const filter = searchBox("Find a ladder", parameters.get("search"), () => {
    remember("", { search: filter.value });
    refresh();
  });
  const [demo, verdict, tiles, grid, more, letters] = [h("div"), h("div"), h("dl.tiles"), h("div.ladders"), h("div.pager"), h("div")];
  const chart = throughputChart();
  const element = h(
    "div.stack",
    demo,
    h("div.columns.even", verdict, card("Throughput", "Matches a second, while this page is open.", chart.element)),
    tiles,
    h("div.section", h("h2", "Ladders"), filter),
    grid,
    more,
    card("Dead letters", "The latest events that were refused. The stream goes on without them.", letters),
  );

  async function load() {
    const [status, { ladders }, dead] = await Promise.all([get(["status"]), get(["ladders"]), get(["dead-letters"], { limit: LETTERS })]);
    const audits = new Map(status.audits.map((audit) => [audit.ladder, audit]));
    const failing = (info) => audits.get(info.ladder)?.ok === false;
    const matching = ladders
      .filter((info) => info.ladder.toLowerCase().includes(filter.value.toLowerCase()))
      .sort((one, other) => failing(other) - failing(one) || other.matches - one.matches);
    const shown = await Promise.all(
      matching.slice(0, cards).map(async (info) => ladderCard(info, audits.get(info.ladder), await details(info.ladder))),
    );
    return { status, ladders, dead, shown, hidden: matching.length - shown.length };
  }

  function show({ status, ladders, dead, shown, hidden }) {
    const rates = recordRate(status.matches);
    chart.draw(rates);
    fill(demo, ladders.some((info) => isSimulated(info.ladder)) && demoNotice());
    fill(verdict, verdictCard(status));
    fill(
      tiles,
      tile("Matches a second", format.rate(rates.at(-1)?.y), rates.length ? "over the last few seconds" : "measuring"),
      tile("Matches rated", format.count(status.matches), `on ${format.counted(status.ladders, "ladder")}`),
      tile("Lag", format.count(status.lag), status.lag === null ? "Kafka does not answer" : "events waiting"),
      tile("Dead letters", format.count(status.rejected), "events refused"),
    );
    filter.hidden = ladders.length <= CARDS && !filter.value;
    fill(grid, shown.length ? shown : ladders.length ? empty("No ladder has that in its name", "Try fewer letters.") : noLadders());
    const showMore = () => {
      cards += 2 * CARDS;
      refresh();
    };
    fill(more, hidden > 0 && [h("span.muted", `${format.count(hidden)} more`), button("Show more", showMore)]);
    fill(letters, letterTable(dead.dead_letters));
  }

  return { title: "Overview", element, load, show };
}

/** One damaged or deleted ladder must not take the overview with it. */
const details = (ladder) =>
  Promise.all([get(["ladders", ladder, "leaderboard"], { limit: LEADERS }), get(["ladders", ladder, "calibration"])]).then(
    ([{ players }, { tracks }]) => ({ top: players, bins: tracks.find((track) => track.forecaster).calibration.bins }),
    (error) => (error instanceof Problem ? { top: [], bins: [] } : Promise.reject(error)),
  );

const demoNotice = () =>
  h("p.demo", badge("Simulated", "warn"), h("span", "The ladders marked so are a made-up league, played through the real pipeline."));

const noLadders = () =>
  empty("No ladders yet", "Send matches with ", h("code", "upsilon publish FILE"), ", or watch a simulated league with ", h("code", "upsilon up --demo"), ".");

function verdictCard({ audits, ladders }) {
  const failed = audits.filter((audit) => !audit.ok);
  const verdict = (tone, title, ...rest) =>
    h(`section.card.verdict.${tone}`, { "aria-label": "Audit" }, h("span.mark"), h("h1", title), rest);
  if (failed.length) {
    return verdict(
      "bad",
      "The books do not balance",
      h("ul", failed.slice(0, FAULTS).map((audit) => h("li", ladderLink(audit.ladder), `: ${audit.faults[0]}.`))),
      h("p", `${format.counted(failed.length, "ladder")} failed. Run `, h("code", "upsilon audit"), " for every fault, and ", h("code", "upsilon rebuild"), " to mend them."),
    );
  }
  if (!audits.length) return verdict("plain", "Nothing audited yet", h("p", "The audit adds up a ladder's ratings a few seconds after its first match."));
  const players = audits.reduce((sum, audit) => sum + audit.players, 0);
  const oldest = Math.min(...audits.map((audit) => audit.at));
  const where = audits.length < ladders ? `${format.count(audits.length)} of ${format.count(ladders)} ladders` : format.counted(audits.length, "ladder");
  return verdict(
    "good",
    "The books balance",
    h("p", `The audit added up ${format.counted(players, "stored rating")} on ${where}, and found `, h("strong", "0 points unexplained"), "."),
    h("p.small", `Oldest check: ${format.ago(oldest)}`),
  );
}

function ladderCard({ ladder, matches, players, settings }, audit, { top, bins }) {
  const leader = ({ player, rank, rating }) =>
    h("li", { "data-key": player }, h("span.rank", rank), playerLink(ladder, player), h("span.rating", format.rating(rating)));
  return h(
    "article.card.ladder",
    { "data-key": ladder },
    h("h3", ladderLink(ladder)),
    h("p.about", `${format.counted(players, "player")} · ${format.counted(matches, "match", "matches")} · ${settings.model}`),
    h("ol.leaders", top.map(leader), !top.length && h("li.muted", "No leaders to show")),
    favourites(bins),
    h("p.badges", auditBadge(audit), simulatedBadge(ladder)),
  );
}

/** Whether the forecasts come true, in two figures. */
function favourites(bins) {
  const count = bins.reduce((sum, bin) => sum + bin.count, 0);
  const mean = (part) => bins.reduce((sum, bin) => sum + bin.count * bin[part], 0) / count;
  const bar = (label, share, kind) =>
    h(`div.${kind}`, h("dt", label), h("dd", h("div.meter", { "--share": share })), h("dd.rating", format.finePercent(share)));
  return count > 0 && h("dl.favourites", bar("Favourites given", mean("predicted"), "other"), bar("They scored", mean("observed"), "best"));
}

function letterTable(letters) {
  if (!letters.length) return h("p.muted", "None so far.");
  const row = ({ partition, offset, reason, detail, ladder, at }) => [
    `${partition}:${offset}`,
    badge(reason, "bad"),
    detail,
    ladder === null ? "–" : name(ladder),
    `${partition} / ${offset}`,
    format.ago(at),
  ];
  return table({ Reason: "", Detail: "prose", Ladder: "wide short", "Partition / offset": "wide number", When: "wide number" }, letters.map(row));
}
