// Drives the demo page. With SCREENSHOTS set to a folder, pictures of it are left there.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { address, launch, newPage, NO_WEBGPU, WEBGPU } from "./chromium.js";
import { ffmpeg, scratch } from "./reference.js";

const CAMERA = "--use-fake-device-for-media-stream";
const LAPTOP = { viewport: { width: 1366, height: 768 } };
const PHONE = {
  viewport: { width: 375, height: 740 },
  deviceScaleFactor: 2,
  isMobile: true,
  hasTouch: true,
};
const plain = await launch([...NO_WEBGPU, CAMERA, "--use-fake-ui-for-media-stream"]);
const withGpu = await launch([...WEBGPU, CAMERA, "--use-fake-ui-for-media-stream=deny"]);
after(() => Promise.all([plain.close(), withGpu.close()]));

// A texture that moves 4 pixels to the right in each frame.
const pan = "-f lavfi -i color=gray:size=800x180:rate=10,noise=alls=100,gblur=sigma=1.5";
ffmpeg(`${pan},crop=320:180:400-4*n:0,format=yuv420p -frames:v 80 clip.mp4`);
ffmpeg("-i clip.mp4 -frames:v 2 frame%d.png");
ffmpeg("-i clip.mp4 -frames:v 1 -s 100x100 small.png");
ffmpeg("-i clip.mp4 -frames:v 1 still.mp4");
ffmpeg("-f lavfi -i sine=duration=9 sound.mp4");

const file = (source, name = source, mimeType = "") => ({
  name,
  mimeType,
  buffer: readFileSync(join(scratch, source)),
});
const text = (page, id) => page.locator(`#${id}`).textContent();
const until = (page, id, hasText) => page.locator(`#${id}`, { hasText }).waitFor();

async function visit(t, browser, settings = LAPTOP) {
  const { page, problems } = await newPage(t, browser, settings);
  t.after(() => assert.deepEqual(problems, []));
  await page.goto(address);
  await until(page, "source", "Generated scene");
  return page;
}

async function untilNextFrame(page) {
  await page.locator("#frame", { hasNotText: await text(page, "frame") }).waitFor();
}

/** Changing the view twice takes two measurements, so any frame that was under way has been shown. */
async function settle(page) {
  for (const [key, caption] of [
    ["3", "cannot predict"],
    ["1", "each block goes"],
  ]) {
    await page.keyboard.press(key);
    await until(page, "caption", caption);
  }
}

/** The mean red, green and blue of the picture. */
function meanColour(page) {
  return page.locator("#picture").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const sums = [0, 0, 0, 0];
    data.forEach((level, at) => (sums[at % 4] += level));
    return sums.slice(0, 3).map((sum) => (4 * sum) / data.length);
  });
}

async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

test("it opens on the moving scene, and works by keyboard without WebGPU", async (t) => {
  const page = await visit(t, plain);
  await untilNextFrame(page);
  assert.match(await text(page, "fallback"), /WebGPU.* WebAssembly does the work/);

  await page.keyboard.press("Space");
  await settle(page);
  const paused = parseInt(await text(page, "frame"));
  await screenshot(page, "laptop-arrows");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await settle(page);
  assert.equal(Math.abs(parseInt(await text(page, "frame")) - paused), 1);
  assert.equal(await text(page, "play"), "Play");

  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  await until(page, "caption", "every pixel");
  await screenshot(page, "laptop-flow");
  const stops = [];
  while (stops.length < 5) {
    await page.keyboard.press("Tab");
    stops.push(
      await page.evaluate(() => document.activeElement.id || document.activeElement.value),
    );
  }
  assert.deepEqual(stops, ["open", "camera", "scene", "wasm", "compare"]);
  await page.keyboard.press("Space");
  await until(page, "verdict", "WebGPU could not take part");
  assert.match(await text(page, "results"), /Block motion–[\d.]+ ms–/);
});

test("a video plays and steps, its motion is drawn the right way, and its name stays text", async (t) => {
  const [page, name] = [await visit(t, plain), "<img src=x onerror=alert(1)>&amp;.mp4"];
  const drop = await page.evaluateHandle(
    ({ name, bytes }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([bytes], name));
      return transfer;
    },
    { name, bytes: new Uint8Array(file("clip.mp4").buffer) },
  );
  await page.dispatchEvent("body", "drop", { dataTransfer: drop });
  await until(page, "source", ".mp4");
  assert.equal(await text(page, "source"), name);
  await untilNextFrame(page);

  await page.click("#play");
  await settle(page);
  for (let count = 0; count < 3; count++) {
    const before = parseFloat(await text(page, "frame"));
    await page.click("#step");
    await page.locator("#frame", { hasNotText: `${before.toFixed(2)} s` }).waitFor();
    const frames = Math.round(10 * (parseFloat(await text(page, "frame")) - before));
    assert.ok(frames === 1 || frames < 0, `a step of ${frames} frames`);
  }
  await page.getByText("Dense flow").click();
  await until(page, "caption", "every pixel");
  const [red, green, blue] = await meanColour(page);
  assert.ok(red > green + 10 && red > blue + 10, "motion to the right is red");
  await page.getByText("Residual").click();
  await until(page, "caption", "cannot predict");
  assert.ok((await meanColour(page)).every((level) => Math.abs(level - 128) < 4));
});

test("files that will not do get a message, and the page goes on", async (t) => {
  const page = await visit(t, plain);
  const junk = (name, mimeType) => ({ name, mimeType, buffer: Buffer.from("not media") });
  const cases = [
    [[junk("<b>notes</b>.mp4", "video/mp4")], "cannot play “<b>notes</b>.mp4”"],
    [[file("sound.mp4")], "cannot play “sound.mp4”"],
    [[file("still.mp4")], "fewer than two frames"],
    [[junk("photo.heic", "image/heic")], "cannot read “photo.heic”"],
    [[file("frame1.png"), file("small.png")], "is 320×180, but “small.png” is 100×100"],
    [[file("frame1.png"), file("clip.mp4")], "one video, or two pictures"],
    [[file("frame1.png")], "Now open or drop the second"],
  ];
  for (const [files, message] of cases) {
    await page.setInputFiles("#files", files);
    await until(page, "message", message);
  }
  await untilNextFrame(page);
  await page.setInputFiles("#files", file("frame2.png"));
  await until(page, "source", "frame1.png and frame2.png");
  assert.equal(await text(page, "message"), "");
});

test("the webcam is shown, and is let go afterwards", async (t) => {
  const page = await visit(t, plain);
  await page.evaluate(() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wish) => (globalThis.stream = await ask(wish));
  });
  await page.click("#camera");
  await until(page, "source", "Webcam");
  await untilNextFrame(page);
  await page.click("#scene");
  await until(page, "source", "Generated scene");
  assert.equal(await page.evaluate(() => globalThis.stream.active), false);
});

test("it fits a phone", async (t) => {
  const page = await visit(t, plain, PHONE);
  await page.tap("#step");
  await page.setInputFiles("#files", file("sound.mp4", `${"long".repeat(40)}.mp4`));
  await until(page, "message", "cannot play");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  for (const control of await page.locator("button, .segments label").all()) {
    const { width, height } = await control.boundingBox();
    assert.ok(Math.min(width, height) >= 44, await control.textContent());
  }
  await screenshot(page, "phone");
});

test("a refused camera gets a message, and the backends agree side by side in a worker", async (t) => {
  const page = await visit(t, withGpu);
  assert.match(await text(page, "fallback"), /software adapter/);
  await page.click("#camera");
  await until(page, "message", "The camera was refused");

  await page.setInputFiles("#files", [file("frame2.png"), file("frame1.png")]);
  await until(page, "source", "frame1.png and frame2.png");
  await page.click("#play");
  await page.locator("#backends").getByText("WebGPU").click();
  await until(page, "device", /swiftshader/i);
  await page.click("#compare");
  await until(page, "verdict", /\.$/);
  await page.locator("#compare[aria-disabled=false]").waitFor();
  assert.match(await text(page, "verdict"), /^All [\d,]+ bytes agree/);
  assert.equal((await text(page, "results")).match(/[\d.]+ ms[\d.]+ mssame/g).length, 3);
  await screenshot(page, "laptop-compared");
});
