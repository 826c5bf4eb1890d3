// Runs the game: by itself with a simulated link, or as the guest of a native host.

/** @param {string} id */
const part = (id) => find(document, `#${id}`, HTMLElement);
/** @param {string} id */
const input = (id) => find(document, `#${id}`, HTMLInputElement);

class Show {
  constructor() {
    this.thumb = new Thumb();
    /** @type {wasm_bindgen.Demo | wasm_bindgen.Client | undefined} */
    this.game = undefined;
    /** @type {WebSocket | undefined} */
    this.socket = undefined;
    /** @type {Panel[]} */
    this.panels = [];
    this.time = performance.now();
    this.written = 0;
    this.repairs = 0;
  }

  /**
   * @param {wasm_bindgen.Demo | wasm_bindgen.Client} game
   * @param {string[]} names That of the visitor's side ends in "(you)".
   */
  begin(game, names) {
    this.game?.free();
    [this.game, this.repairs, this.time, this.thumb.hasActed] = [game, 0, performance.now(), false];
    this.panels = names.map((name) => new Panel(name, name.endsWith("(you)")));
    this.thumb.listenTo(this.yours().pitch);
    part("sides").replaceChildren(...this.panels.map(({ element }) => element));
    const isJoined = game instanceof wasm_bindgen.Client;
    for (const label of document.querySelectorAll(".simulated")) label.toggleAttribute("hidden", isJoined);
    [part("save").hidden, part("connect").textContent, part("report").textContent] = [!isJoined, isJoined ? "Leave" : "Join", ""];
    this.applyControls();
  }

  yours() {
    return this.panels[this.panels.length > 1 ? 1 : 0];
  }

  /** @param {string} notice */
  playAlone(notice) {
    this.socket?.close();
    this.socket = undefined;
    part("notice").textContent = notice;
    this.begin(new wasm_bindgen.Demo(), ["Host", "Guest 1 (you)", "Guest 2"]);
  }

  /** @param {string} address */
  join(address) {
    const socket = new WebSocket(address);
    this.socket?.close();
    this.socket = socket;
    part("notice").textContent = "Connecting.";
    socket.binaryType = "arraybuffer";
    let notice = `No host answers at ${address}.`;
    socket.addEventListener("open", () => {
      [part("notice").textContent, notice] = ["", "The connection to the host has closed."];
      this.begin(new wasm_bindgen.Client(), ["Guest of a native host (you)"]);
    });
    socket.addEventListener("message", ({ data }) => {
      if (this.socket !== socket || !(this.game instanceof wasm_bindgen.Client)) return;
      this.game.receive(new Uint8Array(data));
      // A hidden tab gets no animation frames and few timers, and a silent guest would be dropped.
      if (performance.now() - this.time > 200) this.update();
    });
    socket.addEventListener("close", () => this.socket === socket && this.playAlone(notice));
  }

  applyControls() {
    const [lag, loss] = [input("lag").valueAsNumber, input("loss").valueAsNumber];
    [part("lag-text").textContent, part("loss-text").textContent] = [`${lag} ms`, `${loss}%`];
    if (this.game instanceof wasm_bindgen.Demo) this.game.set_link(lag, loss / 100);
    part("focus-text").hidden = !input("focus").checked;
    this.game?.set_focus(input("focus").checked);
  }

  update() {
    const [{ game }, now] = [this, performance.now()];
    if (!game) return;
    this.thumb.steer(game, this.yours());
    /** @type {Sight[]} */
    let sights;
    try {
      sights = JSON.parse(game.update(now - this.time));
    } catch (error) {
      if (typeof error !== "string") throw error;
      this.playAlone(`The game has stopped: ${error}`);
      return;
    }
    this.time = now;
    if (game instanceof wasm_bindgen.Client) {
      for (let packet = game.packet(); packet; packet = game.packet()) this.socket?.send(packet);
    }
    sights.forEach((sight, side) => this.panels[side].note(sight, now));
    for (const report of sights.flatMap(({ desyncs }) => desyncs)) {
      part("report").textContent = `${report}. The host has put it right.`;
      this.repairs += 1;
    }
    if (now - this.written > 250) {
      this.written = now;
      this.panels.forEach((panel) => panel.writeFigures());
      this.writeVerdict(sights);
    }
  }

  /** @param {Sight[]} sights */
  writeVerdict(sights) {
    const agreed = Math.min(...sights.filter(({ own }) => own !== null).map((sight) => sight.agreed ?? NaN));
    const digests = new Set(sights.map(({ digest }) => digest?.[1]));
    const repaired = this.repairs ? `, after ${this.repairs} ${this.repairs === 1 ? "repair" : "repairs"}` : ", with no repair";
    const verdict = !Number.isFinite(agreed) ? "Joining."
      : digests.size > 1 ? "The digests differ."
      : `The digests agree with the host's up to tick ${agreed.toLocaleString("en")}${repaired}.`;
    part("verdict").textContent = verdict;
    part("verdict").classList.toggle("waits", !Number.isFinite(agreed) || digests.size > 1);
  }

  saveReplay() {
    if (!(this.game instanceof wasm_bindgen.Client)) return;
    const link = document.createElement("a");
    [link.href, link.download] = [URL.createObjectURL(new Blob([this.game.replay()])), "guest.replay"];
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  start() {
    /** @param {() => void} act */
    const orSayWhy = (act) => {
      try {
        act();
      } catch (error) {
        part("notice").textContent = String(error);
      }
    };
    this.playAlone("");
    part("controls").addEventListener("input", () => this.applyControls());
    part("fault").addEventListener("click", () => this.game?.make_fault());
    part("save").addEventListener("click", () => orSayWhy(() => this.saveReplay()));
    part("join").addEventListener("submit", (event) => {
      event.preventDefault();
      const address = input("address").value.trim();
      if (this.game instanceof wasm_bindgen.Client) this.playAlone("");
      else orSayWhy(() => this.join(address.includes("://") ? address : `ws://${address}`));
    });
    const frame = () => {
      this.update();
      this.panels.forEach((panel) => panel.draw(this.time));
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }
}

const binary = Uint8Array.from(atob(part("wasm").textContent), (byte) => byte.charCodeAt(0));
wasm_bindgen({ module_or_path: binary }).then(() => new Show().start());
