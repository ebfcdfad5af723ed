import { Backend, listCases } from "../wasm/macroblock.js";
import { asError, MacroblockError } from "./error.js";
import type { CaseResult, Placement } from "./types.js";

export interface Case {
  name: string;
  tier: "SelfTest" | "Tiny" | "Standard" | "Large";
}

/** One opened backend. It does one job at a time, and never falls back. */
export class Device {
  /** The operations whose known-answer tests have passed. */
  readonly #tested = new Set<string>();

  private constructor(
    readonly backend: Backend,
    readonly placement: Placement,
  ) {}

  static wasm(): Device {
    const backend = Backend.wasm();
    return new Device(backend, { backend: "wasm", device: backend.name() });
  }

  /** Opens WebGPU, or fails with the reason. */
  static async webgpu(allowsSoftware: boolean): Promise<Device> {
    const unavailable = (reason: string): Error => new MacroblockError("Unavailable", reason);
    const scope = globalThis as { navigator?: { gpu?: GPU }; isSecureContext?: boolean };
    if (scope.isSecureContext === false) throw unavailable("WebGPU needs HTTPS or localhost");
    if (scope.isSecureContext === undefined) throw unavailable("WebGPU is used only in browsers");
    if (!scope.navigator?.gpu) throw unavailable("this browser has no WebGPU");
    const adapter = await scope.navigator.gpu.requestAdapter();
    if (!adapter) throw unavailable("the browser offers no GPU to WebGPU");
    const { description, vendor, architecture, isFallbackAdapter } = adapter.info;
    const device = description || `${vendor} ${architecture}`.trim() || "unnamed GPU";
    if (isFallbackAdapter && !allowsSoftware) {
      throw unavailable(`WebGPU has only a software adapter (${device}), which is slower`);
    }
    return new Device(await Backend.webgpu(), { backend: "webgpu", device });
  }

  /** Repeats `call` until the downloads that it reads have arrived, and gives its outcome. */
  async complete<T>(call: (backend: Backend) => T): Promise<T> {
    try {
      for (;;) {
        try {
          const result = call(this.backend);
          if (!this.backend.isWaiting()) return result;
        } catch (error) {
          if (error instanceof Error || !this.backend.isWaiting()) throw error;
        }
        await this.backend.receive();
      }
    } finally {
      this.#quietly(() => {
        this.backend.forget();
      });
    }
  }

  /** Runs the conformance cases that are `wanted`. */
  async runCases(wanted: (item: Case) => boolean): Promise<CaseResult[]> {
    const results: CaseResult[] = [];
    for (const [index, item] of (listCases() as Case[]).entries()) {
      if (!wanted(item)) continue;
      const result = await this.complete((backend) => backend.runCase(index) as CaseResult).catch(
        (error: unknown) => ({ outcome: "failed" as const, message: asError(error).message }),
      );
      results.push({ ...result, name: item.name });
    }
    return results;
  }

  /** Fails if the device gets one of `operations` wrong. Only the first call takes time. */
  async test(operations: string[]): Promise<void> {
    for (const operation of operations.filter((name) => !this.#tested.has(name))) {
      const results = await this.runCases(
        ({ name, tier }) => tier === "SelfTest" && name.startsWith(`${operation} `),
      );
      const failure = results.find((result) => result.outcome === "failed");
      if (failure) {
        const message = `the GPU failed its test of ${operation}: ${failure.message ?? ""}`;
        throw new MacroblockError("Device", message);
      }
      this.#tested.add(operation);
    }
  }

  close(): void {
    this.#quietly(() => {
      this.backend.close();
    });
  }

  /** An exception from the browser leaves the backend borrowed for good, and must not be hidden. */
  #quietly(cleanUp: () => void): void {
    try {
      cleanUp();
    } catch {
      // The garbage collector takes what is left.
    }
  }
}
