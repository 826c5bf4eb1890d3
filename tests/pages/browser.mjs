// Headless Chromium, and the programs under test.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const root = path.resolve(import.meta.dirname, "../..");
export const target = path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const [WIDE, NARROW] = [{ width: 1200, height: 700 }, { width: 360, height: 740 }];

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/** An empty folder for one file of tests. Its screenshots stay there, to be looked at. */
export function folderFor(name) {
  const folder = path.join(target, "pages", name);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  return folder;
}

/** Opens a page. The test fails if it reports an error, or asks for anything but itself. */
export async function open(test, url, viewport = WIDE) {
  const [page, faults] = [await browser.newPage({ viewport, hasTouch: viewport === NARROW }), []];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => new URL(request.url()).href !== new URL(url).href && faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await settle(page);
  return page;
}

export function settle(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** How many pixels of a canvas are close to a colour, and where their middle is on the page. */
export async function find(canvas, colour) {
  await settle(canvas.page());
  return canvas.evaluate((element, wanted) => {
    const { data, width } = element.getContext("2d").getImageData(0, 0, element.width, element.height);
    const [box, found] = [element.getBoundingClientRect(), { count: 0, x: 0, y: 0 }];
    for (let at = 0; at < data.length / 4; at++) {
      if (wanted.every((part, channel) => Math.abs(data[4 * at + channel] - part) < 25)) {
        [found.count, found.x, found.y] = [found.count + 1, found.x + (at % width), found.y + Math.floor(at / width)];
      }
    }
    return { count: found.count, x: box.x + found.x / found.count, y: box.y + found.y / found.count };
  }, [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
}

export async function drag(page, [x, y], [right, down]) {
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + right, y + down, { steps: 4 });
  await page.mouse.up();
  await settle(page);
}

export async function assertFitsItsWindow(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
}
