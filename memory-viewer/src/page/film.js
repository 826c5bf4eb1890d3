// The page's data, in the layout that things.rs describes, and the state of one tick.

/**
 * @typedef {"Body" | "Collider" | "Lines" | "Row"} Kind
 * @typedef {{ row: string[], subject: string, field: string, left: string, right: string }} Difference
 * @typedef {{ tick: string, motion: string, count: number, differences: Difference[] }} Findings
 * @typedef {{ tick: string | null, sides: [digest: string | null, changes: [number, number]][] }} Frame
 * @typedef {object} Contents
 * @property {{ row: string[], dimension: number }[]} scenes
 * @property {[scene: number, kind: Kind, name: string][]} things
 * @property {[name: string, value: string][][]} fields
 * @property {Frame[]} frames
 * @property {number} ticks How many there would be, if none were left out.
 * @property {Findings | null} findings
 */

/** The words of a record. */
const [CLASS, OWNER, FIELDS, OUTLINE, COUNT, FLOATS] = [0, 1, 2, 3, 4, 5];
/** In the order of `Class`. */
const CLASSES = ["Awake", "Asleep", "Fixed", "Kinematic", "Sensor", "Disabled", "Joints", "Contacts"];
const [ASLEEP, FIXED, CONTACT] = ["Asleep", "Fixed", "Contacts"].map((name) => CLASSES.indexOf(name));

class Film {
  /**
   * @param {Contents} contents
   * @param {string} base64
   */
  constructor(contents, base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    this.contents = contents;
    this.words = new Uint32Array(bytes.buffer);
    this.floats = new Float32Array(bytes.buffer);
    /** For each side and thing, where its record lies in the present frame, or 0. */
    this.records = (contents.frames[0]?.sides ?? []).map(() => new Uint32Array(contents.things.length));
    this.frame = -1;
    /** @type {Map<number, number>} */
    this.radii = new Map();
  }

  /** @param {number} frame */
  goTo(frame) {
    while (this.frame !== frame) {
      const isForward = this.frame < frame;
      const { sides } = this.contents.frames[isForward ? ++this.frame : this.frame--];
      sides.forEach(([, [start, end]], side) => {
        for (let at = start; at < end; at += 3) {
          this.records[side][this.words[at]] = this.words[at + (isForward ? 2 : 1)];
        }
      });
    }
  }

  /** Whether both sides have the present frame. */
  isCompared() {
    return this.records.length === 2 && this.contents.frames[this.frame].sides.every(([digest]) => digest);
  }

  /**
   * The record of the first side that has the thing, or 0.
   * @param {number} id
   */
  record(id) {
    return this.records[0][id] || (this.records[1]?.[id] ?? 0);
  }

  /**
   * The things that a scene has in the present frame.
   * @param {number} scene
   */
  idsIn(scene) {
    const { things } = this.contents;
    /** @type {number[]} */
    const ids = [];
    for (let id = 1; id < things.length; id++) {
      if (this.record(id) && things[id][0] === scene) ids.push(id);
    }
    return ids;
  }

  /**
   * How far an outline reaches from its origin.
   * @param {number} outline
   */
  radius(outline) {
    let radius = this.radii.get(outline);
    if (radius === undefined) {
      radius = 0;
      for (let at = outline + 1; at <= outline + this.words[outline]; at += 3) {
        radius = Math.max(radius, Math.hypot(this.floats[at], this.floats[at + 1], this.floats[at + 2]));
      }
      this.radii.set(outline, radius);
    }
    return radius;
  }

  /**
   * Spheres that hold these things, as a centre and a radius.
   * @param {number[]} ids
   */
  spheres(ids) {
    return ids.map((id) => {
      const [record, [scene, kind]] = [this.record(id), this.contents.things[id]];
      const [x, y, z] = this.floats.subarray(record + FLOATS);
      const radius = kind === "Collider" ? this.radius(this.words[record + OUTLINE]) : 0;
      return [x, y, this.contents.scenes[scene].dimension === 3 ? z : 0, radius];
    }).filter((sphere) => sphere.every(Number.isFinite));
  }

  /**
   * The names and values of a thing's fields in one of its records.
   * @param {number} id
   * @param {number} record
   * @returns {[string, string][]}
   */
  fieldsOf(id, record) {
    const [scene, kind] = this.contents.things[id];
    const isFlat = this.contents.scenes[scene].dimension === 2;
    /** @type {Record<Kind, Record<string, number>>} */
    const layouts = {
      Body: isFlat
        ? { position: 2, angle: 1, velocity: 2, "angular velocity": 1, "still for": 1 }
        : { position: 3, rotation: 4, velocity: 3, "angular velocity": 3, "still for": 1 },
      Collider: { position: isFlat ? 2 : 3 },
      Lines: {},
      Row: {},
    };
    let at = record + FLOATS;
    const moving = Object.entries(layouts[kind]).map(([name, count]) => {
      const values = Array.from(this.floats.subarray(at, (at += count)), spell);
      return /** @type {[string, string]} */ ([name, values.join(this.records.length === 2 ? "\n" : ", ")]);
    });
    return [...moving, ...this.contents.fields[this.words[record + FIELDS]]];
  }
}

/**
 * The shortest text that tells a 32-bit float from all others.
 * @param {number} float
 */
function spell(float) {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(float.toPrecision(digits));
    if (Math.fround(short) === float) return Object.is(float, -0) ? "-0" : String(short);
  }
  return String(float);
}
