// Ties the controls to the film, the picture and the panel.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/** @param {string} id */
const part = (id) => byId(id, HTMLElement);

class Viewer {
  /** @param {Film} film */
  constructor(film) {
    this.film = film;
    this.canvas = byId("picture", HTMLCanvasElement);
    this.slider = byId("slider", HTMLInputElement);
    this.menu = byId("scene", HTMLSelectElement);
    /** @type {Map<number, Picture>} */
    this.pictures = new Map();
    /** @type {Picture | undefined} */
    this.picture = undefined;
    this.selected = 0;
    /** What the next animation frame must do anew: nothing, the picture, or the panel too. */
    this.stale = 0;
    /** @type {{ time: number, frame: number } | undefined} Where playing began. */
    this.playing = undefined;
  }

  /** @param {1 | 2} level */
  refresh(level) {
    if (!this.stale) requestAnimationFrame(() => this.render());
    this.stale = Math.max(this.stale, level);
  }

  render() {
    const { film, picture } = this;
    if (this.stale === 2) {
      if (picture && !picture.camera.hasFitted) this.showAll();
      picture?.arrange(this.selected);
      part("selection").replaceChildren(...(picture ? selectionPanel(film, this.selected) : []));
      part("state").replaceChildren(...statePanel(film));
      part("tick").textContent = `tick ${film.contents.frames[film.frame].tick}`;
      for (const button of part("legend").querySelectorAll("button")) {
        button.hidden &&= !picture?.layers.get(/** @type {Layer} */ (button.textContent))?.length;
      }
    }
    picture?.draw();
    this.stale = 0;
    if (this.playing) this.playOn(this.playing);
  }

  /** @param {{ time: number, frame: number }} start */
  playOn(start) {
    const { frames } = this.film.contents;
    let [frame, due] = [start.frame, (performance.now() - start.time) * 0.06];
    // It plays 60 ticks a second, but waits no more than a quarter of a second between keyframes.
    while (frame + 1 < frames.length) {
      due -= Math.min(15, Number(BigInt(frames[frame + 1].tick ?? 0) - BigInt(frames[frame].tick ?? 0)));
      if (due < 0) break;
      frame++;
    }
    this.goTo(frame);
    if (frame === frames.length - 1) this.play(false);
  }

  /** @param {boolean} isOn */
  play(isOn) {
    if (isOn) this.goTo(this.film.frame + 1 < this.film.contents.frames.length ? this.film.frame : 0);
    this.playing = isOn ? { time: performance.now(), frame: this.film.frame } : undefined;
    part("play").textContent = isOn ? "Pause" : "Play";
  }

  /** @param {number} frame */
  goTo(frame) {
    this.film.goTo(frame);
    this.slider.valueAsNumber = frame;
    this.refresh(2);
  }

  /** @param {number} scene */
  showScene(scene) {
    const picture = this.pictures.get(scene) ?? new Picture(this.film, this.canvas, scene);
    this.pictures.set(scene, picture);
    [this.picture, this.selected, this.menu.value] = [picture, 0, String(scene)];
    const moves = picture.camera.isFlat ? "Drag to pan." : "Drag to orbit; with Shift or two fingers, to pan.";
    part("hint").textContent = `${moves} Scroll or pinch to zoom.`;
    part("legend").replaceChildren(...LAYERS.filter((layer) => layer !== "Selected").map((layer) => {
      const button = element("button", [layer]);
      button.style.setProperty("--colour", COLOURS[layer]);
      [button.hidden, button.ariaPressed] = [true, String(!picture.hidden.has(layer))];
      button.addEventListener("click", () => {
        if (!picture.hidden.delete(layer)) picture.hidden.add(layer);
        button.ariaPressed = String(!picture.hidden.has(layer));
        this.refresh(1);
      });
      return button;
    }));
    this.refresh(2);
  }

  /** A ground is often far larger than all that stands on it, so what can move decides. */
  showAll() {
    const { film, picture } = this;
    if (!picture) return;
    const colliders = film.idsIn(picture.scene).filter((id) => film.contents.things[id][1] === "Collider");
    const loose = colliders.filter((id) => film.words[film.record(id) + CLASS] !== FIXED);
    picture.camera.fit(film.spheres(loose.length ? loose : colliders), loose.length > 2 ? 1.15 : 4, 0.01);
    this.refresh(1);
  }

  /**
   * Selects the body that a thing belongs to, and turns the camera on it.
   * @param {number} id
   */
  showThing(id) {
    const { film } = this;
    const [scene] = film.contents.things[id];
    if (this.picture?.scene !== scene) this.showScene(scene);
    this.selected = film.words[film.record(id) + OWNER] || id;
    const isPart = (/** @type {number} */ own) => own === this.selected || film.words[film.record(own) + OWNER] === this.selected;
    const parts = film.idsIn(scene).filter((own) => isPart(own) && film.contents.things[own][1] !== "Lines");
    this.picture?.camera.fit(film.spheres(parts.length ? parts : [id]), 6, 0);
    this.refresh(2);
  }

  /** @param {Findings} findings */
  showFindings(findings) {
    const { things, scenes, frames } = this.film.contents;
    const frame = frames.findIndex(({ tick }) => tick === findings.tick || tick === null);
    this.goTo(frame);
    const subjects = new Set(findings.differences.map(({ subject }) => subject));
    /** @type {Map<string, number>} */
    const ids = new Map();
    things.forEach(([scene, kind, name], id) => {
      if (kind !== "Row" && subjects.has(name) && this.film.record(id)) ids.set(JSON.stringify([scenes[scene].row, name]), id);
    });
    const idOf = (/** @type {Difference} */ { row, subject }) => ids.get(JSON.stringify([row, subject]));
    part("findings").append(...findingsPanel(findings, (difference) => {
      const id = idOf(difference);
      return id === undefined ? undefined : () => {
        this.play(false);
        this.goTo(frame);
        this.showThing(id);
      };
    }));
    return findings.differences.map(idOf).find(Boolean);
  }

  listenToPointers() {
    const { canvas } = this;
    /** @type {Map<number, [number, number]>} */
    const pointers = new Map();
    let travel = 0;
    const unit = () => Math.min(canvas.clientWidth, canvas.clientHeight);
    /** @type {(factor: number, x: number, y: number) => void} */
    const zoom = (factor, x, y) =>
      this.picture?.camera.zoom(factor, (x - canvas.clientWidth / 2) / unit(), (y - canvas.clientHeight / 2) / unit());

    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      travel = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("pointermove", (event) => {
      const [last, camera] = [pointers.get(event.pointerId), this.picture?.camera];
      if (!last || !camera) return;
      const [x, y] = [event.offsetX, event.offsetY];
      const [dx, dy] = [(x - last[0]) / unit(), (y - last[1]) / unit()];
      const other = [...pointers.values()].find((place) => place !== last);
      travel += Math.hypot(x - last[0], y - last[1]);
      pointers.set(event.pointerId, [x, y]);
      if (other) {
        const [before, after] = [last, [x, y]].map(([u, v]) => Math.hypot(u - other[0], v - other[1]) + 1);
        camera.pan(dx / 2, dy / 2);
        zoom(before / after, (x + other[0]) / 2, (y + other[1]) / 2);
      } else if (camera.isFlat || event.shiftKey || event.buttons !== 1) {
        camera.pan(dx, dy);
      } else {
        camera.orbit(dx, dy);
      }
      this.refresh(1);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (pointers.delete(event.pointerId) && travel < REACH) {
        this.selected = this.picture?.pick(event.offsetX, event.offsetY) ?? 0;
        this.refresh(2);
      }
    });
    canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("dblclick", () => this.selected && this.showThing(this.selected));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.0015)), event.offsetX, event.offsetY);
      this.refresh(1);
    }, { passive: false });
  }

  start() {
    const { scenes, frames, findings } = this.film.contents;
    this.slider.max = String(frames.length - 1);
    part("time").hidden = frames.length < 2;
    // The ticks at which two sides differ are marked under the slider.
    const stops = frames.flatMap(({ sides: [[left], right] }, at) => {
      const colour = left && right?.[0] && left !== right[0] ? "var(--right)" : "transparent";
      return right ? [`${colour} 0 ${(100 * (at + 0.5)) / (frames.length - 1)}%`] : [];
    });
    part("marks").style.background = `linear-gradient(90deg, ${stops.join()})`;
    scenes.forEach(({ row, dimension }, scene) => dimension && this.menu.add(new Option(row.join("/") || "The world", String(scene))));
    this.menu.hidden = this.menu.length < 2;

    this.goTo(0);
    const first = findings && this.showFindings(findings);
    if (first) this.showThing(first);
    else if (this.menu.length) this.showScene(Number(this.menu.value));
    else part("hint").textContent = "There is no Rapier world to draw.";

    this.slider.addEventListener("input", () => {
      this.play(false);
      this.goTo(this.slider.valueAsNumber);
    });
    this.menu.addEventListener("change", () => this.showScene(Number(this.menu.value)));
    part("play").addEventListener("click", () => this.play(!this.playing));
    part("fit").addEventListener("click", () => this.showAll());
    new ResizeObserver(() => this.refresh(1)).observe(this.canvas);
    this.listenToPointers();
  }
}

const [headings, contents, words] = ["headings", "contents", "words"].map((id) => part(id).textContent);
/** @type {[string, string]} */
const [title, verdict] = JSON.parse(headings);
document.title = part("heading").textContent = title;
[part("verdict").textContent, part("findings").hidden] = [sentence(verdict), !verdict];
const viewer = new Viewer(new Film(JSON.parse(contents), words));
if (viewer.film.contents.frames.length) viewer.start();
else part("hint").textContent = "There are no ticks to show.";
