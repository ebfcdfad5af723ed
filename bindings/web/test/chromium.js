// Starts real Chromium on the built package. CHROMIUM names the program, if it is not on the PATH.

import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

import { serve } from "../serve.js";

const QUIET = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** WebGPU on SwiftShader, which needs no GPU. */
export const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--use-webgpu-adapter=swiftshader",
];
export const NO_WEBGPU = ["--disable-gpu"];

const { server, address } = await serve(0);
server.unref();
export { address };

export async function launch(flags) {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: [...QUIET, ...flags] });
}

/** A page that is closed after test `t`. `problems` collects its errors and outside requests. */
export async function newPage(t, browser, settings = {}) {
  const [page, problems] = [await browser.newPage(settings), []];
  page.setDefaultTimeout(180_000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => {
    const isOwn = request
      .url()
      .replace(/^blob:/, "")
      .startsWith(address);
    if (!isOwn || request.method() !== "GET") problems.push(`${request.method()} ${request.url()}`);
  });
  t.after(() => page.close());
  return { page, problems };
}

/** An empty page that has the package as `macroblock`. */
export async function libraryPage(browser) {
  const page = await browser.newPage();
  await page.route(`${address}empty`, (route) => route.fulfill({ contentType: "text/html" }));
  await page.goto(`${address}empty`);
  await page.evaluate(async () => {
    globalThis.macroblock = await import("/lib/index.js");
  });
  return page;
}
