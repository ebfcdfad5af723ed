// Compares the WebAssembly fallback with native `cpu` on one thread, by processor time, in Node
// and in Chromium:
//   node bindings/web/bench.js target/release/macroblock CLIP.y4m [motion|flow] [ROUNDS]
// The clip is 8-bit 4:2:0. Native time is user time alone, which leaves out reading and writing.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Engine } from "./dist/lib/index.js";
import { launch, libraryPage, NO_WEBGPU } from "./test/chromium.js";

const [program, clip, job = "motion", rounds = 9] = process.argv.slice(2);

const file = readFileSync(clip);
const [width, height] = / W(\d+) H(\d+)/
  .exec(file.toString("latin1", 0, 80))
  .slice(1)
  .map(Number);
const frames = [];
for (let at = file.indexOf("FRAME\n"); at < file.length; at += 6 + 1.5 * width * height) {
  frames.push({ data: file.subarray(at + 6, at + 6 + width * height), width, height });
}

const [engine, folder] = [new Engine({ prefer: "wasm" }), mkdtempSync(join(tmpdir(), "bench-"))];

function native() {
  const words = [
    job,
    clip,
    "-q",
    "--backend",
    "cpu",
    "--threads",
    "1",
    "-o",
    join(folder, "x.npz"),
  ];
  const script = 'TIMEFORMAT=%U; { time "$@"; } 2>&1';
  return 1000 * execFileSync("bash", ["-c", script, "bash", program, ...words]);
}

async function inNode() {
  const before = process.cpuUsage();
  for (let n = 1; n < frames.length; n++) await engine[job](frames[n], frames[n - 1]);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const browser = await launch(NO_WEBGPU);
const page = await libraryPage(browser);
await page.route("**/clip", (route) =>
  route.fulfill({ body: Buffer.concat(frames.map((frame) => frame.data)) }),
);
await page.evaluate(
  async (size) => {
    const [bytes, area] = [await (await fetch("clip")).bytes(), size.width * size.height];
    const frameAt = (_, n) => ({ data: bytes.subarray(n * area, (n + 1) * area), ...size });
    globalThis.clip = Array.from({ length: bytes.length / area }, frameAt);
  },
  { width, height },
);
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable");

async function inChromium() {
  const clock = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ProcessTime").value;
  };
  const before = await clock();
  await page.evaluate(async (job) => {
    const { clip, macroblock } = globalThis;
    for (let n = 1; n < clip.length; n++) await macroblock[job](clip[n], clip[n - 1]);
  }, job);
  return (await clock()) - before;
}

// The median leaves out the first rounds, in which the compilers are still at work.
const times = [];
while (times.length < rounds) times.push([native(), await inNode(), await inChromium()]);
rmSync(folder, { recursive: true });
await browser.close();

const median = (side) => times.map((round) => round[side]).sort((a, b) => a - b)[rounds >> 1];
for (const [side, name] of ["native", "Node", "Chromium"].entries()) {
  const [time, share] = [median(side) / (frames.length - 1), (100 * median(0)) / median(side)];
  console.log(`${name}: ${time.toFixed(1)} ms a pair, ${share.toFixed(0)}% of native speed`);
}
