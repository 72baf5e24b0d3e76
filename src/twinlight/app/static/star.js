// The panel: one source, and the controls that give it a verdict.

import { openStar, view, watch } from "./address.js";
import { factSections, flags, likeliest, modelSection, neighbourSection } from "./answers.js";
import { get } from "./api.js";
import { map, startQueue } from "./atlas.js";
import { badge, button, byId, element, guarded, onSubmit, quiet, say, shown } from "./dom.js";
import { StarPlots } from "./plots.js";
import { following, step } from "./queue.js";
import { changes, judge, undo, verdicts, verdictText } from "./verdicts.js";

const ahead = new Map(); // the answer for the next source of the queue
let ownColumns, plots, onShow, isSaving = false;

const standingClass = ({ source, model }) => source.class || (model.class === "unknown" ? "" : model.class);
const isJudgeable = () => onShow && !view.upload && onShow.source.source_id === view.star;

// A key is ignored until its star is on show, so that none is judged unseen.
const give = guarded(async (fields, goOn = true) => {
  if (isSaving || !isJudgeable()) return;
  const id = view.star;
  isSaving = true;
  await judge(id, fields).finally(() => (isSaving = false));
  say("");
  if (goOn && view.star === id) step(1);
});

export const keys = {
  a: () => (isJudgeable() && !standingClass(onShow) ? say("It has no class to accept. Give it one with l, or reject it with x.") : byId("accept")?.click()),
  x: () => give({ verdict: "rejected" }),
  u: guarded(async () => openStar(await undo())),
  ...Object.fromEntries([1, 2, 3, 4].map((number) => [number, () => byId(`class-${number}`)?.click()])),
  ...Object.fromEntries(Object.entries({ l: "label", n: "note", p: "period" }).map(([key, id]) => [key, () => (byId(id)?.focus(), byId(id)?.select())])),
};

function showSaved() {
  if (!isJudgeable()) return;
  const own = verdicts.get(view.star), parts = [verdictText(view.star), own?.period && `period ${own.period} d`, own?.note].filter(Boolean);
  byId("saved").textContent = parts.length ? `Saved: ${parts.join(" · ")}` : "No verdict yet.";
  byId("saved").className = own?.verdict ?? "quiet";
  byId("clear").hidden = !own;
}

function verdictControls(answer) {
  const keyed = (key, text, fields, id) => element("button", { id, onclick: () => give(fields), title: text }, element("kbd", {}, key), text);
  const standing = standingClass(answer), id = answer.source.source_id;
  const label = element("input", { id: "label", placeholder: "Other class (l)", ariaLabel: "Another class", size: 12, maxLength: 100 });
  const note = element("input", { id: "note", placeholder: "Note (n)", ariaLabel: "Note", value: verdicts.get(id)?.note ?? "", maxLength: 2000 });
  const saveNote = () => note.value !== (verdicts.get(id)?.note ?? "") && judge(id, { note: note.value });
  label.setAttribute("list", "classes");
  note.onchange = guarded(saveNote);
  return element("section", { id: "verdict" },
    element("div", { className: "row" },
      standing && keyed("a", `Accept ${standing}`, { class: standing, verdict: "accepted" }, "accept"),
      keyed("x", "Reject", { verdict: "rejected" }, "reject"),
      onSubmit(element("form", { className: "gap" }, label), () => label.value.trim() && give({ class: label.value }))),
    element("div", { className: "row" }, ...likeliest(answer.model).map(([name, odds], n) => keyed(n + 1, `${name} ${Math.round(100 * odds)}%`, { class: name }, `class-${n + 1}`))),
    element("div", { className: "row" },
      onSubmit(element("form", {}, note), () => {}),
      element("span", { className: "gap" }, element("span", { id: "saved" })),
      button("Clear", () => give({ verdict: "", note: "", period: "" }, false), { id: "clear" }),
      button("Undo", keys.u, { id: "undo" })));
}

function drawPlots(panel, answer) {
  const { source, falco } = answer, theirs = source.catalog_period;
  const typed = element("input", { id: "period", ariaLabel: "Period in days", size: 9 });
  const foldAt = (period) => {
    typed.value = shown(period, 9);
    plots.foldAt(period);
  };
  const save = () => give({ period: typed.value }, false);
  const typedIn = () => {
    const period = Number(typed.value.replace(",", "."));
    if (!(period > 0 && period < Infinity)) throw new Error("A period is a number of days above zero.");
    foldAt(period);
  };
  typed.oninput = () => Number(typed.value) > 0 && plots.foldAt(Number(typed.value));
  const controls = [
    onSubmit(element("form", {}, "Folded at ", typed, " d"), () => (typedIn(), save())),
    button("×2", () => foldAt(2 * plots.period)),
    button("÷2", () => foldAt(plots.period / 2)),
    theirs > 0 && button("Yours", () => foldAt(theirs), { title: `${theirs} d` }),
    !view.upload && button("Save period", save, { id: "save-period" }),
  ];
  const period = (!view.upload && Number(verdicts.get(source.source_id)?.period)) || answer.plots.period;
  plots = new StarPlots(panel, { ...answer.plots, period }, falco?.flares ?? [], controls, foldAt);
  typed.value = shown(period, 9);
  for (const [band, why] of Object.entries(answer.plots.unused_bands)) byId("curve").after(element("p", { className: "warning" }, `Band ${band} is not used: ${why}.`));
}

function clear(...children) {
  plots?.destroy();
  plots = onShow = undefined;
  byId("panel").replaceChildren(...children.filter(Boolean));
  byId("panel").scrollTop = 0;
  if (map) map.marks = [];
  map?.redraw(true);
}

function show(answer) {
  const { source, model, falco, neighbours = [], reason } = answer, panel = byId("panel");
  const like = !view.upload && button("More like this", () => startQueue({ kind: "like", of: { kind: "ids", ids: [source.source_id] } }));
  clear(
    element("div", { className: "row" }, element("h2", { className: "gap" }, source.source_id), like),
    element("p", { id: "flags" }, badge(model?.simulated), ...flags(model?.flags)),
    reason && element("p", { className: "warning" }, `Not on the map: ${reason}.`),
    !view.upload && verdictControls(answer));
  onShow = answer;
  showSaved();
  const models = [falco && modelSection(falco, true), model && falco?.trained_on !== model.trained_on && modelSection(model)].filter(Boolean);
  if (view.upload || falco) panel.append(...models.splice(0, 1));
  if (answer.plots) drawPlots(panel, answer);
  else if (!reason) panel.append(quiet("Its light curve is not at hand. Serve the curves or the run's folder to see it."));
  panel.append(...[...factSections(source, ownColumns), ...models, neighbours.length && neighbourSection(neighbours)].filter(Boolean));
  if (map) map.marks = [...neighbours.map((own) => ({ ...own, kind: "neighbour" })), ...("x" in source ? [{ ...source, kind: "chosen" }] : [])];
}

export async function showStar({ afresh } = {}) {
  const { star, upload } = view;
  if (afresh) ahead.clear();
  if (star === undefined) return clear(quiet(map ? "Click a point, or start a queue. Drag the map to move it, and scroll to zoom." : "Upload some light curves, or enter a KIC number."));
  const asked = upload ? get(`uploads/${encodeURIComponent(upload)}`, { source_id: star }) : (ahead.get(star) ?? get("source", { source_id: star }));
  const answer = await asked.catch((error) => error);
  if (star !== view.star || upload !== view.upload) return;
  ahead.clear();
  if (answer instanceof Error) return clear(element("h2", {}, star), element("p", { className: "warning" }, answer.message));
  show(answer);
  const next = following();
  if (next !== undefined) ahead.set(next, get("source", { source_id: next }).catch((error) => error));
}

export function startPanel(summary) {
  ownColumns = summary.own_columns;
  changes.addEventListener("change", showSaved);
  watch(["star", "upload"], guarded(() => showStar()));
}
