// Draws on a canvas in CSS pixels. Places are given as fractions of the camera's picture.

const LEAST_CONFIDENCE = 0.3;
const PLAIN = "#c9d3df";

export class Drawing {
  constructor(canvas, camera) {
    this.camera = camera;
    this.size = camera.size ?? [16, 9];
    canvas.style.aspectRatio = this.size.join(" / ");
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { font: "600 12px system-ui, sans-serif", lineCap: "round" });
  }

  picture(bitmap) {
    this.pen.drawImage(bitmap, 0, 0, this.width, this.height);
  }

  heat(cells) {
    const radius = this.width / 60;
    for (const [x, y, heat] of cells) {
      const centre = [x * this.width, y * this.height];
      const glow = this.pen.createRadialGradient(...centre, 0, ...centre, radius);
      glow.addColorStop(0, `rgb(255 ${70 + 150 * heat} 40 / ${0.9 * Math.sqrt(heat)})`);
      glow.addColorStop(1, "rgb(255 70 40 / 0)");
      this.pen.fillStyle = glow;
      this.pen.fillRect(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius);
    }
  }

  box([x1, y1, x2, y2], text, { colour = PLAIN, filled = false, dashed = false } = {}) {
    const { pen, width, height } = this;
    const rectangle = [x1 * width, y1 * height, (x2 - x1) * width, (y2 - y1) * height];
    Object.assign(pen, { strokeStyle: colour, fillStyle: `${colour}40`, lineWidth: 2 });
    pen.setLineDash(dashed ? [5, 6] : []);
    if (filled) pen.fillRect(...rectangle);
    pen.strokeRect(...rectangle);
    pen.setLineDash([]);
    // Below the box, since the label of the person who uses it is above.
    if (text) this.tag(text, ((x1 + x2) / 2) * width, y2 * height + 22, colour);
  }

  scene({ people, objects }) {
    const [width, height] = this.size;
    for (const { id, box } of objects) {
      if (box.includes(null)) continue;
      this.box(box.map((value, i) => value / (i % 2 ? height : width)), String(id));
    }
    for (const person of people) this.person(person);
  }

  person({ id, keypoints, guess }) {
    const { pen } = this;
    const scale = this.width / this.size[0];
    const points = keypoints.map(([x, y, confidence]) => {
      const missing = x === null || y === null || (!x && !y) || confidence < LEAST_CONFIDENCE;
      return missing ? null : [x * scale, y * scale];
    });
    const seen = points.filter(Boolean);
    if (!seen.length) return;
    const colour = (guess?.label && this.camera.colours[guess.label]) || PLAIN;
    Object.assign(pen, { strokeStyle: colour, lineWidth: Math.max(2, this.width / 350) });
    pen.beginPath();
    for (const [from, to] of [...(this.camera.bones ?? []), ...points.map((_, i) => [i, i])]) {
      if (!points[from] || !points[to]) continue;
      pen.moveTo(...points[from]);
      pen.lineTo(points[to][0] + 0.01, points[to][1]);
    }
    pen.stroke();
    const [x, y] = seen.reduce((top, point) => (point[1] < top[1] ? point : top));
    const words = [id, guess?.label, guess?.target].filter((word) => word != null);
    this.tag(words.join(" "), x, y - 10, colour);
  }

  tag(text, centre, bottom, colour) {
    const { pen } = this;
    const width = pen.measureText(text).width + 10;
    const x = Math.max(0, Math.min(centre - width / 2, this.width - width));
    const y = Math.max(0, Math.min(bottom, this.height) - 19);
    pen.fillStyle = "#0a0d11a0";
    pen.fillRect(x, y, width, 19);
    pen.fillStyle = colour;
    pen.fillText(text, x + 5, y + 14);
  }
}
