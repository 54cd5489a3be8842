import { idsOf } from "../../src/runtime/collections.ts";
import type { Answer } from "./record.ts";

/** What the checker can find, each in the words of the report. */
export const RULES = {
  lost: "committed, and in no answer that the poller got to handle",
  rolledBack: "arrived although rolled back",
  unknown: "arrived with an id or data that nobody published",
  repeated: "arrived after a poll that acknowledged them was answered",
  unsettled: "without exactly one delivery, which has succeeded",
  unexercised: "kinds of hardship that never happened",
  incident: "unexpected exits",
};

export type Rule = keyof typeof RULES;

export interface Evidence {
  /** Each event's number, by its id. */
  committed: Map<string, number>;
  rolledBack: Set<string>;
  /** The poller's record, in order, over all its lives. */
  answers: Answer[];
  /** The endpoint's, at the end. */
  deliveries: { event_id: string; status: string }[];
  /** How often each thing happened without which the run would show little. */
  hardships: Record<string, number>;
  incidents: string[];
}

export function check(evidence: Evidence): [rule: Rule, example: string][] {
  const { committed, rolledBack, answers, deliveries, hardships, incidents } = evidence;
  const findings: [Rule, string][] = [];

  // Events are placed in the order in which they first arrived. A cursor covers all up to the last of its answer.
  const places = new Map<string, number>();
  const covered = new Map<string | null, number>();
  let acknowledged = -1;
  for (const [index, { node, passed, events, cursor }] of answers.entries()) {
    acknowledged = Math.max(acknowledged, covered.get(passed) ?? -1);
    for (const { id, data } of events) {
      const place = places.get(id) ?? places.size;
      places.set(id, place);
      covered.set(cursor, place);
      const described = `${id} in answer ${index}, from node ${node}`;
      if (rolledBack.has(id)) findings.push(["rolledBack", described]);
      else if (committed.get(id) !== data) findings.push(["unknown", described]);
      if (place <= acknowledged) findings.push(["repeated", described]);
    }
  }

  const statuses = new Map<string, string[]>();
  for (const { event_id, status } of deliveries)
    statuses.set(event_id, [...(statuses.get(event_id) ?? []), status]);
  const handled = new Set(answers.flatMap(({ events, isHandled }) => (isHandled ? idsOf(events) : [])));
  for (const id of committed.keys()) {
    if (!handled.has(id)) findings.push(["lost", id]);
    const found = statuses.get(id)?.join(" and ") ?? "no delivery";
    if (found !== "succeeded") findings.push(["unsettled", `${id}: ${found}`]);
  }

  for (const [what, count] of Object.entries(hardships))
    if (count === 0) findings.push(["unexercised", what]);
  for (const incident of incidents) findings.push(["incident", incident]);
  return findings;
}
