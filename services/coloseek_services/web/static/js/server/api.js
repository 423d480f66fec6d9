// Calls to the HTTP gateway (docs/http.md).

import { signal } from "../lib/signal.js";

export const token = signal(sessionStorage.getItem("token") ?? "");
token.watch((value) => sessionStorage.setItem("token", value));

/** Is set whenever the server asks for a token. */
export const refused = signal(null);
export const collectionName = signal("");

class ApiError extends Error {
  constructor({ reason, message }) {
    super(message);
    this.reason = reason;
  }
}

/** A method of the query service, on the open collection. */
export const call = (method, request = {}, abort) =>
  post(method, { collection: collectionName.value, ...request }, abort);

export async function post(path, body, abort) {
  const headers = { "Content-Type": "application/json" };
  const reply = await send(`v1/${path}`, { method: "POST", body: JSON.stringify(body), headers, signal: abort });
  return reply.json();
}

export async function send(url, options = {}) {
  const headers = { ...options.headers, ...(token.value && { Authorization: `Bearer ${token.value}` }) };
  const reply = await fetch(url, { ...options, headers }).catch((error) => {
    throw options.signal?.aborted
      ? error
      : new ApiError({ reason: "UNAVAILABLE", message: "the server cannot be reached" });
  });
  if (reply.ok) return reply;
  const fallback = { reason: "UNAVAILABLE", message: `the server answered with status ${reply.status}` };
  const error = new ApiError((await reply.json().catch(() => null))?.error ?? fallback);
  if (reply.status === 401) refused.set(error);
  throw error;
}
