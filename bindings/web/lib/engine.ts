import type { Backend } from "../wasm/macroblock.js";
import { Device } from "./device.js";
import { asError, invalid, MacroblockError } from "./error.js";
import { copyFile, copyFrame, recycle, type Samples } from "./input.js";
import { load } from "./module.js";
import type {
  DecodeOptions,
  EngineOptions,
  Flow,
  FlowOptions,
  Frame,
  JpegFile,
  MotionField,
  MotionOptions,
  Picture,
  Placement,
  Verification,
  VerifyOptions,
} from "./types.js";

type Residual = MotionField["residual"];

interface Devices {
  wasm: Device;
  gpu?: Device;
  /** Why there is no `gpu`. */
  fallback?: string;
}

/**
 * Runs work on WebGPU, and on WebAssembly where that is missing or fails. The bytes are the same.
 *
 * Calls may overlap, and are answered in order. Each copies its input before it returns.
 */
export class Engine {
  readonly #prefer: Required<EngineOptions>["prefer"];
  #devices?: Devices;
  #lastJob: Promise<unknown> = Promise.resolve();

  /** Opens nothing until the first call. */
  constructor({ prefer = "auto", ...others }: EngineOptions = {}) {
    if (!["auto", "webgpu", "wasm"].includes(prefer) || Object.keys(others).length > 0) {
      throw invalid("the only option of an engine is `prefer`, one of auto, webgpu, wasm");
    }
    this.#prefer = prefer;
  }

  /** Where the next call will run, and why if that is not WebGPU. */
  status(): Promise<Placement> {
    return this.#enqueue(async () => placementOf(await this.#open()));
  }

  /** Finds where each block of `current` lies in `reference`. See {@link MotionOptions}. */
  async motion(
    current: Frame,
    reference: Frame,
    options: MotionOptions = {},
  ): Promise<MotionField & Placement> {
    const own = structuredClone(options);
    const { search, residual } = Object(own) as MotionOptions;
    const tests = ["pyramid"];
    if (search === "exhaustive") tests.push("exhaustive");
    if (residual) tests.push("compensate");
    return this.#runOnPair(tests, [current, reference], async (device, samples) => {
      device.backend.startMotion(...samples, own);
      const field = await device.complete((backend) => backend.readMotion() as MotionField);
      if (!residual) return field;
      const read = (backend: Backend): Residual => backend.readResidual() as Residual;
      return { ...field, residual: await device.complete(read) };
    });
  }

  /** Finds where each pixel of `first` lies in `second`. See {@link FlowOptions}. */
  async flow(first: Frame, second: Frame, options: FlowOptions = {}): Promise<Flow & Placement> {
    const own = structuredClone(options);
    return this.#runOnPair(["flow"], [first, second], (device, samples) => {
      device.backend.startFlow(...samples, own);
      return device.complete((backend) => backend.readFlow() as Flow);
    });
  }

  /** Decodes a JPEG file, to the bytes of libjpeg-turbo. See {@link DecodeOptions}. */
  async decode(file: JpegFile, options: DecodeOptions = {}): Promise<Picture & Placement> {
    const own = structuredClone(options);
    return this.#run(["entropy", "entropy-reshape"], copyFile(file), (device, bytes) =>
      device.complete((backend) => backend.decode(bytes, own) as Picture),
    );
  }

  /** Runs the conformance cases, but for those on 8K frames, where {@link status} says. */
  verify({ quick = false, only = "" }: VerifyOptions = {}): Promise<Verification> {
    const tiers = quick ? ["SelfTest", "Tiny"] : ["SelfTest", "Tiny", "Standard"];
    return this.#enqueue(async () => {
      const devices = await this.#open();
      const cases = await (devices.gpu ?? devices.wasm).runCases(
        ({ name, tier }) => tiers.includes(tier) && name.includes(only),
      );
      return { ...placementOf(devices), cases };
    });
  }

  /** Frees the devices once the earlier calls are done. A later call opens them again. */
  close(): Promise<void> {
    return this.#enqueue(() => {
      this.#devices?.gpu?.close();
      this.#devices?.wasm.close();
      this.#devices = undefined;
    });
  }

  #enqueue<T>(job: () => T | Promise<T>): Promise<T> {
    const outcome = this.#lastJob.then(job).catch((error: unknown) => {
      throw asError(error);
    });
    this.#lastJob = outcome.catch(ignore);
    return outcome;
  }

  async #open(): Promise<Devices> {
    if (this.#devices) return this.#devices;
    await load();
    const devices: Devices = { wasm: Device.wasm() };
    try {
      if (this.#prefer !== "wasm") devices.gpu = await Device.webgpu(this.#prefer === "webgpu");
    } catch (error) {
      devices.fallback = asError(error).message;
    }
    return (this.#devices = devices);
  }

  async #runOnPair<Output>(
    tests: string[],
    [first, second]: [Frame, Frame],
    work: (device: Device, samples: [Samples, Samples]) => Promise<Output>,
  ): Promise<Output & Placement> {
    const copies = Promise.all([copyFrame(first), copyFrame(second)]);
    const result = await this.#run(tests, copies, work);
    recycle(await copies);
    return result;
  }

  /** Does `work` on the GPU once that has passed its `tests`, and redoes it if anything fails. */
  #run<Input, Output>(
    tests: string[],
    input: Promise<Input>,
    work: (device: Device, input: Input) => Promise<Output>,
  ): Promise<Output & Placement> {
    // Its error is reported when the job's turn comes.
    input.catch(ignore);
    return this.#enqueue(async () => {
      const [copy, devices] = [await input, await this.#open()];
      let fallback = devices.fallback;
      if (devices.gpu) {
        try {
          await devices.gpu.test(tests);
          return { ...(await work(devices.gpu, copy)), ...devices.gpu.placement };
        } catch (thrown) {
          const error = asError(thrown);
          fallback = error.message;
          // After an error of any other kind, the device can still serve other work.
          if (!(error instanceof MacroblockError) || error.kind === "Device") {
            devices.gpu.close();
            [devices.gpu, devices.fallback] = [undefined, fallback];
          }
        }
      }
      const placement = placementOf({ wasm: devices.wasm, fallback });
      return { ...(await work(devices.wasm, copy)), ...placement };
    });
  }
}

function placementOf({ wasm, gpu, fallback }: Devices): Placement {
  return { ...(gpu ?? wasm).placement, ...(fallback === undefined ? {} : { fallback }) };
}

function ignore(): void {
  // Someone else has the error.
}
