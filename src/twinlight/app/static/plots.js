// A source's light curve, fold and periodogram, drawn by uPlot.

import { button, element } from "./dom.js";

const BAND_COLOURS = { u: "#882e72", g: "#009e73", V: "#009e73", r: "#d55e00", i: "#882255", z: "#555555", c: "#1ba3c6", o: "#e69f00" };
const OTHER_COLOURS = ["#0072b2", "#e69f00", "#882255", "#56b4e9", "#999933"];
const AXIS = { stroke: "#5d6470", font: "11px system-ui", labelFont: "11px system-ui", labelSize: 14, gap: 2, grid: { show: false }, ticks: { size: 3, stroke: "#b9bec6" }, border: { show: true, stroke: "#b9bec6", width: 1 } };
const MOST_BARS = 4000, MARK = "#cc3311";

export const bandColour = (band, number) => BAND_COLOURS[band] ?? OTHER_COLOURS[number % OTHER_COLOURS.length];
const plain = (_, ticks) => ticks.map((own) => (own === null ? "" : String(Number(own.toPrecision(10)))));

// The magnitudes to show: all but the few that lie far outside the rest of their band.
export function magnitudeRange(bands, all = false) {
  const ends = bands.flatMap(({ mag }) => {
    const sorted = Float64Array.from(mag).sort(), skip = all || mag.length < 12 ? 0 : Math.max(Math.ceil(mag.length / 100), 2);
    const low = sorted[skip], high = sorted.at(-1 - skip), reach = high - low;
    return [sorted.find((own) => own >= low - 0.7 * reach), sorted.findLast((own) => own <= high + 1.5 * reach)];
  });
  const low = Math.min(...ends), high = Math.max(...ends), room = 0.07 * (high - low) || 0.1;
  return [low - room, high + room];
}

// As uPlot takes them: one sorted x, a y for each band, and last the errors.
function aligned(bands, placesOf) {
  const points = bands.flatMap(({ time, mag, error }, band) => time.flatMap((t, i) => placesOf(t).map((x) => [x, band, mag[i], error?.[i]])));
  points.sort((a, b) => a[0] - b[0]);
  return [points.map((own) => own[0]), ...bands.map((_, band) => points.map((own) => (own[1] === band ? own[2] : null))), points.map((own) => own[3] ?? null)];
}

export const folded = (bands, period) =>
  aligned(bands, (time) => {
    const phase = (((time / period) % 1) + 1) % 1;
    return phase < 0.5 ? [phase, phase + 1] : [phase];
  });
export const inTime = (bands) => aligned(bands, (time) => [time]);

function inFrame(plot, draw) {
  const { ctx: pen, bbox } = plot;
  pen.save();
  pen.beginPath();
  pen.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  pen.clip();
  draw(pen, (value) => plot.valToPos(value, "x", true), (value) => plot.valToPos(value, "y", true));
  pen.restore();
}

// Error bars, and a tick at the edge for each point that lies beyond it.
function drawExtras(plot, bands) {
  const [first, last] = plot.series[0].idxs, errors = plot.data.at(-1), { min, max } = plot.scales.y;
  inFrame(plot, (pen, across, down) =>
    bands.forEach(({ band }, number) => {
      pen.fillStyle = bandColour(band, number);
      for (let i = first; i <= last; i++) {
        const mag = plot.data[number + 1][i], x = across(plot.data[0][i]), isBeyond = mag < min || mag > max;
        if (mag === null || !(isBeyond || (errors[i] && last - first < MOST_BARS))) continue;
        pen.globalAlpha = isBeyond ? 1 : 0.22;
        if (isBeyond) pen.fillRect(x - 1, down(mag < min ? min : max) - 5, 2, 10);
        else pen.fillRect(x - 0.5, down(mag - errors[i]), 1, down(mag + errors[i]) - down(mag - errors[i]));
      }
    }));
}

export function magnitudeOptions(bands, range, count) {
  const size = count > 3000 ? 1.6 : count > 600 ? 2.4 : 3.2;
  const dots = bands.map(({ band }, number) => ({ paths: () => null, points: { show: true, size, width: 0, fill: bandColour(band, number) } }));
  return { series: [{}, ...dots, { show: false }], scales: { x: { time: false }, y: { dir: -1, range } }, legend: { show: false } };
}

class Figure {
  constructor(name, caption, data, options, [xLabel, yLabel]) {
    const frame = element("div", { className: "frame" });
    const enlarge = button("⤢", () => this.element.classList.toggle("large"), { title: "Enlarge; Escape goes back", className: "enlarge" });
    this.element = element("figure", { id: name }, element("figcaption", {}, ...caption, element("span", { className: "gap" }), enlarge), frame);
    const axes = [{ ...AXIS, label: xLabel, size: 18, space: 70, values: plain }, { ...AXIS, label: yLabel, size: 44, space: 24, values: plain }];
    const cursor = { points: { show: false }, drag: { x: true, y: true, uni: 20, dist: 4 } };
    this.draw = () => {
      const size = () => ({ width: frame.clientWidth, height: frame.clientHeight });
      this.plot = frame.plot = new uPlot({ ...size(), axes, cursor, padding: [4, 14, 0, 0], ...options }, data, frame);
      this.observer = new ResizeObserver(() => (this.plot.width !== frame.clientWidth || this.plot.height !== frame.clientHeight) && this.plot.setSize(size()));
      this.observer.observe(frame);
    };
  }

  destroy() {
    this.observer.disconnect();
    this.plot.destroy();
  }
}

// The highest point within a few pixels of a click.
function peakAt(plot, across) {
  const [first, last] = [-6, 6].map((step) => plot.posToIdx(across + step)), near = plot.data[1].slice(first, last + 1);
  return plot.data[0][first + near.indexOf(Math.max(...near))];
}

export class StarPlots {
  constructor(parent, plots, flares, periodControls, onPeak) {
    const { bands } = (this.plots = plots), curve = inTime(bands), yLabel = plots.relative ? "Relative mag" : "Magnitude";
    let range = magnitudeRange(bands);
    const beyond = bands.flatMap(({ mag }) => mag).filter((own) => own < range[0] || own > range[1]).length;
    const showAll = ({ target }) => {
      range = magnitudeRange(bands, true);
      for (const { plot } of this.figures.slice(0, 2)) plot.setData(plot.data);
      target.remove();
    };
    const key = bands.map(({ band }, number) => {
      const name = element("b", { className: "band" }, band);
      name.style.color = bandColour(band, number);
      return name;
    });
    const shade = (plot) =>
      inFrame(plot, (pen, across) => {
        pen.fillStyle = "#ffc98f";
        for (const { begin, end } of flares) pen.fillRect(across(begin) - 2, 0, across(end) - across(begin) + 4, plot.ctx.canvas.height);
      });
    const marker = (plot) =>
      inFrame(plot, (pen, across) => {
        pen.fillStyle = MARK;
        pen.fillRect(across(this.period) - 0.75, 0, 1.5, plot.ctx.canvas.height);
      });
    const dots = (...more) => ({ ...magnitudeOptions(bands, () => range, curve[0].length), hooks: { drawClear: more, drawAxes: [(plot) => drawExtras(plot, bands)] } });
    const power = {
      series: [{}, { stroke: "#0072b2", points: { show: false } }],
      scales: { x: { time: false, distr: 3, range: (_, low, high) => [low, high] } },
      legend: { show: false },
      hooks: { draw: [marker] },
    };
    const clock = ["unknown", "mixed"].includes(plots.time_system) ? "Time" : plots.time_system;
    const caption = ["Light curve", ...key, beyond > 0 && button(`Show ${beyond} more`, showAll, { title: "They lie far from the rest" })];
    this.period = plots.period;
    this.figures = [
      new Figure("curve", caption, curve, dots(shade), [`${clock} (days)`, yLabel]),
      new Figure("fold", periodControls, folded(bands, this.period), dots(), ["Phase", yLabel]),
      new Figure("periodogram", ["Periodogram"], [plots.periods, plots.power], power, ["Period (days)", "GLS power"]),
    ];
    parent.append(...this.figures.map((own) => own.element));
    this.figures.forEach((own) => own.draw());
    const { plot } = this.figures[2];
    plot.over.onclick = ({ clientX }) => onPeak(peakAt(plot, clientX - plot.over.getBoundingClientRect().left));
  }

  foldAt(period) {
    this.period = period;
    this.figures[1].plot.setData(folded(this.plots.bands, period));
    this.figures[2].plot.redraw(false);
  }

  destroy() {
    this.figures.forEach((own) => own.destroy());
  }
}
