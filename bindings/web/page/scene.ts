import type { Pixels } from "../lib/index.js";
import { call } from "./remote.js";
import type { Source } from "./source.js";

const [WIDTH, HEIGHT] = [768, 432];
/** The ball would leave the picture after this frame, so the scene then runs backwards. */
const LAST_FRAME = 34;

const frames: Pixels[] = [];

async function frameAt(time: number): Promise<ImageData> {
  const { data } = (frames[time] ??= await call("scene", time, WIDTH, HEIGHT));
  const image = new ImageData(WIDTH, HEIGHT);
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0; at < pixels.length; at++) pixels[at] = 0xff000000 | (0x010101 * data[at]);
  return image;
}

/** The scene of `macroblock demo`. */
export function openScene(): Source {
  let count = 0;
  const timeOf = (n: number): number => LAST_FRAME - Math.abs(LAST_FRAME - (n % (2 * LAST_FRAME)));
  return {
    name: "Generated scene",
    interval: 1000 / 20,
    async next() {
      const [before, now] = [timeOf(count), timeOf(++count)];
      return { previous: await frameAt(before), current: await frameAt(now), position: `${now}` };
    },
  };
}
