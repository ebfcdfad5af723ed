// The table of both backends, side by side.

import { element, inMilliseconds, write } from "./dom.js";
import type { Comparison, Pair, Task } from "./jobs.js";
import { call } from "./remote.js";

const TASKS: [Task, string][] = [
  ["motion", "Block motion"],
  ["flow", "Dense flow"],
  ["jpeg", "JPEG"],
];

export async function compareBackends(pair: Pair): Promise<void> {
  const table = element("results", HTMLTableElement);
  const rows = TASKS.map(([, title]) => {
    const row = document.createElement("tr");
    row.append(Object.assign(document.createElement("th"), { scope: "row", textContent: title }));
    for (let cell = 0; cell < 3; cell++) row.insertCell().textContent = "…";
    return row;
  });
  table.tBodies[0].replaceChildren(...rows);
  table.hidden = false;
  write("verdict", "Running…");

  const comparisons: Comparison[] = [];
  for (const [index, [task]] of TASKS.entries()) {
    const comparison = await call("compare", task, pair);
    fill(rows[index], comparison);
    comparisons.push(comparison);
  }
  write("verdict", verdictOn(comparisons, pair.current));
}

function fill({ cells }: HTMLTableRowElement, comparison: Comparison): void {
  const { milliseconds, fallback, differences } = comparison;
  for (const [index, time] of [milliseconds.webgpu, milliseconds.wasm].entries()) {
    cells[1 + index].textContent = time === undefined ? "–" : inMilliseconds(time);
  }
  // After a fallback both results are WebAssembly's, and their agreement would show nothing.
  const outcome = differences === 0 ? "same" : "differ";
  cells[3].textContent = fallback === undefined ? outcome : "–";
  cells[3].className = fallback === undefined ? outcome : "";
}

function verdictOn(comparisons: Comparison[], { width, height }: ImageData): string {
  const total = (count: "bytes" | "differences"): string =>
    comparisons.reduce((sum, comparison) => sum + comparison[count], 0).toLocaleString("en");
  const fallback = comparisons.find((comparison) => comparison.fallback)?.fallback;
  if (comparisons.some((comparison) => comparison.differences > 0)) {
    return `${total("differences")} of ${total("bytes")} bytes differ. That is a fault: please report it.`;
  }
  if (fallback) return `WebGPU could not take part: ${fallback}.`;
  return `All ${total("bytes")} bytes agree. Times are for ${width}×${height}, with all copies.`;
}
