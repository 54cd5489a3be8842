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
