// The public API. Paths are relative, so the page also works under a proxy's prefix.

const TOKEN = "upsilon-token";
const PATIENCE_MS = 20_000;

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status; // 0 if the server gave no answer
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
};

// Browsers drop "." and ".." from a path however they are escaped, so the API takes them after a tab.
const segment = (id) => encodeURIComponent(id === "." || id === ".." ? `\t${id}` : id);

async function request(segments, query, body) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  const options = { headers, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) };
  if (body) {
    headers["Content-Type"] = "application/json";
    Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  }
  let response, answer;
  try {
    response = await fetch(`v1/${segments.map(segment).join("/")}?${new URLSearchParams(query)}`, options);
    answer = await response.json();
  } catch {
    throw new Problem(response?.ok === false ? response.status : 0, "The server does not answer");
  }
  if (!response.ok) throw new Problem(response.status, answer.detail);
  return answer;
}

export const get = (segments, query = {}) => request(segments, query);
export const post = (segments, body) => request(segments, {}, body);
