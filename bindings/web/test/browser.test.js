// The package in Chromium, on both paths. The page's tests run it in a worker.

/* global engines, loseDevice, macroblock */

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { launch, libraryPage, WEBGPU } from "./chromium.js";
import { assertConforms, assertExpected, makeJobs } from "./reference.js";

const [browser, jobs] = [await launch(WEBGPU), await makeJobs()];
after(() => browser.close());
const calls = jobs.map(({ call, inputs }) => ({ call, inputs }));

const page = await libraryPage(browser);

// SwiftShader takes seconds to compile a search, so all engines get one device, which they cannot
// destroy. The test of a lost device therefore comes last.
await page.evaluate(() => {
  const { requestDevice } = GPUAdapter.prototype;
  const { destroy } = GPUDevice.prototype;
  let device;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    return (device ??= await requestDevice.call(this, descriptor));
  };
  GPUDevice.prototype.destroy = () => {};
  globalThis.loseDevice = () => destroy.call(device);
  globalThis.engines = [];
});

for (const prefer of ["wasm", "webgpu"]) {
  test(`${prefer}: the conformance cases pass, and results are the command line's`, async (t) => {
    const { verification, results } = await page.evaluate(
      async ({ prefer, calls }) => {
        const engine = new macroblock.Engine({ prefer });
        engines.push(engine);
        const results = await Promise.all(calls.map(({ call, inputs }) => engine[call](...inputs)));
        return { results, verification: await engine.verify({ quick: true }) };
      },
      { prefer, calls },
    );
    for (const [index, job] of jobs.entries()) {
      const { backend, fallback } = results[index];
      const reason = prefer === "webgpu" && job.hostOnly;
      assert.equal(backend, reason ? "wasm" : prefer, `${job.name}: ${fallback}`);
      assert.match(fallback ?? "", reason || /^$/);
      assertExpected(results[index], job);
    }
    assert.equal(verification.backend, prefer);
    assertConforms(verification, prefer === "webgpu" ? ["entropy"] : []);
    t.diagnostic(`${verification.cases.length} cases on ${verification.device}`);
  });
}

test("a software adapter is not chosen unasked", async () => {
  const { backend, fallback } = await page.evaluate(() => macroblock.status());
  assert.equal(backend, "wasm");
  assert.match(fallback, /software/);
});

test("ImageData and each layout of VideoFrame give the field of their luma", async () => {
  const { fields, closed } = await page.evaluate(async () => {
    const [width, height, timestamp] = [64, 48, 0];
    const frames = await Promise.all([1, 0].map((n) => macroblock.demoFrame(n, width, height)));
    const rgba = (data) => Uint8ClampedArray.from([...data].flatMap((v) => [v, v, v, 255]));
    const video = (format, data, more) =>
      new VideoFrame(data, { format, codedWidth: width, codedHeight: height, timestamp, ...more });
    const yuv = (luma, Samples = Uint8Array) =>
      Samples.from({ length: 1.5 * luma.length }, (_, at) => luma[at] ?? 128);
    const moved = (across, down, source) => (data) => ({
      data: Uint8Array.from({ length: across * down }, (_, at) => {
        return data[source(at % across, Math.floor(at / across))];
      }),
      width: across,
      height: down,
    });
    const plain = (data) => ({ data, width, height });
    const deep = (data) => Uint16Array.from(data, (level) => 4 * level + 1);
    const visibleRect = { x: 8, y: 4, width: 48, height: 40 };
    const forms = {
      ImageData: [(data) => new ImageData(rgba(data), width, height), plain],
      I420: [(data) => video("I420", yuv(data)), plain],
      NV12: [(data) => video("NV12", yuv(data)), plain],
      BGRX: [(data) => video("BGRX", rgba(data)), plain],
      I420P10: [
        (data) => video("I420P10", yuv(deep(data), Uint16Array)),
        (data) => ({ ...plain(deep(data)), bitDepth: 10 }),
      ],
      cropped: [
        (data) => new VideoFrame(video("I420", yuv(data)), { visibleRect }),
        moved(48, 40, (x, y) => (y + 4) * width + x + 8),
      ],
      turned: [
        (data) => video("I420", yuv(data), { rotation: 90 }),
        moved(height, width, (x, y) => (height - 1 - x) * width + y),
      ],
      "turned and flipped": [
        (data) => video("I420", yuv(data), { rotation: 90, flip: true }),
        moved(height, width, (x, y) => x * width + y),
      ],
    };
    const fields = {};
    for (const [name, pair] of Object.entries(forms)) {
      const pending = pair.map((form) => {
        const inputs = frames.map(({ data }) => form(data));
        const field = macroblock.motion(...inputs);
        inputs.forEach((input) => input.close?.());
        return field;
      });
      fields[name] = await Promise.all(pending);
    }
    const frame = video("I420", yuv(frames[0].data));
    frame.close();
    return { fields, closed: await macroblock.flow(frame, frame).catch(String) };
  });
  for (const [name, [found, expected]] of Object.entries(fields)) {
    assert.deepEqual(found, expected, name);
  }
  assert.match(closed, /VideoFrame is closed/);
});

/** The number of a new engine that has searched a pair on WebGPU. */
async function warmEngine() {
  const { backend, fallback, number } = await page.evaluate(async (inputs) => {
    const number = engines.push(new macroblock.Engine({ prefer: "webgpu" })) - 1;
    return { ...(await engines[number].motion(...inputs)), number };
  }, jobs[0].inputs);
  assert.equal(backend, "webgpu", fallback);
  return number;
}

/** Makes several calls at once, while `method` of a WebGPU class has a fault. All must be right. */
async function assertFallsBack(number, [type, method, fault], reason) {
  // The first has other frames of the same size, so that a stale result would show.
  const later = [jobs[1], ...jobs.filter(({ call }) => call !== "motion").slice(0, 3)];
  const results = await page.evaluate(
    async ({ number, calls, type, method, fault }) => {
      const engine = engines[number] ?? new macroblock.Engine({ prefer: "webgpu" });
      const { prototype } = globalThis[type];
      const original = prototype[method];
      prototype[method] = function (...given) {
        if (fault === "throw") throw new Error("no queue today");
        if (fault === "lose") queueMicrotask(loseDevice);
        if (fault !== "skip") return original.apply(this, fault === "exceed" ? [2 ** 31] : given);
      };
      const results = await Promise.all(calls.map(({ call, inputs }) => engine[call](...inputs)));
      prototype[method] = original;
      return results;
    },
    { number, calls: later.map((job) => calls[jobs.indexOf(job)]), type, method, fault },
  );
  for (const [index, job] of later.entries()) {
    assertExpected(results[index], job);
    assert.equal(results[index].backend, "wasm");
    assert.match(results[index].fallback, reason);
  }
}

const DISPATCH = ["GPUComputePassEncoder", "dispatchWorkgroups"];

test("a device that gives wrong answers is found out before its first frame", async () => {
  await assertFallsBack(undefined, [...DISPATCH, "skip"], /failed its test of pyramid/);
});

test("a device that refuses its work, or throws, costs no frame", async () => {
  await assertFallsBack(await warmEngine(), [...DISPATCH, "exceed"], /exceeds/);
  await assertFallsBack(await warmEngine(), ["GPUQueue", "submit", "throw"], /no queue/);
});

test("a device that is lost, during a frame or between two, costs none", async () => {
  const [busy, idle] = [await warmEngine(), await warmEngine()];
  await assertFallsBack(busy, ["GPUBuffer", "mapAsync", "lose"], /lost/);
  await assertFallsBack(idle, ["GPUBuffer", "mapAsync", "none"], /lost/);
});
