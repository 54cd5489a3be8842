import { expect, test } from "vitest";
import { Lane, type OpenTarget } from "../../src/dispatch/lane.ts";
import type { Outcome } from "../../src/rules/outcome.ts";
import type { Queued } from "../../src/store/db.ts";

const NOW = 1_000_000;
const ORDERED = { version: 0, epoch: 0, ordered: true, max_concurrency: 50, rate_limit: null } as OpenTarget;
const FAILURE = { response_status_code: 500, error: null, duration_ms: 3 } as Outcome;

function read(lane: Lane, window: Queued[]): void {
  lane.hear(0, 0);
  const request = lane.beginRead(NOW);
  if (!request) throw new Error("The lane wants no read");
  lane.endRead(request, { window, target: ORDERED }, () => false, NOW);
}

test("an ordered lane's head that fails while storage is out of reach still holds the rest", () => {
  const head = { id: "dlv_1", epoch: 0, due_at: NOW, version: 0 } as Queued;
  const window = [head, { ...head, id: "dlv_2" }];
  const lane = new Lane("ep_1", "acme");
  read(lane, window);
  lane.beginAttempt(head);
  lane.disown();
  lane.endAttempt(head, FAILURE);

  // Storage is back, and is read before the failure is recorded.
  read(lane, window);
  expect(lane.next(NOW)).toBeUndefined();
});

test("a delivery from an earlier version, which may have been cancelled since, is read again before it is sent", () => {
  const delivery = { id: "dlv_1", epoch: 0, attempts: 0, due_at: NOW, version: 0 } as Queued;
  const target = { ...ORDERED, ordered: false, version: 1 };
  for (const source of ["a publish", "a read"]) {
    const lane = new Lane("ep_1", "acme");
    if (source === "a publish") lane.offer(delivery, NOW);
    for (const version of [0, 1]) {
      const request = lane.beginRead(NOW);
      if (!request) throw new Error("The lane wants no read");
      const window = source === "a publish" && version === 0 ? [] : [{ ...delivery, version }];
      lane.endRead(request, { window, target }, () => false, NOW);
      expect(lane.next(NOW)?.version, source).toBe(version === 1 ? 1 : undefined);
    }
  }
});
