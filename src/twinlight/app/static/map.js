// The map. Points go straight into a pixel buffer, which takes milliseconds for 100,000.

const WHITE = 0xffffffff;

function contains(outline, x, y) {
  let inside = false;
  for (let i = 0, j = outline.length - 1; i < outline.length; j = i++) {
    const [xi, yi] = outline[i], [xj, yj] = outline[j];
    if (yi > y !== yj > y && x < ((xj - xi) * (y - yi)) / (yj - yi) + xi) inside = !inside;
  }
  return inside;
}

const extent = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);

export class SourceMap {
  colours = null; // one 0xAABBGGRR a point
  selected = null;
  marks = []; // {x, y, kind}
  lassoing = false;

  constructor(canvas, x, y, { onPick, onLasso, onHover }) {
    Object.assign(this, { canvas, x: Float32Array.from(x), y: Float32Array.from(y) });
    new ResizeObserver(() => this.fit()).observe(canvas);
    canvas.ondblclick = () => this.fit();
    canvas.onpointerleave = () => onHover(-1);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const factor = Math.exp(-event.deltaY / 400);
      this.left = event.offsetX - (event.offsetX - this.left) * factor;
      this.top = event.offsetY - (event.offsetY - this.top) * factor;
      this.scale *= factor;
      this.redraw();
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.drag = { path: [[event.offsetX, event.offsetY]], lasso: this.lassoing || event.shiftKey, travel: 0 };
    };
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      if (!this.drag) return onHover(this.nearest(offsetX, offsetY), offsetX, offsetY);
      const [lastX, lastY] = this.drag.path.at(-1), step = Math.hypot(offsetX - lastX, offsetY - lastY);
      if (step < 3) return;
      this.drag.path.push([offsetX, offsetY]);
      this.drag.travel += step;
      if (!this.drag.lasso) [this.left, this.top] = [this.left + offsetX - lastX, this.top + offsetY - lastY];
      this.redraw();
    };
    canvas.onpointerup = ({ offsetX, offsetY }) => {
      const drag = this.drag;
      this.drag = null;
      if (drag?.travel < 6) onPick(this.nearest(offsetX, offsetY));
      else if (drag?.lasso) onLasso(this.within(drag.path));
      this.redraw();
    };
  }

  screen(x, y) {
    return [this.left + this.scale * x, this.top - this.scale * y];
  }

  fit() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [x0, x1] = extent(this.x), [y0, y1] = extent(this.y);
    this.scale = 0.88 * Math.min(width / (x1 - x0 || 1), height / (y1 - y0 || 1));
    this.left = (width - this.scale * (x0 + x1)) / 2;
    this.top = (height + this.scale * (y0 + y1)) / 2;
    this.wholeScale = this.scale;
    this.redraw();
  }

  reveal(x, y) {
    const [across, down] = this.screen(x, y), { clientWidth: width, clientHeight: height } = this.canvas;
    if (across >= 0 && across <= width && down >= 0 && down <= height) return;
    this.left += width / 2 - across;
    this.top += height / 2 - down;
  }

  nearest(across, down) {
    const x = (across - this.left) / this.scale, y = (this.top - down) / this.scale;
    let best = -1, least = (12 / this.scale) ** 2;
    for (let i = 0; i < this.x.length; i++) {
      const apart = (this.x[i] - x) ** 2 + (this.y[i] - y) ** 2;
      if (apart < least) [best, least] = [i, apart];
    }
    return best;
  }

  within(outline) {
    return [...this.x.keys()].filter((i) => contains(outline, ...this.screen(this.x[i], this.y[i])));
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const { canvas, x, y } = this, ratio = devicePixelRatio, pen = canvas.getContext("2d");
    const width = Math.round(canvas.clientWidth * ratio), height = Math.round(canvas.clientHeight * ratio);
    if (!width || !height) return;
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(canvas, { width, height });
      this.image = pen.createImageData(width, height);
    }
    const pixels = new Uint32Array(this.image.data.buffer).fill(WHITE);
    const crowding = Math.sqrt((x.length * this.wholeScale) / this.scale);
    const radius = ratio * Math.min(Math.max(190 / crowding, 1), 4), reach = Math.floor(radius), dot = [];
    for (let down = -reach; down <= reach; down++)
      for (let across = -reach; across <= reach; across++)
        if (Math.hypot(across, down) <= radius + 0.4) dot.push(down * width + across);
    // A stride through the rows, so that a table sorted by class does not bury its first classes.
    for (let n = 0, i = 0; n < x.length; n++, i = (i + 15485863) % x.length) {
      const across = Math.round(ratio * (this.left + this.scale * x[i]));
      const down = Math.round(ratio * (this.top - this.scale * y[i]));
      if (across < reach || down < reach || across >= width - reach || down >= height - reach) continue;
      let colour = this.colours ? this.colours[i] : 0xffb06519;
      if (this.selected && !this.selected[i]) colour = 0xffc0c0c0 + ((colour >>> 2) & 0x3f3f3f);
      for (const offset of dot) pixels[down * width + across + offset] = colour;
    }
    pen.putImageData(this.image, 0, 0);

    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.strokeStyle = "#111";
    for (const mark of this.marks) {
      const [across, down] = this.screen(mark.x, mark.y);
      pen.lineWidth = mark.kind === "neighbour" ? 1 : 2.5;
      pen.beginPath();
      if (mark.kind === "new") pen.rect(across - 7, down - 7, 14, 14);
      else pen.arc(across, down, mark.kind === "neighbour" ? 5 : 9, 0, 2 * Math.PI);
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
