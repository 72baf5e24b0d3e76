// The parts of the panel that only tell: what the models say, and what is known.

import { openStar } from "./address.js";
import { badge, button, element, quiet, shown, table, title } from "./dom.js";

const OURS = ["variability", "period", "amplitude", "band", "outlier_score", "simbad_type", "ra", "dec"];
const DIGITS = { amplitude: 3 };
const UNITS = { period: " d", amplitude: " mag" };

export const likeliest = (model) => Object.entries(model?.probabilities ?? {}).slice(0, 4);
export const flags = (text) => (text ?? "").split(" ").filter(Boolean).map((own) => element("span", { className: "flag" }, title(own)));

function spaceLines({ logg, logg_error, flares }) {
  const error = logg_error ? ` ± ${logg_error.toFixed(2)}` : "";
  const gravity = logg === undefined ? "This model gives no log g." : logg === null ? "No log g, as this is not a giant of the kind that the model knows." : `log g = ${logg.toFixed(2)}${error}`;
  const found = !flares ? "Flares were not looked for, as this model cannot." : flares.length ? `Flares: ${flares.length}, shaded in the light curve.` : "No flares were found.";
  const timed = (flares ?? []).filter((own) => own.amplitude).slice(0, 200);
  const rows = timed.map((own) => [own.time.toFixed(3), `${shown(24 * own.duration, 2)} h`, `${shown(100 * own.amplitude, 2)}%`]);
  return [element("p", {}, gravity), element("p", {}, found), rows.length > 0 && element("details", {}, element("summary", {}, "List them"), table(["time", "duration", "amplitude"], rows))];
}

export function modelSection(answer, isFromSpace) {
  if (answer.reason) return element("section", { className: "model" }, element("h3", {}, "Space photometry"), element("p", {}, `No answer: ${answer.reason}.`));
  const odds = likeliest(answer).map(([name, value]) => `${name} ${(100 * value).toFixed(1)}%`).join(" · ");
  return element("section", { className: "model" },
    element("h3", {}, `Model ${answer.trained_on}: ${answer.class ?? "no classifier"}`, badge(answer.simulated)),
    answer.class === "unknown" && quiet("It fits no class that was taught, so these apply only if it is of one."),
    element("p", {}, odds),
    ...(isFromSpace ? spaceLines(answer) : []));
}

export function factSections(source, ownColumns) {
  const pairs = (names, digits) => names.filter((name) => shown(source[name])).map((name) => [name, shown(source[name], DIGITS[name] ?? digits) + (UNITS[name] ?? "")]);
  const section = (id, heading, own) =>
    own.length > 0 && element("section", { id }, element("h3", {}, heading), element("dl", {}, ...own.map(([name, value]) => element("div", {}, element("dt", {}, title(name)), element("dd", {}, value)))));
  return [
    section("yours", "Your columns", pairs(["class", ...ownColumns], 12)),
    section("ours", "Measured here", pairs(OURS.filter((name) => !ownColumns.includes(name)), 7)),
  ];
}

export function neighbourSection(neighbours) {
  const names = ["class", "predicted_class", "period", "distance"].filter((name) => name in neighbours[0]);
  const rows = neighbours.map((own) => [button(own.source_id, () => openStar(own.source_id)), ...names.map((name) => shown(own[name]))]);
  return element("section", { id: "neighbours" }, element("h3", {}, "Nearest neighbours"), table(["source", ...names.map(title)], rows));
}
