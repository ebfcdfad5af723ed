// Video files and the webcam, both through a video element.

import type { Pair } from "./jobs.js";
import { capture, type Source } from "./source.js";

/** A step plays this slowly, so that it can stop at the very next frame. */
const STEP_RATE = 0.25;

const CAMERA_PROBLEMS: Partial<Record<string, string>> = {
  NotAllowedError: "The camera was refused. Allow it in this site's settings, and try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera cannot be started. Another program may be using it.",
};

class Video implements Source {
  readonly interval = 0;
  readonly #video = Object.assign(document.createElement("video"), {
    muted: true,
    playsInline: true,
  });
  #latest?: { image: ImageData; time: number };
  /** Ends the wait for a frame, with an error or, at the end of the file, with none. */
  #interrupt?: (error?: Error) => void;
  #isPaused = false;

  constructor(
    readonly name: string,
    private readonly media: string | MediaStream,
    private readonly failure: string,
  ) {
    const fail = (): void => this.#interrupt?.(new Error(failure));
    this.#video.onerror = fail;
    this.#video.onended = () => this.#interrupt?.();
    if (typeof media === "string") {
      this.#video.src = media;
      // A file that has only sound would never give a frame.
      this.#video.onloadeddata = () => {
        if (this.#video.videoWidth === 0) fail();
      };
    } else {
      this.#video.srcObject = media;
      for (const track of media.getTracks()) track.onended = fail;
    }
  }

  async next(isStep: boolean): Promise<Pair & { position: string }> {
    this.#isPaused = isStep;
    if (typeof this.media === "string") this.#video.playbackRate = isStep ? STEP_RATE : 1;
    // The first frame, and the first after the file starts again, have none before them.
    for (let restarts = 0; restarts < 3;) {
      const [previous, current] = [this.#latest, await this.#nextFrame()];
      this.#latest = current;
      if (!current) {
        // A file of two frames may be over before both were seen.
        if (++restarts > 1) this.#video.playbackRate = STEP_RATE;
      } else if (previous && current.time > previous.time && haveOneSize(previous, current)) {
        if (this.#isPaused) this.#video.pause();
        const position = `${current.time.toFixed(2)} s`;
        return { previous: previous.image, current: current.image, position };
      }
    }
    throw new Error(`“${this.name}” has fewer than two frames, so nothing in it moves.`);
  }

  /** The video has run on while its last frame was measured, so it is taken back to that frame. */
  pause(): void {
    this.#isPaused = true;
    if (this.#interrupt) return;
    this.#video.pause();
    if (typeof this.media === "string" && this.#latest) {
      this.#video.currentTime = this.#latest.time + 0.001;
    }
  }

  close(): void {
    this.#interrupt?.(new Error("The source was closed."));
    this.#video.srcObject = null;
    this.#video.removeAttribute("src");
    this.#video.load();
    if (typeof this.media === "string") URL.revokeObjectURL(this.media);
    else for (const track of this.media.getTracks()) track.stop();
  }

  /** Plays until a frame is shown, or the file ends. */
  async #nextFrame(): Promise<{ image: ImageData; time: number } | undefined> {
    const video = this.#video;
    if (video.error || (typeof this.media !== "string" && !this.media.active)) {
      throw new Error(this.failure);
    }
    let request = 0;
    try {
      return await new Promise((resolve, reject) => {
        this.#interrupt = (error) => {
          if (error) reject(error);
          else resolve(undefined);
        };
        request = video.requestVideoFrameCallback((_, { mediaTime }) => {
          resolve({ image: capture(video, video.videoWidth, video.videoHeight), time: mediaTime });
        });
        video.play().catch((error: unknown) => {
          if ((error as Error).name !== "AbortError") reject(new Error(this.failure));
        });
      });
    } finally {
      video.cancelVideoFrameCallback(request);
      this.#interrupt = undefined;
    }
  }
}

function haveOneSize(a: { image: ImageData }, b: { image: ImageData }): boolean {
  return a.image.width === b.image.width && a.image.height === b.image.height;
}

export function openVideo(file: File): Source {
  const failure = `This browser cannot play “${file.name}”. Try an MP4 or WebM video, or two pictures.`;
  return new Video(file.name, URL.createObjectURL(file), failure);
}

export async function openCamera(): Promise<Source> {
  if (!("mediaDevices" in navigator)) throw new Error("The camera needs HTTPS or localhost.");
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 960 } });
    return new Video("Webcam", stream, "The camera has stopped.");
  } catch (cause) {
    const { name, message } = cause as Error;
    throw new Error(CAMERA_PROBLEMS[name] ?? `The camera cannot be used: ${message}.`, { cause });
  }
}
