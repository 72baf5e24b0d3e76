// The map. Points go straight into a pixel buffer, which takes milliseconds for 100,000.

const WHITE = 0xffffffff;

// Whether an offset from the centre, in radii, is inside each shape: ● ■ ▲ ◆ ▼.
const SHAPES = [
  (x, y) => Math.hypot(x, y) <= 1,
  (x, y) => Math.max(Math.abs(x), Math.abs(y)) <= 0.82,
  (x, y) => y <= 0.85 && Math.abs(x) <= 0.62 * (y + 1.25),
  (x, y) => Math.abs(x) + Math.abs(y) <= 1.2,
  (x, y) => y >= -0.85 && Math.abs(x) <= 0.62 * (1.25 - y),
];

const extent = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);

export class SourceMap {
  colours = null; // one 0xAABBGGRR a point
  shapes = null;
  onTop = null; // masks
  isolated = null;
  selected = null;
  marks = []; // {x, y, kind, open}
  uploads = [];
  lassoing = false;
  zoom = null; // the centre's x and y, and pixels a unit; null shows everything

  constructor(canvas, x, y, { onPick, onLasso, onHover, onZoom }) {
    Object.assign(this, { canvas, onZoom, x: Float32Array.from(x), y: Float32Array.from(y), extents: [extent(x), extent(y)] });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.ondblclick = ({ offsetX, offsetY }) => this.nearest(offsetX, offsetY) < 0 && this.moveTo(null);
    canvas.onpointerleave = () => onHover(-1);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const factor = Math.exp(-event.deltaY / 400), [atX, atY] = this.place(event.offsetX, event.offsetY), [x, y, scale] = this.view;
      this.moveTo([atX + (x - atX) / factor, atY + (y - atY) / factor, scale * factor]);
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.drag = { path: [[event.offsetX, event.offsetY]], lasso: this.lassoing || event.shiftKey, travel: 0 };
    };
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      if (!this.drag) return onHover(this.nearest(offsetX, offsetY), offsetX, offsetY);
      const [lastX, lastY] = this.drag.path.at(-1), step = Math.hypot(offsetX - lastX, offsetY - lastY), [x, y, scale] = this.view;
      if (step < (this.drag.lasso ? 8 : 3)) return;
      this.drag.path.push([offsetX, offsetY]);
      this.drag.travel += step;
      if (this.drag.lasso) this.redraw();
      else this.moveTo([x - (offsetX - lastX) / scale, y + (offsetY - lastY) / scale, scale]);
    };
    canvas.onpointerup = ({ offsetX, offsetY }) => {
      const drag = this.drag;
      this.drag = null;
      const isUnder = ({ x, y }) => this.screen(x, y).every((own, k) => Math.abs(own - [offsetX, offsetY][k]) <= 8);
      if (drag?.travel < 6) onPick(this.nearest(offsetX, offsetY), this.uploads.find(isUnder));
      else if (drag?.lasso) onLasso(drag.path.map((corner) => this.place(...corner)));
      this.redraw();
    };
  }

  get whole() {
    const [[x0, x1], [y0, y1]] = this.extents, { clientWidth: width, clientHeight: height } = this.canvas;
    return [(x0 + x1) / 2, (y0 + y1) / 2, 0.92 * Math.min(width / (x1 - x0 || 1), height / (y1 - y0 || 1))];
  }

  get view() {
    return this.zoom ?? this.whole;
  }

  screen(x, y) {
    const [centreX, centreY, scale] = this.view;
    return [this.canvas.clientWidth / 2 + scale * (x - centreX), this.canvas.clientHeight / 2 - scale * (y - centreY)];
  }

  place(across, down) {
    const [left, top] = this.screen(0, 0), scale = this.view[2];
    return [(across - left) / scale, (top - down) / scale];
  }

  moveTo(zoom) {
    this.zoom = zoom;
    this.onZoom(zoom);
    this.redraw();
  }

  nearest(across, down) {
    const [x, y] = this.place(across, down);
    let best = -1, least = (12 / this.view[2]) ** 2;
    for (let i = 0; i < this.x.length; i++) {
      const apart = (this.x[i] - x) ** 2 + (this.y[i] - y) ** 2;
      if (apart < least && (!this.isolated || this.isolated[i])) [best, least] = [i, apart];
    }
    return best;
  }

  redraw(samePoints = false) {
    this.isStale ||= !samePoints;
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  drawPoints(width, height) {
    const { x, y, colours, shapes, isolated, selected, onTop } = this, ratio = devicePixelRatio;
    const pixels = new Uint32Array(this.image.data.buffer).fill(WHITE), [left, top] = this.screen(0, 0), scale = this.view[2];
    const crowding = Math.sqrt((x.length * this.whole[2]) / scale);
    const radius = ratio * Math.min(Math.max(170 / crowding, 1), 4.5) + 0.4, reach = Math.ceil(radius);
    const dots = SHAPES.map((isInside) => {
      const offsets = [];
      for (let down = -reach; down <= reach; down++)
        for (let across = -reach; across <= reach; across++) if (isInside(across / radius, down / radius)) offsets.push(down * width + across);
      return offsets;
    });
    const layers = Uint8Array.from(x, (_, i) => ((isolated && !isolated[i]) || (selected && !selected[i]) ? 0 : onTop?.[i] ? 2 : 1));
    // A stride through the rows, so that a table sorted by class does not bury its first classes.
    for (let layer = 0; layer < 3; layer++)
      for (let n = 0, i = 0; n < x.length; n++, i = (i + 15485863) % x.length) {
        if (layers[i] !== layer) continue;
        const across = Math.round(ratio * (left + scale * x[i])), down = Math.round(ratio * (top - scale * y[i]));
        if (across < reach || down < reach || across >= width - reach || down >= height - reach) continue;
        let colour = colours ? colours[i] : 0xffb06519;
        if (!layer) colour = isolated && !isolated[i] ? 0xffeeeeee : 0xffc0c0c0 + ((colour >>> 2) & 0x3f3f3f);
        for (const offset of dots[shapes?.[i] ?? 0]) pixels[down * width + across + offset] = colour;
      }
  }

  draw() {
    const { canvas } = this, ratio = devicePixelRatio, pen = canvas.getContext("2d");
    const width = Math.round(canvas.clientWidth * ratio), height = Math.round(canvas.clientHeight * ratio);
    if (!width || !height) return;
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(canvas, { width, height });
      this.image = pen.createImageData(width, height);
      this.isStale = true;
    }
    if (this.isStale) this.drawPoints(width, height);
    this.isStale = false;
    pen.putImageData(this.image, 0, 0);
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.strokeStyle = "#111";
    for (const { x, y, kind } of [...this.uploads, ...this.marks]) {
      const [across, down] = this.screen(x, y);
      pen.lineWidth = kind === "neighbour" ? 1 : 2.5;
      pen.beginPath();
      if (kind) pen.arc(across, down, kind === "neighbour" ? 5 : 11, 0, 2 * Math.PI);
      else pen.rect(across - 6, down - 6, 12, 12);
      pen.stroke();
    }
    if (this.drag?.lasso) {
      pen.lineWidth = 1.5;
      pen.beginPath();
      this.drag.path.forEach((corner) => pen.lineTo(...corner));
      pen.closePath();
      pen.stroke();
    }
  }
}
