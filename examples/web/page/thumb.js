// The visitor's keys and pointer, as a stick and a button.

/** @type {Record<string, number[] | undefined>} */
const WAYS = {
  ArrowLeft: [-1, 0], KeyA: [-1, 0], ArrowRight: [1, 0], KeyD: [1, 0],
  ArrowUp: [0, 1], KeyW: [0, 1], ArrowDown: [0, -1], KeyS: [0, -1],
};

class Thumb {
  constructor() {
    /** @type {Set<string>} */
    this.keys = new Set();
    /** @type {[number, number] | undefined} */
    this.pointer = undefined;
    this.dashes = false;
    this.hasActed = false;
    addEventListener("keydown", (event) => {
      const isSpace = event.code === "Space";
      const isControls = event.target instanceof HTMLInputElement || (isSpace && event.target instanceof HTMLButtonElement);
      if (isControls || event.ctrlKey || event.metaKey || event.altKey || !(isSpace || WAYS[event.code])) return;
      event.preventDefault();
      this.keys.add(event.code);
      this.dashes ||= isSpace && !event.repeat;
      this.hasActed = true;
    });
    addEventListener("keyup", (event) => this.keys.delete(event.code));
    addEventListener("blur", () => this.keys.clear());
    // After a click on a slider or a button, the keys steer again.
    addEventListener("pointerup", () => setTimeout(() => {
      const active = document.activeElement;
      if (active instanceof HTMLElement && active.id !== "address") active.blur();
    }));
  }

  /** @param {HTMLCanvasElement} pitch */
  listenTo(pitch) {
    let pressed = -Infinity;
    pitch.addEventListener("pointerdown", (event) => {
      pitch.setPointerCapture(event.pointerId);
      [this.pointer, this.hasActed] = [[event.offsetX, event.offsetY], true];
      this.dashes ||= event.timeStamp - pressed < 300;
      pressed = event.timeStamp;
    });
    pitch.addEventListener("pointermove", (event) => (this.pointer &&= [event.offsetX, event.offsetY]));
    pitch.addEventListener("lostpointercapture", () => (this.pointer = undefined));
  }

  /**
   * @param {wasm_bindgen.Game} game
   * @param {Panel} panel
   */
  steer(game, panel) {
    if (!this.hasActed) return;
    const ways = this.pointer ? [panel.wayTo(this.pointer)] : Array.from(this.keys, (key) => WAYS[key] ?? [0, 0]);
    const [x, y] = [0, 1].map((axis) => ways.reduce((sum, way) => sum + way[axis], 0));
    // Eight directions make few changes of input, and each change is a rollback for the others.
    const length = Math.max(Math.hypot(x, y) / 1.3, 0.7);
    game.steer(Math.round(x / length), Math.round(y / length), this.dashes);
    this.dashes = false;
  }
}
