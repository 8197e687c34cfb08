// All that a view shows is in the address after "#", so any view can be shared and no id is read as a path.

export function link(view, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().filter(Boolean).map((value) => [name, value]),
  );
  return pairs.length ? `#/${view}?${new URLSearchParams(pairs)}` : `#/${view}`;
}

export function here() {
  const [, view = "", query = ""] = location.hash.match(/^#\/(\w*)\??(.*)$/s) ?? [];
  return { view, parameters: new URLSearchParams(query) };
}

/** Records a view's own state, without a new step in the browser's history. */
export const remember = (view, parameters) => history.replaceState(null, "", link(view, parameters));
