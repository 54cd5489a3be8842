import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { Ending } from "../rules/polling.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import { roundRobin } from "./round-robin.ts";

interface UncollectedServices {
  engine: Pick<Engine, "accountsWithDuePolled" | "as">;
  clock: Clock;
  log: Logger;
  activity: { countPolled(endings: Ending[]): void };
}

/** Brings to an end the deliveries of poll endpoints that nobody collects, with accounts taking turns. */
export function uncollected({ engine, clock, log, activity }: UncollectedServices): DutyWork {
  const jobs = {
    failure: "Checking this account's poll endpoints failed, and will be tried again",
    list: () => engine.accountsWithDuePolled(clock.now()),
    async step(account: string) {
      const ended = await engine.as(account).tendPolled(account, clock.now());
      activity.countPolled(ended ?? []);
      return ended !== undefined;
    },
  };
  return { name: "uncollected", everyMs: SECOND, step: roundRobin(jobs, log) };
}
