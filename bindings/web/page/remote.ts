// Calls the worker's jobs, so that the page stays responsive.

import type { jobs } from "./jobs.js";

type Jobs = typeof jobs;

export interface Request {
  id: number;
  name: keyof Jobs;
  parameters: unknown[];
}

export interface Reply {
  id: number;
  value?: unknown;
  error?: string;
}

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const waiting = new Map<number, (reply: Reply) => void>();
let lastId = 0;
let failure: Reply | undefined;

worker.onmessage = ({ data }: MessageEvent<Reply>) => {
  waiting.get(data.id)?.(data);
};
worker.onerror = () => {
  failure = { id: 0, error: "its worker failed" };
  for (const answer of waiting.values()) answer(failure);
};

export async function call<Name extends keyof Jobs>(
  name: Name,
  ...parameters: Parameters<Jobs[Name]>
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  const id = ++lastId;
  worker.postMessage({ id, name, parameters } satisfies Request);
  const reply = failure ?? (await new Promise<Reply>((resolve) => waiting.set(id, resolve)));
  waiting.delete(id);
  if (reply.error !== undefined) throw new Error(reply.error);
  return reply.value as Awaited<ReturnType<Jobs[Name]>>;
}
