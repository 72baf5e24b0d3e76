// The queue: its place, one page of it as a list, and the same page as a gallery.

import { go, openStar, view, watch } from "./address.js";
import { post } from "./api.js";
import { map, rowOf, startQueue } from "./atlas.js";
import { button, byId, counted, element, guarded, quiet, say, shown, table, title } from "./dom.js";
import { folded, inTime, magnitudeOptions, magnitudeRange } from "./plots.js";
import { changes, verdicts, verdictText } from "./verdicts.js";

const PAGE = 48;
const LISTED = ["class", "predicted_class", "probability", "period", "flags"];
const TESTS = { "=": "is", "!=": "is not", "<": "is below", ">": "is above", contains: "contains" };
export let ids = [], wanted;
let place = -1, page = -1, small = [], ownColumns, turn = 0;

export const following = () => ids[place + 1];

export function step(by) {
  if (ids[place + by] !== undefined) openStar(ids[place + by]);
  else if (ids.length && by > 0) say("That was the last of the queue.");
}

function described({ kind = "all", text, name, of, where = [] }) {
  const start = {
    all: () => "Sources",
    search: () => `Matches for “${text}”`,
    lasso: () => "Inside the lasso",
    ids: () => name ?? "The source",
    outliers: () => "Outliers, oddest first",
    audit: () => "Labels that their neighbours doubt",
    suggested: () => "Those that would teach most",
    like: () => `More like: ${of.name ?? of.ids?.[0] ?? described(of)}`,
  }[kind]();
  return [start, ...where.map(([column, test, value]) => `${title(column)} ${TESTS[test]} ${value || "blank"}`)].join(", ");
}

function markPage() {
  for (const own of document.querySelectorAll("[data-source]")) {
    const isCurrent = own.dataset.source === ids[place];
    own.querySelector(".said").textContent = verdictText(own.dataset.source);
    if (own.classList.toggle("current", isCurrent)) own.scrollIntoView({ block: "nearest" });
  }
  const vetted = verdicts.size && ids.filter((id) => verdicts.get(id)?.verdict).length;
  byId("place").textContent = `${place < 0 ? "–" : counted(place + 1)} of ${counted(ids.length)}${vetted ? `, ${counted(vetted)} vetted` : ""}`;
}

function showList(sources) {
  const names = [...ownColumns.slice(0, 1), ...(wanted.kind === "outliers" ? ["outlier_score"] : []), ...LISTED].filter((name) => name in sources[0]);
  const rows = sources.map((own, n) => [counted(page * PAGE + n + 1), button(own.source_id), element("span", { className: "said" }), ...names.map((name) => shown(own[name]))]);
  const list = table(["", "source", "verdict", ...names.map(title)], rows);
  sources.forEach(({ source_id }, n) => (Object.assign(list.rows[n + 1], { onclick: () => openStar(source_id) }).dataset.source = source_id));
  byId("list").replaceChildren(list);
}

function showGallery(sources) {
  small.splice(0).forEach((plot) => plot.destroy());
  const cards = sources.map((own) => {
    const period = Number(verdicts.get(own.source_id)?.period) || own.period, frame = element("div", { className: "frame" });
    const facts = [own.class || own.predicted_class, period ? `${shown(period, 3)} d` : "in time"].filter(Boolean).join(" · ");
    const card = element("button", { className: "card", title: own.source_id, onclick: () => openStar(own.source_id) }, frame, element("small", {}, facts), element("small", { className: "said" }));
    card.dataset.source = own.source_id;
    return { card, frame, period, bands: own.bands };
  });
  byId("gallery").replaceChildren(...cards.map((own) => own.card));
  const { clientWidth: width, clientHeight: height } = cards[0].frame;
  for (const { frame, period, bands } of cards.filter((own) => own.bands.length)) {
    const bare = { width, height, axes: [{ show: false }, { show: false }], cursor: { show: false } };
    small.push(new uPlot({ ...magnitudeOptions(bands, magnitudeRange(bands), Infinity), ...bare }, period ? folded(bands, period) : inTime(bands), frame));
  }
}

export async function showPage(number = page) {
  const own = ++turn, isGallery = Boolean(view.gallery && ids.length);
  page = Math.max(Math.min(number, Math.ceil(ids.length / PAGE) - 1), 0);
  byId("gallery").hidden = !(byId("map-pane").hidden = isGallery);
  byId("show-gallery").ariaPressed = isGallery;
  if (!ids.length) return byId("list").replaceChildren(quiet(wanted ? "No source is in this queue." : "A search, a filter, a lasso or a list makes a queue to work through."));
  const { sources } = await post("rows", { folds: isGallery }, ids.slice(page * PAGE, (page + 1) * PAGE));
  if (own !== turn) return;
  showList(sources);
  if (isGallery) showGallery(sources);
  markPage();
}

// A source from outside the queue, such as a neighbour, leaves the place as it is.
async function findPlace() {
  const found = view.upload ? -1 : ids.indexOf(view.star);
  if (found >= 0) place = found;
  markPage();
  if (Math.floor(Math.max(place, 0) / PAGE) !== page) await showPage(Math.floor(place / PAGE));
}

async function load() {
  const asked = view.queue, waiting = setTimeout(() => say("Making the queue…"), 300);
  [ids, wanted, place, page] = [[], asked && JSON.parse(asked), -1, -1];
  byId("queue-bar").hidden = byId("narrow").disabled = byId("export-queue").disabled = !asked;
  try {
    const answer = asked ? await post("queue", {}, wanted) : { ids: [], left_out: {} };
    if (asked !== view.queue) return;
    const leftOut = Object.entries(answer.left_out), absent = wanted?.ids ? wanted.ids.length - answer.total : 0;
    say(leftOut.length ? `${leftOut.length} left out of the map. ${leftOut.slice(0, 5).map((own) => own.join(": ")).join("; ")}.` : absent ? `${counted(absent)} of its sources are not on the map.` : "");
    [ids, page] = [answer.ids, -1];
    byId("queue-title").textContent = byId("queue-title").title = asked ? described(wanted) : "";
    map.selected = ids.length && ids.length < rowOf.size - (wanted.of ? ids.length : 0) ? new Uint8Array(rowOf.size) : null;
    if (map.selected) for (const id of ids) map.selected[rowOf.get(id)] = 1;
    map.redraw();
    if (view.star === undefined && ids.length) go({ star: ids[0] }, { replace: true });
  } finally {
    clearTimeout(waiting);
    await findPlace();
  }
}

export const toggleGallery = () => go({ gallery: view.gallery ? undefined : "1" });

export function startQueues(summary) {
  ownColumns = summary.own_columns;
  const actions = {
    previous: () => step(-1),
    next: () => step(1),
    earlier: () => showPage(page - 1),
    later: () => showPage(page + 1),
    "show-gallery": toggleGallery,
    more: () => startQueue({ kind: "like", of: wanted }),
    "close-queue": () => go({ queue: undefined, gallery: undefined }),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = guarded(action);
  changes.addEventListener("change", markPage);
  watch(["queue"], guarded(load));
  watch(["star"], guarded(findPlace));
  watch(["gallery"], guarded(() => showPage()));
}
