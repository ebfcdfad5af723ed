// Serves dist/ to this machine alone: node serve.js [PORT]

import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";

import sirv from "sirv";

/** Starts a server, and gives it with its address. Port 0 takes a free one. */
export async function serve(port) {
  const files = sirv(fileURLToPath(new URL("dist", import.meta.url)), { dev: true });
  const server = createServer(files).listen(port, "127.0.0.1");
  await once(server, "listening");
  return { server, address: `http://127.0.0.1:${server.address().port}/` };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  try {
    console.log(`The demo is at ${(await serve(Number(process.argv[2] ?? 8080))).address}`);
  } catch (error) {
    console.error(`cannot serve the demo: ${error.message}`);
    process.exitCode = 1;
  }
}
