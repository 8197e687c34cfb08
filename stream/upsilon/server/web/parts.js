// Pieces that several views use.

import { h } from "./dom.js";
import { link } from "./links.js";

export const isSimulated = (ladder) => ladder.startsWith("simulated-");
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const simulatedBadge = (ladder) => isSimulated(ladder) && badge("Simulated", "warn");

export const auditBadge = (audit) =>
  audit ? (audit.ok ? badge("Balanced", "good") : badge("Audit failed", "bad")) : badge("Not yet audited");

// <bdi> keeps a right-to-left name from reordering the text around it.
export const name = (text) => h("bdi", text);
export const ladderLink = (ladder) => h("a", { href: link("ladder", { ladder }) }, name(ladder));

export const playerLink = (ladder, player) =>
  player === null
    ? h("span.muted", "an erased player")
    : h("a", { href: link("player", { ladder, player }), title: player }, name(player));

export const heading = (above, title, ...badges) => [
  h("p.above", above),
  h("div.title", h("h1", name(title)), badges),
];

export const tile = (label, value, note) =>
  h("div.tile", h("dt", label), h("dd.value", value), h("dd.note", note));

export const card = (title, about, ...content) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), about && h("p.about", about)), content);

export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));

export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);

/** `columns` maps each heading to its column's classes. A row is [key, ...cells]. */
export function table(columns, rows) {
  const classes = Object.values(columns);
  const line = ([key, ...cells]) =>
    h("tr", { "data-key": key }, cells.map((cell, index) => h("td", { class: classes[index] }, cell)));
  return h(
    "table",
    h("thead", h("tr", Object.entries(columns).map(([text, kind]) => h("th", { scope: "col", class: kind }, text)))),
    h("tbody", rows.map(line)),
  );
}

/** Calls `onchange` when typing pauses. */
export function searchBox(label, value, onchange) {
  let pause;
  const oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(() => box.isConnected && onchange(), 150);
  };
  const box = h("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 256, value, oninput });
  return box;
}
