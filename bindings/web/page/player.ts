import type { BackendName } from "../lib/index.js";
import type { Measurement, Pair, View } from "./jobs.js";
import { call } from "./remote.js";
import type { Source } from "./source.js";

export type Moment = Pair & { position: string };

export interface Listener {
  show(source: Source, moment: Moment, measurement: Measurement): void;
  fail(error: Error): void;
}

/** Takes pairs from a source and has them measured, one at a time. */
export class Player {
  #view: View = "arrows";
  #backend: BackendName = "wasm";
  #source?: Source;
  #moment?: Moment;
  #isPlaying = true;
  /** Steps that were asked for and are not taken yet. */
  #steps = 0;
  /** Whether the current pair is to be measured again. */
  #isStale = false;
  #isRunning = false;
  /** When the next pair may be taken, by `performance.now()`. */
  #due = 0;
  #timer?: number;

  constructor(private readonly listener: Listener) {}

  get isPlaying(): boolean {
    return this.#isPlaying;
  }

  get view(): View {
    return this.#view;
  }

  get moment(): Moment | undefined {
    return this.#moment;
  }

  /** Plays `source` from its `first` pair on, and closes the one before. */
  play(source: Source, first: Moment): void {
    this.#source?.close?.();
    [this.#source, this.#moment, this.#steps, this.#isStale] = [source, first, 0, true];
    this.#due = performance.now() + source.interval;
    this.setPlaying(true);
  }

  setPlaying(isPlaying: boolean): void {
    this.#isPlaying = isPlaying;
    if (!isPlaying) this.#source?.pause?.();
    void this.#run();
  }

  step(): void {
    // A key that is held down must not leave a long queue behind.
    this.#steps = Math.min(this.#steps + 1, 3);
    if (this.#isPlaying) this.setPlaying(false);
    else void this.#run();
  }

  choose({ view = this.#view, backend = this.#backend }): void {
    [this.#view, this.#backend, this.#isStale] = [view, backend, true];
    void this.#run();
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    clearTimeout(this.#timer);
    while (this.#source && (this.#isStale || this.#steps > 0 || this.#isDue())) {
      const source = this.#source;
      try {
        await this.#advance(source);
      } catch (error) {
        // A source that has been replaced fails because it was closed.
        if (source !== this.#source) continue;
        [this.#steps, this.#isStale] = [0, false];
        this.setPlaying(false);
        this.listener.fail(error as Error);
      }
    }
    this.#isRunning = false;
    if (this.#source && this.#isPlaying) {
      this.#timer = setTimeout(() => void this.#run(), this.#due - performance.now());
    }
  }

  #isDue(): boolean {
    return this.#isPlaying && performance.now() >= this.#due;
  }

  async #advance(source: Source): Promise<void> {
    if (!this.#isStale) {
      this.#steps = Math.max(0, this.#steps - 1);
      this.#due = performance.now() + source.interval;
      const moment = await source.next(!this.#isPlaying);
      if (source !== this.#source) return;
      this.#moment = moment;
    }
    this.#isStale = false;
    const moment = this.#moment;
    if (!moment) return;
    const measurement = await call("measure", this.#backend, this.#view, moment);
    // A hidden page gets no animation frames, so it does no work either.
    await new Promise(requestAnimationFrame);
    if (source === this.#source) this.listener.show(source, moment, measurement);
  }
}
