export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/** Sets an element's text. Nothing here is ever parsed as HTML, so file names stay text. */
export function write(id: string, text: string): void {
  const target = element(id, HTMLElement);
  // A screen reader announces a live region again even if its text is the same.
  if (target.textContent !== text) target.textContent = text;
}

export function contextOf(
  canvas: HTMLCanvasElement,
  settings?: CanvasRenderingContext2DSettings,
): CanvasRenderingContext2D {
  const context = canvas.getContext("2d", settings);
  if (!context) throw new Error("the browser gives no canvas");
  return context;
}

/** Resizing clears a canvas and allocates, so it is done only when needed. */
export function resize(canvas: HTMLCanvasElement, width: number, height: number): void {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

export function inMilliseconds(time: number): string {
  return `${time.toFixed(time < 100 ? 1 : 0)} ms`;
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
