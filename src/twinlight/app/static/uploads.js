// New light curves: files, and Kepler stars by number. They stay until they are removed.

import { go, openStar, view } from "./address.js";
import { get, post, request } from "./api.js";
import { map } from "./atlas.js";
import { button, byId, counted, element, guarded, onSubmit, quiet, say, shown, table } from "./dom.js";

const ROLES = ["time", "mag", "mag_err", "flux", "flux_err", "band", "source_id", "ignore", "time_unit"];
const OTHER_CHOICES = { ignore: ["order"], time_unit: ["d", "h", "min", "s", "ms", "yr"] };

function chooser({ upload, found, chosen, read, error, keep_flagged }) {
  const selects = ROLES.map((role) => {
    const names = [...(role === "time_unit" ? [] : found), ...(OTHER_CHOICES[role] ?? [])], used = !chosen[role] && read?.columns[role];
    const options = names.map((value) => element("option", { value, selected: value === chosen[role] }, value));
    return element("select", { name: role }, element("option", { value: "" }, used ? `${used} (automatic)` : "automatic"), ...options);
  });
  const flagged = element("input", { type: "checkbox", checked: keep_flagged });
  const again = async () => {
    const query = [...selects.filter((own) => own.value).map((own) => ["column", `${own.name}=${own.value}`]), ["keep_flagged", flagged.checked]];
    await arrived([await post(`uploads/${upload}`, query)]);
  };
  const labels = selects.map((own) => element("label", {}, own.name, own));
  const form = element("form", { className: "columns" }, ...labels, element("label", {}, "keep flagged rows", flagged), element("button", {}, "Read again"));
  return element("details", { open: Boolean(error) }, element("summary", {}, "Columns"), onSubmit(form, again));
}

function howRead({ columns, rows, usable_rows, dropped }) {
  const pairs = (own, between) => Object.entries(own).map((pair) => pair.join(between)).join(", ");
  return quiet(`Read ${pairs(columns, " from ")}. Used ${counted(usable_rows)} of ${counted(rows)} rows${rows > usable_rows ? ` (dropped: ${pairs(dropped, " ")})` : ""}.`);
}

function card(own) {
  const { upload, name, error, read, sources, left_out, found } = own;
  const remove = guarded(async () => {
    await request("DELETE", `uploads/${upload}`);
    if (view.upload === upload) openStar(undefined, undefined);
    await loadUploads();
  });
  const rows = sources.map(({ source_id, class: said, period }) => [
    button(source_id, () => openStar(source_id, upload)),
    said,
    period && `${shown(period)} d`,
    source_id in left_out && `Not on the map: ${left_out[source_id]}.`,
  ]);
  return element("section", { className: "upload" },
    element("div", { className: "row" }, element("h3", { className: "gap" }, name), button("Remove", remove)),
    error && element("p", { className: "warning" }, error),
    read && howRead(read),
    found?.length > 0 && chooser(own),
    table([], rows));
}

export async function loadUploads() {
  const { uploads } = await get("uploads");
  byId("uploads").replaceChildren(...(uploads.length ? uploads.toReversed().map(card) : [quiet("Uploaded files stay here until you remove them or the server stops.")]));
  document.querySelector("[data-tab=uploads]").textContent = uploads.length ? `Uploads (${uploads.length})` : "Uploads";
  if (map) map.uploads = uploads.flatMap(({ upload, sources }) => sources.filter((own) => "x" in own).map((own) => ({ ...own, upload })));
  map?.redraw(true);
}

// The first new source replaces whatever was on show, and so does a failure.
async function arrived(uploads) {
  const good = uploads.findLast((own) => !own.error), errors = uploads.map((own) => own.error).filter(Boolean);
  await loadUploads();
  go({ star: undefined, upload: undefined, tab: "uploads" });
  if (good) go({ star: good.sources[0].source_id, upload: good.upload }, { replace: true });
  say(errors.join(" "), true);
}

async function send(files, mostBytes) {
  const uploads = [];
  for (const file of files) {
    say(`Reading ${file.name}…`);
    if (file.size > mostBytes) uploads.push({ error: `${file.name} is past the limit on an upload, which is ${mostBytes / 1e6} MB.` });
    else uploads.push(await post("upload", { name: file.name, keep: true }, file).catch(({ message }) => ({ error: message })));
  }
  openStar(undefined, undefined);
  await arrived(uploads);
}

async function fetchStar(number) {
  const text = element("span", {}, "Asking MAST…");
  say(text, false, button("Cancel", guarded(() => request("DELETE", "kic", { number }))));
  const poll = setInterval(async () => {
    const { done, total } = await get("kic/progress", { number }).catch(() => ({}));
    if (total) text.textContent = done < total ? `Asking MAST: ${done} of ${total} quarters.` : "Classifying…";
  }, 300);
  const fetched = await post("kic", { number, keep: true }).catch(({ message }) => ({ error: message }));
  clearInterval(poll);
  await arrived([fetched]);
}

export function startUploads(summary) {
  byId("choose").onclick = () => byId("upload").click();
  byId("upload").onchange = guarded(({ target }) => {
    const files = [...target.files];
    target.value = "";
    return send(files, summary.upload_bytes);
  });
  onSubmit(byId("kic-form"), () => fetchStar(byId("kic").value));
  return loadUploads();
}
