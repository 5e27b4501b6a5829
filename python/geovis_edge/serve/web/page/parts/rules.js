// The part of a camera's form that holds its rules.

import { h } from "../dom.js";
import { ruleInWords } from "../format.js";
import { button, checkbox, field, input, note, section, select } from "./controls.js";

const NUMBERS = ["people", "for"];

/** `model` has the labels and the rules that the chosen model brings. */
export function rulesForm({ rules, model_rules }, model, layout, change) {
  model ??= { labels: [], rules: [] }; // Its camera has not been started.
  const setRules = change("rules");
  const add = (rule) => setRules([...rules, rule]);
  const brought = model.rules
    .filter(({ name }) => model_rules && !rules.some((own) => own.name === name))
    .map((rule) =>
      h(
        "div.line",
        {},
        h("span", {}, rule.name, h("small", {}, ruleInWords(rule))),
        button("Adjust", () => add(rule), { "aria-label": `Adjust ${rule.name}` }),
      ),
    );
  const own = rules.map((rule, index) =>
    ruleFields(rule, model.labels, layout, {
      replace: (changed) => setRules(rules.with(index, changed)),
      remove: () => setRules(rules.toSpliced(index, 1)),
    }),
  );
  return section(
    "Rules",
    note("An event lasts while all parts of a rule hold."),
    checkbox("Use the model's rules", model_rules, change("model_rules")),
    h("div.stack", {}, brought),
    h("div.stack", {}, own),
    button("Add a rule", () => add({ name: "" })),
  );
}

function ruleFields(rule, labels, { zones = [], areas = [] }, { replace, remove }) {
  // An empty field leaves its key out, so that the default holds.
  const change = (key) => (value) => {
    const { [key]: _, ...others } = rule;
    const isNumber = NUMBERS.includes(key);
    replace(value.length ? { ...rule, [key]: isNumber ? Number(value) : value } : others);
  };
  const typed = (text, key, properties) =>
    field(
      text,
      h("input", {
        ...properties,
        value: rule[key],
        onchange: (event) => change(key)(event.target.value),
      }),
    );
  const place = (text, key, places, anywhere) =>
    field(
      text,
      select(rule[key], [["", anywhere], ...places.map(({ name }) => name)], change(key)),
    );
  const seconds = { type: "number", min: 0, step: "any" };
  const chosen = [rule.label ?? []].flat();
  const toggle = (label) => {
    const next = chosen.includes(label)
      ? chosen.filter((one) => one !== label)
      : [...chosen, label];
    change("label")(next.length === 1 ? next[0] : next);
  };
  const chips = [...new Set([...labels, ...chosen])].map((label) =>
    button(label, () => toggle(label), { "aria-pressed": chosen.includes(label) }),
  );
  return h(
    "div.rule.stack",
    { role: "group", "aria-label": `Rule ${rule.name}` },
    h(
      "div.fields",
      {},
      field(
        "Rule name",
        input(rule.name, (name) => replace({ ...rule, name }), { required: true }),
      ),
      place("In the area", "area", areas, "Anywhere"),
      place("At the zone", "target", zones, "Any or none"),
      typed("People, at least", "people", { type: "number", min: 1, placeholder: 1 }),
      typed("For seconds", "for", { ...seconds, placeholder: 0 }),
      typed("Between", "hours", { placeholder: "22:00-06:00" }),
    ),
    h(
      "div.field",
      {},
      h("span", {}, "Doing (anything, if none is chosen)"),
      h("div.chips", {}, chips),
    ),
    h("div.line", {}, h("small", {}, ruleInWords(rule)), button("Remove rule", remove)),
  );
}
