// Takes a copy of each input before a call returns, so that the caller may then change or close it.

import { invalid, MacroblockError } from "./error.js";
import type { Color, Frame, JpegFile, Pixels } from "./types.js";

/** What the module takes. It checks the numbers. */
export interface Samples extends Pixels {
  readonly data: Uint8Array<ArrayBuffer> | Uint16Array<ArrayBuffer>;
  /** As in Exif. */
  readonly orientation?: number;
}

const COLOR_BY_SAMPLES: Partial<Record<number, Color>> = { 1: "gray", 3: "rgb", 4: "rgba" };

/** For each quarter turn clockwise, the Exif orientation without and with a flip after it. */
const ORIENTATIONS = [
  [1, 2],
  [6, 5],
  [3, 4],
  [8, 7],
];

/** The memory of the last pair of frames. Fresh memory would cost more than the copy does. */
let spare: ArrayBuffer[] = [];

function borrow(bytes: number): ArrayBuffer {
  const index = spare.findIndex((buffer) => buffer.byteLength === bytes);
  return index < 0 ? new ArrayBuffer(bytes) : spare.splice(index, 1)[0];
}

/** Lets later copies use the memory of frames that are done with. */
export function recycle(frames: Samples[]): void {
  spare = frames.map(({ data }) => data.buffer);
}

/** The name of a built-in type. Unlike `instanceof`, it also knows the objects of other windows. */
function typeOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export async function copyFrame(frame: Frame): Promise<Samples> {
  if (typeOf(frame) === "VideoFrame") return copyVideoFrame(frame as VideoFrame);
  const { data, width, height, color, stride, bitDepth } = Object(frame) as Pixels;
  const type = typeOf(data);
  if (!["Uint8Array", "Uint8ClampedArray", "Uint16Array"].includes(type)) {
    throw invalid(
      "a frame is an ImageData, a VideoFrame, or { data, width, height } with a Uint8Array or Uint16Array",
    );
  }
  if (color === undefined && stride !== undefined && stride >= 3 * width) {
    throw invalid(`a stride of ${stride} has room for ${width} colour pixels; give \`color\``);
  }
  const implied = stride === undefined ? COLOR_BY_SAMPLES[data.length / (width * height)] : "gray";
  if ((color ?? implied) === undefined) {
    throw invalid(
      `${data.length} samples are not ${width}x${height} gray, rgb or rgba pixels; give \`color\` or \`stride\``,
    );
  }
  const buffer = borrow(data.byteLength);
  const copy = type === "Uint16Array" ? new Uint16Array(buffer) : new Uint8Array(buffer);
  copy.set(data);
  return { data: copy, width, height, color: color ?? implied, stride, bitDepth };
}

async function copyVideoFrame(original: VideoFrame): Promise<Samples> {
  if (original.visibleRect === null) throw invalid("the VideoFrame is closed");
  const { width, height } = original.visibleRect;
  const { rotation = 0, flip = false } = original as { rotation?: number; flip?: boolean };
  const frame = original.clone();
  try {
    // The browser has to convert a frame whose layout it cannot name.
    const options: VideoFrameCopyToOptions = frame.format === null ? { format: "RGBX" } : {};
    const stored: string = frame.format ?? "RGBX";
    const buffer = borrow(frame.allocationSize(options));
    const [{ offset, stride }] = await frame.copyTo(buffer, options);
    const bitDepth = Number(/P(\d+)$/.exec(stored)?.[1] ?? 8);
    const [Samples, bytes] = bitDepth > 8 ? [Uint16Array, 2] : [Uint8Array, 1];
    return {
      data: new Samples(buffer, offset, (stride * height) / bytes),
      width,
      height,
      color: stored.startsWith("RGB") ? "rgba" : stored.startsWith("BGR") ? "bgra" : "gray",
      stride: stride / bytes,
      bitDepth,
      orientation: ORIENTATIONS[rotation / 90][Number(flip)],
    };
  } catch (cause) {
    const message = `cannot read the VideoFrame: ${(cause as Error).message}`;
    throw new MacroblockError("Unsupported", message, { cause });
  } finally {
    frame.close();
  }
}

export async function copyFile(file: JpegFile): Promise<Uint8Array> {
  if (ArrayBuffer.isView(file)) {
    return new Uint8Array(file.buffer, file.byteOffset, file.byteLength).slice();
  }
  if (typeOf(file) === "ArrayBuffer") return new Uint8Array(file as ArrayBuffer).slice();
  if (/^(Blob|File)$/.test(typeOf(file))) return new Uint8Array(await (file as Blob).arrayBuffer());
  throw invalid("a JPEG file is a typed array, an ArrayBuffer or a Blob");
}
