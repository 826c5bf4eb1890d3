// Draws one side: its pitch, its rollbacks and its figures.

/** The width of what is drawn, in metres. */
const WIDTH = 19;
/** How many milliseconds of rollbacks are shown, and how many ticks the highest bar stands for. */
const [SPAN, HIGHEST] = [5000, 50];

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
function find(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Clears a canvas, and gives it the pixels of its size on the page.
 * @param {HTMLCanvasElement} canvas
 */
function begin(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * @param {number[]} size
 * @param {Pose} pose
 */
function outline([a, b], [[x, y], angle]) {
  const [shape, placed] = [new Path2D(), new Path2D()];
  if (b === undefined) shape.arc(0, 0, a, 0, 2 * Math.PI);
  else shape.rect(-a, -b, 2 * a, 2 * b);
  placed.addPath(shape, new DOMMatrix().translate(x, y).rotate((angle * 180) / Math.PI));
  return placed;
}

class Panel {
  /**
   * @param {string} name
   * @param {boolean} isYours
   */
  constructor(name, isYours) {
    const template = find(document, "#side", HTMLTemplateElement);
    this.element = find(document.importNode(template.content, true), "section", HTMLElement);
    this.element.classList.toggle("yours", isYours);
    this.name = name;
    this.pitch = find(this.element, ".pitch", HTMLCanvasElement);
    this.pitch.ariaLabel = `The pitch, as ${name} has it`;
    this.strip = find(this.element, ".strip", HTMLCanvasElement);
    /** @type {{ time: number, ticks: number }[]} */
    this.recent = [];
    this.count = 0;
    /** @type {number[]} The cost of each frame since the figures were last written. */
    this.costs = [];
    /** @type {Sight | undefined} */
    this.sight = undefined;
  }

  /**
   * @param {Sight} sight
   * @param {number} time
   */
  note(sight, time) {
    this.sight = sight;
    this.count += sight.rollbacks.length;
    this.costs.push(sight.milliseconds);
    this.recent = this.recent.filter((rollback) => rollback.time > time - SPAN);
    this.recent.push(...sight.rollbacks.map((ticks) => ({ time, ticks })));
  }

  /** @param {number} time */
  draw(time) {
    const strip = begin(this.strip);
    strip.fillStyle = "#ff6b81";
    for (const rollback of this.recent) {
      const { width, height } = this.strip;
      const bar = Math.max(2, (height * rollback.ticks) / HIGHEST);
      strip.fillRect(width * (1 - (time - rollback.time) / SPAN) - 2, height - bar, 2 * devicePixelRatio, bar);
    }

    const pen = begin(this.pitch);
    const { sight, pitch: { width, height } } = this;
    if (!sight) return;
    pen.font = `600 ${width / 7}px system-ui, sans-serif`;
    [pen.textAlign, pen.textBaseline, pen.fillStyle] = ["center", "middle", "#1d2531"];
    pen.fillText(sight.score.join(" : "), width / 2, height / 2);
    pen.setTransform(width / WIDTH, 0, 0, -width / WIDTH, width / 2, height / 2);
    pen.lineWidth = 0.05;
    for (const { player, isFixed, isLeftOut, size, pose, past } of sight.bodies) {
      const apart = past ? Math.hypot(past[0][0] - pose[0][0], past[0][1] - pose[0][1]) : 0;
      if (past && apart > 0.05) {
        pen.strokeStyle = "#e6ebf2a0";
        pen.setLineDash([0.12, 0.1]);
        pen.stroke(outline(size, past));
      }
      const isPredicted = sight.own !== null && !isLeftOut;
      const loose = size.length === 1 ? "#f5f7fa" : isPredicted ? "#7ee787" : "#7189c4";
      pen.fillStyle = player !== null ? ["#4cc9f0", "#ff9e44"][player % 2] : isFixed ? "#394455" : loose;
      pen.fill(outline(size, pose));
      if (player !== null && player === sight.own) {
        pen.fillStyle = "#0d1118";
        pen.fill(outline([0.2], pose));
      }
    }
  }

  /** Figures that changed in every frame could not be read. */
  writeFigures() {
    const { sight, costs } = this;
    if (!sight) return;
    const last = this.recent.at(-1);
    const figures = {
      h2: sight.status ? `${this.name}: ${sight.status.toLowerCase()}` : this.name,
      ".ahead": sight.own === null ? "nothing" : `${sight.predicted} ticks ahead`,
      ".rollbacks": last ? `${this.count}; the last of ${last.ticks} ticks` : String(this.count),
      ".cost": `${(costs.reduce((sum, cost) => sum + cost, 0) / costs.length).toFixed(2)} ms; at most ${Math.max(...costs).toFixed(1)}`,
      ".digest": sight.digest ? `${sight.digest[1]} at tick ${sight.digest[0]}` : "none yet",
    };
    for (const [selector, text] of Object.entries(figures)) find(this.element, selector, HTMLElement).textContent = text;
    this.costs = [];
  }

  /**
   * The way from the side's own player to a place on its pitch, in metres.
   * @param {[number, number]} place In pixels of the page.
   */
  wayTo([left, top]) {
    const own = this.sight?.bodies.find(({ player }) => player !== null && player === this.sight?.own);
    const [{ clientWidth, clientHeight }, [x, y]] = [this.pitch, own?.pose[0] ?? [0, 0]];
    return [((left - clientWidth / 2) * WIDTH) / clientWidth - x, ((clientHeight / 2 - top) * WIDTH) / clientWidth - y];
  }
}
