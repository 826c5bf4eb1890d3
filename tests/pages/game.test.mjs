// The page of examples/web, as its own host serves it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import path from "node:path";
import readline from "node:readline";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { NARROW, assertFitsItsWindow, drag, find, folderFor, open, root, target } from "./browser.mjs";

const [folder, file] = [folderFor("game"), path.join(root, "target/web/index.html")];
const shoot = (page, name) => page.screenshot({ path: path.join(folder, `${name}.png`), fullPage: true });
const numbers = async (page, figure) => (await page.locator(figure).allTextContents()).map((text) => parseFloat(text));

async function agreed(page) {
  const [, tick] = (await page.locator("#verdict").textContent()).match(/agree .* tick ([\d,]+)/) ?? [0, "0"];
  return Number(tick.replaceAll(",", ""));
}

async function play(page, ticks) {
  const [goal, deadline] = [(await agreed(page)) + ticks, Date.now() + 60_000];
  while ((await agreed(page)) < goal) {
    assert.ok(Date.now() < deadline, await page.locator("body").innerText());
    await page.waitForTimeout(100);
  }
}

test("by itself it runs three sides that agree, and shows what lag does", async (t) => {
  const page = await open(t, pathToFileURL(file).href);
  await play(page, 400);
  await shoot(page, "alone");
  const digests = await page.locator("section .digest").allTextContents();
  assert.match(digests[0], /^[0-9a-f]{8} at tick \d+$/);
  assert.deepEqual(digests, [digests[0], digests[0], digests[0]]);
  assert.ok((await numbers(page, "section .rollbacks")).slice(1).every((count) => count > 3));
  assert.ok((await numbers(page, "section .cost")).every((cost) => cost > 0));
  assert.ok((await find(page.locator(".yours .strip"), "#ff6b81")).count > 0);

  const near = (await numbers(page, "section .ahead"))[1];
  const { x, y, width, height } = await page.locator("#lag").boundingBox();
  await drag(page, [x + width / 3, y + height / 2], [width, 0]);
  assert.equal(await page.locator("#lag-text").textContent(), "300 ms");
  await page.getByLabel("Predict only what is near").check();
  await play(page, 400);
  assert.ok((await numbers(page, "section .ahead"))[1] > near + 15);
  assert.match(await page.locator("#verdict").textContent(), /with no repair/);
  await shoot(page, "far");

  await page.getByRole("button", { name: "Cause a desync" }).click();
  await page.getByText(/Tick \d+ differed: .*body/).waitFor();
  await page.getByText(/agree .* after 1 repair/).waitFor();
});

test("the visitor steers, also in a narrow window", async (t) => {
  const page = await open(t, pathToFileURL(file).href, NARROW);
  await play(page, 100);
  await assertFitsItsWindow(page);
  await shoot(page, "narrow");
  const pitch = page.locator(".yours .pitch");
  await pitch.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await pitch.boundingBox();
  await page.mouse.move(x + width / 3, y + height - 5);
  await page.mouse.down();
  await play(page, 180);
  await page.mouse.up();
  const low = (await find(pitch, "#4cc9f0")).y;
  await page.keyboard.down("ArrowUp");
  await play(page, 180);
  assert.ok(low > y + 0.7 * height && (await find(pitch, "#4cc9f0")).y < y + 0.4 * height);
});

test("it joins a native host, and their digests agree at every final tick", async (t) => {
  const options = ["--page", file, "--port", "0", "--game-port", "0", "--record", "host.replay"];
  const host = spawn(path.join(target, "debug/web-host"), options, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => host.kill());
  const lines = readline.createInterface(host.stdout)[Symbol.asyncIterator]();
  await lines.next();
  const page = await open(t, (await lines.next()).value.replace("Open ", ""));
  await page.getByRole("button", { name: "Join" }).click();
  await page.getByRole("heading", { name: "Guest of a native host (you)", exact: true }).waitFor();
  await play(page, 600);
  for (const key of ["ArrowRight", "KeyW", "ArrowLeft", "Space"]) await page.keyboard.press(key, { delay: 500 });
  await play(page, 600);
  await shoot(page, "joined");
  // A hidden tab has no animation frames, for longer than the session's time-out.
  await page.evaluate(() => (window.requestAnimationFrame = () => 0));
  await play(page, 700);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Save the replay" }).click()]);
  await download.saveAs(path.join(folder, "guest.replay"));
  await play(page, 120);
  assert.match(await page.locator("#verdict").textContent(), /with no repair/);

  host.kill();
  await page.getByText("The connection to the host has closed.").waitFor();
  await page.getByRole("button", { name: "Join" }).click();
  await page.getByText(/No host answers at ws:\/\/127\.0\.0\.1/).waitFor();
  assert.equal(await page.locator("section").count(), 3);

  const inspect = (...words) => JSON.parse(execFileSync(path.join(target, "debug/memory-inspect"), [...words, "--json"], { cwd: folder }));
  const [found, { ticks }] = [inspect("diff", "guest.replay", "host.replay"), inspect("info", "guest.replay")];
  t.diagnostic(`${found.ticks} ticks compared`);
  assert.ok(found.equal && found.ticks > 1000);
  assert.deepEqual([found.ticks, found.ticks], [ticks.count, ticks.last - ticks.first + 1]);
});
