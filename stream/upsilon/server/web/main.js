// Shows the view that the address names, and keeps it fresh.
//
// A view is a function of the address's parameters and of `refresh`. It returns its `title` and `element`,
// `load`, which asks the API, and `show`, which takes what `load` gave.

import { Problem } from "./api.js";
import { discardCharts } from "./charts.js";
import { fill, h } from "./dom.js";
import { here, link } from "./links.js";
import * as states from "./states.js";
import { followTheme } from "./theme.js";
import { ladderView } from "./views/ladder.js";
import { overview } from "./views/overview.js";
import { playerView } from "./views/player.js";
import { tryView } from "./views/try.js";

const REFRESH_MS = 1000;
const SLOWEST_REFRESH_MS = 30_000;
// The page rests this many times as long as the server took, so that an open tab is never much of its load.
const REST = 5;

const [main, nav, pulse, notice, state, stage] = ["main", "nav", "pulse", "notice", "state", "view"].map((id) =>
  document.getElementById(id),
);
let view, timer;
let lastTook = 0;
let turn = 0; // an answer is dropped if a later question has been asked

function open() {
  const { view: wanted, parameters } = here();
  const [ladder, player] = [parameters.get("ladder"), parameters.get("player")];
  const views = new Map([["ladder", ladder && ladderView], ["player", ladder && player && playerView], ["try", tryView]]);
  const make = views.get(wanted) || overview;
  const tab = (text, href, target) => h("a", { href, "aria-current": make === target && "page" }, text);
  fill(
    nav,
    tab("Overview", link(""), overview),
    ladder && tab("Ladder", link("ladder", { ladder }), ladderView),
    tab("Try it", link("try", { ladder }), tryView),
  );
  discardCharts();
  view = make(parameters, refresh);
  document.title = `${view.title} · Upsilon`;
  stage.replaceChildren(view.element);
  cover(states.loading());
  refresh();
}

/** Shows this in place of the view; or, given nothing, the view. */
function cover(element) {
  state.replaceChildren(element ?? "");
  stage.hidden = Boolean(element);
}

function report(condition, text, message) {
  document.body.dataset.condition = condition;
  fill(pulse, text);
  fill(notice, message);
}

async function refresh() {
  clearTimeout(timer);
  const own = ++turn;
  const began = performance.now();
  const answer = await view.load().catch((error) => error);
  if (own !== turn) return;
  const took = performance.now() - began;
  const usual = Math.min(took, lastTook); // one slow answer is no reason to slow down
  const rest = answer instanceof Error ? 2 * REFRESH_MS : Math.max(REFRESH_MS, REST * usual);
  lastTook = took;
  timer = setTimeout(() => document.hidden || refresh(), Math.min(rest, SLOWEST_REFRESH_MS));
  if (answer instanceof Error) return fail(answer);
  cover();
  view.show(answer);
  if (Object.values(answer).some((part) => part?.catching_up)) report("behind", "Catching up", states.catchingUp());
  else report("live", "Live");
}

function fail(problem) {
  if (!(problem instanceof Problem)) throw problem;
  if (problem.status === 401 || problem.status === 403) {
    clearTimeout(timer);
    report("locked", "Locked");
    if (!state.querySelector("form")) cover(states.signIn(problem, open));
    state.querySelector("input").focus();
  } else if (problem.status >= 400 && problem.status < 500) {
    report("live", "Live");
    if (state.firstChild?.dataset?.key !== problem.message) cover(states.refused(problem));
  } else {
    report("lost", "Disconnected", states.disconnected(problem));
  }
}

addEventListener("hashchange", () => {
  open();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
followTheme(document.getElementById("theme"), () => view && refresh());
open();
