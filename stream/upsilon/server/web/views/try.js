// Pick two teams, and see their forecast and the fairest split of the same players.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { link, remember } from "../links.js";
import { badge, button, card, empty, heading, name, playerLink, searchBox, simulatedBadge } from "../parts.js";

const OFFERED = 8;
const SAMPLED = 6;
const TEAMS = ["A", "B"];

export function tryView(parameters, refresh) {
  let ladder = parameters.get("ladder");
  let ladders;
  let offered = {}; // the players on offer, and the search and teams that they were chosen for
  const first = new Set(parameters.getAll("a").filter(Boolean));
  let teams = [[...first], [...new Set(parameters.getAll("b"))].filter((id) => id && !first.has(id))];
  const setTeams = (wanted) => {
    teams = wanted;
    remember("try", { ladder, a: teams[0], b: teams[1] });
    refresh();
  };
  /** With no side, takes the player out. */
  const place = (id, side) => setTeams(teams.map((team, index) => [...team.filter((other) => other !== id), ...(index === side ? [id] : [])]));

  const search = searchBox("Find a player", "", refresh);
  const select = h("select", { "aria-label": "Ladder", onchange: () => (location.hash = link("try", { ladder: select.value })) });
  const [top, offers, forecast, fairest] = [h("div"), h("div"), h("div.stack"), h("div.stack")];
  const element = h(
    "div.stack",
    top,
    h(
      "div.columns.reversed",
      card("Pick players", "Nothing here changes a rating.", h("div.fields", select, search), offers),
      h(
        "div.stack",
        card("Forecast", "The chances by which this match would be scored if it came next.", forecast),
        card("Fairest teams", "The most even split of the same players.", fairest),
      ),
    ),
  );

  async function load() {
    if (!ladders?.length) ({ ladders } = await get(["ladders"]));
    ladder ||= ladders.toSorted((one, other) => other.matches - one.matches)[0]?.ladder;
    if (!ladder) return {};
    const [asked, everyone] = [teams, teams.flat()];
    const question = JSON.stringify([search.value, teams]);
    const ask = (path, body) => post(["ladders", ladder, path], body);
    const [board, known, prediction, balance] = await Promise.all([
      get(["ladders", ladder, "leaderboard"], { limit: OFFERED + everyone.length, search: search.value }),
      everyone.length > 0 && ask("players", { players: everyone }),
      asked.every((team) => team.length) && ask("predict", { teams: asked }),
      everyone.length > 2 && ask("balance", { parties: everyone.map((id) => [id]) }),
    ]);
    return { board, known, prediction, balance, question };
  }

  async function sample(total) {
    const offsets = new Set();
    while (offsets.size < Math.min(SAMPLED, total)) offsets.add(Math.floor(Math.random() * total));
    const pages = await Promise.all([...offsets].map((offset) => get(["ladders", ladder, "leaderboard"], { limit: 1, offset })));
    const ids = [...new Set(pages.flatMap((page) => page.players.map(({ player }) => player)))];
    setTeams(TEAMS.map((_, side) => ids.filter((_, index) => index % 2 === side)));
  }

  function offer({ player, rating }) {
    const add = (team, side) => button(`+ ${team}`, () => place(player, side), { class: `side-${side}`, "aria-label": `Add ${player} to team ${team}` });
    return h("li", { "data-key": player }, name(player), h("span.rating", format.rating(rating)), TEAMS.map(add));
  }

  function show({ board, known, prediction, balance, question }) {
    const ratings = new Map((known?.players ?? []).map(({ player, rating }) => [player, rating]));
    const seat = (editable) => (id) =>
      h(
        "li",
        { "data-key": id },
        ratings.has(id) ? [playerLink(ladder, id), h("span.rating", format.rating(ratings.get(id)))] : [name(id), badge("Newcomer")],
        editable && button("×", () => place(id), { class: "icon", "aria-label": `Remove ${id}` }),
      );
    const lineups = (split, editable) =>
      h("div.teams", split.map((team, side) => h(`div.side-${side}`, h("h3", `Team ${TEAMS[side]}`), h("ul.picks", team.map(seat(editable))))));
    // The list holds still under the pointer, or a click would pick whoever had just moved there.
    if (question !== offered.question || !offers.querySelector(".picks:hover")) offered = { question, players: board?.players };
    const free = (offered.players ?? []).filter(({ player }) => !teams.flat().includes(player)).slice(0, OFFERED);
    const random = board?.total > 1 && button("Pick at random", () => sample(board.total).catch(refresh), { class: "primary" });

    fill(top, heading("Matchmaking", "Try it", ladder && simulatedBadge(ladder)));
    fill(select, ladders.map((info) => h("option", { value: info.ladder, selected: info.ladder === ladder }, info.ladder)));
    select.hidden = search.hidden = !ladder;
    fill(
      offers,
      !ladder && empty("No ladders yet", "Send matches with ", h("code", "upsilon publish FILE"), "."),
      ladder && (free.length ? h("ul.picks", free.map(offer)) : empty("Nobody else to pick", "Search for another id, or take someone out of a team.")),
      h("div.pager", teams.flat().length > 0 && button("Clear", () => setTeams([[], []]), { "data-key": "clear" }), random),
    );
    fill(
      forecast,
      prediction ? odds(prediction) : empty("Each team needs a player", "Add players with + A and + B, or pick at random."),
      known && lineups(teams, true),
    );
    fill(
      fairest,
      balance
        ? [odds(balance), lineups(balance.teams), h("div.pager", button("Use these teams", () => setTeams(balance.teams)))]
        : h("p.muted", "Pick three players or more."),
    );
  }

  return { title: "Try it", element, load, show };
}

function odds({ win, draw }) {
  const parts = [["side-0", "A wins", win[0]], draw >= 0.005 && ["level", "Draw", draw], ["side-1", "B wins", win[1]]].filter(Boolean);
  return h(
    "div.odds",
    h("dl", parts.map(([kind, label, chance]) => h(`div.${kind}`, h("dt", label), h("dd", format.percent(chance))))),
    h("div.split", parts.map(([kind, , chance]) => h(`span.${kind}`, { "--share": chance }))),
  );
}
