// Where the world is seen from. A 2D world is seen from straight ahead, with no perspective.

/** The focal length, in lengths of the picture's shorter side. */
const FOCAL = 1.3;

class Camera {
  /** @param {boolean} isFlat */
  constructor(isFlat) {
    this.isFlat = isFlat;
    this.hasFitted = false;
    this.target = [0, 0, 0];
    this.distance = 10;
    this.yaw = isFlat ? 0 : 0.6;
    this.pitch = isFlat ? 0 : 0.45;
  }

  /** The directions to the right, upwards and ahead. */
  axes() {
    const [sy, cy, sp, cp] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    return [[cy, 0, -sy], [-sy * sp, cp, -cy * sp], [-sy * cp, -sp, -cy * cp]];
  }

  /**
   * Both are in lengths of the picture's shorter side, as are those of the other moves.
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    const [[right, up], scale] = [this.axes(), this.distance / FOCAL];
    this.target = this.target.map((own, axis) => own + (up[axis] * y - right[axis] * x) * scale);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  orbit(x, y) {
    this.yaw -= 4 * x;
    this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch + 4 * y));
  }

  /**
   * What lies at that offset from the middle of the picture stays there.
   * @param {number} factor
   * @param {number} x
   * @param {number} y
   */
  zoom(factor, x, y) {
    this.pan(-x, -y);
    this.distance = Math.max(1e-4, Math.min(1e8, this.distance * factor));
    this.pan(x, y);
  }

  /**
   * @param {number[][]} spheres
   * @param {number} margin How many times their size the picture is.
   * @param {number} strays The share that may be left out at each end, as bodies that fell off.
   */
  fit(spheres, margin, strays) {
    if (spheres.length === 0) return;
    this.hasFitted = true;
    const spans = [0, 1, 2].map((axis) => [-1, 1].map((sign) => {
      const ends = Float64Array.from(spheres, (sphere) => sign * sphere[axis] + sphere[3]).sort();
      return sign * ends[Math.ceil((ends.length - 1) * (1 - strays))];
    }));
    const sizes = spans.map(([low, high]) => high - low);
    const size = this.isFlat ? Math.max(sizes[0], sizes[1]) : Math.max(0.8 * Math.hypot(...sizes), 1.05 * sizes[1]);
    this.target = spans.map(([low, high]) => (low + high) / 2);
    this.distance = FOCAL * margin * (size || 1);
  }
}
