// Loads the WebAssembly module, once for a page or a worker.

import initialise from "../wasm/macroblock.js";
import { asError, MacroblockError } from "./error.js";

interface NodeProcess {
  getBuiltinModule?(name: "node:fs/promises"): { readFile(url: URL): Promise<BufferSource> };
}

let loading: Promise<unknown> | undefined;

/** Resolves when the module can be used. After a failure, the next call tries again. */
export async function load(): Promise<void> {
  try {
    await (loading ??= initialise({ module_or_path: read() }));
  } catch (cause) {
    loading = undefined;
    const message = `cannot load the WebAssembly module: ${asError(cause).message}`;
    throw new MacroblockError("Unavailable", message, { cause });
  }
}

function read(): Promise<BufferSource | Response> {
  // Bundlers know this form, and copy the file.
  const url = new URL("../wasm/macroblock_bg.wasm", import.meta.url);
  // Node cannot fetch a file, and an import of its modules would stop a bundler.
  const node = (globalThis as { process?: NodeProcess }).process;
  const files = url.protocol === "file:" && node?.getBuiltinModule?.("node:fs/promises");
  return files ? files.readFile(url) : fetch(url);
}
