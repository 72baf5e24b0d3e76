// This tab's copy of the verdicts. One is shown only once the server has it on disk.

import { get, post } from "./api.js";
import { byId, element } from "./dom.js";

export const verdicts = new Map(), changes = new EventTarget();
export let file, scores;
const done = JSON.parse(sessionStorage.done ?? "[]"); // this tab's own changes, to undo

export async function loadVerdicts() {
  const listed = await get("verdicts");
  ({ file, scores } = listed);
  verdicts.clear();
  for (const own of listed.verdicts) verdicts.set(own.source_id, own);
  byId("classes").replaceChildren(...listed.classes.map((value) => element("option", { value })));
  changes.dispatchEvent(new Event("change"));
}

function keep({ source_id, verdict }) {
  if (verdict) verdicts.set(source_id, verdict);
  else verdicts.delete(source_id);
  sessionStorage.done = JSON.stringify(done.slice(-200));
  if (verdict?.class && ![...byId("classes").options].some((own) => own.value === verdict.class))
    byId("classes").append(element("option", { value: verdict.class }));
  changes.dispatchEvent(new Event("change"));
  return source_id;
}

export async function judge(source_id, fields) {
  try {
    const saved = await post("verdict", {}, { source_id, ...fields, seen: verdicts.get(source_id) ?? {} });
    done.push({ source_id, time: saved.verdict?.time ?? "" });
    keep(saved);
  } catch (error) {
    await loadVerdicts().catch(() => {}); // another tab may have been first
    throw error;
  }
}

export async function undo() {
  if (!done.length) throw new Error("There is nothing to undo in this tab.");
  return keep(await post("undo", done.pop()));
}

export function verdictText(source_id) {
  const { verdict, class: name } = verdicts.get(source_id) ?? {};
  return { accepted: `✓ ${name}`, relabelled: `→ ${name}`, rejected: "✕ rejected" }[verdict] ?? "";
}
