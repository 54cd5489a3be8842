import { internalError, type Outcome } from "../../src/rules/outcome.ts";
import { answered } from "../rules/fixtures.ts";
import type { Random } from "./random.ts";
import { sleep } from "./time.ts";

/** How a receiver treats requests: the share that it fails, the share that it lets hang, and its longest answer. */
export interface Temper {
  fails: number;
  hangs: number;
  slowestMs: number;
}

export const PROMPT: Temper = { fails: 0, hangs: 0, slowestMs: 10 };

export const HANGING: Temper = { fails: 0, hangs: 1, slowestMs: 10 };

/** These let most deliveries through. */
export const MILD_TEMPERS: Temper[] = [
  PROMPT,
  { fails: 0, hangs: 0, slowestMs: 300 },
  { fails: 0.2, hangs: 0, slowestMs: 30 },
  { fails: 0.1, hangs: 0.1, slowestMs: 100 },
];

export const TEMPERS: Temper[] = [...MILD_TEMPERS, HANGING, { fails: 1, hangs: 0, slowestMs: 10 }];

export async function respond(random: Random, temper: Temper, timeoutMs: number): Promise<Outcome> {
  if (random.chance(temper.hangs)) {
    await sleep(timeoutMs);
    return { ...internalError("No answer came."), error: "timeout", duration_ms: timeoutMs };
  }
  const duration_ms = random.between(1, temper.slowestMs);
  await sleep(duration_ms);
  // A 410 disables the endpoint and a 429 holds it, so they are rare.
  const rare = random.chance(0.04) && (duration_ms % 2 === 0 ? 410 : 429);
  const failure = rare || (duration_ms % 4 === 0 ? 503 : 500);
  return { ...answered(random.chance(temper.fails) ? failure : 200), duration_ms };
}
