// Ties the map and its key to the address.

import { go, openStar, view, watch } from "./address.js";
import { get, post } from "./api.js";
import { byId, element, guarded, say, title } from "./dom.js";
import { colourByName, colourByValue } from "./legend.js";
import { SourceMap } from "./map.js";
import { verdicts } from "./verdicts.js";

const VERDICTS = { names: ["accepted", "relabelled", "rejected", ""], palette: ["#0072B2", "#E69F00", "#882255", "#C8C8C8"], shapes: [0, 1, 2, 0] };
export let map, columns = {}, rowOf = new Map();
let ids, pause;

export const startQueue = (wanted) => go({ queue: JSON.stringify(wanted), star: undefined, upload: undefined, tab: undefined });

export function colour() {
  const { class: labels } = columns, said = ids.map((id) => verdicts.get(id)?.verdict ?? "");
  columns.verdict = { ...VERDICTS, codes: said.map((own) => VERDICTS.names.indexOf(own)) };
  const name = (byId("colour").value = view.colour in columns ? view.colour : Object.keys(columns)[0]), column = columns[name];
  const actions = { isolate: (only) => go({ only }), queue: (value) => startQueue({ where: [[name, "=", value]] }) };
  byId("legend").replaceChildren(...(column.codes ? colourByName(map, column, view.only, actions) : colourByValue(map, column)));
  map.onTop = Uint8Array.from(said, (own, row) => Boolean(own || labels?.names[labels.codes[row]]));
  map.redraw();
}

export async function loadColumns() {
  const data = await get("map");
  columns = data.colours;
  byId("colour").replaceChildren(...[...Object.keys(columns), "verdict"].map((value) => element("option", { value }, title(value))));
  return data;
}

function setLasso(on) {
  map.lassoing = byId("lasso").ariaPressed = on;
}

async function lasso(corners) {
  const wanted = { kind: "lasso", outline: corners.map((corner) => corner.map((own) => Number(own.toFixed(3)))) };
  setLasso(false);
  if ((await post("queue", {}, wanted)).total) startQueue(wanted);
  else say("No source lies inside that outline.");
}

function hover(row, across, down) {
  const column = columns[byId("colour").value], value = column.codes ? column.names[column.codes[row]] : column.values[row];
  const tip = Object.assign(byId("hover"), { hidden: row < 0, textContent: [ids[row], value].filter(Boolean).join(" · ") });
  Object.assign(tip.style, { left: `${across + 12}px`, top: `${down + 12}px` });
}

// Browsers refuse a change of address at every turn of the wheel.
function rememberZoom(zoom) {
  clearTimeout(pause);
  pause = setTimeout(() => go({ zoom: zoom?.map((own) => Number(own.toPrecision(7))).join() }, { replace: true }), 120);
}

export async function startMap() {
  const data = await loadColumns();
  ids = data.ids;
  rowOf = new Map(ids.map((id, row) => [id, row]));
  const onPick = (row, upload) => (upload ? openStar(upload.source_id, upload.upload) : row >= 0 && openStar(ids[row]));
  map = window.sourceMap = new SourceMap(byId("map"), data.x, data.y, { onPick, onLasso: guarded(lasso), onHover: hover, onZoom: rememberZoom });
  byId("colour").onchange = ({ target }) => {
    go({ colour: target.value, only: undefined });
    target.blur();
  };
  byId("lasso").onclick = () => setLasso(!map.lassoing);
  byId("whole").onclick = () => map.moveTo(null);
  watch(["colour", "only"], colour);
  watch(["zoom"], () => {
    const zoom = view.zoom?.split(",").map(Number);
    map.zoom = zoom?.[2] > 0 ? zoom : null;
    map.redraw();
  });
}
