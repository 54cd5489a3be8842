import { describe, expect, test } from "vitest";
import { check } from "../../faults/check.ts";
import type { Evidence, Window } from "../../faults/evidence.ts";
import type { Rule } from "../../faults/rules.ts";
import { arrive, broken, EVENTS, failure, fault, run } from "./evidence.ts";

test("a clean run passes", () => {
  expect(check(run())).toEqual({
    violations: new Map(),
    excused: 0,
    caused: new Map(),
    held: new Map([
      ["endpoint", 3],
      ["account", 3],
      ["service", 3],
    ]),
    cancelled: new Map([
      ["delivery", 1],
      ["event", 1],
    ]),
  });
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
  ["a timeout", "blamed", ({ log }) => log.failures.push(failure(7, "timeout"))],
  ["a failing endpoint", "blamed", ({ log }) => log.unhealthy.push({ endpoint: 7, disabledReason: null })],
  [
    "a success with another event's receipt",
    "misrecorded",
    (evidence) => {
      evidence.log.receipts[7] = 8;
      evidence.windows.push(fault("kill", 1, 200, 201));
    },
  ],
  ["a 202 with no delivery", "lost", ({ publishes }) => publishes.deliveries.fill(0, 7, 8)],
  ["a 202 with two deliveries", "miscounted", ({ publishes }) => publishes.deliveries.fill(2, 7, 8)],
  ["a notice without a cause", "miscounted", ({ log }) => log.notices.set("endpoint.failing", 1)],
  ["a duplicate without faults", "duplicated", (evidence) => arrive(evidence, 7)],
  ["a crash", "incident", ({ incidents }) => incidents.push("node 0 ended unasked")],
])("%s is caught", (_, rule, plant) => {
  const evidence = run();
  plant(evidence);
  expect(broken(evidence)).toEqual([rule]);
});

describe("an unrecorded arrival from node 0 at 100 s", () => {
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
    expect(check(withDuplicate(windows, lapsedAt))).toMatchObject({ violations: new Map(), excused: 1 });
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
