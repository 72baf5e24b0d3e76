// The side panel. Text from files only ever becomes text nodes.

import { plot } from "./plot.js";

const BAND_COLOURS = { u: "#882e72", g: "#2a9d55", V: "#2a9d55", r: "#dc050c", i: "#8c5a2b", z: "#555555", c: "#1ba3c6", o: "#f1932d" };
const OTHER_COLOURS = ["#1965b0", "#e8601c", "#882255", "#44aa99", "#999933"];
const LISTED = ["class", "neighbours_class", "predicted_class", "period", "distance", "outlier_score"];

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const title = (name) => name.replaceAll("_", " ").replace("simbad", "SIMBAD");
export const shown = (value) => (typeof value === "number" ? String(Number(value.toPrecision(4))) : (value ?? ""));
const badge = (simulated) => simulated && element("span", { className: "simulated" }, "model trained on simulated data");

export function sourceList(heading, sources, simulated, open) {
  const columns = LISTED.filter((name) => sources.some((source) => name in source)).slice(0, 4);
  const rows = sources.map((source) =>
    element("tr", {},
      element("td", {}, element("button", { onclick: () => open(source.source_id) }, source.source_id)),
      ...columns.map((name) => element("td", {}, shown(source[name])))));
  const head = element("tr", {}, ...["source", ...columns].map((name) => element("th", {}, title(name))));
  return [element("h3", {}, heading, badge(simulated)), rows.length ? element("table", {}, head, ...rows) : element("p", {}, "None.")];
}

function verdict(heading, answer) {
  if (answer.reason) return [element("h3", {}, heading), element("p", {}, `Not used: ${answer.reason}.`)];
  const parts = [];
  if (answer.class === "unknown")
    parts.push(element("p", {}, `Unlike anything in training (novelty ${shown(answer.novelty)}), so these apply only if it is of a known class:`));
  const rows = Object.entries(answer.probabilities ?? {}).sort((a, b) => b[1] - a[1]).slice(0, 4).map(([name, value]) =>
    element("tr", {}, element("td", {}, name), element("td", {}, element("meter", { value })), element("td", {}, `${(100 * value).toFixed(1)}%`)));
  if (rows.length) parts.push(element("table", {}, ...rows));
  if ("logg" in answer) parts.push(element("p", {}, `log g = ${answer.logg.toFixed(2)}`));
  if (answer.flares) parts.push(element("p", {}, `Windows with a flare: ${answer.flares.length}, shaded above.`));
  return parts.length ? [element("h3", {}, `${heading}: ${answer.class ?? "no classifier"}`, badge(answer.simulated)), ...parts] : [];
}

function drawPlots(panel, plots, flares) {
  const yLabel = plots.relative ? "Relative mag" : "Magnitude", canvases = [0, 1, 2].map(() => element("canvas", {}));
  const bands = plots.bands.map((own, n) => ({ ...own, colour: BAND_COLOURS[own.band] ?? OTHER_COLOURS[n % OTHER_COLOURS.length] }));
  const key = bands.filter((own) => own.band).map((own) => {
    const name = element("span", {}, ` ${own.band}`);
    name.style.color = own.colour;
    return name;
  });
  const caption = element("span", {});
  let period = plots.period;
  const fold = (factor) => {
    period *= factor;
    caption.textContent = `Folded at ${Number(period.toPrecision(7))} d`;
    const series = bands.map(({ time, mag, colour }) => ({ x: time.map((t) => (((t / period) % 1) + 1) % 1), y: mag, colour }));
    plot(canvases[1], { series, xLabel: "Phase", yLabel, downward: true });
  };
  const buttons = [["×2", 2], ["÷2", 0.5]].map(([text, factor]) => element("button", { onclick: () => fold(factor) }, text));
  panel.append(element("h3", {}, "Light curve", ...key), canvases[0], element("h3", {}, caption, ...buttons), canvases[1], canvases[2]);
  plot(canvases[0], {
    series: bands.map(({ time, mag, colour }) => ({ x: time, y: mag, colour })),
    xLabel: `${["unknown", "mixed"].includes(plots.time_system) ? "Time" : plots.time_system} (days)`,
    yLabel,
    downward: true,
    spans: flares.map((flare) => [flare.begin, flare.end]),
    rules: flares.map((flare) => flare.steepest_rise),
  });
  fold(1);
  plot(canvases[2], {
    series: [{ x: plots.periods.map(Math.log10), y: plots.power, colour: "#1965b0", line: true }],
    xLabel: "Period (days)",
    yLabel: "GLS power",
    powers: true,
    rules: [Math.log10(plots.period)],
  });
}

export function showSource(panel, answer, open) {
  const { source, plots, model, falco, neighbours } = answer;
  const facts = ["class", "simbad_type", "band", "outlier_score"].filter((name) => source[name]);
  panel.replaceChildren(
    element("h2", {}, source.source_id),
    element("p", { className: "quiet" }, facts.map((name) => `${title(name)} ${shown(source[name])}`).join(" · ")));
  if (plots) drawPlots(panel, plots, falco?.flares ?? []);
  else panel.append(element("p", { className: "quiet" }, "Its light curve is not at hand. Serve the curves or the run's folder to see it."));
  if (falco) panel.append(...verdict("FALCO", falco));
  if (model && !(falco && falco.trained_on === model.trained_on)) panel.append(...verdict(`Model ${model.trained_on}`, model));
  if (neighbours) panel.append(...sourceList("Nearest neighbours", neighbours, answer.simulated, open));
  panel.scrollTop = 0;
}
