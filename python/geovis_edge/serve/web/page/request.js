// Requests to the service. The token goes in a header, which no other site can make us send.

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(path, query = {}, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { ...options, headers });
  if (!response.ok) throw new Refused((await response.json()).error, response.status);
  return response;
}

export async function getJson(path, query) {
  // An id past 2^53 would be rounded as a number.
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  return JSON.parse(await (await request(path, query)).text(), exact);
}

// Runs `work` for ever, never twice at once, and not while the page is hidden.
export async function repeat(milliseconds, work) {
  for (;;) {
    if (!document.hidden) await work().catch(console.warn);
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}
