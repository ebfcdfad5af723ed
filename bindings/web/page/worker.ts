import { jobs } from "./jobs.js";
import type { Reply, Request } from "./remote.js";

onmessage = async ({ data: { id, name, parameters } }: MessageEvent<Request>) => {
  try {
    const job = jobs[name].bind(jobs) as (...parameters: unknown[]) => Promise<unknown>;
    postMessage({ id, value: await job(...parameters) } satisfies Reply);
  } catch (error) {
    postMessage({ id, error: (error as Error).message } satisfies Reply);
  }
};
