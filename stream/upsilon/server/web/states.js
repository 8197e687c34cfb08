// What the page says when it has no fresh figures to show.

import { token } from "./api.js";
import { h } from "./dom.js";
import { capitalised } from "./format.js";
import { link } from "./links.js";

const sentence = (text) => capitalised(text).replace(/\.?$/, ". ");

export const loading = () =>
  h("div.loading", { role: "status" }, h("p.muted", "Asking the server…"), h("div"), h("div"), h("div"), h("div"));

export const catchingUp = () =>
  h("p.notice.warn", h("strong", "Catching up. "), "Redis lost data and is being refilled from the topic. Ratings are behind until this notice goes.");

export const disconnected = (problem) =>
  h(
    "p.notice.bad",
    h("strong", sentence(problem.message)),
    "Figures here may be old. Check that ",
    h("code", "upsilon up"),
    " or ",
    h("code", "upsilon serve"),
    " is running and can reach Redis. This page reconnects by itself.",
  );

export const refused = (problem) =>
  h(
    "section.card.alone",
    { "data-key": problem.message },
    h("h1", problem.status === 404 ? "Not found" : "The server refused this"),
    h("p", sentence(problem.message), problem.status === 404 && "It will show here after its first match."),
    h("a.button", { href: link("") }, "Go to the overview"),
  );

export function signIn(problem, retry) {
  // A header holds nothing but printable ASCII.
  const box = h("input", { type: "password", id: "token", required: true, pattern: "[ -~]+", autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(box.value.trim());
    retry();
  };
  return h(
    "form.card.alone",
    { onsubmit },
    h("h1", "This server needs a token"),
    h("p", "Enter one that may read, such as the server's ", h("code", "UPSILON_TOKEN"), ". It is kept until you close this tab."),
    problem.status === 403 && h("p.notice.bad", sentence(problem.message)),
    problem.status === 401 && token.get() && h("p.notice.bad", "That token was not accepted."),
    h("label", { for: "token" }, "Token"),
    box,
    h("button.primary", "Open"),
  );
}
