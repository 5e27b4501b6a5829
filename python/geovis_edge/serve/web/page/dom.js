// Strings become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setOptions(select, names, any) {
  const options = names.map((name) => new Option(name, name));
  select.replaceChildren(...(any ? [new Option(any, "")] : []), ...options);
}
