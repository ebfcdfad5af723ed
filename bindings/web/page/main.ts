// Connects the page's controls to the player.

import type { BackendName } from "../lib/index.js";
import { compareBackends } from "./compare.js";
import { element, inMilliseconds, sentence, write } from "./dom.js";
import type { View } from "./jobs.js";
import { forgetScale, paint } from "./paint.js";
import { openPictures, readStill, type Still } from "./pictures.js";
import { Player } from "./player.js";
import { call } from "./remote.js";
import { openScene } from "./scene.js";
import type { Source } from "./source.js";
import { openCamera, openVideo } from "./video.js";

const VIEWS: View[] = ["arrows", "flow", "residual"];

const filePicker = element("files", HTMLInputElement);
/** A picture that waits for its partner. */
let heldStill: Still | undefined;
/** Counts the requests for a source, so that a slow one does not replace a later one. */
let requests = 0;
let repaint: (() => void) | undefined;
/** A running mean, since the time of each frame would be too restless to read. */
let meanTime: number | undefined;

const player = new Player({
  show(source, moment, measurement) {
    repaint = () => {
      paint(moment.current, measurement);
    };
    repaint();
    const { milliseconds, result } = measurement;
    meanTime = Math.min(0.85 * (meanTime ?? milliseconds) + 0.15 * milliseconds, 2 * milliseconds);
    element("waiting", HTMLElement).hidden = true;
    write("source", source.name);
    write("frame", `${moment.position}, at ${result.width}×${result.height}`);
    write("device", result.device);
    write("time", `${inMilliseconds(meanTime)} a frame`);
    if (result.fallback) withdrawWebGpu(result.fallback);
  },
  fail(error) {
    say(error.message);
    showTransport();
  },
});

function radio(value: View | BackendName): HTMLInputElement {
  return document.querySelector(`input[value=${value}]`) as HTMLInputElement;
}

function choose(choice: { view?: View; backend?: BackendName }): void {
  for (const value of Object.values(choice)) radio(value).checked = true;
  meanTime = undefined;
  player.choose(choice);
}

/** WebAssembly keeps the picture moving while WebGPU compiles its shaders and takes its test. */
async function chooseWebGpu(): Promise<void> {
  radio("webgpu").checked = true;
  write("preparing", "WebGPU is getting ready…");
  try {
    const { moment, view } = player;
    if (moment) await call("measure", "webgpu", view, moment);
    if (radio("webgpu").checked) choose({ backend: "webgpu" });
  } catch (error) {
    withdrawWebGpu((error as Error).message);
  }
  write("preparing", "");
}

function say(message: string): void {
  write("message", message);
  element("message", HTMLElement).scrollIntoView({ block: "nearest" });
}

function withdrawWebGpu(fallback: string): void {
  write("fallback", `${sentence(fallback)} WebAssembly does the work, with the same results.`);
  radio("webgpu").disabled = true;
  choose({ backend: "wasm" });
}

function showTransport(): void {
  write("play", player.isPlaying ? "Pause" : "Play");
}

function setPlaying(isPlaying: boolean): void {
  player.setPlaying(isPlaying);
  showTransport();
}

function step(): void {
  player.step();
  showTransport();
}

/** The present source goes on until the new one has given its first pair. */
async function changeSource(open: () => Source | Promise<Source>): Promise<void> {
  const request = ++requests;
  let source: Source | undefined;
  write("message", "");
  try {
    source = await open();
    const first = await source.next(false);
    if (request !== requests) throw new Error("A later source has taken its place.");
    meanTime = heldStill = undefined;
    forgetScale();
    player.play(source, first);
    showTransport();
  } catch (error) {
    source?.close?.();
    if (request === requests) say((error as Error).message);
  }
}

async function openFiles(files: File[]): Promise<Source> {
  const tooMany = new Error("Choose one video, or two pictures.");
  if (files.length > 2) throw tooMany;
  files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const stills = heldStill && files.length === 1 ? [heldStill] : [];
  heldStill = undefined;
  for (const file of files) {
    const still = await readStill(file);
    if (still) stills.push(still);
    else if (file.type.startsWith("image/"))
      throw new Error(`This browser cannot read “${file.name}”.`);
    else if (files.length === 1) return openVideo(file);
    else throw tooMany;
  }
  if (stills.length === 2) return openPictures(stills[0], stills[1]);
  heldStill = stills[0];
  throw new Error(`“${heldStill.name}” is the first picture. Now open or drop the second.`);
}

function takeFiles(list: FileList | null | undefined): void {
  const files = [...(list ?? [])];
  if (files.length > 0) void changeSource(() => openFiles(files));
}

/** The player rests meanwhile, since its work would count in the times. */
async function compare(button: HTMLButtonElement): Promise<void> {
  const { moment, isPlaying } = player;
  // A button that is really disabled would lose the keyboard's focus.
  if (!moment || button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  setPlaying(false);
  try {
    await compareBackends(moment);
  } catch (error) {
    write("verdict", sentence((error as Error).message));
  }
  if (isPlaying) setPlaying(true);
  button.ariaDisabled = "false";
}

function onClick(id: string, action: (button: HTMLButtonElement) => unknown): void {
  const button = element(id, HTMLButtonElement);
  button.onclick = () => void action(button);
}

onClick("play", () => {
  setPlaying(!player.isPlaying);
});
onClick("step", step);
onClick("open", () => {
  filePicker.click();
});
onClick("camera", () => changeSource(openCamera));
onClick("scene", () => changeSource(openScene));
onClick("compare", compare);

element("views", HTMLElement).onchange = ({ target }) => {
  choose({ view: (target as HTMLInputElement).value as View });
};
element("backends", HTMLElement).onchange = () => {
  if (radio("webgpu").checked) void chooseWebGpu();
  else choose({ backend: "wasm" });
};
filePicker.onchange = () => {
  takeFiles(filePicker.files);
  // Otherwise the same file could not be chosen twice.
  filePicker.value = "";
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && !(event.target instanceof HTMLButtonElement))
    setPlaying(!player.isPlaying);
  else if (event.key === ".") step();
  else if (/^[123]$/.test(event.key)) choose({ view: VIEWS[Number(event.key) - 1] });
  else return;
  event.preventDefault();
};

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = ({ relatedTarget }) => {
  if (!relatedTarget) document.body.classList.remove("dragging");
};
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  takeFiles(event.dataTransfer?.files);
};
window.onresize = () => repaint?.();

try {
  const { chosen, webgpu } = await call("survey");
  // A browser may have restored the controls of an earlier visit.
  choose({ view: "arrows", backend: "wasm" });
  if (webgpu.fallback) withdrawWebGpu(webgpu.fallback);
  else if (chosen.fallback) write("fallback", sentence(chosen.fallback));
  if (requests === 0) await changeSource(openScene);
  if (chosen.backend === "webgpu") await chooseWebGpu();
} catch (error) {
  write("waiting", `The demo cannot start: ${(error as Error).message}.`);
}
