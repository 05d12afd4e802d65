// Relative, so that the page also works below a gateway's path.
const PREFIX = "FCC/admin/legacy-import";
const TOKEN_KEY = "fccimport-token";
const MAX_LIMIT = 1000;
// Both are longer than the server waits for a database, so that its own account of a failure arrives.
const READ_TIMEOUT_MS = 12_000;
const WRITE_TIMEOUT_MS = 100_000;

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

export const get = (path, query) => send("GET", path, query);
export const probeDatabases = () => call("GET", "readyz");

export async function send(method, path, query) {
  const response = await call(method, `${PREFIX}${path}?${new URLSearchParams(query)}`);
  return JSON.parse(await response.text(), keepDigits);
}

// A source's id can have more digits than a JavaScript number holds, and then stays text.
const keepDigits = (name, value, context) => (/Id$/.test(name) && Math.abs(value) > Number.MAX_SAFE_INTEGER ? (context?.source ?? value) : value);

export async function getAll(path) {
  const all = [];
  for (;;) {
    const { items } = await get(path, { limit: MAX_LIMIT, offset: all.length });
    all.push(...items);
    if (items.length < MAX_LIMIT) return all;
  }
}

// A header is bytes, and the server compares them with the token's UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// Throws an Error whose message is for the operator, with the HTTP status if there was one.
async function call(method, url) {
  const response = await fetch(url, {
    method,
    headers: { Authorization: `Bearer ${asBytes(sessionStorage.getItem(TOKEN_KEY))}`, "X-FT-Domain-Scope": "ALL" },
    signal: AbortSignal.timeout(method === "GET" ? READ_TIMEOUT_MS : WRITE_TIMEOUT_MS),
  }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return response;
  // A gateway's error need not be JSON.
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.message ?? problem.detail ?? `the server answered ${response.status}`), {
    status: response.status, code: problem.code, fix: problem.fix,
  });
}
