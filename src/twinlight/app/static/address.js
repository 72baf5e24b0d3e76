// What is on show lives in the address, so that Back, a reload and a link all bring it back.
// Its keys are star, upload, queue, colour, only, zoom, tab and gallery.

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const listeners = [];
export let view = read();

function changed(always = false) {
  const before = view;
  view = read();
  for (const [keys, listener] of listeners) if (always || keys.some((key) => view[key] !== before[key])) listener();
}

export const watch = (keys, listener) => listeners.push([keys, listener]);
export const showAll = () => changed(true);

export function go(changes, { replace = false } = {}) {
  const entries = Object.entries({ ...view, ...changes }).filter(([, value]) => value !== undefined);
  const hash = `#${new URLSearchParams(entries)}`;
  if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
  changed();
}

export const openStar = (star, upload) => go({ star, upload });
addEventListener("popstate", () => changed());
