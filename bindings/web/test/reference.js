// Jobs, with the results of the command line that MACROBLOCK names.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { unzipSync } from "fflate";

import { demoFrame } from "../dist/lib/index.js";

export const scratch = mkdtempSync(join(tmpdir(), "macroblock-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

const SAMPLES = fileURLToPath(new URL("../../../tests/compat/v0_1/data/", import.meta.url));
const [WIDTH, HEIGHT] = [150, 91];

export function ffmpeg(line) {
  execFileSync("ffmpeg", ["-v", "error", "-y", ...line.split(" ")], { cwd: scratch });
}

function cli(...words) {
  const options = { cwd: scratch, encoding: "utf8" };
  const run = spawnSync(process.env.MACROBLOCK, [...words, "-q", "--backend", "cpu"], options);
  // Status 3 is a damaged picture.
  assert.ok([0, 3].includes(run.status), run.error ?? run.stderr);
}

/** The data of a NumPy array, without its header. */
function dataOf(npy) {
  return Buffer.from(npy).subarray(10 + Buffer.from(npy).readUInt16LE(8));
}

function archive(name) {
  const members = Object.entries(unzipSync(readFileSync(join(scratch, name))));
  return Object.fromEntries(members.map(([name, npy]) => [name.slice(0, -4), dataOf(npy)]));
}

/** Two frames, and the files that hold them. */
async function makePair(kind) {
  const [frames, files] = [[], []];
  for (const time of [3, 4]) {
    const { data: gray } = await demoFrame(time, WIDTH, HEIGHT);
    const colour = (at) => [gray[at], 255 - gray[at] / 2, (gray[at] * at) % 97];
    const [data, magic, most] = {
      gray: () => [gray, "P5", 255],
      deep: () => [Uint16Array.from(gray, (level, at) => 256 * level + (at % 251)), "P5", 65535],
      rgb: () => [Uint8Array.from([...gray.keys()].flatMap(colour)), "P6", 255],
    }[kind]();
    const bytes = Buffer.from(data.slice().buffer);
    const header = Buffer.from(`${magic} ${WIDTH} ${HEIGHT} ${most}\n`);
    files.push(`${kind}${time}.${kind === "rgb" ? "ppm" : "pgm"}`);
    writeFileSync(
      join(scratch, files.at(-1)),
      Buffer.concat([header, most > 255 ? bytes.swap16() : bytes]),
    );
    frames.push({ data, width: WIDTH, height: HEIGHT });
  }
  return { frames, files };
}

function motionJob({ frames, files }, options, flags) {
  const residual = options.residual ? ["--residual", "residual.npz"] : [];
  cli("motion", ...files, ...flags.split(" ").filter(Boolean), ...residual, "-o", "motion.npz");
  const { vectors, cost, zero_cost, texture, confidence, inconsistency } = archive("motion.npz");
  const expected = { vectors, cost, zeroCost: zero_cost, texture, confidence };
  if (options.consistency) expected.inconsistency = inconsistency;
  if (options.residual) expected.residual = archive("residual.npz").y;
  const name = `motion ${files[0]} ${flags}`;
  return { name, call: "motion", inputs: [frames[1], frames[0], options], expected };
}

function flowJob({ frames, files }, options, flags) {
  cli("flow", ...files, ...flags.split(" ").filter(Boolean), "-o", "flow.npz");
  const arrays = archive("flow.npz");
  const expected = { vectors: arrays.flow, confidence: arrays.confidence };
  if (options.bothDirections) {
    Object.assign(expected, {
      occlusion: arrays.occlusion.map((isSet) => 255 * isSet),
      "reverse.vectors": arrays.reverse_flow,
      "reverse.occlusion": arrays.reverse_occlusion.map((isSet) => 255 * isSet),
    });
  }
  return {
    name: `flow ${files[0]} ${flags}`,
    call: "flow",
    inputs: [...frames, options],
    expected,
  };
}

function decodeJob(path, options, flags, hostOnly) {
  cli("decode", path, ...flags.split(" ").filter(Boolean), "-o", "picture.npy");
  const expected = { data: dataOf(readFileSync(join(scratch, "picture.npy"))) };
  const inputs = [new Uint8Array(readFileSync(path)), { color: "rgb", ...options }];
  return { name: `decode ${path} ${flags}`, call: "decode", inputs, expected, hostOnly };
}

/** A photograph's stand-in, the same with Exif orientation 6, and the same cut short. */
function makeJpegFiles() {
  ffmpeg("-f lavfi -i mandelbrot=size=333x250 -frames:v 1 -pix_fmt yuvj420p photo.jpg");
  const paths = ["photo.jpg", "turned.jpg", "cut.jpg"].map((name) => join(scratch, name));
  const file = readFileSync(paths[0]);
  const exif = "ffe100224578696600004d4d002a00000008000101120003000000010006000000000000";
  const turned = [file.subarray(0, 2), Buffer.from(exif, "hex"), file.subarray(2)];
  writeFileSync(paths[1], Buffer.concat(turned));
  writeFileSync(paths[2], file.subarray(0, file.length >> 1));
  return paths;
}

export async function makeJobs() {
  const [gray, deep, rgb] = [await makePair("gray"), await makePair("deep"), await makePair("rgb")];
  const [photo, turned, cut] = makeJpegFiles();
  const crop = { x: 21, y: 10, width: 99, height: 70 };
  return [
    motionJob(gray, {}, ""),
    motionJob(rgb, {}, ""),
    motionJob(deep, { preset: "fast", residual: true }, "--preset fast"),
    motionJob(
      gray,
      { block: 8, lambda: 50, consistency: true, residual: true },
      "--block 8 --lambda 50 --consistency",
    ),
    motionJob(
      gray,
      { search: "exhaustive", block: "16x8", range: 5, subpel: 2, metric: "satd", region: crop },
      "--search exhaustive --block 16x8 --range 5 --subpel 2 --metric satd --region 21,10,99,70",
    ),
    flowJob(rgb, {}, ""),
    flowJob(deep, { preset: "fast", bothDirections: true }, "--preset fast --both-directions"),
    decodeJob(photo, {}, ""),
    decodeJob(turned, {}, ""),
    decodeJob(turned, { color: "gray", orientation: "stored" }, "--gray --orientation stored"),
    decodeJob(photo, { scale: 0.5, crop }, "--scale 1/2 --crop 21,10,99,70"),
    decodeJob(photo, { resize: { width: 64, height: 64 }, fit: "pad" }, "--resize 64x64 --fit pad"),
    ...["422", "444", "cmyk"].map((name) => decodeJob(`${SAMPLES}${name}.jpg`, {}, "")),
    decodeJob(`${SAMPLES}progressive.jpg`, {}, "", /progressive/),
    decodeJob(`${SAMPLES}arithmetic.jpg`, {}, "", /arithmetic/),
    decodeJob(cut, {}, "", /cannot decode on the device/),
  ];
}

export function assertExpected(result, { name, expected }) {
  for (const [path, bytes] of Object.entries(expected)) {
    const array = path.split(".").reduce((value, key) => value[key], result);
    const found = Buffer.from(array.buffer, array.byteOffset, array.byteLength);
    assert.ok(
      bytes.length > 0 && found.equals(bytes),
      `${name}: ${path} is not the command line's`,
    );
  }
}

/** Checks that no case failed, and that each of `operations` had one that passed. */
export function assertConforms({ cases }, operations) {
  assert.deepEqual(
    cases.filter(({ outcome }) => outcome === "failed"),
    [],
  );
  const passed = cases.filter(({ outcome }) => outcome === "passed");
  for (const operation of ["pyramid", "exhaustive", "flow", "idct", "picture", ...operations]) {
    assert.ok(
      passed.some(({ name }) => name.startsWith(operation)),
      operation,
    );
  }
}
