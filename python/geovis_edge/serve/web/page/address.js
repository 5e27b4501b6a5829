// Every view, with its camera or filters, has an address: #events?camera=door

export function address(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length ? `#${view}?${new URLSearchParams(given)}` : `#${view}`;
}

/** With `replace`, the browser's Back button skips the present address. */
export function go(view, query, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address(view, query));
  dispatchEvent(new Event("hashchange"));
}
