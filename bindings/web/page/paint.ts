// Draws measurements at the screen's own resolution, with the colours of the command line.

import type { Flow, MotionField } from "../lib/index.js";
import { contextOf, element, resize, write } from "./dom.js";
import type { Measurement } from "./jobs.js";

/** The Middlebury wheel, clockwise from the right: each colour, and where it lies in 55 steps. */
const WHEEL = { red: 0, yellow: 15, lime: 21, cyan: 25, blue: 36, magenta: 49, "#f00": 55 };
/** The side of the picture of the wheel in which colours are looked up. */
const WHEEL_SIDE = 256;
/** Arrows are at least this many CSS pixels apart. */
const ARROW_SPACING = 14;
/** A residual of this many levels is black or white. */
const RESIDUAL_LIMIT = 32;

const screen = contextOf(element("picture", HTMLCanvasElement));
const key = contextOf(element("key", HTMLCanvasElement));
const layer = contextOf(document.createElement("canvas"));
const wheel = makeWheel();
const wheelPixels = wheel.getImageData(0, 0, WHEEL_SIDE, WHEEL_SIDE).data;
/** The speed, in pixels a frame, at the rim of the wheel. */
let rim: number | undefined;

/** Lets the next picture choose its scale afresh. */
export function forgetScale(): void {
  rim = undefined;
}

export function paint(frame: ImageData, { view, result }: Measurement): void {
  const { canvas } = screen;
  canvas.parentElement?.style.setProperty("--shape", `${frame.width} / ${frame.height}`);
  const zoom = Math.min(canvas.clientWidth / frame.width, canvas.clientHeight / frame.height);
  const scale = zoom * Math.min(devicePixelRatio, 2);
  resize(canvas, Math.ceil(frame.width * scale), Math.ceil(frame.height * scale));
  screen.setTransform(canvas.width / frame.width, 0, 0, canvas.height / frame.height, 0, 0);

  if ("residual" in result && result.residual) {
    show(residualImage(frame, result.residual));
    const ramp = key.createLinearGradient(0, 0, key.canvas.width, 0);
    ramp.addColorStop(0, "black");
    ramp.addColorStop(1, "white");
    key.fillStyle = ramp;
    key.fillRect(0, 0, key.canvas.width, key.canvas.height);
    const levels = `black and white are ±${RESIDUAL_LIMIT} levels`;
    write("caption", `What the blocks' motion cannot predict. Grey is a perfect match; ${levels}.`);
    return;
  }
  const fastest = followScale(result);
  key.drawImage(wheel.canvas, 0, 0, key.canvas.width, key.canvas.height);
  const speed = `${fastest.toFixed(0)} px a frame`;
  if (view === "flow") {
    show(flowImage(frame, result, fastest));
    write(
      "caption",
      `A vector for every pixel, grey where unsure. Hue is direction; full colour is ${speed}.`,
    );
  } else {
    show(frame);
    drawArrows(result as MotionField, fastest, zoom);
    write("caption", `Where each block goes, faint where unsure. A full arrow is ${speed}.`);
  }
}

function show(image: ImageData): void {
  resize(layer.canvas, image.width, image.height);
  layer.putImageData(image, 0, 0);
  screen.drawImage(layer.canvas, 0, 0);
}

function makeWheel(): CanvasRenderingContext2D {
  const [context, middle] = [contextOf(document.createElement("canvas")), WHEEL_SIDE / 2];
  resize(context.canvas, WHEEL_SIDE, WHEEL_SIDE);
  const hues = context.createConicGradient(0, middle, middle);
  for (const [colour, step] of Object.entries(WHEEL)) hues.addColorStop(step / 55, colour);
  const rest = context.createRadialGradient(middle, middle, 0, middle, middle, middle);
  rest.addColorStop(0, "#fff");
  rest.addColorStop(1, "#fff0");
  for (const gradient of [hues, rest]) {
    context.fillStyle = gradient;
    context.fillRect(0, 0, WHEEL_SIDE, WHEEL_SIDE);
  }
  return context;
}

/** Where a vector's colour starts in `wheelPixels`. The rim is at length 1. */
function colourAt(x: number, y: number): number {
  const reach = (WHEEL_SIDE / 2 - 1) / Math.max(1, Math.sqrt(x * x + y * y));
  return 4 * (((WHEEL_SIDE / 2 + y * reach) | 0) * WHEEL_SIDE + ((WHEEL_SIDE / 2 + x * reach) | 0));
}

/** Eases towards a speed that covers nearly all sure vectors, so that colours do not flicker. */
function followScale({ vectors, confidence }: MotionField | Flow): number {
  const [speeds, step] = [[0], confidence.length > 10_000 ? 211 : 1];
  for (let at = 0; at < confidence.length; at += step) {
    if (confidence[at] > 0.3) speeds.push(Math.hypot(vectors[2 * at], vectors[2 * at + 1]));
  }
  speeds.sort((a, b) => a - b);
  // The arrows of a pan would run into each other if it lay at the end of the scale.
  const wanted = Math.max(3, 1.7 * speeds[speeds.length >> 1], speeds[(0.95 * speeds.length) | 0]);
  rim = rim === undefined ? wanted : rim + (wanted - rim) * (wanted > rim ? 0.3 : 0.08);
  return rim;
}

function residualImage(frame: ImageData, residual: Int16Array | Int32Array): ImageData {
  const image = new ImageData(frame.width, frame.height);
  const { data } = image;
  for (let at = 0; at < data.length; at += 4) {
    data[at] = data[at + 1] = data[at + 2] = 128 + residual[at >> 2] * (128 / RESIDUAL_LIMIT);
    data[at + 3] = 255;
  }
  return image;
}

/** Vectors point back to the previous frame, so both pictures turn them round. */
function flowImage(frame: ImageData, { vectors, confidence }: Flow, fastest: number): ImageData {
  const image = new ImageData(frame.width, frame.height);
  const [data, under] = [image.data, frame.data];
  for (let at = 0; at < data.length; at += 4) {
    const colour = colourAt(-vectors[at >> 1] / fastest, -vectors[(at >> 1) + 1] / fastest);
    // A little of the frame shows through, so that one can tell what moves; more where it is unsure.
    const opacity = 0.1 + Math.min(0.75, 2.5 * confidence[at >> 2]);
    const grey = (1 - opacity) * under[at + 1];
    data[at] = grey + opacity * wheelPixels[colour];
    data[at + 1] = grey + opacity * wheelPixels[colour + 1];
    data[at + 2] = grey + opacity * wheelPixels[colour + 2];
    data[at + 3] = 255;
  }
  return image;
}

/** `zoom` is the CSS pixels for each of the frame's. */
function drawArrows(field: MotionField, fastest: number, zoom: number): void {
  const { block, columns, rows, vectors, confidence } = field;
  const step = Math.ceil(ARROW_SPACING / (block.width * zoom));
  const [fullLength, pen] = [1.25 * step * block.width, 1.7 / zoom];
  screen.save();
  // The frame is dimmed, so that the arrows are the brightest thing in the picture.
  screen.fillStyle = "#080a1066";
  screen.fillRect(0, 0, field.width, field.height);
  Object.assign(screen, { lineWidth: pen, lineCap: "round", lineJoin: "round" });
  for (let row = step >> 1; row < rows; row += step) {
    for (let column = step >> 1; column < columns; column += step) {
      const at = row * columns + column;
      const [dx, dy] = [-vectors[2 * at], -vectors[2 * at + 1]];
      const speed = Math.hypot(dx, dy);
      const length = fullLength * Math.min(speed / fastest, 1.5);
      const [x, y] = [(column + 0.5) * block.width, (row + 0.5) * block.height];
      screen.globalAlpha = Math.min(1, 0.08 + 1.6 * confidence[at]);
      if (length < pen) {
        screen.fillStyle = "#fff8";
        screen.fillRect(x - pen / 2, y - pen / 2, pen, pen);
        continue;
      }
      const [cos, sin, head] = [dx / speed, dy / speed, Math.min(0.6 * length, 3 * pen)];
      const [tipX, tipY] = [x + (cos * length) / 2, y + (sin * length) / 2];
      const colour = colourAt(0.62 * cos, 0.62 * sin);
      screen.strokeStyle = `rgb(${wheelPixels.subarray(colour, colour + 3).join()})`;
      screen.beginPath();
      screen.moveTo(tipX - cos * length, tipY - sin * length);
      screen.lineTo(tipX, tipY);
      screen.moveTo(tipX - head * (cos + 0.6 * sin), tipY - head * (sin - 0.6 * cos));
      screen.lineTo(tipX, tipY);
      screen.lineTo(tipX - head * (cos - 0.6 * sin), tipY - head * (sin + 0.6 * cos));
      screen.stroke();
    }
  }
  screen.restore();
}
