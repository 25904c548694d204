// Requests to the broker.

import { parseJson } from "./json.js";
import { token } from "./session.js";

const READ_TIMEOUT_MILLIS = 15000;

/** A search can get many empty pages. After this many the user chooses whether to go on. */
const MAX_REQUESTS_FOR_PAGE = 10;

/** What users wrote stays text, so that no number in it is rounded. */
const VERBATIM = /^(events\.\d+\.body|(filters\.\d+\.)?payload)$/;

/** Fires `ended` when the broker no longer takes the session's token. */
export const sessionEvents = new EventTarget();

/** Not relative to the document, whose address may hold a password, which fetch refuses. */
export const brokerUrl = (path) => new URL(path, location.origin + location.pathname);

function toUrl(path, parameters) {
  const segments = [path].flat().map(String);
  // A browser would resolve these, however they are encoded, and so reach another route.
  if (segments.some((segment) => /^\.{1,2}$/.test(segment))) {
    throw new Error("a browser cannot send the names . and ..; use the sluice command");
  }
  const url = brokerUrl(segments.map(encodeURIComponent).join("/"));
  url.search = new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? "") !== ""));
  return url;
}

/**
 * `path` is a segment, or an array of them. Empty parameters are left out. `authorization` replaces the session's token.
 * A refusal is an error with the broker's reason, its `status` and any `column`.
 */
export async function request(method, path, { parameters = {}, body, signal, authorization } = {}) {
  const url = toUrl(path, parameters);
  const sentToken = token();
  const login = authorization ?? (sentToken && `Bearer ${sentToken}`);
  // With Sluice-Console, a 401 does not make the browser ask for a password.
  const headers = { "Sluice-Console": "1", ...(login && { Authorization: login }) };
  let response, text;
  try {
    response = await fetch(url, { method, headers, body, signal });
    text = await response.text();
  } catch {
    throw new Error(method === "GET" || authorization !== undefined ? "the broker does not answer" : "the broker did not answer, so it may or may not have done this");
  }
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  // The console's own routes give bodies as text already.
  const answer = isJson ? parseJson(text, path[0] === "console" ? null : VERBATIM) : {};
  if (response.ok) return answer;
  if (response.status === 401 && authorization === undefined && sentToken === token()) sessionEvents.dispatchEvent(new Event("ended"));
  const reason = answer.error ?? answer.status ?? `the broker answered ${response.status}`;
  throw Object.assign(new Error(reason), { status: response.status, column: answer.column });
}

export function get(path, parameters, signal) {
  const timeout = AbortSignal.timeout(READ_TIMEOUT_MILLIS);
  return request("GET", path, { parameters, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
}

/** Null if there is no such thing. */
export const find = (path, signal) => get(path, {}, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** Up to `limit` rows of a listing, as `{rows, next}`. The broker's own pages may be short. */
export async function list(path, { after, limit, ...parameters }, signal) {
  const name = [path].flat().at(-1);
  const cursor = name === "subscriptions" ? "from" : "after";
  const rows = [];
  let next = after;
  let requests = 0;
  do {
    const page = await get(path, { ...parameters, [cursor]: next, limit: limit - rows.length }, signal);
    rows.push(...page[name]);
    next = page.next ?? null;
  } while (next !== null && rows.length < limit && ++requests < MAX_REQUESTS_FOR_PAGE);
  return { rows, next };
}
