/** How the samples of a pixel lie side by side. Alpha is ignored. */
export type Color = "gray" | "rgb" | "bgr" | "rgba" | "bgra";

/** A frame in a typed array, row after row from the top. An `ImageData` is one. */
export interface Pixels {
  readonly data: Uint8Array | Uint8ClampedArray | Uint16Array;
  readonly width: number;
  readonly height: number;
  /**
   * By default `gray`, `rgb` or `rgba`, whichever fills `data` exactly. With a `stride` the default
   * is `gray`, and there is none if a row has room for colour.
   */
  readonly color?: Color;
  /** Elements of `data` from the start of one row to that of the next. */
  readonly stride?: number;
  /** The bits in use in a `Uint16Array`, from 9 to the default of 16. */
  readonly bitDepth?: number;
}

/** Motion is measured on luma: as a `VideoFrame` stores it, or the BT.601 luma of RGB. */
export type Frame = Pixels | ImageData | VideoFrame;

/** The bytes of a JPEG file. */
export type JpegFile = ArrayBufferView | ArrayBuffer | Blob;

export interface Size {
  width: number;
  height: number;
}

export interface Rectangle extends Size {
  x: number;
  y: number;
}

export type Preset = "fast" | "balanced" | "accurate";
export type BlockSide = 4 | 8 | 16 | 32 | 64;

export interface MotionOptions {
  /** The true motion, which is the default; or the lowest cost in a window. */
  search?: "pyramid" | "exhaustive";
  /** How much time the pyramid search spends. The default is `balanced`. */
  preset?: Preset;
  /** The default is 16. A side is at most twice the other. */
  block?: BlockSide | `${BlockSide}x${BlockSide}`;
  /** The longest motion in pixels each way: by default 4,096 for `pyramid`, and otherwise 16. */
  range?: number;
  /** Steps in a pixel: by default 4 for `pyramid`, and otherwise 1. */
  subpel?: 1 | 2 | 4;
  /** How the error of a match is measured. The default is `sad`. */
  metric?: "sad" | "satd";
  /** `pyramid`: smoothness in percent, 100 by default. `exhaustive`: the cost of a vector's bit. */
  lambda?: number;
  /** Searches only for the blocks that touch this rectangle. */
  region?: Rectangle;
  /** Also searches the other way, and lowers the confidence where the two disagree. */
  consistency?: boolean;
  /** Also gives the current frame's luma less its prediction. */
  residual?: boolean;
}

/** The motion of a frame's blocks. Arrays hold them row after row. */
export interface MotionField extends Size {
  columns: number;
  rows: number;
  block: Size;
  /** The corner of the first block: 0, 0 without a `region`. */
  origin: { x: number; y: number };
  /** x and y for each block, in pixels right and down to its match in the reference. */
  vectors: Float32Array<ArrayBuffer>;
  /** The error of the match. */
  cost: Uint32Array<ArrayBuffer>;
  /** The error without motion. */
  zeroCost: Uint32Array<ArrayBuffer>;
  /** The block's error against itself moved a pixel right, plus a pixel down. */
  texture: Uint32Array<ArrayBuffer>;
  /** From 0 to 1. */
  confidence: Float32Array<ArrayBuffer>;
  /** With `consistency`: |x| + |y| of the vector plus the reverse one, in pixels. */
  inconsistency?: Float32Array<ArrayBuffer>;
  /** With `residual`: a value for each pixel, in 32 bits if the frames have more than 8. */
  residual?: Int16Array<ArrayBuffer> | Int32Array<ArrayBuffer>;
}

export interface FlowOptions {
  /** The default is `balanced`. */
  preset?: Preset;
  /** Also gives the reverse flow, and the occlusion of both frames. */
  bothDirections?: boolean;
}

/** The motion of a frame's pixels. Arrays hold them row after row. */
export interface Flow extends Size {
  /** x and y for each pixel of the first frame, to where it lies in the second. */
  vectors: Float32Array<ArrayBuffer>;
  /** From 0 to 1. */
  confidence: Float32Array<ArrayBuffer>;
  /** With `bothDirections`: 255 for the pixels that the other frame does not show. */
  occlusion?: Uint8Array<ArrayBuffer>;
  /** With `bothDirections`: from the second frame to the first. */
  reverse?: Flow;
}

export interface DecodeOptions {
  /** The default is `rgba`, which suits `new ImageData(data, width, height)`. */
  color?: Exclude<Color, "bgra">;
  /** By default the picture is turned as its Exif orientation says. */
  orientation?: "upright" | "stored";
  /** Scaling comes first, then `crop`, then `resize`. */
  scale?: 1 | 0.5 | 0.25 | 0.125;
  /** Keeps only this rectangle of the upright picture. */
  crop?: Rectangle;
  /** Resizes with an antialiased bicubic filter. */
  resize?: Size;
  /** What `resize` does to a picture of another shape. The default is `stretch`. */
  fit?: "stretch" | "crop" | "pad";
  /** Makes every warning an error. */
  strict?: boolean;
  /** Refuses a larger picture. The default, and the most, is 2^28. */
  maxPixels?: number;
}

/** A decoded picture. It is also a {@link Frame}. */
export interface Picture extends Size {
  data: Uint8ClampedArray<ArrayBuffer>;
  color: Exclude<Color, "bgra">;
  /** The damage that the picture was decoded in spite of. */
  warnings: string[];
  /** Whether some pixels are lost or guessed. */
  damaged: boolean;
}

export type BackendName = "webgpu" | "wasm";

/** Where work runs, or ran. */
export interface Placement {
  backend: BackendName;
  device: string;
  /** Why it is not on WebGPU, unless `wasm` was asked for. */
  fallback?: string;
}

export interface EngineOptions {
  /**
   * `auto`, the default, takes WebGPU unless its adapter is a software one. `webgpu` takes that too.
   * Both fall back to WebAssembly. `wasm` never touches the GPU.
   */
  prefer?: "auto" | BackendName;
}

export interface VerifyOptions {
  /** Keeps the small cases. */
  quick?: boolean;
  /** Keeps the cases whose name contains this. */
  only?: string;
}

/** What became of one conformance case. */
export interface CaseResult {
  name: string;
  outcome: "passed" | "unsupported" | "failed";
  message?: string;
}

export interface Verification extends Placement {
  cases: CaseResult[];
}
