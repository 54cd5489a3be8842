// Decides what each endpoint is like, and at which events its receiver misbehaves.

import { SECOND } from "../src/rules/duration.ts";
import { ENDPOINTS, type Kind, type Role } from "./evidence.ts";
import { seeded } from "./schedule.ts";

/** A receiver that hangs answers its other requests at once, and on a busy machine must do so within this. */
export const HANG_TIMEOUT_MS = 5 * SECOND;

/** The attempts that a delivery gets where the receiver fails or hangs. */
export const FEW_ATTEMPTS = 4;

/** Retries come soon. The timeout is long enough for a busy machine, and shorter than a freeze. */
const PATIENT = { timeout: "10s", schedule: new Array<string>(9).fill("500ms") };

const FEW_RETRIES = new Array<string>(FEW_ATTEMPTS - 1).fill("100ms");

export const PROFILES: Record<Kind, { timeout: string; schedule: string[] }> = {
  healthy: PATIENT,
  failing: { ...PATIENT, schedule: FEW_RETRIES },
  hanging: { timeout: `${HANG_TIMEOUT_MS}ms`, schedule: FEW_RETRIES },
  gone: PATIENT,
};

/** How many endpoints have each role. All others are healthy and unordered. */
const PARTS: [count: number, kind: Kind, ordered: boolean][] = [
  [4, "failing", false],
  [4, "hanging", false],
  [3, "gone", false],
  [3, "healthy", true],
  [3, "failing", true],
  [3, "hanging", true],
  [2, "gone", true],
];

/** How often one event fails, in turn. Some succeed at their last attempt, and some never do. */
const STREAKS = [1, Infinity, 2, 1, FEW_ATTEMPTS - 1, 1];

/** Every tenth endpoint answers slowly, so that each fault finds attempts on the wire. These stay healthy. */
export const isSlow = (endpoint: number) => endpoint % 10 === 0;

export interface Cast {
  /** By endpoint. */
  roles: Role[];
  /** By event, how many of its requests fail or hang. At a receiver that goes, it is the event that starts the 410s. */
  cues: Map<number, number>;
}

export function cast({ seed, events }: { seed: number; events: number }): Cast {
  const random = seeded(`cast ${seed}`);
  const roles = Array.from({ length: ENDPOINTS }, (): Role => ({ kind: "healthy", ordered: false }));
  const free = [...roles.keys()].filter((endpoint) => !isSlow(endpoint));
  const cues = new Map<number, number>();
  for (const [count, kind, ordered] of PARTS) {
    for (let dealt = 0; dealt < count; dealt++) {
      const [endpoint = 0] = free.splice(Math.floor(random() * free.length), 1);
      roles[endpoint] = { kind, ordered };
      const own = Math.ceil((events - endpoint) / ENDPOINTS);
      for (const [share, times] of cuesOf(kind, own, random)) {
        cues.set(endpoint + Math.floor(share * own) * ENDPOINTS, times);
      }
    }
  }
  return { roles, cues };
}

/**
 * Where among its own events a receiver misbehaves, as a share of them. The cues are spread evenly, so that
 * a short run leaves none to luck. They are few enough for an ordered endpoint to keep up in a long one.
 */
function cuesOf(kind: Kind, events: number, random: () => number): [share: number, times: number][] {
  const spread = (length: number, streaks: number[]) =>
    Array.from({ length }, (_, index): [number, number] => [
      (index + random()) / length,
      streaks[index % streaks.length] ?? 1,
    ]);
  switch (kind) {
    case "healthy":
      return [];
    case "failing":
      return spread(STREAKS.length + Math.floor(events / 40), STREAKS);
    case "hanging":
      return spread(3 + Math.floor(events / 400), [1]);
    case "gone":
      return [[0.2 + 0.5 * random(), 1]];
  }
}
