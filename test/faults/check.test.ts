import { describe, expect, test } from "vitest";
import { check, type Rule } from "../../faults/check.ts";
import {
  type Arrival,
  Arrivals,
  type Evidence,
  endpointOf,
  fingerprint,
  type Window,
} from "../../faults/evidence.ts";
import { schedule } from "../../faults/schedule.ts";

const EVENTS = 200;
const idOf = (event: number) => fingerprint(`evt_${event}`);

function arrive(
  { arrivals }: Pick<Evidence, "arrivals">,
  event: number,
  fields: Partial<Arrival> = {},
): number {
  return arrivals.add({
    event,
    fingerprint: idOf(event),
    endpoint: endpointOf(event),
    node: 1,
    at: 200_000,
    ...fields,
  });
}

/** Every event was sent once by node 1, and recorded; only `unsent` never reached a receiver. */
function run(unsent?: number): Evidence {
  const arrivals = new Arrivals();
  const events = Array.from({ length: EVENTS }, (_, event) => event);
  const log = {
    fingerprints: Uint32Array.from(events, idOf),
    deliveries: new Uint8Array(EVENTS).fill(1),
    receipts: Int32Array.from(events, (event) => (event === unsent ? -1 : arrive({ arrivals }, event))),
    strays: [],
    pending: 0,
    failures: [{ cause: "internal_error", count: 3 }],
    unhealthy: [],
  };
  return {
    acknowledged: Uint32Array.from(events, idOf),
    arrivals,
    log,
    windows: [],
    lapses: [],
    stops: [],
    incidents: [],
  };
}

const broken = (evidence: Evidence) => [...check(evidence).violations.keys()];

test("a clean run passes", () => {
  expect(check(run())).toEqual({ violations: new Map(), excused: 0 });
});

test("a planted loss is caught and named", () => {
  expect(check(run(7)).violations).toEqual(
    new Map([["lost", { count: 1, examples: ["event 7 never arrived"] }]]),
  );
});

test.each<[string, Rule, (evidence: Evidence) => unknown]>([
  ["an event that arrived and left the log", "lost", ({ log }) => log.fingerprints.fill(0, 7, 8)],
  ["a delivery that left the log", "lost", ({ log }) => log.deliveries.fill(0, 7, 8)],
  ["a pending delivery", "pending", ({ log }) => log.pending++],
  ["a second delivery", "miscounted", ({ log }) => log.deliveries.fill(2, 7, 8)],
  ["a key that made two events", "miscounted", ({ log }) => log.strays.push("evt_x")],
  ["an arrival at another endpoint", "misdelivered", (evidence) => arrive(evidence, 7, { endpoint: 8 })],
  ["an arrival under another id", "misdelivered", (evidence) => arrive(evidence, 7, { fingerprint: 1 })],
  ["an arrival of no event", "misdelivered", (evidence) => arrive(evidence, EVENTS)],
  ["a delivery that did not succeed", "misrecorded", ({ log }) => log.receipts.fill(-1, 7, 8)],
  ["a timeout", "blamed", ({ log }) => log.failures.push({ cause: "timeout", count: 1 })],
  ["a failing endpoint", "blamed", ({ log }) => log.unhealthy.push("ep_x")],
  ["a duplicate without faults", "duplicated", (evidence) => arrive(evidence, 7)],
  ["a crash", "incident", ({ incidents }) => incidents.push("node 0 ended unasked")],
])("%s is caught", (_, rule, plant) => {
  const evidence = run();
  plant(evidence);
  expect(broken(evidence)).toEqual([rule]);
});

describe("an unrecorded arrival from node 0 at 100 s", () => {
  const fault = (kind: Window["kind"], node: number | undefined, from: number, to: number): Window => ({
    kind,
    node,
    from: from * 1000,
    to: to * 1000,
  });
  function withDuplicate(windows: Window[], lapsedAt?: number): Evidence {
    const evidence = { ...run(), windows, lapses: lapsedAt ? [{ node: 0, at: lapsedAt * 1000 }] : [] };
    arrive(evidence, 7, { node: 0, at: 100_000 });
    return evidence;
  }

  test.each<[string, Window[], number?]>([
    ["a kill just after", [fault("kill", 0, 100.1, 102)]],
    ["a freeze just after", [fault("freeze", 0, 100.1, 118)]],
    ["a thaw just before", [fault("freeze", 0, 82, 99.9)]],
    ["a silence that cost the lease", [fault("half-open", 0, 99, 117)], 119],
    [
      "a kill after storage was out of reach",
      [fault("cut", 0, 99, 104), fault("full-disk", undefined, 105, 110), fault("kill", 0, 111, 112)],
    ],
  ])("is excused by %s", (_, windows, lapsedAt) => {
    expect(check(withDuplicate(windows, lapsedAt))).toEqual({ violations: new Map(), excused: 1 });
  });

  test.each<[string, Window[], number?]>([
    ["a kill of another node", [fault("kill", 1, 100.1, 102)]],
    ["a kill long after", [fault("kill", 0, 106, 107)]],
    ["a kill before", [fault("kill", 0, 98, 99)]],
    ["a kill after another node's fault", [fault("half-open", 1, 99, 110), fault("kill", 0, 111, 112)]],
    ["a database restart", [fault("immediate-restart", undefined, 100.1, 103)]],
    ["a full disk", [fault("full-disk", undefined, 99, 103)]],
    ["a silence that the lease outlasted", [fault("half-open", 0, 99, 105)]],
    ["a rolling restart", [fault("rolling-restart", 0, 100.1, 102)]],
    ["a lease lost for no reason", [], 101],
  ])("is not excused by %s", (_, windows, lapsedAt) => {
    expect(broken(withDuplicate(windows, lapsedAt))).toEqual(["duplicated"]);
  });

  test("is excused by a stop only if the node was cut off for long enough to lose its lease", () => {
    const stoppedAt = (seconds: number) => ({
      ...withDuplicate([fault("half-open", 0, 100, seconds), fault("rolling-restart", 0, 85, seconds + 1)]),
      stops: [{ node: 0, at: seconds * 1000 }],
    });
    expect(broken(stoppedAt(118))).toEqual([]);
    expect(broken(stoppedAt(105))).toEqual(["duplicated"]);
  });

  test("is not excused if the node went on to record a later one for that endpoint", () => {
    const evidence = withDuplicate([fault("kill", 0, 103, 104)]);
    expect(broken(evidence)).toEqual([]);
    evidence.log.receipts[107] = arrive(evidence, 107, { node: 0, at: 102_000 });
    expect(check(evidence).violations.get("duplicated")?.examples).toContainEqual(
      expect.stringContaining("event 7 from node 0"),
    );
  });
});

test("a schedule follows from its seed, and begins with each kind once", () => {
  const plan = { database: "postgres", nodes: 3, faults: 200, gap: 3000, seed: 1 } as const;
  const faults = schedule(plan);
  expect(faults).toHaveLength(200);
  expect(schedule(plan)).toEqual(faults);
  expect(schedule({ ...plan, seed: 2 })).not.toEqual(faults);
  expect(new Set(faults.slice(0, 8).map((fault) => fault.kind)).size).toBe(8);
});
