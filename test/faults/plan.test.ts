import { expect, test } from "vitest";
import { planActions } from "../../faults/actions.ts";
import { cast } from "../../faults/cast.ts";
import { endpointOf } from "../../faults/evidence.ts";
import { schedule } from "../../faults/schedule.ts";

test("a cast follows from its seed, and gives each receiver that should misbehave a cue", () => {
  const plan = { seed: 1, events: 5000 };
  const { roles, cues } = cast(plan);
  expect(cast(plan)).toEqual({ roles, cues });
  expect(cast({ ...plan, seed: 2 }).roles).not.toEqual(roles);
  expect(new Set(roles.map(({ kind, ordered }) => `${kind} ${ordered}`)).size).toBe(8);
  const misbehaving = [...roles.keys()].filter((endpoint) => roles[endpoint]?.kind !== "healthy");
  expect(new Set([...cues.keys()].map(endpointOf))).toEqual(new Set(misbehaving));
  expect(Math.max(...cues.keys())).toBeLessThan(plan.events);
});

test("actions follow from their seed, and even a run without faults has each kind", () => {
  const plan = { seed: 1, events: 5000, faults: 0 };
  const { roles } = cast(plan);
  const actions = planActions(plan, roles);
  expect(planActions(plan, roles)).toEqual(actions);
  expect(planActions({ ...plan, seed: 2 }, roles)).not.toEqual(actions);
  expect(new Set(actions.map((action) => ("scope" in action ? action.scope : `by ${action.route}`)))).toEqual(
    new Set(["endpoint", "account", "service", "by delivery", "by event"]),
  );
  expect(actions.at(-1)?.share).toBeLessThan(1);
});

test("a schedule follows from its seed, and begins with each kind once", () => {
  const plan = { database: "postgres", nodes: 3, faults: 200, gap: 3000, seed: 1 } as const;
  const faults = schedule(plan);
  expect(faults).toHaveLength(200);
  expect(schedule(plan)).toEqual(faults);
  expect(schedule({ ...plan, seed: 2 })).not.toEqual(faults);
  expect(new Set(faults.slice(0, 8).map((fault) => fault.kind)).size).toBe(8);
});
