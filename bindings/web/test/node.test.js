// The package as Node's users get it: packed, and unpacked into a project.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { assertConforms, assertExpected, makeJobs, scratch } from "./reference.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const run = (program, words, cwd) => execFileSync(program, words, { cwd, encoding: "utf8" });

const [packed] = JSON.parse(run("npm", ["pack", "--json", "--pack-destination", scratch], root));
const installed = join(scratch, "node_modules/macroblock");
mkdirSync(installed, { recursive: true });
run("tar", ["-xzf", join(scratch, packed.filename), "--strip-components=1"], installed);
writeFileSync(join(scratch, "user.mjs"), 'export * from "macroblock";');
const macroblock = await import(pathToFileURL(join(scratch, "user.mjs")));
const { decode, demoFrame, Engine, flow, MacroblockError, motion } = macroblock;

const jobs = await makeJobs();
const [before, after] = [await demoFrame(0, 96, 64), await demoFrame(1, 96, 64)];
const jpeg = jobs.find(({ call }) => call === "decode").inputs[0];

test("the package is under 1 MB gzipped, and has the workspace's version", (t) => {
  t.diagnostic(`${packed.size} bytes`);
  assert.ok(packed.size < 1_000_000, `${packed.size} bytes`);
  assert.ok(readFileSync(join(root, "../../Cargo.toml"), "utf8").includes(`"${packed.version}"`));
});

test("the manual's examples type-check against the package", () => {
  const manual = readFileSync(join(root, "../../docs/web.md"), "utf8");
  const files = [...manual.matchAll(/```ts\n(.*?)```/gs)].map(([, code], index) => {
    writeFileSync(join(scratch, `example${index}.mts`), code);
    return `example${index}.mts`;
  });
  assert.ok(files.length > 0);
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  run(join(root, "node_modules/.bin/tsc"), [...flags, ...files], scratch);
});

test("results are the command line's, and say why they are not WebGPU's", async () => {
  for (const job of jobs) {
    const result = await macroblock[job.call](...job.inputs);
    assertExpected(result, job);
    assert.deepEqual([result.backend, result.device], ["wasm", "simd128, 1 thread"]);
    assert.match(result.fallback, /WebGPU/);
  }
});

test("the conformance cases pass", async () => {
  const quick = !process.env.MACROBLOCK_WEB_FULL;
  assertConforms(await new Engine().verify({ quick }), ["denoise"]);
  // Only the larger cases reach every simd128 kernel.
  for (const only of quick ? ["pyramid", "idct", "picture"] : []) {
    const { cases } = await new Engine().verify({ only });
    assert.deepEqual(new Set(cases.map(({ outcome }) => outcome)), new Set(["passed"]), only);
  }
});

test("strided and reordered pixels give the same field", async () => {
  const spread = ({ data, width, height }, samples, stride, color) => {
    const wide = new Uint8ClampedArray(stride * height).fill(77);
    data.forEach((level, at) => {
      const start = Math.floor(at / width) * stride + (at % width) * samples;
      wide.fill(level, start, start + Math.min(samples, 3));
    });
    return { data: wide, width, height, stride, color };
  };
  assert.deepEqual(
    await motion(spread(after, 1, 101), spread(before, 4, 400, "bgra")),
    await motion(after, before),
  );
});

test("calls may overlap, and their inputs may change once they have returned", async () => {
  const expected = [await motion(after, before), await flow(before, after), await decode(jpeg)];
  const [copy, file, options] = [{ ...after, data: Buffer.from(after.data) }, jpeg.slice(), {}];
  const pending = [motion(copy, before, options), flow(before, copy), decode(file.buffer)];
  copy.data.fill(0);
  file.fill(0);
  options.block = 8;
  assert.deepEqual(await Promise.all(pending), expected);
});

test("a picture is RGBA by default, is a frame, and reports its damage", async () => {
  const [picture, rgb] = [await decode(new Blob([jpeg])), await decode(jpeg, { color: "rgb" })];
  assert.deepEqual(
    picture.data.filter((_, at) => at % 4 < 3),
    rgb.data,
  );
  assert.ok(picture.data.every((level, at) => at % 4 < 3 || level === 255));
  assert.deepEqual([picture.warnings, picture.damaged], [[], false]);
  assert.ok((await motion(picture, rgb)).cost.every((cost) => cost === 0));
  const cut = await decode(jpeg.subarray(0, jpeg.length >> 1));
  assert.ok(cut.damaged && cut.warnings.some((warning) => /missing/.test(warning)));
});

test("bad input is an error that names the cause, and the engine goes on", async () => {
  const gray = (changes) => ({ ...after, color: "gray", ...changes });
  const tiny = { data: new Uint8Array(4), width: 2, height: 2 };
  const cases = [
    [() => motion(after, tiny), "InvalidArgument", /96x64.*2x2/],
    [() => motion(null, before), "InvalidArgument", /a frame is/],
    [() => flow({ ...after, data: [1, 2] }, before), "InvalidArgument", /Uint8Array/],
    [() => flow({ ...after, width: 95 }, before), "InvalidArgument", /6144 samples/],
    [() => flow({ ...after, stride: 288 }, before), "InvalidArgument", /`color`/],
    [() => flow(gray({ data: new Uint8Array(9) }), before), "InvalidArgument", /9/],
    [() => flow(gray({ stride: 2 ** 31 }), before), "InvalidArgument", /stride|2147483648/],
    [() => flow(gray({ width: NaN }), before), "InvalidArgument", /`width`/],
    [() => flow(gray({ width: 0 }), before), "InvalidArgument", /no samples/],
    [() => flow(gray({ width: 1e5 }), before), "LimitExceeded", /65536/],
    [() => flow(gray({ bitDepth: 10 }), before), "InvalidArgument", /Uint16Array/],
    [() => flow(before, after, { presets: "fast" }), "InvalidArgument", /`presets`/],
    [() => flow(before, after, null), "InvalidArgument", /options/],
    [() => motion(after, before, { block: 7 }), "InvalidArgument", /7/],
    [() => motion(after, before, { range: -1 }), "InvalidArgument", /`range`/],
    [() => motion(after, before, { range: 9999 }), "LimitExceeded", /9999/],
    [() => motion(after, before, { subpel: 3 }), "InvalidArgument", /1, 2, 4/],
    [() => decode("photo.jpg"), "InvalidArgument", /typed array/],
    [() => decode(new Uint8Array(0)), "InvalidData", /JPEG|empty/],
    [() => decode(new TextEncoder().encode("<html>")), "InvalidData", /not a JPEG/],
    [() => decode(jpeg.subarray(0, jpeg.length >> 1), { strict: true }), "InvalidData", /damaged/],
    [() => decode(jpeg, { maxPixels: 100 }), "LimitExceeded", /333x250/],
    [() => decode(jpeg, { resize: { width: 9 } }), "InvalidArgument", /`height`/],
    [async () => new Engine({ prefer: "cuda" }), "InvalidArgument", /webgpu/],
  ];
  for (const [call, kind, message] of cases) {
    await assert.rejects(call, MacroblockError);
    await assert.rejects(call, { kind, message });
  }
  assertExpected(await motion(...jobs[0].inputs), jobs[0]);
});

test("an engine that asks for WebAssembly has no fallback, and opens again after closing", async () => {
  const engine = new Engine({ prefer: "wasm" });
  const [first, , second] = await Promise.all([
    engine.motion(after, before),
    engine.close(),
    engine.motion(after, before),
  ]);
  assert.deepEqual(first, second);
  assert.deepEqual(await engine.status(), { backend: "wasm", device: "simd128, 1 thread" });
});
