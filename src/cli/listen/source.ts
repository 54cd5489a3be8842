import { type Event, type Page, type Relay, RelayError } from "../../client/index.ts";
import type { EventQuery } from "./feed.ts";
import type { Report } from "./report.ts";

/** The client repeats a failed call quietly for a few seconds. A working server answers well within this. */
const SILENCE_MS = 1500;

/** One page of events. It waits out any fault but a refusal of the key, and reports each outage once. */
export async function listPatiently(
  relay: Relay,
  query: EventQuery,
  { report, rest }: { report: Report; rest: () => Promise<void> },
): Promise<Page<Event>> {
  let isDown = false;
  const markDown = (reason: string) => {
    if (!isDown) report({ kind: "relay_down", reason });
    isDown = true;
  };
  for (; ; await rest()) {
    const silence = setTimeout(markDown, SILENCE_MS, "Relay is not answering.");
    try {
      const page = await relay.events.list(query);
      if (isDown) report({ kind: "relay_back" });
      return page;
    } catch (error) {
      if (!(error instanceof RelayError) || error.status === 401 || error.status === 403) throw error;
      markDown(error.message);
    } finally {
      clearTimeout(silence);
    }
  }
}
