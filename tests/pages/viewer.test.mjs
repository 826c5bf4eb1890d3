// The pages of `memory-inspect view` and of `memory-viewer`. tests/examples/samples.rs has their worlds.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { NARROW, assertFitsItsWindow, drag, find, folderFor, open, settle, target } from "./browser.mjs";

const [AWAKE, ASLEEP, CONTACT, LEFT, RIGHT, SELECTED] = ["#7ee787", "#7189c4", "#ff6b81", "#4cc9f0", "#ff9e44", "#ffffff"];
const folder = folderFor("viewer");
execFileSync(path.join(target, "debug/examples/samples"), [folder]);

function view(test, files, viewport) {
  execFileSync(path.join(target, "debug/memory-inspect"), ["view", ...files], { cwd: folder });
  return open(test, pathToFileURL(path.join(folder, `${files[0]}.html`)).href, viewport);
}

const shoot = (page, name) => page.screenshot({ path: path.join(folder, `${name}.png`), fullPage: true });
const pixels = (page, colour) => find(page.locator("canvas"), colour);
const field = (page, name) => page.locator(`#selection tr:has(th:text-is("${name}"))`).first().locator("td").allTextContents();
const heading = (page, section) => page.locator(`#${section} h2`).textContent();
const assertNear = (found, wanted, within) => assert.ok(Math.abs(found - wanted) <= within, `${found} is not near ${wanted}`);

async function middle(page) {
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  return [x + width / 2, y + height / 2];
}

async function click(page, [x, y]) {
  await page.mouse.click(x, y);
  await settle(page);
}

async function slide(page, frame) {
  await page.locator("#slider").fill(String(frame));
  await settle(page);
}

test("a click shows a body's fields, and a 2D world follows a drag and the wheel", async (t) => {
  const page = await view(t, ["row.tick"]);
  const [x, y] = await middle(page);
  await click(page, [x + 8, y - 8]);
  assert.equal(await heading(page, "selection"), "body 1v0");
  assert.deepEqual(await field(page, "velocity"), ["0, 1"]);
  assert.deepEqual(await field(page, "user data"), [String(2n ** 128n - 1n)]);
  assert.deepEqual(await field(page, "shape"), ["Ball"]);
  assert.ok(await page.locator("#time").isHidden());

  const before = await pixels(page, SELECTED);
  await drag(page, [x, y + 100], [70, -40]);
  const after = await pixels(page, SELECTED);
  assertNear(after.x - before.x, 70, 2);
  assertNear(after.y - before.y, -40, 2);
  await page.mouse.move(x + 70, y - 40);
  await page.mouse.wheel(0, -462);
  assertNear((await pixels(page, SELECTED)).count / after.count, 2, 0.3);
  await click(page, [x + 70, y + 200]);
  assert.equal((await pixels(page, SELECTED)).count, 0);
});

test("a 3D world orbits, and tells sleepers and contacts apart", async (t) => {
  const page = await view(t, ["yard.tick"]);
  await shoot(page, "tick");
  for (const [name, colour] of [["Awake", AWAKE], ["Asleep", ASLEEP], ["Contacts", CONTACT]]) {
    assert.ok((await pixels(page, colour)).count > 30, name);
  }
  await page.getByRole("button", { name: "Contacts" }).click();
  assert.equal((await pixels(page, CONTACT)).count, 0);
  const [before, [x, y]] = [await pixels(page, AWAKE), await middle(page)];
  // Half a turn puts what was on one side of the middle on the other.
  await drag(page, [x - 260, y], [(Math.PI / 4) * (await page.locator("canvas").boundingBox()).height, 0]);
  assert.ok((before.x - x) * ((await pixels(page, AWAKE)).x - x) < 0);
  await click(page, [x, y]);
  assert.match(await heading(page, "selection"), /^body [1-9]\d*v0$/);
});

test("the slider goes through a history, in both directions", async (t) => {
  const page = await view(t, ["left.history"]);
  await click(page, await middle(page));
  for (const frame of [4, 12, 0, 8]) {
    await slide(page, frame);
    assert.equal(await heading(page, "state"), `Tick ${100 + frame}`);
    assert.deepEqual(await field(page, "position"), [`0, ${frame / 4}`]);
    assert.equal((await pixels(page, ASLEEP)).count > 0, frame > 0);
  }
  const { x, y, width, height } = await page.locator("#slider").boundingBox();
  await drag(page, [x + width * (8 / 12), y + height / 2], [-width, 0]);
  assert.equal(await page.locator("#tick").textContent(), "tick 100");
  await page.getByRole("button", { name: "Play" }).click();
  await page.getByText("Tick 112", { exact: true }).waitFor();
});

test("two histories open where they part, and draw both sides of what differs", async (t) => {
  const page = await view(t, ["left.history", "right.history"]);
  assert.match(await heading(page, "findings"), /^Tick 106 is the first that differs; tick 105 agrees/);
  assert.deepEqual([await heading(page, "state"), await heading(page, "selection")], ["Tick 106", "body 2v0"]);
  assert.deepEqual(await field(page, "position"), ["4\n0", "4.5\n0"]);
  assert.ok((await pixels(page, RIGHT)).x > (await pixels(page, LEFT)).x + 30);
  await shoot(page, "histories");
  await slide(page, 5);
  assert.equal((await pixels(page, LEFT)).count + (await pixels(page, RIGHT)).count, 0);
  await slide(page, 12);
  assert.deepEqual(await page.locator('#state tr:has-text("bodies") td').allTextContents(), ["3", "2"]);
});

test("a report has its camera on the first body that differs, also in a narrow window", async (t) => {
  for (const [name, viewport] of [["desync", undefined], ["desync-narrow", NARROW]]) {
    const page = await view(t, ["yard.desync"], viewport);
    await shoot(page, name);
    await assertFitsItsWindow(page);
    const first = await page.locator("#differences button").first().textContent();
    assert.equal(first, `physics: ${await heading(page, "selection")}`);
    assert.match(await page.locator("#differences").textContent(), /vels\.linvel.*score/s);
    const [selected, [x, y]] = [await pixels(page, SELECTED), await middle(page)];
    assertNear(Math.hypot(selected.x - x, selected.y - y), 0, 25);
    await page.locator("#differences button").nth(1).click();
    await settle(page);
    assert.notEqual(first, `physics: ${await heading(page, "selection")}`);
  }
});

test("names from a file stay text, and each world of a table can be chosen", async (t) => {
  const markup = `</script><!--<img src=x onerror="document.title='ran'">&amp;`;
  const page = await view(t, ["named.desync"]);
  assert.deepEqual([await page.title(), await page.locator("img").count()], ["named.desync", 0]);
  assert.deepEqual(await page.locator("option").allTextContents(), [markup, "solid"]);
  for (const section of ["#findings", "#state"]) assert.ok((await page.locator(section).textContent()).includes(markup));
  assert.equal(await heading(page, "state"), `Tick ${2n ** 63n - 1n}`);
  await page.locator("select").selectOption("solid");
  await click(page, await middle(page));
  assert.deepEqual(await field(page, "shape"), ["Cuboid", "Cuboid"]);
});

test("a replay shows its keyframes, and a game writes any stretch of it", async (t) => {
  const keyframes = await view(t, ["row.replay"]);
  await slide(keyframes, 4);
  assert.equal(await heading(keyframes, "state"), "Tick 32");
  const page = await open(t, pathToFileURL(path.join(folder, "stretch.html")).href);
  await slide(page, 7);
  const ball = await pixels(page, AWAKE);
  assert.ok(ball.count > 0);
  assert.deepEqual([await heading(page, "state"), await page.locator("#slider").getAttribute("max")], ["Tick 11", "8"]);
});

test("a page says where replays part, also between their keyframes, and whether ticks differ", async (t) => {
  for (const [files, verdict] of [
    [["early.replay", "row.replay"], /^Tick 11 is the first that differs\. Here is keyframe 16/],
    [["late.replay", "row.replay"], /^Tick 35 is the first that differs\. No keyframe/],
    [["row.replay", "row.replay"], /^The two sides agree/],
    [["row.tick", "yard.tick"], /^The two ticks differ$/],
  ]) {
    assert.match(await heading(await view(t, files), "findings"), verdict);
  }
  const page = await open(t, pathToFileURL(path.join(folder, "faulty.html")).href);
  assert.match(await heading(page, "findings"), /differs from the recording at tick 35/);
  assert.equal(await page.locator("#slider").getAttribute("max"), "5");
});

test("the camera finds a world that begins empty, beside a body that is nowhere", async (t) => {
  const page = await view(t, ["odd.history"]);
  await slide(page, 1);
  await click(page, await middle(page));
  assert.deepEqual(await field(page, "position"), ["5000, 0, 0"]);
});

test("a file without a world says so", async (t) => {
  const page = await view(t, ["value.tick"]);
  assert.match(await page.locator("body").innerText(), /no Rapier world.*value<u8>/s);
});

test("a world of 20,000 bodies is drawn, and can be clicked", async (t) => {
  const page = await view(t, ["large.tick"]);
  await shoot(page, "large");
  assert.deepEqual(await page.locator('#state tr:has-text("bodies") td').allTextContents(), ["20,001"]);
  const [x, y] = await middle(page);
  await page.mouse.move(x, y);
  for (const zoom of ["whole", "a third", "a ninth"]) {
    const times = await page.evaluate("Array.from({ length: 9 }, () => -performance.now() + (viewer.picture.draw(), performance.now()))");
    t.diagnostic(`${zoom}: ${times.sort((a, b) => a - b)[4].toFixed(0)} ms a picture`);
    await page.mouse.wheel(0, -732);
    await settle(page);
  }
  await drag(page, [x, y], [30, 10]);
  await click(page, [x, y]);
  assert.match(await heading(page, "selection"), /^body [1-9]\d*v0$/);
});
