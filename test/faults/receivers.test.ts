// The checker's rules for each kind of receiver.

import { describe } from "vitest";
import { FEW_ATTEMPTS, HANG_TIMEOUT_MS } from "../../faults/cast.ts";
import type { Failure, Window } from "../../faults/evidence.ts";
import { failure, fault } from "./evidence.ts";
import { A, B, C, type Story, stories } from "./story.ts";

describe("at a receiver that fails", () => {
  const exhausted = (story: Story) => story.fail(A, FEW_ATTEMPTS).giveUp(A);
  stories("failing", false, [
    ["a success at the last attempt", [], (s) => s.fail(A, FEW_ATTEMPTS - 1).succeed(B, C, A)],
    ["a delivery that uses up its attempts", [], (s) => exhausted(s).succeed(B, C)],
    ["an endpoint left failing by its last delivery", [], (s) => exhausted(s.succeed(B, C)).mark(null)],
    [
      "a failure forgotten in a kill",
      [],
      (s) =>
        s
          .with(() => s.arrive(A, "failing"))
          .kill()
          .fail(A)
          .succeed(A, B, C),
    ],
    [
      "a failure forgotten for no reason",
      ["duplicated"],
      (s) =>
        s
          .with(() => s.arrive(A, "failing"))
          .fail(A)
          .succeed(A, B, C),
    ],
    [
      "a repeat after giving up",
      ["duplicated"],
      (s) =>
        exhausted(s)
          .succeed(B, C)
          .with(() => s.arrive(A, "failing")),
    ],
    [
      "a failure that never was",
      ["blamed"],
      (s) =>
        s
          .fail(A)
          .succeed(A, B, C)
          .with(() => s.log.failures.push(failure(B, "500"))),
    ],
    [
      "a failure logged twice",
      ["blamed"],
      (s) =>
        s
          .fail(A)
          .succeed(A, B, C)
          .with(() => s.log.failures.push(...s.log.failures.slice(-1))),
    ],
    [
      "a failure logged with another status",
      ["duplicated", "blamed"],
      (s) => s.fail(A).fail(A, 1, { cause: "503" }).succeed(A, B, C),
    ],
    [
      "a failure logged with another receipt",
      ["duplicated", "blamed"],
      (s) => s.fail(A).fail(A, 1, { receipt: 0 }).succeed(A, B, C),
    ],
    [
      "a 500 logged as a success",
      ["duplicated", "misrecorded"],
      (s) =>
        s
          .fail(A)
          .succeed(B, C)
          .with(() => s.log.receipts.fill(s.arrive(A, "failing"), A, A + 1)),
    ],
    [
      "giving up early",
      ["misrecorded"],
      (s) =>
        s
          .fail(A, FEW_ATTEMPTS - 1)
          .giveUp(A)
          .succeed(B, C),
    ],
    [
      "giving up late",
      ["misrecorded"],
      (s) =>
        s
          .fail(A, FEW_ATTEMPTS + 1)
          .giveUp(A)
          .succeed(B, C),
    ],
    ["a success past the schedule", ["misrecorded"], (s) => s.fail(A, FEW_ATTEMPTS).succeed(A, B, C)],
    [
      "giving up in silence",
      ["miscounted"],
      (s) =>
        exhausted(s)
          .succeed(B, C)
          .with(() => s.log.notices.clear()),
    ],
    ["a closure", ["lost"], (s) => s.fail(A).close(A).succeed(B, C)],
    [
      "an endpoint still failing after a success",
      ["blamed"],
      (s) => exhausted(s).wait(2000).succeed(B, C).mark(null),
    ],
    ["a disabled endpoint", ["blamed"], (s) => exhausted(s.succeed(B, C)).mark("gone")],
    ["a run without a failure", ["unexercised"], (s) => s.succeed(A, B, C)],
    [
      "a run in which no ordered one failed",
      ["unexercised"],
      (s) =>
        s
          .fail(A)
          .succeed(A, B, C)
          .with(() => s.evidence.roles.fill({ kind: "failing", ordered: true }, 8, 9)),
    ],
  ]);
});

describe("at a healthy receiver", () => {
  stories("healthy", false, [
    [
      "a delivery given up for Relay's own faults",
      ["misrecorded"],
      (s) =>
        s
          .succeed(B, C)
          .close(A, null)
          .with(() => s.log.failures.push(...new Array(FEW_ATTEMPTS).fill(failure(A, "internal_error")))),
    ],
  ]);
});

describe("at a receiver that hangs", () => {
  const misdated = (logged: Partial<Failure>) => (s: Story) => s.hang(A, logged).hang(B).succeed(A, B, C);
  const forgotten = (ms: number) => (s: Story) =>
    s
      .with(() => s.arrive(A, "hanging"))
      .wait(ms)
      .succeed(B)
      .kill()
      .hang(C)
      .succeed(A, C);
  stories("hanging", false, [
    ["a timeout and a retry", [], (s) => s.hang(A).succeed(A, B, C)],
    [
      "a timeout of a request that was answered",
      ["blamed"],
      (s) =>
        s
          .hang(A)
          .succeed(A, B, C)
          .with(() => s.log.failures.push(failure(B, "timeout", { startedAt: 102_000 }))),
    ],
    ["a timeout that came early", ["duplicated", "blamed"], misdated({ durationMs: HANG_TIMEOUT_MS / 2 })],
    ["a timeout from before the request", ["duplicated", "blamed"], misdated({ startedAt: 90_000 })],
    ["a timeout from after the request", ["duplicated", "blamed"], misdated({ startedAt: 100_001 })],
    ["a hang logged as a reset", ["duplicated", "blamed"], misdated({ cause: "connection_reset" })],
    ["a hang cut short by a kill, after a later success", [], forgotten(HANG_TIMEOUT_MS - 100)],
    ["a timeout forgotten well before a kill", ["duplicated"], forgotten(HANG_TIMEOUT_MS + 2000)],
    ["a run without a hang", ["unexercised"], (s) => s.succeed(A, B, C)],
  ]);
});

describe("at a receiver that answers 410", () => {
  const gone = (story: Story) => story.refuse(A).close(B).publish(C, 0);
  const outage = fault("full-disk", undefined, 99, 140);
  stories("gone", false, [
    ["a refusal, a closure and an event with no delivery", [], gone],
    ["a refusal of what was on the wire", [], (s) => s.refuse(A).refuse(B).publish(C, 1).close(C)],
    [
      "work that goes on while the 410 cannot be recorded",
      [],
      (s) => s.suffer(outage).refuse(A).wait(39_000).refuse(B).publish(C, 1).close(C),
    ],
    [
      "a last request from a node that thawed",
      [],
      (s) =>
        gone(s)
          .suffer(fault("freeze", 0, 80, 110))
          .wait(10_000)
          .with(() => s.arrive(B, "gone", 0)),
    ],
    ["an endpoint left enabled", ["unheeded"], (s) => gone(s).mark(null)],
    ["another reason for disabling", ["unheeded"], (s) => gone(s).mark("failing")],
    ["disabling in silence", ["miscounted"], (s) => gone(s).with(() => s.log.notices.clear())],
    ["a retry of the 410", ["unheeded"], (s) => gone(s.refuse(A))],
    ["a request long after the 410", ["unheeded"], (s) => s.refuse(A).close(C).wait(31_000).refuse(B)],
    [
      "a request well after an event made no delivery",
      ["unheeded"],
      (s) => s.refuse(A).publish(C, 0).wait(6000).refuse(B),
    ],
    [
      "a delivery queued long after",
      ["unheeded"],
      (s) => s.refuse(A).close(B).wait(31_000).publish(C, 1).close(C),
    ],
    [
      "a delivery queued after an event made none",
      ["unheeded"],
      (s) => s.refuse(A).publish(B, 0).publish(C, 1).close(C),
    ],
    ["a closure before the 410", ["lost"], (s) => s.close(B).wait(1).refuse(A).publish(C, 0)],
    ["a closure for another reason", ["lost"], (s) => gone(s).close(B, "plan_without_api")],
    ["an event with no delivery before the 410", ["lost"], (s) => s.publish(C, 0).refuse(A).close(B)],
    [
      "a promised delivery that vanished",
      ["lost"],
      (s) =>
        s
          .refuse(A)
          .publish(C, 0)
          .with(() => s.log.deliveries.fill(0, B, B + 1)),
    ],
    ["a request for an event with no delivery", ["lost"], (s) => gone(s).with(() => s.arrive(C, "gone"))],
    [
      "a delivery that failed with neither attempt nor closure",
      ["misrecorded"],
      (s) => gone(s).close(B, null),
    ],
    ["a run without a 410", ["unexercised"], (s) => s.succeed(A, B, C)],
  ]);
});

describe("at an ordered endpoint", () => {
  /** An unrecorded request from `node` is still open when node 1 sends, 17 s later. */
  const leftOpen =
    (node: number, ...windows: Window[]) =>
    (s: Story) => {
      const open = s.arrive(A, "healthy", node);
      s.evidence.overlaps.push([open, open + 1]);
      s.evidence.windows.push(...windows);
      return s.wait(17_000).succeed(A, B, C);
    };
  stories("healthy", true, [
    ["the order of publishing", [], (s) => s.succeed(A, B, C)],
    ["two events swapped", ["disordered"], (s) => s.succeed(A, C, B)],
    [
      "a swap of events that were published at once",
      [],
      (s) => s.succeed(B, A, C).with(() => s.evidence.publishes.acknowledgedAt.fill(1075, A, A + 1)),
    ],
    [
      "overtaking an event that is not the last before it",
      ["disordered"],
      (s) => s.succeed(B, C, A).with(() => s.evidence.publishes.sentAt.fill(0, B, B + 1)),
    ],
    [
      "repeats after a kill",
      [],
      (s) =>
        s
          .with(() => [A, B].map((event) => s.arrive(event, "healthy")))
          .kill()
          .succeed(A, B, C),
    ],
    [
      "a swap that a kill kept out of the log",
      ["disordered"],
      (s) =>
        s
          .with(() => s.arrive(B, "healthy"))
          .kill()
          .succeed(A, B, C),
    ],
    [
      "two requests in flight",
      ["disordered"],
      (s) =>
        s
          .succeed(A, B, C)
          .with(() => s.evidence.overlaps.push([s.log.receipts[A] ?? -1, s.log.receipts[B] ?? -1])),
    ],
    ["a request left open by a frozen node", [], leftOpen(0, fault("freeze", 0, 100, 118))],
    ["a request left open long after a thaw", ["disordered"], leftOpen(0, fault("freeze", 0, 84, 101))],
    ["a request left open by a killed node", ["disordered"], leftOpen(0, fault("kill", 0, 101, 118))],
    [
      "a request left open while a third node is frozen",
      ["disordered"],
      leftOpen(0, fault("kill", 0, 101, 102), fault("freeze", 2, 100, 118)),
    ],
    [
      "a thawed node that sends beside its own request",
      ["disordered"],
      leftOpen(1, fault("freeze", 1, 100, 116)),
    ],
  ]);
  stories("failing", true, [
    ["a head that holds the line until it succeeds", [], (s) => s.fail(A, 2).succeed(A, B, C)],
    [
      "a head that holds the line until it finally fails",
      [],
      (s) => s.fail(A, FEW_ATTEMPTS).giveUp(A).succeed(B, C),
    ],
    ["passing a head that waits for its retry", ["disordered"], (s) => s.fail(A).succeed(B, A, C)],
    [
      "passing a head before its last attempt",
      ["disordered"],
      (s) =>
        s
          .fail(A, FEW_ATTEMPTS - 1)
          .succeed(B)
          .fail(A)
          .giveUp(A)
          .succeed(C),
    ],
  ]);
  stories("hanging", true, [
    ["a head that holds the line through a timeout", [], (s) => s.hang(A).succeed(A, B, C)],
    ["passing a head that timed out", ["disordered"], (s) => s.hang(A).succeed(B, A, C)],
  ]);
  stories("gone", true, [
    ["a 410 that closes the line", [], (s) => s.succeed(A).refuse(B).close(C)],
    ["a request behind the 410", ["disordered"], (s) => s.succeed(A).refuse(B).refuse(C)],
  ]);
});
