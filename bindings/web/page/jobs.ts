// What the worker does for the page. All of it goes through the package's public calls.

import { demoFrame, Engine } from "../lib/index.js";
import type { BackendName, Flow, MotionField, Pixels, Placement } from "../lib/index.js";

export type View = "arrows" | "flow" | "residual";

export interface Pair {
  previous: ImageData;
  current: ImageData;
}

export interface Measurement {
  view: View;
  result: (MotionField | Flow) & Placement;
  milliseconds: number;
}

export type Task = "motion" | "flow" | "jpeg";

/** Where one backend could not do the task itself, it has no time. */
export interface Comparison {
  milliseconds: Partial<Record<BackendName, number>>;
  fallback?: string;
  bytes: number;
  differences: number;
}

/** Each backend is timed for at least this long, after a run that compiles and allocates. */
const TIMING_MILLISECONDS = 300;

const engines = { webgpu: new Engine({ prefer: "webgpu" }), wasm: new Engine({ prefer: "wasm" }) };

export const jobs = {
  /** What the package would choose, and what there is of WebGPU. */
  async survey(): Promise<{ chosen: Placement; webgpu: Placement }> {
    const automatic = new Engine();
    const chosen = await automatic.status();
    await automatic.close();
    return { chosen, webgpu: await engines.webgpu.status() };
  },

  scene(time: number, width: number, height: number): Promise<Pixels> {
    return demoFrame(time, width, height);
  },

  async measure(backend: BackendName, view: View, pair: Pair): Promise<Measurement> {
    const [engine, started] = [engines[backend], performance.now()];
    const result = await (view === "flow"
      ? engine.flow(pair.current, pair.previous)
      : engine.motion(pair.current, pair.previous, { residual: view === "residual" }));
    return { view, result, milliseconds: performance.now() - started };
  },

  async compare(task: Task, { current, previous }: Pair): Promise<Comparison> {
    const file = task === "jpeg" ? await encode(current) : undefined;
    const run = (engine: Engine): Promise<Placement> => {
      if (file) return engine.decode(file);
      return task === "flow" ? engine.flow(current, previous) : engine.motion(current, previous);
    };
    const [gpu, wasm] = [await time(engines.webgpu, run), await time(engines.wasm, run)];
    const [ours, theirs] = [bytesOf(wasm.result), bytesOf(gpu.result)];
    const counts = ours.map((array, index) => countDifferences(array, theirs[index]));
    return {
      milliseconds: { webgpu: gpu.milliseconds, wasm: wasm.milliseconds },
      fallback: gpu.result.fallback,
      bytes: ours.reduce((sum, array) => sum + array.length, 0),
      differences: counts.reduce((sum, count) => sum + count),
    };
  },
};

async function time(
  engine: Engine,
  run: (engine: Engine) => Promise<Placement>,
): Promise<{ result: Placement; milliseconds?: number }> {
  let result = await run(engine);
  const [started, times] = [performance.now(), [] as number[]];
  while (result.fallback === undefined && performance.now() - started < TIMING_MILLISECONDS) {
    const before = performance.now();
    result = await run(engine);
    times.push(performance.now() - before);
  }
  if (result.fallback !== undefined) return { result };
  return { result, milliseconds: times.sort((a, b) => a - b)[times.length >> 1] };
}

async function encode(image: ImageData): Promise<ArrayBuffer> {
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return (await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 })).arrayBuffer();
}

function bytesOf(result: object): Uint8Array[] {
  const arrays = Object.values(result).filter((value) => ArrayBuffer.isView(value));
  return arrays.map((array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
}

function countDifferences(a: Uint8Array, b: Uint8Array): number {
  return a.reduce((count, byte, at) => count + Number(byte !== b[at]), 0);
}
