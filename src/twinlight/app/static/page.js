// The header, the tabs and the keys; and the start of everything else.

import { go, showAll, view, watch } from "./address.js";
import { get, post, request } from "./api.js";
import { colour, columns, loadColumns, startMap, startQueue } from "./atlas.js";
import { byId, counted, element, guarded, onSubmit, quiet, say, table, title } from "./dom.js";
import { ids, showPage, startQueues, step, toggleGallery, wanted } from "./queue.js";
import { keys, showStar, startPanel } from "./star.js";
import { startUploads } from "./uploads.js";
import { changes, file, loadVerdicts, scores, verdicts } from "./verdicts.js";

const KEYS = { j: () => step(1), ArrowRight: () => step(1), k: () => step(-1), ArrowLeft: () => step(-1), g: toggleGallery, ...keys };

// `round` makes it a new queue, though it asks the same as the last.
const teach = () => startQueue({ kind: "suggested", round: Date.now() });

function press(event) {
  if (event.key === "Escape") {
    document.activeElement.blur();
    document.querySelector(".large")?.classList.remove("large");
  }
  const isTyping = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (isTyping || !action) return;
  event.preventDefault();
  if (!event.repeat || !(event.key.toLowerCase() in keys)) action(); // a key held down gives one verdict
}

function showScores() {
  const percent = (row, name) => (row[name] === null ? "" : `${Math.round(100 * row[name])}% (${Math.round(100 * row[`${name}_low`])} to ${Math.round(100 * row[`${name}_high`])})`);
  const rows = (scores ?? []).map((row) => [row.class, row.sources, percent(row, "recall"), percent(row, "precision")]);
  byId("forget").hidden = !scores;
  byId("scores").replaceChildren(
    quiet(`${counted(verdicts.size)} sources are in ${file}. ${scores ? "These are the refitted classifier's cross-validated scores, with 95% intervals." : "The classes on show are the model's own."}`),
    scores ? table(["class", "labels", "recall", "precision"], rows) : "");
}

async function refit(forget) {
  say("Refitting…");
  await post("refit", { forget });
  await Promise.all([loadVerdicts(), loadColumns().then(colour), showStar({ afresh: true }), showPage()]);
  say("");
}

async function download(scope) {
  const format = byId("format").value;
  say("Writing the catalogue…");
  const reply = await request("POST", "catalogue", { format }, scope === "queue" ? ids : undefined);
  element("a", { href: URL.createObjectURL(await reply.blob()), download: `${scope === "queue" ? "queue" : "catalogue"}.${format}` }).click();
  say("");
}

function startLists(summary) {
  const lists = {
    unvetted: () => startQueue({ where: [["verdict", "=", ""]], round: Date.now() }),
    suggested: teach,
    table: () => byId("table").click(),
  };
  byId("lists").querySelector("[value=audit]").hidden = !summary.columns.includes("class");
  byId("lists").onchange = ({ target }) => {
    (lists[target.value] ?? startQueue)({ kind: target.value });
    target.value = "";
    target.blur();
  };
  byId("table").onchange = guarded(async ({ target }) => {
    const [own] = target.files;
    target.value = "";
    if (own) startQueue({ kind: "ids", name: own.name, ...(await post("table", { name: own.name }, own)) });
  });
  onSubmit(byId("search-form"), () => startQueue({ kind: "search", text: byId("search").value.trim() }));
  const names = [...summary.columns.slice(3), "source_id", "verdict", "note"];
  const offerValues = () => byId("filter-values").replaceChildren(...(columns[byId("filter-column").value]?.names ?? []).map((value) => element("option", { value })));
  byId("filter-column").append(...names.map((value) => element("option", { value }, title(value))));
  byId("filter-column").onchange = byId("filter-form").ontoggle = offerValues;
  onSubmit(byId("filter-form"), (scope) => {
    const among = scope === "queue" ? wanted : {}, condition = ["column", "test", "value"].map((own) => byId(`filter-${own}`).value);
    startQueue({ ...among, where: [...(among.where ?? []), condition] });
  });
  onSubmit(byId("export-form"), download);
}

async function showLeftOut(count) {
  const rows = Object.entries((await get("left_out")).left_out);
  document.querySelector("[data-tab=left-out]").textContent = `Left out (${counted(count)})`;
  byId("left-out").replaceChildren(count > rows.length ? quiet("These are the first thousand. A search finds any other.") : "", count ? table(["source", "reason"], rows) : quiet("Every source is on the map."));
}

async function startVetting(summary) {
  await Promise.all([startMap(), loadVerdicts(), showLeftOut(summary.left_out)]);
  startQueues(summary);
  startLists(summary);
  showScores();
  byId("refit").onclick = guarded(() => refit(false));
  byId("forget").onclick = guarded(() => refit(true));
  byId("teach").onclick = teach;
  changes.addEventListener("change", () => (showScores(), view.colour === "verdict" && colour()));
  addEventListener("focus", guarded(loadVerdicts)); // another tab may have added some
}

async function start() {
  const summary = await get("summary"), tabs = [...document.querySelectorAll("[data-tab]")];
  byId("about").textContent = `${counted(summary.sources)} sources · model trained on ${summary.model.simulated ? "SIMULATED data" : summary.model.name}`;
  document.body.classList.toggle("unmapped", !summary.sources);
  for (const tab of tabs) tab.onclick = () => go({ tab: tab.dataset.tab });
  watch(["tab"], () => {
    for (const tab of tabs) byId(tab.dataset.tab).hidden = !(tab.dataset.tab === (summary.sources ? (view.tab ?? "queue") : "uploads"));
    for (const tab of tabs) tab.ariaPressed = !byId(tab.dataset.tab).hidden;
  });
  if (summary.sources) await startVetting(summary);
  await startUploads(summary);
  startPanel(summary);
  addEventListener("keydown", press);
  showAll();
}

guarded(start)();
