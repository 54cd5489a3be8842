import { expect, test } from "vitest";
import { check, type Evidence, type Rule } from "../../faults/polls/check.ts";
import type { Answer } from "../../faults/polls/record.ts";

const idOf = (event: number) => `evt_${event}`;
const delivery = (event: number, status = "succeeded") => ({ event_id: idOf(event), status });

/** Its cursor names its last event. */
function answer(passed: string | null, ...events: number[]): Answer {
  const cursor = events.length > 0 ? `up to ${events.at(-1)}` : (passed ?? "start");
  return {
    node: 0,
    passed,
    limit: 10,
    events: events.map((data) => ({ id: idOf(data), data })),
    cursor,
    isHandled: true,
  };
}

/** The poller crashes after its first answer, starts from no cursor, and gets a shorter one. */
const SOUND: Evidence = {
  committed: new Map([1, 2, 3].map((event) => [idOf(event), event])),
  rolledBack: new Set([idOf(4)]),
  answers: [answer(null, 1, 2), answer(null, 1), answer("up to 1", 2, 3), answer("up to 3")],
  deliveries: [delivery(1), delivery(2), delivery(3)],
  hardships: { kills: 1 },
  incidents: [],
};

const followedBy = (last: Answer) => ({ answers: [...SOUND.answers, last] });

test("an event may come again until it is acknowledged", () => {
  expect(check(SOUND)).toEqual([]);
});

test.each<[string, Rule, Partial<Evidence>]>([
  ["a skipped event", "lost", { answers: [answer(null, 1, 3), answer("up to 3")] }],
  [
    "an event that came once, before a crash",
    "lost",
    { answers: [{ ...answer(null, 1), isHandled: false }, answer(null, 2, 3), answer("up to 3")] },
  ],
  ["an event that was rolled back", "rolledBack", followedBy(answer("up to 3", 4))],
  ["an event that nobody published", "unknown", followedBy(answer("up to 3", 5))],
  ["other data", "unknown", { committed: new Map([...SOUND.committed, [idOf(3), 30]]) }],
  ["an acknowledged event after a restart", "repeated", followedBy(answer(null, 3))],
  [
    "an event in the answer to its acknowledgement",
    "repeated",
    { answers: [answer(null, 1, 2), answer("up to 2", 2, 3)] },
  ],
  [
    "an event that only a later answer's cursor acknowledged",
    "repeated",
    { answers: [answer(null, 1), answer(null, 2, 3), answer("up to 3", 1)] },
  ],
  ["a pending delivery", "unsettled", { deliveries: [delivery(1), delivery(2), delivery(3, "pending")] }],
  ["a missing delivery", "unsettled", { deliveries: [delivery(1), delivery(2)] }],
  ["a second delivery", "unsettled", { deliveries: [...SOUND.deliveries, delivery(3)] }],
  ["a run without a kill", "unexercised", { hardships: { kills: 0 } }],
  ["a node's exit", "incident", { incidents: ["node 0 ended unasked with 1"] }],
])("the checker notices %s", (_, rule, planted) => {
  expect(check({ ...SOUND, ...planted }).map(([broken]) => broken)).toEqual([rule]);
});
