import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import type { NextReplay } from "../engine/replay.ts";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import { roundRobin } from "./round-robin.ts";

interface ReplayServices {
  engine: Pick<Engine, "replayingAccounts" | "advanceReplay" | "screenEvents">;
  clock: Clock;
  log: Logger;
}

/**
 * Accounts take turns, a step each, however many replays one of them has. The node that accepts a replay
 * starts on it at once. The interval is for one left by a node that died.
 */
export function replays({ engine, clock, log }: ReplayServices, retentionMs: number): DutyWork {
  const advance = (next: NextReplay) => engine.advanceReplay(next, clock.now(), clock.now() - retentionMs);

  async function step(account: string): Promise<boolean> {
    const taken = await advance({ account });
    const needs = taken?.needs;
    if (needs)
      await advance({ ...needs, passed: await engine.screenEvents(needs.endpointId, needs.eventIds) });
    return taken !== undefined;
  }

  const failure = "A step of this account's replay failed, and will be tried again";
  return {
    name: "replays",
    everyMs: SECOND,
    step: roundRobin({ failure, list: () => engine.replayingAccounts(), step }, log),
  };
}
