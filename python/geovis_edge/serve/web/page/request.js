// Requests to the service. The token goes in a header, which no other site can make us send.

import { state, update } from "./state.js";

const SECONDS = 15;

export class Failure extends Error {
  constructor(message, status) {
    super(message.replace(/^\p{Ll}+ /u, (word) => word[0].toUpperCase() + word.slice(1)));
    this.status = status;
  }
}

/** Gives `{body, headers}`, or throws a `Failure` in plain words. */
export async function request(path, query = {}, options = {}) {
  const { method, body, headers, signal, seconds = SECONDS } = options;
  const { token } = state;
  let response;
  let blob;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) },
      signal: AbortSignal.any([AbortSignal.timeout(1000 * seconds), signal].filter(Boolean)),
    });
    blob = await response.blob();
  } catch {
    throw new Failure("The service does not answer.");
  }
  if (response.status === 401 && token === state.token) update({ locked: true });
  const answer = blob.type === "application/json" ? JSON.parse(await blob.text(), exactly) : blob;
  if (response.ok) return { body: answer, headers: response.headers };
  // A proxy's refusal has no text of ours.
  throw new Failure(answer.error ?? `The service answers ${response.status}.`, response.status);
}

// An id past 2^53 would be rounded as a number.
const exactly = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;

/** Runs `work` until the signal ends it: never twice at once, and not while the page is hidden. */
export async function repeat(signal, milliseconds, work) {
  while (!signal.aborted) {
    if (!document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, document.hidden ? 500 : milliseconds));
  }
}
