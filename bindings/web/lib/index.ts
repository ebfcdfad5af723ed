// Block motion, dense flow and JPEG decoding, with the same bytes from WebGPU and WebAssembly.

import { scene } from "../wasm/macroblock.js";
import { Engine } from "./engine.js";
import { asError, invalid } from "./error.js";
import { load } from "./module.js";
import type {
  DecodeOptions,
  Flow,
  FlowOptions,
  Frame,
  JpegFile,
  MotionField,
  MotionOptions,
  Picture,
  Pixels,
  Placement,
} from "./types.js";

export { Engine } from "./engine.js";
export { type ErrorKind, MacroblockError } from "./error.js";
export type * from "./types.js";

const shared = new Engine();

/** Finds where each block of `current` lies in `reference`. See {@link MotionOptions}. */
export function motion(
  current: Frame,
  reference: Frame,
  options?: MotionOptions,
): Promise<MotionField & Placement> {
  return shared.motion(current, reference, options);
}

/** Finds where each pixel of `first` lies in `second`. See {@link FlowOptions}. */
export function flow(
  first: Frame,
  second: Frame,
  options?: FlowOptions,
): Promise<Flow & Placement> {
  return shared.flow(first, second, options);
}

/** Decodes a JPEG file, to the bytes of libjpeg-turbo. See {@link DecodeOptions}. */
export function decode(file: JpegFile, options?: DecodeOptions): Promise<Picture & Placement> {
  return shared.decode(file, options);
}

/** Where {@link motion}, {@link flow} and {@link decode} run, and why if that is not WebGPU. */
export function status(): Promise<Placement> {
  return shared.status();
}

/** Frame number `time` of the grey scene that `macroblock demo` shows. */
export async function demoFrame(time: number, width = 640, height = 360): Promise<Pixels> {
  if (![time, width, height].every((number) => number === number >>> 0)) {
    throw invalid("the time and the size must be whole numbers");
  }
  await load();
  try {
    return { data: scene(width, height, time), width, height };
  } catch (error) {
    throw asError(error);
  }
}
