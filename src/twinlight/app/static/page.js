// Ties the controls, the map and the panel to the API.

import { SourceMap } from "./map.js";
import { element, showSource, shown, sourceList, title } from "./panel.js";

const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const LEGEND_ROWS = 20;
const byId = (id) => document.getElementById(id);
const pixel = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
let map, data, selection = [], latest = 0;

function say(text, isError) {
  Object.assign(byId("message"), { textContent: text, hidden: !text, className: isError ? "error" : "" });
}

async function call(path, query = {}, options = {}) {
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, options);
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({}));
  throw new Error(error ?? `The server could not do that (status ${reply.status}).`);
}

// Shows the answer to a request, unless a later one has been made.
async function ask(waiting, show, ...request) {
  const turn = ++latest;
  say(waiting);
  try {
    const answer = await (await call(...request)).json();
    if (turn !== latest) return;
    say("");
    show(answer);
  } catch (error) {
    if (turn === latest) say(error.message, true);
  }
}

function showAnswer(answer) {
  showSource(byId("panel"), answer, open);
  const leftOut = Object.entries(answer.left_out ?? {}).map(([name, why]) => `${name}: ${why}`);
  if (leftOut.length) say(`Not on the map: ${leftOut.slice(0, 3).join("; ")}.`);
  if (!map) return;
  const marks = (sources, kind) => sources.filter((own) => "x" in own).map(({ x, y }) => ({ x, y, kind }));
  map.marks = [...marks(answer.neighbours ?? [], "neighbour"), ...(answer.placed ? marks(answer.placed, "new") : marks([answer.source], "chosen"))];
  if ("x" in answer.source) map.reveal(answer.source.x, answer.source.y);
  map.redraw();
}

const open = (source_id) => ask("", showAnswer, "source", { source_id });
const list = (heading) => ({ sources, simulated }) => byId("panel").replaceChildren(...sourceList(heading, sources, simulated, open));

function colourByName({ codes, names, palette }) {
  const pixels = palette.map((hex) => pixel(hex.match(/\w\w/g).map((pair) => parseInt(pair, 16))));
  const counts = names.map(() => 0);
  codes.forEach((code) => counts[code]++);
  map.colours = Uint32Array.from(codes, (code) => pixels[code]);
  const commonest = [...names.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, LEGEND_ROWS);
  return commonest.sort((a, b) => a - b).map((code) => {
    const dot = element("i", {});
    dot.style.background = palette[code];
    return element("div", {}, dot, `${names[code] || "none"} (${counts[code].toLocaleString("en")})`);
  });
}

function colourByValue({ values }) {
  const sorted = Float64Array.from(values.filter((value) => value !== null)).sort();
  const [low, high] = [0.02, 0.98].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const isLog = low > 0 && high / low > 20, scale = isLog ? Math.log : Number;
  map.colours = Uint32Array.from(values, (value) => {
    if (value === null) return pixel([200, 200, 200]);
    const place = 3.999 * Math.min(Math.max((scale(value) - scale(low)) / (scale(high) - scale(low)) || 0, 0), 1);
    const step = Math.floor(place);
    return pixel(VIRIDIS[step].map((own, k) => own + (place - step) * (VIRIDIS[step + 1][k] - own)));
  });
  const ramp = element("div", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${VIRIDIS.map((own) => `rgb(${own})`)})`;
  return [ramp, element("div", { className: "ends" }, ...[shown(low), isLog ? "log" : "", shown(high)].map((text) => element("span", {}, text)))];
}

function colour() {
  const column = data.colours[byId("colour").value];
  if (column) byId("legend").replaceChildren(...(column.codes ? colourByName(column) : colourByValue(column)));
  map.redraw();
}

function setLasso(on) {
  map.lassoing = on;
  byId("lasso").ariaPressed = on;
}

function select(rows) {
  selection = rows;
  map.selected = rows.length ? new Uint8Array(data.ids.length) : null;
  rows.forEach((row) => (map.selected[row] = 1));
  Object.assign(byId("export"), { disabled: !rows.length, textContent: rows.length ? `Export ${rows.length}` : "Export" });
  setLasso(false);
}

function hover(row, across, down) {
  const tip = Object.assign(byId("hover"), { hidden: row < 0, textContent: data.ids[row] ?? "" });
  Object.assign(tip.style, { left: `${across + 12}px`, top: `${down + 12}px` });
}

async function exportSelection() {
  const body = JSON.stringify(selection.map((row) => data.ids[row]));
  const reply = await call("export", {}, { method: "POST", body, headers: { "Content-Type": "application/json" } });
  element("a", { href: URL.createObjectURL(await reply.blob()), download: "selection.csv" }).click();
}

function onSubmit(form, action) {
  byId(form).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

async function start() {
  const summary = await (await call("summary")).json();
  const origin = summary.model.simulated ? "SIMULATED data" : summary.model.name;
  const leftOut = summary.left_out ? ` (${summary.left_out} left out)` : "";
  byId("about").textContent = `${summary.sources.toLocaleString("en")} sources${leftOut} · model trained on ${origin}`;
  byId("audit").hidden = !summary.columns.includes("class");
  byId("choose").onclick = () => byId("upload").click();
  byId("upload").onchange = ({ target }) => {
    const [file] = target.files;
    if (file?.size > summary.upload_bytes) say(`The limit on an upload is ${summary.upload_bytes / 1e6} MB.`, true);
    else if (file) ask(`Reading ${file.name}…`, showAnswer, "upload", { name: file.name }, { method: "POST", body: file });
    target.value = "";
  };
  onSubmit("kic-form", () => ask("Fetching the star…", showAnswer, "kic", { number: byId("kic").value }, { method: "POST" }));
  onSubmit("search-form", () => {
    const text = byId("search").value.trim();
    const show = (found) => (found.sources.length === 1 || found.sources[0]?.source_id === text ? open(found.sources[0].source_id) : list("Matches")(found));
    ask("", show, "search", { text });
  });
  byId("outliers").onclick = () => ask("", list("Furthest from all others"), "outliers", { count: 40 });
  byId("audit").onclick = () => ask("Comparing labels…", list("Labels that their neighbours doubt"), "audit", { count: 40 });
  if (!summary.sources) return;

  data = await (await call("map")).json();
  const onPick = (row) => (row < 0 ? select([]) : open(data.ids[row]));
  map = window.sourceMap = new SourceMap(byId("map"), data.x, data.y, { onPick, onLasso: select, onHover: hover });
  byId("colour").append(...Object.keys(data.colours).map((value) => element("option", { value }, title(value))));
  byId("colour").onchange = colour;
  byId("lasso").onclick = () => setLasso(!map.lassoing);
  byId("export").onclick = () => exportSelection().catch((error) => say(error.message, true));
  map.fit();
  colour();
}

start().catch((error) => say(error.message, true));
