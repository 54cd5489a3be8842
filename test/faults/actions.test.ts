// The checker's rules for pauses and cancels.

import { describe, expect, test } from "vitest";
import { FEW_ATTEMPTS } from "../../faults/cast.ts";
import { check } from "../../faults/check.ts";
import type { Evidence, Scope, Window } from "../../faults/evidence.ts";
import { ALLOWANCE_MS } from "../../faults/pauses.ts";
import { failure, fault, run } from "./evidence.ts";
import { A, B, C, type Story, stories } from "./story.ts";

describe.each<Scope>(["endpoint", "account", "service"])(
  "under the %s's pause, from 100 s to 130 s",
  (scope) => {
    const sentAfter =
      (ms: number, ...windows: Window[]) =>
      (s: Story) => {
        s.evidence.windows.push(...windows);
        return s.succeed(A, B).pause(scope, 30_000).wait(ms).succeed(C);
      };
    const silence = fault("half-open", 1, 99, 110);
    stories("healthy", false, [
      ["an arrival within the allowance", [], sentAfter(ALLOWANCE_MS)],
      ["an arrival beyond it", ["unpaused"], sentAfter(ALLOWANCE_MS + 1)],
      ["an arrival after the resume", [], sentAfter(30_000)],
      ["an arrival from a node that was frozen", [], sentAfter(18_000, fault("freeze", 1, 101, 118))],
      ["an arrival from a node that was cut off", [], sentAfter(20_000, silence)],
      ["an arrival long after a cut", ["unpaused"], sentAfter(10_000, fault("cut", 1, 99, 101))],
      ["an arrival from a node that had heard", ["unpaused"], sentAfter(6000, fault("cut", 1, 105, 107))],
      ["an arrival while another node is cut off", ["unpaused"], sentAfter(5000, { ...silence, node: 0 })],
      ["an arrival after a restart", ["unpaused"], sentAfter(3000, fault("kill", 1, 100, 102))],
      [
        "an event that is published well into it, and sent by a node that was cut off",
        scope === "service" ? [] : ["unpaused"],
        (s) => s.suffer(silence).succeed(A, B).pause(scope, 30_000).wait(5000).publish(C, 1).succeed(C),
      ],
      ["a delivery that never leaves", ["lost"], (s) => s.succeed(A, B).pause(scope, 30_000)],
    ]);
  },
);

describe("at a healthy receiver", () => {
  const rejoined = (node: number) => (s: Story) => {
    s.evidence.lapses.push({ node, at: 102_000 });
    return s
      .suffer(fault("freeze", node, 82, 101))
      .cancel(A)
      .succeed(A, B, C);
  };
  stories("healthy", false, [
    ["a cancel", [], (s) => s.cancel(A).succeed(B, C)],
    ["a cancel that comes too late", [], (s) => s.succeed(A, B, C).askToCancel(A, "too late")],
    [
      "a pending delivery that is said to have ended",
      ["uncancelled"],
      (s) => s.askToCancel(A, "too late").wait(1).succeed(A, B, C),
    ],
    ["a cancel that nobody asked for", ["lost"], (s) => s.close(A, "cancelled").succeed(B, C)],
    ["a cancel that was refused and took effect", ["lost"], (s) => s.cancel(A, "too late").succeed(B, C)],
    ["a cancel that was forgotten", ["uncancelled"], (s) => s.askToCancel(A, "on the wire").succeed(A, B, C)],
    ["a success that was on the wire", [], (s) => s.cancel(A, "on the wire").succeed(A, B, C)],
    ["a success that was not on the wire", ["uncancelled"], (s) => s.cancel(A).succeed(A, B, C)],
    ["a success that had begun, and was denied", ["uncancelled"], (s) => s.succeed(A, B, C).cancel(A)],
    ["a success of a node that had lost its lanes", [], rejoined(1)],
    ["a success while another node had lost its lanes", ["uncancelled"], rejoined(0)],
    [
      "a late attempt that is not in the log",
      ["duplicated"],
      (s) =>
        s
          .cancel(A, "on the wire")
          .succeed(B, C)
          .with(() => s.arrive(A, "healthy")),
    ],
    [
      "a late attempt that a kill lost",
      [],
      (s) =>
        s
          .succeed(B, C)
          .cancel(A, "on the wire")
          .with(() => s.arrive(A, "healthy"))
          .kill(),
    ],
    [
      "a late success that no receiver gave",
      ["misrecorded"],
      (s) =>
        s
          .cancel(A, "on the wire")
          .succeed(B, C)
          .with(() => s.log.receipts.fill(0, A, A + 1)),
    ],
  ]);
});

describe("at a receiver that fails", () => {
  stories("failing", false, [
    ["a cancel between retries", [], (s) => s.succeed(B, C).fail(A).cancel(A).mark(null)],
    ["a retry after it", ["uncancelled"], (s) => s.fail(A).cancel(A).fail(A).succeed(B, C)],
    ["a failure that was on the wire", [], (s) => s.cancel(A, "on the wire").fail(A).succeed(B, C)],
    ["a retry of that", ["uncancelled"], (s) => s.cancel(A, "on the wire").fail(A, 2).succeed(B, C)],
    [
      "an endpoint left failing by it",
      ["blamed"],
      (s) => s.succeed(B, C).cancel(A, "on the wire").fail(A).mark(null),
    ],
    [
      "an endpoint that a late success leaves failing",
      [],
      (s) => s.succeed(B, C).fail(A).wait(2000).cancel(A, "on the wire").succeed(A).mark(null),
    ],
    [
      "an attempt too many before a cancel",
      ["misrecorded"],
      (s) =>
        s
          .fail(A, FEW_ATTEMPTS + 1)
          .cancel(A)
          .succeed(B, C),
    ],
  ]);
});

describe("at a receiver that hangs", () => {
  stories("hanging", false, [
    ["a cancel after a timeout", [], (s) => s.hang(A).cancel(A).succeed(B, C)],
    [
      "an open request that was denied",
      ["uncancelled"],
      (s) => s.hang(A).wait(-4000).cancel(A).succeed(B, C),
    ],
  ]);
});

describe("at a receiver that answers 410", () => {
  const late = (s: Story) =>
    s
      .cancel(A, "on the wire")
      .with(() => s.log.failures.push(failure(A, "410", { receipt: s.arrive(A, "gone") })));
  stories("gone", false, [
    ["a late 410, and then one that disables", [], (s) => late(s).refuse(B).close(C)],
    ["a late 410 that disables", ["lost", "blamed"], (s) => late(s).close(B).close(C).mark("gone")],
  ]);
});

describe("at an ordered endpoint", () => {
  stories("healthy", true, [
    ["a line that a cancel frees", [], (s) => s.cancel(A).succeed(B, C)],
    ["a line that goes on before the cancel", ["disordered"], (s) => s.succeed(B).cancel(A).succeed(C)],
    [
      "a line that passes its head after another is cancelled",
      ["disordered"],
      (s) => s.cancel(B).succeed(C, A),
    ],
  ]);
});

test.each<[string, string, (evidence: Evidence) => unknown]>([
  ["no pause of the service", "service pauses", ({ pauses }) => pauses.pop()],
  [
    "a pause under which nothing was published",
    "endpoint pauses",
    ({ pauses }) => pauses.splice(0, 1, { scope: "endpoint", endpoints: [50], from: 9000, to: 10_000 }),
  ],
  [
    "only a cancel by event that came too late",
    "cancels by event",
    ({ cancels }) => Object.assign(cancels[1] ?? {}, { answer: "too late" }),
  ],
  [
    "every cancel said to be on the wire",
    "cancels that were not on the wire",
    ({ cancels }) => cancels.map((cancel) => Object.assign(cancel, { answer: "on the wire" })),
  ],
])("a run with %s is unexercised", (_, example, change) => {
  const evidence = run();
  change(evidence);
  expect(check(evidence).violations.get("unexercised")?.examples).toEqual([example]);
});
