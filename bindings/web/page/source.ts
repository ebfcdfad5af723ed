// Where pairs of frames come from. An error's message is a sentence for the visitor.

import { contextOf, resize } from "./dom.js";
import type { Pair } from "./jobs.js";

export interface Source {
  readonly name: string;
  /** The least milliseconds from one pair to the next, while playing. */
  readonly interval: number;
  /** The next pair. With `isStep` the source is paused, and moves on by one frame. */
  next(isStep: boolean): Promise<Pair & { position: string }>;
  pause?(): void;
  close?(): void;
}

/** Larger frames are shrunk to this side, so that they stay live on any device. */
const LONGEST_SIDE = 960;

const context = contextOf(document.createElement("canvas"), { willReadFrequently: true });

/** The pixels of an image that has this size, shrunk if need be. */
export function capture(image: CanvasImageSource, width: number, height: number): ImageData {
  const zoom = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  const [across, down] = [width, height].map((side) => Math.max(1, Math.round(side * zoom)));
  resize(context.canvas, across, down);
  context.fillRect(0, 0, across, down);
  context.imageSmoothingQuality = "medium";
  context.drawImage(image, 0, 0, across, down);
  return context.getImageData(0, 0, across, down);
}
