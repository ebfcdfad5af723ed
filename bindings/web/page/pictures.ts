import { capture, type Source } from "./source.js";

export interface Still {
  name: string;
  size: string;
  image: ImageData;
}

/** Reads a picture, or gives nothing if the browser does not know the file as one. */
export async function readStill(file: File): Promise<Still | undefined> {
  const bitmap = await createImageBitmap(file).catch(() => undefined);
  if (!bitmap) return undefined;
  const { width, height } = bitmap;
  const image = capture(bitmap, width, height);
  bitmap.close();
  return { name: file.name, size: `${width}×${height}`, image };
}

/** Two pictures, which are shown in turn. */
export function openPictures(first: Still, second: Still): Source {
  if (first.image.width !== second.image.width || first.image.height !== second.image.height) {
    const sizes = `“${first.name}” is ${first.size}, but “${second.name}” is ${second.size}`;
    throw new Error(`The two pictures must have one size: ${sizes}.`);
  }
  let isSecond = false;
  return {
    name: `${first.name} and ${second.name}`,
    interval: 900,
    next() {
      isSecond = !isSecond;
      const [previous, current] = isSecond ? [first, second] : [second, first];
      const position = isSecond ? "1 to 2" : "2 to 1";
      return Promise.resolve({ previous: previous.image, current: current.image, position });
    },
  };
}
