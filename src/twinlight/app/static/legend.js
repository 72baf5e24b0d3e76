// A column's colours on the map, and its key beside the map.

import { button, counted, element, shown } from "./dom.js";

const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const GLYPHS = "●■▲◆▼";
const pixel = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;

export function colourByName(map, { codes, names, palette, shapes }, only, { isolate, queue }) {
  const pixels = palette.map((hex) => pixel(hex.match(/\w\w/g).map((pair) => parseInt(pair, 16))));
  const counts = names.map(() => 0), chosen = names.indexOf(only);
  codes.forEach((code) => counts[code]++);
  map.colours = Uint32Array.from(codes, (code) => pixels[code]);
  map.shapes = Uint8Array.from(codes, (code) => shapes[code]);
  map.isolated = chosen < 0 ? null : Uint8Array.from(codes, (code) => code === chosen);
  return names.flatMap((name, code) => {
    const glyph = element("i", {}, GLYPHS[shapes[code]]), isChosen = code === chosen;
    glyph.style.color = palette[code];
    const entry = button(glyph, () => isolate(isChosen ? undefined : name), { ariaPressed: isChosen, title: name, className: "entry" });
    entry.append(element("span", { className: "gap" }, name || "none"), element("small", {}, counted(counts[code])));
    return isChosen ? [entry, button("Queue these", () => queue(name))] : [entry];
  });
}

function ticksOf(low, high, isLog) {
  const found = [];
  if (isLog) {
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
      found.push(...(high / low > 3000 ? [1] : [1, 3]).map((factor) => factor * 10 ** power));
  } else {
    const rough = (high - low) / 6, power = 10 ** Math.floor(Math.log10(rough)), step = power * [1, 2, 5, 10].find((size) => size * power >= rough);
    for (let k = Math.ceil(low / step); k * step <= high; k++) found.push(k * step);
  }
  return low < high ? found.filter((tick) => tick >= low && tick <= high) : [low];
}

export function colourByValue(map, { values, unit }) {
  const sorted = Float64Array.from(values.filter((value) => value !== null)).sort();
  let [low, high] = [0.02, 0.98].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  if (low === high) [low, high] = [sorted[0], sorted.at(-1)];
  const isLog = low > 0 && high / low > 20, scale = isLog ? Math.log : Number;
  const share = (value) => Math.min(Math.max((scale(value) - scale(low)) / (scale(high) - scale(low)) || 0, 0), 1);
  map.shapes = map.isolated = null;
  map.colours = Uint32Array.from(values, (value) => {
    if (value === null) return pixel([200, 200, 200]);
    const place = 3.999 * share(value), step = Math.floor(place);
    return pixel(VIRIDIS[step].map((own, k) => own + (place - step) * (VIRIDIS[step + 1][k] - own)));
  });
  const ticks = ticksOf(low, high, isLog).map((value) => {
    const tick = element("span", { className: "tick" }, `– ${shown(value, 6)} ${unit}`.trim());
    tick.style.bottom = `${100 * share(value)}%`;
    return tick;
  });
  const ramp = element("div", { className: "ramp" }, ...ticks), blanks = values.length - sorted.length;
  ramp.style.background = `linear-gradient(to top, ${VIRIDIS.map((own) => `rgb(${own})`)})`;
  return [ramp, element("small", {}, [isLog && "Log scale.", blanks && `Grey: ${counted(blanks)} with none.`].filter(Boolean).join(" "))];
}
