// Draws lines into pixels. A canvas's own paths are far too slow for a large world, and WebGL is
// missing on many of the machines that a report is opened on.

const BACKGROUND = 0xff18110d;

class Raster {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.colour = 0;
    this.alpha = 1;
    this.thickness = 1;
  }

  clear() {
    this.pixels.fill(BACKGROUND);
  }

  /**
   * @param {number} at
   * @param {number} share From 0 to 256.
   */
  blend(at, share) {
    const old = this.pixels[at];
    const outer = ((this.colour & 0xff00ff) * share + (old & 0xff00ff) * (256 - share)) >>> 8;
    const green = ((this.colour & 0xff00) * share + (old & 0xff00) * (256 - share)) >>> 8;
    this.pixels[at] = 0xff000000 | (outer & 0xff00ff) | (green & 0xff00);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} size
   */
  dot(x, y, size) {
    const [left, top] = [Math.round(x - size / 2), Math.round(y - size / 2)];
    for (let row = Math.max(top, 0); row < Math.min(top + size, this.height); row++) {
      for (let column = Math.max(left, 0); column < Math.min(left + size, this.width); column++) {
        this.blend(row * this.width + column, (256 * this.alpha) | 0);
      }
    }
  }

  /**
   * @param {number} x0
   * @param {number} y0
   * @param {number} x1
   * @param {number} y1
   */
  line(x0, y0, x1, y1) {
    if (Math.abs(x1 - x0) >= Math.abs(y1 - y0)) {
      this.run(x0, y0, x1, y1, this.width, this.height, 1, this.width);
    } else {
      this.run(y0, x0, y1, x1, this.height, this.width, this.width, 1);
    }
  }

  /**
   * A line that goes further along the axis `u` than along `v`. One that is no number draws nothing.
   * @param {number} u0
   * @param {number} v0
   * @param {number} u1
   * @param {number} v1
   * @param {number} length The picture's size along `u`.
   * @param {number} breadth
   * @param {number} uStride
   * @param {number} vStride
   */
  run(u0, v0, u1, v1, length, breadth, uStride, vStride) {
    const { thickness } = this;
    if (Math.max(v0, v1) < -thickness || Math.min(v0, v1) > breadth + thickness) return;
    const slope = (v1 - v0) / (u1 - u0);
    const full = 256 * this.alpha;
    const end = Math.min(Math.round(Math.max(u0, u1)), length);
    for (let u = Math.max(Math.round(Math.min(u0, u1)), 0); u < end; u++) {
      const low = v0 + (u + 0.5 - u0) * slope - thickness / 2;
      const high = Math.min(low + thickness, breadth);
      for (let v = Math.max(Math.floor(low), 0); v < high; v++) {
        this.blend(u * uStride + v * vStride, (full * (Math.min(v + 1, high) - Math.max(v, low))) | 0);
      }
    }
  }
}
