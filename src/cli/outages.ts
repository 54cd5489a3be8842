import { setTimeout as sleep } from "node:timers/promises";
import { RelayError } from "../client/index.ts";
import { note } from "./output.ts";
import { clearProgress } from "./progress.ts";

const RETRY_MS = 1000;

/** Repeats `read` for as long as Relay is away, as it is during a restart. */
export async function outlastOutages<T>(read: () => Promise<T>): Promise<T> {
  for (let isFirst = true; ; isFirst = false) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof RelayError) || (error.status ?? 503) < 502) throw error;
      clearProgress();
      if (isFirst) note("Relay is not answering. Waiting for it to come back…");
      await sleep(RETRY_MS);
    }
  }
}
