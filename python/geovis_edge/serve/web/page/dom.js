// Views describe the page with `h`, and `patch` makes it so. Strings become text, never markup.

const SVG_TAGS = new Set(["svg", "path", "polygon"]);
const described = new WeakMap();

/** `h("a.button", {href}, "Text")`. An element whose `key` changes is made anew. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return { tag, properties: { ...properties, class: names || null }, children: children.flat() };
}

export function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = old && fits(old, child) ? old : create(child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
    if (child?.tag) refresh(node, child);
    // A child that is left out keeps its place, so that those after it keep the focus.
    else if (node.data !== textOf(child)) node.data = textOf(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

const textOf = (child) => (child === false ? "" : String(child ?? ""));

function fits(node, child) {
  if (!child?.tag) return node.nodeType === Node.TEXT_NODE;
  return node.localName === child.tag && described.get(node).key === child.properties.key;
}

function create(child) {
  if (!child?.tag) return document.createTextNode("");
  return SVG_TAGS.has(child.tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.tag)
    : document.createElement(child.tag);
}

function refresh(element, { tag, properties, children }) {
  const before = described.get(element) ?? {};
  described.set(element, properties);
  patch(element, children);
  for (const name of Object.keys({ ...before, ...properties })) {
    // A choice may have been refused, or its option may have come late.
    const isChoice = name === "checked" || (tag === "select" && name === "value");
    if (isChoice || properties[name] !== before[name]) assign(element, name, properties[name]);
  }
}

function assign(element, name, value) {
  if (name === "key") return;
  if (name === "focused") {
    // Later, since its other properties may be what lets it take the focus.
    if (value) queueMicrotask(() => element.focus({ preventScroll: true }));
  } else if (name === "style") {
    element.style.cssText = value ?? "";
  } else if (name.startsWith("on") || name === "checked") {
    if (element[name] !== value) element[name] = value;
  } else if (name === "value" && element.localName !== "option") {
    if (element.value !== String(value ?? "")) element.value = value ?? "";
  } else if (name.startsWith("aria-") ? value === undefined : (value ?? false) === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}
