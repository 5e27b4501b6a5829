// Numbers and times as people read them, in the browser's time zone.

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function timeFormat(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => format.format(1000 * seconds);
}

export const moment = timeFormat({ dateStyle: "medium", timeStyle: "medium" });

export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}\u00a0s`;
  const both = (count, large, small) =>
    `${Math.floor(count / 60)}\u00a0${large}${count % 60 ? ` ${count % 60}\u00a0${small}` : ""}`;
  return whole < 3600 ? both(whole, "min", "s") : both(Math.round(whole / 60), "h", "min");
}

export const counted = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const people = (number) => counted(number, "person", "people");

export const percent = (fraction) => `${(100 * fraction).toFixed(2)}%`;

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

/** The Unix time at which a local day such as "2027-01-04" begins, or a day some days later. */
export function dayStart(day, later = 0) {
  const date = new Date(`${day}T12:00`);
  date.setDate(date.getDate() + later);
  return date.setHours(0) / 1000;
}

/** The local day of a Unix time, as a date field holds it. */
export function dayOf(seconds) {
  const date = new Date(1000 * seconds);
  return new Date(date - 60000 * date.getTimezoneOffset()).toISOString().slice(0, 10);
}

/** A rule in words: "2 or more people using at atm in queue for 5 s, 22:00-06:00". */
export function ruleInWords(rule) {
  const words = [
    rule.people > 1 ? `${rule.people} or more people` : "Someone",
    [rule.label ?? []].flat().join(" or "),
    rule.target && `at ${rule.target}`,
    rule.area && `in ${rule.area}`,
    !rule.label && !rule.target && !rule.area && "in view",
    rule.for > 0 && `for ${rule.for < 60 ? `${rule.for}\u00a0s` : duration(rule.for)}`,
  ];
  return words.filter(Boolean).join(" ") + (rule.hours ? `, ${rule.hours}` : "");
}
