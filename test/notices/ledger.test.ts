import { expect, test } from "vitest";
import { Ledger } from "../../src/engine/ledger.ts";
import type { Target } from "../../src/engine/read-lanes.ts";
import { HEALTHY } from "../../src/rules/health.ts";
import type { QueueRow } from "../../src/store/tables.ts";
import { NOW } from "../rules/fixtures.ts";

const row = { id: "dlv_1", endpoint_id: "ep_1", event_id: "evt_1", module: "invoice", epoch: 0 } as QueueRow;

/** Settles a closure for lost access, when the subscriber by now reads these modules. */
function settled(modules: Target["modules"]): Ledger {
  const target = { ...HEALTHY, id: "ep_1", epoch: 0, api_access: true, lost_module: null, modules } as Target;
  const ledger = new Ledger(new Map([[target.id, target]]));
  ledger.close(row, "subscriber_access_lost", NOW);
  return ledger;
}

test("a closure is recorded, with its notice, while access is still lost", () => {
  expect(settled(["order"])).toMatchObject({
    finished: [{ id: row.id, closure: "subscriber_access_lost" }],
    notices: [{ notice: { type: "endpoint.access_lost" } }],
  });
});

test("access that comes back before the closure is recorded keeps the delivery, and nobody is told", () => {
  expect(settled(["invoice"])).toMatchObject({
    pending: new Map([[row.id, row]]),
    changed: new Map(),
    finished: [],
    notices: [],
  });
});
