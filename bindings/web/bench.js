// Compares the WebAssembly fallback with native `cpu` on one thread, by processor time:
//   node bindings/web/bench.js target/release/macroblock CLIP.y4m [motion|flow] [ROUNDS]
// The clip is 8-bit 4:2:0. Native time is user time alone, which leaves out reading and writing.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Engine } from "./dist/lib/index.js";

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

async function wasm() {
  const before = process.cpuUsage();
  for (let n = 1; n < frames.length; n++) await engine[job](frames[n], frames[n - 1]);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

// The first round lets the compiler finish.
await wasm();
const times = [];
for (let round = 0; round < rounds; round++) times.push([native(), await wasm()]);
rmSync(folder, { recursive: true });

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const [theirs, ours] = [0, 1].map((side) => median(times.map((pair) => pair[side])));
const perPair = (total) => `${(total / (frames.length - 1)).toFixed(1)} ms`;
const share = `${((100 * theirs) / ours).toFixed(0)}%`;
console.log(`${job}: native ${perPair(theirs)}, WebAssembly ${perPair(ours)} a pair: ${share}`);
