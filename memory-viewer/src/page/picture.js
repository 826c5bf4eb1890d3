// Draws one scene of a film as a camera sees it, and finds what lies under a click.

/** The colour of each class, of each side where they differ, and of what is selected. */
const COLOURS = {
  Awake: "#7ee787", Asleep: "#7189c4", Fixed: "#8b949e", Kinematic: "#d2a8ff", Sensor: "#56d4c8",
  Disabled: "#545d68", Joints: "#f2e35c", Contacts: "#ff6b81", Left: "#4cc9f0", Right: "#ff9e44",
  Selected: "#ffffff",
};
/** @typedef {keyof typeof COLOURS} Layer */
/** @type {Layer[]} From the back to the front. */
const LAYERS = [
  "Disabled", "Fixed", "Asleep", "Sensor", "Kinematic", "Awake", "Joints", "Contacts", "Selected", "Left", "Right",
];
/** How near to a line a click must be, in pixels of the page. */
const REACH = 6;

class Picture {
  /**
   * @param {Film} film
   * @param {HTMLCanvasElement} canvas
   * @param {number} scene
   */
  constructor(film, canvas, scene) {
    this.film = film;
    this.canvas = canvas;
    this.scene = scene;
    this.camera = new Camera(film.contents.scenes[scene].dimension === 2);
    this.raster = new Raster(1, 1);
    /** @type {Set<Layer>} */
    this.hidden = new Set();
    /** @type {Map<Layer, number[]>} Each thing of a layer, and then its record. */
    this.layers = new Map();
    /** From the world to the camera's own axes: three rows of four. */
    this.view = new Float64Array(12);
    /** The same from a thing's own axes. */
    this.matrix = new Float64Array(12);
    this.density = 1;
    this.focal = 1;
    /** The middle of the last thing that was traced, in pixels, its radius there, and its depth. */
    this.spot = { x: 0, y: 0, size: 0, depth: 0 };
  }

  /**
   * Sorts the things of the film's present frame into layers.
   * @param {number} selected
   */
  arrange(selected) {
    const { words, records: [left, right], contents } = this.film;
    const isCompared = this.film.isCompared();
    /** @type {Map<Layer, number[]>} */
    const layers = new Map(LAYERS.map((layer) => [layer, []]));
    for (const id of this.film.idsIn(this.scene)) {
      if (contents.things[id][1] === "Body") continue;
      const record = this.film.record(id);
      const [owner, own] = [words[record + OWNER], words[record + CLASS]];
      const isContact = own === CONTACT;
      if (isCompared && !isContact && (left[id] !== right[id] || left[owner] !== right[owner])) {
        if (left[id]) layers.get("Left")?.push(id, left[id]);
        if (right[id]) layers.get("Right")?.push(id, right[id]);
      } else {
        layers.get(/** @type {Layer} */ (CLASSES[own]))?.push(id, record);
      }
      if (selected && !isContact && (id === selected || owner === selected)) {
        layers.get("Selected")?.push(id, record);
      }
    }
    this.layers = layers;
  }

  draw() {
    this.aim();
    const { raster, spot, density, film: { words } } = this;
    const line = raster.line.bind(raster);
    /** @type {typeof line} */
    const pin = (x0, y0, x1, y1) => {
      if (Math.abs(x1 - x0) + Math.abs(y1 - y0) < 3 * density) return;
      raster.line(x0, y0, x1, y1);
      raster.dot(x0, y0, 3 * density);
    };
    const isDimmed = Boolean(this.layers.get("Left")?.length || this.layers.get("Right")?.length);
    raster.clear();
    for (const [layer, things] of this.layers) {
      if (this.hidden.has(layer)) continue;
      const isMarked = ["Selected", "Left", "Right"].includes(layer);
      const [red, green, blue] = [1, 3, 5].map((at) => parseInt(COLOURS[layer].slice(at, at + 2), 16));
      raster.colour = red | (green << 8) | (blue << 16);
      // Sides that are a hair apart must both show.
      raster.thickness = density * (layer === "Left" ? 4 : layer === "Selected" && isDimmed ? 6 : isMarked ? 2 : 1.2);
      for (let at = 0; at < things.length; at += 2) {
        const record = things[at + 1];
        if (!this.place(things[at], record)) continue;
        const isResting = layer === "Contacts" && words[this.film.record(words[record + OWNER]) + CLASS] === ASLEEP;
        const fog = spot.size > raster.height ? 0.7 : Math.max(0.3, Math.min(1, (this.camera.distance / spot.depth) ** 2));
        raster.alpha = isMarked ? 1 : fog * (isDimmed ? 0.6 : 1) * (isResting ? 0.4 : 1);
        if (spot.size < 2 * density) raster.dot(spot.x, spot.y, (isMarked ? 4 : 2) * density);
        else this.trace(record, layer === "Contacts" ? pin : line);
      }
    }
    this.canvas.getContext("2d")?.putImageData(raster.image, 0, 0);
  }

  /**
   * The body, or the thing without one, at that place of the canvas. 0 if there is none.
   * @param {number} left
   * @param {number} top
   */
  pick(left, top) {
    this.aim();
    const [x, y, reach] = [left, top, REACH].map((length) => length * this.density);
    let [best, bestRank] = [0, Infinity];
    for (const [layer, things] of this.layers) {
      if (this.hidden.has(layer) || layer === "Contacts" || layer === "Selected") continue;
      for (let at = 0; at < things.length; at += 2) {
        const [id, record] = [things[at], things[at + 1]];
        if (!this.place(id, record) || Math.hypot(this.spot.x - x, this.spot.y - y) > 2 * this.spot.size + reach) continue;
        const gap = this.gapTo(record, x, y);
        // What is small and near comes before the ground behind it, and a hit before a near miss.
        const outline = this.film.words[record + OUTLINE];
        const radius = outline ? this.film.radius(outline) : this.camera.distance / 50;
        const rank = (this.spot.depth + radius) * (1 + gap / reach / 10);
        if (gap <= reach && rank < bestRank) [best, bestRank] = [this.film.words[record + OWNER] || id, rank];
      }
    }
    return best;
  }

  /**
   * How far a point is from the lines of the thing that was placed last, or 0 if they surround it.
   * @param {number} record
   * @param {number} x
   * @param {number} y
   */
  gapTo(record, x, y) {
    let gap = Infinity;
    /** @type {number[]} */
    const angles = [];
    this.trace(record, (x0, y0, x1, y1) => {
      const [dx, dy] = [x1 - x0, y1 - y0];
      const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0));
      gap = Math.min(gap, Math.hypot(x0 + along * dx - x, y0 + along * dy - y));
      angles.push(Math.atan2(y0 - y, x0 - x), Math.atan2(y1 - y, x1 - x));
    });
    angles.sort((a, b) => a - b);
    const isOpen = angles.some((angle, at) => (angles[at + 1] ?? angles[0] + 2 * Math.PI) - angle >= Math.PI);
    return isOpen || angles.length === 0 ? gap : 0;
  }

  aim() {
    const { canvas, camera } = this;
    this.density = Math.min(2, Math.round(devicePixelRatio) || 1);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.max(1, size * this.density));
    if (width !== this.raster.width || height !== this.raster.height) {
      [canvas.width, canvas.height, this.raster] = [width, height, new Raster(width, height)];
    }
    this.focal = FOCAL * Math.min(width, height);
    camera.axes().forEach((axis, row) => {
      const offset = axis.reduce((sum, part, at) => sum - part * camera.target[at], row === 2 ? camera.distance : 0);
      this.view.set([...axis, offset], 4 * row);
    });
  }

  /**
   * Sets `matrix` and `spot` for a thing, and says whether any of it may be in the picture.
   * @param {number} id
   * @param {number} record
   */
  place(id, record) {
    const { view, matrix, spot, film: { words, floats }, raster: { width, height } } = this;
    const at = record + FLOATS;
    const x = floats[at], y = floats[at + 1], z = floats[at + 2];
    spot.depth = view[8] * x + view[9] * y + view[10] * z + view[11];
    const scale = this.focal / spot.depth;
    spot.x = width / 2 + (view[0] * x + view[1] * y + view[2] * z + view[3]) * scale;
    spot.y = height / 2 - (view[4] * x + view[5] * y + view[6] * z + view[7]) * scale;
    spot.size = Infinity;
    if (this.film.contents.things[id][1] === "Lines") {
      matrix.set(view);
      return true;
    }
    const radius = this.film.radius(words[record + OUTLINE]);
    if (this.camera.isFlat || spot.depth > 2 * radius) {
      spot.size = radius * scale;
      const reach = 4 * spot.size;
      if (!(spot.x > -reach && spot.x < width + reach && spot.y > -reach && spot.y < height + reach)) return false;
    } else if (!(spot.depth > -radius)) {
      return false;
    }
    const i = floats[at + 3], j = floats[at + 4], k = floats[at + 5], w = floats[at + 6];
    for (let row = 0; row < 12; row += 4) {
      const a = view[row], b = view[row + 1], c = view[row + 2];
      // The camera's axis, turned back by the thing's rotation.
      const u = 2 * (b * k - c * j), v = 2 * (c * i - a * k), t = 2 * (a * j - b * i);
      matrix[row] = a + w * u + v * k - t * j;
      matrix[row + 1] = b + w * v + t * i - u * k;
      matrix[row + 2] = c + w * t + u * j - v * i;
      matrix[row + 3] = a * x + b * y + c * z + view[row + 3];
    }
    return true;
  }

  /**
   * Visits the lines of the thing that was placed last, in pixels.
   * @param {number} record
   * @param {(x0: number, y0: number, x1: number, y1: number) => void} visit
   */
  trace(record, visit) {
    const { matrix: m, focal, film: { words, floats: f } } = this;
    const list = words[record + OUTLINE] || record + COUNT;
    const near = this.camera.distance / 100, cx = this.raster.width / 2, cy = this.raster.height / 2;
    for (let at = list + 1; at <= list + words[list]; at += 6) {
      const x0 = m[0] * f[at] + m[1] * f[at + 1] + m[2] * f[at + 2] + m[3];
      const y0 = m[4] * f[at] + m[5] * f[at + 1] + m[6] * f[at + 2] + m[7];
      const z0 = m[8] * f[at] + m[9] * f[at + 1] + m[10] * f[at + 2] + m[11];
      const dx = m[0] * f[at + 3] + m[1] * f[at + 4] + m[2] * f[at + 5] + m[3] - x0;
      const dy = m[4] * f[at + 3] + m[5] * f[at + 4] + m[6] * f[at + 5] + m[7] - y0;
      const dz = m[8] * f[at + 3] + m[9] * f[at + 4] + m[10] * f[at + 5] + m[11] - z0;
      if (z0 < near && z0 + dz < near) continue;
      const from = z0 < near ? (near - z0) / dz : 0, to = z0 + dz < near ? (near - z0) / dz : 1;
      const first = focal / (z0 + from * dz), last = focal / (z0 + to * dz);
      visit(cx + (x0 + from * dx) * first, cy - (y0 + from * dy) * first, cx + (x0 + to * dx) * last, cy - (y0 + to * dy) * last);
    }
  }
}
