// One small plot on a canvas.

const MARGIN = { left: 56, right: 16, top: 6, bottom: 32 };

function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((size) => size * power >= rough), found = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) found.push(Number((k * step).toPrecision(12)));
  return found;
}

function limits(series, key, padding) {
  let low = Infinity, high = -Infinity;
  for (const own of series) for (const value of own[key]) [low, high] = [Math.min(low, value), Math.max(high, value)];
  const room = (high - low) * padding || 0.5;
  return [low - room, high + room];
}

// series: [{x, y, colour, line}]. spans: [[from, to]] to shade. rules: x values to mark.
// With `powers`, x holds log10 of the quantity. With `downward`, y grows down, as magnitudes do.
export function plot(canvas, { series, xLabel, yLabel, powers, downward, spans = [], rules = [] }) {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [x0, x1] = limits(series, "x", 0.01), [y0, y1] = limits(series, "y", 0.06);
  const wide = width - MARGIN.left - MARGIN.right, tall = height - MARGIN.top - MARGIN.bottom;
  const across = (x) => MARGIN.left + (wide * (x - x0)) / (x1 - x0);
  const down = (y) => MARGIN.top + (tall * (downward ? y - y0 : y1 - y)) / (y1 - y0);

  pen.fillStyle = "#ffe2c9";
  for (const [from, to] of spans) pen.fillRect(across(from), MARGIN.top, Math.max(across(to) - across(from), 1), tall);
  pen.fillStyle = "#e8601c";
  for (const x of rules) if (x >= x0 && x <= x1) pen.fillRect(across(x) - 0.5, MARGIN.top, 1, tall);
  for (const { x, y, colour, line } of series) {
    pen.fillStyle = pen.strokeStyle = colour;
    const size = x.length > 3000 ? 1.2 : 2.4;
    pen.beginPath();
    x.forEach((value, i) => {
      if (line) pen.lineTo(across(value), down(y[i]));
      else pen.fillRect(across(value) - size / 2, down(y[i]) - size / 2, size, size);
    });
    pen.stroke();
  }

  Object.assign(pen, { strokeStyle: "#b9bec6", fillStyle: "#5d6470", font: "11px system-ui, sans-serif" });
  pen.strokeRect(MARGIN.left, MARGIN.top, wide, tall);
  Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
  for (const y of ticks(y0, y1, 5)) pen.fillText(y, MARGIN.left - 4, down(y));
  pen.textAlign = "center";
  for (const x of ticks(x0, x1, 6)) pen.fillText(powers ? 10 ** x : x, across(x), MARGIN.top + tall + 10);
  pen.fillText(xLabel, MARGIN.left + wide / 2, height - 7);
  pen.rotate(-Math.PI / 2);
  pen.fillText(yLabel, -MARGIN.top - tall / 2, 7);
}
