import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../rules/duration.ts";
import type { Context } from "./handler.ts";

/** A node that is well answers within a quarter of this. */
const PATIENCE_MS = 2 * SECOND;
const ASK_AGAIN_MS = 50;

/** Those of some cancelled deliveries of which an attempt had begun, or whose node does not say. */
export async function whichAreOnTheWire({ engine, lookout }: Context, ids: string[]): Promise<Set<string>> {
  // This node may be the one that has to answer.
  await lookout.look();
  for (const end = performance.now() + PATIENCE_MS; ; await sleep(ASK_AGAIN_MS)) {
    const answers = await engine.readCancellations(ids);
    if (answers.every(({ on_the_wire }) => on_the_wire !== null) || performance.now() > end)
      return new Set(
        answers.flatMap(({ delivery_id, on_the_wire }) => (on_the_wire === false ? [] : delivery_id)),
      );
  }
}
