import type { Engine } from "../engine/engine.ts";
import type { ReplayTurn } from "../engine/replay.ts";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";

/**
 * Accounts take turns, a step each, however many replays one of them has. The node that accepts a replay
 * starts on it at once. The interval is for one left by a node that died.
 */
export function replays(
  { engine, clock }: { engine: Pick<Engine, "advanceReplay" | "screenEvents">; clock: Clock },
  retentionMs: number,
): DutyWork {
  const advance = (turn: ReplayTurn) => engine.advanceReplay(turn, clock.now(), clock.now() - retentionMs);
  let after = "";
  return {
    name: "replays",
    everyMs: SECOND,
    async step() {
      const { account, needs } = (await advance({ after })) ?? {};
      after = account ?? "";
      if (needs)
        await advance({ ...needs, passed: await engine.screenEvents(needs.endpointId, needs.eventIds) });
      return account !== undefined;
    },
  };
}
